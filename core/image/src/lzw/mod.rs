//! GIF's variant of LZW: codes of up to 12 bits, packed from the low bit. It knows nothing of GIF's blocks.
//!
//! The [`Encoder`] takes rows one at a time, and its bytes do not depend on where they are cut. [`trace`] relies on
//! that: it feeds the same encoder single pixels and reads its state between them.

mod bits;
mod dictionary;
mod photograph;
mod trace;

use stridelab_base::{Result, ensure};

use self::bits::Bits;
use self::dictionary::Dictionary;
pub use self::trace::{Code, Step, Trace, trace};
use crate::{pixels::zeroed, scan};

/// Codes that 12 bits can name.
const CODES: usize = 1 << 12;

/// The least code size that holds every index up to `largest`. GIF allows none under 2.
pub fn code_size_for(largest: u8) -> u8 {
    (u8::BITS - largest.leading_zeros()).max(2) as u8
}

/// The most bytes that this many pixels can take: 12 bits each, and the clear codes.
pub(crate) fn bound(pixels: usize) -> usize {
    pixels + pixels / 2 + pixels / 1024 + 16
}

/// The width of the code that is written while `next` is the first free one.
fn width(next: usize) -> u32 {
    (usize::BITS - (next - 1).leading_zeros()).min(12)
}

/// Compresses palette indices.
pub struct Encoder {
    code_size: u8,
    dictionary: Dictionary,
    /// For each index, the codes of its runs of length 2, 3, 4..., as far as a jump has needed them.
    runs: Vec<Vec<u16>>,
    /// The code of the string matched so far. There is none before the first pixel.
    prefix: Option<u32>,
    /// That string's length where it is known to be a run of `run_index`, and otherwise 0.
    run_length: usize,
    run_index: u8,
    /// The first free code.
    next: usize,
    /// The codes since the last clear, each at the value that `next` had, which fixes its width. Packing them in a
    /// loop of their own keeps the search loop short.
    pending: Box<[u16; CODES + 2]>,
    bits: Bits,
}

impl Encoder {
    /// An encoder for indices of `code_size` bits, from 2 to 8.
    pub fn new(code_size: u8) -> Result<Self> {
        ensure!((2..=8).contains(&code_size), Invalid, "an LZW code size of {code_size} is outside 2 to 8");
        let mut encoder = Self::idle();
        encoder.restart(code_size);
        Ok(encoder)
    }

    /// Takes the next indices. A row with an index that the code size cannot hold is refused whole.
    pub fn push_row(&mut self, row: &[u8]) -> Result<()> {
        let (largest, bits) = (scan::largest(row), self.code_size);
        ensure!(code_size_for(largest) <= bits, Invalid, "index {largest} does not fit an LZW code size of {bits}");
        self.push(row);
        Ok(())
    }

    /// Writes the last string and the end code, and gives the bytes.
    pub fn finish(mut self) -> Vec<u8> {
        self.end();
        self.bits.bytes
    }

    /// An encoder for [`Self::compress`], which keeps its tables from one image to the next.
    pub(crate) fn idle() -> Self {
        Self {
            code_size: 8,
            dictionary: Dictionary::new(),
            runs: vec![Vec::new(); 256],
            prefix: None,
            run_length: 0,
            run_index: 0,
            next: 0,
            pending: zeroed(),
            bits: Bits::default(),
        }
    }

    /// Makes sure that an image of this many pixels will not run out of memory.
    pub(crate) fn reserve(&mut self, pixels: usize) -> Result<()> {
        crate::pixels::reserve(&mut self.bits.bytes, bound(pixels) + 2 * CODES)
    }

    /// Compresses a whole image whose indices are known to fit.
    pub(crate) fn compress(&mut self, code_size: u8, rows: &mut dyn Iterator<Item = &[u8]>) -> &[u8] {
        self.restart(code_size);
        rows.for_each(|row| self.push(row));
        self.end();
        &self.bits.bytes
    }

    fn clear_code(&self) -> u16 {
        1 << self.code_size
    }

    /// The first code after the indices, the clear code and the end code.
    fn first_free(&self) -> usize {
        usize::from(self.clear_code()) + 2
    }

    fn restart(&mut self, code_size: u8) {
        (self.code_size, self.prefix) = (code_size, None);
        self.bits.clear();
        self.bits.write(&[self.clear_code()], width(self.first_free()));
        self.forget();
    }

    fn forget(&mut self) {
        self.dictionary.clear();
        self.runs.iter_mut().for_each(Vec::clear);
        self.next = self.first_free();
    }

    fn push(&mut self, mut row: &[u8]) {
        let mut prefix = match (self.prefix, row) {
            (_, []) => return,
            (Some(prefix), _) => prefix,
            (None, &[first, ref rest @ ..]) => {
                (self.run_index, self.run_length, row) = (first, 1, rest);
                first.into()
            }
        };
        loop {
            if self.run_length > 0 {
                (prefix, row) = self.jump(row);
            }
            if row.is_empty() {
                break;
            }
            (prefix, row) = self.search(prefix, row);
        }
        self.prefix = Some(prefix);
    }

    /// Matches pixel by pixel, until the row ends or a new string starts with a run.
    #[inline(never)]
    fn search<'a>(&mut self, mut prefix: u32, row: &'a [u8]) -> (u32, &'a [u8]) {
        let mut next = self.next;
        self.run_length = 0;
        for (at, &index) in row.iter().enumerate() {
            let vacancy = match self.dictionary.find(prefix, index) {
                Ok(code) => {
                    prefix = code;
                    continue;
                }
                Err(vacancy) => vacancy,
            };
            self.pending[next.min(CODES)] = prefix as u16;
            prefix = index.into();
            if next < CODES {
                self.dictionary.insert(vacancy, next);
                next += 1;
                let ahead = row[at..].first_chunk().map(|&bytes| u64::from_le_bytes(bytes));
                if ahead.is_some_and(|ahead| ahead != ahead.rotate_left(8)) {
                    continue;
                }
                self.next = next;
            } else {
                self.clear_full_table();
            }
            (self.run_index, self.run_length) = (index, 1);
            return (prefix, &row[at + 1..]);
        }
        self.next = next;
        (prefix, &[])
    }

    /// Extends the current run as far as both the row and the dictionary go, without a search for each pixel. The
    /// match is the one that [`Self::search`] would reach.
    fn jump<'a>(&mut self, row: &'a [u8]) -> (u32, &'a [u8]) {
        let index = self.run_index;
        let codes = &mut self.runs[usize::from(index)];
        let mut longest = codes.last().map_or(index.into(), |&code| code.into());
        while let Ok(code) = self.dictionary.find(longest, index) {
            codes.push(code as u16);
            longest = code;
        }
        let room = codes.len() + 1 - self.run_length;
        let taken = scan::run_length(&row[..room.min(row.len())], index);
        self.run_length += taken;
        let code = self.run_length.checked_sub(2).map_or(index.into(), |at| codes[at].into());
        (code, &row[taken..])
    }

    /// Clears as soon as the table is full. Deferring that is legal, but has broken real decoders.
    #[cold]
    fn clear_full_table(&mut self) {
        self.pending[CODES + 1] = self.clear_code();
        self.pack(CODES + 2);
        self.forget();
    }

    fn end(&mut self) {
        self.close(self.clear_code() + 1);
        self.bits.flush();
    }

    /// Writes the string matched so far, and then `last`.
    fn close(&mut self, last: u16) {
        let mut end = self.next;
        for code in [self.prefix.map(|prefix| prefix as u16), Some(last)].into_iter().flatten() {
            self.pending[end] = code;
            end += 1;
        }
        self.pack(end);
    }

    /// Writes the pending codes before `end`, a stretch of one width at a time.
    fn pack(&mut self, end: usize) {
        let mut start = self.first_free();
        while start < end {
            let width = width(start);
            let stop = if width == 12 { end } else { end.min((1 << width) + 1) };
            self.bits.write(&self.pending[start..stop], width);
            start = stop;
        }
    }
}
