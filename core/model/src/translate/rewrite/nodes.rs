//! The ops that stand between windows. Most work in whatever layout their input is held in.

use super::Rewrite;
use super::layout::{Held, Order, unchanged};
use crate::program::{Blocks, Edge, Extent, Function, Index, Node, Op, Operator, Pool, Reduction, Select, Spread};
use crate::program::{Unpool, Value, axis_index, known};
use crate::slide::Slide;
use crate::translate::plan::{Act, Id};

impl Rewrite<'_> {
    pub(super) fn node(&mut self, node: &Node) -> Option<Held> {
        let (first, shape) = (*node.inputs.first()?, self.program.shape(node.outputs[0])?.to_vec());
        let (input, rank) = (self.get(first)?, shape.len());
        let fresh = |id| Held { id, order: unchanged(rank) };
        Some(match &node.op {
            Op::Identity => input,
            Op::Cast(element) if *element == self.program.type_of(first).element => input,
            Op::Transpose(from) => {
                let moved = |axis: &Option<usize>| from.iter().position(|&from| Some(from) == *axis);
                Held { id: input.id, order: input.order.iter().map(moved).collect() }
            }
            Op::Unary(function) => input.with(self.plan.unary(*function, input.id)?),
            Op::Binary(operator) => self.binary(*operator, first, node.inputs[1], rank)?,
            Op::Pad(edges, fill) => {
                let value = node.inputs.get(1).map_or(Some(0.0), |&value| self.program.uniform(value))?;
                input.with(self.plan.pad(input.id, &input.arranged(edges, Edge::default()), *fill, value)?)
            }
            Op::Slice(subscript) => {
                let subscript = Index::expand(subscript, self.program.shape(first)?.len()).ok()?;
                if subscript.iter().all(|index| matches!(index, Index::Range { .. })) {
                    input.with(self.plan.slice(input.id, &input.arranged(&subscript, Index::ALL))?)
                } else {
                    let input = self.in_source_order(first)?;
                    fresh(self.plan.slice(input.id, &subscript)?)
                }
            }
            Op::Reshape(_) => {
                let flat = if self.weights_follow(node) { input } else { self.in_source_order(first)? };
                fresh(self.plan.reshape(flat.id, shape)?)
            }
            Op::Broadcast(_) => match self.program.uniform(first) {
                Some(number) => fresh(self.plan.attempt(Act::Constant(vec![number]), &[], shape)?),
                None => {
                    let (input, ones) =
                        (self.in_source_order(first)?, self.plan.attempt(Act::Constant(vec![1.0]), &[], shape)?);
                    fresh(self.plan.binary(Operator::Multiply, input.id, ones)?)
                }
            },
            Op::Concat(axis) => {
                let pieces: Option<Vec<Id>> = node.inputs.iter().map(|&piece| self.laid(piece, &input.order)).collect();
                input.with(self.plan.concat(&pieces?, input.place(*axis))?)
            }
            Op::Softmax { axis, log } => {
                let act = Act::Softmax(input.place(axis_index(*axis, rank).ok()?), *log);
                input.with(self.plan.alike(act, &[input.id])?)
            }
            Op::BatchNorm { axis, epsilon } => {
                let statistics = self.all_in_source_order(&node.inputs[1..])?;
                input.with(self.batch_norm(
                    input.id,
                    input.place(axis_index(*axis, rank).ok()?),
                    *epsilon,
                    &statistics,
                )?)
            }
            Op::Dense { transposed } => fresh(self.dense(node, *transposed, shape)?),
            Op::Blocks(blocks) => self.blocks(blocks, first, shape)?,
            Op::Pool(Pool { dims, spread: Spread::Adaptive(outputs), reduction, .. }) => {
                self.plan.adapt(dims, outputs, *reduction, &input)?
            }
            Op::Unpool(unpool) => self.unpool(node, unpool, &shape)?,
            Op::SelectAndScatter(dims, windows, Select::FirstMax) => {
                let (slide, laid) =
                    self.plan.lay_pool(&Slide::pool(dims, windows.clone(), Reduction::Max, &shape), &input)?;
                let gradient = self.laid(node.inputs[1], &laid.order)?;
                laid.with(self.plan.alike(Act::Gradient(Box::new(slide)), &[laid.id, gradient])?)
            }
            _ => return None,
        })
    }

    fn laid(&mut self, value: Value, order: &Order) -> Option<Id> {
        let held = self.get(value)?;
        self.plan.converting(held.id, |plan| plan.arrange(&held, order))
    }

    /// The input with the most axes sets the layout, and the other is laid out to broadcast against it.
    fn binary(&mut self, operator: Operator, left: Value, right: Value, rank: usize) -> Option<Held> {
        let lead = if self.program.shape(left)?.len() == rank { left } else { right };
        let order = self.get(lead)?.order;
        let mut operand = |value: Value| {
            let shape = self.program.shape(value)?;
            if let Some(number) =
                self.program.uniform(value).filter(|_| value != lead && self.program.shape(lead) == Some(shape))
            {
                return self.plan.scalar(number);
            }
            let own = order.iter().map(|axis| axis.and_then(|axis| axis.checked_sub(rank - shape.len())));
            self.laid(value, &own.skip_while(|axis| axis.is_none() && value != lead).collect())
        };
        let (left, right) = (operand(left)?, operand(right)?);
        let id = if operator == Operator::Prelu {
            let (above, below) = (Function::RELU, Function::Clamp(f32::NEG_INFINITY, 0.0));
            let (above, below) = (self.plan.unary(above, left)?, self.plan.unary(below, left)?);
            let sloped = self.plan.binary(Operator::Multiply, below, right)?;
            self.plan.binary(Operator::Add, sloped, above)?
        } else {
            self.plan.binary(operator, left, right)?
        };
        Some(Held { id, order })
    }

    fn batch_norm(&mut self, input: Id, axis: usize, epsilon: f32, statistics: &[Id]) -> Option<Id> {
        let plan = &mut *self.plan;
        if let Some(call) = plan.alike(Act::BatchNorm(axis, epsilon), &[&[input], statistics].concat()) {
            return Some(call);
        }
        let &[scale, bias, mean, variance] = statistics else { return None };
        let variance = plan.with_number(Operator::Add, variance, epsilon.into())?;
        let deviation = plan.unary(Function::Sqrt, variance)?;
        let subscript = [vec![Index::ALL], vec![Index::NewAxis; plan.shape(input).len() - 1 - axis]].concat();
        let terms = [
            (Operator::Subtract, mean),
            (Operator::Divide, deviation),
            (Operator::Multiply, scale),
            (Operator::Add, bias),
        ];
        terms.into_iter().try_fold(input, |result, (operator, vector)| {
            let vector = plan.slice(vector, &subscript)?;
            plan.binary(operator, result, vector)
        })
    }

    /// Whether native code flattens in its own layout, and has the next dense layer's weights reordered to match.
    fn weights_follow(&self, flatten: &Node) -> bool {
        let (program, flat) = (self.program, flatten.outputs[0]);
        let (Some(from), Some(to), &[reader]) =
            (program.shape(flatten.inputs[0]), program.shape(flat), self.graph.readers(flat))
        else {
            return false;
        };
        let held = self.held[flatten.inputs[0].index()].as_ref().map_or(&[][..], |held| &held.order);
        let (dense, flattens) = (&program.nodes[reader], to.len() == 2 && from.len() > 2 && from[0] == to[0]);
        let feeds = matches!(dense.op, Op::Dense { .. }) && dense.inputs[0] == flat && !program.results.contains(&flat);
        self.plan.style.native && flattens && feeds && known(&from[1..]).is_some() && held.first() == Some(&Some(0))
    }

    fn dense(&mut self, node: &Node, transposed: bool, shape: Vec<Extent>) -> Option<Id> {
        let (input, mut weights) = (self.in_source_order(node.inputs[0])?.id, self.get(node.inputs[1])?);
        let bias = self.all_in_source_order(&node.inputs[2..])?;
        let order = |swap: bool| if swap { vec![Some(1), Some(0)] } else { unchanged(2) };
        let mut outputs_first = transposed;
        let flatten = self.program.producer(node.inputs[0]).filter(|it| matches!(it.op, Op::Reshape(_)));
        if let Some(flatten) = flatten.filter(|flatten| self.weights_follow(flatten)) {
            let features = self.get(flatten.inputs[0])?.order.into_iter().flatten().collect::<Vec<usize>>();
            let split = [&[*shape.last()?], &self.program.shape(flatten.inputs[0])?[1..]].concat();
            if !features.is_sorted() {
                let id = self.plan.converting(weights.id, |plan| {
                    let rows = plan.arrange(&weights, &order(!transposed))?;
                    let (matrix, cells) = (plan.shape(rows).to_vec(), plan.reshape(rows, split)?);
                    let reordered = plan.transpose(cells, &features)?;
                    plan.reshape(reordered, matrix)
                })?;
                (weights, outputs_first) = (Held { id, order: unchanged(2) }, true);
            }
        }
        [false, true].into_iter().find_map(|wanted| {
            let weights =
                self.plan.converting(weights.id, |plan| plan.arrange(&weights, &order(wanted != outputs_first)))?;
            let inputs = [&[input, weights][..], &bias].concat();
            self.plan.attempt(Act::Dense(wanted), &inputs, shape.clone()).or_else(|| {
                let product = self.plan.attempt(Act::Dense(wanted), &inputs[..2], shape.clone())?;
                self.plan.binary(Operator::Add, product, *bias.first()?)
            })
        })
    }

    /// Space to depth or back: split the axes, move the blocks, and merge the axes again.
    fn blocks(&mut self, blocks: &Blocks, input: Value, shape: Vec<Extent>) -> Option<Held> {
        let (dims, from) = (&blocks.dims, self.program.shape(input)?);
        let (wide, deep) = if blocks.to_depth { (from, &shape[..]) } else { (&shape[..], from) };
        // The split axes are named by their axis, or by the rank plus it for the position within a block.
        let (rank, channel) = (shape.len(), dims.channel?);
        let within = || dims.spatial.iter().map(|&axis| rank + axis);
        let (mut spread, mut stacked) = (Vec::new(), Vec::new());
        for axis in 0..rank {
            spread.extend([axis].into_iter().chain(dims.spatial.contains(&axis).then_some(rank + axis)));
            stacked.extend(within().filter(|_| axis == channel && !blocks.channel_major));
            stacked.push(axis);
            stacked.extend(within().filter(|_| axis == channel && blocks.channel_major));
        }
        let (before, after) = if blocks.to_depth { (spread, stacked) } else { (stacked, spread) };
        let extent =
            |&name: &usize| if name == channel { wide[name] } else { *deep.get(name).unwrap_or(&Some(blocks.size)) };
        let (split, id) = (before.iter().map(extent).collect(), self.in_source_order(input)?.id);
        let split = self.plan.reshape(id, split)?;
        let order: Option<Vec<usize>> = after.iter().map(|name| before.iter().position(|it| it == name)).collect();
        let moved = self.plan.transpose(split, &order?)?;
        Some(Held { id: self.plan.reshape(moved, shape)?, order: unchanged(rank) })
    }

    /// Only the unpooling of a pool's own values and indices, since each framework counts its indices its own way.
    fn unpool(&mut self, node: &Node, unpool: &Unpool, shape: &[Extent]) -> Option<Held> {
        let pool = self.program.producer(node.inputs[0]).filter(|pool| pool.outputs == node.inputs)?;
        let source = Slide::of(self.program, pool)?;
        let overlaps = source.any(|window| window.span() > window.stride);
        (Some(shape) == self.program.shape(pool.inputs[0]) && !(unpool.adds && overlaps)).then_some(())?;
        let input = self.get(pool.inputs[0])?;
        let (slide, laid) = self.plan.lay_pool(&source, &input)?;
        Some(laid.with(self.plan.unpooled(&slide, laid.id)?))
    }
}
