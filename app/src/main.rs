//! Starts the playground.

use stridelab_app::on_demand::Loaded;
use stridelab_app::views::{VIEWS, View};

/// It is here, and not in the library, so that the element has no trace of the views.
#[cfg_attr(not(debug_assertions), wasm_split_helpers::wasm_split(views, fallible))]
async fn views() -> Loaded<&'static [View]> {
    Ok(VIEWS)
}

fn main() {
    stridelab_app::page::start(|| Box::pin(views()));
}
