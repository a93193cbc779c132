//! Puts each op into the one form that the dialects' tables take: inputs, and attributes with their generic names.

use std::mem::take;

use stridelab_base::{Result, Span, error, limits};

use crate::dialect::graph::{CALL, GROUP};
use crate::dialect::tensorflow::raw;
use crate::dialect::{compose, is_among};
use crate::program::Element;
use crate::syntax::graph::{Block, Literal, Name, Operation};
use crate::syntax::{Field, Kind, Value};

/// The settings of a convolution's window, as the custom form and the generic form name them.
const WINDOW: [(&str, &str); 5] = [
    ("stride", "window_strides"),
    ("pad", "padding"),
    ("lhs_dilate", "lhs_dilation"),
    ("rhs_dilate", "rhs_dilation"),
    ("reverse", "window_reversal"),
];

/// Normalises the ops of `block`. `refer` hears of each function that an op names, and tells what that computes.
pub fn normalise(block: &mut Block, refer: &mut dyn FnMut(&str) -> Option<Kind>) -> Result<()> {
    // A test's assertions, and ops that only order others or stand for no tensor. What a placeholder or a
    // variable defines is then an operand.
    block.operations.retain(|op| {
        let checks = [Some(&op.name), op.label.as_ref()].into_iter().flatten().any(|name| name.starts_with("check."));
        !checks && !is_among(op.short_name(), "NoOp no_value Placeholder VarHandleOp")
    });
    for op in &mut block.operations {
        if is_among(op.short_name(), "constant Const pseudo_const pseudo_qconst external_const") {
            hold_constant(op)?;
            continue;
        }
        op.literal = None;
        if is_among(op.short_name(), "call PartitionedCall StatefulPartitionedCall composite") {
            let symbol = ["callee", "f", "decomposition"].into_iter().find_map(|name| op.attribute(name)?.as_text());
            (op.label, op.name) = (symbol.map(Into::into).or(op.label.take()), CALL.into());
            refer(op.label.as_deref().unwrap_or_default());
        } else if is_among(&op.name, "tf_executor.graph tf_executor.island tf_device.cluster tf_device.launch") {
            op.name = GROUP.into();
            op.regions.iter_mut().try_for_each(|region| normalise(region, refer))?;
        } else {
            raw::drop_annotations(op);
            spell_out(op)?;
            let names: &[&str] = if op.regions.len() == 2 { &["select", "scatter"] } else { &["computation"] };
            for (name, region) in names.iter().zip(take(&mut op.regions)) {
                op.attributes.push(Field::named(name, op.callee, computation(&region, op.span)));
            }
            for field in op.attributes.iter_mut().filter(|_| op.name.starts_with("tf.Xla")) {
                if let Some(computed) = field.value.as_text().and_then(&mut *refer) {
                    field.value.kind = computed;
                }
            }
            imply(op);
        }
    }
    Ok(())
}

/// Gives a constant that shows no elements those of its declared type, elided.
fn hold_constant(op: &mut Operation) -> Result<()> {
    if let (None, [Name { declared: Some(declared), .. }]) = (&op.literal, &op.results[..]) {
        op.literal = Some(Literal::new(declared, Vec::new(), false).map_err(|error| error.at(op.span))?);
    }
    Ok(())
}

/// What a region or a function computes from its parameters: a word for each result, or `Opaque` if there is none.
pub fn computation(region: &Block, span: Span) -> Value {
    // JAX's arg-maximum carries the winner's index along. Its first comparison says which extreme it is.
    let steps = "compare compare or compare compare and or select select return".split(' ');
    if region.operations.iter().map(Operation::short_name).eq(steps) {
        return Kind::Word(if word(&region.operations[0]) == "LT" { "argmin" } else { "argmax" }.into()).at(span);
    }
    let short = region.operations.len().max(region.parameters.len()) <= limits::NESTING;
    let returned = region.operations.last().filter(|op| short && op.returns() && op.inputs.len() <= limits::NESTING);
    let results = returned.map(|op| &op.inputs[..]).unwrap_or_default();
    let mut words: Vec<Value> =
        (0..results.len()).map(|at| step(region, results, at).unwrap_or(Kind::Opaque.at(span))).collect();
    if words.len() == 1 { words.remove(0) } else { Kind::List(words).at(span) }
}

/// An op's name, or a comparison's direction.
fn word(op: &Operation) -> &str {
    let direction = op.attributes.iter().find(|field| field.name.is_none() || field.is("comparison_direction"));
    direction.and_then(|field| field.value.as_text()).unwrap_or(op.short_name())
}

/// The one op that gives the `at`th of a region's `results` from that result's two parameters, in their order.
fn step(region: &Block, results: &[Name], at: usize) -> Option<Value> {
    let gives = |op: &&Operation| op.outputs.first().is_some_and(|(name, _)| name.text == results[at].text);
    let op = region.operations.iter().find(gives)?;
    let [left, right] = op.inputs.first_chunk()?.each_ref().map(|input| &input.text);
    let pair = (&region.parameters.get(at)?.text, &region.parameters.get(results.len() + at)?.text);
    let name = match word(op) {
        name if (left, right) == pair => name,
        _ if (right, left) != pair => return None,
        "GE" => "LE",
        "LE" => "GE",
        "GT" => "LT",
        "LT" => "GT",
        name => compose::comparison(name).is_none().then_some(name)?,
    };
    Some(Kind::Word(name.into()).at(op.span))
}

/// Gives a custom form's `window = {...}` and `[1:5:2]` as the attributes that they stand for.
fn spell_out(op: &mut Operation) -> Result<()> {
    let mut window = Vec::new();
    for field in take(&mut op.attributes) {
        match field.value.kind {
            Kind::Dict(entries) if field.name.as_deref() == Some("window") => window = entries,
            Kind::List(ranges) if field.name.is_none() && op.short_name() == "slice" => {
                for (at, name) in ["start_indices", "limit_indices", "strides"].into_iter().enumerate() {
                    let part = |range: &Value| match &range.kind {
                        Kind::Slice(parts) => Ok(parts[at].clone()),
                        _ => Err(error!(Syntax, "expected `start:limit` or `start:limit:stride`").at(range.span)),
                    };
                    let parts = Kind::List(ranges.iter().map(part).collect::<Result<_>>()?);
                    op.attributes.push(Field::named(name, field.span, parts.at(field.span)));
                }
            }
            _ => op.attributes.push(field),
        }
    }
    // Where the attribute dictionary repeats a setting of the window, the window's stands.
    for (custom, generic) in WINDOW {
        if window.iter().any(|entry| entry.is(custom)) {
            op.attributes.retain(|field| !field.is(generic));
        }
    }
    op.attributes.append(&mut window);
    Ok(())
}

/// Gives what the declared results say, such as `shape` and `dtype`, to the ops that have it nowhere else.
fn imply(op: &mut Operation) {
    let Some(result) = op.results.first().and_then(|result| result.declared.as_ref()) else { return };
    let (name, span) = (op.short_name(), op.callee);
    let shaped = op.name.contains("hlo.") && is_among(name, "reshape broadcast_in_dim broadcast iota");
    let typed = is_among(name, "convert iota and or uniform_quantize uniform_dequantize cast quantize dequantize Cast");
    let (typed, split) =
        (typed && !op.name.starts_with("tensor."), &*op.name == "tf.Split" && op.attributes.is_empty());
    if split {
        op.attributes.push(Field::named("num_split", span, Kind::Int(op.results.len() as i64).at(span)));
    }
    if let (true, Some(shape)) = (shaped, &result.shape) {
        op.attributes.push(Field::named("shape", span, Value::from_extents(shape, span)));
    }
    if typed {
        // The result of an op on quantised tensors is rounded into its type afterwards.
        let element = if op.results[0].quantised.is_some() { Element::Float32 } else { result.element };
        let element = if element == Element::Other { "other" } else { element.name() };
        op.attributes.retain(|field| !field.is("DstT"));
        op.attributes.push(Field::named("dtype", span, Kind::Word(element.into()).at(span)));
    }
}
