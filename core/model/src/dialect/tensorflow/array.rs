//! TensorFlow's slices, pads and other ops between the windows, for its Python functions and its raw ops alike.

use stridelab_base::{Result, bail, ensure, error};

use crate::dialect::compose::{self, exactly, shaped, tensor, with_number};
use crate::dialect::graph::setting;
use crate::dialect::{Arguments, Context, Tensor, common};
use crate::program::{Coordinates, Edge, Extent, Fill, Function, Index, Interpolation, Nearest, Op};
use crate::program::{Operator, Resize, Scale, Shown, volume};
use crate::syntax::{Kind, Value};

/// The subscript that a strided slice's bounds and five masks spell.
fn subscript(args: &Arguments) -> Result<Vec<Index>> {
    let mut masks = [0; 5];
    for (mask, name) in
        masks.iter_mut().zip(["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"])
    {
        *mask = args.int(name, 0)?;
    }
    if masks[2].count_ones() > 1 {
        let refusal =
            error!(Invalid, "a slice can have only one ellipsis, but this mask has {}", masks[2].count_ones());
        return Err(args.blame("ellipsis_mask", refusal));
    }
    ensure!(!args.flag("offset", false)?, Unsupported, "a slice whose end is an offset is not read");
    let count = args.value("begin")?.list()?.len();
    let (end, begin) = (exactly(args.value("end")?, count)?, args.ints("begin")?);
    let strides = args.get("strides").map_or_else(|| Ok(vec![1; count]), |strides| exactly(strides, count))?;
    let index = |at: usize| {
        let [from_start, to_end, ellipsis, new_axis, shrinks] = masks.map(|mask| at < 64 && mask >> at & 1 == 1);
        let step = strides[at];
        Ok(match () {
            () if ellipsis => Index::Ellipsis,
            () if new_axis => Index::NewAxis,
            () if step == 0 => bail!(Invalid, "`strides[{at}]` cannot be 0"),
            () if shrinks && step < 0 => {
                bail!(Invalid, "`strides[{at}]` is {step}, but a shrunk axis cannot step back")
            }
            () if shrinks => Index::At(begin[at]),
            () => Index::Range { start: (!from_start).then_some(begin[at]), end: (!to_end).then_some(end[at]), step },
        })
    };
    (0..count).map(index).collect::<Result<_>>().map_err(|error| args.blame("strides", error))
}

/// `strided_slice`.
pub fn strided_slice(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    cx.give(Op::Slice(subscript(args)?), &[input])
}

/// `StridedSliceGrad`.
pub fn strided_slice_gradient(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, subscript) = (cx.input(args)?, subscript(args)?);
    cx.give(Op::SliceGradient(subscript, args.ints("shape")?.into_iter().map(Some).collect()), &[input])
}

/// `slice`, where a size of -1 runs to the end.
pub fn slice(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, count) = (cx.input(args)?, args.value("begin")?.items().len());
    let (shape, mut subscript) = (shaped(cx, input, "input", count)?, Vec::new());
    for ((size, start), extent) in exactly(args.value("size")?, count)?.into_iter().zip(args.ints("begin")?).zip(shape)
    {
        let (end, cells) = (start.saturating_add(size.max(0)), extent.unwrap_or(i64::MAX));
        let fits = start >= 0 && size >= -1 && end <= cells;
        ensure!(fits, Invalid, "{size} cells from {start} do not lie in an axis of {}", Shown(&[extent]));
        subscript.push(Index::Range { start: Some(start), end: (size >= 0).then_some(end), step: 1 });
    }
    cx.give(Op::Slice(subscript), &[input])
}

/// `pad`, `PadV2` and `MirrorPad`.
pub fn pad(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, paddings) = (cx.input(args)?, args.value("paddings")?);
    let mode = args
        .get("mode")
        .map(|mode| Ok(Kind::Str(mode.text()?.to_ascii_uppercase().into()).at(mode.span)))
        .transpose()?;
    let (fill, edge) = match mode.map(|mode| mode.choice("CONSTANT REFLECT SYMMETRIC")).transpose()? {
        Some("REFLECT") => (Fill::Reflect, Some(1)),
        Some("SYMMETRIC") => (Fill::Symmetric, Some(0)),
        _ => (Fill::Constant, None),
    };
    let (shape, mut edges) = (shaped(cx, input, "input", paddings.list()?.len())?, Vec::new());
    for ((before, after), extent) in paddings.pairs()?.into_iter().zip(shape) {
        let most = extent.zip(edge).map_or(i64::MAX, |(extent, edge)| (extent - edge).max(0));
        let refusal = match (before.min(after), before.max(after)) {
            (least @ ..0, _) => error!(Invalid, "padding cannot be negative, but is {least}; slice the tensor instead"),
            (_, cells) if cells > most => {
                error!(Invalid, "this axis can be mirrored by at most {most} cells, not {cells}")
            }
            _ => {
                edges.push(Edge::new(before, after));
                continue;
            }
        };
        return Err(refusal.at(paddings.span));
    }
    let value = cx.optional(args, "constant_values")?.filter(|_| fill == Fill::Constant);
    cx.give(Op::Pad(edges, fill), &[input].into_iter().chain(value).collect::<Vec<_>>())
}

/// `space_to_batch` and `batch_to_space`, through which exported graphs dilate a convolution.
pub fn batch_blocks(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, to_batch) = (cx.input(args)?, args.get("paddings").is_some());
    let pairs = args.value(if to_batch { "paddings" } else { "crops" })?.pairs()?;
    let (count, sign) = (pairs.len(), if to_batch { 1 } else { -1 });
    let blocks: Vec<Extent> = args.per_axis("block_shape", count, 1)?.into_iter().map(Some).collect();
    let (rank, mut edges) = (cx.builder.shape_or_rank(input, count + 2).len(), vec![Edge::default()]);
    ensure!(rank > count, Invalid, "blocks of {count} axes need a tensor of more than {rank}");
    for (&(before, after), block) in pairs.iter().zip(&blocks) {
        ensure!(
            before.min(after) >= 0 && *block > Some(0),
            Invalid,
            "blocks must be positive, and padding not negative"
        );
        edges.push(Edge::new(sign * before, sign * after));
    }
    edges.resize(rank, Edge::default());
    let pad = |cx: &mut Context, input| cx.apply(Op::Pad(edges.clone(), Fill::Constant), &[input]);
    let divide = |extent: Extent, block: Extent| {
        let (Some(extent), Some(block)) = (extent, block) else { return Ok(None) };
        ensure!(extent % block == 0, Invalid, "{extent} cells are not a multiple of the block's {block}");
        Ok(Some(extent / block))
    };
    let input = if to_batch { pad(cx, input)? } else { input };
    let (shape, cells) = (cx.shape(input)?, volume(&blocks));

    // Opened up, the batched side has the axes: blocks, batch, coarse cells, the rest. `spaced` is their order on the
    // other side, where each block follows its coarse cell.
    let mut fine = [&blocks[..], &shape[..=count], &[volume(&shape[count + 1..])]].concat();
    let mut spaced = vec![count];
    spaced.extend((0..count).flat_map(|axis| [count + 1 + axis, axis]).chain([2 * count + 1]));
    let mut result = shape.clone();
    for axis in 0..=count {
        let block = if axis == 0 { cells } else { blocks[axis - 1] };
        let shrinks = to_batch == (axis > 0);
        result[axis] = if shrinks { divide(shape[axis], block)? } else { volume(&[shape[axis], block]) };
        fine[count + axis] = if shrinks { result[axis] } else { shape[axis] };
    }
    let mut order = spaced.clone();
    if to_batch {
        fine = spaced.iter().map(|&axis| fine[axis]).collect();
        spaced.iter().enumerate().for_each(|(at, &axis)| order[axis] = at);
    }
    let opened = compose::reshape(cx, input, &fine)?;
    let moved = cx.apply(Op::Transpose(order), &[opened])?;
    let output = compose::reshape(cx, moved, &result)?;
    if to_batch { Ok(output) } else { pad(cx, output) }.map(Value::from)
}

/// `ConcatV2`, whose axis a graph gives as the last of its inputs, and `Concat`.
pub fn concat(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let mut tensors = cx.tensors(args.tensor(0)?)?;
    let last = if args.get("axis").is_none() { tensors.pop() } else { None };
    let axis = last.map_or_else(|| args.int("axis", 0), |last| setting(cx, last, args.span).int())?;
    common::join(cx, &tensors, axis)
}

/// `Pack`.
pub fn pack(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut tensors, axis) = (cx.tensors(args.tensor(0)?)?, args.int("axis", 0)?);
    for tensor in &mut tensors {
        *tensor = common::with_new_axis(cx, *tensor, axis)?;
    }
    common::join(cx, &tensors, axis)
}

/// `split`, into a number of pieces or into pieces of given extents, of which one may be -1.
pub fn split(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let (axis, sizes) = (cx.axis(input, args.int("axis", 0)?)?, args.value("sizes")?);
    let Kind::List(_) = sizes.kind else { return compose::split_evenly(cx, input, axis, sizes.int()?, true) };
    let mut sizes = sizes.ints()?;
    let taken = sizes.iter().fold(1_i64, |taken, &size| taken.saturating_add(size));
    if let (Some(rest), Some(&Some(whole))) = (sizes.iter_mut().find(|size| **size == -1), cx.shape(input)?.get(axis)) {
        *rest = whole.saturating_sub(taken);
    }
    common::pieces(cx, input, axis, &sizes)
}

/// `squeeze`, where an empty list means every axis of extent 1.
pub fn squeeze(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let mut args = args.clone();
    args.bound.retain(|(name, field)| *name != "axis" || !field.value.items().is_empty());
    common::squeeze(cx, &args)
}

/// `bias_add`.
pub fn bias_add(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, bias) = (cx.input(args)?, tensor(cx, args, 1)?);
    let first = args.choice("data_format", "NHWC NCHW NWC NCW NDHWC NCDHW N...C NC...")?.starts_with("NC");
    let (shape, size) = (cx.builder.shape_or_rank(input, 4), shaped(cx, bias, "bias", 1)?[0]);
    ensure!(shape.len() >= 2, Invalid, "the input must have at least 2 axes, but its shape is {}", Shown(&shape));
    let axis = if first { 1 } else { shape.len() - 1 };
    if let Some((channels, size)) = shape[axis].zip(size) {
        ensure!(channels == size, Invalid, "the input has {channels} channels, but the bias has {size}");
    }
    cx.builder.declare(bias, Some(&shape[axis..=axis]))?;
    let bias = compose::along(cx, bias, axis, shape.len())?;
    cx.give(Op::Binary(Operator::Add), &[input, bias])
}

/// `FusedBatchNorm`, in inference.
pub fn fused_batch_norm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    ensure!(
        !args.flag("is_training", true)?,
        Unsupported,
        "batch norm is read only in inference; set `is_training` to false"
    );
    let first = args.choice("data_format", "NHWC NCHW NDHWC NCDHW")?.starts_with("NC");
    let output = compose::batch_norm(
        cx,
        args,
        if first { 1 } else { -1 },
        if args.name.ends_with("_norm") { 1e-3 } else { 1e-4 },
    )?;
    Ok(Kind::List(vec![output]).at(args.span))
}

/// `tf.nn.batch_normalization`, whose tensors broadcast.
pub fn batch_normalization(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, mean, variance) = (cx.input(args)?, tensor(cx, args, 1)?, tensor(cx, args, 2)?);
    let (offset, scale, epsilon) =
        (cx.optional(args, "offset")?, cx.optional(args, "scale")?, args.float("epsilon", 0.0)?);
    let per_channel = |tensor: Option<Tensor>| {
        tensor.is_some_and(|it| cx.builder.shape(it).is_none_or(|it| matches!(it, [extent] if *extent != Some(1))))
    };
    if [Some(mean), Some(variance), offset, scale].into_iter().all(per_channel) {
        return compose::batch_norm(cx, args, -1, epsilon);
    }
    let spread = with_number(cx, Operator::Add, variance, epsilon)?;
    let (factor, mut output) = (cx.apply(Op::Unary(Function::Rsqrt), &[spread])?, input);
    for (operator, other) in [
        (Operator::Subtract, Some(mean)),
        (Operator::Multiply, Some(factor)),
        (Operator::Multiply, scale),
        (Operator::Add, offset),
    ] {
        output = other.map_or(Ok(output), |other| cx.apply(Op::Binary(operator), &[output, other]))?;
    }
    Ok(output.into())
}

/// `matmul` and the batched ones.
pub fn matmul(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let flags = [args.flag("transpose_a", false)?, args.flag("transpose_b", false)?];
    compose::matmul(cx, args, flags).map(Value::from)
}

/// `tf.image.resize`, `ResizeBilinear` and `ResizeNearestNeighbor`.
pub fn resize(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, size) = (cx.input(args)?, args.value("size")?);
    let method = args.get("method").map_or(Ok(args.short_name()), Value::text)?.to_ascii_lowercase();
    let nearest = method.contains("nearest");
    ensure!(
        nearest || method == "resize" || method.ends_with("bilinear"),
        Unsupported,
        "only bilinear and nearest are read"
    );
    for name in ["antialias", "preserve_aspect_ratio"] {
        ensure!(!args.flag(name, false)?, Unsupported, "a resize with `{name}` is not read");
    }
    let (coordinates, rounding) =
        match (args.flag("align_corners", false)?, args.flag("half_pixel_centers", args.takes("method"))?) {
            (true, true) => bail!(Invalid, "`align_corners` and `half_pixel_centers` cannot both be set"),
            (true, false) => (Coordinates::AlignCorners, Nearest::HalfUp),
            (false, true) => (Coordinates::HalfPixel, Nearest::HalfUp),
            (false, false) => (Coordinates::Asymmetric, Nearest::Floor),
        };
    let unbatched = args.takes("method") && cx.builder.shape(input).is_some_and(|shape| shape.len() == 3);
    shaped(cx, input, "input", 4 - usize::from(unbatched))?;
    let extents = size.extents()?;
    if extents.len() != 2 || extents.iter().flatten().any(|&extent| extent < 1) {
        return Err(size.mismatch("a height and a width"));
    }
    let axes = (usize::from(!unbatched)..).zip(extents.into_iter().map(Scale::To)).collect();
    let interpolation = if nearest { Interpolation::Nearest(rounding) } else { Interpolation::Linear };
    cx.give(Op::Resize(Resize { axes, coordinates, interpolation }), &[input])
}

/// `FakeQuantWithMinMaxArgs` and `FakeQuantWithMinMaxVars`: rounds to a grid that has zero on it.
pub fn fake_quantise(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let (min, max, bits) = (args.float("min", -6.0)? as f32, args.float("max", 6.0)? as f32, args.int("num_bits", 8)?);
    ensure!(min < max && (2..=16).contains(&bits), Invalid, "`min` must be below `max`, and `num_bits` from 2 to 16");
    let steps = ((1 << bits) - 1 - i32::from(args.flag("narrow_range", false)?)) as f32;
    let step = (max - min) / steps;
    let low = -(-min / step).max(0.0).min(steps).round() * step;
    let clamped = cx.apply(Op::Unary(Function::Clamp(low, low + steps * step)), &[input])?;
    let scaled = with_number(cx, Operator::Divide, clamped, step.into())?;
    let raised = with_number(cx, Operator::Add, scaled, 0.5)?;
    let level = cx.apply(Op::Unary(Function::Floor), &[raised])?;
    with_number(cx, Operator::Multiply, level, step.into()).map(Value::from)
}

/// `Shape`, as a constant.
pub fn shape(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let extents = cx.shape(input)?;
    if args.short_name() == "shape" && !args.name.starts_with("tfl") {
        return Ok(Value::from_extents(&extents, args.span));
    }
    compose::shape_of(cx, &extents)
}
