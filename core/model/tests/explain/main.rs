//! What `explain` says of a program, and what `run` makes of one.

mod fields;
mod notes;
mod numbers;
mod suggestions;

use stridelab_model::program::Extent;
use stridelab_model::{Explanation, explain};

fn shape(extents: &[i64]) -> Vec<Extent> {
    extents.iter().copied().map(Some).collect()
}

fn explained(source: &str, input: &[i64]) -> Explanation {
    explain(source, &[shape(input)]).unwrap_or_else(|error| panic!("{source}: {error}"))
}
