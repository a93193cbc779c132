//! Readers for the functions that the Python frameworks have in common.
//!
//! Each takes its tensors by their place in the signature, and its settings under any framework's name for them. Those
//! that serve a family of functions tell which is meant from its name.

use stridelab_base::{Result, bail, ensure, error, limits};

use super::{Arguments, Context, Tensor, is_among};
use crate::program::{Divisor, Element, Extent, Function, Index, Op, Operator, Reduction, Role, Size};
use crate::program::{axis_index, known};
use crate::syntax::{Kind, Value};

const AXIS: &[&str] = &["axis", "dim", "dims", "axes", "dimension", "dimensions"];
const SHAPE: &[&str] = &["shape", "size", "sizes", "newshape", "new_sizes", "newShape"];

/// A function's name in lower case, with no underscores: `LeakyReLU` and `leaky_relu_` are both `leakyrelu`.
pub fn plain_name(name: &str) -> String {
    name.chars().filter(|&letter| letter != '_').map(|letter| letter.to_ascii_lowercase()).collect()
}

/// The function of one element that every framework means by `name`, with its usual settings.
pub fn named_function(name: &str) -> Option<Function> {
    #[rustfmt::skip]
    const FUNCTIONS: &[(&str, Function)] = &[
        ("relu", Function::RELU), ("relu6", Function::RELU6), ("sigmoid logistic", Function::Sigmoid),
        ("tanh", Function::Tanh), ("silu swish", Function::Silu), ("gelu", Function::Gelu), ("mish", Function::Mish),
        ("elu", Function::Elu(1.0)), ("celu", Function::Celu(1.0)), ("selu", Function::Selu),
        ("softplus", Function::Softplus), ("softsign", Function::Softsign), ("logsigmoid", Function::LogSigmoid),
        ("hardswish hardsilu", Function::HardSwish), ("hardsigmoid", Function::HardSigmoid(1.0 / 6.0, 0.5)),
        ("hardtanh", Function::Clamp(-1.0, 1.0)), ("exp exponential", Function::Exp), ("log", Function::Log),
        ("erf", Function::Erf), ("sqrt", Function::Sqrt), ("rsqrt", Function::Rsqrt), ("abs absolute", Function::Abs),
        ("neg negative", Function::Negate), ("floor", Function::Floor), ("ceil", Function::Ceil),
        ("round roundeven", Function::Round),
    ];
    let name = plain_name(name);
    FUNCTIONS.iter().find(|(names, _)| is_among(&name, names)).map(|&(_, function)| function)
}

/// Any [`named_function`], with `alpha` for ELU and CELU.
pub fn unary(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let alpha = args.float("alpha", 1.0)? as f32;
    let function = match named_function(args.short_name()) {
        Some(Function::Elu(_)) => Function::Elu(alpha),
        Some(Function::Celu(_)) => Function::Celu(alpha),
        Some(function) => function,
        None => bail!(Internal, "`{}` is not a function of one element", args.name),
    };
    map(cx, args, function)
}

/// Applies `function` to the input: in place, if `inplace` is set or the name ends in `_`.
pub fn map(cx: &mut Context, args: &Arguments, function: Function) -> Result<Value> {
    let input = cx.input(args)?;
    let output = cx.apply(Op::Unary(function), &[input])?;
    finish(cx, args, input, output)
}

fn finish(cx: &mut Context, args: &Arguments, input: Tensor, output: Tensor) -> Result<Value> {
    if args.flag("inplace", args.name.ends_with('_'))? {
        cx.overwrite(input, output);
    }
    Ok(output.into())
}

/// `clip` and `clamp`, with either bound optional.
pub fn clip(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let bound = |names, default| args.any(names).map_or(Ok(default), Value::float);
    let low = bound(&["min", "a_min", "x_min", "clip_value_min", "minValue"], f64::NEG_INFINITY)?;
    let high = bound(&["max", "a_max", "x_max", "clip_value_max", "maxValue"], f64::INFINITY)?;
    map(cx, args, Function::Clamp(low.min(high) as f32, high as f32))
}

/// The function of two elements that every framework means by `name`.
pub fn named_operator(name: &str) -> Option<Operator> {
    const OPERATORS: &[(&str, Operator)] = &[
        ("+ add", Operator::Add),
        ("- sub subtract", Operator::Subtract),
        ("* mul multiply", Operator::Multiply),
        ("/ div divide truedivide truediv", Operator::Divide),
        ("** pow power", Operator::Power),
        ("max maximum", Operator::Maximum),
        ("min minimum", Operator::Minimum),
        ("prelu", Operator::Prelu),
    ];
    let name = plain_name(name);
    OPERATORS.iter().find(|(names, _)| is_among(&name, names)).map(|&(_, operator)| operator)
}

/// Any [`named_operator`] of the two tensors.
pub fn binary(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let operator =
        named_operator(args.short_name()).ok_or_else(|| error!(Internal, "`{}` is no operator", args.name))?;
    let output = operate(cx, operator, args.tensor(0)?, args.tensor(1)?)?;
    if args.name.ends_with('_') {
        let input = cx.input(args)?;
        return finish(cx, args, input, output);
    }
    Ok(output.into())
}

/// Applies an operator as Python does: a whole number takes the tensor's element type, and division gives floats.
pub fn operate(cx: &mut Context, operator: Operator, left: &Value, right: &Value) -> Result<Tensor> {
    let mut side = |value: &Value, other: &Value| match (&value.kind, &other.kind) {
        (&Kind::Int(number), &Kind::Tensor(other)) => {
            let (element, number) = (cx.builder.element(other), number as f64);
            let (least, most) = super::compose::range_of(element);
            cx.builder.scalar(if (least..=most).contains(&number) { element } else { Element::Int32 }, number)
        }
        _ => cx.tensor(value),
    };
    let (mut left, right) = (side(left, right)?, side(right, left)?);
    if operator == Operator::Divide && cx.builder.element(left).max(cx.builder.element(right)).is_integer() {
        left = cx.apply(Op::Cast(Element::Float32), &[left])?;
    }
    cx.apply(Op::Binary(operator), &[left, right])
}

/// A product with a matrix.
pub fn matmul(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (left, right) = (cx.input(args)?, cx.tensor(args.tensor(1)?)?);
    product(cx, left, right).map(Value::from)
}

pub(super) fn product(cx: &mut Context, left: Tensor, right: Tensor) -> Result<Tensor> {
    let rank = cx.builder.shape_or_rank(right, 2).len();
    ensure!(rank == 2, Unsupported, "a product is read only with a matrix on the right, and this has {rank} axes");
    cx.apply(Op::Dense { transposed: false }, &[left, right])
}

/// `softmax` and `log_softmax`, by default along the last axis.
pub fn softmax(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, axis) = (cx.input(args)?, args.any(AXIS).map_or(Ok(-1), Value::int)?);
    cx.give(Op::Softmax { axis, log: args.short_name().starts_with(['l', 'L']) }, &[input])
}

/// What leaves a tensor as it is and counts as a layer, as dropout does in inference.
pub fn identity(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    cx.give(Op::Identity, &[input])
}

/// What leaves a tensor as it is and is no layer, such as `.detach()`.
pub fn unchanged(cx: &mut Context, args: &Arguments) -> Result<Value> {
    cx.input(args).map(Value::from)
}

/// The element type that a `dtype` names: `torch.float32`, `"int8"`.
pub fn element(dtype: &Value) -> Result<Element> {
    let name = match &dtype.kind {
        Kind::Undefined(builtin) if is_among(builtin, "int float") => builtin,
        _ => dtype.as_text().ok_or_else(|| dtype.mismatch("an element type"))?,
    };
    Ok(match name.rsplit('.').next().unwrap_or_default() {
        "float32" | "float" | "FloatTensor" => Element::Float32,
        "int32" | "int64" | "int" | "long" | "LongTensor" => Element::Int32,
        "int8" => Element::Int8,
        "uint8" | "byte" => Element::Uint8,
        other if is_among(other, "float16 bfloat16 float64 half double int16 uint16 uint32 uint64 bool int4 uint4") => {
            Element::Other
        }
        _ => return Err(dtype.mismatch("an element type")),
    })
}

/// The element type that `dtype` names, if it is given.
pub fn dtype(args: &Arguments) -> Result<Option<Element>> {
    args.any(&["dtype", "new_dtype", "dataType"]).map(element).transpose()
}

/// Converts `input` to `element`, unless it has that type.
pub fn convert(cx: &mut Context, input: Tensor, element: Option<Element>) -> Result<Value> {
    match element {
        Some(element) if element != cx.builder.element(input) => cx.give(Op::Cast(element), &[input]),
        _ => Ok(input.into()),
    }
}

/// `cast` and `astype`.
pub fn cast(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    convert(cx, input, dtype(args)?)
}

/// The list that is given either as one argument or spread over several.
pub fn spread(value: &Value) -> &Value {
    match value.items() {
        [only @ Value { kind: Kind::List(_), .. }] => only,
        _ => value,
    }
}

/// The extents given as `shape` or `size`.
pub fn stated_shape(args: &Arguments) -> Result<Vec<Extent>> {
    args.any(SHAPE).map_or(Ok(Vec::new()), |shape| spread(shape).extents())
}

/// `reshape` and `view`, with -1 for whatever is left.
pub fn reshape(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let open_batch = !cx.derives_extents && matches!(cx.builder.shape(input), Some([None, ..]));
    let size = |(axis, extent)| match extent {
        Some(-1) => Size::Rest,
        None if axis == 0 && open_batch => Size::like(0),
        extent => Size::Is(extent),
    };
    cx.give(Op::Reshape(stated_shape(args)?.into_iter().enumerate().map(size).collect()), &[input])
}

/// `transpose` and `permute`, which by default reverse the axes.
pub fn transpose(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let order = match args.any(&["perm", "permutation"]).or(args.any(AXIS)).map(spread) {
        Some(order) => {
            cx.builder.shape_or_rank(input, order.items().len());
            cx.axes(input, order)?
        }
        None => (0..cx.shape(input)?.len()).rev().collect(),
    };
    cx.give(Op::Transpose(order), &[input])
}

/// `flip` and `reverse`, by default of every axis.
pub fn flip(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let rank = cx.shape(input)?.len();
    let axes = args.any(AXIS).map_or_else(|| Ok((0..rank).collect()), |axes| cx.axes(input, spread(axes)))?;
    cx.give(Op::reverse(&axes, rank), &[input])
}

/// Gives `input` a new axis, which is `axis` of the result.
pub fn with_new_axis(cx: &mut Context, input: Tensor, axis: i64) -> Result<Tensor> {
    let rank = cx.shape(input)?.len();
    let mut sizes: Vec<Size> = (0..rank).map(Size::like).collect();
    sizes.insert(axis_index(axis, rank + 1)?, Size::Is(Some(1)));
    cx.apply(Op::Reshape(sizes), &[input])
}

/// `expand_dims` and `unsqueeze`.
pub fn expand_dims(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let output = with_new_axis(cx, input, args.any(AXIS).map_or(Ok(0), Value::int)?)?;
    finish(cx, args, input, output)
}

/// `squeeze`. An `axis` must have extent 1, while a `dim` that does not is left alone, as PyTorch has it.
pub fn squeeze(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let shape = cx.shape(input)?;
    let mut axes = args.any(AXIS).map_or_else(|| Ok((0..shape.len()).collect()), |axes| cx.axes(input, axes))?;
    if args.any(&["axis", "dimensions"]).is_none() {
        let known = axes.iter().all(|&axis| shape[axis].is_some());
        ensure!(known, Unsupported, "whether an unknown extent is squeezed depends on its value; name the axes");
        axes.retain(|&axis| shape[axis] == Some(1));
    }
    if let Some((axis, extent)) = axes.iter().find_map(|&axis| Some((axis, shape[axis].filter(|&it| it != 1)?))) {
        bail!(Invalid, "axis {axis} has {extent} cells, so it cannot be squeezed");
    }
    cx.builder.squeeze(input, &axes).map(Value::from)
}

/// Joins `tensors` along `axis`, where -1 is the last.
pub fn join(cx: &mut Context, tensors: &[Tensor], axis: i64) -> Result<Value> {
    let ranked = tensors.iter().find(|&&tensor| cx.builder.shape(tensor).is_some()).or(tensors.first());
    let axis = ranked.map_or(Ok(0), |&tensor| cx.axis(tensor, axis))?;
    cx.give(Op::Concat(axis), tensors)
}

/// `concat` and `stack`, by default along the first axis.
pub fn concat(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut tensors, axis) = (cx.tensors(args.tensor(0)?)?, args.any(AXIS).map_or(Ok(0), Value::int)?);
    if args.short_name() == "stack" {
        for tensor in &mut tensors {
            *tensor = with_new_axis(cx, *tensor, axis)?;
        }
    }
    join(cx, &tensors, axis)
}

/// Cuts `input` along `axis` into pieces of these extents, which must add up to the whole.
pub fn pieces(cx: &mut Context, input: Tensor, axis: usize, extents: &[i64]) -> Result<Value> {
    let total = extents.iter().try_fold(0_i64, |total, &extent| total.checked_add(extent).filter(|_| extent >= 0));
    let total = total.ok_or_else(|| error!(Invalid, "a piece cannot have a negative extent"))?;
    let whole = cx.shape(input)?.get(axis).copied().flatten().unwrap_or(total);
    ensure!(total == whole, Invalid, "the pieces add up to {total}, but axis {axis} has {whole} cells");
    let (mut results, mut start) = (Vec::new(), 0);
    for extent in extents {
        let mut subscript = vec![Index::ALL; axis];
        subscript.push(Index::Range { start: Some(start), end: Some(start + extent), step: 1 });
        results.push(cx.give(Op::Slice(subscript), &[input])?);
        start += extent;
    }
    Ok(Kind::List(results).at(Default::default()))
}

/// The extents of the pieces when `whole` cells are cut every `each`.
pub fn cut_every(whole: Extent, each: i64) -> Result<Vec<i64>> {
    let Some(whole) = whole else { bail!(Unsupported, "an axis of unknown extent cannot be split") };
    ensure!(each > 0, Invalid, "a piece must have at least 1 cell, not {each}");
    ensure!(whole / each <= limits::LAYERS as i64, Limit, "there are more than {} pieces", limits::LAYERS);
    Ok((0..=(whole - 1).max(0) / each).map(|piece| each.min(whole - piece * each)).collect())
}

/// `mean`, `sum`, `prod`, `max` and `min` under any prefix, by default over every axis.
pub fn reduce(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let name = plain_name(args.short_name());
    let reduction = match name.trim_start_matches("reduce") {
        "mean" => Reduction::Average(Divisor::Inputs),
        "sum" => Reduction::Sum,
        "prod" | "product" => Reduction::Product,
        "min" | "amin" => Reduction::Min,
        "l2" => Reduction::Norm(2.0),
        _ => Reduction::Max,
    };
    let axes = match args.any(AXIS) {
        Some(axes) => cx.axes(input, axes)?,
        None => (0..cx.shape(input)?.len()).collect(),
    };
    let keep = args.any(&["keepdims", "keepdim", "keepDimensions"]).map_or(Ok(false), Value::flag)?;
    cx.shape(input)?;
    cx.builder.reduce(input, &axes, reduction, keep).map(Value::from)
}

/// `top_k`: the values, then their indices.
pub fn top_k(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, axis) = (cx.input(args)?, args.any(AXIS).map_or(Ok(-1), Value::int)?);
    let values = cx.apply(Op::TopK { k: args.int("k", 1)?, axis, largest: args.flag("largest", true)? }, &[input])?;
    Ok(cx.with_indices(values))
}

/// The extreme value along an axis and its index, with that axis taken away unless `keepdims` is set.
pub fn extreme(cx: &mut Context, args: &Arguments, mut input: Tensor, axis: Option<i64>) -> Result<Vec<Value>> {
    if axis.is_none() {
        input = cx.apply(Op::Reshape(vec![Size::Rest]), &[input])?;
    }
    let (axis, largest) = (axis.unwrap_or(0), args.name.ends_with(['x', 'X']));
    let values = cx.apply(Op::TopK { k: 1, axis, largest }, &[input])?;
    let mut results = Vec::new();
    for mut result in [values].into_iter().chain(cx.builder.indices(values)) {
        if !args.any(&["keepdims", "keepdim", "keepDimensions"]).map_or(Ok(false), Value::flag)? {
            result = cx.builder.squeeze(result, &[axis_index(axis, cx.shape(input)?.len())?])?;
        }
        results.push(result.into());
    }
    Ok(results)
}

/// `argmax` and `argmin`, by default of the flattened tensor.
pub fn arg_extreme(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, axis) = (cx.input(args)?, args.any(AXIS).map(Value::int).transpose()?);
    Ok(extreme(cx, args, input, axis)?.swap_remove(1))
}

/// A random or uninitialised tensor, which is an operand of the stated shape.
pub fn random(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let whole = args.name.ends_with("randint").then_some(Element::Int32);
    let (element, shape) = (dtype(args)?.or(whole), stated_shape(args)?);
    cx.builder.operand(args.short_name(), Role::Named, element, Some(shape), args.span).map(Value::from)
}

/// `zeros`, `ones` and `full`, and their `_like` forms.
pub fn filled(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let like = if args.name.ends_with("_like") { Some(cx.input(args)?) } else { None };
    let shape = like.map_or_else(|| stated_shape(args), |like| cx.shape(like))?;
    let stated = args.any(&["fill_value", "value"]);
    let whole = stated.filter(|value| matches!(value.kind, Kind::Int(_))).map(|_| Element::Int32);
    let element = dtype(args)?.or(like.map(|like| cx.builder.element(like))).or(whole).unwrap_or_default();
    let number = stated.map_or(Ok(if args.short_name().starts_with("ones") { 1.0 } else { 0.0 }), Value::float)?;
    match known(&shape) {
        Some(shape) => cx.builder.constant(element, &shape, vec![number]).map(Value::from),
        None => {
            let scalar = cx.builder.scalar(element, number)?;
            cx.give(Op::Broadcast(shape), &[scalar])
        }
    }
}

/// `tensor`, `constant` and `array`: nested lists of numbers, or another tensor, with an optional `dtype` and `shape`.
pub fn array(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (data, element) = (args.tensor(0)?, dtype(args)?);
    let tensor = if matches!(data.kind, Kind::Tensor(_) | Kind::Undefined(_)) {
        cx.tensor(data)?
    } else {
        cx.constant(data, element)?
    };
    let (Some(shape), crate::program::Origin::Constant(numbers)) =
        (args.get("shape"), cx.builder.program().origin(tensor))
    else {
        return convert(cx, tensor, element);
    };
    let numbers = numbers.clone();
    cx.spend(numbers.len())?;
    cx.builder.constant(cx.builder.element(tensor), &shape.ints()?, numbers).map(Value::from)
}

/// `arange` and `range`, with the signature `start stop? step? dtype?` under any of their names.
pub fn arange(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let given = [args.get("start"), args.any(&["stop", "end", "limit"]), args.any(&["step", "delta"])];
    let number = |at: usize, default| given[at].map_or(Ok(default), Value::float);
    let (start, stop) = if given[1].is_some() { (number(0, 0.0)?, number(1, 0.0)?) } else { (0.0, number(0, 0.0)?) };
    let step = number(2, 1.0)?;
    ensure!(step != 0.0, Invalid, "the step cannot be 0");
    let count = ((stop - start) / step).ceil().max(0.0) as usize;
    cx.spend(count)?;
    let whole = given.iter().flatten().all(|value| matches!(value.kind, Kind::Int(_)));
    let element = dtype(args)?.unwrap_or(if whole { Element::Int32 } else { Element::Float32 });
    let numbers = (0..count).map(|at| start + at as f64 * step).collect();
    cx.builder.constant(element, &[count as i64], numbers).map(Value::from)
}

/// `start:stop:step`
pub fn range([start, stop, step]: &[Value; 3]) -> Result<Index> {
    let bound = |value: &Value| if value.is_none() { Ok(None) } else { value.int().map(Some) };
    Ok(Index::Range { start: bound(start)?, end: bound(stop)?, step: bound(step)?.unwrap_or(1) })
}

/// `tensor[subscript]` by NumPy's rules.
pub fn subscript(cx: &mut Context, input: Tensor, subscript: &Value) -> Result<Tensor> {
    let mut indices = Vec::new();
    for item in subscript.items() {
        indices.push(match &item.kind {
            Kind::None => Index::NewAxis,
            Kind::Ellipsis => Index::Ellipsis,
            Kind::Slice(parts) => range(parts)?,
            Kind::List(_) => return Err(error!(Unsupported, "indexing with a list is not read").at(item.span)),
            _ => Index::At(item.int()?),
        });
    }
    cx.apply(Op::Slice(indices), &[input])
}
