//! Translating, comparing and editing.

mod compare;
mod edit;
mod random;
mod translate;

use stridelab_model::program::Extent;

/// Reads `1x1x7x7,1x1x3x3`.
fn shapes(text: &str) -> Vec<Vec<Extent>> {
    let shape = |shape: &str| shape.split('x').map(|extent| extent.parse().ok()).collect();
    text.split(',').filter(|shape| !shape.is_empty()).map(shape).collect()
}
