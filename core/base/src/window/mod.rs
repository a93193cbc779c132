//! A window sliding along one axis. This is the only home of the formulas; kernels and scenes ask it.
//!
//! A [`Window`] is what a layer asks for. Given an input's extent it becomes a checked [`Axis`]:
//!
//! ```text
//! position   -1   0   1   2   3   4   5   6      input 3, input dilation 2, padding (1, 1)
//! cell        p  i0   .  i1   .  i2   p   +      p padding   . inserted zero   + ceil-mode overhang
//! output 0   t0      t1                          2 taps, dilation 2, stride 5, rounded up
//! output 1                       t0      t1
//! ```
//!
//! A transposed convolution is the same thing with its stride as the input's dilation: see [`Window::transposed`].
//! Everything is `i64`, because padding can be negative and `usize` has 32 bits on wasm.

mod adaptive;
mod axis;
mod field;
mod pairs;

pub use adaptive::Adaptive;
pub use axis::{Axis, Cell, Phase};
pub use field::{Field, Run, union};
pub use pairs::Pairs;

use crate::{Result, ensure, limits};

/// Cells added round the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Padding {
    /// So many before and after. A negative count crops.
    Explicit(i64, i64),
    /// Just enough for ⌈input / stride⌉ outputs, with the odd cell after.
    SameUpper,
    /// Likewise, with the odd cell before.
    SameLower,
}

impl Padding {
    /// No padding.
    pub const VALID: Self = Self::Explicit(0, 0);

    /// Before and after, where "same" has `total` cells to share out.
    pub fn share(self, total: i64) -> (i64, i64) {
        let half = total.div_euclid(2);
        match self {
            Self::Explicit(before, after) => (before, after),
            Self::SameUpper => (half, total - half),
            Self::SameLower => (total - half, half),
        }
    }
}

/// What becomes of a last window that does not fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// It is left out.
    #[default]
    Floor,
    /// It is kept, and hangs over the end.
    Ceil,
    /// As `Ceil`, but a last window that would start after the input's last cell is dropped.
    CeilInside,
}

/// A window's settings along one axis, before the input's extent is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    /// Cells that the window reads: the kernel's extent.
    pub taps: i64,
    /// The step from one window to the next.
    pub stride: i64,
    /// The step from one tap to the next.
    pub dilation: i64,
    /// The step from one input cell to the next, with zeros inserted between.
    pub input_dilation: i64,
    /// Cells added round the input, after its dilation.
    pub padding: Padding,
    /// What becomes of a last window that does not fit.
    pub rounding: Rounding,
}

/// The cells from the first to the last of `count`, set `step` apart.
pub const fn dilated(count: i64, step: i64) -> i64 {
    if count <= 0 { 0 } else { (count - 1).saturating_mul(step).saturating_add(1) }
}

/// ⌈`numerator` / `denominator`⌉, for a positive denominator.
pub const fn div_ceil(numerator: i64, denominator: i64) -> i64 {
    numerator.div_euclid(denominator) + (numerator.rem_euclid(denominator) != 0) as i64
}

fn check(name: &str, value: i64, least: i64) -> Result<()> {
    let most = limits::EXTENT;
    ensure!(value >= least || least < 0, Invalid, "{name} must be at least {least}, but is {value}");
    ensure!((-most..=most).contains(&value), Limit, "{name} is {value}, past the limit of {most}");
    Ok(())
}

impl Window {
    /// A window of `taps` cells with every step 1 and no padding.
    pub const fn new(taps: i64) -> Self {
        Self { taps, stride: 1, dilation: 1, input_dilation: 1, padding: Padding::VALID, rounding: Rounding::Floor }
    }

    /// The cells from the first tap to the last.
    pub const fn span(&self) -> i64 {
        dilated(self.taps, self.dilation)
    }

    /// Refuses settings that fit no input.
    pub fn check(&self) -> Result<()> {
        check("the window's size", self.taps, 1)?;
        check("the stride", self.stride, 1)?;
        check("the dilation", self.dilation, 1)?;
        check("the input's dilation", self.input_dilation, 1)?;
        check("the dilated window's size", self.span(), 1)?;
        let (before, after) = self.padding.share(0);
        check("the padding", before, -1)?;
        check("the padding", after, -1)
    }

    /// The padding before and after. `None` if it depends on an unknown input.
    pub fn padding_for(&self, input: Option<i64>) -> Option<(i64, i64)> {
        let total = match (self.padding, input) {
            (Padding::Explicit(..), _) => 0,
            (_, None) => (self.stride == 1).then(|| self.span() - 1)?,
            (_, Some(input)) => {
                let cells = dilated(input, self.input_dilation);
                if cells == 0 { 0 } else { (div_ceil(cells, self.stride) - 1) * self.stride + self.span() - cells }
            }
        };
        Some(self.padding.share(total.max(0)))
    }

    /// Slides over `input` cells. A window that does not fit gives an axis with no outputs.
    pub fn over(&self, input: i64) -> Result<Axis> {
        self.check()?;
        check("the input's extent", input, 0)?;
        let cells = dilated(input, self.input_dilation);
        check("the dilated input's extent", cells, 0)?;
        let (before, after) = self.padding_for(Some(input)).unwrap_or_default();
        let room = before + cells + after - self.span();
        let last = match self.rounding {
            Rounding::Floor => room.div_euclid(self.stride),
            Rounding::Ceil => div_ceil(room, self.stride),
            Rounding::CeilInside => {
                let last = div_ceil(room, self.stride);
                last - i64::from(last * self.stride >= before + cells)
            }
        };
        Ok(Axis::new(self, input, (before, after), (last + 1).max(0)))
    }

    /// As [`over`](Self::over), but refuses a window that does not fit.
    pub fn fit(&self, input: i64) -> Result<Axis> {
        let axis = self.over(input)?;
        let (span, padded) = (axis.span(), axis.padded());
        ensure!(axis.output() > 0, Invalid, "a window of {span} does not fit {padded} padded cells");
        Ok(axis)
    }

    /// The plain window that computes this one's transposed convolution, once the kernel is flipped.
    ///
    /// Each input stamps the kernel, `stride` apart. `crop` cells then come off the two ends of the result; a negative
    /// crop extends it, which is how output padding is said. This window's own padding and rounding play no part.
    #[must_use]
    pub fn transposed(&self, crop: (i64, i64)) -> Self {
        let full = self.span() - 1;
        let padding = Padding::Explicit(full.saturating_sub(crop.0), full.saturating_sub(crop.1));
        Self { dilation: self.dilation, input_dilation: self.stride, padding, ..Self::new(self.taps) }
    }

    /// The inputs that `output` reads along an endless axis that has `before` cells of padding before input 0.
    pub fn reads_unbounded(&self, before: i64, output: i64) -> Run {
        let start = output * self.stride - before;
        let (shift, offset) = (start.div_euclid(self.input_dilation), start.rem_euclid(self.input_dilation));
        let pairs = Pairs::solve(self.dilation, offset, self.input_dilation, self.taps, self.span() + 1);
        Run { first: shift + pairs.first.1, step: pairs.step.1, count: pairs.count }
    }

    /// The cells that `input` stamps of the kernel cover, before any crop.
    pub const fn stamped(&self, input: i64) -> i64 {
        dilated(input, self.stride).saturating_add(self.span() - 1)
    }
}
