//! Keras 3: `keras.ops`, and its layers. Only what runs on every backend's CPU is written.

use stridelab_base::window::{Padding, Window};

use super::python::{Library, compact, flag, number, outer, pairs, tuple, within};
use super::pytorch::flattens;
use super::tensorflow::{filters, named_padding, pools_like_tensorflow, same_crops};
use super::{Call, Site, Writer, function_name, signed};
use crate::program::{Dims, Divisor, Fill, Framework, Function, Index, Reduction, known};
use crate::slide::{Kind, Slide};
use crate::translate::plan::Act;

pub(super) static WRITER: Writer = Writer {
    framework: Framework::Keras,
    filters,
    call,
    layer,
    sequence: ("keras.Sequential([", "])"),
    ..Writer::PLAIN
};

const OPS: Library = Library {
    module: "keras.ops",
    names: ["array", "full", "flip", "concatenate", "mean", "max"],
    keywords: ["axis", "keepdims"],
};
const ACTIVATIONS: &str = "relu relu6 sigmoid tanh silu gelu selu softplus softsign hard_silu mish log_sigmoid elu";
const FUNCTIONS: &str = "relu relu6 sigmoid tanh silu - selu softplus softsign hard_silu - log_sigmoid elu exp log erf sqrt rsqrt abs floor ceil";

/// The output padding that a window's crop stands for.
type Extra = fn(&Window, (i64, i64)) -> Option<i64>;

fn quoted(word: &str) -> String {
    format!("\"{}\"", word.to_lowercase())
}

/// A transposed convolution's padding, and its output padding where the default does not give these crops.
fn transposed_padding(site: &Site, slide: &Slide) -> Option<(&'static str, Option<Vec<i64>>)> {
    if slide.same() == Some(Padding::SameUpper) {
        return (0..slide.rank()).all(|axis| slide.extra(axis) == 0).then_some(("same", None));
    }
    let crops = slide.crops()?;
    let extras = |extra: Extra| -> Option<Vec<i64>> {
        let each = slide.windows().iter().zip(&crops);
        each.map(|(window, &crop)| extra(window, crop).filter(|extra| (0..window.stride).contains(extra))).collect()
    };
    if let Some(extras) = extras(|_, (before, after)| (before == 0).then_some(-after)) {
        let default = slide.each(|window| (window.stride - window.span()).max(0));
        let counted = !site.literal || slide.valid();
        return counted.then(|| ("valid", Some(extras).filter(|extras| *extras != default)));
    }
    let odd = extras(|window, (before, after)| (window.span() % 2 == 1).then(|| window.span() - 1 - before - after))?;
    (!site.literal && same_crops(slide)).then_some(("same", Some(odd)))
}

/// The strides, padding and dilation of a convolution, where Keras takes them.
fn convolution(site: &Site, slide: &Slide, call: Call, causal: bool) -> Option<Call> {
    let (strides, dilations) = (slide.each(|it| it.stride), slide.each(|it| it.dilation));
    let (strided, dilated) = (slide.any(|it| it.stride > 1), slide.any(|it| it.dilation > 1));
    let plain = slide.form.batch_groups == 1 && !slide.form.flipped.contains(&true) && slide.fill == Fill::Constant;
    (plain && !(strided && dilated) && !slide.any(|window| window.input_dilation > 1)).then_some(())?;
    let call = call.unless("strides", compact(&strides), 1);
    let call = if slide.kind() == Kind::Transposed {
        (slide.groups() == Some(1) && (site.literal || !dilated)).then_some(())?;
        let (padding, extras) = transposed_padding(site, slide)?;
        let call = call.unless("padding", quoted(padding), quoted("valid"));
        call.unless("output_padding", extras.map_or("None".to_owned(), |extras| compact(&extras)), "None")
    } else {
        (slide.kind() == Kind::Conv || strides.iter().all(|&stride| stride == strides[0])).then_some(())?;
        let causal = causal && slide.windows().iter().all(|it| it.padding == Padding::Explicit(it.span() - 1, 0));
        call.unless("padding", quoted(named_padding(slide).or(causal.then_some("causal"))?), quoted("valid"))
    };
    Some(call.unless("dilation_rate", compact(&dilations), 1))
}

fn pool(slide: &Slide, call: Call) -> Option<Call> {
    pools_like_tensorflow(slide).then_some(())?;
    let taps = compact(&slide.each(|it| it.taps));
    let call = call.positional("pool_size", &taps).unless("strides", compact(&slide.each(|it| it.stride)), &taps);
    Some(call.unless("padding", quoted(named_padding(slide)?), quoted("valid")))
}

fn call(site: &Site) -> Option<Call> {
    Some(Call::new(match site.act {
        Act::Slide(slide) => {
            let name = match slide.kind() {
                Kind::Conv => "conv",
                Kind::Depthwise => "depthwise_conv",
                Kind::Transposed => "conv_transpose",
                Kind::Pool if slide.reduction?.is_max() => "max_pool",
                Kind::Pool => "average_pool",
            };
            let call = Call::new(format!("keras.ops.{name}")).tensors(["inputs", "kernel"].get(..site.inputs.len())?);
            return if slide.kind() == Kind::Pool { pool(slide, call) } else { convolution(site, slide, call, false) };
        }
        Act::Pad(edges, fill, value) => {
            let pads = outer(edges).filter(|pads| pads.len() <= 6)?;
            let call = Call::new("keras.ops.pad")
                .tensors(&["x"])
                .positional("pad_width", format!("[{}]", pairs(&pads, tuple)));
            return match fill {
                Fill::Constant => Some(call.unless("constant_values", number(*value), "0.0")),
                Fill::Reflect => within(site, &pads, 1).then(|| call.keyword("mode", quoted("reflect"))),
                Fill::Symmetric => within(site, &pads, 0).then(|| call.keyword("mode", quoted("symmetric"))),
                Fill::Edge | Fill::Wrap => None,
            };
        }
        Act::Unary(Function::LeakyRelu(slope)) => format!("keras.ops.leaky_relu($0, {})", number((*slope).into())),
        Act::Unary(function @ (Function::Gelu | Function::GeluTanh)) => {
            format!("keras.ops.gelu($0, approximate={})", flag(*function == Function::GeluTanh))
        }
        Act::Unary(function) if *function != Function::Negate => {
            format!("keras.ops.{}($0)", function_name(FUNCTIONS, *function)?)
        }
        Act::Softmax(axis, log) => format!("keras.ops.{}softmax($0, axis={axis})", if *log { "log_" } else { "" }),
        _ => return OPS.call(site),
    }))
}

fn convolution_layer(site: &Site, slide: &Slide) -> Option<Call> {
    let (rank, taps) = (slide.rank(), Some(slide.each(|it| it.taps)).filter(|taps| !taps.contains(&0))?);
    let call = match slide.kind() {
        Kind::Depthwise => Call::new(format!("keras.layers.DepthwiseConv{rank}D")),
        kind => {
            let suffix = if kind == Kind::Conv { "" } else { "Transpose" };
            Call::new(format!("keras.layers.Conv{rank}D{suffix}")).positional("filters", slide.outputs?)
        }
    };
    let causal = rank == 1 && slide.kind() == Kind::Conv;
    let call = convolution(site, slide, call.positional("kernel_size", compact(&taps)), causal)?;
    let call = match slide.kind() {
        Kind::Depthwise => {
            let counted = slide.outputs.zip(slide.inputs).and_then(|(outputs, inputs)| outputs.checked_div(inputs));
            call.unless("depth_multiplier", counted.or(*site.inputs[1].last()?)?, 1)
        }
        Kind::Conv => call.unless("groups", slide.groups()?, 1),
        _ => call,
    };
    Some(call.unless("use_bias", flag(site.inputs.len() > 2), "True"))
}

/// The argument of a padding or cropping layer, if only spatial axes have any.
fn sides(all: &[(i64, i64)]) -> Option<String> {
    let [(0, 0), spatial @ .., (0, 0)] = all else { return None };
    let flat: Vec<i64> = spatial.iter().flat_map(|&(before, after)| [before, after]).collect();
    let short = compact(&flat);
    let plain = spatial.len() == 1 || !short.starts_with('(');
    (1..=3).contains(&spatial.len()).then(|| if plain { short } else { format!("({})", pairs(spatial, tuple)) })
}

/// A crop, or a subsampling, which is a pool with a window of one cell.
fn slice_layer(indices: &[Index]) -> Option<String> {
    let (mut crops, mut steps) = (Vec::new(), Vec::new());
    for index in indices {
        let Index::Range { start, end, step: step @ 1.. } = *index else { return None };
        (start.is_none_or(|start| start >= 0) && end.is_none_or(|end| end < 0)).then_some(())?;
        crops.push((start.unwrap_or(0), end.unwrap_or(0).checked_neg()?));
        steps.push(step);
    }
    let (sides, [1, strides @ .., 1]) = (sides(&crops)?, &steps[..]) else { return None };
    if strides.iter().all(|&stride| stride == 1) {
        return Some(format!("Cropping{}D({sides})", strides.len()));
    }
    (sides == "0").then(|| format!("MaxPooling{}D(1, strides={})", strides.len(), compact(strides)))
}

fn layer(site: &Site) -> Option<Call> {
    let (rank, axes) = (site.shape.len(), site.shape.len().saturating_sub(2));
    let pools = |reduction: Reduction| match reduction {
        Reduction::Average(Divisor::Inputs | Divisor::Padded) => Some("Average"),
        _ => reduction.is_max().then_some("Max"),
    };
    let along = |axis: usize| if axis + 1 == rank { -1 } else { axis as i64 };
    let layer = match site.act {
        Act::Slide(slide) => {
            let Some(reduction) = slide.reduction else { return convolution_layer(site, slide) };
            return pool(slide, Call::new(format!("keras.layers.{}Pooling{axes}D", pools(reduction)?)));
        }
        Act::Adaptive(dims, outputs, reduction) if *dims == Dims::channels_last(axes) => {
            outputs.iter().all(|&output| output == Some(1)).then_some(())?;
            format!("Global{}Pooling{axes}D(keepdims=True)", pools(*reduction)?)
        }
        Act::Pad(edges, Fill::Constant, 0.0) => format!("ZeroPadding{axes}D({})", sides(&outer(edges)?)?),
        Act::Slice(indices) => slice_layer(indices)?,
        Act::Transpose(order) if order[0] == 0 => format!("Permute({})", tuple(&signed(&order[1..]))),
        Act::Reshape if flattens(site) => "Flatten()".to_owned(),
        Act::Reshape if rank > 1 && site.inputs[0].first() == site.shape.first() => {
            format!("Reshape({})", tuple(&known(&site.shape[1..])?))
        }
        Act::Unary(function) if *function == Function::RELU => "ReLU()".to_owned(),
        Act::Unary(Function::LeakyRelu(slope @ 0.0..)) => format!("LeakyReLU({})", number((*slope).into())),
        Act::Unary(function) => format!("Activation({})", quoted(function_name(ACTIVATIONS, *function)?)),
        Act::Dense(false) => {
            let call = Call::new("keras.layers.Dense").positional("units", (*site.shape.last()?)?);
            return Some(call.unless("use_bias", flag(site.inputs.len() > 2), "True"));
        }
        Act::Softmax(axis, false) => return Some(Call::new("keras.layers.Softmax").unless("axis", along(*axis), -1)),
        Act::BatchNorm(axis, epsilon) => {
            let call = Call::new("keras.layers.BatchNormalization").unless("axis", along(*axis), -1);
            return Some(call.unless("epsilon", epsilon, 1e-3_f32));
        }
        _ => return None,
    };
    Some(Call::new(format!("keras.layers.{layer}")))
}
