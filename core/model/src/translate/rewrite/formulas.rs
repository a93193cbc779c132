//! Arithmetic on each element. A function that the target lacks is spelt out in those that it has.

use crate::program::{Extent, Function, Operator};
use crate::translate::plan::{Act, Id, Plan};

/// A function in reverse Polish, with its two numbers `a` and `b`.
fn formula(function: Function) -> Option<(&'static str, f32, f32)> {
    Some(match function {
        Function::Clamp(low, f32::INFINITY) => ("x a max", low, 0.0),
        Function::Clamp(f32::NEG_INFINITY, high) => ("x b min", 0.0, high),
        Function::Clamp(low, high) => ("x a max b min", low, high),
        Function::LeakyRelu(slope) => ("x 0 min a * x 0 max +", slope, 0.0),
        Function::Elu(alpha) => ("x 0 min exp 1 - a * x 0 max +", alpha, 0.0),
        Function::Celu(alpha) => ("x 0 min a / exp 1 - a * x 0 max +", alpha, 0.0),
        Function::Selu => ("x 0 min exp 1 - a * x 0 max + b *", 1.673_263_2, 1.050_701),
        Function::HardSigmoid(slope, offset) => ("x a * b + 0 max 1 min", slope, offset),
        Function::HardSwish => ("x a + 0 max b min x * b /", 3.0, 6.0),
        Function::Gelu => ("x a * erf 1 + x * b *", std::f32::consts::FRAC_1_SQRT_2, 0.5),
        Function::GeluTanh => ("x x * a * b + x * sigmoid x *", 0.071_354_814, 1.595_769_2),
        Function::Sigmoid => ("x a * tanh 1 + a *", 0.5, 0.0),
        Function::Silu => ("x sigmoid x *", 0.0, 0.0),
        Function::Softplus => ("x abs a * exp 1 + log x 0 max +", -1.0, 0.0),
        Function::LogSigmoid => ("x a * softplus a *", -1.0, 0.0),
        Function::Mish => ("x softplus tanh x *", 0.0, 0.0),
        Function::Softsign => ("x x abs 1 + /", 0.0, 0.0),
        Function::Negate => ("x a *", -1.0, 0.0),
        _ => return None,
    })
}

const OPERATORS: [(&str, Operator); 6] = [
    ("+", Operator::Add),
    ("-", Operator::Subtract),
    ("*", Operator::Multiply),
    ("/", Operator::Divide),
    ("max", Operator::Maximum),
    ("min", Operator::Minimum),
];

const FUNCTIONS: [(&str, Function); 7] = [
    ("abs", Function::Abs),
    ("erf", Function::Erf),
    ("exp", Function::Exp),
    ("log", Function::Log),
    ("sigmoid", Function::Sigmoid),
    ("softplus", Function::Softplus),
    ("tanh", Function::Tanh),
];

impl Plan {
    pub(super) fn scalar(&mut self, number: f64) -> Option<Id> {
        self.attempt(Act::Constant(vec![number]), &[], Vec::new())
    }

    /// Two inputs, broadcast together.
    pub(super) fn binary(&mut self, operator: Operator, left: Id, right: Id) -> Option<Id> {
        let (a, b) = (self.shape(left), self.shape(right));
        let from_end = |shape: &[Extent], at: usize| shape.iter().rev().nth(at).copied().unwrap_or(Some(1));
        let extent = |at| if from_end(a, at) == Some(1) { from_end(b, at) } else { from_end(a, at) };
        let shape = (0..a.len().max(b.len())).rev().map(extent).collect();
        self.attempt(Act::Binary(operator), &[left, right], shape)
    }

    /// An input and a number.
    pub(super) fn with_number(&mut self, operator: Operator, input: Id, number: f64) -> Option<Id> {
        if number == 1.0 && matches!(operator, Operator::Multiply | Operator::Divide) {
            return Some(input);
        }
        let number = self.scalar(number)?;
        self.binary(operator, input, number)
    }

    pub(super) fn unary(&mut self, function: Function, input: Id) -> Option<Id> {
        if let Some(direct) = self.alike(Act::Unary(function), &[input]) {
            return Some(direct);
        }
        let (words, a, b) = formula(function)?;
        let mut stack = Vec::new();
        for word in words.split(' ') {
            let made = if let Some(&(_, operator)) = OPERATORS.iter().find(|(name, _)| *name == word) {
                let (right, left) = (stack.pop()?, stack.pop()?);
                self.binary(operator, left, right)?
            } else if let Some(&(_, function)) = FUNCTIONS.iter().find(|(name, _)| *name == word) {
                self.unary(function, stack.pop()?)?
            } else {
                match word {
                    "x" => input,
                    "a" => self.scalar(a.into())?,
                    "b" => self.scalar(b.into())?,
                    digit => self.scalar(f64::from(digit == "1"))?,
                }
            };
            stack.push(made);
        }
        stack.pop()
    }
}
