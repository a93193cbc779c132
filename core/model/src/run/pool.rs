//! Pools of every kind: on the kernels where they fit, and otherwise window by window.

use stridelab_base::tensor::{Layout, Tensor, View, with_capacity};
use stridelab_base::window::{Adaptive, Axis, Run, Window};
use stridelab_base::{Result, ensure};
use stridelab_kernel::{self as kernel, Nan, Order, Reduce};

use super::array::{Array, Number};
use super::{axes, inverse, reshaped};
use crate::program::{Dims, Divisor, Element, Pool, Reduction, Select, Spread, Unpool};

/// The windows along one spatial axis.
#[derive(Clone, Copy)]
enum Along {
    Sliding(Axis),
    Adaptive(Adaptive),
}

impl Along {
    fn reads(self, output: i64) -> Run {
        match self {
            Self::Sliding(axis) => {
                let pairs = axis.reads(output);
                Run { first: pairs.first.1, step: pairs.step.1, count: pairs.count }
            }
            Self::Adaptive(axis) => Run::of(axis.reads(output).start, axis.reads(output).count() as i64),
        }
    }
}

/// Every window of a pool, for any number of axes.
struct Walk<'a> {
    dims: &'a Dims,
    along: Vec<Along>,
    output: &'a [usize],
}

impl Walk<'_> {
    /// The part of `layout` that the output with this row-major index reads, and its cells with padding counted.
    fn window(&self, mut layout: Layout, mut index: usize) -> (Layout, i64) {
        let mut padded = 1_i64;
        for (axis, &extent) in self.output.iter().enumerate().rev() {
            let at = (index % extent) as i64;
            index /= extent;
            let along = self.dims.spatial.iter().position(|&spatial| spatial == axis).map(|found| self.along[found]);
            let Run { first, step, count } = along.map_or(Run::of(at, 1), |along| along.reads(at));
            layout = layout.sliced(axis, first as usize, count as usize, step as isize);
            let taps = if let Some(Along::Sliding(sliding)) = along { sliding.taps_within_padding(at) } else { count };
            padded = padded.saturating_mul(taps);
        }
        (layout, padded)
    }
}

/// A layout of `shape` whose offsets are flat indices over the `counted` axes of `extents`.
fn numbering(counted: &[usize], extents: &[usize], shape: &[usize]) -> Result<Layout> {
    let (mut strides, mut stride) = (vec![0; extents.len()], 1);
    for &axis in counted.iter().rev() {
        strides[axis] = stride;
        stride *= extents[axis] as i64;
    }
    Layout::strided(shape, &strides, 0)
}

pub(super) fn pool(pool: &Pool, input: Array, shape: &[usize]) -> Result<Vec<Array>> {
    let (values, indices) = match input {
        Array::Int(element, input) => {
            let (mut values, indices) = reduce(pool, pool.reduction, &input, shape)?;
            // A window without inputs gives the extreme of the narrow type, which wrapping would lose.
            let range = if element == Element::Int8 { (-128, 127) } else { (0, 255) };
            if element != Element::Int32 && (pool.reduction.is_max() || pool.reduction == Reduction::Min) {
                values.data_mut().iter_mut().for_each(|value| *value = (*value).clamp(range.0, range.1));
            }
            (Array::Int(element, values), indices)
        }
        Array::Float(mut input) => {
            let norm = if let Reduction::Norm(power) = pool.reduction { Some(power) } else { None };
            if let Some(power) = norm {
                input
                    .data_mut()
                    .iter_mut()
                    .for_each(|it| *it = if power == 2.0 { *it * *it } else { it.abs().powf(power) });
            }
            let (mut values, indices) = reduce(pool, norm.map_or(pool.reduction, |_| Reduction::Sum), &input, shape)?;
            match pool.reduction {
                Reduction::Norm(power) => values.data_mut().iter_mut().for_each(|it| *it = it.powf(power.recip())),
                Reduction::MaxOfNumbers => values.data_mut().iter_mut().for_each(|it| *it = it.max(f32::MIN)),
                _ => {}
            }
            (Array::Float(values), indices)
        }
    };
    Ok([values].into_iter().chain(indices.map(|indices| Array::Int(Element::Int32, indices))).collect())
}

type Pooled<T> = (Tensor<T>, Option<Tensor<i32>>);

fn reduce<T: Number>(pool: &Pool, reduction: Reduction, input: &Tensor<T>, shape: &[usize]) -> Result<Pooled<T>> {
    let dims = &pool.dims;
    let along: Vec<Along> = match &pool.spread {
        Spread::Sliding(windows) => axes(dims, windows, input.shape())?.into_iter().map(Along::Sliding).collect(),
        Spread::Adaptive(_) => {
            let adaptive = |&axis: &usize| Adaptive::new(input.shape()[axis] as i64, shape[axis] as i64);
            let along = |axis: Adaptive| axis.uniform().map_or(Along::Adaptive(axis), Along::Sliding);
            dims.spatial.iter().map(|axis| adaptive(axis).map(along)).collect::<Result<_>>()?
        }
    };
    let sliding = along.iter().map(|along| if let Along::Sliding(axis) = along { Some(*axis) } else { None });
    let fits =
        along.len() <= 3 && shape.len() - along.len() <= 2 && !matches!(reduction, Reduction::Min | Reduction::Product);
    match sliding.collect::<Option<Vec<Axis>>>() {
        Some(axes) if fits => on_kernels(pool, reduction, &axes, input, shape),
        _ => by_window(pool, reduction, &Walk { dims, along, output: shape }, input),
    }
}

fn on_kernels<T: Number>(
    pool: &Pool,
    reduction: Reduction,
    axes: &[Axis],
    input: &Tensor<T>,
    shape: &[usize],
) -> Result<Pooled<T>> {
    let spatial = &pool.dims.spatial;
    let added = axes.len() + 2 - shape.len();
    let others = (0..shape.len()).filter(|axis| !spatial.contains(axis));
    let logical: Vec<usize> =
        (0..added).chain(others.chain(spatial.iter().copied()).map(|axis| axis + added)).collect();
    let view = View::contiguous(input.data(), &[&[1, 1][..added], input.shape()].concat())?.permuted(&logical);
    let order = inverse(&logical);
    let nan = if reduction == Reduction::MaxOfNumbers { Nan::Ignore } else { Nan::Propagate };
    if let Some(counted) = &pool.indices {
        let (values, mut indices) = kernel::max_pool_with_indices(&view, axes, nan, Order::Axes(&order))?;
        let numbers = numbering(counted, input.shape(), input.shape())?;
        let mut strides: Vec<i64> = numbers.strides().iter().map(|&stride| stride as i64).collect();
        let within: Vec<_> =
            spatial.iter().map(|&it| (input.shape()[it] as i32, std::mem::take(&mut strides[it]))).collect();
        for ((at, index), base) in
            indices.data_mut().iter_mut().enumerate().zip(Layout::strided(shape, &strides, 0)?.offsets())
        {
            let place =
                |(rest, flat), &(extent, stride): &(i32, i64)| (rest / extent, flat + rest % extent * stride as i32);
            *index = match *index {
                0.. => within.iter().rev().fold((*index, base as i32), place).1,
                _ if counted == spatial && spatial.last() == Some(&(shape.len() - 1)) => index_in_padding(axes, at),
                _ => -1,
            };
        }
        return Ok((reshaped(values, shape)?, Some(reshaped(indices, shape)?)));
    }
    let reduce = match reduction {
        Reduction::Max | Reduction::MaxOfNumbers => Reduce::Max(nan),
        Reduction::Average(Divisor::Inputs) => Reduce::Average(kernel::Divisor::Inputs),
        Reduction::Average(Divisor::Padded) => Reduce::Average(kernel::Divisor::Padded),
        _ => Reduce::Sum,
    };
    let mut values = kernel::pool(&view, axes, reduce, Order::Axes(&order))?;
    if let Reduction::Average(Divisor::Fixed(divisor)) = reduction {
        values.data_mut().iter_mut().for_each(|sum| *sum = T::from_f64((*sum).into() / divisor as f64));
    }
    Ok((reshaped(values, shape)?, None))
}

/// PyTorch's index for output `at` when its window holds no input: that of the first tap past the leading padding.
fn index_in_padding(axes: &[Axis], at: usize) -> i32 {
    let (mut rest, mut stride, mut index) = (at as i64, 1_i64, 0_i64);
    for axis in axes.iter().rev() {
        let start = axis.position(rest % axis.output(), 0);
        index =
            index.wrapping_add(stride.wrapping_mul(if start < 0 { start.rem_euclid(axis.dilation()) } else { start }));
        (rest, stride) = (rest / axis.output(), stride.wrapping_mul(axis.input()));
    }
    index as i32
}

fn by_window<T: Number>(pool: &Pool, reduction: Reduction, walk: &Walk<'_>, input: &Tensor<T>) -> Result<Pooled<T>> {
    let count = walk.output.iter().product();
    let numbers = pool.indices.as_ref().map(|counted| numbering(counted, input.shape(), input.shape())).transpose()?;
    let (mut values, mut indices) = (with_capacity(count)?, Vec::new());
    for index in 0..count {
        let (window, padded) = walk.window(*input.view().layout(), index);
        let cells = window.offsets().map(|offset| input.data()[offset]);
        let sum = || cells.clone().fold(T::Wide::default(), |sum, cell| cell.add_to(sum));
        let mean = |count: i64| if count == 0 { T::default() } else { T::mean(sum(), count) };
        let beats = |new: T, held: T| match reduction {
            Reduction::Min => new < held || new.is_nan(),
            _ => new > held || new.is_nan(),
        };
        values.push(match reduction {
            Reduction::Sum | Reduction::Norm(_) => mean(1),
            Reduction::Average(Divisor::Inputs) => mean(window.len() as i64),
            Reduction::Average(Divisor::Padded) => mean(padded),
            Reduction::Average(Divisor::Fixed(divisor)) => T::from_f64(mean(1).into() / divisor as f64),
            Reduction::Product => cells.fold(T::from_f64(1.0), T::times),
            Reduction::Max | Reduction::MaxOfNumbers | Reduction::Min => {
                let counted =
                    cells.enumerate().filter(|(_, cell)| reduction != Reduction::MaxOfNumbers || !cell.is_nan());
                let winner = counted.reduce(|held, new| if beats(new.1, held.1) { new } else { held });
                if let Some(numbers) = numbers {
                    let number = winner.and_then(|(at, _)| walk.window(numbers, index).0.offsets().nth(at));
                    indices.push(number.map_or(-1, |number| number as i32));
                }
                let empty = if reduction == Reduction::Min { T::from_f64(f64::INFINITY) } else { T::LOWEST };
                winner.map_or(empty, |(_, cell)| cell)
            }
        });
    }
    Ok((Tensor::new(walk.output, values)?, numbers.map(|_| Tensor::new(walk.output, indices)).transpose()?))
}

pub(super) fn select_and_scatter<T: Number>(
    dims: &Dims,
    windows: &[Window],
    select: Select,
    input: &Tensor<T>,
    source: &Tensor<T>,
) -> Result<Tensor<T>> {
    let along = axes(dims, windows, input.shape())?.into_iter().map(Along::Sliding).collect();
    let walk = Walk { dims, along, output: source.shape() };
    let keeps = |held: T, next: T| match select {
        Select::FirstMax => held >= next,
        Select::LastMax => held > next,
        Select::FirstMin => held <= next,
        Select::LastMin => held < next,
    };
    let (mut result, data) = (Tensor::filled(input.shape(), T::default())?, input.data());
    for (index, &share) in source.data().iter().enumerate() {
        let offsets = walk.window(*input.view().layout(), index).0.offsets();
        if let Some(chosen) = offsets.reduce(|held, next| if keeps(data[held], data[next]) { held } else { next }) {
            result.data_mut()[chosen] = result.data()[chosen].plus(share);
        }
    }
    Ok(result)
}

pub(super) fn unpool<T: Number>(
    unpool: &Unpool,
    values: &Tensor<T>,
    indices: &Tensor<i32>,
    shape: &[usize],
) -> Result<Tensor<T>> {
    let mut result = Tensor::filled(shape, T::default())?;
    let layout = Layout::contiguous(shape)?;
    let mut kept: Vec<i64> = layout.strides().iter().map(|&stride| stride as i64).collect();
    unpool.indices.iter().for_each(|&axis| kept[axis] = 0);
    let cells: usize = unpool.indices.iter().map(|&axis| shape[axis]).product();
    let bases = Layout::strided(values.shape(), &kept, 0)?.offsets();
    for ((&value, &index), base) in values.data().iter().zip(indices.data()).zip(bases) {
        ensure!((index as usize) < cells, Invalid, "index {index} is outside the {cells} cells that are unpooled");
        let place = |(rest, offset): (usize, usize), &axis: &usize| {
            (rest / shape[axis], offset + rest % shape[axis] * layout.strides()[axis] as usize)
        };
        let cell = &mut result.data_mut()[unpool.indices.iter().rev().fold((index as usize, base), place).1];
        *cell = if unpool.adds { cell.plus(value) } else { value };
    }
    Ok(result)
}
