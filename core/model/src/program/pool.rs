//! Reductions over windows, their inverses, and the shapes that they give.

use stridelab_base::window::{Adaptive, Window};
use stridelab_base::{Result, ensure};

use super::shape::check_axes;
use super::{Dims, Extent};

/// What an average divides by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Divisor {
    /// The inputs in the window.
    Inputs,
    /// The inputs and padding in the window, but not ceil mode's overhang.
    Padded,
    /// This number.
    Fixed(i64),
}

/// What a pool makes of the inputs in a window. Padding plays no part, except in a divisor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    /// The largest. A NaN gives NaN, and a window without inputs the lowest value.
    Max,
    /// The largest that is not NaN, as TensorFlow and onnxruntime have it.
    MaxOfNumbers,
    /// The smallest.
    Min,
    /// The sum.
    Sum,
    /// The product.
    Product,
    /// The sum, divided.
    Average(Divisor),
    /// (Σ |x|ᵖ)^(1 / p): the L2 norm for p = 2.
    Norm(f32),
}

impl Reduction {
    /// Whether it is either kind of maximum.
    pub fn is_max(self) -> bool {
        matches!(self, Self::Max | Self::MaxOfNumbers)
    }
}

/// How a pool's windows are laid along its spatial axes.
#[derive(Clone, Debug, PartialEq)]
pub enum Spread {
    /// They slide.
    Sliding(Vec<Window>),
    /// They share each axis out among this many outputs; `None` keeps its extent. Global pooling has one output.
    Adaptive(Vec<Option<i64>>),
}

/// A reduction over windows. Axes that are not spatial are left alone, whether or not `dims` names them.
#[derive(Clone, Debug, PartialEq)]
pub struct Pool {
    /// The axes of the input and of the result.
    pub dims: Dims,
    /// Where the windows are.
    pub spread: Spread,
    /// What is made of each.
    pub reduction: Reduction,
    /// For a maximum that also gives its winners: the input's axes that a flat index counts over, the slowest first.
    pub indices: Option<Vec<usize>>,
}

impl Pool {
    /// A sliding pool without indices.
    pub fn new(dims: Dims, windows: Vec<Window>, reduction: Reduction) -> Self {
        Self { dims, spread: Spread::Sliding(windows), reduction, indices: None }
    }

    /// A pool with one window over the whole of each spatial axis.
    pub fn global(dims: Dims, reduction: Reduction) -> Self {
        Self { spread: Spread::Adaptive(vec![Some(1); dims.spatial.len()]), dims, reduction, indices: None }
    }

    /// Finds the roles of the axes where there is a window for every one, as in `reduce_window`, and gives the spatial
    /// axes' windows. Axes that are left alone at the two ends, or the first two, are taken as batch and channels.
    pub fn roles(windows: &[Window]) -> (Dims, Vec<Window>) {
        let rank = windows.len();
        let alone = |axis: usize| {
            let Window { taps, stride, input_dilation, padding, .. } = windows[axis];
            (taps, stride, input_dilation, padding.share(0)) == (1, 1, 1, (0, 0))
        };
        let dims = match rank {
            3..=5 if alone(0) && alone(rank - 1) => Dims::channels_last(rank - 2),
            3..=5 if alone(0) && alone(1) => Dims::channels_first(rank - 2),
            _ if rank <= 3 => Dims { spatial: (0..rank).collect(), ..Dims::default() },
            _ => Dims {
                spatial: (0..rank).filter(|&axis| axis == rank - 1 || !alone(axis)).collect(),
                ..Dims::default()
            },
        };
        let windows = dims.spatial.iter().map(|&axis| windows[axis]).collect();
        (dims, windows)
    }

    pub(super) fn infer(&self, input: &[Extent]) -> Result<Vec<Extent>> {
        check_axes(self.indices.as_deref().unwrap_or_default(), input.len())?;
        ensure!(self.indices.is_none() || self.reduction.is_max(), Invalid, "only a maximum has indices");
        ensure!(self.reduction != Reduction::Average(Divisor::Fixed(0)), Invalid, "the divisor cannot be 0");
        let outputs = match &self.spread {
            Spread::Sliding(windows) => return slide(&self.dims, windows, input),
            Spread::Adaptive(outputs) => outputs,
        };
        check_spatial(&self.dims, outputs.len(), input)?;
        let mut shape = input.to_vec();
        for (&axis, &output) in self.dims.spatial.iter().zip(outputs) {
            Adaptive::new(input[axis].unwrap_or(1), output.unwrap_or(1))?;
            shape[axis] = output.or(input[axis]);
        }
        Ok(shape)
    }
}

/// The inverse of a max pool.
#[derive(Clone, Debug, PartialEq)]
pub struct Unpool {
    /// The axes of the input and of the result.
    pub dims: Dims,
    /// The windows of the pool that is undone. They are for the picture: only the indices place the values.
    pub windows: Vec<Window>,
    /// The result's spatial extents.
    pub output: Vec<Extent>,
    /// The result's axes that a flat index counts over, the slowest first. On the others, a value keeps its place.
    pub indices: Vec<usize>,
    /// Whether values with the same index add up. Otherwise the last one stands.
    pub adds: bool,
}

/// Whether a window keeps the cell that it holds against the next one, in row-major order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Select {
    /// If held ≥ next: the first maximum.
    FirstMax,
    /// If held > next: the last maximum.
    LastMax,
    /// If held ≤ next: the first minimum.
    FirstMin,
    /// If held < next: the last minimum.
    LastMin,
}

pub(super) fn check_spatial(dims: &Dims, count: usize, input: &[Extent]) -> Result<()> {
    let spatial = dims.spatial.len();
    ensure!(spatial == count, Invalid, "there are {spatial} spatial axes, but settings for {count}");
    check_axes(&dims.order(), input.len())
}

/// How many windows there are along an axis of `input` cells.
pub(super) fn output_extent(window: &Window, input: Extent) -> Result<Extent> {
    window.check()?;
    input.map(|input| Ok(window.over(input)?.output())).transpose()
}

/// The shape that is left when `windows` slide along the spatial axes of `input`.
pub(super) fn slide(dims: &Dims, windows: &[Window], input: &[Extent]) -> Result<Vec<Extent>> {
    check_spatial(dims, windows.len(), input)?;
    let mut shape = input.to_vec();
    for (&axis, window) in dims.spatial.iter().zip(windows) {
        shape[axis] = output_extent(window, input[axis])?;
    }
    Ok(shape)
}
