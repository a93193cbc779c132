//! PNG, YCbCr and planes of floats.

use proptest::prelude::*;
use stridelab_image::{Matrix, Pixels, Planes, Subsampling, YCbCrOptions, encode_png, ycbcr_to_rgba};
use stridelab_image::{planes_to_rgba, rgba_to_planes, shade};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

use crate::support::{Noise, check, photograph};

fn decode_png(bytes: Vec<u8>) -> (png::Info<'static>, Vec<u8>) {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::ALPHA);
    let mut reader = decoder.read_info().unwrap();
    let mut rgba = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut rgba).unwrap();
    (reader.info().clone(), rgba)
}

#[test]
fn a_png_holds_the_strided_pixels() {
    check(
        40,
        (1..40_usize, 1..20_usize, 0..9_usize, any::<bool>(), any::<u64>()),
        |(width, height, gap, opaque, seed)| {
            let noise = &mut Noise(seed);
            let mut rgba = noise.bytes(4 * width * height);
            rgba[3] = 0;
            rgba.iter_mut().skip(3).step_by(4).filter(|_| opaque).for_each(|alpha| *alpha = 255);
            let data = noise.embed(&rgba, 4 * width, gap, 5);
            let bytes = encode_png(Pixels::strided(&data, 4 * width + gap, 5), width, height).unwrap();

            let (info, decoded) = decode_png(bytes);
            assert_eq!(info.size(), (width as u32, height as u32));
            assert_eq!(info.color_type == png::ColorType::Rgb, opaque);
            assert_eq!(decoded, rgba);
        },
    );
}

#[test]
fn a_large_photograph_comes_back_from_a_png() {
    let photo = photograph(500, 400, 0);
    let bytes = encode_png(Pixels::packed(photo.as_flattened()), 500, 400).unwrap();
    assert!(decode_png(bytes).1 == photo.as_flattened());
}

#[test]
fn a_png_needs_its_pixels() {
    for (width, height) in [(0, 1), (1, 0), (2, 2), (usize::MAX, usize::MAX), (1 << 30, 1)] {
        assert!(encode_png(Pixels::packed(&[0; 15]), width, height).is_err());
    }
}

/// With the factors as the standards print them.
fn plain_rgb([y, cb, cr]: [u8; 3], matrix: Matrix, full_range: bool) -> [f64; 3] {
    let (y, cb, cr) = (f64::from(y), f64::from(cb) - 128.0, f64::from(cr) - 128.0);
    let (y, scale) = if full_range { (y, 1.0) } else { ((y - 16.0) * 255.0 / 219.0, 255.0 / 224.0) };
    let differences = match matrix {
        Matrix::Bt601 => [1.402 * cr, -0.344_136 * cb - 0.714_136 * cr, 1.772 * cb],
        Matrix::Bt709 => [1.5748 * cr, -0.187_324 * cb - 0.468_124 * cr, 1.8556 * cb],
    };
    differences.map(|difference| (y + scale * difference).clamp(0.0, 255.0))
}

#[test]
fn ycbcr_rounds_to_the_plain_formula() {
    let layouts = vec![
        (Subsampling::S444, 1, 1),
        (Subsampling::S422, 2, 1),
        (Subsampling::S420, 2, 2),
        (Subsampling::S440, 1, 2),
    ];
    let matrices = prop::sample::select(vec![Matrix::Bt601, Matrix::Bt709]);
    let values = (1..70_usize, 1..8_usize, prop::sample::select(layouts), matrices, any::<bool>(), any::<u64>());
    check(150, values, |(width, height, (subsampling, across, down), matrix, full_range, seed)| {
        let noise = &mut Noise(seed);
        let sized = [(1, 1), (across, down), (across, down)].map(|(across, down)| {
            let (stride, offset) = (width.div_ceil(across) + noise.below(5), noise.below(5));
            let data = noise.bytes(offset + stride * (height.div_ceil(down) - 1) + width.div_ceil(across));
            (data, stride, offset, across, down)
        });
        let [y, cb, cr] = sized.each_ref().map(|(data, stride, offset, ..)| Pixels::strided(data, *stride, *offset));
        let options = YCbCrOptions { width, height, subsampling, matrix, full_range };
        let rgba = ycbcr_to_rgba(Planes { y, cb, cr }, options).unwrap();

        assert_eq!(rgba.len(), 4 * width * height);
        for (at, pixel) in rgba.chunks(4).enumerate() {
            let samples = sized.each_ref().map(|(data, stride, offset, across, down)| {
                data[offset + at / width / down * stride + at % width / across]
            });
            let plain = plain_rgb(samples, matrix, full_range);
            assert!(
                pixel[3] == 255 && plain.iter().zip(pixel).all(|(plain, &got)| (plain - f64::from(got)).abs() < 0.51)
            );
        }
        let short = Pixels { data: &cr.data[1..], ..cr };
        assert!(ycbcr_to_rgba(Planes { y, cb, cr: short }, options).is_err());
    });
}

#[test]
fn planes_hold_each_channel_and_come_back_shaded() {
    for count in [0, 1, 4, 7, 18] {
        let rgba = Noise(9).bytes(4 * count);
        let mut planes = rgba_to_planes(&rgba).unwrap();
        assert!((0..3 * count).all(|at| planes[at] == f32::from(rgba[at % count * 4 + at / count])));

        planes.iter_mut().zip([f32::NAN, f32::INFINITY, f32::NEG_INFINITY]).for_each(|(value, odd)| *value = odd);
        let plain = |at: usize| if at % 4 == 3 { 255 } else { shade(planes[at % 4 * count + at / 4], 1.7, -60.0) };
        assert_eq!(planes_to_rgba(&planes, 1.7, -60.0).unwrap(), Vec::from_iter((0..4 * count).map(plain)));
    }
}
