//! Evenly spaced vectors of a slice, behind one bounds check. This is the crate's only `unsafe` code.
//!
//! The optimiser cannot see that the first and the last of some evenly spaced indices vouch for those between, and a
//! check on each makes a load five to eight instructions in place of two.
#![expect(
    unsafe_code,
    reason = "the checks that it saves are most of a transform's or a depthwise tile's instructions"
)]

use fearless_simd::prelude::*;

use crate::simd::{Lane, Vector, load, splat};

/// Whether `count` runs of `len` elements, `step` apart from `first` on, lie within `size` elements.
#[inline(always)]
fn fits(size: usize, first: usize, step: usize, count: usize, len: usize) -> bool {
    let reach = step.saturating_mul(count.saturating_sub(1)).saturating_add(len);
    size.checked_sub(reach).is_some_and(|last| first <= last)
}

/// Some items of a slice, a step apart.
pub struct Spaced<'a, U> {
    /// Invariant: `(count - 1) * step` is an index into this, unless `count` is 0.
    items: &'a [U],
    step: usize,
    count: usize,
}

impl<'a, U> Spaced<'a, U> {
    /// `count` of them from `first` on, if they all exist.
    #[inline(always)]
    pub fn new(items: &'a [U], first: usize, step: usize, count: usize) -> Option<Self> {
        fits(items.len(), first, step, count, 1).then(|| Self { items: &items[first..], step, count })
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &'a U {
        assert!(index < self.count);
        // SAFETY: `index * step` is at most `(count - 1) * step`, which the invariant puts within `items`.
        unsafe { self.items.get_unchecked(index * self.step) }
    }
}

/// The `N` vectors that start `step` elements apart, from `first` on. Panics unless they all exist.
#[inline(always)]
pub fn load_spaced<T: Lane, const N: usize>(data: &[T], first: usize, step: usize) -> [Vector<T>; N] {
    assert!(fits(data.len(), first, step, N, 4));
    let mut vectors = [splat(T::default()); N];
    for (index, vector) in vectors.iter_mut().enumerate() {
        // SAFETY: the last vector ends within `data`, without overflow, and no other starts after it.
        *vector = load(unsafe { &*data.as_ptr().add(first + index * step).cast::<[T; 4]>() });
    }
    vectors
}

/// Stores the first `count` of `vectors`, `step` elements apart from `first` on. Panics unless there is room for them.
#[inline(always)]
pub fn store_spaced<T: Lane, const N: usize>(
    data: &mut [T],
    first: usize,
    step: usize,
    vectors: [Vector<T>; N],
    count: usize,
) {
    assert!(fits(data.len(), first, step, count, 4));
    for index in 0..N {
        if index >= count {
            break;
        }
        // SAFETY: vector `count - 1` ends within `data`, without overflow, and this one starts no later.
        unsafe { data.as_mut_ptr().add(first + index * step).cast::<[T; 4]>().write(vectors[index].to_array()) };
    }
}
