//! From the 8-bit planes of a video frame to RGBA. A chroma sample is repeated over the pixels that it covers.

use fearless_simd::{Level, dispatch, i32x4, prelude::*, u8x16};
use stridelab_base::Result;

use crate::palette::OPAQUE;
use crate::pixels::{Pixels, pixel_count, zeroed_bytes};

/// How many pixels share a chroma sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subsampling {
    /// 4:4:4, none.
    S444,
    /// 4:2:2, two side by side.
    S422,
    /// 4:2:0, two by two.
    S420,
    /// 4:4:0, one above another.
    S440,
}

impl Subsampling {
    /// The pixels across and down that one chroma sample covers.
    fn factors(self) -> (usize, usize) {
        match self {
            Self::S444 => (1, 1),
            Self::S422 => (2, 1),
            Self::S420 => (2, 2),
            Self::S440 => (1, 2),
        }
    }

    /// The size of each chroma plane in an image of this size.
    pub fn chroma_size(self, width: usize, height: usize) -> (usize, usize) {
        let (across, down) = self.factors();
        (width.div_ceil(across), height.div_ceil(down))
    }
}

/// The standard that defines luma.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matrix {
    /// JPEG and standard-definition video.
    Bt601,
    /// High-definition video.
    Bt709,
}

/// The planes of a frame, each with its own stride.
#[derive(Clone, Copy, Debug)]
pub struct Planes<'a> {
    /// Luma.
    pub y: Pixels<'a>,
    /// Blue difference.
    pub cb: Pixels<'a>,
    /// Red difference.
    pub cr: Pixels<'a>,
}

/// How to read the planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct YCbCrOptions {
    /// Pixels across.
    pub width: usize,
    /// Pixels down.
    pub height: usize,
    /// How many pixels share a chroma sample.
    pub subsampling: Subsampling,
    /// The standard that defines luma.
    pub matrix: Matrix,
    /// Whether samples span 0 to 255. Otherwise luma spans 16 to 235, and chroma 16 to 240.
    pub full_range: bool,
}

/// The conversion, with 16 bits after the point.
#[derive(Clone, Copy)]
struct Weights {
    black: i32,
    luma: i32,
    red_cr: i32,
    green_cb: i32,
    green_cr: i32,
    blue_cb: i32,
}

impl Weights {
    fn new(matrix: Matrix, full_range: bool) -> Self {
        let (red, blue) = match matrix {
            Matrix::Bt601 => (0.299, 0.114),
            Matrix::Bt709 => (0.2126, 0.0722),
        };
        let green = 1.0 - red - blue;
        let (black, luma, chroma) = if full_range { (0, 1.0, 1.0) } else { (16, 255.0 / 219.0, 255.0 / 224.0) };
        let (red_cr, blue_cb) = (2.0 * (1.0 - red) * chroma, 2.0 * (1.0 - blue) * chroma);
        let fixed = |weight: f64| (weight * 65536.0 + 0.5) as i32;
        Self {
            black,
            luma: fixed(luma),
            red_cr: fixed(red_cr),
            green_cb: fixed(blue_cb * blue / green),
            green_cr: fixed(red_cr * red / green),
            blue_cb: fixed(blue_cb),
        }
    }
}

/// Converts a frame to packed, opaque RGBA.
pub fn ycbcr_to_rgba(planes: Planes<'_>, options: YCbCrOptions) -> Result<Vec<u8>> {
    let YCbCrOptions { width, height, subsampling, matrix, full_range } = options;
    let len = 4 * pixel_count(width, height)?;
    let ((across, down), (chroma_width, chroma_height)) =
        (subsampling.factors(), subsampling.chroma_size(width, height));
    let luma = planes.y.rows(width, height)?;
    let chroma = planes.cb.rows(chroma_width, chroma_height)?.zip(planes.cr.rows(chroma_width, chroma_height)?);
    let weights = Weights::new(matrix, full_range);

    // Each row is written in whole vectors, and the next row covers what spills over.
    let mut rgba = zeroed_bytes(len + 64)?;
    for (row, (y, (cb, cr))) in luma.zip(chroma.flat_map(|rows| std::iter::repeat_n(rows, down))).enumerate() {
        let out = rgba[4 * width * row..].as_chunks_mut::<64>().0;
        dispatch!(Level::new(), simd => {
            for (x, out) in (0..width).step_by(16).zip(out) {
                let (mut cb, mut cr) = (load(simd, &cb[x / across..]), load(simd, &cr[x / across..]));
                if across == 2 {
                    (cb, cr) = (cb.zip_low(cb), cr.zip_low(cr));
                }
                convert(weights, load(simd, &y[x..]), cb, cr, out);
            }
        });
    }
    rgba.truncate(len);
    Ok(rgba)
}

/// The first 16 samples, padded if there are fewer.
#[inline(always)]
fn load<S: Simd>(simd: S, samples: &[u8]) -> u8x16<S> {
    if let Some(vector) = samples.first_chunk() {
        return u8x16::load_array_ref(simd, vector);
    }
    let mut padded = [0; 16];
    padded[..samples.len()].copy_from_slice(samples);
    u8x16::load_array(simd, padded)
}

#[inline(always)]
fn widen<S: Simd>(samples: u8x16<S>) -> [i32x4<S>; 4] {
    let (low, high) = samples.widen();
    let ((a, b), (c, d)) = (low.widen(), high.widen());
    [a.cast_signed(), b.cast_signed(), c.cast_signed(), d.cast_signed()]
}

#[inline(always)]
fn channel<S: Simd>(fixed: i32x4<S>) -> i32x4<S> {
    (fixed >> 16).max(0).min(255)
}

#[inline(always)]
fn convert<S: Simd>(weights: Weights, y: u8x16<S>, cb: u8x16<S>, cr: u8x16<S>, out: &mut [u8; 64]) {
    let (y, cb, cr) = (widen(y), widen(cb), widen(cr));
    for (at, out) in out.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let (luma, cb, cr) = ((y[at] - weights.black) * weights.luma + (1 << 15), cb[at] - 128, cr[at] - 128);
        let red = channel(luma + cr * weights.red_cr);
        let green = channel(luma - cb * weights.green_cb - cr * weights.green_cr);
        let blue = channel(luma + cb * weights.blue_cb);
        (red | green << 8 | blue << 16 | OPAQUE as i32).to_bytes().store_array(out);
    }
}
