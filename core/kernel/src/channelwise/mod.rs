//! Windows that read one channel each: depthwise convolution and pooling. This cuts a task into [`Sheet`]s.

pub mod fold;
mod sheet;

use stridelab_base::Result;

use self::fold::{Fold, Weighted};
pub use self::sheet::Kernel;
use self::sheet::{Line, Sheet, Tile};
use crate::Element;
use crate::scratch::{Buffer, LINE};
use crate::slab::Cuts;
use crate::task::{Frame, Task, Track};

/// What lies in the lanes of a vector when each channel is computed by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// Channels of one pixel. Windows slide along the row.
    Channels,
    /// The channels of neighbouring pixels, as they lie in a channels-last row. Windows slide down the columns.
    Pixels,
    /// Neighbouring cells of one channel's row. Windows slide down the columns.
    Plane,
}

impl Lanes {
    /// Those that move the least data for `task`.
    pub(crate) fn choose(task: &Task) -> Self {
        let (channels, width) = (task.channels.count, &task.tracks[2]);
        let interleaved = task.channels.from == 1 && channels > 1;
        let short = width.outputs < 32 || width.stride > 1;
        if channels >= 4 && (short || interleaved && (channels % 4 == 0 || channels > 32)) {
            Self::Channels
        } else if interleaved && width.stride == 1 {
            Self::Pixels
        } else if interleaved && channels >= 3 {
            Self::Channels
        } else {
            Self::Plane
        }
    }

    /// The axis along which windows slide.
    fn axis(self) -> usize {
        if self == Self::Channels { 2 } else { 1 }
    }
}

/// How a job's channels are computed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scheme<T> {
    pub lanes: Lanes,
    pub kernel: Kernel<T>,
}

/// Elements in a slab. With what is staged from it, it fits a second-level cache of 512 kB.
const SLAB: usize = 64 << 10;

/// Elements of a staged piece, which should stay in the first-level cache.
const PIECE: usize = 5 << 10;

impl<T: Element> Scheme<T> {
    /// The scheme for a fold that takes one tap at a time.
    pub fn new<F: Fold<T>>(task: &Task, lanes: Lanes) -> Self {
        let channels = task.channels.count;
        let wide = match lanes {
            Lanes::Channels => channels % 16 == 0 || channels >= 12 && task.tracks[2].outputs <= 2,
            _ => task.tracks[2].outputs > 8,
        };
        Self { lanes, kernel: if wide { Kernel::new::<F, 2, 4, 1, 1>() } else { Kernel::new::<F, 8, 1, 1, 1>() } }
    }

    /// The scheme for pooling floats, in which the commonest windows take a row of taps at once.
    pub fn pooling<F: Fold<T>>(task: &Task, lanes: Lanes) -> Self {
        let Track { outputs, taps, stride, dilation, .. } = task.tracks[lanes.axis()];
        let wide = lanes != Lanes::Channels || task.channels.count % 8 == 0;
        let kernel = match (taps, stride) {
            _ if const { !T::FLOAT } => return Self::new::<F>(task, lanes),
            _ if !wide || outputs <= 2 || dilation > 1 => return Self::new::<F>(task, lanes),
            (3, 1) => Kernel::new::<F, 4, 2, 3, 1>(),
            (3, 2) => Kernel::new::<F, 4, 2, 3, 2>(),
            (2, 2) => Kernel::new::<F, 4, 2, 2, 2>(),
            _ => return Self::new::<F>(task, lanes),
        };
        Self { lanes, kernel }
    }

    /// The scheme for a depthwise convolution, in which neighbouring taps share their loads where they can.
    pub fn weighted(task: &Task, lanes: Lanes) -> Self {
        let Track { outputs, taps, stride, dilation, .. } = task.tracks[lanes.axis()];
        let shared = [7, 5, 3, 2].into_iter().find(|shared| taps % shared == 0 && dilation == 1);
        let kernel = match (shared, stride) {
            _ if outputs <= 2 => return Self::new::<Weighted>(task, lanes),
            _ if const { !T::FLOAT } => Kernel::new::<Weighted, 8, 1, 1, 1>(),
            (Some(7), 1) => Kernel::new::<Weighted, 7, 1, 7, 1>(),
            (Some(5), 1) => Kernel::new::<Weighted, 7, 1, 5, 1>(),
            (Some(3), 1) => Kernel::new::<Weighted, 8, 1, 3, 1>(),
            (Some(2), 1) => Kernel::new::<Weighted, 8, 1, 2, 1>(),
            (Some(5), 2) => Kernel::new::<Weighted, 7, 1, 5, 2>(),
            (Some(3), 2) => Kernel::new::<Weighted, 7, 1, 3, 2>(),
            _ => Kernel::new::<Weighted, 8, 1, 1, 1>(),
        };
        Self { lanes, kernel }
    }

    pub fn cuts(&self) -> Cuts {
        let rows = self.kernel.tile.outputs;
        let multiples = match self.lanes {
            Lanes::Channels => [1, 16, 1, 1, rows],
            Lanes::Pixels => [1, 0, 1, rows, 16],
            Lanes::Plane => [1, 1, 1, rows, 16],
        };
        Cuts { size: SLAB, multiples }
    }

    /// Elements of one table, and how many tables `channels` channels have.
    pub fn tables(&self, taps: usize, channels: usize) -> (usize, usize) {
        let width = self.kernel.tile.width;
        (
            (1 + taps).saturating_mul(width),
            if self.lanes == Lanes::Channels { channels.div_ceil(width) } else { channels },
        )
    }

    /// Fills the tables from `rows`, which is `[first entry, then d, h, w][channel]` with `width` taps along `w`.
    pub fn pack(&self, rows: &[T], channels: usize, width: usize, tables: &mut [T]) {
        let Tile { width: lanes, taps: shared, .. } = self.kernel.tile;
        let entries = rows.len() / channels;
        for (tap, row) in rows.chunks_exact(channels).enumerate() {
            // Taps that are taken at once lie together.
            let entry = match tap.checked_sub(1).map(|tap| (tap / width, tap % width)) {
                Some((y, x)) if self.lanes != Lanes::Channels => 1 + (y / shared * width + x) * shared + y % shared,
                _ => tap,
            };
            let mut channel = 0;
            for (index, table) in tables.chunks_exact_mut(entries * lanes).enumerate() {
                for lane in &mut table[entry * lanes..][..lanes] {
                    *lane = row[if self.lanes == Lanes::Plane { index } else { channel }];
                    channel = if channel + 1 == channels { 0 } else { channel + 1 };
                }
            }
        }
    }

    /// Computes `task`, whose first channel's table is the first of `tables`. One table alone serves every channel.
    pub fn run(
        &self,
        task: &Task,
        tables: &[T],
        input: &[T],
        output: &mut [T],
        rooms: [&mut Buffer<T>; 2],
    ) -> Result<()> {
        let (channels, width) = (task.channels.count, self.kernel.tile.width);
        let (table, _) = self.tables(task.taps(), channels);
        let tables_of = |first: usize, count: usize| match tables.len() > table {
            true => &tables[first * table..][..count * table],
            false => tables,
        };
        let [staged, results] = rooms;
        let mut walk = Walk { kernel: &self.kernel, input, output, staged, results };
        match self.lanes {
            Lanes::Pixels => walk.down(task, &|_| tables_of(0, channels), channels),
            Lanes::Plane => walk.down(task, &|channel| tables_of(channel, 1), 1),
            Lanes::Channels => walk.along(task, &|first, count| tables_of(first / width, count.div_ceil(width))),
        }
    }
}

/// A kernel, and the memory that it works on.
struct Walk<'a, T> {
    kernel: &'a Kernel<T>,
    input: &'a [T],
    output: &'a mut [T],
    staged: &'a mut Buffer<T>,
    results: &'a mut Buffer<T>,
}

/// How many outputs read about `cells` cells, and at least twice their window, so that pieces overlap little.
#[inline(never)]
fn outputs_for(track: &Track, cells: usize, multiple: usize) -> usize {
    let outputs = (cells.max(2 * (track.span() - 1)) / track.stride).max(1);
    let pieces = track.outputs.div_ceil(outputs.next_multiple_of(multiple));
    track.outputs.div_ceil(pieces).next_multiple_of(multiple).min(track.outputs)
}

/// The taps of `track` that `output` has on inputs, each with its cell.
fn taps_on_inputs(track: &Track, output: usize) -> impl Iterator<Item = (usize, usize)> {
    let cells = (0..track.taps).map(move |tap| (tap, output * track.stride + tap * track.dilation));
    cells.filter(|(_, cell)| (track.cells.0..track.cells.1).contains(cell))
}

impl<T: Element> Walk<'_, T> {
    /// With channels in the lanes. The input is read where it lies if it has whole tiles of them side by side.
    fn along<'t>(&mut self, task: &Task, tables: &dyn Fn(usize, usize) -> &'t [T]) -> Result<()> {
        let (kernel, channels, [depth, height, width]) = (self.kernel, task.channels.count, &task.tracks);
        let unit = kernel.tile.width;
        let spaced = (channels..1 << 22).contains(&(width.from as usize)) && width.from as usize % unit == 0;
        let reads_in_place = task.channels.from == 1 && channels % unit == 0 && spaced;
        let writes_in_place = task.channels.to == 1;
        let (mut chunk, mut limits) = (channels, [height.outputs, width.outputs]);
        if !(reads_in_place && writes_in_place) {
            let plane = (depth.span() * height.inputs() * width.inputs()).max(task.pixels()).max(1);
            chunk = (PIECE / plane / LINE * LINE).max(LINE).min(channels);
            let columns = outputs_for(width, 128, kernel.tile.outputs);
            limits = [outputs_for(height, 3 * PIECE / (chunk * width.reach(columns)), 1), columns];
        }
        let pixel = chunk.next_multiple_of(unit);
        let most = [
            depth.span().min(depth.inputs()),
            height.reach(limits[0]).min(height.inputs()),
            width.reach(limits[1]).min(width.inputs()),
        ];
        let staged = self.staged.room(if reads_in_place { 0 } else { Frame::packed(most, pixel).len() })?;
        let results =
            self.results.room(if writes_in_place { 0 } else { (limits[0] * limits[1]).saturating_mul(pixel) })?;
        for first in (0..channels).step_by(chunk) {
            let range = first..channels.min(first + chunk);
            let tables = tables(first, range.len());
            task.with_channels(range.clone(), range).each_piece(limits, &mut |piece| {
                let (mut moved, mut source) = (*piece, self.input);
                if !reads_in_place {
                    let frame = Frame::packed(piece.tracks.map(|track| track.inputs()), pixel);
                    let origin = piece.tracks.map(|track| track.cells.0);
                    moved = piece.gather(self.input, staged, &Frame { origin, ..frame }, kernel.pad);
                    source = staged;
                }
                if writes_in_place {
                    return rows(kernel, &moved, tables, source, self.output);
                }
                moved = moved.redirected(0, pixel);
                rows(kernel, &moved, tables, source, results);
                piece.scatter(&moved, results, self.output);
            });
        }
        Ok(())
    }

    /// With rows in the lanes, `together` channels at a time. Rows are staged with their padding, and split into a
    /// part for each phase of their stride, so that every tap reads neighbouring cells for neighbouring outputs.
    fn down<'t>(&mut self, task: &Task, tables: &dyn Fn(usize) -> &'t [T], together: usize) -> Result<()> {
        let (kernel, [depth, height, width]) = (self.kernel, &task.tracks);
        let Tile { width: unit, taps: shared, outputs: tall } = kernel.tile;
        let tiles = (PIECE / 10 / together / width.stride).max(unit).next_multiple_of(unit);
        let columns = outputs_for(width, tiles * width.stride, unit);
        // With few taps or a long dilation, each tap has a part to itself.
        let apart = width.taps <= width.stride || width.dilation > columns;
        let (parts, shifts) = if apart { (width.taps, 0) } else { (width.stride, (width.span() - 1) / width.stride) };
        let cells = (columns * together).next_multiple_of(unit).div_ceil(together) + shifts;
        let part = (cells * together).next_multiple_of(unit);
        let pitch = parts.saturating_mul(part);
        let limits = [outputs_for(height, PIECE / pitch.saturating_mul(depth.taps), tall), columns];
        let plane = height.reach(limits[0]).min(height.inputs()).saturating_mul(pitch);
        let staged = self.staged.room(depth.taps.saturating_mul(plane))?;
        let writes_in_place = width.to == together as isize && (together == 1 || task.channels.to == 1);
        let results =
            self.results.room(if writes_in_place { 0 } else { (limits[0] * columns).saturating_mul(together) })?;

        for first in (0..task.channels.count).step_by(together) {
            let tables = tables(first);
            task.with_channels(first..first + together, first..first + together).each_piece(limits, &mut |piece| {
                let [depth, height, row] = &piece.tracks;
                let frame = Frame {
                    origin: [0, height.cells.0, 0],
                    extents: [1, height.inputs(), cells],
                    steps: [plane, pitch, together],
                };
                let planes = || taps_on_inputs(depth, 0).filter(|_| height.inputs() > 0);
                for (z, cell) in planes() {
                    for at in 0..parts {
                        let mut phase = *piece;
                        phase.subsample(2, if apart { at * row.dilation } else { at }, row.stride);
                        let frame = Frame { origin: [cell, height.cells.0, 0], ..frame };
                        phase.gather(self.input, &mut staged[z * plane + at * part..], &frame, kernel.pad);
                    }
                }
                let lanes = row.outputs * together;
                let mut lines = Vec::with_capacity(piece.taps() / shared);
                for (z, _) in planes() {
                    let len = (height.inputs() - 1) * pitch + lanes.next_multiple_of(unit);
                    for y in (0..height.taps).step_by(shared) {
                        let origin = (y * height.dilation).wrapping_sub(height.cells.0).wrapping_mul(pitch / unit);
                        lines.extend((0..row.taps).map(|x| {
                            let cell = x * row.dilation;
                            let at =
                                if apart { x * part } else { cell % row.stride * part + cell / row.stride * together };
                            Line {
                                cells: &staged[z * plane + at..][..len],
                                origin,
                                tap: (z * height.taps + y) * row.taps + x * shared,
                            }
                        }));
                    }
                }
                let written = if writes_in_place { *piece } else { piece.redirected(0, together) };
                let (to, entries) = (written.tracks[1].to as usize, piece.taps() + 1);
                let sheet = Sheet {
                    lines: &lines,
                    pitch: pitch / unit,
                    stride: height.stride,
                    outputs: height.outputs,
                    lanes,
                    to,
                    tables,
                    entries,
                };
                if writes_in_place {
                    return (kernel.run)(&sheet, &mut self.output[written.output..]);
                }
                (kernel.run)(&sheet, results);
                piece.scatter(&written, results, self.output);
            });
        }
        Ok(())
    }
}

/// Computes each row of a piece whose channels lie side by side, in both `input` and `output`.
fn rows<T: Element>(kernel: &Kernel<T>, piece: &Task, tables: &[T], input: &[T], output: &mut [T]) {
    let ([depth, height, row], Tile { width: unit, taps: shared, .. }) = (&piece.tracks, kernel.tile);
    let (lanes, pitch, entries) = (piece.channels.count, row.from as usize / unit, piece.taps() + 1);
    let mut lines = Vec::with_capacity(piece.taps() / shared);
    for at in 0..height.outputs {
        lines.clear();
        for (z, plane) in taps_on_inputs(depth, 0).filter(|_| row.inputs() > 0) {
            for (y, cell) in taps_on_inputs(height, at) {
                let len = (row.inputs() - 1) * pitch * unit + lanes.next_multiple_of(unit);
                let cells = &input[piece.input_at([plane, cell, row.cells.0])..][..len];
                lines.extend((0..row.taps).step_by(shared).map(|x| Line {
                    cells,
                    origin: (x * row.dilation).wrapping_sub(row.cells.0).wrapping_mul(pitch),
                    tap: (z * height.taps + y) * row.taps + x,
                }));
            }
        }
        let sheet = Sheet {
            lines: &lines,
            pitch,
            stride: row.stride,
            outputs: row.outputs,
            lanes,
            to: row.to as usize,
            tables,
            entries,
        };
        (kernel.run)(&sheet, &mut output[piece.output_at([0, at, 0])..]);
    }
}
