//! ONNX, in its text syntax. An attribute that later opsets made an input has one parameter for both.

mod array;
mod between;
mod same;
mod window;

use stridelab_base::Result;

use super::graph::{CALL, Graph, index, unknown_op};
use super::{Context, Function, common, compose, function, is_among, numpy};
use crate::program::Framework;
use crate::syntax::graph::Operation;
use crate::syntax::{Field, Kind, Source, Value, onnx};

/// `outputs` is the number of results that the node names.
#[rustfmt::skip]
const OPS: &[Function] = &[
    function("Conv", "@X @W @B? * kernel_shape? strides? pads? auto_pad? dilations? group?", window::conv),
    function("ConvTranspose", "@X @W @B? * kernel_shape? strides? pads? auto_pad? dilations? group? output_padding? output_shape?", window::conv),
    function("ConvInteger", "@X @W @x_zero_point? @w_zero_point? * kernel_shape? strides? pads? auto_pad? dilations? group?", window::conv),
    function("QLinearConv", "@X @x_scale @x_zero_point @W @w_scale @w_zero_point @y_scale @y_zero_point @B? * kernel_shape? strides? pads? auto_pad? dilations? group?", array::quantised_conv),
    function("MaxPool", "@X * kernel_shape strides? pads? auto_pad? dilations? ceil_mode? storage_order? ~outputs", window::pool),
    function("AveragePool", "@X * kernel_shape strides? pads? auto_pad? dilations? ceil_mode? count_include_pad?", window::pool),
    function("LpPool", "@X * kernel_shape strides? pads? auto_pad? dilations? ceil_mode? p?", window::pool),
    function("GlobalMaxPool GlobalAveragePool", "@X", window::global_pool),
    function("GlobalLpPool", "@X * p?", window::global_pool),
    function("MaxUnpool", "@X @I output_shape? * kernel_shape strides? pads?", window::max_unpool),
    function("Slice", "@data starts ends axes? steps?", array::slice),
    function("Pad", "@data pads|paddings @constant_value|value? axes? * mode?", array::pad),
    function("Transpose", "@data * perm?", common::transpose),
    function("Reshape", "@data shape * allowzero?", array::reshape),
    function("Flatten", "@input * axis?", array::flatten),
    function("Squeeze", "@data axis|axes?", common::squeeze),
    function("Unsqueeze", "@data axis|axes", numpy::expand_dims),
    function("Concat", "*@inputs axis", common::concat),
    function("Split", "@input split? * axis? num_outputs? ~outputs", array::split),
    function("Tile", "@input multiples", compose::tile),
    function("Expand", "@input shape", array::expand),
    function("Gather", "@data indices * axis?", compose::gather),
    function("Shape", "@data * start? end?", array::shape),
    function("Range", "start limit delta", common::arange),
    function("Constant", "* @value|value_int|value_ints|value_float|value_floats", common::unchanged),
    function("ConstantOfShape", "shape * value?", common::filled),
    function("SpaceToDepth DepthToSpace", "@input * blocksize mode?", array::blocks),
    function("Resize", "@X @roi? scales? sizes? * mode? coordinate_transformation_mode? nearest_mode? cubic_coeff_a? exclude_outside? axes? antialias? keep_aspect_ratio_policy? ~extrapolation_value", array::resize),
    function("Upsample", "@X scales * mode?", array::resize),
    function("Identity", "@input", common::unchanged),
    function("Dropout", "@data ~ratio training_mode? * ~seed ~is_test", between::dropout),
    function("BatchNormalization", "@X @scale @offset @mean @variance * epsilon? ~momentum training_mode? ~spatial ~is_test", between::batch_norm),
    function("Cast", "@input * to ~saturate ~round_mode", array::cast),
    function("CastLike", "@input @target_type * ~saturate", between::cast_like),
    function("QuantizeLinear", "@x @y_scale @zero_point? * axis? block_size? output_dtype? ~saturate", array::quantise),
    function("DequantizeLinear", "@x @x_scale @zero_point? * axis? block_size?", array::quantise),
    function("Gemm", "@A @B @C? * alpha? beta? transA? transB? ~broadcast", array::gemm),
    function("MatMul", "@A @B", numpy::matmul),
    function("Relu Sigmoid Tanh Softplus Softsign HardSwish Mish Exp Log Erf Sqrt Abs Neg Floor Ceil Round Reciprocal", "@X", compose::elementwise),
    function("Elu Celu", "@X * alpha?", common::unary),
    function("Selu", "@X * alpha? gamma?", between::selu),
    function("LeakyRelu", "@X * alpha?", compose::leaky_relu),
    function("HardSigmoid", "@X * alpha? beta?", between::hard_sigmoid),
    function("ThresholdedRelu", "@X * alpha?", between::thresholded_relu),
    function("Gelu", "@X * approximate?", between::gelu),
    function("Clip", "@x @min? @max?", compose::clamp),
    function("Add Sub Mul Div Pow PRelu Less LessOrEqual Greater GreaterOrEqual Equal", "@A @B", compose::elementwise),
    function("Sum Mean Max Min", "*@inputs", compose::variadic),
    function("Where", "@condition @X @Y", compose::select),
    function("Softmax LogSoftmax", "@input * axis?", common::softmax),
    function("ReduceMean ReduceSum ReduceProd ReduceMax ReduceMin ReduceL2", "@data axes? * keepdims? noop_with_empty_axes?", |cx, args| array::reduce(cx, args, common::reduce)),
    function("ArgMax ArgMin", "@data * axis? keepdims? select_last_index?", |cx, args| array::reduce(cx, args, common::arg_extreme)),
    function("TopK", "@X k * axis? largest? ~sorted", between::top_k),
];

/// The ops that meant something else before an opset, each with that opset.
const EARLIER: &[(i64, Function)] = &[
    (13, function("Softmax LogSoftmax", "@input * axis?", array::flat_softmax)),
    (11, function("Resize", "@X scales * mode?", array::resize)),
];

/// The names in [`OPS`] without their readers, which a page downloads only once a text is recognised.
const NAMES: [&str; OPS.len()] = {
    let (mut names, mut at) = ([""; OPS.len()], 0);
    while at < OPS.len() {
        names[at] = OPS[at].names;
        at += 1;
    }
    names
};

/// Whether `text` is an ONNX model, a graph, or nodes with attributes.
pub fn recognise(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', '/']));
    let first = lines.clone().next().unwrap_or_default();
    let header = first.starts_with('<') && text.contains("opset_import");
    let (name, rest) = first.split_once('(').unwrap_or_default();
    let named = name.trim_end().bytes().all(|byte| byte.is_ascii_graphic() && byte != b'=') && !name.is_empty();
    let typed = |rest: &str| rest.trim_start().trim_start_matches(char::is_alphanumeric).starts_with('[');
    let graph = named
        && (rest.is_empty() || typed(rest))
        && text.split("=>").skip(1).any(|it| it.trim_start().starts_with('('));
    let node = |line: &str| {
        let (_, call) = line.split_once('=').unwrap_or_default();
        let (name, rest) = call.trim_start().split_at(call.trim_start().find(['<', ' ', '(']).unwrap_or(0));
        let attribute = rest
            .trim_start()
            .strip_prefix('<')
            .map(|it| it.trim_start_matches(|c: char| c.is_alphanumeric() || "_ ".contains(c)));
        name.starts_with(char::is_uppercase)
            && attribute.is_some_and(|it| it.starts_with([':', '=']))
            && line.contains('>')
    };
    // A node without attributes is also a line of Python, but for the space before its inputs.
    let bare = first.split_once("= ").and_then(|(_, call)| call.split_once(" ("));
    let bare = bare
        .is_some_and(|(op, inputs)| inputs.starts_with(char::is_alphabetic) && NAMES.iter().any(|it| is_among(op, it)));
    header || graph || bare || (text.contains('<') && lines.any(node))
}

/// Reads an ONNX text.
pub fn read(source: &Source, cx: &mut Context) -> Result<Vec<Value>> {
    cx.builder.set_framework(Framework::Onnx);
    let onnx::Model { opset, mut graph, mut functions } = onnx::parse(source)?;
    let places = index(&functions);
    for op in functions.iter_mut().flat_map(|it| &mut it.regions).chain([&mut graph]).flat_map(|it| &mut it.operations)
    {
        if let Some(name) = op.name.strip_prefix("ai.onnx.") {
            op.name = name.into();
        } else if op.name.contains('.') && places.contains_key(op.short_name()) {
            (op.label, op.name) = (Some(op.short_name().into()), CALL.into());
        } else if matches!(&*op.name, "MaxPool" | "Split") {
            let count = op.outputs.iter().rposition(|(name, _)| !name.text.is_empty()).map_or(0, |last| last + 1);
            op.attributes.push(Field::named("outputs", op.callee, Kind::Int(count as i64).at(op.callee)));
        }
        if !matches!(&*op.name, "" | "Constant") {
            op.literal = None;
        }
    }
    let lookup = |op: &Operation| {
        let applies = |(since, function): &&(i64, Function)| {
            opset.is_some_and(|it| it < *since) && is_among(&op.name, function.names)
        };
        let function =
            EARLIER.iter().find(applies).map(|(_, function)| function).or_else(|| Function::find(OPS, &op.name));
        function.map(|function| (function, None)).ok_or_else(|| unknown_op(op, &op.name, &[OPS]))
    };
    let closed = graph.operations.last().is_some_and(Operation::returns);
    Graph { functions: &functions, places: &places, lookup: &lookup, closed }.read(cx, &graph)
}
