//! Pooling: a fold over each window, and then a pass that divides sums or turns winning taps into indices.

use fearless_simd::prelude::*;
use stridelab_base::Result;
use stridelab_base::tensor::{Layout, Tensor, with_capacity};
use stridelab_base::window::Axis;

use crate::channelwise::fold::{Greatest, GreatestNumber, GreatestOrNan, Sum, Winner};
use crate::channelwise::{Lanes, Scheme};
use crate::copy::advance;
use crate::geometry::Geometry;
use crate::simd::{load, mean_square, splat};
use crate::slab::{Local, Slab};
use crate::task::{Task, Track, is_walkable, whole};
use crate::{Divisor, Element, Memory, Nan, Order, Plan, Reduce, Scratch, Tuning, reference};

/// The most taps that one pass folds. A longer sum of floats would need wider arithmetic to stay within 1e-4.
const TAPS: usize = 1024;

/// Windows over an input of one shape and layout, checked and ready for any reduction.
#[derive(Clone, Debug)]
pub struct Pool {
    geometry: Geometry,
    tuning: Tuning,
}

/// Makes the scheme for one fold.
type Folding<T> = fn(&Task, Lanes) -> Scheme<T>;

/// What [`Pool::each_stretch`] calls.
type Visit<'a, T> = dyn FnMut(i32, &[i32], &mut [T]) + 'a;

impl Pool {
    /// Slides `axes` over an input, `[n, c, spatial...]`, that lies in its buffer as `input` says.
    pub fn new(input: &Layout, axes: &[Axis], order: Order<'_>) -> Result<Self> {
        Ok(Self { geometry: Geometry::new(input, axes, None, order)?, tuning: Tuning::default() })
    }

    /// Overrides the planner.
    pub fn tune(&mut self, tuning: Tuning) {
        self.tuning = tuning;
    }

    /// The result's layout.
    pub fn result(&self) -> &Layout {
        &self.geometry.result
    }

    /// Reduces each window of the input in `memory`.
    pub fn run<T: Element>(&self, reduce: Reduce, memory: &mut dyn Memory<T>, scratch: &mut Scratch<T>) -> Result<()> {
        T::reduce(self, reduce, memory, scratch)
    }

    /// Reduces each window of the input in the buffer `input`.
    pub fn apply<T: Element>(&self, input: &[T], reduce: Reduce, scratch: &mut Scratch<T>) -> Result<Tensor<T>> {
        self.geometry.input.check_within(input.len())?;
        let mut memory = Local::new(input, self.result().shape())?;
        self.run(reduce, &mut memory, scratch)?;
        memory.finish(self.result().shape())
    }

    /// For each window of the input in the buffer `input`, the row-major index of its maximum among its channel's
    /// spatial cells, or -1 if it has none. The first of equals wins.
    pub fn winners<T: Element>(&self, input: &[T], nan: Nan, scratch: &mut Scratch<T>) -> Result<Tensor<i32>> {
        self.geometry.input.check_within(input.len())?;
        T::winners(self, input, nan, scratch)
    }

    /// The whole job as a task, unless it is one for the reference.
    fn task(&self) -> Option<Task> {
        let Geometry { input, output, axes, .. } = &self.geometry;
        let plain = axes.iter().all(|axis| is_walkable(axis) && axis.input_dilation() == 1);
        let fast = plain && !input.is_empty() && !output.is_empty() && self.tuning.plan != Some(Plan::Reference);
        fast.then(|| Task::new(&self.geometry, &Slab::whole(&self.geometry), &whole(axes)))
    }

    fn lanes(&self, task: &Task) -> Lanes {
        match self.tuning.plan {
            Some(Plan::Channelwise(lanes)) => lanes,
            _ => Lanes::choose(task),
        }
    }

    pub(crate) fn reduce<T: Element>(
        &self,
        reduce: Reduce,
        memory: &mut dyn Memory<T>,
        scratch: &mut Scratch<T>,
    ) -> Result<()> {
        let geometry = &self.geometry;
        let folding: Folding<T> = match reduce {
            Reduce::Max(_) => Scheme::pooling::<Greatest>,
            Reduce::Sum | Reduce::Average(_) => Scheme::pooling::<Sum>,
        };
        let task = self.task().filter(|task| task.tracks[2].taps.max(task.taps() / task.tracks[2].taps) <= TAPS);
        // An average of integers is exact, so its inputs are all looked at first, lest a sum of them wrap.
        let wary = !T::FLOAT && matches!(reduce, Reduce::Average(_));
        let slabs = match &task {
            Some(task) if !wary => Slab::cut(geometry, &folding(task, self.lanes(task)).cuts().tuned(&self.tuning)),
            _ => vec![Slab::whole(geometry)],
        };
        for slab in slabs.iter().filter(|slab| !slab.writes.is_empty()) {
            memory.exchange(slab.reads.clone(), slab.writes.clone(), &mut |input, output| {
                let read = &input[..slab.reads.len()];
                let bounded = |task: &Task| {
                    let most = T::nearest(f64::from(i32::MAX) / task.taps() as f64);
                    let least = T::nearest(-most.exactly());
                    read.iter().fold(true, |all, value| all & (least..=most).contains(value))
                };
                if task.as_ref().is_none_or(|task| wary && !bounded(task)) {
                    reference::reduce_windows(&geometry.rebased(), input, reduce, output);
                    return Ok(());
                }
                // Watching for a NaN triples the work of each tap. One look beforehand is less.
                let folding = match reduce {
                    _ if const { !T::FLOAT } => folding,
                    Reduce::Max(nan) if !mean_square(read).is_finite() => match nan {
                        Nan::Propagate => Scheme::new::<GreatestOrNan>,
                        Nan::Ignore => Scheme::new::<GreatestNumber>,
                    },
                    _ => folding,
                };
                self.fold(&Task::new(geometry, slab, &whole(&geometry.axes)), folding, input, output, scratch)?;
                if let Reduce::Average(divisor) = reduce {
                    self.divide(slab, divisor, output);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Folds each window: at once, or down the columns and then along the rows if that is much less work.
    fn fold<T: Element>(
        &self,
        task: &Task,
        folding: Folding<T>,
        input: &[T],
        output: &mut [T],
        scratch: &mut Scratch<T>,
    ) -> Result<()> {
        let Scratch { staged, results, between, .. } = scratch;
        let mut pass = |task: &Task, input: &[T], output: &mut [T]| {
            folding(task, self.lanes(task)).run(task, &[], input, output, [&mut *staged, &mut *results])
        };
        let (row, taps) = (&task.tracks[2], task.taps() as u64);
        let twice = row.inputs() as u64 * (taps / row.taps as u64 + 3) + row.outputs as u64 * (row.taps as u64 + 3);
        if row.inputs() == 0 || taps <= TAPS as u64 && row.outputs as u64 * taps <= twice {
            return pass(task, input, output);
        }
        let still =
            |outputs, from, to| Track { outputs, taps: 1, stride: 1, dilation: 1, cells: (0, outputs), from, to };
        let (mut down, mut along) = (Task { input: task.input_at([0, 0, row.cells.0]), output: 0, ..*task }, *task);
        down.tracks[2] = still(row.inputs(), row.from, 0);
        let channels_last = self.lanes(task) != Lanes::Plane && task.channels.from == 1;
        let (pixels, channels) = (down.pixels(), task.channels.count);
        down = down.redirected(0, if channels_last { channels } else { 1 });
        down.channels.to = if channels_last { 1 } else { pixels as isize };
        let image = pixels.saturating_mul(channels);
        down.batch.to = image as isize;
        let between = between.room(image.saturating_mul(task.batch.count))?;
        pass(&down, input, between)?;

        (along.batch.from, along.channels.from) = (down.batch.to, down.channels.to);
        for axis in 0..2 {
            along.tracks[axis] = still(task.tracks[axis].outputs, down.tracks[axis].to, task.tracks[axis].to);
        }
        along.tracks[2].from = down.tracks[2].to;
        along.input = advance(0, row.cells.0, -down.tracks[2].to);
        pass(&along, between, output)
    }

    /// Visits the outputs of `slab` in stretches. `entry` gives a number for each output along each axis, and `join`
    /// makes one number of those of two axes, leaving a number as it is when the other is `neutral`.
    ///
    /// `visit` gets one number for the outer axes, a table of numbers for the inner ones, and the stretch, which has the
    /// same count of neighbouring elements for each number in the table.
    fn each_stretch<T>(
        &self,
        slab: &Slab,
        output: &mut [T],
        entry: &dyn Fn(usize, i64) -> i32,
        (join, neutral): (fn(i32, i32) -> i32, i32),
        visit: &mut Visit<'_, T>,
    ) {
        let (shape, strides) = (&self.geometry.output.shape()[2..], &self.geometry.output.strides()[2..]);
        let (mut table, mut len, mut outer) = (vec![neutral], 0, Vec::new());
        let mut axes = [2, 1, 0];
        for (a, b) in [(0, 1), (1, 2), (0, 1)] {
            if strides[axes[a]] > strides[axes[b]] {
                axes.swap(a, b);
            }
        }
        for axis in axes {
            let (range, stride) = (slab.outputs[2 + axis].clone(), strides[axis] as usize);
            let entries: Vec<i32> = range.map(|at| entry(axis, at as i64)).collect();
            let inner = entries.len() > 1 && (len == 0 || len == stride && table.len() * entries.len() <= 4096);
            if inner || entries.len() == 1 {
                table = entries.iter().flat_map(|&a| table.iter().map(move |&b| join(a, b))).collect();
                len = if inner { stride * entries.len() } else { len };
            } else {
                outer.push((axis, entries));
            }
        }
        let len = if len == 0 { output.len() } else { len };
        for (stretch, values) in output.chunks_exact_mut(len).enumerate() {
            let at = |axis: usize| (slab.writes.start + stretch * len) / strides[axis] as usize % shape[axis];
            let numbers = outer.iter().map(|(axis, entries)| entries[at(*axis) - slab.outputs[2 + axis].start]);
            visit(numbers.fold(neutral, join), &table, values);
        }
    }

    fn divide<T: Element>(&self, slab: &Slab, divisor: Divisor, sums: &mut [T]) {
        let axes = &self.geometry.axes;
        let interiors = axes.each_ref().map(Axis::interior);
        let count = |axis: usize, at: i64| match interiors[axis].contains(&at) {
            true => axes[axis].taps() as i32,
            false => divisor.count(&axes[axis], at).max(1) as i32,
        };
        // A reciprocal is four times as fast as dividing, and at most one bit off. Small results are worked out exactly.
        let roughly = T::FLOAT && self.geometry.result.len() > 16 << 10;
        self.each_stretch(slab, sums, &count, (i32::wrapping_mul, 1), &mut |outer, counts, line| match line.len()
            / counts.len()
        {
            1 => line.iter_mut().zip(counts).for_each(|(sum, count)| *sum = sum.over(outer * count)),
            each => line.chunks_exact_mut(each).zip(counts).for_each(|(sums, count)| {
                let count = outer * count;
                let (vectors, rest) = if roughly { sums.as_chunks_mut() } else { (&mut [][..], sums) };
                let reciprocal = splat(T::nearest(1.0).over(count));
                vectors.iter_mut().for_each(|sums| *sums = (load(sums) * reciprocal).to_array());
                rest.iter_mut().for_each(|sum| *sum = sum.over(count));
            }),
        });
    }

    pub(crate) fn find_winners<T: Element>(
        &self,
        input: &[T],
        nan: Nan,
        scratch: &mut Scratch<T>,
    ) -> Result<Tensor<i32>> {
        let Geometry { axes, input: layout, result, .. } = &self.geometry;
        let mut indices = with_capacity(result.len())?;
        if let Some(task) = self.task().filter(|task| task.taps() <= 64 * TAPS) {
            let folding: Folding<T> = if nan == Nan::Propagate && T::FLOAT {
                Scheme::new::<Winner<true>>
            } else {
                Scheme::new::<Winner<false>>
            };
            let scheme = folding(&task, self.lanes(&task));
            let (mut table, width) = (Vec::new(), scheme.kernel.tile.width);
            (0..=task.taps()).for_each(|entry| table.resize((entry + 1) * width, T::nearest(entry as f64)));
            let steps = [layout.shape()[3] * layout.shape()[4], layout.shape()[4], 1].map(|step| step as i64);
            let [_, rows, columns] = axes.each_ref().map(Axis::taps);
            let shifts: Vec<i32> = (0..task.taps() as i64)
                .map(|tap| [tap / columns / rows, tap / columns % rows, tap % columns])
                .map(|taps| {
                    (0..3)
                        .map(|axis| (taps[axis] * axes[axis].dilation()).wrapping_mul(steps[axis]))
                        .fold(0, i64::wrapping_add) as i32
                })
                .collect();
            for slab in Slab::cut(&self.geometry, &scheme.cuts().tuned(&self.tuning)) {
                let taps = scratch.between.room(slab.writes.len())?;
                let task = Task::new(&self.geometry, &slab, &whole(axes));
                scheme.run(
                    &task,
                    &table,
                    &input[slab.reads.clone()],
                    taps,
                    [&mut scratch.staged, &mut scratch.results],
                )?;
                // Entry 0 is a window with nothing above the least value, in which the fold cannot tell input from padding.
                if taps.iter().fold(false, |any, &tap| any | (tap == T::default())) {
                    break;
                }
                let start = |axis: usize, at: i64| axes[axis].position(at, 0).wrapping_mul(steps[axis]) as i32;
                self.each_stretch(&slab, taps, &start, (i32::wrapping_add, 0), &mut |outer, starts, line| {
                    let index = |tap: &T, start: &i32| {
                        outer.wrapping_add(*start).wrapping_add(shifts[tap.exactly() as usize - 1])
                    };
                    match line.len() / starts.len() {
                        1 => indices.extend(line.iter().zip(starts).map(|(tap, start)| index(tap, start))),
                        each => line
                            .chunks_exact(each)
                            .zip(starts)
                            .for_each(|(taps, start)| indices.extend(taps.iter().map(|tap| index(tap, start)))),
                    }
                });
            }
        }
        if indices.len() < result.len() {
            indices.resize(result.len(), -1);
            reference::find_winners(&self.geometry, input, nan, &mut indices);
        }
        Tensor::new(result.shape(), indices)
    }
}
