//! A call with its arguments kept apart, so that it can be printed in any grammar or patched into the user's text.

/// How an argument is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Positional,
    Keyword,
    /// It has its default value, and is left out.
    Omitted,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Argument {
    /// The parameter, in the framework's own words.
    pub name: &'static str,
    pub text: String,
    pub form: Form,
}

/// An input of an op in a graph, where even settings are tensors that need a statement of their own.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Input {
    /// The step's input with this index.
    Step(usize),
    /// The same, broadcast to the result's shape.
    Broadcast(usize),
    /// A result of the statement that comes before the op.
    Named(&'static str),
    /// A named constant of whole numbers, and its shape.
    Integers(&'static str, Vec<i64>, Vec<i64>),
    /// A named constant that is one number throughout, and its shape.
    Float(&'static str, f64, Vec<i64>),
}

impl Input {
    pub fn vector(name: &'static str, numbers: Vec<i64>) -> Self {
        let shape = vec![numbers.len() as i64];
        Self::Integers(name, numbers, shape)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Call {
    /// What is called. Without arguments, in Python and JavaScript, it is the whole text.
    pub callee: String,
    pub arguments: Vec<Argument>,
    /// In a graph, the op's inputs, where they are not just the step's.
    pub inputs: Vec<Input>,
    /// An MLIR op's region, or a statement that must come before an ONNX op, with `$r` for the result's name.
    pub extra: String,
    /// Whether it is a layer, which is made first and then called on its input.
    pub layer: bool,
    /// Whether it needs brackets inside another expression. In MLIR, whether one type stands for all.
    pub infix: bool,
    /// Whether it holds only for this size of input.
    pub sized: bool,
}

impl Call {
    pub fn new(callee: impl Into<String>) -> Self {
        Self { callee: callee.into(), ..Self::default() }
    }

    fn push(mut self, name: &'static str, text: String, form: Form) -> Self {
        self.arguments.push(Argument { name, text, form });
        self
    }

    /// The step's first inputs, by position, under these names.
    pub fn tensors(self, names: &[&'static str]) -> Self {
        names.iter().enumerate().fold(self, |call, (index, name)| call.positional(name, format!("${index}")))
    }

    pub fn positional(self, name: &'static str, text: impl ToString) -> Self {
        self.push(name, text.to_string(), Form::Positional)
    }

    pub fn keyword(self, name: &'static str, text: impl ToString) -> Self {
        self.push(name, text.to_string(), Form::Keyword)
    }

    /// A keyword that is left out where it has its `default`.
    pub fn unless(self, name: &'static str, text: impl ToString, default: impl ToString) -> Self {
        let text = text.to_string();
        let form = if text == default.to_string() { Form::Omitted } else { Form::Keyword };
        self.push(name, text, form)
    }

    pub fn reading(self, inputs: Vec<Input>) -> Self {
        Self { inputs, ..self }
    }

    /// The template in Python.
    pub fn python(&self) -> String {
        if self.arguments.is_empty() {
            return self.callee.clone();
        }
        let arguments = [self.listed(Form::Positional, ""), self.listed(Form::Keyword, "=")].concat();
        format!("{}({})", self.callee, arguments.join(", "))
    }

    /// The template in JavaScript, where keywords are the fields of a last argument.
    pub fn javascript(&self) -> String {
        if self.arguments.is_empty() {
            return self.callee.clone();
        }
        let (mut arguments, options) = (self.listed(Form::Positional, ""), self.listed(Form::Keyword, ": "));
        arguments.extend((!options.is_empty()).then(|| format!("{{ {} }}", options.join(", "))));
        format!("{}({})", self.callee, arguments.join(", "))
    }

    /// The arguments of one form, with `between` after each keyword.
    pub fn listed(&self, form: Form, between: &str) -> Vec<String> {
        let text =
            |it: &Argument| if form == Form::Keyword { [it.name, between, &it.text].concat() } else { it.text.clone() };
        self.arguments.iter().filter(|argument| argument.form == form).map(text).collect()
    }
}
