//! The objects that a script makes. They refer to each other by index, so cycles cost nothing and all go at once.

use std::rc::Rc;

use stridelab_base::{Result, Span, error, limits};

use super::{Evaluator, Site};
use crate::dialect::context::{OPERANDS, Weights};
use crate::dialect::{Arguments, Function, Tensor};
use crate::program::{Element, Extent};
use crate::syntax::python::{Action, Definition, Name, Node, Trailer};
use crate::syntax::{Field, Kind, Value};

/// An object's index. It also owns the object's attributes, or a scope's variables, in the context's names.
pub type Id = usize;

/// A dictionary's keys and values, in order.
pub type Entries = Vec<(Value, Value)>;

/// Which framework's base class a class comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Plain,
    Torch,
    TorchSequential,
    Keras,
    KerasSequential,
    Flax,
}

pub enum Object<'a> {
    /// Variables. A method's scope knows its class and instance, for `super()`.
    Scope {
        parent: Option<Id>,
        method: Option<(Id, Value)>,
    },
    List {
        items: Vec<Value>,
        tuple: bool,
    },
    Dict(Entries),
    Function {
        definition: &'a Definition,
        scope: Id,
        class: Option<Id>,
        defaults: Vec<Option<Value>>,
    },
    /// A callable with its first arguments: a bound method, or `functools.partial`.
    Partial(Value, Vec<Field>),
    Class {
        scope: Id,
        base: Option<Id>,
        family: Family,
        fields: Vec<Name>,
        layer: Option<Name>,
    },
    Instance(Instance),
    /// An instance, seen from above one of its classes.
    Super {
        instance: Id,
        class: Id,
    },
    /// A framework's own layer.
    Layer {
        function: &'static Function,
        settings: Rc<Arguments>,
        site: Site,
        weights: Weights,
    },
    /// A Keras `Input`, which becomes an operand unless it only states a `Sequential`'s shape.
    Input {
        shape: Vec<Extent>,
        element: Option<Element>,
        tensor: Option<Tensor>,
    },
    /// A functional Keras model.
    Graph {
        inputs: Vec<Tensor>,
        outputs: Value,
    },
}

pub struct Instance {
    pub class: Option<Id>,
    pub family: Family,
    /// The layers that it holds, in order. A `Sequential` calls each of them.
    pub children: Vec<(Name, Value)>,
    /// The framework's layer that its class is derived from, once `__init__` has made it.
    pub base: Option<Value>,
    /// The `Input` that states its input's shape.
    pub input: Option<Value>,
    /// Whether it has been called.
    pub built: bool,
}

pub struct Slot<'a> {
    pub object: Object<'a>,
    /// What the text calls it.
    pub name: Option<Name>,
    /// Whether it has been called, or made part of a model.
    pub used: bool,
}

impl<'a> Slot<'a> {
    pub fn new(object: Object<'a>) -> Self {
        Self { object, name: None, used: false }
    }
}

pub fn id(value: &Value) -> Option<Id> {
    if let Kind::Object(id) = value.kind { Some(id) } else { None }
}

impl<'a> Evaluator<'a, '_> {
    pub fn allocate(&mut self, object: Object<'a>) -> Id {
        self.cx.count(12);
        self.heap.push(Slot::new(object));
        self.heap.len() - 1
    }

    pub fn make(&mut self, object: Object<'a>, span: Span) -> Value {
        Kind::Object(self.allocate(object)).at(span)
    }

    pub fn list(&mut self, items: Vec<Value>, span: Span) -> Value {
        self.make(Object::List { items, tuple: false }, span)
    }

    pub fn tuple(&mut self, items: Vec<Value>, span: Span) -> Value {
        self.make(Object::List { items, tuple: true }, span)
    }

    pub fn object(&self, value: &Value) -> Option<&Object<'a>> {
        Some(&self.heap[id(value)?].object)
    }

    /// The items of a list or a tuple.
    pub fn listed(&self, value: &Value) -> Option<&[Value]> {
        if let Object::List { items, .. } = self.object(value)? { Some(items) } else { None }
    }

    pub fn instance(&mut self, id: Id) -> Option<&mut Instance> {
        if let Object::Instance(instance) = &mut self.heap[id].object { Some(instance) } else { None }
    }

    pub fn get(&self, owner: Id, name: &Name) -> Option<Value> {
        self.cx.count(1);
        self.cx.names.get(&(owner, name.clone())).cloned()
    }

    pub fn set(&mut self, owner: Id, name: &Name, value: Value) {
        let value = if self.uncertain.is_some() { Kind::Opaque.at(value.span) } else { value };
        self.cx.count(3);
        self.cx.names.insert((owner, name.clone()), value);
    }

    /// What a variable holds, in this scope or one round it.
    pub fn variable(&self, name: &Name) -> Kind {
        let mut scope = Some(self.scope);
        while let Some(owner) = scope {
            if let Some(value) = self.get(owner, name) {
                return value.kind;
            }
            scope = self.enclosing(owner);
        }
        self.undefined(name.clone())
    }

    pub fn enclosing(&self, scope: Id) -> Option<Id> {
        match self.heap[scope].object {
            Object::Scope { parent, .. } => parent,
            Object::Class { scope, .. } => Some(scope),
            _ => None,
        }
    }

    /// A name that the text does not define, or what it has come to stand for.
    pub fn undefined(&self, name: Name) -> Kind {
        self.get(OPERANDS, &name).map_or(Kind::Undefined(name), |value| value.kind)
    }

    /// A value as the dialects see it, with lists and dictionaries copied out of the heap.
    pub fn export(&mut self, value: &Value) -> Result<Value> {
        self.export_within(value, limits::NESTING)
    }

    fn export_within(&mut self, value: &Value, depth: usize) -> Result<Value> {
        let too_deep = || error!(Limit, "a list is nested more than {} deep", limits::NESTING).at(value.span);
        let depth = depth.checked_sub(1).ok_or_else(too_deep)?;
        self.cx.spend(1)?;
        let kind = match self.object(value) {
            Some(Object::List { items, .. }) => {
                let mut items = items.clone();
                for item in &mut items {
                    *item = self.export_within(item, depth)?;
                }
                Kind::List(items)
            }
            Some(Object::Dict(entries)) => {
                let mut fields = Vec::new();
                for (key, value) in entries.clone() {
                    fields.push(Field::named(&self.spell(&key)?, key.span, self.export_within(&value, depth)?));
                }
                Kind::Dict(fields)
            }
            Some(&Object::Input { tensor: Some(tensor), .. }) => Kind::Tensor(tensor),
            Some(Object::Function { definition, .. }) => {
                reducer(definition).map_or_else(|| value.kind.clone(), |name| Kind::Word(name.into()))
            }
            _ => value.kind.clone(),
        };
        Ok(kind.at(value.span))
    }

    /// A dialect's result as the script sees it.
    pub fn import(&mut self, kind: Kind, span: Span) -> Value {
        let Kind::List(items) = kind else { return kind.at(span) };
        let items = items.into_iter().map(|item| self.import(item.kind, span)).collect();
        self.tuple(items, span)
    }
}

/// The operator that a function such as `lambda a, b: a + b` applies to its two arguments.
fn reducer(definition: &Definition) -> Option<&'static str> {
    let ([a, b], [body]) = (&definition.parameters[..], &definition.body[..]) else { return None };
    let Action::Return(result) = &body.action else { return None };
    let (operator, operands) = match &result.node {
        Node::Chain(left, rest) if rest.len() == 1 => (rest[0].0, [&left.node, &rest[0].1.node]),
        Node::Postfix(_, trailers) => match &trailers[..] {
            [.., (Trailer::Attribute(name), _), (Trailer::Call(arguments), _)] if arguments.len() == 2 => {
                (&**name, [&arguments[0].value.node, &arguments[1].value.node])
            }
            _ => return None,
        },
        _ => return None,
    };
    let uses = |name: &Name| operands.iter().any(|operand| matches!(operand, Node::Name(used) if used == name));
    match operator {
        _ if !uses(&a.name) || !uses(&b.name) => None,
        "+" | "add" => Some("lax.add"),
        "*" | "mul" | "multiply" => Some("lax.mul"),
        "max" | "maximum" => Some("lax.max"),
        "min" | "minimum" => Some("lax.min"),
        _ => None,
    }
}
