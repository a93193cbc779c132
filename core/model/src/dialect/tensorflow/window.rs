//! TensorFlow's convolutions and pools, for its Python functions and its raw ops alike.
//!
//! A window that does not fit gives an empty result, until it falls short by two strides: then it is refused.

use stridelab_base::window::{Padding, Window};
use stridelab_base::{Error, ErrorKind, Result, bail, ensure, error};

use crate::dialect::compose::{self, check_padding, exactly, shaped, tensor};
use crate::dialect::{Arguments, Context, Tensor, is_among};
use crate::program::{Blocks, Conv, Dims, Divisor, Extent, Groups, Op, Pool, Reduction, Select, Shown, Unpool, Whole};
use crate::syntax::{Kind, Value};

const STRIDES: &[&str] = &["strides", "stride"];
const DILATIONS: &[&str] = &["dilations", "dilation_rate", "rate", "rates"];

/// The axes of a tensor with `count` spatial ones, as `data_format` has them.
pub fn layout(args: &Arguments, count: usize) -> Result<Dims> {
    let formats = match count {
        1 => "NWC NCW NHWC NCHW",
        2 => "NHWC NCHW",
        3 => "NDHWC NCDHW",
        _ => bail!(Invalid, "the input must have 3, 4 or 5 axes"),
    };
    let vectorised = args.get("data_format").and_then(Value::as_text) == Some("NCHW_VECT_C");
    ensure!(!vectorised, Unsupported, "the layout NCHW_VECT_C is not read");
    let first = args.choice("data_format", formats)?.starts_with("NC");
    Ok(if first { Dims::channels_first(count) } else { Dims::channels_last(count) })
}

/// How many spatial axes there are: as the name has it, or else as the first of `tensors` whose rank is known.
fn spatial_count(cx: &Context, args: &Arguments, tensors: &[Tensor]) -> usize {
    let open = is_among(args.short_name(), "convolution conv_transpose max_pool avg_pool");
    let ranks = tensors.iter().filter_map(|&tensor| cx.builder.shape(tensor)).map(<[_]>::len);
    let lists = args.any(&["output_shape", "ksize"]).map(|list| list.items().len()).filter(|&length| length > 3);
    args.rank().or(ranks.chain(lists).next().filter(|_| open).map(|rank| rank.saturating_sub(2))).unwrap_or(2)
}

/// A setting for every axis, in the tensor's order. Python's wrappers also take one number, or one for each
/// spatial axis.
fn for_every_axis(args: &Arguments, names: &[&str], dims: &Dims) -> Result<Vec<i64>> {
    let (count, mut numbers) = (dims.spatial.len(), vec![1; dims.rank()]);
    let Some(value) = args.any(names) else { return Ok(numbers) };
    let name = args.short_name();
    let raw = name.starts_with(char::is_uppercase)
        || is_among(name, "conv3d depthwise_conv2d_native depthwise_conv2d_backprop_input extract_patches")
        || (names == STRIDES && is_among(name, "depthwise_conv2d separable_conv2d"));
    if raw || value.items().len() == count + 2 {
        return exactly(value, count + 2);
    }
    let spatial = if let [one] = value.items() { one.per_axis(count) } else { value.per_axis(count) };
    let spatial =
        spatial.map_err(|error| error.advise(format_args!("give 1, {count} or {} whole numbers", count + 2)))?;
    dims.spatial.iter().zip(spatial).for_each(|(&axis, number)| numbers[axis] = number);
    Ok(numbers)
}

/// A setting for each spatial axis, which must be 1 on the batch and the channels.
fn for_spatial_axes(args: &Arguments, names: &[&str], dims: &Dims) -> Result<Vec<i64>> {
    let numbers = for_every_axis(args, names, dims)?;
    let spatial: Vec<i64> = dims.spatial.iter().map(|&axis| numbers[axis]).collect();
    let refusal = match dims.order()[..2].iter().map(|&axis| numbers[axis]).find(|&number| number != 1) {
        Some(number) => error!(Invalid, "`{}` must be 1 on the batch and the channels, not {number}", names[0]),
        None if spatial.iter().all(|&number| number > 0) => return Ok(spatial),
        None => error!(Invalid, "`{}` must be at least 1 on every axis", names[0]),
    };
    Err(refusal.at(args.any(names).map_or(args.span, |value| value.span)))
}

fn paddings(args: &Arguments, dims: &Dims) -> Result<Vec<Padding>> {
    let (name, rank) = (args.short_name(), dims.rank());
    let default = if name.ends_with("transpose") { "SAME VALID" } else { "VALID SAME" };
    let named = if args.takes("explicit_paddings") { "VALID SAME EXPLICIT" } else { default };
    let listed = "conv2d conv2d_transpose depthwise_conv2d depthwise_conv2d_native separable_conv2d max_pool \
                  max_pool1d max_pool2d";
    let flat = args.get("explicit_paddings").filter(|list| !list.items().is_empty());
    let (pairs, span) = match args.get("padding") {
        Some(list @ Value { kind: Kind::List(_), .. }) if is_among(name, listed) && rank < 5 => {
            (list.pairs()?, list.span)
        }
        _ if args.choice("padding", named)? == "EXPLICIT" => {
            let list = args.value("explicit_paddings")?;
            (exactly(list, 2 * rank)?.chunks(2).map(|pair| (pair[0], pair[1])).collect(), list.span)
        }
        _ => {
            if let Some(flat) = flat {
                return Err(error!(Invalid, "`explicit_paddings` needs the padding \"EXPLICIT\"").at(flat.span));
            }
            let same = args.choice("padding", named)? == "SAME";
            return Ok(vec![if same { Padding::SameUpper } else { Padding::VALID }; rank - 2]);
        }
    };
    if pairs.len() != rank || dims.order()[..2].iter().any(|&axis| pairs[axis] != (0, 0)) {
        let refusal = error!(Invalid, "the padding must have {rank} pairs, with [0, 0] on the batch and the channels");
        return Err(refusal.at(span));
    }
    Ok(dims.spatial.iter().map(|&axis| Padding::Explicit(pairs[axis].0, pairs[axis].1)).collect())
}

/// The windows of a pool if there are `sizes`, and otherwise of a convolution.
fn windows(args: &Arguments, dims: &Dims, sizes: Option<&[&str]>) -> Result<Vec<Window>> {
    let taps = sizes.map_or_else(|| Ok(vec![0; dims.spatial.len()]), |sizes| for_spatial_axes(args, sizes, dims))?;
    let (strides, dilations) = (for_spatial_axes(args, STRIDES, dims)?, for_spatial_axes(args, DILATIONS, dims)?);
    let windows = compose::windows(&taps, &strides, &dilations, &paddings(args, dims)?)?;
    check_padding(&windows, sizes.is_some()).map_err(|error| args.blame("padding", error))?;
    // These go through space-to-batch, which spoils a stride.
    let batched = is_among(args.short_name(), "convolution pool depthwise_conv2d separable_conv2d");
    if batched && strides.iter().any(|&stride| stride > 1) && dilations.iter().any(|&dilation| dilation > 1) {
        // The depthwise ones only warn, and give numbers that are no convolution.
        let kind = if args.name.ends_with("2d") { ErrorKind::Unsupported } else { ErrorKind::Invalid };
        let refusal =
            Error::new(kind, format_args!("`{}` cannot have both a stride and a dilation above 1", args.name));
        return Err(refusal.advise("`tf.nn.conv2d` and `tf.compat.v1.nn.depthwise_conv2d_native` can"));
    }
    Ok(windows)
}

/// Applies a window op, by TensorFlow's rule for a window that does not fit.
pub fn slide(cx: &mut Context, op: Op, inputs: &[Tensor]) -> Result<Tensor> {
    let output = cx.apply(op, inputs)?;
    compose::refuse_negative(cx, output, |shortfall, window| shortfall >= 2 * window.stride)
}

/// The groups that follow from a filter's reading only `each` of the `channels`.
pub fn groups(channels: Extent, each: Extent) -> Result<Groups> {
    let (Some(channels), Some(each)) = (channels, each) else { return Ok(Groups::Count(1)) };
    let divides = each > 0 && channels % each == 0;
    ensure!(divides, Invalid, "the filter's {each} channels must divide the image's {channels}");
    Ok(Groups::Count((channels / each).max(1)))
}

/// `conv1d` to `conv3d`, and the depthwise and separable ones.
pub fn conv(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, filter) = (cx.input(args)?, tensor(cx, args, 1)?);
    let count = spatial_count(cx, args, &[filter, input]);
    let dims = layout(args, count)?;
    let mut conv = Conv::new(dims.clone(), Dims::spatial_first(count), windows(args, &dims, None)?);
    let batches =
        is_among(args.short_name(), "conv#d") && cx.builder.shape(input).is_some_and(|it| it.len() > count + 2);
    ensure!(!batches, Unsupported, "more than one batch axis is not read; reshape them into one");
    let (shape, kernel) = (shaped(cx, input, "input", count + 2)?, shaped(cx, filter, "filter", count + 2)?);
    let pointwise = cx.optional(args, "pointwise_filter")?;
    if pointwise.is_some() || args.name.contains("epthwise") {
        (conv.groups, conv.whole) = (Groups::Depthwise, Whole::Inputs);
    } else {
        let elsewhere = shape[if dims.channel == Some(1) { count + 1 } else { 1 }] == kernel[count];
        let advise =
            |error: Error| if elsewhere { error.advise("transpose the input, or change `data_format`") } else { error };
        conv.groups = groups(dims.channels_of(&shape), kernel[count]).map_err(advise)?;
    }
    let output = slide(cx, Op::Conv(conv.into()), &[input, filter])?;
    let Some(pointwise) = pointwise else { return Ok(output.into()) };
    cx.give(Op::Conv(Conv::new(dims, Dims::spatial_first(2), vec![Window::new(1); 2]).into()), &[output, pointwise])
}

/// `conv1d_transpose` to `conv3d_transpose`: the gradient of a convolution for its input.
pub fn conv_transpose(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.tensor(args.any(&["input", "out_backprop"]).unwrap_or(args.tensor(0)?))?;
    let filter = cx.tensor(args.any(&["filters", "filter"]).unwrap_or(args.tensor(0)?))?;
    let count = spatial_count(cx, args, &[filter, input]);
    let dims = layout(args, count)?;
    let conv = Conv::new(dims.clone(), Dims::spatial_first(count).swapped(), windows(args, &dims, None)?);
    let sizes = args.any(&["output_shape", "input_sizes"]).map_or_else(|| args.value("output_shape"), Ok)?;
    undo(cx, conv, &[input, filter], sizes, args.name.contains("epthwise")).map(Value::from)
}

/// Makes `conv` the transpose that gives `sizes`, which may be any that the forward convolution maps to the input.
pub fn undo(cx: &mut Context, mut conv: Conv, inputs: &[Tensor], sizes: &Value, depthwise: bool) -> Result<Tensor> {
    let (dims, rank) = (conv.input.clone(), conv.input.rank());
    let (shape, kernel) = (shaped(cx, inputs[0], "input", rank)?, shaped(cx, inputs[1], "filter", rank)?);
    let mut wanted = sizes.extents()?;
    if rank == 4 && wanted.len() == 2 {
        wanted = dims.shape(None, None, &wanted);
    }
    if wanted.len() != rank {
        return Err(sizes.mismatch(&format!("{rank} extents")));
    }
    let written = conv.filter.batch_of(&kernel);
    if depthwise {
        conv.groups = Groups::Count(written.or(dims.channels_of(&wanted)).unwrap_or(1));
    } else {
        (conv.groups, conv.whole) = (groups(dims.channels_of(&wanted), written)?, Whole::Inputs);
    }
    // What the sizes imply of the input and the filter, where those are not known.
    let (mut implied, mut extras) = (shape.clone(), vec![0; rank - 2]);
    implied[0] = shape[0].or(wanted[0]);
    cx.builder.declare(inputs[1], Some(&conv.filter.shape(written.or(dims.channels_of(&wanted)), None, &[])))?;
    for (at, (window, &axis)) in conv.windows.iter_mut().zip(&dims.spatial).enumerate() {
        let size = wanted[axis].ok_or_else(|| Kind::Unknown.at(sizes.span).mismatch("an extent"))?;
        let (taps, same) = (kernel[conv.filter.spatial[at]], window.padding == Padding::SameUpper);
        let sized = Window { taps: taps.unwrap_or(1), ..*window };
        let forward = sized.over(size).map_err(|error| error.at(sizes.span))?;
        let (gives, has) = (forward.output(), shape[axis].unwrap_or(forward.output()));
        if taps.is_some() || same {
            let stamps = sized.stamped(has).saturating_sub(forward.before() + forward.after());
            let fitting = if same { has.saturating_mul(window.stride) } else { stamps };
            if gives != has {
                let refusal =
                    error!(Invalid, "the forward convolution takes {size} cells to {gives}, but the input has {has}");
                return Err(refusal.advise(format_args!("{fitting} would fit on axis {axis}")).at(sizes.span));
            }
            implied[axis] = Some(has);
        }
        if !same || size != gives * window.stride {
            window.padding = Padding::Explicit(forward.before(), forward.after());
            extras[at] = forward.padded() - sized.stamped(gives);
        }
    }
    cx.builder.declare(inputs[0], Some(&implied))?;
    conv.transposed = Some(extras);
    let output = cx.apply(Op::Conv(conv.into()), inputs)?;
    let gives = cx.shape(output)?;
    cx.builder.declare(output, Some(&wanted)).map_err(|_| {
        error!(Invalid, "the input and the filter give {}, not {}", Shown(&gives), Shown(&wanted)).at(sizes.span)
    })?;
    Ok(output)
}

/// Max and average pools, with indices or without.
pub fn pool(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, name) = (cx.input(args)?, args.short_name());
    let general = args.get("window_shape");
    let count = general.map_or_else(|| spatial_count(cx, args, &[input]), |sizes| sizes.items().len());
    let dims = layout(args, count)?;
    let shape = shaped(cx, input, "input", count + 2)?;
    let average = name.starts_with(['a', 'A']) || args.choice("pooling_type", "MAX AVG")? == "AVG";
    if average {
        compose::refuse_whole_numbers(cx, args, input)?;
    }
    let reduction = if average { Reduction::Average(Divisor::Inputs) } else { Reduction::MaxOfNumbers };
    let (indexed, sizes) = (name.ends_with("rgmax"), for_every_axis(args, &["ksize"], &dims)?);
    if let (false, [1, 1, 1, depth @ (2..)], Some(3)) = (average || indexed, &sizes[..], dims.channel) {
        let even = for_every_axis(args, STRIDES, &dims)? == sizes && shape[3].is_none_or(|it| it % depth == 0);
        ensure!(even, Invalid, "a pool of {depth} channels needs that stride, and a multiple of {depth} channels");
        let (across, window) = (Dims { spatial: vec![3], ..Dims::default() }, Window::new(*depth));
        return cx.give(Op::Pool(Pool::new(across, vec![Window { stride: *depth, ..window }], reduction)), &[input]);
    }
    let windows = windows(args, &dims, Some(&["ksize", "window_shape"]))?;
    for window in windows.iter().filter(|_| general.is_some()) {
        ensure!(
            window.stride <= window.taps,
            Invalid,
            "the stride, {}, is above the window, {}",
            window.stride,
            window.taps
        );
        ensure!(window.dilation == 1 || window.padding == Padding::VALID, Invalid, "a dilated pool must be \"VALID\"");
    }
    ensure!(!indexed || dims.channel == Some(3), Invalid, "a pool with indices must be \"NHWC\"");
    let from = usize::from(!args.flag("include_batch_in_index", false)?);
    let pool = Pool { indices: indexed.then(|| (from..4).collect()), ..Pool::new(dims, windows, reduction) };
    slide(cx, Op::Pool(pool), &[input]).map(|values| cx.with_indices(values))
}

/// `MaxPoolGrad`.
pub fn max_pool_gradient(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let inputs = [cx.input(args)?, tensor(cx, args, 1)?, tensor(cx, args, 2)?];
    let dims = layout(args, args.rank().unwrap_or(2))?;
    shaped(cx, inputs[0], "input", dims.rank())?;
    let windows = windows(args, &dims, Some(&["ksize"]))?;
    cx.give(Op::SelectAndScatter(dims, windows, Select::FirstMax), &[inputs[0], inputs[2]])
}

/// TensorFlow Addons' `MaxUnpooling2D`, whose indices are those of `max_pool_with_argmax` without the batch.
pub fn max_unpool(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (inputs, dims) = ([cx.input(args)?, tensor(cx, args, 1)?], Dims::channels_last(2));
    let same = args.choice("padding", "SAME VALID same valid")?.starts_with(['s', 'S']);
    let (taps, strides) = (args.per_axis("pool_size", 2, 2)?, args.per_axis("strides", 2, 2)?);
    let windows =
        compose::windows(&taps, &strides, &[1; 2], &[if same { Padding::SameUpper } else { Padding::VALID }; 2])?;
    let extent = |(window, cells): (&Window, Extent)| {
        cells.map(|cells| if same { cells.saturating_mul(window.stride) } else { window.stamped(cells) })
    };
    let output = windows.iter().zip(dims.spatial_of(&shaped(cx, inputs[0], "input", 4)?)).map(extent).collect();
    cx.give(Op::Unpool(Unpool { dims, windows, output, indices: vec![1, 2, 3], adds: true }), &inputs)
}

/// `extract_patches`: each window's cells, in the channels of its output.
pub fn patches(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, dims) = (cx.input(args)?, Dims::channels_last(2));
    shaped(cx, input, "input", 4)?;
    let windows = windows(args, &dims, Some(&["sizes", "ksizes"]))?;
    let patches = slide(cx, Op::Patches(dims, windows), &[input])?;
    let ordered = cx.apply(Op::Transpose(vec![0, 4, 5, 2, 3, 1]), &[patches])?;
    cx.give(Op::flatten(3..6, 6), &[ordered])
}

/// `space_to_depth` and `depth_to_space`.
pub fn blocks(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, size) = (cx.input(args)?, args.int("block_size", 0)?);
    if size < 2 {
        return Err(args.blame("block_size", error!(Invalid, "the block size must be at least 2, but is {size}")));
    }
    shaped(cx, input, "input", 4)?;
    let to_depth = args.name.ends_with("epth");
    cx.give(Op::Blocks(Blocks { dims: layout(args, 2)?, size, to_depth, channel_major: false }), &[input])
}
