//! What a window makes of its inputs, four windows at a time.

use fearless_simd::prelude::*;

use crate::Element;
use crate::simd::{Vector, splat};

/// A way to combine a window's inputs, one tap after another.
pub trait Fold<T: Element> {
    /// What is known of a window so far.
    type State: Copy;
    /// Whether it takes a table: a first entry for `start`, and one more for each tap.
    const TABLE: bool = false;

    /// An input that changes nothing.
    fn pad() -> T;
    fn start(first: Vector<T>) -> Self::State;
    fn step(state: Self::State, input: Vector<T>, entry: Vector<T>) -> Self::State;
    fn finish(state: Self::State) -> Vector<T>;
}

/// Defines folds whose state is their result so far.
macro_rules! folds {
    ($(#[doc = $doc:literal] $name:ident, $table:literal, $pad:expr, |$state:ident, $input:ident, $entry:pat_param| $step:expr;)+) => {$(
        #[doc = $doc]
        pub struct $name;

        impl<T: Element> Fold<T> for $name {
            type State = Vector<T>;
            const TABLE: bool = $table;

            #[inline(always)]
            fn pad() -> T {
                $pad
            }

            #[inline(always)]
            fn start(first: Vector<T>) -> Vector<T> {
                first
            }

            #[inline(always)]
            fn step($state: Vector<T>, $input: Vector<T>, $entry: Vector<T>) -> Vector<T> {
                $step
            }

            #[inline(always)]
            fn finish(state: Vector<T>) -> Vector<T> {
                state
            }
        }
    )+};
}

folds! {
    /// The bias plus the inputs times their weights.
    Weighted, true, T::default(), |sum, input, weight| T::mul_add(input, weight, sum);
    /// The sum.
    Sum, false, T::default(), |sum, input, _| sum + input;
    /// The greatest input, of inputs without a NaN.
    Greatest, false, T::LOWEST, |best, input, _| T::greater(best, input);
    /// The greatest input that is not a NaN.
    GreatestNumber, false, T::LOWEST, |best, input, _| input.simd_gt(best).select(input, best);
    /// The greatest input, or a NaN if there is one.
    GreatestOrNan, false, T::LOWEST, |best, input, _| (input.simd_gt(best) | input.simd_ne(input)).select(input, best);
}

/// The table's entry for the first of the greatest inputs, or for the last NaN if `NAN_WINS`. It is the table's first
/// entry if no input is above the least value.
pub struct Winner<const NAN_WINS: bool>;

impl<T: Element, const NAN_WINS: bool> Fold<T> for Winner<NAN_WINS> {
    type State = [Vector<T>; 2];
    const TABLE: bool = true;

    fn pad() -> T {
        T::LOWEST
    }

    #[inline(always)]
    fn start(first: Vector<T>) -> Self::State {
        [splat(T::LOWEST), first]
    }

    #[inline(always)]
    fn step([best, winner]: Self::State, input: Vector<T>, entry: Vector<T>) -> Self::State {
        let wins = if NAN_WINS { input.simd_gt(best) | input.simd_ne(input) } else { input.simd_gt(best) };
        [wins.select(input, best), wins.select(entry, winner)]
    }

    #[inline(always)]
    fn finish([_, winner]: Self::State) -> Vector<T> {
        winner
    }
}
