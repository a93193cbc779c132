//! ONNX's convolutions and pools. Their channels come first, and ceil mode is that of opset 22 at every opset.

use stridelab_base::window::{Padding, Rounding, Window};
use stridelab_base::{Result, ensure, error};

use super::same;
use crate::dialect::compose::{self, check_padding, exactly, shaped, tensor};
use crate::dialect::quantised::Grid;
use crate::dialect::{Arguments, Context, Tensor};
use crate::program::{Conv, Dims, Divisor, Extent, Groups, Op, Pool, Reduction, Unpool, Whole, known};
use crate::syntax::Value;

fn numbers(args: &Arguments, name: &str, count: usize, default: i64) -> Result<Vec<i64>> {
    args.get(name).map_or_else(|| Ok(vec![default; count]), |list| exactly(list, count))
}

/// The extents of `input`, and its windows. A convolution's taps may be left to its filter.
fn windows(cx: &mut Context, args: &Arguments, input: Tensor) -> Result<(Vec<Extent>, Vec<Window>)> {
    let stated = args.any(&["kernel_shape", "strides", "dilations"]).map(|list| list.items().len());
    let shape = cx.builder.shape_or_rank(input, stated.unwrap_or(2) + 2);
    ensure!(
        shape.len() > 2,
        Invalid,
        "the input needs a batch, channels and a spatial axis, but has {} axes",
        shape.len()
    );
    let count = shape.len() - 2;
    let (pads, rule) =
        (numbers(args, "pads", 2 * count, 0)?, args.choice("auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER")?);
    if rule != "NOTSET" && pads.iter().any(|&cells| cells != 0) {
        return Err(
            args.blame("pads", error!(Invalid, "`pads` cannot go with the `auto_pad` \"{rule}\"; leave one out"))
        );
    }
    let padding = |axis: usize| match rule {
        "SAME_UPPER" => Padding::SameUpper,
        "SAME_LOWER" => Padding::SameLower,
        _ => Padding::Explicit(pads[axis], pads[count + axis]),
    };
    let (taps, paddings): (_, Vec<_>) = (numbers(args, "kernel_shape", count, 0)?, (0..count).map(padding).collect());
    ensure!(args.get("kernel_shape").is_none() || !taps.contains(&0), Invalid, "`kernel_shape` cannot have a 0");
    let mut windows = compose::windows(
        &taps,
        &numbers(args, "strides", count, 1)?,
        &numbers(args, "dilations", count, 1)?,
        &paddings,
    )?;
    check_padding(&windows, args.takes("ceil_mode")).map_err(|error| args.blame("pads", error))?;
    // With `auto_pad`, the specification's formulas give the same extent in both modes.
    if args.flag("ceil_mode", false)? && rule == "NOTSET" {
        windows.iter_mut().for_each(|window| window.rounding = Rounding::CeilInside);
    }
    Ok((shape, windows))
}

/// `Conv`, `ConvInteger`, and the sums of `QLinearConv`. Padding is the zero point.
pub fn conv(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, filter) = (cx.input(args)?, cx.tensor(args.value("W")?)?);
    if let Some(rank) = cx.builder.shape(filter).map(<[_]>::len) {
        cx.builder.shape_or_rank(input, rank);
    }
    let (shape, windows) = windows(cx, args, input)?;
    let (kernel, dims) = (shaped(cx, filter, "filter", shape.len())?, Dims::channels_first(windows.len()));
    let mut conv = Conv { groups: Groups::Count(args.int("group", 1)?), ..Conv::new(dims.clone(), dims, windows) };
    let stated = if args.name.ends_with("Transpose") { transpose(args, &mut conv, &shape, &kernel)? } else { None };
    let mut inputs = Vec::new();
    for (stored, zero, axis) in [(input, "x_zero_point", 1), (filter, "w_zero_point", 0)] {
        inputs.push(Grid { scale: None, zero: cx.optional(args, zero)?, axis }.real(cx, stored)?);
    }
    inputs.extend(cx.optional(args, "B")?);
    let output = cx.apply(Op::Conv(conv.into()), &inputs)?;
    cx.builder.require_fit(output)?;
    cx.builder.declare(output, stated.as_deref())?;
    Ok(output.into())
}

/// Makes `conv` transposed, and gives the shape that `output_shape` states.
fn transpose(args: &Arguments, conv: &mut Conv, shape: &[Extent], kernel: &[Extent]) -> Result<Option<Vec<Extent>>> {
    let count = conv.windows.len();
    let mut extras = numbers(args, "output_padding", count, 0)?;
    // Some exporters state the batch and the channels too.
    let stated =
        args.get("output_shape").map(|list| (list, if list.items().len() > count { count + 2 } else { count }));
    let sizes = stated.map(|(list, length)| exactly(list, length)).transpose()?;
    for (axis, (window, extra)) in conv.windows.iter_mut().zip(&mut extras).enumerate() {
        let most = window.stride.max(window.dilation);
        if !(0..most).contains(extra) {
            let refusal = error!(Invalid, "the output padding must be from 0 to {}, but is {extra}", most - 1);
            return Err(args.blame("output_padding", refusal));
        }
        let Some(size) = sizes.as_ref().map(|sizes| sizes[sizes.len() - count + axis]) else { continue };
        let Some((cells, taps)) = shape[axis + 2].zip(kernel[axis + 2]) else {
            window.padding = Padding::VALID;
            continue;
        };
        let surplus = Window { taps, ..*window }.stamped(cells).saturating_add(*extra).saturating_sub(size);
        let rule = if window.padding == Padding::SameUpper { Padding::SameUpper } else { Padding::SameLower };
        let (before, after) = rule.share(surplus.max(0));
        (window.padding, *extra) = (Padding::Explicit(before, after), extra.saturating_sub(surplus.min(0)));
        if *extra >= most {
            let refusal =
                error!(Invalid, "{cells} cells cannot give as many as {size} with a stride of {}", window.stride);
            return Err(args.blame("output_shape", refusal));
        }
    }
    (conv.filter, conv.whole, conv.transposed) = (conv.filter.swapped(), Whole::Inputs, Some(extras));
    Ok(sizes
        .map(|sizes| [None, None].into_iter().chain(sizes[sizes.len() - count..].iter().copied().map(Some)).collect()))
}

fn reduction(args: &Arguments) -> Result<Reduction> {
    Ok(match args.name.trim_start_matches("Global") {
        "MaxPool" => Reduction::MaxOfNumbers,
        "LpPool" => {
            let power = args.float("p", 2.0)?;
            ensure!(power > 0.0, Invalid, "`p` must be above 0");
            Reduction::Norm(power as f32)
        }
        _ => Reduction::Average(if args.flag("count_include_pad", false)? { Divisor::Padded } else { Divisor::Inputs }),
    })
}

/// `MaxPool`, `AveragePool` and `LpPool`. A window that falls short by up to one stride leaves the result empty.
pub fn pool(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let (shape, mut windows) = windows(cx, args, input)?;
    if let Some(extents) = known(&shape[2..])
        && let Some(agreed) = same::as_implemented(args, &windows, &extents)?
    {
        windows = agreed;
        let message = "ONNX's implementations place these windows otherwise than its specification. This is the \
                       result of both onnxruntime and the reference. Explicit `pads` mean the same everywhere.";
        cx.builder.note("implementation-padding", message.into());
    }
    if &*args.name != "MaxPool" {
        compose::refuse_whole_numbers(cx, args, input)?;
    }
    let mut order: Vec<usize> = (0..shape.len()).collect();
    if args.flag("storage_order", false)? {
        order[2..].reverse();
    }
    let pool = Pool::new(Dims::channels_first(windows.len()), windows, reduction(args)?);
    let values =
        cx.apply(Op::Pool(Pool { indices: (args.int("outputs", 1)? > 1).then_some(order), ..pool }), &[input])?;
    compose::refuse_negative(cx, values, |shortfall, window| match window.rounding {
        Rounding::Floor => shortfall > window.stride,
        _ => shortfall >= 2 * window.stride,
    })?;
    Ok(cx.with_indices(values))
}

/// `GlobalMaxPool`, `GlobalAveragePool` and `GlobalLpPool`.
pub fn global_pool(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let count = windows(cx, args, input)?.1.len();
    cx.give(Op::Pool(Pool::global(Dims::channels_first(count), reduction(args)?)), &[input])
}

/// `MaxUnpool`, whose indices count over the whole result.
pub fn max_unpool(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let inputs = [cx.input(args)?, tensor(cx, args, 1)?];
    let (shape, windows) = windows(cx, args, inputs[0])?;
    let stated = args.get("output_shape").map(|list| exactly(list, shape.len())).transpose()?;
    let stated: Option<Vec<Extent>> = stated.map(|sizes| sizes.into_iter().map(Some).collect());
    let extent = |(window, cells): (&Window, &Extent)| {
        let (before, after) = window.padding.share(0);
        cells.map(|cells| window.stamped(cells) - before - after)
    };
    let output =
        stated.as_ref().map_or_else(|| windows.iter().zip(&shape[2..]).map(extent).collect(), |it| it[2..].to_vec());
    let (dims, indices) = (Dims::channels_first(windows.len()), (0..shape.len()).collect());
    let result = cx.apply(Op::Unpool(Unpool { dims, windows, output, indices, adds: false }), &inputs)?;
    cx.builder.declare(result, stated.as_deref())?;
    Ok(result.into())
}
