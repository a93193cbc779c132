//! WebNN: the methods of an `MLGraphBuilder`, by the W3C specification.

use stridelab_base::window::{Padding, Rounding, Window};
use stridelab_base::{Result, bail, ensure, error};

use super::compose::{self, with_number};
use super::{Arguments, Context, Function, Library, Tensor, common, function, norm};
use crate::program::{self, Conv, Coordinates, Dims, Divisor, Edge, Fill, Framework, Groups, Index, Interpolation};
use crate::program::{Nearest, Op, Operator, Pool, Reduction, Resize, Role, Scale, Shown, Whole};
use crate::syntax::{Kind, Value};

pub(super) const LIBRARIES: &[Library] =
    &[Library { framework: Framework::WebNn, modules: "builder", functions: FUNCTIONS }];

/// The members of a method's options follow `{`. The evaluator passes them on as if they were keywords.
#[rustfmt::skip]
const FUNCTIONS: &[Function] = &[
    function("conv2d", "@input @filter { padding? strides? dilations? groups? inputLayout? filterLayout? @bias? ~label", conv),
    function("convTranspose2d", "@input @filter { padding? strides? dilations? outputPadding? outputSizes? groups? inputLayout? filterLayout? @bias? ~label", conv),
    function("maxPool2d averagePool2d l2Pool2d", "@input { windowDimensions? padding? strides? dilations? layout? outputShapeRounding|roundingType? outputSizes? ~label", pool),
    function("input", "name { dataType|type shape|dimensions", input),
    function("constant", "descriptor ~buffer", constant),
    function("build", "outputs", build),
    function("relu sigmoid tanh gelu hardSwish softplus softsign exp log sqrt abs neg erf floor ceil roundEven", "@input { ~label", common::unary),
    function("elu", "@input { alpha? ~label", common::unary),
    function("leakyRelu", "@input { alpha? ~label", activation),
    function("hardSigmoid linear", "@input { alpha? beta? ~label", activation),
    function("clamp", "@input { minValue? maxValue? ~label", common::clip),
    function("add sub mul div max min pow prelu", "@a @b { ~label", binary),
    function("softmax", "@input axis { ~label", common::softmax),
    function("identity", "@input { ~label", common::identity),
    function("cast", "@input dataType { ~label", common::cast),
    function("batchNormalization", "@input @mean @variance { @scale? @bias? axis? epsilon? ~label", batch_norm),
    function("matmul", "@a @b { ~label", common::matmul),
    function("gemm", "@a @b { @c? alpha? beta? aTranspose? bTranspose? ~label", gemm),
    function("reshape", "@input newShape { ~label", reshape),
    function("expand", "@input newShape { ~label", reshape),
    function("transpose", "@input { permutation? ~label", common::transpose),
    function("reverse", "@input { axes? ~label", common::flip),
    function("concat", "@inputs axis { ~label", common::concat),
    function("split", "@input splits { axis? ~label", split),
    function("slice", "@input starts sizes { strides? ~label", slice),
    function("pad", "@input beginningPadding endingPadding { mode? value? ~label", pad),
    function("resample2d", "@input { mode? scales? sizes? axes? ~label", resample),
    function("reduceMean reduceSum reduceMax reduceMin reduceProduct reduceL2", "@input { axes? keepDimensions? ~label", common::reduce),
    function("argMax argMin", "@input axis { keepDimensions? ~outputDataType ~label", common::arg_extreme),
];

/// A list of `count` numbers, none below `least`.
fn numbers(args: &Arguments, name: &str, count: usize, default: i64, least: i64) -> Result<Vec<i64>> {
    args.get(name).map(Value::list).transpose()?;
    args.at_least(name, args.per_axis(name, count, default)?, least)
}

fn windows(args: &Arguments, taps: [i64; 2]) -> Result<Vec<Window>> {
    let (strides, dilations) = (numbers(args, "strides", 2, 1, 1)?, numbers(args, "dilations", 2, 1, 1)?);
    let padding = numbers(args, "padding", 4, 0, 0)?;
    let paddings = [0, 2].map(|at| Padding::Explicit(padding[at], padding[at + 1]));
    compose::windows(&taps, &strides, &dilations, &paddings)
}

/// The spatial extents of a tensor, which must have four axes.
fn planes(cx: &mut Context, tensor: Tensor, dims: &Dims) -> Result<[Option<i64>; 2]> {
    let shape = compose::shaped(cx, tensor, "tensor", 4)?;
    Ok([shape[dims.spatial[0]], shape[dims.spatial[1]]])
}

fn finish(cx: &mut Context, op: Op, inputs: &[Tensor]) -> Result<Value> {
    let output = cx.apply(op, inputs)?;
    cx.builder.require_fit(output).map(|()| output.into())
}

fn conv(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, filter, transposed) = (cx.input(args)?, cx.tensor(args.tensor(1)?)?, args.takes("outputSizes"));
    let dims = Dims::from_letters(args.choice("inputLayout", "nchw nhwc")?)?;
    let layout = Dims::from_letters(
        args.choice("filterLayout", if transposed { "iohw hwoi ohwi" } else { "oihw hwio ohwi ihwo" })?,
    )?;
    let (extents, taps) = (planes(cx, input, &dims)?, planes(cx, filter, &layout)?);
    let mut conv = Conv::new(dims, layout, windows(args, taps.map(Option::unwrap_or_default))?);
    conv.groups = Groups::Count(args.int("groups", 1)?);
    if transposed {
        let mut extra = numbers(args, "outputPadding", 2, 0, 0)?;
        let sizes = args.get("outputSizes").map(|_| numbers(args, "outputSizes", 2, 1, 1)).transpose()?;
        for (at, window) in conv.windows.iter().enumerate() {
            let (stride, (before, after)) = (window.stride, window.padding.share(0));
            if let Some(sizes) = &sizes {
                let (Some(cells), Some(_)) = (extents[at], taps[at]) else {
                    bail!(Unsupported, "`outputSizes` needs the operands' shapes")
                };
                let (least, wanted) = (window.stamped(cells).saturating_sub(before + after), sizes[at]);
                extra[at] = wanted.saturating_sub(least);
                if !(0..stride).contains(&extra[at]) {
                    let refusal = error!(
                        Invalid,
                        "{cells} cells give from {least} to {} outputs, not {wanted}",
                        least.saturating_add(stride - 1)
                    );
                    return Err(args.blame("outputSizes", refusal));
                }
            } else if extra[at] >= stride {
                let refusal =
                    error!(Invalid, "an output padding of {} must be less than the stride, {stride}", extra[at]);
                return Err(args.blame("outputPadding", refusal));
            }
        }
        (conv.transposed, conv.whole) = (Some(extra), Whole::Inputs);
    }
    let inputs: Vec<Tensor> = [input, filter].into_iter().chain(cx.optional(args, "bias")?).collect();
    finish(cx, Op::Conv(Box::new(conv)), &inputs)
}

fn pool(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, dims) = (cx.input(args)?, Dims::from_letters(args.choice("layout", "nchw nhwc")?)?);
    let extents = planes(cx, input, &dims)?;
    let reduction = match args.short_name() {
        "maxPool2d" => Reduction::Max,
        "l2Pool2d" => Reduction::Norm(2.0),
        _ => Reduction::Average(Divisor::Inputs),
    };
    let taps = match (args.get("windowDimensions"), extents) {
        (Some(_), _) => numbers(args, "windowDimensions", 2, 1, 1)?,
        _ if args.any(&["padding", "dilations", "outputSizes"]).is_none() => {
            return cx.give(Op::Pool(Pool::global(dims, reduction)), &[input]);
        }
        (None, [Some(height), Some(width)]) => vec![height, width],
        _ => bail!(Unsupported, "without `windowDimensions`, this needs the input's shape"),
    };
    let mut windows = windows(args, [taps[0], taps[1]])?;
    let mut rounding =
        if args.choice("outputShapeRounding", "floor ceil")? == "ceil" { Rounding::Ceil } else { Rounding::Floor };
    if args.get("outputSizes").is_some() {
        let [Some(height), Some(width)] = extents else { bail!(Unsupported, "`outputSizes` needs the input's shape") };
        let sizes = |rounding| -> Result<Vec<i64>> {
            windows
                .iter()
                .zip([height, width])
                .map(|(window, cells)| Ok(Window { rounding, ..*window }.over(cells)?.output()))
                .collect()
        };
        let (wanted, down, up) =
            (numbers(args, "outputSizes", 2, 1, 1)?, sizes(Rounding::Floor)?, sizes(Rounding::Ceil)?);
        if wanted != down && wanted != up {
            let refusal = error!(
                Invalid,
                "the output is {}x{} rounded down, or {}x{} rounded up", down[0], down[1], up[0], up[1]
            );
            return Err(args.blame("outputSizes", refusal));
        }
        rounding = if wanted == down { Rounding::Floor } else { Rounding::Ceil };
    }
    windows.iter_mut().for_each(|window| window.rounding = rounding);
    finish(cx, Op::Pool(Pool::new(dims, windows, reduction)), &[input])
}

fn input(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (element, shape) = (common::dtype(args)?, common::stated_shape(args)?);
    cx.builder
        .operand(format!("{:.60}", args.value("name")?.text()?), Role::Named, element, Some(shape), args.span)
        .map(Value::from)
}

/// A constant whose numbers are not in the text is an operand.
fn constant(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let descriptor = args.value("descriptor")?;
    if descriptor.as_text().is_some() {
        return cx.constant(args.value("buffer")?, Some(common::element(descriptor)?)).map(Value::from);
    }
    let stated =
        Arguments::bind(&args.name, "dataType|type shape|dimensions", descriptor.fields()?.to_vec(), descriptor.span)?;
    let (element, shape) = (common::dtype(&stated)?, common::stated_shape(&stated)?);
    let Some(numbers) = args.get("buffer").and_then(|buffer| buffer.list().ok()) else {
        return cx.builder.operand("constant", Role::Parameter, element, Some(shape), args.span).map(Value::from);
    };
    let (count, shown) = (numbers.len(), Shown(&shape));
    ensure!(
        program::volume(&shape) == Some(count as i64),
        Invalid,
        "a constant of shape {shown} cannot hold {count} elements"
    );
    let numbers = numbers.iter().map(Value::float).collect::<Result<_>>()?;
    cx.builder.constant(element.unwrap_or_default(), &stated.ints("shape")?, numbers).map(Value::from)
}

fn build(_: &mut Context, args: &Arguments) -> Result<Value> {
    Ok(Kind::List(args.value("outputs")?.fields()?.iter().map(|output| output.value.clone()).collect()).at(args.span))
}

fn activation(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let number = |name, default| args.float(name, default).map(|number| number as f32);
    let function = match args.short_name() {
        "leakyRelu" => program::Function::LeakyRelu(number("alpha", 0.01)?),
        "hardSigmoid" => program::Function::HardSigmoid(number("alpha", 0.2)?, number("beta", 0.5)?),
        _ => {
            let input = cx.input(args)?;
            let scaled = with_number(cx, Operator::Multiply, input, args.float("alpha", 1.0)?)?;
            return with_number(cx, Operator::Add, scaled, args.float("beta", 0.0)?).map(Value::from);
        }
    };
    common::map(cx, args, function)
}

/// Both sides have one element type, which the result keeps.
fn binary(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let sides = [cx.input(args)?, cx.tensor(args.tensor(1)?)?];
    let [a, b] = sides.map(|side| cx.builder.element(side));
    ensure!(a == b, Invalid, "one side is {}, and the other is {}", a.name(), b.name());
    cx.give(Op::Binary(common::named_operator(args.short_name()).unwrap_or(Operator::Add)), &sides)
}

fn batch_norm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, statistics) = (cx.input(args)?, [cx.tensor(args.tensor(1)?)?, cx.tensor(args.tensor(2)?)?]);
    let affine = [cx.optional(args, "scale")?, cx.optional(args, "bias")?];
    norm::batch_norm(cx, input, affine, statistics, args.int("axis", 1)?, args.float("epsilon", 1e-5)?).map(Value::from)
}

fn gemm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut a, b, c) = (cx.input(args)?, cx.tensor(args.tensor(1)?)?, cx.optional(args, "c")?);
    cx.builder.declare(a, Some(&[None, None]))?;
    if args.flag("aTranspose", false)? {
        a = cx.apply(Op::Transpose(vec![1, 0]), &[a])?;
    }
    let product = cx.apply(Op::Dense { transposed: args.flag("bTranspose", false)? }, &[a, b])?;
    let mut scaled = |tensor, name| match args.float(name, 1.0)? {
        1.0 => Ok(tensor),
        factor => with_number(cx, Operator::Multiply, tensor, factor),
    };
    let (product, c) = (scaled(product, "alpha")?, c.map(|c| scaled(c, "beta")).transpose()?);
    c.map_or(Ok(product), |c| cx.apply(Op::Binary(Operator::Add), &[product, c])).map(Value::from)
}

fn reshape(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, shape) = (cx.input(args)?, common::stated_shape(args)?);
    args.at_least("newShape", shape.iter().flatten().copied().collect(), 1)?;
    if args.short_name() == "expand" { cx.give(Op::Broadcast(shape), &[input]) } else { common::reshape(cx, args) }
}

fn split(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, splits) = (cx.input(args)?, args.value("splits")?);
    let (shape, axis) = (cx.shape(input)?, cx.axis(input, args.int("axis", 0)?)?);
    let mut extents = args.at_least("splits", splits.ints()?, 1)?;
    if let Kind::Int(count) = splits.kind {
        let cells = shape[axis].unwrap_or(count);
        ensure!(cells % count == 0, Invalid, "{cells} cells cannot be split into {count} equal pieces");
        extents = common::cut_every(shape[axis], cells / count)?;
    }
    common::pieces(cx, input, axis, &extents)
}

fn slice(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let shape = cx.builder.shape_or_rank(input, args.value("starts")?.items().len());
    let each = |name, least| numbers(args, name, shape.len(), 1, least);
    let (starts, sizes, strides) = (each("starts", 0)?, each("sizes", 1)?, each("strides", 1)?);
    let index = |at: usize| {
        let (start, size, cells) = (starts[at], sizes[at], shape[at].unwrap_or(i64::MAX));
        ensure!(size <= cells - start, Invalid, "{size} cells from {start} do not fit in {cells}");
        Ok(Index::Range { start: Some(start), end: Some(start + size), step: strides[at] })
    };
    cx.give(Op::Slice((0..shape.len()).map(index).collect::<Result<_>>()?), &[input])
}

fn pad(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let shape = cx.builder.shape_or_rank(input, args.value("beginningPadding")?.items().len());
    let (before, after) =
        (numbers(args, "beginningPadding", shape.len(), 0, 0)?, numbers(args, "endingPadding", shape.len(), 0, 0)?);
    let fill = match args.choice("mode", "constant edge reflection")? {
        "edge" => Fill::Edge,
        "reflection" => Fill::Reflect,
        _ => Fill::Constant,
    };
    let edge = |at: usize| {
        let (most, cells) = (before[at].max(after[at]), shape[at].unwrap_or(i64::MAX));
        ensure!(
            fill != Fill::Reflect || most < cells,
            Invalid,
            "{cells} cells can be reflected by at most {}, not {most}",
            cells - 1
        );
        Ok(Edge::new(before[at], after[at]))
    };
    let (edges, element) = ((0..shape.len()).map(edge).collect::<Result<_>>()?, Some(cx.builder.element(input)));
    let value =
        args.get("value").filter(|_| fill == Fill::Constant).map(|value| cx.constant(value, element)).transpose()?;
    cx.give(Op::Pad(edges, fill), &[input].into_iter().chain(value).collect::<Vec<_>>())
}

fn resample(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    cx.builder.declare(input, Some(&[None; 4]))?;
    let (shape, axes) = (cx.shape(input)?, args.get("axes").map_or(Ok(vec![2, 3]), |axes| cx.axes(input, axes))?);
    let given = args.any(&["sizes", "scales"]).map(Value::list).transpose()?;
    ensure!(
        axes.len() == 2 && given.is_none_or(|given| given.len() == 2),
        Invalid,
        "`axes`, `sizes` and `scales` each take 2 numbers"
    );
    // Positions follow the sizes, even where scales give them.
    let size = |at: usize| match given {
        Some(sizes) if args.get("sizes").is_some() => sizes[at].extent(),
        _ => Ok(Scale::By(given.map_or(Ok(1.0), |scales| scales[at].float())?).extent(shape[axes[at]])),
    };
    let sizes = [size(0)?, size(1)?];
    args.at_least("sizes", sizes.into_iter().flatten().collect(), 1)?;
    let interpolation = match args.choice("mode", "nearest-neighbor linear")? {
        "linear" => Interpolation::Linear,
        _ => Interpolation::Nearest(Nearest::HalfDown),
    };
    let axes = axes.into_iter().zip(sizes.map(Scale::To)).collect();
    cx.give(Op::Resize(Resize { axes, coordinates: Coordinates::HalfPixel, interpolation }), &[input])
}
