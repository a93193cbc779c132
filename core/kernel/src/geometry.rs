//! Checks a problem's shapes, and brings it to three spatial axes, which is all that the kernels know.

use stridelab_base::tensor::{Extents, Layout};
use stridelab_base::window::Axis;
use stridelab_base::{Result, ensure};

use crate::Order;

/// `layout`, of rank 2 to 5, with spatial axes of extent 1 put in front of its own to make three.
#[inline(never)]
pub fn three_spatial(layout: &Layout) -> Result<Layout> {
    let (rank, shape) = (layout.shape().len(), Extents(layout.shape()));
    ensure!(rank >= 2, Invalid, "a {shape} tensor lacks the two axes that come before the spatial ones");
    ensure!(rank <= 5, Unsupported, "a {shape} tensor has {} spatial axes, and kernels take up to 3", rank - 2);
    (rank..5).try_fold(*layout, |layout, _| layout.with_axis(2))
}

/// A checked problem. Both layouts are `[n, c, d, h, w]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub input: Layout,
    pub output: Layout,
    pub axes: [Axis; 3],
    /// The result as its caller sees it: contiguous, with its axes in memory order.
    pub result: Layout,
}

impl Geometry {
    /// Slides `axes` over `input`, for a result with `channels` channels, or with the input's.
    pub fn new(input: &Layout, axes: &[Axis], channels: Option<usize>, order: Order<'_>) -> Result<Self> {
        let full = three_spatial(input)?;
        let (shape, rank) = (input.shape(), input.shape().len());
        let fits = rank == axes.len() + 2 && axes.iter().zip(&shape[2..]).all(|(axis, &n)| axis.input() == n as i64);
        ensure!(fits, Invalid, "the windows were not made for a {} input", Extents(shape));

        let mut logical = [shape[0], channels.unwrap_or(shape[1]), 0, 0, 0];
        for (extent, axis) in logical[2..].iter_mut().zip(axes) {
            *extent = usize::try_from(axis.output()).unwrap_or(usize::MAX);
        }
        let mut last = [0, 2, 3, 4, 1];
        last[rank - 1] = 1;
        let order = match order {
            Order::ChannelsFirst => &[0, 1, 2, 3, 4][..rank],
            Order::ChannelsLast => &last[..rank],
            Order::Axes(order) => order,
        };
        let complete = order.len() == rank && (0..rank).all(|axis| order.contains(&axis));
        ensure!(complete, Invalid, "the result's order must name each of its {rank} axes once");
        let (mut stored, mut inverse) = ([0; 5], [0; 5]);
        for (position, &axis) in order.iter().enumerate() {
            (stored[position], inverse[axis]) = (logical[axis], position);
        }
        let result = Layout::contiguous(&stored[..rank])?;
        let mut padded = [Axis::UNIT; 3];
        padded[3 - axes.len()..].copy_from_slice(axes);
        Ok(Self { input: full, output: three_spatial(&result.permuted(&inverse[..rank]))?, axes: padded, result })
    }

    /// The same problem over a buffer that starts with the input's lowest element.
    pub fn rebased(&self) -> Self {
        Self { input: self.input.rebased(), ..*self }
    }

    /// The same for a convolution with a `filter` of this shape, which has passed [`check_filter`].
    pub fn conv(input: &Layout, filter: &[usize], groups: usize, axes: &[Axis], order: Order<'_>) -> Result<Self> {
        let geometry = Self::new(input, axes, Some(filter[0]), order)?;
        let fits = filter.len() == axes.len() + 2 && axes.iter().zip(&filter[2..]).all(|(a, &n)| a.taps() == n as i64);
        ensure!(fits, Invalid, "the windows were not made for a {} filter", Extents(filter));
        let (given, each) = (input.shape()[1], filter[1]);
        let needed = each as u64 * groups as u64;
        ensure!(
            given as u64 == needed,
            Invalid,
            "the input has {given} channels, but the filter reads {needed} ({each} for each of {groups} groups)"
        );
        Ok(geometry)
    }
}

/// Refuses a filter that does not go with its groups or with a bias of this length. Gives it three spatial axes.
pub fn check_filter(filter: &Layout, groups: usize, bias: Option<usize>) -> Result<Layout> {
    let full = three_spatial(filter)?;
    let outputs = full.shape()[0];
    ensure!(groups >= 1, Invalid, "groups must be at least 1, but is 0");
    ensure!(outputs % groups == 0, Invalid, "{outputs} output channels do not split into {groups} groups");
    let bias = bias.unwrap_or(outputs);
    ensure!(bias == outputs, Invalid, "the bias has {bias} values, but there are {outputs} output channels");
    Ok(full)
}
