//! Whole numbers that stand for real ones: real = (stored − zero point) × scale.
//!
//! An op on quantised tensors is the same op on the real numbers, rounded into its result's type. Padding is thus the
//! zero point.

use stridelab_base::Result;

use super::{Context, Tensor, compose, is_among};
use crate::program::{Element, Function, Op, Operator};
use crate::syntax::graph::{Operation, Quantisation};

/// A scale and a zero point: one of each, or one for each index of `axis`.
#[derive(Clone, Copy)]
pub struct Grid {
    /// The step from one stored number to the next. Without it, the numbers stay whole.
    pub scale: Option<Tensor>,
    /// The stored number that stands for 0.
    pub zero: Option<Tensor>,
    /// The axis that they vary along.
    pub axis: usize,
}

impl Grid {
    /// The grid that an MLIR type states.
    pub fn of(cx: &mut Context, stated: &Quantisation) -> Result<Self> {
        let count = [stated.scales.len() as i64];
        let shape = if stated.axis.is_some() { &count[..] } else { &[] };
        let scale = cx.builder.constant(Element::Float32, shape, stated.scales.clone())?;
        let centred = stated.zeros.iter().all(|&zero| zero == 0.0);
        let zero =
            if centred { None } else { Some(cx.builder.constant(Element::Int32, shape, stated.zeros.clone())?) };
        Ok(Self { scale: Some(scale), zero, axis: stated.axis.unwrap_or(0) })
    }

    fn apply(self, cx: &mut Context, operator: Operator, input: Tensor, other: Option<Tensor>) -> Result<Tensor> {
        let Some(mut other) = other else { return Ok(input) };
        if cx.builder.shape(other) != Some(&[]) {
            other = compose::along(cx, other, self.axis, cx.shape(input)?.len())?;
        }
        cx.apply(Op::Binary(operator), &[input, other])
    }

    /// The numbers that `stored` stands for.
    pub fn real(self, cx: &mut Context, stored: Tensor) -> Result<Tensor> {
        let wide = if self.zero.is_some() { cx.apply(Op::Cast(Element::Int32), &[stored])? } else { stored };
        let centred = self.apply(cx, Operator::Subtract, wide, self.zero)?;
        self.apply(cx, Operator::Multiply, centred, self.scale)
    }

    /// The nearest numbers of `element` to stand for `real`, within `range` or else within the type's own.
    pub fn stored(self, cx: &mut Context, real: Tensor, element: Element, range: Option<(f64, f64)>) -> Result<Tensor> {
        let steps = self.apply(cx, Operator::Divide, real, self.scale)?;
        let whole = cx.apply(Op::Unary(Function::Round), &[steps])?;
        let shifted = self.apply(cx, Operator::Add, whole, self.zero)?;
        let (lowest, highest) = range.unwrap_or(compose::range_of(element));
        let clamped = cx.apply(Op::Unary(Function::Clamp(lowest as f32, highest as f32)), &[shifted])?;
        cx.apply(Op::Cast(element), &[clamped])
    }
}

/// Whether `op` must work on real numbers. One that only moves or pools numbers of one grid works on the stored ones.
pub fn needs_real_numbers(op: &Operation) -> bool {
    let mut grids = op.inputs.iter().chain(&op.results).filter_map(|name| name.quantised.as_deref());
    let Some(first) = grids.next() else { return false };
    let keeping = "reshape transpose slice strided_slice reverse reverse_v2 tile squeeze expand_dims concatenate \
                   concatenation split mirror_pad space_to_depth depth_to_space resize_nearest_neighbor max_pool_2d \
                   average_pool_2d shape";
    let fused = op.attribute("fused_activation_function").is_some_and(|it| it.as_text() != Some("NONE"));
    fused || !is_among(op.short_name(), keeping) || first.axis.is_some() || grids.any(|grid| grid != first)
}
