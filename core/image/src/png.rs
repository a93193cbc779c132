//! PNG stills. The `png` crate filters and deflates; this feeds it strided rows.

use std::io::Write;

use png::{BitDepth, ColorType, Compression, Encoder, EncodingError};
use stridelab_base::{Result, error};

use crate::pixels::{Pixels, pixel_count};

/// Encodes RGBA pixels without loss. An image that is opaque throughout is stored without its alpha.
pub fn encode_png(image: Pixels<'_>, width: usize, height: usize) -> Result<Vec<u8>> {
    pixel_count(width, height)?;
    let rows = image.rows(4 * width, height)?.map(|row| row.as_chunks::<4>().0);
    let opaque = rows.clone().flatten().all(|pixel| pixel[3] == 255);

    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(if opaque { ColorType::Rgb } else { ColorType::Rgba });
    encoder.set_depth(BitDepth::Eight);
    encoder.set_compression(Compression::Balanced);
    let write = || -> Result<(), EncodingError> {
        let mut writer = encoder.write_header()?;
        let mut stream = writer.stream_writer_with_size(1 << 16)?;
        let mut rgb = Vec::new();
        for row in rows {
            if opaque {
                rgb.clear();
                rgb.extend(row.iter().map(|&[red, green, blue, _]| [red, green, blue]));
            }
            stream.write_all(if opaque { rgb.as_flattened() } else { row.as_flattened() })?;
        }
        stream.finish()?;
        writer.finish()
    };
    write().map_err(|cause| error!(Internal, "the PNG could not be written: {cause}"))?;
    Ok(bytes)
}
