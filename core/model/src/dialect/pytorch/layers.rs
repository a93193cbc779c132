//! What stands between the windows: dense layers, activations, normalisation and upsampling.

use stridelab_base::window::{Padding, Window};
use stridelab_base::{Result, bail, ensure, error};

use super::{conv::has_bias, each, expect};
use crate::dialect::{Arguments, Context, common, compose::with_number, norm};
use crate::program::{Coordinates, Dims, Divisor, Function, Interpolation, Nearest, Op, Operator, Pool, Reduction};
use crate::program::{Resize, Role, Scale, Shown, Spread, volume};
use crate::syntax::Value;

/// `nn.Linear` and `F.linear`
pub fn linear(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let mut inputs = vec![cx.input(args)?];
    if let Some(weight) = cx.optional(args, "weight")? {
        inputs.extend([Some(weight), cx.optional(args, "bias")?].into_iter().flatten());
    } else {
        let last = cx.builder.shape_or_rank(inputs[0], 2).len().saturating_sub(1);
        let (features, outputs) =
            (expect(cx, args, "in_features", inputs[0], last)?, Some(args.int("out_features", 0)?));
        inputs.push(cx.weight("weight", vec![outputs, features])?);
        if has_bias(args)? {
            inputs.push(cx.weight("bias", vec![outputs])?);
        }
    }
    cx.give(Op::Dense { transposed: true }, &inputs)
}

/// The activations that have settings.
pub fn activation(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let number = |name, default| args.float(name, default).map(|number| number as f32);
    let function = match &*common::plain_name(args.short_name()) {
        "leakyrelu" => Function::LeakyRelu(number("negative_slope", 0.01)?),
        "gelu" if args.choice("approximate", "none tanh")? == "tanh" => Function::GeluTanh,
        "gelu" => Function::Gelu,
        "threshold" => Function::Threshold(number("threshold", 0.0)?, number("value", 0.0)?),
        _ => {
            let (low, high) = (number("min_val", -1.0)?, number("max_val", 1.0)?);
            ensure!(low <= high, Invalid, "`min_val`, {low}, is above `max_val`, {high}");
            Function::Clamp(low, high)
        }
    };
    common::map(cx, args, function)
}

/// `softplus`
pub fn softplus(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let beta = args.float("beta", 1.0)?;
    ensure!(
        args.float("threshold", 20.0)? >= 20.0,
        Unsupported,
        "softplus is read only with a threshold of 20 or more"
    );
    if beta == 1.0 {
        return common::map(cx, args, Function::Softplus);
    }
    let input = cx.input(args)?;
    let scaled = with_number(cx, Operator::Multiply, input, beta)?;
    let smooth = cx.apply(Op::Unary(Function::Softplus), &[scaled])?;
    with_number(cx, Operator::Divide, smooth, beta).map(Value::from)
}

/// `prelu`, with one slope or one for each channel.
pub fn prelu(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, count) = (cx.input(args)?, args.int("num_parameters", 1)?);
    if count != 1 {
        expect(cx, args, "num_parameters", input, 1)?;
    }
    let slopes = cx.optional(args, "weight")?.map_or_else(|| cx.weight("weight", vec![Some(count)]), Ok)?;
    norm::along(cx, Operator::Prelu, input, slopes, 1).map(Value::from)
}

/// `softmax` and `log_softmax`, whose axis depends on the rank if it is left out.
pub fn softmax(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let axis = match args.get("dim") {
        Some(axis) => axis.int()?,
        None if args.rank().is_some() => -3,
        None => i64::from(!matches!(cx.shape(input)?.len(), 0 | 1 | 3)),
    };
    cx.give(Op::Softmax { axis, log: args.short_name().starts_with(['l', 'L']) }, &[input])
}

/// Dropout, which changes nothing in inference.
pub fn dropout(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let share = args.float("p", 0.5)?;
    ensure!((0.0..=1.0).contains(&share), Invalid, "a dropout's `p` must be from 0 to 1, but is {}", share as f32);
    if args.takes("training") && args.flag("training", !args.name.contains("alpha"))? && share > 0.0 {
        let message = "This dropout stays on after `eval()`. It is read as switched off; pass `training=self.training` to get that.";
        cx.builder.note("active-dropout", message.into());
    }
    common::identity(cx, args)
}

/// `nn.BatchNorm2d` and `nn.InstanceNorm2d`, which differ in their defaults and in their own statistics' axes.
pub fn batch_norm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, by_batch) = (cx.input(args)?, args.name.contains("Batch"));
    let spatial = args.rank();
    let shape = cx.builder.shape_or_rank(input, spatial.unwrap_or(2) + 2);
    let short = spatial.is_some_and(|spatial| shape.len() == spatial + 1 && (spatial == 1 || !by_batch));
    let fits = short || spatial.map_or(shape.len() >= 2, |spatial| shape.len() == spatial + 2);
    ensure!(
        fits,
        Invalid,
        "`{}` takes {} axes, but the input is {}",
        args.short_name(),
        spatial.unwrap_or(0) + 2,
        Shown(&shape)
    );
    let (axis, epsilon) = (usize::from(by_batch || !short), args.float("eps", 1e-5)?);
    let (affine, tracked) = (args.flag("affine", by_batch)?, args.flag("track_running_stats", by_batch)?);
    let channels = vec![if affine || tracked { expect(cx, args, "num_features", input, axis)? } else { None }];
    let names = [affine.then_some("weight"), (affine && has_bias(args)?).then_some("bias")];
    if !tracked {
        let axes: Vec<usize> = (0..shape.len()).filter(|&other| other > axis || (by_batch && other == 0)).collect();
        let standard = norm::standardise(cx, input, &axes, epsilon)?;
        return norm::affine(cx, standard, axis, &channels, names).map(Value::from);
    }
    let mut held =
        |name: Option<&'static str>, role| name.map(|name| cx.held(name, role, channels.clone())).transpose();
    let affine = [held(names[0], Role::Parameter)?, held(names[1], Role::Parameter)?];
    let statistics =
        [cx.held("running_mean", Role::Buffer, channels.clone())?, cx.held("running_var", Role::Buffer, channels)?];
    norm::batch_norm(cx, input, affine, statistics, axis as i64, epsilon).map(Value::from)
}

/// `F.batch_norm`
pub fn functional_batch_norm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    ensure!(!args.flag("training", false)?, Unsupported, "only inference is read; leave out `training=True`");
    let (input, statistics) = (cx.input(args)?, [cx.tensor(args.tensor(1)?)?, cx.tensor(args.tensor(2)?)?]);
    let affine = [cx.optional(args, "weight")?, cx.optional(args, "bias")?];
    norm::batch_norm(cx, input, affine, statistics, 1, args.float("eps", 1e-5)?).map(Value::from)
}

/// `nn.GroupNorm`
pub fn group_norm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, affine) = (cx.input(args)?, args.flag("affine", true)?);
    let channels = [expect(cx, args, "num_channels", input, 1)?];
    let standard = norm::standardise_groups(cx, input, 1, args.int("num_groups", 1)?, args.float("eps", 1e-5)?)?;
    let names = [affine.then_some("weight"), (affine && has_bias(args)?).then_some("bias")];
    norm::affine(cx, standard, 1, &channels, names).map(Value::from)
}

/// `layer_norm`, over the last axes.
pub fn layer_norm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, last) = (cx.input(args)?, args.value("normalized_shape")?.extents()?);
    let shape = cx.shape(input)?;
    let first = shape.len().saturating_sub(last.len());
    let refusal = || {
        args.blame(
            "normalized_shape",
            error!(Invalid, "the input, {}, does not end in {}", Shown(&shape), Shown(&last)),
        )
    };
    cx.builder.declare(input, Some(&[&shape[..first], &last].concat())).map_err(|_| refusal())?;
    let mut output = norm::standardise(cx, input, &(first..shape.len()).collect::<Vec<_>>(), args.float("eps", 1e-5)?)?;
    if args.takes("weight") {
        for (name, operator) in [("weight", Operator::Multiply), ("bias", Operator::Add)] {
            if let Some(weights) = cx.optional(args, name)? {
                cx.builder.declare(weights, Some(&last))?;
                output = norm::along(cx, operator, output, weights, first)?;
            }
        }
    } else if args.flag("elementwise_affine", true)? {
        output = norm::affine(cx, output, first, &last, [Some("weight"), has_bias(args)?.then_some("bias")])?;
    }
    Ok(output.into())
}

/// `local_response_norm`: x / (k + α × the mean of x² over neighbouring channels)^β.
pub fn local_response_norm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, size) = (cx.input(args)?, each(args, "size", 1, 1, 1)?[0]);
    cx.builder.shape_or_rank(input, 4);
    let squares = cx.apply(Op::Binary(Operator::Multiply), &[input, input])?;
    let window = Window { padding: Padding::SameLower, ..Window::new(size) };
    let pool =
        Pool::new(Dims { spatial: vec![1], ..Dims::default() }, vec![window], Reduction::Average(Divisor::Padded));
    let mut divisor = cx.apply(Op::Pool(pool), &[squares])?;
    for (operator, name, default) in
        [(Operator::Multiply, "alpha", 1e-4), (Operator::Add, "k", 1.0), (Operator::Power, "beta", 0.75)]
    {
        divisor = with_number(cx, operator, divisor, args.float(name, default)?)?;
    }
    cx.give(Op::Binary(Operator::Divide), &[input, divisor])
}

/// `var` and `std`, which divide by one less than the count unless told otherwise.
pub fn variance(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let shape = cx.shape(input)?;
    let axes = args.get("dim").map_or_else(|| Ok((0..shape.len()).collect()), |axes| cx.axes(input, axes))?;
    let count = volume(&axes.iter().map(|&axis| shape[axis]).collect::<Vec<_>>());
    let Some(count) = count else { bail!(Unsupported, "a variance needs extents that are known") };
    let (_, squares) = norm::deviations(cx, input, &axes)?;
    let sum = cx.builder.reduce(squares, &axes, Reduction::Sum, args.flag("keepdim", false)?)?;
    let variance = with_number(cx, Operator::Divide, sum, (count - i64::from(args.flag("unbiased", true)?)) as f64)?;
    if args.name.ends_with("std") { cx.give(Op::Unary(Function::Sqrt), &[variance]) } else { Ok(variance.into()) }
}

/// `F.normalize`
pub fn normalize(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, power) = (cx.input(args)?, args.float("p", 2.0)?);
    ensure!(power > 0.0 && power.is_finite(), Unsupported, "`normalize` is read only for a finite `p` above 0");
    let axis = cx.axis(input, args.int("dim", 1)?)?;
    let length = cx.builder.reduce(input, &[axis], Reduction::Norm(power as f32), true)?;
    let length = with_number(cx, Operator::Maximum, length, args.float("eps", 1e-12)?)?;
    cx.give(Op::Binary(Operator::Divide), &[input, length])
}

/// `F.interpolate` and `nn.Upsample`
pub fn interpolate(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, fixed_bilinear) = (cx.input(args)?, args.name.contains("ilinear"));
    let mode = if fixed_bilinear {
        "bilinear"
    } else {
        args.choice("mode", "nearest nearest-exact linear bilinear bicubic trilinear area")?
    };
    let needs = [("linear", 1), ("bi", 2), ("tri", 3)]
        .into_iter()
        .find(|(prefix, _)| mode.starts_with(prefix))
        .map(|(_, count)| count);
    let shape = cx.builder.shape_or_rank(input, needs.unwrap_or(2) + 2);
    let count = shape.len().saturating_sub(2);
    let fits = (1..=3).contains(&count) && needs.is_none_or(|needs| needs == count);
    ensure!(
        fits,
        Invalid,
        "mode '{mode}' does not take an input of {}, which needs a batch and channels",
        Shown(&shape)
    );
    ensure!(
        needs.is_some() || args.get("align_corners").is_none(),
        Invalid,
        "mode '{mode}' does not take `align_corners`"
    );
    ensure!(!args.flag("antialias", false)?, Unsupported, "antialiasing is not read");
    let (given, is_size) = match (args.get("size"), args.get("scale_factor")) {
        (Some(given), None) => (given, true),
        (None, Some(given)) => (given, false),
        _ => bail!(Invalid, "give either `size` or `scale_factor`"),
    };
    let recomputes = args.flag("recompute_scale_factor", false)?;
    ensure!(!(is_size && recomputes), Invalid, "`recompute_scale_factor` needs a `scale_factor`, not a `size`");
    if given.list().is_ok_and(|items| items.len() != count) {
        return Err(given.mismatch(&format!("{count} numbers")));
    }
    let mut axes = Vec::new();
    for (axis, item) in (2..shape.len()).zip(given.items().iter().cycle()) {
        let scale = if is_size { Scale::To(item.extent()?) } else { Scale::By(item.float()?) };
        let extent = scale.extent(shape[axis]);
        ensure!(extent.is_none_or(|extent| extent > 0), Invalid, "the output would have {} cells", extent.unwrap_or(0));
        // PyTorch's kernels forget the factor where it comes to the same size, or for 2-D 'nearest' to twice that.
        let times = |factor: i64| extent.is_some() && extent == shape[axis].map(|cells| cells * factor);
        let forgets = mode == "area"
            || (times(1) && mode.ends_with("linear"))
            || ((times(1) || times(2)) && mode == "nearest" && count == 2);
        axes.push((axis, if forgets || recomputes { Scale::To(extent) } else { scale }));
    }
    let smooth =
        if args.flag("align_corners", fixed_bilinear)? { Coordinates::AlignCorners } else { Coordinates::HalfPixel };
    let (coordinates, interpolation) = match mode {
        "area" => {
            let outputs = axes.iter().map(|(_, scale)| scale.extent(None)).collect::<Vec<_>>();
            ensure!(!outputs.contains(&None), Unsupported, "mode 'area' needs extents that are known");
            let (dims, reduction) = (Dims::channels_first(count), Reduction::Average(Divisor::Inputs));
            return cx
                .give(Op::Pool(Pool { dims, spread: Spread::Adaptive(outputs), reduction, indices: None }), &[input]);
        }
        "nearest" => (Coordinates::Asymmetric, Interpolation::Nearest(Nearest::Floor)),
        "nearest-exact" => (Coordinates::HalfPixel, Interpolation::Nearest(Nearest::HalfUp)),
        "bicubic" => (smooth, Interpolation::Cubic { coefficient: -0.75, exclude_outside: false }),
        _ => (smooth, Interpolation::Linear),
    };
    cx.give(Op::Resize(Resize { axes, coordinates, interpolation }), &[input])
}
