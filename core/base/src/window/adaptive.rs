//! Adaptive pooling, where the output's extent is given and each window takes its share of the input.

use std::ops::Range;

use super::{Axis, Window, check, div_ceil};
use crate::Result;

/// A checked adaptive axis. Window `o` covers ⌊o × input / output⌋ up to ⌈(o + 1) × input / output⌉.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Adaptive {
    input: i64,
    output: i64,
}

impl Adaptive {
    /// `output` windows over `input` cells.
    pub fn new(input: i64, output: i64) -> Result<Self> {
        check("the input's extent", input, 1)?;
        check("the output's extent", output, 0)?;
        Ok(Self { input, output })
    }

    /// The input's extent.
    pub const fn input(&self) -> i64 {
        self.input
    }

    /// The output's extent.
    pub const fn output(&self) -> i64 {
        self.output
    }

    /// The inputs that `output` reads.
    pub fn reads(&self, output: i64) -> Range<i64> {
        output * self.input / self.output..div_ceil((output + 1) * self.input, self.output)
    }

    /// The outputs that read `input`.
    pub fn readers(&self, input: i64) -> Range<i64> {
        input * self.output / self.input..div_ceil((input + 1) * self.output, self.input)
    }

    /// The size of the largest window.
    pub fn widest(&self) -> i64 {
        let output = self.output.max(1);
        div_ceil(self.input + output - super::pairs::gcd(self.input, output), output)
    }

    /// The same windows as a plain axis, where they are all of one size and one stride apart.
    pub fn uniform(&self) -> Option<Axis> {
        let stride = self.input.checked_div(self.output).filter(|&stride| stride > 0)?;
        let even = self.input % self.output <= 1;
        even.then(|| Window { stride, ..Window::new(self.widest()) }.over(self.input).ok())?
    }
}
