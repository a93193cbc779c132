//! Attributes and methods of modules, objects and names that are not defined.

use stridelab_base::{Error, Result, Span, error};

use super::heap::{Family, Id, Object, id};
use super::statement::decorator_name;
use super::{Evaluator, GLOBALS, Site, Want, names, text};
use crate::dialect::binder::closest;
use crate::dialect::context::OPERANDS;
use crate::dialect::is_among;
use crate::program::Framework;
use crate::syntax::python::{Argument, Name, Node};
use crate::syntax::{Field, Kind, Value};

impl<'a> Evaluator<'a, '_> {
    pub fn attribute(&mut self, owner: &Value, name: &Name, span: Span) -> Result<Value> {
        self.find_attribute(owner, name, span)?.ok_or_else(|| self.no_attribute(owner, name).at(span))
    }

    fn no_attribute(&self, owner: &Value, name: &str) -> Error {
        let refusal = error!(Unsupported, "`{}` has no `{name}` that is known here", self.quote(owner.span));
        let Some(owner) = id(owner) else { return refusal };
        let held = self.cx.names.range((owner, "".into())..).map(|(key, _)| key).take_while(|key| key.0 == owner);
        match closest(name, &mut held.map(|key| &*key.1)) {
            Some(meant) => refusal.advise(format_args!("did you mean `{meant}`?")),
            None => refusal,
        }
    }

    pub fn find_attribute(&mut self, owner: &Value, name: &Name, span: Span) -> Result<Option<Value>> {
        self.cx.count(if matches!(owner.kind, Kind::Object(_)) { 1 } else { 12 });
        Ok(Some(match &owner.kind {
            Kind::Opaque => Kind::Opaque.at(span),
            Kind::Word(path) if &**name == "__name__" => text(path.rsplit('.').next().unwrap_or_default(), span),
            Kind::Word(module) => names::constant(names::member(module, name)?).at(span),
            Kind::Undefined(root) => match names::usual_module(root) {
                Some(module) => return self.find_attribute(&Kind::Word(module).at(span), name, span),
                None if is_among(name, super::tensor::ATTRIBUTES) && self.want != Want::Setting => {
                    let tensor = self.operand(owner.clone())?;
                    return self.find_attribute(&tensor, name, span);
                }
                None if self.javascript && name.starts_with("builder") => Kind::Word("builder".into()).at(span),
                None if (&**root, &**name) == ("self", "training") => Kind::Bool(false).at(span),
                None => self.undefined(names::checked(&format!("{root}.{name}"))?).at(span),
            },
            &Kind::Tensor(tensor) => return self.tensor_attribute(tensor, name, span),
            Kind::Object(_) if &**name == "__class__" => self.type_of(owner).at(span),
            &Kind::Object(id) => return self.object_attribute(id, name, span),
            _ => return Ok(None),
        }))
    }

    fn object_attribute(&mut self, owner: Id, name: &Name, span: Span) -> Result<Option<Value>> {
        let value = Kind::Object(owner).at(span);
        let (class, instance) = match &self.heap[owner].object {
            Object::Class { .. } if &**name == "__name__" => {
                return Ok(self.heap[owner].name.as_ref().map(|name| text(name, span)));
            }
            Object::Class { .. } => (Some(owner), None),
            &Object::Super { instance, class } => (self.lineage(Some(class)).nth(1), Some(instance)),
            Object::Dict(_) if self.javascript => {
                return Ok(self.lookup(&value, &text(name, span))?.or(Some(Kind::None.at(span))));
            }
            Object::Dict(_) => return self.lookup(&value, &text(name, span)),
            Object::List { items, .. } => {
                return Ok(match &**name {
                    "length" | "rank" | "ndims" => Some(Kind::Int(items.len() as i64).at(span)),
                    "values" | "indices" if items.len() == 2 => Some(items[usize::from(&**name == "indices")].clone()),
                    _ => None,
                });
            }
            _ if self.get(owner, name).is_some() => return Ok(self.get(owner, name)),
            Object::Instance(instance) => (instance.class, Some(owner)),
            _ => (None, None),
        };
        let Some(found) = self.inherited(class, name) else { return self.model_attribute(&value, name, span) };
        let Some(Object::Function { definition, class: Some(_), .. }) = self.object(&found) else {
            return Ok(Some(found));
        };
        let decorated = |with| definition.decorators.iter().any(|decorator| decorator_name(decorator) == Some(with));
        let receiver = if decorated("classmethod") { class } else { instance.filter(|_| !decorated("staticmethod")) };
        let Some(receiver) = receiver else { return Ok(Some(found)) };
        let first = vec![Field::positional(Kind::Object(receiver).at(span))];
        if decorated("property") {
            return self.call(&found, first, Site::implied(span)).map(Some);
        }
        Ok(Some(self.make(Object::Partial(found, first), span)))
    }

    pub fn set_attribute(&mut self, owner: &Value, name: &Name, value: Value) -> Result<()> {
        match (&owner.kind, self.object(owner)) {
            (Kind::Opaque, _) => {}
            (Kind::Tensor(_), _) if is_among(name, "requires_grad grad") => {}
            (Kind::Undefined(root), _) => {
                let full = names::checked(&format!("{root}.{name}"))?;
                self.christen(&value, name);
                self.define(&full, &value);
                self.set(OPERANDS, &full, value);
            }
            (_, Some(Object::Dict(_))) => self.set_item(owner, text(name, owner.span), value)?,
            (&Kind::Object(layer), Some(Object::Layer { .. })) => self.change_layer(layer, name, value)?,
            (&Kind::Object(id), Some(Object::Instance(_) | Object::Class { .. } | Object::Graph { .. })) => {
                self.hold(id, name, &value)?;
                self.set(id, name, value);
            }
            _ => return Err(error!(Unsupported, "`{name}` cannot be set on {owner}")),
        }
        Ok(())
    }

    /// `owner.name(arguments)`
    pub fn method(&mut self, owner: &Value, name: &Name, arguments: &'a [Argument], site: Site) -> Result<Value> {
        match (&owner.kind, self.object(owner)) {
            (Kind::Tensor(_), _) => return self.tensor_method(owner, name, arguments, site),
            // A line that adds layers to a list which the text leaves out.
            (Kind::Undefined(_), _) if self.scope == GLOBALS && is_among(name, "append extend add_module") => {
                let added =
                    self.arguments(Vec::new(), arguments, None)?.pop().ok_or_else(|| owner.mismatch("a list"))?.value;
                let layers = if &**name == "extend" { added } else { self.list(vec![added], site.span) };
                return if self.holds_layers(&layers) { Ok(layers) } else { Err(owner.mismatch("a list")) };
            }
            (Kind::Undefined(root), _) if names::usual_module(root).is_none() && &**root != "self" => {
                let makes_layer = matches!(arguments, [only] if matches!(only.value.node, Node::Postfix(..)));
                if &**name == "add" && self.suggests().map_or(makes_layer, |framework| framework == Framework::Keras) {
                    self.framework = Some(Framework::Keras);
                    let model = self.new_instance(None, Family::KerasSequential, owner.span)?;
                    self.set(OPERANDS, root, model.clone());
                    self.observe(&model)?;
                    return self.method(&model, name, arguments, site);
                }
                if self.is_tensor_method(name) {
                    let missing = self.want == Want::Setting;
                    let tensor =
                        if missing { return Err(owner.mismatch("a tensor")) } else { self.operand(owner.clone())? };
                    return self.tensor_method(&tensor, name, arguments, site);
                }
            }
            (Kind::Str(_), _) | (_, Some(Object::List { .. } | Object::Dict(_))) => {
                let fields = self.arguments(Vec::new(), arguments, None)?;
                return self.collection_method(owner, name, &fields, site.span);
            }
            _ => {}
        }
        match self.find_attribute(owner, name, site.callee)? {
            Some(callee) => self.call_written(&callee.kind.at(site.callee), arguments, site),
            None => match self.model_method(owner, name, arguments, site)? {
                Some(result) => Ok(result),
                None => Err(self.no_attribute(owner, name).at(site.callee)),
            },
        }
    }
}
