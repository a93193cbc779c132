//! Random problems: windows, and operands in any layout.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use stridelab_base::tensor::{Layout, View};
use stridelab_base::window::{Axis, Padding, Rounding, Window};
use stridelab_kernel::Element;

/// Runs `test` on the same `cases` seeds every time. `PROPTEST_CASES` asks for more.
pub fn check(cases: u32, test: impl Fn(&mut Dice)) {
    let asked = std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok());
    let config = Config { cases: asked.unwrap_or(cases), failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let run = |seed| {
        test(&mut Dice(seed));
        Ok(())
    };
    runner.run(&any::<u64>().no_shrink(), run).unwrap();
}

/// Choices that follow from a seed.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// From -1 to 1.
    pub fn float(&mut self) -> f32 {
        self.below(1 << 24) as f32 / (1 << 23) as f32 - 1.0
    }

    /// An order in memory for `rank` axes: mostly channels first or last.
    pub fn order(&mut self, rank: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..rank).collect();
        match self.below(5) {
            0 | 1 => order[1..].rotate_left(1),
            2 => (1..rank).for_each(|at| order.swap(at, self.below(at + 1))),
            _ => {}
        }
        order
    }

    /// Up to three axes, of which one may be long.
    pub fn axes(&mut self) -> Vec<Axis> {
        let rank = self.pick(&[0, 1, 1, 2, 2, 2, 2, 2, 2, 3]);
        let long = self.pick(&[[12, 12, 12], [4, 6, 40], [3, 20, 8], [2, 3, 150]]);
        let input_dilation = self.pick(&[1, 1, 1, 1, 2, 3]);
        let axis = |at: usize| {
            let taps = if rank == 3 { self.pick(&[1, 2, 3]) } else { self.pick(&[1, 1, 2, 3, 3, 3, 4, 5, 7, 9]) };
            let mut side = || self.pick(&[0, 0, 0, 1, 2, 5, -1]);
            let explicit = Padding::Explicit(side(), side());
            let window = Window {
                taps,
                stride: self.pick(&[1, 1, 1, 1, 2, 2, 3, 13]),
                dilation: self.pick(&[1, 1, 1, 1, 2, 3]),
                input_dilation,
                padding: self.pick(&[explicit, explicit, Padding::SameUpper, Padding::SameLower]),
                rounding: self.pick(&[Rounding::Floor, Rounding::Floor, Rounding::Ceil]),
            };
            window.over((long[at] / 3 + self.below(long[at])) as i64).unwrap()
        };
        (3 - rank..3).map(axis).collect()
    }

    /// Values in a random order, sometimes with gaps, flips and an offset.
    pub fn operand<T: Copy>(&mut self, shape: &[usize], mut value: impl FnMut(&mut Self) -> T) -> Operand<T> {
        let (mut strides, mut len, plain) = (vec![0; shape.len()], 1, self.below(4) > 0);
        let mut offset = self.pick(&[0, 0, 3]);
        for &axis in self.order(shape.len()).iter().rev() {
            let stride = len + if plain { 0 } else { self.pick(&[0, 0, 1, 4]) };
            let flipped = !plain && self.below(4) == 0;
            strides[axis] = if flipped { -stride } else { stride };
            len = stride * shape[axis].max(1) as i64;
            offset += if flipped { len - stride } else { 0 };
        }
        let layout = Layout::strided(shape, &strides, offset).unwrap();
        Operand { data: (0..layout.footprint().end).map(|_| value(self)).collect(), layout }
    }
}

pub struct Operand<T> {
    pub data: Vec<T>,
    pub layout: Layout,
}

impl<T: Copy> Operand<T> {
    pub fn view(&self) -> View<'_, T> {
        View::new(&self.data, self.layout).unwrap()
    }
}

/// `leading`, and then `extent` of each axis.
pub fn shape(leading: [usize; 2], axes: &[Axis], extent: fn(&Axis) -> i64) -> Vec<usize> {
    leading.into_iter().chain(axes.iter().map(|axis| extent(axis) as usize)).collect()
}

/// The greatest difference over the largest finite value expected. It is infinite if what is not finite differs.
pub fn error<T: Element + Into<f64>>(actual: &[T], expected: &[T]) -> f64 {
    assert_eq!(actual.len(), expected.len());
    let pairs = actual.iter().zip(expected).map(|(&a, &b)| (a.into(), b.into()));
    let scale = pairs.clone().map(|(_, b): (f64, f64)| b.abs()).filter(|b| b.is_finite()).fold(1e-30, f64::max);
    let difference = |(a, b): (f64, f64)| match a == b || a.is_nan() && b.is_nan() {
        true => 0.0,
        false if a.is_finite() && b.is_finite() => (a - b).abs() / scale,
        false => f64::INFINITY,
    };
    pairs.map(difference).fold(0.0, f64::max)
}
