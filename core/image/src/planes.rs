//! Between RGBA pixels and the three planes of floats that a kernel works on.

use fearless_simd::{Level, dispatch, f32x4, i32x4, prelude::*, u8x16};
use stridelab_base::Result;
use stridelab_base::tensor::filled;

use crate::palette::OPAQUE;
use crate::pixels::zeroed_bytes;

/// Red, green and blue from 0 to 255, one plane after another. Alpha is dropped.
#[inline(never)]
pub fn rgba_to_planes(rgba: &[u8]) -> Result<Vec<f32>> {
    let ((vectors, rest), count) = (rgba.as_chunks::<16>(), rgba.len() / 4);
    let mut planes = filled(3 * count, 0.0)?;
    for (channel, plane) in planes.chunks_mut(count.max(1)).enumerate() {
        let (fours, last) = plane.as_chunks_mut::<4>();
        dispatch!(Level::new(), simd => {
            for (vector, four) in vectors.iter().zip(fours) {
                let pixels: i32x4<_> = u8x16::load_array_ref(simd, vector).bitcast();
                (pixels >> (8 * channel as u32) & 255).to_float::<f32x4<_>>().store_array(four);
            }
        });
        last.iter_mut().zip(rest.chunks(4)).for_each(|(value, pixel)| *value = pixel[channel].into());
    }
    Ok(planes)
}

/// The byte that shows `value`: the nearest to `gain` × `value` + `bias`, or 0 for a NaN.
pub fn shade(value: f32, gain: f32, bias: f32) -> u8 {
    (value * gain + (bias + 0.5)) as u8
}

/// Opaque pixels from three planes, each value as [`shade`] has it.
#[inline(never)]
pub fn planes_to_rgba(planes: &[f32], gain: f32, bias: f32) -> Result<Vec<u8>> {
    let count = planes.len() / 3;
    let mut rgba = zeroed_bytes(4 * count)?;
    let [red, green, blue] = [0, 1, 2].map(|channel| planes[channel * count..][..count].as_chunks::<4>());
    let (vectors, rest) = rgba.as_chunks_mut::<16>();
    dispatch!(Level::new(), simd => {
        let (zero, most) = (f32x4::splat(simd, 0.0), f32x4::splat(simd, 255.0));
        for (((red, green), blue), vector) in red.0.iter().zip(green.0).zip(blue.0).zip(vectors) {
            let mut pixels = i32x4::splat(simd, OPAQUE as i32);
            for (values, shift) in [(red, 0), (green, 8), (blue, 16)] {
                let values = f32x4::load_array_ref(simd, values) * gain + (bias + 0.5);
                let values = values.simd_gt(zero).select(values, zero);
                pixels |= values.simd_lt(most).select(values, most).to_int::<i32x4<_>>() << shift;
            }
            pixels.to_bytes().store_array(vector);
        }
    });
    for (at, pixel) in rest.as_chunks_mut().0.iter_mut().enumerate() {
        let [red, green, blue] = [red, green, blue].map(|plane| shade(plane.1[at], gain, bias));
        *pixel = [red, green, blue, 255];
    }
    Ok(rgba)
}
