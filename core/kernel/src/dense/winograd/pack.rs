//! Transforms a filter into the Winograd domain.

use fearless_simd::prelude::*;
use stridelab_base::Result;

use super::Winograd;
use super::points::{MOST, Points};
use crate::dense::gemm::panels;
use crate::filter::Filter;
use crate::scratch::Scratch;
use crate::simd::{Lane, Vector, load, splat, vectors, vectors_mut};

impl Winograd {
    /// Packs one group's weights as `[point][panel][bias, then d, row phase, column phase, i][lane]`. Gives the
    /// greatest sum of squares of one output channel's weights.
    pub fn pack<T: Lane>(&self, filter: &Filter<'_, T>, packed: &mut [T], scratch: &mut Scratch<T>) -> Result<f64> {
        let &[_, inputs, depth, height, width] = filter.layout.shape() else { return Ok(0.0) };
        let (rows, columns, pixel) = (&self.rows, &self.columns, filter.outputs().next_multiple_of(4));
        let (row_weights, column_weights) = (matrix::<T>(rows), matrix::<T>(columns));
        let (mut done, mut energy) = (0, 0.0_f64);
        for lanes in panels(filter.outputs()).map(|width| 4 * width) {
            let (tap, row) = (inputs * lanes, width * inputs * lanes);
            let plain = scratch.staged.room(lanes + depth * height * row)?;
            if done + lanes > filter.outputs() {
                plain.fill(T::default());
            }
            filter.pack(done, lanes, plain);
            let (bias, plain) = plain.split_at(lanes);
            energy = energy.max(greatest_energy(plain, lanes));
            let half = scratch.between.room(depth * rows.stride * row)?;
            let mut point = 0;
            for (y, (weights, row_unit)) in row_weights.iter().enumerate().take(rows.count) {
                let phases = rows.phases_at(y);
                for (at, target) in half.chunks_exact_mut(row).enumerate().take(depth * phases) {
                    let taps = &plain[at / phases * height * row..][..height * row];
                    combine(&taps[at % phases * row..], rows.stride * row, weights, target);
                }
                for (x, (weights, column_unit)) in column_weights.iter().enumerate().take(columns.count) {
                    let (each, lines) = (columns.phases_at(x), depth * phases);
                    let len = 1 + lines * each * inputs;
                    let (start, rest) = packed[point + done * len..][..lanes * len].split_at_mut(lanes);
                    combine(bias, lanes, &[splat(T::nearest(row_unit * column_unit))], start);
                    for (at, target) in rest.chunks_exact_mut(tap).enumerate() {
                        let taps = &half[at / each * row..][..row];
                        combine(&taps[at % each * tap..], columns.stride * tap, weights, target);
                    }
                    point += pixel * len;
                }
            }
            done += lanes;
        }
        Ok(energy)
    }
}

/// For each point, what each tap is multiplied by, and what the bias is.
fn matrix<T: Lane>(points: &Points) -> [([Vector<T>; MOST], f64); MOST] {
    let mut matrix = [([splat(T::default()); MOST], 0.0); MOST];
    for (point, (weights, unit)) in matrix.iter_mut().enumerate().take(points.count) {
        (0..points.taps).for_each(|tap| weights[tap] = splat(T::nearest(points.weight(point, tap))));
        *unit = points.unit(point);
    }
    matrix
}

/// Sets `target` to the weighted sum of the lines that start every `pitch` elements of `source`.
#[inline(never)]
fn combine<T: Lane>(source: &[T], pitch: usize, weights: &[Vector<T>], target: &mut [T]) {
    for (tap, (line, &weight)) in source.chunks(pitch).zip(weights).enumerate() {
        let pairs = vectors_mut(target).iter_mut().zip(vectors(line));
        match tap {
            0 => pairs.for_each(|(sum, value)| *sum = (weight * load(value)).to_array()),
            _ => pairs.for_each(|(sum, value)| *sum = T::mul_add(weight, load(value), load(sum)).to_array()),
        }
    }
}

/// The greatest sum of squares in one lane of `weights`, which is `[input][lane]`.
fn greatest_energy<T: Lane>(weights: &[T], lanes: usize) -> f64 {
    let sum = |first: usize| {
        let column = vectors(weights)[first..].iter().step_by(lanes / 4).map(load);
        column.fold(splat(T::default()), |sum, weight| T::mul_add(weight, weight, sum)).to_array()
    };
    (0..lanes / 4).flat_map(sum).map(T::exactly).fold(0.0, f64::max)
}
