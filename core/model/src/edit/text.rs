//! Small changes to the user's text, by the spans that its reader recorded.

use stridelab_base::Span;

use crate::program::{self, Extent, Op, Origin, Program};
use crate::slide::Graph;
use crate::translate::print::graph::extents;
use crate::translate::write::{Call, Form, Syntax, joined};

/// A span, and what takes its place.
pub(super) type Splice = (Span, String);

/// The text with each splice made. One that overlaps an earlier one is left out.
pub(super) fn spliced(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(span, _)| span.start);
    let (mut made, mut done) = (String::new(), 0);
    for (span, new) in &splices {
        if let Some(between) = text.get(done..span.start) {
            made.extend([between, new]);
            done = span.end.max(span.start);
        }
    }
    made + text.get(done..).unwrap_or_default()
}

pub(super) fn before(text: &str, at: usize) -> &str {
    text.get(..at).unwrap_or_default()
}

pub(super) fn after(text: &str, at: usize) -> &str {
    text.get(at..).unwrap_or_default()
}

/// Where the bracket that opens at `open` has closed.
pub(super) fn closed(text: &str, open: usize) -> Option<usize> {
    let mut depth = 0;
    let closes = |byte: u8| {
        depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        depth <= 0
    };
    after(text, open).bytes().position(closes).filter(|&length| length > 0).map(|length| open + length + 1)
}

/// An item of a list, with the comma that parts it from a neighbour.
pub(super) fn with_comma(text: &str, item: Span) -> Span {
    let head = before(text, item.start).trim_end();
    match after(text, item.end).trim_start().strip_prefix(',') {
        _ if head.ends_with(',') => Span::new(head.len() - 1, item.end),
        Some(rest) => Span::new(item.start, text.len() - rest.trim_start().len()),
        None => item,
    }
}

/// What turns the user's call, which the writer would print as `old`, into `new`. Arguments that agree are left alone.
pub(super) fn patch(
    text: &str,
    written: &program::Call,
    old: &Call,
    new: &Call,
    syntax: Syntax,
) -> Option<Vec<Splice>> {
    let (mut splices, mut added) = (Vec::new(), Vec::new());
    let between = match syntax {
        Syntax::Python => "=",
        Syntax::JavaScript => ": ",
        Syntax::Onnx | Syntax::Mlir => " = ",
    };
    let whole = |argument: &program::Argument| argument.keyword.unwrap_or(argument.value).to(argument.value);
    let mut kept: Vec<&program::Argument> = written
        .arguments
        .iter()
        .filter(|it| {
            it.value.end <= written.span.end && it.value.start >= written.span.start && it.value != written.span
        })
        .collect();
    for argument in new.arguments.iter().filter(|argument| !argument.text.starts_with('$')) {
        let was = old.arguments.iter().find(|it| it.name == argument.name);
        let unchanged = was.is_some_and(|was| was.text == argument.text);
        let name = if (syntax, argument.name) == (Syntax::Python, "stride") && new.callee.starts_with("tf.") {
            "strides"
        } else {
            argument.name
        };
        match kept.iter().position(|it| it.parameter == name) {
            Some(_) if unchanged => {}
            Some(at)
                if argument.form == Form::Omitted
                    && kept[at].keyword.is_some()
                    && kept.iter().filter(|it| it.keyword.is_some()).count()
                        > usize::from(syntax != Syntax::Python) =>
            {
                splices.push((with_comma(text, whole(kept.remove(at))), String::new()));
            }
            Some(at) => splices.push((kept[at].value, argument.text.clone())),
            None if argument.form == Form::Omitted
                || (unchanged && was.is_some_and(|was| was.form != Form::Omitted)) => {}
            None => added.push([argument.name, between, &argument.text].concat()),
        }
    }
    // `Conv2d` becomes `Conv3d` with the number of axes.
    let (digits, callee) = (['1', '2', '3'], written.callee.text(text));
    if let Some((at, rank)) =
        callee.rfind(digits).zip(new.callee.matches(digits).next()).filter(|_| syntax == Syntax::Python)
    {
        let at = written.callee.start + at;
        splices.extend(after(text, at + 1).starts_with(['d', 'D']).then(|| (Span::new(at, at + 1), rank.to_owned())));
    }
    if !added.is_empty() {
        let hosts = written.arguments.iter().filter(|it| syntax == Syntax::Python || it.keyword.is_some());
        let end = hosts.map(|it| it.value.end).filter(|&end| end < written.span.end).max()?;
        splices.push((Span::new(end, end), format!(", {}", added.join(", "))));
    }
    Some(splices)
}

/// The text with a stated shape changed: `torch.randn(1, 3, 8, 8)`, or `shape=(8, 8, 3)` without the batch.
pub(super) fn restated(text: &str, statement: &str, old: &[Extent], new: &[Extent]) -> Option<String> {
    let near = text.find(statement).unwrap_or_default();
    for (skip, from) in [(0, near), (1, near), (0, 0), (1, 0)] {
        for comma in [", ", ","] {
            let run = |shape: &[Extent]| joined(shape.iter().skip(skip).flatten()).replace(", ", comma);
            let (wanted, bytes) = (run(old), text.as_bytes());
            let alone = |&at: &usize| {
                let ends = [at.wrapping_sub(1), at + wanted.len()];
                ends.iter().all(|&it| !bytes.get(it).is_some_and(u8::is_ascii_digit))
            };
            if let Some(at) = after(text, from)
                .match_indices(&wanted)
                .map(|it| from + it.0)
                .find(alone)
                .filter(|_| !wanted.is_empty())
            {
                return Some(spliced(text, vec![(Span::new(at, at + wanted.len()), run(new))]));
            }
        }
    }
    None
}

/// Where a written type has its extents, if it has any.
fn extents_span(text: &str, span: Span, syntax: Syntax) -> Option<Span> {
    let written = span.text(text);
    let (start, length) = if syntax == Syntax::Onnx {
        let start = written.find('[')?;
        (start, written[start..].find(']')? + 1)
    } else {
        let start = written.find('<')? + 1;
        (start, written[start..].bytes().take_while(|byte| b"0123456789?x".contains(byte)).count())
    };
    (length > 0).then(|| Span::new(span.start + start, span.start + start + length))
}

/// Whether the text leaves open an extent of a computed tensor that is known.
pub(super) fn has_loose_types(text: &str, program: &Program, syntax: Syntax) -> bool {
    program.types.iter().any(|&(value, span)| {
        let written = extents_span(text, span, syntax).map_or("", |span| span.text(text));
        let unknown = program.shape(value).unwrap_or_default().iter().filter(|extent| extent.is_none()).count();
        program.producer(value).is_some() && written.matches('?').count() > unknown
    })
}

/// The text with the types of operands and computed tensors rewritten: each to its shape if `known` says so, or to `?`.
pub(super) fn retyped(text: &str, program: &Program, syntax: Syntax, known: &dyn Fn(&Origin) -> bool) -> String {
    let graph = Graph::new(program);
    let splice = |&(value, span): &(program::Value, Span)| {
        // Nothing but its own type gives a broadcast its shape, so it takes that of the op that it serves.
        let spread = program.producer(value).filter(|node| matches!(node.op, Op::Broadcast(_)));
        let served = spread.and_then(|_| graph.readers(value).first()).map(|&reader| &program.nodes[reader]);
        let like = served.filter(|node| matches!(node.op, Op::Binary(_))).map_or(value, |node| node.outputs[0]);
        let (origin, shape) = (program.origin(value), program.shape(like)?);
        let shape = if known(origin) { shape.to_vec() } else { vec![None; shape.len()] };
        (!matches!(origin, Origin::Constant(_))).then_some((extents_span(text, span, syntax)?, extents(syntax, &shape)))
    };
    spliced(text, program.types.iter().filter_map(splice).collect())
}
