//! Expressions, in the order in which the language works them out.

use stridelab_base::{Result, Span, error};

use super::heap::Object;
use super::{Evaluator, Site, Want, text};
use crate::syntax::python::{Expression, Node, Statement, Trailer};
use crate::syntax::{Kind, Value};

fn compares(operator: &str) -> bool {
    matches!(operator, "<" | "<=" | ">" | ">=" | "==" | "!=" | "in" | "not in" | "is" | "is not")
}

impl<'a> Evaluator<'a, '_> {
    pub fn evaluate_as(&mut self, expression: &'a Expression, want: Want) -> Result<Value> {
        let outer = std::mem::replace(&mut self.want, want);
        let value = self.evaluate(expression);
        self.want = outer;
        value
    }

    /// The value of `expression`, with the expression's own span.
    pub fn evaluate(&mut self, expression: &'a Expression) -> Result<Value> {
        let span = expression.span;
        self.descend(span)?;
        let value = match &expression.node {
            Node::Literal(kind) => Ok(kind.clone().at(span)),
            Node::Name(name) if &**name == "__name__" => Ok(text("__main__", span)),
            Node::Name(name) => Ok(match self.variable(name) {
                // PyTorch prints infinity so.
                Kind::Undefined(name) if &*name == "inf" => Kind::Float(f64::INFINITY).at(span),
                kind => kind.at(span),
            }),
            Node::Postfix(atom, trailers) => self.postfix(atom, trailers),
            Node::Unary(operator, operand) => self.evaluate(operand).and_then(|it| self.unary(operator, &it, span)),
            Node::Chain(first, rest) => self.chain(first, rest),
            Node::Conditional(parts) => self.conditional(parts),
            Node::Tuple(items) => self.sequence(items).map(|items| self.tuple(items, span)),
            Node::List(items) => self.sequence(items).map(|items| self.list(items, span)),
            Node::Dict(entries) => self.dictionary(entries, span),
            Node::Starred(_) => Err(error!(Syntax, "`*` can spread values only in a call or a list")),
            Node::Slice(parts) => self.sequence(&parts[..]).and_then(|parts| self.slice(&parts, span)),
            Node::Format(pieces) => self.sequence(pieces).and_then(|pieces| self.concatenate(&pieces, span)),
            Node::Lambda(definition) => self.function(definition),
            Node::Comprehension(loops) => self.comprehension(loops, span),
        };
        self.depth -= 1;
        value.map(|value| value.kind.at(span)).map_err(|error| error.at(span))
    }

    fn sequence(&mut self, items: &'a [Expression]) -> Result<Vec<Value>> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            if let Node::Starred(spread) = &item.node {
                let spread = self.evaluate(spread)?;
                values.append(&mut self.items(&spread)?);
            } else {
                let value = self.evaluate(item)?;
                values.push(self.as_wanted(value)?);
            }
        }
        Ok(values)
    }

    /// Makes an undefined name an operand at once where a tensor is wanted, so that operands keep the text's order.
    pub fn as_wanted(&mut self, value: Value) -> Result<Value> {
        if self.want == Want::Tensor && matches!(value.kind, Kind::Undefined(_)) {
            self.operand(value)
        } else {
            Ok(value)
        }
    }

    fn dictionary(&mut self, entries: &'a [(Option<Expression>, Expression)], span: Span) -> Result<Value> {
        let dictionary = self.make(Object::Dict(Vec::new()), span);
        for (key, value) in entries {
            let key = key.as_ref().map(|key| self.evaluate(key)).transpose()?;
            let value = self.evaluate(value)?;
            for (key, value) in key.map_or_else(|| self.entries(&value), |key| Ok(vec![(key, value.clone())]))? {
                self.insert(&dictionary, key, value)?;
            }
        }
        Ok(dictionary)
    }

    fn conditional(&mut self, [condition, yes, no]: &'a [Expression; 3]) -> Result<Value> {
        match self.holds(condition)? {
            Some(holds) => self.evaluate(if holds { yes } else { no }),
            None => {
                let outer = self.uncertain.replace(condition.span);
                self.evaluate(yes).and_then(|_| self.evaluate(no))?;
                self.uncertain = outer;
                Ok(Kind::Opaque.at(condition.span))
            }
        }
    }

    fn comprehension(&mut self, loops: &'a Statement, span: Span) -> Result<Value> {
        let scope = self.allocate(Object::Scope { parent: Some(self.scope), method: None });
        let outer = (std::mem::replace(&mut self.scope, scope), std::mem::take(&mut self.yielded));
        self.block(std::slice::from_ref(loops))?;
        self.scope = outer.0;
        let items = std::mem::replace(&mut self.yielded, outer.1);
        Ok(if items.iter().any(|item| item.kind == Kind::Opaque) {
            Kind::Opaque.at(span)
        } else {
            self.list(items, span)
        })
    }

    fn chain(&mut self, first: &'a Expression, rest: &'a [(&'static str, Expression)]) -> Result<Value> {
        let mut left = self.evaluate(first)?;
        // The right side of the comparison just made, which `a < b < c` uses again.
        let mut compared: Option<Value> = None;
        for (operator, right) in rest {
            let span = first.span.to(right.span);
            let chained = compared.take().filter(|_| compares(operator));
            if matches!(*operator, "and" | "or") || chained.is_some() {
                match self.truth(&left)? {
                    Some(holds) if holds == (*operator == "or") => compared = chained,
                    None => left = Kind::Opaque.at(span),
                    Some(_) => {
                        left = self.evaluate(right)?;
                        if let Some(middle) = chained {
                            compared = Some(left.clone());
                            left = self.compare(operator, &middle, &left, span)?;
                        }
                    }
                }
            } else if compares(operator) {
                let right = self.evaluate(right)?;
                left = self.compare(operator, &left, &right, span)?;
                compared = Some(right);
            } else {
                // In `a + f(b)`, `a` is the first operand.
                if self.want != Want::Setting
                    && matches!((&left.kind, &right.node), (Kind::Undefined(_), Node::Postfix(..)))
                {
                    left = self.operand(left)?;
                }
                let right = self.evaluate(right)?;
                left = self.binary(operator, &left, &right, span)?;
            }
        }
        Ok(left)
    }

    pub fn postfix(&mut self, atom: &'a Expression, mut trailers: &'a [(Trailer, Span)]) -> Result<Value> {
        let mut value = self.evaluate(atom)?;
        while let [(trailer, span), rest @ ..] = trailers {
            self.cx.spend(1)?;
            let mut span = *span;
            trailers = rest;
            let next = match (trailer, rest) {
                (Trailer::Attribute(name), [(Trailer::Call(arguments), whole), after @ ..]) => {
                    let site = Site { span: *whole, callee: span };
                    (span, trailers) = (*whole, after);
                    self.method(&value, name, arguments, site)
                }
                (Trailer::Attribute(name), _) => self.attribute(&value, name, span),
                (Trailer::Call(arguments), _) => {
                    self.call_written(&value, arguments, Site { span, callee: value.span })
                }
                (Trailer::Subscript(index), _) => self.subscript_written(value, index, span),
            };
            value = next.map_err(|error| error.at(span))?.kind.at(span);
        }
        Ok(value)
    }

    fn subscript_written(&mut self, mut owner: Value, index: &'a Expression, span: Span) -> Result<Value> {
        if self.want != Want::Setting && matches!(owner.kind, Kind::Undefined(_)) {
            owner = self.operand(owner)?;
        }
        let index = self.evaluate_as(index, Want::Setting)?;
        self.subscript(&owner, &index, span)
    }
}
