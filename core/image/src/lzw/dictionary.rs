//! The strings that have codes. A string is a shorter string's code, its prefix, and one more byte.

use std::hint::select_unpredictable;

/// Eight slots for each code keep most searches to one probe.
const SLOTS: usize = 1 << 15;

/// A flat hash table. A slot is 0, or holds a prefix, a byte and their code in 12, 8 and 12 bits.
pub(super) struct Dictionary(Box<[u32; SLOTS]>);

/// Where a missing string belongs.
pub(super) struct Vacancy {
    slot: usize,
    key: u32,
}

/// Each search waits for the one before to give its prefix, so only the byte goes through the multiply.
#[inline(always)]
fn home(prefix: u32, byte: u8) -> usize {
    (prefix ^ u32::from(byte).wrapping_mul(0x9e37_79b1) >> 17) as usize
}

impl Dictionary {
    pub fn new() -> Self {
        Self(crate::pixels::zeroed())
    }

    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    /// The code of `prefix` followed by `byte`.
    #[inline(always)]
    pub fn find(&self, prefix: u32, byte: u8) -> Result<u32, Vacancy> {
        let key = prefix << 8 | u32::from(byte);
        let mut slot = home(prefix, byte);
        loop {
            slot %= SLOTS;
            match self.0[slot] {
                0 => return Err(Vacancy { slot, key }),
                entry if entry >> 12 == key => return Ok(entry & 0xfff),
                _ => slot += 4099,
            }
        }
    }

    /// Looks in the string's first slot alone, and puts `code` there if it holds another string or none. That loses a
    /// few strings, and needs no branch. Gives whether it was found, and the code if so.
    #[inline(always)]
    pub fn find_or_replace(&mut self, prefix: u32, byte: u8, code: usize) -> (bool, u32) {
        let (slot, key) = (&mut self.0[home(prefix, byte) % SLOTS], (prefix << 8 | u32::from(byte)) << 12);
        let entry = *slot;
        let found = entry.wrapping_sub(key + 1) < 0xfff;
        *slot = select_unpredictable(found, entry, key | code as u32);
        (found, entry & 0xfff)
    }

    #[inline(always)]
    pub fn insert(&mut self, vacancy: Vacancy, code: usize) {
        self.0[vacancy.slot] = vacancy.key << 12 | code as u32;
    }
}
