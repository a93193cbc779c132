//! Normalisation by a tensor's own statistics, as layer, group and instance norm have it.

use stridelab_base::{Result, ensure};

use super::{Context, Tensor, compose::with_number};
use crate::program::{Divisor, Element, Extent, Function, Op, Operator, Reduction, Size};

const AVERAGE: Reduction = Reduction::Average(Divisor::Inputs);

/// How far each element is from the mean over `axes`, and the square of that.
pub fn deviations(cx: &mut Context, input: Tensor, axes: &[usize]) -> Result<(Tensor, Tensor)> {
    let mean = cx.builder.reduce(input, axes, AVERAGE, true)?;
    let centred = cx.apply(Op::Binary(Operator::Subtract), &[input, mean])?;
    Ok((centred, cx.apply(Op::Binary(Operator::Multiply), &[centred, centred])?))
}

/// Gives `input` a mean of 0 and a variance of 1 over `axes`.
pub fn standardise(cx: &mut Context, input: Tensor, axes: &[usize], epsilon: f64) -> Result<Tensor> {
    let (centred, squares) = deviations(cx, input, axes)?;
    let variance = cx.builder.reduce(squares, axes, AVERAGE, true)?;
    let variance = with_number(cx, Operator::Add, variance, epsilon)?;
    let scale = cx.apply(Op::Unary(Function::Rsqrt), &[variance])?;
    cx.apply(Op::Binary(Operator::Multiply), &[centred, scale])
}

/// Standardises each of `groups` runs of the channels on `axis`, in each item of the batch.
pub fn standardise_groups(cx: &mut Context, input: Tensor, axis: usize, groups: i64, epsilon: f64) -> Result<Tensor> {
    let shape = cx.shape(input)?;
    ensure!(axis > 0 && axis < shape.len(), Invalid, "the input needs a batch axis and a channel axis");
    ensure!(groups > 0, Invalid, "there must be at least 1 group, not {groups}");
    let channels = shape[axis].unwrap_or(groups);
    ensure!(channels % groups == 0, Invalid, "{channels} channels cannot be split into {groups} groups");
    let (before, after) = ((0..axis).map(Size::like), (axis + 1..shape.len()).map(Size::like));
    let split =
        cx.apply(Op::Reshape(before.chain([Size::Is(Some(groups)), Size::Rest]).chain(after).collect()), &[input])?;
    let axes: Vec<usize> = (1..=shape.len()).filter(|&other| other != axis).collect();
    let standard = standardise(cx, split, &axes, epsilon)?;
    cx.apply(Op::flatten(axis..axis + 2, shape.len() + 1), &[standard])
}

/// Combines `input` with `weights`, whose axes line up with those of `input` from `axis` on.
pub fn along(cx: &mut Context, operator: Operator, input: Tensor, mut weights: Tensor, axis: usize) -> Result<Tensor> {
    let rank = cx.builder.shape_or_rank(weights, 1).len();
    let trailing = cx.shape(input)?.len().saturating_sub(axis + rank);
    if trailing > 0 {
        let sizes = (0..rank).map(Size::like).chain(vec![Size::Is(Some(1)); trailing]);
        weights = cx.apply(Op::Reshape(sizes.collect()), &[weights])?;
    }
    cx.apply(Op::Binary(operator), &[input, weights])
}

/// Scales and shifts `input` from `axis` on, by whichever of a layer's two weights of this `shape` are named.
pub fn affine(
    cx: &mut Context,
    mut input: Tensor,
    axis: usize,
    shape: &[Extent],
    names: [Option<&'static str>; 2],
) -> Result<Tensor> {
    for (name, operator) in names.into_iter().zip([Operator::Multiply, Operator::Add]) {
        if let Some(name) = name {
            let weights = cx.weight(name, shape.to_vec())?;
            input = along(cx, operator, input, weights, axis)?;
        }
    }
    Ok(input)
}

/// Batch norm in inference. A scale or a bias that is left out is 1 or 0.
pub fn batch_norm(
    cx: &mut Context,
    input: Tensor,
    affine: [Option<Tensor>; 2],
    statistics: [Tensor; 2],
    axis: i64,
    epsilon: f64,
) -> Result<Tensor> {
    let mut inputs = vec![input];
    for (tensor, neutral) in affine.into_iter().zip([1.0, 0.0]) {
        inputs.push(match tensor {
            Some(tensor) => tensor,
            None => {
                let (shape, number) =
                    (cx.builder.shape_or_rank(statistics[0], 1), cx.builder.scalar(Element::Float32, neutral)?);
                cx.apply(Op::Broadcast(shape), &[number])?
            }
        });
    }
    inputs.extend(statistics);
    cx.apply(Op::BatchNorm { axis, epsilon: epsilon as f32 }, &inputs)
}
