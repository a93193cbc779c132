//! How failures reach JavaScript. `npm/js/runtime.ts` supplies the imports.

use stridelab_base::Error;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = host)]
    fn refusal(kind: &str, message: &str, start: Option<usize>, end: Option<usize>) -> JsValue;

    #[wasm_bindgen(js_namespace = host)]
    fn panicked(message: &str);
}

/// What an export returns. `?` turns an [`Error`] into its failure, which JavaScript sees as a `StridelabError`.
pub type Thrown<T> = Result<T, Refusal>;

/// A `StridelabError`.
pub struct Refusal(JsValue);

impl Refusal {
    /// Keeps the error's span, which points into `source`.
    pub fn in_source(error: &Error, source: &str) -> Self {
        Self::new(error, error.span().map(|span| span.utf16(source)))
    }

    /// Says which of two sources it is about.
    #[must_use]
    pub fn on_side(self, side: &str) -> Self {
        // This fails only on what is not an object.
        let _ = js_sys::Reflect::set(&self.0, &"side".into(), &side.into());
        self
    }

    fn new(error: &Error, span: Option<[usize; 2]>) -> Self {
        Self(refusal(error.kind().name(), error.message(), span.map(|span| span[0]), span.map(|span| span[1])))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::new(&error, None)
    }
}

impl From<Refusal> for JsValue {
    fn from(refusal: Refusal) -> Self {
        refusal.0
    }
}

/// Passes a panic's message on, since the trap that follows has none.
#[wasm_bindgen(start)]
pub fn start() {
    std::panic::set_hook(Box::new(|info| panicked(&info.to_string())));
}
