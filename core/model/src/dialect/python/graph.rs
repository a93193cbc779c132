//! Copies the part of a program that some results need, to call a functional model again or to drop a trace.

use stridelab_base::Result;

use crate::dialect::Tensor;
use crate::program::{Builder, Layer, Node, Origin, Program};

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

/// The nodes that `results` need, each with its layer if it is the first of that layer's.
fn plan(from: &Program, results: &[Tensor], known: &[Option<Tensor>]) -> Vec<(Node, Option<Layer>)> {
    let (needed, mut open) = (needed(from, results, known), None);
    let wanted =
        |node: &&Node| node.outputs.iter().any(|output| needed[output.index()] && known[output.index()].is_none());
    let mut opens =
        |node: &Node| (open.replace(node.layer) != Some(node.layer)).then(|| from.layers[node.layer].clone());
    from.nodes.iter().filter(wanted).map(|node| (node.clone(), opens(node))).collect()
}

/// Adds the planned nodes to `builder`, and gives the new results. A tensor that has no copy stands for itself.
fn copy(
    plan: Vec<(Node, Option<Layer>)>,
    builder: &mut Builder,
    mut copies: Vec<Option<Tensor>>,
    results: &[Tensor],
) -> Result<Vec<Tensor>> {
    let copied = |copies: &[Option<Tensor>], all: &[Tensor]| -> Vec<Tensor> {
        all.iter().map(|&tensor| copies[tensor.index()].unwrap_or(tensor)).collect()
    };
    for (node, layer) in plan {
        if let Some(layer) = layer {
            builder.layer(layer.name, layer.label, layer.call);
        }
        let first = builder.apply(node.op, &copied(&copies, &node.inputs))?;
        for (old, new) in node.outputs.iter().zip([Some(first), builder.indices(first)]) {
            copies[old.index()] = new;
        }
    }
    Ok(copied(&copies, results))
}

/// Computes `results` again, with each of `inputs` replaced by its partner and with the same weights.
pub fn repeat(builder: &mut Builder, inputs: Vec<(Tensor, Tensor)>, results: &[Tensor]) -> Result<Vec<Tensor>> {
    let mut copies = vec![None; builder.program().value_count()];
    for (old, new) in inputs {
        copies[old.index()] = Some(new);
    }
    copy(plan(builder.program(), results, &copies), builder, copies, results)
}

/// Builds only what `results` need into the empty `builder`, with operands in the order in which layers first use them.
pub fn prune(from: &Program, builder: &mut Builder, results: &[Tensor]) -> Result<Vec<Tensor>> {
    let mut copies = vec![None; from.value_count()];
    builder.set_framework(from.framework);
    from.notes.iter().for_each(|note| builder.remark(note.kind, note.message.clone()));
    let plan = plan(from, results, &copies);
    for &tensor in plan.iter().flat_map(|(node, _)| &node.inputs).chain(results) {
        let (element, shape) = (from.type_of(tensor).element, from.type_of(tensor).shape.clone());
        copies[tensor.index()] = match from.origin(tensor) {
            _ if copies[tensor.index()].is_some() => continue,
            &Origin::Operand(at) => {
                let operand = &from.operands[at];
                Some(builder.operand(
                    &*operand.name,
                    operand.role,
                    Some(element).filter(|&it| it != Default::default()),
                    shape,
                    operand.span,
                )?)
            }
            Origin::Constant(numbers) => {
                let extents: Vec<i64> = shape.into_iter().flatten().flatten().collect();
                Some(builder.constant(element, &extents, numbers.clone())?)
            }
            Origin::Node(_) => None,
        };
    }
    copy(plan, builder, copies, results)
}
