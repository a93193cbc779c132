//! Checked strided views. Layouts, transposes, flips and slices change a [`Layout`], and never move data.

mod layout;

pub use layout::{Layout, Offsets, element_count};

use std::fmt;

use crate::{Result, ensure, error};

/// `count` copies of `value`, or an error where there is no memory for them.
pub fn filled<T: Clone>(count: usize, value: T) -> Result<Vec<T>> {
    let mut data = with_capacity(count)?;
    data.resize(count, value);
    Ok(data)
}

/// Room for `count` elements, or an error where there is no memory for them.
pub fn with_capacity<T>(count: usize) -> Result<Vec<T>> {
    let mut data = Vec::new();
    data.try_reserve_exact(count).map_err(|_| error!(Limit, "there is no memory for {count} more elements"))?;
    Ok(data)
}

/// Shows extents as `1x3x8x8`, and none as `scalar`.
pub struct Extents<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Extents<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, rest)) = self.0.split_first() else { return f.write_str("scalar") };
        write!(f, "{first}")?;
        rest.iter().try_for_each(|extent| write!(f, "x{extent}"))
    }
}

/// Borrowed elements, seen through a layout that stays inside them.
#[derive(Clone, Debug)]
pub struct View<'a, T> {
    data: &'a [T],
    layout: Layout,
}

impl<'a, T: Copy> View<'a, T> {
    /// Sees `data` through `layout`, which must not reach outside it.
    pub fn new(data: &'a [T], layout: Layout) -> Result<Self> {
        layout.check_within(data.len())?;
        Ok(Self { data, layout })
    }

    /// Sees `data` as a row-major tensor of `shape`.
    pub fn contiguous(data: &'a [T], shape: &[usize]) -> Result<Self> {
        Self::new(data, Layout::contiguous(shape)?)
    }

    /// The whole buffer, which the layout's offsets index.
    pub fn data(&self) -> &'a [T] {
        self.data
    }

    /// Where each element lies in the buffer.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The extents.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// See [`Layout::permuted`].
    #[must_use]
    pub fn permuted(&self, order: &[usize]) -> Self {
        Self { data: self.data, layout: self.layout.permuted(order) }
    }

    /// See [`Layout::flipped`].
    #[must_use]
    pub fn flipped(&self, axis: usize) -> Self {
        Self { data: self.data, layout: self.layout.flipped(axis) }
    }

    /// See [`Layout::sliced`].
    #[must_use]
    pub fn sliced(&self, axis: usize, start: usize, count: usize, step: isize) -> Self {
        Self { data: self.data, layout: self.layout.sliced(axis, start, count, step) }
    }

    /// The element at `index`.
    pub fn get(&self, index: &[usize]) -> T {
        self.data[self.layout.offset_of(index)]
    }

    /// The elements in row-major order.
    pub fn iter(&self) -> impl Iterator<Item = T> + use<'a, T> {
        let data = self.data;
        self.layout.offsets().map(move |offset| data[offset])
    }

    /// The elements as one slice, if they lie in row-major order.
    pub fn as_slice(&self) -> Option<&'a [T]> {
        self.layout.is_contiguous().then(|| &self.data[self.layout.footprint()])
    }

    /// A row-major copy.
    pub fn to_tensor(&self) -> Result<Tensor<T>> {
        let mut data = with_capacity(self.layout.len())?;
        let (rows, length, step) = self.layout.rows();
        for start in rows {
            match step {
                1 => data.extend_from_slice(&self.data[start..start + length]),
                _ => data.extend((0..length).map(|at| self.data[start.wrapping_add_signed(at as isize * step)])),
            }
        }
        Tensor::new(self.shape(), data)
    }
}

/// Owned elements in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor<T> {
    data: Vec<T>,
    layout: Layout,
}

impl<T: Copy> Tensor<T> {
    /// A tensor of `shape`, which `data` must fill exactly.
    pub fn new(shape: &[usize], data: Vec<T>) -> Result<Self> {
        let layout = Layout::contiguous(shape)?;
        let (needed, given) = (layout.len(), data.len());
        ensure!(needed == given, Invalid, "a {} tensor has {needed} elements, not {given}", Extents(shape));
        Ok(Self { data, layout })
    }

    /// A tensor of `shape` with `value` everywhere.
    pub fn filled(shape: &[usize], value: T) -> Result<Self> {
        Self::new(shape, filled(element_count(shape)?, value)?)
    }

    /// The extents.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The elements.
    pub fn data(&self) -> &[T] {
        &self.data
    }

    /// The elements, to change.
    pub fn data_mut(&mut self) -> &mut [T] {
        &mut self.data
    }

    /// The elements, to keep.
    pub fn into_data(self) -> Vec<T> {
        self.data
    }

    /// The whole tensor as a view.
    pub fn view(&self) -> View<'_, T> {
        View { data: &self.data, layout: self.layout }
    }
}
