//! The nearest of up to 256 colours, by trying them all, four at a time.
//!
//! |p - c|² is |p|² + |c|² - 2 p·c, and the first term is the same for every c. The rest is scaled by 256 with c's
//! index in the low byte, so that one minimum finds both the distance and the index.

use fearless_simd::{Level, dispatch, i16x8, i32x4, prelude::*};

use super::{Colour, channels};

/// Four colours, laid out for dot products of pairs.
#[derive(Clone, Copy)]
struct Four {
    red_green: [i16; 8],
    blue: [i16; 8],
    bias: [i32; 4],
}

pub(super) struct Nearest(Vec<Four>);

impl Nearest {
    /// There must be at least one colour.
    pub fn new(colours: &[Colour]) -> Self {
        let unused = Four { red_green: [0; 8], blue: [0; 8], bias: [i32::MAX; 4] };
        let mut fours = vec![unused; colours.len().div_ceil(4)];
        for (index, &colour) in colours.iter().enumerate() {
            let (four, lane) = (&mut fours[index / 4], index % 4);
            let [red, green, blue] = channels(colour).map(i16::from);
            (four.red_green[2 * lane], four.red_green[2 * lane + 1]) = (-32 * red, -32 * green);
            four.blue[2 * lane] = -32 * blue;
            four.bias[lane] = 256 * [red, green, blue].map(|c| i32::from(c).pow(2)).iter().sum::<i32>() + index as i32;
        }
        Self(fours)
    }

    /// The index of the colour nearest to each point. The points share each load of the table.
    pub fn find<const N: usize>(&self, points: [[f32; 3]; N]) -> [u8; N] {
        dispatch!(Level::new(), simd => {
            let zero = i16x8::splat(simd, 0);
            let (mut red_green, mut blue) = ([zero; N], [zero; N]);
            for at in 0..N {
                let [r, g, b] = points[at];
                let scaled = |channel: f32| ((16.0 * channel) as i32).clamp(0, 16 * 255);
                red_green[at] = i32x4::splat(simd, scaled(r) | scaled(g) << 16).bitcast();
                blue[at] = i32x4::splat(simd, scaled(b)).bitcast();
            }
            let mut best = [i32x4::splat(simd, i32::MAX); N];
            for four in &self.0 {
                let table_red_green = i16x8::load_array_ref(simd, &four.red_green);
                let table_blue = i16x8::load_array_ref(simd, &four.blue);
                let bias = i32x4::load_array_ref(simd, &four.bias);
                for at in 0..N {
                    let dot = table_red_green.pairwise_dot_product(red_green[at]) + table_blue.pairwise_dot_product(blue[at]);
                    best[at] = best[at].min((dot & !0xff) + bias);
                }
            }
            let mut indices = [0; N];
            for at in 0..N {
                indices[at] = best[at].reduce_min() as u8;
            }
            indices
        })
    }

    /// The index of the colour nearest to each of many points.
    pub fn find_all(&self, count: usize, point: impl Fn(usize) -> [f32; 3]) -> Vec<u8> {
        let mut indices = Vec::with_capacity(count + 3);
        for first in (0..count).step_by(4) {
            indices.extend(self.find::<4>(std::array::from_fn(|lane| point((first + lane).min(count - 1)))));
        }
        indices.truncate(count);
        indices
    }
}
