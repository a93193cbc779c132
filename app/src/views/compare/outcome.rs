//! Reads the right side to suit the left, and compares them within what the page can spare.

use stridelab_core::Result;
use stridelab_core::limits::COMPARED_WORK;
use stridelab_core::model::compare::{Comparison, Excerpt, Outputs, shapes_like};
use stridelab_core::model::edit::hasty_port;
use stridelab_core::model::program::Framework;
use stridelab_core::model::translate::Translation;
use stridelab_core::scene::address::write_shapes;

use crate::reading::Reading;

/// Rows and columns of each output that are shown.
const SIDE: usize = 8;

/// What the right side holds until the user writes it.
pub fn default_port(left: &Reading) -> Option<String> {
    let target = if left.program.framework == Framework::PyTorch { Framework::Keras } else { Framework::PyTorch };
    hasty_port(&left.program).or_else(|| Some(Translation::of(&left.program, target).ok()?.code))
}

/// Without shapes of its own, the right side takes the left's, in its own layout.
pub fn read_other(left: Option<&Reading>, source: &str, shapes: &str) -> Result<Reading> {
    let like = left.filter(|_| shapes.trim().is_empty()).and_then(|left| shapes_like(&left.program, source));
    like.and_then(|like| Reading::of(source, &write_shapes(&like)).ok()).map_or_else(|| Reading::of(source, shapes), Ok)
}

/// All that the view shows of a comparison.
pub struct Outcome {
    pub comparison: Comparison,
    /// How many outputs differ, and how many there are, if both were run and have one shape.
    pub counts: Option<(usize, usize)>,
    /// The cells to show, or why there are none.
    pub excerpt: Result<Excerpt, &'static str>,
}

impl Outcome {
    pub fn of(left: &Reading, right: &Reading) -> Result<Self> {
        let comparison = Comparison::within(&left.program, &right.program, COMPARED_WORK)?;
        let outputs = Outputs::of(&left.program, &right.program, COMPARED_WORK).map_err(|error| match error.kind() {
            stridelab_core::ErrorKind::Limit => "This is too large to run here, so the answer comes from the windows.",
            _ => "The two sides cannot be run on the same data.",
        });
        let count = |it: &Outputs| Some((it.differing()?, it.arrays[0].numbers().count()));
        Ok(Self {
            comparison,
            counts: outputs.as_ref().ok().and_then(count),
            excerpt: outputs.map(|it| it.excerpt(SIDE)),
        })
    }
}
