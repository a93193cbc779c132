//! One layer's settings as the controls show them, and the changes that a control can ask for.

use crate::program::Fill;

/// What a layer does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is its own name")]
pub enum Operation {
    Convolution,
    TransposedConvolution,
    MaxPool,
    AveragePool,
    AdaptiveAveragePool,
    AdaptiveMaxPool,
    Unpool,
    MaxPoolGradient,
}

impl Operation {
    /// Every operation, in the order of a menu.
    pub const ALL: [Self; 8] = [
        Self::Convolution,
        Self::TransposedConvolution,
        Self::MaxPool,
        Self::AveragePool,
        Self::AdaptiveAveragePool,
        Self::AdaptiveMaxPool,
        Self::Unpool,
        Self::MaxPoolGradient,
    ];

    /// Its name in a menu.
    pub const fn title(self) -> &'static str {
        [
            "Convolution",
            "Transposed convolution",
            "Max pooling",
            "Average pooling",
            "Adaptive average pooling",
            "Adaptive max pooling",
            "Max unpooling",
            "Max pooling’s gradient",
        ][self as usize]
    }

    /// Whether it has a filter, and so output channels and groups of its own.
    pub const fn has_filter(self) -> bool {
        matches!(self, Self::Convolution | Self::TransposedConvolution)
    }

    /// Whether its windows slide, so that it has padding.
    pub const fn slides(self) -> bool {
        !matches!(self, Self::AdaptiveAveragePool | Self::AdaptiveMaxPool)
    }

    /// Whether it has a ceil mode.
    pub const fn rounds(self) -> bool {
        matches!(self, Self::MaxPool | Self::AveragePool)
    }

    /// Whether it has this number.
    pub const fn has(self, number: Number) -> bool {
        match number {
            Number::Input => true,
            Number::Kernel | Number::Stride | Number::Before | Number::After => self.slides(),
            Number::Dilation => self.has_filter() || self.rounds(),
            Number::OutputPadding => matches!(self, Self::TransposedConvolution),
            Number::Output => !self.slides(),
        }
    }
}

/// A number that each spatial axis has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// The input's extent. For unpooling and the gradient, that of the pool's input.
    Input,
    /// The window's taps.
    Kernel,
    /// The step between windows, or between a transposed convolution's stamps.
    Stride,
    /// The step between taps.
    Dilation,
    /// Padding before. A transposed convolution crops it from its stamps.
    Before,
    /// Padding after, likewise.
    After,
    /// Cells added after a transposed convolution's result.
    OutputPadding,
    /// An adaptive pool's output extent.
    Output,
}

impl Number {
    /// Its least value.
    pub const fn least(self) -> i64 {
        if matches!(self, Self::Before | Self::After | Self::OutputPadding) { 0 } else { 1 }
    }
}

/// How the padding is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PaddingRule {
    /// There is none.
    Valid,
    /// Just enough for ⌈input / stride⌉ outputs, or input × stride when transposed.
    Same,
    /// Each side has its own count.
    Custom,
}

/// The numbers of one spatial axis, indexed by [`Number`]. Under "same", the padding is what it comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AxisSettings(pub(super) [i64; 8]);

impl AxisSettings {
    /// A window of one tap over `input` cells.
    pub const fn new(input: i64) -> Self {
        Self([input, 1, 1, 1, 0, 0, 0, 1])
    }
}

impl std::ops::Index<Number> for AxisSettings {
    type Output = i64;

    fn index(&self, number: Number) -> &i64 {
        &self.0[number as usize]
    }
}

impl std::ops::IndexMut<Number> for AxisSettings {
    fn index_mut(&mut self, number: Number) -> &mut i64 {
        &mut self.0[number as usize]
    }
}

/// One layer, with any pad before it or crop after it folded in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// What it does.
    pub operation: Operation,
    /// One to three spatial axes: depth, height, width.
    pub axes: Vec<AxisSettings>,
    /// How the padding is chosen.
    pub padding: PaddingRule,
    /// What a convolution's padding holds.
    pub fill: Fill,
    /// Whether a pool keeps a last window that hangs over the end.
    pub ceil_mode: bool,
    /// Whether an average's divisor counts padding.
    pub count_padding: bool,
    /// Input channels.
    pub channels_in: i64,
    /// Output channels.
    pub channels_out: i64,
    /// Groups of channels.
    pub groups: i64,
    /// Whether the input is an operand. Otherwise earlier layers fix its extents, its channels and its rank.
    pub first: bool,
}

/// What a control asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Another operation, over much the same windows.
    Operation(Operation),
    /// This many spatial axes.
    Rank(usize),
    /// A number, along one axis or (`None`) along all. Setting a side's padding makes the rule "custom".
    Number(Number, Option<usize>, i64),
    /// Another rule for the padding.
    Padding(PaddingRule),
    /// What a convolution's padding holds.
    Fill(Fill),
    /// Ceil mode.
    CeilMode(bool),
    /// Whether an average counts padding.
    CountPadding(bool),
    /// Input channels. The groups give way if they do not divide them.
    ChannelsIn(i64),
    /// Output channels, likewise.
    ChannelsOut(i64),
    /// Groups. The channels grow to the next multiple.
    Groups(i64),
}
