//! Cuts a task into [`Sheet`]s, and stages those whose layout does not suit the kernel.

use stridelab_base::Result;

use super::sheet::{Kernel, Line, Sheet, Tile};
use crate::Element;
use crate::scratch::{Buffer, LINE};
use crate::task::{Frame, Task, Track};

/// Elements of a staged piece, which should stay in the first-level cache.
const PIECE: usize = 5 << 10;

/// A kernel, and the memory that it works on.
pub struct Walk<'a, T> {
    pub kernel: &'a Kernel<T>,
    pub input: &'a [T],
    pub output: &'a mut [T],
    pub staged: &'a mut Buffer<T>,
    pub results: &'a mut Buffer<T>,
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
    /// With channels in the lanes. The input is read where it lies if they are side by side.
    pub fn along<'t>(&mut self, task: &Task, tables: &dyn Fn(usize, usize) -> &'t [T]) -> Result<()> {
        let (kernel, channels, [depth, height, width]) = (self.kernel, task.channels.count, &task.tracks);
        let unit = kernel.tile.width;
        // The last tile of a pixel's channels may take in some elements after them, whose results are dropped.
        let adjacent = task.channels.from == 1 && (channels..1 << 20).contains(&(width.from as usize));
        let overrun = channels.next_multiple_of(unit) - channels;
        let reads_in_place = adjacent && (overrun == 0 || task.input_end().saturating_add(overrun) <= self.input.len());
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
    pub fn down<'t>(&mut self, task: &Task, tables: &dyn Fn(usize) -> &'t [T], together: usize) -> Result<()> {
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
                        let origin = (y * height.dilation).wrapping_sub(height.cells.0).wrapping_mul(pitch);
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
                    pitch,
                    stride: height.stride,
                    outputs: height.outputs,
                    lanes,
                    to,
                    tables,
                    entries,
                    shift: 0,
                };
                if writes_in_place {
                    return kernel.run(&sheet, height.dilation, &mut self.output[written.output..]);
                }
                kernel.run(&sheet, height.dilation, results);
                piece.scatter(&written, results, self.output);
            });
        }
        Ok(())
    }
}

/// Computes each row of a piece whose channels lie side by side, in both `input` and `output`.
fn rows<T: Element>(kernel: &Kernel<T>, piece: &Task, tables: &[T], input: &[T], output: &mut [T]) {
    let ([depth, height, row], Tile { width: unit, taps: shared, .. }) = (&piece.tracks, kernel.tile);
    let (lanes, pitch, entries) = (piece.channels.count, row.from as usize, piece.taps() + 1);
    let mut lines = Vec::with_capacity(piece.taps() / shared);
    for at in 0..height.outputs {
        lines.clear();
        for (z, plane) in taps_on_inputs(depth, 0).filter(|_| row.inputs() > 0) {
            for (y, cell) in taps_on_inputs(height, at) {
                let len = (row.inputs() - 1) * pitch + lanes.next_multiple_of(unit);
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
            shift: 0,
        };
        kernel.run(&sheet, row.dilation, &mut output[piece.output_at([0, at, 0])..]);
    }
}
