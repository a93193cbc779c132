//! Winograd's minimal filtering: tiles of inputs are transformed, multiplied point by point, and transformed back.
//!
//! ```text
//! a run of tiles, staged -> down the rows -> along each row -> [point][tile][d, row phase, column phase, i]
//!                                                                        | one matrix product for each point
//! the output             <- down the rows <- along each row <- [point][tile][o]
//! ```
//!
//! Any kernel of up to 7 taps to a phase is served, strided or dilated. Taps in depth count as further channels.
//! Rounding errors are larger than the direct sum's, and a NaN spreads over its tile, so [`Winograd::run`] reports what
//! its caller needs to judge the result.

mod pack;
mod points;
mod transform;

use stridelab_base::Result;

use self::points::{MOST, Points};
use self::transform::Transform;
use super::gemm::{self, Row, Segments};
use super::writes_in_place;
use crate::scratch::{LINE, Scratch};
use crate::simd::{Lane, mean_square};
use crate::spaced::{Lines, Sweep};
use crate::task::{Frame, Task};

/// The transforms along the rows and the columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Winograd {
    rows: Points,
    columns: Points,
}

impl Winograd {
    /// So many points along the rows and the columns, if they serve `task`.
    pub fn new([rows, columns]: [usize; 2], task: &Task) -> Option<Self> {
        Some(Self { rows: Points::new(rows, &task.tracks[1])?, columns: Points::new(columns, &task.tracks[2])? })
    }

    /// The transforms that serve `task`, with the cycles that each takes if its packing is shared by `runs` runs.
    pub fn choices(task: &Task, runs: f32) -> impl Iterator<Item = (Self, f32)> {
        let all = (1..=MOST).flat_map(|rows| (1..=MOST).map(move |columns| [rows, columns]));
        let small = move |choice: &Self| choice.slot(task, 12).saturating_mul(choice.points()) <= 1 << 20;
        let serving = all.filter_map(|points| Self::new(points, task)).filter(small);
        serving.map(move |choice| (choice, choice.cycles(task, runs)))
    }

    /// The rows and columns of outputs in a tile.
    pub fn tile(&self) -> [usize; 2] {
        [self.rows.outputs, self.columns.outputs]
    }

    /// The points along the rows and the columns.
    pub fn counts(&self) -> [usize; 2] {
        [self.rows.count, self.columns.count]
    }

    fn points(&self) -> usize {
        self.rows.count * self.columns.count
    }

    /// Elements of one group's packed weights.
    #[inline(never)]
    pub fn packed_len(&self, task: &Task) -> usize {
        let products = self.rows.products() * self.columns.products() * task.tracks[0].taps;
        let depth = products.saturating_mul(task.channels.count).saturating_add(self.points());
        depth.saturating_mul(task.filters.next_multiple_of(4))
    }

    /// The largest rounding error to expect, over the root mean square of the inputs times the norm of the weights.
    pub fn error(&self, task: &Task) -> f64 {
        let terms = self.depth(task) as f64;
        self.rows.gain() * self.columns.gain() * f64::from(f32::EPSILON) * (4.0 + terms / 8.0).sqrt()
    }

    /// Elements from one tile's transformed inputs to the next's. Lines are written a whole vector at a time.
    #[inline(never)]
    fn depth(&self, task: &Task) -> usize {
        let line = self.columns.stride * task.channels.count;
        let before = (task.tracks[0].taps * self.rows.phases_at(0) - 1).saturating_mul(line);
        before.saturating_add(line.next_multiple_of(4)).min(1 << 28).next_multiple_of(4)
    }

    /// Elements from one point to the next: an odd number of cache lines, so that points share no cache set.
    #[inline(never)]
    fn slot(&self, task: &Task, tiles: usize) -> usize {
        let len = self.depth(task).max(task.filters.next_multiple_of(4)).saturating_mul(tiles);
        (len.div_ceil(LINE) | 1).saturating_mul(LINE)
    }

    /// The runs of tiles in `task`, and the tiles.
    #[inline(never)]
    fn tiles(&self, task: &Task) -> (usize, usize) {
        let along = |axis: usize, tile: usize| {
            let (outputs, period) = (task.tracks[axis].outputs, task.tracks[axis].dilation);
            let (short, long) = (outputs / period, outputs % period);
            long * (short + 1).div_ceil(tile) + (period - long) * short.div_ceil(tile)
        };
        let rows = task.batch.count * task.tracks[0].outputs * along(1, self.rows.outputs);
        (rows * task.tracks[2].dilation.min(task.tracks[2].outputs), rows * along(2, self.columns.outputs))
    }

    /// How many tiles are transformed together: few enough to stay in the cache, and enough to repay reading the weights.
    #[inline(never)]
    fn block(&self, task: &Task) -> usize {
        let (tiles, each) = (self.tiles(task).1, self.slot(task, 1).saturating_mul(self.points()));
        let least = if self.packed_len(task) > 64 << 10 && each <= 40 << 10 { 24 } else { 12 };
        let block = ((40 << 10) / each / 12 * 12).clamp(least, 48);
        if 2 * tiles < 3 * block { tiles } else { block }
    }

    fn cycles(&self, task: &Task, runs: f32) -> f32 {
        let ((strips, tiles), block) = (self.tiles(task), self.block(task));
        let (weights, pixel) = (self.packed_len(task) as f32, task.filters.next_multiple_of(4) as f32);
        let steps =
            (tiles / block) as f32 * gemm::cycles(block, task.filters) + gemm::cycles(tiles % block, task.filters);
        let products = steps * (weights / pixel + 3.0 * self.points() as f32);
        let Self { rows, columns } = self;
        let read = (rows.count * (columns.count + 2 * columns.outputs)) as f32 * (self.depth(task) / 4 + 1) as f32;
        let written = (columns.outputs * (rows.count + rows.outputs) + self.points()) as f32 * (pixel / 4.0 + 1.0);
        let blocks = tiles.div_ceil(block) as f32;
        // Weights that outgrow the caches are waited for.
        let streaming = blocks * weights * (weights / 20e6).min(0.25);
        let overhead = 600.0 * (strips as f32 + blocks) + 30.0 * blocks * self.points() as f32 + 8000.0;
        products + tiles as f32 * (2.2 * read + 1.6 * written) + streaming + overhead + 1.5 * weights / runs
    }

    /// Computes one group. Gives the greatest mean square of the inputs of a run of tiles, which is infinite if one of
    /// them is not finite.
    pub fn run<T: Lane>(
        &self,
        task: &Task,
        packed: &[T],
        input: &[T],
        output: &mut [T],
        scratch: &mut Scratch<T>,
    ) -> Result<f64> {
        let capacity = self.block(task);
        let (depth, pixel, slot) = (self.depth(task), task.filters.next_multiple_of(4), self.slot(task, capacity));
        let longest = capacity.min(task.tracks[2].outputs.div_ceil(self.columns.outputs));
        let frame = self.frame(task, longest);
        let line = longest * self.columns.outputs * pixel;
        let mut block = Block {
            winograd: self,
            rows: Transform::new(self.rows),
            columns: Transform::new(self.columns),
            table: (0..capacity).map(|tile| Row { from: tile * depth, to: tile * pixel }).collect(),
            runs: Vec::with_capacity(capacity),
            tiles: 0,
            energy: 0.0,
            depth,
            slot,
            staged: scratch.staged.room(frame.len())?,
            between: scratch.between.room(self.rows.count * (frame.steps[1].max(line) + LINE))?,
            results: scratch.results.room(self.rows.outputs * line)?,
            domain: scratch.domain.room((self.points() + 1) * slot)?,
        };
        task.each_undilated(&mut |phase| {
            phase.each_piece([self.rows.outputs, usize::MAX], &mut |row| {
                let (mut done, outputs) = (0, row.tracks[2].outputs);
                while done < outputs {
                    let count = ((capacity - block.tiles) * self.columns.outputs).min(outputs - done);
                    let mut run = *row;
                    run.narrow(2, done, count);
                    block.add(&run, input);
                    if block.tiles == capacity {
                        block.finish(task, packed, output);
                    }
                    done += count;
                }
            });
        });
        block.finish(task, packed, output);
        Ok(block.energy)
    }

    /// How the inputs of a run of `tiles` tiles are staged. Rows are whole vectors apart.
    #[inline(never)]
    fn frame(&self, task: &Task, tiles: usize) -> Frame {
        let Self { rows, columns } = self;
        let cells = ((tiles - 1) * columns.outputs + columns.count) * columns.stride;
        let cells = if task.channels.count.is_multiple_of(4) { cells } else { cells.next_multiple_of(4) };
        Frame::packed([task.tracks[0].taps, rows.count * rows.stride, cells], task.channels.count)
    }
}

/// Tiles on their way through the Winograd domain.
struct Block<'a, T: Lane> {
    winograd: &'a Winograd,
    rows: Transform<T>,
    columns: Transform<T>,
    table: Vec<Row>,
    runs: Vec<Task>,
    tiles: usize,
    energy: f64,
    depth: usize,
    slot: usize,
    staged: &'a mut [T],
    between: &'a mut [T],
    results: &'a mut [T],
    /// Point `p` has its inputs in slot `p + 1`, and its products replace the inputs in slot `p`.
    domain: &'a mut [T],
}

impl<T: Lane> Block<'_, T> {
    /// Transforms the inputs of `run`, which is one tile high.
    fn add(&mut self, run: &Task, input: &[T]) {
        let Winograd { rows, columns } = self.winograd;
        let tiles = run.tracks[2].outputs.div_ceil(columns.outputs);
        let frame = self.winograd.frame(run, tiles);
        run.gather(input, self.staged, &frame, T::default());
        self.energy = self.energy.max(mean_square(&self.staged[..frame.len()]));

        let ([plane, row, _], cell) = (frame.steps, columns.stride * run.channels.count);
        let (phases, pitch) = (rows.phases_at(0), row + LINE);
        let (from, to) = (Lines::new(rows.stride * row, 0), Lines::new(pitch, 0));
        let down = Sweep { count: 1, vectors: row / 4, from, to };
        let from = Lines::new(cell, columns.outputs * cell);
        let along = Sweep { count: tiles, vectors: cell.div_ceil(4), from, to: Lines::new(self.slot, self.depth) };
        for line in 0..run.tracks[0].taps * phases {
            self.rows.forward(&self.staged[line / phases * plane + line % phases * row..], self.between, &down);
            for y in (0..rows.count).filter(|&y| line % phases < rows.phases_at(y)) {
                let to = (1 + y * columns.count) * self.slot + self.tiles * self.depth + line * cell;
                self.columns.forward(&self.between[y * pitch..], &mut self.domain[to..], &along);
            }
        }
        self.runs.push(*run);
        self.tiles += tiles;
    }

    /// Multiplies the tiles by the weights, and writes their outputs.
    fn finish(&mut self, task: &Task, mut packed: &[T], output: &mut [T]) {
        let Winograd { rows, columns } = self.winograd;
        let (cell, pixel) = (columns.stride * task.channels.count, task.filters.next_multiple_of(4));
        let mut segments = Segments::default();
        for point in 0..self.winograd.points() {
            segments.offsets.clear();
            segments.offsets.push(0);
            segments.length = columns.phases_at(point % columns.count) * task.channels.count;
            segments.repeat(rows.phases_at(point / columns.count), cell as isize);
            segments.repeat(task.tracks[0].taps, (rows.phases_at(0) * cell) as isize);
            let (products, inputs) = self.domain[point * self.slot..].split_at_mut(self.slot);
            gemm::multiply(inputs, &self.table[..self.tiles], &segments, packed, task.filters, products);
            packed = &packed[(segments.depth() + 1) * pixel..];
        }

        let mut first = 0;
        for run in &self.runs {
            let tiles = run.tracks[2].outputs.div_ceil(columns.outputs);
            let pitch = tiles * columns.outputs * pixel + LINE;
            let (from, to) = (Lines::new(self.slot, pixel), Lines::new(pixel, columns.outputs * pixel));
            let along = Sweep { count: tiles, vectors: pixel / 4, from, to };
            for y in 0..rows.count {
                let products = &self.domain[y * columns.count * self.slot + first * pixel..];
                self.columns.back(products, &mut self.between[y * pitch..], &along, columns.outputs);
            }
            let in_place = writes_in_place(run);
            let written = if in_place { *run } else { run.redirected(0, pixel) };
            let target = if in_place { &mut *output } else { &mut *self.results };
            let [_, height, width] = &written.tracks;
            let (from, to) = (Lines::new(pitch, pixel), Lines::new(height.to as usize, width.to as usize));
            let (count, len) = if to.step == pixel { (1, width.outputs * pixel) } else { (width.outputs, pixel) };
            let down = Sweep { count, vectors: len / 4, from, to };
            self.rows.back(self.between, &mut target[written.output..], &down, height.outputs);
            if !in_place {
                run.scatter(&written, self.results, output);
            }
            first += tiles;
        }
        self.runs.clear();
        self.tiles = 0;
    }
}
