//! Framework code in, answers out.

use stridelab_base::error;
use wasm_bindgen::prelude::*;

use crate::Thrown;

/// Explains `source`.
#[wasm_bindgen]
pub fn explain(_source: &str) -> Thrown<String> {
    Err(error!(Unsupported, "no framework can be read yet").into())
}
