//! Making, measuring and rearranging tensors, where PyTorch differs from the other frameworks.

use stridelab_base::window::div_ceil;
use stridelab_base::{Result, bail, ensure};

use crate::dialect::{Arguments, Context, common, compose};
use crate::program::{Blocks, Dims, Element, Index, Op, Operator, Role, Shown, Size, volume};
use crate::syntax::{Kind, Value};

/// `size`, `dim` and `numel`
pub fn measure(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let extent = match (args.short_name(), args.get("dim")) {
        ("size", None) => return Ok(Value::from_extents(&cx.shape(input)?, args.span)),
        ("size", Some(axis)) => {
            let axis = cx.axis(input, axis.int()?)?;
            cx.builder.shape(input).and_then(|shape| shape[axis])
        }
        ("dim", _) => Some(cx.shape(input)?.len() as i64),
        _ => volume(&cx.shape(input)?),
    };
    Ok(extent.map_or(Kind::Unknown, Kind::Int).at(args.span))
}

/// `flatten`. The layer keeps the batch by default, and the function does not.
pub fn flatten(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let rank = cx.shape(input)?.len();
    let first = cx.axis(input, args.int("start_dim", args.name.starts_with("nn.").into())?)?;
    let last = cx.axis(input, args.int("end_dim", -1)?)?;
    ensure!(first <= last, Invalid, "`start_dim`, {first}, comes after `end_dim`, {last}");
    cx.give(Op::flatten(first..last + 1, rank), &[input])
}

/// `unflatten`
pub fn unflatten(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let (rank, axis) = (cx.shape(input)?.len(), cx.axis(input, args.int("dim", 0)?)?);
    let parts = args.any(&["sizes", "unflattened_size"]).map_or(Ok(Vec::new()), Value::extents)?;
    let parts = parts.into_iter().map(|part| if part == Some(-1) { Size::Rest } else { Size::Is(part) });
    cx.give(
        Op::Reshape((0..axis).map(Size::like).chain(parts).chain((axis + 1..rank).map(Size::like)).collect()),
        &[input],
    )
}

/// `transpose`, which exchanges two axes.
pub fn transpose(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let mut order: Vec<usize> = (0..cx.shape(input)?.len()).collect();
    order.swap(cx.axis(input, args.int("dim0", 0)?)?, cx.axis(input, args.int("dim1", 0)?)?);
    cx.give(Op::Transpose(order), &[input])
}

/// `movedim`, of one axis.
pub fn move_axis(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let mut order: Vec<usize> = (0..cx.shape(input)?.len()).collect();
    let moved = order.remove(cx.axis(input, args.int("source", 0)?)?);
    order.insert(cx.axis(input, args.int("destination", 0)?)?, moved);
    cx.give(Op::Transpose(order), &[input])
}

/// `view_as` and `expand_as`
pub fn like(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, other) = (cx.input(args)?, cx.tensor(args.tensor(1)?)?);
    let shape = cx.shape(other)?;
    let op = if args.name.contains("expand") {
        Op::Broadcast(shape)
    } else {
        Op::Reshape(shape.into_iter().map(Size::Is).collect())
    };
    cx.give(op, &[input])
}

/// `expand`, where -1 keeps an extent.
pub fn expand(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, mut shape) = (cx.input(args)?, common::stated_shape(args)?);
    for (wanted, own) in shape.iter_mut().rev().zip(cx.shape(input)?.into_iter().rev()) {
        *wanted = if *wanted == Some(-1) { own } else { *wanted };
    }
    cx.give(Op::Broadcast(shape), &[input])
}

/// `repeat`, which tiles.
pub fn repeat(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut tensor, times) = (cx.input(args)?, common::stated_shape(args)?);
    let rank = cx.builder.shape_or_rank(tensor, times.len()).len();
    ensure!(
        times.len() >= rank,
        Invalid,
        "a tensor with {rank} axes needs at least {rank} counts, not {}",
        times.len()
    );
    for _ in rank..times.len() {
        tensor = common::with_new_axis(cx, tensor, 0)?;
    }
    for (axis, count) in times.into_iter().enumerate().filter(|&(_, count)| count != Some(1)) {
        let Some(count) = count else { bail!(Unsupported, "`repeat` needs counts that are known") };
        tensor = compose::repeat(cx, tensor, axis, count, true)?;
    }
    Ok(tensor.into())
}

/// `narrow`
pub fn narrow(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let (axis, start, length) = (cx.axis(input, args.int("dim", 0)?)?, args.int("start", 0)?, args.int("length", 0)?);
    let Some(cells) = cx.shape(input)?[axis] else { bail!(Unsupported, "`narrow` needs an extent that is known") };
    let start = if start < 0 { start + cells } else { start };
    ensure!(
        start >= 0 && length >= 0 && length <= cells - start,
        Invalid,
        "{length} cells from {start} do not fit in {cells}"
    );
    let mut subscript = vec![Index::ALL; axis];
    subscript.push(Index::Range { start: Some(start), end: Some(start + length), step: 1 });
    cx.give(Op::Slice(subscript), &[input])
}

/// `split` and `chunk`
pub fn split(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let (shape, axis) = (cx.shape(input)?, cx.axis(input, args.int("dim", 0)?)?);
    let extents = match args.get("split_size_or_sections") {
        Some(sections) if sections.list().is_ok() => sections.ints()?,
        Some(each) => common::cut_every(shape[axis], each.int()?)?,
        None => common::cut_every(
            shape[axis],
            div_ceil(shape[axis].unwrap_or(1), super::each(args, "chunks", 1, 1, 1)?[0]),
        )?,
    };
    common::pieces(cx, input, axis, &extents)
}

/// `max` and `min`: of everything, of two tensors, or along an axis and with indices.
pub fn extreme(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    match args.get("dim") {
        None => common::reduce(cx, args),
        Some(&Value { kind: Kind::Int(axis), .. }) => {
            Ok(Kind::List(common::extreme(cx, args, input, Some(axis))?).at(args.span))
        }
        Some(other) => {
            let (operator, other) =
                (if args.name.ends_with('x') { Operator::Maximum } else { Operator::Minimum }, cx.tensor(other)?);
            cx.give(Op::Binary(operator), &[input, other])
        }
    }
}

/// `pixel_shuffle` and `pixel_unshuffle`
pub fn pixel_shuffle(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, to_depth) = (cx.input(args)?, args.takes("downscale_factor"));
    let size = args.int(if to_depth { "downscale_factor" } else { "upscale_factor" }, 1)?;
    let shape = cx.builder.shape_or_rank(input, 4);
    let Some(channel) = shape.len().checked_sub(3) else {
        bail!(Invalid, "the input needs 3 axes or more, but it is {}", Shown(&shape))
    };
    let dims = Dims { batch: channel.checked_sub(1), channel: Some(channel), spatial: vec![channel + 1, channel + 2] };
    let blocks = Blocks { dims, size, to_depth, channel_major: true };
    cx.give(Op::Blocks(blocks), &[input])
}

/// `channel_shuffle`
pub fn channel_shuffle(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, groups) = (cx.input(args)?, super::each(args, "groups", 1, 1, 1)?[0]);
    let shape = cx.builder.shape_or_rank(input, 4);
    ensure!(shape.len() > 2, Invalid, "the input needs more than 2 axes, but it is {}", Shown(&shape));
    let (rank, spatial) = (shape.len() + 1, Dims::channels_first(shape.len() - 2).spatial);
    let sizes =
        [Size::like(0), Size::Is(Some(groups)), Size::Rest].into_iter().chain(spatial.into_iter().map(Size::like));
    let split = cx.apply(Op::Reshape(sizes.collect()), &[input])?;
    let shuffled = cx.apply(Op::Transpose([0, 2, 1].into_iter().chain(3..rank).collect()), &[split])?;
    cx.give(Op::flatten(1..3, rank), &[shuffled])
}

/// `to`, `float` and their kin. A device makes no difference.
pub fn to(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let types = args.get("args").map(Value::items).unwrap_or_default().iter();
    let named = types.filter(|it| matches!(it.kind, Kind::Word(_))).chain(args.get("dtype")).next();
    let own = Kind::Word(args.name.clone()).at(args.span);
    let element = if args.takes("dtype") { named } else { Some(&own) }.map(common::element).transpose()?;
    common::convert(cx, input, element)
}

/// `randn_like`
pub fn random_like(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let like = cx.input(args)?;
    let (element, shape) = (common::dtype(args)?, cx.shape(like)?);
    cx.builder.operand(args.short_name(), Role::Named, element, Some(shape), args.span).map(Value::from)
}

/// `randint`, whose lower bound may be left out.
pub fn random_whole(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (element, shape) = (common::dtype(args)?.or(Some(Element::Int32)), args.any(&["size", "high"]));
    let shape = shape.unwrap_or(&Kind::None.at(args.span)).list()?.iter().map(Value::extent).collect::<Result<_>>()?;
    cx.builder.operand(args.short_name(), Role::Named, element, Some(shape), args.span).map(Value::from)
}

/// `torch.Tensor`, which takes either data or extents.
pub fn float_tensor(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (data, float) = (args.value("data")?, Some(Element::Float32));
    match data.items() {
        [only @ Value { kind: Kind::List(_), .. }] => cx.constant(only, float).map(Value::from),
        [only @ Value { kind: Kind::Tensor(_), .. }] => {
            cx.tensor(only).and_then(|tensor| common::convert(cx, tensor, float))
        }
        _ => cx.builder.operand("Tensor", Role::Named, float, Some(data.extents()?), args.span).map(Value::from),
    }
}
