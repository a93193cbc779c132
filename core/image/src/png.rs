//! PNG stills. The `png` crate filters and deflates; this feeds it strided rows.

use std::io::Write;

use png::{BitDepth, ColorType, Compression, Encoder, EncodingError};
use stridelab_base::{Result, error};

use crate::pixels::{Pixels, pixel_count};

/// Encodes RGBA pixels without loss. An image that is opaque throughout is stored without its alpha.
pub fn encode_png(image: Pixels<'_>, width: usize, height: usize) -> Result<Vec<u8>> {
    let pixels = pixel_count(width, height)?;
    let rows = image.rows(4 * width, height)?.map(|row| row.as_chunks::<4>().0);
    let opaque = rows.clone().flatten().all(|pixel| pixel[3] == 255);
    let encode = |compression| {
        let written = write(&mut rows.clone(), [width as u32, height as u32], opaque, compression);
        written.map_err(|cause| error!(Internal, "the PNG could not be written: {cause}"))
    };
    // Searching for matches shrinks a drawing several times over. In a large photograph it is slow and finds little.
    let quick = encode(Compression::Fast)?;
    if quick.len() > pixels.max(1 << 18) * 2 / 3 { Ok(quick) } else { encode(Compression::Balanced) }
}

fn write(
    rows: &mut dyn Iterator<Item = &[[u8; 4]]>,
    [width, height]: [u32; 2],
    opaque: bool,
    compression: Compression,
) -> Result<Vec<u8>, EncodingError> {
    let (mut bytes, mut rgb) = (Vec::new(), Vec::new());
    let mut encoder = Encoder::new(&mut bytes, width, height);
    encoder.set_color(if opaque { ColorType::Rgb } else { ColorType::Rgba });
    encoder.set_depth(BitDepth::Eight);
    encoder.set_compression(compression);
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer_with_size(1 << 16)?;
    for row in rows {
        if opaque {
            rgb.clear();
            rgb.extend(row.iter().map(|&[red, green, blue, _]| [red, green, blue]));
        }
        stream.write_all(if opaque { rgb.as_flattened() } else { row.as_flattened() })?;
    }
    stream.finish()?;
    writer.finish()?;
    Ok(bytes)
}
