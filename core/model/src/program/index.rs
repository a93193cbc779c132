//! Subscripts, by NumPy's rules. TensorFlow's five masks say the same things.

use stridelab_base::window::div_ceil;
use stridelab_base::{Result, ensure};

use super::Extent;

/// One item of a subscript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    /// `start:end:step`. Negative bounds count from the end, and bounds outside the axis are clamped.
    Range {
        /// The first index; by default the end that the step leaves from.
        start: Option<i64>,
        /// The index that it stops short of; by default it runs off the axis.
        end: Option<i64>,
        /// Not zero.
        step: i64,
    },
    /// One index, which takes its axis away.
    At(i64),
    /// `None`: a new axis of extent 1.
    NewAxis,
    /// `...`: every axis that nothing else mentions.
    Ellipsis,
}

/// The indices that a subscript takes from one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    /// The first.
    pub start: i64,
    /// How many.
    pub count: i64,
    /// From one to the next.
    pub step: i64,
}

impl Index {
    /// `:`
    pub const ALL: Self = Self::Range { start: None, end: None, step: 1 };

    /// The subscript with its ellipsis, stated or implied at the end, written out for a tensor of `rank`.
    pub fn expand(subscript: &[Self], rank: usize) -> Result<Vec<Self>> {
        let used = subscript.iter().filter(|index| matches!(index, Self::Range { .. } | Self::At(_))).count();
        ensure!(used <= rank, Invalid, "the subscript has {used} indices, but the tensor has rank {rank}");
        let mut parts = subscript.split(|index| *index == Self::Ellipsis);
        let (before, after) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        ensure!(parts.next().is_none(), Invalid, "a subscript can have only one ellipsis");
        Ok([before, &vec![Self::ALL; rank - used], after].concat())
    }

    /// What this takes from an axis of `extent`. A new axis and an ellipsis take all of it.
    pub fn pick(self, extent: i64) -> Result<Pick> {
        let from_end = |index: i64| if index < 0 { index + extent } else { index };
        match self {
            Self::At(at) => {
                ensure!((0..extent).contains(&from_end(at)), Invalid, "index {at} is outside an axis of {extent}");
                Ok(Pick { start: from_end(at), count: 1, step: 1 })
            }
            Self::Range { start, end, step } => {
                ensure!(step != 0, Invalid, "a slice's step cannot be 0");
                let step = step.clamp(-extent.max(1), extent.max(1));
                let (low, high) = if step > 0 { (0, extent) } else { (-1, extent - 1) };
                let (first, last) = if step > 0 { (low, high) } else { (high, low) };
                let bound = |given: Option<i64>, default| given.map_or(default, |at| from_end(at).clamp(low, high));
                let (start, end) = (bound(start, first), bound(end, last));
                let count = div_ceil((end - start) * step.signum(), step.abs()).max(0);
                Ok(Pick { start: start.max(0), count, step })
            }
            Self::NewAxis | Self::Ellipsis => Self::ALL.pick(extent),
        }
    }

    /// What a subscript takes from each axis of `shape`.
    pub fn picks(subscript: &[Self], shape: &[i64]) -> Result<Vec<Pick>> {
        let indices = Self::expand(subscript, shape.len())?.into_iter().filter(|index| *index != Self::NewAxis);
        indices.zip(shape).map(|(index, &extent)| index.pick(extent)).collect()
    }

    /// The shape that a subscript leaves of `input`.
    pub fn shape(subscript: &[Self], input: &[Extent]) -> Result<Vec<Extent>> {
        let (mut extents, mut shape) = (input.iter().copied(), Vec::new());
        for index in Self::expand(subscript, input.len())? {
            let extent = if index == Self::NewAxis { Some(1) } else { extents.next().flatten() };
            let count = index.pick(extent.unwrap_or(super::shape::LARGEST))?.count;
            if !matches!(index, Self::At(_)) {
                shape.push(extent.and(Some(count)));
            }
        }
        Ok(shape)
    }
}
