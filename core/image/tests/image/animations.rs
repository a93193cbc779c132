//! Random animations, decoded by the `gif` crate.

use proptest::prelude::*;
use stridelab_image::{GifEncoder, GifOptions, Pixels};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

use crate::support::{CLEAR, Noise, Rgba, Shown, check, error, photograph, play_over};

/// Does `paint` to the whole frame, to nothing, or to a random rectangle.
fn repaint<T>(noise: &mut Noise, frame: &mut [T], width: usize, whole: bool, mut paint: impl FnMut(usize, &mut T)) {
    let height = frame.len() / width;
    let mut stretch = |extent: usize| {
        let start = noise.below(extent);
        if whole { 0..extent } else { start..start + noise.below(extent - start + 1) }
    };
    let (columns, rows) = (stretch(width), stretch(height));
    for at in rows.flat_map(|y| columns.clone().map(move |x| y * width + x)) {
        paint(at, &mut frame[at]);
    }
}

/// What is on screen halfway through each source frame, on the second play, after checking the total duration.
fn screens(bytes: &[u8], delays_ms: &[f64]) -> Vec<Vec<Rgba>> {
    let mut screen = Vec::new();
    let (first, second) = (play_over(bytes, &mut screen), play_over(bytes, &mut screen));
    assert!(first.iter().zip(&second).all(|(first, second)| first.screen == second.screen));
    let delay_ms = |shown: &Shown| 10.0 * f64::from(shown.image.delay);
    assert!(second.iter().all(|shown| delay_ms(shown) >= 20.0));
    assert!((second.iter().map(delay_ms).sum::<f64>() - delays_ms.iter().sum::<f64>()).abs() <= 5.01);

    let (mut images, mut start, mut end, mut current) = (second.iter(), 0.0, 0.0, &second[0]);
    let at_middle = delays_ms.iter().map(|delay| {
        while end <= start + delay / 2.0 {
            current = images.next().unwrap();
            end += delay_ms(current);
        }
        start += delay;
        current.screen.clone()
    });
    at_middle.collect()
}

#[test]
fn frames_of_up_to_256_colours_come_back_exactly_and_on_time() {
    let colours = prop::sample::select(vec![1, 2, 3, 4, 17, 128, 255, 256]);
    let values = (1..110_usize, 1..70_usize, colours, 1..8_usize, any::<bool>(), any::<u64>());
    check(250, values, |(width, height, colours, frames, dither, seed)| {
        let noise = &mut Noise(seed);
        let mut gif = GifEncoder::new(width, height, GifOptions { dither, ..GifOptions::default() }).unwrap();
        let mut palette: Vec<Rgba> = (0..colours).map(|_| noise.colour()).collect();
        let (mut indices, mut wanted, mut delays) = (vec![0; width * height], Vec::new(), Vec::new());
        for frame in 0..frames {
            let longest = [1, 4, 60][noise.below(3)];
            let (fresh, whole) = (noise.runs(indices.len(), colours, longest), frame == 0 || noise.below(5) == 0);
            repaint(noise, &mut indices, width, whole, |at, index| *index = fresh[at]);
            match noise.below(6) {
                0 => palette.fill_with(|| noise.colour()),
                1 | 2 => palette[0][3] = noise.below(256) as u8,
                _ => {}
            }
            let pixels: Vec<_> = indices.iter().map(|&index| palette[usize::from(index)]).collect();
            wanted.push(
                pixels.iter().map(|&[r, g, b, a]| if a < 128 { CLEAR } else { [r, g, b, 255] }).collect::<Vec<_>>(),
            );
            delays.push(if noise.below(12) == 0 { 7e5 } else { 20.0 } + noise.below(3000) as f64 / 7.0);

            let (gap, offset, delay) = (noise.below(9), noise.below(9), delays[frame]);
            if palette[0][3] >= 128 && noise.below(3) == 0 {
                let triples: Vec<_> = palette.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect();
                let data = noise.embed(&indices, width, gap, offset);
                gif.add_indexed_frame(Pixels::strided(&data, width + gap, offset), &triples, delay).unwrap();
            } else {
                let data = noise.embed(pixels.as_flattened(), 4 * width, gap, offset);
                gif.add_frame(Pixels::strided(&data, 4 * width + gap, offset), delay).unwrap();
            }
        }
        assert!(screens(&gif.finish().unwrap(), &delays) == wanted);
    });
}

#[test]
fn frames_of_more_colours_come_back_close_with_their_transparency() {
    check(40, (1..260_usize, 1..150_usize, any::<bool>(), any::<u64>()), |(width, height, dither, seed)| {
        let noise = &mut Noise(seed);
        let mut gif = GifEncoder::new(width, height, GifOptions { dither, ..GifOptions::default() }).unwrap();
        let (mut frame, mut wanted) = (photograph(width, height, 0), Vec::new());
        for shift in 1..7 {
            gif.add_frame(Pixels::packed(frame.as_flattened()), 50.0).unwrap();
            wanted.push(frame.clone());
            let (moved, flat, kind) = (photograph(width, height, shift), noise.colour(), noise.below(6));
            repaint(noise, &mut frame, width, kind > 3, |at, pixel| {
                *pixel = [CLEAR, flat].get(kind).copied().unwrap_or(moved[at]);
            });
        }
        for (shown, wanted) in screens(&gif.finish().unwrap(), &[50.0; 6]).iter().zip(&wanted) {
            assert!(shown.iter().zip(wanted).all(|(shown, wanted)| shown[3] == wanted[3]));
            assert!(error(shown, wanted) < if dither { 40.0 } else { 20.0 }, "{}", error(shown, wanted));
            assert!(shown.iter().zip(wanted).all(|(&shown, &wanted)| error(&[shown], &[wanted]) < 600.0));
        }
    });
}
