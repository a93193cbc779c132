//! The plain definitions, one output at a time. Every fast path is tested against them.

use stridelab_base::Result;
use stridelab_base::tensor::{Layout, Tensor, View};
use stridelab_base::window::Axis;

use crate::geometry::{Geometry, check_filter};
use crate::{ConvOptions, Element, Nan, Order, Reduce};

/// Calls `visit` with each output's index `[n, c, d, h, w]` and its offset.
fn each_output(output: &Layout, visit: &mut dyn FnMut([usize; 5], usize)) {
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

/// Calls `visit` with each tap of `output`'s window that lies on an input, and with that input, in row-major order.
fn each_read(axes: &[Axis; 3], output: &[usize], mut visit: impl FnMut([usize; 3], [usize; 3])) {
    let [depth, rows, columns] = [0, 1, 2].map(|axis| axes[axis].reads(output[axis] as i64));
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
    let (outputs, inputs) = (weights.shape()[0] / options.groups, weights.shape()[1]);
    each_output(&geometry.output, &mut |[n, o, spatial @ ..], offset| {
        let mut sum = options.bias.map_or_else(T::default, |bias| bias[o]).add_to(Default::default());
        each_read(&geometry.axes, &spatial, |[kz, ky, kx], [z, y, x]| {
            for i in 0..inputs {
                let value = input.data()[geometry.input.offset_of(&[n, o / outputs * inputs + i, z, y, x])];
                sum = value.accumulate(filter.data()[weights.offset_of(&[o, i, kz, ky, kx])], sum);
            }
        });
        result.data_mut()[offset] = match (T::mean(sum, 1), options.clamp) {
            (value, Some((least, _))) if value < least => least,
            (value, Some((_, greatest))) if value > greatest => greatest,
            (value, _) => value,
        };
    });
    Ok(result)
}

/// Reduces each window of each channel of `input`, `[n, c, spatial...]`.
pub fn pool<T: Element>(input: &View<'_, T>, axes: &[Axis], reduce: Reduce, order: Order<'_>) -> Result<Tensor<T>> {
    let divisor = match reduce {
        Reduce::Max(nan) => return Ok(max_pool_with_indices(input, axes, nan, order)?.0),
        Reduce::Sum => None,
        Reduce::Average(divisor) => Some(divisor),
    };
    let geometry = Geometry::new(input.layout(), axes, None, order)?;
    let mut result = Tensor::filled(geometry.result.shape(), T::default())?;
    each_output(&geometry.output, &mut |[n, c, spatial @ ..], offset| {
        let mut sum = Default::default();
        each_read(&geometry.axes, &spatial, |_, [z, y, x]| {
            sum = input.data()[geometry.input.offset_of(&[n, c, z, y, x])].add_to(sum);
        });
        let counts =
            geometry.axes.iter().zip(spatial).map(|(axis, at)| divisor.map_or(1, |d| d.count(axis, at as i64)));
        result.data_mut()[offset] = T::mean(sum, counts.fold(1, i64::saturating_mul).max(1));
    });
    Ok(result)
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
    let mut values = Tensor::filled(geometry.result.shape(), T::LOWEST)?;
    let mut indices = Tensor::filled(geometry.result.shape(), -1)?;
    let (height, width) = (geometry.input.shape()[3], geometry.input.shape()[4]);
    each_output(&geometry.output, &mut |[n, c, spatial @ ..], offset| {
        let (best, winner) = (&mut values.data_mut()[offset], &mut indices.data_mut()[offset]);
        each_read(&geometry.axes, &spatial, |_, [z, y, x]| {
            let value = input.data()[geometry.input.offset_of(&[n, c, z, y, x])];
            if if value.is_nan() { nan == Nan::Propagate } else { *winner < 0 || value > *best } {
                (*best, *winner) = (value, ((z * height + y) * width + x) as i32);
            }
        });
    });
    Ok((values, indices))
}
