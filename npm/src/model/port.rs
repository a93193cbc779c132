//! From one framework to another.

use js_sys::JsString;
use stridelab_base::error;
use stridelab_model::compare::Comparison;
use stridelab_model::program::Framework;
use stridelab_model::{read, translate};
use wasm_bindgen::prelude::*;

use super::{answers, operands, reading};
use crate::Thrown;

/// The translation, as JSON.
#[wasm_bindgen]
pub fn translate(source: &JsString, target: &str, shapes: &[f64]) -> Thrown<String> {
    let known = || Framework::ALL.map(Framework::id).join(", ");
    let target = Framework::from_id(target)
        .ok_or_else(|| error!(Invalid, "the target must be one of {}, not \"{target:.40}\"", known()))?;
    reading(source, |source| answers::translation(&translate::translate(source, target, &operands::shapes(shapes))?))
}

/// The comparison, as JSON.
#[wasm_bindgen]
pub fn compare(left: &JsString, left_shapes: &[f64], right: &JsString, right_shapes: &[f64]) -> Thrown<String> {
    let program = |side, source, shapes| {
        reading(source, |source| read(source, &operands::shapes(shapes))).map_err(|refusal| refusal.on_side(side))
    };
    let (left, right) = (program("left", left, left_shapes)?, program("right", right, right_shapes)?);
    Ok(answers::comparison(&Comparison::of(&left, &right)?)?)
}
