//! Values for tensors that have no data. Each depends only on its own index, so none is computed unless it is needed.

use super::data::flat;
use crate::options::{InputPreset, KernelPreset};

/// A number below `count` that looks random.
pub(crate) fn scrambled(seed: i64, at: &[i64], count: u32) -> u32 {
    let mix = |hash: u32, &index: &i64| {
        let hash = (hash ^ index as u32).wrapping_add(0x9e37_79b9).wrapping_mul(0x85eb_ca6b);
        hash ^ (hash >> 15)
    };
    (at.iter().fold(mix(0, &seed), mix).wrapping_mul(0xc2b2_ae35) >> 16) % count
}

/// How many steps `at` is from the middle of `shape`.
fn off_centre(shape: &[i64], at: &[i64]) -> i64 {
    shape.iter().zip(at).map(|(extent, at)| (at - extent / 2).abs()).sum()
}

impl InputPreset {
    /// The value at `at` in a channel of `shape`. Mixed values are below `bound`.
    pub(crate) fn value(self, channel: i64, shape: &[i64], at: &[i64], bound: u32) -> f64 {
        let last = shape.len() - 1;
        match self {
            Self::Mixed => scrambled(channel, at, bound).into(),
            Self::Counting => flat(shape, at) as f64 + 1.0,
            Self::Ones => 1.0,
            Self::Edge => f64::from(u8::from(at[last] < shape[last] / 2) * 5),
            Self::Impulse => (off_centre(shape, at) == 0).into(),
        }
    }
}

impl KernelPreset {
    /// The weight at `at` in a kernel of `shape`. `seed` tells one filter's channels from another's.
    pub(crate) fn value(self, seed: i64, shape: &[i64], at: &[i64]) -> f64 {
        let edge = |across: usize| {
            let side = (shape[across] - 1 - 2 * at[across]).signum();
            let along = 2 * shape.len() - 3 - across;
            (side * (1 + i64::from(shape[along] > 1 && 2 * at[along] == shape[along] - 1))) as f64
        };
        match self {
            Self::Mixed => {
                // The first kernel that anyone sees is not symmetric, so that a flip shows.
                const WEIGHTS: [i8; 11] = [1, 2, -1, 0, 1, -2, 2, 1, 0, -1, 1];
                let start = if seed == 0 && flat(shape, at) < 11 { 0 } else { scrambled(seed, at, 11) };
                WEIGHTS[((flat(shape, at) % 11 + i64::from(start)) % 11) as usize].into()
            }
            Self::VerticalEdges => edge(shape.len() - 1),
            Self::HorizontalEdges => edge(shape.len() - 2),
            Self::Sharpen => match off_centre(shape, at) {
                0 => 1.0 + shape.iter().map(|&extent| (extent - 1).min(2)).sum::<i64>() as f64,
                1 => -1.0,
                _ => 0.0,
            },
            Self::Outline if off_centre(shape, at) == 0 => shape.iter().map(|&it| it as f64).product::<f64>() - 1.0,
            Self::Outline => -1.0,
            Self::Emboss if off_centre(shape, at) == 0 => 1.0,
            Self::Emboss => shape.iter().zip(at).map(|(extent, at)| (at - extent / 2) as f64).sum(),
            Self::Blur => shape.iter().zip(at).map(|(extent, at)| (at + 1).min(extent - at) as f64).product(),
            Self::Ones => 1.0,
            Self::Identity => (off_centre(shape, at) == 0).into(),
            Self::Counting => flat(shape, at) as f64 + 1.0,
        }
    }
}
