//! Works out what a Python or JavaScript text builds, without running it.
//!
//! Numbers, lists, functions and classes are followed as the language defines them, under a limit on steps. A call into
//! a framework goes to that framework's dialect, which adds ops to the program. Code that plays no part in the
//! arithmetic, such as an optimiser, gives [`Kind::Opaque`]; nothing that shapes the model may depend on that.

mod arithmetic;
mod attribute;
mod builtins;
mod call;
mod collection;
mod expression;
mod graph;
mod heap;
mod library;
mod members;
mod model;
mod names;
mod resolve;
mod statement;
mod subject;
mod tensor;

use std::rc::Rc;

use stridelab_base::{Error, Result, Span, error, limits};

use super::{Context, Tensor};
use crate::program::{Builder, Framework};
use crate::syntax::python::{Language, Statement, parse};
use crate::syntax::{Kind, Source, Value};
use heap::{Id, Object, Slot};

/// What the place where an expression stands takes, which decides what an undefined name is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Want {
    /// It is an operand once something uses it as a tensor.
    Anything,
    /// It is an operand.
    Tensor,
    /// It is a missing constant.
    Setting,
}

/// Where a call is written.
#[derive(Clone, Copy, Debug)]
struct Site {
    /// The whole call.
    span: Span,
    /// What is called.
    callee: Span,
}

impl Site {
    /// A call that the text implies, and does not write.
    fn implied(span: Span) -> Self {
        Self { span, callee: Span::new(span.start, span.start) }
    }
}

/// The scope of the top level.
const GLOBALS: Id = 0;

struct Evaluator<'a, 'g> {
    cx: Context<'a, 'g>,
    source: &'a Source,
    /// The text as the user gave it.
    original: &'a str,
    javascript: bool,
    heap: Vec<Slot<'a>>,
    scope: Id,
    depth: usize,
    want: Want,
    /// Set among the arguments of `print`, where looking at a result does not make a new one.
    printing: bool,
    /// The condition or loop that this code is under, if it is not known whether the code runs.
    uncertain: Option<Span>,
    /// The items of the comprehension that is being read.
    yielded: Vec<Value>,
    /// The modules of each `from module import *`.
    starred: Vec<Rc<str>>,
    /// What the first names that were called stand for.
    resolved: Vec<(Kind, (Rc<str>, resolve::Target))>,
    /// The models whose calls are under way, the outermost first.
    callers: Vec<Id>,
    /// The framework of the calls so far, and the one that imports and bare names suggest.
    framework: Option<Framework>,
    suggested: Option<Framework>,
    uses_numpy: bool,
    /// Whether this is a draft, in which what `__init__` makes takes none of the given shapes.
    drafting: bool,
    constructing: bool,
    traces: bool,
    subject: subject::Subject,
}

/// Reads a script into `builder`, and gives its results.
pub(super) fn read(original: &str, source: &Source, builder: &mut Builder) -> Result<Vec<Tensor>> {
    let language = Language::of(source);
    let script = parse(source, language).map_err(|error| match source.text().contains("Layer (type)") {
        true => error.advise("a summary table does not give the layers' settings, so paste the model's code"),
        false => error,
    })?;
    let mut pruned = builder.clone();
    let first = evaluate(original, source, language, &script, builder, false);
    let in_keras = builder.program().framework == Framework::Keras;
    if !first.traces && (first.results.is_ok() || !(in_keras || first.constructing)) {
        return first.results;
    }
    // The given shapes are not for a trace. So a draft is read with at most the input's, and its traces are left out.
    let mut draft = pruned.clone();
    let given = draft.replace_given(&[]);
    draft.replace_given(if in_keras { &[] } else { given.get(..1).unwrap_or_default() });
    let second = evaluate(original, source, language, &script, &mut draft, true);
    if !second.traces {
        return first.results;
    }
    let last = draft.program().nodes.last().map(|node| node.outputs.clone()).unwrap_or_default();
    let kept = graph::prune(draft.program(), &mut pruned, second.results.as_ref().unwrap_or(&last));
    pruned.add_effort(builder.program().effort + draft.program().effort);
    *builder = pruned;
    second.results.and(kept)
}

/// What came of reading a script once.
struct Reading {
    results: Result<Vec<Tensor>>,
    /// Whether some layers only served to find a shape: those of a functional model's first trace, or of a trial run in
    /// `__init__`.
    traces: bool,
    /// Whether it stopped inside `__init__`.
    constructing: bool,
}

fn evaluate(
    original: &str,
    source: &Source,
    language: Language,
    script: &[Statement],
    builder: &mut Builder,
    drafting: bool,
) -> Reading {
    let mut evaluator = Evaluator {
        cx: Context::new(builder),
        source,
        original,
        javascript: language == Language::JavaScript,
        heap: vec![Slot::new(Object::Scope { parent: None, method: None })],
        scope: GLOBALS,
        depth: 0,
        want: Want::Anything,
        printing: false,
        uncertain: None,
        yielded: Vec::new(),
        starred: Vec::new(),
        resolved: Vec::new(),
        callers: Vec::new(),
        framework: None,
        suggested: None,
        uses_numpy: false,
        drafting,
        constructing: false,
        traces: false,
        subject: subject::Subject::default(),
    };
    // A `return` among lines from the middle of a file does not end them.
    let read = script.iter().try_for_each(|statement| evaluator.block(std::slice::from_ref(statement)).map(drop));
    let results = read.and_then(|()| evaluator.results());
    let framework = evaluator.framework.or(evaluator.suggested).unwrap_or(Framework::TensorFlow);
    evaluator.cx.builder.set_framework(framework);
    evaluator.cx.report_effort();
    Reading { results, traces: evaluator.traces, constructing: evaluator.constructing }
}

impl Evaluator<'_, '_> {
    /// Takes a step, one level deeper. The caller comes back up unless it fails.
    fn descend(&mut self, span: Span) -> Result<()> {
        self.depth += 1;
        if self.depth > 3 * limits::NESTING {
            return Err(error!(Limit, "calls and blocks are nested more than {} deep", limits::NESTING).at(span));
        }
        self.cx.spend(1).map_err(|error| error.at(span))
    }

    /// Refuses to change the model in code that may or may not run.
    fn require_certain(&self) -> Result<()> {
        self.uncertain.map_or(Ok(()), |span| Err(depends_on_data(span)))
    }

    /// The user's own words at `span`, cut short for a message.
    fn quote(&self, span: Span) -> String {
        format!("{:.60}", span.text(self.original))
    }
}

fn depends_on_data(span: Span) -> Error {
    error!(Unsupported, "control flow that depends on data or on the machine is not read")
        .advise("keep only the path that you mean, and leave out any training loop")
        .at(span)
}

fn text(text: &str, span: Span) -> Value {
    Kind::Str(text.into()).at(span)
}
