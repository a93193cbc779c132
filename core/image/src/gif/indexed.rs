//! Frames that come as palette indices.

use stridelab_base::{Result, ensure};

use crate::palette::{CLEAR, Colour, opaque};
use crate::pixels::{Pixels, Rect, Rows};
use crate::scan;

/// A frame whose every index is in its palette.
pub(super) struct Indexed<'a> {
    pub rect: Rect,
    pub rows: Rows<'a>,
    pub colours: Vec<Colour>,
    /// The largest index that it uses.
    pub largest: u8,
}

impl<'a> Indexed<'a> {
    pub fn check(frame: Pixels<'a>, palette: &[u8], rect: Rect) -> Result<Self> {
        let (triples, rest) = palette.as_chunks::<3>();
        let (count, len) = (triples.len(), palette.len());
        ensure!(rest.is_empty(), Invalid, "a palette of {len} bytes is not a whole number of RGB triples");
        ensure!((1..=256).contains(&count), Invalid, "a palette has 1 to 256 colours, not {count}");
        let rows = frame.rows(rect.width(), rect.height())?;
        let mut largest = 0;
        for (y, row) in rows.clone().enumerate() {
            largest = largest.max(scan::largest(row));
            let inside = usize::from(largest) < count;
            ensure!(inside, Invalid, "index {largest} in row {y} is outside a palette of {count} colours");
        }
        Ok(Self { rect, rows, colours: triples.iter().map(|&triple| opaque(triple)).collect(), largest })
    }
}

/// Turns a row of indices into colours.
pub(super) fn decode_indexed(colours: &[Colour]) -> impl Fn(&[u8], &mut [Colour]) + use<> {
    let mut table = [CLEAR; 256];
    table[..colours.len()].copy_from_slice(colours);
    move |indices, row| row.iter_mut().zip(indices).for_each(|(colour, &index)| *colour = table[usize::from(index)])
}
