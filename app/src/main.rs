//! Starts the playground.

use stridelab_app::views::{VIEWS, View};

// It is here, and not in the library, so that the element has no trace of the views.
stridelab_app::split_off!(views: &'static [View] = VIEWS);

fn main() {
    stridelab_app::page::start(|| Box::pin(views()));
}
