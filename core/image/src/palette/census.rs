//! Numbers the colours of some pixels, so that later work is done once for each colour and not for each pixel.

use fearless_simd::{Level, dispatch};

use super::{CLEAR, Colour, OPAQUE, hash};
use crate::{pixels::zeroed, scan};

const BITS: u32 = 17;

/// The colours met so far. A colour's id is its place in the order of meeting, and [`CLEAR`] is always 0.
pub(crate) struct Census {
    /// The bits that tell colours apart. Fewer bits put neighbours in one cell.
    mask: Colour,
    most: usize,
    /// The first colour met in each cell.
    colours: Vec<Colour>,
    /// A hash table of ids, where 0 is an empty slot.
    slots: Box<[u16; 1 << BITS]>,
}

/// There are more colours than the census was started for.
pub(crate) struct TooMany;

impl Census {
    pub fn new() -> Self {
        Self { mask: 0, most: 0, colours: Vec::new(), slots: zeroed() }
    }

    /// Starts again, telling up to `most` opaque colours apart by the top `bits` bits of each channel.
    pub fn start(&mut self, bits: u32, most: u16) {
        self.mask = OPAQUE | (0x01_0101 * (0xff00 >> bits & 0xff));
        self.most = most.into();
        self.colours.clear();
        self.colours.push(CLEAR);
        self.slots.fill(0);
    }

    /// A colour for each id.
    pub fn colours(&self) -> &[Colour] {
        &self.colours
    }

    /// Whether every id stands for one colour.
    pub fn is_exact(&self) -> bool {
        self.mask == Colour::MAX
    }

    /// Writes each pixel's id, or 0 where the pixel equals the one `under` it. No pixel is clear over an opaque one.
    pub fn take_row(&mut self, pixels: &[Colour], under: &[Colour], ids: &mut [u16]) -> Result<(), TooMany> {
        let ((groups, rest), (groups_under, rest_under)) = (pixels.as_chunks::<8>(), under.as_chunks::<8>());
        let (group_ids, rest_ids) = ids.as_chunks_mut::<8>();
        dispatch!(Level::new(), simd => {
            for ((group, under), ids) in groups.iter().zip(groups_under).zip(group_ids) {
                if scan::same(simd, group, under) {
                    *ids = [0; 8];
                } else if scan::same(simd, group, &[group[0]; 8]) && scan::same(simd, under, &[under[0]; 8]) {
                    *ids = [self.id(group[0])?; 8];
                } else {
                    self.take_each(group, under, ids)?;
                }
            }
            self.take_each(rest, rest_under, rest_ids)
        })
    }

    #[inline(always)]
    fn take_each(&mut self, pixels: &[Colour], under: &[Colour], ids: &mut [u16]) -> Result<(), TooMany> {
        for ((&pixel, &under), id) in pixels.iter().zip(under).zip(ids) {
            *id = if pixel == under { 0 } else { self.id(pixel)? };
        }
        Ok(())
    }

    #[inline(always)]
    fn id(&mut self, colour: Colour) -> Result<u16, TooMany> {
        let mut slot = hash(colour & self.mask, BITS);
        loop {
            match self.slots[slot] {
                0 => return self.add(colour, slot),
                id if (self.colours[usize::from(id)] ^ colour) & self.mask == 0 => return Ok(id),
                _ => slot = (slot + 1) % self.slots.len(),
            }
        }
    }

    #[inline(never)]
    fn add(&mut self, colour: Colour, slot: usize) -> Result<u16, TooMany> {
        let id = self.colours.len();
        if id > self.most {
            return Err(TooMany);
        }
        self.colours.push(colour);
        self.slots[slot] = id as u16;
        Ok(id as u16)
    }
}
