//! The two types that kernels compute in.

use stridelab_base::Result;
use stridelab_base::tensor::{Tensor, View, with_capacity};

use crate::entry::Compiled;
use crate::simd::Lane;

/// `f32`, or `i32` with wrapping sums. Narrower integers go through [`widen`].
pub trait Element: Lane + Compiled {
    /// What a window without inputs gives as its maximum.
    const LOWEST: Self;
    /// What the reference sums in.
    type Wide: Copy + Default;

    /// `sum + self * weight`.
    fn accumulate(self, weight: Self, sum: Self::Wide) -> Self::Wide;
    /// `sum + self`.
    fn add_to(self, sum: Self::Wide) -> Self::Wide;
    /// `sum / count`, for a positive count. Integers round to the nearest, and halves away from zero.
    fn mean(sum: Self::Wide, count: i64) -> Self;
    /// `self / count`, rounded as [`mean`](Self::mean) rounds.
    #[inline]
    fn over(self, count: i32) -> Self {
        Self::mean(self.add_to(Default::default()), count.into())
    }
    /// Whether this is not a number.
    fn is_nan(self) -> bool;
}

impl Element for f32 {
    const LOWEST: Self = Self::NEG_INFINITY;
    type Wide = f64;

    fn accumulate(self, weight: Self, sum: f64) -> f64 {
        sum + f64::from(self) * f64::from(weight)
    }

    fn add_to(self, sum: f64) -> f64 {
        sum + f64::from(self)
    }

    fn mean(sum: f64, count: i64) -> Self {
        (sum / count as f64) as Self
    }

    #[inline]
    fn over(self, count: i32) -> Self {
        self / count as Self
    }

    fn is_nan(self) -> bool {
        self.is_nan()
    }
}

impl Element for i32 {
    const LOWEST: Self = Self::MIN;
    type Wide = i64;

    fn accumulate(self, weight: Self, sum: i64) -> i64 {
        sum.wrapping_add(i64::from(self) * i64::from(weight))
    }

    fn add_to(self, sum: i64) -> i64 {
        sum.wrapping_add(self.into())
    }

    fn mean(sum: i64, count: i64) -> Self {
        (sum.wrapping_add(count / 2 * sum.signum()) / count) as Self
    }

    fn is_nan(self) -> bool {
        false
    }
}

/// A row-major `i32` copy of a view of narrower integers.
pub fn widen<T: Copy + Into<i32>>(view: &View<'_, T>) -> Result<Tensor<i32>> {
    let mut data = with_capacity(view.layout().len())?;
    match view.as_slice() {
        Some(values) => data.extend(values.iter().map(|&value| value.into())),
        None => data.extend(view.iter().map(Into::into)),
    }
    Tensor::new(view.shape(), data)
}
