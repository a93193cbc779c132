//! The kernels as plain functions, and the one place where they are compiled for each element type.

use stridelab_base::Result;
use stridelab_base::tensor::{Tensor, View};
use stridelab_base::window::Axis;

use crate::geometry::Geometry;
use crate::{Conv, ConvOptions, Element, Memory, Nan, Order, Pool, Reduce, Scratch};

/// Convolves `input`, `[n, c, spatial...]`, with `filter`, `[o, c / groups, spatial...]`, which is not flipped.
pub fn conv<T: Element>(
    input: &View<'_, T>,
    filter: &View<'_, T>,
    axes: &[Axis],
    options: &ConvOptions<'_, T>,
    order: Order<'_>,
) -> Result<Tensor<T>> {
    Conv::borrowing(filter, options)?.apply(input, axes, order, &mut Scratch::default())
}

/// Reduces each window of each channel of `input`, `[n, c, spatial...]`.
pub fn pool<T: Element>(input: &View<'_, T>, axes: &[Axis], reduce: Reduce, order: Order<'_>) -> Result<Tensor<T>> {
    Pool::new(input.layout(), axes, order)?.apply(input.data(), reduce, &mut Scratch::default())
}

/// Each window's maximum, and the winner's row-major index among its channel's spatial cells, or -1 if none won.
/// The first of equals wins.
pub fn max_pool_with_indices<T: Element>(
    input: &View<'_, T>,
    axes: &[Axis],
    nan: Nan,
    order: Order<'_>,
) -> Result<(Tensor<T>, Tensor<i32>)> {
    let (pool, scratch) = (Pool::new(input.layout(), axes, order)?, &mut Scratch::default());
    Ok((pool.apply(input.data(), Reduce::Max(nan), scratch)?, pool.winners(input.data(), nan, scratch)?))
}

/// Generic code takes on the optimisation level of the crate that names its types, and the crates above this one are
/// built for size. So all the heavy code is reached through these functions, which are not generic.
pub trait Compiled: Clone {
    fn plan(conv: &mut Conv<'_, Self>, geometry: Geometry);
    fn convolve(conv: &mut Conv<'_, Self>, memory: &mut dyn Memory<Self>, scratch: &mut Scratch<Self>) -> Result<()>;
    fn reduce(pool: &Pool, reduce: Reduce, memory: &mut dyn Memory<Self>, scratch: &mut Scratch<Self>) -> Result<()>;
    fn winners(pool: &Pool, input: &[Self], nan: Nan, scratch: &mut Scratch<Self>) -> Result<Tensor<i32>>;
}

macro_rules! compile {
    ($($element:ty),+) => {$(
        impl Compiled for $element {
            #[inline(never)]
            fn plan(conv: &mut Conv<'_, Self>, geometry: Geometry) {
                conv.make_job(geometry);
            }

            #[inline(never)]
            fn convolve(conv: &mut Conv<'_, Self>, memory: &mut dyn Memory<Self>, scratch: &mut Scratch<Self>) -> Result<()> {
                conv.run_job(memory, scratch)
            }

            #[inline(never)]
            fn reduce(pool: &Pool, reduce: Reduce, memory: &mut dyn Memory<Self>, scratch: &mut Scratch<Self>) -> Result<()> {
                pool.reduce(reduce, memory, scratch)
            }

            #[inline(never)]
            fn winners(pool: &Pool, input: &[Self], nan: Nan, scratch: &mut Scratch<Self>) -> Result<Tensor<i32>> {
                pool.find_winners(input, nan, scratch)
            }
        }
    )+};
}

compile!(f32, i32);
