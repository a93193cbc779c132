//! What a layer does to each result of its window op: a bias, an activation, a scale, an initial value.

use stridelab_base::Result;
use stridelab_model::program::{Element, Function, Node, Op, Operator, Program};

use super::At;
use super::data::{Data, Supply, flat, stored, unflat};
use crate::drawing::text::number;

/// A layer's further ops beyond this many are not followed.
const STAGES: usize = 12;

struct Stage {
    op: Op,
    /// The shapes before and after, with 1 for unknown extents.
    shapes: [Vec<i64>; 2],
    element: Element,
    /// A binary op's other tensor, and whether it comes first.
    other: Option<(Data, bool)>,
}

pub(crate) struct Finish(Vec<Stage>);

impl Finish {
    /// The elementwise ops and changes of layout that follow `node` in its layer.
    pub fn after(program: &Program, node: &Node, supply: Supply<'_>) -> Result<Self> {
        let (mut value, mut stages) = (node.outputs[0], Vec::new());
        let shape = |value| program.shape(value).unwrap_or_default().iter().map(|it| it.unwrap_or(1)).collect();
        for next in program.nodes_of(&program.layers[node.layer]) {
            let Some(side) = next.inputs.iter().position(|&input| input == value) else { continue };
            let shapes: [Vec<i64>; 2] = [shape(value), shape(next.outputs[0])];
            let other = match next.op {
                _ if stages.len() == STAGES => break,
                Op::Binary(operator) if shapes[0] == shapes[1] && next.inputs[0] != next.inputs[1] => {
                    let data = supply(next.inputs[1 - side])?;
                    let is_initial = program.shape(next.inputs[1 - side]) == Some(&[]);
                    Some((data.unwrap_or_else(|| Data::scalar(sample(operator, is_initial))), side == 1))
                }
                Op::Unary(_) | Op::Cast(_) | Op::Identity | Op::Transpose(_) | Op::Reshape(_) => None,
                _ => break,
            };
            value = next.outputs[0];
            stages.push(Stage { op: next.op.clone(), shapes, element: program.type_of(value).element, other });
        }
        Ok(Self(stages))
    }

    /// What becomes of `value` at index `at` of the window op's result. Each step is told in a few words.
    pub fn apply(&self, mut value: f64, mut at: At, mut tell: Option<&mut Vec<String>>) -> f64 {
        for Stage { op, shapes: [before, after], element, other } in &self.0 {
            match (op, other) {
                (Op::Transpose(order), _) => {
                    let old = at;
                    at.iter_mut().zip(order).for_each(|(index, &axis)| *index = old[axis]);
                }
                (Op::Reshape(_), _) => at = unflat(after, flat(before, &at)),
                (&Op::Unary(function), _) => {
                    value = match function {
                        // Single precision would round large whole numbers.
                        Function::Clamp(low, high) if element.is_integer() => value.max(low.into()).min(high.into()),
                        _ => function.of(value as f32).into(),
                    };
                    tell.iter_mut().for_each(|words| words.push(name(function).into()));
                }
                (&Op::Binary(operator), Some((other, first))) => {
                    let other = other.at(&at[..after.len()]);
                    value = if *first { operator.of(other, value) } else { operator.of(value, other) };
                    tell.iter_mut()
                        .for_each(|words| words.push(format!("{} {}", sign(operator, *first), number(other, 5))));
                }
                _ => {}
            }
            value = stored(value, *element);
        }
        value
    }
}

/// A harmless value for a tensor without data. A scalar is a reduction's initial value, and a sum starts from 0.
fn sample(operator: Operator, is_initial: bool) -> f64 {
    match operator {
        Operator::Add if is_initial => 0.0,
        Operator::Maximum => 0.0,
        Operator::Minimum => 9.0,
        Operator::Prelu => 0.25,
        _ => 1.0,
    }
}

fn sign(operator: Operator, other_first: bool) -> &'static str {
    match operator {
        Operator::Add => "+",
        Operator::Multiply => "×",
        Operator::Subtract if other_first => "taken from",
        Operator::Subtract => "−",
        Operator::Divide if other_first => "into",
        Operator::Divide => "÷",
        Operator::Power if other_first => "power of",
        Operator::Power => "to the power",
        Operator::Maximum => "at least",
        Operator::Minimum => "at most",
        Operator::Prelu => "PReLU",
        Operator::Compare { .. } => "against",
    }
}

fn name(function: Function) -> &'static str {
    match function {
        Function::RELU => "ReLU",
        Function::RELU6 => "ReLU6",
        Function::Clamp(..) => "clamp",
        Function::LeakyRelu(_) => "leaky ReLU",
        Function::Sigmoid => "sigmoid",
        Function::Tanh => "tanh",
        Function::Round | Function::Floor | Function::Ceil => "round",
        Function::Sqrt => "square root",
        _ => "activation",
    }
}
