//! PyTorch: `torch.nn`, `torch.nn.functional`, `torch` and a tensor's methods.
//!
//! A layer and its function share one reader, which takes the weights from the layer where the call has none.

mod array;
mod conv;
mod layers;
mod pad;
mod pool;

use stridelab_base::{Result, ensure, error};

use super::{Arguments, Context, Function, Library, Tensor, common, compose, function};
use crate::program::{Dims, Extent, Framework, Shown};
use crate::syntax::{Kind, Value};
pub(super) use conv::has_bias;

const fn library(modules: &'static str, functions: &'static [Function]) -> Library {
    Library { framework: Framework::PyTorch, modules, functions }
}

pub(super) const LIBRARIES: &[Library] = &[
    library("nn", LAYERS),
    library("F torch", FUNCTIONS),
    library("F", FUNCTIONAL),
    library("F torch .", ELEMENTWISE),
    library("torch .", ARRAYS),
    library("torch", MAKERS),
    library(".", METHODS),
];

#[rustfmt::skip]
const LAYERS: &[Function] = &[
    function("Conv#d", "in_channels out_channels kernel_size stride? padding? dilation? groups? bias? padding_mode? ~device ~dtype : @input", conv::layer),
    function("ReLU ReLU6 SELU SiLU Mish Hardswish Hardsigmoid", "inplace? : @input", common::unary),
    function("BatchNorm#d SyncBatchNorm", "num_features eps? ~momentum affine? track_running_stats? ~device ~dtype * bias? : @input", layers::batch_norm),
    function("MaxPool#d", "kernel_size stride? padding? dilation? return_indices? ceil_mode? : @input", pool::max),
    function("Linear", "in_features out_features bias? ~device ~dtype : @input", layers::linear),
    function("AvgPool1d", "kernel_size stride? padding? ceil_mode? count_include_pad? : @input", pool::average),
    function("AvgPool#d", "kernel_size stride? padding? ceil_mode? count_include_pad? divisor_override? : @input", pool::average),
    function("ConvTranspose#d", "in_channels out_channels kernel_size stride? padding? output_padding? groups? bias? dilation? padding_mode? ~device ~dtype : @input output_size?", conv::layer),
    function("Dropout Dropout#d AlphaDropout FeatureAlphaDropout", "p? ~inplace : @input", layers::dropout),
    function("Flatten", "start_dim? end_dim? : @input", array::flatten),
    function("Unflatten", "dim unflattened_size : @input", array::unflatten),
    function("AdaptiveAvgPool#d", "output_size : @input", pool::adaptive),
    function("AdaptiveMaxPool#d", "output_size return_indices? : @input", pool::adaptive),
    function("LPPool#d", "norm_type kernel_size stride? ceil_mode? : @input", pool::norm),
    function("MaxUnpool#d", "kernel_size stride? padding? : @input @indices output_size?", pool::unpool),
    function("Sigmoid Tanh Softsign LogSigmoid", ": @input", common::unary),
    function("LeakyReLU", "negative_slope? inplace? : @input", layers::activation),
    function("ELU CELU", "alpha? inplace? : @input", common::unary),
    function("GELU", "approximate? : @input", layers::activation),
    function("Hardtanh", "min_val? max_val? inplace? : @input", layers::activation),
    function("Softplus", "beta? threshold? : @input", layers::softplus),
    function("Threshold", "threshold value inplace? : @input", layers::activation),
    function("PReLU", "num_parameters? ~init ~device ~dtype : @input", layers::prelu),
    function("Softmax LogSoftmax", "dim? : @input", layers::softmax),
    function("Softmax2d", ": @input", layers::softmax),
    function("Identity", "*~args : @input", common::identity),
    function("Upsample", "size? scale_factor? mode? align_corners? recompute_scale_factor? : @input", layers::interpolate),
    function("UpsamplingNearest2d UpsamplingBilinear2d", "size? scale_factor? * mode? : @input", layers::interpolate),
    function("PixelShuffle", "upscale_factor : @input", array::pixel_shuffle),
    function("PixelUnshuffle", "downscale_factor : @input", array::pixel_shuffle),
    function("ChannelShuffle", "groups : @input", array::channel_shuffle),
    function("ZeroPad#d ReflectionPad#d ReplicationPad#d CircularPad#d", "padding : @input", pad::layer),
    function("ConstantPad#d", "padding value : @input", pad::layer),
    function("Unfold", "kernel_size dilation? padding? stride? : @input", pool::unfold),
    function("GroupNorm", "num_groups num_channels eps? affine? ~device ~dtype * bias? : @input", layers::group_norm),
    function("InstanceNorm#d", "num_features eps? ~momentum affine? track_running_stats? ~device ~dtype * bias? : @input", layers::batch_norm),
    function("LayerNorm", "normalized_shape eps? elementwise_affine? bias? ~device ~dtype : @input", layers::layer_norm),
    function("LocalResponseNorm", "size alpha? beta? k? : @input", layers::local_response_norm),
    function("LazyConv#d", "out_channels kernel_size stride? padding? dilation? groups? bias? padding_mode? ~device ~dtype : @input", conv::layer),
    function("LazyConvTranspose#d", "out_channels kernel_size stride? padding? output_padding? groups? bias? dilation? padding_mode? ~device ~dtype : @input output_size?", conv::layer),
    function("LazyLinear", "out_features bias? ~device ~dtype : @input", layers::linear),
    function("LazyBatchNorm#d", "eps? ~momentum affine? track_running_stats? ~device ~dtype : @input", layers::batch_norm),
    function("Parameter", "@data ~requires_grad", common::unchanged),
];

#[rustfmt::skip]
const FUNCTIONS: &[Function] = &[
    function("conv#d", "@input @weight @bias? stride? padding? dilation? groups?", conv::function),
    function("conv_transpose#d", "@input @weight @bias? stride? padding? output_padding? groups? dilation?", conv::function),
    function("max_pool#d max_pool#d_with_indices", "@input kernel_size stride? padding? dilation? ceil_mode? return_indices?", pool::max),
    function("avg_pool1d", "@input kernel_size stride? padding? ceil_mode? count_include_pad?", pool::average),
    function("pixel_shuffle", "@input upscale_factor", array::pixel_shuffle),
    function("pixel_unshuffle", "@input downscale_factor", array::pixel_shuffle),
    function("channel_shuffle", "@input groups", array::channel_shuffle),
    function("prelu", "@input @weight", layers::prelu),
];

#[rustfmt::skip]
const FUNCTIONAL: &[Function] = &[
    function("relu6 selu silu mish hardswish hardsigmoid", "@input inplace?", common::unary),
    function("avg_pool#d", "@input kernel_size stride? padding? ceil_mode? count_include_pad? divisor_override?", pool::average),
    function("adaptive_avg_pool#d", "@input output_size", pool::adaptive),
    function("adaptive_max_pool#d", "@input output_size return_indices?", pool::adaptive),
    function("lp_pool#d", "@input norm_type kernel_size stride? ceil_mode?", pool::norm),
    function("max_unpool#d", "@input @indices kernel_size stride? padding? output_size?", pool::unpool),
    function("pad", "@input pad mode? value?", pad::function),
    function("unfold", "@input kernel_size dilation? padding? stride?", pool::unfold),
    function("linear", "@input @weight @bias?", layers::linear),
    function("dropout dropout#d alpha_dropout", "@input p? training? ~inplace", layers::dropout),
    function("batch_norm", "@input @running_mean @running_var @weight? @bias? training? ~momentum eps?", layers::functional_batch_norm),
    function("layer_norm", "@input normalized_shape @weight? @bias? eps?", layers::layer_norm),
    function("local_response_norm", "@input size alpha? beta? k?", layers::local_response_norm),
    function("normalize", "@input p? dim? eps?", layers::normalize),
    function("interpolate upsample", "@input size? scale_factor? mode? align_corners? recompute_scale_factor? antialias?", layers::interpolate),
    function("upsample_nearest upsample_bilinear", "@input size? scale_factor?", layers::interpolate),
    function("leaky_relu leaky_relu_", "@input negative_slope? inplace?", layers::activation),
    function("elu elu_ celu", "@input alpha? inplace?", common::unary),
    function("gelu", "@input approximate?", layers::activation),
    function("hardtanh", "@input min_val? max_val? inplace?", layers::activation),
    function("softplus", "@input beta? threshold?", layers::softplus),
    function("threshold", "@input threshold value inplace?", layers::activation),
    function("softsign logsigmoid", "@input", common::unary),
];

#[rustfmt::skip]
const ELEMENTWISE: &[Function] = &[
    function("relu", "@input inplace?", common::unary),
    function("sigmoid tanh relu_ sigmoid_ tanh_", "@input", common::unary),
    function("softmax log_softmax", "@input dim|axis? * ~_stacklevel !dtype", layers::softmax),
];

#[rustfmt::skip]
const ARRAYS: &[Function] = &[
    function("flatten", "@input start_dim? end_dim?", array::flatten),
    function("unflatten", "@input dim sizes", array::unflatten),
    function("reshape", "@input *shape", common::reshape),
    function("permute", "@input *dims", common::transpose),
    function("flip", "@input *dims", common::flip),
    function("transpose swapaxes", "@input dim0|axis0 dim1|axis1", array::transpose),
    function("t", "@input", common::transpose),
    function("squeeze", "@input dim|axis?", common::squeeze),
    function("unsqueeze unsqueeze_", "@input dim|axis", common::expand_dims),
    function("add sub subtract mul multiply div divide pow maximum minimum add_ sub_ mul_ div_", "@input @other|exponent * !alpha !rounding_mode !out", common::binary),
    function("exp log sqrt rsqrt abs neg erf floor ceil round", "@input", common::unary),
    function("clamp clip clamp_", "@input min? max?", common::clip),
    function("matmul mm", "@input @other|mat2", common::matmul),
    function("mean sum prod amax amin", "@input dim|axis? keepdim|keepdims? * !dtype !out", common::reduce),
    function("max min", "@input dim|axis? keepdim|keepdims?", array::extreme),
    function("argmax argmin", "@input dim|axis? keepdim|keepdims?", common::arg_extreme),
    function("topk", "@input k dim? largest? ~sorted", common::top_k),
    function("chunk", "@input chunks dim?", array::split),
    function("split", "@input split_size_or_sections|split_size dim?", array::split),
    function("repeat_interleave", "@input repeats axis|dim?", compose::repeat_cells),
    function("movedim moveaxis", "@input source destination", array::move_axis),
    function("std var", "@input dim|axis? unbiased|correction? keepdim?", layers::variance),
    function("narrow", "@input dim start length", array::narrow),
    function("square reciprocal", "@input", compose::elementwise),
    function("clone", "@input * ~memory_format", common::identity),
    function("numel", "@input", array::measure),
];

#[rustfmt::skip]
const MAKERS: &[Function] = &[
    function("randn rand empty", "*size dtype? ~device ~requires_grad ~generator", common::random),
    function("cat concat concatenate stack", "@tensors dim|axis? * !out", common::concat),
    function("where", "@condition @input @other", compose::select),
    function("zeros ones", "*size dtype? ~device ~requires_grad", common::filled),
    function("full", "size fill_value * dtype? ~device ~requires_grad", common::filled),
    function("zeros_like ones_like", "@input * dtype? ~device ~requires_grad", common::filled),
    function("randn_like rand_like empty_like", "@input * dtype? ~device ~requires_grad", array::random_like),
    function("randint", "~low ~high size? * dtype? ~device ~generator", array::random_whole),
    function("tensor as_tensor from_numpy", "@data dtype? ~device ~requires_grad", common::array),
    function("Tensor FloatTensor", "*@data", array::float_tensor),
    function("arange", "start? end? step? * dtype? ~device ~requires_grad", common::arange),
];

#[rustfmt::skip]
const METHODS: &[Function] = &[
    function("view", "@input *size", common::reshape),
    function("size", "@input dim?", array::measure),
    function("dim", "@input", array::measure),
    function("contiguous detach cpu cuda numpy requires_grad_", "@input *~args ~device ~memory_format ~non_blocking", common::unchanged),
    function("to type", "@input *args dtype? ~device ~non_blocking ~memory_format", array::to),
    function("float long int double half", "@input", array::to),
    function("view_as reshape_as expand_as", "@input @other", array::like),
    function("expand", "@input *size", array::expand),
    function("repeat", "@input *sizes", array::repeat),
    function("unfold", "@input dimension size step", pool::unfold_axis),
];

/// A layer's setting, as its attribute has it. A convolution keeps one for each axis, defaults included.
pub(super) fn setting(layer: &Arguments, name: &str) -> Kind {
    let default = match name {
        _ if !layer.name.starts_with("nn.Conv") => Kind::Opaque,
        "stride" | "dilation" | "groups" => Kind::Int(1),
        "padding" | "output_padding" => Kind::Int(0),
        _ => Kind::Opaque,
    };
    match layer.get(name).map_or(default, |value| value.kind.clone()) {
        number @ Kind::Int(_) if layer.name.starts_with("nn.Conv") && !name.ends_with('s') => {
            Kind::List(vec![number.at(layer.span); rank(layer)])
        }
        other => other,
    }
}

/// The shape of the weight or the bias of a convolution or a dense layer that states its input's size.
pub(super) fn weight_shape(layer: &Arguments, bias: bool) -> Result<Option<Vec<Extent>>> {
    let Some(inputs) = layer.any(&["in_channels", "in_features"]).map(Value::int).transpose()? else { return Ok(None) };
    let outputs = layer.any(&["out_channels", "out_features"]).map(Value::int).transpose()?;
    Ok(Some(match layer.rank() {
        _ if bias => vec![outputs],
        Some(_) => conv::filter_shape(layer, Some(inputs))?,
        None => vec![outputs, Some(inputs)],
    }))
}

/// The number of spatial axes that the function's name states.
fn rank(args: &Arguments) -> usize {
    args.rank().unwrap_or(2)
}

/// The roles of the axes of `input`, which may lack a batch.
fn dims(cx: &mut Context, args: &Arguments, input: Tensor) -> Result<Dims> {
    let spatial = rank(args);
    let (shape, batched) = (cx.builder.shape_or_rank(input, spatial + 2), Dims::channels_first(spatial));
    if shape.len() == spatial + 1 {
        return Ok(batched.unbatched());
    }
    let (name, shown) = (args.short_name(), Shown(&shape));
    ensure!(
        shape.len() == spatial + 2,
        Invalid,
        "`{name}` takes {} or {} axes, but the input is {shown}",
        spatial + 1,
        spatial + 2
    );
    Ok(batched)
}

/// A setting for each of `count` axes, none below `least`. A list of one stands for all.
fn each(args: &Arguments, name: &str, count: usize, default: i64, least: i64) -> Result<Vec<i64>> {
    let numbers = match args.get(name).map(Value::items) {
        Some([only]) => only.per_axis(count)?,
        _ => args.per_axis(name, count, default)?,
    };
    args.at_least(name, numbers, least)
}

/// Refuses a layer whose setting `name` is not the `actual` extent of its input, and says what it should be.
fn expect(cx: &Context, args: &Arguments, name: &str, input: Tensor, axis: usize) -> Result<Option<i64>> {
    let shape = cx.builder.shape(input).unwrap_or_default();
    let (stated, actual) = (args.get(name).map(Value::int).transpose()?, shape.get(axis).copied().flatten());
    if let (Some(stated), Some(actual)) = (stated, actual)
        && stated != actual
    {
        let noun = if name == "in_features" { "features" } else { "channels" };
        let refusal = error!(
            Invalid,
            "the input, {}, has {actual} {noun}, but `{}` expects {stated}",
            Shown(shape),
            args.short_name()
        );
        return Err(args.blame(name, refusal.advise(format_args!("use `{name}={actual}`"))));
    }
    Ok(stated.or(actual))
}
