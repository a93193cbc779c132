//! The transforms of inputs and outputs along one axis, applied to whole lines of vectors.

use super::points::Points;
use crate::simd::{Lane, Vector, splat};
use crate::spaced::{load_spaced, store_spaced};

/// Where the lines lie that a transform reads or writes, in elements.
#[derive(Clone, Copy, Debug)]
pub struct Lines {
    /// From one line to the next.
    pub pitch: usize,
    /// From one set of lines to the next.
    pub step: usize,
}

/// `count` sets of lines, each line `vectors` long.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    pub count: usize,
    pub vectors: usize,
    pub from: Lines,
    pub to: Lines,
}

/// The numbers in the matrices for some [`Points`]. They are data, not constants, because V8 builds a constant vector
/// anew wherever it is used.
pub struct Transform<T: Lane> {
    points: Points,
    /// For each pair of points, its powers.
    powers: [[Vector<T>; 7]; 3],
    /// [`Points::squares`] without each pair, and then with all.
    squares: [[Vector<T>; 4]; 4],
}

/// Calls `$function::<N>` for a count of points that [`Points::new`] allows.
macro_rules! for_count {
    ($self:ident.$function:ident($($argument:expr),+)) => {
        match $self.points.count {
            1 => $self.$function::<1>($($argument),+),
            3 => $self.$function::<3>($($argument),+),
            4 => $self.$function::<4>($($argument),+),
            5 => $self.$function::<5>($($argument),+),
            6 => $self.$function::<6>($($argument),+),
            7 => $self.$function::<7>($($argument),+),
            _ => $self.$function::<8>($($argument),+),
        }
    };
}

impl<T: Lane> Transform<T> {
    pub fn new(points: Points) -> Self {
        let vector = |value| splat(T::nearest(value));
        let (mut powers, mut squares) = ([[vector(1.0); 7]; 3], [[vector(0.0); 4]; 4]);
        for (powers, &root) in powers.iter_mut().zip(points.roots()) {
            (1..7).for_each(|power| powers[power] = powers[power - 1] * vector(root));
        }
        squares.iter_mut().enumerate().for_each(|(pair, squares)| *squares = points.squares(pair).map(vector));
        Self { points, powers, squares }
    }

    /// Turns a line for each cell of a tile into a line for each point.
    pub fn forward(&self, source: &[T], target: &mut [T], sweep: &Sweep) {
        for_count!(self.forward_for(source, target, sweep));
    }

    /// Turns a line for each point into a line for each of the tile's first `outputs`.
    pub fn back(&self, source: &[T], target: &mut [T], sweep: &Sweep, outputs: usize) {
        for_count!(self.back_for(source, target, sweep, outputs));
    }

    #[inline(never)]
    fn forward_for<const N: usize>(&self, source: &[T], target: &mut [T], sweep: &Sweep) {
        let (pairs, zero) = ((N - 1) / 2, (N + 1) % 2);
        let (squares, roots) = (self.squares, self.powers.map(|powers| powers[1]));
        sweep.each::<T, N>(source, target, N, |cells| {
            // A monic polynomial in x², applied to every other cell from `first` on.
            let apply = |coefficients: &[Vector<T>; 4], degree: usize, first: usize| {
                let top = cells[first + 2 * degree];
                (0..degree).fold(top, |sum, power| T::mul_add(coefficients[power], cells[first + 2 * power], sum))
            };
            let mut points = cells;
            for pair in 0..pairs {
                let even = apply(&squares[pair], pairs - 1, zero) * roots[pair];
                let odd = apply(&squares[pair], pairs - 1, zero + 1);
                (points[2 * pair], points[2 * pair + 1]) = (odd + even, odd - even);
            }
            for first in 0..zero + 1 {
                points[2 * pairs + first] = apply(&squares[3], pairs, first);
            }
            points
        });
    }

    #[inline(never)]
    fn back_for<const N: usize>(&self, source: &[T], target: &mut [T], sweep: &Sweep, outputs: usize) {
        let (pairs, powers, last) = ((N - 1) / 2, &self.powers, self.points.outputs - 1);
        sweep.each::<T, N>(source, target, outputs, |mut points| {
            for pair in 0..pairs {
                let (plus, minus) = (points[2 * pair], points[2 * pair + 1]);
                (points[2 * pair], points[2 * pair + 1]) = (plus + minus, plus - minus);
            }
            let mut sums = [(1..N / 2).fold(points[0], |sum, pair| sum + points[2 * pair]); N];
            for output in 1..N - 1 {
                let term = |pair: usize| points[2 * pair + output % 2];
                let sum = powers[0][output] * term(0);
                let sum = (1..pairs).fold(sum, |sum, pair| T::mul_add(powers[pair][output], term(pair), sum));
                sums[output] = if output == last { sum + points[N - 1] } else { sum };
            }
            sums
        });
    }
}

impl Sweep {
    /// Passes a vector from each of `N` lines through `map`, and writes `outputs` lines of what it gives.
    #[inline(always)]
    fn each<T: Lane, const N: usize>(
        &self,
        source: &[T],
        target: &mut [T],
        outputs: usize,
        map: impl Fn([Vector<T>; N]) -> [Vector<T>; N],
    ) {
        let Self { count, vectors, from, to } = *self;
        for set in 0..count {
            for vector in 0..vectors {
                let values = load_spaced(source, set * from.step + 4 * vector, from.pitch);
                store_spaced(target, set * to.step + 4 * vector, to.pitch, map(values), outputs);
            }
        }
    }
}
