//! ONNX and MLIR, where each op is a statement and the text states its types.

use super::{Listing, fill, numbered};
use crate::program::{Extent, Framework, Shown};
use crate::translate::plan::{Act, Id};
use crate::translate::write::{Call, Form, Input, Syntax, joined, onnx_constant, stablehlo_dense};

/// A tensor's name and its type, as the text has them.
type Typed = (String, String);

/// The extents as a type writes them: `1x3x` in MLIR, and `[1,3]` in ONNX.
pub(crate) fn extents(syntax: Syntax, shape: &[Extent]) -> String {
    match syntax {
        _ if shape.is_empty() => String::new(),
        Syntax::Onnx => format!("[{}]", Shown(shape).to_string().replace('x', ",")),
        _ => format!("{}x", Shown(shape)),
    }
}

fn type_text(syntax: Syntax, shape: &[Extent], element: &str) -> String {
    let extents = extents(syntax, shape);
    if syntax == Syntax::Onnx { format!("float{extents}") } else { format!("tensor<{extents}{element}>") }
}

/// The statements of a graph so far.
struct Body {
    framework: Framework,
    syntax: Syntax,
    lines: Vec<String>,
}

impl Body {
    fn push(&mut self, call: &Call, inputs: &[Typed], (name, result): &Typed) {
        let (names, types): (Vec<String>, Vec<String>) = inputs.iter().cloned().unzip();
        let attributes = call.listed(Form::Keyword, " = ").join(", ");
        let within = |open: &str, text: &str, close: &str| {
            if text.is_empty() { String::new() } else { [open, text, close].concat() }
        };
        let op = if self.syntax == Syntax::Onnx {
            format!("{}{} ($*)", call.callee, within(" <", &attributes, ">"))
        } else {
            let head = if call.callee.contains(' ') { call.callee.clone() } else { format!("\"{}\"($*)", call.callee) };
            let signature = if call.infix { result.clone() } else { format!("({}) -> {result}", types.join(", ")) };
            format!("{head}{}{} : {signature}", within(" (", &call.extra, ")"), within(" {", &attributes, "}"))
        };
        self.lines.extend(format!("{name} = {}", fill(&op, &names, name)).lines().map(str::to_owned));
    }

    /// A constant of MLIR, given its attribute's elements.
    fn mlir_constant(&mut self, elements: &str, made: &Typed) {
        let call = match self.framework {
            Framework::StableHlo => Call { infix: true, ..Call::new(format!("stablehlo.constant {elements}")) },
            Framework::TfMlir => Call::new("tf.Const").keyword("value", format!("{elements} : {}", made.1)),
            _ => Call::new("tfl.pseudo_const").keyword("value", format!("{elements} : {}", made.1)),
        };
        self.push(&call, &[], made);
    }

    /// An op's input, after the statement that makes it, if it needs one.
    fn input(&mut self, input: &Input, given: &[(Typed, usize)], (owner, result): &Typed, rank: usize) -> Typed {
        let syntax = self.syntax;
        let typed = |name: &str, shape: &[i64], element: &str| {
            (
                format!("{owner}_{name}"),
                type_text(syntax, &shape.iter().copied().map(Some).collect::<Vec<_>>(), element),
            )
        };
        match input {
            Input::Step(index) => given[*index].0.clone(),
            Input::Named(name) => typed(name, &[], ""),
            Input::Broadcast(index) => {
                let ((source, own), made) = (&given[*index], (format!("{owner}_{index}"), result.clone()));
                let call = Call::new(format!("stablehlo.broadcast_in_dim $0, dims = [{}]", joined(rank - own..rank)));
                self.push(&call, std::slice::from_ref(source), &made);
                made
            }
            Input::Integers(name, numbers, shape) => {
                let made = typed(name, shape, "i32");
                let elements = match shape.len() {
                    0 => joined(numbers),
                    1 => format!("[{}]", joined(numbers)),
                    _ => format!("[{}]", joined(numbers.chunks(2).map(|pair| format!("[{}]", joined(pair))))),
                };
                match syntax {
                    Syntax::Onnx if numbers.is_empty() => {
                        self.push(&Call::new("Constant").keyword("value", "int64[0] {}"), &[], &made)
                    }
                    Syntax::Onnx => self.push(&Call::new("Constant").keyword("value_ints", elements), &[], &made),
                    _ => self.mlir_constant(&format!("dense<{elements}>"), &made),
                }
                made
            }
            Input::Float(name, number, shape) => {
                let made = typed(name, shape, "f32");
                match syntax {
                    Syntax::Onnx => self.push(&onnx_constant(&[*number], shape), &[], &made),
                    _ => self.mlir_constant(&stablehlo_dense(&[*number], shape), &made),
                }
                made
            }
        }
    }
}

impl Listing<'_> {
    /// The statements, and each step's name. `fresh` names the nth step, and is told if that is a result.
    pub fn body(&self, fresh: &dyn Fn(usize, Option<usize>) -> String) -> (Vec<String>, Vec<String>) {
        let (writer, mut names) = (self.plan.writer, self.names());
        let mut body = Body { framework: writer.framework, syntax: writer.syntax, lines: Vec::new() };
        for (count, id) in self.steps().into_iter().enumerate() {
            let step = &self.plan.steps[id];
            names[id] = fresh(count, self.results.iter().position(|&result| result == id));
            let typed = |id: Id| (names[id].clone(), type_text(writer.syntax, self.plan.shape(id), "f32"));
            let given: Vec<(Typed, usize)> =
                step.inputs.iter().map(|&it| (typed(it), self.plan.shape(it).len())).collect();
            let result = typed(id);
            if writer.syntax == Syntax::Onnx && !step.call.extra.is_empty() {
                body.lines.push(fill(&step.call.extra, std::slice::from_ref(&names[step.inputs[0]]), &result.0));
            }
            let inputs: Vec<Typed> = match step.act {
                Act::Ones if step.call.inputs.is_empty() => Vec::new(),
                _ if step.call.inputs.is_empty() => given.into_iter().map(|it| it.0).collect(),
                _ => {
                    step.call.inputs.iter().map(|input| body.input(input, &given, &result, step.shape.len())).collect()
                }
            };
            body.push(&step.call, &inputs, &result);
        }
        (body.lines, names)
    }

    /// A whole graph or function.
    pub(super) fn graph(&self) -> String {
        let syntax = self.plan.writer.syntax;
        let type_of = |id: Id| type_text(syntax, self.plan.shape(id), "f32");
        if syntax == Syntax::Mlir {
            let arguments = self.arguments.iter().map(|(id, name)| (*id, format!("%{name}"))).collect();
            let listing = Listing { plan: self.plan, arguments, results: self.results.clone() };
            let (lines, names) =
                listing.body(&|count, result| result.map_or(format!("%t{}", count + 1), |it| numbered("%y", it)));
            let arguments = joined(listing.arguments.iter().map(|(id, name)| format!("{name}: {}", type_of(*id))));
            let types = joined(self.results.iter().map(|&id| type_of(id)));
            let results = if self.results.len() == 1 { types.clone() } else { format!("({types})") };
            let returns = format!("return {} : {types}", joined(self.results.iter().map(|&id| &names[id])));
            return format!(
                "func.func @main({arguments}) -> {results} {{\n  {}\n}}",
                [lines, vec![returns]].concat().join("\n  ")
            );
        }
        let (mut lines, names) =
            self.body(&|count, result| result.map_or(format!("t{}", count + 1), |it| numbered("y", it)));
        let results = self.results.iter().enumerate().map(|(index, &id)| (id, numbered("y", index)));
        lines.extend(
            results
                .clone()
                .filter(|(id, name)| names[*id] != *name)
                .map(|(id, name)| format!("{name} = Identity ({})", names[id])),
        );
        let declare = |(id, name): (Id, String)| format!("{} {name}", type_of(id));
        let (arguments, results) = (joined(self.arguments.iter().cloned().map(declare)), joined(results.map(declare)));
        format!(
            "<ir_version: 10, opset_import: [\"\" : 22]>\nmain ({arguments}) => ({results}) {{\n  {}\n}}",
            lines.join("\n  ")
        )
    }
}
