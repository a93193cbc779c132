//! MLIR in any of its dialects: finds the function to read, and the table that has each op.

mod normal;
mod stablehlo;
mod tflite;

use std::mem::take;

use stridelab_base::{Result, Span, error};

use super::graph::{Graph, declare, index, unknown_op};
use super::tensorflow::raw;
use super::{Context, Function, common, function, is_among};
use crate::program::Framework;
use crate::syntax::graph::{Block, Name, Operation};
use crate::syntax::{Kind, Source, Value, mlir};

/// An op that only tells the compiler something about its input.
const HINT: Function = function("", "@input ~sharding ~shape ~layerStats ~axisStats ~axis", common::unchanged);

/// Whether `text` is MLIR, or FileCheck lines for it.
pub fn recognise(text: &str) -> bool {
    const STARTS: &str =
        "func.func ,func @,module {,module @,module attributes,\"builtin.module,\"tf.,\"tfl.,\"mhlo.,\"stablehlo.";
    text.lines().map(str::trim_start).any(|line| match line.as_bytes() {
        [b'%', next, ..] => (next.is_ascii_alphanumeric() || *next == b'_') && line.contains('='),
        [b'/' | b'C', ..] => mlir::is_check(line),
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
    let (places, mut free, mut computed) = (index(&functions), Vec::new(), Vec::new());
    for function in &functions {
        free.push(!function.regions.is_empty());
        computed.push(function.regions.first().map(|body| normal::computation(body, Span::default()).kind));
    }
    for block in functions.iter_mut().flat_map(|function| &mut function.regions).chain([&mut loose]) {
        normal::normalise(block, &mut |symbol| {
            let &at = places.get(symbol)?;
            free[at] = false;
            computed[at].clone()
        })?;
    }
    // The function to read is `main`, or else the first that no other calls.
    let (main, mut uncalled) = (places.get("main").copied(), (0..functions.len()).filter(|&at| free[at]));
    let entry = functions.get(main.or_else(|| uncalled.next()).unwrap_or(0)).filter(|_| !computes(&loose));
    let graph = Graph { functions: &functions, places: &places, lookup: &lookup, closed: false };
    let body = entry.and_then(|function| function.regions.first()).unwrap_or(&loose);
    let results = graph.read(cx, body)?;
    if let Some(entry) = entry {
        // A function that is cut off before its end does not yet give what it declares.
        let whole = body.operations.last().is_some_and(Operation::returns);
        let declared = if whole { &entry.results[..] } else { &[] };
        if let [.., last] = declared
            && declared.len() != results.len()
        {
            let refusal =
                error!(Invalid, "the function declares {} results, but gives {}", declared.len(), results.len());
            return Err(refusal.at(last.span));
        }
        for (result, declared) in results.iter().zip(declared) {
            let result = cx.tensor(result)?;
            declare(cx, result, declared)?;
        }
        if main.is_none() && uncalled.next().is_some() {
            let name = entry.label.as_deref().unwrap_or_default();
            let message = format!("Only the first function, @{name}, is read. Paste another alone to see it.");
            cx.builder.note("other-functions", message);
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
        self.functions.iter().flat_map(|function| &function.regions).chain([&self.loose]).any(computes)
    }
}

fn computes(block: &Block) -> bool {
    block.operations.iter().any(|op| !op.returns())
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
    let unpooled = Name::new("unpooled", span);
    let outputs = vec![(unpooled.clone(), 1)];
    let op = Operation { name, inputs, outputs, results, attributes, callee, span, ..Operation::default() };
    function.regions = vec![Block { parameters, operations: vec![op, Operation::returning(vec![unpooled])] }];
}

fn lookup(op: &Operation) -> Result<(&'static Function, Option<Framework>)> {
    let (dialect, name) = op.name.split_once('.').unwrap_or_default();
    let (function, framework, table) = match dialect {
        _ if is_among(&op.name, "tensor.cast sdy.sharding_constraint tf.EnsureShape tfl.stats") => {
            return Ok((&HINT, None));
        }
        "stablehlo" | "mhlo" | "chlo" => (Function::find(stablehlo::OPS, name), Framework::StableHlo, stablehlo::OPS),
        "tf" => (Function::find(raw::OPS, name), Framework::TfMlir, raw::OPS),
        "tfl" => (tflite::find(name), Framework::TfLite, tflite::OPS),
        _ => return Err(unknown_op(op, "", &[]).advise("the dialects that are read are stablehlo, mhlo, tf and tfl")),
    };
    function.map(|function| (function, Some(framework))).ok_or_else(|| unknown_op(op, name, &[table]))
}
