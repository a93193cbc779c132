//! The bytes of a GIF89a file. Section numbers are the specification's.

use stridelab_base::Result;

use super::Plays;
use crate::palette::{Colour, channels};
use crate::pixels::{Rect, reserve};

/// The longest delay that one image can state, in hundredths of a second.
const LONGEST_DELAY: u64 = u16::MAX as u64;

/// The most bytes that an image takes beside its codes and its colour table.
const IMAGE_OVERHEAD: usize = 21;

/// The most bytes that a colour table takes.
const TABLE_BYTES: usize = 3 * 256;

/// One compressed image, and how it is shown.
#[derive(Default)]
pub(super) struct Image {
    pub rect: Rect,
    /// Its own colour table, if it does not use the global one.
    pub local: Option<Vec<Colour>>,
    /// An index that none of its colours has. An image of 256 colours has none.
    pub spare: Option<u8>,
    /// Whether the spare index is declared to be transparent.
    pub transparent: bool,
    /// Whether `rect` is cleared before the next image is drawn.
    pub dispose: bool,
    pub microseconds: u64,
    pub code_size: u8,
    pub codes: Vec<u8>,
}

impl Image {
    /// The most bytes that an image with this many bytes of codes takes.
    pub fn bound(code_bytes: usize) -> usize {
        IMAGE_OVERHEAD + TABLE_BYTES + code_bytes + code_bytes / 255
    }

    /// The most bytes that it takes to hold an image on screen for this long.
    pub fn delay_bound(microseconds: u64) -> u64 {
        (microseconds / (LONGEST_DELAY * 10_000) + 1) * (IMAGE_OVERHEAD as u64 + 3)
    }

    /// An image that changes nothing: a clear code, one transparent pixel and an end code.
    fn blank() -> Self {
        let codes = vec![0x44, 0x01];
        Self { rect: Rect::sized(1, 1), spare: Some(0), transparent: true, code_size: 2, codes, ..Self::default() }
    }

    fn transparent_index(&self) -> Option<u8> {
        self.spare.filter(|_| self.transparent)
    }

    /// The entries that its colour table needs for the transparent index to be one of them.
    fn least_entries(&self) -> usize {
        self.transparent_index().map_or(0, |index| usize::from(index) + 1)
    }

    fn len(&self) -> usize {
        Self::bound(self.codes.len()) - if self.local.is_some() { 0 } else { TABLE_BYTES }
    }

    fn write(&self, out: &mut Vec<u8>, delay: u64, dispose: bool) {
        // 23: graphic control extension. Disposal 1 leaves the image, and 2 clears it.
        let transparent = self.transparent_index();
        out.extend([0x21, 0xf9, 4, if dispose { 2 << 2 } else { 1 << 2 } | u8::from(transparent.is_some())]);
        write_words(out, &[delay as usize]);
        out.extend([transparent.unwrap_or(0), 0]);

        // 20: image descriptor.
        out.push(0x2c);
        write_words(out, &[self.rect.left, self.rect.top, self.rect.width(), self.rect.height()]);
        match &self.local {
            Some(colours) => {
                let bits = table_bits(colours.len().max(self.least_entries()));
                out.push(0x80 | (bits - 1));
                write_table(out, colours, bits);
            }
            None => out.push(0),
        }

        // 22: table-based image data.
        out.push(self.code_size);
        for block in self.codes.chunks(255) {
            out.push(block.len() as u8);
            out.extend_from_slice(block);
        }
        out.push(0);
    }
}

/// Writes the whole file.
pub(super) fn write(screen: Rect, plays: Plays, global: &[Colour], images: &[Image]) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    let image_bytes = images.iter().map(|image| {
        let repeated = image.dispose && image.microseconds >= LONGEST_DELAY * 10_000;
        (image.len() << u32::from(repeated)).saturating_add(Image::delay_bound(image.microseconds) as usize)
    });
    reserve(&mut out, image_bytes.fold(Image::bound(16), usize::saturating_add))?;

    // 17 to 19: header, logical screen descriptor and global colour table.
    out.extend(b"GIF89a");
    write_words(&mut out, &[screen.width(), screen.height()]);
    let users = images.iter().filter(|image| image.local.is_none());
    let bits = table_bits(users.map(Image::least_entries).fold(global.len(), usize::max));
    out.extend([0xf0 | (bits - 1), 0, 0]);
    write_table(&mut out, global, bits);

    // Netscape's extension counts the plays after the first, and 0 means for ever.
    let repeats = match plays {
        Plays::Forever => Some(0),
        Plays::Times(1) => None,
        Plays::Times(times) => Some(times as usize - 1),
    };
    if let Some(repeats) = repeats {
        out.extend(b"\x21\xff\x0bNETSCAPE2.0\x03\x01");
        write_words(&mut out, &[repeats]);
        out.push(0);
    }

    // Rounding the time at which each image ends, not its delay, keeps the total.
    let (mut microseconds, mut written, blank) = (0, 0, Image::blank());
    for image in images {
        microseconds += image.microseconds;
        let mut delay = (microseconds + 5_000) / 10_000 - written;
        written += delay;
        // A long delay is shared evenly with blank images. Only the image itself can dispose of its rectangle.
        let parts = delay.div_ceil(LONGEST_DELAY);
        for left in (1..=parts).rev() {
            let (share, dispose) = (delay / left, image.dispose && left == 1);
            if left == parts || dispose { image } else { &blank }.write(&mut out, share, dispose);
            delay -= share;
        }
    }
    out.push(0x3b);
    Ok(out)
}

fn write_words(out: &mut Vec<u8>, words: &[usize]) {
    out.extend(words.iter().flat_map(|&word| (word as u16).to_le_bytes()));
}

/// A table has 2, 4, 8... entries.
fn table_bits(entries: usize) -> u8 {
    entries.max(2).next_power_of_two().ilog2() as u8
}

fn write_table(out: &mut Vec<u8>, colours: &[Colour], bits: u8) {
    let end = out.len() + (3 << bits);
    out.extend(colours.iter().flat_map(|&colour| channels(colour)));
    out.resize(end, 0);
}
