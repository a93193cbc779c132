//! The transforms of inputs and outputs along one axis, applied to whole lines of vectors.

use super::points::{MOST, Points};
use crate::simd::{Lane, Vector, splat, unrolled};
use crate::spaced::Sweep;

/// The numbers in the matrices for some [`Points`]. They are data, not constants, because V8 builds a constant vector
/// anew wherever it is used.
pub struct Transform<T: Lane> {
    points: Points,
    /// For each pair of points, its powers.
    powers: [[Vector<T>; MOST]; 3],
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
        let (mut powers, mut squares) = ([[vector(1.0); MOST]; 3], [[vector(0.0); 4]; 4]);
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
        sweep.each::<T, N>(source, target, N, |cells, mut points| {
            // A monic polynomial in x², applied to every other cell from `first` on.
            let apply = |coefficients: &[Vector<T>; 4], degree: usize, first: usize| {
                let top = cells[first + 2 * degree];
                (0..degree).fold(top, |sum, power| T::mul_add(coefficients[power], cells[first + 2 * power], sum))
            };
            for pair in 0..pairs {
                let even = apply(&squares[pair], pairs - 1, zero) * roots[pair];
                let odd = apply(&squares[pair], pairs - 1, zero + 1);
                points.put(2 * pair, odd + even);
                points.put(2 * pair + 1, odd - even);
            }
            for first in 0..zero + 1 {
                points.put(2 * pairs + first, apply(&squares[3], pairs, first));
            }
        });
    }

    #[inline(never)]
    fn back_for<const N: usize>(&self, source: &[T], target: &mut [T], sweep: &Sweep, outputs: usize) {
        let (pairs, powers) = ((N - 1) / 2, &self.powers);
        // Infinity counts towards a whole tile's last output alone.
        let tail = splat(T::nearest(f64::from(outputs == self.points.outputs)));
        sweep.each::<T, N>(source, target, outputs, |mut points, mut sums| {
            for pair in 0..pairs {
                let (plus, minus) = (points[2 * pair], points[2 * pair + 1]);
                (points[2 * pair], points[2 * pair + 1]) = (plus + minus, plus - minus);
            }
            sums.put(0, (1..N / 2).fold(points[0], |sum, pair| sum + points[2 * pair]));
            unrolled!(BEFORE < N.saturating_sub(2) => {
                let output = BEFORE + 1;
                if output >= outputs {
                    return;
                }
                let term = |pair: usize| (powers[pair][output], points[2 * pair + output % 2]);
                let sum = (1..pairs).map(term).fold(term(0).0 * term(0).1, |sum, (a, b)| T::mul_add(a, b, sum));
                if output + 1 == outputs {
                    return sums.put(output, T::mul_add(tail, points[N - 1], sum));
                }
                sums.put(output, sum);
            });
        });
    }
}
