//! What a caller chooses, apart from the windows themselves.

use stridelab_base::window::Axis;

use crate::Lanes;

/// The order in memory of a result's axes. The result's shape is given in this order too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order<'a> {
    /// `[n, c, spatial...]`.
    ChannelsFirst,
    /// `[n, spatial..., c]`.
    ChannelsLast,
    /// Axis `i` of the result is axis `order[i]` of `[n, c, spatial...]`.
    Axes(&'a [usize]),
}

/// The settings of a convolution.
#[derive(Clone, Copy, Debug)]
pub struct ConvOptions<'a, T> {
    /// Input and output channels split into this many runs, and each run of outputs reads only its run of inputs.
    pub groups: usize,
    /// One value for each output channel.
    pub bias: Option<&'a [T]>,
    /// The least and the greatest result. A NaN stays a NaN.
    pub clamp: Option<(T, T)>,
}

impl<T> Default for ConvOptions<'_, T> {
    fn default() -> Self {
        Self { groups: 1, bias: None, clamp: None }
    }
}

/// What a maximum makes of a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nan {
    /// It wins; the last one, where there are several.
    Propagate,
    /// It is passed over, like padding.
    Ignore,
}

/// Which of a window's taps an average counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Divisor {
    /// Those on inputs.
    Inputs,
    /// Those on inputs or padding, but not on a rounded-up window's overhang.
    Padded,
    /// All of them.
    Window,
}

impl Divisor {
    /// The taps counted along `axis` for `output`. A window's divisor is the product over its axes.
    #[inline(never)]
    pub fn count(self, axis: &Axis, output: i64) -> i64 {
        match self {
            Self::Inputs => axis.reads(output).count,
            Self::Padded => axis.taps_within_padding(output),
            Self::Window => axis.taps(),
        }
    }
}

/// What pooling makes of a window's inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduce {
    /// The greatest. A window without inputs gives negative infinity, or the least integer.
    Max(Nan),
    /// Their sum.
    Sum,
    /// Their sum over a count, or 0 where that is 0. Integers round to the nearest, and halves away from zero.
    Average(Divisor),
}

/// A way to compute a job. Each gives the reference's results, but for rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plan {
    /// One output at a time. It is left with what the others cannot do well or exactly: filters that are not finite,
    /// padding or steps many times the input's extent, and pooling over inserted zeros or thousands of taps. It
    /// also does convolutions of a few hundred products, from a list of them.
    Reference,
    /// A convolution as a matrix product.
    Direct,
    /// A convolution of floats by Winograd's method, with so many points (up to 8) along the rows and the columns.
    /// Wherever its results might not be finite, or not within 1e-4 of the largest, they are computed again directly.
    /// Whole inputs under a filter of whole numbers are always summed directly.
    Winograd([usize; 2]),
    /// Pooling, or a convolution with one input channel to a group.
    Channelwise(Lanes),
}

/// Overrides the planner, for tests and measurements.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// The plan to use wherever it can do the job.
    pub plan: Option<Plan>,
    /// About how many elements pass through a [`Memory`](crate::Memory) at a time.
    pub slab: Option<usize>,
}
