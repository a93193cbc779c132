//! Puts a draft where the layer stands in the user's text, in place of the layer and of any recipe round it.

use stridelab_base::Span;

use super::draft::Draft;
use super::text::{Splice, after, before, closed, spliced, with_comma};
use super::unit::Unit;
use crate::program::{self, Op, Program};
use crate::translate::write::Call;

/// What frameworks call a window op's input, its second tensor and its bias.
pub(super) const TENSORS: [&[&str]; 3] = [
    &["input", "inputs", "x", "X", "lhs", "operand", "data", "value", "tensor", "array", "out_backprop", "orig_input"],
    &["weight", "kernel", "filter", "filters", "weights", "rhs", "W", "source", "grad"],
    &["bias", "B"],
];

fn tensor(call: &program::Call, operand: usize) -> Option<Span> {
    let named = |name: &&str| call.arguments.iter().find(|argument| argument.parameter == *name);
    TENSORS[operand].iter().find_map(named).map(|argument| argument.value)
}

/// The calls of the unit's layers, in the order of their nodes.
fn calls<'a>(program: &'a Program, unit: &Unit) -> Vec<&'a program::Call> {
    let mut layers: Vec<usize> = unit.nodes().map(|node| program.nodes[node].layer).collect();
    layers.sort_unstable();
    layers.dedup();
    layers.into_iter().map(|layer| &program.layers[layer].call).collect()
}

/// What takes a neighbour out of a script, where it is not part of the layer's own expression.
fn removal(text: &str, call: &program::Call, layer: bool, identity: &str) -> Option<Splice> {
    let span = call.span;
    let (span, inner) = if !layer {
        let subscripted = span.text(text).strip_suffix(']').and_then(|it| it.rsplit_once('[')).map(|it| it.0);
        (span, tensor(call, 0).map(|input| input.text(text)).or(subscripted)?)
    } else if let Some(end) = closed(text, span.end) {
        (Span::new(span.start, end), text.get(span.end + 1..end - 1)?)
    } else {
        let listed =
            before(text, span.start).trim_end().ends_with(',') || after(text, span.end).trim_start().starts_with(',');
        return Some(if listed { (with_comma(text, span), String::new()) } else { (span, identity.to_owned()) });
    };
    // A statement that would only assign a name to itself goes.
    let line = before(text, span.start).rfind('\n').map_or(0, |at| at + 1);
    let idle = text.get(line..span.start)?.trim().strip_suffix('=').is_some_and(|name| name.trim() == inner);
    Some(if idle && after(text, span.end).starts_with('\n') {
        (Span::new(line, span.end + 1), String::new())
    } else {
        (span, inner.to_owned())
    })
}

/// The span of a sequence that holds nothing but `inner`, or else `inner`.
fn unwrapped(text: &str, inner: Span) -> Span {
    let (head, tail) =
        (before(text, inner.start).trim_end(), after(text, inner.end).trim_start_matches([',', ' ', '\n']));
    let ends = [("Sequential([", "])"), ("Sequential(", ")")]
        .into_iter()
        .find_map(|(open, close)| head.strip_suffix(open).zip(tail.strip_prefix(close)));
    ends.map_or(inner, |(head, tail)| {
        let head = head.trim_end_matches(|it: char| it.is_alphanumeric() || it == '.');
        Span::new(head.len(), text.len() - tail.len())
    })
}

/// Python or JavaScript. `own` is what turns the user's call into the draft's; without it, the call is written afresh.
pub(super) fn in_script(
    text: &str,
    program: &Program,
    unit: &Unit,
    draft: &mut Draft,
    own: Option<Vec<Splice>>,
) -> Option<String> {
    let main = &program.layers[program.nodes[unit.folded.node].layer].call;
    let is_layer = |call: &program::Call| {
        call.callee.text(text).rsplit('.').next().is_some_and(|it| it.starts_with(char::is_uppercase))
            && tensor(call, 0).is_none()
    };
    let applied = |call: &program::Call| {
        closed(text, call.span.end).filter(|_| is_layer(call)).map(|end| Span::new(call.span.end + 1, end - 1))
    };
    let whole = |call: &program::Call| applied(call).map_or(call.span, |it| Span::new(call.span.start, it.end + 1));
    let within = |inner: Span, outer: Span| outer.start <= inner.start && inner.end <= outer.end;
    let (mut region, mut input) = (whole(main), applied(main).or(tensor(main, 0)));
    let (mut splices, calls) = (Vec::new(), calls(program, unit));
    let neighbours = || calls.iter().filter(|call| call.span != main.span);
    // Neighbours that are nested round the call, or listed beside it, become part of what is replaced.
    for call in neighbours().rev().chain(neighbours()) {
        let gap = text.get(region.end.min(call.span.end)..region.start.max(call.span.start));
        if input == Some(whole(call)) {
            input = applied(call).or(tensor(call, 0));
        } else if within(region, whole(call)) || (input.is_none() && gap.is_some_and(|gap| gap.trim() == ",")) {
            region = Span::new(region.start.min(call.span.start), region.end.max(whole(call).end));
        }
    }
    let identity =
        if program.framework == program::Framework::Keras { "keras.layers.Identity()" } else { "nn.Identity()" };
    for call in neighbours().filter(|call| !within(call.span, region)) {
        splices.push(removal(text, call, is_layer(call), identity)?);
    }
    if input.is_none() && region != main.span {
        region = unwrapped(text, region);
    }

    if let Some(mut own) = own {
        own.extend(tensor(main, 0).filter(|_| !is_layer(main)).map(|input| (input, "$0".to_owned())));
        let shift = |(span, new): Splice| {
            Some((Span::new(span.start.checked_sub(main.span.start)?, span.end - main.span.start), new))
        };
        let patched = spliced(main.span.text(text), own.into_iter().map(shift).collect::<Option<_>>()?);
        draft.plan.steps[draft.main].call = Call { layer: draft.call().layer, ..Call::new(patched) };
    }
    let was = |operand| tensor(main, operand).filter(|_| !is_layer(main)).map(|span| span.text(text));
    let listing =
        draft.listing([input.map_or("x", |span| span.text(text)), was(1).unwrap_or("w"), was(2).unwrap_or("b")]);
    let (open, close) = draft.plan.writer.sequence;
    let mut new = match listing.chain().filter(|_| input.is_none()) {
        Some(layers) if layers.len() == 1 => layers.concat(),
        Some(layers) => [open, &layers.join(", "), close].concat(),
        None => draft
            .plan
            .expression(draft.result, &|id| listing.arguments.iter().find(|it| it.0 == id).map(|it| it.1.clone())),
    };
    // Layers are named as the user names them.
    let callee = main.callee.text(text);
    let module = &callee[..callee.rfind('.').map_or(0, |dot| dot + 1)];
    let own = if program.framework == program::Framework::Keras { "keras.layers." } else { "nn." };
    if is_layer(main) {
        new = if module.ends_with(own) { new.replace(module, own) } else { new }.replace(own, module);
    }
    let operand = after(text, region.end).trim_start_matches(' ').starts_with(['*', '/', '.', '['])
        || before(text, region.start).trim_end().ends_with(['*', '/']);
    splices.push((region, if draft.plan.steps[draft.result].call.infix && operand { format!("({new})") } else { new }));
    Some(spliced(text, splices))
}

/// ONNX or MLIR: the statements from the unit's first to its last are written afresh, under the same result name.
pub(super) fn in_graph(text: &str, program: &Program, unit: &Unit, draft: &Draft) -> Option<String> {
    let (calls, main) = (calls(program, unit), &program.layers[program.nodes[unit.folded.node].layer]);
    let (first, last) = (unit.nodes().min()?, unit.nodes().max()?);
    // A zero point would be lost, and so would anything between the unit's own statements. A fused activation is
    // carried over, where no recipe has to come before it.
    let own = |node: usize| {
        unit.nodes().any(|it| it == node)
            || unit.folded.adds_bias == Some(node)
            || matches!(program.nodes[node].op, Op::Broadcast(_))
            || (main.nodes.contains(&node)
                && matches!(program.nodes[node].op, Op::Unary(_))
                && draft.main == draft.result)
    };
    ((first..=last).all(own) && main.nodes.clone().all(own)).then_some(())?;
    let named = |call: &program::Call| {
        let head = before(text, call.span.start).trim_end().strip_suffix('=')?.trim_end();
        let start = head.trim_end_matches(|it: char| it.is_alphanumeric() || "_%.".contains(it)).len();
        Some(Span::new(start, head.len()))
    };
    let result = named(calls.last()?)?.text(text);
    let stem = match result.strip_prefix('%') {
        Some(name) if name.starts_with(|it: char| it.is_ascii_digit()) => format!("%v{name}"),
        _ => result.to_owned(),
    };
    let mut start = named(calls[0])?.start;
    // The constants of an earlier recipe go with it.
    while let Some(line) = before(text, start)
        .trim_end()
        .lines()
        .last()
        .map(str::trim_start)
        .filter(|it| it.starts_with(&format!("{stem}_")))
    {
        start = before(text, start).trim_end().len() - line.len();
    }
    let was = |call, operand| tensor(call, operand).map_or("", |span| span.text(text));
    let names = [was(calls[0], 0), was(&main.call, 1), was(&main.call, 2)];
    let listing = draft.listing(names);
    listing.arguments.iter().all(|(_, name)| !name.is_empty()).then_some(())?;
    let lines = listing.body(&|count, result| result.map_or(format!("{stem}_{}", count + 1), |_| stem.clone())).0;
    let indent = before(text, start).rsplit('\n').next().filter(|it| it.trim().is_empty()).unwrap_or_default();
    let new = lines.join(&format!("\n{indent}")).replace(&format!("{stem} = "), &format!("{result} = "));
    Some(spliced(text, vec![(Span::new(start, calls.last()?.span.end), new)]))
}
