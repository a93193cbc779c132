//! A tensor `x`, a view `y` of it, and the flat buffer that they share.

use stridelab_base::limits::DRAWN_ELEMENTS;
use stridelab_base::tensor::{Extents, Layout};
use stridelab_base::{Result, ensure, error};
use stridelab_model::program::known;

use super::{Masks, expression, list};
use crate::address::parse_shapes;

/// One of the things drawn. Each is a tensor, whose cells are counted in row-major order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// `x`.
    Tensor,
    /// `y`.
    View,
    /// The buffer.
    Buffer,
    /// The buffer as it would be with the channels stored the other way.
    Other,
}

/// One cell of a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    /// Where its element is in the buffer.
    pub offset: usize,
    /// The element's channel in `x`.
    pub channel: usize,
    /// Whether `y` reads the element.
    pub read: bool,
    /// The gradient that it holds, when each cell of `y` holds its own place, from 1.
    pub gradient: usize,
}

/// A part's last two axes, at one index of the others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plane {
    /// That index, if there are other axes.
    pub label: String,
    /// Its cells.
    pub cells: std::ops::Range<usize>,
}

/// A small tensor, how it is stored, and a view of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Strided {
    stored: Layout,
    other: Layout,
    view: Layout,
    /// The last subscript of the expression.
    pub masks: Option<Masks>,
}

fn check_drawn(name: &str, layout: &Layout) -> Result<()> {
    let (shape, len) = (Extents(layout.shape()), layout.len());
    ensure!(
        len <= DRAWN_ELEMENTS,
        Limit,
        "{name} is {shape}: {len} elements, past the {DRAWN_ELEMENTS} that can be drawn"
    );
    Ok(())
}

/// The index of cell `at`, in row-major order.
fn unravel(mut at: usize, shape: &[usize]) -> Vec<i64> {
    let mut index = vec![0; shape.len()];
    for (index, &extent) in index.iter_mut().zip(shape).rev() {
        (*index, at) = ((at % extent) as i64, at / extent);
    }
    index
}

impl Strided {
    /// The shape of `x` in `text`, such as `1x3x4x4`. Its channels, if it has three axes or more, are the third from last.
    pub fn parse_shape(text: &str) -> Result<Layout> {
        let shape = match parse_shapes(text)?.as_slice() {
            [shape] => known(shape).filter(|shape| shape.iter().all(|&extent| extent > 0)),
            _ => None,
        };
        let shape =
            shape.ok_or_else(|| error!(Invalid, "x needs one shape with every extent from 1, such as 1x3x4x4"))?;
        let layout = Layout::contiguous(&Vec::from_iter(shape.iter().map(|&it| it.try_into().unwrap_or(usize::MAX))))?;
        check_drawn("x", &layout).map(|()| layout)
    }

    /// The view that `expression` makes of a tensor shaped as [`Self::parse_shape`] gives.
    pub fn new(first: Layout, channels_last: bool, expression: &str) -> Result<Self> {
        let rank = first.shape().len();
        let (mut there, mut back): (Vec<_>, Vec<_>) = ((0..rank).collect(), (0..rank).collect());
        if let Some(channel) = rank.checked_sub(3) {
            there[channel..].rotate_left(1);
            back[channel..].rotate_right(1);
        }
        let last = Layout::contiguous(first.permuted(&there).shape())?.permuted(&back);
        let (stored, other) = if channels_last { (last, first) } else { (first, last) };
        let (view, subscript) = expression::evaluate(expression, stored)?;
        check_drawn("the view", &view)?;
        Ok(Self { stored, other, view, masks: subscript.as_deref().map(Masks::of) })
    }

    /// Whether `x` has a channel axis, and so two ways to be stored.
    pub fn has_channels(&self) -> bool {
        self.stored.shape().len() >= 3
    }

    /// The layout of `y`, or for any other part that of `x` in its buffer.
    pub fn layout(&self, part: Part) -> &Layout {
        match part {
            Part::View => &self.view,
            Part::Other => &self.other,
            Part::Tensor | Part::Buffer => &self.stored,
        }
    }

    /// The cells of a part.
    pub fn cells(&self, part: Part) -> Vec<Cell> {
        let shape = self.stored.shape();
        let mut by_offset = vec![Cell { offset: 0, channel: 0, read: false, gradient: 0 }; self.stored.len()];
        for (at, offset) in self.stored.offsets().enumerate() {
            let channel = shape.len().checked_sub(3).map_or(0, |axis| unravel(at, shape)[axis] as usize);
            (by_offset[offset].offset, by_offset[offset].channel) = (offset, channel);
        }
        for (at, offset) in self.view.offsets().enumerate() {
            by_offset[offset].read = true;
            by_offset[offset].gradient += at + 1;
        }
        match part {
            Part::Tensor => self.stored.offsets().map(|offset| by_offset[offset]).collect(),
            Part::View => {
                self.view.offsets().zip(1..).map(|(offset, gradient)| Cell { gradient, ..by_offset[offset] }).collect()
            }
            Part::Buffer => by_offset,
            Part::Other => {
                let mut cells = by_offset.clone();
                self.other.offsets().zip(self.stored.offsets()).for_each(|(to, from)| cells[to] = by_offset[from]);
                cells
            }
        }
    }

    /// A part's planes, and the cells in each of their rows. A buffer is one row.
    pub fn planes(&self, part: Part) -> (Vec<Plane>, usize) {
        let (flat, len) = ([self.stored.len()], self.layout(part).len());
        let shape = if matches!(part, Part::Buffer | Part::Other) { &flat } else { self.layout(part).shape() };
        let (outer, inner) = shape.split_at(shape.len().saturating_sub(2));
        let size = inner.iter().product::<usize>().max(1);
        let plane = |at: usize| {
            let index = list(&mut unravel(at, outer).into_iter());
            Plane {
                label: if index.is_empty() { index } else { format!("[{index}]") },
                cells: at * size..(at + 1) * size,
            }
        };
        ((0..len / size).map(plane).collect(), inner.last().copied().unwrap_or(1))
    }

    /// A layout in words. No step is ever taken along an axis of one cell, so it has no stride to speak of.
    pub fn describe(&self, part: Part) -> String {
        let layout = self.layout(part);
        let shape = list(&mut layout.shape().iter().map(|&extent| extent as i64));
        let strides = layout.shape().iter().zip(layout.strides());
        let strides: Vec<_> =
            strides.map(|(&extent, stride)| if extent > 1 { stride.to_string() } else { "any".into() }).collect();
        format!("shape ({shape}), strides ({}), offset {}", strides.join(", "), layout.offset())
    }

    /// How the element at `offset` is found from `x`, or from each cell of `y` that reads it, with cell `first` first:
    /// its name, and the sum.
    pub fn formulas(&self, part: Part, offset: usize, first: Option<usize>) -> Vec<(String, String)> {
        let (layout, name) = (self.layout(part), if part == Part::View { "y" } else { "x" });
        let mut cells: Vec<_> =
            layout.offsets().enumerate().filter(|cell| cell.1 == offset).map(|cell| cell.0).collect();
        let before = cells.iter().position(|&at| Some(at) == first).unwrap_or(0);
        cells.rotate_left(before);
        let formula = |at| {
            let (index, mut sum) = (unravel(at, layout.shape()), layout.offset().to_string());
            for ((index, stride), _) in
                index.iter().zip(layout.strides()).zip(layout.shape()).filter(|axis| *axis.1 > 1)
            {
                sum += &if *stride < 0 {
                    format!(" + {index} × (−{})", -stride)
                } else {
                    format!(" + {index} × {stride}")
                };
            }
            (format!("{name}[{}]", list(&mut index.into_iter())), format!("{sum} = {offset}"))
        };
        cells.into_iter().map(formula).collect()
    }

    /// What there is to notice about the view.
    pub fn remark(&self) -> &'static str {
        let steps = || self.view.shape().iter().zip(self.view.strides()).filter(|axis| *axis.0 > 1).map(|axis| *axis.1);
        let read = self.cells(Part::Buffer).iter().filter(|cell| cell.read).count();
        if self.view.is_empty() {
            "The view is empty. One of its extents is 0."
        } else if steps().any(|stride| stride == 0) {
            "A stride of 0 repeats. That is broadcasting: every step along the axis lands on the same element."
        } else if read < self.view.len() {
            "The windows overlap. Several cells of `y` are one element of the buffer, and its gradient is their sum."
        } else if steps().any(|stride| stride < 0) {
            "A negative stride walks backwards. The view starts from an offset further along the buffer. NumPy allows \
             this; PyTorch's `flip` makes a copy."
        } else if self.view.is_contiguous() {
            "The view is contiguous. Reading it row by row walks the buffer one element at a time."
        } else if read == self.stored.len() {
            "Nothing was copied. These are the same elements in another order, so the view is not contiguous."
        } else {
            "The view skips elements. They stay in the buffer, and their gradient is 0."
        }
    }
}
