//! What a GIF must get right. Each is a fault that users have reported in other encoders. Rule 5 is with `lzw`.

use gif::{DisposalMethod, Repeat};
use stridelab_base::ErrorKind;
use stridelab_image::{GifEncoder, GifOptions, Pixels, Plays};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

use crate::support::*;

const DEFAULT: GifOptions = GifOptions { plays: Plays::Forever, dither: false };

fn delays(bytes: &[u8]) -> Vec<u16> {
    play(bytes).iter().map(|shown| shown.image.delay).collect()
}

/// `background` with a square of 8 pixels whose top left corner is at (`left`, 8).
fn with_square(background: &[Rgba], width: usize, left: usize, colour: Rgba) -> Vec<Rgba> {
    let inside = |x, y| (left..left + 8).contains(&x) && (8..16).contains(&y);
    picture(width, background.len() / width, |x, y| if inside(x, y) { colour } else { background[y * width + x] })
}

#[test]
fn rule_1_no_delay_is_under_20_ms_and_no_frame_is_dropped() {
    assert_eq!(
        delays(&encode(1, DEFAULT, &[(&[RED], 0.0), (&[BLACK], 10.0), (&[RED], 19.9), (&[WHITE], 20.0)])),
        [2; 4]
    );
}

#[test]
fn rule_2_the_total_duration_is_kept() {
    let thirds: Vec<(&[Rgba], _)> =
        (0..30).map(|at| (if at % 2 == 0 { &[RED][..] } else { &[BLACK] }, 100.0 / 3.0)).collect();
    assert_eq!(delays(&encode(1, DEFAULT, &thirds)), [3, 4, 3].repeat(10));
    assert_eq!(delays(&encode(1, DEFAULT, &[(&[RED], 25.0), (&[RED], 25.0), (&[BLACK], 70.0)])), [5, 7]);

    let long = encode(2, DEFAULT, &[(&[RED, RED], 655_350.0), (&[RED, BLACK], 1_310_710.0), (&[CLEAR, BLACK], 20.0)]);
    assert_eq!(delays(&long), [65_535, 43_690, 43_690, 43_691, 2]);
    let screens: Vec<_> = play(&long).into_iter().map(|shown| shown.screen).collect();
    assert_eq!(screens, [[RED, RED], [RED, BLACK], [RED, BLACK], [RED, BLACK], [CLEAR, BLACK]]);
}

#[test]
fn rule_3_the_loop_count_is_one_less_than_the_plays() {
    let file = |plays| encode(1, GifOptions { plays, ..DEFAULT }, &[(&[RED], 100.0), (&[BLACK], 100.0)]);
    assert_eq!(decoder(&file(Plays::Forever)).repeat(), Repeat::Infinite);
    assert_eq!(decoder(&file(Plays::Times(3))).repeat(), Repeat::Finite(2));
    assert_eq!(decoder(&file(Plays::Times(65_536))).repeat(), Repeat::Finite(65_535));
    assert!(!file(Plays::Times(1)).windows(8).any(|bytes| bytes == b"NETSCAPE"));
    for times in [0, 65_537] {
        assert!(GifEncoder::new(1, 1, GifOptions { plays: Plays::Times(times), ..DEFAULT }).is_err());
    }
}

#[test]
fn rule_4_the_code_size_is_at_least_2_and_tables_are_a_power_of_two() {
    for (colours, entries, code_size) in [(1, 2, 2), (2, 2, 2), (3, 4, 2), (5, 8, 3), (129, 256, 8), (256, 256, 8)] {
        let frame = picture(colours, 1, |x, _| [x as u8, 0, 0, 255]);
        let bytes = encode(colours, GifOptions { plays: Plays::Times(1), ..DEFAULT }, &[(&frame, 100.0)]);
        assert_eq!(decoder(&bytes).global_palette().unwrap().len(), 3 * entries);
        let (header, control, descriptor) = (13, 8, 10);
        assert_eq!(bytes[header + 3 * entries + control + descriptor], code_size);
    }
}

#[test]
fn rule_6_the_bytes_depend_on_the_pixels_and_not_on_where_they_lie() {
    let noise = &mut Noise(6);
    let (indices, palette, rgba) = (noise.runs(37 * 21, 9, 30), noise.bytes(27), photograph(37, 21, 0));
    let mut files = [(0, 0), (1, 3), (200, 77)].into_iter().map(|(gap, offset)| {
        let mut gif = GifEncoder::new(37, 21, DEFAULT).unwrap();
        let data = noise.embed(&indices, 37, gap, offset);
        gif.add_indexed_frame(Pixels::strided(&data, 37 + gap, offset), &palette, 100.0).unwrap();
        let mut data = noise.embed(rgba.as_flattened(), 4 * 37, gap, offset);
        data.extend(noise.bytes(gap));
        gif.add_frame(Pixels::strided(&data, 4 * 37 + gap, offset), 100.0).unwrap();
        gif.finish().unwrap()
    });
    let packed = files.next().unwrap();
    assert!(files.all(|file| file == packed));
    assert_eq!(*play(&packed)[0].image.buffer, indices);
    assert!(packed.ends_with(&[0, 0x3b]));
    let mut cut = decoder(&packed[..packed.len() - 1]);
    assert!((0..3).any(|_| cut.read_next_frame().is_err()), "the last byte is the trailer");
}

#[test]
fn rule_7_up_to_256_colours_are_exact_even_over_stand_ins() {
    let photo = photograph(64, 64, 0);
    let strip = picture(64, 64, |x, y| photo[y % 4 * 64 + x]);
    let shown = round_trip(64, DEFAULT, &[photo.clone(), strip.clone()]);
    assert!(shown[0].screen[..256] != photo[..256]);
    assert!(shown[1].screen == strip);
}

#[test]
fn rule_7_still_areas_stay_still() {
    for dither in [false, true] {
        let (still, noise) = (photograph(120, 90, 0), &mut Noise(7));
        let frames: Vec<_> = (0..4)
            .map(|_| picture(120, 90, |x, y| if x % 60 < 30 { noise.colour() } else { still[y * 120 + x] }))
            .collect();
        let shown = round_trip(120, GifOptions { dither, ..DEFAULT }, &frames);
        for at in (0..still.len()).filter(|at| at % 60 >= 30) {
            assert!(shown.iter().all(|later| later.screen[at] == shown[0].screen[at]));
        }
    }
}

#[test]
fn only_the_changed_rectangle_is_written_with_transparency_where_that_is_smaller() {
    let noise = &mut Noise(8);
    let busy = picture(64, 32, |_, _| [noise.below(100) as u8, 0, 0, 255]);
    let shown = round_trip(64, DEFAULT, &[3, 40].map(|left| with_square(&busy, 64, left, WHITE)));
    assert_eq!(shown[1].rect(), [3, 8, 45, 8]);
    assert!(shown[1].image.transparent.is_some());

    let speckled = picture(64, 32, |_, _| [WHITE, BLACK][noise.below(2)]);
    let other = picture(64, 32, |_, _| [WHITE, BLACK][noise.below(2)]);
    assert!(round_trip(64, DEFAULT, &[speckled, other])[1].image.transparent.is_none());
}

#[test]
fn rule_8_transparency_has_its_own_index() {
    let frame = [BLACK, CLEAR, [0, 0, 0, 128], [9, 9, 9, 127]];
    assert_eq!(round_trip(4, DEFAULT, &[frame.to_vec()])[0].screen, [BLACK, CLEAR, BLACK, CLEAR]);

    // All 256 colours change places round a still column, and then a pixel outside them turns clear.
    let grey = |level: usize| [level as u8, level as u8, level as u8, 255];
    let turned =
        |turn| picture(258, 2, |x, y| grey(if x == 100 || y == 1 { 7 } else { x - usize::from(x > 100) + turn }));
    let frames = [turned(0), turned(1), picture(258, 2, |x, _| if x == 257 { CLEAR } else { BLACK })];
    let shown = round_trip(258, DEFAULT, &frames);
    assert_eq!(shown[1].image.transparent, None);
    assert!(shown.iter().zip(&frames).all(|(shown, frame)| &shown.screen == frame));

    let crowded = picture(257, 1, |x, _| if x == 256 { CLEAR } else { grey(x) });
    let shown = &round_trip(257, DEFAULT, std::slice::from_ref(&crowded))[0].screen;
    assert_eq!(shown[256], CLEAR);
    assert_eq!(shown.iter().zip(&crowded).filter(|(shown, wanted)| shown != wanted).count(), 1);
}

#[test]
fn rule_9_a_pixel_that_turns_transparent_is_disposed_of_also_at_the_loop() {
    let frames = [0, 20, 40].map(|left| with_square(&[CLEAR; 64 * 20], 64, left, RED));
    let timed = frames.each_ref().map(|frame| (frame.as_slice(), 100.0));
    let (bytes, screen) = (encode(64, DEFAULT, &timed), &mut Vec::new());
    for _ in 0..2 {
        for (shown, frame) in play_over(&bytes, screen).iter().zip(&frames) {
            assert!(shown.image.dispose == DisposalMethod::Background && &shown.screen == frame);
        }
    }
    let once = play(&encode(64, GifOptions { plays: Plays::Times(1), ..DEFAULT }, &timed));
    assert_eq!(once[2].image.dispose, DisposalMethod::Keep);
}

#[test]
fn rule_10_nothing_leaves_a_trail() {
    let photo = photograph(96, 64, 0);
    let mut frames: Vec<_> = (0..8).map(|step| with_square(&photo, 96, 10 * step, [0, 255, 0, 255])).collect();
    let dimmed = |by: u8| photo.iter().map(|pixel| [pixel[0].saturating_sub(by), pixel[1], pixel[2], 255]).collect();
    frames.extend((0..40).map(dimmed));
    for (shown, frame) in round_trip(96, DEFAULT, &frames).iter().zip(&frames) {
        assert!(error(&shown.screen, frame) < 12.0);
        assert!(shown.screen.iter().zip(frame).all(|(&shown, &wanted)| error(&[shown], &[wanted]) < 100.0));
    }
}

#[test]
fn rule_11_bad_input_is_refused_and_earlier_frames_are_intact() {
    let kind = |width, height| GifEncoder::new(width, height, DEFAULT).err().map(|error| error.kind());
    assert_eq!([kind(0, 1), kind(1, 0), kind(65_536, 1), kind(1, usize::MAX)], [Some(ErrorKind::Invalid); 4]);
    assert_eq!([kind(65_535, 1), kind(1, 65_535), kind(65_535, 65_535)], [None, None, Some(ErrorKind::Limit)]);
    assert!(GifEncoder::new(1, 1, DEFAULT).unwrap().finish().is_err());

    let (red, black, indices) = ([RED; 4], [BLACK; 4], Pixels::packed(&[0, 1, 1, 2]));
    let mut gif = GifEncoder::new(2, 2, DEFAULT).unwrap();
    gif.add_frame(Pixels::packed(red.as_flattened()), 100.0).unwrap();
    let data = black.as_flattened();
    let refusals = [
        (gif.add_frame(Pixels::packed(&data[1..]), 100.0), "need 16 bytes, but the buffer has 15"),
        (gif.add_frame(Pixels::strided(data, 8, 1), 100.0), "need 17 bytes"),
        (gif.add_frame(Pixels::strided(data, 2, 0), 100.0), "a stride of 2 bytes is less than a row of 8"),
        (gif.add_frame(Pixels::strided(data, usize::MAX, 9), 100.0), "the buffer has 16"),
        (gif.add_frame(Pixels::strided(data, 8, usize::MAX), 100.0), "the buffer has 16"),
        (gif.add_frame(Pixels::packed(data), f64::NAN), "delay"),
        (gif.add_frame(Pixels::packed(data), -1.0), "delay"),
        (gif.add_frame(Pixels::packed(data), 1e18), "limit"),
        (gif.add_indexed_frame(indices, &[], 100.0), "not 0"),
        (gif.add_indexed_frame(indices, &[0; 771], 100.0), "not 257"),
        (gif.add_indexed_frame(indices, &[0; 10], 100.0), "10 bytes"),
        (gif.add_indexed_frame(indices, &[0; 6], 100.0), "index 2 in row 1 is outside a palette of 2"),
    ];
    for (refusal, words) in refusals {
        let error = refusal.unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
    gif.add_frame(Pixels::packed(data), 100.0).unwrap();
    assert_eq!(gif.finish().unwrap(), encode(2, DEFAULT, &[(&red, 100.0), (&black, 100.0)]));
}
