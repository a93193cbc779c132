//! Every plan against the reference, natively and on wasm.

mod accuracy;
mod large;
mod problem;
mod random;

#[cfg(target_arch = "wasm32")]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);
