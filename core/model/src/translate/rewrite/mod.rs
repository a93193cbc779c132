//! The one pass that turns a program into steps that a target can say.
//!
//! Every recipe asks the target's writer first, and only builds from smaller pieces what the writer has no call for.
//! A recipe gives `None` where no exact form exists.

pub(crate) mod conv;
mod formulas;
pub(crate) mod layout;
mod moves;
mod nodes;
mod padding;
mod pool;

use stridelab_base::limits::RECIPE_STEPS;
use stridelab_base::{Error, Result, ensure, error};

use super::plan::{Act, Id, Plan};
use crate::program::{Dims, Element, Framework, Node, Op, Operator, Origin, Program, Value, known};
use crate::slide::{Folded, Graph, Kind};
use layout::{Held, order_for, unchanged};

/// A node, or a window op with its neighbours.
enum Item<'a> {
    Node(&'a Node),
    Window(Box<Folded>),
}

/// A program in the middle of its rewriting.
struct Rewrite<'a> {
    graph: &'a Graph<'a>,
    program: &'a Program,
    plan: &'a mut Plan,
    held: Vec<Option<Held>>,
}

/// The results that a translation gives: all but the indices of a max pool, which each framework counts its own way.
pub(crate) fn kept_results(program: &Program) -> Vec<Value> {
    let indices = |value: &Value| program.producer(*value).is_some_and(|node| node.outputs.get(1) == Some(value));
    let kept: Vec<Value> = program.results.iter().copied().filter(|value| !indices(value)).collect();
    if kept.is_empty() { program.results.clone() } else { kept }
}

/// What the results need, in order.
fn schedule<'a>(graph: &Graph<'a>) -> Vec<Item<'a>> {
    let program = graph.program;
    let mut windows: Vec<Option<Folded>> = vec![None; program.value_count()];
    for folded in (0..program.nodes.len()).rev().filter_map(|node| graph.fold(node)) {
        let output = folded.output.index();
        windows[output] = Some(folded);
    }
    let (mut needed, mut items) = (vec![false; program.value_count()], Vec::new());
    kept_results(program).iter().for_each(|result| needed[result.index()] = true);
    for node in program.nodes.iter().rev() {
        if !node.outputs.iter().any(|output| needed[output.index()]) {
            continue;
        }
        let window = windows[node.outputs[0].index()].take();
        let inputs = match &window {
            Some(folded) => [folded.input].into_iter().chain(folded.filter).chain(folded.bias).collect(),
            None => node.inputs.clone(),
        };
        inputs.iter().for_each(|input| needed[input.index()] = true);
        items.push(window.map_or(Item::Node(node), |folded| Item::Window(Box::new(folded))));
    }
    items.reverse();
    items
}

/// A name for each operand by its use: `x`, `w`, `b`, then `w2`, `b2` and so on. The user's names are never written.
pub(crate) fn name_operands(graph: &Graph) -> Vec<String> {
    let program = graph.program;
    let mut names = vec![String::new(); program.operands.len()];
    let numbered = |stem: &str, count: usize| if count <= 1 { stem.to_owned() } else { format!("{stem}{count}") };
    let root = |value: Value| match program
        .origin(program.before(value, |op| op.rearranges() || matches!(op, Op::Pad(..) | Op::Cast(_) | Op::Binary(_))))
    {
        Origin::Operand(index) => Some(*index),
        _ => None,
    };
    let mut layers = 0;
    let mut biased = true;
    for item in schedule(graph) {
        let (stems, values): (&[&str], Vec<Value>) = match item {
            Item::Window(folded) => (&["w", "b"], folded.filter.into_iter().chain(folded.bias).collect()),
            Item::Node(Node { op: Op::Dense { .. } | Op::BatchNorm { .. }, inputs, .. }) => {
                (&["w", "b", "mean", "variance"], inputs[1..].to_vec())
            }
            Item::Node(Node { op: Op::Binary(Operator::Add), inputs, .. }) if !biased => (&["b"], vec![inputs[1]]),
            Item::Node(_) => continue,
        };
        // Calls that share their weights, as those of split groups do, are one layer.
        let unnamed = |value: Option<&Value>| value.and_then(|&it| root(it)).is_some_and(|it| names[it].is_empty());
        if stems.len() > 1 && unnamed(values.first()) {
            (layers, biased) = (layers + 1, unnamed(values.get(1)));
        }
        biased |= stems.len() == 1 && unnamed(values.first());
        for (stem, operand) in stems.iter().zip(values.into_iter().map(root)) {
            if let Some(name) = operand.map(|operand| &mut names[operand]).filter(|name| name.is_empty()) {
                *name = numbered(stem, layers);
            }
        }
    }
    for (count, name) in names.iter_mut().filter(|name| name.is_empty()).enumerate() {
        *name = numbered("x", count + 1);
    }
    names
}

/// Adds the steps of `graph` to `plan`, and gives its results as they are held.
pub(crate) fn rewrite(graph: &Graph, plan: &mut Plan) -> Result<Vec<Held>> {
    let program = graph.program;
    let mut rewrite = Rewrite { graph, program, plan, held: vec![None; program.value_count()] };
    for item in schedule(graph) {
        let (node, output, made) = match item {
            Item::Node(node) => (node, node.outputs[0], rewrite.node(node)),
            Item::Window(folded) => (&program.nodes[folded.node], folded.output, rewrite.window(&folded)),
        };
        let made = made.filter(|_| rewrite.in_floats(node)).ok_or_else(|| rewrite.refusal(node))?;
        // The source may know extents that the steps' own arithmetic does not.
        if let Some(shape) = program.shape(output) {
            let known = made.arranged(shape, Some(1));
            rewrite.plan.steps[made.id].shape.iter_mut().zip(known).for_each(|(own, known)| *own = own.or(known));
        }
        rewrite.held[output.index()] = Some(made);
        let steps = rewrite.plan.steps.len();
        ensure!(steps <= RECIPE_STEPS, Limit, "the translation is past the limit of {RECIPE_STEPS} calls");
    }
    let lays_out = rewrite.plan.style.native && rewrite.has_layout();
    let result = |value| {
        let held = rewrite.get(value)?;
        if lays_out { Some(held) } else { rewrite.in_source_order(value) }
    };
    let results: Option<Vec<Held>> = kept_results(program).into_iter().map(result).collect();
    results.ok_or_else(|| error!(Unsupported, "the result cannot be written in {}", plan.writer.framework.title()))
}

impl Rewrite<'_> {
    /// Frameworks differ in the whole numbers that they take, and in how those round and overflow.
    fn in_floats(&self, node: &Node) -> bool {
        let moves = node.op.rearranges() || matches!(node.op, Op::Pad(..) | Op::Concat(_) | Op::Identity);
        let floats = |value: &Value| self.program.type_of(*value).element == Element::Float32;
        (floats(&node.inputs[0]) && floats(&node.outputs[0])) || (moves && !self.plan.writer.syntax.states_types())
    }

    fn refusal(&self, node: &Node) -> Error {
        let (layer, target) = (&self.program.layers[node.layer], self.plan.writer.framework.title());
        let unknown = |value: &Value| self.program.shape(*value).and_then(known).is_none();
        let error = if !self.in_floats(node) {
            error!(
                Unsupported,
                "{} works on numbers that are not float32, which cannot be translated exactly", layer.name
            )
        } else if matches!(&node.op, Op::Conv(conv) if (self.plan.writer.filters)(Kind::Conv, conv.windows.len().max(2)).is_empty())
        {
            error!(Unsupported, "{target} has no convolution over three axes")
        } else if node.inputs.iter().any(unknown) {
            let error = error!(Unsupported, "{} has no form in {target} that is exact for every shape", layer.name);
            error.advise("give the shapes of the operands")
        } else {
            error!(Unsupported, "stridelab has no exact form of {} in {target}", layer.name)
        };
        error.at(layer.call.span)
    }

    fn has_layout(&self) -> bool {
        let laid = |operand: &crate::program::Operand| self.roles(operand.value).is_some();
        self.program.operands.iter().any(laid) || self.program.nodes.iter().any(|node| node.op.dims().is_some())
    }

    /// The roles that an input's axes have for the first window that it meets, or for the layer that takes it.
    fn roles(&self, operand: Value) -> Option<Dims> {
        let (mut value, rank) = (operand, self.program.shape(operand)?.len());
        while let Some(node) = self.graph.readers(value).first().map(|&node| &self.program.nodes[node]) {
            (node.inputs[0] == value).then_some(())?;
            if let Some(dims) = node.op.dims() {
                return (dims.rank() == rank && dims.channel.is_some()).then(|| dims.clone());
            }
            let keeps = !matches!(node.op, Op::Transpose(_) | Op::Reshape(_) | Op::Dense { .. });
            (keeps && self.program.shape(node.outputs[0])?.len() == rank).then_some(())?;
            value = node.outputs[0];
        }
        let layer = &self.program.layers[self.program.nodes[*self.graph.readers(operand).first()?].layer];
        (layer.name.starts_with(char::is_uppercase) && (3..=5).contains(&rank)).then_some(())?;
        match self.program.framework {
            Framework::PyTorch => Some(Dims::channels_first(rank - 2)),
            Framework::Keras => Some(Dims::channels_last(rank - 2)),
            _ => None,
        }
    }

    /// A value as it is held. Operands and constants get their step when they are first needed.
    fn get(&mut self, value: Value) -> Option<Held> {
        if self.held[value.index()].is_none() {
            let shape = self.program.shape(value)?.to_vec();
            let order = unchanged(shape.len());
            self.held[value.index()] = Some(match self.program.origin(value) {
                Origin::Operand(index) => {
                    let held = Held { id: self.plan.operand(*index, shape), order };
                    self.in_native_layout(value, &held).unwrap_or(held)
                }
                Origin::Constant(elements) if !elements.is_empty() => {
                    Held { id: self.plan.attempt(Act::Constant(elements.clone()), &[], shape)?, order }
                }
                _ => return None,
            });
        }
        self.held[value.index()].clone()
    }

    fn in_native_layout(&mut self, operand: Value, held: &Held) -> Option<Held> {
        let dims = self.roles(operand).filter(|_| self.plan.style.native)?;
        let rank = dims.spatial.len().max(self.plan.writer.least_axes);
        let order = order_for(&dims, &self.plan.choose_layout(self.plan.writer.inputs, None, rank)?.0);
        Some(Held { id: self.plan.converting(held.id, |plan| plan.arrange(held, &order))?, order })
    }

    fn in_source_order(&mut self, value: Value) -> Option<Held> {
        let (held, order) = (self.get(value)?, unchanged(self.program.shape(value)?.len()));
        Some(Held { id: self.plan.arrange(&held, &order)?, order })
    }

    /// The steps of values that are in the source's order.
    fn all_in_source_order(&mut self, values: &[Value]) -> Option<Vec<Id>> {
        values.iter().map(|&value| Some(self.in_source_order(value)?.id)).collect()
    }

    fn window(&mut self, folded: &Folded) -> Option<Held> {
        let input = self.get(folded.input)?;
        let Some(filter) = folded.filter else { return self.plan.pool(&folded.slide, &input) };
        let (filter, bias) = (self.get(filter)?, self.all_in_source_order(folded.bias.as_slice())?);
        self.plan.convolve(&folded.slide, &input, &filter, bias.first().copied())
    }
}
