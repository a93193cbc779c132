//! TensorFlow's `tf.nn`, and the rules of its kernels, which Keras and the MLIR dialects share.

use stridelab_base::window::Padding;

use super::python::{Library, compact, number, outer, pairs, within};
use super::{Call, Site, Writer, function_name, joined, list};
use crate::program::{Divisor, Fill, Framework, Function, Reduction};
use crate::slide::{Kind, Slide};
use crate::translate::plan::Act;

pub(super) static WRITER: Writer = Writer { framework: Framework::TensorFlow, filters, call, ..Writer::PLAIN };

const TF: Library = Library {
    module: "tf",
    names: ["constant", "fill", "reverse", "concat", "reduce_mean", "reduce_max"],
    keywords: ["axis", "keepdims"],
};
const FUNCTIONS: &str = "nn.relu nn.relu6 sigmoid tanh nn.silu nn.gelu nn.selu nn.softplus nn.softsign - - \
    math.log_sigmoid nn.elu exp math.log math.erf sqrt math.rsqrt abs floor math.ceil";

pub(super) fn filters(kind: Kind, axes: usize) -> &'static str {
    match kind {
        Kind::Conv => "*iO",
        Kind::Depthwise if axes < 3 => "*Io",
        Kind::Transposed => "*oI",
        _ => "",
    }
}

/// "VALID" or "SAME". In three axes, the CPU's "SAME" shifts windows that are narrower than their stride.
pub(super) fn named_padding(slide: &Slide) -> Option<&'static str> {
    let shifts = slide.rank() == 3 && slide.any(|window| window.stride > window.span());
    if slide.valid() { Some("VALID") } else { (slide.same() == Some(Padding::SameUpper) && !shifts).then_some("SAME") }
}

/// Whether a transposed convolution crops as "SAME" does for some size of its result.
pub(super) fn same_crops(slide: &Slide) -> bool {
    let fits = |(window, (before, after)): (&stridelab_base::window::Window, (i64, i64))| {
        (window.span() - window.stride..window.span()).contains(&(before + after))
            && before == (before + after).max(0) / 2
    };
    slide.crops().is_some_and(|crops| slide.windows().iter().zip(crops).all(fits))
}

/// Whether it is a maximum, or an average of the inputs alone, over plain windows.
pub(super) fn pools_like_tensorflow(slide: &Slide) -> bool {
    let average =
        matches!(slide.reduction, Some(Reduction::Average(Divisor::Inputs))) || slide.counts_padding() && slide.valid();
    let plain = !slide.rounds_up() && !slide.any(|window| window.dilation > 1 || window.input_dilation > 1);
    plain && (average || slide.reduction.is_some_and(Reduction::is_max))
}

/// A name for the padding, or else the counts of all four axes, which only ops in two spatial axes take.
pub(super) fn padding(site: &Site, slide: &Slide) -> Option<Result<&'static str, Vec<(i64, i64)>>> {
    let mut pads = slide.explicit();
    if let Some(crops) = slide.crops() {
        let extras = crops.iter().map(|&(_, after)| (-after).max(0));
        extras.zip(slide.windows()).all(|(extra, window)| extra < window.stride).then_some(())?;
        if slide.same().is_none() && crops.iter().all(|&(before, after)| before == 0 && after <= 0) {
            return Some(Ok("VALID"));
        }
        if same_crops(slide) && (!site.literal || slide.same().is_some()) {
            return Some(Ok("SAME"));
        }
        let own = (0..slide.rank()).all(|axis| (0..slide.windows()[axis].stride).contains(&slide.extra(axis)));
        pads = pads.filter(|_| own);
    } else if let Some(name) = named_padding(slide).filter(|_| slide.kind() != Kind::Transposed) {
        return Some(Ok(name));
    }
    let most = |axis: usize| if slide.kind() == Kind::Pool { slide.windows()[axis].taps - 1 } else { i64::MAX };
    let fits =
        |(axis, &(before, after)): (usize, &(i64, i64))| before.min(after) >= 0 && before.max(after) <= most(axis);
    let pads = pads.filter(|pads| pads.len() == 2 && pads.iter().enumerate().all(fits))?;
    (slide.reduction.is_none_or(Reduction::is_max)).then(|| Err([&[(0, 0)], &pads[..], &[(0, 0)]].concat()))
}

/// Whether TensorFlow has a kernel for a convolution, dilation aside.
pub(super) fn convolves(site: &Site, slide: &Slide) -> bool {
    let kernel = match slide.kind() {
        Kind::Depthwise => slide.rank() == 2 && slide.windows()[0].stride == slide.windows()[1].stride,
        Kind::Conv if slide.rank() < 3 => true,
        _ => slide.groups() == Some(1),
    };
    let plain = slide.form.batch_groups == 1 && !slide.form.flipped.contains(&true) && site.inputs.len() == 2;
    kernel && plain && !slide.any(|window| window.input_dilation > 1)
}

/// The numbers with a 1 for the batch and for the channels.
pub(super) fn all_axes(numbers: &[i64]) -> String {
    list(&[&[1], numbers, &[1]].concat())
}

/// A transposed convolution's shape, with unknown extents worked out from the input's.
fn output_shape(site: &Site, slide: &Slide) -> Option<String> {
    let extent = |(axis, extent): (usize, &Option<i64>)| {
        Some(match (extent, axis.checked_sub(1)) {
            (Some(extent), _) => extent.to_string(),
            (None, None) => "tf.shape($0)[0]".to_owned(),
            (None, Some(spatial)) => {
                let (window, (before, after)) = (slide.windows().get(spatial)?, slide.form.crop(spatial)?);
                let rest = window.span() - window.stride - before - after;
                let rest = if rest == 0 {
                    String::new()
                } else {
                    format!(" {} {}", if rest < 0 { '-' } else { '+' }, rest.abs())
                };
                format!("tf.shape($0)[{axis}] * {}{rest}", window.stride)
            }
        })
    };
    Some(format!("[{}]", joined(site.shape.iter().enumerate().map(extent).collect::<Option<Vec<_>>>()?)))
}

fn window(site: &Site, slide: &Slide) -> Option<Call> {
    let (rank, strides, dilations) = (slide.rank(), slide.each(|it| it.stride), slide.each(|it| it.dilation));
    let (strided, dilated) = (slide.any(|it| it.stride > 1), slide.any(|it| it.dilation > 1));
    let padding = match padding(site, slide)? {
        Ok(name) => format!("\"{name}\""),
        Err(pads) => format!("[{}]", pairs(&pads, list)),
    };
    if let Some(reduction) = slide.reduction {
        let taps = slide.each(|it| it.taps);
        if dilated && !strided && slide.valid() && pools_like_tensorflow(&slide.map(&|_, window| window.dilation = 1)) {
            let call = Call::new("tf.nn.pool").tensors(&["input"]).positional("window_shape", list(&taps));
            let call = call.positional("pooling_type", if reduction.is_max() { "\"MAX\"" } else { "\"AVG\"" });
            return Some(call.keyword("dilations", list(&dilations)));
        }
        let call = Call::new(format!("tf.nn.{}_pool{rank}d", if reduction.is_max() { "max" } else { "avg" }));
        let call = call.tensors(&["input"]).keyword("ksize", compact(&taps)).keyword("strides", compact(&strides));
        return pools_like_tensorflow(slide).then(|| call.keyword("padding", padding));
    }
    convolves(site, slide).then_some(())?;
    let call = |name: String| Call::new(name).tensors(&["input", "filters"]);
    let call = match slide.kind() {
        Kind::Transposed if site.literal || !dilated => {
            let call = call(format!("tf.nn.conv{rank}d_transpose")).keyword("output_shape", output_shape(site, slide)?);
            Call { sized: slide.extents.iter().any(Option::is_some), ..call.keyword("strides", compact(&strides)) }
        }
        Kind::Depthwise if !dilated || !strided && !padding.starts_with('[') => {
            let call = call("tf.nn.depthwise_conv2d".to_owned()).keyword("strides", all_axes(&strides));
            return Some(call.keyword("padding", padding).unless("dilations", list(&dilations), "[1, 1]"));
        }
        Kind::Conv if rank == 1 => call("tf.nn.conv1d".to_owned()).keyword("stride", strides[0]),
        Kind::Conv if rank == 2 => call("tf.nn.conv2d".to_owned()).keyword("strides", compact(&strides)),
        Kind::Conv if !dilated => call("tf.nn.conv3d".to_owned()).keyword("strides", all_axes(&strides)),
        Kind::Conv if !strided => call("tf.nn.convolution".to_owned()),
        _ => return None,
    };
    Some(call.keyword("padding", padding).unless("dilations", compact(&dilations), 1))
}

fn call(site: &Site) -> Option<Call> {
    Some(Call::new(match site.act {
        Act::Slide(slide) => return window(site, slide),
        Act::Pad(edges, fill, value) => {
            let pads = outer(edges).filter(|pads| pads.len() <= 6)?;
            let call =
                Call::new("tf.pad").tensors(&["tensor"]).positional("paddings", format!("[{}]", pairs(&pads, list)));
            return match fill {
                Fill::Constant => Some(call.unless("constant_values", number(*value), "0.0")),
                Fill::Reflect => within(site, &pads, 1).then(|| call.keyword("mode", "\"REFLECT\"")),
                Fill::Symmetric => within(site, &pads, 0).then(|| call.keyword("mode", "\"SYMMETRIC\"")),
                Fill::Edge | Fill::Wrap => None,
            };
        }
        Act::Unary(Function::LeakyRelu(slope)) => format!("tf.nn.leaky_relu($0, {})", number((*slope).into())),
        Act::Unary(function) if *function != Function::Negate => {
            format!("tf.{}($0)", function_name(FUNCTIONS, *function)?)
        }
        Act::Softmax(axis, log) => format!("tf.nn.{}softmax($0, axis={axis})", if *log { "log_" } else { "" }),
        Act::BatchNorm(axis, epsilon) if axis + 1 == site.shape.len() => {
            format!("tf.nn.batch_normalization($0, $3, $4, $2, $1, {epsilon})")
        }
        _ => return TF.call(site),
    }))
}
