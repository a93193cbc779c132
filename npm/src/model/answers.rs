//! Answers as the JSON that `npm/js/answers.ts` describes. One string crosses, however many layers there are.

use serde::Serialize;
use serde_json::json;
use stridelab_base::{Result, Span, error};
use stridelab_model as model;
use stridelab_model::program::{self, Extent, Program};

pub fn to_json(answer: &impl Serialize) -> Result<String> {
    serde_json::to_string(answer).map_err(|cause| error!(Internal, "the answer cannot be written: {cause}"))
}

#[derive(Serialize)]
struct Note<'a> {
    kind: &'a str,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    layer: Option<usize>,
}

fn notes(notes: &[program::Note]) -> Vec<Note<'_>> {
    notes.iter().map(|note| Note { kind: note.kind, message: &note.message, layer: note.layer }).collect()
}

#[derive(Serialize)]
struct Operand<'a> {
    name: &'a str,
    shape: Option<&'a [Extent]>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Layer<'a> {
    op: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a str>,
    span: [usize; 2],
    output_shape: &'a [Extent],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unknown_rank: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    padding: Option<&'a [(Extent, Extent)]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    receptive_field: Option<&'a [f64]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    jump: Option<&'a [f64]>,
    parameters: Option<f64>,
    multiply_adds: Option<f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Explanation<'a> {
    framework: &'a str,
    output_shape: &'a [Extent],
    operands: Vec<Operand<'a>>,
    parameters: Option<f64>,
    multiply_adds: Option<f64>,
    layers: Vec<Layer<'a>>,
    notes: Vec<Note<'a>>,
}

/// Does what [`Span::utf16`] does for many spans, without reading the source again for each.
struct Utf16Index(
    /// After each character that is not ASCII: the byte offset, and by how much it exceeds the UTF-16 offset.
    Vec<(usize, usize)>,
);

impl Utf16Index {
    fn new(source: &str) -> Self {
        let (mut marks, mut excess) = (Vec::new(), 0);
        if !source.is_ascii() {
            for (at, character) in source.char_indices().filter(|(_, character)| !character.is_ascii()) {
                excess += character.len_utf8() - character.len_utf16();
                marks.push((at + character.len_utf8(), excess));
            }
        }
        Self(marks)
    }

    fn convert(&self, span: Span) -> [usize; 2] {
        let excess = |byte| self.0[..self.0.partition_point(|mark| mark.0 <= byte)].last().map_or(0, |mark| mark.1);
        [span.start, span.end].map(|byte| byte - excess(byte))
    }
}

/// Explains `program`, which was read from `source`.
pub fn explanation(source: &str, program: &Program) -> Result<String> {
    let found = model::Explanation::of(program);
    let unknown = || error!(Invalid, "the source does not say how many axes its input has; give the input's shape");
    let index = Utf16Index::new(source);
    let layers = found.layers.iter().zip(&program.layers).map(|(summary, layer)| Layer {
        op: &summary.op,
        label: layer.label.as_deref(),
        span: index.convert(layer.call.span),
        output_shape: summary.output_shape.as_deref().unwrap_or_default(),
        unknown_rank: summary.output_shape.is_none(),
        padding: summary.padding.as_deref(),
        receptive_field: summary.receptive_field.as_deref(),
        jump: summary.jump.as_deref(),
        parameters: summary.parameters,
        multiply_adds: summary.multiply_adds,
    });
    to_json(&Explanation {
        framework: found.framework.id(),
        output_shape: found.output_shape.as_deref().ok_or_else(unknown)?,
        operands: program
            .operands
            .iter()
            .map(|it| Operand { name: &it.name, shape: program.shape(it.value) })
            .collect(),
        parameters: found.layers.iter().map(|layer| layer.parameters).sum(),
        multiply_adds: found.layers.iter().map(|layer| layer.multiply_adds).sum(),
        layers: layers.collect(),
        notes: notes(&found.notes),
    })
}

pub fn translation(found: &model::translate::Translation) -> Result<String> {
    let model::translate::Translation { code, native, operands, .. } = found;
    to_json(&json!({ "code": code, "native": native, "operands": operands, "notes": notes(&found.notes) }))
}

pub fn comparison(found: &model::compare::Comparison) -> Result<String> {
    let mut answer = json!({ "same": found.same, "differences": notes(&found.differences) });
    if let Some(matching) = &found.matching {
        answer["matching"] = matching.as_str().into();
    }
    to_json(&answer)
}
