//! Searches along a row, a vector at a time.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x64, u32x4, u32x16};

/// The largest of the bytes, or 0 if there are none.
pub(crate) fn largest(bytes: &[u8]) -> u8 {
    let (vectors, rest) = bytes.as_chunks::<16>();
    let most = dispatch!(Level::new(), simd => {
        let mut most = u8x16::splat(simd, 0);
        for vector in vectors {
            most = most.max(u8x16::load_array_ref(simd, vector));
        }
        most.reduce_max()
    });
    rest.iter().fold(most, |most, &byte| most.max(byte))
}

/// How many of the first bytes equal `byte`.
#[inline]
pub(crate) fn run_length(bytes: &[u8], byte: u8) -> usize {
    let (vectors, rest) = bytes.as_chunks::<16>();
    dispatch!(Level::new(), simd => {
        for (at, vector) in vectors.iter().enumerate() {
            let same = u8x16::load_array_ref(simd, vector).simd_eq(byte).to_bitmask();
            if same != 0xffff {
                return at * 16 + same.trailing_ones() as usize;
            }
        }
        vectors.len() * 16 + rest.iter().take_while(|&&other| other == byte).count()
    })
}

/// A bit for each of the first 64 bytes, set where it equals `byte`.
#[inline]
pub(crate) fn positions(bytes: &[u8], byte: u8) -> u64 {
    match bytes.first_chunk() {
        Some(bytes) => dispatch!(Level::new(), simd => u8x64::load_array_ref(simd, bytes).simd_eq(byte).to_bitmask()),
        None => bytes.iter().rfold(0, |bits, &other| bits << 1 | u64::from(other == byte)),
    }
}

/// A bit for each of up to 32 pixels, set where the two rows are equal.
#[inline]
pub(crate) fn matches(a: &[u32], b: &[u32]) -> u64 {
    if a.len() < 32 {
        return a.iter().zip(b).rfold(0, |bits, (a, b)| bits << 1 | u64::from(a == b));
    }
    dispatch!(Level::new(), simd => {
        let low = u32x16::from_slice(simd, &a[..16]).simd_eq(u32x16::from_slice(simd, &b[..16]));
        let high = u32x16::from_slice(simd, &a[16..32]).simd_eq(u32x16::from_slice(simd, &b[16..32]));
        low.to_bitmask() | high.to_bitmask() << 16
    })
}

/// Whether two groups of pixels are equal.
#[inline(always)]
pub(crate) fn same<S: Simd>(simd: S, a: &[u32; 8], b: &[u32; 8]) -> bool {
    let low = u32x4::from_slice(simd, &a[..4]).simd_eq(u32x4::from_slice(simd, &b[..4]));
    let high = u32x4::from_slice(simd, &a[4..]).simd_eq(u32x4::from_slice(simd, &b[4..]));
    (low & high).all_true()
}

/// From the first pixel at which two rows of one length differ to just past the last, if they differ at all.
pub(crate) fn difference(a: &[u32], b: &[u32]) -> Option<Range<usize>> {
    let (leading, trailing) = dispatch!(Level::new(), simd => {
        let groups = a.as_chunks().0.iter().zip(b.as_chunks().0);
        let leading = 8 * groups.take_while(|(a, b)| same(simd, a, b)).count();
        let groups = a[leading..].as_rchunks().1.iter().zip(b[leading..].as_rchunks().1).rev();
        (leading, 8 * groups.take_while(|(a, b)| same(simd, a, b)).count())
    });
    let mut differing = (leading..a.len() - trailing).filter(|&x| a[x] != b[x]);
    let first = differing.next()?;
    Some(first..differing.next_back().unwrap_or(first) + 1)
}
