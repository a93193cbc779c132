//! The grammar of Python scripts and printed models. JavaScript has its own statements, and shares the expressions.
//!
//! Runs of operators and of calls are flat lists, so a tree is never deeper than its text is nested.

mod expression;
mod javascript;
mod statement;

use std::rc::Rc;

use stridelab_base::{Result, Span};

use super::{Kind, Scanner, Source};

/// The language of a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Python, or what Python prints for a model.
    Python,
    /// JavaScript.
    JavaScript,
}

impl Language {
    /// JavaScript, if a line of the text starts as only JavaScript does, or calls WebNN's `builder`.
    pub fn of(source: &Source) -> Self {
        let marks = |line: &str| {
            let line = line.trim_start();
            let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
            let code = line.split('#').next().unwrap_or_default();
            if starts(&["def ", "from ", "import ", "class "]) {
                Some(Self::Python)
            } else {
                let declares = starts(&["const ", "let ", "var ", "function ", "async function ", "/*"]);
                (declares || code.contains("builder.") || code.contains("builder_.")).then_some(Self::JavaScript)
            }
        };
        source.text().lines().find_map(marks).unwrap_or(Self::Python)
    }
}

/// An identifier.
pub type Name = Rc<str>;

/// An expression and its place.
#[derive(Debug)]
pub struct Expression {
    /// What it says.
    pub node: Node,
    /// Where it is.
    pub span: Span,
}

/// The forms of expression.
#[derive(Debug)]
pub enum Node {
    /// A number, a string, a truth value, `None` or `...`.
    Literal(Kind),
    /// A variable.
    Name(Name),
    /// A value followed by attributes, calls and subscripts, each with the span up to its end.
    Postfix(Box<Expression>, Vec<(Trailer, Span)>),
    /// `-`, `+`, `~` or `not`.
    Unary(&'static str, Box<Expression>),
    /// Binary operators, to be applied from the left.
    Chain(Box<Expression>, Vec<(&'static str, Expression)>),
    /// The condition, then the value if it holds and the value if not.
    Conditional(Box<[Expression; 3]>),
    /// A tuple.
    Tuple(Vec<Expression>),
    /// A list or a set.
    List(Vec<Expression>),
    /// Keys and values. An entry without a key spreads another dictionary.
    Dict(Vec<(Option<Expression>, Expression)>),
    /// `*items` in a call, a list or a target.
    Starred(Box<Expression>),
    /// `start:stop:step`, with `None` for a part that is left out.
    Slice(Box<[Expression; 3]>),
    /// The pieces of an f-string.
    Format(Vec<Expression>),
    /// A function without a name.
    Lambda(Box<Definition>),
    /// A list comprehension or a generator, as loops round one `Action::Yield`.
    Comprehension(Box<Statement>),
}

/// What follows a value.
#[derive(Debug)]
pub enum Trailer {
    /// `.name`
    Attribute(Name),
    /// `(arguments)`
    Call(Vec<Argument>),
    /// `[index]`
    Subscript(Expression),
}

/// An argument of a call.
#[derive(Debug)]
pub struct Argument {
    /// How it is passed.
    pub passing: Passing,
    /// Its value.
    pub value: Expression,
    /// Its keyword and value together.
    pub span: Span,
}

/// How an argument is passed.
#[derive(Debug)]
pub enum Passing {
    /// By its place.
    Position,
    /// `name=value`
    Keyword(Name),
    /// `**values`
    Keywords,
    /// `(label): layer` in a printed model, or `(0-2): 3 x layer` for several alike.
    Printed(Name, i64),
}

/// A function.
#[derive(Debug)]
pub struct Definition {
    /// Its name.
    pub name: Name,
    /// Where its name is.
    pub span: Span,
    /// Its parameters.
    pub parameters: Vec<Parameter>,
    /// The decorators above it.
    pub decorators: Vec<Expression>,
    /// Its statements.
    pub body: Vec<Statement>,
}

/// A parameter of a function.
#[derive(Debug)]
pub struct Parameter {
    /// Its name. A bare `*` has an empty one.
    pub name: Name,
    /// One for `*args`, two for `**kwargs`.
    pub stars: u8,
    /// Its default.
    pub default: Option<Expression>,
}

/// A statement and its place.
#[derive(Debug)]
pub struct Statement {
    /// What it does.
    pub action: Action,
    /// Where it is. For a block, that is its first line.
    pub span: Span,
}

/// The forms of statement.
#[derive(Debug)]
pub enum Action {
    /// Gives a value to each target. With no targets, it is a bare expression.
    Assign(Vec<Expression>, Expression),
    /// `target += value` and the like.
    Update(Expression, &'static str, Expression),
    /// `name: type`, with or without a value: a field, where it stands in a class.
    Declare(Name, Option<Expression>),
    /// Binds each name to a dotted path. The name `*` brings in a whole module.
    Import(Vec<(Name, String)>),
    /// Conditions with their blocks, then the block for when none holds.
    If(Vec<(Expression, Vec<Statement>)>, Vec<Statement>),
    /// The target, the items and the block.
    For(Expression, Expression, Vec<Statement>),
    /// The condition, the block, and what ends each turn even after `continue`.
    While(Expression, Vec<Statement>, Vec<Statement>),
    /// Statements that simply run, as those under `with` and `try` do.
    Block(Vec<Statement>),
    /// Defines a function.
    Function(Definition),
    /// Defines a class: its name, bases and body.
    Class(Name, Vec<Argument>, Vec<Statement>),
    /// `return`
    Return(Expression),
    /// Gives one item of a comprehension.
    Yield(Expression),
    /// `assert`
    Assert(Expression),
    /// `raise`
    Raise,
    /// `break`
    Break,
    /// `continue`
    Continue,
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    javascript: bool,
    /// How many terms have been read.
    terms: usize,
}

/// Parses a script.
pub fn parse(source: &Source, language: Language) -> Result<Vec<Statement>> {
    let javascript = language == Language::JavaScript;
    let mut parser =
        Parser { scanner: Scanner::new(source, if javascript { &["//", "/*"] } else { &["#"] }), javascript, terms: 0 };
    if javascript { parser.script() } else { parser.module() }
}
