//! MLIR in any of its dialects: finds the function to read, and puts each op into the one form that the tables take.

use std::mem::take;

use stridelab_base::{Result, Span, error};

use super::binder::Signature;
use super::graph::{CALL, GROUP, Graph, declare, unknown_op};
use super::tensorflow::raw;
use super::{Context, Function, common, function, is_among, stablehlo, tflite};
use crate::program::{Element, Framework};
use crate::syntax::graph::{Block, Name, Operation};
use crate::syntax::{Field, Kind, Source, Value, mlir};

/// Whether `text` is MLIR, or FileCheck lines for it.
pub fn recognise(text: &str) -> bool {
    const STARTS: &str =
        "func.func ,func @,module {,module @,module attributes,\"builtin.module,\"tf.,\"tfl.,\"mhlo.,\"stablehlo.";
    text.lines().map(str::trim_start).any(|line| match line.as_bytes() {
        [b'%', next, ..] => (next.is_ascii_alphanumeric() || *next == b'_') && line.contains('='),
        [b'/' | b'C', ..] => {
            line.trim_start_matches(['/', ' ']).starts_with("CHECK") && line.contains(':') && !line.contains("CHECK_")
        }
        [b'f' | b'm' | b'"', ..] if STARTS.split(',').any(|start| line.starts_with(start)) => true,
        [b's' | b'm', ..] => (line.starts_with("stablehlo.") || line.starts_with("mhlo.")) && line.contains('%'),
        _ => false,
    })
}

/// Reads the ops of `source`, or if it has none, those that its FileCheck lines match.
pub fn read(source: &Source, cx: &mut Context) -> Result<Vec<Value>> {
    cx.builder.set_framework(Framework::StableHlo);
    let (mut module, mut wildcard) = (Module::new(mlir::parse(source)?), false);
    if !module.has_ops() {
        let checks;
        (checks, wildcard) = mlir::uncomment(source);
        module = Module::new(mlir::parse(&checks)?);
    }
    let Module { mut functions, mut loose } = module;
    let reducers: Vec<_> = functions
        .iter()
        .map(|it| (it.label.clone(), it.regions.first().map(|body| computation(body, it.span))))
        .collect();
    let reducer = |symbol: &str| reducers.iter().find(|(name, _)| name.as_deref() == Some(symbol))?.1.clone();
    let mut called = Vec::new();
    for block in functions.iter_mut().flat_map(|function| &mut function.regions).chain([&mut loose]) {
        normalise(block, &reducer, &mut called)?;
    }
    let free = |function: &&Operation| {
        !function.regions.is_empty() && !function.label.as_ref().is_some_and(|it| called.contains(it))
    };
    let main =
        functions.iter().find(|function| function.label.as_deref() == Some("main") && !function.regions.is_empty());
    let entry =
        main.or_else(|| functions.iter().find(free)).or(functions.first()).filter(|_| loose.operations.is_empty());
    let graph = Graph { functions: &functions, lookup: &lookup, closed: false };
    let results = graph.read(cx, entry.and_then(|function| function.regions.first()).unwrap_or(&loose))?;
    if let Some(entry) = entry {
        for (result, declared) in results.iter().zip(&entry.results) {
            let result = cx.tensor(result)?;
            declare(cx, result, declared)?;
        }
        if main.is_none() && functions.iter().filter(free).nth(1).is_some() {
            let name = entry.label.as_deref().unwrap_or_default();
            cx.builder.note(
                "other-functions",
                format!("Only the first function, @{name}, is read. Paste another alone to see it."),
            );
        }
    }
    if wildcard {
        let message = "A FileCheck wildcard may hide attributes. Those that are not written have their defaults.";
        cx.builder.note("wildcard", message.into());
    }
    Ok(results)
}

/// A text's functions, and the ops that stand outside any.
#[derive(Default)]
struct Module {
    functions: Vec<Operation>,
    loose: Block,
}

impl Module {
    fn new(block: Block) -> Self {
        let mut module = Self::default();
        module.add(block);
        module
    }

    fn add(&mut self, block: Block) {
        for mut op in block.operations {
            match op.short_name() {
                "module" => take(&mut op.regions).into_iter().for_each(|region| self.add(region)),
                "func" => {
                    op.label = op.attribute("sym_name").and_then(Value::as_text).map(Into::into).or(op.label);
                    implement(&mut op);
                    self.functions.push(op);
                }
                "mesh" | "global_tensor" | "session_initializer" => {}
                _ => self.loose.operations.push(op),
            }
        }
    }

    fn has_ops(&self) -> bool {
        let blocks = self.functions.iter().flat_map(|function| &function.regions).chain([&self.loose]);
        blocks.flat_map(|block| &block.operations).any(|op| !op.returns())
    }
}

/// Makes a function that says it is `addons:MaxUnpooling2D` that one op, whatever its body.
fn implement(function: &mut Operation) {
    let Some([name, Value { kind: Kind::Dict(attributes), .. }]) =
        function.attribute("tf._implements").map(Value::items)
    else {
        return;
    };
    if name.as_text() != Some("addons:MaxUnpooling2D") {
        return;
    }
    let (span, callee, attributes, results) = (function.span, name.span, attributes.clone(), function.results.clone());
    let mut parameters = function.regions.pop().map_or_else(|| function.inputs.clone(), |body| body.parameters);
    for (at, parameter) in parameters.iter_mut().enumerate().filter(|(_, it)| &*it.text == Name::ANONYMOUS) {
        parameter.text = format!("%arg{at}").into();
    }
    let (name, inputs) = ("tf.MaxUnpooling2D".into(), parameters.clone());
    let op = Operation { name, inputs, results, attributes, callee, span, ..Operation::default() };
    function.regions = vec![Block { parameters, operations: vec![op] }];
}

fn lookup(op: &Operation) -> Result<(&'static Function, Option<Framework>)> {
    let (dialect, name) = op.name.split_once('.').unwrap_or_default();
    let (function, framework, table) = match dialect {
        // These only tell the compiler something.
        _ if is_among(&op.name, "tensor.cast sdy.sharding_constraint tf.EnsureShape tfl.stats") => {
            return Ok((
                &const { function("", "@input ~sharding ~shape ~layerStats ~axisStats ~axis", common::unchanged) },
                None,
            ));
        }
        "stablehlo" | "mhlo" | "chlo" => (Function::find(stablehlo::OPS, name), Framework::StableHlo, stablehlo::OPS),
        "tf" => (Function::find(raw::OPS, name), Framework::TfMlir, raw::OPS),
        "tfl" => (tflite::find(name), Framework::TfLite, tflite::OPS),
        _ => return Err(unknown_op(op, "", &[]).advise("the dialects that are read are stablehlo, mhlo, tf and tfl")),
    };
    function.map(|function| (function, Some(framework))).ok_or_else(|| unknown_op(op, name, &[table]))
}

/// What a region or a function computes from its parameters: for each result, the name of the one op that gives it
/// from that result's two parameters, or a comparison's direction.
fn computation(region: &Block, span: Span) -> Value {
    let results = region.operations.last().filter(|op| op.returns()).map(|op| &op.inputs[..]).unwrap_or_default();
    // JAX's arg-maximum carries the winner's index along. Its first comparison says which extreme it is.
    let steps = "compare compare or compare compare and or select select return".split(' ');
    if region.operations.iter().map(Operation::short_name).eq(steps) {
        let direction = region.operations[0].attributes.first().and_then(|field| field.value.as_text());
        return Kind::Word(if direction == Some("LT") { "argmin" } else { "argmax" }.into()).at(span);
    }
    let word = |(at, result): (usize, &Name)| {
        let op =
            region.operations.iter().take(64).find(|op| op.outputs.iter().any(|(name, _)| name.text == result.text))?;
        let place = |input: &Name| region.parameters.iter().take(64).position(|it| it.text == input.text);
        let ([left, right], pair) =
            (op.inputs.first_chunk::<2>()?.each_ref().map(place), [at, results.len() + at].map(Some));
        let direction = op.attributes.iter().find(|it| it.name.is_none() || it.is("comparison_direction"));
        let name = direction.and_then(|field| field.value.as_text()).unwrap_or(op.short_name());
        let mirrored = [["GE", "LE"], ["GT", "LT"]]
            .iter()
            .find_map(|both| Some(both[1 - both.iter().position(|it| *it == name)?]));
        let symmetric = super::compose::comparison(name).is_none();
        let name = if [right, left] == pair { mirrored.or(symmetric.then_some(name))? } else { name };
        ([left, right] == pair || [right, left] == pair).then(|| Kind::Word(name.into()).at(op.span))
    };
    let mut words: Vec<Value> =
        results.iter().enumerate().map(|it| word(it).unwrap_or(Kind::Opaque.at(span))).collect();
    if words.len() == 1 { words.remove(0) } else { Kind::List(words).at(span) }
}

/// Puts the ops of `block` into the form that the tables take, and notes the functions that they call.
fn normalise(
    block: &mut Block,
    reducer: &dyn Fn(&str) -> Option<Value>,
    called: &mut Vec<std::rc::Rc<str>>,
) -> Result<()> {
    // A test's assertions, and ops that only order others or stand for no tensor.
    block.operations.retain(|op| {
        let checks = [Some(&op.name), op.label.as_ref()].into_iter().flatten().any(|name| name.starts_with("check."));
        !checks && !is_among(op.short_name(), "NoOp no_value")
    });
    for op in &mut block.operations {
        let symbol = ["callee", "f", "decomposition"].into_iter().find_map(|name| op.attribute(name)?.as_text());
        if is_among(op.short_name(), "call PartitionedCall StatefulPartitionedCall composite") {
            (op.label, op.name) = (symbol.map(Into::into).or(op.label.take()), CALL.into());
            called.extend(op.label.clone());
        } else if is_among(&op.name, "tf_executor.graph tf_executor.island tf_device.cluster tf_device.launch") {
            op.name = GROUP.into();
            op.regions.iter_mut().try_for_each(|region| normalise(region, reducer, called))?;
        } else {
            raw::drop_annotations(op);
            spell_out(op)?;
            let names: &[&str] = if op.regions.len() == 2 { &["select", "scatter"] } else { &["computation"] };
            for (name, region) in names.iter().zip(take(&mut op.regions)) {
                op.attributes.push(Field::named(name, op.callee, computation(&region, op.span)));
            }
            for field in op.attributes.iter_mut().filter(|_| op.name.starts_with("tf.Xla")) {
                if let Some(computed) = field.value.as_text().and_then(reducer) {
                    called.extend(field.value.as_text().map(Into::into));
                    field.value.kind = computed.kind;
                }
            }
            imply(op);
        }
    }
    Ok(())
}

/// Gives a custom form's `window = {...}` and `[1:5:2]` as the attributes that they stand for.
fn spell_out(op: &mut Operation) -> Result<()> {
    let mut window = Vec::new();
    for field in take(&mut op.attributes) {
        match field.value.kind {
            Kind::Dict(entries) if field.name.as_deref() == Some("window") => window = entries,
            Kind::List(ranges) if field.name.is_none() && op.short_name() == "slice" => {
                for (at, name) in ["start_indices", "limit_indices", "strides"].into_iter().enumerate() {
                    let part = |range: &Value| match &range.kind {
                        Kind::Slice(parts) => Ok(parts[at].clone()),
                        _ => Err(error!(Syntax, "expected `start:limit` or `start:limit:stride`").at(range.span)),
                    };
                    let parts = Kind::List(ranges.iter().map(part).collect::<Result<_>>()?);
                    op.attributes.push(Field::named(name, field.span, parts.at(field.span)));
                }
            }
            _ => op.attributes.push(field),
        }
    }
    // Where the attribute dictionary repeats a setting of the window, the window's stands.
    for entry in window.iter().take(8) {
        let generic = Signature::new(stablehlo::OPS[0].signature).parameter(entry.name.as_deref(), 0).map(|it| it.name);
        op.attributes.retain(|field| field.name.as_deref() != generic);
    }
    op.attributes.append(&mut window);
    Ok(())
}

/// Gives what the declared results say, such as `shape` and `dtype`, to the ops that have it nowhere else.
fn imply(op: &mut Operation) {
    let Some(result) = op.results.first().and_then(|result| result.declared.as_ref()) else { return };
    let (name, span) = (op.short_name(), op.callee);
    let shaped = op.name.contains("hlo.") && is_among(name, "reshape broadcast_in_dim broadcast iota");
    let typed = is_among(name, "convert iota and or uniform_quantize uniform_dequantize cast quantize dequantize Cast");
    let (typed, split) =
        (typed && !op.name.starts_with("tensor."), &*op.name == "tf.Split" && op.attributes.is_empty());
    if split {
        op.attributes.push(Field::named("num_split", span, Kind::Int(op.results.len() as i64).at(span)));
    }
    if let (true, Some(shape)) = (shaped, &result.shape) {
        op.attributes.push(Field::named("shape", span, Value::from_extents(shape, span)));
    }
    if typed {
        // The result of an op on quantised tensors is rounded into its type afterwards.
        let element = if op.results[0].quantised.is_some() { Element::Float32 } else { result.element };
        let element = if element == Element::Other { "other" } else { element.name() };
        op.attributes.retain(|field| !field.is("DstT"));
        op.attributes.push(Field::named("dtype", span, Kind::Word(element.into()).at(span)));
    }
}
