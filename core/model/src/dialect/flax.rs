//! Flax's layers and pools, which are JAX's operations with the channels last.

use stridelab_base::window::{Padding, Window};
use stridelab_base::{Result, ensure, error};

use super::compose::{self, shaped};
use super::{Arguments, Context, Function, common, function, jax};
use crate::program::{Conv, Dims, Divisor, Edge, Fill, Groups, Op, Pool, Reduction, Role};
use crate::syntax::{Kind, Value};

/// What `flax.linen` and `flax.nnx` both have.
#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    function("max_pool min_pool", "@inputs window_shape strides? padding?", pool),
    function("avg_pool", "@inputs window_shape strides? padding? count_include_pad?", pool),
    function("Dropout", "~rate * ~broadcast_dims ~deterministic ~rng_collection ~rngs ~name : @inputs ~deterministic", common::identity),
];

/// The layers of `flax.linen`.
#[rustfmt::skip]
pub const LINEN: &[Function] = &[
    function("Conv", "features kernel_size strides? padding? input_dilation? kernel_dilation? feature_group_count? use_bias? * ~dtype ~param_dtype ~precision ~kernel_init ~bias_init ~name : @inputs", conv),
    function("ConvTranspose", "features kernel_size strides? padding? kernel_dilation? use_bias? * transpose_kernel? ~dtype ~param_dtype ~precision ~kernel_init ~bias_init ~name : @inputs", conv),
    function("Dense", "features use_bias? * ~dtype ~param_dtype ~precision ~kernel_init ~bias_init ~name : @inputs", dense),
    function("BatchNorm", "~use_running_average axis? ~momentum epsilon? * ~dtype ~param_dtype ~scale_init ~bias_init ~name : @x ~use_running_average", batch_norm),
];

/// The layers of `flax.nnx`.
#[rustfmt::skip]
pub const NNX: &[Function] = &[
    function("Conv", "in_features features|out_features kernel_size strides? * padding? input_dilation? kernel_dilation? feature_group_count? use_bias? ~dtype ~param_dtype ~precision ~kernel_init ~bias_init ~rngs : @inputs", conv),
    function("ConvTranspose", "in_features features|out_features kernel_size strides? * padding? kernel_dilation? use_bias? transpose_kernel? ~dtype ~param_dtype ~precision ~kernel_init ~bias_init ~rngs : @inputs", conv),
    function("Linear", "in_features features|out_features * use_bias? ~dtype ~param_dtype ~precision ~kernel_init ~bias_init ~rngs : @inputs", dense),
    function("BatchNorm", "in_features|num_features * ~use_running_average axis? ~momentum epsilon? ~dtype ~param_dtype ~scale_init ~bias_init ~rngs : @x ~use_running_average", batch_norm),
    function("Rngs", "*~seeds ~params ~dropout", |_, args| Ok(Kind::Opaque.at(args.span))),
];

/// The windows of `taps`, and the word for their padding if there is one. `words` lists those, the default first.
fn windows(args: &Arguments, taps: &[i64], words: &'static str) -> Result<(Vec<Window>, &'static str)> {
    let count = taps.len();
    let listed = args.get("padding").filter(|padding| padding.as_text().is_none());
    let word = if listed.is_some() { "" } else { args.choice("padding", words)? };
    let mut paddings = vec![
        if word == "SAME" {
            Padding::SameUpper
        } else if word == "SAME_LOWER" {
            Padding::SameLower
        } else {
            Padding::VALID
        };
        count
    ];
    if let Some(listed) = listed {
        if matches!(&listed.kind, Kind::List(items) if items.len() != count) {
            return Err(listed.mismatch(&format!("a padding for each of {count} axes")));
        }
        for (padding, item) in paddings.iter_mut().zip(listed.items().iter().cycle()) {
            let pair = item.per_axis(2)?;
            *padding = Padding::Explicit(pair[0], pair[1]);
        }
    }
    let (strides, dilations) = (args.per_axis("strides", count, 1)?, args.per_axis("kernel_dilation", count, 1)?);
    Ok((compose::windows(taps, &strides, &dilations, &paddings)?, word))
}

/// The input, with its axes: a batch unless it has none, `count` spatial ones, and the features.
fn image(cx: &mut Context, args: &Arguments, count: usize) -> Result<(super::Tensor, Dims, Option<i64>)> {
    ensure!((1..=3).contains(&count), Unsupported, "a window can have 1 to 3 axes, not {count}");
    let (input, dims) = (cx.input(args)?, Dims::channels_last(count));
    let dims =
        if cx.builder.shape(input).is_some_and(|shape| shape.len() == count + 1) { dims.unbatched() } else { dims };
    let features = dims.channels_of(&shaped(cx, input, "input", dims.rank())?);
    Ok((input, dims, args.get("in_features").map(Value::int).transpose()?.or(features)))
}

fn conv(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (taps, features, groups) =
        (args.ints("kernel_size")?, args.int("features", 0)?, args.int("feature_group_count", 1)?);
    let ((mut input, dims, channels), count) = (image(cx, args, taps.len())?, taps.len());
    let transposed = args.name.ends_with("Transpose");
    let (mut windows, word) = windows(args, &taps, "SAME VALID SAME_LOWER CIRCULAR REFLECT CAUSAL")?;
    let mut edges = vec![Edge::default(); dims.rank()];
    for ((window, step), &axis) in windows.iter_mut().zip(args.per_axis("input_dilation", count, 1)?).zip(&dims.spatial)
    {
        if step != 1 && !word.is_empty() {
            return Err(args.blame("padding", error!(Invalid, "padding by name cannot go with `input_dilation`")));
        }
        let (before, after) = Padding::SameUpper.share(window.span() - 1);
        (window.input_dilation, edges[axis]) = (step, Edge::new(before, after));
        if word == "CAUSAL" {
            ensure!(count == 1, Invalid, "causal padding is only for one spatial axis");
            window.padding = Padding::Explicit(window.span() - 1, 0);
        }
    }
    if let "CIRCULAR" | "REFLECT" = word {
        ensure!(!transposed, Unsupported, "a transposed convolution with {word} padding is not read");
        input = cx.apply(Op::Pad(edges, if word == "REFLECT" { Fill::Reflect } else { Fill::Wrap }), &[input])?;
    }
    let mut shape: Vec<_> =
        taps.into_iter().map(Some).chain([channels.map(|it| it / groups.max(1)), Some(features)]).collect();
    if args.flag("transpose_kernel", false)? {
        shape.swap(count, count + 1);
    }
    let mut inputs = vec![input, cx.weight("kernel", shape)?];
    if args.flag("use_bias", true)? {
        inputs.push(cx.weight("bias", vec![Some(features)])?);
    }
    let conv = Conv { groups: Groups::Count(groups), ..Conv::new(dims, Dims::spatial_first(count), windows) };
    let conv = if transposed { jax::transposed(cx, args, conv, inputs[1], !word.is_empty())? } else { conv };
    jax::convolve(cx, args, conv, &inputs)
}

/// The stride is 1 by default, and an average counts its padding.
fn pool(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let taps = args.ints("window_shape")?;
    let (input, dims, _) = image(cx, args, taps.len())?;
    let reduction = match args.short_name() {
        "max_pool" => Reduction::Max,
        "min_pool" => Reduction::Min,
        _ => Reduction::Average(if args.flag("count_include_pad", true)? { Divisor::Padded } else { Divisor::Inputs }),
    };
    cx.give(Op::Pool(Pool::new(dims, windows(args, &taps, "VALID SAME SAME_LOWER")?.0, reduction)), &[input])
}

fn dense(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, features) = (cx.input(args)?, Some(args.int("features", 0)?));
    let reads = args.get("in_features").map(Value::int).transpose()?;
    let reads = reads.or(cx.builder.shape_or_rank(input, 2).last().copied().flatten());
    let mut inputs = vec![input, cx.weight("kernel", vec![reads, features])?];
    if args.flag("use_bias", true)? {
        inputs.push(cx.weight("bias", vec![features])?);
    }
    cx.give(Op::Dense { transposed: false }, &inputs)
}

fn batch_norm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut inputs, axis) = (vec![cx.input(args)?], args.int("axis", -1)?);
    let features = args.get("in_features").map(Value::int).transpose()?;
    for (name, role) in
        [("scale", Role::Parameter), ("bias", Role::Parameter), ("mean", Role::Buffer), ("var", Role::Buffer)]
    {
        inputs.push(cx.held(name, role, vec![features])?);
    }
    cx.give(Op::BatchNorm { axis, epsilon: args.float("epsilon", 1e-5)? as f32 }, &inputs)
}
