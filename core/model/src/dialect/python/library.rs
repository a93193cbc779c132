//! Calls into the frameworks: handing a function's arguments to its dialect, and taking its result.

use std::rc::Rc;

use stridelab_base::Result;

use super::call::printed_model;
use super::heap::{Id, Object};
use super::resolve::Target;
use super::{Evaluator, Site, Want, names};
use crate::dialect::binder::Signature;
use crate::dialect::{Arguments, Function, is_among};
use crate::program::Framework;
use crate::syntax::python::{Argument, Passing};
use crate::syntax::{Field, Kind, Value};

impl<'a> Evaluator<'a, '_> {
    /// Calls a library's function or a built-in one, with `fields` and then `arguments`.
    pub fn call_named(
        &mut self,
        callee: &Value,
        fields: Vec<Field>,
        arguments: &'a [Argument],
        site: Site,
    ) -> Result<Value> {
        self.cx.spend(10)?;
        let written =
            if let Kind::Word(name) | Kind::Undefined(name) = &callee.kind { name.clone() } else { "".into() };
        if arguments.first().is_some_and(|first| matches!(first.passing, Passing::Printed(..))) {
            let in_sequence =
                is_among(&written, "Sequential nn.Sequential Conv#dNormActivation ConvBNReLU ConvBNActivation");
            self.suggested = Some(Framework::PyTorch);
            return if in_sequence { self.printed(arguments, site.span) } else { Err(printed_model(site.callee)) };
        }
        let (path, target) = self.resolve(callee, &written)?;
        match target {
            Target::Library(framework, function, signature) => {
                let mut fields = self.arguments(fields, arguments, Some(&signature))?;
                if matches!(callee.kind, Kind::Undefined(_)) && framework == Framework::PyTorch {
                    fields.iter_mut().for_each(read_as_printed);
                }
                if path.starts_with("np.") {
                    self.uses_numpy = true;
                } else {
                    self.framework = names::prevailing(self.framework, Some(framework));
                }
                self.call_library(function, &path, signature, fields, site)
            }
            Target::Container => self.arguments(fields, arguments, None).and_then(|it| self.container(&path, it, site)),
            Target::Builtin if !is_among(&path, "print console.log") => {
                self.arguments(fields, arguments, None).and_then(|fields| self.builtin(&path, fields, site.span))
            }
            Target::Builtin => self.look_at(arguments).map(|()| Kind::None.at(site.span)),
            Target::PassedOver(result) => self.look_at(arguments).map(|()| result.at(site.span)),
        }
    }

    /// Works out arguments that are only printed, plotted or scored.
    fn look_at(&mut self, arguments: &'a [Argument]) -> Result<()> {
        let outer = (std::mem::replace(&mut self.printing, true), std::mem::replace(&mut self.want, Want::Anything));
        self.arguments(Vec::new(), arguments, None)?;
        (self.printing, self.want) = outer;
        Ok(())
    }

    /// Binds `fields` as the dialects see them.
    fn bind_fields(
        &mut self,
        name: &str,
        signature: Signature,
        mut fields: Vec<Field>,
        site: Site,
    ) -> Result<Arguments> {
        self.cx.spend(30)?;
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
