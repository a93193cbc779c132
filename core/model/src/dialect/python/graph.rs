//! Copies the part of a program that some results need, since a functional Keras model can be called on new inputs.

use stridelab_base::Result;

use crate::dialect::Tensor;
use crate::program::{Builder, Origin, Program};

/// Which tensors `results` need, going no further back than those that are `known`.
fn needed(program: &Program, results: &[Tensor], known: &[Option<Tensor>]) -> Vec<bool> {
    let (mut needed, mut waiting) = (vec![false; program.value_count()], results.to_vec());
    while let Some(tensor) = waiting.pop() {
        if !std::mem::replace(&mut needed[tensor.index()], true) && known[tensor.index()].is_none() {
            waiting.extend(program.producer(tensor).map(|node| &node.inputs[..]).unwrap_or_default());
        }
    }
    needed
}

/// Adds the nodes of `from` that `results` need to `builder`, and gives the new results. A tensor that `copies` has no
/// entry for stands for itself.
fn copy(
    from: &Program,
    builder: &mut Builder,
    mut copies: Vec<Option<Tensor>>,
    results: &[Tensor],
) -> Result<Vec<Tensor>> {
    let (needed, mut open) = (needed(from, results, &copies), None);
    let copied = |copies: &[Option<Tensor>], all: &[Tensor]| -> Vec<Tensor> {
        all.iter().map(|&tensor| copies[tensor.index()].unwrap_or(tensor)).collect()
    };
    for node in &from.nodes {
        if node.outputs.iter().any(|output| needed[output.index()] && copies[output.index()].is_none()) {
            if open.replace(node.layer) != Some(node.layer) {
                let layer = &from.layers[node.layer];
                builder.layer(layer.name.clone(), layer.label.clone(), layer.call.clone());
            }
            let first = builder.apply(node.op.clone(), &copied(&copies, &node.inputs))?;
            for (old, new) in node.outputs.iter().zip([Some(first), builder.indices(first)]) {
                copies[old.index()] = new;
            }
        }
    }
    Ok(copied(&copies, results))
}

/// Computes `results` again, with each of `inputs` replaced by its partner and with the same weights.
pub fn repeat(builder: &mut Builder, inputs: Vec<(Tensor, Tensor)>, results: &[Tensor]) -> Result<Vec<Tensor>> {
    let from = builder.program().clone();
    let mut copies = vec![None; from.value_count()];
    for (old, new) in inputs {
        copies[old.index()] = Some(new);
    }
    copy(&from, builder, copies, results)
}

/// Builds only what `results` need into the empty `builder`, with operands in the order in which layers first use them.
pub fn prune(from: &Program, builder: &mut Builder, results: &[Tensor]) -> Result<Vec<Tensor>> {
    let mut copies = vec![None; from.value_count()];
    let needed = needed(from, results, &copies);
    let live = from.nodes.iter().filter(|node| node.outputs.iter().any(|output| needed[output.index()]));
    for &tensor in live.flat_map(|node| &node.inputs).chain(results) {
        let (element, shape) = (from.type_of(tensor).element, from.type_of(tensor).shape.clone());
        copies[tensor.index()] = match from.origin(tensor) {
            _ if copies[tensor.index()].is_some() => continue,
            &Origin::Operand(at) => {
                let operand = &from.operands[at];
                Some(builder.operand(&*operand.name, operand.role, Some(element), shape, operand.span)?)
            }
            Origin::Constant(numbers) => {
                let extents: Vec<i64> = shape.into_iter().flatten().flatten().collect();
                Some(builder.constant(element, &extents, numbers.clone())?)
            }
            Origin::Node(_) => None,
        };
    }
    copy(from, builder, copies, results)
}
