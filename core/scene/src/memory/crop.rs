//! A rectangle of a small image, row by row through the real LZW encoder and into a GIF.

use std::ops::Range;

use stridelab_base::Result;
use stridelab_image::lzw::{self, Trace};
use stridelab_image::{Pixels, encode_indexed_gif};

/// The image's width, which is also its stride.
pub const WIDTH: usize = 16;
/// The image's height.
pub const HEIGHT: usize = 10;
/// Sky, sun, grass and tree.
pub const PALETTE: [[u8; 3]; 4] = [[191, 222, 255], [255, 205, 70], [134, 205, 125], [22, 98, 70]];

const PICTURE: &[u8; WIDTH * HEIGHT] = b"\
    0000000000000000\
    0011000000030000\
    0111100000333000\
    0111100000333000\
    0011000003333300\
    0000000003333300\
    0000222033333330\
    0022222220030000\
    2222222222232222\
    2222222222222222";

/// The image, as a palette index for each pixel.
pub fn image() -> [u8; WIDTH * HEIGHT] {
    PICTURE.map(|digit| digit - b'0')
}

/// A rectangle of the image that is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is its own name")]
pub struct Crop {
    pub left: usize,
    pub top: usize,
    pub width: usize,
    pub height: usize,
}

impl Crop {
    /// The nearest crop to these numbers.
    pub fn clamped([left, top, width, height]: [i64; 4]) -> Self {
        let within = |number: i64, least: usize, most: usize| number.clamp(least as i64, most as i64) as usize;
        let (left, top) = (within(left, 0, WIDTH - 1), within(top, 0, HEIGHT - 1));
        Self { left, top, width: within(width, 1, WIDTH - left), height: within(height, 1, HEIGHT - top) }
    }

    /// The crop with these two pixels, as (column, row), at opposite corners.
    pub fn between(a: (i64, i64), b: (i64, i64)) -> Self {
        let [a, b] = [a, b].map(|(x, y)| (x.clamp(0, WIDTH as i64 - 1), y.clamp(0, HEIGHT as i64 - 1)));
        Self::clamped([a.0.min(b.0), a.1.min(b.1), (a.0 - b.0).abs() + 1, (a.1 - b.1).abs() + 1])
    }

    /// Where the crop's pixel number `at` lies in the image's buffer.
    pub fn offset(self, at: usize) -> usize {
        (self.top + at / self.width) * WIDTH + self.left + at % self.width
    }

    /// Which of the crop's pixels lies at `offset`, if any does.
    pub fn place(self, offset: usize) -> Option<usize> {
        let (x, y) = ((offset % WIDTH).checked_sub(self.left)?, (offset / WIDTH).checked_sub(self.top)?);
        (x < self.width && y < self.height).then_some(y * self.width + x)
    }
}

/// A stretch of the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// What it is for.
    pub name: &'static str,
    /// Its bytes.
    pub bytes: Range<usize>,
}

/// A crop, encoded. There is a step for each pixel, and a last one that ends the stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encoding {
    /// What was encoded.
    pub crop: Crop,
    /// What the encoder did.
    pub trace: Trace,
    /// The GIF.
    pub file: Vec<u8>,
    /// The pixels that each code stands for. The clear and end codes have none.
    pub strings: Vec<Vec<u8>>,
}

impl Encoding {
    /// Encodes the crop. It is too small to fill the code table or more than one block.
    pub fn of(crop: Crop) -> Result<Self> {
        let image = image();
        let pixels = Pixels::strided(&image, WIDTH, crop.offset(0));
        let indices: Vec<u8> = pixels.rows(crop.width, crop.height)?.flatten().copied().collect();
        let trace = lzw::trace(lzw::code_size_for(PALETTE.len() as u8 - 1), &indices)?;
        let mut strings: Vec<_> = (0..PALETTE.len() as u8).map(|index| vec![index]).chain([vec![], vec![]]).collect();
        for step in trace.steps.iter().filter(|step| step.added.is_some()) {
            let written = &strings[usize::from(trace.codes[step.written - 1].value)];
            strings.push([written.as_slice(), &[step.index]].concat());
        }
        let file = encode_indexed_gif(pixels, PALETTE.as_flattened(), crop.width, crop.height)?;
        Ok(Self { crop, trace, file, strings })
    }

    /// How many steps there are.
    pub fn steps(&self) -> usize {
        self.trace.steps.len() + 1
    }

    /// The codes that `step` writes, as places in the stream. The first step counts the clear code as its own.
    pub fn written(&self, step: usize) -> Range<usize> {
        let after = |step: usize| self.trace.steps.get(step).map_or(self.trace.codes.len(), |step| step.written);
        step.checked_sub(1).map_or(0, after)..after(step)
    }

    /// How many codes the dictionary has after `step`.
    pub fn known(&self, step: usize) -> usize {
        let later = self.trace.steps.iter().skip(step + 1).filter(|step| step.added.is_some());
        self.strings.len() - later.count()
    }

    /// The crop's pixels in the string that is matched after `step`.
    pub fn matched(&self, step: usize) -> Range<usize> {
        let len = self.trace.steps.get(step).map_or(0, |step| self.strings[usize::from(step.matched)].len());
        step + 1 - len..step + 1
    }

    /// The bytes of the file that hold these codes' bits.
    pub fn bytes(&self, codes: Range<usize>) -> Range<usize> {
        let start = self.file.len() - 2 - self.trace.bytes.len();
        let bit = |code: usize| self.trace.codes[..code].iter().map(|code| code.width as usize).sum::<usize>();
        let end = start + bit(codes.end).div_ceil(8);
        if codes.is_empty() { end..end } else { start + bit(codes.start) / 8..end }
    }

    /// The parts of the file, in order.
    pub fn sections(&self) -> Vec<Section> {
        let lengths = [
            ("“GIF89a”", 6),
            ("Screen", 7),
            ("Palette", PALETTE.as_flattened().len()),
            ("Delay", 8),
            ("Image", 10),
            ("Code size, length", 2),
            ("Codes", self.trace.bytes.len()),
            ("End", 2),
        ];
        let mut end = 0;
        let section = |(name, len)| {
            end += len;
            Section { name, bytes: end - len..end }
        };
        lengths.map(section).into()
    }

    /// What `step` does.
    pub fn sentence(&self, step: usize) -> String {
        let spell = |code: u16| {
            self.strings[usize::from(code)].iter().map(|&index| char::from(b'0' + index)).collect::<String>()
        };
        let last = self.trace.codes[self.written(step).start.min(self.trace.codes.len() - 1)].value;
        let Some(now) = self.trace.steps.get(step) else {
            return format!("No pixels are left. Write code {last} for “{}”, then the end code.", spell(last));
        };
        let (offset, row) = (self.crop.offset(step), step / self.crop.width);
        let place = if step > 0 && step.is_multiple_of(self.crop.width) {
            format!("Row {row} starts one stride on, at {} + {WIDTH} = {offset}, with a {}.", offset - WIDTH, now.index)
        } else {
            format!("Byte {offset} is a {}.", now.index)
        };
        match now.added {
            Some(code) => format!(
                "{place} “{}” is new: write code {last} for “{}”, and add it as code {code}.",
                spell(code),
                spell(last)
            ),
            None if step == 0 => format!("{place} Write the clear code, and start a string with it."),
            None => format!("{place} “{}” is code {} already, so read on.", spell(now.matched), now.matched),
        }
    }
}
