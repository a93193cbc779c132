//! ONNX's text form, at opset 22. Corners where onnxruntime and the reference disagree are written out instead.

use stridelab_base::window::{Padding, Rounding};

use super::python::{outer, within};
use super::{Call, Form, Input, Site, Syntax, Writer, float, function_name, joined, list, operator_name, signed};
use crate::program::{Dims, Divisor, Fill, Framework, Function, Index, Reduction, known};
use crate::slide::{Kind, Slide};
use crate::translate::plan::Act;

pub(super) static WRITER: Writer =
    Writer { framework: Framework::Onnx, syntax: Syntax::Onnx, call, ..super::pytorch::LAYOUTS };

const FUNCTIONS: &str =
    "Relu - Sigmoid Tanh - Gelu Selu Softplus Softsign HardSwish Mish - Elu Exp Log Erf Sqrt - Abs Floor Ceil";

/// A constant of floats: every element, or one for all.
pub(crate) fn constant(elements: &[f64], shape: &[i64]) -> Call {
    let numbers = joined(elements.iter().map(|&number| float(number, "inf", "nan")));
    match shape {
        [] => Call::new("Constant").keyword("value_float", numbers),
        _ if elements.len() == 1 && shape.iter().any(|&extent| extent != 1) => Call::new("ConstantOfShape")
            .keyword("value", format!("float[1] {{{numbers}}}"))
            .reading(vec![Input::vector("shape", shape.to_vec())]),
        _ => Call::new("Constant").keyword("value", format!("float[{}] {{{numbers}}}", joined(shape))),
    }
}

fn window(slide: &Slide, name: &str) -> Option<Call> {
    let (pools, rank) = (slide.kind() == Kind::Pool, slide.rank());
    let plain = slide.form.batch_groups == 1 && !slide.form.flipped.contains(&true);
    (plain && !slide.any(|window| window.input_dilation > 1)).then_some(())?;
    let (same, pads) = match slide.same() {
        Some(_) if slide.any(|window| window.dilation > 1 || window.stride > window.taps) || slide.rounds_up() => {
            return None;
        }
        Some(_) if (0..rank).any(|axis| slide.extra(axis) != 0) => return None,
        Some(same) => {
            (if same == Padding::SameUpper { "\"SAME_UPPER\"" } else { "\"SAME_LOWER\"" }, vec![(0, 0); rank])
        }
        None => ("\"NOTSET\"", slide.explicit()?),
    };
    let fits =
        |(&(before, after), taps): (&(i64, i64), i64)| before.min(after) >= 0 && (!pools || before.max(after) < taps);
    pads.iter().zip(slide.each(|it| it.taps)).all(fits).then_some(())?;
    let pads: Vec<i64> = pads.iter().map(|pad| pad.0).chain(pads.iter().map(|pad| pad.1)).collect();
    let (ones, taps) = (list(&vec![1; rank]), list(&slide.each(|it| it.taps)));
    let call = Call::new(name).unless("kernel_shape", &taps, if pools { "" } else { &taps });
    let call = call.unless("strides", list(&slide.each(|it| it.stride)), &ones);
    let call = call.unless("dilations", list(&slide.each(|it| it.dilation)), &ones);
    Some(call.unless("auto_pad", same, "\"NOTSET\"").unless("pads", list(&pads), list(&vec![0; 2 * rank])))
}

fn pool(slide: &Slide) -> Option<Call> {
    let rounding = slide.windows().first()?.rounding;
    (rounding != Rounding::Ceil && slide.windows().iter().all(|window| window.rounding == rounding)).then_some(())?;
    let call = match slide.reduction? {
        Reduction::Average(Divisor::Inputs | Divisor::Padded) => {
            window(slide, "AveragePool")?.unless("count_include_pad", u8::from(slide.counts_padding()), 0)
        }
        reduction => window(slide, "MaxPool").filter(|_| reduction.is_max())?,
    };
    Some(call.unless("ceil_mode", u8::from(slide.rounds_up()), 0))
}

fn slice(indices: &[Index]) -> Option<Call> {
    let mut columns = [const { Vec::new() }; 4];
    for (axis, index) in indices.iter().enumerate().filter(|(_, index)| **index != Index::ALL) {
        let Index::Range { start, end, step } = *index else { return None };
        let far = i64::from(i32::MAX) * step.signum();
        let row = [start.unwrap_or(if step > 0 { 0 } else { -1 }), end.unwrap_or(far), axis as i64, step];
        // Stepping backwards, ONNX clamps a start before the axis to its first cell, where NumPy takes nothing.
        (step > 0 || start.is_none_or(|start| start >= -1)).then_some(())?;
        columns.iter_mut().zip(row).for_each(|(column, number)| column.push(number));
    }
    let count = if columns[3].iter().all(|&step| step == 1) { 3 } else { 4 };
    let settings = ["starts", "ends", "axes", "steps"].into_iter().zip(columns).take(count);
    Some(
        Call::new("Slice")
            .reading([Input::Step(0)].into_iter().chain(settings.map(|it| Input::vector(it.0, it.1))).collect()),
    )
}

fn call(site: &Site) -> Option<Call> {
    let with = |name: &str, setting: Input| Call::new(name).reading(vec![Input::Step(0), setting]);
    let clip = |low: f32, high: f32| {
        let bounds = [("min", low), ("max", high)].map(|(name, bound)| Input::Float(name, bound.into(), Vec::new()));
        Call::new("Clip").reading([Input::Step(0)].into_iter().chain(bounds).collect())
    };
    Some(match site.act {
        Act::Slide(slide) => match &slide.form.transposed {
            _ if slide.kind() == Kind::Pool => pool(slide)?,
            None => window(slide, "Conv")?.unless("group", slide.groups()?, 1),
            Some(extras) => {
                extras
                    .iter()
                    .zip(slide.windows())
                    .all(|(extra, window)| (0..window.stride).contains(extra))
                    .then_some(())?;
                let call = window(slide, "ConvTranspose")?.unless(
                    "output_padding",
                    list(extras),
                    list(&vec![0; extras.len()]),
                );
                call.unless("group", slide.groups()?, 1)
            }
        },
        Act::Adaptive(dims, outputs, reduction) if *dims == Dims::channels_first(outputs.len()) => {
            outputs.iter().all(|&output| output == Some(1)).then_some(())?;
            Call::new(match reduction {
                Reduction::Average(Divisor::Inputs | Divisor::Padded) => "GlobalAveragePool",
                _ => reduction.is_max().then_some("GlobalMaxPool")?,
            })
        }
        Act::Constant(elements) => constant(elements, &known(site.shape)?),
        Act::Ones => known(site.shape).map_or_else(|| clip(1.0, 1.0), |shape| constant(&[1.0], &shape)),
        Act::Pad(edges, fill, value) => {
            let pads = outer(edges)?;
            let mode = match fill {
                Fill::Reflect => within(site, &pads, 1).then_some("reflect")?,
                Fill::Wrap => within(site, &pads, 0).then_some("wrap")?,
                Fill::Symmetric => return None,
                Fill::Edge => "edge",
                Fill::Constant => "constant",
            };
            let counts = pads.iter().map(|pad| pad.0).chain(pads.iter().map(|pad| pad.1)).collect();
            let mut call =
                with("Pad", Input::vector("pads", counts)).unless("mode", format!("\"{mode}\""), "\"constant\"");
            call.inputs.extend((*value != 0.0).then(|| Input::Float("value", *value, Vec::new())));
            call
        }
        Act::Slice(indices) => slice(indices)?,
        Act::Flip(axes) => {
            let crate::program::Op::Slice(indices) = crate::program::Op::reverse(axes, site.shape.len()) else {
                return None;
            };
            slice(&indices)?
        }
        Act::Transpose(order) => Call::new("Transpose").keyword("perm", list(&signed(order))),
        Act::Reshape if super::pytorch::flattens(site) => Call::new("Flatten"),
        Act::Reshape => {
            with("Reshape", Input::vector("shape", super::reshaped(site.shape).filter(|it| !it.contains(&0))?))
        }
        Act::Concat(axis) => Call::new("Concat").keyword("axis", axis),
        Act::Unary(Function::LeakyRelu(slope)) => {
            Call::new("LeakyRelu").keyword("alpha", float((*slope).into(), "inf", "nan"))
        }
        Act::Unary(Function::Clamp(low, high)) if low.is_finite() && high.is_finite() => clip(*low, *high),
        Act::Unary(Function::Negate) => Call::new("Neg"),
        Act::Unary(function) => Call::new(function_name(FUNCTIONS, *function)?),
        Act::Binary(operator) => Call::new(operator_name("Add Sub Mul Div Pow Max Min", *operator)?),
        Act::Dense(false) if site.inputs.len() == 2 => Call::new("MatMul"),
        Act::Dense(false) if site.shape.len() == 2 => Call::new("Gemm"),
        Act::Softmax(axis, log) => Call::new(if *log { "LogSoftmax" } else { "Softmax" }).keyword("axis", axis),
        Act::BatchNorm(1, epsilon) => {
            Call::new("BatchNormalization").unless("epsilon", float((*epsilon).into(), "inf", "nan"), 1e-5_f32)
        }
        Act::Unpooled(slide) if slide.same().is_none() && !slide.any(|window| window.dilation > 1) => {
            let attributes = pool(slide)?.listed(Form::Keyword, " = ").join(", ");
            let inputs =
                vec![Input::Named("values"), Input::Named("indices"), Input::vector("shape", known(site.shape)?)];
            let extra = format!("$r_values, $r_indices = MaxPool <{attributes}> ($0)");
            Call { extra, ..window(slide, "MaxUnpool")?.reading(inputs) }
        }
        _ => return None,
    })
}
