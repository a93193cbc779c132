//! Settings, written by a framework's writer: the layer's own call, and the recipe round it if it needs one.

use stridelab_base::window::Rounding;

use super::{Number, Operation, Settings};
use crate::program::{Extent, Framework, Whole};
use crate::slide::Slide;
use crate::translate::plan::{Act, Id, Plan, Style};
use crate::translate::print::Listing;
use crate::translate::rewrite::layout::{Held, order_for, unchanged};
use crate::translate::write::{Call, Writer};

/// The operands of a draft, by their index.
pub(super) const INPUT: usize = 0;
/// A filter, or a gradient.
pub(super) const SECOND: usize = 1;
pub(super) const BIAS: usize = 2;

/// One layer's plan. Its weights are taken in whatever layout the call wants.
pub(super) struct Draft {
    pub plan: Plan,
    pub result: Id,
    /// The layer's own call.
    pub main: Id,
    /// The step for each operand that the layer has.
    pub operands: [Option<Id>; 3],
}

impl Draft {
    /// `like` is the layer as it was, whose layouts are kept where the framework's writer has them.
    pub fn new(settings: &Settings, like: &Slide, framework: Framework, layers: bool, bias: bool) -> Option<Self> {
        let mut plan = Plan::new(Writer::of(framework), Style { native: true, layers, literal: true });
        let (mut slide, rank) = (settings.slide(Some(like)), settings.axes.len());
        (rank >= plan.writer.least_axes).then_some(())?;
        if framework == Framework::WebNn && settings.ceil_mode {
            slide = slide.map(&|_, window| window.rounding = Rounding::Ceil);
        }
        let whole = like.form.input.rank() == rank + 2;
        let dims =
            plan.choose_layout(plan.writer.inputs, whole.then(|| (like.form.input.clone(), Whole::Outputs)), rank)?.0;
        (slide.form.input, slide.form.output) = (dims.clone(), dims.clone());
        if slide.kind() == like.kind() && rank == like.rank() && like.reduction.is_none() {
            (slide.form.filter, slide.form.flipped) = (like.form.filter.clone(), like.form.flipped.clone());
        } else if let Some((filter, _)) =
            plan.choose_layout((plan.writer.filters)(crate::slide::Kind::Conv, rank), None, rank)
        {
            slide.form.filter = filter;
        }
        let mut operand =
            |index, shape: Vec<Extent>| Held { order: unchanged(shape.len()), id: plan.operand(index, shape) };
        let input = operand(INPUT, dims.shape(slide.batch, slide.inputs, &slide.extents));
        let pooled = || Act::Gradient(Box::new(slide.clone()));
        let result = match settings.operation {
            Operation::Convolution | Operation::TransposedConvolution => {
                let taps: Vec<Extent> = slide.windows().iter().map(|window| Some(window.taps)).collect();
                let filter = operand(
                    SECOND,
                    slide.form.filter.shape(slide.outputs, Some(settings.channels_in / settings.groups), &taps),
                );
                let bias = bias.then(|| operand(BIAS, vec![slide.outputs]).id);
                let held = plan.convolve(&slide, &input, &filter, bias)?;
                plan.arrange(&held, &order_for(&dims, &dims))?
            }
            Operation::MaxPool | Operation::AveragePool => plan.pool(&slide, &input)?.id,
            Operation::Unpool => plan.unpooled(&slide, input.id)?,
            Operation::MaxPoolGradient => {
                let gradient = operand(SECOND, slide.output_shape()).id;
                let counted =
                    slide.map(&|axis, window| *window = slide.axis(axis).map_or(*window, |axis| axis.window()));
                let acts = [pooled(), Act::Gradient(Box::new(counted))];
                acts.into_iter().find_map(|act| plan.alike(act, &[input.id, gradient]))?
            }
            Operation::AdaptiveAveragePool | Operation::AdaptiveMaxPool => {
                let outputs: Vec<Extent> = settings.axes.iter().map(|axis| Some(axis[Number::Output])).collect();
                plan.adapt(&dims, &outputs, slide.reduction?, &input)?.id
            }
        };
        let steps = Listing { plan: &plan, arguments: Vec::new(), results: vec![result] }.steps();
        let windowed = |id: &Id| {
            matches!(plan.steps[*id].act, Act::Slide(_) | Act::Adaptive(..) | Act::Unpooled(_) | Act::Gradient(_))
        };
        let main = steps.iter().copied().find(windowed)?;
        let given = |index: usize| plan.steps[main].inputs.get(index).copied().filter(|&id| plan.steps[id].offline);
        let apart = (plan.steps.iter().position(|step| step.act == Act::Operand(BIAS))).filter(|_| bias);
        Some(Self { operands: [Some(input.id), given(SECOND), given(BIAS).or(apart)], plan, result, main })
    }

    pub fn call(&self) -> &Call {
        &self.plan.steps[self.main].call
    }

    pub fn shape(&self, operand: usize) -> Option<Vec<Extent>> {
        self.operands[operand].map(|id| self.plan.shape(id).to_vec())
    }

    /// The plan, with these names for its operands.
    pub fn listing(&self, names: [&str; 3]) -> Listing<'_> {
        let arguments =
            self.operands.iter().zip(names).filter_map(|(id, name)| Some(((*id)?, name.to_owned()))).collect();
        Listing { plan: &self.plan, arguments, results: vec![self.result] }
    }

    /// The calls that stand round the layer's own.
    pub fn recipe(&self) -> Vec<&Call> {
        let steps = self.listing([""; 3]).steps();
        steps.into_iter().filter(|&id| id != self.main).map(|id| &self.plan.steps[id].call).collect()
    }
}
