//! Where the elements of a tensor lie in a flat buffer: offset + Σ index × stride.

use std::ops::Range;

use super::Extents;
use crate::limits::{ELEMENTS, RANK};
use crate::{Result, ensure};

/// How many elements `shape` has, if that is within the limits. Zero extents do not excuse huge ones beside them.
pub fn element_count(shape: &[usize]) -> Result<usize> {
    ensure!(shape.len() <= RANK, Limit, "a tensor has {} axes, past the limit of {RANK}", shape.len());
    let volume = shape.iter().fold(1_usize, |volume, &extent| volume.saturating_mul(extent.max(1)));
    ensure!(volume <= ELEMENTS, Limit, "a {} tensor is past the limit of {ELEMENTS} elements", Extents(shape));
    Ok(shape.iter().product())
}

/// A shape, strides and an offset, all in elements. No index within the shape gives an offset outside `0..=i32::MAX`.
///
/// The methods that rearrange a layout take axes and ranges that the caller has checked, and panic on others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    rank: usize,
    shape: [usize; RANK],
    strides: [isize; RANK],
    offset: usize,
}

impl Layout {
    const SCALAR: Self = Self { rank: 0, shape: [1; RANK], strides: [0; RANK], offset: 0 };

    /// Row-major: the last axis has stride 1.
    pub fn contiguous(shape: &[usize]) -> Result<Self> {
        element_count(shape)?;
        let mut layout = Self { rank: shape.len(), ..Self::SCALAR };
        let mut stride = 1;
        for (axis, &extent) in shape.iter().enumerate().rev() {
            (layout.shape[axis], layout.strides[axis]) = (extent, stride);
            stride *= extent.max(1) as isize;
        }
        Ok(layout)
    }

    /// Any strides, zero and negative ones too.
    pub fn strided(shape: &[usize], strides: &[i64], offset: i64) -> Result<Self> {
        let mut layout = Self::contiguous(shape)?;
        let (rank, given) = (shape.len(), strides.len());
        ensure!(rank == given, Invalid, "a {} tensor needs {rank} strides, not {given}", Extents(shape));
        ensure!(offset >= 0, Invalid, "a view cannot start at element {offset}");
        if layout.is_empty() {
            return Ok(layout);
        }
        let (mut low, mut high) = (offset, offset);
        for (axis, (&extent, &stride)) in shape.iter().zip(strides).enumerate() {
            let reach = stride.saturating_mul(extent as i64 - 1);
            (low, high) = (low.saturating_add(reach.min(0)), high.saturating_add(reach.max(0)));
            if extent > 1 {
                layout.strides[axis] = stride as isize;
            }
        }
        ensure!(low >= 0 && high <= i32::MAX.into(), Invalid, "the view reaches from element {low} to {high}");
        layout.offset = offset as usize;
        Ok(layout)
    }

    /// The extents.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape[..self.rank]
    }

    /// The step along each axis.
    #[inline]
    pub fn strides(&self) -> &[isize] {
        &self.strides[..self.rank]
    }

    /// Where the element with every index 0 lies.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// How many elements there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// Whether some extent is zero.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.shape().contains(&0)
    }

    /// Whether the elements lie side by side in row-major order.
    pub fn is_contiguous(&self) -> bool {
        let (_, length, step) = self.rows();
        self.is_empty() || (length == self.len() && step == 1)
    }

    /// The part of the buffer from the lowest element to the highest.
    pub fn footprint(&self) -> Range<usize> {
        if self.is_empty() {
            return 0..0;
        }
        let reaches = self.shape().iter().zip(self.strides()).map(|(&extent, &stride)| (extent as isize - 1) * stride);
        let (below, above) = reaches.fold((0, 0), |(below, above), reach| (below + reach.min(0), above + reach.max(0)));
        self.offset.wrapping_add_signed(below)..self.offset.wrapping_add_signed(above) + 1
    }

    /// Refuses a buffer of `length` elements that is too short.
    pub fn check_within(&self, length: usize) -> Result<()> {
        let (needed, shape) = (self.footprint().end, Extents(self.shape()));
        ensure!(needed <= length, Invalid, "this {shape} view needs {needed} elements, but its data has {length}");
        Ok(())
    }

    /// The same layout over a buffer that holds only its [`footprint`](Self::footprint).
    #[must_use]
    pub fn rebased(&self) -> Self {
        Self { offset: self.offset - self.footprint().start, ..*self }
    }

    /// Where the element at `index` lies.
    #[inline]
    pub fn offset_of(&self, index: &[usize]) -> usize {
        let steps = index.iter().zip(self.strides()).map(|(&at, &stride)| at as isize * stride);
        self.offset.wrapping_add_signed(steps.sum())
    }

    /// Axis `i` of the result is axis `order[i]` of this one.
    #[must_use]
    pub fn permuted(&self, order: &[usize]) -> Self {
        assert_eq!(order.len(), self.rank);
        let mut result = *self;
        for (to, &from) in order.iter().enumerate() {
            (result.shape[to], result.strides[to]) = (self.shape()[from], self.strides[from]);
        }
        result
    }

    /// `axis` runs backwards.
    #[must_use]
    pub fn flipped(&self, axis: usize) -> Self {
        self.sliced(axis, self.shape[axis].saturating_sub(1), self.shape[axis], -1)
    }

    /// `count` indices of `axis`, from `start` on and `step` apart.
    #[must_use]
    pub fn sliced(&self, axis: usize, start: usize, count: usize, step: isize) -> Self {
        let mut result = *self;
        result.shape[axis] = count;
        if !result.is_empty() {
            let last = start as i64 + (count as i64 - 1) * step as i64;
            assert!(start < self.shape()[axis] && (0..self.shape[axis] as i64).contains(&last));
            result.offset = self.offset.wrapping_add_signed(start as isize * self.strides[axis]);
            result.strides[axis] *= if count > 1 { step } else { 1 };
        }
        result
    }

    /// A new axis of extent 1, at `axis`.
    pub fn with_axis(&self, axis: usize) -> Result<Self> {
        ensure!(self.rank < RANK, Limit, "a tensor would have more than the limit of {RANK} axes");
        let mut result = Self { rank: self.rank + 1, ..*self };
        result.shape[axis..=self.rank].rotate_right(1);
        result.strides[axis..=self.rank].rotate_right(1);
        Ok(result)
    }

    /// Repeats axes of extent 1, and adds leading ones, to make `shape`, as NumPy does.
    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        let mut result = Self { strides: [0; RANK], offset: self.offset, ..Self::contiguous(shape)? };
        let fits = |(&own, &wanted): (&usize, &usize)| own == wanted || own == 1;
        let possible = self.rank <= shape.len() && self.shape().iter().rev().zip(shape.iter().rev()).all(fits);
        ensure!(possible, Invalid, "{} does not broadcast to {}", Extents(self.shape()), Extents(shape));
        for axis in (0..self.rank).filter(|&axis| self.shape[axis] != 1) {
            result.strides[axis + shape.len() - self.rank] = self.strides[axis];
        }
        Ok(result)
    }

    /// Every element's offset, in row-major order.
    pub fn offsets(&self) -> Offsets {
        Offsets { layout: *self, index: [0; RANK], remaining: self.len() }
    }

    /// The elements as evenly spaced rows, each as long as can be: where they start, their length and their step.
    pub fn rows(&self) -> (Offsets, usize, isize) {
        let (mut outer, mut length, mut step) = (*self, 1, 1);
        while outer.rank > 0 && !self.is_empty() {
            let (extent, stride) = (outer.shape[outer.rank - 1], outer.strides[outer.rank - 1]);
            if length == 1 && extent > 1 {
                step = stride;
            } else if extent > 1 && step.checked_mul(length as isize) != Some(stride) {
                break;
            }
            length *= extent;
            outer.rank -= 1;
        }
        (outer.offsets(), length, step)
    }
}

/// The offsets of a layout's elements, in row-major order.
#[derive(Clone, Debug)]
pub struct Offsets {
    /// Its offset is that of the next element.
    layout: Layout,
    index: [usize; RANK],
    remaining: usize,
}

impl Iterator for Offsets {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        self.remaining = self.remaining.checked_sub(1)?;
        let Layout { rank, shape, strides, offset } = &mut self.layout;
        let current = *offset;
        for axis in (0..*rank).rev() {
            if self.index[axis] + 1 < shape[axis] {
                self.index[axis] += 1;
                *offset = offset.wrapping_add_signed(strides[axis]);
                break;
            }
            *offset = offset.wrapping_add_signed(-(std::mem::take(&mut self.index[axis]) as isize) * strides[axis]);
        }
        Some(current)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}
