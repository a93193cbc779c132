//! MLIR's types.

use stridelab_base::limits::RANK;
use stridelab_base::{Result, error};

use super::attribute::{skip_brackets, value};
use crate::program::{Element, Extent, Type};
use crate::syntax::Scanner;
use crate::syntax::graph::{Name, Quantisation, element, number};

/// Reads a type, as that of a value without a name. `none` and control tokens are no tensors, and declare nothing.
pub(super) fn unnamed(scanner: &mut Scanner) -> Result<Name> {
    sized(scanner).map(|(name, _)| name)
}

/// As [`unnamed`], with the size of an element in bytes.
pub(super) fn sized(scanner: &mut Scanner) -> Result<(Name, usize)> {
    let (mark, tensor) = (scanner.mark(), scanner.eat("tensor"));
    let shape = if tensor { scanner.expect("<").and_then(|()| extents(scanner))? } else { Some(Vec::new()) };
    let word = scanner.word_with(".$!").ok_or_else(|| scanner.expected("a type"))?;
    let (mut inside, (element, size)) = (*scanner, element(word));
    if scanner.sees("<") {
        skip_brackets(scanner)?;
    }
    let mut declared = Some(Type { element, shape: shape.filter(|_| tensor || !word.starts_with('!')) });
    let mut quantised = None;
    match word {
        "none" | "!tf_executor.control" => declared = None,
        "!quant.uniform" => {
            if let (Some((element, stated)), Some(declared)) = (quantisation(&mut inside), &mut declared) {
                (declared.element, quantised) = (element, Some(stated.into()));
            }
        }
        // A variable has the type of the tensor that it holds.
        "!tf_type.resource" => {
            inside.enter()?;
            declared = if inside.eat("<") { unnamed(&mut inside)?.declared } else { Some(Type::default()) };
        }
        _ => {}
    }
    if tensor {
        if scanner.eat(",") {
            value(scanner, &mut None)?;
        }
        scanner.expect(">")?;
    }
    let span = scanner.since(mark);
    let typed = (tensor && word != "!tf_type.resource").then_some(span);
    Ok((Name { declared, quantised, typed, ..Name::new(Name::ANONYMOUS, span) }, size))
}

/// Reads `1x?x3x`, or the `*x` of an unknown rank.
fn extents(scanner: &mut Scanner) -> Result<Option<Vec<Extent>>> {
    let (mut shape, ranked) = (Vec::new(), !scanner.sees("*"));
    while let Some(b'0'..=b'9' | b'?' | b'*') = scanner.peek() {
        let (mark, digits) = (scanner.mark(), scanner.raw().bytes().take_while(u8::is_ascii_digit).count());
        let extent = scanner.advance(digits.max(1)).parse().ok();
        if digits > 0 && extent.is_none() {
            return Err(error!(Limit, "this extent does not fit in 64 bits").at(scanner.since(mark)));
        } else if shape.len() == RANK {
            return Err(error!(Limit, "a tensor is past the limit of {RANK} axes").at(scanner.since(mark)));
        } else if scanner.peek() != Some(b'x') {
            return Err(scanner.expected("`x` and an element type"));
        }
        scanner.advance(1);
        shape.push(extent);
    }
    Ok(ranked.then_some(shape))
}

/// Reads `<i8<-127:127>:f32:0, {0.5:-3, 0.25}>`. `None` is a form whose shapes can be explained, but not its numbers.
fn quantisation(scanner: &mut Scanner) -> Option<(Element, Quantisation)> {
    let expect = |scanner: &mut Scanner, token| scanner.eat(token).then_some(());
    expect(scanner, "<")?;
    let (stored, mut stated) = (element(scanner.word()?).0, Quantisation::default());
    if scanner.eat("<") {
        let lowest = number(scanner).ok()?;
        expect(scanner, ":")?;
        stated.range = Some((lowest, number(scanner).ok()?));
        expect(scanner, ">")?;
    }
    expect(scanner, ":").and_then(|()| expect(scanner, "f32"))?;
    if scanner.eat(":") {
        stated.axis = Some(scanner.int().ok()?.try_into().ok()?);
    }
    expect(scanner, ",")?;
    let listed = scanner.eat("{");
    while stated.scales.is_empty() || (listed && scanner.eat(",")) {
        stated.scales.push(number(scanner).ok()?);
        stated.zeros.push(if scanner.eat(":") { number(scanner).ok()? } else { 0.0 });
    }
    let ordered = stated.range.is_none_or(|(lowest, highest)| lowest <= highest);
    (stored.is_integer() && ordered && listed == stated.axis.is_some()).then_some((stored, stated))
}
