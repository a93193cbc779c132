//! Decides what a text is about.
//!
//! It is the last tensor that the text computes. If it calls no layer, it is the model that it makes, or else the class
//! or function that it defines, applied to the tensor that it sets up or to an operand.

use stridelab_base::{Result, Span, error};

use super::heap::{Family, Id, Object, Slot, id};
use super::{Evaluator, GLOBALS, Site};
use crate::dialect::Tensor;
use crate::dialect::context::OPERANDS;
use crate::program::{Framework, Op};
use crate::syntax::python::Name;
use crate::syntax::{Field, Kind, Value};

#[derive(Default)]
pub struct Subject {
    /// The last tensor that was computed, or the last list of them.
    pub result: Option<Value>,
    /// Whether any layer or model has been called.
    pub has_layers: bool,
    /// How many of the first nodes were made while a model was constructed.
    pub settled: usize,
    /// The tensors and Keras inputs that top-level statements gave.
    samples: Vec<Value>,
    /// The models, and lists of layers, that top-level statements gave.
    models: Vec<Value>,
    /// The classes and functions of the top level.
    definitions: Vec<Value>,
}

impl Evaluator<'_, '_> {
    /// The first item of a list or a dictionary, or else the value itself.
    fn leading<'v>(&'v self, value: &'v Value) -> &'v Value {
        match self.object(value) {
            Some(Object::List { items, .. }) => items.first(),
            Some(Object::Dict(entries)) => entries.first().map(|(_, first)| first),
            _ => None,
        }
        .unwrap_or(value)
    }

    /// Takes `value` as the result so far, if an op has made it.
    pub fn note_result(&mut self, value: &Value) {
        let program = self.cx.builder.program();
        let producer =
            |value| if let Kind::Tensor(tensor) = self.leading(value).kind { program.producer(tensor) } else { None };
        let Some(node) = producer(value) else { return };
        // Shaping a target for a loss does not displace a model's output.
        let reshapes_operand =
            node.op.rearranges() && node.inputs.iter().all(|&input| program.producer(input).is_none());
        let has_output = self.subject.result.as_ref().and_then(producer).is_some_and(|held| !held.op.rearranges());
        if !(reshapes_operand && has_output && self.subject.has_layers && self.callers.is_empty()) {
            self.subject.result = Some(value.clone());
        }
    }

    /// The layer of a `("name", layer)` pair, or else the item itself.
    fn unnamed(&self, item: &Value) -> Value {
        match self.listed(item) {
            Some([Value { kind: Kind::Str(_), .. }, layer]) => layer.clone(),
            _ => item.clone(),
        }
    }

    /// Whether a value is a list that starts as the layers of a `Sequential` do.
    pub fn holds_layers(&self, value: &Value) -> bool {
        self.listed(value).and_then(<[_]>::first).is_some_and(|first| self.is_layer_or_input(&self.unnamed(first)))
    }

    fn is_layer_or_input(&self, value: &Value) -> bool {
        self.is_model(value) || matches!(self.object(value), Some(Object::Input { .. }))
    }

    /// Whether a value is a line with a comma that follows such lines of layers, whatever it holds.
    fn goes_on(&self, value: &Value) -> bool {
        let is_line = |value: &Value| self.quote(Span::new(value.span.end.saturating_sub(1), value.span.end)) == ",";
        is_line(value) && self.subject.models.last().is_some_and(is_line)
    }

    /// Sees the value of a statement.
    pub fn observe(&mut self, value: &Value) -> Result<()> {
        if self.scope != GLOBALS {
            return Ok(());
        }
        let value = &self.unnamed(value);
        self.note_result(value);
        if matches!(value.kind, Kind::Tensor(_)) || matches!(self.object(value), Some(Object::Input { .. })) {
            self.subject.samples.push(value.clone());
        } else if self.is_model(value) || self.holds_layers(value) || self.goes_on(value) {
            self.subject.models.push(value.clone());
        }
        Ok(())
    }

    /// Sees a top-level name get its value. What it held before is no longer the subject.
    pub fn define(&mut self, name: &Name, value: &Value) {
        if let Some(old) = self.get(GLOBALS, name).or_else(|| self.get(OPERANDS, name)).as_ref().and_then(id)
            && Some(old) != id(value)
        {
            self.heap[old].used = true;
        }
        match self.object(value) {
            Some(Object::Class { family: Family::Plain, .. }) => {}
            Some(Object::Class { .. } | Object::Function { .. }) => self.subject.definitions.push(value.clone()),
            Some(Object::List { items, .. }) if items.is_empty() => self.subject.models.push(value.clone()),
            _ => {}
        }
    }

    /// Every tensor in a value, in order.
    pub fn tensors_in(&mut self, value: &Value) -> Result<Vec<Tensor>> {
        let (mut tensors, mut waiting) = (Vec::new(), vec![self.export(value)?]);
        while let Some(value) = waiting.pop() {
            match value.kind {
                Kind::List(items) => waiting.extend(items.into_iter().rev()),
                Kind::Dict(fields) => waiting.extend(fields.into_iter().rev().map(|field| field.value)),
                Kind::Tensor(_) => tensors.push(self.cx.tensor(&value)?),
                Kind::Undefined(_) | Kind::Opaque => return Err(value.mismatch("a tensor")),
                _ => {}
            }
        }
        Ok(tensors)
    }

    /// Whether the text has only set up an input, if it has computed anything.
    pub fn only_prepares(&self) -> bool {
        let prepares = |op: &Op| op.dims().is_none() && !matches!(op, Op::Dense { .. });
        !self.subject.has_layers
            && self.cx.builder.program().nodes.iter().skip(self.subject.settled).all(|node| prepares(&node.op))
    }

    /// The results of the whole text.
    pub fn results(&mut self) -> Result<Vec<Tensor>> {
        let mut model = self.uncalled_model()?;
        if model.is_none() && self.only_prepares() {
            self.use_definition()?;
            model = self.uncalled_model()?;
        }
        match model {
            Some(model) if self.only_prepares() => self.apply(&model)?,
            Some(model) => self.note_unused(&model),
            None => {}
        }
        let result = self.subject.result.clone();
        result.map_or(Ok(Vec::new()), |result| self.tensors_in(&result))
    }

    fn note_unused(&mut self, model: &Value) {
        let name = id(model).and_then(|id| self.heap[id].name.clone()).unwrap_or_else(|| self.quote(model.span).into());
        let message = format!("`{name}` is never called, so it is left out. Call it on the last line to see it.");
        self.cx.builder.remark("unused-model", message);
    }

    /// The last model that nothing has called or taken in. Lines out of a list of layers make one together.
    fn uncalled_model(&mut self) -> Result<Option<Value>> {
        let (mut loose, mut listed) = (Vec::new(), Vec::new());
        for model in std::mem::take(&mut self.subject.models) {
            // A list with a name may hold branches. The last line of one without needs no comma.
            let (is_list, named) =
                (self.listed(&model).is_some(), id(&model).is_some_and(|id| self.heap[id].name.is_some()));
            let in_sequence = !named && (is_list || !listed.is_empty());
            for part in if is_list { self.items(&model)? } else { vec![model] } {
                let part = self.unnamed(&part);
                match id(&part).filter(|_| self.is_layer_or_input(&part)).map(|id| &mut self.heap[id]) {
                    None if in_sequence => return Err(part.mismatch("a layer")),
                    None | Some(Slot { object: Object::Graph { .. } | Object::Input { tensor: Some(_), .. }, .. }) => {}
                    Some(Slot { used: true, .. }) => {}
                    Some(slot) => {
                        slot.used = true;
                        if in_sequence { &mut listed } else { &mut loose }.push(part);
                    }
                }
            }
        }
        if let (Some(first), Some(last)) = (listed.first(), listed.last()) {
            let family = if self.framework == Some(Framework::Keras) {
                Family::KerasSequential
            } else {
                Family::TorchSequential
            };
            let span = first.span.to(last.span);
            loose.push(self.sequential(family, listed, span)?);
        }
        let model = loose.pop();
        if let (Some(model), Some(other)) = (&model, loose.last()) {
            let is_layer = |it: &Value| matches!(self.object(it), Some(Object::Layer { .. }));
            if (is_layer(model) || is_layer(other)) && self.only_prepares() {
                let refusal =
                    error!(Unsupported, "the text makes {} layers and does not say how they connect", loose.len() + 1);
                return Err(refusal.advise("put them in a `Sequential`, or paste the whole class").at(model.span));
            }
            self.note_unused(&other.clone());
        }
        Ok(model)
    }

    /// Arguments that are not defined, one for each parameter of `function` that has no default, after `skipped`.
    fn required(&self, function: &Value, skipped: usize) -> Vec<Field> {
        let Some(Object::Function { definition, .. }) = self.object(function) else { return Vec::new() };
        let needed = definition.parameters.iter().skip(skipped).take_while(|it| it.stars == 0 && it.default.is_none());
        let value = |name: &Name| match &**name {
            "training" | "train" => Kind::Bool(false),
            _ => self.variable(name),
        };
        needed.map(|parameter| Field::positional(value(&parameter.name).at(definition.span))).collect()
    }

    /// The last tensor that the text sets up, and neither computes with nor gives to a layer as a weight.
    fn sample(&self) -> Option<Value> {
        let program = self.cx.builder.program();
        let mut taken = vec![false; program.value_count()];
        program.nodes.iter().flat_map(|node| &node.inputs).for_each(|input| taken[input.index()] = true);
        for slot in &self.heap {
            if let Object::Layer { weights, .. } = &slot.object {
                weights.iter().for_each(|(_, weight)| taken[weight.index()] = true);
            }
        }
        self.subject
            .samples
            .iter()
            .rfind(|sample| !matches!(sample.kind, Kind::Tensor(it) if taken[it.index()]))
            .cloned()
    }

    fn apply(&mut self, model: &Value) -> Result<()> {
        let class = id(model).and_then(|id| self.instance(id)?.class);
        let mut inputs = self.entry(class).map(|entry| self.required(&entry, 1)).unwrap_or_default();
        if let Some(Object::Layer { function, .. }) = self.object(model) {
            let tensors = crate::dialect::binder::Signature::new(function.signatures().1.unwrap_or_default());
            let names = (0..).map_while(|at| tensors.parameter(None, at).filter(|it| it.tensor));
            inputs = names.map(|it| Field::positional(Kind::Undefined(it.name.into()).at(model.span))).collect();
        }
        if inputs.is_empty() {
            inputs.push(Field::positional(Kind::Undefined("input".into()).at(model.span)));
        }
        let sample = self.sample();
        if let Some(input) = sample.map_or_else(|| self.input_of(model), |sample| Ok(Some(sample)))? {
            inputs[0].value = input;
        }
        self.call(model, inputs, Site::implied(model.span)).map_err(|error| error.at(model.span)).map(drop)
    }

    /// Constructs the class that the text is about, or calls its function.
    fn use_definition(&mut self) -> Result<()> {
        let definitions = std::mem::take(&mut self.subject.definitions);
        let unused = || definitions.iter().rev().filter(|it| id(it).is_some_and(|id| !self.heap[id].used));
        let is_class = |it: &&Value| matches!(self.object(it), Some(Object::Class { .. }));
        let class = unused().filter(is_class).take(8).find(|it| !self.is_named_earlier(it)).cloned();
        let needs =
            class.as_ref().and_then(|class| self.inherited(id(class), "__init__")).map(|it| self.required(&it, 1));
        let needs = needs.unwrap_or_default();
        let missing =
            needs.iter().find_map(|it| if let Kind::Undefined(name) = &it.value.kind { Some(name) } else { None });
        let function = unused()
            .filter(|it| !is_class(it) && self.subject.result.is_none())
            .take(8)
            .find(|it| class.is_none() || self.required(it, 0).is_empty());
        let (callee, fields) = match (&class, missing, function) {
            (Some(class), None, _) => (class.clone(), needs.clone()),
            (_, _, Some(function)) => (function.clone(), self.required(function, 0)),
            (Some(class), Some(missing), None) => {
                let name = id(class).and_then(|id| self.heap[id].name.clone()).unwrap_or_default();
                let refusal = error!(
                    Unsupported,
                    "`{name}` needs `{missing}`; add a line such as `model = {name}({missing}=...)`"
                );
                return Err(refusal.at(class.span));
            }
            _ => return Ok(()),
        };
        if let Some(other) =
            unused().filter(is_class).take(8).find(|it| it.kind != callee.kind && !self.is_named(it)).cloned()
        {
            self.note_unused(&other);
        }
        // Methods that were copied without their class.
        if let Some(initialiser) = self.get(GLOBALS, &"__init__".into()).filter(|it| it.kind != callee.kind) {
            self.call(&initialiser, self.required(&initialiser, 0), Site::implied(initialiser.span))?;
        }
        let made = self.call(&callee, fields, Site::implied(callee.span)).map_err(|error| error.at(callee.span))?;
        self.observe(&made)
    }

    /// How often a class's name is written in `text`.
    fn mentions(&self, class: Id, text: &str) -> usize {
        let name = self.heap[class].name.as_deref().unwrap_or_default();
        let is_part = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let calls = |&(at, _): &(usize, &str)| {
            !text[..at].ends_with(is_part) && text[at + name.len()..].starts_with(['(', ')'])
        };
        text.match_indices(name).filter(calls).count()
    }

    /// Whether an earlier class uses this one as a part.
    fn is_named_earlier(&self, class: &Value) -> bool {
        id(class).is_some_and(|id| self.mentions(id, self.original.get(..class.span.start).unwrap_or_default()) > 0)
    }

    fn is_named(&self, class: &Value) -> bool {
        id(class).is_some_and(|id| self.mentions(id, self.original) > 1)
    }
}
