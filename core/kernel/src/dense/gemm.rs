//! The matrix product under every dense convolution: rows of inputs, wherever they lie, times packed weights.

use fearless_simd::prelude::*;

use crate::simd::{Lane, load, splat, unrolled, vectors, vectors_mut};

/// Where a row's inputs start, and where its results go.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    pub from: usize,
    pub to: usize,
}

/// A row's inputs: `length` elements at each of `offsets` from its start.
#[derive(Clone, Debug, Default)]
pub struct Segments {
    pub offsets: Vec<usize>,
    pub length: usize,
}

impl Segments {
    /// The inputs in a row.
    pub fn depth(&self) -> usize {
        self.offsets.len() * self.length
    }

    /// Repeats what there is `count` times, `step` apart.
    #[inline(never)]
    pub fn repeat(&mut self, count: usize, step: isize) {
        if self.offsets.len() == 1 && step == self.length as isize {
            self.length *= count;
            return;
        }
        for at in 0..self.offsets.len() * (count - 1) {
            self.offsets.push(0);
            let each = self.offsets.len() - 1 - at;
            self.offsets[each + at] = self.offsets[at].wrapping_add_signed(step);
        }
    }
}

/// The width in vectors of each panel that the weights of `filters` output channels are packed in.
///
/// A tile of 3 rows by 3 vectors makes 45 GFLOP/s, 4 by 2 makes 41 and 6 by 1 makes 25 (Chromium 156, AMD Zen 2).
/// Tiles with more accumulators than these spill registers, and fall to 25.
pub fn panels(filters: usize) -> impl Iterator<Item = usize> {
    let mut left = filters.div_ceil(4);
    std::iter::from_fn(move || {
        let width = if left == 4 { 2 } else { left.min(3) };
        left -= width;
        (width > 0).then_some(width)
    })
}

/// The rows of the tile that is `width` vectors wide.
const fn height(width: usize) -> usize {
    [6, 4, 3][width - 1]
}

/// Cycles for one step through the inputs of `rows` rows, for `filters` output channels.
#[inline(never)]
pub fn cycles(rows: usize, filters: usize) -> f32 {
    let vectors = filters.div_ceil(4);
    let narrow = panels(4 * if vectors > 4 { 2 + (vectors - 2) % 3 } else { vectors });
    let (done, tiles) =
        narrow.fold((0, 0), |(done, tiles), width| (done + width, tiles + rows.div_ceil(height(width))));
    5.0 * (tiles as f32 + ((vectors - done) / 3) as f32 * rows.div_ceil(height(3)) as f32)
}

/// Sets each of `rows` of `results` to the bias plus its inputs times the weights, for `filters` channels and any that
/// fill their last vector. Each panel of `packed` has the bias, and then the weights for each input in turn.
#[inline(never)]
pub fn multiply<T: Lane>(
    inputs: &[T],
    rows: &[Row],
    segments: &Segments,
    packed: &[T],
    filters: usize,
    results: &mut [T],
) {
    let depth = segments.depth() + 1;
    // Weights that fit the first-level cache leave room in it for a few rows, which then meet every panel.
    let together = if depth * filters <= 4096 { 24 } else { usize::MAX };
    for rows in rows.chunks(together) {
        let mut done = 0;
        for width in panels(filters) {
            let tiles = [tiles::<T, { height(1) }, 1>, tiles::<T, { height(2) }, 2>, tiles::<T, { height(3) }, 3>];
            tiles[width - 1](inputs, rows, segments, &packed[done * depth..], &mut results[done..]);
            done += 4 * width;
        }
    }
}

/// Multiplies by one panel, in tiles of `M` rows by `N` vectors. The last tile repeats the last row as needed.
#[inline(never)]
fn tiles<T: Lane, const M: usize, const N: usize>(
    inputs: &[T],
    rows: &[Row],
    segments: &Segments,
    panel: &[T],
    results: &mut [T],
) {
    let (whole, rest) = rows.as_chunks::<M>();
    let mut last = [rows.last().copied().unwrap_or_default(); M];
    last.iter_mut().zip(rest).for_each(|(last, row)| *last = *row);
    let Some((bias, weights)) = vectors(panel).as_chunks::<N>().0.split_first() else { return };
    let length = segments.length;
    // One comparison with this stands for both of a slice's checks.
    let latest = inputs.len().checked_sub(length).expect("the inputs hold a segment");
    for at in 0..rows.len().div_ceil(M) {
        let tile = whole.get(at).unwrap_or(&last);
        let mut sums = [[splat(T::default()); N]; M];
        unrolled!(ROW < M => { unrolled!(AT < N => { sums[ROW][AT] = load(&bias[AT]) }) });
        let mut weights = weights;
        for &offset in &segments.offsets {
            let mut values: [&[T]; M] = [&[]; M];
            unrolled!(ROW < M => {
                let start = tile[ROW].from.wrapping_add(offset);
                assert!(start <= latest);
                values[ROW] = &inputs[start..][..length];
            });
            let these;
            (these, weights) = weights.split_at(length);
            for input in 0..length {
                unrolled!(ROW < M => {
                    let (value, sums) = (splat(values[ROW][input]), &mut sums[ROW]);
                    unrolled!(AT < N => { sums[AT] = T::mul_add(value, load(&these[input][AT]), sums[AT]) });
                });
            }
        }
        unrolled!(ROW < M => {
            let results = vectors_mut(&mut results[tile[ROW].to..][..4 * N]);
            unrolled!(AT < N => { results[AT] = sums[ROW][AT].to_array() });
        });
    }
}
