//! JAX: `jax.lax`, `jax.nn` and `jax.image`. What `lax` shares with StableHLO is in [`xla`].

use stridelab_base::window::{Padding, Window};
use stridelab_base::{Result, bail, ensure, error};

use super::compose::{self, shaped, tensor};
use super::{Arguments, Context, Function, Library, Tensor, common, function, xla};
use crate::program::{Conv, Coordinates, Dims, Framework, Interpolation, Nearest, Op, Resize, Scale};
use crate::syntax::{Kind, Value};

const fn library(modules: &'static str, functions: &'static [Function]) -> Library {
    Library { framework: Framework::Jax, modules, functions }
}

/// JAX's Python modules, and NumPy.
pub const LIBRARIES: &[Library] = &[
    library("lax", LAX),
    library("jax.nn flax nnx", NN),
    library("flax nnx", super::flax::FUNCTIONS),
    library("flax", super::flax::LINEN),
    library("nnx", super::flax::NNX),
    library("jnp np", super::numpy::FUNCTIONS),
    library(".", super::numpy::METHODS),
    library("np.random", super::numpy::RANDOM),
    library("jax.random", RANDOM),
    library("jax.image", &[function("resize", "@image shape method antialias? ~precision", resize)]),
];

#[rustfmt::skip]
const LAX: &[Function] = &[
    function("conv_general_dilated conv_with_general_padding", "@lhs @rhs window_strides padding lhs_dilation? rhs_dilation? dimension_numbers? feature_group_count? batch_group_count? ~precision preferred_element_type? ~out_sharding", conv),
    function("conv", "@lhs @rhs window_strides padding ~precision preferred_element_type?", conv),
    function("conv_transpose", "@lhs @rhs strides padding rhs_dilation? dimension_numbers? transpose_kernel? ~precision preferred_element_type? use_consistent_padding?", conv_transpose),
    function("conv_general_dilated_patches", "@lhs window_dimensions|filter_shape window_strides padding lhs_dilation? rhs_dilation? dimension_numbers? ~precision", patches),
    function("conv_dimension_numbers", "~lhs_shape ~rhs_shape dimension_numbers", same_layouts),
    function("ConvDimensionNumbers", "lhs_spec rhs_spec out_spec", numbered_layouts),
    function("reduce_window", "@operand @init_value computation window_dimensions window_strides? padding? base_dilation? window_dilation?", xla::reduce_window),
    function("reduce", "@operand|operands @init_value|init_values computation dimensions", xla::reduce),
    function("pad", "@operand @padding_value padding_config", xla::pad),
    function("slice", "@operand start_indices limit_indices strides?", xla::slice),
    function("slice_in_dim", "@operand start_index limit_index stride? axis?", slice_in_dim),
    function("dynamic_slice", "@operand start_indices slice_sizes", xla::dynamic_slice),
    function("transpose", "@operand permutation", xla::reorder),
    function("rev", "@operand dimensions", xla::reorder),
    function("reshape", "@operand new_sizes", common::reshape),
    function("squeeze", "@array dimensions", common::squeeze),
    function("broadcast_in_dim", "@operand shape broadcast_dimensions", xla::broadcast_in_dim),
    function("concatenate", "@operands dimension", common::concat),
    function("convert_element_type", "@operand new_dtype", common::cast),
    function("stop_gradient", "@x", common::unchanged),
    function("dot", "@lhs @rhs ~precision", super::numpy::matmul),
    function("dot_general", "@lhs @rhs dimension_numbers ~precision", dot_general),
    function("add sub mul div pow max min lt le gt ge eq ne", "@x @y", compose::elementwise),
    function("abs neg exp expm1 log log1p logistic tanh sqrt rsqrt floor ceil erf erfc square reciprocal", "@x", compose::elementwise),
    function("select", "@pred @on_true @on_false", compose::select),
    function("clamp", "@min @x @max", compose::clamp),
    function("top_k", "@operand k * axis?", common::top_k),
];

#[rustfmt::skip]
const NN: &[Function] = &[
    function("relu relu6 selu sigmoid log_sigmoid tanh silu swish mish softplus soft_sign hard_swish hard_silu hard_sigmoid hard_tanh", "@x", common::unary),
    function("elu celu", "@x alpha?", common::unary),
    function("leaky_relu", "@x negative_slope?", compose::leaky_relu),
    function("gelu", "@x approximate?", |cx, args| compose::gelu(cx, args, true)),
    function("softmax log_softmax", "@x axis?", common::softmax),
];

#[rustfmt::skip]
const RANDOM: &[Function] = &[
    function("normal uniform", "~key shape? dtype? ~minval ~maxval", common::random),
    function("randint", "~key shape ~minval ~maxval dtype?", common::random),
    function("PRNGKey key fold_in", "~seed ~data", |_, args| Ok(Kind::Opaque.at(args.span))),
    function("split", "~key num?", split_key),
];

/// Reads a layout such as `"NHWC"`, whose other letters are spatial axes in the order that the `kernel` has them.
fn lettered(spec: &Value, roles: &str, kernel: &str) -> Result<Dims> {
    let (text, spatial) = (spec.text()?, kernel.chars().filter(|letter| !"OI".contains(*letter)));
    let axes: Option<Vec<i64>> =
        roles.chars().chain(spatial).take(64).map(|it| text.find(it).map(|at| at as i64)).collect();
    let refusal = || error!(Invalid, "{spec} must have the letters {roles} and the kernel's spatial ones, once each");
    xla::numbered(&axes.filter(|axes| axes.len() == text.len()).ok_or_else(|| refusal().at(spec.span))?)
}

/// The axes of the input, the filter and the result. By default the channels come `first`, or else last.
fn dimensions(cx: &Context, args: &Arguments, input: Tensor, first: bool) -> Result<[Dims; 3]> {
    let Some(numbers) = args.get("dimension_numbers") else {
        let strides = args.any(&["window_strides", "strides"]).map_or(2, |strides| strides.items().len().min(6));
        let count = cx.builder.shape(input).map_or(strides, |shape| shape.len().saturating_sub(2));
        let image = if first { Dims::channels_first(count) } else { Dims::channels_last(count) };
        return Ok([image.clone(), if first { image.clone() } else { Dims::spatial_first(count) }, image]);
    };
    let [input, filter, output] = numbers.list()? else { return Err(numbers.mismatch("three layouts")) };
    let dims = |spec: &Value, roles| match filter.as_text() {
        Some(kernel) => lettered(spec, roles, kernel),
        None => xla::numbered(&spec.ints()?),
    };
    Ok([dims(input, "NC")?, dims(filter, "OI")?, dims(output, "NC")?])
}

/// Applies `conv`, whose result has the input's element type unless another is preferred.
pub fn convolve(cx: &mut Context, args: &Arguments, conv: Conv, inputs: &[Tensor]) -> Result<Value> {
    let output = cx.apply(Op::Conv(conv.into()), inputs)?;
    compose::refuse_negative(cx, output, |shortfall, window| shortfall > window.span())
        .map_err(|error| error.advise("negative padding cannot take more cells than there are"))?;
    let element = args.get("preferred_element_type").map(common::element).transpose()?;
    common::convert(cx, output, element.or(Some(cx.builder.element(inputs[0]).max(cx.builder.element(inputs[1])))))
}

fn refuse_named_padding(args: &Arguments, conv: &Conv) -> Result<()> {
    if args.value("padding")?.as_text().is_some() && conv.windows.iter().any(|window| window.input_dilation != 1) {
        let refusal = error!(Invalid, "padding by name cannot go with `lhs_dilation`");
        return Err(
            args.blame("padding", refusal.advise("give a (low, high) pair for each axis, or use `lax.conv_transpose`"))
        );
    }
    Ok(())
}

fn conv(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let inputs = [cx.input(args)?, tensor(cx, args, 1)?];
    let conv = xla::convolution(args, dimensions(cx, args, inputs[0], true)?)?;
    refuse_named_padding(args, &conv)?;
    convolve(cx, args, conv, &inputs)
}

fn conv_transpose(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let inputs = [cx.input(args)?, tensor(cx, args, 1)?];
    let conv = xla::convolution(args, dimensions(cx, args, inputs[0], false)?)?;
    let conv = transposed(cx, args, conv, inputs[1], args.value("padding")?.as_text().is_some())?;
    convolve(cx, args, conv, &inputs)
}

/// Makes `conv` JAX's transposed convolution. That does not flip the kernel unless `transpose_kernel` is set, and
/// explicit padding goes round the dilated input, where other frameworks crop the result.
pub fn transposed(cx: &mut Context, args: &Arguments, mut conv: Conv, filter: Tensor, named: bool) -> Result<Conv> {
    if named {
        args.choice("padding", "SAME VALID")?;
    }
    let (kernel, swaps) = (shaped(cx, filter, "filter", conv.filter.rank())?, args.flag("transpose_kernel", false)?);
    let (crops, mut extras) = (args.flag("use_consistent_padding", false)?, Vec::new());
    for (window, &axis) in conv.windows.iter_mut().zip(&conv.filter.spatial) {
        let sized = Window { taps: kernel.get(axis).copied().flatten().unwrap_or(1), ..*window };
        sized.check()?;
        let Padding::Explicit(before, after) = window.padding else {
            extras.push(0);
            continue;
        };
        let full = sized.span() - 1;
        let (before, after) = match () {
            () if named => (0, (sized.span() - window.stride).min(0)),
            () if crops => (before, after),
            () => (full - before, full - after),
        };
        window.padding = Padding::Explicit(before, after.max(0));
        extras.push(-after.min(0));
    }
    conv.filter = if swaps { conv.filter.swapped() } else { conv.filter };
    conv.flipped.fill(!swaps);
    Ok(Conv { transposed: Some(extras), ..conv })
}

/// `conv_general_dilated_patches`, whose channels run (channel, taps).
fn patches(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let conv = xla::convolution(args, dimensions(cx, args, input, true)?)?;
    refuse_named_padding(args, &conv)?;
    let (rank, count, mut order) = (conv.input.rank(), conv.windows.len(), vec![0; conv.output.rank()]);
    shaped(cx, input, "input", rank)?;
    let first = compose::reorder(cx, input, conv.input.order())?;
    let patches = cx.apply(Op::Patches(Dims::channels_first(count), conv.windows), &[first])?;
    let merged = cx.apply(Op::flatten(1..rank, rank + count), &[patches])?;
    for (at, axis) in conv.output.order().into_iter().enumerate() {
        *order.get_mut(axis).ok_or_else(|| error!(Invalid, "the result has no axis {axis}"))? = at;
    }
    compose::reorder(cx, merged, order).map(Value::from)
}

fn slice_in_dim(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let axis = cx.axis(input, args.int("axis", 0)?)?;
    let extent = cx.shape(input)?[axis];
    let cells = extent.ok_or_else(|| Kind::Unknown.at(args.span).mismatch("an extent"))?;
    let bound = |name, default| args.int(name, default).map(|at| if at < 0 { at + cells } else { at });
    let range = xla::range(bound("start_index", 0)?, bound("limit_index", cells)?, args.int("stride", 1)?, extent)?;
    cx.give(compose::on_axis(axis, range), &[input])
}

fn dot_general(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let numbers = args.value("dimension_numbers")?;
    let lists: Vec<&Value> = numbers.items().iter().flat_map(Value::items).collect();
    let [left, right, batched, _] = lists[..] else { return Err(numbers.mismatch("two pairs of lists of axes")) };
    xla::dot_general(cx, args, [left, right], !batched.items().is_empty())
}

fn resize(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, wanted) = (cx.input(args)?, args.value("shape")?.extents()?);
    let method = args.value("method")?.text()?.to_ascii_lowercase();
    let interpolation = match () {
        () if method.ends_with("nearest") => Interpolation::Nearest(Nearest::HalfUp),
        () if method.ends_with("linear") || method == "triangle" => Interpolation::Linear,
        () if method.ends_with("cubic") => Interpolation::Cubic { coefficient: -0.5, exclude_outside: true },
        () => bail!(Unsupported, "only nearest, linear and cubic are read"),
    };
    let (shape, mut axes) = (shaped(cx, input, "image", wanted.len())?, Vec::new());
    let smooths = args.flag("antialias", true)? && !matches!(interpolation, Interpolation::Nearest(_));
    for (axis, (from, to)) in shape.into_iter().zip(wanted).enumerate().filter(|(_, (from, to))| from != to) {
        ensure!(!smooths || from <= to, Unsupported, "shrinking with antialiasing is not read; set `antialias=False`");
        axes.push((axis, Scale::To(to)));
    }
    cx.give(Op::Resize(Resize { axes, coordinates: Coordinates::HalfPixel, interpolation }), &[input])
}

/// `conv_dimension_numbers` only respells the layouts, and the convolutions read either spelling.
fn same_layouts(_: &mut Context, args: &Arguments) -> Result<Value> {
    Ok(args.get("dimension_numbers").cloned().unwrap_or(Kind::None.at(args.span)))
}

fn numbered_layouts(_: &mut Context, args: &Arguments) -> Result<Value> {
    let specs = ["lhs_spec", "rhs_spec", "out_spec"].into_iter().map(|name| args.value(name).cloned());
    Ok(Kind::List(specs.collect::<Result<_>>()?).at(args.span))
}

/// Keys play no part, since a random tensor is an operand, but a script may unpack them.
fn split_key(_: &mut Context, args: &Arguments) -> Result<Value> {
    Ok(Kind::List(vec![Kind::Opaque.at(args.span); args.int("num", 2)?.clamp(0, 64) as usize]).at(args.span))
}
