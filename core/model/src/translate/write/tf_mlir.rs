//! MLIR's `tf` dialect, and its `tfl` dialect for TFLite.

use super::python::{outer, within};
use super::stablehlo::dense;
use super::tensorflow::{all_axes, convolves, filters, padding, pools_like_tensorflow};
use super::{Call, Input, Site, Syntax, Writer, float, function_name, list, operator_name, reshaped, signed};
use crate::program::{Fill, Framework, Function, Index, Operator, Shown, known};
use crate::slide::{Kind, Slide};
use crate::translate::plan::Act;

pub(super) static TF: Writer =
    Writer { framework: Framework::TfMlir, syntax: Syntax::Mlir, filters, least_axes: 2, call: tf, ..Writer::PLAIN };

pub(super) static LITE: Writer = Writer {
    framework: Framework::TfLite,
    syntax: Syntax::Mlir,
    filters: |kind, axes| match (kind, axes) {
        (Kind::Conv | Kind::Transposed, 2) => "O*i",
        (Kind::Depthwise, 2) => "i*O",
        (Kind::Conv, 3) => "*iO",
        _ => "",
    },
    least_axes: 2,
    call: lite,
    ..Writer::PLAIN
};

/// A dialect's names for the ops that both have.
struct Dialect {
    prefix: &'static str,
    /// Constant, pad, pad with a value, mirror pad, strided slice, reverse, transpose and reshape.
    moves: [&'static str; 8],
    functions: &'static str,
    operators: &'static str,
    /// The type of a strided slice's masks.
    mask: &'static str,
}

const TF_NAMES: Dialect = Dialect {
    prefix: "tf",
    moves: ["Const", "Pad", "PadV2", "MirrorPad", "StridedSlice", "ReverseV2", "Transpose", "Reshape"],
    functions: "Relu Relu6 Sigmoid Tanh - - Selu Softplus Softsign - - - Elu Exp Log Erf Sqrt Rsqrt Abs Floor Ceil",
    operators: "AddV2 Sub Mul RealDiv Pow Maximum Minimum",
    mask: "i64",
};

const LITE_NAMES: Dialect = Dialect {
    prefix: "tfl",
    moves: ["pseudo_const", "pad", "padv2", "mirror_pad", "strided_slice", "reverse_v2", "transpose", "reshape"],
    functions: "relu relu6 logistic tanh - - - - - hard_swish - - elu exp log - sqrt rsqrt abs floor ceil",
    operators: "add sub mul div pow maximum minimum",
    mask: "i32",
};

const UNFUSED: (&str, &str) = ("fused_activation_function", "\"NONE\"");

impl Dialect {
    fn op(&self, name: &str) -> Call {
        Call::new(format!("{}.{name}", self.prefix))
    }

    fn slice(&self, indices: &[Index]) -> Option<Call> {
        let (mut columns, mut masks) = ([const { Vec::new() }; 3], [0; 5]);
        for (at, index) in indices.iter().enumerate() {
            let (row, set) = match *index {
                Index::Range { start, end, step } => (
                    [start.unwrap_or(0), end.unwrap_or(0), step],
                    [start.is_none(), false, end.is_none(), false, false],
                ),
                Index::At(cell) => ([cell, cell.checked_add(1)?, 1], [false, false, false, false, true]),
                _ => ([0, 0, 1], [false, false, false, true, false]),
            };
            row.iter().all(|&number| i32::try_from(number).is_ok()).then_some(())?;
            columns.iter_mut().zip(row).for_each(|(column, number)| column.push(number));
            masks.iter_mut().zip(set).for_each(|(mask, set)| *mask |= i64::from(set) << at);
        }
        let settings = ["begin", "end", "strides"].into_iter().zip(columns).map(|it| Input::vector(it.0, it.1));
        let call = self.op(self.moves[4]).reading([Input::Step(0)].into_iter().chain(settings).collect());
        let names = ["begin_mask", "ellipsis_mask", "end_mask", "new_axis_mask", "shrink_axis_mask"];
        Some(
            names
                .into_iter()
                .zip(masks)
                .fold(call, |call, (name, mask)| call.keyword(name, format!("{mask} : {}", self.mask))),
        )
    }

    fn call(&self, site: &Site) -> Option<Call> {
        let [constant, pad, pad_with, mirror, _, reverse, transpose, reshape] = self.moves;
        let with = |name: &str, setting: Input| self.op(name).reading(vec![Input::Step(0), setting]);
        let holding = |elements: &[f64]| {
            let extents = if site.shape.is_empty() { String::new() } else { format!("{}x", Shown(site.shape)) };
            let value = format!("{} : tensor<{extents}f32>", dense(elements, &known(site.shape)?));
            Some(self.op(constant).keyword("value", value))
        };
        Some(match site.act {
            Act::Constant(elements) => holding(elements)?,
            Act::Ones => holding(&[1.0])?,
            Act::Pad(edges, fill, value) => {
                let pads = outer(edges)?;
                let counts = pads.iter().flat_map(|&(before, after)| [before, after]).collect();
                let counts = Input::Integers("paddings", counts, vec![pads.len() as i64, 2]);
                let mode = match fill {
                    Fill::Constant if *value == 0.0 => return Some(with(pad, counts)),
                    Fill::Constant => {
                        let value = Input::Float("value", *value, Vec::new());
                        return Some(self.op(pad_with).reading(vec![Input::Step(0), counts, value]));
                    }
                    Fill::Reflect => within(site, &pads, 1).then_some("REFLECT")?,
                    Fill::Symmetric => within(site, &pads, 0).then_some("SYMMETRIC")?,
                    Fill::Edge | Fill::Wrap => return None,
                };
                let mode =
                    if self.prefix == "tf" { format!("\"{mode}\"") } else { format!("#tfl<mirror_pad_attr {mode}>") };
                with(mirror, counts).keyword("mode", mode)
            }
            Act::Slice(indices) => self.slice(indices)?,
            Act::Flip(axes) => with(reverse, Input::vector("axes", signed(axes))),
            Act::Transpose(order) => with(transpose, Input::vector("order", signed(order))),
            Act::Reshape => with(reshape, Input::vector("shape", reshaped(site.shape)?)),
            Act::Unary(function) => self.op(function_name(self.functions, *function)?),
            Act::Binary(operator) => self.op(operator_name(self.operators, *operator)?),
            _ => return None,
        })
    }
}

fn leaky(call: Call, slope: f32) -> Option<Call> {
    slope.is_finite().then(|| call.keyword("alpha", format!("{} : f32", float(slope.into(), "", ""))))
}

fn tf_window(site: &Site, slide: &Slide) -> Option<Call> {
    let (flat, dilated) = (slide.rank() == 2, slide.any(|window| window.dilation > 1));
    let names = match slide.kind() {
        Kind::Pool if !pools_like_tensorflow(slide) => return None,
        Kind::Pool if slide.reduction?.is_max() => ["MaxPool", "MaxPool3D"],
        Kind::Pool => ["AvgPool", "AvgPool3D"],
        _ if !convolves(site, slide) => return None,
        // On a CPU, only `Conv2D` dilates.
        Kind::Conv if flat || site.literal || !dilated => ["Conv2D", "Conv3D"],
        Kind::Depthwise if site.literal || !dilated => ["DepthwiseConv2dNative", ""],
        Kind::Transposed if site.literal || !dilated => ["Conv2DBackpropInput", "Conv3DBackpropInputV2"],
        _ => return None,
    };
    let mut call = TF_NAMES.op(names[usize::from(!flat)]);
    call = match slide.kind() {
        Kind::Pool => call.keyword("ksize", all_axes(&slide.each(|it| it.taps))),
        _ => call.unless("dilations", all_axes(&slide.each(|it| it.dilation)), all_axes(&vec![1; slide.rank()])),
    };
    if slide.kind() == Kind::Transposed {
        call = call.reading(vec![Input::vector("shape", known(site.shape)?), Input::Step(1), Input::Step(0)]);
    }
    let (name, pads) = padding(site, slide)?.map_or_else(|pads| ("EXPLICIT", pads), |name| (name, Vec::new()));
    let pads: Vec<i64> = pads.into_iter().flat_map(|(before, after)| [before, after]).collect();
    let call = call.unless("explicit_paddings", list(&pads), "[]").keyword("padding", format!("\"{name}\""));
    Some(call.keyword("strides", all_axes(&slide.each(|it| it.stride))))
}

fn tf(site: &Site) -> Option<Call> {
    let last = |axis: &usize| axis + 1 == site.shape.len();
    match site.act {
        Act::Slide(slide) => tf_window(site, slide),
        Act::Concat(axis) => {
            let axis = Input::Integers("axis", vec![*axis as i64], Vec::new());
            Some(TF_NAMES.op("ConcatV2").reading((0..site.inputs.len()).map(Input::Step).chain([axis]).collect()))
        }
        Act::Unary(Function::LeakyRelu(slope)) => leaky(TF_NAMES.op("LeakyRelu"), *slope),
        Act::Dense(false) if site.inputs.len() == 2 && site.shape.len() == 2 => Some(TF_NAMES.op("MatMul")),
        Act::Softmax(axis, log) if last(axis) => Some(TF_NAMES.op(if *log { "LogSoftmax" } else { "Softmax" })),
        _ => TF_NAMES.call(site),
    }
}

/// The step's inputs, with zeros for a bias that it does not have.
fn biased(site: &Site, inputs: &[Input]) -> Option<Vec<Input>> {
    let bias =
        if site.inputs.len() > 2 { Input::Step(2) } else { Input::Float("bias", 0.0, vec![(*site.shape.last()?)?]) };
    Some([inputs, &[bias]].concat())
}

fn lite_window(site: &Site, slide: &Slide) -> Option<Call> {
    let numbered = |call: Call, names: [&'static str; 3], numbers: Vec<i64>| {
        let named = names[3_usize.saturating_sub(numbers.len())..].iter().zip(numbers);
        named.fold(call, |call, (name, number)| call.keyword(name, format!("{number} : i32")))
    };
    let (flat, dilations) = (slide.rank() == 2, slide.each(|it| it.dilation));
    let plain = slide.form.batch_groups == 1 && !slide.form.flipped.contains(&true);
    (plain && !slide.any(|window| window.input_dilation > 1)).then_some(())?;
    let dilating = |name: &str| {
        let call = LITE_NAMES.op(name).reading(biased(site, &[Input::Step(0), Input::Step(1)])?);
        Some(numbered(call, ["dilation_d_factor", "dilation_h_factor", "dilation_w_factor"], dilations.clone()))
    };
    let call = match slide.kind() {
        Kind::Pool if flat && pools_like_tensorflow(slide) => {
            let call = LITE_NAMES.op(if slide.reduction?.is_max() { "max_pool_2d" } else { "average_pool_2d" });
            numbered(call, ["", "filter_height", "filter_width"], slide.each(|it| it.taps))
        }
        Kind::Conv if flat => dilating("conv_2d")?,
        Kind::Conv if slide.groups() == Some(1) => dilating("conv_3d")?,
        Kind::Depthwise => {
            let multiplier = slide.outputs?.checked_div(slide.inputs?)?;
            dilating("depthwise_conv_2d")?.keyword("depth_multiplier", format!("{multiplier} : i32"))
        }
        Kind::Transposed if slide.groups() == Some(1) && dilations.iter().all(|&dilation| dilation == 1) => {
            let inputs = [Input::vector("shape", known(site.shape)?), Input::Step(1), Input::Step(0)];
            LITE_NAMES.op("transpose_conv").reading(biased(site, &inputs)?)
        }
        _ => return None,
    };
    let call = call.keyword(UNFUSED.0, UNFUSED.1).keyword("padding", format!("\"{}\"", padding(site, slide)?.ok()?));
    Some(numbered(call, ["stride_d", "stride_h", "stride_w"], slide.each(|it| it.stride)))
}

fn lite(site: &Site) -> Option<Call> {
    let unfused = |call: Call| call.keyword(UNFUSED.0, UNFUSED.1);
    match site.act {
        Act::Slide(slide) => lite_window(site, slide),
        Act::Concat(axis) => Some(unfused(LITE_NAMES.op("concatenation").keyword("axis", format!("{axis} : i32")))),
        Act::Unary(Function::LeakyRelu(slope)) => leaky(LITE_NAMES.op("leaky_relu"), *slope),
        Act::Binary(Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide) => {
            LITE_NAMES.call(site).map(unfused)
        }
        Act::Dense(true) => {
            let call =
                unfused(LITE_NAMES.op("fully_connected").reading(biased(site, &[Input::Step(0), Input::Step(1)])?));
            Some(call.keyword("keep_num_dims", site.shape.len() != 2).keyword("weights_format", "\"DEFAULT\""))
        }
        Act::Softmax(axis, false) if axis + 1 == site.shape.len() => {
            Some(LITE_NAMES.op("softmax").keyword("beta", "1.0 : f32"))
        }
        _ => LITE_NAMES.call(site),
    }
}
