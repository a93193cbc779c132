//! The `tfl` MLIR dialect. An op that is TensorFlow's own under another spelling is read as that.

use stridelab_base::window::{Padding, Window};
use stridelab_base::{Result, bail, ensure};

use crate::dialect::common;
use crate::dialect::compose::{self, shaped, tensor, with_number};
use crate::dialect::tensorflow::{raw, window};
use crate::dialect::{Arguments, Context, Function, Reader, Tensor, function};
use crate::program::{self, Conv, Dims, Divisor, Edge, Element, Fill, Groups, Op, Operator, Pool, Reduction, Size};
use crate::syntax::Value;

/// The ops that TensorFlow has not, or has with other attributes.
#[rustfmt::skip]
pub const OPS: &[Function] = &[
    function("conv_2d", "@input @filter @bias? * stride_h stride_w padding dilation_h_factor? dilation_w_factor? fused_activation_function? ~quantized_bias_type", conv),
    function("depthwise_conv_2d", "@input @filter @bias? * stride_h stride_w padding dilation_h_factor? dilation_w_factor? fused_activation_function? ~depth_multiplier", conv),
    function("conv_3d", "@input @filter @bias? * stride_d stride_h stride_w padding dilation_d_factor? dilation_h_factor? dilation_w_factor? fused_activation_function?", conv),
    function("transpose_conv", "output_shape @filter @input @bias? * stride_h stride_w padding fused_activation_function? ~quantized_bias_type", conv),
    function("conv_3d_transpose", "output_shape @filter @input @bias? * stride_d stride_h stride_w padding dilation_d_factor? dilation_h_factor? dilation_w_factor? fused_activation_function?", conv),
    function("max_pool_2d average_pool_2d l2_pool_2d", "@input * filter_height filter_width stride_h stride_w padding fused_activation_function?", pool),
    function("fully_connected", "@input @filter @bias? * fused_activation_function? keep_num_dims? weights_format? ~asymmetric_quantize_inputs", fully_connected),
    function("dilate", "@input dilations @padding_value", dilate),
    function("add sub mul div", "@lhs @rhs fused_activation_function? ~pot_scale_int16", |cx, args| fused(cx, args, compose::elementwise)),
    function("concatenation", "*@values axis fused_activation_function?", |cx, args| fused(cx, args, common::concat)),
    function("relu_n1_to_1", "@x", |cx, args| common::map(cx, args, program::Function::Clamp(-1.0, 1.0))),
    function("relu_0_to_1", "@x", |cx, args| common::map(cx, args, program::Function::Clamp(0.0, 1.0))),
    function("gelu", "@input approximate?", |cx, args| compose::gelu(cx, args, false)),
    function("softmax", "@input beta?", softmax),
    function("reduce_max reduce_min reduce_prod", "@input axes keepdims|keep_dims?", common::reduce),
    function("cast quantize dequantize", "@input dtype ~qtype ~volatile", compose::cast),
];

/// What reads the op called `name`.
pub fn find(name: &str) -> Option<&'static Function> {
    let spells =
        |theirs: &str| theirs.bytes().map(|it| it.to_ascii_lowercase()).eq(name.bytes().filter(|&it| it != b'_'));
    Function::find(OPS, name).or_else(|| raw::OPS.iter().find(|function| function.names.split(' ').any(spells)))
}

fn activate(cx: &mut Context, args: &Arguments, output: Tensor) -> Result<Value> {
    let function = match args.choice("fused_activation_function", "NONE RELU RELU6 RELU_N1_TO_1 TANH SIGN_BIT")? {
        "NONE" => return Ok(output.into()),
        "RELU_N1_TO_1" => Some(program::Function::Clamp(-1.0, 1.0)),
        name => common::named_function(name),
    };
    let Some(function) = function else { bail!(Unsupported, "the activation SIGN_BIT is not read") };
    cx.give(Op::Unary(function), &[output])
}

fn fused(cx: &mut Context, args: &Arguments, read: Reader) -> Result<Value> {
    let output = read(cx, args).and_then(|output| cx.tensor(&output))?;
    activate(cx, args, output)
}

/// The windows of the last `count` of depth, height and width.
fn windows(args: &Arguments, count: usize) -> Result<Vec<Window>> {
    const NAMES: [[&str; 3]; 3] = [
        ["filter_depth", "stride_d", "dilation_d_factor"],
        ["filter_height", "stride_h", "dilation_h_factor"],
        ["filter_width", "stride_w", "dilation_w_factor"],
    ];
    let padding = if args.choice("padding", "SAME VALID")? == "SAME" { Padding::SameUpper } else { Padding::VALID };
    let window = |&[taps, stride, dilation]: &[&str; 3]| {
        Ok(Window {
            stride: args.int(stride, 1)?,
            dilation: args.int(dilation, 1)?,
            padding,
            ..Window::new(args.int(taps, 0)?)
        })
    };
    NAMES[3 - count..].iter().map(window).collect()
}

fn conv(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, filter) = (cx.tensor(args.value("input")?)?, cx.tensor(args.value("filter")?)?);
    let inputs: Vec<Tensor> = [input, filter].into_iter().chain(cx.optional(args, "bias")?).collect();
    let (count, sizes) = (args.rank().unwrap_or(2), args.get("output_shape"));
    let depthwise = args.name.contains("depthwise");
    let kernel = match (count, sizes) {
        (3, None) => Dims::spatial_first(3),
        (3, Some(_)) => Dims::spatial_first(3).swapped(),
        _ if depthwise => Dims::channels_last(2).swapped(),
        _ => Dims::channels_last(2),
    };
    let mut conv = Conv::new(Dims::channels_last(count), kernel, windows(args, count)?);
    let output = if let Some(sizes) = sizes {
        window::undo(cx, conv, &inputs, sizes, false)?
    } else {
        let (shape, taps) = (shaped(cx, input, "input", count + 2)?, shaped(cx, filter, "filter", count + 2)?);
        let each = conv.filter.channels_of(&taps);
        ensure!(!depthwise || each.unwrap_or(1) == 1, Invalid, "a depthwise filter's first extent must be 1");
        conv.groups = if depthwise { Groups::Depthwise } else { window::groups(shape[count + 1], each)? };
        window::slide(cx, Op::Conv(conv.into()), &inputs)?
    };
    activate(cx, args, output)
}

/// The L2 pool here is the root of the mean square, and not of the sum.
fn pool(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut output, rooted) = (cx.input(args)?, args.name.contains("l2_"));
    shaped(cx, output, "input", 4)?;
    if cx.builder.element(output) == Element::Int32 {
        compose::refuse_whole_numbers(cx, args, output)?;
    }
    let reduction =
        if args.name.contains("max") { Reduction::MaxOfNumbers } else { Reduction::Average(Divisor::Inputs) };
    if rooted {
        output = cx.apply(Op::Binary(Operator::Multiply), &[output, output])?;
    }
    output = window::slide(cx, Op::Pool(Pool::new(Dims::channels_last(2), windows(args, 2)?, reduction)), &[output])?;
    if rooted {
        output = cx.apply(Op::Unary(program::Function::Sqrt), &[output])?;
    }
    activate(cx, args, output)
}

fn fully_connected(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut input, filter) = (cx.input(args)?, tensor(cx, args, 1)?);
    let plain = args.choice("weights_format", "DEFAULT SHUFFLED4x16INT8")? == "DEFAULT";
    ensure!(plain, Unsupported, "shuffled weights are not read");
    let (features, shape) = (shaped(cx, filter, "filter", 2)?[1], cx.builder.shape_or_rank(input, 2));
    if !args.flag("keep_num_dims", false)? && shape.get(1..) != Some(&[features]) {
        input = cx.apply(Op::Reshape(vec![Size::Rest, Size::Is(features)]), &[input])?;
    }
    let inputs: Vec<Tensor> = [input, filter].into_iter().chain(cx.optional(args, "bias")?).collect();
    let output = cx.apply(Op::Dense { transposed: true }, &inputs)?;
    activate(cx, args, output)
}

fn dilate(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (inputs, mut edges) = ([cx.input(args)?, tensor(cx, args, 1)?], Vec::new());
    shaped(cx, inputs[0], "input", args.value("dilations")?.items().len())?;
    for dilation in args.ints("dilations")? {
        ensure!(dilation > 0, Invalid, "a dilation must be at least 1, but is {dilation}");
        edges.push(Edge { interior: dilation - 1, ..Edge::default() });
    }
    cx.give(Op::Pad(edges, Fill::Constant), &inputs)
}

fn softmax(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, beta) = (cx.input(args)?, args.float("beta", 1.0)?);
    let scaled = if beta == 1.0 { input } else { with_number(cx, Operator::Multiply, input, beta)? };
    cx.give(Op::Softmax { axis: -1, log: false }, &[scaled])
}
