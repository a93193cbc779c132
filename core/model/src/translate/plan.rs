//! What the rewrite makes and the writers print: a list of steps, each of which the target can say in one call.

use super::write::{Call, Site, Writer, numpy};
use crate::program::{Dims, Edge, Extent, Fill, Function, Index, Operator, Reduction};
use crate::slide::Slide;

/// A step's place in the plan.
pub(crate) type Id = usize;

/// What a step does. Its inputs are those of the [`Op`](crate::program::Op) with the same name.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Act {
    /// The source's operand with this index.
    Operand(usize),
    /// Every element, or one that stands for all.
    Constant(Vec<f64>),
    /// Ones, shaped like the input.
    Ones,
    Slide(Box<Slide>),
    /// A pool to these extents.
    Adaptive(Dims, Vec<Extent>, Reduction),
    /// A max pool, then the unpooling of its values back to its input's shape.
    Unpooled(Box<Slide>),
    /// Max pooling's gradient.
    Gradient(Box<Slide>),
    Pad(Vec<Edge>, Fill, f64),
    /// A subscript with its ellipsis written out.
    Slice(Vec<Index>),
    Flip(Vec<usize>),
    Transpose(Vec<usize>),
    /// To the step's own shape.
    Reshape,
    Concat(usize),
    Unary(Function),
    Binary(Operator),
    /// With weights that have their outputs first, or last.
    Dense(bool),
    /// Along an axis, and whether its logarithm is taken.
    Softmax(usize, bool),
    /// Along an axis, with this epsilon.
    BatchNorm(usize, f32),
}

/// One call in the target.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub act: Act,
    pub inputs: Vec<Id>,
    pub shape: Vec<Extent>,
    pub call: Call,
    /// Whether it is done once, in NumPy, to convert an operand, and so is no part of the code.
    pub offline: bool,
}

/// What the code is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Style {
    /// Operands and results are in the target's own layouts, and not the source's.
    pub native: bool,
    /// Layers that hold their weights are preferred to functions.
    pub layers: bool,
    /// Settings are written as they are given, so that they read back: no "same" for padding that comes to it.
    pub literal: bool,
}

/// The steps so far. Those that no result needs are never printed, so a recipe that fails can leave them behind.
pub(crate) struct Plan {
    pub writer: &'static Writer,
    pub style: Style,
    pub steps: Vec<Step>,
    /// Whether new steps are offline.
    pub offline: bool,
}

impl Plan {
    pub fn new(writer: &'static Writer, style: Style) -> Self {
        Self { writer, style, steps: Vec::new(), offline: false }
    }

    pub fn shape(&self, id: Id) -> &[Extent] {
        &self.steps[id].shape
    }

    pub fn operand(&mut self, index: usize, shape: Vec<Extent>) -> Id {
        let (act, call) = (Act::Operand(index), Call::default());
        self.steps.push(Step { act, inputs: Vec::new(), shape, call, offline: true });
        self.steps.len() - 1
    }

    /// The call for `act`, if the target has one.
    pub fn say(&self, act: &Act, inputs: &[&[Extent]], shape: &[Extent], layers: bool) -> Option<Call> {
        let site = Site { act, inputs, shape, literal: self.style.literal };
        if self.offline {
            return numpy(&site);
        }
        let layer = layers.then(|| (self.writer.layer)(&site)).flatten();
        let filled = matches!(act, Act::Slide(slide) if slide.fill != Fill::Constant);
        layer.map(|call| Call { layer: true, ..call }).or_else(|| (self.writer.call)(&site).filter(|_| !filled))
    }

    /// Adds a step, if the target can say it.
    pub fn attempt(&mut self, act: Act, inputs: &[Id], shape: Vec<Extent>) -> Option<Id> {
        let shapes: Vec<&[Extent]> = inputs.iter().map(|&input| self.shape(input)).collect();
        // A layer cannot hold weights that the code computes.
        let layers = self.style.layers && inputs.iter().skip(1).all(|&input| self.steps[input].offline);
        let call = self.say(&act, &shapes, &shape, layers)?;
        self.steps.push(Step { act, inputs: inputs.to_vec(), shape, call, offline: self.offline });
        Some(self.steps.len() - 1)
    }

    /// Adds a step whose result is shaped like its first input.
    pub fn alike(&mut self, act: Act, inputs: &[Id]) -> Option<Id> {
        self.attempt(act, inputs, self.shape(inputs[0]).to_vec())
    }

    /// Makes steps on `operand` that native code leaves to a conversion beforehand.
    pub fn converting<T>(&mut self, operand: Id, make: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.offline;
        self.offline = self.style.native && self.steps[operand].offline;
        let made = make(self);
        self.offline = before;
        made
    }

    /// Which steps `results` need. A layer holds its weights, so those count too.
    pub fn live(&self, results: &[Id]) -> Vec<bool> {
        let mut live = vec![false; self.steps.len()];
        results.iter().for_each(|&result| live[result] = true);
        for (id, step) in self.steps.iter().enumerate().rev() {
            let needed = live[id];
            step.inputs.iter().for_each(|&input| live[input] |= needed);
        }
        live
    }
}
