//! One writer for each framework. A writer prints the single call for a step, or says that it has none.
//!
//! Text is a template: `$0`, `$1`... are the step's inputs, and `$*` is all of them.

mod call;
mod jax;
mod keras;
mod onnx;
mod python;
mod pytorch;
mod stablehlo;
mod tensorflow;
mod tf_mlir;
mod webnn;

pub(crate) use call::{Call, Form, Input};
pub(crate) use jax::numpy;
pub(crate) use onnx::constant as onnx_constant;
pub(crate) use stablehlo::dense as stablehlo_dense;

use super::plan::Act;
use crate::program::{Extent, Framework, Function};
use crate::slide::Kind;

/// The grammars that code is printed in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Python,
    JavaScript,
    Onnx,
    Mlir,
}

impl Syntax {
    /// Whether its text is a graph that states its tensors' types.
    pub fn states_types(self) -> bool {
        matches!(self, Self::Onnx | Self::Mlir)
    }
}

/// A step that is to be printed.
pub(crate) struct Site<'a> {
    pub act: &'a Act,
    /// The inputs' shapes.
    pub inputs: &'a [&'a [Extent]],
    /// The result's shape.
    pub shape: &'a [Extent],
    /// Whether the settings must read back as they are. Such code need not run on a CPU.
    pub literal: bool,
}

/// What the rewrite needs to know of a framework.
pub(crate) struct Writer {
    pub framework: Framework,
    pub syntax: Syntax,
    /// The layouts that its windows take, its own first. A question mark stands for any.
    pub inputs: &'static str,
    /// The same for the filter of each kind of convolution, by its spatial axes. Empty where there is no such call.
    pub filters: fn(Kind, usize) -> &'static str,
    /// The fewest spatial axes that its windows have.
    pub least_axes: usize,
    /// Whether its users count their padding, and write "same" only where they mean it.
    pub prefers_counts: bool,
    /// A call of a function or an op.
    pub call: fn(&Site) -> Option<Call>,
    /// A layer that holds its weights.
    pub layer: fn(&Site) -> Option<Call>,
    /// What stands before and after a list of layers to chain them.
    pub sequence: (&'static str, &'static str),
}

impl Writer {
    /// What most writers have in common.
    const PLAIN: Self = Self {
        framework: Framework::PyTorch,
        syntax: Syntax::Python,
        inputs: "n*c",
        filters: |_, _| "",
        least_axes: 1,
        prefers_counts: false,
        call: |_| None,
        layer: |_| None,
        sequence: ("", ""),
    };

    pub fn of(framework: Framework) -> &'static Self {
        match framework {
            Framework::PyTorch => &pytorch::WRITER,
            Framework::Keras => &keras::WRITER,
            Framework::TensorFlow => &tensorflow::WRITER,
            Framework::Jax => &jax::WRITER,
            Framework::Onnx => &onnx::WRITER,
            Framework::WebNn => &webnn::WRITER,
            Framework::StableHlo => &stablehlo::WRITER,
            Framework::TfMlir => &tf_mlir::TF,
            Framework::TfLite => &tf_mlir::LITE,
        }
    }
}

/// The items with commas between.
pub(crate) fn joined<T: std::fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// `[1, 2]`
fn list(numbers: &[i64]) -> String {
    format!("[{}]", joined(numbers))
}

fn signed(axes: &[usize]) -> Vec<i64> {
    axes.iter().map(|&axis| axis as i64).collect()
}

/// A shape for a reshape, with -1 for the one extent that is unknown.
fn reshaped(shape: &[Extent]) -> Option<Vec<i64>> {
    let unknown = shape.iter().filter(|extent| extent.is_none()).count();
    (unknown == 0 || (unknown == 1 && !shape.contains(&Some(0))))
        .then(|| shape.iter().map(|it| it.unwrap_or(-1)).collect())
}

/// A float32 with a decimal point, or the words for infinity and NaN.
fn float(number: f64, infinity: &str, nan: &str) -> String {
    match number as f32 {
        number if number.is_nan() => nan.to_owned(),
        f32::INFINITY => infinity.to_owned(),
        f32::NEG_INFINITY => format!("-{infinity}"),
        number if number.fract() == 0.0 => format!("{number}.0"),
        number => number.to_string(),
    }
}

/// The functions without settings, in the order of the names that a writer gives for them.
const FUNCTIONS: [Function; 21] = {
    use Function::*;
    [
        Function::RELU,
        Function::RELU6,
        Sigmoid,
        Tanh,
        Silu,
        Gelu,
        Selu,
        Softplus,
        Softsign,
        HardSwish,
        Mish,
        LogSigmoid,
        Elu(1.0),
        Exp,
        Log,
        Erf,
        Sqrt,
        Rsqrt,
        Abs,
        Floor,
        Ceil,
    ]
};

/// The name for `function` among `names`, which have spaces between them and a dash for none.
fn function_name(names: &'static str, function: Function) -> Option<&'static str> {
    names.split_whitespace().zip(FUNCTIONS).find(|&(name, it)| it == function && name != "-").map(|(name, _)| name)
}

/// The same for the operators add, subtract, multiply, divide, power, maximum and minimum.
fn operator_name(names: &'static str, operator: crate::program::Operator) -> Option<&'static str> {
    use crate::program::Operator::*;
    let mut named = names.split_whitespace().zip([Add, Subtract, Multiply, Divide, Power, Maximum, Minimum]);
    named.find(|&(_, it)| it == operator).map(|(name, _)| name)
}
