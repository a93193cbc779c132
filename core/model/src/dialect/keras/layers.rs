//! What stands between the windows: dense layers, activations, normalisation, merging and reshaping.

use stridelab_base::{Result, ensure, error};

use super::is_channels_first;
use crate::dialect::{Arguments, Context, Tensor, common, compose::with_number, norm};
use crate::program::{Function, Op, Operator, Shown, Size};
use crate::syntax::Value;

/// Applies the layer's `activation`, given by its name or as a library's function.
pub fn activate(cx: &mut Context, args: &Arguments, input: Tensor) -> Result<Value> {
    let Some(activation) = args.get("activation") else { return Ok(input.into()) };
    let op = match activation.text()?.rsplit('.').next().unwrap_or_default() {
        "linear" => return Ok(input.into()),
        name @ ("softmax" | "log_softmax") => Op::Softmax { axis: -1, log: name != "softmax" },
        "leaky_relu" => Op::Unary(Function::LeakyRelu(0.2)),
        name => match common::named_function(name) {
            Some(function) if name == name.to_ascii_lowercase() => Op::Unary(function),
            Some(_) => {
                let refusal = error!(
                    Invalid,
                    "Keras has no activation {activation}; did you mean '{}'?",
                    name.to_ascii_lowercase()
                );
                return Err(refusal.at(activation.span));
            }
            None => return Err(error!(Unsupported, "the activation {activation} is not read").at(activation.span)),
        },
    };
    cx.give(op, &[input])
}

/// `Activation`
pub fn activation(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    activate(cx, args, input)
}

/// `ReLU` and `relu`, with a ceiling, a slope and a threshold.
pub fn relu(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (ceiling, slope) = (args.float("max_value", f64::INFINITY)?, args.float("negative_slope", 0.0)?);
    let threshold = args.float("threshold", 0.0)?;
    ensure!(ceiling >= 0.0 && slope >= 0.0 && threshold >= 0.0, Invalid, "a ReLU's settings cannot be negative");
    let input = cx.input(args)?;
    let mut above = input;
    if threshold != 0.0 {
        above = cx.apply(Op::Unary(Function::Threshold(threshold as f32, 0.0)), &[input])?;
    }
    above = cx.apply(Op::Unary(Function::Clamp(0.0, ceiling as f32)), &[above])?;
    if slope == 0.0 {
        return Ok(above.into());
    }
    let shifted = with_number(cx, Operator::Subtract, input, threshold)?;
    let below = with_number(cx, Operator::Minimum, shifted, 0.0)?;
    let below = with_number(cx, Operator::Multiply, below, slope)?;
    cx.give(Op::Binary(Operator::Add), &[above, below])
}

/// `LeakyReLU` and `leaky_relu`, whose slopes differ.
pub fn leaky_relu(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let slope = args.float("negative_slope", if args.name.starts_with("layers") { 0.3 } else { 0.2 })?;
    common::map(cx, args, Function::LeakyRelu(slope as f32))
}

/// `gelu`, which is approximate by default only in `keras.ops`.
pub fn gelu(cx: &mut Context, args: &Arguments) -> Result<Value> {
    common::map(
        cx,
        args,
        if args.flag("approximate", args.name.contains("ops"))? { Function::GeluTanh } else { Function::Gelu },
    )
}

/// `PReLU`, with a slope for each cell but those along the shared axes.
pub fn prelu(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let shared = args.get("shared_axes").map_or(Ok(Vec::new()), |axes| cx.axes(input, axes))?;
    let extents = cx.shape(input)?.into_iter().enumerate().skip(1);
    let slopes = cx.weight(
        "alpha",
        extents.map(|(axis, extent)| if shared.contains(&axis) { Some(1) } else { extent }).collect(),
    )?;
    cx.give(Op::Binary(Operator::Prelu), &[input, slopes])
}

/// `Dense`
pub fn dense(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, units) = (cx.input(args)?, Some(args.at_least("units", vec![args.int("units", 0)?], 1)?[0]));
    let shape = cx.builder.shape_or_rank(input, 2);
    ensure!(
        shape.len() >= 2,
        Invalid,
        "`Dense` takes at least 2 axes, the batch among them, but the input is {}",
        Shown(&shape)
    );
    let mut inputs = vec![input, cx.weight("kernel", vec![shape[shape.len() - 1], units])?];
    if args.flag("use_bias", true)? {
        inputs.push(cx.weight("bias", vec![units])?);
    }
    let output = cx.apply(Op::Dense { transposed: false }, &inputs)?;
    activate(cx, args, output)
}

/// Dropout, which changes nothing in inference.
pub fn dropout(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let rate = args.float("rate", 0.0)?;
    ensure!((0.0..=1.0).contains(&rate), Invalid, "a dropout's `rate` must be from 0 to 1, but is {}", rate as f32);
    common::identity(cx, args)
}

/// `Flatten`, which puts the channels last first.
pub fn flatten(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let mut input = cx.input(args)?;
    let rank = cx.shape(input)?.len().max(1);
    if is_channels_first(args)? && rank > 2 {
        input = cx.apply(Op::Transpose([0].into_iter().chain(2..rank).chain([1]).collect()), &[input])?;
    }
    cx.give(Op::flatten(1..rank, rank), &[input])
}

/// `Reshape`, which keeps the batch.
pub fn reshape(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, extents) = (cx.input(args)?, args.value("target_shape")?.extents()?);
    let sizes = extents.into_iter().map(|extent| if extent == Some(-1) { Size::Rest } else { Size::Is(extent) });
    cx.give(Op::Reshape([Size::like(0)].into_iter().chain(sizes).collect()), &[input])
}

/// `Permute`, which keeps the batch.
pub fn permute(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, axes) = (cx.input(args)?, args.at_least("dims", args.ints("dims")?, 1)?);
    cx.give(
        Op::Transpose([0].into_iter().chain(axes).map(|axis| axis.try_into().unwrap_or(usize::MAX)).collect()),
        &[input],
    )
}

/// `Rescaling`
pub fn rescale(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let mut tensor = cx.input(args)?;
    for (name, operator) in [("scale", Operator::Multiply), ("offset", Operator::Add)] {
        if let Some(numbers) = args.get(name) {
            let numbers = cx.constant(numbers, Some(Default::default()))?;
            tensor = cx.apply(Op::Binary(operator), &[tensor, numbers])?;
        }
    }
    Ok(tensor.into())
}

/// `Normalization`, along the last axis, with a stated mean and variance or with those that it holds.
pub fn normalization(cx: &mut Context, args: &Arguments) -> Result<Value> {
    ensure!(args.int("axis", -1)? == -1, Unsupported, "`Normalization` is read only along the last axis");
    let input = cx.input(args)?;
    let channels = vec![cx.builder.shape(input).and_then(|shape| *shape.last()?)];
    let mut statistic = |name| match args.get(name) {
        Some(numbers) => cx.constant(numbers, Some(Default::default())),
        None => cx.weight(name, channels.clone()),
    };
    let (mean, variance) = (statistic("mean")?, statistic("variance")?);
    let centred = cx.apply(Op::Binary(Operator::Subtract), &[input, mean])?;
    let deviation = cx.apply(Op::Unary(Function::Sqrt), &[variance])?;
    let deviation = with_number(cx, Operator::Maximum, deviation, 1e-7)?;
    cx.give(Op::Binary(Operator::Divide), &[centred, deviation])
}

/// `Add` and the other merges of a list, element by element.
pub fn merge(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (tensors, named) = (cx.tensors(args.tensor(0)?)?, common::named_operator(args.short_name()));
    ensure!(
        named != Some(Operator::Subtract) || tensors.len() == 2,
        Invalid,
        "subtraction takes 2 tensors, not {}",
        tensors.len()
    );
    let mut total = tensors[0];
    for &tensor in &tensors[1..] {
        let mut pair = [total, tensor];
        // Keras lines the batches up, where NumPy would not.
        for (lower, higher) in [(0, 1), (1, 0)] {
            let rank = |tensor| cx.builder.shape(tensor).map(<[_]>::len);
            for _ in rank(pair[lower]).unwrap_or(usize::MAX)..rank(pair[higher]).unwrap_or(0) {
                pair[lower] = common::with_new_axis(cx, pair[lower], 1)?;
            }
        }
        total = cx.apply(Op::Binary(named.unwrap_or(Operator::Add)), &pair)?;
    }
    named.map_or_else(|| with_number(cx, Operator::Divide, total, tensors.len() as f64), |_| Ok(total)).map(Value::from)
}

/// `Concatenate`, which joins along the last axis by default, as all but `keras.ops` do.
pub fn concatenate(cx: &mut Context, args: &Arguments) -> Result<Value> {
    if args.name.contains("ops") || args.name.ends_with("stack") {
        return common::concat(cx, args);
    }
    let tensors = cx.tensors(args.tensor(0)?)?;
    common::join(cx, &tensors, args.int("axis", -1)?)
}

/// `keras.ops.shape`
pub fn shape(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    Ok(Value::from_extents(&cx.shape(input)?, args.span))
}

fn affine_names(args: &Arguments) -> Result<[Option<&'static str>; 2]> {
    Ok([args.flag("scale", true)?.then_some("gamma"), args.flag("center", true)?.then_some("beta")])
}

/// `BatchNormalization`
pub fn batch_norm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, axis) = (cx.input(args)?, args.per_axis("axis", 1, -1)?[0]);
    let channels =
        vec![cx.builder.shape(input).map(|shape| cx.axis(input, axis).map(|axis| shape[axis])).transpose()?.flatten()];
    let [gamma, beta] = affine_names(args)?.map(|name| name.map(|name| cx.weight(name, channels.clone())).transpose());
    let (affine, mean) = ([gamma?, beta?], cx.weight("moving_mean", channels.clone())?);
    let statistics = [mean, cx.weight("moving_variance", channels)?];
    norm::batch_norm(cx, input, affine, statistics, axis, args.float("epsilon", 1e-3)?).map(Value::from)
}

/// `LayerNormalization` and `GroupNormalization`
pub fn layer_norm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, epsilon) = (cx.input(args)?, args.float("epsilon", 1e-3)?);
    let shape = cx.shape(input)?;
    let axes = args.get("axis").map_or_else(|| Ok(vec![cx.axis(input, -1)?]), |axes| cx.axes(input, axes))?;
    let first = axes.first().copied().unwrap_or_default();
    ensure!(
        axes.iter().copied().eq(first..first + axes.len().max(1)),
        Unsupported,
        "only axes that follow one another are read"
    );
    let standard = match args.takes("groups").then(|| args.int("groups", 32)).transpose()? {
        Some(groups) => norm::standardise_groups(
            cx,
            input,
            first,
            if groups == -1 { shape[first].unwrap_or(1) } else { groups },
            epsilon,
        )?,
        None => norm::standardise(cx, input, &axes, epsilon)?,
    };
    norm::affine(cx, standard, first, &shape[first..first + axes.len()], affine_names(args)?).map(Value::from)
}
