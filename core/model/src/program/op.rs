//! The ops. Each says which inputs it takes; the first is always the data.

use std::ops::Range;

use stridelab_base::window::{Window, dilated};

use super::{Conv, Dims, Element, Extent, Index, Pool, Resize, Select, Spread, Unpool};

/// What a node does.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// Input, filter and an optional bias with one element for each output channel.
    Conv(Box<Conv>),
    /// Any reduction over windows. A second result holds the winners' indices, if they are asked for.
    Pool(Pool),
    /// Values and their indices, scattered into zeros.
    Unpool(Unpool),
    /// Max pooling's gradient. Of a sliding pool's input and of a tensor shaped like its output: each element of the
    /// second is added, in zeros shaped like the first, at the cell that its window selects.
    SelectAndScatter(Dims, Vec<Window>, Select),
    /// The windows themselves, with zeros for padding. The result has the input's other axes in their order, then an
    /// axis of taps for each window, then an axis of outputs for each.
    Patches(Dims, Vec<Window>),
    /// A subscript, by NumPy's rules. Axes that it does not mention are kept whole.
    Slice(Vec<Index>),
    /// A subscript's gradient: zeros of this shape, with the input where the subscript points.
    SliceGradient(Vec<Index>, Vec<Extent>),
    /// One [`Edge`] for each axis. With [`Fill::Constant`], an optional second input of one element replaces zero.
    Pad(Vec<Edge>, Fill),
    /// Axis `i` of the result is axis `order[i]` of the input.
    Transpose(Vec<usize>),
    /// The same elements in the same order.
    Reshape(Vec<Size>),
    /// Repeats the input to this shape, by NumPy's rules.
    Broadcast(Vec<Extent>),
    /// Space to depth, or its inverse.
    Blocks(Blocks),
    /// Upsampling or downsampling by interpolation.
    Resize(Resize),
    /// Joins any number of inputs along an axis.
    Concat(usize),
    /// Input `[..., k]`, weights `[k, n]` (`[n, k]` if `transposed`) and an optional bias `[n]`.
    Dense {
        /// Whether the weights have their outputs first, as PyTorch's do.
        transposed: bool,
    },
    /// A function of each element.
    Unary(Function),
    /// Two inputs, broadcast by NumPy's rules. The result has the wider of their element types.
    Binary(Operator),
    /// A condition and two choices, broadcast by NumPy's rules: the first where the condition is not zero.
    Where,
    /// Softmax along an axis.
    Softmax {
        /// The axis that sums to 1. A negative one counts from the end.
        axis: i64,
        /// Whether the result is its logarithm.
        log: bool,
    },
    /// Input, scale, bias, mean and variance, the last four along one axis.
    BatchNorm {
        /// The channel axis. A negative one counts from the end.
        axis: i64,
        /// Added to the variance.
        epsilon: f32,
    },
    /// The `k` extreme values along an axis, in order, then their indices. Ties go to the lower index.
    TopK {
        /// How many.
        k: i64,
        /// A negative one counts from the end.
        axis: i64,
        /// Whether they are the largest or the smallest.
        largest: bool,
    },
    /// Converts the elements. Floats are truncated, and whole numbers wrap.
    Cast(Element),
    /// Changes nothing, as dropout does in inference.
    Identity,
    /// An op whose settings are not in the text, so that its declared type stands. It cannot be run.
    Declared(super::Type),
}

impl Op {
    /// Runs the listed axes of a tensor of `rank` backwards.
    pub fn reverse(axes: &[usize], rank: usize) -> Self {
        let index = |axis| Index::Range { start: None, end: None, step: if axes.contains(&axis) { -1 } else { 1 } };
        Self::Slice((0..rank).map(index).collect())
    }

    /// Merges `axes` of a tensor of `rank` into one.
    pub fn flatten(axes: Range<usize>, rank: usize) -> Self {
        let (before, after) = ((0..axes.start).map(Size::like), (axes.end..rank).map(Size::like));
        Self::Reshape(before.chain([Size::Axes(axes)]).chain(after).collect())
    }

    /// Whether the result holds only elements of the first input, moved about.
    pub fn rearranges(&self) -> bool {
        matches!(self, Self::Slice(_) | Self::Transpose(_) | Self::Reshape(_) | Self::Broadcast(_) | Self::Blocks(_))
    }

    /// The roles of the input's axes, where the op gives them any.
    pub fn dims(&self) -> Option<&Dims> {
        match self {
            Self::Conv(conv) => Some(&conv.input),
            Self::Pool(Pool { dims, .. })
            | Self::Unpool(Unpool { dims, .. })
            | Self::SelectAndScatter(dims, ..)
            | Self::Patches(dims, _)
            | Self::Blocks(Blocks { dims, .. }) => Some(dims),
            _ => None,
        }
    }

    /// The plain window that slides along each spatial axis of the first input. A transposed convolution gives its
    /// window over inserted zeros. `None` if the op has no such windows, or their size is unknown.
    pub fn windows(&self) -> Option<Vec<Window>> {
        match self {
            Self::Conv(conv) => conv.plain_windows(),
            Self::Pool(Pool { spread: Spread::Sliding(windows), .. })
            | Self::SelectAndScatter(_, windows, _)
            | Self::Patches(_, windows) => Some(windows.clone()),
            _ => None,
        }
    }
}

/// How one axis is padded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edge {
    /// Cells before. A negative count crops, once all the padding is in place.
    pub before: i64,
    /// Cells after, likewise.
    pub after: i64,
    /// Cells between neighbours. Only a constant fill can have any.
    pub interior: i64,
}

impl Edge {
    /// So many cells before and after, and none between.
    pub const fn new(before: i64, after: i64) -> Self {
        Self { before, after, interior: 0 }
    }

    /// The extent that `input` cells come to.
    pub const fn extent(&self, input: i64) -> i64 {
        dilated(input, self.interior.saturating_add(1)).saturating_add(self.before).saturating_add(self.after)
    }

    /// The input that cell `output` of the padded axis copies, or `None` where it holds the constant.
    pub fn source(&self, fill: Fill, input: i64, output: i64) -> Option<i64> {
        let (at, step) = (output - self.before, self.interior + 1);
        match fill {
            Fill::Constant => (at >= 0 && at % step == 0 && at / step < input).then_some(at / step),
            _ if input == 0 => None,
            Fill::Edge => Some(at.clamp(0, input - 1)),
            Fill::Wrap => Some(at.rem_euclid(input)),
            Fill::Reflect => Some(at.rem_euclid((2 * input - 2).max(1))).map(|at| at.min(2 * input - 2 - at)),
            Fill::Symmetric => Some(at.rem_euclid(2 * input)).map(|at| at.min(2 * input - 1 - at)),
        }
    }
}

/// What padding holds, shown here before `a b c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    /// `0 0 | a b c`
    Constant,
    /// `c b | a b c`
    Reflect,
    /// `b a | a b c`
    Symmetric,
    /// `a a | a b c`
    Edge,
    /// `b c | a b c`
    Wrap,
}

/// One extent of a reshape's result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Size {
    /// This extent, which may be unknown.
    Is(Extent),
    /// The product of these axes of the input.
    Axes(Range<usize>),
    /// Whatever is left: -1.
    Rest,
}

impl Size {
    /// The extent of one axis of the input.
    pub const fn like(axis: usize) -> Self {
        Self::Axes(axis..axis + 1)
    }
}

/// Moves blocks of cells into the channels, or back.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocks {
    /// The axes of the input and of the result.
    pub dims: Dims,
    /// The block's extent along each spatial axis.
    pub size: i64,
    /// Space to depth, as against depth to space.
    pub to_depth: bool,
    /// Whether the deep side's channels run (channel, row, column), as in PyTorch and ONNX's CRD, and not
    /// (row, column, channel), as in TensorFlow.
    pub channel_major: bool,
}

/// A function of one element.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the undocumented ones are their own names")]
pub enum Function {
    /// Keeps a value between two bounds, and a NaN as it is.
    Clamp(f32, f32),
    /// With this slope below zero.
    LeakyRelu(f32),
    /// x above zero, and below it this times eˣ − 1.
    Elu(f32),
    /// x above zero, and below it α (e^(x / α) − 1).
    Celu(f32),
    /// x above this threshold, and otherwise the second number.
    Threshold(f32, f32),
    /// slope × x + offset, kept between 0 and 1.
    HardSigmoid(f32, f32),
    /// x × relu6(x + 3) / 6.
    HardSwish,
    /// With the error function.
    Gelu,
    /// With the tanh approximation.
    GeluTanh,
    /// To the nearest whole number, and a half to the even one.
    Round,
    Selu,
    Sigmoid,
    LogSigmoid,
    Silu,
    Mish,
    Softplus,
    Softsign,
    Tanh,
    Exp,
    Log,
    Erf,
    Sqrt,
    Rsqrt,
    Abs,
    Negate,
    Floor,
    Ceil,
}

impl Function {
    /// max(x, 0).
    pub const RELU: Self = Self::Clamp(0.0, f32::INFINITY);
    /// min(max(x, 0), 6).
    pub const RELU6: Self = Self::Clamp(0.0, 6.0);
}

/// A function of two elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the undocumented ones are their own names")]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    /// Whole numbers are truncated towards zero.
    Divide,
    Power,
    /// A NaN gives NaN.
    Maximum,
    /// A NaN gives NaN.
    Minimum,
    /// The first where it is not negative, and otherwise their product.
    Prelu,
    /// 1 where the first is less, equal or greater and that flag is set, and otherwise 0, as uint8. With a NaN, only
    /// "not equal" holds.
    Compare {
        less: bool,
        equal: bool,
        greater: bool,
    },
}
