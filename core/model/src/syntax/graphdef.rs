//! A TensorFlow `GraphDef`, or one `NodeDef`, in protobuf's text format.

use std::collections::BTreeMap;
use std::rc::Rc;

use stridelab_base::{Result, ensure, error};

use super::graph::{Block, Literal, Name, Operation, decode, element, number};
use super::{Field, Kind, Scanner, Source, Value};
use crate::program::{Element, Extent, Type, volume};

/// Reads the nodes, and puts each after those that it reads. The results are the nodes that nothing reads.
pub fn parse(source: &Source) -> Result<Block> {
    let scanner = &mut Scanner::new(source, &["#", "//"]);
    let (mark, mut top) = (scanner.mark(), Kind::Dict(message(scanner, None)?));
    if let Kind::Dict(fields) = &mut top
        && fields.iter().any(|field| field.is("op"))
    {
        let span = scanner.since(mark);
        *fields = vec![Field::named("node", span, Kind::Dict(std::mem::take(fields)).at(span))];
    }
    let (top, mut block, mut nodes) = (top.at(scanner.since(mark)), Block::default(), Vec::new());
    for field in top.fields()?.iter().filter(|field| field.is("node")) {
        let node = node(field)?;
        match &*node.name {
            "Placeholder" | "PlaceholderV2" | "VarHandleOp" | "VariableV2" | "Variable" | "_Arg" => {
                let name = &node.outputs[0].0;
                block.parameters.push(name.typed_as(node.results.first().unwrap_or(name)));
            }
            "NoOp" => {}
            _ => nodes.push(node),
        }
    }
    block.operations = sorted(nodes)?;
    Ok(block)
}

/// Reads fields up to `close`, or to the end. `key: [a, b]` is short for `key: a key: b`.
fn message(scanner: &mut Scanner, close: Option<&str>) -> Result<Vec<Field>> {
    scanner.enter()?;
    let mut fields = Vec::new();
    while close.map_or(scanner.clone().peek().is_some(), |close| !scanner.eat(close)) {
        let mark = scanner.mark();
        let key: Rc<str> = scanner.word().ok_or_else(|| scanner.expected("a field's name"))?.into();
        scanner.eat(":");
        let listed = scanner.eat("[");
        let mut field = |scanner: &mut Scanner| {
            let value = value(scanner)?;
            fields.push(Field { name: Some(key.clone()), value, span: scanner.since(mark) });
            Ok(())
        };
        if listed {
            scanner.separated("]", &mut field)?
        } else {
            field(scanner)?
        }
        let _ = scanner.eat(",") || scanner.eat(";");
    }
    scanner.leave();
    Ok(fields)
}

fn value(scanner: &mut Scanner) -> Result<Value> {
    let (mark, mut ahead) = (scanner.mark(), *scanner);
    if let Some(number) = scanner.number()? {
        return Ok(number);
    }
    let kind = if let Some(text) = scanner.string()? {
        Kind::Str(text.into())
    } else if scanner.eat("{") {
        Kind::Dict(message(scanner, Some("}"))?)
    } else if scanner.eat("<") {
        Kind::Dict(message(scanner, Some(">"))?)
    } else {
        match scanner.word_with("-").ok_or_else(|| scanner.expected("a value"))? {
            "true" | "True" => Kind::Bool(true),
            "false" | "False" => Kind::Bool(false),
            word => number(&mut ahead).map_or_else(|_| Kind::Word(word.into()), Kind::Float),
        }
    };
    Ok(kind.at(scanner.since(mark)))
}

fn required<'a>(message: &'a Value, key: &str) -> Result<&'a Value> {
    message.field(key).ok_or_else(|| error!(Invalid, "this has no `{key}`").at(message.span))
}

fn node(field: &Field) -> Result<Operation> {
    let (name, kind) = (required(&field.value, "name")?, required(&field.value, "op")?);
    let mut op = Operation { name: kind.text()?.into(), callee: kind.span, span: field.span, ..Operation::default() };
    op.label = Some(name.text()?.into());
    op.outputs.push((Name::new(name.text()?, name.span), usize::MAX));
    let (mut dtype, mut shapes) = (None, Vec::new());
    for field in field.value.fields()? {
        // An input that starts with `^` only orders the nodes.
        if field.is("input") && !field.value.text()?.starts_with('^') {
            let text = field.value.text()?;
            let numbered = text.rsplit_once(':').and_then(|(node, index)| Some((node, index.parse().ok()?)));
            let (text, index) = numbered.unwrap_or((text, 0));
            op.inputs.push(Name { index, ..Name::new(text, field.value.span) });
        } else if field.is("attr") {
            let (key, holder) = (required(&field.value, "key")?.text()?, required(&field.value, "value")?);
            let Some(held) = holder.fields()?.first() else { continue };
            let mut value = held.value.clone();
            if held.is("list") {
                value.kind = Kind::List(held.value.fields()?.iter().map(|item| item.value.clone()).collect());
            }
            match key {
                "dtype" => dtype = Some(value.text()?.to_owned()),
                "shape" | "_output_shapes" => shapes = value.items().iter().map(shape).collect::<Result<_>>()?,
                "value" if held.is("tensor") => op.literal = Some(literal(&value).map_err(|it| it.at(value.span))?),
                _ => op.attributes.push(Field { name: Some(key.into()), value, span: field.span }),
            }
        }
    }
    let declare = |element, shape| Name { declared: Some(Type { element, shape }), ..Name::default() };
    match dtype.as_deref() {
        // A handle's own shape says nothing of the variable behind it.
        Some("DT_RESOURCE") => {}
        Some(dtype) => op.results.push(declare(element(dtype).0, shapes.pop().flatten())),
        None => op.results.extend(shapes.into_iter().map(|shape| declare(Element::Other, shape))),
    }
    Ok(op)
}

fn shape(message: &Value) -> Result<Option<Vec<Extent>>> {
    if message.field("unknown_rank").is_some() {
        return Ok(None);
    }
    let extent = |dim: &Field| Ok(Some(dim.value.field("size").map_or(Ok(0), Value::int)?).filter(|&size| size != -1));
    message.fields()?.iter().map(extent).collect::<Result<_>>().map(Some)
}

fn literal(tensor: &Value) -> Result<Literal> {
    let sized = element(required(tensor, "dtype")?.text()?);
    let declared = Type { element: sized.0, shape: tensor.field("tensor_shape").map_or(Ok(Some(Vec::new())), shape)? };
    if let Some(content) = tensor.field("tensor_content").map(Value::text).transpose()? {
        // Viewers replace long contents with `<stripped 512 bytes>`.
        let bytes = if content.starts_with("<stripped") { Vec::new() } else { unescape(content) };
        return Literal::new(&declared, decode(&bytes, sized), false);
    }
    let mut elements = Vec::new();
    for field in tensor.fields()? {
        if field.name.as_deref().is_some_and(|name| name.ends_with("_val")) {
            elements.extend(field.value.float().ok());
        }
    }
    // Listed values may stop early. The last one then repeats, and with none they are all zero.
    let count = declared.shape.as_deref().and_then(volume).and_then(|count| usize::try_from(count).ok());
    match (count, &elements[..]) {
        (Some(1..) | None, []) => elements.push(0.0),
        (Some(count), &[_, .., last]) if count > elements.len() => {
            ensure!(
                count / 64 <= elements.len(),
                Unsupported,
                "a constant of {count} elements lists only {}",
                elements.len()
            );
            elements.resize(count, last);
        }
        _ => {}
    }
    Literal::new(&declared, elements, true)
}

/// The bytes that a string with C's escapes stands for.
fn unescape(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    while let [first, after @ ..] = rest {
        rest = after;
        let (radix, skipped, most) = match (first, after) {
            (b'\\', [b'0'..=b'7', ..]) => (8, 0, 3),
            (b'\\', [b'x', ..]) => (16, 1, 2),
            (b'\\', [letter, ..]) => {
                bytes.push(b"abtnvfr".iter().position(|it| it == letter).map_or(*letter, |at| at as u8 + 7));
                rest = &after[1..];
                continue;
            }
            _ => {
                bytes.push(*first);
                continue;
            }
        };
        let digits = after[skipped..].iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
        let (count, byte) = digits.fold((0, 0), |(count, byte), digit| (count + 1, byte * radix + digit));
        bytes.push(byte as u8);
        rest = &after[skipped + count..];
    }
    bytes
}

/// Puts each node after those that it reads, moving as few as it can, and returns the results of those left unread.
fn sorted(mut nodes: Vec<Operation>) -> Result<Vec<Operation>> {
    let mut places: BTreeMap<Rc<str>, usize> = BTreeMap::new();
    for (at, node) in nodes.iter().enumerate() {
        if places.insert(node.outputs[0].0.text.clone(), at).is_some() {
            return Err(error!(Invalid, "another node has this name").at(node.outputs[0].0.span));
        }
    }
    let (mut order, mut read, mut placed) = (Vec::new(), vec![false; nodes.len()], vec![None; nodes.len()]);
    for root in 0..nodes.len() {
        let mut path = vec![(root, 0)];
        while let Some((at, next)) = path.pop().filter(|&(at, _)| placed[at] != Some(true)) {
            let Some(input) = nodes[at].inputs.get(next) else {
                placed[at] = Some(true);
                order.push(at);
                continue;
            };
            placed[at] = Some(false);
            path.push((at, next + 1));
            let Some(&from) = places.get(&input.text) else { continue };
            read[from] = true;
            match placed[from] {
                None => path.push((from, 0)),
                Some(false) => return Err(error!(Unsupported, "the graph has a loop here").at(input.span)),
                Some(true) => {}
            }
        }
    }
    let mut results = Vec::new();
    for (node, _) in nodes.iter().zip(read).filter(|(node, read)| !read && node.literal.is_none()) {
        let count = if matches!(&*node.name, "MaxPoolWithArgmax" | "TopKV2") { 2 } else { 1 };
        results.extend((0..count).map(|index| Name { index, ..node.outputs[0].0.clone() }));
    }
    Ok(order.into_iter().map(|at| std::mem::take(&mut nodes[at])).chain([Operation::returning(results)]).collect())
}
