//! A filter as the kernels' packers read it.

use std::ops::Range;

use stridelab_base::tensor::Layout;
use stridelab_base::window::Phase;

use crate::copy::{Step, advance, copy};
use crate::simd::Lane;

/// Weights, `[o, i, d, h, w]`, and a bias for each `o`.
#[derive(Clone, Copy)]
pub struct Filter<'a, T> {
    pub data: &'a [T],
    pub layout: Layout,
    pub bias: &'a [T],
}

impl<T: Lane> Filter<'_, T> {
    pub fn outputs(&self) -> usize {
        self.layout.shape()[0]
    }

    /// The weights of one output channel.
    pub fn depth(&self) -> usize {
        self.layout.shape()[1..].iter().product()
    }

    /// Whether `test` holds for every weight.
    pub fn all(&self, test: impl Fn(T) -> bool) -> bool {
        let span = self.layout.footprint();
        let dense = self.layout.strides().iter().all(|&stride| stride != 0) && span.len() == self.layout.len();
        match dense {
            true => self.data[span].chunks(256).all(|chunk| chunk.iter().fold(true, |all, &weight| all & test(weight))),
            false => self.layout.offsets().all(|offset| test(self.data[offset])),
        }
    }

    /// Only these output channels.
    #[inline(never)]
    pub fn with_outputs(&self, outputs: Range<usize>) -> Self {
        Self { layout: self.layout.sliced(0, outputs.start, outputs.len(), 1), bias: &self.bias[outputs], ..*self }
    }

    /// Only the taps that `phases` use.
    #[inline(never)]
    pub fn with_taps(&self, phases: &[Phase; 3]) -> Self {
        let layout = phases.iter().zip(2..).fold(self.layout, |layout, (Phase { taps, axis, .. }, at)| {
            layout.sliced(at, taps.0 as usize, axis.taps() as usize, taps.1 as isize)
        });
        Self { layout, ..*self }
    }

    /// Writes `[bias, then d, h, w, i][lane]`, for `lanes` output channels from `first` on. Lanes past the last channel
    /// are left as they are.
    #[inline(never)]
    pub fn pack(&self, first: usize, lanes: usize, packed: &mut [T]) {
        let (shape, strides) = (self.layout.shape(), self.layout.strides());
        let count = lanes.min(shape[0] - first);
        packed[..count].copy_from_slice(&self.bias[first..first + count]);
        let (mut moves, mut to) = ([Step::new(count, strides[0], 1); 5], lanes);
        for axis in [1, 4, 3, 2] {
            moves[axis] = Step::new(shape[axis], strides[axis], to as isize);
            to *= shape[axis];
        }
        copy(self.data, advance(self.layout.offset(), first, strides[0]), packed, lanes, &moves);
    }
}
