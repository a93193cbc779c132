//! Packs codes into bytes, from the low bit.

/// Bytes, and the fewer than 8 bits that do not yet fill one.
#[derive(Default)]
pub(super) struct Bits {
    pub bytes: Vec<u8>,
    spare: u64,
    count: u32,
}

impl Bits {
    pub fn clear(&mut self) {
        self.bytes.clear();
        (self.spare, self.count) = (0, 0);
    }

    pub fn write(&mut self, codes: &[u16], width: u32) {
        let (mut at, mut spare, mut count) = (self.bytes.len(), self.spare, self.count);
        self.bytes.resize(at + codes.len() * 3 / 2 + 10, 0);
        let bytes = self.bytes.as_mut_slice();
        // Storing all 8 bytes and moving on by the full ones needs no branch.
        let mut put = |value: u64, width: u32| {
            spare |= value << count;
            count += width;
            bytes[at..at + 8].copy_from_slice(&spare.to_le_bytes());
            at += count as usize / 8;
            spare >>= count & !7;
            count &= 7;
        };
        let (fours, rest) = codes.as_chunks::<4>();
        for &[a, b, c, d] in fours {
            let pair = |low: u16, high: u16| u64::from(low) | u64::from(high) << width;
            put(pair(a, b) | pair(c, d) << (2 * width), 4 * width);
        }
        for &code in rest {
            put(code.into(), width);
        }
        self.bytes.truncate(at);
        (self.spare, self.count) = (spare, count);
    }

    /// Writes all the bits of `other`.
    pub fn append(&mut self, other: &Self) {
        let (count, mut spare) = (self.count, self.spare);
        let (words, rest) = other.bytes.as_chunks::<7>();
        let start = self.bytes.len();
        self.bytes.resize(start + 7 * words.len(), 0);
        for (out, &[a, b, c, d, e, f, g]) in self.bytes[start..].as_chunks_mut::<7>().0.iter_mut().zip(words) {
            spare |= u64::from_le_bytes([a, b, c, d, e, f, g, 0]) << count;
            out.copy_from_slice(&spare.to_le_bytes()[..7]);
            spare >>= 56;
        }
        self.spare = spare;
        rest.iter().for_each(|&byte| self.write(&[byte.into()], 8));
        self.write(&[other.spare as u16], other.count);
    }

    pub fn flush(&mut self) {
        if self.count > 0 {
            self.bytes.push(self.spare as u8);
        }
    }
}
