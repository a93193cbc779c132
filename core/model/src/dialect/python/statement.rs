//! Statements: assignment, definitions, and control flow whose conditions are known.

use stridelab_base::{Result, Span, error};

use super::heap::{Family, Id, Object, id};
use super::{Evaluator, GLOBALS, Want, depends_on_data, names};
use crate::dialect::is_among;
use crate::syntax::python::{Action, Argument, Definition, Expression, Name, Node, Passing, Statement, Trailer};
use crate::syntax::{Kind, Value};

/// How a statement ends.
pub enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

impl<'a> Evaluator<'a, '_> {
    pub fn block(&mut self, statements: &'a [Statement]) -> Result<Flow> {
        for statement in statements {
            self.descend(statement.span)?;
            let flow = self.statement(statement).map_err(|error| error.at(statement.span))?;
            self.depth -= 1;
            if !matches!(flow, Flow::Next) {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn statement(&mut self, statement: &'a Statement) -> Result<Flow> {
        match &statement.action {
            Action::Assign(targets, value) => self.assignment(targets, value)?,
            Action::Update(target, operator, value) => self.update(target, operator, value, statement.span)?,
            Action::Declare(name, value) => self.declare(name, value.as_ref())?,
            Action::Import(names) => names.iter().for_each(|(name, path)| self.bind_import(name, path, statement.span)),
            Action::If(branches, otherwise) => return self.branch(branches, otherwise),
            Action::For(target, items, body) => return self.for_each(target, items, body),
            Action::While(condition, body, step) => return self.repeat(condition, body, step),
            Action::Block(statements) => return self.block(statements),
            Action::Function(definition) => {
                let function = self.function(definition)?;
                self.bind(&definition.name, function)?;
            }
            Action::Class(name, bases, body) => self.class(name, bases, body, statement.span)?,
            Action::Return(value) => {
                let value = self.evaluate(value)?;
                self.observe(&value)?;
                return Ok(Flow::Return(value));
            }
            Action::Yield(value) => {
                let value = self.evaluate(value)?;
                self.yielded.push(if self.uncertain.is_some() { Kind::Opaque.at(value.span) } else { value });
            }
            Action::Assert(condition) => {
                let outer = std::mem::replace(&mut self.printing, true);
                let holds = self.holds(condition)?;
                self.printing = outer;
                if holds == Some(false) && self.uncertain.is_none() {
                    return Err(error!(Invalid, "this assertion fails"));
                }
            }
            Action::Raise if self.uncertain.is_some() => {}
            Action::Raise => return Err(error!(Invalid, "the script gets to `{}`", self.quote(statement.span))),
            Action::Break => return Ok(Flow::Break),
            Action::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    fn assignment(&mut self, targets: &'a [Expression], value: &'a Expression) -> Result<()> {
        let value = self.evaluate(value)?;
        self.observe(&value)?;
        targets.iter().try_for_each(|target| self.assign(target, value.clone()))
    }

    fn update(
        &mut self,
        target: &'a Expression,
        operator: &'static str,
        value: &'a Expression,
        span: Span,
    ) -> Result<()> {
        let (old, right) = (self.evaluate(target)?, self.evaluate(value)?);
        if operator == "+" && matches!(self.object(&old), Some(Object::List { tuple: false, .. })) {
            return self.extend(&old, &right);
        }
        if operator == "+"
            && self.scope == GLOBALS
            && matches!(old.kind, Kind::Undefined(_))
            && self.holds_layers(&right)
        {
            return self.observe(&right);
        }
        let new = self.binary(operator, &old, &right, span)?;
        self.update_in_place(&old, &new)?;
        self.assign(target, new)
    }

    fn declare(&mut self, name: &Name, value: Option<&'a Expression>) -> Result<()> {
        if let Object::Class { fields, .. } = &mut self.heap[self.scope].object {
            fields.push(name.clone());
        }
        let Some(value) = value else { return Ok(()) };
        let value = self.evaluate(value)?;
        self.observe(&value)?;
        self.bind(name, value)
    }

    /// Gives a variable its value.
    fn bind(&mut self, name: &Name, value: Value) -> Result<()> {
        self.bind_in(self.scope, name, value)
    }

    fn bind_in(&mut self, owner: Id, name: &Name, mut value: Value) -> Result<()> {
        if matches!(self.object(&value), Some(Object::Input { .. })) {
            self.christen(&value, name);
            value = self.operand(value)?;
        }
        if owner == GLOBALS {
            self.christen(&value, name);
            self.define(name, &value);
        }
        self.set(owner, name, value);
        Ok(())
    }

    pub fn assign(&mut self, target: &'a Expression, value: Value) -> Result<()> {
        match &target.node {
            // JavaScript assigns to the variable of an outer function, where Python makes a new one.
            Node::Name(name) if self.javascript => {
                let mut scopes = std::iter::successors(Some(self.scope), |&scope| self.enclosing(scope));
                self.bind_in(scopes.find(|&scope| self.get(scope, name).is_some()).unwrap_or(self.scope), name, value)
            }
            Node::Name(name) => self.bind(name, value),
            Node::Tuple(targets) | Node::List(targets) => self.unpack(targets, &value, target.span),
            Node::Dict(entries) => entries.iter().try_for_each(|(key, target)| {
                let key = self.evaluate(key.as_ref().unwrap_or(target))?;
                let item = self.subscript(&value, &key, target.span)?;
                self.assign(target, item)
            }),
            Node::Postfix(atom, trailers) => {
                let trailers = match &trailers[..] {
                    [weight @ .., (Trailer::Attribute(data), _)] if &**data == "data" && !weight.is_empty() => weight,
                    all => all,
                };
                let Some(((last, _), leading)) = trailers.split_last() else { return Ok(()) };
                let owner = self.postfix(atom, leading)?;
                match last {
                    Trailer::Attribute(name) => self.set_attribute(&owner, name, value),
                    Trailer::Subscript(index) => {
                        let index = self.evaluate_as(index, Want::Setting)?;
                        self.set_item(&owner, index, value)
                    }
                    Trailer::Call(_) => Err(error!(Syntax, "a call cannot be assigned to").at(target.span)),
                }
            }
            _ => Err(error!(Syntax, "this cannot be assigned to").at(target.span)),
        }
    }

    fn unpack(&mut self, targets: &'a [Expression], value: &Value, span: Span) -> Result<()> {
        let mut items =
            if value.kind == Kind::Opaque { vec![value.clone(); targets.len()] } else { self.items(value)? };
        if let Some(star) = targets.iter().position(|target| matches!(target.node, Node::Starred(_)))
            && let Some(count) = (items.len() + 1).checked_sub(targets.len())
        {
            let gathered = items.drain(star..star + count).collect();
            items.insert(star, self.list(gathered, value.span));
        }
        if items.len() != targets.len() {
            return Err(error!(Invalid, "there are {} values for {} names", items.len(), targets.len()).at(span));
        }
        targets.iter().zip(items).try_for_each(|(target, item)| match &target.node {
            Node::Starred(target) => self.assign(target, item),
            _ => self.assign(target, item),
        })
    }

    fn bind_import(&mut self, name: &Name, path: &str, span: Span) {
        self.cx.count(8 * path.len());
        let path = names::shorten(path.strip_suffix(".*").unwrap_or(path));
        self.suggested = names::prevailing(self.suggested, names::framework_of(&path));
        if &**name != "*" {
            self.set(self.scope, name, names::constant(path).at(span));
        } else if !self.starred.contains(&path) && self.starred.len() < stridelab_base::limits::NESTING {
            self.resolved.clear();
            self.starred.push(path);
        }
    }

    /// Whether a condition holds, if that is known.
    pub fn holds(&mut self, condition: &'a Expression) -> Result<Option<bool>> {
        let value = self.evaluate_as(condition, Want::Anything)?;
        self.truth(&value)
    }

    /// Reads code that may or may not run. It can change nothing that the model depends on.
    fn maybe(&mut self, cause: Span, body: &'a [Statement]) -> Result<Flow> {
        let outer = self.uncertain.replace(cause);
        let flow = self.block(body)?;
        self.uncertain = outer;
        Ok(flow)
    }

    fn branch(&mut self, branches: &'a [(Expression, Vec<Statement>)], otherwise: &'a [Statement]) -> Result<Flow> {
        for (at, (condition, body)) in branches.iter().enumerate() {
            match self.holds(condition)? {
                Some(true) => return self.block(body),
                Some(false) => {}
                None => {
                    for body in branches[at..].iter().map(|(_, body)| &body[..]).chain([otherwise]) {
                        if !matches!(self.maybe(condition.span, body)?, Flow::Next) && self.uncertain.is_none() {
                            return Err(depends_on_data(condition.span));
                        }
                    }
                    return Ok(Flow::Next);
                }
            }
        }
        self.block(otherwise)
    }

    fn for_each(&mut self, target: &'a Expression, items: &'a Expression, body: &'a [Statement]) -> Result<Flow> {
        let items = self.evaluate_as(items, Want::Anything)?;
        if items.kind == Kind::Opaque {
            self.assign(target, items.clone())?;
            let returns = matches!(self.maybe(items.span, body)?, Flow::Return(_));
            return if returns { Err(depends_on_data(items.span)) } else { Ok(Flow::Next) };
        }
        if matches!(items.kind, Kind::Undefined(_)) {
            return Err(items.mismatch("a list").advise("if this loop trains the model, leave it out"));
        }
        for item in self.items(&items)? {
            self.assign(target, item)?;
            match self.block(body)? {
                Flow::Break => break,
                flow @ Flow::Return(_) => return Ok(flow),
                Flow::Next | Flow::Continue => {}
            }
        }
        Ok(Flow::Next)
    }

    fn repeat(&mut self, condition: &'a Expression, body: &'a [Statement], step: &'a [Statement]) -> Result<Flow> {
        while self.holds(condition)?.ok_or_else(|| depends_on_data(condition.span))? {
            match self.block(body)? {
                Flow::Break => break,
                flow @ Flow::Return(_) => return Ok(flow),
                Flow::Next | Flow::Continue => self.block(step)?,
            };
        }
        Ok(Flow::Next)
    }

    pub fn function(&mut self, definition: &'a Definition) -> Result<Value> {
        const HARMLESS: &str = "staticmethod classmethod property override compact jit function no_grad script export \
                                unused ignore inference_mode partial dataclass register_keras_serializable";
        for decorator in &definition.decorators {
            if !decorator_name(decorator).is_some_and(|name| is_among(name, HARMLESS)) {
                return Err(error!(Unsupported, "this decorator is not read; take it off").at(decorator.span));
            }
        }
        let mut defaults = Vec::new();
        for parameter in &definition.parameters {
            defaults.push(parameter.default.as_ref().map(|it| self.evaluate_as(it, Want::Setting)).transpose()?);
        }
        let (scope, class) = match self.heap[self.scope].object {
            Object::Class { scope, .. } => (scope, Some(self.scope)),
            _ => (self.scope, None),
        };
        Ok(self.make(Object::Function { definition, scope, class, defaults }, definition.span))
    }

    fn class(&mut self, name: &Name, bases: &'a [Argument], body: &'a [Statement], span: Span) -> Result<()> {
        let (mut base, mut family, mut fields, mut layer) = (None, Family::Plain, Vec::new(), None);
        for argument in bases.iter().filter(|argument| matches!(argument.passing, Passing::Position)) {
            let value = self.evaluate(&argument.value)?;
            let inherited = match self.object(&value) {
                Some(Object::Class { family, fields: inherited, layer: own, .. }) if base.is_none() => {
                    (base, fields, layer) = (id(&value), inherited.clone(), own.clone());
                    Some(*family)
                }
                _ => match self.path_of(&value) {
                    Some(path) if super::resolve::is_layer(&path) => {
                        names::family(if layer.insert(path).starts_with("nn.") { "nn.Module" } else { "layers.Layer" })
                    }
                    path => path.and_then(|path| names::family(&path)),
                },
            };
            let unknown =
                || error!(Unsupported, "the base class `{}` is not known; paste it too", self.quote(value.span));
            let inherited = inherited.ok_or_else(|| unknown().at(value.span))?;
            family = if family == Family::Plain { inherited } else { family };
        }
        self.cx.spend(fields.len())?;
        let class = self.allocate(Object::Class { scope: self.scope, base, family, fields, layer });
        self.heap[class].name = Some(name.clone());
        let outer = std::mem::replace(&mut self.scope, class);
        self.block(body)?;
        self.scope = outer;
        self.bind(name, Kind::Object(class).at(span))
    }
}

/// The last name in a decorator: `jit` in `@jax.jit(...)`.
pub fn decorator_name(decorator: &Expression) -> Option<&str> {
    match &decorator.node {
        Node::Name(name) => Some(name),
        Node::Postfix(atom, trailers) => {
            let mut attributes = trailers.iter().rev().map(|(trailer, _)| trailer);
            let last = attributes
                .find_map(|trailer| if let Trailer::Attribute(name) = trailer { Some(&**name) } else { None });
            last.or_else(|| decorator_name(atom))
        }
        _ => None,
    }
}
