//! Checks an op against the types of its inputs, and gives the type of its result.

use stridelab_base::limits::EXTENT;
use stridelab_base::{Result, bail, ensure, error};

use super::pool::{check_spatial, slide};
use super::shape::{agree, broadcast, check_axes, merge};
use super::{Blocks, Edge, Element, Extent, Fill, Function, Index, Op, Operator, Reduction, Scale, Shown, Size, Type};
use super::{axis_index, volume};

type Shape = Vec<Extent>;

/// The type of the first result. What the op implies about its inputs' ranks and extents is filled into them.
pub(super) fn infer(op: &mut Op, inputs: &mut [Type]) -> Result<Type> {
    let (least, most) = match op {
        Op::Declared(declared) => return Ok(declared.clone()),
        Op::Conv(_) | Op::Dense { .. } => (2, 3),
        Op::Unpool(_) | Op::SelectAndScatter(..) | Op::Binary(_) => (2, 2),
        Op::Pad(..) => (1, 2),
        Op::Where => (3, 3),
        Op::BatchNorm { .. } => (5, 5),
        Op::Concat(_) => (1, usize::MAX),
        _ => (1, 1),
    };
    ensure!((least..=most).contains(&inputs.len()), Invalid, "this op cannot take {} tensors", inputs.len());
    Ok(Type { element: element(op, inputs), shape: shape(op, inputs)? })
}

fn element(op: &Op, inputs: &[Type]) -> Element {
    let first = inputs[0].element;
    let widest = inputs.iter().fold(first, |widest, input| match (widest, input.element) {
        (Element::Uint8, Element::Int8) | (Element::Int8, Element::Uint8) => Element::Int32,
        (a, b) => a.max(b),
    });
    match op {
        Op::Cast(element) => *element,
        Op::Conv(_) | Op::Dense { .. } => widest.max(Element::Int32),
        Op::Binary(Operator::Compare { .. }) => Element::Uint8,
        Op::Where => inputs[1].element.max(inputs[2].element),
        Op::Binary(_) | Op::Concat(_) => widest,
        Op::Unary(Function::Clamp(..) | Function::Abs | Function::Negate) => first,
        Op::Unary(Function::Round | Function::Floor | Function::Ceil) => first,
        Op::Pool(pool) if !matches!(pool.reduction, Reduction::Norm(_)) => first,
        Op::Resize(resize) if matches!(resize.interpolation, super::Interpolation::Nearest(_)) => first,
        Op::Unary(_) | Op::Pool(_) | Op::Resize(_) | Op::Softmax { .. } | Op::BatchNorm { .. } => {
            widest.max(Element::Float32)
        }
        _ => first,
    }
}

/// The shape of `tensor`, which must have `rank`, and is given it if its rank was unknown.
fn ranked<'a>(tensor: &'a mut Type, name: &str, rank: usize) -> Result<&'a mut Shape> {
    let shape = tensor.shape.get_or_insert_with(|| vec![None; rank]);
    ensure!(shape.len() == rank, Invalid, "the {name} must have {rank} axes, but its shape is {}", Shown(shape));
    Ok(shape)
}

/// Holds `tensor` to `expected`, and gives what the two come to.
fn expect(tensor: &mut Type, name: &str, expected: &[Extent]) -> Result<Shape> {
    let shape = tensor.shape.get_or_insert_with(|| expected.to_vec());
    *shape = merge(shape, expected)
        .ok_or_else(|| error!(Invalid, "the {name} must have shape {}, not {}", Shown(expected), Shown(shape)))?;
    Ok(shape.clone())
}

fn shape(op: &mut Op, inputs: &mut [Type]) -> Result<Option<Shape>> {
    if let Op::Concat(axis) = op {
        return concat(*axis, inputs);
    }
    let [input, others @ ..] = inputs else { return Ok(None) };
    let implied = match &*op {
        Op::Conv(conv) => Some(conv.input.rank()),
        Op::Pad(edges, _) => Some(edges.len()),
        Op::Transpose(order) => Some(order.len()),
        Op::Dense { .. } => input.shape.is_none().then_some(2),
        _ => op.dims().filter(|_| input.shape.is_none()).and_then(|dims| dims.order().iter().max().map(|it| it + 1)),
    };
    if let Some(rank) = implied {
        ranked(input, "input", rank)?;
    }
    let Some(input) = &mut input.shape else {
        return Ok(match op {
            Op::Reshape(sizes) => {
                Some(sizes.iter().map(|size| if let Size::Is(it) = size { *it } else { None }).collect())
            }
            Op::Broadcast(shape) | Op::SliceGradient(_, shape) => Some(shape.clone()),
            _ => None,
        });
    };
    Ok(Some(match op {
        Op::Conv(conv) => {
            conv.check()?;
            let mut shape = conv.infer(input, ranked(&mut others[0], "filter", conv.filter.rank())?)?;
            if let (Some(bias), Some(channel)) = (others.get_mut(1), conv.output.channel) {
                shape[channel] = expect(bias, "bias", &[shape[channel]])?[0];
            }
            shape
        }
        Op::Pool(pool) => pool.infer(input)?,
        Op::Unpool(unpool) => {
            slide(&unpool.dims, &unpool.windows, &vec![None; input.len()])?;
            check_spatial(&unpool.dims, unpool.output.len(), input)?;
            check_axes(&unpool.indices, input.len())?;
            let counted = unpool.dims.spatial.iter().all(|axis| unpool.indices.contains(axis));
            ensure!(counted, Invalid, "the indices must count over every spatial axis");
            let mut shape = expect(&mut others[0], "indices", input)?;
            unpool.dims.spatial.iter().zip(&unpool.output).for_each(|(&axis, &extent)| shape[axis] = extent);
            shape
        }
        Op::SelectAndScatter(dims, windows, _) => {
            expect(&mut others[0], "tensor to scatter", &slide(dims, windows, input)?)?;
            input.clone()
        }
        Op::Patches(dims, windows) => {
            let slid = slide(dims, windows, input)?;
            let rest = (0..input.len()).filter(|axis| !dims.spatial.contains(axis)).map(|axis| input[axis]);
            rest.chain(windows.iter().map(|window| Some(window.taps))).chain(dims.spatial_of(&slid)).collect()
        }
        Op::Slice(subscript) => Index::shape(subscript, input)?,
        Op::SliceGradient(subscript, shape) => {
            super::builder::check_shape(shape)?;
            let sliced = Index::shape(subscript, shape)?;
            let fits = merge(&sliced, input).is_some();
            ensure!(fits, Invalid, "the gradient must have shape {}, not {}", Shown(&sliced), Shown(input));
            shape.clone()
        }
        Op::Pad(edges, fill) => {
            if let Some(value) = others.first_mut() {
                let shape = value.shape.get_or_insert_default();
                ensure!(
                    volume(shape).unwrap_or(1) == 1,
                    Invalid,
                    "the padding must be one value, not {}",
                    Shown(shape)
                );
            }
            edges.iter().zip(&*input).map(|(edge, &extent)| pad(edge, *fill, extent)).collect::<Result<_>>()?
        }
        Op::Transpose(order) => {
            check_axes(order, input.len())?;
            order.iter().map(|&axis| input[axis]).collect()
        }
        Op::Reshape(sizes) => reshape(sizes, input)?,
        Op::Broadcast(shape) => {
            let result = merge(&broadcast(input, shape)?, shape);
            result.ok_or_else(|| error!(Invalid, "{} does not broadcast to {}", Shown(input), Shown(shape)))?
        }
        Op::Blocks(settings) => blocks(settings, input)?,
        Op::Resize(resize) => {
            check_axes(&resize.axes.iter().map(|&(axis, _)| axis).collect::<Vec<_>>(), input.len())?;
            let mut shape = input.clone();
            for &(axis, scale) in &resize.axes {
                ensure!(
                    !matches!(scale, Scale::By(by) if by.is_nan() || by <= 0.0),
                    Invalid,
                    "a scale must be above 0"
                );
                ensure!(input[axis] != Some(0), Invalid, "an empty axis cannot be resized");
                shape[axis] = scale.extent(input[axis]);
            }
            shape
        }
        Op::Dense { transposed } => dense(*transposed, input, others)?,
        Op::Binary(_) | Op::Where => {
            let mut shape = input.clone();
            for other in others {
                let Some(other) = &other.shape else { return Ok(None) };
                shape = broadcast(&shape, other)?;
            }
            shape
        }
        Op::Softmax { axis, .. } => axis_index(*axis, input.len()).map(|_| input.clone())?,
        Op::BatchNorm { axis, .. } => {
            let axis = axis_index(*axis, input.len())?;
            for (tensor, name) in others.iter_mut().zip(["scale", "bias", "mean", "variance"]) {
                let size = ranked(tensor, name, 1)?;
                size[0] = agree(input[axis], size[0]).map_err(|(has, is)| {
                    error!(Invalid, "the input has {has} channels, but the batch norm has {is}")
                })?;
                input[axis] = size[0];
            }
            input.clone()
        }
        Op::TopK { k, axis, .. } => {
            let (axis, mut shape) = (axis_index(*axis, input.len())?, input.clone());
            let most = shape[axis].replace(*k).unwrap_or(i64::MAX);
            ensure!(*k >= 0, Invalid, "k cannot be {k}");
            ensure!(*k <= most, Invalid, "k is {k}, but the axis has only {most} elements");
            shape
        }
        Op::Unary(_) | Op::Cast(_) | Op::Identity | Op::Concat(_) | Op::Declared(_) => input.clone(),
    }))
}

fn pad(edge: &Edge, fill: Fill, input: Extent) -> Result<Extent> {
    let Edge { before, after, interior } = *edge;
    for cells in [before, after, interior] {
        ensure!((-EXTENT..=EXTENT).contains(&cells), Limit, "a padding of {cells} is past the limit of {EXTENT}");
    }
    ensure!(interior >= 0, Invalid, "interior padding cannot be negative, but is {interior}");
    ensure!(interior == 0 || fill == Fill::Constant, Invalid, "interior padding must be a constant");
    let Some(input) = input else { return Ok(None) };
    let extent = edge.extent(input);
    ensure!(extent >= 0, Invalid, "padding {input} cells by {before} and {after} would leave {extent}");
    ensure!(input > 0 || extent == 0 || fill == Fill::Constant, Invalid, "an empty axis has no cells to pad with");
    Ok(Some(extent))
}

fn reshape(sizes: &[Size], input: &[Extent]) -> Result<Shape> {
    // Axes that the sizes take over cancel out, so an unknown batch does not hide what -1 comes to.
    let (mut left, mut stated, mut shape, mut rest) = (input.to_vec(), Vec::new(), Vec::new(), None);
    for size in sizes {
        shape.push(match size {
            Size::Is(Some(extent @ ..0)) => bail!(Invalid, "a shape cannot have an extent of {extent}"),
            Size::Is(extent) => *extent,
            Size::Axes(axes) => match input.get(axes.clone()) {
                Some(extents) => volume(extents),
                None => bail!(Invalid, "a tensor of rank {} has no axis {}", input.len(), axes.end.saturating_sub(1)),
            },
            Size::Rest if rest.replace(shape.len()).is_some() => bail!(Invalid, "only one extent can be -1"),
            Size::Rest => None,
        });
        match size {
            Size::Axes(axes) if left[axes.clone()] == input[axes.clone()] => left[axes.clone()].fill(Some(1)),
            Size::Rest => {}
            _ => stated.extend(shape.last()),
        }
    }
    let (Some(total), Some(taken)) = (volume(&left), volume(&stated)) else { return Ok(shape) };
    ensure!(total < i64::MAX, Limit, "{} has too many elements to count", Shown(input));
    let fits = match rest {
        Some(rest) => {
            total.checked_rem(taken).is_some_and(|over| over == 0) && shape[rest].replace(total / taken).is_none()
        }
        None => total == taken,
    };
    if !fits {
        let count = volume(input).map_or(String::new(), |count| format!(" ({count} elements)"));
        let wanted: Shape =
            shape.iter().enumerate().map(|(at, &it)| if rest == Some(at) { Some(-1) } else { it }).collect();
        bail!(Invalid, "{}{count} cannot be reshaped to {}", Shown(input), Shown(&wanted));
    }
    Ok(shape)
}

fn blocks(blocks: &Blocks, input: &[Extent]) -> Result<Shape> {
    let Blocks { dims, size, to_depth, .. } = blocks;
    check_axes(&dims.order(), input.len())?;
    ensure!(*size > 0, Invalid, "the block size must be at least 1, but is {size}");
    let Some(channel) = dims.channel else { bail!(Invalid, "the input has no channel axis") };
    let mut shape = input.to_vec();
    let cells = size.saturating_pow(dims.spatial.len() as u32);
    let spatial = dims.spatial.iter().map(|&axis| (axis, *size, !to_depth));
    for (axis, factor, grows) in spatial.chain([(channel, cells, *to_depth)]) {
        let Some(extent) = &mut shape[axis] else { continue };
        ensure!(grows || *extent % factor == 0, Invalid, "axis {axis} has {extent} cells, not a multiple of {factor}");
        *extent = if grows { extent.saturating_mul(factor) } else { *extent / factor };
    }
    Ok(shape)
}

fn dense(transposed: bool, input: &mut [Extent], others: &mut [Type]) -> Result<Shape> {
    let shown = Shown(input).to_string();
    let [leading @ .., features] = input else { bail!(Invalid, "a dense layer cannot take a scalar") };
    let weights = ranked(&mut others[0], "weights", 2)?;
    let (reads, writes) = (usize::from(transposed), usize::from(!transposed));
    *features = agree(*features, weights[reads]).map_err(|(has, expected)| {
        error!(Invalid, "the input, {shown}, has {has} features, but the layer expects {expected}")
    })?;
    weights[reads] = *features;
    let mut outputs = weights[writes];
    if let Some(bias) = others.get_mut(1) {
        outputs = expect(bias, "bias", &[outputs])?[0];
    }
    Ok([leading, &[outputs][..]].concat())
}

fn concat(axis: usize, inputs: &mut [Type]) -> Result<Option<Shape>> {
    let Some(first) = inputs.iter().find_map(|input| input.shape.clone()) else { return Ok(None) };
    check_axes(&[axis], first.len())?;
    let (mut shape, mut total) = (first.clone(), Some(0_i64));
    for input in inputs {
        let own = ranked(input, "tensor to join", first.len())?;
        shape[axis] = None;
        shape = merge(&shape, own).ok_or_else(|| {
            error!(Invalid, "{} and {} cannot be joined along axis {axis}: others differ", Shown(&first), Shown(own))
        })?;
        total = total.zip(own[axis]).map(|(total, extent)| total.saturating_add(extent));
    }
    shape[axis] = total;
    Ok(Some(shape))
}
