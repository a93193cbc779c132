//! Framework code in, answers out.

mod answers;
mod diagram;
mod operands;
mod port;

use js_sys::{Array, JsString};
use serde_json::json;
use stridelab_base::{Result, ensure, limits};
use stridelab_model as model;
use wasm_bindgen::prelude::*;

use crate::{Refusal, Thrown};
use operands::Operand;

/// Copies a source into wasm, unless it is too long. A UTF-16 unit is at least one byte.
fn text(source: &JsString) -> Result<String> {
    let (units, most) = (source.length() as usize, limits::SOURCE_BYTES);
    ensure!(units <= most, Limit, "the source has {units} characters, past the limit of {most} bytes");
    Ok(source.into())
}

/// Runs `job` on a source, into which the span of its error points.
fn reading<T>(source: &JsString, job: impl FnOnce(&str) -> Result<T>) -> Thrown<T> {
    let source = text(source)?;
    job(&source).map_err(|error| Refusal::in_source(&error, &source))
}

/// The explanation, as JSON.
#[wasm_bindgen]
pub fn explain(source: &JsString, shapes: &[f64]) -> Thrown<String> {
    reading(source, |source| answers::explanation(source, &model::read(source, &operands::shapes(shapes))?))
}

/// Each result as its data and its shape.
#[wasm_bindgen]
pub fn run(source: &JsString, given: Vec<Operand>) -> Thrown<Array> {
    let results = reading(source, |source| model::run(source, operands::arrays(&given)?))?;
    Ok(results.iter().map(operands::result).collect::<Result<_>>()?)
}

/// The shapes in `shapes`, as JSON.
#[wasm_bindgen(js_name = parseShapes)]
pub fn parse_shapes(shapes: &JsString) -> Thrown<String> {
    Ok(answers::to_json(&stridelab_scene::address::parse_shapes(&text(shapes)?)?)?)
}

/// The main limits, as JSON.
#[wasm_bindgen]
pub fn limits() -> String {
    use limits::{ELEMENTS, LAYERS, NESTING, RANK, SOURCE_BYTES};
    json!({ "sourceBytes": SOURCE_BYTES, "nesting": NESTING, "layers": LAYERS, "rank": RANK, "elements": ELEMENTS })
        .to_string()
}
