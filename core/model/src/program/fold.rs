//! Arithmetic on small constants, done while the text is read.
//!
//! Exported graphs compute their reshapes' sizes with ops, and spell a scalar as a constant and a broadcast. Those are
//! settings and not layers. In a constant of whole numbers, NaN is an extent that is not known.

use stridelab_base::limits::SETTING_ELEMENTS;

use super::{Element, Function, Index, Node, Op, Operator, Origin, Program, known, volume};

/// A constant's extents and elements.
type Constant<'a> = (Vec<i64>, &'a [f64]);

/// The element at `index`, where the constant is broadcast by NumPy's rules.
fn element((shape, elements): &Constant, index: &[i64]) -> f64 {
    let along = shape.iter().zip(&index[index.len().saturating_sub(shape.len())..]);
    let at = along.fold(0_i64, |at, (&extent, &index)| at.wrapping_mul(extent).wrapping_add(index.min(extent - 1)));
    *elements.get(at as usize).unwrap_or(&elements[0])
}

/// The index of element `at` in row-major order.
fn unravel(mut at: i64, shape: &[i64]) -> Vec<i64> {
    let mut index = shape.to_vec();
    for extent in index.iter_mut().rev() {
        let cells = (*extent).max(1);
        (*extent, at) = (at % cells, at / cells);
    }
    index
}

/// Element `at` of the result of `op`, which has `shape`. `None` if the op is not one that is folded.
fn compute(op: &Op, inputs: &[Constant], shape: &[i64], at: i64) -> Option<f64> {
    let (mut index, first) = (unravel(at, shape), &inputs[0]);
    let input = |which: usize| element(&inputs[which], &index);
    Some(match op {
        Op::Reshape(_) => element(first, &unravel(at, &first.0)),
        Op::Identity | Op::Cast(_) | Op::Broadcast(_) => input(0),
        Op::Unary(Function::Floor) => input(0).floor(),
        Op::Unary(Function::Ceil) => input(0).ceil(),
        Op::Where => input(if input(0) == 0.0 { 2 } else { 1 }),
        Op::Binary(Operator::Divide) if input(1) == 0.0 => return None,
        Op::Binary(Operator::Compare { .. }) if (input(0) + input(1)).is_nan() => return None,
        Op::Binary(operator) => operator.of(input(0), input(1)),
        Op::Transpose(order) => {
            let mut source = index.clone();
            order.iter().zip(index).for_each(|(&axis, at)| source[axis] = at);
            element(first, &source)
        }
        Op::Slice(subscript) => {
            let picks = Index::picks(subscript, &first.0).ok()?;
            let counts: Vec<i64> = picks.iter().map(|pick| pick.count).collect();
            index = unravel(at, &counts);
            index.iter_mut().zip(picks).for_each(|(at, pick)| *at = pick.start + *at * pick.step);
            element(first, &index)
        }
        &Op::Concat(axis) => {
            let holds = |input: &&Constant| {
                let holds = index[axis] < input.0[axis];
                index[axis] -= if holds { 0 } else { input.0[axis] };
                holds
            };
            element(inputs.iter().find(holds)?, &index)
        }
        _ => return None,
    })
}

impl Program {
    /// The elements of the result of `node`, if they are few or all alike, and follow from constants alone.
    fn evaluate(&self, node: &Node, earlier: &[(usize, Vec<f64>)]) -> Option<Vec<f64>> {
        let mut inputs = Vec::new();
        for &input in &node.inputs {
            let elements = match self.origin(input) {
                Origin::Constant(elements) => elements,
                _ => &earlier.iter().rfind(|(value, _)| *value == input.0)?.1,
            };
            let shape = known(self.shape(input)?)?;
            let usable =
                if elements.is_empty() { matches!(node.op, Op::Concat(_)) && shape.contains(&0) } else { true };
            inputs.push(usable.then_some((shape, &elements[..]))?);
        }
        let (extents, element) = (self.shape(node.outputs[0])?, self.type_of(node.outputs[0]).element);
        let alike = inputs.iter().all(|input| input.1.len() == 1) && !matches!(node.op, Op::Concat(_));
        let count = if alike { volume(extents)?.min(1) } else { volume(extents)? };
        // Narrow types wrap or round in ways that only running them gets right.
        let wide = matches!(element, Element::Int32 | Element::Float32);
        let exact = wide || node.op.rearranges() || matches!(node.op, Op::Binary(Operator::Compare { .. }));
        if !exact || count > SETTING_ELEMENTS as i64 || inputs.len() > 64 {
            return None;
        }
        let round = |number: f64| if element == Element::Float32 { f64::from(number as f32) } else { number };
        let round = |number: f64| if element.is_integer() { number.trunc() } else { round(number) };
        let shape = known(extents)?;
        (0..count).map(|at| compute(&node.op, &inputs, &shape, at).map(round)).collect()
    }

    /// Turns the last layer into constants if it needs nothing else, and tells how many elements that made.
    pub(super) fn fold_layer(&mut self) -> Option<usize> {
        let (nodes, mut folded) = (self.layers.last()?.nodes.clone(), Vec::new());
        for node in self.nodes.get(nodes.clone()).filter(|nodes| nodes.len() <= 64)? {
            folded.push((node.outputs[0].0, self.evaluate(node, &folded)?));
        }
        let count = folded.iter().map(|(_, elements)| elements.len()).sum();
        for (value, elements) in folded {
            self.values[value].1 = Origin::Constant(elements);
        }
        self.nodes.truncate(nodes.start);
        self.layers.pop();
        Some(count)
    }
}
