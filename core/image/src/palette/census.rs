//! Numbers the colours of some pixels, so that later work is done once for each colour and not for each pixel.

use std::ops::{BitAnd, BitOr, Shr};

use fearless_simd::{Level, dispatch, prelude::*, u32x4, u32x8};

use super::{CLEAR, Colour, hash};
use crate::{pixels::zeroed, scan};

/// Bits of the hash table for exact colours.
const HASH_BITS: u32 = 15;

/// Cells of six bits a channel.
pub(super) const CELLS: usize = 1 << 18;

/// The cell of a colour, or of each in a vector.
#[inline(always)]
pub(super) fn cells<T>(colour: T) -> T
where
    T: Copy + Shr<u32, Output = T> + BitAnd<u32, Output = T> + BitOr<Output = T>,
{
    (colour >> 2 & 0x3f) | (colour >> 4 & 0xfc0) | (colour >> 6 & 0x3_f000)
}

/// A slot that has no id yet.
const EMPTY: u16 = u16::MAX;

/// How finely colours are told apart.
#[derive(Clone, Copy)]
pub(crate) enum Grain {
    /// Each from every other, up to `most` of them, which is no more than 4,096.
    Exact { most: u16 },
    /// By the top `bits` bits of each channel, no more than 6, up to 32,768 cells.
    Cells { bits: u32 },
}

/// The colours met so far. A colour's id is its place in the order of meeting, and [`CLEAR`] is always 0.
pub(crate) struct Census {
    grain: Grain,
    /// The first colour met with each id.
    colours: Vec<Colour>,
    /// Ids, by hash or by cell. The last is 0, for pixels that are left out.
    slots: Box<[u16; CELLS + 1]>,
}

/// There are more colours than the grain allows.
pub(crate) struct TooMany;

impl Census {
    pub fn new() -> Self {
        Self { grain: Grain::Exact { most: 0 }, colours: Vec::new(), slots: zeroed() }
    }

    pub fn start(&mut self, grain: Grain) {
        self.grain = grain;
        self.colours.clear();
        self.colours.push(CLEAR);
        let used = if self.is_exact() { 1 << HASH_BITS } else { CELLS };
        self.slots[..used].fill(EMPTY);
    }

    /// A colour for each id.
    pub fn colours(&self) -> &[Colour] {
        &self.colours
    }

    /// Whether every id stands for one colour.
    pub fn is_exact(&self) -> bool {
        matches!(self.grain, Grain::Exact { .. })
    }

    /// Writes each pixel's id, or 0 where the pixel equals the one `under` it. No pixel is clear over an opaque one.
    pub fn take_row(&mut self, pixels: &[Colour], under: &[Colour], ids: &mut [u16]) -> Result<(), TooMany> {
        let ((groups, rest), (groups_under, rest_under)) = (pixels.as_chunks(), under.as_chunks());
        let (group_ids, rest_ids) = ids.as_chunks_mut();
        self.take_groups(groups, groups_under, group_ids)?;
        let (mut last, mut last_under, mut last_ids) = ([CLEAR; 8], [CLEAR; 8], [[0; 8]]);
        last[..rest.len()].copy_from_slice(rest);
        last_under[..rest.len()].copy_from_slice(rest_under);
        self.take_groups(&[last], &[last_under], &mut last_ids)?;
        rest_ids.copy_from_slice(&last_ids[0][..rest.len()]);
        Ok(())
    }

    #[inline(never)]
    fn take_groups(
        &mut self,
        pixels: &[[Colour; 8]],
        under: &[[Colour; 8]],
        ids: &mut [[u16; 8]],
    ) -> Result<(), TooMany> {
        dispatch!(Level::new(), simd => {
            for ((group, under), ids) in pixels.iter().zip(under).zip(ids) {
                if scan::same(simd, group, under) {
                    *ids = [0; 8];
                } else if let Grain::Cells { bits } = self.grain {
                    self.take_cells(simd, bits, group, under, ids)?;
                } else if scan::same(simd, group, &[group[0]; 8]) && scan::same(simd, under, &[under[0]; 8]) {
                    *ids = [self.exact_id(group[0])?; 8];
                } else {
                    self.take_exact(simd, group, under, ids)?;
                }
            }
            Ok(())
        })
    }

    /// In a photograph, which pixels match the ones under them is unpredictable, so this does not branch on it.
    #[inline(always)]
    fn take_cells<S: Simd>(
        &mut self,
        simd: S,
        bits: u32,
        group: &[Colour; 8],
        under: &[Colour; 8],
        ids: &mut [u16; 8],
    ) -> Result<(), TooMany> {
        let mut slots = [0; 8];
        for half in [0..4, 4..8] {
            let pixels = u32x4::from_slice(simd, &group[half.clone()]);
            let cells = cells(pixels & (0x01_0101 * (0xff00 >> bits & 0xff)));
            let left_out = pixels.simd_eq(u32x4::from_slice(simd, &under[half.clone()]));
            left_out.select(u32x4::splat(simd, CELLS as u32), cells).store_slice(&mut slots[half]);
        }
        for at in 0..8 {
            let slot = slots[at] as usize;
            ids[at] = match self.slots[slot] {
                EMPTY => self.add(group[at], slot)?,
                id => id,
            };
        }
        Ok(())
    }

    /// Looks up a changed pixel in place of each unchanged one, for the same reason. There must be one.
    #[inline(always)]
    fn take_exact<S: Simd>(
        &mut self,
        simd: S,
        group: &[Colour; 8],
        under: &[Colour; 8],
        ids: &mut [u16; 8],
    ) -> Result<(), TooMany> {
        let pixels = u32x8::load_array_ref(simd, group);
        let left_out = pixels.simd_eq(u32x8::load_array_ref(simd, under));
        let changed = group[left_out.to_bitmask().trailing_ones() as usize % 8];
        let mut found = left_out.select(u32x8::splat(simd, changed), pixels).to_array();
        for colour in &mut found {
            *colour = self.exact_id(*colour)?.into();
        }
        let (low, high) = left_out.select(u32x8::splat(simd, 0), u32x8::load_array(simd, found)).split();
        low.relaxed_narrow(high).store_array(ids);
        Ok(())
    }

    #[inline(always)]
    fn exact_id(&mut self, colour: Colour) -> Result<u16, TooMany> {
        let mut slot = hash(colour, HASH_BITS);
        loop {
            match self.slots[slot] {
                EMPTY => return self.add(colour, slot),
                id if self.colours[usize::from(id)] == colour => return Ok(id),
                _ => slot = (slot + 1) % (1 << HASH_BITS),
            }
        }
    }

    #[cold]
    fn add(&mut self, colour: Colour, slot: usize) -> Result<u16, TooMany> {
        let most = if let Grain::Exact { most } = self.grain { most } else { 1 << 15 };
        let id = self.colours.len() as u16;
        if id > most {
            return Err(TooMany);
        }
        self.colours.push(colour);
        self.slots[slot] = id;
        Ok(id)
    }
}
