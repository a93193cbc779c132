//! WebNN's `MLGraphBuilder`. Its windows have two spatial axes.

use stridelab_base::window::Rounding;

use super::jax::spelt;
use super::python::{outer, within};
use super::{Call, Site, Syntax, Writer, float, function_name, joined, list, operator_name, signed};
use crate::program::{Dims, Divisor, Fill, Framework, Function, Index, Pick, Reduction, known};
use crate::slide::{Kind, Slide};
use crate::translate::plan::Act;

pub(super) static WRITER: Writer = Writer {
    framework: Framework::WebNn,
    syntax: Syntax::JavaScript,
    inputs: "nc* n*c",
    filters: |kind, axes| match (kind, axes) {
        (Kind::Conv, 2) => "Oi* *iO O*i i*O",
        (Kind::Transposed, 2) => "Io* *oI o*I",
        _ => "",
    },
    least_axes: 2,
    prefers_counts: true,
    call,
    ..Writer::PLAIN
};

const FUNCTIONS: &str =
    "relu - sigmoid tanh - gelu - softplus softsign hardSwish - - elu exp log erf sqrt - abs floor ceil";

fn number(number: f64) -> String {
    float(number, "Infinity", "NaN").trim_end_matches(".0").to_owned()
}

fn layout(dims: &Dims, batch: &str, channel: &str) -> String {
    format!("\"{}\"", spelt(dims, batch, channel, &["h", "w"]).concat())
}

/// What a subscript of ranges that step forwards takes from each axis, where no axis is left empty.
pub(super) fn picks(site: &Site, indices: &[Index]) -> Option<Vec<Pick>> {
    indices.iter().all(|index| matches!(index, Index::Range { step: 1.., .. })).then_some(())?;
    Index::picks(indices, &known(site.inputs[0])?).ok().filter(|picks| picks.iter().all(|pick| pick.count > 0))
}

fn window(site: &Site, slide: &Slide) -> Option<Call> {
    let pads: Vec<i64> = slide.explicit()?.into_iter().flat_map(|(before, after)| [before, after]).collect();
    let plain = slide.form.batch_groups == 1 && !slide.form.flipped.contains(&true) && pads.iter().all(|&pad| pad >= 0);
    (plain && slide.rank() == 2 && !slide.any(|window| window.input_dilation > 1)).then_some(())?;
    let name = match slide.reduction {
        None if slide.kind() == Kind::Conv => "conv2d",
        None => "convTranspose2d",
        Some(Reduction::Max | Reduction::MaxOfNumbers) => "maxPool2d",
        Some(Reduction::Average(Divisor::Inputs)) => "averagePool2d",
        Some(Reduction::Norm(2.0)) => "l2Pool2d",
        Some(_) => return None,
    };
    let mut call = Call::new(format!("builder.{name}")).tensors(&["input", "filter"][..site.inputs.len().min(2)]);
    if slide.kind() == Kind::Pool {
        call = call.keyword("windowDimensions", list(&slide.each(|it| it.taps)));
    }
    call = call.unless("padding", list(&pads), "[0, 0, 0, 0]").unless(
        "strides",
        list(&slide.each(|it| it.stride)),
        "[1, 1]",
    );
    call = call.unless("dilations", list(&slide.each(|it| it.dilation)), "[1, 1]");
    let input = layout(&slide.form.input, "n", "c");
    if slide.kind() == Kind::Pool {
        let rounding = slide.windows()[0].rounding;
        (rounding != Rounding::CeilInside && rounding == slide.windows()[1].rounding).then_some(())?;
        let rounding = if slide.rounds_up() { "\"ceil\"" } else { "\"floor\"" };
        return Some(call.unless("layout", input, "\"nchw\"").unless("outputShapeRounding", rounding, "\"floor\""));
    }
    if let Some(extras) = &slide.form.transposed {
        extras.iter().zip(slide.windows()).all(|(extra, window)| (0..window.stride).contains(extra)).then_some(())?;
        call = call.unless("outputPadding", list(extras), "[0, 0]");
    }
    let default = if slide.kind() == Kind::Conv { "\"oihw\"" } else { "\"iohw\"" };
    call = call.unless("groups", slide.groups()?, 1).unless("inputLayout", input, "\"nchw\"");
    call = call.unless("filterLayout", layout(&slide.form.filter, "o", "i"), default);
    Some(if site.inputs.len() > 2 { call.keyword("bias", "$2") } else { call })
}

fn call(site: &Site) -> Option<Call> {
    let text = match site.act {
        Act::Slide(slide) => return window(site, slide),
        Act::Constant(elements) if site.shape.is_empty() => format!("constant(\"float32\", {})", number(elements[0])),
        Act::Constant(elements) => {
            let (shape, numbers) = (list(&known(site.shape)?), joined(elements.iter().map(|&it| number(it))));
            if elements.len() == 1 {
                format!("expand(builder.constant(\"float32\", {numbers}), {shape})")
            } else {
                format!("constant({{ dataType: \"float32\", shape: {shape} }}, new Float32Array([{numbers}]))")
            }
        }
        Act::Ones => format!("expand(builder.constant(\"float32\", 1), {})", list(&known(site.shape)?)),
        Act::Adaptive(dims, outputs, reduction) if outputs.iter().all(|&output| output == Some(1)) => {
            let name = match reduction {
                Reduction::Average(Divisor::Inputs | Divisor::Padded) => "reduceMean",
                _ => reduction.is_max().then_some("reduceMax")?,
            };
            format!("{name}($0, {{ axes: {}, keepDimensions: true }})", list(&signed(&dims.spatial)))
        }
        Act::Pad(edges, fill, value) => {
            let pads = outer(edges)?;
            let (before, after): (Vec<i64>, Vec<i64>) = pads.iter().copied().unzip();
            let call = Call::new("builder.pad").tensors(&["input"]).positional("beginningPadding", list(&before));
            let call = call.positional("endingPadding", list(&after));
            return match fill {
                Fill::Constant => Some(call.unless("value", number(*value), 0)),
                Fill::Edge => Some(call.keyword("mode", "\"edge\"")),
                Fill::Reflect => within(site, &pads, 1).then(|| call.keyword("mode", "\"reflection\"")),
                Fill::Symmetric | Fill::Wrap => None,
            };
        }
        Act::Slice(indices) => {
            let picks = picks(site, indices)?;
            let each = |number: fn(&Pick) -> i64| list(&picks.iter().map(number).collect::<Vec<_>>());
            let call = Call::new("builder.slice").tensors(&["input"]).positional("starts", each(|it| it.start));
            let call = call.positional("sizes", each(|it| (it.count - 1) * it.step + 1));
            return Some(Call { sized: true, ..call.unless("strides", each(|it| it.step), each(|_| 1)) });
        }
        Act::Flip(axes) => format!("reverse($0, {{ axes: {} }})", list(&signed(axes))),
        Act::Transpose(order) => format!("transpose($0, {{ permutation: {} }})", list(&signed(order))),
        Act::Reshape => format!("reshape($0, {})", list(&known(site.shape)?)),
        Act::Concat(axis) => format!("concat([$*], {axis})"),
        Act::Unary(Function::LeakyRelu(slope)) => format!("leakyRelu($0, {{ alpha: {slope} }})"),
        Act::Unary(Function::Clamp(low, high)) if (*low, *high) != (0.0, f32::INFINITY) => {
            format!("clamp($0, {{ minValue: {}, maxValue: {} }})", number((*low).into()), number((*high).into()))
        }
        Act::Unary(function) => format!("{}($0)", function_name(FUNCTIONS, *function)?),
        Act::Binary(operator) => format!("{}($0, $1)", operator_name("add sub mul div pow max min", *operator)?),
        Act::Dense(false) if site.inputs.len() == 2 => "matmul($0, $1)".to_owned(),
        Act::Softmax(axis, false) => format!("softmax($0, {axis})"),
        Act::BatchNorm(axis, epsilon) => {
            format!("batchNormalization($0, $3, $4, {{ scale: $1, bias: $2, axis: {axis}, epsilon: {epsilon} }})")
        }
        _ => return None,
    };
    Some(Call::new(format!("builder.{text}")))
}
