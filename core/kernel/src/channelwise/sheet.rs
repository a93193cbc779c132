//! The one kernel under depthwise convolution and pooling.
//!
//! It sees a sheet of outputs: lanes that lie side by side in memory, and a second direction in which the windows slide
//! over cells. The lanes may be channels with the cells along a row, or the elements of a row with the cells down a
//! column. Taps in any other direction are further lines of cells.

use fearless_simd::prelude::*;

use super::fold::Fold;
use crate::Element;
use crate::simd::{load, load_at, splat, store_at, unrolled, vectors, vectors_mut};
use crate::spaced::{Cursor, store_spaced};

/// The cells under some of the taps. A cell outside `cells` is padding, so the bounds check does the padding too.
pub struct Line<'a, T> {
    pub cells: &'a [T],
    /// Where the first output's first tap lies in `cells`. It wraps below 0.
    pub origin: usize,
    /// The number of that tap.
    pub tap: usize,
}

#[derive(Clone, Copy)]
pub struct Sheet<'a, T> {
    pub lines: &'a [Line<'a, T>],
    /// Elements from one cell to the next.
    pub pitch: usize,
    /// Cells from one output to the next.
    pub stride: usize,
    pub outputs: usize,
    pub lanes: usize,
    /// Elements from one output to the next.
    pub to: usize,
    /// For each tile width of lanes in turn, and then over again: `entries` entries of that width.
    pub tables: &'a [T],
    pub entries: usize,
    /// Elements that are added to every line's origin.
    pub shift: usize,
}

/// The shape of the outputs that are kept in registers, and of the taps that they take at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    /// Outputs along the sliding direction.
    pub outputs: usize,
    /// Lanes: 4 for each vector.
    pub width: usize,
    /// Neighbouring taps along the sliding direction, which share the cells that they load.
    pub taps: usize,
}

/// A tile, and its code for some [`Fold`].
#[derive(Clone, Copy, Debug)]
pub struct Kernel<T> {
    pub tile: Tile,
    pub pad: T,
    code: fn(&Sheet<'_, T>, &mut [T]),
}

/// Kernels are equal if they read the same tables.
impl<T> PartialEq for Kernel<T> {
    fn eq(&self, other: &Self) -> bool {
        self.tile == other.tile
    }
}

impl<T: Element> Kernel<T> {
    /// `R` outputs by `W` vectors, taking `K` taps at once. If `K` is over 1, the stride must be `S`.
    pub fn new<F: Fold<T>, const R: usize, const W: usize, const K: usize, const S: usize>() -> Self {
        Self { tile: Tile { outputs: R, width: 4 * W, taps: K }, pad: F::pad(), code: run::<T, F, R, W, K, S> }
    }

    /// Computes `sheet`, whose taps are `dilation` cells apart in the sliding direction.
    #[inline(never)]
    pub fn run(&self, sheet: &Sheet<'_, T>, dilation: usize, output: &mut [T]) {
        // Outputs a dilation apart share cells as neighbours otherwise do.
        let period = if self.tile.taps > 1 { dilation } else { 1 };
        for first in 0..period.min(sheet.outputs) {
            let phase = Sheet {
                pitch: sheet.pitch.wrapping_mul(period),
                outputs: (sheet.outputs - first).div_ceil(period),
                to: sheet.to.wrapping_mul(period),
                shift: (first * sheet.stride).wrapping_mul(sheet.pitch),
                ..*sheet
            };
            (self.code)(&phase, &mut output[first * sheet.to..]);
        }
    }
}

fn run<T: Element, F: Fold<T>, const R: usize, const W: usize, const K: usize, const S: usize>(
    sheet: &Sheet<'_, T>,
    output: &mut [T],
) {
    let &Sheet { lines, pitch, stride, outputs, lanes, to, entries, .. } = sheet;
    let pad = [[F::pad(); 4]; W];
    // Hidden from the optimiser, which would otherwise branch at every cell in place of choosing an address.
    let pad = std::hint::black_box(&pad);
    let tables = vectors(sheet.tables).as_chunks::<W>().0;
    let hop = if K == 1 { stride.wrapping_mul(pitch) } else { pitch };
    let cells = (R - 1) * S + K;
    for first in (0..outputs).step_by(R) {
        let (mut rest, strip) = (tables, (first * stride).wrapping_mul(pitch).wrapping_add(sheet.shift));
        // A line ends with its last cell's last column, so the first column of a strip speaks for them all.
        let is_inside = |line: &Line<'_, T>| {
            Cursor::<T, W>::inside(line.cells, strip.wrapping_add(line.origin), hop, cells).is_some()
        };
        let inside = K > 1 && lines.iter().all(is_inside);
        for column in 0..lanes.div_ceil(4 * W) {
            let table;
            (table, rest) = if rest.is_empty() { tables } else { rest }.split_at(if F::TABLE { entries } else { 0 });
            let mut initial = [F::start(splat(F::pad())); W];
            if F::TABLE {
                unrolled!(AT < W => { initial[AT] = F::start(load(&table[0][AT])) });
            }
            let mut states = [initial; R];
            let start = strip.wrapping_add(column * 4 * W);
            let taps = |line: &Line<'_, T>| if F::TABLE { &table[line.tap + 1..line.tap + 1 + K] } else { &[] };
            if const { K > 1 } && inside {
                for line in lines {
                    let cursor = Cursor::inside(line.cells, start.wrapping_add(line.origin), hop, cells);
                    slide::<T, F, R, W, K, S>(&mut states, taps(line), pad, cursor.expect("the strip is inside"));
                }
            } else {
                for line in lines {
                    let cursor = Cursor::new(line.cells, start.wrapping_add(line.origin), hop);
                    slide::<T, F, R, W, K, S>(&mut states, taps(line), pad, cursor);
                }
            }
            let (start, left) = (first * to + column * 4 * W, lanes - column * 4 * W);
            if const { R > 2 } && left >= 4 * W && first + R <= outputs {
                unrolled!(AT < W => {
                    let mut results = [splat(F::pad()); R];
                    unrolled!(ROW < R => { results[ROW] = F::finish(states[ROW][AT]) });
                    store_spaced(output, start + 4 * AT, to, results);
                });
            } else if const { R <= 2 } && left >= 4 * W {
                unrolled!(ROW < R => {
                    if first + ROW < outputs {
                        let at = start + ROW * to;
                        finish::<T, F, W>(&states[ROW], vectors_mut(&mut output[at..at + 4 * W]));
                    }
                });
            } else {
                let mut results = [[[F::pad(); 4]; W]; R];
                unrolled!(ROW < R => { finish::<T, F, W>(&states[ROW], &mut results[ROW]) });
                let results = results[..R.min(outputs - first)].as_flattened().as_flattened();
                store_partly(results, 4 * W, left.min(4 * W), &mut output[start..], to);
            }
        }
    }
}

/// Takes `K` neighbouring taps for each of `R` outputs, `S` cells apart, and loads each cell once.
#[inline(always)]
fn slide<'a, T: Element, F: Fold<T>, const R: usize, const W: usize, const K: usize, const S: usize>(
    states: &mut [[F::State; W]; R],
    taps: &[[[T; 4]; W]],
    pad: &'a [[T; 4]; W],
    mut cells: Cursor<'a, T, W>,
) {
    unrolled!(long CELL < (R - 1) * S + K => {
        let inputs = cells.next_or(pad);
        unrolled!(TAP < K => {
            if let Some(row) = const { reader(CELL, TAP, S, R) } {
                step::<T, F, W>(&mut states[row], inputs, if F::TABLE { &taps[TAP] } else { pad });
            }
        });
    });
}

/// Which of `outputs` outputs, `stride` apart, has `tap` on `cell`.
const fn reader(cell: usize, tap: usize, stride: usize, outputs: usize) -> Option<usize> {
    match cell.checked_sub(tap) {
        Some(start) if start % stride == 0 && start / stride < outputs => Some(start / stride),
        _ => None,
    }
}

#[inline(always)]
fn step<T: Element, F: Fold<T>, const W: usize>(states: &mut [F::State; W], inputs: &[[T; 4]; W], entry: &[[T; 4]; W]) {
    unrolled!(AT < W => { states[AT] = F::step(states[AT], load(&inputs[AT]), load(&entry[AT])) });
}

#[inline(always)]
fn finish<T: Element, F: Fold<T>, const W: usize>(states: &[F::State; W], results: &mut [[T; 4]]) {
    unrolled!(AT < W => { results[AT] = F::finish(states[AT]).to_array() });
}

/// Stores the first `lanes` of each `width` results, `to` apart.
#[inline(never)]
fn store_partly<T: Element>(results: &[T], width: usize, lanes: usize, output: &mut [T], to: usize) {
    for (row, results) in results.chunks_exact(width).enumerate() {
        let output = &mut output[row * to..][..lanes];
        // Lane by lane or vector by vector, since `memory.copy` is a call out of wasm.
        unrolled!(AT < 4 => {
            match lanes.saturating_sub(4 * AT) {
                0 => continue,
                rest @ 1..4 => [0, rest / 2, rest - 1].into_iter().for_each(|at| output[4 * AT + at] = results[4 * AT + at]),
                _ => store_at(output, 4 * AT, load_at(results, 4 * AT)),
            }
        });
    }
}
