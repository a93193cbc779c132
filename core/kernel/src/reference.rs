//! The plain definitions, one output at a time. Every fast path is tested against them.

use fearless_simd::prelude::*;
use stridelab_base::Result;
use stridelab_base::tensor::{Layout, Tensor, View};
use stridelab_base::window::{Axis, Pairs};

use crate::filter::Filter;
use crate::geometry::{Geometry, check_filter};
use crate::simd::{load, splat};
use crate::{ConvOptions, Element, Nan, Order, Reduce};

/// Calls `visit` with each output's index `[n, c, d, h, w]` and its offset.
pub(crate) fn each_output(output: &Layout, visit: &mut dyn FnMut([usize; 5], usize)) {
    let mut index = [0; 5];
    for offset in output.offsets() {
        visit(index, offset);
        for (at, &extent) in index.iter_mut().zip(output.shape()).rev() {
            *at = (*at + 1) % extent;
            if *at > 0 {
                break;
            }
        }
    }
}

/// Along each axis, the taps of `output`'s window that lie on inputs, and those inputs.
#[inline(never)]
fn reads(axes: &[Axis; 3], output: &[usize]) -> [Pairs; 3] {
    [0, 1, 2].map(|axis| axes[axis].reads(output[axis] as i64))
}

/// Calls `visit` with each tap of `output`'s window that lies on an input, and with that input, in row-major order.
pub(crate) fn each_read(axes: &[Axis; 3], output: &[usize], mut visit: impl FnMut([usize; 3], [usize; 3])) {
    let [depth, rows, columns] = reads(axes, output);
    if rows.count == 0 || columns.count == 0 {
        return;
    }
    for z in depth {
        for y in rows {
            for x in columns {
                visit([z.0, y.0, x.0].map(|tap| tap as usize), [z.1, y.1, x.1].map(|cell| cell as usize));
            }
        }
    }
}

/// Convolves `input`, `[n, c, spatial...]`, with `filter`, `[o, c / groups, spatial...]`, which is not flipped.
pub fn conv<T: Element>(
    input: &View<'_, T>,
    filter: &View<'_, T>,
    axes: &[Axis],
    options: &ConvOptions<'_, T>,
    order: Order<'_>,
) -> Result<Tensor<T>> {
    let weights = check_filter(filter.layout(), options.groups, options.bias.map(<[T]>::len))?;
    let geometry = Geometry::conv(input.layout(), filter.shape(), options.groups, axes, order)?;
    let mut result = Tensor::filled(geometry.result.shape(), T::default())?;
    let filter = Filter { data: filter.data(), layout: weights, bias: options.bias.unwrap_or_default() };
    convolve(&geometry, input.data(), &filter, options.groups, result.data_mut());
    clamp(result.data_mut(), options.clamp);
    Ok(result)
}

/// [`conv`], once it is checked and before it is clamped. An empty bias is zero.
pub(crate) fn convolve<T: Element>(
    geometry: &Geometry,
    input: &[T],
    filter: &Filter<'_, T>,
    groups: usize,
    output: &mut [T],
) {
    let (outputs, inputs) = (filter.layout.shape()[0] / groups, filter.layout.shape()[1]);
    each_output(&geometry.output, &mut |[n, o, spatial @ ..], offset| {
        let mut sum = filter.bias.get(o).copied().unwrap_or_default().add_to(Default::default());
        if inputs > 0 {
            each_read(&geometry.axes, &spatial, |[kz, ky, kx], [z, y, x]| {
                for i in 0..inputs {
                    let value = input[geometry.input.offset_of(&[n, o / outputs * inputs + i, z, y, x])];
                    sum = value.accumulate(filter.data[filter.layout.offset_of(&[o, i, kz, ky, kx])], sum);
                }
            });
        }
        output[offset] = T::mean(sum, 1);
    });
}

/// Brings `values` within `bounds`, if there are any. A NaN stays a NaN.
pub(crate) fn clamp<T: Element>(values: &mut [T], bounds: Option<(T, T)>) {
    let Some((least, greatest)) = bounds else { return };
    // By masks, since the optimiser would make a relaxed maximum of plain comparisons, and that may drop a NaN.
    let (least, greatest) = (splat(least), splat(greatest));
    let bound = |lanes: &mut [T; 4]| {
        let raised = load(lanes).simd_lt(least).select(least, load(lanes));
        *lanes = raised.simd_gt(greatest).select(greatest, raised).to_array();
    };
    let (whole, rest) = values.as_chunks_mut();
    whole.iter_mut().for_each(bound);
    for value in rest {
        let mut lanes = [*value; 4];
        bound(&mut lanes);
        *value = lanes[0];
    }
}

/// Reduces each window of each channel of `input`, `[n, c, spatial...]`.
pub fn pool<T: Element>(input: &View<'_, T>, axes: &[Axis], reduce: Reduce, order: Order<'_>) -> Result<Tensor<T>> {
    let geometry = Geometry::new(input.layout(), axes, None, order)?;
    let mut result = Tensor::filled(geometry.result.shape(), T::default())?;
    reduce_windows(&geometry, input.data(), reduce, result.data_mut());
    Ok(result)
}

/// [`pool`], once it is checked.
pub(crate) fn reduce_windows<T: Element>(geometry: &Geometry, input: &[T], reduce: Reduce, output: &mut [T]) {
    each_output(&geometry.output, &mut |index @ [n, c, spatial @ ..], offset| {
        let divisor = match reduce {
            Reduce::Max(nan) => return output[offset] = greatest(geometry, input, index, nan).0,
            Reduce::Sum => None,
            Reduce::Average(divisor) => Some(divisor),
        };
        let mut sum = Default::default();
        each_read(&geometry.axes, &spatial, |_, [z, y, x]| {
            sum = input[geometry.input.offset_of(&[n, c, z, y, x])].add_to(sum);
        });
        let counts =
            geometry.axes.iter().zip(spatial).map(|(axis, at)| divisor.map_or(1, |d| d.count(axis, at as i64)));
        output[offset] = T::mean(sum, counts.fold(1, i64::saturating_mul).max(1));
    });
}

/// The maximum of the window for the output at `index`, and where it is.
fn greatest<T: Element>(geometry: &Geometry, input: &[T], [n, c, spatial @ ..]: [usize; 5], nan: Nan) -> (T, i32) {
    let (height, width) = (geometry.input.shape()[3], geometry.input.shape()[4]);
    let (mut best, mut winner) = (T::LOWEST, -1);
    each_read(&geometry.axes, &spatial, |_, [z, y, x]| {
        let value = input[geometry.input.offset_of(&[n, c, z, y, x])];
        if if value.is_nan() { nan == Nan::Propagate } else { winner < 0 || value > best } {
            (best, winner) = (value, ((z * height + y) * width + x) as i32);
        }
    });
    (best, winner)
}

/// Each window's maximum, and the winner's row-major index among its channel's spatial cells, or -1 if none won.
/// The first of equals wins.
pub fn max_pool_with_indices<T: Element>(
    input: &View<'_, T>,
    axes: &[Axis],
    nan: Nan,
    order: Order<'_>,
) -> Result<(Tensor<T>, Tensor<i32>)> {
    let geometry = Geometry::new(input.layout(), axes, None, order)?;
    let mut indices = Tensor::filled(geometry.result.shape(), -1)?;
    find_winners(&geometry, input.data(), nan, indices.data_mut());
    Ok((pool(input, axes, Reduce::Max(nan), order)?, indices))
}

/// The indices of [`max_pool_with_indices`], once it is checked.
pub(crate) fn find_winners<T: Element>(geometry: &Geometry, input: &[T], nan: Nan, indices: &mut [i32]) {
    each_output(&geometry.output, &mut |index, offset| indices[offset] = greatest(geometry, input, index, nan).1);
}
