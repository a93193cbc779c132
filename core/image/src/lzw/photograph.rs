//! A quicker way through quantised photographs, for about 2% more bytes.
//!
//! In a photograph, whether a string goes on is a toss-up that the processor cannot predict. Without the branch, each
//! pixel waits for the load before it. So two halves of the image go through two encoders in one loop, and the second
//! stream follows a clear code at the end of the first.

use std::hint::select_unpredictable;

use super::{CODES, Encoder, dictionary::Dictionary};
use crate::scan;

/// Pixels between looks at whether the image has turned flat, where jumping over runs is quicker.
const STRETCH: usize = 256;

impl Encoder {
    /// As [`Self::compress`], with the help of a `second` encoder.
    pub(crate) fn compress_photograph(&mut self, second: &mut Self, code_size: u8, indices: &[u8]) -> &[u8] {
        let (mut upper, mut lower) = indices.split_at(indices.len() / 2);
        self.restart(code_size);
        second.restart(code_size);
        second.bits.clear();
        while !upper.is_empty() && !lower.is_empty() {
            match (self.busy_stretch(upper), second.busy_stretch(lower)) {
                (0, _) => upper = self.push_some(upper),
                (_, 0) => lower = second.push_some(lower),
                (a, b) => {
                    let len = a.min(b);
                    skim(self, &upper[..len], second, &lower[..len]);
                    (upper, lower) = (&upper[len..], &lower[len..]);
                }
            }
        }
        self.push(upper);
        second.push(lower);
        self.close(self.clear_code());
        second.close(second.clear_code() + 1);
        self.bits.append(&second.bits);
        self.bits.flush();
        &self.bits.bytes
    }

    /// How many of these pixels to skim: so few that the table has room even if each starts a new string.
    fn busy_stretch(&self, indices: &[u8]) -> usize {
        let len = (CODES - self.next).min(STRETCH).min(indices.len());
        let busy = self.prefix.is_some() && len >= 32 && scan::run_length(&indices[..32], indices[0]) < 32;
        if busy { len } else { 0 }
    }

    fn push_some<'a>(&mut self, indices: &'a [u8]) -> &'a [u8] {
        let (some, rest) = indices.split_at(scan::run_length(indices, indices[0]).max(32).min(indices.len()));
        self.push(some);
        rest
    }
}

/// What the loop keeps of an encoder.
struct Lane<'a> {
    dictionary: &'a mut Dictionary,
    pending: &'a mut [u16; CODES + 2],
    prefix: u32,
    next: usize,
}

impl<'a> Lane<'a> {
    #[inline(always)]
    fn new(encoder: &'a mut Encoder) -> Self {
        let (prefix, next) = (encoder.prefix.unwrap_or_default(), encoder.next);
        encoder.run_length = 0;
        Self { dictionary: &mut encoder.dictionary, pending: &mut encoder.pending, prefix, next }
    }

    #[inline(always)]
    fn step(&mut self, index: u8) {
        let (found, code) = self.dictionary.find_or_replace(self.prefix, index, self.next);
        self.pending[self.next % CODES] = self.prefix as u16;
        self.next += usize::from(!found);
        self.prefix = select_unpredictable(found, code, index.into());
    }
}

#[inline(never)]
fn skim(first: &mut Encoder, upper: &[u8], second: &mut Encoder, lower: &[u8]) {
    let (mut a, mut b) = (Lane::new(first), Lane::new(second));
    for (&above, &below) in upper.iter().zip(lower) {
        a.step(above);
        b.step(below);
    }
    (first.prefix, first.next, second.prefix, second.next) = (Some(a.prefix), a.next, Some(b.prefix), b.next);
}
