//! Windows composed: how much of a model's input one cell of a later layer sees.

use super::Window;

/// The receptive field of a layer's cells along one axis, away from the borders.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field {
    /// Input cells from the first that a cell can see to the last.
    pub size: f64,
    /// The step between the fields of neighbouring cells. It is a fraction after upsampling.
    pub jump: f64,
}

impl Field {
    /// The input's own: each cell sees itself.
    pub const INPUT: Self = Self { size: 1.0, jump: 1.0 };

    /// The field after `window` slides over cells that have this one. With inserted zeros, it is the widest phase's.
    #[must_use]
    pub fn then(self, window: &Window) -> Self {
        let common = super::pairs::gcd(window.dilation, window.input_dilation);
        let taps = super::div_ceil(window.taps, window.input_dilation / common);
        let cells = super::dilated(taps, window.dilation / common);
        Self {
            size: self.size + (cells - 1) as f64 * self.jump,
            jump: self.jump * window.stride as f64 / window.input_dilation as f64,
        }
    }

    /// The field where two branches join.
    #[must_use]
    pub fn join(self, other: Self) -> Self {
        Self { size: self.size.max(other.size), jump: self.jump.min(other.jump) }
    }
}
