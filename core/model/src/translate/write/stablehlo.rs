//! StableHLO. Its convolution and `reduce_window` say everything, in any layout.

use super::jax::{every_axis, monoid, spelt};
use super::python::pairs;
use super::webnn::picks;
use super::{Call, Input, Site, Syntax, Writer, function_name, joined, list, operator_name, signed};
use crate::program::{Edge, Fill, Framework, Function, known};
use crate::slide::{Kind, Slide};
use crate::translate::plan::Act;

pub(super) static WRITER: Writer = Writer {
    framework: Framework::StableHlo,
    syntax: Syntax::Mlir,
    inputs: "n*c ?",
    filters: |kind, _| if kind == Kind::Conv { "*iO ?" } else { "" },
    prefers_counts: true,
    call,
    ..Writer::PLAIN
};

const FUNCTIONS: &str = "- - logistic tanh - - - - - - - - - exponential log - sqrt rsqrt abs floor ceil";

/// An attribute's elements, nested as `shape` is, or one for all. Infinities and NaN are written as their bits.
pub(crate) fn dense(elements: &[f64], shape: &[i64]) -> String {
    fn nested(elements: &[f64], shape: &[i64]) -> String {
        match (elements, shape) {
            (_, [count, inner @ ..]) => {
                let rows = elements.chunks((elements.len() / (*count).max(1) as usize).max(1));
                format!("[{}]", joined(rows.map(|row| nested(row, inner))))
            }
            ([number], _) if !number.is_finite() => format!("0x{:08X}", (*number as f32).to_bits()),
            _ => super::float(elements[0], "", ""),
        }
    }
    format!("dense<{}>", nested(elements, if elements.len() == 1 { &[] } else { shape }))
}

fn array(numbers: &[i64]) -> String {
    format!("array<i64: {}>", joined(numbers))
}

/// A region that combines two floats with `statement`, whose result has `result` for its type.
fn region(statement: &str, result: &str) -> String {
    format!(
        "{{\n^bb0($r_a: tensor<f32>, $r_b: tensor<f32>):\n  $r_c = stablehlo.{statement}\n  stablehlo.return $r_c : {result}\n}}"
    )
}

fn combining(operator: &str) -> String {
    region(&format!("{operator} $r_a, $r_b : tensor<f32>"), "tensor<f32>")
}

/// The attributes that `reduce_window` and `select_and_scatter` share.
fn windows(site: &Site, slide: &Slide, name: &str) -> Option<(Call, Slide)> {
    let (slide, rank) = (every_axis(slide, site.shape.len()), site.shape.len());
    let padding = |pads: &[(i64, i64)]| format!("dense<[{}]> : tensor<{rank}x2xi64>", pairs(pads, list));
    let call = Call::new(name).keyword("window_dimensions", array(&slide.each(|it| it.taps)));
    let call = call.unless("window_strides", array(&slide.each(|it| it.stride)), array(&vec![1; rank]));
    let call = call.unless("padding", padding(&slide.explicit()?), padding(&vec![(0, 0); rank]));
    (!slide.rounds_up()).then_some((call, slide))
}

fn convolution(slide: &Slide) -> Option<Call> {
    let (form, numbers) = (&slide.form, &["0", "1", "2"][..slide.rank()]);
    let [input, filter, output] = [(&form.input, "b", "f"), (&form.filter, "o", "i"), (&form.output, "b", "f")]
        .map(|(dims, batch, channel)| spelt(dims, batch, channel, numbers).join(", "));
    let (ones, rank) = (list(&vec![1; slide.rank()]), slide.rank());
    let pad = |pads: &[(i64, i64)]| format!("[{}]", pairs(pads, list));
    let window = Call::new("")
        .unless("stride", list(&slide.each(|it| it.stride)), &ones)
        .unless("pad", pad(&slide.explicit()?), pad(&vec![(0, 0); rank]))
        .unless("lhs_dilate", list(&slide.each(|it| it.input_dilation)), &ones)
        .unless("rhs_dilate", list(&slide.each(|it| it.dilation)), &ones)
        .unless("reverse", format!("[{}]", joined(&form.flipped)), format!("[{}]", joined(vec![false; rank])));
    let window = window.listed(super::Form::Keyword, " = ").join(", ");
    let text =
        format!("stablehlo.convolution($0, $1) dim_numbers = [{input}]x[{filter}]->[{output}], window = {{{window}}}");
    let call = Call::new(text).keyword("batch_group_count", format!("{} : i64", form.batch_groups));
    Some(call.keyword("feature_group_count", format!("{} : i64", slide.groups()?)))
}

fn call(site: &Site) -> Option<Call> {
    let op = |text: String| Call::new(format!("stablehlo.{text}"));
    let alike = |text: String| Call { infix: true, ..op(text) };
    let scalar = |name, number| Input::Float(name, number, Vec::new());
    Some(match site.act {
        Act::Slide(slide) => {
            let Some(reduction) = slide.reduction else { return convolution(slide).filter(|_| site.inputs.len() == 2) };
            let (init, operator) = monoid(reduction, ["maximum", "minimum", "add", "multiply"])?;
            let (call, slide) = windows(site, slide, "stablehlo.reduce_window")?;
            let ones = array(&vec![1; slide.rank()]);
            let call = call.unless("base_dilations", array(&slide.each(|it| it.input_dilation)), &ones);
            let call = call.unless("window_dilations", array(&slide.each(|it| it.dilation)), &ones);
            Call { extra: combining(operator), ..call.reading(vec![Input::Step(0), scalar("init", init)]) }
        }
        Act::Gradient(slide) if !slide.any(|window| window.dilation > 1 || window.input_dilation > 1) => {
            let select = region("compare GE, $r_a, $r_b : (tensor<f32>, tensor<f32>) -> tensor<i1>", "tensor<i1>");
            let call = windows(site, slide, "stablehlo.select_and_scatter")?.0;
            let inputs = vec![Input::Step(0), Input::Step(1), scalar("init", 0.0)];
            Call { extra: format!("{select}, {}", combining("add")), ..call.reading(inputs) }
        }
        Act::Constant(elements) => alike(format!("constant {}", dense(elements, &known(site.shape)?))),
        Act::Ones => known(site.shape).map(|_| alike("constant dense<1.0>".to_owned()))?,
        Act::Pad(edges, Fill::Constant, value) => {
            let each = |number: fn(&Edge) -> i64| list(&edges.iter().map(number).collect::<Vec<_>>());
            let (low, high, interior) = (each(|it| it.before), each(|it| it.after), each(|it| it.interior));
            op(format!("pad $*, low = {low}, high = {high}, interior = {interior}"))
                .reading(vec![Input::Step(0), scalar("value", *value)])
        }
        Act::Slice(indices) => {
            let ranges = picks(site, indices)?.into_iter().map(|pick| {
                let range = format!("{}:{}", pick.start, pick.start + (pick.count - 1) * pick.step + 1);
                if pick.step == 1 { range } else { format!("{range}:{}", pick.step) }
            });
            op(format!("slice $0 [{}]", joined(ranges)))
        }
        Act::Flip(axes) => alike(format!("reverse $0, dims = {}", list(&signed(axes)))),
        Act::Transpose(order) => op(format!("transpose $0, dims = {}", list(&signed(order)))),
        Act::Reshape => known(site.shape).map(|_| op("reshape $0".to_owned()))?,
        Act::Concat(axis) => op(format!("concatenate $*, dim = {axis}")),
        Act::Unary(Function::Negate) => alike("negate $0".to_owned()),
        Act::Unary(function) => alike(format!("{} $0", function_name(FUNCTIONS, *function)?)),
        Act::Binary(operator) => {
            let name = operator_name("add subtract multiply divide power maximum minimum", *operator)?;
            let input = |index: usize| match site.inputs[index] == site.shape {
                true => Some(Input::Step(index)),
                false => known(site.shape).map(|_| Input::Broadcast(index)),
            };
            alike(format!("{name} $0, $1")).reading(vec![input(0)?, input(1)?])
        }
        Act::Dense(false) if site.inputs.len() == 2 => {
            op(format!("dot_general $0, $1, contracting_dims = [{}] x [0]", site.shape.len().checked_sub(1)?))
        }
        _ => return None,
    })
}
