//! The GIF encoder, played back with another decoder. Frames of up to 256 colours must come back exactly.
#![no_main]

use std::collections::BTreeSet;

use arbitrary::Arbitrary;
use gif::{ColorOutput, DecodeOptions, DisposalMethod};
use libfuzzer_sys::fuzz_target;
use stridelab_core::image::{GifEncoder, GifOptions, Pixels, Plays};
use stridelab_fuzz::judge;

type Colour = [u8; 4];
const CLEAR: Colour = [0; 4];

/// Long enough to be split in two.
const LONG_DELAY_MS: u32 = 700_000;

#[derive(Arbitrary, Debug)]
struct Animation {
    size: (u8, u8),
    plays: Option<u16>,
    dither: bool,
    frames: Vec<Frame>,
}

#[derive(Arbitrary, Debug)]
struct Frame {
    /// If there is one, the frame is indexed.
    palette: Option<Vec<[u8; 3]>>,
    /// Painted over the frame before.
    runs: Vec<Run>,
    gap: u8,
    offset: u8,
    /// The buffer lacks its last byte.
    short: bool,
    delay: u8,
}

#[derive(Arbitrary, Debug)]
struct Run {
    start: u16,
    length: u16,
    colour: Colour,
    /// How fast the colour changes along the run, and in which bits.
    step: u32,
    mask: u32,
}

impl Run {
    fn paint(&self, canvas: &mut [Colour]) {
        let start = usize::from(self.start) % canvas.len();
        for (at, pixel) in (0_u32..).zip(canvas[start..].iter_mut().take(self.length.into())) {
            let noise = (at.wrapping_mul(at | 1).wrapping_mul(self.step) >> 4) & self.mask;
            *pixel = (u32::from_le_bytes(self.colour) ^ noise).to_le_bytes();
        }
    }
}

/// Each image's codes must give exactly its pixels, and then the end code.
fn check_codes(file: &[u8]) {
    let mut options = DecodeOptions::new();
    options.skip_frame_decoding(true);
    let mut decoder = options.read_info(file).unwrap();
    while let Some(frame) = decoder.read_next_frame().unwrap() {
        let indices = weezl::decode::Decoder::new(weezl::BitOrder::Lsb, frame.buffer[0]).decode(&frame.buffer[1..]);
        assert_eq!(indices.unwrap().len(), usize::from(frame.width) * usize::from(frame.height));
    }
}

/// Each picture that the file shows, with the time at which it ends.
fn play(file: &[u8], width: usize, height: usize) -> Vec<(Vec<Colour>, u32)> {
    let mut options = DecodeOptions::new();
    options.set_color_output(ColorOutput::RGBA);
    options.check_frame_consistency(true);
    let mut decoder = options.read_info(file).unwrap();
    let (mut screen, mut shown, mut time) = (vec![CLEAR; width * height], Vec::new(), 0);
    while let Some(frame) = decoder.read_next_frame().unwrap() {
        let [left, top, across] = [frame.left, frame.top, frame.width].map(usize::from);
        let place = |at: usize| (top + at / across) * width + left + at % across;
        let pixels = frame.buffer.as_chunks::<4>().0.iter().enumerate();
        pixels.clone().filter(|(_, pixel)| pixel[3] != 0).for_each(|(at, pixel)| screen[place(at)] = *pixel);
        assert!(frame.delay >= 2 && frame.dispose != DisposalMethod::Previous);
        time += 10 * u32::from(frame.delay);
        shown.push((screen.clone(), time));
        if frame.dispose == DisposalMethod::Background {
            pixels.for_each(|(at, _)| screen[place(at)] = CLEAR);
        }
    }
    shown
}

/// Gives the encoder a frame, and returns the picture that it means if it is taken.
fn add(gif: &mut GifEncoder, frame: &Frame, canvas: &[Colour], delay_ms: u32) -> Option<Vec<Colour>> {
    let width = gif.size().0;
    let (bytes, picture): (Vec<u8>, _) = match &frame.palette {
        Some(palette) => {
            let indices = canvas.iter().map(|pixel| (usize::from(pixel[0]) % palette.len().max(1)) as u8);
            let colour = |index: u8| palette.get(usize::from(index)).map_or(CLEAR, |&[r, g, b]| [r, g, b, 255]);
            (indices.clone().collect(), indices.map(colour).collect())
        }
        None => {
            let seen = |&[r, g, b, alpha]: &Colour| if alpha < 128 { CLEAR } else { [r, g, b, 255] };
            (canvas.as_flattened().to_vec(), canvas.iter().map(seen).collect())
        }
    };
    let (row, gap, offset) = (bytes.len() / canvas.len() * width, usize::from(frame.gap), usize::from(frame.offset));
    let mut buffer = vec![7; offset];
    bytes.chunks(row).for_each(|row| buffer.extend(row.iter().chain(&vec![7; gap])));
    let pixels = Pixels::strided(&buffer[..buffer.len() - gap - usize::from(frame.short)], row + gap, offset);
    let added = match &frame.palette {
        Some(palette) => gif.add_indexed_frame(pixels, palette.as_flattened(), delay_ms.into()),
        None => gif.add_frame(pixels, delay_ms.into()),
    };
    let is_valid = !frame.short && frame.palette.as_ref().is_none_or(|palette| (1..=256).contains(&palette.len()));
    assert_eq!(judge(added, "").is_some(), is_valid);
    is_valid.then_some(picture)
}

fuzz_target!(|animation: Animation| {
    let (width, height) = (usize::from(animation.size.0) + 1, usize::from(animation.size.1 % 64) + 1);
    let plays = animation.plays.map_or(Plays::Forever, |times| Plays::Times(u32::from(times) + 1));
    let mut gif = GifEncoder::new(width, height, GifOptions { plays, dither: animation.dither }).unwrap();
    let (mut canvas, mut meant, mut time) = (vec![[0, 0, 0, 255]; width * height], Vec::new(), 0);
    for frame in animation.frames.iter().take(6) {
        frame.runs.iter().take(8).for_each(|run| run.paint(&mut canvas));
        let delay_ms = if frame.delay == 255 { LONG_DELAY_MS } else { 20 + 10 * u32::from(frame.delay) };
        if let Some(picture) = add(&mut gif, frame, &canvas, delay_ms) {
            time += delay_ms;
            meant.push((picture, time));
        }
    }
    let Some(file) = judge(gif.finish(), "") else { return assert!(meant.is_empty()) };
    check_codes(&file);
    let shown = play(&file, width, height);
    assert_eq!(shown.last().map(|last| last.1), Some(time));
    for (picture, end) in meant {
        let screen = &shown.iter().find(|shown| shown.1 >= end).unwrap().0;
        let is_exact = picture.iter().collect::<BTreeSet<_>>().len() <= 256;
        assert!(picture.iter().zip(screen).all(|(meant, got)| if is_exact {
            meant == got
        } else {
            meant[3] == got[3]
        }));
    }
});
