//! ONNX's text syntax, as `onnx.printer` writes it and `onnx.parser` reads it, or nodes on their own.

use std::collections::BTreeMap;
use std::rc::Rc;

use stridelab_base::limits::RANK;
use stridelab_base::{Result, ensure, error};

use super::graph::{Block, Literal, Name, Operation, element, number};
use super::{Field, Kind, Scanner, Source, Value};
use crate::program::{Element, Type};

/// A model's main graph, with what its nodes may need.
#[derive(Debug, Default)]
pub struct Model {
    /// The version of the default operator set, if the text states it.
    pub opset: Option<i64>,
    /// The graph.
    pub graph: Block,
    /// The model's own functions.
    pub functions: Vec<Operation>,
}

/// Reads `source`.
pub fn parse(source: &Source) -> Result<Model> {
    let (scanner, mut model) = (&mut Scanner::new(source, &["#", "//"]), Model::default());
    model.opset = header(scanner)?;
    let mut ahead = *scanner;
    if name(&mut ahead).is_err() || !ahead.sees("(") {
        model.graph.operations = nodes(scanner)?;
        scanner.eat("}");
        return if scanner.peek().is_some() { Err(scanner.expected("the end")) } else { Ok(model) };
    }
    model.graph = graph(scanner)?.regions.pop().unwrap_or_default();
    while scanner.peek().is_some() {
        header(scanner)?;
        model.functions.push(graph(scanner)?);
    }
    Ok(model)
}

/// Reads `<ir_version: 10, opset_import: ["" : 22]>` if it comes next, and gives the default operator set.
fn header(scanner: &mut Scanner) -> Result<Option<i64>> {
    let mut opset = None;
    if scanner.eat("<") {
        scanner.separated(">", &mut |scanner| {
            let key = name(scanner)?;
            scanner.expect(":")?;
            let value = value(scanner, &mut None)?;
            if &*key.text == "opset_import" {
                let default = |entry: &&Value| matches!(entry.items()[0].as_text(), Some("" | "ai.onnx"));
                let entries = value.list()?.iter().filter(|entry| entry.items().len() == 2);
                opset = entries.clone().find(default).map(|entry| entry.items()[1].int()).transpose()?;
            }
            Ok(())
        })?;
    }
    Ok(opset)
}

fn name(scanner: &mut Scanner) -> Result<Name> {
    let (mark, quoted) = (scanner.mark(), scanner.string()?);
    let text = quoted.or_else(|| scanner.word_with("./")).ok_or_else(|| scanner.expected("a name"))?;
    Ok(Name::new(text, scanner.since(mark)))
}

/// Reads `float[N, 3, ?]`. Without brackets it is a scalar, and with empty ones its rank is unknown.
fn tensor_type(scanner: &mut Scanner) -> Result<Type> {
    let mark = scanner.mark();
    let element = element(scanner.word().ok_or_else(|| scanner.expected("a type"))?).0;
    let mut shape = Vec::new();
    let bracketed = scanner.eat("[");
    if bracketed {
        scanner
            .separated("]", &mut |scanner| {
                let extent = scanner.number()?.map(|number| number.int()).transpose()?;
                if extent.is_none() && !scanner.eat("?") {
                    name(scanner)?;
                }
                shape.push(extent);
                ensure!(shape.len() <= RANK, Limit, "a tensor is past the limit of {RANK} axes");
                Ok(())
            })
            .map_err(|error| error.at(scanner.since(mark)))?;
    }
    Ok(Type { element, shape: (!bracketed || !shape.is_empty()).then_some(shape) })
}

/// Reads `{1, 2, 3}`, or the `["location": ...]` of data that is kept elsewhere.
fn literal(scanner: &mut Scanner, tensor: &Type) -> Result<Literal> {
    let (mark, mut elements) = (scanner.mark(), Vec::new());
    if !scanner.eat("{") {
        value(scanner, &mut None)?;
    } else if !(scanner.eat("...") && scanner.eat("}")) {
        scanner.separated("}", &mut |scanner| number(scanner).map(|number| elements.push(number)))?;
    }
    Literal::new(tensor, elements, false).map_err(|error| error.at(scanner.since(mark)))
}

/// Reads names up to `close`, each with its type if it has one. Those that have data go into `constants` instead.
fn declarations(scanner: &mut Scanner, close: &str, constants: &mut Vec<Operation>) -> Result<Vec<Name>> {
    let mut names = Vec::new();
    scanner.separated(close, &mut |scanner| {
        let mut ahead = *scanner;
        let typed = ahead.word().is_some() && !matches!(ahead.peek(), Some(b',' | b')'));
        let (mark, declared) = (scanner.mark(), typed.then(|| tensor_type(scanner)).transpose()?);
        let typed = typed.then(|| scanner.since(mark));
        let name = Name { declared, typed, ..name(scanner)? };
        match &name.declared {
            Some(tensor) if scanner.eat("=") => {
                constants.push(Operation::constant(name.clone(), literal(scanner, tensor)?))
            }
            _ => names.push(name),
        }
        Ok(())
    })?;
    Ok(names)
}

/// Reads a graph or a function.
fn graph(scanner: &mut Scanner) -> Result<Operation> {
    let (label, mut block) = (name(scanner)?, Block::default());
    scanner.expect("(")?;
    block.parameters = declarations(scanner, ")", &mut block.operations)?;
    scanner.expect("=>")?;
    scanner.expect("(")?;
    let results = declarations(scanner, ")", &mut Vec::new())?;
    let mut others = if scanner.eat("<") { declarations(scanner, ">", &mut block.operations)? } else { Vec::new() };
    scanner.expect("{")?;
    let mut nodes = nodes(scanner)?;
    scanner.expect("}")?;

    // Older models list their initializers among the inputs too.
    let named = block.operations.iter().flat_map(|constant| &constant.outputs).map(|(name, _)| name);
    let mut types: BTreeMap<Rc<str>, usize> = BTreeMap::new();
    for name in named {
        types.insert(name.text.clone(), usize::MAX);
    }
    block.parameters.retain(|parameter| !types.contains_key(&parameter.text));
    others.extend_from_slice(&results);
    for (at, name) in others.iter().enumerate() {
        types.insert(name.text.clone(), at);
    }
    let declared = |name: &Name| types.get(&name.text).and_then(|&at| others.get(at)).unwrap_or(name).clone();
    for node in &mut nodes {
        node.results = node.outputs.iter().map(|(name, _)| declared(name)).collect();
        node.inputs.iter_mut().for_each(|input| *input = input.typed_as(&declared(input)));
    }
    block.operations.append(&mut nodes);
    block.operations.push(Operation::returning(results));
    Ok(Operation { label: Some(label.text), span: label.span, regions: vec![block], ..Operation::default() })
}

fn nodes(scanner: &mut Scanner) -> Result<Vec<Operation>> {
    let mut nodes = Vec::new();
    while !matches!(scanner.peek(), None | Some(b'}')) {
        nodes.push(node(scanner)?);
    }
    Ok(nodes)
}

/// Reads names up to `close`. One that is left out is empty.
fn names(scanner: &mut Scanner, close: &str) -> Result<Vec<Name>> {
    let mut names = Vec::new();
    scanner.separated(close, &mut |scanner| {
        let mark = scanner.mark();
        names.push(if scanner.sees(",") { Name::new("", scanner.since(mark)) } else { name(scanner)? });
        Ok(())
    })?;
    Ok(names)
}

/// Reads `[label] y, z = Op <attributes> (x, w)`.
fn node(scanner: &mut Scanner) -> Result<Operation> {
    let mut op = Operation::default();
    if scanner.eat("[") {
        op.label = names(scanner, "]")?.pop().map(|label| label.text);
    }
    op.outputs = names(scanner, "=")?.into_iter().map(|name| (name, 1)).collect();
    let (mark, callee) = (scanner.mark(), name(scanner)?);
    (op.name, op.callee) = (callee.text, callee.span);
    attributes(scanner, &mut op)?;
    scanner.expect("(")?;
    op.inputs = names(scanner, ")")?;
    attributes(scanner, &mut op)?;
    op.span = scanner.since(mark);
    Ok(op)
}

fn attributes(scanner: &mut Scanner, op: &mut Operation) -> Result<()> {
    if !scanner.eat("<") {
        return Ok(());
    }
    scanner.separated(">", &mut |scanner| {
        let key = name(scanner)?;
        if scanner.eat(":") {
            name(scanner)?;
        }
        scanner.expect("=")?;
        op.attributes.push(Field::named(&key.text, key.span, value(scanner, &mut op.literal)?));
        Ok(())
    })
}

/// Reads an attribute's value. A tensor goes into `tensor`, and a list's `key : value` is a list of those two.
fn value(scanner: &mut Scanner, tensor: &mut Option<Literal>) -> Result<Value> {
    let (mark, mut ahead) = (scanner.mark(), *scanner);
    if let Some(number) = scanner.number()? {
        return Ok(number);
    }
    let kind = if let Some(text) = scanner.string()? {
        Kind::Str(text.into())
    } else if scanner.eat("[") {
        let mut items = Vec::new();
        scanner.separated("]", &mut |scanner| {
            let item = value(scanner, &mut None)?;
            let span = item.span;
            items.push(if scanner.eat(":") {
                Kind::List(vec![item, value(scanner, &mut None)?]).at(span)
            } else {
                item
            });
            Ok(())
        })?;
        Kind::List(items)
    } else if let Ok(number) = number(&mut ahead) {
        *scanner = ahead;
        Kind::Float(number)
    } else {
        let declared = tensor_type(scanner)?;
        if scanner.sees("(") {
            let error = error!(Unsupported, "control flow, with its subgraphs, is not read");
            return Err(error.at(scanner.since(mark)));
        }
        if !scanner.sees("{") && !scanner.sees("=") {
            name(scanner)?;
        }
        scanner.eat("=");
        if !scanner.sees("{") {
            return Err(scanner.expected("`{`"));
        }
        let read = tensor.insert(literal(scanner, &declared)?);
        let first = read.elements.first().copied().unwrap_or_default();
        if read.element == Element::Float32 { Kind::Float(first) } else { Kind::Int(first as i64) }
    };
    Ok(kind.at(scanner.since(mark)))
}
