//! MLIR's text, from one op to a whole module.
//!
//! The generic form and the custom forms are read by one grammar: after its name, an op is any run of operands,
//! attributes and regions, and then perhaps its types. That also reads what FileCheck lines leave of an op.

mod attribute;
mod filecheck;
mod types;

use stridelab_base::{Result, ensure, error, limits};

pub use filecheck::{is_check, uncomment};

use super::graph::{Block, Name, Operation};
use super::{Field, Kind, Scanner, Source};
use attribute::{entries, skip_brackets, value};
use types::unnamed;

/// What a name may hold besides letters, digits and `_`.
const NAME: &str = ".$";

/// Reads the ops at the top of `source`. Braces that a paste has cut off at either end are not missed.
pub fn parse(source: &Source) -> Result<Block> {
    let (scanner, mut block) = (&mut Scanner::new(source, &["//"]), Block::default());
    // Resources hold weights that are as good as elided.
    while scanner.peek().is_some() && !scanner.sees("{-#") {
        if !scanner.eat("}") {
            statement(scanner, &mut block)?;
        }
    }
    Ok(block)
}

fn statement(scanner: &mut Scanner, block: &mut Block) -> Result<()> {
    match scanner.peek() {
        Some(b'#' | b'!') => {
            // An alias. Most are locations; any other is refused where it is used.
            value(scanner, &mut None)?;
            scanner.expect("=")?;
            value(scanner, &mut None)?;
        }
        Some(b'^') => {
            scanner.word_with("^");
            if scanner.eat("(") {
                parameters(scanner, &mut block.parameters)?;
            }
            scanner.expect(":")?;
        }
        _ => block.operations.push(operation(scanner)?),
    }
    Ok(())
}

fn region(scanner: &mut Scanner, parameters: Vec<Name>) -> Result<Block> {
    scanner.expect("{")?;
    scanner.enter()?;
    let mut block = Block { parameters, operations: Vec::new() };
    while !scanner.eat("}") && scanner.peek().is_some() {
        statement(scanner, &mut block)?;
    }
    scanner.leave();
    Ok(block)
}

/// Reads `%name` or `%name#1`.
fn name(scanner: &mut Scanner) -> Result<Name> {
    let mark = scanner.mark();
    if !scanner.sees("%") {
        return Err(scanner.expected("a value such as `%0`"));
    }
    let text = scanner.word_with("%.$-?").unwrap_or_default();
    let numbered = matches!(scanner.rest().as_bytes(), [b'#', b'0'..=b'9', ..]) && scanner.eat("#");
    let index = if numbered { usize::try_from(scanner.int()?).unwrap_or(usize::MAX) } else { 0 };
    Ok(Name { index, ..Name::new(text, scanner.since(mark)) })
}

/// After `(`, reads typed names, or types alone, each with attributes and a location that are passed over.
fn parameters(scanner: &mut Scanner, names: &mut Vec<Name>) -> Result<()> {
    scanner.separated(")", &mut |scanner| {
        let named = scanner.sees("%").then(|| name(scanner).and_then(|name| scanner.expect(":").map(|()| name)));
        let (named, typed) = (named.transpose()?, unnamed(scanner)?);
        names.push(named.map_or_else(|| typed.clone(), |named| declared(&named, &typed)));
        if scanner.sees("{") {
            skip_brackets(scanner)?;
        }
        location(scanner)
    })
}

/// `name` with the type of `typed`. A value whose type is `none` or a control token counts as left out.
fn declared(name: &Name, typed: &Name) -> Name {
    if typed.declared.is_some() { name.typed_as(typed) } else { Name::new("", name.span) }
}

fn location(scanner: &mut Scanner) -> Result<()> {
    if scanner.eat("loc") { skip_brackets(scanner) } else { Ok(()) }
}

/// Reads `%a, %b:2 =`.
fn outputs(scanner: &mut Scanner) -> Result<Vec<(Name, usize)>> {
    let mut outputs = Vec::new();
    loop {
        let name = name(scanner)?;
        outputs.push((name, if scanner.eat(":") { usize::try_from(scanner.int()?).unwrap_or(0) } else { 1 }));
        if !scanner.eat(",") {
            return scanner.expect("=").map(|()| outputs);
        }
    }
}

/// Whether the next token starts another statement, or ends the block.
fn starts_statement(mut ahead: Scanner) -> bool {
    match ahead.peek() {
        None | Some(b'}' | b'^' | b'#' | b'!' | b'"') => true,
        // Only `%a =`, `%a:2` and `%a, %b =` start one, and looking no further keeps a long list of operands linear.
        Some(b'%') => {
            (0..8).find_map(|_| {
                ahead.word_with("%.$-?");
                let defined = matches!(ahead.rest().as_bytes(), [b':', b'0'..=b'9', ..] | [b'=', ..]);
                if defined || !ahead.eat(",") || !ahead.sees("%") { Some(defined) } else { None }
            }) == Some(true)
        }
        _ => ahead.word_with(NAME).is_some_and(|word| (word.contains('.') || word == "return") && !ahead.sees("=")),
    }
}

fn operation(scanner: &mut Scanner) -> Result<Operation> {
    let mut op = Operation::default();
    if scanner.sees("%") {
        op.outputs = outputs(scanner)?;
    }
    let (mut mark, generic) = (scanner.mark(), op_name(scanner, &mut op)?);
    if &*op.name == "tf_executor.island" && !generic {
        if scanner.sees("(") {
            skip_brackets(scanner)?;
        }
        // The last result is a control token, which only orders ops.
        if let Some((_, count)) = op.outputs.last_mut() {
            *count = count.saturating_sub(1);
        }
        if scanner.eat("wraps") {
            mark = scanner.mark();
            op_name(scanner, &mut op)?;
        }
    }
    match &*op.name {
        "func" | "func.func" | "builtin.func" if !generic => function(scanner, &mut op)?,
        "module" | "builtin.module" | "tf_executor.graph" | "tf_executor.island" if !generic => {
            body(scanner, &mut op, Vec::new())?;
        }
        _ => {
            while part(scanner, &mut op, false)? {}
            let mut parameters_of_reducer = Vec::new();
            if scanner.eat("reducer") {
                while scanner.eat("(") {
                    parameters(scanner, &mut parameters_of_reducer)?;
                }
                op.regions.push(region(scanner, parameters_of_reducer)?);
            }
        }
    }
    op.span = scanner.since(mark);
    location(scanner)?;
    Ok(op)
}

/// Reads the op's name, and tells whether it has the generic form.
fn op_name(scanner: &mut Scanner, op: &mut Operation) -> Result<bool> {
    let (mark, quoted) = (scanner.mark(), scanner.string()?);
    op.name = quoted.or_else(|| scanner.word_with(NAME)).ok_or_else(|| scanner.expected("an op's name"))?.into();
    op.callee = scanner.since(mark);
    Ok(quoted.is_some())
}

fn symbol(scanner: &mut Scanner, op: &mut Operation) -> Result<()> {
    if scanner.sees("@") {
        op.label = value(scanner, &mut None)?.as_text().map(Into::into);
    }
    Ok(())
}

fn function(scanner: &mut Scanner, op: &mut Operation) -> Result<()> {
    let _ = scanner.eat("public") || scanner.eat("private") || scanner.eat("nested");
    symbol(scanner, op)?;
    scanner.expect("(")?;
    parameters(scanner, &mut op.inputs)?;
    if scanner.eat("->") {
        op.results = type_list(scanner)?;
    }
    let given = op.inputs.clone();
    body(scanner, op, given)
}

/// Reads what follows a module's or a function's head: a name, attributes and a region, each if it is there.
fn body(scanner: &mut Scanner, op: &mut Operation, parameters: Vec<Name>) -> Result<()> {
    symbol(scanner, op)?;
    if scanner.eat("attributes") {
        scanner.expect("{")?;
        entries(scanner, "}", &mut op.attributes, &mut None)?;
    }
    if scanner.sees("{") {
        op.regions.push(region(scanner, parameters)?);
    }
    Ok(())
}

/// Reads one type, or any number in parentheses.
fn type_list(scanner: &mut Scanner) -> Result<Vec<Name>> {
    let mut names = Vec::new();
    if scanner.eat("(") {
        parameters(scanner, &mut names)?
    } else {
        names.push(unnamed(scanner)?)
    }
    Ok(names)
}

/// Reads the next part of an op, and tells whether there may be more.
fn part(scanner: &mut Scanner, op: &mut Operation, bracketed: bool) -> Result<bool> {
    let continues = (scanner.eat(",") && scanner.sees("%")) || bracketed;
    if (!continues && starts_statement(*scanner)) || scanner.sees("loc") {
        return Ok(false);
    }
    let (mark, mut ahead) = (scanner.mark(), *scanner);
    let bare_signature = ahead.eat("(") && ahead.sees("tensor");
    if !bracketed && (bare_signature || scanner.eat(":")) {
        signature(scanner, op)?;
        return Ok(false);
    }
    if scanner.sees("%") {
        op.inputs.push(name(scanner)?);
    } else if scanner.sees("@") {
        symbol(scanner, op)?;
    } else if scanner.eat("(") {
        scanner.enter()?;
        while !scanner.eat(")") {
            if !part(scanner, op, true)? {
                return Err(scanner.expected("`)`"));
            }
        }
        scanner.leave();
    } else if bracketed && scanner.sees("{") {
        op.regions.push(region(scanner, Vec::new())?);
    } else if scanner.eat("<{") {
        entries(scanner, "}", &mut op.attributes, &mut op.literal)?;
        scanner.expect(">")?;
    } else if scanner.eat("{") {
        entries(scanner, "}", &mut op.attributes, &mut op.literal)?;
    } else if scanner.eat("init") {
        // A reduction pairs each input with its initial value. The generic form has all the inputs first.
        scanner.expect(":")?;
        let pairs = op.inputs.len() / 2;
        op.inputs[pairs..].rotate_right(1.min(pairs));
        op.inputs.push(name(scanner)?);
        ensure!(pairs < limits::NESTING, Limit, "a reduction is past the limit of {} inputs", limits::NESTING);
    } else if scanner.eat("applies") {
        let applied = scanner.word_with(NAME).ok_or_else(|| scanner.expected("an op's name"))?;
        op.attributes.push(Field::named("applies", scanner.since(mark), Kind::Word(applied.into()).at(op.callee)));
        scanner.expect("across")?;
    } else if !scanner.eat("across") {
        let mut ahead = *scanner;
        if ahead.word_with(NAME).is_some() && ahead.sees("=") {
            op.attributes.push(attribute::entry(scanner, &mut op.literal)?);
        } else {
            op.attributes.push(Field::positional(value(scanner, &mut op.literal)?));
        }
    }
    Ok(true)
}

/// Reads `(a, b) -> c`, or a list of types of which the last is also that of the other operands and of the result.
fn signature(scanner: &mut Scanner, op: &mut Operation) -> Result<()> {
    let (mark, mut given) = (scanner.mark(), type_list(scanner)?);
    while scanner.eat(",") {
        given.push(unnamed(scanner)?);
    }
    let (operands, count) = (op.inputs.len(), given.len());
    if scanner.eat("->") {
        op.results = type_list(scanner)?;
        if operands != count {
            let error = error!(Invalid, "the op has {operands} operands, but types for {count}");
            return Err(error.at(scanner.since(mark)));
        }
    } else {
        op.results.extend(given.last().cloned());
    }
    for (at, input) in op.inputs.iter_mut().enumerate() {
        if let Some(typed) = given.get(at).or(given.last()) {
            *input = declared(input, typed);
        }
    }
    Ok(())
}
