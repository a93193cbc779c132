//! ONNX's ops between the windows.

use stridelab_base::{Result, bail, ensure, error};

use super::window;
use crate::dialect::compose::{self, exactly, shaped, tensor, with_number};
use crate::dialect::quantised::Grid;
use crate::dialect::{Arguments, Context, Tensor, common};
use crate::program::{Blocks, Coordinates, Dims, Edge, Element, Fill, Index, Interpolation, Nearest, Op};
use crate::program::{Operator, Resize, Scale, Shown, Size, axis_index, volume};
use crate::syntax::{Kind, Value};

/// The `axes` that are named, or else the first `count`.
fn axes(cx: &Context, args: &Arguments, input: Tensor, count: usize) -> Result<Vec<usize>> {
    let rank = cx.shape(input)?.len();
    ensure!(
        args.get("axes").is_some() || count <= rank,
        Invalid,
        "there are settings for {count} axes, but the input has {rank}"
    );
    args.get("axes").map_or_else(|| Ok((0..count).collect()), |axes| cx.axes(input, axes))
}

/// `Slice`.
pub fn slice(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let (shape, axes) = (cx.shape(input)?, axes(cx, args, input, args.value("starts")?.items().len())?);
    let count = axes.len();
    let (starts, ends, steps) =
        (args.per_axis("starts", count, 0)?, args.per_axis("ends", count, 0)?, args.per_axis("steps", count, 1)?);
    let mut subscript = vec![Index::ALL; shape.len()];
    for (at, axis) in axes.into_iter().enumerate() {
        // Where NumPy would start before the axis and take nothing, ONNX starts at its first cell.
        let start = shape[axis].map_or(starts[at], |extent| starts[at].max(-extent.max(1)));
        subscript[axis] = Index::Range { start: Some(start), end: Some(ends[at]), step: steps[at] };
    }
    cx.give(Op::Slice(subscript), &[input])
}

/// `Pad`. It crops first, so what it mirrors or wraps is what is left.
pub fn pad(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut input, pads) = (cx.input(args)?, args.value("pads")?);
    let mut shape = cx.builder.shape_or_rank(input, pads.items().len() / 2);
    let axes = axes(cx, args, input, shape.len())?;
    let (cells, mut edges) = (exactly(pads, 2 * axes.len())?, vec![Edge::default(); shape.len()]);
    for (at, &axis) in axes.iter().enumerate() {
        edges[axis] = Edge::new(cells[at], cells[axes.len() + at]);
    }
    let fill = match args.choice("mode", "constant reflect edge wrap")? {
        "reflect" => Fill::Reflect,
        "edge" => Fill::Edge,
        "wrap" => Fill::Wrap,
        _ => Fill::Constant,
    };
    if fill != Fill::Constant && cells.iter().any(|&cells| cells < 0) {
        let crops = edges.iter().map(|edge| Edge::new(edge.before.min(0), edge.after.min(0))).collect();
        input = cx.apply(Op::Pad(crops, Fill::Constant), &[input])?;
        edges.iter_mut().for_each(|edge| *edge = Edge::new(edge.before.max(0), edge.after.max(0)));
        shape = cx.shape(input)?;
    }
    for (edge, extent) in edges.iter().zip(shape).filter(|_| fill == Fill::Reflect) {
        let (cells, extent) = (edge.before.max(edge.after), extent.unwrap_or(i64::MAX));
        if cells >= extent {
            return Err(error!(Invalid, "an axis of {extent} cells cannot be reflected by {cells}").at(pads.span));
        }
    }
    let value = cx.optional(args, "constant_value")?.filter(|_| fill == Fill::Constant);
    cx.give(Op::Pad(edges, fill), &[input].into_iter().chain(value).collect::<Vec<_>>())
}

/// `Reshape`, where 0 keeps an extent unless `allowzero` is set.
pub fn reshape(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, keeps) = (cx.input(args)?, !args.flag("allowzero", false)?);
    let (extents, open) =
        (args.value("shape")?.list()?, !cx.derives_extents && matches!(cx.builder.shape(input), Some([None, ..])));
    let size = |(axis, extent): (usize, &Value)| {
        Ok(match extent.extent()? {
            Some(-1) => Size::Rest,
            Some(0) if keeps => Size::like(axis),
            None if axis == 0 && open => Size::like(0),
            extent => Size::Is(extent),
        })
    };
    cx.give(Op::Reshape(extents.iter().enumerate().map(size).collect::<Result<_>>()?), &[input])
}

/// The input as a matrix whose rows are its axes before `axis`.
fn matrix(cx: &mut Context, args: &Arguments) -> Result<Tensor> {
    let (input, axis) = (cx.input(args)?, args.int("axis", 1)?);
    let rank = cx.shape(input)?.len();
    let axis = if axis == rank as i64 { rank } else { axis_index(axis, rank)? };
    cx.apply(Op::Reshape(vec![Size::Axes(0..axis), Size::Axes(axis..rank)]), &[input])
}

/// `Flatten`.
pub fn flatten(cx: &mut Context, args: &Arguments) -> Result<Value> {
    matrix(cx, args).map(Value::from)
}

/// `Softmax` and `LogSoftmax` before opset 13, which are over all the axes from `axis` on.
pub fn flat_softmax(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let (shape, softmax) = (cx.shape(input)?, Op::Softmax { axis: -1, log: args.name.starts_with("Log") });
    if cx.axis(input, args.int("axis", 1)?)? + 1 == shape.len() {
        return cx.give(softmax, &[input]);
    }
    let rows = matrix(cx, args)?;
    let output = cx.apply(softmax, &[rows])?;
    compose::reshape(cx, output, &shape).map(Value::from)
}

/// `Shape`, from `start` up to `end`.
pub fn shape(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let (extents, start, end) = (cx.shape(input)?, Some(args.int("start", 0)?), Some(args.int("end", i64::MAX)?));
    let pick = Index::Range { start, end, step: 1 }.pick(extents.len() as i64)?;
    compose::shape_of(cx, &extents[pick.start as usize..][..pick.count as usize])
}

/// `Expand`, which broadcasts both ways.
pub fn expand(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, wanted) = (cx.input(args)?, args.value("shape")?);
    let (mut shape, own) = (wanted.list().and_then(|_| wanted.extents())?, cx.shape(input)?);
    shape.splice(..0, vec![Some(1); own.len().saturating_sub(shape.len())]);
    for (extent, own) in shape.iter_mut().rev().zip(own.into_iter().rev()).filter(|(extent, _)| **extent == Some(1)) {
        *extent = own;
    }
    cx.give(Op::Broadcast(shape), &[input])
}

/// `Split`, into the extents given or into as many pieces as there are results.
pub fn split(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let axis = cx.axis(input, args.int("axis", 0)?)?;
    match args.get("split") {
        Some(extents) => common::pieces(cx, input, axis, &extents.ints()?),
        None => compose::split_evenly(cx, input, axis, args.int("outputs", 1)?, args.get("num_outputs").is_none()),
    }
}

/// `SpaceToDepth` and `DepthToSpace`.
pub fn blocks(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, size, to_depth) = (cx.input(args)?, args.int("blocksize", 0)?, args.name.ends_with("Depth"));
    shaped(cx, input, "input", 4)?;
    let channel_major = args.choice("mode", "DCR CRD")? == "CRD";
    cx.give(Op::Blocks(Blocks { dims: Dims::channels_first(2), size, to_depth, channel_major }), &[input])
}

/// `Resize` and `Upsample`. The forms without a `roi` are the old ones, whose outputs start at the first input.
pub fn resize(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, old) = (cx.input(args)?, !args.takes("roi"));
    let word = |name, default| args.get(name).map_or(Ok(default), Value::text);
    let plain = !args.flag("antialias", false)? && word("keep_aspect_ratio_policy", "stretch")? == "stretch";
    ensure!(plain, Unsupported, "a resize that antialiases or keeps the aspect ratio is not read");
    let coordinates = match word("coordinate_transformation_mode", if old { "asymmetric" } else { "half_pixel" })? {
        "half_pixel" => Coordinates::HalfPixel,
        "pytorch_half_pixel" => Coordinates::HalfPixelOrFirst,
        "align_corners" => Coordinates::AlignCorners,
        "asymmetric" => Coordinates::Asymmetric,
        other => bail!(Unsupported, "the coordinates \"{other:.40}\" are not read"),
    };
    let nearest = match args
        .choice("nearest_mode", if old { "floor" } else { "round_prefer_floor round_prefer_ceil floor ceil" })?
    {
        "floor" => Nearest::Floor,
        "ceil" => Nearest::Ceil,
        "round_prefer_ceil" => Nearest::HalfUp,
        _ => Nearest::HalfDown,
    };
    let (coefficient, exclude_outside) =
        (args.float("cubic_coeff_a", -0.75)? as f32, args.flag("exclude_outside", false)?);
    let interpolation = match args.choice("mode", "nearest linear bilinear cubic")? {
        "nearest" => Interpolation::Nearest(nearest),
        "cubic" => Interpolation::Cubic { coefficient, exclude_outside },
        _ => Interpolation::Linear,
    };
    let listed = |name| args.get(name).filter(|list| !list.items().is_empty());
    let ((Some(list), None) | (None, Some(list))) = (listed("scales"), listed("sizes")) else {
        bail!(Invalid, "a resize needs either `scales` or `sizes`");
    };
    let shape = cx.builder.shape_or_rank(input, list.items().len());
    let (named, mut axes) = (axes(cx, args, input, shape.len())?, Vec::new());
    if list.list()?.len() != named.len() {
        return Err(list.mismatch(&format!("{} numbers, for an input of {}", named.len(), Shown(&shape))));
    }
    for (axis, item) in named.into_iter().zip(list.items()) {
        let scale = if listed("sizes").is_some() { Scale::To(item.extent()?) } else { Scale::By(item.float()?) };
        if scale != Scale::By(1.0) && scale != Scale::To(shape[axis]) {
            axes.push((axis, scale));
        }
    }
    cx.give(Op::Resize(Resize { axes, coordinates, interpolation }), &[input])
}

/// `Gemm`: α A B + β C.
pub fn gemm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut inputs, bias) = (vec![cx.input(args)?, tensor(cx, args, 1)?], cx.optional(args, "C")?);
    let (alpha, beta, transposed) = (args.float("alpha", 1.0)?, args.float("beta", 1.0)?, args.flag("transB", false)?);
    let outputs = shaped(cx, inputs[1], "second matrix", 2)?[usize::from(!transposed)];
    if args.flag("transA", false)? {
        let mut order: Vec<usize> = (0..cx.builder.shape_or_rank(inputs[0], 2).len()).collect();
        order.last_chunk_mut::<2>().into_iter().for_each(|matrix| matrix.reverse());
        inputs[0] = cx.apply(Op::Transpose(order), &inputs[..1])?;
    }
    let plain = |&bias: &Tensor| (alpha, beta) == (1.0, 1.0) && cx.builder.shape(bias).is_none_or(|it| it == [outputs]);
    inputs.extend(bias.filter(plain));
    let scale = |cx: &mut Context, tensor, by| {
        if by == 1.0 { Ok(tensor) } else { with_number(cx, Operator::Multiply, tensor, by) }
    };
    let product = cx.apply(Op::Dense { transposed }, &inputs).and_then(|product| scale(cx, product, alpha))?;
    let Some(bias) = bias.filter(|_| inputs.len() == 2) else { return Ok(product.into()) };
    let bias = scale(cx, bias, beta)?;
    cx.give(Op::Binary(Operator::Add), &[product, bias])
}

/// A reduction or an arg-maximum, read by `read` once ONNX's defaults are written out.
pub fn reduce(cx: &mut Context, args: &Arguments, read: crate::dialect::Reader) -> Result<Value> {
    let mut args = args.clone();
    ensure!(!args.flag("select_last_index", false)?, Unsupported, "`select_last_index` is not read");
    args.set("keepdims", Kind::Bool(args.flag("keepdims", true)?).at(args.span));
    args.set("axis", Kind::Int(args.int("axis", 0)?).at(args.span));
    args.bound.retain(|(name, field)| *name != "axes" || !field.value.items().is_empty());
    if args.get("axes").is_none() && args.flag("noop_with_empty_axes", false)? {
        return common::identity(cx, &args);
    }
    read(cx, &args)
}

/// `Cast`, to the element type with the number `to`.
pub fn cast(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, element) = (cx.input(args)?, numbered(args.int("to", 0)?));
    common::convert(cx, input, Some(element))
}

fn numbered(element: i64) -> Element {
    match element {
        1 => Element::Float32,
        2 => Element::Uint8,
        3 => Element::Int8,
        6 | 7 => Element::Int32,
        _ => Element::Other,
    }
}

/// `QuantizeLinear` and `DequantizeLinear`.
pub fn quantise(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, scale) = (cx.input(args)?, tensor(cx, args, 1)?);
    ensure!(args.int("block_size", 0)? == 0, Unsupported, "quantising in blocks is not read");
    let axis =
        if cx.builder.shape(scale).and_then(volume) == Some(1) { 0 } else { cx.axis(input, args.int("axis", 1)?)? };
    let grid = Grid { scale: Some(scale), zero: cx.optional(args, "zero_point")?, axis };
    if args.name.starts_with("De") {
        return grid.real(cx, input).map(Value::from);
    }
    let element = grid.zero.map_or(numbered(args.int("output_dtype", 2)?), |zero| cx.builder.element(zero));
    grid.stored(cx, input, element, None).map(Value::from)
}

/// `QLinearConv`.
pub fn quantised_conv(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let mut sums = window::conv(cx, args).and_then(|sums| cx.tensor(&sums))?;
    for scale in ["x_scale", "w_scale"] {
        sums = Grid { scale: cx.optional(args, scale)?, zero: None, axis: 1 }.real(cx, sums)?;
    }
    let zero = cx.tensor(args.value("y_zero_point")?)?;
    let grid = Grid { scale: cx.optional(args, "y_scale")?, zero: Some(zero), axis: 1 };
    grid.stored(cx, sums, cx.builder.element(zero), None).map(Value::from)
}
