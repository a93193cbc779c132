//! StableHLO and MHLO. What they share with `jax.lax` is in [`xla`].

use stridelab_base::{Result, bail, ensure, error};

use crate::dialect::compose::{self, tensor};
use crate::dialect::{Arguments, Context, Function, common, function, graph, numpy, xla};
use crate::program::{Dims, Op, Operator, Type, axis_index};
use crate::syntax::{Kind, Value};

/// The ops, with the names that their attributes have in the generic form and in the custom one. `shape` and `dtype`
/// are those of the declared result.
#[rustfmt::skip]
pub const OPS: &[Function] = &[
    function("convolution dynamic_conv", "@lhs @rhs padding|pad? * dimension_numbers|dim_numbers window_strides|stride? lhs_dilation|lhs_dilate? rhs_dilation|rhs_dilate? window_reversal|reverse? feature_group_count? batch_group_count? ~precision_config", convolution),
    function("reduce_window", "*@operand computation window_dimensions window_strides? base_dilations? window_dilations? padding?", xla::reduce_window),
    function("select_and_scatter", "@operand @source @init_value * select scatter window_dimensions window_strides? padding?", xla::select_and_scatter),
    function("pad dynamic_pad", "@operand @padding_value low|edge_padding_low high|edge_padding_high interior|interior_padding", xla::pad),
    function("slice real_dynamic_slice", "@operand start_indices limit_indices strides", xla::slice),
    function("dynamic_slice", "@operand *start_indices slice_sizes|sizes", dynamic_slice),
    function("transpose", "@operand * permutation|dims", xla::reorder),
    function("reverse", "@operand * dimensions|dims", xla::reorder),
    function("reshape dynamic_reshape", "@operand shape", common::reshape),
    function("broadcast_in_dim", "@operand * broadcast_dimensions|dims shape", xla::broadcast_in_dim),
    function("broadcast", "@operand * ~broadcast_sizes|sizes shape", compose::broadcast_to),
    function("concatenate", "*@inputs dimension|dim", common::concat),
    function("iota", "* iota_dimension|dim shape dtype", iota),
    function("gather", "@operand start_indices * dimension_numbers slice_sizes ~indices_are_sorted", gather),
    function("convert uniform_quantize uniform_dequantize", "@operand * dtype", compose::cast),
    function("reduce", "*@operand computation|applies dimensions", xla::reduce),
    function("dot", "@lhs @rhs * ~precision_config|precision", numpy::matmul),
    function("dot_general", "@lhs @rhs * dot_dimension_numbers? contracting_dims? batching_dims? ~precision_config|precision ~algorithm", dot_general),
    function("batch_norm_inference", "@operand @scale @offset @mean @variance * epsilon feature_index", batch_norm),
    function("add subtract multiply divide power maximum minimum broadcast_add broadcast_subtract broadcast_multiply broadcast_divide broadcast_maximum broadcast_minimum", "@lhs @rhs", compose::elementwise),
    function("abs negate exponential exponential_minus_one log log_plus_one logistic tanh sqrt rsqrt floor ceil round_nearest_even erf erfc square", "@operand * ~result_accuracy", compose::elementwise),
    function("fma", "@a @b @c", multiply_add),
    function("compare", "@lhs @rhs comparison_direction ~compare_type", compare),
    function("and or", "@lhs @rhs * dtype", logical),
    function("select", "@pred @on_true @on_false", compose::select),
    function("clamp", "@min @x @max", compose::clamp),
    function("top_k topk", "@operand * k largest? ~is_stable", common::top_k),
    function("copy", "@operand", common::unchanged),
];

/// Reads `[b, 0, 1, f]`, in which `letters` stand for the batch and the channels.
fn lettered(list: &Value, letters: [&str; 2]) -> Result<Dims> {
    let items = list.list()?;
    let place = |role: usize| {
        let is = |item: &Value| {
            letters.get(role).map_or(item.kind == Kind::Int(role as i64 - 2), |it| item.as_text() == Some(it))
        };
        items.iter().position(is).map(|at| at as i64)
    };
    let axes: Option<Vec<i64>> = (0..items.len().min(64)).map(place).collect();
    let [first, second] = letters;
    let refusal = || error!(Invalid, "this must have `{first}`, `{second}` and each spatial axis from 0, once each");
    axes.ok_or_else(refusal).and_then(|axes| xla::numbered(&axes)).map_err(|error| error.at(list.span))
}

/// Reads the three entries of the raw form that describe one tensor.
fn raw(numbers: &Value, tensor: &str, roles: [&str; 2]) -> Result<Dims> {
    let mut axes = Vec::new();
    for role in roles {
        axes.push(numbers.field(&format!("{tensor}_{role}_dimension")).map_or(Ok(0), Value::int)?);
    }
    axes.extend(numbers.field(&format!("{tensor}_spatial_dimensions")).map_or(Ok(Vec::new()), Value::ints)?);
    xla::numbered(&axes).map_err(|error| error.at(numbers.span))
}

fn convolution(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (inputs, numbers) = ([cx.input(args)?, tensor(cx, args, 1)?], args.value("dimension_numbers")?);
    let dims = match numbers.items() {
        [input, filter, output] => {
            [lettered(input, ["b", "f"])?, lettered(filter, ["o", "i"])?, lettered(output, ["b", "f"])?]
        }
        _ => {
            numbers.fields()?;
            let (image, kernel) = (["batch", "feature"], ["output_feature", "input_feature"]);
            [raw(numbers, "input", image)?, raw(numbers, "kernel", kernel)?, raw(numbers, "output", image)?]
        }
    };
    compose::shaped(cx, inputs[0], "input", dims[0].rank())?;
    cx.give(Op::Conv(xla::convolution(args, dims)?.into()), &inputs)
}

fn dynamic_slice(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut settled, mut starts) = (args.clone(), Vec::new());
    for start in cx.tensors(args.value("start_indices")?)? {
        // The sizes alone decide the shape, but not the numbers.
        starts.push(graph::setting(cx, start, args.span_of("start_indices")));
    }
    if starts.iter().any(|start| start.kind == Kind::Unknown) {
        let input = cx.input(args)?;
        let shape = Some(args.value("slice_sizes")?.extents()?);
        return cx.give(Op::Declared(Type { element: cx.builder.element(input), shape }), &[input]);
    }
    settled.set("start_indices", Kind::List(starts).at(args.span));
    xla::dynamic_slice(cx, &settled)
}

fn iota(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (shape, element) = (args.ints("shape")?, compose::element(args.value("dtype")?)?);
    let axis = axis_index(args.int("iota_dimension", 0)?, shape.len())?;
    cx.spend(usize::try_from(shape[axis]).unwrap_or(usize::MAX))?;
    let mut line = vec![1; shape.len()];
    line[axis] = shape[axis];
    let counting = cx.builder.constant(element, &line, (0..shape[axis]).map(|at| at as f64).collect())?;
    if line == shape {
        Ok(counting.into())
    } else {
        cx.give(Op::Broadcast(args.value("shape")?.extents()?), &[counting])
    }
}

/// `gather` of whole planes along one axis, which is how JAX steps through an axis or resizes it.
fn gather(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, numbers) = (cx.input(args)?, args.value("dimension_numbers")?);
    let list = |name| numbers.field(name).map_or(Ok(Vec::new()), Value::ints);
    let (mut sizes, axis) = (cx.shape(input)?, list("start_index_map")?.first().copied().unwrap_or(-1));
    let others: Vec<i64> = (0..sizes.len() as i64).filter(|&other| other != axis).collect();
    let mut indices = Vec::new();
    for row in args.value("start_indices")?.items() {
        indices.push(Kind::Int(compose::one(row).map_err(|_| error!(Unsupported, "{PLANES}"))?).at(row.span));
    }
    let plain = others.len() < sizes.len() && list("collapsed_slice_dims")? == [axis] && list("offset_dims")? == others;
    ensure!(plain, Unsupported, "{PLANES}");
    sizes[axis as usize] = Some(1);
    ensure!(args.value("slice_sizes")?.extents()? == sizes, Unsupported, "{PLANES}");
    compose::take(cx, input, axis as usize, &Kind::List(indices).at(args.span))
}

const PLANES: &str = "a gather is read only if it takes whole planes along one axis, at constant indices";

fn dot_general(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let none = Kind::List(Vec::new()).at(args.span);
    let numbers = args.get("dot_dimension_numbers").unwrap_or(&none);
    let entry = |name| numbers.field(name).unwrap_or(&none);
    let summed = match args.get("contracting_dims").map(Value::items) {
        Some([left, right]) => [left, right],
        _ => [entry("lhs_contracting_dimensions"), entry("rhs_contracting_dimensions")],
    };
    let batched = args.get("batching_dims").and_then(|both| both.items().first());
    xla::dot_general(cx, args, summed, !batched.unwrap_or(entry("lhs_batching_dimensions")).items().is_empty())
}

fn compare(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let inputs = [cx.input(args)?, tensor(cx, args, 1)?];
    let Some(operator) = compose::comparison(args.choice("comparison_direction", "EQ NE GE GT LE LT")?) else {
        bail!(Internal, "a direction is no comparison");
    };
    cx.give(Op::Binary(operator), &inputs)
}

/// `and` and `or` of comparisons, whose results are 0 and 1.
fn logical(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let inputs = [cx.input(args)?, tensor(cx, args, 1)?];
    ensure!(!compose::element(args.value("dtype")?)?.is_integer(), Unsupported, "operations on bits are not read");
    cx.give(Op::Binary(if args.name.ends_with("and") { Operator::Minimum } else { Operator::Maximum }), &inputs)
}

fn batch_norm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    compose::batch_norm(cx, args, args.int("feature_index", 0)?, 0.0)
}

fn multiply_add(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let [a, b, c] = [cx.input(args)?, tensor(cx, args, 1)?, tensor(cx, args, 2)?];
    let product = cx.apply(Op::Binary(Operator::Multiply), &[a, b])?;
    cx.give(Op::Binary(Operator::Add), &[product, c])
}
