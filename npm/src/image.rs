//! The GIF and PNG encoders, and YCbCr conversion.

use stridelab_base::error;
use stridelab_image::{GifEncoder, GifOptions, Pixels, Placement, Plays, pixel_count, zeroed_bytes};
use wasm_bindgen::prelude::*;

use crate::Thrown;

/// Room for an image's rows, packed. JavaScript copies them in, and leaves out whatever lies between them.
#[wasm_bindgen]
pub struct Rows(Vec<u8>);

#[wasm_bindgen]
impl Rows {
    /// Refuses unless the caller's buffer, of `len` bytes, holds the image.
    #[wasm_bindgen(constructor)]
    pub fn new(
        name: &str,
        width: usize,
        height: usize,
        pixel_bytes: u8,
        len: usize,
        stride: usize,
        offset: usize,
    ) -> Thrown<Rows> {
        let bytes = pixel_count(width, height)?.saturating_mul(pixel_bytes.into());
        let span = Placement { stride: Some(stride), offset }.span(len, bytes / height, height);
        span.map_err(|cause| error!(Invalid, "{name}: {cause}"))?;
        Ok(Self(zeroed_bytes(bytes)?))
    }

    /// Where the rows go in wasm memory.
    pub fn address(&mut self) -> usize {
        self.0.as_mut_ptr() as usize
    }
}

impl Rows {
    pub(crate) fn pixels(&self) -> Pixels<'_> {
        Pixels::packed(&self.0)
    }
}

/// A GIF being written. It is empty once finished.
#[wasm_bindgen]
pub struct Gif(Option<GifEncoder>);

#[wasm_bindgen]
impl Gif {
    /// Without `plays`, it plays for ever.
    #[wasm_bindgen(constructor)]
    pub fn new(width: usize, height: usize, plays: Option<u32>, dither: bool) -> Thrown<Gif> {
        let options = GifOptions { plays: plays.map_or(Plays::Forever, Plays::Times), dither };
        Ok(Self(Some(GifEncoder::new(width, height, options)?)))
    }

    /// Adds indices if there is a palette, and otherwise RGBA.
    pub fn add(&mut self, frame: &Rows, palette: Option<Vec<u8>>, delay_ms: f64) -> Thrown<()> {
        let encoder = self.0.as_mut().ok_or_else(finished)?;
        match palette {
            Some(palette) => encoder.add_indexed_frame(frame.pixels(), &palette, delay_ms)?,
            None => encoder.add_frame(frame.pixels(), delay_ms)?,
        }
        Ok(())
    }

    /// The file. An encoder with no frames refuses, and can still be given some.
    pub fn finish(&mut self) -> Thrown<Vec<u8>> {
        self.0.as_ref().ok_or_else(finished)?.check_frames()?;
        Ok(self.0.take().ok_or_else(finished)?.finish()?)
    }
}

fn finished() -> stridelab_base::Error {
    error!(Invalid, "this GifEncoder has finished; make a new one")
}

#[cfg(feature = "full")]
mod full {
    use stridelab_image::{Matrix, Planes, Subsampling, YCbCrOptions};
    use wasm_bindgen::{Clamped, prelude::*};

    use super::Rows;
    use crate::Thrown;

    /// Encodes RGBA rows.
    #[wasm_bindgen]
    pub fn encode_png(image: &Rows, width: usize, height: usize) -> Thrown<Vec<u8>> {
        Ok(stridelab_image::encode_png(image.pixels(), width, height)?)
    }

    /// How to read the planes of a video frame.
    #[wasm_bindgen]
    pub struct VideoFormat(YCbCrOptions);

    #[wasm_bindgen]
    impl VideoFormat {
        /// `subsampling` counts through 4:4:4, 4:2:2, 4:2:0 and 4:4:0.
        #[wasm_bindgen(constructor)]
        pub fn new(width: usize, height: usize, subsampling: usize, bt709: bool, full_range: bool) -> Self {
            let subsampling =
                [Subsampling::S444, Subsampling::S422, Subsampling::S420, Subsampling::S440][subsampling % 4];
            let matrix = if bt709 { Matrix::Bt709 } else { Matrix::Bt601 };
            Self(YCbCrOptions { width, height, subsampling, matrix, full_range })
        }

        /// The width and height of each chroma plane.
        pub fn chroma_size(&self) -> Vec<usize> {
            <[usize; 2]>::from(self.0.subsampling.chroma_size(self.0.width, self.0.height)).into()
        }

        /// Converts a frame.
        pub fn to_rgba(&self, y: &Rows, cb: &Rows, cr: &Rows) -> Thrown<Clamped<Vec<u8>>> {
            let planes = Planes { y: y.pixels(), cb: cb.pixels(), cr: cr.pixels() };
            Ok(Clamped(stridelab_image::ycbcr_to_rgba(planes, self.0)?))
        }
    }
}
