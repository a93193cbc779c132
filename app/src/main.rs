//! Starts the playground.

fn main() {
    stridelab_app::page::start();
}
