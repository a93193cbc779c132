//! What a dialect's functions work with: the builder, and the tensors that names and layers stand for.

use std::{cell::Cell, collections::BTreeMap, rc::Rc};

use stridelab_base::{Result, Span, ensure, error, limits};

use super::{Arguments, Function, Tensor, graph};
use crate::program::{Argument, Builder, Call, Element, Extent, Op, Role, axis_index};
use crate::syntax::{Field, Kind, Value};

/// The tensors that a layer holds, by name.
pub type Weights = Vec<(&'static str, Tensor)>;

/// The state of one reading.
#[derive(Debug)]
pub struct Context<'b, 'g> {
    /// The program so far.
    pub builder: &'b mut Builder<'g>,
    /// What each name stands for, by the object that it belongs to. Those of [`OPERANDS`] are not defined by the text.
    pub(super) names: BTreeMap<(usize, Rc<str>), Value>,
    /// The weights of the layer that is being called.
    pub(super) weights: Weights,
    /// What each tensor, by its index, has become through an operation in place.
    overwritten: Vec<Option<Tensor>>,
    /// Whether the text has done arithmetic on an unknown extent, so that one may no longer be the batch's.
    pub(super) derives_extents: bool,
    /// Whether the layer that is being called is written as PyTorch prints it, with a bare name.
    pub(super) printed: bool,
    steps: Cell<usize>,
}

/// The owner of the names that are operands.
pub(super) const OPERANDS: usize = usize::MAX;

impl<'b, 'g> Context<'b, 'g> {
    /// Starts a reading into `builder`.
    pub fn new(builder: &'b mut Builder<'g>) -> Self {
        Self {
            builder,
            names: BTreeMap::new(),
            weights: Vec::new(),
            overwritten: Vec::new(),
            derives_extents: false,
            printed: false,
            steps: Cell::new(0),
        }
    }

    /// Counts `steps` of work that the length of the text does not bound, and refuses past the limit.
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.count(steps);
        ensure!(self.steps.get() <= limits::STEPS, Limit, "reading the script takes more than {} steps", limits::STEPS);
        Ok(())
    }

    /// Tells the builder how many steps have been taken.
    pub fn report_effort(&mut self) {
        self.builder.add_effort(self.steps.take());
    }

    /// Counts `steps` that are few, and leaves the refusal to the next [`spend`](Self::spend).
    pub fn count(&self, steps: usize) {
        self.steps.set(self.steps.get().saturating_add(steps));
    }

    /// Binds `fields` to `function`, and reads it as one layer.
    pub fn call(&mut self, function: &Function, name: &str, fields: Vec<Field>, span: Span) -> Result<Value> {
        let arguments = Arguments::bind(name, function.signature, fields, span)?;
        self.open(&arguments, Span::new(span.start, span.start), None);
        self.read(function, &arguments)
    }

    /// Opens a layer whose settings are `arguments`, and whose name is written at `callee`.
    pub fn open(&mut self, arguments: &Arguments, callee: Span, label: Option<String>) {
        let argument = |(parameter, field): &(&'static str, Field)| {
            let (value, start) = (field.value.span, field.span.start);
            let keyword = field.name.as_ref().map(|name| Span::new(start, (start + name.len()).min(field.span.end)));
            Argument { parameter, keyword, value }
        };
        self.count(label.as_ref().map_or(0, String::len) / 4);
        let call = Call { span: arguments.span, callee, arguments: arguments.bound.iter().map(argument).collect() };
        self.builder.layer(arguments.short_name(), label, call);
    }

    /// Reads `function` into the open layer.
    pub fn read(&mut self, function: &Function, arguments: &Arguments) -> Result<Value> {
        // A constant tensor may stand for a setting, as in `tf.pad(x, tf.constant(...))`.
        let is_setting = |(name, field): &(&str, Field)| matches!(field.value.kind, Kind::Tensor(tensor) if !arguments.takes_tensor(name) && !graph::elements(self, tensor).is_empty());
        let mut settled = arguments.bound.iter().any(is_setting).then(|| arguments.clone());
        if let Some(settled) = &mut settled {
            graph::settle(self, settled);
        }
        let result =
            (function.read)(self, settled.as_ref().unwrap_or(arguments)).map_err(|error| error.at(arguments.span))?;
        Ok(result.kind.at(arguments.span))
    }

    /// Adds an op to the open layer.
    pub fn apply(&mut self, op: Op, inputs: &[Tensor]) -> Result<Tensor> {
        self.builder.apply(op, inputs)
    }

    /// Adds an op to the open layer, as a function's result.
    pub fn give(&mut self, op: Op, inputs: &[Tensor]) -> Result<Value> {
        self.apply(op, inputs).map(Value::from)
    }

    /// The values of a max pool or a top-k as a function's result, with their indices if it has them.
    pub fn with_indices(&self, values: Tensor) -> Value {
        match self.builder.indices(values) {
            Some(indices) => Kind::List(vec![values.into(), indices.into()]).at(Span::default()),
            None => values.into(),
        }
    }

    /// The tensor that `value` stands for. An undefined name becomes an operand, and numbers become a constant.
    pub fn tensor(&mut self, value: &Value) -> Result<Tensor> {
        match &value.kind {
            Kind::Tensor(tensor) => Ok(self.current(*tensor)),
            Kind::Undefined(name) => {
                let key = (OPERANDS, name.clone());
                if let Some(&Value { kind: Kind::Tensor(tensor), .. }) = self.names.get(&key) {
                    return Ok(self.current(tensor));
                }
                let tensor = self.builder.operand(&**name, Role::Named, None, None, value.span)?;
                self.names.insert(key, tensor.into());
                Ok(tensor)
            }
            Kind::Int(_) | Kind::Float(_) | Kind::Bool(_) | Kind::List(_) => self.constant(value, None),
            _ => Err(value.mismatch("a tensor")),
        }
    }

    /// A number or nested lists of numbers as a constant. Without `element`, whole numbers make an int32 one.
    pub fn constant(&mut self, value: &Value, element: Option<Element>) -> Result<Tensor> {
        let (mut shape, mut level) = (Vec::new(), vec![value]);
        while let Some(Kind::List(first)) = level.first().map(|value| &value.kind) {
            let mut next = Vec::new();
            for row in level {
                let (items, wanted) = (row.list()?, first.len());
                if items.len() != wanted {
                    return Err(
                        error!(Invalid, "this row has {} items, but the first has {wanted}", items.len()).at(row.span)
                    );
                }
                next.extend(items);
            }
            shape.push(first.len() as i64);
            level = next;
        }
        let whole = !level.is_empty() && level.iter().all(|number| !matches!(number.kind, Kind::Float(_)));
        let element = element.unwrap_or(if whole { Element::Int32 } else { Element::Float32 });
        let mut numbers = Vec::with_capacity(level.len());
        for number in level {
            let number = if let Kind::Bool(flag) = number.kind { f64::from(u8::from(flag)) } else { number.float()? };
            numbers.push(if element.is_integer() { number.trunc() } else { number });
        }
        self.builder.constant(element, &shape, numbers).map_err(|error| error.at(value.span))
    }

    /// The tensor for the signature's first tensor parameter.
    pub fn input(&mut self, arguments: &Arguments) -> Result<Tensor> {
        self.tensor(arguments.tensor(0)?)
    }

    /// The tensor for an argument, if it is given.
    pub fn optional(&mut self, arguments: &Arguments, name: &str) -> Result<Option<Tensor>> {
        arguments.get(name).map(|value| self.tensor(value)).transpose()
    }

    /// The tensors of a list, which cannot be empty.
    pub fn tensors(&mut self, list: &Value) -> Result<Vec<Tensor>> {
        let mut tensors = Vec::new();
        for item in list.list()? {
            tensors.push(self.tensor(item)?);
        }
        if tensors.is_empty() { Err(list.mismatch("at least one tensor")) } else { Ok(tensors) }
    }

    /// The extents of `tensor`, whose rank must be known.
    pub fn shape(&self, tensor: Tensor) -> Result<Vec<Extent>> {
        let unknown = || error!(Unsupported, "this needs to know how many axes the tensor has; give the input's shape");
        self.builder.shape(tensor).map(<[_]>::to_vec).ok_or_else(unknown)
    }

    /// The axis of `tensor` that `axis` means, where -1 is the last.
    pub fn axis(&self, tensor: Tensor, axis: i64) -> Result<usize> {
        match usize::try_from(axis) {
            Ok(axis) if axis < limits::RANK && self.builder.shape(tensor).is_none() => Ok(axis),
            _ => axis_index(axis, self.shape(tensor)?.len()),
        }
    }

    /// The axes of `tensor` that a number or a list means.
    pub fn axes(&self, tensor: Tensor, axes: &Value) -> Result<Vec<usize>> {
        let mut found = Vec::new();
        for item in axes.items() {
            let axis = self.axis(tensor, item.int()?).map_err(|error| error.at(item.span))?;
            ensure!(!found.contains(&axis), Invalid, "axis {axis} is named twice");
            found.push(axis);
        }
        Ok(found)
    }

    /// A parameter of the layer that is being called. Its first call makes it an operand, and later calls share it.
    pub fn weight(&mut self, name: &'static str, shape: Vec<Extent>) -> Result<Tensor> {
        self.held(name, Role::Parameter, shape)
    }

    /// As [`weight`](Self::weight), in any role.
    pub fn held(&mut self, name: &'static str, role: Role, shape: Vec<Extent>) -> Result<Tensor> {
        if let Some(&(_, tensor)) = self.weights.iter().find(|(held, _)| *held == name) {
            return Ok(tensor);
        }
        let layer = self.builder.open_layer();
        let span = layer.map(|layer| layer.call.span).unwrap_or_default();
        let full = format!("{}.{name}", layer.map_or("", |layer| layer.label.as_ref().unwrap_or(&layer.name)));
        let tensor = self.builder.operand(full, role, None, Some(shape), span)?;
        self.weights.push((name, tensor));
        Ok(tensor)
    }

    /// Records that an operation in place has turned `old` into `new`, for every name that holds it.
    pub fn overwrite(&mut self, old: Tensor, new: Tensor) {
        if old < new {
            self.overwritten.resize(self.overwritten.len().max(old.index() + 1), None);
            self.overwritten[old.index()] = Some(new);
        }
    }

    fn current(&mut self, tensor: Tensor) -> Tensor {
        let mut current = tensor;
        while let Some(&Some(next)) = self.overwritten.get(current.index()) {
            current = next;
        }
        self.overwrite(tensor, current);
        current
    }
}
