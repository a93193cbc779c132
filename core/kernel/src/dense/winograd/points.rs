//! One axis of a Winograd transform: its points, and the matrices that follow from them (Toom and Cook's method).
//!
//! With `n` points, `n + 1 - taps` outputs take `n` products. The points are pairs ±a, then 0 if `n` is even, and then
//! infinity. Pairs share half of their arithmetic.

use crate::task::Track;

/// The most points along an axis.
pub const MOST: usize = 8;

/// For each count of points, the positive one of each pair. They lie about evenly round the projective line, which
/// keeps rounding errors least, and are short binary fractions, so that the matrices are nearly exact.
const ROOTS: [&[f64]; MOST + 1] =
    [&[], &[], &[], &[1.0], &[1.0], &[0.375, 1.25], &[0.625, 1.625], &[0.25, 0.8125, 1.875], &[0.4375, 1.0, 2.25]];

/// A transform along one axis. A stride splits the taps into phases, which are transformed like further channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Points {
    pub count: usize,
    /// The taps of the longest phase.
    pub taps: usize,
    /// The outputs of a tile.
    pub outputs: usize,
    pub stride: usize,
    /// The phases that have a tap, and those that have as many as the longest.
    phases: (usize, usize),
}

impl Points {
    /// `count` points along `track`, if that many serve it.
    pub fn new(count: usize, track: &Track) -> Option<Self> {
        let (stride, taps) = (track.stride, track.taps.div_ceil(track.stride));
        let serves = stride <= 4 && if taps == 1 { count == 1 } else { (taps + 1..=MOST).contains(&count) };
        let phases = (stride.min(track.taps), track.taps - (taps - 1) * stride);
        serves.then(|| Self { count, taps, outputs: count + 1 - taps, stride, phases })
    }

    /// The phases that take part at `point`. Infinity picks a phase's last tap, which the shorter ones lack.
    pub fn phases_at(&self, point: usize) -> usize {
        if point + 1 == self.count { self.phases.1 } else { self.phases.0 }
    }

    /// The sum of [`phases_at`](Self::phases_at) over the points.
    pub fn products(&self) -> usize {
        (self.count - 1) * self.phases.0 + self.phases.1
    }

    pub fn roots(&self) -> &'static [f64] {
        ROOTS[self.count]
    }

    /// The value of `point`, unless it is infinity.
    fn value(&self, point: usize) -> Option<f64> {
        let sign = if point.is_multiple_of(2) { 1.0 } else { -1.0 };
        (point + 1 < self.count).then(|| self.roots().get(point / 2).map_or(0.0, |root| sign * root))
    }

    /// The product of `x - p` over the finite points but `point`.
    #[inline(never)]
    fn others_at(&self, point: usize, x: f64) -> f64 {
        (0..self.count).filter(|&other| other != point).filter_map(|other| self.value(other)).map(|p| x - p).product()
    }

    /// What `tap` of a phase is multiplied by at `point`.
    #[inline(never)]
    pub fn weight(&self, point: usize, tap: usize) -> f64 {
        match self.value(point) {
            Some(value) => (0..tap).fold(1.0 / self.others_at(point, value), |power, _| power * value),
            None => f64::from(tap + 1 == self.taps),
        }
    }

    /// What `point` holds when every output is 1. A bias enters this way.
    pub fn unit(&self, point: usize) -> f64 {
        self.others_at(point, 1.0) * self.weight(point, 0)
    }

    /// The coefficients, lowest first, of the product of `y - a²` over the pairs but `skipped`.
    #[inline(never)]
    pub fn squares(&self, skipped: usize) -> [f64; 4] {
        let roots = self.roots().iter().enumerate().filter(|&(pair, _)| pair != skipped);
        roots.fold([1.0, 0.0, 0.0, 0.0], |[a, b, c, d], (_, root)| {
            let square = root * root;
            [-square * a, a - square * b, b - square * c, c - square * d]
        })
    }

    /// How many times larger than the direct sum's the rounding errors are, for uncorrelated data, at a tile's ends.
    pub fn gain(&self) -> f64 {
        let variance = |point: usize, output: usize| {
            let paired = point < 2 * self.roots().len();
            let row = self.squares(if paired { point / 2 } else { usize::MAX }).iter().map(|c| c * c).sum::<f64>();
            let weights: f64 = (0..self.taps).map(|tap| self.weight(point, tap)).map(|weight| weight * weight).sum();
            match self.value(point) {
                Some(p) => (0..output).fold(row * weights * (1.0 + p * p), |variance, _| variance * p * p),
                None => row * weights * f64::from(output + 1 == self.outputs),
            }
        };
        let at = |output| (0..self.count).map(|point| variance(point, output)).sum::<f64>() / self.taps as f64;
        at(0).max(at(self.outputs - 1)).sqrt()
    }
}
