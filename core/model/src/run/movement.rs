//! Ops that move or blend elements, whatever their type.

use stridelab_base::Result;
use stridelab_base::tensor::{Layout, Tensor, View};
use stridelab_base::window::{Axis, Window};

use super::array::Number;
use super::{axes, reshaped};
use crate::program::{Blocks, Dims, Edge, Index, Op};

pub(super) fn compute<T: Number>(op: &Op, mut inputs: Vec<Tensor<T>>, shape: &[usize]) -> Result<Tensor<T>> {
    if shape.contains(&0) {
        return Tensor::new(shape, Vec::new());
    }
    if let Op::Concat(axis) = *op {
        let (mut result, mut start) = (Tensor::filled(shape, T::default())?, 0);
        for input in &inputs {
            let count = input.shape()[axis];
            copy(&input.view(), &Layout::contiguous(shape)?.sliced(axis, start, count, 1), &mut result);
            start += count;
        }
        return Ok(result);
    }
    let mut input = inputs.swap_remove(0);
    let moved = match op {
        Op::Slice(subscript) => View::new(input.data(), subscripted(subscript, input.shape())?)?.to_tensor()?,
        Op::SliceGradient(subscript, _) => {
            let (mut result, target) = (Tensor::filled(shape, T::default())?, subscripted(subscript, shape)?);
            copy(&View::contiguous(input.data(), target.shape())?, &target, &mut result);
            result
        }
        Op::Transpose(order) => input.view().permuted(order).to_tensor()?,
        Op::Broadcast(_) => broadcast(input, shape)?,
        Op::Blocks(blocks) => move_blocks(blocks, &input, shape)?,
        Op::Patches(dims, windows) => patches(dims, windows, &input, shape)?,
        Op::Pad(edges, fill) => {
            let value = inputs.first().map_or(T::default(), |value| value.data()[0]);
            for (axis, edge) in edges.iter().enumerate().filter(|(_, edge)| **edge != Edge::default()) {
                let cells = input.shape()[axis] as i64;
                let source =
                    |at, samples: &mut Vec<_>| samples.extend(edge.source(*fill, cells, at).map(|it| (it, 1.0)));
                input = resample(&input, axis, shape[axis], value, &source)?;
            }
            input
        }
        Op::Resize(resize) => {
            for &(axis, scale) in &resize.axes {
                let (cells, outputs) = (input.shape()[axis] as i64, shape[axis] as i64);
                let source = |at, samples: &mut Vec<_>| *samples = resize.samples(scale, cells, outputs, at);
                input = resample(&input, axis, shape[axis], T::default(), &source)?;
            }
            input
        }
        _ => input,
    };
    reshaped(moved, shape)
}

/// `tensor`, repeated to `shape`.
pub(super) fn broadcast<T: Copy>(tensor: Tensor<T>, shape: &[usize]) -> Result<Tensor<T>> {
    if tensor.shape() == shape {
        return Ok(tensor);
    }
    View::new(tensor.data(), tensor.view().layout().broadcast(shape)?)?.to_tensor()
}

/// The part of a row-major tensor of `shape` that a subscript points at, with every axis kept.
fn subscripted(subscript: &[Index], shape: &[usize]) -> Result<Layout> {
    let picks = Index::picks(subscript, &shape.iter().map(|&extent| extent as i64).collect::<Vec<_>>())?;
    Ok(picks.iter().enumerate().fold(Layout::contiguous(shape)?, |layout, (axis, pick)| {
        layout.sliced(axis, pick.start as usize, pick.count as usize, pick.step as isize)
    }))
}

/// Writes `source`, in row-major order, to the cells of `result` that `target` picks out.
fn copy<T: Copy>(source: &View<'_, T>, target: &Layout, result: &mut Tensor<T>) {
    match (source.as_slice(), target.rows()) {
        (Some(cells), (starts, length, 1)) => starts
            .zip(cells.chunks(length))
            .for_each(|(start, row)| result.data_mut()[start..start + length].copy_from_slice(row)),
        _ => target.offsets().zip(source.iter()).for_each(|(offset, cell)| result.data_mut()[offset] = cell),
    }
}

/// Fills in the (input, weight) pairs of an output.
type Sampler<'a> = &'a dyn Fn(i64, &mut Vec<(i64, f32)>);

/// Gives `axis` so many `outputs`, each a weighted sum of its inputs, or `empty` where it has none.
fn resample<T: Number>(
    input: &Tensor<T>,
    axis: usize,
    outputs: usize,
    empty: T,
    source: Sampler<'_>,
) -> Result<Tensor<T>> {
    let mut shape = input.shape().to_vec();
    let cells = std::mem::replace(&mut shape[axis], outputs);
    let mut result = Tensor::filled(&shape, empty)?;
    let (outer, inner) = (shape[..axis].iter().product(), shape[axis + 1..].iter().product::<usize>());
    // A block of outputs at a time, so that memory is walked in order and the table stays small.
    for first in (0..outputs).step_by(1024) {
        let mut table = vec![Vec::new(); (outputs - first).min(1024)];
        table.iter_mut().zip(first as i64..).for_each(|(samples, at)| source(at, samples));
        for plane in 0..outer {
            let row = |cell: i64| &input.data()[(plane * cells + cell as usize) * inner..][..inner];
            for (at, samples) in (first..).zip(&table) {
                let target = &mut result.data_mut()[(plane * outputs + at) * inner..][..inner];
                match samples[..] {
                    [] => {}
                    [(cell, _)] => target.copy_from_slice(row(cell)),
                    _ => target.iter_mut().enumerate().for_each(|(lane, sum)| {
                        let terms = samples.iter().map(|&(cell, weight)| row(cell)[lane].into() * f64::from(weight));
                        *sum = T::from_f64(terms.sum());
                    }),
                }
            }
        }
    }
    Ok(result)
}

fn move_blocks<T: Number>(blocks: &Blocks, input: &Tensor<T>, shape: &[usize]) -> Result<Tensor<T>> {
    let (wide, deep) = if blocks.to_depth { (input.shape(), shape) } else { (shape, input.shape()) };
    // The wide tensor, with its axes split and ordered so that row-major order is the deep tensor's.
    let (size, layout) = (blocks.size as usize, Layout::contiguous(wide)?);
    let stride = |axis: usize| layout.strides()[axis] as i64;
    let mut split = Vec::new();
    for axis in 0..wide.len() {
        let within = blocks.dims.spatial.iter().map(|&axis| (size, stride(axis)));
        match Some(axis) == blocks.dims.channel {
            true if blocks.channel_major => split.extend([(wide[axis], stride(axis))].into_iter().chain(within)),
            true => split.extend(within.chain([(wide[axis], stride(axis))])),
            false => split.push((deep[axis], stride(axis) * (wide[axis] / deep[axis]) as i64)),
        }
    }
    let (extents, strides): (Vec<usize>, Vec<i64>) = split.into_iter().unzip();
    let split = Layout::strided(&extents, &strides, 0)?;
    if blocks.to_depth {
        return View::new(input.data(), split)?.to_tensor();
    }
    let mut result = Tensor::filled(shape, T::default())?;
    copy(&input.view(), &split, &mut result);
    Ok(result)
}

fn patches<T: Number>(dims: &Dims, windows: &[Window], input: &Tensor<T>, shape: &[usize]) -> Result<Tensor<T>> {
    let axes = axes(dims, windows, input.shape())?;
    let others = input.shape().len() - axes.len();
    let order =
        (0..input.shape().len()).filter(|axis| !dims.spatial.contains(axis)).chain(dims.spatial.iter().copied());
    let (view, layout) = (input.view().permuted(&order.collect::<Vec<_>>()), Layout::contiguous(shape)?);
    let mut result = Tensor::filled(shape, T::default())?;
    for mut taps in 0..axes.iter().map(Axis::taps).product() {
        let (mut source, mut target) = (view.clone(), layout);
        for (at, axis) in axes.iter().enumerate() {
            let (tap, pairs) = (taps % axis.taps(), axis.meets(taps % axis.taps()));
            taps /= axis.taps();
            source = source.sliced(others + at, pairs.first.1 as usize, pairs.count as usize, pairs.step.1 as isize);
            target = target.sliced(others + at, tap as usize, 1, 1);
            target = target.sliced(
                others + axes.len() + at,
                pairs.first.0 as usize,
                pairs.count as usize,
                pairs.step.0 as isize,
            );
        }
        copy(&source, &target, &mut result);
    }
    Ok(result)
}
