//! Cuts a job into slabs: stretches of the result, each computed from one stretch of the input.
//!
//! Operands that live outside wasm memory then pass through it a slab at a time, and stay in the cache on their way.

use std::ops::Range;

use stridelab_base::Result;
use stridelab_base::tensor::{Tensor, element_count, with_capacity};
use stridelab_base::window::div_ceil;

use crate::Tuning;
use crate::geometry::Geometry;

/// The elements after its inputs that a kernel may load, though it does not use them.
pub const SLACK: usize = 16;

/// Computes a stretch of the result, which it overwrites, from a stretch of the input.
pub type Work<'a, T> = dyn FnMut(&[T], &mut [T]) -> Result<()> + 'a;

/// Where a job's input and result are kept.
pub trait Memory<T> {
    /// Calls `work` with the elements `reads` of the input's buffer, and with room for the elements `writes` of the
    /// result. Calls come in the result's order.
    ///
    /// The inputs may be followed by [`SLACK`] elements of any value, which lets some layouts be read where they lie.
    fn exchange(&mut self, reads: Range<usize>, writes: Range<usize>, work: &mut Work<'_, T>) -> Result<()>;
}

/// An input's buffer, and a result that grows as it is computed.
pub(crate) struct Local<'a, T> {
    input: &'a [T],
    result: Vec<T>,
}

impl<'a, T: Copy> Local<'a, T> {
    /// Reads the buffer `input`, for a result of `shape`.
    pub fn new(input: &'a [T], shape: &[usize]) -> Result<Self> {
        Ok(Self { input, result: with_capacity(element_count(shape)?)? })
    }

    pub fn finish(self, shape: &[usize]) -> Result<Tensor<T>> {
        Tensor::new(shape, self.result)
    }
}

impl<T: Copy + Default> Memory<T> for Local<'_, T> {
    fn exchange(&mut self, reads: Range<usize>, writes: Range<usize>, work: &mut Work<'_, T>) -> Result<()> {
        self.result.resize(writes.end, T::default());
        work(&self.input[reads.start..self.input.len().min(reads.end + SLACK)], &mut self.result[writes])
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Slab {
    /// Along `[n, c, d, h, w]`.
    pub outputs: [Range<usize>; 5],
    /// The input's channels.
    pub channels: Range<usize>,
    pub reads: Range<usize>,
    pub writes: Range<usize>,
}

/// How a kernel likes its job cut.
pub(crate) struct Cuts {
    /// Elements that a slab should read and write in all.
    pub size: usize,
    /// Along each of `[n, c, d, h, w]`, a slab has a multiple of this many outputs, or all of them if it is 0.
    /// Channels can be cut only where each output channel reads the input channel with its own number.
    pub multiples: [usize; 5],
}

impl Cuts {
    pub fn tuned(self, tuning: &Tuning) -> Self {
        Self { size: tuning.slab.unwrap_or(self.size), ..self }
    }
}

impl Slab {
    fn new(geometry: &Geometry, outputs: [Range<usize>; 5]) -> Self {
        let (shape, mut input, mut output) = (geometry.input.shape(), geometry.input, geometry.output);
        let channels = if outputs[1].len() == output.shape()[1] { 0..shape[1] } else { outputs[1].clone() };
        for (at, range) in outputs.iter().enumerate() {
            let inputs = match at {
                0 => range.clone(),
                1 => channels.clone(),
                _ => {
                    let axis = &geometry.axes[at - 2];
                    let cell = |position| div_ceil(position, axis.input_dilation()).clamp(0, axis.input()) as usize;
                    let last = axis.position(range.end as i64 - 1, axis.taps() - 1);
                    cell(axis.position(range.start as i64, 0))..cell(last + 1)
                }
            };
            input = input.sliced(at, inputs.start, inputs.len(), 1);
            output = output.sliced(at, range.start, range.len(), 1);
        }
        Self { outputs, channels, reads: input.footprint(), writes: output.footprint() }
    }

    /// The whole job.
    #[inline(never)]
    pub fn whole(geometry: &Geometry) -> Self {
        let shape = geometry.output.shape();
        let (reads, writes) = (geometry.input.footprint(), geometry.output.footprint());
        Self { outputs: [0, 1, 2, 3, 4].map(|at| 0..shape[at]), channels: 0..geometry.input.shape()[1], reads, writes }
    }

    /// The slabs of a job that has outputs, in the result's order.
    pub fn cut(geometry: &Geometry, cuts: &Cuts) -> Vec<Self> {
        let mut slabs = Vec::new();
        Self::whole(geometry).split(geometry, cuts, &mut slabs);
        slabs
    }

    /// Splits along the outermost axis of the result, so that each part is one stretch of it.
    fn split(self, geometry: &Geometry, cuts: &Cuts, slabs: &mut Vec<Self>) {
        let size = self.reads.len() as u64 + self.writes.len() as u64;
        let outermost = (0..5).filter(|&at| self.outputs[at].len() > 1).max_by_key(|&at| geometry.output.strides()[at]);
        let Some(axis) = outermost.filter(|&at| size > cuts.size as u64 && cuts.multiples[at] > 0) else {
            return slabs.push(self);
        };
        let (extent, multiple) = (self.outputs[axis].len(), cuts.multiples[axis]);
        let part = |first: usize, count: usize| {
            let mut outputs = self.outputs.clone();
            outputs[axis] = first..extent.min(first + count);
            Self::new(geometry, outputs)
        };
        let fitting = (cuts.size as u64 * extent as u64 / size) as usize;
        let mut count = (fitting / multiple).max(1) * multiple;
        // Parts share the inputs at their edges, or nearly all of them when the input has another order.
        while count < extent {
            let read = part((extent - count) / 2, count).reads.len() as u64 * extent as u64 / count as u64;
            if read <= 2 * self.reads.len() as u64 {
                return (0..extent).step_by(count).for_each(|first| match count {
                    1 => part(first, count).split(geometry, cuts, slabs),
                    _ => slabs.push(part(first, count)),
                });
            }
            count *= 2;
        }
        slabs.push(self);
    }
}
