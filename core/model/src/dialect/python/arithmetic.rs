//! Operators on numbers, strings and lists, as Python defines them.

use std::{cmp::Ordering, rc::Rc};

use stridelab_base::{Error, Result, Span, bail, ensure, error};

use super::heap::Object;
use super::{Evaluator, Want, depends_on_data, text};
use crate::syntax::{Kind, Value};

pub fn too_large() -> Error {
    error!(Limit, "this number does not fit in 64 bits")
}

pub fn whole(value: &Value) -> Option<i64> {
    match value.kind {
        Kind::Int(number) => Some(number),
        Kind::Bool(flag) => Some(flag.into()),
        _ => None,
    }
}

pub fn real(value: &Value) -> Result<f64> {
    whole(value).map_or_else(|| value.float(), |number| Ok(number as f64))
}

fn on_whole_numbers(operator: &str, a: i64, b: i64) -> Option<i64> {
    let floor = || Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)));
    match operator {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "//" => floor(),
        "%" => a.checked_sub(floor()?.checked_mul(b)?),
        "**" => a.checked_pow(b.try_into().ok()?),
        "<<" => a.checked_mul(2_i64.checked_pow(b.try_into().ok()?)?),
        ">>" => Some(a >> u32::try_from(b).ok()?.min(63)),
        "&" => Some(a & b),
        "|" => Some(a | b),
        _ => Some(a ^ b),
    }
}

/// Whether two exported values are equal, wherever they are written. `None` if that is not known.
fn same(a: &Value, b: &Value) -> Option<bool> {
    match (&a.kind, &b.kind) {
        (Kind::Unknown | Kind::Opaque, _) | (_, Kind::Unknown | Kind::Opaque) => None,
        (Kind::List(a), Kind::List(b)) if a.len() == b.len() => {
            a.iter().zip(b).map(|(a, b)| same(a, b)).find(|&same| same != Some(true)).unwrap_or(Some(true))
        }
        (Kind::Dict(a), Kind::Dict(b)) if a.len() == b.len() => a.is_empty().then_some(true),
        (&Kind::Float(float), _) => Some(whole(b).map_or(a.kind == b.kind, |whole| whole as f64 == float)),
        (_, Kind::Float(_)) => same(b, a),
        _ => Some(a.kind == b.kind || whole(a).is_some_and(|a| Some(a) == whole(b))),
    }
}

impl Evaluator<'_, '_> {
    /// Whether a value counts as true, if that is known.
    pub fn truth(&self, value: &Value) -> Result<Option<bool>> {
        Ok(Some(match (&value.kind, self.object(value)) {
            (Kind::Opaque | Kind::Unknown, _) => return Ok(None),
            (Kind::Undefined(_), _) => return Err(value.mismatch("true or false")),
            (Kind::Tensor(_), _) => return Err(depends_on_data(value.span)),
            (Kind::None, _) => false,
            (Kind::Bool(_) | Kind::Int(_) | Kind::Float(_), _) => real(value)? != 0.0,
            (Kind::Str(text), _) => !text.is_empty(),
            (_, Some(Object::List { items, .. })) => !items.is_empty(),
            (_, Some(Object::Dict(entries))) => !entries.is_empty(),
            _ => self.sequence_of(value).is_none_or(|children| !children.is_empty()),
        }))
    }

    pub fn unary(&mut self, operator: &str, operand: &Value, span: Span) -> Result<Value> {
        Ok(match (operator, &operand.kind) {
            ("not", _) => self.truth(operand)?.map_or(Kind::Opaque, |holds| Kind::Bool(!holds)),
            ("-", Kind::Float(number)) => Kind::Float(-number),
            ("~", _) => Kind::Int(!operand.int()?),
            ("-", _) => return self.binary("*", operand, &Kind::Int(-1).at(span), span),
            _ => operand.kind.clone(),
        }
        .at(span))
    }

    pub fn binary(&mut self, operator: &str, left: &Value, right: &Value, span: Span) -> Result<Value> {
        let either = |test: fn(&Kind) -> bool| [left, right].into_iter().find(|value| test(&value.kind));
        if either(|kind| *kind == Kind::Opaque).is_some() && either(|kind| matches!(kind, Kind::Tensor(_))).is_none() {
            return Ok(Kind::Opaque.at(span));
        }
        if let Some(missing) = either(|kind| matches!(kind, Kind::Undefined(_))) {
            let on_tensors = self.want != Want::Setting && matches!(operator, "+" | "-" | "*" | "/" | "**" | "@");
            if !on_tensors || either(|kind| matches!(kind, Kind::Str(_) | Kind::Object(_))).is_some() {
                return Err(missing.mismatch("a number"));
            }
        }
        if either(|kind| matches!(kind, Kind::Tensor(_) | Kind::Undefined(_))).is_some() {
            return self.tensor_operator(operator, left, right, span);
        }
        if either(|kind| *kind == Kind::Unknown).is_some() {
            self.cx.derives_extents = true;
            return Ok(Kind::Unknown.at(span));
        }
        if either(|kind| matches!(kind, Kind::Str(_) | Kind::Object(_))).is_some() {
            return self.on_sequences(operator, left, right, span);
        }
        let (a, b) = (real(left)?, real(right)?);
        ensure!(b != 0.0 || !matches!(operator, "/" | "//" | "%"), Invalid, "this divides by zero");
        let inexact = operator == "/" || operator == "@" || (operator == "**" && b < 0.0);
        if let (Some(a), Some(b), false) = (whole(left), whole(right), inexact) {
            return Ok(Kind::Int(on_whole_numbers(operator, a, b).ok_or_else(too_large)?).at(span));
        }
        let number = match operator {
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "/" => a / b,
            "//" => (a / b).floor(),
            "%" => a - (a / b).floor() * b,
            "**" => a.powf(b),
            _ => bail!(Invalid, "`{operator}` cannot take {left} and {right}"),
        };
        // JavaScript has one type of number.
        let is_whole = self.javascript && number.fract() == 0.0 && number.abs() < 1e15;
        Ok(if is_whole { Kind::Int(number as i64) } else { Kind::Float(number) }.at(span))
    }

    fn on_sequences(&mut self, operator: &str, left: &Value, right: &Value, span: Span) -> Result<Value> {
        let is_tuple = matches!(self.object(left), Some(Object::List { tuple: true, .. }));
        let items = match (operator, &left.kind, whole(left), whole(right)) {
            ("*", _, Some(_), None) => return self.on_sequences(operator, right, left, span),
            ("+", Kind::Str(_), ..) => return self.concatenate(&[left.clone(), right.clone()], span),
            ("%", Kind::Str(pattern), ..) => {
                let values = self.listed(right).map_or_else(|| vec![right.clone()], <[_]>::to_vec);
                return self.format(pattern, ('%', &['d', 's', 'i', 'f', 'r', 'g', 'e']), &values, span);
            }
            ("+", Kind::Object(_), _, None) => [self.items(left)?, self.items(right)?].concat(),
            ("*", _, None, Some(times)) => {
                let items = self.items(left)?;
                let count = items.len().saturating_mul(usize::try_from(times.max(0)).unwrap_or(usize::MAX));
                self.cx.spend(count.saturating_mul(3))?;
                items.iter().cycle().take(count).cloned().collect()
            }
            _ => bail!(Invalid, "`{operator}` cannot take {} and {}", self.export(left)?, self.export(right)?),
        };
        if matches!(left.kind, Kind::Str(_)) {
            return self.concatenate(&items, span);
        }
        Ok(self.make(Object::List { items, tuple: is_tuple }, span))
    }

    pub fn equal(&mut self, left: &Value, right: &Value) -> Result<Option<bool>> {
        if let Kind::Str(text) = &left.kind {
            self.cx.spend(text.len() / 64)?;
        }
        Ok(same(&self.export(left)?, &self.export(right)?))
    }

    pub fn compare(&mut self, operator: &str, left: &Value, right: &Value, span: Span) -> Result<Value> {
        let on_tensors =
            !operator.starts_with("is") && !operator.ends_with("in") && !left.is_none() && !right.is_none();
        if [left, right].iter().any(|value| matches!(value.kind, Kind::Opaque | Kind::Unknown)) {
            return Ok(Kind::Opaque.at(span));
        }
        for value in [left, right] {
            match &value.kind {
                Kind::Tensor(_) if on_tensors => return self.tensor_operator(operator, left, right, span),
                Kind::Undefined(_) if on_tensors && self.want == Want::Tensor => {
                    return self.tensor_operator(operator, left, right, span);
                }
                Kind::Undefined(_) if self.path_of(value).is_none() => return Err(value.mismatch("a value")),
                _ => {}
            }
        }
        let holds = match operator {
            "is" | "is not" => Some(left.kind == right.kind),
            "==" | "!=" => self.equal(left, right)?,
            "in" | "not in" => self.contains(right, left)?,
            _ => real(left)?.partial_cmp(&real(right)?).map(|order| match order {
                Ordering::Less => operator.starts_with('<'),
                Ordering::Equal => operator.ends_with('='),
                Ordering::Greater => operator.starts_with('>'),
            }),
        };
        let negated = matches!(operator, "is not" | "!=" | "not in");
        Ok(holds.map_or(Kind::Opaque, |holds| Kind::Bool(holds != negated)).at(span))
    }

    fn contains(&mut self, whole: &Value, part: &Value) -> Result<Option<bool>> {
        if let (Kind::Str(whole), Kind::Str(part)) = (&whole.kind, &part.kind) {
            self.cx.spend(whole.len())?;
            return Ok(Some(whole.contains(&**part)));
        }
        for item in self.items(whole)? {
            let equal = self.equal(&item, part)?;
            if equal != Some(false) {
                return Ok(equal);
            }
        }
        Ok(Some(false))
    }

    /// What `str` gives, which is exact for strings and whole numbers.
    pub fn spell(&mut self, value: &Value) -> Result<Rc<str>> {
        let spelt: Rc<str> = match &value.kind {
            Kind::Str(text) => text.clone(),
            _ => self.export(value)?.to_string().into(),
        };
        self.cx.spend(spelt.len())?;
        Ok(spelt)
    }

    pub fn concatenate(&mut self, pieces: &[Value], span: Span) -> Result<Value> {
        let mut joined = String::new();
        for piece in pieces {
            joined += &self.spell(piece)?;
        }
        Ok(if pieces.iter().any(|piece| piece.kind == Kind::Opaque) {
            Kind::Opaque.at(span)
        } else {
            text(&joined, span)
        })
    }

    /// Fills each field of `pattern`, from an opening to a closing mark, with the next of `values`.
    pub fn format(&mut self, mut pattern: &str, marks: (char, &[char]), values: &[Value], span: Span) -> Result<Value> {
        self.cx.spend(pattern.len())?;
        let mut pieces = Vec::new();
        for value in values {
            let Some((before, field)) = pattern.split_once(marks.0) else { break };
            pieces.extend([text(before, span), value.clone()]);
            pattern = field.split_once(marks.1).map_or("", |(_, after)| after);
        }
        pieces.push(text(pattern, span));
        self.concatenate(&pieces, span)
    }
}
