//! Counts: parameters, multiply-adds, and the work of a run. They are floats, since they can pass any integer type.

use crate::program::{Extent, Node, Op, Origin, Pool, Program, Role, Spread, Value};

fn count(shape: &[Extent]) -> Option<f64> {
    shape.iter().map(|extent| extent.map(|extent| extent as f64)).product()
}

fn elements(program: &Program, value: Value) -> Option<f64> {
    count(program.shape(value)?)
}

/// The elements of the weights that `nodes` read. Weights that are shared count once, at the first layer.
pub(super) fn parameters(program: &Program, nodes: &[Node], counted: &mut [bool]) -> Option<f64> {
    let mut total = Some(0.0);
    for node in nodes {
        for (position, &input) in node.inputs.iter().enumerate() {
            let source = program.before(input, |op| op.rearranges() || matches!(op, Op::Cast(_) | Op::Identity));
            let used_as_weight = match node.op {
                Op::Conv(_) | Op::Dense { .. } => position > 0,
                Op::BatchNorm { .. } => position == 1 || position == 2,
                _ => false,
            };
            let (is_weight, sized) = match *program.origin(source) {
                Origin::Operand(operand) if program.operands[operand].role != Role::Named => {
                    (program.operands[operand].role == Role::Parameter, source)
                }
                // Readers stand constants in for the scale and bias that a batch norm does without.
                Origin::Constant(ref values) if values.len() == 1 && matches!(node.op, Op::BatchNorm { .. }) => {
                    continue;
                }
                _ => (used_as_weight, input),
            };
            if is_weight && !std::mem::replace(&mut counted[source.index()], true) {
                total = total.zip(elements(program, sized)).map(|(total, more)| total + more);
            }
        }
    }
    total.map(f64::abs)
}

pub(super) fn multiply_adds(program: &Program, node: &Node) -> Option<f64> {
    let shape = |input: usize| program.shape(node.inputs[input]);
    match &node.op {
        Op::Conv(conv) => {
            let (input, filter, output) = (shape(0)?, shape(1)?, program.shape(node.outputs[0])?);
            // Each position meets the whole filter once: an input's where zeros are inserted, else an output's.
            let positions = conv.windows.iter().enumerate().map(|(axis, window)| {
                let stamps = conv.transposed.is_some() || (window.input_dilation > 1 && window.stride == 1);
                if stamps { input[conv.input.spatial[axis]] } else { output[conv.output.spatial[axis]] }
            });
            count(&positions.chain([conv.output.batch_of(output)]).chain(filter.iter().copied()).collect::<Vec<_>>())
        }
        Op::Dense { .. } => Some(elements(program, node.outputs[0])? * (*shape(0)?.last()?)? as f64),
        _ => Some(0.0),
    }
}

/// The multiply-adds, pooled cells, and elements given or written in a run of `program`, if its shapes are known.
pub fn work(program: &Program) -> Option<f64> {
    let of_node = |node: &Node| {
        let written = elements(program, node.outputs[0])?;
        let (windows, slid) = match &node.op {
            Op::Pool(Pool { spread: Spread::Sliding(windows), .. }) => (windows, written),
            Op::SelectAndScatter(_, windows, _) => (windows, elements(program, node.inputs[1])?),
            _ => return Some(written + multiply_adds(program, node)?),
        };
        Some(written + slid * windows.iter().map(|window| window.taps as f64).product::<f64>())
    };
    let operands = program.operands.iter().map(|operand| elements(program, operand.value));
    program.nodes.iter().map(of_node).chain(operands).sum()
}
