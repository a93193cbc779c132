//! MLIR's attributes.

use stridelab_base::limits::RANK;
use stridelab_base::{Result, error};

use super::NAME;
use crate::program::Element;
use crate::syntax::graph::{Literal, decode, nested, number};
use crate::syntax::{Field, Kind, Scanner, Value};

/// Passes over the bracket that comes next, up to the one that closes it.
pub(super) fn skip_brackets(scanner: &mut Scanner) -> Result<()> {
    let mut depth = 0_usize;
    loop {
        if scanner.string()?.is_some() || scanner.eat("->") || scanner.word_with("").is_some() {
            continue;
        }
        match scanner.peek() {
            None => return Err(scanner.expected("a closing bracket")),
            Some(b'(' | b'[' | b'{' | b'<') => depth += 1,
            Some(b')' | b']' | b'}' | b'>') => depth = depth.saturating_sub(1),
            _ => {}
        }
        scanner.advance(1);
        if depth == 0 {
            return Ok(());
        }
    }
}

/// After an opening bracket, reads attributes up to `close`.
pub(super) fn entries(
    scanner: &mut Scanner,
    close: &str,
    fields: &mut Vec<Field>,
    literal: &mut Option<Literal>,
) -> Result<()> {
    scanner.separated(close, &mut |scanner| entry(scanner, literal).map(|field| fields.push(field)))
}

/// Reads `name = value`, or a name alone, which is true. A tensor called `value` also goes into `literal`.
pub(super) fn entry(scanner: &mut Scanner, literal: &mut Option<Literal>) -> Result<Field> {
    let (mark, quoted) = (scanner.mark(), scanner.string()?);
    let name = quoted.or_else(|| scanner.word_with(NAME)).ok_or_else(|| scanner.expected("an attribute's name"))?;
    let span = scanner.since(mark);
    let other = &mut None;
    let literal = if name == "value" { literal } else { other };
    let value = if scanner.eat("=") { value(scanner, literal)? } else { Kind::Bool(true).at(span) };
    Ok(Field::named(name, span, value))
}

/// Reads an attribute's value. A tensor goes into `literal`, and is also given as nested lists if it is small.
pub(super) fn value(scanner: &mut Scanner, literal: &mut Option<Literal>) -> Result<Value> {
    let mark = scanner.mark();
    if let Some(number) = scalar(scanner)? {
        return Ok(number);
    }
    scanner.enter()?;
    let kind = if let Some(text) = scanner.string()? {
        Kind::Str(text.into())
    } else if scanner.sees("[") {
        lists(scanner)?
    } else if scanner.eat("{") {
        dictionary(scanner, "}")?
    } else if scanner.eat("@") {
        let name = scanner.string()?.or_else(|| scanner.word_with(".$-"));
        Kind::Word(name.ok_or_else(|| scanner.expected("a symbol's name"))?.into())
    } else if scanner.sees("(") {
        // A function's type, as the generic form of a function has it.
        skip_brackets(scanner)?;
        scanner.expect("->")?;
        super::type_list(scanner)?;
        Kind::Word("function".into())
    } else {
        let word = scanner.word_with(".$#!").ok_or_else(|| scanner.expected("an attribute's value"))?;
        match word {
            "true" | "false" => Kind::Bool(word == "true"),
            "dense" | "dense_resource" | "opaque" => {
                let read = dense(scanner, word == "dense").map_err(|error| error.at(scanner.since(mark)))?;
                // No setting is longer than a few numbers for each axis, and a short text can splat any number.
                let short =
                    read.shape.iter().fold(1_i64, |cells, &it| cells.saturating_mul(it.max(1))) <= 3 * RANK as i64;
                let span = scanner.since(mark);
                let kind = if short { nested(read.element, &read.shape, &read.elements, span) } else { Kind::Unknown };
                *literal = Some(read);
                kind
            }
            _ if scanner.sees("<") => parameters(scanner, word)?,
            "loc" => skip_brackets(scanner).map(|()| Kind::None)?,
            _ => Kind::Word(word.into()),
        }
    };
    scanner.leave();
    Ok(kind.at(scanner.since(mark)))
}

/// Reads a number and its type, if a number comes next. Its span is that of the number alone.
fn scalar(scanner: &mut Scanner) -> Result<Option<Value>> {
    let hexadecimal = scanner.rest().starts_with("0x");
    let Some(mut number) = scanner.number()? else { return Ok(None) };
    let mut ahead = *scanner;
    let name = if ahead.eat(":") { ahead.word() } else { None };
    if let Some(name) = name.filter(|&name| name != "tensor") {
        *scanner = ahead;
        if let (Kind::Int(bits), true, "f32") = (&number.kind, hexadecimal, name) {
            number.kind = Kind::Float(f32::from_bits(*bits as u32).into());
        }
    }
    Ok(Some(number))
}

fn dictionary(scanner: &mut Scanner, close: &str) -> Result<Kind> {
    let mut fields = Vec::new();
    entries(scanner, close, &mut fields, &mut None)?;
    Ok(Kind::Dict(fields))
}

/// Reads values up to `close`. One of the form `1:5:2` is a slice.
fn items(scanner: &mut Scanner, close: &str) -> Result<Kind> {
    let mut items = Vec::new();
    scanner.separated(close, &mut |scanner| {
        let (mark, item) = (scanner.mark(), value(scanner, &mut None)?);
        items.push(if scanner.eat(":") {
            let limit = value(scanner, &mut None)?;
            let stride = if scanner.eat(":") { value(scanner, &mut None)? } else { Kind::Int(1).at(limit.span) };
            Kind::Slice(Box::new([item, limit, stride])).at(scanner.since(mark))
        } else {
            item
        });
        Ok(())
    })?;
    Ok(Kind::List(items))
}

/// Reads a list. Lists that are joined, as in `[1] x [0]` and `[b, f]x[i, o]->[b, f]`, give a list of lists.
fn lists(scanner: &mut Scanner) -> Result<Kind> {
    let mut joined = Vec::new();
    loop {
        let mark = scanner.mark();
        scanner.expect("[")?;
        let list = items(scanner, "]")?;
        let more = scanner.eat("x") || scanner.eat("->");
        if !more && joined.is_empty() {
            return Ok(list);
        }
        joined.push(list.at(scanner.since(mark)));
        if !more {
            return Ok(Kind::List(joined));
        }
    }
}

/// Reads the `<...>` after `word`, where it holds something that ops are given. Any other is passed over.
fn parameters(scanner: &mut Scanner, word: &str) -> Result<Kind> {
    let mut inside = *scanner;
    inside.eat("<");
    let kind = match word.rsplit('.').next().unwrap_or_default() {
        "array" => {
            inside.word();
            inside.eat(":");
            items(&mut inside, ">")?
        }
        "conv" if inside.sees("[") => lists(&mut inside).and_then(|lists| inside.expect(">").map(|()| lists))?,
        "conv" | "dot" | "gather" => {
            inside.eat("raw");
            dictionary(&mut inside, ">")?
        }
        "func" => items(&mut inside, ">")?,
        _ => {
            // An enumerator, as in `#stablehlo<comparison_direction GE>`.
            skip_brackets(scanner)?;
            return Ok(Kind::Word(inside.word().and(inside.word()).unwrap_or(word).into()));
        }
    };
    *scanner = inside;
    Ok(kind)
}

/// Reads `<elements> : type`. Elements that are not `written` out are elided.
fn dense(scanner: &mut Scanner, written: bool) -> Result<Literal> {
    let mut inside = *scanner;
    skip_brackets(scanner)?;
    scanner.expect(":")?;
    let (typed, size) = super::types::sized(scanner)?;
    let tensor = typed.declared.unwrap_or_default();
    inside.expect("<")?;
    let (mut elements, splat) = (Vec::new(), !inside.sees("["));
    if !written {
    } else if let Some(text) = inside.string()? {
        let digits = text.as_bytes().get(2..).filter(|_| size > 0).unwrap_or_default();
        let digit = |byte: &u8| char::from(*byte).to_digit(16);
        let byte = |pair: &[u8]| Some((digit(pair.first()?)? << 4 | digit(pair.get(1)?)?) as u8);
        let bytes: Option<Vec<u8>> = digits.chunks(2).map(byte).collect();
        elements = decode(&bytes.ok_or_else(|| error!(Syntax, "expected hexadecimal digits"))?, (tensor.element, size));
    } else {
        while !inside.sees(">") {
            if matches!(inside.peek(), Some(b'[' | b']' | b',')) {
                inside.advance(1);
            } else if inside.rest().starts_with("0x") {
                let digits = &inside.word_with("").unwrap_or("0x")[2..];
                let bits =
                    u64::from_str_radix(digits, 16).map_err(|_| error!(Syntax, "expected hexadecimal digits"))?;
                elements.push(match (tensor.element, digits.len()) {
                    (Element::Float32, _) => f32::from_bits(bits as u32).into(),
                    (Element::Other, 16) => f64::from_bits(bits),
                    // The 16-bit floats print only their infinities and NaNs like this.
                    (Element::Other, _) => f64::INFINITY.copysign((bits as i16).into()),
                    _ => bits as i64 as f64,
                });
            } else {
                elements.push(number(&mut inside)?);
            }
        }
    }
    Literal::new(&tensor, elements, splat)
}
