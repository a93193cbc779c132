//! Convolutions, pools, padding and upsampling.

use stridelab_base::window::{Padding, Window};
use stridelab_base::{Result, bail, ensure, error};

use super::{dims, layers::activate};
use crate::dialect::{Arguments, Context, Tensor, compose};
use crate::program::{Conv, Coordinates, Dims, Divisor, Edge, Fill, Groups, Interpolation, Nearest, Op, Pool};
use crate::program::{Reduction, Resize, Scale, Spread, Whole};
use crate::syntax::{Kind, Value};

/// A setting for each of `count` axes, none below `least`.
fn each(args: &Arguments, name: &str, count: usize, default: i64, least: i64) -> Result<Vec<i64>> {
    args.at_least(name, args.per_axis(name, count, default)?, least)
}

/// The word for the padding, in any case.
fn padding(args: &Arguments, choices: &'static str) -> Result<&'static str> {
    let Some(word) = args.get("padding") else { return Ok("valid") };
    let advice = |error: stridelab_base::Error| error.advise("for so many cells, put a `ZeroPadding` layer first");
    let lower =
        word.text().map_err(|error| if word.ints().is_ok() { advice(error) } else { error })?.to_ascii_lowercase();
    Kind::Str(lower.into()).at(word.span).choice(choices)
}

fn windows(taps: &[i64], strides: &[i64], dilations: &[i64], padding: &str) -> Result<Vec<Window>> {
    let paddings = vec![if padding == "same" { Padding::SameUpper } else { Padding::VALID }; taps.len()];
    let mut windows = compose::windows(taps, strides, dilations, &paddings)?;
    if padding == "causal" {
        windows.iter_mut().for_each(|window| window.padding = Padding::Explicit(window.span() - 1, 0));
    }
    Ok(windows)
}

/// Gives each window the padding and output padding that Keras's size for a transposed convolution comes to.
fn transpose(args: &Arguments, windows: &mut [Window]) -> Result<Vec<i64>> {
    let stated = args.get("output_padding").map(|_| each(args, "output_padding", windows.len(), 0, 0)).transpose()?;
    let extra = |(at, window): (usize, &mut Window)| {
        let (span, stride, same) = (window.span(), window.stride, window.padding == Padding::SameUpper);
        ensure!(span > 0 || (same && stated.is_none()), Unsupported, "this needs the kernel's size; give its shape");
        let Some(extra) = stated.as_ref().map(|stated| stated[at]) else {
            return Ok(if same { 0 } else { (stride - span).max(0) });
        };
        ensure!(extra < stride, Invalid, "an output padding of {extra} must be less than the stride, {stride}");
        if !same {
            return Ok(extra);
        }
        // The size is (input − 1) × stride + span mod 2 + extra, and the forward convolution must map that back.
        ensure!(
            span % 2 + extra > 0,
            Invalid,
            "with 'same' and an even kernel, an output padding of 0 gives a size that TensorFlow refuses"
        );
        let cropped = span - span % 2 - extra;
        let (before, after) = Padding::SameUpper.share(cropped.max(0));
        window.padding = Padding::Explicit(before, after);
        Ok((-cropped).max(0))
    };
    windows
        .iter_mut()
        .enumerate()
        .map(extra)
        .collect::<Result<_>>()
        .map_err(|error| args.blame("output_padding", error))
}

/// Every convolution, as a layer or as a function of `keras.ops`.
pub fn conv(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let given = args.any(&["kernel", "depthwise_kernel"]).map(|kernel| cx.tensor(kernel)).transpose()?;
    if let Some(rank) = given.and_then(|kernel| cx.builder.shape(kernel)).map(<[_]>::len) {
        cx.builder.shape_or_rank(input, rank);
    }
    let dims = dims(cx, args, input)?;
    let (count, channels) = (dims.spatial.len(), dims.channels_of(&cx.shape(input)?));
    let [transposed, separable, depthwise] = ["ranspose", "eparable", "epthwise"].map(|part| args.name.contains(part));
    let plain = !(transposed || separable || depthwise);
    let kernel = given.map(|kernel| cx.builder.shape_or_rank(kernel, count + 2));
    let taps = match &kernel {
        Some(shape) => (0..count).map(|at| shape.get(at).copied().flatten().unwrap_or(0)).collect(),
        None => args.value("kernel_size").and_then(|_| each(args, "kernel_size", count, 1, 1))?,
    };
    let (strides, dilations) = (each(args, "strides", count, 1, 1)?, each(args, "dilation_rate", count, 1, 1)?);
    let padding =
        padding(args, if plain && count == 1 && given.is_none() { "valid same causal" } else { "valid same" })?;
    let (stride, dilation) = (strides.iter().fold(1, |a, &b| a.max(b)), dilations.iter().fold(1, |a, &b| a.max(b)));
    if stride > 1 && dilation > 1 && (transposed || plain) && given.is_none() {
        let refusal = error!(
            Invalid,
            "this Keras layer does not take a stride of {stride} together with a dilation of {dilation}"
        );
        return Err(args.blame("dilation_rate", refusal.advise("the functions of `keras.ops` do")));
    }
    let mut conv = Conv::new(dims.clone(), Dims::spatial_first(count), windows(&taps, &strides, &dilations, padding)?);
    let [filters, multiplier, groups] = ["filters", "depth_multiplier", "groups"].map(|name| each(args, name, 1, 1, 1));
    let (filters, multiplier, groups) = (filters?[0], multiplier?[0], groups?[0]);
    let (name, ends) = if transposed {
        (conv.filter, conv.transposed) = (conv.filter.swapped(), Some(transpose(args, &mut conv.windows)?));
        ("kernel", [Some(filters), channels])
    } else if plain {
        for (what, count) in [("filters", filters), ("input channels", channels.unwrap_or(groups))] {
            if count % groups != 0 {
                return Err(
                    args.blame("groups", error!(Invalid, "{count} {what} cannot be split into {groups} groups"))
                );
            }
        }
        let implied =
            kernel.and_then(|shape| channels?.checked_div((*shape.get(count)?)?)).filter(|&groups| groups > 0);
        conv.groups = Groups::Count(implied.unwrap_or(groups));
        ("kernel", [channels.map(|channels| channels / groups), Some(filters)])
    } else {
        (conv.groups, conv.whole) = (Groups::Depthwise, Whole::Inputs);
        (if separable { "depthwise_kernel" } else { "kernel" }, [channels, Some(multiplier)])
    };
    let mut filter = given.map_or_else(|| cx.weight(name, taps.into_iter().map(Some).chain(ends).collect()), Ok)?;
    let deep = channels.map(|channels| channels.saturating_mul(multiplier));
    let mut input = input;
    if separable {
        input = slide(cx, conv, &[input, filter])?;
        let shape = vec![Some(1); count].into_iter().chain([deep, Some(filters)]).collect();
        filter = cx.optional(args, "pointwise_kernel")?.map_or_else(|| cx.weight("pointwise_kernel", shape), Ok)?;
        conv = Conv::new(dims, Dims::spatial_first(count), vec![Window::new(1); count]);
    }
    let mut inputs = vec![input, filter];
    if args.flag("use_bias", given.is_none())? {
        inputs.push(cx.weight("bias", vec![if depthwise { deep } else { Some(filters) }])?);
    }
    let output = slide(cx, conv, &inputs)?;
    activate(cx, args, output)
}

fn slide(cx: &mut Context, conv: Conv, inputs: &[Tensor]) -> Result<Tensor> {
    let output = cx.apply(Op::Conv(Box::new(conv)), inputs)?;
    cx.builder.require_fit(output).map(|()| output)
}

fn reduction(args: &Arguments) -> Reduction {
    if args.name.contains("ax") { Reduction::MaxOfNumbers } else { Reduction::Average(Divisor::Inputs) }
}

/// Max and average pools.
pub fn pool(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, reduction) = (cx.input(args)?, reduction(args));
    let dims = dims(cx, args, input)?;
    let count = dims.spatial.len();
    if !reduction.is_max() {
        args.value("pool_size").map_err(|error| error.advise("Keras 2 took `pool_size=2` by default"))?;
    }
    let taps = each(args, "pool_size", count, 2, 1)?;
    let strides = args.get("strides").map_or_else(|| Ok(taps.clone()), |_| each(args, "strides", count, 1, 1))?;
    let windows = windows(&taps, &strides, &vec![1; count], padding(args, "valid same")?)?;
    let output = cx.apply(Op::Pool(Pool::new(dims, windows, reduction)), &[input])?;
    cx.builder.require_fit(output).map(|()| output.into())
}

/// `AdaptiveAveragePooling2D` and `AdaptiveMaxPooling2D`
pub fn adaptive_pool(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, reduction) = (cx.input(args)?, reduction(args));
    let dims = dims(cx, args, input)?;
    let outputs = each(args, "output_size", dims.spatial.len(), 1, 1)?.into_iter().map(Some).collect();
    cx.give(Op::Pool(Pool { dims, spread: Spread::Adaptive(outputs), reduction, indices: None }), &[input])
}

/// `GlobalAveragePooling2D` and `GlobalMaxPooling2D`
pub fn global_pool(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let dims = dims(cx, args, input)?;
    let reduction = if reduction(args).is_max() { Reduction::Max } else { reduction(args) };
    let pooled = cx.apply(Op::Pool(Pool::global(dims.clone(), reduction)), &[input])?;
    if args.flag("keepdims", false)? { Ok(pooled) } else { cx.builder.squeeze(pooled, &dims.spatial) }.map(Value::from)
}

/// `ZeroPadding2D` and `Cropping2D`: one number, one for each axis, or a pair for each axis.
pub fn pad(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, crops) = (cx.input(args)?, args.takes("cropping"));
    let (dims, name) = (dims(cx, args, input)?, if crops { "cropping" } else { "padding" });
    let count = dims.spatial.len();
    let default = Kind::Int((!crops || count != 2).into()).at(args.span);
    let given = args.get(name).unwrap_or(&default);
    let items = if count == 1 { std::slice::from_ref(given) } else { given.items() };
    if given.list().is_ok() && items.len() != count {
        return Err(given.mismatch(&format!("{count} numbers or {count} pairs")));
    }
    let (mut edges, shape) = (vec![Edge::default(); count + 2], cx.shape(input)?);
    for (&axis, item) in dims.spatial.iter().zip(items.iter().cycle()) {
        let pair = args.at_least(name, item.per_axis(2)?, 0)?;
        edges[axis] = if crops { Edge::new(-pair[0], -pair[1]) } else { Edge::new(pair[0], pair[1]) };
        if let Some(cells) = shape[axis].filter(|&cells| crops && edges[axis].extent(cells) <= 0) {
            bail!(Invalid, "cropping {} and {} leaves nothing of {cells} cells", pair[0], pair[1]);
        }
    }
    cx.give(Op::Pad(edges, Fill::Constant), &[input])
}

/// `keras.ops.pad`
pub fn pad_any(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, widths) = (cx.input(args)?, args.value("pad_width")?);
    let mut edges = Vec::new();
    for (before, after) in widths.pairs()? {
        args.at_least("pad_width", vec![before, after], 0)?;
        edges.push(Edge::new(before, after));
    }
    let (fill, spare) = match args.choice("mode", "constant reflect symmetric")? {
        "reflect" => (Fill::Reflect, Some(1)),
        "symmetric" => (Fill::Symmetric, Some(0)),
        _ => (Fill::Constant, None),
    };
    for (edge, cells) in edges.iter().zip(cx.builder.shape_or_rank(input, edges.len())) {
        let (Some(cells), Some(spare), most) = (cells, spare, edge.before.max(edge.after)) else { continue };
        ensure!(
            most <= cells - spare,
            Invalid,
            "{cells} cells can be mirrored by at most {}, not {most}",
            cells - spare
        );
    }
    let element = Some(cx.builder.element(input));
    let value = args.get("constant_values").map(|value| cx.constant(value, element)).transpose()?;
    cx.give(Op::Pad(edges, fill), &[input].into_iter().chain(value).collect::<Vec<_>>())
}

/// `UpSampling2D` and `Resizing`
pub fn upsample(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, resizes) = (cx.input(args)?, args.name.contains("esiz"));
    let dims = dims(cx, args, input)?;
    let scales = if resizes {
        let sizes = args
            .get("size")
            .map_or_else(|| Ok(vec![args.int("height", 0)?, args.int("width", 0)?]), |size| size.per_axis(2))?;
        let sizes = args.at_least("size", sizes, 1)?;
        ensure!(dims.spatial.len() == 2, Unsupported, "resizing is read only for a batch of images");
        sizes.into_iter().map(|size| Scale::To(Some(size))).collect::<Vec<_>>()
    } else {
        each(args, "size", dims.spatial.len(), 2, 1)?.into_iter().map(|times| Scale::By(times as f64)).collect()
    };
    let interpolation =
        match args.get("interpolation").map_or(Ok(if resizes { "bilinear" } else { "nearest" }), Value::text)? {
            "nearest" => Interpolation::Nearest(Nearest::HalfUp),
            "bilinear" => Interpolation::Linear,
            "bicubic" => Interpolation::Cubic { coefficient: -0.5, exclude_outside: true },
            _ => {
                return Err(args
                    .blame("interpolation", error!(Unsupported, "only 'nearest', 'bilinear' and 'bicubic' are read")));
            }
        };
    let axes = dims.spatial.into_iter().zip(scales).collect();
    cx.give(Op::Resize(Resize { axes, coordinates: Coordinates::HalfPixel, interpolation }), &[input])
}
