//! Finds what a name that the text does not define stands for, or what it may be a slip for.

use std::rc::Rc;

use stridelab_base::{Error, Result, error};

use super::builtins::BUILTINS;
use super::model::CONTAINERS;
use super::{Evaluator, names};
use crate::dialect::binder::{Signature, closest};
use crate::dialect::readers::libraries;
use crate::dialect::{Function, is_among};
use crate::program::Framework;
use crate::syntax::{Kind, Scanner, Value};

/// What a call of a name comes to.
#[derive(Clone)]
pub enum Target {
    /// A dialect's function or layer, with the signature that the call is bound to.
    Library(Framework, &'static Function, Signature),
    /// What holds or wraps layers.
    Container,
    Builtin,
    /// What plays no part in the arithmetic, and gives this.
    PassedOver(Kind),
}

/// How many names are remembered. A model calls a few, over and over.
const REMEMBERED: usize = 32;

/// How many tokens are looked at to tell the framework of bare names.
const LOOKED_AT: usize = 256;

/// Whether `path` is a layer that a class can be derived from.
pub fn is_layer(path: &str) -> bool {
    find(path).is_some_and(|(_, function)| function.signatures().1.is_some())
}

/// The function with this short path, and whose it is.
fn find(path: &str) -> Option<(Framework, &'static Function)> {
    let (module, name) = path.rsplit_once('.')?;
    libraries(module).find_map(|library| Some((library.framework, Function::find(library.functions, name)?)))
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

impl Evaluator<'_, '_> {
    /// The framework that the text seems to be in, going by the first name that only one of them has.
    pub fn suggests(&mut self) -> Option<Framework> {
        if self.framework.or(self.suggested).is_none() {
            let mut scanner = Scanner::new(self.source, &["#"]);
            let mut budget = 0..LOOKED_AT;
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
        self.cx.count(if matches!(value.kind, Kind::Undefined(_)) { 100 * (1 + self.starred.len()) } else { 0 });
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

    /// The short path of a name that is called, and what it stands for.
    pub fn resolve(&mut self, callee: &Value, written: &Rc<str>) -> Result<(Rc<str>, Target)> {
        if let Some((_, resolved)) = self.resolved.iter().find(|(name, _)| *name == callee.kind) {
            return Ok(resolved.clone());
        }
        self.cx.spend(100)?;
        let bare = matches!(callee.kind, Kind::Undefined(_));
        if bare && !is_among(written, BUILTINS) {
            self.suggests();
        }
        let mut path = self.path_of(callee).unwrap_or_else(|| written.clone());
        // Flax is `nn` by custom too.
        if let Some(name) = path.strip_prefix("nn.").filter(|_| find(&path).is_none() && !is_among(&path, CONTAINERS)) {
            path = within("flax", name).unwrap_or(path);
        }
        let on_numbers = is_among(&path, "np.prod np.ceil np.floor np.sqrt np.log2");
        let target = match find(&path).filter(|_| !on_numbers) {
            Some((framework, function)) => {
                Target::Library(framework, function, Signature::new(function.signatures().0))
            }
            None if is_among(&path, CONTAINERS) || path.ends_with(".__init__") => Target::Container,
            None if on_numbers || is_among(&path, BUILTINS) => Target::Builtin,
            None => match names::passed_over(&path) {
                Some(result) => Target::PassedOver(result),
                None => return Err(unknown(&path, &self.quote(callee.span), bare).at(callee.span)),
            },
        };
        if self.resolved.len() < REMEMBERED {
            self.resolved.push((callee.kind.clone(), (path.clone(), target.clone())));
        }
        Ok((path, target))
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
        let held = libraries(module);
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
