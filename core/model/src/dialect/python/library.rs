//! Calls into the frameworks: finding a function by its name, and handing it to its dialect.

use std::rc::Rc;

use stridelab_base::{Error, Result, error};

use super::builtins::BUILTINS;
use super::call::printed_model;
use super::heap::{Id, Object};
use super::model::CONTAINERS;
use super::{Evaluator, Site, Want, names};
use crate::dialect::binder::{Signature, closest};
use crate::dialect::{Arguments, Function, LIBRARIES, Library, is_among};
use crate::program::Framework;
use crate::syntax::python::{Argument, Passing};
use crate::syntax::{Field, Kind, Scanner, Value};

/// Whether `path` is a layer that a class can be derived from.
pub fn is_layer(path: &str) -> bool {
    find(path).is_some_and(|(_, function)| function.signatures().1.is_some())
}

pub fn libraries() -> impl Iterator<Item = &'static Library> {
    LIBRARIES.iter().copied().flatten()
}

/// The function with this short path, and whose it is.
fn find(path: &str) -> Option<(Framework, &'static Function)> {
    let (module, name) = path.rsplit_once('.')?;
    let mut holders = libraries().filter(|library| is_among(module, library.modules));
    holders.find_map(|library| Some((library.framework, Function::find(library.functions, name)?)))
}

/// The path of `name` in `module`, if there is such a thing.
fn within(module: &str, name: &str) -> Option<Rc<str>> {
    let path = [module, name].join(".");
    (find(&path).is_some() || is_among(&path, CONTAINERS) || names::family(&path).is_some()).then(|| path.into())
}

/// The paths that a bare class name has in PyTorch and in Keras.
fn homes(name: &str) -> (Option<Rc<str>>, Option<Rc<str>>) {
    if !name.starts_with(|first: char| first.is_ascii_uppercase()) && name != "concatenate" {
        return (None, None);
    }
    (within("nn", name), within("layers", name).or_else(|| within("keras", name)))
}

impl<'a> Evaluator<'a, '_> {
    /// The framework that the text seems to be in, going by the first name that only one of them has.
    pub fn suggests(&mut self) -> Option<Framework> {
        if self.framework.or(self.suggested).is_none() {
            let mut scanner = Scanner::new(self.source, &["#"]);
            let mut budget = 0..stridelab_base::limits::NAME_BYTES;
            while self.suggested.is_none() && scanner.peek().is_some() && budget.next().is_some() {
                let word = scanner.word_with("").unwrap_or_else(|| scanner.advance(1));
                self.suggested = match homes(word) {
                    (Some(_), None) => Some(Framework::PyTorch),
                    (None, Some(_)) => Some(Framework::Keras),
                    _ if is_among(word, "input_shape rate axis alpha max_value") => Some(Framework::Keras),
                    (Some(_), Some(_)) if scanner.raw().starts_with("([") => Some(Framework::Keras),
                    _ => names::framework_of(word).filter(|_| scanner.sees(".")),
                };
            }
        }
        names::prevailing(self.framework, self.suggested)
    }

    /// The short path of a library's name, or of a bare name that one of them has.
    pub fn path_of(&self, value: &Value) -> Option<Rc<str>> {
        match &value.kind {
            Kind::Word(path) => Some(path.clone()),
            Kind::Undefined(name) if is_among(name, BUILTINS) || is_among(name, "object Tensor Variable") => {
                Some(name.clone())
            }
            Kind::Undefined(name) => self.starred.iter().rev().find_map(|module| within(module, name)).or_else(|| {
                let in_keras =
                    matches!(self.framework.or(self.suggested), Some(Framework::Keras | Framework::TensorFlow));
                let (torch, keras) = homes(name);
                if in_keras { keras.or(torch) } else { torch.or(keras) }
            }),
            _ => None,
        }
    }

    /// Calls a library's function or a built-in one, with `fields` and then `arguments`.
    pub fn call_named(
        &mut self,
        callee: &Value,
        fields: Vec<Field>,
        arguments: &'a [Argument],
        site: Site,
    ) -> Result<Value> {
        self.cx.spend(20)?;
        let bare = matches!(callee.kind, Kind::Undefined(_));
        let written =
            if let Kind::Word(name) | Kind::Undefined(name) = &callee.kind { name.clone() } else { "".into() };
        if arguments.first().is_some_and(|first| matches!(first.passing, Passing::Printed(..))) {
            let in_sequence =
                is_among(&written, "Sequential nn.Sequential Conv#dNormActivation ConvBNReLU ConvBNActivation");
            self.suggested = Some(Framework::PyTorch);
            return if in_sequence { self.printed(arguments, site.span) } else { Err(printed_model(site.callee)) };
        }
        if bare && !is_among(&written, BUILTINS) {
            self.suggests();
        }
        let mut path = self.path_of(callee).unwrap_or(written);
        let mut found = find(&path);
        // Flax is `nn` by custom too.
        if let Some(flax) = path
            .strip_prefix("nn.")
            .filter(|_| found.is_none() && !is_among(&path, CONTAINERS))
            .and_then(|name| within("flax", name))
        {
            (found, path) = (find(&flax), flax);
        }
        let on_numbers = is_among(&path, "np.prod np.ceil np.floor np.sqrt np.log2");
        if let Some((framework, function)) = found.filter(|_| !on_numbers) {
            let signature = Signature::new(function.signatures().0);
            let mut fields = self.arguments(fields, arguments, Some(&signature))?;
            if bare && framework == Framework::PyTorch {
                fields.iter_mut().for_each(read_as_printed);
            }
            if path.starts_with("np.") {
                self.uses_numpy = true;
            } else {
                self.framework = names::prevailing(self.framework, Some(framework));
            }
            return self.call_library(function, &path, signature, fields, site);
        }
        if is_among(&path, CONTAINERS) || path.ends_with(".__init__") {
            let fields = self.arguments(fields, arguments, None)?;
            return self.container(&path, fields, site);
        }
        let built_in = on_numbers || is_among(&path, BUILTINS);
        let fixed = if built_in { None } else { names::passed_over(&path) };
        if fixed.is_none() && !built_in {
            return Err(unknown(&path, &self.quote(callee.span), bare).at(site.callee));
        }
        let looks = fixed.is_some() || is_among(&path, "print console.log");
        let outer = (self.printing, self.want);
        self.printing |= looks;
        self.want = if looks { Want::Anything } else { self.want };
        let fields = self.arguments(fields, arguments, None)?;
        (self.printing, self.want) = outer;
        fixed.map_or_else(|| self.builtin(&path, fields, site.span), |kind| Ok(kind.at(site.span)))
    }

    /// Binds `fields` as the dialects see them.
    fn bind_fields(
        &mut self,
        name: &str,
        signature: Signature,
        mut fields: Vec<Field>,
        site: Site,
    ) -> Result<Arguments> {
        self.cx.spend(12)?;
        for (position, field) in fields.iter_mut().enumerate() {
            if signature.parameter(field.name.as_deref(), position).is_some_and(|parameter| parameter.tensor) {
                field.value = self.operand(field.value.clone())?;
            }
            field.value = self.export(&field.value)?;
        }
        signature.bind(name, fields, site.span)
    }

    /// Reads a function as one layer, or makes a layer to be called later.
    pub fn call_library(
        &mut self,
        function: &'static Function,
        name: &str,
        signature: Signature,
        fields: Vec<Field>,
        site: Site,
    ) -> Result<Value> {
        let holds = |value: &Value, test: fn(&Value) -> bool| {
            self.listed(value).unwrap_or(std::slice::from_ref(value)).iter().take(16).any(test)
        };
        let is_opaque = |value: &Value| holds(value, |it| it.kind == Kind::Opaque);
        let is_tensor = |value: &Value| matches!(value.kind, Kind::Tensor(_));
        let takes_tensor = |at: usize| signature.parameter(fields[at].name.as_deref(), at).is_some_and(|it| it.tensor);
        if let Some(at) = (0..fields.len()).find(|&at| is_opaque(&fields[at].value) && takes_tensor(at)) {
            // Preparing or scoring data is passed over, but a window can slide over data from anywhere.
            if !name.contains("conv") && !name.contains("pool") && !fields.iter().any(|it| holds(&it.value, is_tensor))
            {
                return Ok(Kind::Opaque.at(site.span));
            } else if at == 0 {
                self.require_first(&fields[0].value)?;
            }
        }
        let settings = self.bind_fields(name, signature, fields, site)?;
        if function.signatures().1.is_some() {
            self.require_certain()?;
            let name = settings.get("name").and_then(Value::as_text).map(names::checked).transpose()?;
            let layer =
                self.allocate(Object::Layer { function, settings: Rc::new(settings), site, weights: Vec::new() });
            self.heap[layer].name = name;
            return Ok(Kind::Object(layer).at(site.span));
        }
        self.cx.open(&settings, site.callee, None);
        self.read(function, &settings)
    }

    fn read(&mut self, function: &Function, arguments: &Arguments) -> Result<Value> {
        let nodes = self.cx.builder.program().nodes.len();
        let result = self.cx.read(function, arguments)?;
        if self.cx.builder.program().nodes.len() > nodes {
            self.require_certain()?;
        }
        let result = self.import(result.kind, result.span);
        self.note_result(&result);
        Ok(result)
    }

    /// Calls a framework's own layer.
    pub fn call_layer(&mut self, layer: Id, fields: Vec<Field>, site: Site) -> Result<Value> {
        let label = self.label(layer);
        let Object::Layer { function, settings, site: made, weights } = &mut self.heap[layer].object else {
            return Ok(Kind::None.at(site.span));
        };
        let (function, settings, made, weights) = (*function, settings.clone(), *made, std::mem::take(weights));
        self.cx.spend(settings.bound.iter().map(|(_, field)| field.value.size()).sum())?;
        let signature = Signature::new(function.signatures().1.unwrap_or_default());
        let mut arguments = settings.called_with(self.bind_fields(&settings.name, signature, fields, site)?);
        // An activation that is a layer or a function of the script's own is called afterwards.
        let activation = arguments.get("activation").filter(|it| matches!(it.kind, Kind::Object(_))).cloned();
        if activation.is_some() {
            arguments.set("activation", Kind::None.at(made.span));
        }
        self.cx.open(&settings, made.callee, label);
        (self.cx.weights, self.cx.printed) = (weights, !made.callee.text(self.original).contains('.'));
        let result = self.read(function, &arguments).map_err(|error| match self.label(layer) {
            // One line of a block's class makes many layers.
            Some(label) if self.callers.len() > 1 => error.advise(format_args!("this is `{label}`")),
            _ => error,
        })?;
        self.cx.printed = false;
        if let Object::Layer { weights, .. } = &mut self.heap[layer].object {
            *weights = std::mem::take(&mut self.cx.weights);
        }
        match activation {
            Some(activation) => self.call(&activation, vec![Field::positional(result)], Site::implied(activation.span)),
            None => Ok(result),
        }
    }
}

/// PyTorch prints strings without their quotes.
fn read_as_printed(field: &mut Field) {
    let Kind::Undefined(word) = &field.value.kind else { return };
    if is_among(
        word,
        "same valid zeros reflect replicate circular nearest linear bilinear bicubic trilinear area none tanh",
    ) {
        field.value.kind = Kind::Word(word.clone());
    } else if &**word == "inplace" && field.name.is_none() {
        (field.name, field.value.kind) = (Some(word.clone()), Kind::Bool(true));
    }
}

/// The name among `functions` that `name` is most likely a slip for.
pub fn nearest(name: &str, functions: &mut dyn Iterator<Item = &'static Function>) -> Option<String> {
    let rank = name.chars().find(|digit| matches!(digit, '1'..='3')).unwrap_or('2').to_string();
    let all: Vec<String> =
        functions.flat_map(|function| function.names.split(' ')).map(|it| it.replace('#', &rank)).collect();
    closest(name, &mut all.iter().map(String::as_str)).map(String::from)
}

fn unknown(path: &str, written: &str, bare: bool) -> Error {
    let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
    let modules = if module.is_empty() { "nn layers F" } else { module };
    let meant = modules.split(' ').filter_map(|module| {
        let held = libraries().filter(|library| is_among(module, library.modules));
        Some((module, nearest(name, &mut held.flat_map(|library| library.functions))?))
    });
    if let Some((owner, _)) = path.split_once('.').filter(|_| bare && !path.starts_with("self.")) {
        return error!(
            Unsupported,
            "`{owner}` is not defined, and `{name}` is not among the tensor methods that are read"
        );
    }
    let refusal = match bare {
        true => error!(Unsupported, "`{path}` is not defined"),
        false => error!(Unsupported, "`{written}` is not among the functions and layers that are read"),
    };
    match meant.min_by_key(|(_, meant)| (meant != name, !meant.eq_ignore_ascii_case(name))) {
        Some((module, meant)) => refusal.advise(format_args!("did you mean `{module}.{meant}`?")),
        None if bare => refusal.advise(format_args!("define `{path}`, or paste the class or function that does")),
        None => refusal,
    }
}
