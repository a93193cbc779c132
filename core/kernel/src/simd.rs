//! Vectors of four lanes, on the instruction set that the target is built for.

use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x4, i32x4};

macro_rules! instruction_set {
    ($($condition:meta => $isa:ident, $token:expr;)+) => {
        $(
            #[cfg($condition)]
            pub type Isa = fearless_simd::$isa;

            #[cfg($condition)]
            #[inline(always)]
            fn isa() -> Isa {
                $token.expect("the target's baseline has this instruction set")
            }
        )+
    };
}

instruction_set! {
    all(target_arch = "wasm32", target_feature = "simd128") => WasmSimd128, Level::baseline().as_wasm_simd128();
    target_feature = "sse2" => Sse2, Level::baseline().as_sse2();
    target_arch = "aarch64" => Neon, Level::baseline().as_neon();
    not(any(target_feature = "simd128", target_feature = "sse2", target_arch = "aarch64")) =>
        Fallback, Some(Level::fallback()).map(|_| Isa::new());
}

/// An element that fills a lane.
pub trait Lane: Copy + Default + PartialOrd + 'static {
    /// Four of them.
    type Vector: SimdBase<Isa, Element = Self, Array = [Self; 4]>;
    /// Whether sums round.
    const FLOAT: bool;

    /// The nearest value.
    fn nearest(value: f64) -> Self;
    /// The same value.
    fn exactly(self) -> f64;

    /// `a * b + sum`, rounded once or twice, whichever is faster.
    #[inline(always)]
    fn mul_add(a: Self::Vector, b: Self::Vector, sum: Self::Vector) -> Self::Vector {
        a * b + sum
    }

    /// The greater of each pair, in one instruction. Neither may be a NaN: with relaxed SIMD on, the compiler makes a
    /// relaxed maximum of this, and of any scalar `if a < b` that it vectorises. Only a mask's `select` is left alone.
    fn greater(best: Self::Vector, value: Self::Vector) -> Self::Vector;
}

/// Four lanes of `T`.
pub type Vector<T> = <T as Lane>::Vector;

impl Lane for f32 {
    type Vector = f32x4<Isa>;
    const FLOAT: bool = true;

    fn nearest(value: f64) -> Self {
        value as Self
    }

    fn exactly(self) -> f64 {
        self.into()
    }

    #[inline(always)]
    fn mul_add(a: Self::Vector, b: Self::Vector, sum: Self::Vector) -> Self::Vector {
        a.mul_add(b, sum)
    }

    // Without relaxed SIMD, fearless_simd's `max` is several instructions on x86.
    #[inline(always)]
    fn greater(best: Self::Vector, value: Self::Vector) -> Self::Vector {
        #[cfg(target_feature = "simd128")]
        return core::arch::wasm32::f32x4_pmax(best.into(), value.into()).simd_into(isa());
        #[cfg(not(target_feature = "simd128"))]
        return value.simd_gt(best).select(value, best);
    }
}

impl Lane for i32 {
    type Vector = i32x4<Isa>;
    const FLOAT: bool = false;

    fn nearest(value: f64) -> Self {
        value as Self
    }

    fn exactly(self) -> f64 {
        self.into()
    }

    #[inline(always)]
    fn greater(best: Self::Vector, value: Self::Vector) -> Self::Vector {
        best.max(value)
    }
}

#[inline(always)]
pub fn load<T: Lane>(lanes: &[T; 4]) -> Vector<T> {
    T::Vector::load_array_ref(isa(), lanes)
}

/// The four elements from `at` on.
#[inline(always)]
pub fn load_at<T: Lane>(data: &[T], at: usize) -> Vector<T> {
    T::Vector::from_slice(isa(), &data[at..at + 4])
}

#[inline(always)]
pub fn store_at<T: Lane>(data: &mut [T], at: usize, vector: Vector<T>) {
    vector.store_slice(&mut data[at..at + 4]);
}

#[inline(always)]
pub fn splat<T: Lane>(value: T) -> Vector<T> {
    T::Vector::splat(isa(), value)
}

/// `data` as whole vectors.
#[inline(always)]
pub fn vectors<T>(data: &[T]) -> &[[T; 4]] {
    data.as_chunks().0
}

/// `data` as whole vectors, to change.
#[inline(always)]
pub fn vectors_mut<T>(data: &mut [T]) -> &mut [[T; 4]] {
    data.as_chunks_mut().0
}

/// Rows become columns.
#[inline(always)]
pub fn transpose<T: Lane>([a, b, c, d]: [Vector<T>; 4]) -> [Vector<T>; 4] {
    let ((ac0, ac1), (bd0, bd1)) = (a.interleave(c), b.interleave(d));
    [ac0.zip_low(bd0), ac0.zip_high(bd0), ac1.zip_low(bd1), ac1.zip_high(bd1)]
}

/// A `for` loop over a constant range whose index is a constant too. It has up to 8 turns, or up to 20 if `long`.
///
/// A tile's accumulators stay in registers only while every index into them is a constant, and the optimiser gives up
/// on unrolling the larger tiles' loops.
macro_rules! unrolled {
    (long $index:ident < $count:expr => $body:block) => {
        unrolled!(@ $index, $count, $body, 20: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19)
    };
    ($index:ident < $count:expr => $body:block) => {
        unrolled!(@ $index, $count, $body, 8: 0 1 2 3 4 5 6 7)
    };
    (@ $index:ident, $count:expr, $body:block, $most:literal: $($value:literal)+) => {{
        const { assert!($count <= $most) };
        $(#[allow(unconditional_panic, clippy::out_of_bounds_indexing, reason = "an index is out of range only in turns that are not taken")] {
            const $index: usize = $value;
            if const { $index < $count } $body
        })+
    }};
}
pub(crate) use unrolled;

/// The mean square of `values`, or infinity if one of them is not finite or the sum overflows.
#[inline(never)]
pub fn mean_square<T: Lane>(values: &[T]) -> f64 {
    let mut sums = [splat(T::default()); 8];
    let (sets, rest) = vectors(values).as_chunks::<8>();
    let add = |sum, value| T::mul_add(load(value), load(value), sum);
    for set in sets {
        unrolled!(AT < 8 => { sums[AT] = add(sums[AT], &set[AT]) });
    }
    let mut total = rest.iter().fold(splat(T::default()), add);
    unrolled!(AT < 8 => { total += sums[AT] });
    let sum = values
        .as_chunks::<4>()
        .1
        .iter()
        .map(|value| value.exactly())
        .fold(total.reduce_sum().exactly(), |sum, value| sum + value * value);
    if sum.is_finite() { sum / values.len() as f64 } else { f64::INFINITY }
}
