//! Upsampling and downsampling: where each output samples the input, and with what weights.

use super::Extent;

/// How one axis changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// To this extent.
    To(Extent),
    /// By this factor, rounded down. Positions use the factor itself.
    By(f64),
}

/// Where output `o` of `n` lies among `m` inputs, at a scale `s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coordinates {
    /// o / s.
    Asymmetric,
    /// (o + ½) / s − ½.
    HalfPixel,
    /// As `HalfPixel`, but 0 where there is one output: ONNX's `pytorch_half_pixel`.
    HalfPixelOrFirst,
    /// o × (m − 1) / (n − 1).
    AlignCorners,
}

/// Which input is nearest to a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nearest {
    /// The one at or below it.
    Floor,
    /// The one at or above it.
    Ceil,
    /// The closest, and the lower of two.
    HalfDown,
    /// The closest, and the higher of two.
    HalfUp,
}

/// How inputs are blended. Beyond the ends, the edge cell repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interpolation {
    /// One input.
    Nearest(Nearest),
    /// Two inputs.
    Linear,
    /// Four inputs, by Keys's cubic with this coefficient: −0.75 in PyTorch and ONNX, −0.5 in TensorFlow and JAX.
    Cubic {
        /// Keys's `a`.
        coefficient: f32,
        /// Whether cells beyond the ends are left out and the rest reweighted, as in TensorFlow and JAX.
        exclude_outside: bool,
    },
}

/// A change of size by interpolation, one axis after another.
#[derive(Clone, Debug, PartialEq)]
pub struct Resize {
    /// The axes that change, and how.
    pub axes: Vec<(usize, Scale)>,
    /// Where the outputs lie.
    pub coordinates: Coordinates,
    /// How the inputs are blended.
    pub interpolation: Interpolation,
}

impl Scale {
    /// The extent that `input` cells come to.
    pub fn extent(self, input: Extent) -> Extent {
        match self {
            Self::To(extent) => extent,
            Self::By(factor) => input.map(|input| (input as f64 * factor).floor() as i64),
        }
    }
}

impl Resize {
    /// The (input, weight) pairs that make output `at` of `output`, along an axis of `input` cells.
    pub fn samples(&self, scale: Scale, input: i64, output: i64, at: i64) -> Vec<(i64, f32)> {
        let (m, n, o) = (input as f64, output as f64, at as f64);
        let shrink = |position: f64| if let Scale::By(factor) = scale { position / factor } else { position * m / n };
        let position = match self.coordinates {
            Coordinates::HalfPixelOrFirst | Coordinates::AlignCorners if output == 1 => 0.0,
            Coordinates::Asymmetric => shrink(o),
            Coordinates::HalfPixel | Coordinates::HalfPixelOrFirst => shrink(o + 0.5) - 0.5,
            Coordinates::AlignCorners => o * (m - 1.0) / (n - 1.0),
        };
        let (below, past) = (position.floor() as i64, (position - position.floor()) as f32);
        let mut samples = match self.interpolation {
            Interpolation::Nearest(nearest) => {
                let up = match nearest {
                    Nearest::Floor => false,
                    Nearest::Ceil => past > 0.0,
                    Nearest::HalfDown => past > 0.5,
                    Nearest::HalfUp => past >= 0.5,
                };
                vec![(below + i64::from(up), 1.0)]
            }
            Interpolation::Linear => vec![(below, 1.0 - past), (below + 1, past)],
            Interpolation::Cubic { coefficient: a, exclude_outside } => {
                let weight = |x: f32| match x {
                    ..=1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
                    _ => a * (((x - 5.0) * x + 8.0) * x - 4.0),
                };
                let cells = (-1..=2).filter(|step| !exclude_outside || (0..input).contains(&(below + step)));
                let total: f32 = cells.clone().map(|step| weight((step as f32 - past).abs())).sum();
                cells.map(|step| (below + step, weight((step as f32 - past).abs()) / total)).collect()
            }
        };
        for (cell, _) in &mut samples {
            *cell = (*cell).clamp(0, input - 1);
        }
        samples
    }
}
