//! Two strided ranges in step. Every question of the form "which of these meet which of those" has one as its answer.

use super::div_ceil;

/// `count` pairs, from `first` on, each `step` after the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pairs {
    /// The first pair.
    pub first: (i64, i64),
    /// From one pair to the next.
    pub step: (i64, i64),
    /// How many there are.
    pub count: i64,
}

pub(super) fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// The x with a x ≡ 1 (mod `modulus`), for coprime arguments.
fn inverse(a: i64, modulus: i64) -> i64 {
    let (mut old, mut new) = ((a, 1), (modulus, 0));
    while new.0 != 0 {
        let quotient = old.0 / new.0;
        (old, new) = (new, (old.0 - quotient * new.0, old.1 - quotient * new.1));
    }
    old.1.rem_euclid(modulus)
}

impl Pairs {
    /// Every (x, y) with a x + c = m y, where x is in `0..xs` and y in `0..ys`. `a` and `m` are positive.
    pub(super) fn solve(a: i64, c: i64, m: i64, xs: i64, ys: i64) -> Self {
        if m == 1 && a == 1 {
            let x = (-c).max(0);
            return Self { first: (x, x + c), step: (1, 1), count: (xs.min(ys - c) - x).max(0) };
        }
        let common = gcd(a, m);
        let step = (m / common, a / common);
        if c % common != 0 {
            return Self { first: (0, 0), step, count: 0 };
        }
        let residue = (-c / common).rem_euclid(step.0) * inverse(step.1, step.0) % step.0;
        let least = div_ceil(-c, a).max(0);
        let most = (m * (ys - 1) - c).div_euclid(a).min(xs - 1);
        let x = least + (residue - least).rem_euclid(step.0);
        if x > most {
            return Self { first: (0, 0), step, count: 0 };
        }
        Self { first: (x, (a * x + c) / m), step, count: (most - x) / step.0 + 1 }
    }
}

impl Iterator for Pairs {
    type Item = (i64, i64);

    #[inline]
    fn next(&mut self) -> Option<(i64, i64)> {
        (self.count > 0).then(|| {
            let pair = self.first;
            self.first = (pair.0 + self.step.0, pair.1 + self.step.1);
            self.count -= 1;
            pair
        })
    }
}
