//! PyTorch: `torch.nn.functional`, and the modules of `torch.nn`.

use stridelab_base::window::{Padding, Rounding, Window};

use super::python::{Library, compact, flag, number, outer, tuple, within};
use super::{Call, Site, Writer, function_name, joined, signed};
use crate::program::{Dims, Divisor, Edge, Extent, Fill, Function, Index, Operator, Reduction, known};
use crate::slide::{Kind, Slide};
use crate::translate::plan::Act;

pub(super) static WRITER: Writer = Writer { call, layer, sequence: ("nn.Sequential(", ")"), ..LAYOUTS };

/// PyTorch's layouts and habits, which ONNX has too.
pub(super) const LAYOUTS: Writer = Writer {
    inputs: "nc*",
    filters: |kind, _| match kind {
        Kind::Conv => "Oi*",
        Kind::Transposed => "Io*",
        _ => "",
    },
    prefers_counts: true,
    ..Writer::PLAIN
};

const TORCH: Library =
    Library { module: "torch", names: ["tensor", "full", "flip", "cat", "mean", "amax"], keywords: ["dim", "keepdim"] };
const FUNCTIONS: &str = "F.relu F.relu6 torch.sigmoid torch.tanh F.silu F.gelu F.selu F.softplus F.softsign F.hardswish \
    F.mish F.logsigmoid F.elu torch.exp torch.log torch.erf torch.sqrt torch.rsqrt torch.abs torch.floor torch.ceil";
const MODULES: &str = "ReLU ReLU6 Sigmoid Tanh SiLU GELU SELU Softplus Softsign Hardswish Mish LogSigmoid ELU";

/// The padding of each axis, where both sides have the same.
fn even(slide: &Slide) -> Option<Vec<i64>> {
    slide.explicit()?.into_iter().map(|(before, after)| (before == after && before >= 0).then_some(before)).collect()
}

/// The name of a mode other than zeros, if PyTorch can fill `pads` with it.
fn mode(site: &Site, fill: Fill, pads: &[(i64, i64)]) -> Option<&'static str> {
    match fill {
        Fill::Reflect => within(site, pads, 1).then_some("reflect"),
        Fill::Wrap => within(site, pads, 0).then_some("circular"),
        Fill::Edge => Some("replicate"),
        Fill::Constant | Fill::Symmetric => None,
    }
}

fn convolution(slide: &Slide, call: Call) -> Option<Call> {
    let plain = slide.form.batch_groups == 1 && !slide.form.flipped.contains(&true);
    (plain && !slide.any(|window| window.input_dilation > 1)).then_some(())?;
    let mut call = call.unless("stride", compact(&slide.each(|it| it.stride)), 1);
    let same = slide.same() == Some(Padding::SameUpper) && slide.kind() == Kind::Conv && !slide.any(|it| it.stride > 1);
    call = call.unless("padding", if same { "\"same\"".to_owned() } else { compact(&even(slide)?) }, 0);
    if let Some(extras) = &slide.form.transposed {
        let fits = |(extra, window): (&i64, &Window)| (0..window.stride.max(window.dilation)).contains(extra);
        extras.iter().zip(slide.windows()).all(fits).then_some(())?;
        call = call.unless("output_padding", compact(extras), 0);
    }
    Some(call.unless("dilation", compact(&slide.each(|it| it.dilation)), 1).unless("groups", slide.groups()?, 1))
}

/// The kernel, stride and padding of a pool, where PyTorch takes them.
fn pool_window(slide: &Slide, call: Call) -> Option<Call> {
    let (pads, taps) = (even(slide)?, slide.each(|it| it.taps));
    let rounding = slide.windows().first()?.rounding;
    let fits = pads.iter().zip(&taps).all(|(pad, taps)| 2 * pad <= *taps) && rounding != Rounding::Ceil;
    (fits && slide.windows().iter().all(|it| it.input_dilation == 1 && it.rounding == rounding)).then_some(())?;
    let call = call.positional("kernel_size", compact(&taps));
    Some(call.unless("stride", compact(&slide.each(|it| it.stride)), compact(&taps)).unless(
        "padding",
        compact(&pads),
        0,
    ))
}

fn pool(slide: &Slide, call: Call) -> Option<Call> {
    let call = pool_window(slide, call)?;
    if slide.reduction?.is_max() {
        let call = call.unless("dilation", compact(&slide.each(|it| it.dilation)), 1);
        return Some(call.unless("ceil_mode", flag(slide.rounds_up()), "False"));
    }
    // In three axes, an average refuses an input that is smaller than its kernel, whatever the padding.
    let small = slide.windows().iter().zip(&slide.extents).any(|(it, extent)| extent.is_some_and(|n| n < it.taps));
    (!(slide.any(|window| window.dilation > 1) || small && slide.rank() == 3)).then_some(())?;
    let call = call.unless("ceil_mode", flag(slide.rounds_up()), "False");
    let divisor = match slide.reduction? {
        Reduction::Average(Divisor::Fixed(divisor)) => divisor,
        Reduction::Sum => 1,
        Reduction::Average(_) => {
            return Some(call.unless("count_include_pad", flag(slide.counts_padding()), "True"));
        }
        _ => return None,
    };
    (slide.rank() > 1).then(|| call.keyword("divisor_override", divisor))
}

fn output_size(dims: &Dims, outputs: &[Extent], reduction: Reduction) -> Option<String> {
    let known_reduction =
        reduction.is_max() || matches!(reduction, Reduction::Average(Divisor::Inputs | Divisor::Padded));
    (known_reduction && dims.batch.is_some()).then_some(())?;
    let each = outputs.iter().map(|output| output.map_or("None".to_owned(), |output| output.to_string()));
    Some(known(outputs).map_or_else(|| format!("({})", joined(each)), |outputs| compact(&outputs)))
}

/// The counts of `F.pad` for the last `count` axes, the last axis first.
fn pad_counts(edges: &[Edge], count: usize) -> Option<Vec<i64>> {
    let (rest, padded) = edges.split_at_checked(edges.len().checked_sub(count)?)?;
    (rest.iter().all(|edge| *edge == Edge::default()) && padded.iter().all(|edge| edge.interior == 0)).then_some(())?;
    Some(padded.iter().rev().flat_map(|edge| [edge.before, edge.after]).collect())
}

/// Whether every crop leaves some of its axis. PyTorch crops before it pads.
fn crops_within(site: &Site, edges: &[Edge]) -> bool {
    edges.iter().zip(site.inputs[0]).all(|(edge, n)| n.is_none_or(|n| n + edge.before.min(0) + edge.after.min(0) > 0))
}

fn call(site: &Site) -> Option<Call> {
    let rank = site.shape.len();
    let axes = rank.saturating_sub(2);
    let pools = |reduction: Reduction| if reduction.is_max() { "max" } else { "avg" };
    Some(Call::new(match site.act {
        Act::Slide(slide) => {
            let tensors = &["input", "weight", "bias"][..site.inputs.len()];
            return match (slide.kind(), slide.reduction) {
                (_, Some(reduction)) => {
                    pool(slide, Call::new(format!("F.{}_pool{axes}d", pools(reduction))).tensors(tensors))
                }
                (Kind::Conv, _) => convolution(slide, Call::new(format!("F.conv{axes}d")).tensors(tensors)),
                _ => convolution(slide, Call::new(format!("F.conv_transpose{axes}d")).tensors(tensors)),
            };
        }
        Act::Adaptive(dims, outputs, reduction) if dims.batch.is_some() => {
            let call = Call::new(format!("F.adaptive_{}_pool{axes}d", pools(*reduction))).tensors(&["input"]);
            return Some(call.positional("output_size", output_size(dims, outputs, *reduction)?));
        }
        Act::Unpooled(slide) => {
            let pool = pool(slide, Call::new(format!("F.max_pool{axes}d")).tensors(&["input"]))?
                .keyword("return_indices", "True");
            let pooled = format!("*{}", pool.python());
            let call = pool_window(slide, Call::new(format!("F.max_unpool{axes}d")).positional("input", pooled))?;
            let restored =
                |axis: usize| slide.axis(axis).map(|it| (it.output() - 1) * it.stride() + it.taps() - 2 * it.before());
            let default: Vec<i64> = (0..axes).map(restored).collect::<Option<_>>()?;
            return Some(call.unless("output_size", tuple(&known(&slide.extents)?), tuple(&default)));
        }
        Act::Pad(edges, Fill::Constant, value) if crops_within(site, edges) => {
            let counts = (1..=rank).find_map(|count| pad_counts(edges, count))?;
            let call = Call::new("F.pad").tensors(&["input"]).positional("pad", tuple(&counts));
            return Some(call.unless("value", number(*value), "0.0"));
        }
        Act::Pad(edges, fill, _) => {
            let count = (axes.max(1)..rank.min(4)).find(|&count| pad_counts(edges, count).is_some())?;
            format!("F.pad($0, {}, mode=\"{}\")", tuple(&pad_counts(edges, count)?), mode(site, *fill, &outer(edges)?)?)
        }
        Act::Slice(indices) if indices.iter().any(|index| matches!(index, Index::Range { step: ..0, .. })) => {
            return None;
        }
        Act::Transpose(order) => format!("$0.permute({})", joined(signed(order))),
        Act::Reshape if flattens(site) => "torch.flatten($0, 1)".to_owned(),
        Act::Unary(Function::Clamp(low, high)) if function_name(FUNCTIONS, Function::Clamp(*low, *high)).is_none() => {
            format!("torch.clamp($0, {}, {})", number((*low).into()), number((*high).into()))
        }
        Act::Unary(Function::LeakyRelu(slope)) => format!("F.leaky_relu($0, {})", number((*slope).into())),
        Act::Unary(Function::GeluTanh) => "F.gelu($0, approximate=\"tanh\")".to_owned(),
        Act::Unary(function) if *function != Function::Negate => {
            format!("{}($0)", function_name(FUNCTIONS, *function)?)
        }
        // `torch.maximum` takes no plain number.
        Act::Binary(Operator::Maximum) if site.inputs[1].is_empty() => "torch.clamp($0, min=$1)".to_owned(),
        Act::Binary(Operator::Minimum) if site.inputs[1].is_empty() => "torch.clamp($0, max=$1)".to_owned(),
        Act::Binary(Operator::Maximum | Operator::Minimum) if site.inputs[0].is_empty() => return None,
        Act::Dense(outputs_first) => outputs_first.then_some("F.linear($*)")?.to_owned(),
        Act::Softmax(axis, log) => format!("F.{}softmax($0, dim={axis})", if *log { "log_" } else { "" }),
        Act::BatchNorm(1, epsilon) => format!("F.batch_norm($0, $3, $4, $1, $2, eps={epsilon})"),
        _ => return TORCH.call(site),
    }))
}

/// Whether a reshape merges every axis but the first.
pub(super) fn flattens(site: &Site) -> bool {
    site.shape.len() == 2 && site.inputs[0].len() > 2 && site.inputs[0][0] == site.shape[0]
}

fn convolution_layer(site: &Site, slide: &Slide) -> Option<Call> {
    let name = if slide.kind() == Kind::Conv { "Conv" } else { "ConvTranspose" };
    let call = match slide.inputs {
        Some(inputs) => Call::new(format!("nn.{name}{}d", slide.rank())).positional("in_channels", inputs),
        None => Call::new(format!("nn.Lazy{name}{}d", slide.rank())),
    };
    let taps = Some(slide.each(|it| it.taps)).filter(|taps| !taps.contains(&0))?;
    let call = call.positional("out_channels", slide.outputs?).positional("kernel_size", compact(&taps));
    let call = convolution(slide, call)?.unless("bias", flag(site.inputs.len() > 2), "True");
    let pads = slide.windows().iter().map(|window| window.padding_for(None).unwrap_or_default());
    let pads: Vec<(i64, i64)> = [(0, 0); 2].into_iter().chain(pads).collect();
    let mode = if slide.fill == Fill::Constant { "zeros" } else { mode(site, slide.fill, &pads)? };
    Some(call.unless("padding_mode", format!("\"{mode}\""), "\"zeros\""))
}

fn layer(site: &Site) -> Option<Call> {
    let axes = site.shape.len().saturating_sub(2);
    let spatial = (1..=3).contains(&axes);
    let pools = |reduction: Reduction| if reduction.is_max() { "Max" } else { "Avg" };
    Some(Call::new(match site.act {
        Act::Slide(slide) => {
            let Some(reduction) = slide.reduction else { return convolution_layer(site, slide) };
            return pool(slide, Call::new(format!("nn.{}Pool{axes}d", pools(reduction))));
        }
        Act::Adaptive(dims, outputs, reduction) => {
            let call = Call::new(format!("nn.Adaptive{}Pool{axes}d", pools(*reduction)));
            return Some(call.positional("output_size", output_size(dims, outputs, *reduction)?));
        }
        Act::Pad(edges, fill, value) if spatial && crops_within(site, edges) => {
            let counts = compact(&pad_counts(edges, axes)?);
            match fill {
                Fill::Constant if *value == 0.0 => format!("nn.ZeroPad{axes}d({counts})"),
                Fill::Constant => format!("nn.ConstantPad{axes}d({counts}, {})", number(*value)),
                _ => {
                    let names = [("reflect", "Reflection"), ("replicate", "Replication"), ("circular", "Circular")];
                    let mode = mode(site, *fill, &outer(edges)?)?;
                    format!("nn.{}Pad{axes}d({counts})", names.iter().find(|name| name.0 == mode)?.1)
                }
            }
        }
        Act::Reshape if flattens(site) => "nn.Flatten()".to_owned(),
        Act::Unary(Function::LeakyRelu(slope)) => format!("nn.LeakyReLU({})", number((*slope).into())),
        Act::Unary(function) => format!("nn.{}()", function_name(MODULES, *function)?),
        Act::Dense(true) => {
            let call = Call::new("nn.Linear").positional("in_features", site.inputs[1][1]?);
            let call = call.positional("out_features", site.inputs[1][0]?);
            return Some(call.unless("bias", flag(site.inputs.len() > 2), "True"));
        }
        Act::Softmax(axis, log) => format!("nn.{}Softmax(dim={axis})", if *log { "Log" } else { "" }),
        Act::BatchNorm(1, epsilon) if axes <= 3 => {
            let call = Call::new(format!("nn.BatchNorm{}d", axes.max(1))).positional("num_features", site.shape[1]?);
            return Some(call.unless("eps", epsilon, 1e-5_f32));
        }
        _ => return None,
    }))
}
