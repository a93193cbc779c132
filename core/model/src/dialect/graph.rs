//! Reads the ops of an MLIR, ONNX or GraphDef text in order: its names, constants, calls and declared types.
//!
//! What each op means is for its dialect's table to say.

use std::collections::BTreeMap;
use std::rc::Rc;

use stridelab_base::{Error, ErrorKind, Result, Span, bail, ensure, error, limits};

use super::binder::closest;
use super::quantised::{self, Grid};
use super::{Arguments, Context, Function, Tensor};
use crate::program::{Element, Framework, Op, Origin, Role, known, volume};
use crate::syntax::graph::{Block, Name, Operation, nested};
use crate::syntax::{Field, Kind, Value};

/// Finds the function that reads an op, and the framework that has the op, if that tells whose text it is.
pub type Lookup<'a> = &'a dyn Fn(&Operation) -> Result<(&'static Function, Option<Framework>)>;

/// The tensors that each name stands for.
type Scope = BTreeMap<Rc<str>, Vec<Tensor>>;

/// The name of an op that only calls the function in its label.
pub const CALL: &str = "call";

/// The name of an op that only stands round the ops in its region.
pub const GROUP: &str = "group";

/// Where the first function of each name stands among `functions`.
pub fn index(functions: &[Operation]) -> BTreeMap<Rc<str>, usize> {
    let mut places = BTreeMap::new();
    for (at, function) in functions.iter().enumerate().rev() {
        places.insert(function.label.clone().unwrap_or_default(), at);
    }
    places
}

/// A text's functions and the meaning of its ops.
pub struct Graph<'a> {
    /// The functions that ops may call.
    pub functions: &'a [Operation],
    /// Their [`index`].
    pub places: &'a BTreeMap<Rc<str>, usize>,
    /// What reads each op.
    pub lookup: Lookup<'a>,
    /// Whether a name that has neither a definition nor a type is a mistake, and not an operand.
    pub closed: bool,
}

impl Graph<'_> {
    /// Reads `block`, whose parameters are operands, and gives its results.
    pub fn read(&self, cx: &mut Context, block: &Block) -> Result<Vec<Value>> {
        let mut scope = Scope::new();
        for name in block.parameters.iter().filter(|name| !name.text.is_empty()) {
            scope.insert(name.text.clone(), vec![operand(cx, name, &name.text)?]);
        }
        Ok(self.block(cx, block, &mut scope, 0)?.into_iter().map(Value::from).collect())
    }

    /// Gives what the block returns, or else the results of its last op.
    fn block(&self, cx: &mut Context, block: &Block, scope: &mut Scope, depth: usize) -> Result<Vec<Tensor>> {
        ensure!(depth < limits::NESTING, Limit, "functions call each other more than {} deep", limits::NESTING);
        let computes = |op: &Operation| !op.returns() && op.literal.is_none();
        let (last, mut results) = (block.operations.iter().rposition(computes), Vec::new());
        for (at, op) in block.operations.iter().enumerate() {
            // A function's text may be read many times over.
            let items = op.inputs.len() + op.literal.as_ref().map_or(0, |literal| literal.elements.len());
            let length = if op.regions.is_empty() { op.span.end.saturating_sub(op.span.start) / 32 } else { 0 };
            cx.spend(if depth > 0 { 1 + items.max(length) } else { 1 }).map_err(|error| error.at(op.span))?;
            if op.returns() && op.inputs.is_empty() {
                break;
            } else if op.returns() {
                return self.inputs(cx, op, scope).map(|inputs| inputs.into_iter().flatten().collect());
            }
            let made = self.operation(cx, op, scope, depth, Some(at) != last).map_err(|error| error.at(op.span))?;
            let mut rest = &made[..];
            for (name, count) in &op.outputs {
                let taken;
                (taken, rest) = rest.split_at(rest.len().min(*count));
                scope.insert(name.text.clone(), taken.to_vec());
            }
            if computes(op) && !made.is_empty() {
                results = made;
            }
        }
        Ok(results)
    }

    /// The tensors that `op` reads. One that is left out is `None`.
    fn inputs(&self, cx: &mut Context, op: &Operation, scope: &mut Scope) -> Result<Vec<Option<Tensor>>> {
        op.inputs.iter().map(|name| self.tensor(cx, name, scope).map_err(|error| error.at(name.span))).collect()
    }

    fn tensor(&self, cx: &mut Context, name: &Name, scope: &mut Scope) -> Result<Option<Tensor>> {
        let Name { text, index, .. } = name;
        if text.is_empty() {
            return Ok(None);
        }
        let found = match scope.get(text).filter(|_| &**text != Name::ANONYMOUS) {
            Some(tensors) => *tensors.get(*index).ok_or_else(|| {
                error!(Unsupported, "`{text:.60}` is a result that is not read; its op gives {}", tensors.len())
            })?,
            None => {
                let key: Rc<str> = format!("{text}#{index}").into();
                match scope.get(&key).filter(|_| &**text != Name::ANONYMOUS) {
                    Some(tensors) => tensors[0],
                    None => {
                        ensure!(!self.closed || name.declared.is_some(), Invalid, "`{text:.60}` is not defined");
                        let tensor = operand(cx, name, if *index > 0 { &key } else { text })?;
                        scope.insert(key, vec![tensor]);
                        return Ok(Some(tensor));
                    }
                }
            }
        };
        let unplaced = |error: Error| Error::new(error.kind(), format_args!("for `{text:.60}`, {error}"));
        declare(cx, found, name).map_err(unplaced)?;
        Ok(Some(found))
    }

    fn operation(
        &self,
        cx: &mut Context,
        op: &Operation,
        scope: &mut Scope,
        depth: usize,
        folds: bool,
    ) -> Result<Vec<Tensor>> {
        if let Some(literal) = &op.literal {
            // Where a constant's quantised type is not understood, its elements must not pass for real numbers.
            let element = op
                .results
                .first()
                .and_then(|it| it.declared.as_ref())
                .map_or(literal.element, |declared| declared.element);
            let quantised = element == Element::Other && literal.element != element;
            let (element, elements) =
                if quantised { (element, Vec::new()) } else { (literal.element, literal.elements.clone()) };
            let constant = cx.builder.constant(element, &literal.shape, elements)?;
            op.results.iter().try_for_each(|result| declare(cx, constant, result))?;
            return Ok(vec![constant]);
        }
        if let (GROUP, [region]) = (&*op.name, &op.regions[..]) {
            return self.block(cx, region, scope, depth + 1);
        }
        if &*op.name == CALL {
            return self.call(cx, op, scope, depth);
        }
        let (function, framework) = (self.lookup)(op).map_err(|error| error.at(op.callee))?;
        cx.builder.set_framework(framework.unwrap_or(cx.builder.program().framework));
        let inputs = self.inputs(cx, op, scope)?;
        let mut results = layer(cx, function, op, inputs)?;
        // TensorFlow's and ONNX's ops have optional results, which are not all computed.
        let (made, said) = (results.len(), op.results.len());
        ensure!(
            framework != Some(Framework::StableHlo) || said == 0 || made == said,
            Invalid,
            "the op gives {made} results, but the text declares {said}"
        );
        for (result, declared) in results.iter_mut().zip(&op.results) {
            *result = hold(cx, *result, declared)?;
        }
        if let Some(count) = folds.then(|| cx.builder.fold_layer()).flatten() {
            cx.spend(count / 8)?;
            // Arithmetic on an unknown extent gives one that is no longer the batch's.
            cx.derives_extents |= super::common::named_operator(op.short_name()).is_some();
        }
        Ok(results)
    }

    fn call(&self, cx: &mut Context, op: &Operation, scope: &mut Scope, depth: usize) -> Result<Vec<Tensor>> {
        let name = op.label.as_deref().unwrap_or_default();
        cx.spend(64)?;
        let Some(body) = self.places.get(name).and_then(|&at| self.functions[at].regions.first()) else {
            bail!(Unsupported, "the function `{name:.60}` is not in the text; paste it too");
        };
        let (inputs, wanted) = (self.inputs(cx, op, scope)?, body.parameters.len());
        ensure!(inputs.len() == wanted, Invalid, "`{name:.60}` takes {wanted} tensors, not {}", inputs.len());
        let mut scope = Scope::new();
        for (parameter, input) in body.parameters.iter().zip(inputs) {
            input.map_or(Ok(()), |input| declare(cx, input, parameter))?;
            scope.insert(parameter.text.clone(), input.into_iter().collect());
        }
        let results = self.block(cx, body, &mut scope, depth + 1)?;
        for (&result, declared) in results.iter().zip(&op.results) {
            declare(cx, result, declared)?;
        }
        Ok(results)
    }
}

fn operand(cx: &mut Context, name: &Name, called: &str) -> Result<Tensor> {
    let (element, shape) = name.declared.clone().map_or((None, None), |it| (Some(it.element), it.shape));
    let operand = cx.builder.operand(called, Role::Named, element, shape, name.span)?;
    declare(cx, operand, name).map(|()| operand)
}

/// Holds `tensor` to the shape that `name` is declared with, and records where that is written.
pub fn declare(cx: &mut Context, tensor: Tensor, name: &Name) -> Result<()> {
    if let Some(span) = name.typed {
        cx.builder.typed_at(tensor, span);
    }
    cx.builder.declare(tensor, name.declared.as_ref().and_then(|declared| declared.shape.as_deref()))
}

/// Reads `op` as one layer.
fn layer(
    cx: &mut Context,
    function: &Function,
    op: &Operation,
    mut inputs: Vec<Option<Tensor>>,
) -> Result<Vec<Tensor>> {
    let bind = |inputs: &[Option<Tensor>]| {
        let given =
            inputs.iter().zip(&op.inputs).map(|(input, name)| input.map_or(Kind::None, Kind::Tensor).at(name.span));
        let fields = given.map(Field::positional).chain(op.attributes.iter().cloned());
        Arguments::bind(&op.name, function.signature, fields.collect(), op.span)
    };
    let (mut args, real) = (bind(&inputs)?, quantised::needs_real_numbers(op));
    cx.open(&args, op.callee, op.label.as_deref().map(Into::into));
    if real {
        for (input, name) in inputs.iter_mut().zip(&op.inputs) {
            if let (Some(input), Some(stated)) = (input, &name.quantised) {
                cx.spend(stated.scales.len())?;
                *input = Grid::of(cx, stated)?.real(cx, *input)?;
            }
        }
        args = bind(&inputs)?;
    }
    let (hidden, nodes) = (settle(cx, &mut args), cx.builder.program().nodes.len());
    cx.derives_extents |= hidden.is_some();
    let mut result = cx.read(function, &args);
    let untouched = |cx: &Context| cx.builder.program().nodes.len() == nodes;
    let unread = result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unsupported);
    if let Some(hidden) = hidden.filter(|_| unread && untouched(cx)) {
        // A transposed convolution's sizes are its result's shape, so it can still be drawn.
        let declared = op.results.first().and_then(|result| result.declared.as_ref()?.shape.as_deref());
        if let ("input_sizes" | "output_shape", Some(shape)) = (hidden, declared) {
            args.set(hidden, Value::from_extents(shape, op.span));
            result = cx.read(function, &args);
        }
        if result.is_err() && untouched(cx) {
            let missing = error!(Unsupported, "the values of `{hidden}` decide the shape; paste its constant too");
            return as_declared(cx, op, &inputs)?.ok_or_else(|| missing.at(args.span_of(hidden)));
        }
    }
    let mut results = Vec::new();
    for (at, item) in result?.items().iter().enumerate() {
        let tensor = cx.tensor(item)?;
        results.push(match op.results.get(at).filter(|_| real) {
            Some(Name { declared: Some(declared), quantised: Some(stated), .. }) => {
                Grid::of(cx, stated)?.stored(cx, tensor, declared.element, stated.range)?
            }
            _ => tensor,
        });
    }
    Ok(results)
}

/// The results of an op whose settings are not in the text, if their shapes are declared.
fn as_declared(cx: &mut Context, op: &Operation, inputs: &[Option<Tensor>]) -> Result<Option<Vec<Tensor>>> {
    let (inputs, mut results): (Vec<Tensor>, _) = (inputs.iter().flatten().copied().collect(), Vec::new());
    for result in &op.results {
        let Some(declared) = result.declared.clone().filter(|it| it.shape.is_some()) else { return Ok(None) };
        cx.spend(inputs.len())?;
        results.push(cx.apply(Op::Declared(declared), &inputs)?);
    }
    Ok(Some(results).filter(|results| !results.is_empty()))
}

/// Holds `result` to the type that the text declares for it.
fn hold(cx: &mut Context, result: Tensor, name: &Name) -> Result<Tensor> {
    declare(cx, result, name)?;
    let (has, program) = (cx.builder.element(result), cx.builder.program());
    let said = name.declared.as_ref().map_or(has, |declared| declared.element);
    if has == said || has == Element::Other || said == Element::Other {
        return Ok(result);
    }
    // In MLIR, the result's type is what tells a sum how wide to be.
    let nodes = program.layers.last().map(|layer| program.nodes_of(layer)).unwrap_or_default();
    let sums =
        program.framework != Framework::Onnx && nodes.iter().any(|it| matches!(it.op, Op::Conv(_) | Op::Dense { .. }));
    ensure!(sums, Invalid, "the arithmetic gives {}, but the text declares {}", has.name(), said.name());
    cx.apply(Op::Cast(said), &[result])
}

/// The elements of a constant, or of a small operand whose data is at hand. It is empty if they are not known.
pub fn elements<'a>(cx: &'a Context, tensor: Tensor) -> &'a [f64] {
    match cx.builder.program().origin(tensor) {
        Origin::Constant(elements) => elements,
        _ => cx.builder.settings(tensor).unwrap_or_default(),
    }
}

/// A tensor as a setting: a number or nested lists, with whatever is not known of it left unknown.
pub fn setting(cx: &Context, tensor: Tensor, span: Span) -> Value {
    let shape = cx.builder.shape(tensor).and_then(known);
    shape.map_or(Kind::Unknown, |shape| nested(cx.builder.element(tensor), &shape, elements(cx, tensor), span)).at(span)
}

/// Turns the tensors that are given for settings into their elements, and names one whose elements are not known.
pub fn settle(cx: &Context, args: &mut Arguments) -> Option<&'static str> {
    let mut hidden = None;
    for at in 0..args.bound.len() {
        let (name, Field { value: Value { kind: Kind::Tensor(tensor), span }, .. }) = args.bound[at] else { continue };
        if !args.takes_tensor(name) {
            let empty = cx.builder.shape(tensor).and_then(volume) == Some(0);
            hidden = hidden.or((elements(cx, tensor).is_empty() && !empty).then_some(name));
            args.bound[at].1.value = setting(cx, tensor, span);
        }
    }
    hidden
}

/// The refusal of an op that is in none of `tables`, where it would be called `name`.
pub fn unknown_op(op: &Operation, name: &str, tables: &[&'static [Function]]) -> Error {
    let mut names = tables.iter().copied().flatten().flat_map(|function| function.names.split(' '));
    let refusal = error!(Unsupported, "`{:.60}` is not an op that is read", op.name);
    match closest(name, &mut names) {
        Some(meant) => refusal.advise(format_args!("did you mean `{meant}`?")),
        None => refusal,
    }
}
