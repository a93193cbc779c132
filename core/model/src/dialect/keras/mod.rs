//! Keras 3, with the numbers of its TensorFlow backend: `keras.layers`, `keras.ops` and `keras.activations`.

mod layers;
mod window;

use stridelab_base::{Result, ensure};

use super::{Arguments, Context, Function, Library, Tensor, common, function};
use crate::program::{Dims, Extent, Framework, Shown};
use crate::syntax::Kind;

const fn library(modules: &'static str, functions: &'static [Function]) -> Library {
    Library { framework: Framework::Keras, modules, functions }
}

pub(super) const LIBRARIES: &[Library] = &[
    library("layers", LAYERS),
    library("keras.ops keras.ops.nn keras.activations K", ACTIVATIONS),
    library("keras.ops keras.ops.nn keras.ops.numpy K", OPS),
    library("keras.random", RANDOM),
    library("keras.ops.image", IMAGE),
];

/// The signature of `Input`.
pub(super) const INPUT: &str =
    "shape|input_shape? batch_size? dtype? ~sparse ~ragged batch_shape|batch_input_shape? ~name";

/// A layer's own settings, then those that every layer takes, then its call.
macro_rules! layer {
    ($names:literal, $($settings:expr),+; $read:expr) => {
        function(
            $names,
            concat!($($settings, " ",)+ "* input_shape? batch_input_shape? batch_size? input_dim? ~name ~dtype ~trainable \
                ~activity_regularizer ~autocast ~weights : @inputs ~training !mask"),
            $read,
        )
    };
}

/// The initialiser, regulariser and constraint of each weight.
macro_rules! weights {
    ($($weight:literal)+) => { concat!($("~", $weight, "_initializer ~", $weight, "_regularizer ~", $weight, "_constraint ",)+) };
}

#[rustfmt::skip]
const LAYERS: &[Function] = &[
    layer!("Conv#D Convolution#D", "filters kernel_size strides? padding? data_format? dilation_rate? groups? activation? use_bias?", weights!("kernel" "bias"), "!lora_rank"; window::conv),
    layer!("BatchNormalization", "axis? ~momentum epsilon? center? scale?", weights!("beta" "gamma"), "~moving_mean_initializer ~moving_variance_initializer ~synchronized"; layers::batch_norm),
    layer!("Activation", "activation"; layers::activation),
    layer!("MaxPooling#D MaxPool#D AveragePooling#D AvgPool#D", "pool_size? strides? padding? data_format?"; window::pool),
    layer!("Dense", "units activation? use_bias?", weights!("kernel" "bias"), "!lora_rank"; layers::dense),
    layer!("Flatten", "data_format?"; layers::flatten),
    layer!("Dropout SpatialDropout#D GaussianDropout AlphaDropout", "rate ~noise_shape ~seed ~data_format"; layers::dropout),
    layer!("ReLU", "max_value? negative_slope? threshold?"; layers::relu),
    layer!("LeakyReLU", "negative_slope|alpha?"; layers::leaky_relu),
    layer!("ELU", "alpha?"; common::unary),
    layer!("PReLU", "~alpha_initializer ~alpha_regularizer ~alpha_constraint shared_axes?"; layers::prelu),
    layer!("Softmax", "axis?"; common::softmax),
    layer!("Add Subtract Multiply Average Maximum Minimum", ""; layers::merge),
    layer!("Concatenate", "axis?"; layers::concatenate),
    layer!("Conv#DTranspose Convolution#DTranspose", "filters kernel_size strides? padding? output_padding? data_format? dilation_rate? activation? use_bias?", weights!("kernel" "bias"); window::conv),
    layer!("DepthwiseConv1D DepthwiseConv2D", "kernel_size strides? padding? depth_multiplier? data_format? dilation_rate? activation? use_bias?", weights!("depthwise" "bias"); window::conv),
    layer!("SeparableConv1D SeparableConv2D SeparableConvolution1D SeparableConvolution2D", "filters kernel_size strides? padding? data_format? dilation_rate? depth_multiplier? activation? use_bias?", weights!("depthwise" "pointwise" "bias"); window::conv),
    layer!("GlobalAveragePooling#D GlobalAvgPool#D GlobalMaxPooling#D GlobalMaxPool#D", "data_format? keepdims?"; window::global_pool),
    layer!("ZeroPadding#D", "padding? data_format?"; window::pad),
    layer!("Cropping#D", "cropping? data_format?"; window::pad),
    layer!("UpSampling#D", "size? data_format? interpolation?"; window::upsample),
    layer!("Resizing", "height width interpolation? !crop_to_aspect_ratio !pad_to_aspect_ratio * data_format? !antialias"; window::upsample),
    layer!("Reshape", "target_shape"; layers::reshape),
    layer!("Permute", "dims"; layers::permute),
    layer!("Rescaling", "scale offset?"; layers::rescale),
    layer!("LayerNormalization", "axis? epsilon? center? scale? !rms_scaling", weights!("beta" "gamma"); layers::layer_norm),
    layer!("GroupNormalization", "groups? axis? epsilon? center? scale?", weights!("beta" "gamma"); layers::layer_norm),
    layer!("Normalization", "axis? mean? variance? !invert"; layers::normalization),
    layer!("AdaptiveAveragePooling#D AdaptiveMaxPooling#D", "output_size data_format?"; window::adaptive_pool),
    layer!("Identity", ""; common::identity),
    layer!("GaussianNoise RandomFlip RandomRotation RandomZoom RandomTranslation RandomContrast RandomBrightness",
        "*~settings ~stddev ~mode ~factor ~height_factor ~width_factor ~fill_mode ~fill_value ~interpolation ~value_range ~seed"; common::identity),
    function("add subtract multiply average maximum minimum", "@inputs * ~name", layers::merge),
    function("concatenate", "@inputs axis? * ~name", layers::concatenate),
];

#[rustfmt::skip]
const ACTIVATIONS: &[Function] = &[
    function("relu", "@x negative_slope|alpha? max_value? threshold?", layers::relu),
    function("relu6 sigmoid tanh silu swish selu mish softplus softsign hard_sigmoid hard_silu hard_swish log_sigmoid exponential", "@x", common::unary),
    function("elu celu", "@x alpha?", common::unary),
    function("leaky_relu", "@x negative_slope?", layers::leaky_relu),
    function("gelu", "@x approximate?", layers::gelu),
    function("softmax log_softmax", "@x axis?", common::softmax),
    function("linear", "@x", common::identity),
];

#[rustfmt::skip]
const OPS: &[Function] = &[
    function("conv depthwise_conv", "@inputs @kernel strides? padding? data_format? dilation_rate?", window::conv),
    function("separable_conv", "@inputs @depthwise_kernel @pointwise_kernel strides? padding? data_format? dilation_rate?", window::conv),
    function("conv_transpose", "@inputs @kernel strides? padding? output_padding? data_format? dilation_rate?", window::conv),
    function("max_pool average_pool", "@inputs pool_size strides? padding? data_format?", window::pool),
    function("pad", "@x pad_width mode? constant_values?", window::pad_any),
    function("add subtract multiply divide maximum minimum power", "@x1 @x2", common::binary),
    function("exp log sqrt rsqrt abs negative erf floor ceil round", "@x", common::unary),
    function("clip", "@x x_min x_max", common::clip),
    function("matmul", "@x1 @x2", common::matmul),
    function("reshape", "@x newshape|shape", common::reshape),
    function("transpose permute_dimensions", "@x axes|pattern?", common::transpose),
    function("flip", "@x axis?", common::flip),
    function("squeeze", "@x axis?", common::squeeze),
    function("expand_dims", "@x axis", common::expand_dims),
    function("concatenate stack", "@xs|x|tensors axis?", layers::concatenate),
    function("mean sum prod max min", "@x axis? keepdims?", common::reduce),
    function("argmax argmin", "@x axis keepdims?", common::arg_extreme),
    function("top_k", "@x k ~sorted", common::top_k),
    function("shape int_shape", "@x", layers::shape),
    function("cast", "@x dtype", common::cast),
    function("zeros ones", "shape dtype?", common::filled),
    function("zeros_like ones_like", "@x dtype?", common::filled),
    function("full", "shape fill_value dtype?", common::filled),
    function("array convert_to_tensor", "@x dtype?", common::array),
    function("arange", "start stop? step? dtype?", common::arange),
];

const IMAGE: &[Function] = &[function(
    "resize",
    "@images size interpolation? !antialias !crop_to_aspect_ratio * data_format?",
    window::upsample,
)];

const RANDOM: &[Function] =
    &[function("normal uniform", "shape ~mean|minval ~stddev|maxval dtype? ~seed", common::random)];

/// The shape, with its batch, that an `Input` or a first layer states.
pub(super) fn stated_input(args: &Arguments) -> Result<Option<Vec<Extent>>> {
    if let Some(whole) = args.any(&["batch_shape", "batch_input_shape"]) {
        return whole.extents().map(Some);
    }
    let Some(each) = args.any(&["shape", "input_shape", "input_dim"]).filter(|it| it.kind != Kind::Opaque) else {
        return Ok(None);
    };
    if matches!(each.kind, Kind::Undefined(_)) && args.get("input_dim").is_none() {
        return Err(each.mismatch("a shape, such as (28, 28, 1)"));
    }
    let batch = args.get("batch_size").map(|size| size.int()).transpose()?;
    Ok(Some([vec![batch], each.extents()?].concat()))
}

fn is_channels_first(args: &Arguments) -> Result<bool> {
    Ok(args.choice("data_format", "channels_last channels_first")? == "channels_first")
}

/// The roles of the axes of `input`, which has as many spatial ones as the layer's name says.
fn dims(cx: &mut Context, args: &Arguments, input: Tensor) -> Result<Dims> {
    let shape = cx.builder.shape_or_rank(input, args.rank().unwrap_or(2) + 2);
    let spatial = args.rank().unwrap_or(shape.len().clamp(3, 5) - 2);
    let (name, rank, shown) = (args.short_name(), spatial + 2, Shown(&shape));
    ensure!(shape.len() == rank, Invalid, "`{name}` takes {rank} axes, the batch among them, but the input is {shown}");
    Ok(if is_channels_first(args)? { Dims::channels_first(spatial) } else { Dims::channels_last(spatial) })
}
