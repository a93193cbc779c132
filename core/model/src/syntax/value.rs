//! The spanned value tree that every grammar gives, and typed access to it.

use std::{fmt, rc::Rc};

use stridelab_base::{Error, Result, Span, error};

use crate::program::Value as Tensor;

/// A value, and where the source says it.
#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    /// What it is.
    pub kind: Kind,
    /// Where it is written.
    pub span: Span,
}

/// What a [`Value`] is.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// `None`, `null` or `undefined`.
    None,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// Any other number.
    Float(f64),
    /// A whole number that is not known, such as the extent of an open batch axis.
    Unknown,
    /// A quoted string.
    Str(Rc<str>),
    /// A bare word (`SAME`, `DT_FLOAT`), or a library's name in its short form (`tf.float32`, `lax.max`).
    Word(Rc<str>),
    /// A name that the source uses and does not define. Where a tensor is wanted, it is an operand.
    Undefined(Rc<str>),
    /// A list or a tuple.
    List(Vec<Value>),
    /// Named values, in the order written. Names may repeat.
    Dict(Vec<Field>),
    /// A subscript's `start:stop:step`, with `None` for a part that is left out.
    Slice(Box<[Value; 3]>),
    /// A subscript's `...`.
    Ellipsis,
    /// A tensor of the program that is being built.
    Tensor(Tensor),
    /// What comes of code that plays no part in the arithmetic, such as an optimiser or a data loader.
    Opaque,
    /// Something that only the Python evaluator can look into, such as a layer or a function, by its index there.
    Object(usize),
}

/// An argument of a call, an attribute of an op or an entry of a dictionary.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Its name. A positional argument has none.
    pub name: Option<Rc<str>>,
    /// Its value.
    pub value: Value,
    /// Its name and value together.
    pub span: Span,
}

impl Field {
    /// A positional argument.
    pub fn positional(value: Value) -> Self {
        Self { name: None, span: value.span, value }
    }

    /// A value with a name, which is written at `name_span`.
    pub fn named(name: &str, name_span: Span, value: Value) -> Self {
        Self { name: Some(name.into()), span: name_span.to(value.span), value }
    }

    /// Whether it has this name.
    pub fn is(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name)
    }
}

impl Kind {
    /// This, as written at `span`.
    pub fn at(self, span: Span) -> Value {
        Value { kind: self, span }
    }
}

/// A result, which gets its span from the call that gives it.
impl From<Tensor> for Value {
    fn from(tensor: Tensor) -> Self {
        Kind::Tensor(tensor).at(Span::default())
    }
}

impl Value {
    /// A list of whole numbers, some of which may be unknown.
    pub fn from_extents(extents: &[Option<i64>], span: Span) -> Self {
        Kind::List(extents.iter().map(|extent| extent.map_or(Kind::Unknown, Kind::Int).at(span)).collect()).at(span)
    }

    /// The refusal of this value where `wanted` ("a whole number") is needed.
    pub fn mismatch(&self, wanted: &str) -> Error {
        match &self.kind {
            Kind::Undefined(name) => error!(Unsupported, "`{name}` is not defined; define `{name}` as {wanted}"),
            Kind::Unknown => error!(Unsupported, "expected {wanted}, but this depends on an extent that is not known"),
            Kind::Tensor(_) | Kind::Object(_) | Kind::Word(_) | Kind::Opaque => {
                error!(Unsupported, "expected {wanted}, but found {self}")
            }
            _ => error!(Invalid, "expected {wanted}, but found {self}"),
        }
        .at(self.span)
    }

    /// How many values it is made of.
    pub fn size(&self) -> usize {
        1 + match &self.kind {
            Kind::List(items) => items.iter().map(Self::size).sum(),
            Kind::Dict(fields) => fields.iter().map(|field| field.value.size()).sum(),
            _ => 0,
        }
    }

    /// Whether it is `None`.
    pub fn is_none(&self) -> bool {
        matches!(self.kind, Kind::None)
    }

    /// As a whole number.
    pub fn int(&self) -> Result<i64> {
        match self.kind {
            Kind::Int(number) => Ok(number),
            _ => Err(self.mismatch("a whole number")),
        }
    }

    /// As an extent, which is unknown if it is `None`.
    pub fn extent(&self) -> Result<Option<i64>> {
        match self.kind {
            Kind::None | Kind::Unknown => Ok(None),
            _ => self.int().map(Some),
        }
    }

    /// As any number.
    pub fn float(&self) -> Result<f64> {
        match self.kind {
            Kind::Int(number) => Ok(number as f64),
            Kind::Float(number) => Ok(number),
            _ => Err(self.mismatch("a number")),
        }
    }

    /// As true or false, for which 1 and 0 also stand.
    pub fn flag(&self) -> Result<bool> {
        match self.kind {
            Kind::Bool(flag) => Ok(flag),
            Kind::Int(number @ (0 | 1)) => Ok(number == 1),
            _ => Err(self.mismatch("true or false")),
        }
    }

    /// The text of a string or a bare word, if it is one.
    pub fn as_text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Str(text) | Kind::Word(text) => Some(text),
            _ => None,
        }
    }

    /// As a string or a bare word.
    pub fn text(&self) -> Result<&str> {
        self.as_text().ok_or_else(|| self.mismatch("a string"))
    }

    /// As one of the space-separated `choices`.
    pub fn choice(&self, choices: &'static str) -> Result<&'static str> {
        let text = self.text()?;
        choices
            .split(' ')
            .find(|&choice| choice == text)
            .ok_or_else(|| error!(Invalid, "{self} is not one of '{}'", choices.replace(' ', "', '")).at(self.span))
    }

    /// As a list.
    pub fn list(&self) -> Result<&[Value]> {
        match &self.kind {
            Kind::List(items) => Ok(items),
            _ => Err(self.mismatch("a list")),
        }
    }

    /// The items of a list. Anything else is its own one item.
    pub fn items(&self) -> &[Value] {
        match &self.kind {
            Kind::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// As a list of whole numbers. One number is a list of one.
    pub fn ints(&self) -> Result<Vec<i64>> {
        self.items().iter().map(Self::int).collect()
    }

    /// As a list of extents, in which `None` is unknown.
    pub fn extents(&self) -> Result<Vec<Option<i64>>> {
        self.items().iter().map(Self::extent).collect()
    }

    /// As a whole number for each of `count` axes: a list of that many, or one number for all.
    pub fn per_axis(&self, count: usize) -> Result<Vec<i64>> {
        match &self.kind {
            Kind::List(items) if items.len() == count => self.ints(),
            Kind::List(items) => {
                let found = items.len();
                Err(error!(Invalid, "expected {count} numbers, but {self} has {found}").at(self.span))
            }
            _ => Ok(vec![self.int()?; count]),
        }
    }

    /// As a list of (before, after) pairs.
    pub fn pairs(&self) -> Result<Vec<(i64, i64)>> {
        let pair = |item: &Value| match item.list()? {
            [before, after] => Ok((before.int()?, after.int()?)),
            _ => Err(item.mismatch("a pair of whole numbers")),
        };
        self.list()?.iter().map(pair).collect()
    }

    /// As a dictionary.
    pub fn fields(&self) -> Result<&[Field]> {
        match &self.kind {
            Kind::Dict(fields) => Ok(fields),
            _ => Err(self.mismatch("a dictionary")),
        }
    }

    /// The first entry with this name, if this is a dictionary.
    pub fn field(&self, name: &str) -> Option<&Value> {
        let Kind::Dict(fields) = &self.kind else { return None };
        fields.iter().find(|field| field.is(name)).map(|field| &field.value)
    }
}

/// A short form, for messages.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const ITEMS: usize = 10;
        match &self.kind {
            Kind::None => f.write_str("None"),
            Kind::Bool(flag) => f.write_str(if *flag { "True" } else { "False" }),
            Kind::Int(number) => write!(f, "{number}"),
            Kind::Float(number) if number.fract() == 0.0 && number.abs() < 1e15 => write!(f, "{}.0", *number as i64),
            Kind::Float(number) => write!(f, "{}", *number as f32),
            Kind::Unknown => f.write_str("?"),
            Kind::Str(text) => write!(f, "'{text:.60}'"),
            Kind::Word(word) | Kind::Undefined(word) => write!(f, "`{word:.60}`"),
            Kind::List(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().take(ITEMS).enumerate() {
                    write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
                }
                f.write_str(if items.len() > ITEMS { ", ...]" } else { "]" })
            }
            Kind::Dict(_) => f.write_str("a dictionary"),
            Kind::Slice(_) => f.write_str("a slice"),
            Kind::Ellipsis => f.write_str("`...`"),
            Kind::Tensor(_) => f.write_str("a tensor"),
            Kind::Opaque => f.write_str("something that is known only when the script runs"),
            Kind::Object(_) => f.write_str("a layer or a function"),
        }
    }
}
