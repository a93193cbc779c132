//! A box of outputs, and where it and the inputs that it reads lie in their buffers. Kernels cut one into pieces that
//! fit the cache.

use std::ops::Range;

use stridelab_base::window::{Axis, Phase, div_ceil};

use crate::copy::{Step, advance, copy};
use crate::geometry::Geometry;
use crate::simd::Lane;
use crate::slab::Slab;

/// One spatial axis of a [`Task`]. Cells count from the first tap of its first output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Track {
    pub outputs: usize,
    pub taps: usize,
    pub stride: usize,
    pub dilation: usize,
    /// The first cell that holds an input, and one past the last. The others are padding, or beyond every window.
    pub cells: (usize, usize),
    /// From one cell to the next in the input's buffer.
    pub from: isize,
    /// From one output to the next in theirs.
    pub to: isize,
}

impl Track {
    /// The cells from a window's first tap to its last.
    pub fn span(&self) -> usize {
        if self.taps == 0 { 0 } else { (self.taps - 1) * self.dilation + 1 }
    }

    /// The cells that `outputs` neighbouring windows cover.
    pub fn reach(&self, outputs: usize) -> usize {
        if outputs == 0 { 0 } else { (outputs - 1) * self.stride + self.span() }
    }

    /// How many cells hold inputs.
    pub fn inputs(&self) -> usize {
        self.cells.1 - self.cells.0
    }

    /// Keeps `outputs` outputs, and those of the cells `first..end` that they reach.
    fn keep(&mut self, outputs: usize, first: i64, end: i64) {
        let end = end.clamp(0, self.reach(outputs) as i64);
        (self.outputs, self.cells) = (outputs, (first.clamp(0, end) as usize, end as usize));
    }
}

/// Whether walking `axis` tap by tap costs about as much as walking only its inputs, as the reference does. It also
/// keeps every cell's number far from overflow.
pub fn is_walkable(axis: &Axis) -> bool {
    let most = (4 * axis.input() + 64).min(1 << 26);
    let beyond = axis.reach() - axis.before() - axis.input();
    axis.before().max(beyond).max(axis.stride()).max(axis.dilation()) <= most && axis.reach() <= 1 << 28
}

/// Each axis as its own one phase, for windows without inserted zeros.
pub fn whole(axes: &[Axis; 3]) -> [Phase; 3] {
    axes.map(|axis| Phase { outputs: (0, 1), taps: (0, 1), axis })
}

/// How a piece of the input is staged: with its channels side by side, from cell `origin` on.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub origin: [usize; 3],
    pub extents: [usize; 3],
    /// Elements from one plane, row and pixel to the next.
    pub steps: [usize; 3],
}

impl Frame {
    /// From cell 0 on, with no gaps but what `pixel` leaves after the channels.
    pub fn packed(extents: [usize; 3], pixel: usize) -> Self {
        let row = extents[2].saturating_mul(pixel);
        Self { origin: [0; 3], extents, steps: [extents[1].saturating_mul(row), row, pixel] }
    }

    pub fn len(&self) -> usize {
        self.extents[0].saturating_mul(self.steps[0])
    }
}

/// A plain problem, without inserted zeros, over two buffers.
#[derive(Clone, Copy, Debug)]
pub struct Task {
    /// Where the first image's first channel has its cell 0, which may be outside the buffer.
    pub input: usize,
    /// Where the first output lies.
    pub output: usize,
    pub batch: Step,
    /// The count is the input's.
    pub channels: Step,
    /// The output's channels.
    pub filters: usize,
    pub tracks: [Track; 3],
}

impl Task {
    /// The outputs of `slab` that belong to `phases`, whose axes are walkable.
    #[inline(never)]
    pub fn new(geometry: &Geometry, slab: &Slab, phases: &[Phase; 3]) -> Self {
        let (from, to) = (geometry.input.strides(), geometry.output.strides());
        let [batch, filters, ..] = &slab.outputs;
        let input = advance(advance(geometry.input.offset(), batch.start, from[0]), slab.channels.start, from[1]);
        let mut input = input.wrapping_sub(slab.reads.start);
        let mut output = advance(advance(0, batch.start, to[0]), filters.start, to[1]).wrapping_sub(slab.writes.start);
        let tracks = [0, 1, 2].map(|at| {
            let Phase { outputs: (first, period), axis, .. } = &phases[at];
            let index = |output: usize| div_ceil(output as i64 - first, *period).max(0);
            let (low, high) = (index(slab.outputs[2 + at].start), index(slab.outputs[2 + at].end));
            let start = axis.position(low, 0);
            input = advance(input, start as usize, from[2 + at]);
            output = advance(output, (first + low * period) as usize, to[2 + at]);
            let mut track = Track {
                outputs: 0,
                taps: axis.taps() as usize,
                stride: axis.stride() as usize,
                dilation: if axis.taps() > 1 { axis.dilation() as usize } else { 1 },
                cells: (0, 0),
                from: from[2 + at],
                to: to[2 + at].wrapping_mul(*period as isize),
            };
            track.keep((high - low) as usize, -start, axis.input() + axis.after().min(0) - start);
            track
        });
        let (batch, channels) =
            (Step::new(batch.len(), from[0], to[0]), Step::new(slab.channels.len(), from[1], to[1]));
        let mut task = Self { input, output, batch, channels, filters: filters.len(), tracks };
        for (axis, track) in tracks.iter().enumerate().filter(|(_, track)| track.taps == 1 && track.stride > 1) {
            task.tracks[axis].stride = 1;
            task.subsample(axis, 0, track.stride);
        }
        task
    }

    /// The outputs of one channel of one image.
    pub fn pixels(&self) -> usize {
        self.tracks.iter().map(|track| track.outputs).product()
    }

    /// The taps of a window.
    #[inline(never)]
    pub fn taps(&self) -> usize {
        self.tracks.iter().map(|track| track.taps).fold(1, usize::saturating_mul)
    }

    /// Where the first image's first channel has the input in `cell`.
    #[inline]
    pub fn input_at(&self, cell: [usize; 3]) -> usize {
        self.tracks.iter().zip(cell).fold(self.input, |offset, (track, at)| advance(offset, at, track.from))
    }

    /// One past the highest offset of an input.
    pub fn input_end(&self) -> usize {
        let first = self.input_at(self.tracks.map(|track| track.cells.0));
        let [z, y, x] = self.tracks.map(|track| Step::new(track.inputs(), track.from, 0));
        let further = |end, step: Step| advance(end, step.count.saturating_sub(1), step.from.max(0));
        [self.batch, self.channels, z, y, x].into_iter().fold(first.wrapping_add(1), further)
    }

    /// Where the first image's first channel has the output at `index`.
    #[inline]
    pub fn output_at(&self, index: [usize; 3]) -> usize {
        self.tracks.iter().zip(index).fold(self.output, |offset, (track, at)| advance(offset, at, track.to))
    }

    /// Only these input channels, and these output channels.
    #[inline(never)]
    pub fn with_channels(&self, inputs: Range<usize>, outputs: Range<usize>) -> Self {
        Self {
            input: advance(self.input, inputs.start, self.channels.from),
            output: advance(self.output, outputs.start, self.channels.to),
            channels: Step { count: inputs.len(), ..self.channels },
            filters: outputs.len(),
            ..*self
        }
    }

    /// Keeps `count` outputs along `axis`, from `first` on.
    #[inline(never)]
    pub fn narrow(&mut self, axis: usize, first: usize, count: usize) {
        let track = &mut self.tracks[axis];
        let skipped = first * track.stride;
        self.input = advance(self.input, skipped, track.from);
        self.output = advance(self.output, first, track.to);
        track.keep(count, track.cells.0 as i64 - skipped as i64, track.cells.1 as i64 - skipped as i64);
    }

    /// Keeps every `step`th cell along `axis`, from `first` on.
    #[inline(never)]
    pub fn subsample(&mut self, axis: usize, first: usize, step: usize) {
        let track = &mut self.tracks[axis];
        self.input = advance(self.input, first, track.from);
        track.from = track.from.wrapping_mul(step as isize);
        let cell = |cell: usize| cell.saturating_sub(first).div_ceil(step);
        track.cells = (cell(track.cells.0), cell(track.cells.1));
    }

    /// Visits tasks without dilation that together make this one: outputs a dilation apart read cells that far apart.
    pub fn each_undilated(&self, visit: &mut dyn FnMut(&Self)) {
        let Some(axis) = self.tracks.iter().position(|track| track.dilation > 1) else { return visit(self) };
        let Track { outputs, stride, dilation, .. } = self.tracks[axis];
        for first in 0..dilation.min(outputs) {
            let mut phase = *self;
            phase.subsample(axis, first * stride, dilation);
            let track = &mut phase.tracks[axis];
            phase.output = advance(phase.output, first, track.to);
            (track.dilation, track.to) = (1, track.to.wrapping_mul(dilation as isize));
            track.keep((outputs - first).div_ceil(dilation), track.cells.0 as i64, track.cells.1 as i64);
            phase.each_undilated(visit);
        }
    }

    /// Visits pieces of one plane of one image each, with at most so many rows and columns of outputs.
    #[inline(never)]
    pub fn each_piece(&self, [rows, columns]: [usize; 2], visit: &mut dyn FnMut(&Self)) {
        let [depth, height, width] = self.tracks.map(|track| track.outputs);
        for image in 0..self.batch.count {
            for z in 0..depth {
                let mut plane = Self {
                    input: advance(self.input, image, self.batch.from),
                    output: advance(self.output, image, self.batch.to),
                    batch: Step { count: 1, ..self.batch },
                    ..*self
                };
                plane.narrow(0, z, 1);
                for y in (0..height).step_by(rows) {
                    for x in (0..width).step_by(columns) {
                        let mut piece = plane;
                        piece.narrow(1, y, rows.min(height - y));
                        piece.narrow(2, x, columns.min(width - x));
                        visit(&piece);
                    }
                }
            }
        }
    }

    /// Stages the first image's inputs in `target`, with `pad` in the rest of the frame. Gives the task that reads them.
    #[inline(never)]
    pub fn gather<T: Lane>(&self, input: &[T], target: &mut [T], frame: &Frame, pad: T) -> Self {
        let Frame { origin, extents, steps } = *frame;
        let start = [0, 1, 2].map(|axis| self.tracks[axis].cells.0.saturating_sub(origin[axis]).min(extents[axis]));
        let end = [0, 1, 2].map(|axis| self.tracks[axis].cells.1.saturating_sub(origin[axis]).min(extents[axis]));
        let gapless = steps[2] == self.channels.count;
        if !gapless || start != [0; 3] || end != extents {
            for z in 0..extents[0] {
                for y in 0..extents[1] {
                    let row = &mut target[z * steps[0] + y * steps[1]..][..extents[2] * steps[2]];
                    if gapless && (start[0]..end[0]).contains(&z) && (start[1]..end[1]).contains(&y) {
                        fill(&mut row[..start[2] * steps[2]], pad);
                        fill(&mut row[end[2] * steps[2]..], pad);
                    } else {
                        fill(row, pad);
                    }
                }
            }
        }
        let mut staged = Self { input: 0, channels: Step { from: 1, ..self.channels }, ..*self };
        let mut moves = [Step { to: 1, ..self.channels }; 4];
        for axis in 0..3 {
            moves[axis] = Step::new(end[axis] - start[axis], self.tracks[axis].from, steps[axis] as isize);
            staged.tracks[axis].from = steps[axis] as isize;
            staged.input = advance(staged.input, origin[axis], -(steps[axis] as isize));
        }
        let first = [0, 1, 2].map(|axis| origin[axis] + start[axis]);
        copy(input, self.input_at(first), target, staged.input_at(first), &moves);
        staged
    }

    /// The task that writes its outputs from `at` on, with their channels side by side, `pixel` apart and without gaps.
    #[inline(never)]
    pub fn redirected(&self, at: usize, pixel: usize) -> Self {
        let steps = Frame::packed(self.tracks.map(|track| track.outputs), pixel).steps;
        let mut task = Self { output: at, channels: Step { to: 1, ..self.channels }, ..*self };
        task.tracks.iter_mut().zip(steps).for_each(|(track, step)| track.to = step as isize);
        task
    }

    /// Moves the first image's outputs to their places from where `written`, a redirected task, has put them.
    #[inline(never)]
    pub fn scatter<T: Lane>(&self, written: &Self, results: &[T], output: &mut [T]) {
        let mut moves = [Step::new(self.filters, 1, self.channels.to); 4];
        for ((step, track), written) in moves.iter_mut().zip(&self.tracks).zip(&written.tracks) {
            *step = Step::new(track.outputs, written.to, track.to);
        }
        copy(results, written.output, output, self.output, &moves);
    }

    /// Sets every output to the value that `values` has for its channel.
    #[inline(never)]
    pub fn broadcast<T: Lane>(&self, values: &[T], output: &mut [T]) {
        let [z, y, x] = self.tracks.map(|track| Step::new(track.outputs, 0, track.to));
        let moves = [Step { from: 0, ..self.batch }, Step::new(self.filters, 1, self.channels.to), z, y, x];
        copy(values, 0, output, self.output, &moves);
    }
}

/// Margins are mostly a cell or two, for which `memory.fill` is slow.
#[inline]
fn fill<T: Lane>(cells: &mut [T], pad: T) {
    let (whole, rest) = cells.as_chunks_mut();
    whole.fill([pad; 4]);
    rest.fill(pad);
}
