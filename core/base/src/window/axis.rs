//! A window that has met its input: which cells each output reads, and the reverse.

use std::ops::Range;

use super::{Padding, Pairs, Rounding, Window, dilated, div_ceil, pairs::gcd};

/// What lies at a position along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    /// The input with this index.
    Input(i64),
    /// A zero inserted between two inputs.
    Inserted,
    /// Padding, before or after.
    Padding,
    /// Beyond the padding, where only a rounded-up last window reaches.
    Overhang,
}

/// A checked window over a known extent. Nothing that is asked of it can fail or overflow.
///
/// Positions count from the first input cell, in cells of the dilated input, so padding before has negative ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    input: i64,
    taps: i64,
    stride: i64,
    dilation: i64,
    input_dilation: i64,
    before: i64,
    after: i64,
    output: i64,
}

/// The outputs of an axis with inserted zeros that share one set of taps, as a plain window that skips the zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Phase {
    /// The first output of the phase, and the step between its outputs.
    pub outputs: (i64, i64),
    /// The first tap that meets inputs, and the step between such taps.
    pub taps: (i64, i64),
    /// The plain window over the same input. It has no taps where these outputs meet only inserted zeros.
    pub axis: Axis,
}

macro_rules! getters {
    ($($name:ident: $doc:literal,)+) => { $(#[doc = $doc] #[inline] pub const fn $name(&self) -> i64 { self.$name })+ };
}

impl Axis {
    /// One cell, read once: what stands in for an axis that a problem does not have.
    pub const UNIT: Self = Self::new(&Window::new(1), 1, (0, 0), 1);

    pub(super) const fn new(window: &Window, input: i64, (before, after): (i64, i64), output: i64) -> Self {
        let Window { taps, stride, dilation, input_dilation, .. } = *window;
        Self { input, taps, stride, dilation, input_dilation, before, after, output }
    }

    getters! {
        input: "The input's extent.",
        taps: "Cells that a window reads.",
        stride: "The step from one window to the next.",
        dilation: "The step from one tap to the next.",
        input_dilation: "The step from one input cell to the next.",
        before: "Padding before the input; negative if it is cropped.",
        after: "Padding after the input; negative if it is cropped.",
        output: "The output's extent.",
    }

    /// The cells from a window's first tap to its last.
    pub const fn span(&self) -> i64 {
        dilated(self.taps, self.dilation)
    }

    /// The input's extent with its inserted zeros.
    pub const fn dilated_input(&self) -> i64 {
        dilated(self.input, self.input_dilation)
    }

    /// The input's extent with its inserted zeros and its padding.
    pub const fn padded(&self) -> i64 {
        self.before + self.dilated_input() + self.after
    }

    /// The cells from the first window's first tap to the last window's last.
    pub const fn reach(&self) -> i64 {
        if self.output == 0 { 0 } else { (self.output - 1) * self.stride + self.span() }
    }

    /// Cells beyond the padding that a rounded-up last window covers.
    pub fn overhang(&self) -> i64 {
        if self.output == 0 { 0 } else { (self.reach() - self.padded()).max(0) }
    }

    /// Padded cells that come after the last window.
    pub fn leftover(&self) -> i64 {
        (self.padded() - self.reach()).max(0)
    }

    /// The same windows, said with explicit padding and no rounding. Overhang becomes padding.
    pub fn window(&self) -> Window {
        let Self { taps, stride, dilation, input_dilation, .. } = *self;
        let padding = Padding::Explicit(self.before, self.after + self.overhang());
        Window { taps, stride, dilation, input_dilation, padding, rounding: Rounding::Floor }
    }

    /// What a transposed convolution crops from its stamps to get this axis: the inverse of [`Window::transposed`].
    pub const fn crop(&self) -> (i64, i64) {
        (self.span() - 1 - self.before, self.span() - 1 - self.after)
    }

    /// Where `tap` of the window for `output` lies.
    #[inline]
    pub const fn position(&self, output: i64, tap: i64) -> i64 {
        output * self.stride + tap * self.dilation - self.before
    }

    /// What lies at `position`. An input that negative padding has cropped is not there.
    #[inline]
    pub fn cell(&self, position: i64) -> Cell {
        let end = self.dilated_input();
        if position >= end + self.after {
            Cell::Overhang
        } else if position < 0 || position >= end {
            Cell::Padding
        } else if position % self.input_dilation == 0 {
            Cell::Input(position / self.input_dilation)
        } else {
            Cell::Inserted
        }
    }

    /// The inputs that negative padding after them has not cropped.
    fn kept(&self) -> i64 {
        if self.after >= 0 { self.input } else { div_ceil(self.dilated_input() + self.after, self.input_dilation) }
    }

    /// The (tap, input) pairs that `output` reads.
    #[inline]
    pub fn reads(&self, output: i64) -> Pairs {
        Pairs::solve(self.dilation, self.position(output, 0), self.input_dilation, self.taps, self.kept())
    }

    /// The (output, input) pairs in which `tap` meets an input.
    #[inline]
    pub fn meets(&self, tap: i64) -> Pairs {
        Pairs::solve(self.stride, self.position(0, tap), self.input_dilation, self.output, self.kept())
    }

    /// The (output, tap) pairs that read `input`.
    pub fn readers(&self, input: i64) -> Pairs {
        let taps = if input < self.kept() { self.taps } else { 0 };
        let last = self.taps - 1;
        let offset = self.position(0, last) - input * self.input_dilation;
        let from_last = Pairs::solve(self.stride, offset, self.dilation, self.output, taps);
        let Pairs { first, step, count } = from_last;
        Pairs { first: (first.0, last - first.1), step: (step.0, -step.1), count }
    }

    /// How many taps of the window for `output` lie on the input or its padding, and not on the overhang.
    pub fn taps_within_padding(&self, output: i64) -> i64 {
        div_ceil(self.padded() - output * self.stride, self.dilation).clamp(0, self.taps)
    }

    /// The outputs whose windows touch neither padding nor overhang.
    pub fn interior(&self) -> Range<i64> {
        let start = div_ceil(self.before, self.stride).clamp(0, self.output);
        let room = self.before + self.dilated_input() + self.after.min(0) - self.span();
        start..(room.div_euclid(self.stride) + 1).clamp(start, self.output)
    }

    /// Splits the outputs into phases, none of which reads an inserted zero. An axis without any is its own one phase.
    pub fn phases(&self) -> impl Iterator<Item = Phase> + use<> {
        let axis = *self;
        let period = axis.input_dilation / gcd(axis.stride, axis.input_dilation);
        (0..period.min(axis.output)).map(move |first| axis.phase(first, period))
    }

    fn phase(&self, first: i64, period: i64) -> Phase {
        // Shifted by whole inputs, so that taps over padding are solutions too.
        let start = self.position(first, 0);
        let (shift, offset) = (start.div_euclid(self.input_dilation), start.rem_euclid(self.input_dilation));
        let pairs = Pairs::solve(self.dilation, offset, self.input_dilation, self.taps, self.span() + 1);
        let stride = period * self.stride / self.input_dilation;
        let window = Window { stride, dilation: pairs.step.1, ..Window::new(pairs.count) };
        let output = div_ceil(self.output - first, period);
        let before = -(shift + pairs.first.1);
        let reach = (output - 1) * stride + window.span();
        let after = if self.kept() < self.input { self.kept() - self.input } else { reach - before - self.input };
        Phase {
            outputs: (first, period),
            taps: (pairs.first.0, pairs.step.0),
            axis: Self::new(&window, self.input, (before, after), output),
        }
    }
}
