//! Copies between two strided arrangements of one box. Layouts, padding and packing all go through here.

use fearless_simd::prelude::*;

use crate::simd::{Lane, load, load_at, store_at, transpose, unrolled, vectors, vectors_mut};
use crate::spaced::{Lines, Sweep, copy_spaced};

/// One axis of a box: its extent, and its stride where it comes from and where it goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub count: usize,
    pub from: isize,
    pub to: isize,
}

impl Step {
    const NONE: Self = Self { count: 1, from: 0, to: 0 };

    #[inline]
    pub const fn new(count: usize, from: isize, to: isize) -> Self {
        Self { count, from, to }
    }
}

/// The offset `count` steps from `start`. It wraps, since a cell of padding has an offset too, though none is used.
#[inline(always)]
pub const fn advance(start: usize, count: usize, step: isize) -> usize {
    start.wrapping_add(count.wrapping_mul(step as usize))
}

/// Copies the two innermost axes, which come first in the steps.
type Mover<T> = fn(&[T], usize, &mut [T], usize, Step, Step);

/// Copies the box with axes `steps`, five at most and in any order, from `source[from]` to `target[to]`.
pub fn copy<T: Lane>(source: &[T], from: usize, target: &mut [T], to: usize, steps: &[Step]) {
    if steps.iter().any(|step| step.count == 0) {
        return;
    }
    let (mut all, rank) = merged(steps);
    let steps = &mut all[..rank.max(2)];
    let mut bring = |place: usize, wanted: fn(&Step) -> bool| {
        steps[place..].iter().position(wanted).map(|found| steps[place..=place + found].rotate_right(1)).is_some()
    };
    let mover: Mover<T> = if bring(0, |step| step.count >= 4 && (step.from, step.to) == (1, 1)) {
        runs
    } else if bring(0, |step| step.count >= 5 && (step.from, step.to) == (2, 1)) {
        every_other
    } else if bring(0, |step| step.count >= 4 && step.to == 1 && step.from >= 0)
        && bring(1, |step| step.count >= 4 && step.from == 1)
    {
        transposed
    } else {
        // A long axis with short steps on both sides, since long steps may all fall in one set of the cache.
        let cost = |step: &Step| (step.count < 8, step.from.unsigned_abs().max(step.to.unsigned_abs()));
        let best = (0..rank).min_by_key(|&at| cost(&steps[at])).unwrap_or(0);
        steps[..=best].rotate_right(1);
        singly
    };
    let [inner, outer, a, b, c] = all;
    for k in 0..c.count {
        for j in 0..b.count {
            for i in 0..a.count {
                let from = advance(advance(advance(from, k, c.from), j, b.from), i, a.from);
                mover(source, from, target, advance(advance(advance(to, k, c.to), j, b.to), i, a.to), inner, outer);
            }
        }
    }
}

/// The same box with as few axes as can be, the target's innermost first, and how many those are.
fn merged(steps: &[Step]) -> ([Step; 5], usize) {
    let (mut sorted, mut len) = ([Step::NONE; 5], 0);
    for step in steps.iter().filter(|step| step.count > 1) {
        let mut place = len;
        while place > 0 && sorted[place - 1].to > step.to {
            sorted[place] = sorted[place - 1];
            place -= 1;
        }
        sorted[place] = *step;
        len += 1;
    }
    let (mut result, mut rank) = ([Step::NONE; 5], 0_usize);
    for step in &sorted[..len] {
        let last = &mut result[rank.saturating_sub(1)];
        let next = |stride: isize| stride.checked_mul(last.count as isize);
        if rank > 0 && next(last.from) == Some(step.from) && next(last.to) == Some(step.to) {
            last.count *= step.count;
        } else {
            result[rank] = *step;
            rank += 1;
        }
    }
    (result, rank)
}

/// Where each vector of a run of `len`, at least 4, starts. The last one overlaps the one before.
#[inline(always)]
fn starts(len: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(4)).map(move |vector| (4 * vector).min(len - 4))
}

fn runs<T: Lane>(source: &[T], from: usize, target: &mut [T], to: usize, run: Step, rows: Step) {
    for row in 0..rows.count {
        let source = &source[advance(from, row, rows.from)..][..run.count];
        let target = &mut target[advance(to, row, rows.to)..][..run.count];
        // `memory.copy` is a call out of wasm, which only a long run repays.
        if run.count > 64 {
            target.copy_from_slice(source);
        } else {
            starts(run.count).for_each(|at| store_at(target, at, load_at(source, at)));
        }
    }
}

fn every_other<T: Lane>(source: &[T], from: usize, target: &mut [T], to: usize, run: Step, rows: Step) {
    // The last element goes by itself, since the one after it may not exist.
    let last = run.count - 1;
    for row in 0..rows.count {
        let source = &source[advance(from, row, rows.from)..][..=2 * last];
        let target = &mut target[advance(to, row, rows.to)..][..=last];
        let (pairs, _) = vectors(source).as_chunks::<2>();
        let evens = |[low, high]: &[[T; 4]; 2]| load(low).unzip_low(load(high));
        vectors_mut(target).iter_mut().zip(pairs).for_each(|(target, pair)| *target = evens(pair).to_array());
        store_at(target, last - 4, load_at(source, 2 * last - 8).unzip_low(load_at(source, 2 * last - 4)));
        target[last] = source[2 * last];
    }
}

/// `across` is contiguous in the target, and `along` in the source.
fn transposed<T: Lane>(source: &[T], from: usize, target: &mut [T], to: usize, across: Step, along: Step) {
    // Four target rows are finished at a time. More would evict each other when they lie a power of two apart.
    let (pitch, step) = (along.to as usize, across.from as usize);
    // The whole blocks of four along an axis, and then one that overlaps them to take in the rest.
    let parts = |len: usize| [(0, len / 4), (len - 4, (len % 4).min(1))];
    let lines = (Lines { pitch: step, step: 4, along: step.wrapping_mul(4) }, Lines::new(pitch, pitch.wrapping_mul(4)));
    for (row, count) in parts(along.count) {
        for (at, vectors) in parts(across.count) {
            let (source, target) = (&source[from + row + at * step..], &mut target[to + row * pitch + at..]);
            Sweep { count, vectors, from: lines.0, to: lines.1 }.each::<T, 4>(source, target, 4, |block, mut rows| {
                let block = transpose::<T>(block);
                unrolled!(ROW < 4 => { rows.put(ROW, block[ROW]) });
            });
        }
    }
}

fn singly<T: Lane>(source: &[T], from: usize, target: &mut [T], to: usize, run: Step, rows: Step) {
    for row in 0..rows.count {
        let (from, to) = (advance(from, row, rows.from), advance(to, row, rows.to));
        copy_spaced(source, (from, run.from), target, (to, run.to), run.count);
    }
}
