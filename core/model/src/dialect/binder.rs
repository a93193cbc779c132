//! Matches the arguments of a call, or the attributes of an op, to a signature, and refuses what is left over.
//!
//! A signature is a string of parameters with spaces between: `"@input @weight @bias? stride? * ceil_mode? ~name"`.
//!
//! | Form | Meaning |
//! | --- | --- |
//! | `name` | required |
//! | `name?` | optional |
//! | `name\|other` | with another spelling; it is asked for by the first |
//! | `@name` | a tensor, or a list of them: a name that is not defined is an operand here |
//! | `~name` | optional, and known not to affect the arithmetic |
//! | `!name` | the framework has it, but it is not read: only `None` is taken |
//! | `*` | what follows can only be given by name |
//! | `{` | likewise, and they are the members of one last argument, as JavaScript's options are |
//! | `*name`, `*@name` | all remaining positional arguments, as a list |

use std::rc::Rc;

use stridelab_base::{Error, Result, Span, error};

use crate::syntax::{Field, Kind, Value};

/// One parameter of a signature.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// Its spellings, with `|` between.
    spellings: &'static str,
    /// The first of its spellings.
    pub name: &'static str,
    /// Whether it takes tensors.
    pub tensor: bool,
    /// Whether it is passed over.
    pub ignored: bool,
    unread: bool,
    required: bool,
    variadic: bool,
    by_name: bool,
}

/// The parameters of a function or an op, and the place of its options, if it takes them as a dictionary.
#[derive(Clone, Debug)]
pub struct Signature(Vec<Parameter>, Option<usize>);

impl Signature {
    /// Reads a signature, written as the module describes.
    pub fn new(text: &'static str) -> Self {
        let (mut parameters, mut by_name) = (Vec::with_capacity(16), false);
        let mut options = None;
        for word in text.split_ascii_whitespace() {
            if word == "{" {
                (options, by_name) = (Some(parameters.len()), true);
                continue;
            }
            let marks = word.bytes().take_while(|byte| b"*@~!".contains(byte)).count();
            let marked = |mark| word.as_bytes()[..marks].contains(&mark);
            let optional = word.ends_with('?');
            let spellings = &word[marks..word.len() - usize::from(optional)];
            let name = &spellings[..spellings.bytes().take_while(|&byte| byte != b'|').count()];
            let (tensor, ignored, variadic) = (marked(b'@'), marked(b'~'), marked(b'*'));
            if !name.is_empty() {
                let unread = marked(b'!');
                let required = !(optional || ignored || variadic || unread);
                parameters.push(Parameter { spellings, name, tensor, ignored, unread, required, variadic, by_name });
            }
            by_name |= variadic;
        }
        Self(parameters, options)
    }

    /// The parameter that takes the argument called `name`, or else the positional one at `position`.
    pub fn parameter(&self, name: Option<&str>, position: usize) -> Option<&Parameter> {
        self.0.iter().enumerate().find_map(|(index, parameter)| {
            let takes = match name {
                Some(name) if parameter.name.len() == parameter.spellings.len() => parameter.name == name,
                Some(name) => parameter.spellings.split('|').any(|spelling| spelling == name),
                None => !parameter.by_name && (index == position || parameter.variadic),
            };
            takes.then_some(parameter)
        })
    }

    /// Binds `fields` for the function or op called `name`, whose whole call is at `span`.
    pub fn bind(self, name: &str, mut fields: Vec<Field>, span: Span) -> Result<Arguments> {
        if self.1.is_some_and(|place| place + 1 == fields.len())
            && let Some(options) = fields.pop().filter(|it| !it.value.is_none())
        {
            fields.extend_from_slice(options.value.fields()?);
        }
        let mut bound: Vec<(&'static str, Field)> = Vec::with_capacity(fields.len());
        let mut position = 0;
        for mut field in fields {
            let Some(parameter) = self.parameter(field.name.as_deref(), position) else {
                return Err(self.leftover(name, &field).at(field.span));
            };
            if parameter.unread && !field.value.is_none() {
                return Err(error!(Unsupported, "`{name}` is read only without `{}`", parameter.name).at(field.span));
            }
            let gathers = parameter.variadic && field.name.is_none();
            position += usize::from(field.name.is_none());
            match bound.iter_mut().find(|(bound, _)| *bound == parameter.name) {
                Some((_, Field { value: Value { kind: Kind::List(items), span }, span: whole, .. })) if gathers => {
                    (*span, *whole) = (span.to(field.span), whole.to(field.span));
                    items.push(field.value);
                }
                Some(_) => return Err(error!(Invalid, "`{name}` is given `{}` twice", parameter.name).at(field.span)),
                None => {
                    if gathers {
                        field.value = Kind::List(vec![field.value]).at(field.span);
                    }
                    bound.push((parameter.name, field));
                }
            }
        }
        let arguments = Arguments { name: name.into(), span, bound, signature: self };
        match arguments
            .signature
            .0
            .iter()
            .find(|parameter| parameter.required && arguments.field(parameter.name).is_none())
        {
            Some(parameter) => Err(arguments.missing(parameter.name)),
            None => Ok(arguments),
        }
    }

    fn leftover(&self, function: &str, field: &Field) -> Error {
        let Some(name) = &field.name else {
            let most = self.0.iter().filter(|parameter| !parameter.by_name).count();
            return error!(Invalid, "`{function}` takes at most {most} positional arguments");
        };
        let refusal = error!(Invalid, "`{function}` has no argument `{name:.60}`");
        let mut names =
            self.0.iter().filter(|parameter| !parameter.ignored && !parameter.unread).map(|parameter| parameter.name);
        match closest(name, &mut names.clone()) {
            Some(meant) => refusal.advise(format_args!("did you mean `{meant}`?")),
            None => match names.next() {
                Some(first) => {
                    refusal.advise(names.fold(format!("it takes `{first}`"), |all, next| all + ", `" + next + "`"))
                }
                None => refusal,
            },
        }
    }
}

/// The candidate that `name` is most likely a slip for, if any is near enough.
pub fn closest<'a>(name: &str, candidates: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    // In halves of an edit, so that a name which is only longer or shorter ranks between one edit and two.
    let mut best = (2 * (name.len() / 3).max(1) + 2, None);
    for candidate in candidates.filter(|_| name.len() <= 80) {
        // Levenshtein's distance, a row at a time, blind to case.
        let mut row: Vec<usize> = (0..=candidate.len()).collect();
        for (index, letter) in name.bytes().enumerate() {
            let mut diagonal = std::mem::replace(&mut row[0], index + 1);
            for (at, other) in candidate.bytes().enumerate() {
                // Two letters that have changed places make one edit, so the second of them is free.
                let before = |text: &str, at: usize| text.as_bytes().get(at.wrapping_sub(1)).copied();
                let swapped = before(name, index) == Some(other) && before(candidate, at) == Some(letter);
                let replaced = diagonal + usize::from(!letter.eq_ignore_ascii_case(&other) && !swapped);
                diagonal = row[at + 1];
                row[at + 1] = replaced.min(diagonal + 1).min(row[at] + 1);
            }
        }
        let holds = |long: &str, short: &str| short.len() > 2 && (long.starts_with(short) || long.ends_with(short));
        let edits = row[candidate.len()];
        let distance = if holds(name, candidate) || holds(candidate, name) { (2 * edits).min(3) } else { 2 * edits };
        if distance < best.0 && distance < 2 * name.len() {
            best = (distance, Some(candidate));
        }
    }
    best.1
}

/// Arguments that fit their signature. An argument that is `None` counts as left out.
#[derive(Clone, Debug)]
pub struct Arguments {
    /// The function or op, as its dialect spells it: `F.conv2d`.
    pub name: Rc<str>,
    /// The whole call.
    pub span: Span,
    /// Each argument with its parameter's name, in the order written.
    pub bound: Vec<(&'static str, Field)>,
    signature: Signature,
}

impl Arguments {
    /// Binds `fields` to `signature`, for the function or op called `name`, whose whole call is at `span`.
    pub fn bind(name: &str, signature: &'static str, fields: Vec<Field>, span: Span) -> Result<Self> {
        Signature::new(signature).bind(name, fields, span)
    }

    fn field(&self, name: &str) -> Option<&Field> {
        self.bound.iter().find(|(bound, _)| *bound == name).map(|(_, field)| field)
    }

    fn missing(&self, name: &str) -> Error {
        error!(Invalid, "`{}` needs the argument `{name}`", self.name).at(self.span)
    }

    /// The number of spatial axes that the name states, as `conv2d` and `Conv3DTranspose` do.
    pub fn rank(&self) -> Option<usize> {
        let states = |pair: &&[u8]| matches!(pair, [b'1'..=b'3', b'd' | b'D']);
        self.name.as_bytes().windows(2).find(states).map(|pair| usize::from(pair[0] - b'0'))
    }

    /// An argument, if it is given.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.field(name).map(|field| &field.value).filter(|value| !value.is_none())
    }

    /// Whichever of `names` is given, for a function that serves several frameworks.
    pub fn any(&self, names: &[&str]) -> Option<&Value> {
        names.iter().find_map(|name| self.get(name))
    }

    /// The argument for the signature's `index`th tensor parameter, whatever that is called.
    pub fn tensor(&self, index: usize) -> Result<&Value> {
        let parameter = self.signature.0.iter().filter(|parameter| parameter.tensor).nth(index);
        self.value(parameter.map_or("input", |parameter| parameter.name))
    }

    /// Whether the signature has a parameter of this name.
    pub fn takes(&self, name: &str) -> bool {
        self.signature.0.iter().any(|parameter| parameter.name == name)
    }

    /// Whether the signature has a parameter of this name that takes tensors.
    pub fn takes_tensor(&self, name: &str) -> bool {
        self.signature.0.iter().any(|parameter| parameter.tensor && parameter.name == name)
    }

    /// The name without its module: `conv2d`.
    pub fn short_name(&self) -> &str {
        &self.name[self.name.bytes().rposition(|byte| byte == b'.').map_or(0, |dot| dot + 1)..]
    }

    /// A layer's settings, joined by the arguments that it is called with. Those tensors count first.
    #[must_use]
    pub fn called_with(&self, mut call: Self) -> Self {
        call.bound.extend_from_slice(&self.bound);
        call.signature.0.extend_from_slice(&self.signature.0);
        Self { name: self.name.clone(), span: self.span, ..call }
    }

    /// Replaces a setting, as assigning to a layer's attribute does. False if there is no such parameter.
    pub fn set(&mut self, name: &str, value: Value) -> bool {
        let Some(parameter) = self.signature.parameter(Some(name), 0) else { return false };
        self.bound.retain(|(bound, _)| *bound != parameter.name);
        self.bound.push((parameter.name, Field::positional(value)));
        true
    }

    /// An argument that must be given.
    pub fn value(&self, name: &str) -> Result<&Value> {
        self.get(name).ok_or_else(|| self.missing(name))
    }

    /// Where an argument is, or else the whole call.
    pub fn span_of(&self, name: &str) -> Span {
        self.field(name).map_or(self.span, |field| field.span)
    }

    /// Points `error` at an argument.
    pub fn blame(&self, name: &str, error: Error) -> Error {
        error.at(self.span_of(name))
    }

    /// A whole number, or `default`.
    pub fn int(&self, name: &str, default: i64) -> Result<i64> {
        self.get(name).map_or(Ok(default), Value::int)
    }

    /// Any number, or `default`.
    pub fn float(&self, name: &str, default: f64) -> Result<f64> {
        self.get(name).map_or(Ok(default), Value::float)
    }

    /// True or false, or `default`.
    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        self.get(name).map_or(Ok(default), Value::flag)
    }

    /// One of the space-separated `choices`, of which the first is the default.
    pub fn choice(&self, name: &str, choices: &'static str) -> Result<&'static str> {
        self.get(name).map_or(Ok(choices.split(' ').next().unwrap_or_default()), |value| value.choice(choices))
    }

    /// A list of whole numbers that must be given. One number is a list of one.
    pub fn ints(&self, name: &str) -> Result<Vec<i64>> {
        self.value(name)?.ints()
    }

    /// Passes on the `numbers` of the argument `name`, unless one is below `least`.
    pub fn at_least(&self, name: &str, numbers: Vec<i64>, least: i64) -> Result<Vec<i64>> {
        let Some(number) = numbers.iter().find(|&&number| number < least) else { return Ok(numbers) };
        Err(self.blame(name, error!(Invalid, "`{name}` must be at least {least}, but is {number}")))
    }

    /// A whole number for each of `count` axes: a list of that many, one number for all, or `default` for all.
    pub fn per_axis(&self, name: &str, count: usize, default: i64) -> Result<Vec<i64>> {
        self.get(name).map_or_else(|| Ok(vec![default; count]), |value| value.per_axis(count))
    }
}
