//! GIF and PNG encoding from strided pixels.
//!
//! An image is [`Pixels`]: rows that lie one stride apart in a buffer, so a crop is a view and not a copy.
//! [`GifEncoder`] writes animations over [`lzw`], [`encode_png`] writes stills, and [`ycbcr_to_rgba`] turns the planes
//! of a video frame into something that either takes.
//!
//! ```
//! use stridelab_image::{GifEncoder, GifOptions, Pixels};
//!
//! let mut gif = GifEncoder::new(2, 1, GifOptions::default())?;
//! gif.add_frame(Pixels::packed(&[255, 0, 0, 255, 0, 0, 255, 255]), 100.0)?;
//! gif.add_indexed_frame(Pixels::packed(&[1, 0]), &[255, 0, 0, 0, 0, 255], 100.0)?;
//! assert!(gif.finish()?.starts_with(b"GIF89a"));
//! # Ok::<(), stridelab_base::Error>(())
//! ```
#![forbid(unsafe_code)]

mod gif;
pub mod lzw;
mod palette;
mod pixels;
mod planes;
mod png;
mod scan;
mod ycbcr;

pub use self::gif::{GifEncoder, GifOptions, Plays, encode_indexed_gif};
pub use self::pixels::{Pixels, Placement, Rows, pixel_count, zeroed_bytes};
pub use self::planes::{planes_to_rgba, rgba_to_planes, shade};
pub use self::png::encode_png;
pub use self::ycbcr::{Matrix, Planes, Subsampling, YCbCrOptions, ycbcr_to_rgba};
