//! Whether two sources give the same numbers for the same data, each in its own layout, and if not, why.
//!
//! Single layers are compared by their windows, at any size. Anything else is run on data that is lined up by the roles
//! of its axes.

mod causes;
mod data;
mod excerpt;
mod features;
mod pairs;
mod roles;

pub use excerpt::{Cell, Excerpt};
pub use pairs::{PAIRS, Pair};

use stridelab_base::limits::COMPARISON_WORK;
use stridelab_base::{Result, ensure};

use crate::program::{Extent, Note, Program, Shown};
use crate::slide::Graph;
use crate::translate::Translation;
use crate::{Array, read};
use roles::Lined;

/// Below this much work, running is as quick as reasoning, and settles the corners where a difference cannot show.
const QUICK: f64 = 2e5;

/// One of the two things to compare.
#[derive(Clone, Copy, Debug)]
pub struct Side<'a> {
    /// Its text.
    pub source: &'a str,
    /// Its operands' shapes, in its own layouts.
    pub shapes: &'a [Vec<Extent>],
}

/// The verdict.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// Whether the numbers are the same, but for the rounding of floats.
    pub same: bool,
    /// Each cause of a difference.
    pub differences: Vec<Note>,
    /// Where they differ, code in the right side's framework that gives the left side's numbers.
    pub matching: Option<String>,
}

/// Both first results on the same data, with their axes in the order batch, channels, space, where they have roles.
#[derive(Clone, Debug)]
pub struct Outputs {
    /// The left side's, then the right side's.
    pub arrays: [Array; 2],
    /// How many of the last axes are spatial.
    spatial: usize,
    /// The largest difference that rounding explains.
    tolerance: f64,
}

impl Outputs {
    /// Runs both on small whole numbers. It fails if they do not take the same data, or if one is more work than `budget`.
    pub fn of(left: &Program, right: &Program, budget: f64) -> Result<Self> {
        let graphs = [Graph::new(left), Graph::new(right)];
        let sides = Lined::pair(&graphs);
        let mismatch = causes::operands(&sides).into_iter().next();
        ensure!(mismatch.is_none(), Invalid, "{}", mismatch.map(|note| note.message).unwrap_or_default());
        data::run_both(&sides, 0, budget)
    }

    /// Whether two of their numbers differ by more than rounding.
    pub fn differ(&self, left: f64, right: f64) -> bool {
        !(left == right || (left - right).abs() <= self.tolerance || (left.is_nan() && right.is_nan()))
    }

    /// How many cells differ, where the shapes are the same.
    pub fn differing(&self) -> Option<usize> {
        let [left, right] = &self.arrays;
        (left.shape() == right.shape())
            .then(|| left.numbers().zip(right.numbers()).filter(|&(a, b)| self.differ(a, b)).count())
    }
}

/// Reads both sides and compares them.
pub fn compare(left: Side, right: Side) -> Result<Comparison> {
    Comparison::of(&read(left.source, left.shapes)?, &read(right.source, right.shapes)?)
}

/// The shapes that give `right` the data of `left`, for the operands that its text leaves open.
pub fn shapes_like(left: &Program, right: &str) -> Option<Vec<Vec<Extent>>> {
    let right = read(right, &[]).ok()?;
    let graphs = [Graph::new(left), Graph::new(&right)];
    let [left, right] = Lined::pair(&graphs);
    right.shapes_from(&left)
}

fn note(kind: &'static str, message: String) -> Note {
    Note { kind, message, layer: None }
}

impl Comparison {
    /// Compares two programs that have been read.
    pub fn of(left: &Program, right: &Program) -> Result<Self> {
        Self::within(left, right, COMPARISON_WORK)
    }

    /// The same, but it refuses to run a side that is more work than `budget`.
    pub fn within(left: &Program, right: &Program, budget: f64) -> Result<Self> {
        let graphs = [Graph::new(left), Graph::new(right)];
        let sides = Lined::pair(&graphs);
        let mut differences = causes::operands(&sides);
        if differences.is_empty() {
            differences = values(&sides, budget)?;
            differences.extend(causes::indices(&sides));
        } else {
            differences.extend(causes::layers(&sides));
        }
        let same = differences.is_empty();
        // The native form would leave a flip to the weights, and here the weights stay as they are.
        let flips = |it: &Translation| it.notes.iter().any(|note| note.message.contains("np.flip"));
        let translation = (!same).then(|| Translation::of(left, right.framework).ok()).flatten();
        let layered = right.layers.iter().any(|layer| layer.name.starts_with(char::is_uppercase));
        let drop_in = |it: &Translation| flips(it) || (!layered && sides[0].laid_out_like(&sides[1]));
        Ok(Self { same, differences, matching: translation.map(|it| if drop_in(&it) { it.code } else { it.native }) })
    }
}

/// Why the first results differ, given that the operands line up.
fn values(sides: &[Lined; 2], budget: f64) -> Result<Vec<Note>> {
    let shapes = sides.each_ref().map(Lined::result_shape);
    let mut notes = causes::layers(sides);
    if shapes[0] != shapes[1] {
        let [left, right] = sides.each_ref().map(|side| Shown(side.program.shape(side.result).unwrap_or_default()));
        notes.push(note(
            "shape",
            format!("The results have different shapes. The left gives {left}, and the right {right}."),
        ));
        return Ok(notes);
    }
    let quick = sides.iter().all(|side| data::cost(side).is_some_and(|cost| cost <= QUICK));
    if sides.iter().all(Lined::is_single_layer) {
        let known = sides.iter().flat_map(|side| &side.windows).all(|it| it.slide.axis(0).is_some());
        ensure!(known, Invalid, "the answer depends on the sizes of the input and the filter; give the shapes");
        if notes.is_empty() || !quick {
            return Ok(notes);
        }
    }
    for seed in if quick { 0..6 } else { 1..2 } {
        let outputs = data::run_both(sides, seed, budget)?;
        let (count, all) = (outputs.differing().unwrap_or(1), outputs.arrays[0].numbers().count());
        if count > 0 {
            let message = format!("The numbers differ. On the same data, {count} of {all} outputs disagree.");
            return Ok(if notes.is_empty() { vec![note("values", message)] } else { notes });
        }
    }
    Ok(Vec::new())
}
