//! Readers and steps that TensorFlow, JAX and the graph formats have in common.

use stridelab_base::window::{Padding, Window, div_ceil};
use stridelab_base::{Result, bail, ensure, error, limits};

use super::common::{self, named_function, named_operator, plain_name};
use super::graph::elements;
use super::{Arguments, Context, Tensor, is_among};
use crate::program::{Coordinates, Element, Extent, Function, Index, Interpolation, Nearest, Op, Operator, Resize};
use crate::program::{Scale, Shown, Size, known, volume};
use crate::syntax::{Kind, Value, graph};

/// The tensor for the signature's `index`th tensor parameter.
pub fn tensor(cx: &mut Context, args: &Arguments, index: usize) -> Result<Tensor> {
    cx.tensor(args.tensor(index)?)
}

/// The extents of `tensor`, which must have `rank` axes. `name` says what it is.
pub fn shaped(cx: &mut Context, tensor: Tensor, name: &str, rank: usize) -> Result<Vec<Extent>> {
    ensure!(rank <= limits::RANK, Limit, "a tensor has {rank} axes, past the limit of {}", limits::RANK);
    let shape = cx.builder.shape_or_rank(tensor, rank);
    ensure!(shape.len() == rank, Invalid, "the {name} must have {rank} axes, but its shape is {}", Shown(&shape));
    Ok(shape)
}

/// Refuses an `input` of plain whole numbers, for an op that its framework has only for floats or quantised types.
pub fn refuse_whole_numbers(cx: &Context, args: &Arguments, input: Tensor) -> Result<()> {
    let element = cx.builder.element(input);
    ensure!(!element.is_integer(), Invalid, "`{}` does not take {}; cast it to float32", args.name, element.name());
    Ok(())
}

/// A list that must have `count` whole numbers.
pub fn exactly(list: &Value, count: usize) -> Result<Vec<i64>> {
    list.list()?;
    list.per_axis(count)
}

/// One whole number, which may be in a list of its own.
pub fn one(value: &Value) -> Result<i64> {
    Ok(value.per_axis(1)?[0])
}

/// The element type that any framework's word or string names.
pub fn element(name: &Value) -> Result<Element> {
    match graph::element(name.as_text().unwrap_or_default()).0 {
        Element::Other if name.as_text().is_some_and(|name| !name.contains('.')) => Ok(Element::Other),
        Element::Other => common::element(name),
        element => Ok(element),
    }
}

/// The lowest and the highest number of `element`.
pub fn range_of(element: Element) -> (f64, f64) {
    match element {
        Element::Uint8 => (0.0, 255.0),
        Element::Int8 => (-128.0, 127.0),
        Element::Int32 => (i32::MIN.into(), i32::MAX.into()),
        _ => (f64::NEG_INFINITY, f64::INFINITY),
    }
}

/// Converts the input to its `dtype`.
pub fn cast(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    common::convert(cx, input, Some(element(args.value("dtype")?)?))
}

/// The comparison that any framework means by `name`.
pub fn comparison(name: &str) -> Option<Operator> {
    const NAMES: [&str; 6] = [
        "lt less",
        "eq equal",
        "le lessequal lessorequal",
        "gt greater",
        "ne notequal",
        "ge greaterequal greaterorequal",
    ];
    let name = plain_name(name);
    let bits = NAMES.iter().position(|names| is_among(&name, names))? + 1;
    Some(Operator::Compare { less: bits & 1 != 0, equal: bits & 2 != 0, greater: bits & 4 != 0 })
}

/// The function of two elements that any graph format means by `name`.
pub fn operator(name: &str) -> Option<Operator> {
    let name = name.trim_end_matches("V2").trim_start_matches("Real").trim_start_matches("broadcast_");
    named_operator(name).or_else(|| comparison(name))
}

/// Applies `operator` to two tensors.
pub fn binary(cx: &mut Context, operator: Operator, left: Tensor, right: Tensor) -> Result<Tensor> {
    // A bound that is the same everywhere makes an activation, which is how exported graphs spell ReLU.
    for (input, bound) in [(left, right), (right, left)] {
        let (shape, other) = (cx.builder.shape(input), cx.builder.shape(bound));
        let fits = (other == Some(&[]) || other == shape) && cx.builder.element(input) == Element::Float32;
        let clamp = match (operator, fits.then(|| uniform(cx, bound)).flatten()) {
            (Operator::Maximum, Some(low)) if !low.is_nan() => Function::Clamp(low as f32, f32::INFINITY),
            (Operator::Minimum, Some(high)) if !high.is_nan() => Function::Clamp(f32::NEG_INFINITY, high as f32),
            _ => continue,
        };
        return cx.apply(Op::Unary(clamp), &[input]);
    }
    cx.apply(Op::Binary(operator), &[left, right])
}

/// The one number that stands for every element of `tensor`, if that is known.
pub fn uniform(cx: &Context, tensor: Tensor) -> Option<f64> {
    if let &[number] = elements(cx, tensor) { Some(number) } else { None }
}

/// Applies `operator` to `left` and a number of the same element type.
pub fn with_number(cx: &mut Context, operator: Operator, left: Tensor, number: f64) -> Result<Tensor> {
    let right = cx.builder.scalar(cx.builder.element(left), number)?;
    cx.apply(Op::Binary(operator), &[left, right])
}

/// Any function of one or two elements, by its name. Whole numbers divide to whole numbers.
pub fn elementwise(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, name) = (cx.input(args)?, args.short_name());
    let function = |cx: &mut Context, function, input| cx.apply(Op::Unary(function), &[input]);
    let output = if let Some(operator) = operator(name) {
        let other = tensor(cx, args, 1)?;
        let output = binary(cx, operator, input, other)?;
        return common::convert(cx, output, (operator == Operator::Power).then(|| cx.builder.element(input)));
    } else {
        match &*plain_name(name) {
            "negate" => function(cx, Function::Negate, input),
            "roundnearesteven" => function(cx, Function::Round, input),
            "square" => cx.apply(Op::Binary(Operator::Multiply), &[input, input]),
            "reciprocal" => with_number(cx, Operator::Power, input, -1.0),
            "log1p" | "logplusone" => {
                with_number(cx, Operator::Add, input, 1.0).and_then(|sum| function(cx, Function::Log, sum))
            }
            "expm1" | "exponentialminusone" => {
                function(cx, Function::Exp, input).and_then(|power| with_number(cx, Operator::Subtract, power, 1.0))
            }
            "erfc" => {
                let (erf, one) = (function(cx, Function::Erf, input)?, cx.builder.scalar(Element::Float32, 1.0)?);
                cx.apply(Op::Binary(Operator::Subtract), &[one, erf])
            }
            _ if named_function(name).is_some() => return common::unary(cx, args),
            _ => bail!(Internal, "`{name}` is no function of elements"),
        }
    };
    output.map(Value::from)
}

/// The sum of any number of `inputs`, or their mean, maximum or minimum if the name says so.
pub fn variadic(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (tensors, operator) = (cx.tensors(args.value("inputs")?)?, operator(&args.name).unwrap_or(Operator::Add));
    let mut total = tensors[0];
    for &next in &tensors[1..] {
        total = binary(cx, operator, total, next)?;
    }
    if &*args.name == "Mean" {
        total = with_number(cx, Operator::Divide, total, tensors.len() as f64)?;
    }
    Ok(total.into())
}

/// A leaky ReLU. TensorFlow's slope is 0.2 by default, and the others' 0.01.
pub fn leaky_relu(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let default = if args.takes_tensor("features") { 0.2 } else { 0.01 };
    let slope = args.any(&["alpha", "negative_slope"]).map_or(Ok(default), Value::float)?;
    common::map(cx, args, Function::LeakyRelu(slope as f32))
}

/// GELU, with the tanh approximation if `approximate` says so, or else by `default`.
pub fn gelu(cx: &mut Context, args: &Arguments, default: bool) -> Result<Value> {
    common::map(cx, args, if args.flag("approximate", default)? { Function::GeluTanh } else { Function::Gelu })
}

/// Keeps the tensor `x` between the tensors `min` and `max`, of which either may be left out.
pub fn clamp(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let mut output = cx.tensor(args.value("x")?)?;
    let bounds = [cx.optional(args, "min")?, cx.optional(args, "max")?];
    let scalar = |bound: Option<Tensor>| uniform(cx, bound.filter(|&it| cx.builder.shape(it) == Some(&[]))?);
    if let [Some(low), Some(high)] = bounds.map(scalar)
        && low <= high
    {
        return cx.give(Op::Unary(Function::Clamp(low as f32, high as f32)), &[output]);
    }
    for (bound, operator) in bounds.into_iter().zip([Operator::Maximum, Operator::Minimum]) {
        output = bound.map_or(Ok(output), |bound| binary(cx, operator, output, bound))?;
    }
    Ok(output.into())
}

/// A condition, what is taken where it holds, and what is taken elsewhere.
pub fn select(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let inputs = [tensor(cx, args, 0)?, tensor(cx, args, 1)?, tensor(cx, args, 2)?];
    cx.give(Op::Where, &inputs)
}

/// Batch norm in inference along `axis`, of the input and the tensors `scale`, `offset`, `mean` and `variance`.
pub fn batch_norm(cx: &mut Context, args: &Arguments, axis: i64, epsilon: f64) -> Result<Value> {
    let mut inputs = vec![cx.input(args)?];
    for name in ["scale", "offset", "mean", "variance"] {
        inputs.push(cx.tensor(args.value(name)?)?);
    }
    cx.give(Op::BatchNorm { axis, epsilon: args.float("epsilon", epsilon)? as f32 }, &inputs)
}

/// The input's extents, as a constant.
pub fn shape_of(cx: &mut Context, extents: &[Extent]) -> Result<Value> {
    let numbers = extents.iter().map(|extent| extent.map_or(f64::NAN, |extent| extent as f64)).collect();
    cx.builder.constant(Element::Int32, &[extents.len() as i64], numbers).map(Value::from)
}

/// Repeats the input to `shape`.
pub fn broadcast_to(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    cx.give(Op::Broadcast(args.value("shape")?.extents()?), &[input])
}

/// Gives `input` these extents, where `None` is whatever is left.
pub fn reshape(cx: &mut Context, input: Tensor, shape: &[Extent]) -> Result<Tensor> {
    let only = shape.iter().filter(|extent| extent.is_none()).count() == 1;
    let size = |&extent: &Extent| if only && extent.is_none() { Size::Rest } else { Size::Is(extent) };
    cx.apply(Op::Reshape(shape.iter().map(size).collect()), &[input])
}

/// Transposes `input`, unless `order` leaves it as it is.
pub fn reorder(cx: &mut Context, input: Tensor, order: Vec<usize>) -> Result<Tensor> {
    if order.iter().copied().eq(0..order.len()) { Ok(input) } else { cx.apply(Op::Transpose(order), &[input]) }
}

/// Shapes a vector so that it broadcasts along `axis` of a tensor of `rank`. A scalar is left alone.
pub fn along(cx: &mut Context, vector: Tensor, axis: usize, rank: usize) -> Result<Tensor> {
    if cx.builder.shape(vector) == Some(&[]) || axis + 1 >= rank {
        return Ok(vector);
    }
    shaped(cx, vector, "tensor for each channel", 1)?;
    let size = |at| if at == axis { Size::like(0) } else { Size::Is(Some(1)) };
    cx.apply(Op::Reshape((axis..rank).map(size).collect()), &[vector])
}

/// Repeats `axis` of `input`: as a whole if `tiled`, and otherwise each cell in its place.
pub fn repeat(cx: &mut Context, input: Tensor, axis: usize, times: i64, tiled: bool) -> Result<Tensor> {
    let mut shape = cx.shape(input)?;
    ensure!(times >= 0, Invalid, "an axis cannot be repeated {times} times");
    if !tiled && times > 0 {
        let to = Scale::To(shape[axis].map(|extent| extent.saturating_mul(times)));
        let (coordinates, interpolation) = (Coordinates::Asymmetric, Interpolation::Nearest(Nearest::Floor));
        return cx.apply(Op::Resize(Resize { axes: vec![(axis, to)], coordinates, interpolation }), &[input]);
    }
    let opened = common::with_new_axis(cx, input, axis as i64)?;
    shape.insert(axis, Some(times));
    let repeated = cx.apply(Op::Broadcast(shape.clone()), &[opened])?;
    cx.apply(Op::flatten(axis..axis + 2, shape.len()), &[repeated])
}

/// `tile`, by its `multiples` for the last axes.
pub fn tile(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut output, multiples) = (cx.input(args)?, args.ints("multiples")?);
    let (rank, count) = (cx.builder.shape_or_rank(output, multiples.len()).len(), multiples.len());
    ensure!(count <= rank, Invalid, "there are {count} multiples, but the tensor has {rank} axes");
    for (axis, times) in (rank - count..).zip(multiples).filter(|&(_, times)| times != 1) {
        output = repeat(cx, output, axis, times, true)?;
    }
    Ok(output.into())
}

/// `repeat`, by one number of `repeats`, along `axis` or along the flattened tensor.
pub fn repeat_cells(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let mut input = cx.input(args)?;
    if args.get("axis").is_none() {
        input = reshape(cx, input, &[None])?;
    }
    let axis = cx.axis(input, args.int("axis", 0)?)?;
    repeat(cx, input, axis, args.int("repeats", 1)?, false).map(Value::from)
}

/// A subscript that is `index` on `axis`, and keeps the other axes whole.
pub fn on_axis(axis: usize, index: Index) -> Op {
    Op::Slice(std::iter::repeat_n(Index::ALL, axis).chain([index]).collect())
}

/// The cells of `axis` at `indices`: one, evenly spaced ones, or those of a nearest-neighbour resize.
pub fn take(cx: &mut Context, input: Tensor, axis: usize, indices: &Value) -> Result<Value> {
    ensure!(
        indices.items().iter().all(|index| index.list().is_err()),
        Unsupported,
        "indices of more than one axis are not read"
    );
    let (picked, extent) = (indices.ints()?, cx.shape(input)?.get(axis).copied().flatten());
    let (Kind::List(_), [first, .., last] | [first @ last]) = (&indices.kind, &picked[..]) else {
        return cx.give(on_axis(axis, Index::At(indices.int()?)), &[input]);
    };
    for at in [first, last] {
        Index::At(*at).pick(extent.unwrap_or(limits::EXTENT))?;
    }
    let (count, step) = (picked.len() as i64, picked.get(1).map_or(1, |second| second.saturating_sub(*first)));
    let follows = |rule: &dyn Fn(i64) -> i64| (0..).zip(&picked).all(|(at, &index)| index == rule(at));
    if step != 0 && (*first < 0) == (*last < 0) && follows(&|at| first.saturating_add(at.saturating_mul(step))) {
        let end = Some(last + step.signum()).filter(|&end| (end < 0) == (*last < 0));
        return cx.give(on_axis(axis, Index::Range { start: Some(*first), end, step }), &[input]);
    }
    let nearest = extent.is_some_and(|cells| follows(&|at| (2 * at + 1).saturating_mul(cells) / (2 * count)));
    ensure!(nearest, Unsupported, "gathering is read only with evenly spaced indices, or as a resize");
    let (coordinates, interpolation) = (Coordinates::HalfPixel, Interpolation::Nearest(Nearest::HalfUp));
    cx.give(Op::Resize(Resize { axes: vec![(axis, Scale::To(Some(count)))], coordinates, interpolation }), &[input])
}

/// `gather` and `take`, of `indices` along `axis`.
pub fn gather(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    ensure!(args.int("batch_dims", 0)? == 0, Unsupported, "gathering with batch axes is not read");
    take(cx, input, cx.axis(input, args.int("axis", 0)?)?, args.value("indices")?)
}

/// Cuts the input along `axis` into `count` pieces. Unless they must be `even`, the last may be smaller.
pub fn split_evenly(cx: &mut Context, input: Tensor, axis: usize, count: i64, even: bool) -> Result<Value> {
    let whole = cx.shape(input)?.get(axis).copied().flatten();
    let cells = whole.unwrap_or(0);
    ensure!(count > 0 && (!even || cells % count == 0), Invalid, "{cells} cells cannot be split into {count} pieces");
    common::pieces(cx, input, axis, &common::cut_every(whole, div_ceil(cells, count).max(1))?)
}

/// Sums the products of two tensors over the `summed` axes of each. The result has the left's other axes, then the
/// right's.
pub fn contract(cx: &mut Context, tensors: [Tensor; 2], summed: [Vec<usize>; 2]) -> Result<Tensor> {
    let ([mut left, mut right], count) = (tensors, summed[0].len());
    let shapes = [cx.shape(left)?, cx.shape(right)?];
    let [kept, others] =
        [0, 1].map(|side| (0..shapes[side].len()).filter(|axis| !summed[side].contains(axis)).collect::<Vec<_>>());
    let extents = |side: usize, axes: &[usize]| axes.iter().map(|&axis| shapes[side][axis]).collect::<Vec<_>>();
    let (reads, expected) = (extents(0, &summed[0]), extents(1, &summed[1]));
    let agree = count == expected.len() && known(&reads).zip(known(&expected)).is_none_or(|(a, b)| a == b);
    ensure!(agree, Invalid, "the summed axes are {} on the left and {} on the right", Shown(&reads), Shown(&expected));
    left = reorder(cx, left, [&kept[..], &summed[0]].concat())?;
    if count == 1 && others.len() == 1 {
        return cx.apply(Op::Dense { transposed: others[0] == 0 }, &[left, right]);
    }
    left = cx.apply(Op::flatten(kept.len()..shapes[0].len(), shapes[0].len()), &[left])?;
    right = reorder(cx, right, [&summed[1][..], &others].concat())?;
    right = reshape(cx, right, &[volume(&expected), volume(&extents(1, &others))])?;
    let product = cx.apply(Op::Dense { transposed: false }, &[left, right])?;
    reshape(cx, product, &[extents(0, &kept), extents(1, &others)].concat())
}

/// A product of two matrices, or of a stack of them and one, each transposed if its flag is set.
pub fn matmul(cx: &mut Context, args: &Arguments, transposed: [bool; 2]) -> Result<Tensor> {
    let tensors = [cx.input(args)?, tensor(cx, args, 1)?];
    let [left, right] = tensors.map(|tensor| cx.builder.shape_or_rank(tensor, 2).len());
    ensure!(left.min(right) > 0, Invalid, "a matrix product cannot take a scalar");
    ensure!(right <= 2, Unsupported, "a product is read only with a matrix on the right, and this has {right} axes");
    let last = (left - 1).saturating_sub(usize::from(transposed[0]));
    contract(cx, tensors, [vec![last], vec![usize::from(transposed[1]).min(right - 1)]])
}

/// The windows of each axis, from a number or a padding for each.
pub fn windows(taps: &[i64], strides: &[i64], dilations: &[i64], paddings: &[Padding]) -> Result<Vec<Window>> {
    let mut windows = Vec::new();
    for (((&taps, &stride), &dilation), &padding) in taps.iter().zip(strides).zip(dilations).zip(paddings) {
        let window = Window { stride, dilation, padding, ..Window::new(taps) };
        // A convolution leaves its taps to the filter.
        Window { taps: if taps == 0 { 1 } else { taps }, ..window }.check()?;
        windows.push(window);
    }
    Ok(windows)
}

/// Refuses padding that is negative, or as wide as a pool's window.
pub fn check_padding(windows: &[Window], pooled: bool) -> Result<()> {
    for window in windows {
        let (before, after) = window.padding.share(0);
        ensure!(before.min(after) >= 0, Invalid, "padding cannot be negative, but is {}", before.min(after));
        if pooled && before.max(after) >= window.taps {
            let refusal =
                error!(Invalid, "a padding of {} is not less than the window of {}", before.max(after), window.taps);
            return Err(refusal.advise("pad the input first"));
        }
    }
    Ok(())
}

/// Refuses the op that made `output` if an axis's `shortfall`, for its window, is so large that the framework's formula
/// gives a negative extent. A smaller one leaves the result empty.
pub fn refuse_negative(cx: &Context, output: Tensor, negative: fn(i64, &Window) -> bool) -> Result<Tensor> {
    let Some(node) = cx.builder.program().producer(output) else { return Ok(output) };
    let shape = cx.shape(node.inputs[0])?;
    let extents = node.op.dims().map(|dims| dims.spatial_of(&shape)).unwrap_or_default();
    for (window, extent) in node.op.windows().unwrap_or_default().iter().zip(extents) {
        let Some(axis) = extent.map(|extent| window.over(extent)).transpose()? else { continue };
        if axis.output() == 0 && negative(axis.span() - axis.padded(), window) {
            let refusal = error!(Invalid, "a window of {} does not fit {} padded cells", axis.span(), axis.padded());
            return Err(refusal.advise(format_args!("the input is {}", Shown(&shape))));
        }
    }
    Ok(output)
}
