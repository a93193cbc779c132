//! Expressions, for Python and JavaScript.

use stridelab_base::{Result, ensure, error, limits};

use super::{Action, Argument, Definition, Expression, Name, Node, Parameter, Parser, Passing, Statement, Trailer};
use crate::syntax::Kind;

const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const UNARY: u8 = 11;

/// Each binary operator as written, as the evaluator knows it, and how tightly it binds. Longer ones come first.
#[rustfmt::skip]
const OPERATORS: &[(&str, &str, u8)] = &[
    ("or", "or", 1), ("||", "or", 1), ("and", "and", 2), ("&&", "and", 2),
    ("===", "==", 4), ("!==", "!=", 4), ("==", "==", 4), ("!=", "!=", 4), ("<<", "<<", 8), (">>", ">>", 8),
    ("<=", "<=", 4), (">=", ">=", 4), ("<", "<", 4), (">", ">", 4), ("in", "in", 4), ("not", "not in", 4), ("is", "is", 4),
    ("|", "|", 5), ("^", "^", 6), ("&", "&", 7), ("+", "+", 9), ("-", "-", 9),
    ("**", "**", 12), ("*", "*", 10), ("//", "//", 10), ("/", "/", 10), ("%", "%", 10), ("@", "@", 10),
];

const KEYWORDS: [&str; 16] = [
    "if", "else", "elif", "for", "while", "in", "is", "and", "or", "def", "class", "return", "import", "from", "as",
    "yield",
];

impl Parser<'_> {
    pub(super) fn finish(&self, mark: usize, node: Node) -> Expression {
        Expression { node, span: self.scanner.since(mark) }
    }

    pub(super) fn nothing(&mut self) -> Expression {
        let mark = self.scanner.mark();
        self.finish(mark, Node::Literal(Kind::None))
    }

    pub(super) fn name(&mut self) -> Result<Name> {
        let mark = self.scanner.mark();
        match self.scanner.word() {
            Some(word) if word.len() <= limits::NAME_BYTES => Ok(word.into()),
            Some(_) => {
                Err(error!(Limit, "a name is longer than {} bytes", limits::NAME_BYTES).at(self.scanner.since(mark)))
            }
            None => Err(self.scanner.expected("a name")),
        }
    }

    /// After an opening bracket, reads items and `close`. Printed layers and comprehensions need no commas.
    pub(super) fn bracketed(&mut self, close: &str, item: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<bool> {
        let lines = std::mem::replace(&mut self.scanner.lines, false);
        let mut comma = false;
        while !self.scanner.eat(close) {
            item(self)?;
            comma = self.scanner.eat(",");
            if !comma && !self.scanner.sees(close) && !self.sees_label() {
                return Err(self.scanner.expected(&format!("`,` or `{close}`")));
            }
        }
        self.scanner.lines = lines;
        Ok(comma)
    }

    /// Whether the `(label):` of a printed layer comes next.
    pub(super) fn sees_label(&self) -> bool {
        let mut ahead = self.scanner;
        !self.javascript
            && ahead.eat("(")
            && ahead.word_with("-.").is_some()
            && ahead.raw().strip_prefix("): ").is_some_and(|rest| {
                let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ' || c == 'x');
                rest.starts_with(|c: char| c.is_ascii_uppercase() || c == '_')
            })
    }

    /// One expression, or several with commas between as a tuple.
    pub(super) fn expressions(&mut self) -> Result<Expression> {
        self.tuple_of(Self::expression)
    }

    /// The target of a `for`, which stops before `in`.
    pub(super) fn targets(&mut self) -> Result<Expression> {
        self.tuple_of(|parser| parser.binary(COMPARISON + 1))
    }

    fn tuple_of(&mut self, item: fn(&mut Self) -> Result<Expression>) -> Result<Expression> {
        let mark = self.scanner.mark();
        let first = item(self)?;
        if !self.scanner.sees(",") {
            return Ok(first);
        }
        let mut items = vec![first];
        while self.scanner.eat(",") && !self.at_end() && !self.scanner.sees("in") {
            items.push(item(self)?);
        }
        Ok(self.finish(mark, Node::Tuple(items)))
    }

    /// Whether no expression can start here.
    pub(super) fn at_end(&mut self) -> bool {
        self.scanner.peek().is_none_or(|byte| b"\n;=)]},".contains(&byte))
    }

    pub(super) fn expression(&mut self) -> Result<Expression> {
        let mark = self.scanner.mark();
        if self.javascript
            && let Some(function) = self.arrow()?
        {
            return Ok(self.finish(mark, Node::Lambda(Box::new(function))));
        }
        if !self.javascript && self.scanner.eat("lambda") {
            let span = self.scanner.since(mark);
            self.scanner.enter()?;
            let mut parameters = Vec::new();
            while !self.scanner.eat(":") {
                parameters.push(self.parameter(false)?);
                self.scanner.eat(",");
            }
            let body = self.returned()?;
            self.scanner.leave();
            let function = Definition { name: "lambda".into(), span, parameters, decorators: Vec::new(), body };
            return Ok(self.finish(mark, Node::Lambda(Box::new(function))));
        }
        let first = self.binary(1)?;
        if !self.scanner.eat(if self.javascript { "?" } else { "if" }) {
            return Ok(first);
        }
        self.scanner.enter()?;
        let second = if self.javascript { self.expression()? } else { self.binary(1)? };
        self.scanner.expect(if self.javascript { ":" } else { "else" })?;
        let third = self.expression()?;
        self.scanner.leave();
        let parts = if self.javascript { [first, second, third] } else { [second, first, third] };
        Ok(self.finish(mark, Node::Conditional(Box::new(parts))))
    }

    /// An expression, as the body of a function that returns it.
    pub(super) fn returned(&mut self) -> Result<Vec<Statement>> {
        let value = self.expression()?;
        Ok(vec![Statement { span: value.span, action: Action::Return(value) }])
    }

    pub(super) fn parameter(&mut self, annotated: bool) -> Result<Parameter> {
        let stars = if self.scanner.eat("**") { 2 } else { u8::from(self.scanner.eat("*") || self.scanner.eat("...")) };
        let name = if stars == 1 && self.scanner.sees(",") { "".into() } else { self.name()? };
        if annotated && self.scanner.eat(":") {
            self.expression()?;
        }
        let default = if self.scanner.eat("=") { Some(self.expression()?) } else { None };
        Ok(Parameter { name, stars, default })
    }

    /// Reads `+=` or the like, if it comes next.
    pub(super) fn update_operator(&mut self) -> Option<&'static str> {
        let rest = self.scanner.rest();
        let updates = |written: &str| rest.strip_prefix(written).is_some_and(|rest| rest.starts_with('='));
        let &(written, operator, _) =
            OPERATORS.iter().find(|(written, _, level)| *level > COMPARISON && updates(written))?;
        self.scanner.advance(written.len() + 1);
        Some(operator)
    }

    fn operator(&mut self, least: u8) -> Option<(&'static str, u8)> {
        let first = self.scanner.peek().filter(|byte| !b",)]\n:".contains(byte))?;
        let mut ahead = self.scanner;
        let &(_, mut operator, level) =
            OPERATORS.iter().find(|(written, ..)| written.as_bytes()[0] == first && ahead.eat(written))?;
        let steps = self.javascript && level == 9 && ahead.raw().starts_with(operator);
        if level < least || ahead.raw().starts_with('=') || steps || (operator == "not in" && !ahead.eat("in")) {
            return None;
        }
        if operator == "is" && ahead.eat("not") {
            operator = "is not";
        }
        self.scanner = ahead;
        Some((operator, level))
    }

    /// Operators that bind at least as tightly as `least`.
    fn binary(&mut self, least: u8) -> Result<Expression> {
        let mark = self.scanner.mark();
        let first = self.unary()?;
        let mut rest = Vec::new();
        while let Some((operator, level)) = self.operator(least) {
            self.scanner.enter()?;
            rest.push((operator, self.binary(if operator == "**" { UNARY } else { level + 1 })?));
            self.scanner.leave();
        }
        Ok(if rest.is_empty() { first } else { self.finish(mark, Node::Chain(Box::new(first), rest)) })
    }

    fn unary(&mut self) -> Result<Expression> {
        let mark = self.scanner.mark();
        let prefixes: &[_] = if self.javascript {
            &[("-", "-"), ("+", "+"), ("!", "not"), ("...", "*"), ("await", ""), ("new", "")]
        } else {
            &[("-", "-"), ("+", "+"), ("~", "~"), ("not", "not"), ("*", "*")]
        };
        let Some(&(written, operator)) = prefixes.iter().find(|(written, _)| self.scanner.eat(written)) else {
            return self.postfix();
        };
        self.scanner.enter()?;
        let operand = self.binary(match operator {
            "not" if written == "not" => NOT,
            "*" => COMPARISON + 1,
            _ => UNARY,
        })?;
        self.scanner.leave();
        Ok(match operator {
            "" => operand,
            "*" => self.finish(mark, Node::Starred(Box::new(operand))),
            _ => self.finish(mark, Node::Unary(operator, Box::new(operand))),
        })
    }

    fn postfix(&mut self) -> Result<Expression> {
        let mark = self.scanner.mark();
        self.terms += 1;
        ensure!(self.terms <= limits::TERMS, Limit, "the script has more than {} names and values", limits::TERMS);
        self.scanner.enter()?;
        let atom = self.atom()?;
        let mut trailers = Vec::new();
        loop {
            let trailer = match self.scanner.peek() {
                Some(b'.') => {
                    self.scanner.advance(1);
                    Trailer::Attribute(self.name()?)
                }
                Some(b'(') if !self.sees_label() => Trailer::Call(self.arguments()?),
                Some(b'[') => Trailer::Subscript(self.subscript()?),
                _ => break,
            };
            trailers.push((trailer, self.scanner.since(mark)));
        }
        self.scanner.leave();
        Ok(if trailers.is_empty() { atom } else { self.finish(mark, Node::Postfix(Box::new(atom), trailers)) })
    }

    pub(super) fn arguments(&mut self) -> Result<Vec<Argument>> {
        self.scanner.expect("(")?;
        let (mut arguments, mut named) = (Vec::new(), false);
        self.bracketed(")", &mut |parser| {
            let argument = parser.argument()?;
            if named
                && matches!(argument.passing, Passing::Position)
                && !matches!(argument.value.node, Node::Starred(_))
            {
                return Err(error!(Syntax, "a positional argument cannot follow a keyword argument").at(argument.span));
            }
            named |= matches!(argument.passing, Passing::Keyword(_));
            arguments.push(argument);
            Ok(())
        })?;
        Ok(arguments)
    }

    pub(super) fn argument(&mut self) -> Result<Argument> {
        let (mark, mut ahead) = (self.scanner.mark(), self.scanner);
        let passing = if self.sees_label() {
            self.scanner.advance(1);
            let label = self.scanner.word_with("-.").unwrap_or_default().into();
            self.scanner.advance(2);
            let copies = self.scanner.number()?.map_or(Ok(1), |copies| self.scanner.expect("x").and(copies.int()))?;
            Passing::Printed(label, copies)
        } else if self.scanner.eat("**") {
            Passing::Keywords
        } else if ahead.word().is_some() && ahead.eat("=") && !ahead.raw().starts_with(['=', '>']) {
            let name = self.name()?;
            self.scanner = ahead;
            Passing::Keyword(name)
        } else {
            Passing::Position
        };
        let value = self.element()?;
        Ok(Argument { passing, value, span: self.scanner.since(mark) })
    }

    fn subscript(&mut self) -> Result<Expression> {
        let mark = self.scanner.mark();
        self.scanner.advance(1);
        let mut items = Vec::new();
        let comma = self.bracketed("]", &mut |parser| {
            let mark = parser.scanner.mark();
            let part = |parser: &mut Self, given: bool| {
                if given && !parser.at_end() && !parser.scanner.sees(":") {
                    parser.expression()
                } else {
                    Ok(parser.nothing())
                }
            };
            let start = if parser.scanner.sees(":") { parser.nothing() } else { parser.expression()? };
            if parser.scanner.eat(":") {
                let stop = part(parser, true)?;
                let stepped = parser.scanner.eat(":");
                let step = part(parser, stepped)?;
                items.push(parser.finish(mark, Node::Slice(Box::new([start, stop, step]))));
            } else {
                items.push(start);
            }
            Ok(())
        })?;
        Ok(if items.len() == 1 && !comma { items.remove(0) } else { self.finish(mark, Node::Tuple(items)) })
    }

    /// An expression in brackets, where `for` may follow it.
    fn element(&mut self) -> Result<Expression> {
        let mark = self.scanner.mark();
        let value = self.expression()?;
        if self.javascript || !self.scanner.sees("for") {
            return Ok(value);
        }
        let loops = self.clauses(value)?;
        Ok(self.finish(mark, Node::Comprehension(Box::new(loops))))
    }

    fn clauses(&mut self, value: Expression) -> Result<Statement> {
        let span = value.span;
        self.scanner.enter()?;
        let action = if self.scanner.eat("for") {
            let target = self.targets()?;
            self.scanner.expect("in")?;
            Action::For(target, self.binary(1)?, vec![self.clauses(value)?])
        } else if self.scanner.eat("if") {
            Action::If(vec![(self.binary(1)?, vec![self.clauses(value)?])], Vec::new())
        } else {
            Action::Yield(value)
        };
        self.scanner.leave();
        Ok(Statement { action, span })
    }

    fn atom(&mut self) -> Result<Expression> {
        let mark = self.scanner.mark();
        let node = match self.scanner.peek() {
            Some(open @ (b'(' | b'[')) => {
                self.scanner.advance(1);
                let mut items = Vec::new();
                let comma = self.bracketed(if open == b'(' { ")" } else { "]" }, &mut |parser| {
                    parser.element().map(|item| items.push(item))
                })?;
                match &items[..] {
                    [only] if !comma && (open == b'(' || matches!(only.node, Node::Comprehension(_))) => {
                        items.remove(0).node
                    }
                    _ if open == b'(' => Node::Tuple(items),
                    _ => Node::List(items),
                }
            }
            Some(b'{') => self.braces()?,
            _ if self.scanner.eat("...") => Node::Literal(Kind::Ellipsis),
            _ if self.string_prefix().is_some() => self.strings()?,
            _ => match self.scanner.number()? {
                Some(number) => Node::Literal(number.kind),
                None => self.word()?,
            },
        };
        Ok(self.finish(mark, node))
    }

    fn word(&mut self) -> Result<Node> {
        if { self.scanner }.word().is_none_or(|word| KEYWORDS.contains(&word)) {
            return Err(self.scanner.expected("a value"));
        }
        let name = self.name()?;
        Ok(Node::Literal(match (&*name, self.javascript) {
            ("None", false) | ("null" | "undefined", true) => Kind::None,
            ("True", false) | ("true", true) => Kind::Bool(true),
            ("False", false) | ("false", true) => Kind::Bool(false),
            ("Infinity", true) => Kind::Float(f64::INFINITY),
            ("NaN", true) => Kind::Float(f64::NAN),
            _ => return Ok(Node::Name(name)),
        }))
    }

    /// A dictionary, a set or a JavaScript object.
    fn braces(&mut self) -> Result<Node> {
        self.scanner.advance(1);
        let (mut entries, mut members) = (Vec::new(), Vec::new());
        self.bracketed("}", &mut |parser| {
            if parser.scanner.eat(if parser.javascript { "..." } else { "**" }) {
                entries.push((None, parser.expression()?));
                return Ok(());
            }
            let first = parser.expression()?;
            let span = first.span;
            let key = match &first.node {
                Node::Name(name) if parser.javascript => {
                    Some(Expression { node: Node::Literal(Kind::Str(name.clone())), span })
                }
                _ => None,
            };
            match (parser.scanner.eat(":"), key) {
                (true, key) => entries.push((key.or(Some(first)), parser.expression()?)),
                (false, None) => members.push(first),
                (false, key) => entries.push((key, first)),
            }
            Ok(())
        })?;
        match members.first() {
            None => Ok(Node::Dict(entries)),
            Some(_) if entries.is_empty() => Ok(Node::List(members)),
            Some(member) => Err(error!(Syntax, "this entry of a dictionary has no value").at(member.span)),
        }
    }

    /// The letters before the quote of a string, if one comes next.
    fn string_prefix(&mut self) -> Option<usize> {
        let rest = self.scanner.rest().as_bytes();
        let letters = rest.iter().take(2).take_while(|byte| b"rRbBuUfF".contains(byte)).count();
        rest.get(letters).is_some_and(|byte| b"'\"`".contains(byte)).then_some(letters)
    }

    /// A string, joined to any that follow it.
    fn strings(&mut self) -> Result<Node> {
        let mut pieces = Vec::new();
        while let Some(letters) = self.string_prefix() {
            let mark = self.scanner.mark();
            let formatted = self.scanner.advance(letters).contains(['f', 'F']) || self.scanner.sees("`");
            let mut inside = Self { ..*self };
            let text = self.scanner.string()?.unwrap_or_default();
            let quotes = (self.scanner.text_since(mark).len() - letters - text.len()) / 2;
            inside.scanner.advance(quotes);
            let (outside, open) = (self.scanner.raw().len() + quotes, if self.javascript { "${" } else { "{" });
            loop {
                let raw = inside.scanner.raw();
                let rest = raw.get(..raw.len().saturating_sub(outside)).unwrap_or_default();
                let field = rest.find(open).filter(|_| formatted);
                let text = inside.scanner.advance(field.unwrap_or(rest.len()));
                pieces.push(self.finish(mark, Node::Literal(Kind::Str(text.into()))));
                if field.is_none() {
                    break;
                }
                inside.scanner.advance(open.len());
                if inside.scanner.raw().starts_with('{') {
                    inside.scanner.advance(1);
                } else {
                    pieces.push(inside.expression()?);
                    self.terms = inside.terms;
                    let raw = inside.scanner.raw();
                    let end = raw.find('}').filter(|end| raw.len() - end > outside);
                    let end = end.ok_or_else(|| inside.scanner.expected("`}`"))?;
                    inside.scanner.advance(end + 1);
                }
            }
        }
        Ok(if pieces.len() == 1 { pieces.remove(0).node } else { Node::Format(pieces) })
    }
}
