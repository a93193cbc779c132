//! Evenly spaced vectors of a slice, behind one bounds check. This is the crate's only `unsafe` code.
//!
//! The optimiser cannot see that the first and the last of some evenly spaced indices vouch for those between, and a
//! check on each makes a load five to eight instructions in place of two. With those checks, a 3x3 depthwise layer of
//! 112x112x32 took 1.25 ms in place of 1.06, and a 7x7 one 2.04 in place of 1.77 (Chromium 156, AMD Zen 2, a
//! whole call).
#![expect(
    unsafe_code,
    reason = "the checks that it saves are most of a transform's or a depthwise tile's instructions"
)]

use fearless_simd::prelude::*;

use crate::simd::{Lane, Vector, load, splat, unrolled};

/// Whether `count` runs of `len` elements, `step` apart from `first` on, lie within `size` elements. `count` and `len`
/// are small, and a slice has far fewer than 2⁵⁷ elements, so the sum cannot overflow.
#[inline(always)]
fn fits(size: usize, first: usize, step: usize, count: usize, len: usize) -> bool {
    assert!((1..=32).contains(&count) && len <= 32);
    let end = (first as u64).wrapping_add((step as u64).wrapping_mul(count as u64 - 1)).wrapping_add(len as u64);
    // Where `usize` has 32 bits, the sum says it all.
    (usize::BITS <= 32 || first <= size && (step <= size || count == 1)) && end <= size as u64
}

/// Walks a slice in even steps, and gives the `W` vectors at each. It counts in bytes, which saves a shift each time.
pub struct Cursor<'a, T, const W: usize> {
    data: &'a [T],
    /// Invariant: both are multiples of an element's size. Wrapping keeps them so, since that is a power of two.
    at: usize,
    step: usize,
    /// Invariant: the vectors at this many places from `at` on lie within `data`.
    vouched: usize,
}

impl<'a, T, const W: usize> Cursor<'a, T, W> {
    /// Starts at element `first`, which may be outside `data`: an index below 0 wraps.
    #[inline(always)]
    pub fn new(data: &'a [T], first: usize, step: usize) -> Self {
        const { assert!(size_of::<T>().is_power_of_two() && W > 0) };
        Self { data, at: first.wrapping_mul(size_of::<T>()), step: step.wrapping_mul(size_of::<T>()), vouched: 0 }
    }

    /// The same, if the vectors at the first `count` places all exist. They then need no further check.
    #[inline(always)]
    pub fn inside(data: &'a [T], first: usize, step: usize, count: usize) -> Option<Self> {
        fits(data.len(), first, step, count, 4 * W).then(|| Self { vouched: count, ..Self::new(data, first, step) })
    }

    /// The next vectors, or `outside` unless they all exist.
    #[inline(always)]
    pub fn next_or(&mut self, outside: &'a [[T; 4]; W]) -> &'a [[T; 4]; W] {
        let exist = self.vouched > 0 || self.at < size_of_val(self.data).saturating_sub(size_of_val(outside) - 1);
        let vectors =
            if exist { self.data.as_ptr().wrapping_byte_add(self.at).cast() } else { std::ptr::from_ref(outside) };
        (self.at, self.vouched) = (self.at.wrapping_add(self.step), self.vouched.saturating_sub(1));
        // SAFETY: this is `outside`, or starts a whole number of elements into `data` and ends within it.
        unsafe { &*vectors }
    }
}

/// Stores `vectors`, `step` elements apart from `first` on. Panics unless there is room for them.
#[inline(always)]
pub fn store_spaced<T: Lane, const N: usize>(data: &mut [T], first: usize, step: usize, vectors: [Vector<T>; N]) {
    assert!(fits(data.len(), first, step, N, 4));
    unrolled!(INDEX < N => {
        // SAFETY: the last vector ends within `data`, without overflow, and no other starts after it.
        unsafe { data.as_mut_ptr().add(first + INDEX * step).cast::<[T; 4]>().write(vectors[INDEX].to_array()) };
    });
}

/// Copies `count` elements, each side's `(first, step)` apart. Panics unless they all exist.
#[inline(always)]
pub fn copy_spaced<T: Copy>(source: &[T], from: (usize, isize), target: &mut [T], to: (usize, isize), count: usize) {
    let Some(steps) = count.checked_sub(1) else { return };
    let within = |(first, step): (usize, isize), size: usize| {
        let reach = step.unsigned_abs().saturating_mul(steps);
        first < size && if step < 0 { reach <= first } else { reach < size - first }
    };
    assert!(within(from, source.len()) && within(to, target.len()));
    let (mut read, mut written) = (from.0, to.0);
    for _ in 0..count {
        // SAFETY: on each side the first and the last index are in range, without overflow, and this one lies between.
        unsafe { *target.get_unchecked_mut(written) = *source.get_unchecked(read) };
        (read, written) = (read.wrapping_add_signed(from.1), written.wrapping_add_signed(to.1));
    }
}

/// Where the lines lie that a [`Sweep`] reads or writes, in elements.
#[derive(Clone, Copy, Debug)]
pub struct Lines {
    /// From one line to the next.
    pub pitch: usize,
    /// From one set of lines to the next.
    pub step: usize,
    /// From one vector of a line to the next.
    pub along: usize,
}

impl Lines {
    /// Lines whose vectors lie side by side.
    pub fn new(pitch: usize, step: usize) -> Self {
        Self { pitch, step, along: 4 }
    }
}

/// `count` sets of lines, each line `vectors` long.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    pub count: usize,
    pub vectors: usize,
    pub from: Lines,
    pub to: Lines,
}

/// Room for one vector in each of some lines.
pub struct Column<'a, T> {
    /// Invariant: a vector at `(count - 1) * pitch` ends within this.
    cells: &'a mut [T],
    pitch: usize,
    count: usize,
}

impl<T: Lane> Column<'_, T> {
    #[inline(always)]
    pub fn put(&mut self, line: usize, vector: Vector<T>) {
        assert!(line < self.count);
        // SAFETY: this vector starts no later than the one that the invariant puts within `cells`.
        unsafe { self.cells.as_mut_ptr().add(line * self.pitch).cast::<[T; 4]>().write(vector.to_array()) };
    }
}

impl Sweep {
    /// Panics unless the last vector of the last of `count` lines of the last set ends within `size` elements.
    #[inline(never)]
    fn check(&self, lines: Lines, count: usize, size: usize) {
        let terms = [(self.count - 1, lines.step), (count - 1, lines.pitch), (self.vectors - 1, lines.along)];
        let end = terms.into_iter().fold(4_usize, |end, (count, step)| end.saturating_add(count.saturating_mul(step)));
        assert!(end <= size);
    }

    /// Gives `visit` a vector from each of `N` lines of `source`, and its place in each of `outputs` lines of `target`.
    #[inline(always)]
    pub fn each<T: Lane, const N: usize>(
        &self,
        source: &[T],
        target: &mut [T],
        outputs: usize,
        visit: impl Fn([Vector<T>; N], Column<'_, T>),
    ) {
        let Self { count, vectors, from, to } = *self;
        if count == 0 || vectors == 0 || outputs == 0 || N == 0 {
            return;
        }
        self.check(from, N, source.len());
        self.check(to, outputs, target.len());
        for set in 0..count {
            for vector in 0..vectors {
                let (first, mut values) = (set * from.step + vector * from.along, [splat(T::default()); N]);
                unrolled!(LINE < N => {
                    // SAFETY: `set`, `LINE` and `vector` are at most those of the vector that was checked.
                    values[LINE] = load(unsafe { &*source.as_ptr().add(first + LINE * from.pitch).cast::<[T; 4]>() });
                });
                // SAFETY: likewise. That check also makes the column's invariant hold.
                let cells = unsafe { target.get_unchecked_mut(set * to.step + vector * to.along..) };
                visit(values, Column { cells, pitch: to.pitch, count: outputs });
            }
        }
    }
}
