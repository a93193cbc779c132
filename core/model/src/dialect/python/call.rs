//! Calls: their arguments, and the functions and classes that the text defines.

use stridelab_base::{Result, Span, ensure, error, limits};

use super::heap::{Family, Id, Instance, Object, id};
use super::statement::Flow;
use super::{Evaluator, Site, Want, text};
use crate::dialect::binder::{Signature, closest};
use crate::dialect::is_among;
use crate::syntax::python::{Argument, Definition, Name, Node, Passing};
use crate::syntax::{Field, Kind, Value};

impl<'a> Evaluator<'a, '_> {
    /// Works out arguments that follow `fields`. A `signature` says which of them are tensors.
    pub fn arguments(
        &mut self,
        mut fields: Vec<Field>,
        arguments: &'a [Argument],
        signature: Option<&Signature>,
    ) -> Result<Vec<Field>> {
        let outer = self.want;
        for Argument { passing, value, span } in arguments {
            let name = if let Passing::Keyword(name) = passing { Some(name.clone()) } else { None };
            if let Some(signature) = signature {
                let parameter = signature.parameter(name.as_deref(), fields.len());
                self.want =
                    if parameter.is_some_and(|parameter| parameter.tensor) { Want::Tensor } else { Want::Setting };
            } else if outer == Want::Tensor {
                self.want = Want::Anything;
            }
            match (passing, &value.node) {
                (Passing::Printed(..), _) => return Err(printed_model(*span)),
                (Passing::Keywords, _) => {
                    let entries = self.evaluate(value)?;
                    for (key, value) in self.entries(&entries)? {
                        fields.push(Field { name: Some(super::names::checked(key.text()?)?), value, span: *span });
                    }
                }
                (_, Node::Starred(items)) => {
                    let items = self.evaluate(items)?;
                    fields.extend(self.items(&items)?.into_iter().map(|item| Field::positional(item.kind.at(*span))));
                }
                // What these are made from makes no difference, so it need not be defined.
                (Passing::Keyword(keyword), _)
                    if signature.is_some()
                        && ["_initializer", "_regularizer", "_constraint", "_init"]
                            .iter()
                            .any(|end| keyword.ends_with(end)) =>
                {
                    fields.push(Field { name, value: Kind::Opaque.at(value.span), span: *span });
                }
                _ => {
                    let value = self.evaluate(value)?;
                    fields.push(Field { name, value: self.as_wanted(value)?, span: *span });
                }
            }
        }
        self.want = outer;
        Ok(fields)
    }

    /// A call as the text writes it.
    pub fn call_written(&mut self, callee: &Value, arguments: &'a [Argument], site: Site) -> Result<Value> {
        if matches!(callee.kind, Kind::Word(_) | Kind::Undefined(_)) {
            return self.call_named(callee, Vec::new(), arguments, site);
        }
        // What `print(model)` gave, pasted under the model's own class.
        let is_printed = arguments.first().is_some_and(|first| matches!(first.passing, Passing::Printed(..)));
        if is_printed && matches!(self.object(callee), Some(Object::Class { .. })) {
            return Ok(Kind::None.at(site.span));
        }
        let tensors = self.is_model(callee).then(|| Signature::new("*@inputs"));
        let fields = self.arguments(Vec::new(), arguments, tensors.as_ref())?;
        self.call(callee, fields, site)
    }

    pub fn call(&mut self, callee: &Value, fields: Vec<Field>, site: Site) -> Result<Value> {
        self.descend(site.span)?;
        self.cx.spend(4 + fields.len())?;
        let result = match (&callee.kind, id(callee).zip(self.object(callee))) {
            (Kind::Opaque, _) => Ok(Kind::Opaque.at(site.span)),
            (Kind::Word(_) | Kind::Undefined(_), _) => self.call_named(callee, fields, &[], site),
            (_, Some((function, Object::Function { .. }))) => self.call_function(function, fields, site.span),
            (_, Some((class, Object::Class { .. }))) => self.construct(class, fields, site),
            (_, Some((_, Object::Partial(callee, first)))) => {
                let kept =
                    first.iter().filter(|held| held.name.is_none() || fields.iter().all(|it| it.name != held.name));
                let (callee, all) = (callee.clone(), kept.chain(&fields).cloned().collect());
                self.cx.spend(first.len().saturating_mul(fields.len()))?;
                self.call(&callee, all, site)
            }
            (_, Some((model, Object::Layer { .. } | Object::Instance(_) | Object::Graph { .. }))) => {
                self.call_model(model, fields, site)
            }
            _ => Err(error!(Invalid, "{} cannot be called", self.export(callee)?).at(callee.span)),
        }?;
        self.depth -= 1;
        self.note_result(&result);
        Ok(result)
    }

    fn call_function(&mut self, function: Id, fields: Vec<Field>, span: Span) -> Result<Value> {
        let Object::Function { definition, scope, class, defaults } = &self.heap[function].object else {
            return Ok(Kind::None.at(span));
        };
        let (definition, defaults): (&'a Definition, _) = (definition, defaults.clone());
        let method = class.zip(fields.first().map(|first| first.value.clone()));
        let scope = self.allocate(Object::Scope { parent: Some(*scope), method });
        self.heap[function].used = true;
        self.bind_parameters(scope, definition, defaults, fields, span)?;
        let outer = (self.scope, self.want, self.printing);
        (self.scope, self.want, self.printing) = (scope, Want::Anything, false);
        let flow = self.block(&definition.body)?;
        (self.scope, self.want, self.printing) = outer;
        Ok(if let Flow::Return(value) = flow { value } else { Kind::None.at(span) })
    }

    fn bind_parameters(
        &mut self,
        scope: Id,
        definition: &Definition,
        mut values: Vec<Option<Value>>,
        fields: Vec<Field>,
        span: Span,
    ) -> Result<()> {
        let (function, parameters) = (&definition.name, &definition.parameters);
        self.cx.spend(parameters.len().saturating_mul(6 + fields.len() / 4))?;
        let places = parameters.iter().take_while(|parameter| parameter.stars == 0).count();
        let takes = |stars| parameters.iter().any(|parameter| parameter.stars == stars && !parameter.name.is_empty());
        let (mut given, mut position) = (vec![false; parameters.len()], 0);
        let (mut others, mut keywords) = (Vec::new(), Vec::new());
        for Field { name, value, span } in fields {
            let at = match &name {
                Some(name) => parameters.iter().position(|parameter| parameter.stars == 0 && parameter.name == *name),
                None => Some(position).filter(|&position| position < places),
            };
            position += usize::from(name.is_none());
            match (at, name) {
                (Some(at), _) if given[at] => {
                    return Err(error!(Invalid, "`{function}` is given `{}` twice", parameters[at].name).at(span));
                }
                (Some(at), _) => (values[at], given[at]) = (Some(value), true),
                (None, None) if takes(1) || self.javascript => others.push(value),
                (None, Some(name)) if takes(2) => keywords.push((text(&name, span), value)),
                // Keras passes `training` on only to a `call` that takes it.
                (None, Some(name)) if &**function == "call" && is_among(&name, "training mask") => {}
                (None, None) => {
                    return Err(error!(Invalid, "`{function}` takes at most {places} positional arguments").at(span));
                }
                (None, Some(name)) => {
                    let refusal = error!(Invalid, "`{function}` has no argument `{name}`").at(span);
                    return Err(match closest(&name, &mut parameters.iter().map(|parameter| &*parameter.name)) {
                        Some(meant) => refusal.advise(format_args!("did you mean `{meant}`?")),
                        None => refusal,
                    });
                }
            }
        }
        for (parameter, value) in parameters.iter().zip(values) {
            let value = match (parameter.stars, value) {
                (1, _) => self.tuple(std::mem::take(&mut others), span),
                (2, _) => self.make(Object::Dict(std::mem::take(&mut keywords)), span),
                (_, Some(value)) => value,
                _ if self.javascript => Kind::None.at(span),
                _ => return Err(error!(Invalid, "`{function}` needs the argument `{}`", parameter.name).at(span)),
            };
            self.cx.names.insert((scope, parameter.name.clone()), value);
        }
        Ok(())
    }

    /// A class, then each that it comes from.
    pub fn lineage(&self, class: Option<Id>) -> impl Iterator<Item = Id> {
        let base = |&class: &Id| if let Object::Class { base, .. } = self.heap[class].object { base } else { None };
        std::iter::successors(class, base).take(limits::NESTING)
    }

    /// What a class or one of its bases defines under `name`.
    pub fn inherited(&self, class: Option<Id>, name: &str) -> Option<Value> {
        let name: Name = name.into();
        self.lineage(class).find_map(|class| self.get(class, &name))
    }

    pub fn new_instance(&mut self, class: Option<Id>, family: Family, span: Span) -> Result<Value> {
        if family != Family::Plain {
            self.require_certain()?;
        }
        Ok(self.make(
            Object::Instance(Instance { class, family, children: Vec::new(), base: None, input: None, built: false }),
            span,
        ))
    }

    fn construct(&mut self, class: Id, mut fields: Vec<Field>, site: Site) -> Result<Value> {
        self.heap[class].used = true;
        let Object::Class { family, fields: declared, .. } = &self.heap[class].object else {
            return Ok(Kind::None.at(site.span));
        };
        let (family, declared) = (*family, declared.clone());
        let instance = self.new_instance(Some(class), family, site.span)?;
        if let Some(initialiser) = self.inherited(Some(class), "__init__") {
            fields.insert(0, Field::positional(instance.clone()));
            let outer =
                (std::mem::replace(&mut self.constructing, true), self.subject.result.clone(), self.subject.has_layers);
            let withheld = self.drafting.then(|| self.cx.builder.replace_given(&[]));
            self.call(&initialiser, fields, site)?;
            withheld.into_iter().for_each(|given| _ = self.cx.builder.replace_given(given));
            (self.constructing, self.subject.result, self.subject.has_layers) = outer;
            self.subject.settled = self.cx.builder.program().nodes.len() * usize::from(self.subject.result.is_none());
        } else if matches!(family, Family::Flax | Family::Plain) {
            self.cx.spend(declared.len().saturating_mul(1 + fields.len()))?;
            for (at, Field { name, value, span }) in fields.into_iter().enumerate() {
                let name =
                    name.or(declared.get(at).cloned()).filter(|name| declared.contains(name) || &**name == "name");
                let name = name.ok_or_else(|| error!(Invalid, "the class has no field for this argument").at(span))?;
                self.set_attribute(&instance, &name, value)?;
            }
        } else {
            self.initialise(&instance, fields, site)?;
        }
        Ok(instance)
    }

    /// `super()`
    pub fn above(&mut self, span: Span) -> Value {
        let method = std::iter::successors(Some(self.scope), |&scope| self.enclosing(scope)).find_map(|scope| {
            let Object::Scope { method: Some((class, instance)), .. } = &self.heap[scope].object else { return None };
            Some(Object::Super { instance: id(instance)?, class: *class })
        });
        method.map_or(Kind::Opaque.at(span), |above| self.make(above, span))
    }

    /// The layers of a printed `Sequential`, with their labels.
    pub fn printed(&mut self, arguments: &'a [Argument], span: Span) -> Result<Value> {
        let model = self.new_instance(None, Family::TorchSequential, span)?;
        for argument in arguments {
            let label =
                if let Passing::Printed(label, copies) = &argument.passing { Some((label, *copies)) } else { None };
            ensure!(
                label.is_none_or(|(_, copies)| copies == 1),
                Unsupported,
                "only a `ModuleList` prints its layers as repeats"
            );
            let layer = self.evaluate(&argument.value)?;
            self.add_layer(&model, label.map(|(label, _)| label.clone()), layer)?;
        }
        Ok(model)
    }
}

pub fn printed_model(span: Span) -> stridelab_base::Error {
    error!(Unsupported, "a printed model that is not `Sequential` does not say how its layers connect")
        .advise("paste its class, with `forward`")
        .at(span)
}
