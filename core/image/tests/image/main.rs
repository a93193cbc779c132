//! Everything that stridelab-image writes, read back by someone else's decoder.

mod animations;
mod lzw;
mod quantising;
mod rules;
mod stills;
mod support;

#[cfg(target_arch = "wasm32")]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);
