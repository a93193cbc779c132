//! What layers and models inherit from their frameworks: settings as attributes, `add`, `eval`, `compile` and so on.

use std::rc::Rc;

use stridelab_base::{Result, Span, bail, ensure, error};

use super::heap::{Family, Id, Object, id};
use super::{Evaluator, Site, Want, names, text};
use crate::dialect::{common, is_among, pytorch};
use crate::program::Role;
use crate::syntax::python::{Argument, Name};
use crate::syntax::{Field, Kind, Value};

/// Methods that give the model back as it was, as far as inference goes.
const UNCHANGING: &str = "to cuda cpu eval train float requires_grad_ apply zero_grad share_memory";

/// Methods that train, describe, save or load a model.
const PASSED_OVER: &str = "compile summary fit fit_generator evaluate save save_weights load_weights get_weights set_weights \
    count_params get_config parameters named_parameters buffers state_dict load_state_dict register_forward_hook \
    reset_parameters save_hyperparameters tabulate";

impl<'a> Evaluator<'a, '_> {
    pub fn model_attribute(&mut self, model: &Value, name: &Name, span: Span) -> Result<Option<Value>> {
        if let Some(base) = self.base_of(model) {
            return self.model_attribute(&base, name, span);
        }
        let kind = match (self.object(model), &**name) {
            _ if !self.is_model(model) => return Ok(None),
            (_, "training") => Kind::Bool(false),
            (Some(Object::Graph { outputs, .. }), "output" | "outputs") => outputs.kind.clone(),
            (Some(Object::Graph { inputs, .. }), "input" | "inputs") if inputs.len() == 1 => Kind::Tensor(inputs[0]),
            (Some(Object::Layer { settings, .. }), "weight" | "bias") if settings.name.starts_with("nn.") => {
                return self.weight_of(model, &**name == "bias", span).map(Some);
            }
            (Some(Object::Layer { settings, .. }), _) if settings.takes(name) => pytorch::setting(settings, name),
            (_, name)
                if is_among(name, "weight bias kernel weights trainable_weights trainable_variables layers name") =>
            {
                Kind::Opaque
            }
            (_, name) if is_among(name, "output_shape input_shape running_mean running_var trainable history") => {
                Kind::Opaque
            }
            _ => return Ok(None),
        };
        Ok(Some(self.import(kind, span)))
    }

    /// A PyTorch layer's `weight` or `bias`. It is a tensor only where it is computed with, and not just initialised.
    fn weight_of(&mut self, layer: &Value, bias: bool, span: Span) -> Result<Value> {
        let (computes, label) =
            (self.want == Want::Tensor || !self.callers.is_empty(), id(layer).and_then(|id| self.label(id)));
        let Some(Object::Layer { settings, weights, .. }) = id(layer).map(|id| &mut self.heap[id].object) else {
            return Ok(Kind::Opaque.at(span));
        };
        if bias && settings.takes("bias") && !pytorch::has_bias(settings)? {
            return Ok(Kind::None.at(span));
        }
        let Some(shape) = pytorch::weight_shape(settings, bias)?.filter(|_| computes && !self.printing) else {
            return Ok(Kind::Opaque.at(span));
        };
        self.cx.open(settings, span, label);
        std::mem::swap(weights, &mut self.cx.weights);
        let weight = self.cx.weight(if bias { "bias" } else { "weight" }, shape);
        std::mem::swap(weights, &mut self.cx.weights);
        Ok(Kind::Tensor(weight?).at(span))
    }

    /// Assigns to an attribute of a framework's own layer, which changes a setting or a weight.
    pub fn change_layer(&mut self, layer: Id, name: &str, value: Value) -> Result<()> {
        if is_among(name, "trainable requires_grad") {
            return Ok(());
        }
        let value = self.export(&value)?;
        let is_weight = matches!(value.kind, Kind::Tensor(_) | Kind::Undefined(_) | Kind::Opaque);
        let weight =
            ["weight", "bias", "running_mean", "running_var"].into_iter().find(|&weight| weight == name && is_weight);
        if weight.is_none() || value.kind != Kind::Opaque {
            self.require_certain()?;
        }
        let Object::Layer { settings, weights, .. } = &mut self.heap[layer].object else { return Ok(()) };
        if let Some(weight) = weight {
            weights.retain(|(held, _)| *held != weight);
            weights.extend(if let Kind::Tensor(tensor) = value.kind { Some((weight, tensor)) } else { None });
            return Ok(());
        }
        let value = if name == "bias" && value.is_none() { Kind::Bool(false).at(value.span) } else { value };
        self.cx.spend(settings.bound.iter().map(|(_, field)| field.value.size()).sum())?;
        ensure!(Rc::make_mut(settings).set(name, value), Unsupported, "`{}` has no setting `{name}`", settings.name);
        Ok(())
    }

    /// Calls a method that a model inherits from its framework, if there is one called `name`.
    pub fn model_method(
        &mut self,
        owner: &Value,
        name: &str,
        arguments: &'a [Argument],
        site: Site,
    ) -> Result<Option<Value>> {
        let (model, inherited) = match self.object(owner) {
            Some(&Object::Super { instance, .. }) => (Kind::Object(instance).at(owner.span), true),
            Some(Object::Class { .. }) | None => return Ok(None),
            _ => (owner.clone(), false),
        };
        let (Some(id), span) = (id(&model).filter(|_| inherited || self.is_model(&model)), site.span) else {
            return Ok(None);
        };
        let family = self.instance(id).map(|instance| instance.family);
        let in_jax = family == Some(Family::Flax) || self.framework == Some(crate::program::Framework::Jax);
        if is_among(name, PASSED_OVER) || (inherited && name == "build") {
            return Ok(Some(Kind::Opaque.at(span)));
        } else if is_among(name, UNCHANGING) && !(in_jax && name == "apply") {
            return Ok(Some(model));
        }
        let outer = std::mem::replace(&mut self.want, Want::Anything);
        let mut fields = self.arguments(Vec::new(), arguments, None)?;
        self.want = outer;
        let is_sequence = self.sequence_of(&model).is_some();
        let none = Kind::None.at(span);
        Ok(Some(match (name, &fields[..]) {
            ("__init__", _) => self.initialise(&model, fields, site).map(|()| none)?,
            ("forward" | "call", _) if inherited => self.call_inherited(&model, fields, site)?,
            ("predict", _)
                if self.subject.result.is_some() || fields.iter().any(|it| it.value.kind == Kind::Opaque) =>
            {
                Kind::Opaque.at(span)
            }
            ("predict", [input, ..]) => self.call(&model, vec![Field::positional(input.value.clone())], site)?,
            ("forward" | "call" | "__call__", _) if !inherited => self.call(&model, fields, site)?,
            // Flax's weights are operands here, so `init` only says what input the model is for.
            ("init", [_, input, ..]) if in_jax => {
                self.instance(id).into_iter().for_each(|instance| instance.input = Some(input.value.clone()));
                Kind::Opaque.at(span)
            }
            ("apply", [_, ..]) => self.call(&model, fields.split_off(1), site)?,
            ("add", [layer]) if is_sequence => self.add_layer(&model, None, layer.value.clone()).map(|()| none)?,
            ("append" | "extend", _) if is_sequence => {
                self.collection_method(&model, name, &fields, span).map(|_| model)?
            }
            ("add_module" | "register_module" | "register_buffer" | "register_parameter", [key, value, ..]) => {
                self.set_attribute(&model, &names::checked(key.value.text()?)?, value.value.clone()).map(|()| none)?
            }
            ("build", [shape]) => {
                let shape = self.export(&shape.value)?;
                let input = self.stated(shape.extents()?, shape.span);
                if family.is_some() {
                    self.instance(id).into_iter().for_each(|instance| instance.input = Some(input.clone()));
                } else {
                    self.change_layer(id, "batch_input_shape", shape)?;
                }
                none
            }
            ("compute_output_shape", [shape]) => {
                let shape = self.export(&shape.value)?;
                let input = self.stated(shape.extents()?, shape.span);
                let output = self.call(&model, vec![Field::positional(input)], site)?;
                self.attribute(&output, &"shape".into(), span)?
            }
            ("add_weight", _) => {
                let fields = self.export_fields(fields)?;
                let signature = "shape? ~initializer dtype? ~trainable ~regularizer ~constraint ~name";
                let arguments = self.bind_plainly(name, signature, fields, site)?;
                let label = arguments.get("name").and_then(Value::as_text).unwrap_or("weight");
                let (element, shape) = (common::dtype(&arguments)?, common::stated_shape(&arguments)?);
                self.cx.builder.operand(&*names::checked(label)?, Role::Parameter, element, Some(shape), span)?.into()
            }
            ("children" | "named_children" | "modules" | "named_modules", []) => {
                let mut found = Vec::new();
                self.gather_modules("", &model, if name.ends_with("modules") { usize::MAX } else { 1 }, &mut found)?;
                let found = found.into_iter().skip(usize::from(name.ends_with("children")));
                let entry = |(key, layer): (String, Value)| vec![text(&key, span), layer];
                let mut items = Vec::new();
                for mut entry in found.map(entry) {
                    items.push(if name.starts_with("named") { self.tuple(entry, span) } else { entry.remove(1) });
                }
                self.list(items, span)
            }
            _ => return Ok(None),
        }))
    }

    /// A model and its parts, down to `levels` below it.
    fn gather_modules(
        &mut self,
        name: &str,
        value: &Value,
        levels: usize,
        found: &mut Vec<(String, Value)>,
    ) -> Result<()> {
        let Some(id) = id(value) else { return Ok(()) };
        self.descend(value.span)?;
        let parts = self.instance(id).map(|instance| instance.children.clone()).unwrap_or_else(|| self.parts(id));
        self.cx.spend(parts.len() + name.len())?;
        if self.is_model(value) {
            found.push((name.into(), value.clone()));
        }
        if let Some(levels) = levels.checked_sub(self.is_model(value).into()) {
            for (key, part) in parts {
                let name = if name.is_empty() { String::from(&*key) } else { format!("{name}.{key}") };
                self.gather_modules(&name, &part, levels, found)?;
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// Calls a functional Keras model, whose layers are already in the program.
    pub fn call_graph(&mut self, model: Id, fields: Vec<Field>, site: Site) -> Result<Value> {
        let given = self.bind_plainly("Model", "inputs ~training ~mask", fields, site)?.value("inputs")?.clone();
        let given = self.tensors_in(&given)?;
        let Object::Graph { inputs, outputs } = &self.heap[model].object else { bail!(Internal, "this is no model") };
        let (inputs, outputs) = (inputs.clone(), outputs.clone());
        ensure!(given.len() == inputs.len(), Invalid, "the model takes {} inputs, not {}", inputs.len(), given.len());
        for (&given, &input) in given.iter().zip(&inputs) {
            let [stated, actual] = [input, given].map(|it| self.cx.builder.shape(it).unwrap_or_default().to_vec());
            let (takes, is) = (crate::program::Shown(&stated), crate::program::Shown(&actual));
            let refusal = |_| error!(Invalid, "the model takes {takes}, but its input is {is}").at(site.span);
            self.cx.builder.declare(given, Some(&stated)).map_err(refusal)?;
        }
        let old = self.tensors_in(&outputs)?;
        self.cx.spend(self.cx.builder.program().value_count() / 4)?;
        let new = super::graph::repeat(self.cx.builder, inputs.into_iter().zip(given).collect(), &old)?;
        self.traces = true;
        let mut new: Vec<Value> = new.into_iter().map(|tensor| Kind::Tensor(tensor).at(site.span)).collect();
        Ok(if id(&outputs).is_none() && new.len() == 1 { new.remove(0) } else { self.list(new, site.span) })
    }
}
