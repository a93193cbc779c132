//! Builds a program op by op. Every shape is known as soon as its op is added, so a reader can ask for it.

use stridelab_base::limits::{LAYERS, RANK};
use stridelab_base::{Error, Result, Span, ensure, error};

use super::infer::infer;
use super::shape::{LARGEST, merge};
use super::{Call, Dims, Element, Extent, Framework, Layer, Node, Note, Op, Operand, Origin, Pool, Program};
use super::{Reduction, Role, Shown, Size, Type, Value, known, volume};

/// What the caller says of an operand.
#[derive(Clone, Debug, PartialEq)]
pub struct Given {
    /// Its extents.
    pub shape: Vec<Extent>,
    /// Its elements' type, where the caller has its data.
    pub element: Option<Element>,
    /// Its elements, where the caller has them and they are few enough to be settings, such as axes or paddings.
    pub settings: Option<Vec<f64>>,
}

/// A program under construction. Open a layer with [`layer`](Self::layer), then [`apply`](Self::apply) its ops.
#[derive(Clone, Debug)]
pub struct Builder<'a> {
    program: Program,
    /// The shapes that no operand has taken yet.
    given: &'a [Given],
    /// What the operands that have taken a shape were given.
    taken: Vec<(Value, &'a Given)>,
    /// Why a stated operand let a given shape pass. It is the error if no later operand takes that shape.
    passed_over: Option<Error>,
    /// The open layer, until it has a node.
    pending: Option<Layer>,
}

pub(super) fn check_shape(shape: &[Extent]) -> Result<()> {
    ensure!(shape.len() <= RANK, Limit, "a tensor has {} axes, past the limit of {RANK}", shape.len());
    for &extent in shape.iter().flatten() {
        ensure!(extent >= 0, Invalid, "a shape cannot have an extent of {extent}");
        ensure!(extent <= LARGEST, Limit, "an extent of {extent} is past the limit of {LARGEST}");
    }
    Ok(())
}

impl<'a> Builder<'a> {
    /// An empty program whose operands will take the `given` shapes, in order.
    pub fn new(given: &'a [Given]) -> Self {
        Self { program: Program::default(), given, taken: Vec::new(), passed_over: None, pending: None }
    }

    /// The program so far.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Exchanges the shapes that no operand has taken yet for others.
    pub fn replace_given(&mut self, given: &'a [Given]) -> &'a [Given] {
        std::mem::replace(&mut self.given, given)
    }

    /// Adds to the program's [`effort`](Program::effort).
    pub fn add_effort(&mut self, steps: usize) {
        self.program.effort = self.program.effort.saturating_add(steps);
    }

    /// Says whose text this is.
    pub fn set_framework(&mut self, framework: Framework) {
        self.program.framework = framework;
    }

    /// The extents of `value`, if its rank is known.
    pub fn shape(&self, value: Value) -> Option<&[Extent]> {
        self.program.shape(value)
    }

    /// The element type of `value`. An operand that nobody has described is float32.
    pub fn element(&self, value: Value) -> Element {
        self.program.type_of(value).element
    }

    /// The extents of `value`. If its rank is unknown, it is taken to be `rank` from now on.
    pub fn shape_or_rank(&mut self, value: Value, rank: usize) -> Vec<Extent> {
        self.program.values[value.0].0.shape.get_or_insert_with(|| vec![None; rank.min(RANK)]).clone()
    }

    /// The elements of an operand that serves as a setting, where the caller has given them.
    pub fn settings(&self, value: Value) -> Option<&'a [f64]> {
        let found = self.taken.binary_search_by_key(&value, |&(value, _)| value).ok()?;
        self.taken[found].1.settings.as_deref()
    }

    fn push(&mut self, tensor: Type, origin: Origin) -> Result<Value> {
        check_shape(tensor.shape.as_deref().unwrap_or_default())?;
        ensure!(self.program.values.len() < 16 * LAYERS, Limit, "the model is past the limit of {LAYERS} layers");
        self.program.values.push((tensor, origin));
        Ok(Value(self.program.values.len() - 1))
    }

    /// Adds the next operand, with as much of its type as the text states or implies.
    ///
    /// It takes the next given shape. An operand whose whole shape is stated lets a shape that disagrees pass on to the
    /// next, since callers may leave such shapes out.
    pub fn operand(
        &mut self,
        name: impl Into<String>,
        role: Role,
        element: Option<Element>,
        shape: Option<Vec<Extent>>,
        span: Span,
    ) -> Result<Value> {
        self.add_operand(name.into(), role, element, shape, span).map_err(|error| error.at(span))
    }

    fn add_operand(
        &mut self,
        name: String,
        role: Role,
        mut element: Option<Element>,
        mut shape: Option<Vec<Extent>>,
        span: Span,
    ) -> Result<Value> {
        let stated = shape.as_deref().and_then(known).is_some();
        if let [given, rest @ ..] = self.given {
            let said = shape.as_deref().unwrap_or(&given.shape);
            if let Some(merged) = merge(said, &given.shape) {
                if let (Some(said), Some(is)) = (element, given.element) {
                    let (said_name, name_is) = (said.name(), is.name());
                    ensure!(said != Element::Other, Unsupported, "{name} is not float32, int32, int8 or uint8");
                    ensure!(said == is, Invalid, "{name} must be {said_name}, but its data is {name_is}");
                }
                self.taken.push((Value(self.program.values.len()), given));
                (shape, element, self.given) = (Some(merged), element.or(given.element), rest);
            } else {
                let error = error!(Invalid, "{name} must have shape {}, not {}", Shown(said), Shown(&given.shape));
                if !stated || given.element.is_some() {
                    return Err(error);
                }
                self.passed_over.get_or_insert(error.at(span));
            }
        }
        let origin = Origin::Operand(self.program.operands.len());
        let value = self.push(Type { element: element.unwrap_or_default(), shape }, origin)?;
        self.program.operands.push(Operand { name, role, value, span, stated });
        Ok(value)
    }

    /// Adds a constant: every element, or one that stands for all, or none where the text elides them.
    pub fn constant(&mut self, element: Element, shape: &[i64], elements: Vec<f64>) -> Result<Value> {
        let (shape, count): (Vec<Extent>, _) = (shape.iter().copied().map(Some).collect(), elements.len());
        let fits = count <= 1 || volume(&shape) == Some(count as i64);
        ensure!(fits, Invalid, "a constant of shape {} cannot hold {count} elements", Shown(&shape));
        self.push(Type { element, shape: Some(shape) }, Origin::Constant(elements))
    }

    /// Adds a constant of rank 0.
    pub fn scalar(&mut self, element: Element, number: f64) -> Result<Value> {
        self.constant(element, &[], vec![number])
    }

    /// Opens a layer: the ops that follow are its nodes. A layer that gets none leaves no trace.
    pub fn layer(&mut self, name: impl Into<String>, label: Option<String>, call: Call) {
        let next = self.program.nodes.len();
        self.pending = Some(Layer { name: name.into(), label, call, nodes: next..next });
    }

    /// The layer that is open.
    pub fn open_layer(&self) -> Option<&Layer> {
        self.pending.as_ref().or(self.program.layers.last())
    }

    fn span(&self) -> Span {
        self.open_layer().map(|layer| layer.call.span).unwrap_or_default()
    }

    /// Adds `op` to the open layer, and gives its first result. An error points at the layer.
    pub fn apply(&mut self, op: Op, inputs: &[Value]) -> Result<Value> {
        self.add_node(op, inputs).map_err(|error| error.at(self.span()))
    }

    fn add_node(&mut self, mut op: Op, inputs: &[Value]) -> Result<Value> {
        ensure!(self.open_layer().is_some(), Internal, "an op was added outside any layer");
        ensure!(self.program.layers.len() < LAYERS, Limit, "the model is past the limit of {LAYERS} layers");
        let mut types: Vec<Type> = inputs.iter().map(|&input| self.program.type_of(input).clone()).collect();
        let result = infer(&mut op, &mut types)?;
        for (&input, refined) in inputs.iter().zip(types) {
            self.declare(input, refined.shape.as_deref())?;
        }
        let ranked = inputs.iter().all(|&input| self.shape(input).is_some());
        let (index, mut outputs) = (self.program.nodes.len(), Vec::new());
        let indexed = matches!(op, Op::TopK { .. } | Op::Pool(Pool { indices: Some(_), .. }));
        let indices = indexed.then(|| Type { element: Element::Int32, shape: result.shape.clone() });
        for tensor in [result].into_iter().chain(indices) {
            outputs.push(self.push(tensor, Origin::Node(index))?);
        }
        let first = outputs[0];
        self.program.layers.extend(self.pending.take());
        let layer = self.program.layers.len() - 1;
        self.program.layers[layer].nodes.end = index + 1;
        self.program.nodes.push(Node { op, inputs: inputs.to_vec(), outputs, layer, ranked });
        Ok(first)
    }

    /// Turns the open layer into constants if it is only arithmetic on a few, and tells how many elements that made.
    pub fn fold_layer(&mut self) -> Option<usize> {
        if self.pending.is_some() { None } else { self.program.fold_layer() }
    }

    /// The indices that go with the `values` of a top-k, or of a max pool that has them.
    pub fn indices(&self, values: Value) -> Option<Value> {
        self.program.producer(values)?.outputs.get(1).copied()
    }

    /// Reduces `input` over the whole of `axes`, which are taken away unless `keep`.
    pub fn reduce(&mut self, input: Value, axes: &[usize], reduction: Reduction, keep: bool) -> Result<Value> {
        let dims = Dims { spatial: axes.to_vec(), ..Dims::default() };
        let reduced = self.apply(Op::Pool(Pool::global(dims, reduction)), &[input])?;
        if keep { Ok(reduced) } else { self.squeeze(reduced, axes) }
    }

    /// Takes away `axes`, which have extent 1.
    pub fn squeeze(&mut self, input: Value, axes: &[usize]) -> Result<Value> {
        let kept = (0..self.shape(input).map_or(0, <[_]>::len)).filter(|axis| !axes.contains(axis));
        self.apply(Op::Reshape(kept.map(Size::like).collect()), &[input])
    }

    /// Holds `value` to a shape that the text declares, and takes from it the extents that were unknown.
    pub fn declare(&mut self, value: Value, declared: Option<&[Extent]>) -> Result<()> {
        let (Some(declared), span) = (declared, self.span()) else { return Ok(()) };
        check_shape(declared).map_err(|error| error.at(span))?;
        let shape = self.program.values[value.0].0.shape.get_or_insert_with(|| declared.to_vec());
        *shape = merge(shape, declared).ok_or_else(|| {
            error!(Invalid, "the arithmetic gives {}, but the text declares {}", Shown(shape), Shown(declared)).at(span)
        })?;
        Ok(())
    }

    /// Records that the text at `span` writes the type of `value`.
    pub fn typed_at(&mut self, value: Value, span: Span) {
        self.program.types.push((value, span));
    }

    /// Refuses the window op that made `value` if a window does not fit its input, for frameworks that have no empty
    /// results.
    pub fn require_fit(&self, value: Value) -> Result<()> {
        let Some(node) = self.program.producer(value) else { return Ok(()) };
        let (Some(dims), Some(windows), Some(shape)) = (node.op.dims(), node.op.windows(), self.shape(node.inputs[0]))
        else {
            return Ok(());
        };
        for (axis, (window, extent)) in windows.iter().zip(dims.spatial_of(shape)).enumerate() {
            let Some(extent) = extent else { continue };
            window.fit(extent).map_err(|error| {
                let crop =
                    if let Op::Conv(conv) = &node.op { conv.crop(axis).zip(conv.windows.get(axis)) } else { None };
                let error = crop.map_or(error, |((before, after), window)| {
                    let stamped = window.stamped(extent);
                    error!(Invalid, "cropping {before} and {after} from {stamped} cells leaves no output")
                });
                error.advise(format_args!("the input is {}", Shown(shape))).at(self.span())
            })?;
        }
        Ok(())
    }

    /// Notes something about the open layer that only its reader can know.
    pub fn note(&mut self, kind: &'static str, message: String) {
        let layer = (self.program.layers.len() + usize::from(self.pending.is_some())).checked_sub(1);
        self.program.notes.push(Note { kind, message, layer });
    }

    /// Notes something about the text as a whole.
    pub fn remark(&mut self, kind: &'static str, message: String) {
        self.program.notes.push(Note { kind, message, layer: None });
    }

    /// Ends the program with the reader's `results`. After an error, it is the layers that came before.
    pub fn finish(mut self, results: Result<Vec<Value>>) -> (Program, Option<Error>) {
        let (taken, over) = (self.program.operands.len(), self.given.len());
        let results = results.and_then(|results| {
            ensure!(!results.is_empty(), Unsupported, "the text holds no layer or op");
            match self.passed_over.take() {
                _ if over == 0 => Ok(results),
                Some(error) => Err(error),
                None => Err(error!(Invalid, "the source has {taken} operands, but {} were given", taken + over)),
            }
        });
        let last = self.program.nodes.last().map(|node| node.outputs.clone());
        self.program.results = results.as_ref().ok().cloned().or(last).unwrap_or_default();
        let count = self.program.layers.len();
        self.program.notes.retain(|note| note.layer.is_none_or(|layer| layer < count));
        (self.program, results.err())
    }
}
