//! JAX's `lax`, which takes any layout, and NumPy, in which weights are converted.

use stridelab_base::window::{Padding, Window};

use super::python::{Library, number, outer, pairs, tuple};
use super::{Call, Site, Writer, function_name, joined};
use crate::program::{Dims, Fill, Framework, Function, Reduction};
use crate::slide::{Kind, Slide};
use crate::translate::plan::Act;

pub(super) static WRITER: Writer = Writer {
    framework: Framework::Jax,
    inputs: "n*c ?",
    filters: |kind, _| match kind {
        Kind::Conv => "*iO ?",
        Kind::Transposed => "*oI ?",
        _ => "",
    },
    call,
    ..Writer::PLAIN
};

const JNP: Library = Library {
    module: "jnp",
    names: ["array", "full", "flip", "concatenate", "mean", "max"],
    keywords: ["axis", "keepdims"],
};
const FUNCTIONS: &str = "jax.nn.relu jax.nn.relu6 jax.nn.sigmoid jnp.tanh jax.nn.silu - jax.nn.selu jax.nn.softplus \
    jax.nn.soft_sign jax.nn.hard_swish jax.nn.mish jax.nn.log_sigmoid jax.nn.elu jnp.exp jnp.log lax.erf jnp.sqrt \
    lax.rsqrt jnp.abs jnp.floor jnp.ceil";

/// A step of a conversion.
pub(crate) fn numpy(site: &Site) -> Option<Call> {
    match site.act {
        Act::Pad(edges, Fill::Constant, 0.0) => {
            Some(Call::new(format!("np.pad($0, [{}])", pairs(&outer(edges)?, tuple))))
        }
        _ => Library { module: "np", ..JNP }.call(site),
    }
}

/// Each axis's name, given those of the batch, the channels and the spatial axes.
pub(super) fn spelt<'a>(dims: &Dims, batch: &'a str, channel: &'a str, spatial: &[&'a str]) -> Vec<&'a str> {
    let mut names = vec![""; dims.rank()];
    dims.order().into_iter().zip([batch, channel].iter().chain(spatial)).for_each(|(axis, name)| names[axis] = name);
    names
}

/// A pool's windows along every axis of a tensor of `rank`.
pub(super) fn every_axis(slide: &Slide, rank: usize) -> Slide {
    let mut windows = vec![Window { padding: slide.same().unwrap_or(Padding::VALID), ..Window::new(1) }; rank];
    slide.form.input.spatial.iter().zip(slide.windows()).for_each(|(&axis, &window)| windows[axis] = window);
    let mut whole = slide.clone();
    whole.form.windows = windows;
    whole
}

/// A reduction's initial value, and the name of its operator among those for max, min, add and multiply.
pub(super) fn monoid(reduction: Reduction, names: [&'static str; 4]) -> Option<(f64, &'static str)> {
    Some(match reduction {
        Reduction::Max | Reduction::MaxOfNumbers => (f64::NEG_INFINITY, names[0]),
        Reduction::Min => (f64::INFINITY, names[1]),
        Reduction::Sum => (0.0, names[2]),
        Reduction::Product => (1.0, names[3]),
        _ => return None,
    })
}

fn padding(slide: &Slide) -> Option<String> {
    let inserts = slide.any(|window| window.input_dilation > 1);
    match slide.same() {
        _ if slide.rounds_up() => None,
        Some(_) if inserts => None,
        Some(same) => Some(if same == Padding::SameUpper { "\"SAME\"" } else { "\"SAME_LOWER\"" }.to_owned()),
        None if slide.valid() && !inserts => Some("\"VALID\"".to_owned()),
        None => Some(format!("[{}]", pairs(&slide.explicit()?, tuple))),
    }
}

/// Adds a tuple of steps, unless all are 1.
fn steps(call: Call, name: &'static str, steps: &[i64]) -> Call {
    call.unless(name, tuple(steps), tuple(&vec![1; steps.len()]))
}

fn dimension_numbers(dims: [&Dims; 3]) -> String {
    let spatial = &["D", "H", "W"][3_usize.saturating_sub(dims[0].spatial.len())..];
    let each = dims.iter().zip([("N", "C"), ("O", "I"), ("N", "C")]);
    format!(
        "({})",
        joined(each.map(|(dims, names)| format!("\"{}\"", spelt(dims, names.0, names.1, spatial).concat())))
    )
}

/// XLA (jaxlib 0.12) takes such an unpadded axis for one of groups, and aborts if it then swaps the input and the kernel.
fn aborts_xla(slide: &Slide) -> bool {
    let mistaken = |it: &Window| {
        (it.input_dilation, it.stride, it.dilation, it.padding) == (it.taps, it.taps - 1, 1, Padding::VALID)
    };
    slide.rank() > 1 && slide.plain().is_some_and(|plain| plain.any(mistaken))
}

fn convolution(slide: &Slide) -> Option<Call> {
    let (form, strides, rank) = (&slide.form, tuple(&slide.each(|it| it.stride)), slide.rank());
    let (first, last) = (Dims::channels_first(rank), Dims::channels_last(rank));
    if slide.kind() == Kind::Conv {
        (!form.flipped.contains(&true)).then_some(())?;
        let call = Call::new("lax.conv_general_dilated").tensors(&["lhs", "rhs"]).positional("window_strides", strides);
        let call =
            steps(call.positional("padding", padding(slide)?), "lhs_dilation", &slide.each(|it| it.input_dilation));
        let call = steps(call, "rhs_dilation", &slide.each(|it| it.dilation));
        let numbers = dimension_numbers([&form.input, &form.filter, &form.output]);
        let call = call.unless("dimension_numbers", numbers, dimension_numbers([&first; 3]));
        return Some(call.unless("feature_group_count", slide.groups()?, 1).unless(
            "batch_group_count",
            form.batch_groups,
            1,
        ));
    }
    // With `transpose_kernel`, it flips the kernel as other frameworks do, and exchanges its channel axes.
    let flips = !form.flipped.contains(&true);
    (slide.groups() == Some(1) && form.batch_groups == 1 && (flips || !form.flipped.contains(&false))).then_some(())?;
    let crops = slide.crops()?;
    let valid = crops.iter().zip(slide.windows()).all(|(&crop, it)| crop == (0, (it.span() - it.stride).min(0)));
    let same = crops
        .iter()
        .zip(slide.windows())
        .all(|(&(before, after), it)| before + after == it.span() - it.stride && before == (before + after).max(0) / 2);
    let padding = match slide.same() {
        None if valid => "\"VALID\"".to_owned(),
        Some(_) if same => "\"SAME\"".to_owned(),
        Some(_) => return None,
        None => format!("[{}]", pairs(&slide.plain()?.explicit()?, tuple)),
    };
    let call = Call::new("lax.conv_transpose").tensors(&["lhs", "rhs"]).positional("strides", strides);
    let call = steps(call.positional("padding", padding), "rhs_dilation", &slide.each(|it| it.dilation));
    let filter = if flips { form.filter.swapped() } else { form.filter.clone() };
    let default = dimension_numbers([&last, &Dims::spatial_first(rank), &last]);
    let call = call.unless("dimension_numbers", dimension_numbers([&form.input, &filter, &form.output]), default);
    Some(call.unless("transpose_kernel", super::python::flag(flips), "False"))
}

fn call(site: &Site) -> Option<Call> {
    Some(Call::new(match site.act {
        Act::Slide(slide) => {
            let Some(reduction) = slide.reduction else {
                return convolution(slide).filter(|_| site.inputs.len() == 2 && (site.literal || !aborts_xla(slide)));
            };
            let (init, operator) = monoid(reduction, ["lax.max", "lax.min", "lax.add", "lax.mul"])?;
            let slide = every_axis(slide, site.shape.len());
            let call = Call::new("lax.reduce_window").tensors(&["operand"]);
            let call = call
                .positional("init_value", super::float(init, "jnp.inf", "jnp.nan"))
                .positional("computation", operator);
            let call = call.positional("window_dimensions", tuple(&slide.each(|it| it.taps)));
            let call = call.positional("window_strides", tuple(&slide.each(|it| it.stride)));
            let call = steps(
                call.positional("padding", padding(&slide)?),
                "base_dilation",
                &slide.each(|it| it.input_dilation),
            );
            return Some(steps(call, "window_dilation", &slide.each(|it| it.dilation)));
        }
        Act::Pad(edges, fill, value) => match outer(edges) {
            Some(pads) => {
                let mode = ["constant", "reflect", "symmetric", "edge", "wrap"][*fill as usize];
                let call = Call::new("jnp.pad")
                    .tensors(&["array"])
                    .positional("pad_width", format!("[{}]", pairs(&pads, tuple)));
                let call = call.unless("mode", format!("\"{mode}\""), "\"constant\"");
                return Some(call.unless("constant_values", number(*value), "0.0"));
            }
            None => {
                let edges = edges.iter().map(|edge| tuple(&[edge.before, edge.after, edge.interior]));
                (*fill == Fill::Constant).then(|| format!("lax.pad($0, {}, [{}])", number(*value), joined(edges)))?
            }
        },
        Act::Unary(Function::LeakyRelu(slope)) => format!("jax.nn.leaky_relu($0, {})", number((*slope).into())),
        Act::Unary(Function::Gelu) => "jax.nn.gelu($0, approximate=False)".to_owned(),
        Act::Unary(Function::GeluTanh) => "jax.nn.gelu($0)".to_owned(),
        Act::Unary(function) if *function != Function::Negate => {
            format!("{}($0)", function_name(FUNCTIONS, *function)?)
        }
        Act::Softmax(axis, log) => format!("jax.nn.{}softmax($0, axis={axis})", if *log { "log_" } else { "" }),
        _ => return JNP.call(site),
    }))
}
