//! From colours to at most 256 of them.
//!
//! A [`Census`] numbers the colours of some pixels. If there are too many, a [`Quantiser`] chooses stand-ins, and
//! a [`Lookup`] applies them to later frames. A [`Palette`] is the result: a table that can also be searched.

mod census;
mod cluster;
mod lookup;
mod nearest;
mod quantiser;

pub(crate) use self::census::{Census, Grain};
pub(crate) use self::lookup::Lookup;
pub(crate) use self::quantiser::Quantiser;

/// Red in the low byte, then green, blue and an alpha of 255; or [`CLEAR`].
pub(crate) type Colour = u32;

/// The one transparent colour. Opaque black differs from it in alpha.
pub(crate) const CLEAR: Colour = 0;

/// The alpha bits of every other colour.
pub(crate) const OPAQUE: Colour = 0xff00_0000;

pub(crate) fn opaque([red, green, blue]: [u8; 3]) -> Colour {
    u32::from_le_bytes([red, green, blue, 255])
}

pub(crate) fn channels(colour: Colour) -> [u8; 3] {
    let [red, green, blue, _] = colour.to_le_bytes();
    [red, green, blue]
}

/// The top `bits` bits of a multiplicative hash.
#[inline(always)]
fn hash(colour: Colour, bits: u32) -> usize {
    (colour.wrapping_mul(0x9e37_79b1) >> (32 - bits)) as usize
}

/// Up to 256 colours.
#[derive(Clone)]
pub(crate) struct Palette {
    colours: Vec<Colour>,
    /// A hash table of one more than each colour's index.
    slots: [u16; 1 << Self::BITS],
}

impl Palette {
    const BITS: u32 = 11;

    pub fn new(colours: &[Colour]) -> Self {
        let mut palette = Self { colours: Vec::new(), slots: [0; _] };
        colours.iter().for_each(|&colour| _ = palette.push(colour));
        palette
    }

    pub fn colours(&self) -> &[Colour] {
        &self.colours
    }

    /// Appends a colour, for which there must be room, and gives its index.
    pub fn push(&mut self, colour: Colour) -> u8 {
        self.colours.push(colour);
        self.slots[self.slot(colour)] = self.colours.len() as u16;
        (self.colours.len() - 1) as u8
    }

    #[inline]
    pub fn find(&self, colour: Colour) -> Option<u8> {
        self.slots[self.slot(colour)].checked_sub(1).map(|index| index as u8)
    }

    /// The slot that holds the colour, or the empty one where it belongs.
    #[inline]
    fn slot(&self, colour: Colour) -> usize {
        let mut slot = hash(colour, Self::BITS);
        while self.slots[slot] != 0 && self.colours[usize::from(self.slots[slot]) - 1] != colour {
            slot = (slot + 1) % self.slots.len();
        }
        slot
    }
}
