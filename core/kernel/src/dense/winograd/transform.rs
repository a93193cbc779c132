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
        let (pairs, zero) = (pairs(N), (N + 1) % 2);
        let (squares, powers) = (&self.squares, &self.powers);
        sweep.each::<T, N>(source, target, N, |cells, mut points| {
            unrolled!(PAIR < self::pairs(N) => {
                let even = polynomial::<T>(&squares[PAIR], pairs - 1, &cells[zero..]) * powers[PAIR][1];
                let odd = polynomial::<T>(&squares[PAIR], pairs - 1, &cells[zero + 1..]);
                points.put(2 * PAIR, odd + even);
                points.put(2 * PAIR + 1, odd - even);
            });
            unrolled!(FIRST < N - 2 * self::pairs(N) => {
                points.put(2 * pairs + FIRST, polynomial::<T>(&squares[3], pairs, &cells[FIRST..]));
            });
        });
    }

    #[inline(never)]
    fn back_for<const N: usize>(&self, source: &[T], target: &mut [T], sweep: &Sweep, outputs: usize) {
        let powers = &self.powers;
        // Infinity counts towards a whole tile's last output alone.
        let tail = splat(T::nearest(f64::from(outputs == self.points.outputs)));
        sweep.each::<T, N>(source, target, outputs, |mut points, mut sums| {
            unrolled!(PAIR < pairs(N) => {
                let (plus, minus) = (points[2 * PAIR], points[2 * PAIR + 1]);
                (points[2 * PAIR], points[2 * PAIR + 1]) = (plus + minus, plus - minus);
            });
            let mut first = points[0];
            unrolled!(BEFORE < (N / 2).saturating_sub(1) => { first += points[2 * BEFORE + 2] });
            sums.put(0, first);
            unrolled!(BEFORE < N.saturating_sub(2) => {
                let output = BEFORE + 1;
                if output >= outputs {
                    return;
                }
                let mut sum = powers[0][output] * points[output % 2];
                unrolled!(PAIR < pairs(N).saturating_sub(1) => {
                    sum = T::mul_add(powers[PAIR + 1][output], points[2 * PAIR + 2 + output % 2], sum);
                });
                if output + 1 == outputs {
                    return sums.put(output, T::mul_add(tail, points[N - 1], sum));
                }
                sums.put(output, sum);
            });
        });
    }
}

/// The pairs among `count` points.
const fn pairs(count: usize) -> usize {
    (count - 1) / 2
}

/// A monic polynomial in x², applied to every other one of `cells`.
#[inline(always)]
fn polynomial<T: Lane>(coefficients: &[Vector<T>; 4], degree: usize, cells: &[Vector<T>]) -> Vector<T> {
    let mut sum = cells[2 * degree];
    unrolled!(POWER < 3 => {
        if POWER < degree {
            sum = T::mul_add(coefficients[POWER], cells[2 * POWER], sum);
        }
    });
    sum
}
