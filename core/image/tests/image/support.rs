//! A viewer built on the `gif` crate, and pictures to give it.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use stridelab_image::{GifEncoder, GifOptions, Pixels};

pub type Rgba = [u8; 4];

pub const CLEAR: Rgba = [0; 4];
pub const BLACK: Rgba = [0, 0, 0, 255];
pub const WHITE: Rgba = [255; 4];
pub const RED: Rgba = [255, 0, 0, 255];

/// Runs `test` on the same generated values every time.
pub fn check<S: Strategy>(cases: u32, values: S, test: impl Fn(S::Value)) {
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&values, |value| {
        test(value);
        Ok(())
    });
    outcome.unwrap();
}

/// Bulk random data from one seed, which proptest can print.
pub struct Noise(pub u64);

impl Noise {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        (0..len).map(|_| self.below(256) as u8).collect()
    }

    pub fn colour(&mut self) -> Rgba {
        [self.below(256) as u8, self.below(256) as u8, self.below(256) as u8, 255]
    }

    /// Indices under `limit`, in runs of up to `longest`.
    pub fn runs(&mut self, len: usize, limit: usize, longest: usize) -> Vec<u8> {
        let runs = std::iter::repeat_with(|| std::iter::repeat_n(self.below(limit) as u8, 1 + self.below(longest)));
        runs.flatten().take(len).collect()
    }

    /// Packed rows, moved `gap` bytes apart and `offset` bytes in, among junk. Nothing follows the last row.
    pub fn embed(&mut self, packed: &[u8], row_bytes: usize, gap: usize, offset: usize) -> Vec<u8> {
        let mut buffer = self.bytes(offset);
        for row in packed.chunks(row_bytes) {
            buffer.extend(row);
            buffer.extend(self.bytes(gap));
        }
        buffer.truncate(buffer.len() - gap);
        buffer
    }
}

pub fn picture(width: usize, height: usize, mut pixel: impl FnMut(usize, usize) -> Rgba) -> Vec<Rgba> {
    (0..width * height).map(|at| pixel(at % width, at / width)).collect()
}

/// Smooth shading with grain, seen `shift` pixels to the right.
pub fn photograph(width: usize, height: usize, shift: usize) -> Vec<Rgba> {
    picture(width, height, |x, y| {
        let mut grain = Noise(((x + shift) as u64) << 20 | y as u64);
        grain.below(2);
        let (u, v) = ((x + shift) as f32 / 23.0, y as f32 / 17.0);
        let light = 120.0 + 60.0 * u.sin() + 40.0 * v.cos();
        let mut channel = |tint: f32| (light + tint) as u8 + grain.below(6) as u8;
        [channel(20.0 * (u + v).sin()), channel(0.0), channel(-20.0 * (0.7 * v - u).cos()), 255]
    })
}

pub fn encode(width: usize, options: GifOptions, frames: &[(&[Rgba], f64)]) -> Vec<u8> {
    let mut gif = GifEncoder::new(width, frames[0].0.len() / width, options).unwrap();
    for (pixels, delay_ms) in frames {
        gif.add_frame(Pixels::packed(pixels.as_flattened()), *delay_ms).unwrap();
    }
    gif.finish().unwrap()
}

/// Encodes frames at 100 ms each, and plays them.
pub fn round_trip(width: usize, options: GifOptions, frames: &[Vec<Rgba>]) -> Vec<Shown> {
    let timed: Vec<_> = frames.iter().map(|frame| (frame.as_slice(), 100.0)).collect();
    play(&encode(width, options, &timed))
}

/// An image of a file, and the screen once it is drawn.
pub struct Shown {
    pub image: gif::Frame<'static>,
    pub screen: Vec<Rgba>,
}

impl Shown {
    pub fn rect(&self) -> [u16; 4] {
        [self.image.left, self.image.top, self.image.width, self.image.height]
    }
}

pub fn decoder(bytes: &[u8]) -> gif::Decoder<&[u8]> {
    let mut options = gif::DecodeOptions::new();
    options.check_frame_consistency(true);
    options.read_info(bytes).unwrap()
}

/// Each image's codes give exactly its pixels, and then the end code. The `gif` crate's own check of this also fires on
/// a stall in the middle of a sound stream.
fn check_codes(bytes: &[u8]) {
    let mut options = gif::DecodeOptions::new();
    options.skip_frame_decoding(true);
    for image in options.read_info(bytes).unwrap().into_iter().map(Result::unwrap) {
        let (mut lzw, mut indices) = (weezl::decode::Decoder::new(weezl::BitOrder::Lsb, image.buffer[0]), Vec::new());
        let outcome = lzw.into_vec(&mut indices).decode_all(&image.buffer[1..]);
        assert!(outcome.status.is_ok() && lzw.has_ended());
        assert_eq!(indices.len(), usize::from(image.width) * usize::from(image.height));
    }
}

/// Plays a file once, as a browser does.
pub fn play(bytes: &[u8]) -> Vec<Shown> {
    play_over(bytes, &mut Vec::new())
}

/// Plays a file over what `screen` holds, and leaves in it what the next play would start on.
pub fn play_over(bytes: &[u8], screen: &mut Vec<Rgba>) -> Vec<Shown> {
    check_codes(bytes);
    let mut decoder = decoder(bytes);
    let (width, global) = (usize::from(decoder.width()), decoder.global_palette().unwrap().to_vec());
    screen.resize(width * usize::from(decoder.height()), CLEAR);
    let mut shown = Vec::new();
    while let Some(image) = decoder.read_next_frame().unwrap() {
        let table = image.palette.as_ref().unwrap_or(&global).as_chunks::<3>().0;
        assert!(image.transparent.is_none_or(|index| usize::from(index) < table.len()));
        let [left, top, across] = [image.left, image.top, image.width].map(usize::from);
        let places = (0..image.buffer.len()).map(|at| (top + at / across) * width + left + at % across);
        for (place, &index) in
            places.clone().zip(&*image.buffer).filter(|&(_, &index)| Some(index) != image.transparent)
        {
            let [red, green, blue] = table[usize::from(index)];
            screen[place] = [red, green, blue, 255];
        }
        shown.push(Shown { image: image.clone(), screen: screen.clone() });
        match image.dispose {
            gif::DisposalMethod::Background => places.for_each(|place| screen[place] = CLEAR),
            other => assert_eq!(other, gif::DisposalMethod::Keep),
        }
    }
    shown
}

/// The mean squared error of a channel.
pub fn error(a: &[Rgba], b: &[Rgba]) -> f64 {
    let squares = a.as_flattened().iter().zip(b.as_flattened()).map(|(&a, &b)| f64::from(a.abs_diff(b)).powi(2));
    squares.sum::<f64>() / (3 * a.len()) as f64
}
