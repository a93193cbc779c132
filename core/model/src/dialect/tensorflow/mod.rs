//! TensorFlow. Its Python functions, here, and its [`raw`] ops share one reader for each operation.

mod array;
pub mod raw;
pub mod window;

use stridelab_base::Result;

use super::{Arguments, Context, Function, Library, common, compose, function};
use crate::program::{Framework, Op, Operator, Role};
use crate::syntax::Value;

const fn library(modules: &'static str, functions: &'static [Function]) -> Library {
    Library { framework: Framework::TensorFlow, modules, functions }
}

/// TensorFlow's Python modules.
pub const LIBRARIES: &[Library] = &[
    library("tf.nn tf.compat.v1.nn", NN),
    library("tf tf.math tf.linalg tf.nn tf.compat.v1 tf.compat.v1.nn", GENERAL),
    library("tf.raw_ops", raw::OPS),
    library("tf.image tf.compat.v1.image", IMAGE),
    library("tf.random", RANDOM),
    library("tfa.layers", ADDONS),
    library(".", METHODS),
];

#[rustfmt::skip]
const NN: &[Function] = &[
    function("conv#d", "@input|value @filters|filter strides|stride padding data_format? dilations? ~name ~use_cudnn_on_gpu", window::conv),
    function("convolution", "@input @filters|filter strides? padding? data_format? dilations|dilation_rate? ~name", window::conv),
    function("atrous_conv2d", "@value @filters rate padding ~name", window::conv),
    function("depthwise_conv2d depthwise_conv2d_native", "@input @filter strides padding data_format? dilations|rate? ~name", window::conv),
    function("separable_conv2d", "@input @depthwise_filter @pointwise_filter strides padding data_format? dilations|rate? ~name", window::conv),
    function("conv#d_transpose conv_transpose", "@input|value @filters|filter output_shape strides|stride padding? data_format? dilations? ~name", window::conv_transpose),
    function("atrous_conv2d_transpose", "@input|value @filters output_shape rate padding ~name", window::conv_transpose),
    function("depthwise_conv2d_backprop_input", "input_sizes @filter @out_backprop strides padding data_format? dilations? ~name", window::conv_transpose),
    function("max_pool max_pool#d avg_pool avg_pool#d", "@input|value ksize strides padding data_format? ~name", window::pool),
    function("max_pool_with_argmax", "@input ksize strides padding data_format? ~output_dtype|Targmax include_batch_in_index? ~name", window::pool),
    function("pool", "@input window_shape pooling_type strides? padding? data_format? dilations|dilation_rate? ~name", window::pool),
    function("bias_add", "@value @bias data_format? ~name", array::bias_add),
    function("batch_normalization", "@x @mean @variance @offset @scale epsilon|variance_epsilon ~name", array::batch_normalization),
    function("fused_batch_norm", "@x @scale @offset @mean @variance epsilon? data_format? is_training? ~name", array::fused_batch_norm),
    function("dropout", "@x ~rate|keep_prob ~noise_shape ~seed ~name", common::identity),
    function("relu relu6 elu selu", "@features ~name", common::unary),
    function("silu swish", "@features beta?", silu),
    function("leaky_relu", "@features alpha? ~name", compose::leaky_relu),
    function("gelu", "@features approximate? ~name", |cx, args| compose::gelu(cx, args, false)),
];

#[rustfmt::skip]
const GENERAL: &[Function] = &[
    function("strided_slice", "@input_ begin end strides? begin_mask? end_mask? ellipsis_mask? new_axis_mask? shrink_axis_mask? ~var ~name", array::strided_slice),
    function("slice", "@input_ begin size ~name", array::slice),
    function("pad", "@tensor paddings mode? @constant_values? ~name", array::pad),
    function("space_to_depth depth_to_space", "@input block_size data_format? ~name", window::blocks),
    function("space_to_batch space_to_batch_nd", "@input block_shape paddings ~name", array::batch_blocks),
    function("batch_to_space batch_to_space_nd", "@input block_shape crops ~name", array::batch_blocks),
    function("transpose", "@a perm? ~conjugate ~name", common::transpose),
    function("reverse", "@tensor axis ~name", common::flip),
    function("reshape", "@tensor shape ~name", common::reshape),
    function("squeeze", "@input axis? ~name", array::squeeze),
    function("expand_dims", "@input axis ~name", common::expand_dims),
    function("concat", "@values axis ~name", common::concat),
    function("stack", "@values axis? ~name", common::concat),
    function("split", "@value sizes|num_or_size_splits axis? ~num ~name", array::split),
    function("tile", "@input multiples ~name", compose::tile),
    function("repeat", "@input repeats axis? ~name", compose::repeat_cells),
    function("broadcast_to", "@input shape ~name", compose::broadcast_to),
    function("gather", "@params indices ~validate_indices axis? batch_dims? ~name", compose::gather),
    function("shape", "@input ~out_type ~name", array::shape),
    function("identity stop_gradient", "@input ~name", common::unchanged),
    function("cast", "@x dtype ~name", common::cast),
    function("matmul", "@a @b transpose_a? transpose_b? * ~name", array::matmul),
    function("sigmoid tanh softplus softsign log_sigmoid exp log log1p expm1 erf erfc sqrt rsqrt abs negative floor ceil round square reciprocal", "@x|features ~name", compose::elementwise),
    function("add subtract multiply divide truediv pow maximum minimum", "@x @y ~name", common::binary),
    function("less less_equal greater greater_equal equal not_equal", "@x @y ~name", compose::elementwise),
    function("add_n", "@inputs ~name", compose::variadic),
    function("where", "@condition @x @y ~name", compose::select),
    function("clip_by_value", "@t clip_value_min clip_value_max ~name", common::clip),
    function("softmax log_softmax", "@logits axis? ~name", common::softmax),
    function("reduce_mean reduce_sum reduce_prod reduce_max reduce_min", "@input_tensor axis? keepdims|keep_dims? ~name", common::reduce),
    function("top_k", "@input k? ~sorted ~index_type ~name", common::top_k),
    function("argmax argmin", "@input axis|dimension? ~output_type ~name", arg_extreme),
    function("constant", "@value dtype? shape? ~name", common::array),
    function("convert_to_tensor", "@value dtype? * ~name", common::array),
    function("Variable", "@initial_value ~trainable * dtype? ~name", common::array),
    function("zeros ones", "shape dtype? ~name", common::filled),
    function("zeros_like ones_like", "@input dtype? ~name", common::filled),
    function("fill", "shape|dims value ~name", common::filled),
    function("range", "start limit? delta? dtype? ~name", common::arange),
    function("get_variable", "~name shape dtype? ~initializer ~regularizer ~trainable", placeholder),
    function("placeholder", "dtype shape? ~name", placeholder),
    function("random_normal truncated_normal random_uniform", NOISE, common::random),
];

const NOISE: &str = "shape ~mean|minval ~stddev|maxval dtype? ~seed ~name";

const RANDOM: &[Function] = &[function("normal truncated_normal uniform", NOISE, common::random)];

#[rustfmt::skip]
const IMAGE: &[Function] = &[
    function("extract_patches", "@images sizes strides rates padding ~name", window::patches),
    function("resize", "@images size method? preserve_aspect_ratio? antialias? ~name", array::resize),
    function("resize_bilinear resize_nearest_neighbor", "@images size align_corners? ~name half_pixel_centers?", array::resize),
];

const ADDONS: &[Function] =
    &[function("MaxUnpooling2D", "pool_size? strides? padding? ~name : @updates @mask", window::max_unpool)];

const METHODS: &[Function] = &[function("numpy", "@self", common::unchanged)];

/// x × sigmoid(β x).
fn silu(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, beta) = (cx.input(args)?, args.float("beta", 1.0)?);
    if beta == 1.0 {
        return common::unary(cx, args);
    }
    let scaled = compose::with_number(cx, Operator::Multiply, input, beta)?;
    let gate = cx.apply(Op::Unary(crate::program::Function::Sigmoid), &[scaled])?;
    cx.give(Op::Binary(Operator::Multiply), &[input, gate])
}

/// `argmax`, which is along the first axis by default.
fn arg_extreme(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    Ok(common::extreme(cx, args, input, Some(args.int("axis", 0)?))?.swap_remove(1))
}

fn placeholder(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let shape = args.get("shape").map(Value::extents).transpose()?;
    let name = args.get("name").and_then(Value::as_text).unwrap_or("input");
    cx.builder.operand(name, Role::Named, common::dtype(args)?, shape, args.span).map(Value::from)
}
