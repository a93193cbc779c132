//! Models: `Sequential`, subclasses of a framework's base class and functional Keras, and the names of their layers.

use std::rc::Rc;

use stridelab_base::{Result, Span, bail, ensure, error};

use super::heap::{Family, Id, Object, id};
use super::{Evaluator, Site, names};
use crate::dialect::{Arguments, common, is_among, keras};
use crate::program::{Framework, Shown};
use crate::syntax::python::Name;
use crate::syntax::{Field, Kind, Value};

/// The names that [`Evaluator::container`] reads.
pub const CONTAINERS: &str = "nn.Sequential nn.ModuleList nn.ModuleDict nn.DataParallel keras.Sequential keras.Model \
    keras.Input layers.Input layers.InputLayer layers.Lambda flax.Sequential nnx.Sequential MLGraphBuilder torch.compile \
    torch.jit.script jax.jit tf.function copy.deepcopy torchsummary.summary torchinfo.summary Variable \
    torch.autograd.Variable nn.utils.weight_norm nn.utils.spectral_norm";

impl Evaluator<'_, '_> {
    pub fn is_model(&self, value: &Value) -> bool {
        match self.object(value) {
            Some(Object::Instance(instance)) => instance.family != Family::Plain,
            object => matches!(object, Some(Object::Layer { .. } | Object::Graph { .. })),
        }
    }

    /// The layers of a `Sequential`.
    pub fn sequence_of(&self, value: &Value) -> Option<&[(Name, Value)]> {
        let Object::Instance(instance) = self.object(value)? else { return None };
        matches!(instance.family, Family::TorchSequential | Family::KerasSequential).then_some(&instance.children)
    }

    /// The framework's own layer inside an instance of a class that is derived from one.
    pub fn base_of(&self, value: &Value) -> Option<Value> {
        if let Object::Instance(instance) = self.object(value)? { instance.base.clone() } else { None }
    }

    /// Gives an object a name, unless it has one.
    pub fn christen(&mut self, value: &Value, name: &Name) {
        if let Some(id) = id(value) {
            self.heap[id].name.get_or_insert_with(|| name.clone());
        }
    }

    /// Names a layer, or each layer of a list or a dictionary, after its place in a model.
    fn place(&mut self, value: &Value, name: &str) -> Result<()> {
        let Some(id) = id(value).filter(|_| name.len() <= stridelab_base::limits::NAME_BYTES) else { return Ok(()) };
        self.descend(value.span)?;
        let named = matches!(&self.heap[id].object, Object::Layer { settings, .. } if settings.get("name").is_some());
        if !std::mem::replace(&mut self.heap[id].used, true) {
            if !named {
                self.heap[id].name = Some(name.into());
            }
            for (key, item) in self.parts(id) {
                self.place(&item, &format!("{name}.{key}"))?;
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// The items of a list or a dictionary, with their keys.
    pub fn parts(&self, id: Id) -> Vec<(Name, Value)> {
        match &self.heap[id].object {
            Object::List { items, .. } => {
                items.iter().enumerate().map(|(at, it)| (at.to_string().into(), it.clone())).collect()
            }
            Object::Dict(entries) => {
                entries.iter().map(|(key, it)| (key.as_text().unwrap_or("item").into(), it.clone())).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Names a new item of a list or a dictionary, if that is part of a model.
    pub fn adopt(&mut self, owner: &Value, key: &str, item: &Value) -> Result<()> {
        match id(owner).map(|owner| &self.heap[owner]) {
            Some(super::Slot { name: Some(name), used: true, .. }) => self.place(item, &format!("{name}.{key}")),
            _ => Ok(()),
        }
    }

    /// Makes `value` a part of `owner` under `name`, if it is a layer or can hold some.
    pub fn hold(&mut self, owner: Id, name: &Name, value: &Value) -> Result<()> {
        let is_sequence = self.sequence_of(&Kind::Object(owner).at(value.span)).is_some();
        if self.is_model(value)
            || (!is_sequence && matches!(self.object(value), Some(Object::List { .. } | Object::Dict(_))))
        {
            self.require_certain()?;
            self.place(value, name)?;
            let replaces = self.get(owner, name).is_some();
            let Some(instance) = self.instance(owner) else { return Ok(()) };
            let count = if replaces { instance.children.len() } else { 0 };
            match instance.children[..count].iter_mut().find(|(held, _)| held == name) {
                Some(child) => child.1 = value.clone(),
                None => instance.children.push((name.clone(), value.clone())),
            }
            self.cx.spend(count / 8)?;
        }
        Ok(())
    }

    /// A layer's name, after those of the models that it is called through.
    pub fn label(&self, layer: Id) -> Option<String> {
        let path: Vec<&str> =
            self.callers.iter().skip(1).chain([&layer]).filter_map(|&id| self.heap[id].name.as_deref()).collect();
        let is_base = |&owner: &Id| {
            self.base_of(&Kind::Object(owner).at(Span::default())).is_some_and(|base| id(&base) == Some(layer))
        };
        let is_named = self.heap[layer].name.is_some() || self.callers.last().is_some_and(is_base);
        (is_named && !path.is_empty()).then(|| path.join("."))
    }

    /// Adds a layer to the end of a `Sequential`.
    pub fn add_layer(&mut self, model: &Value, name: Option<Name>, layer: Value) -> Result<()> {
        self.require_certain()?;
        let (is_input, is_model) = (matches!(self.object(&layer), Some(Object::Input { .. })), self.is_model(&layer));
        let Some((owner, instance)) = id(model).and_then(|id| Some((id, self.instance(id)?))) else { return Ok(()) };
        let in_keras = instance.family == Family::KerasSequential;
        if in_keras && instance.children.is_empty() && (is_input || matches!(layer.kind, Kind::Tensor(_))) {
            instance.input = Some(layer);
            return Ok(());
        }
        let name = name.unwrap_or_else(|| instance.children.len().to_string().into());
        if !is_model {
            // Flax takes plain functions too.
            if self.framework != Some(Framework::Jax) {
                let refusal = match self.listed(&layer) {
                    Some(_) => error!(Invalid, "expected a layer, but found a list; spread it with `*`"),
                    None => layer.mismatch("a layer"),
                };
                return Err(refusal.at(layer.span));
            }
            self.instance(owner).into_iter().for_each(|instance| instance.children.push((name.clone(), layer.clone())));
        }
        // Keras does not number its layers.
        if let Some(id) = id(&layer).filter(|_| in_keras) {
            self.heap[id].used = true;
        }
        self.set_attribute(model, &name, layer)
    }

    pub fn sequential(&mut self, family: Family, layers: Vec<Value>, span: Span) -> Result<Value> {
        let model = self.new_instance(None, family, span)?;
        layers.into_iter().try_for_each(|layer| self.add_layer(&model, None, layer))?;
        Ok(model)
    }

    /// Binds arguments that may hold the script's own objects.
    pub fn bind_plainly(
        &mut self,
        name: &str,
        signature: &'static str,
        fields: Vec<Field>,
        site: Site,
    ) -> Result<Arguments> {
        self.cx.spend(10)?;
        Arguments::bind(name, signature, fields, site.span)
    }

    /// What a framework's base class does in `__init__`.
    pub fn initialise(&mut self, model: &Value, fields: Vec<Field>, site: Site) -> Result<()> {
        let class = id(model).and_then(|id| self.instance(id)?.class);
        if let Some(Object::Class { layer: Some(path), .. }) = class.map(|class| &self.heap[class].object) {
            let base = self.call(&Kind::Word(path.clone()).at(site.callee), fields, site)?;
            id(model).and_then(|id| self.instance(id)).into_iter().for_each(|it| it.base = Some(base.clone()));
            return Ok(());
        }
        let layers = match id(model).and_then(|id| self.instance(id)).map(|instance| instance.family) {
            Some(Family::TorchSequential) => match &fields[..] {
                [only] if matches!(self.object(&only.value), Some(Object::Dict(_))) => {
                    let mut entries = self.entries(&only.value)?.into_iter();
                    return entries
                        .try_for_each(|(key, layer)| self.add_layer(model, Some(names::checked(key.text()?)?), layer));
                }
                _ => self
                    .bind_plainly("nn.Sequential", "*args", fields, site)?
                    .get("args")
                    .map(|all| all.items().to_vec()),
            },
            Some(Family::KerasSequential) => {
                let arguments = self.bind_plainly("keras.Sequential", "layers? ~trainable ~name", fields, site)?;
                arguments.get("layers").map(|layers| self.items(layers)).transpose()?
            }
            Some(Family::Keras) => {
                self.bind_plainly("__init__", "* ~name ~trainable ~dtype ~autocast", fields, site).map(|_| None)?
            }
            _ => self.bind_plainly("__init__", "", fields, site).map(|_| None)?,
        };
        layers.into_iter().flatten().try_for_each(|layer| self.add_layer(model, None, layer))
    }

    /// Calls one of [`CONTAINERS`].
    pub fn container(&mut self, path: &str, fields: Vec<Field>, site: Site) -> Result<Value> {
        self.framework = names::prevailing(self.framework, names::framework_of(path));
        let (span, first) = (site.span, fields.first().map(|first| first.value.clone()));
        let first = || first.ok_or_else(|| error!(Invalid, "`{path}` needs an argument"));
        match path.rsplit('.').next().unwrap_or(path) {
            "Sequential" if path == "flax.Sequential" => {
                let layers = self.items(&first()?)?;
                self.sequential(Family::TorchSequential, layers, span)
            }
            "Sequential" => {
                let model = self.new_instance(None, names::family(path).unwrap_or(Family::TorchSequential), span)?;
                self.initialise(&model, fields, site).map(|()| model)
            }
            name @ ("ModuleList" | "ModuleDict") => {
                let given = fields.into_iter().map(|field| Field::positional(field.value)).collect();
                let layers = self.builtin(if name == "ModuleList" { "list" } else { "dict" }, given, span)?;
                self.christen(&layers, &name.into());
                Ok(layers)
            }
            "Input" | "InputLayer" => {
                let fields = self.export_fields(fields)?;
                let arguments = self.bind_plainly(path, keras::INPUT, fields, site)?;
                let shape =
                    keras::stated_input(&arguments)?.ok_or_else(|| error!(Invalid, "`Input` needs a `shape`"))?;
                let input = self.make(Object::Input { shape, element: common::dtype(&arguments)?, tensor: None }, span);
                if let Some(name) = arguments.get("name") {
                    self.christen(&input, &names::checked(name.text()?)?);
                }
                Ok(input)
            }
            "Model" => {
                let arguments =
                    self.bind_plainly(path, "inputs|input outputs|output ~name ~trainable", fields, site)?;
                let inputs = self.operand(arguments.value("inputs")?.clone())?;
                let (inputs, outputs) = (self.tensors_in(&inputs)?, arguments.value("outputs")?.clone());
                self.note_result(&outputs);
                Ok(self.make(Object::Graph { inputs, outputs }, span))
            }
            "Lambda" => {
                let arguments = self.bind_plainly(path, "function ~output_shape ~name input_shape?", fields, site)?;
                let model = self.new_instance(None, Family::KerasSequential, span)?;
                let shape = arguments.get("input_shape").map(|shape| self.export(shape)?.extents()).transpose()?;
                let input = shape.map(|shape| self.stated([vec![None], shape].concat(), span));
                if let Some(instance) = id(&model).and_then(|id| self.instance(id)) {
                    (instance.children, instance.input) =
                        (vec![("function".into(), arguments.value("function")?.clone())], input);
                }
                Ok(model)
            }
            "__init__" if !fields.is_empty() => {
                self.initialise(&first()?, fields[1..].to_vec(), site).map(|()| Kind::None.at(span))
            }
            "summary" => self.summarise(path, fields, site),
            "MLGraphBuilder" => Ok(Kind::Word("builder".into()).at(span)),
            "deepcopy" => self.duplicate(&first()?),
            _ => first(),
        }
    }

    pub fn export_fields(&mut self, mut fields: Vec<Field>) -> Result<Vec<Field>> {
        for field in &mut fields {
            field.value = self.export(&field.value)?;
        }
        Ok(fields)
    }

    /// An input that has only its shape.
    pub fn stated(&mut self, shape: Vec<crate::program::Extent>, span: Span) -> Value {
        self.make(Object::Input { shape, element: None, tensor: None }, span)
    }

    /// `summary(model, input_size)`, which says what input the model is for.
    fn summarise(&mut self, path: &str, fields: Vec<Field>, site: Site) -> Result<Value> {
        let signature =
            "model input_size? input_data? ~batch_size ~device ~col_names ~depth ~verbose ~row_settings ~col_width";
        let arguments = self.bind_plainly(path, signature, fields, site)?;
        let input = match arguments.get("input_size") {
            Some(size) => {
                let batch = if path.starts_with("torchsummary") { vec![None] } else { Vec::new() };
                let shape = [batch, common::spread(&self.export(size)?).extents()?].concat();
                self.stated(shape, size.span)
            }
            None if arguments.get("input_data").is_some() => arguments.value("input_data")?.clone(),
            None => return Ok(Kind::Opaque.at(site.span)),
        };
        if self.subject.result.is_none() {
            self.call(arguments.value("model")?, vec![Field::positional(input)], site)?;
        }
        Ok(Kind::Opaque.at(site.span))
    }

    /// A copy with weights of its own, of a list, a layer or a `Sequential`.
    fn duplicate(&mut self, value: &Value) -> Result<Value> {
        self.descend(value.span)?;
        let copy = match self.object(value) {
            Some(Object::Layer { function, settings, site, .. }) => {
                let layer = Object::Layer { function, settings: Rc::clone(settings), site: *site, weights: Vec::new() };
                self.make(layer, value.span)
            }
            Some(object @ (Object::List { .. } | Object::Instance(super::heap::Instance { class: None, .. }))) => {
                let family = if let Object::Instance(instance) = object { Some(instance.family) } else { None };
                let items = self.items(value)?.iter().map(|item| self.duplicate(item)).collect::<Result<_>>()?;
                match family {
                    Some(family) => self.sequential(family, items, value.span)?,
                    None => self.list(items, value.span),
                }
            }
            Some(_) => bail!(Unsupported, "only lists, layers and `Sequential` are copied; construct this again"),
            None => value.clone(),
        };
        self.depth -= 1;
        Ok(copy)
    }

    /// Calls a layer or a model.
    pub fn call_model(&mut self, model: Id, mut fields: Vec<Field>, site: Site) -> Result<Value> {
        self.heap[model].used = true;
        self.traces |= self.constructing;
        if let Some(training) = fields.iter().find(|field| field.is("training") && field.value.kind == Kind::Bool(true))
        {
            return Err(error!(Unsupported, "only inference is read; leave out `training=True`").at(training.span));
        }
        if let Some(first) = fields.first_mut() {
            self.require_first(&first.value)?;
            first.value = self.operand(first.value.clone())?;
        }
        self.subject.has_layers = true;
        match &self.heap[model].object {
            Object::Layer { .. } => self.call_layer(model, fields, site),
            Object::Graph { .. } => self.call_graph(model, fields, site),
            _ => {
                self.callers.push(model);
                let result = self.call_instance(model, fields, site)?;
                self.callers.pop();
                Ok(result)
            }
        }
    }

    fn call_instance(&mut self, model: Id, mut fields: Vec<Field>, site: Site) -> Result<Value> {
        let Some(instance) = self.instance(model) else { return Ok(Kind::None.at(site.span)) };
        let (class, family, built) = (instance.class, instance.family, std::mem::replace(&mut instance.built, true));
        let this = Field::positional(Kind::Object(model).at(site.span));
        if !built && let Some(setup) = self.inherited(class, "setup").filter(|_| family == Family::Flax) {
            self.call(&setup, vec![this.clone()], site)?;
        }
        if let (false, Family::Keras, Some(build), [input, ..]) =
            (built, family, self.inherited(class, "build"), &fields[..])
        {
            let shape = self.attribute(&input.value, &"shape".into(), input.span)?;
            self.call(&build, vec![this.clone(), Field::positional(shape)], site)?;
        }
        let Some(method) = self.entry(class) else {
            return self.call_inherited(&this.value, fields, site);
        };
        // Only Flax makes its layers anew in each call, with the weights of the first.
        ensure!(!built || family != Family::Flax, Unsupported, "a Flax module is read only if it is called once");
        fields.insert(0, this);
        let result = self.call(&method, fields, site)?;
        if result.kind == Kind::Opaque { Err(result.mismatch("a tensor")) } else { Ok(result) }
    }

    /// The method that calling an instance of `class` runs.
    pub fn entry(&self, class: Option<Id>) -> Option<Value> {
        ["__call__", "forward", "call"].into_iter().find_map(|name| self.inherited(class, name))
    }

    /// What a framework's base class does in `forward`: call its layer, or each layer of a `Sequential` in turn.
    pub fn call_inherited(&mut self, model: &Value, fields: Vec<Field>, site: Site) -> Result<Value> {
        if let Some(base) = self.base_of(model) {
            return self.call(&base, fields, site);
        }
        ensure!(self.sequence_of(model).is_some(), Unsupported, "the class has no `forward` or `call`; paste that too");
        let mut flowing =
            self.bind_plainly("Sequential", "input|inputs ~training ~mask", fields, site)?.value("input")?.clone();
        if let (Some(stated), &Kind::Tensor(input)) = (self.input_of(model)?, &flowing.kind)
            && let Some(Object::Input { shape, .. }) = self.object(&stated)
        {
            let (shape, given) = (shape.clone(), self.cx.builder.shape(input).unwrap_or_default().to_vec());
            let refusal = |_| {
                error!(Invalid, "the model takes {}, but its input is {}", Shown(&shape), Shown(&given)).at(stated.span)
            };
            self.cx.builder.declare(input, Some(&shape)).map_err(refusal)?;
        }
        for layer in self.items(model)? {
            flowing = self.call(&layer, vec![Field::positional(flowing)], Site::implied(layer.span))?;
        }
        Ok(flowing)
    }

    /// The input that a Keras model states for itself, or that its first layer does.
    pub fn input_of(&mut self, model: &Value) -> Result<Option<Value>> {
        let mut model = model.clone();
        for _ in 0..stridelab_base::limits::NESTING {
            match self.object(&model) {
                Some(Object::Layer { settings, .. })
                    if is_among(settings.name.split('.').next().unwrap_or_default(), "layers") =>
                {
                    let span = settings.span_of("input_shape");
                    return Ok(keras::stated_input(settings)?.map(|shape| self.stated(shape, span)));
                }
                Some(Object::Instance(instance)) if instance.input.is_some() => return Ok(instance.input.clone()),
                _ => match self.sequence_of(&model) {
                    Some([(_, first), ..]) => model = first.clone(),
                    _ => break,
                },
            }
        }
        Ok(None)
    }
}
