//! Frames of more than 256 colours.

use stridelab_image::GifOptions;
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

use crate::support::{BLACK, Noise, Rgba, WHITE, error, photograph, picture, round_trip};

#[test]
fn a_drawings_flat_fills_stay_exact() {
    let mut noise = Noise(1);
    let fills = [WHITE, [252, 252, 253, 255], BLACK, [37, 99, 235, 255]];
    let drawing = picture(200, 120, |x, y| if y % 20 == 0 { noise.colour() } else { fills[x / 50] });
    let shown = &round_trip(200, GifOptions::default(), std::slice::from_ref(&drawing))[0].screen;
    assert!(shown != &drawing);
    assert!(shown.iter().zip(&drawing).all(|(shown, wanted)| shown == wanted || !fills.contains(wanted)));
}

#[test]
fn something_small_and_new_in_a_video_gets_its_own_colour() {
    let magenta = [255, 0, 255, 255];
    let mut frames = [0, 1, 2].map(|shift| photograph(320, 200, shift));
    frames[2][101 * 320 + 50..][..9].fill(magenta);
    let shown = round_trip(320, GifOptions::default(), &frames);
    assert!(shown[1].image.palette.is_none(), "the first palette suits the second frame");
    assert_eq!(shown[2].screen[101 * 320 + 54], magenta);
    assert!(shown.iter().zip(&frames).all(|(shown, frame)| error(&shown.screen, frame) < 12.0));
}

#[test]
fn noise_of_every_colour_is_about_as_close_as_a_grid_of_255_would_be() {
    let mut noise = Noise(2);
    let frame = picture(300, 300, |_, _| noise.colour());
    let grid = (256.0 / 255_f64.cbrt()).powi(2) / 12.0;
    assert!(
        error(&round_trip(300, GifOptions::default(), std::slice::from_ref(&frame))[0].screen, &frame) < 1.1 * grid
    );
}

#[test]
fn dithering_keeps_the_average_of_an_area() {
    let ramp = picture(256, 256, |x, y| [x as u8, y as u8, 128, 255]);
    let blurred = |image: &[Rgba]| {
        picture(64, 64, |x, y| {
            let block =
                |channel| (0..16).map(|at| u32::from(image[(4 * y + at / 4) * 256 + 4 * x + at % 4][channel])).sum();
            [0, 1, 2, 3].map(block).map(|sum: u32| ((sum + 8) / 16) as u8)
        })
    };
    let [plain, dithered] = [false, true].map(|dither| {
        let shown = round_trip(256, GifOptions { dither, ..GifOptions::default() }, std::slice::from_ref(&ramp));
        error(&blurred(&shown[0].screen), &blurred(&ramp))
    });
    assert!(dithered < plain / 2.0, "{dithered} against {plain}");
}
