//! Recipes for steps that only move elements: pads, slices, flips, transposes and reshapes.

use stridelab_base::limits::RECIPE_PIECES;

use crate::program::{Edge, Extent, Fill, Index};
use crate::translate::plan::{Act, Id, Plan};

/// `start:end:step`, with a bound of 0 left out.
pub(super) fn range(start: i64, end: i64, step: i64) -> Index {
    Index::Range { start: Some(start).filter(|&start| start != 0), end: Some(end).filter(|&end| end != 0), step }
}

impl Plan {
    pub(super) fn transpose(&mut self, input: Id, order: &[usize]) -> Option<Id> {
        if order.is_sorted() {
            return Some(input);
        }
        let shape = order.iter().map(|&axis| self.shape(input)[axis]).collect();
        self.attempt(Act::Transpose(order.to_vec()), &[input], shape)
    }

    pub(super) fn reshape(&mut self, input: Id, shape: Vec<Extent>) -> Option<Id> {
        let unknown = shape.iter().filter(|extent| extent.is_none()).count();
        if unknown <= 1 && self.shape(input) == shape {
            return Some(input);
        }
        let flattens = shape == [None, None] && self.shape(input).len() > 2;
        (unknown <= 1 || flattens).then(|| self.attempt(Act::Reshape, &[input], shape))?
    }

    pub(super) fn flip(&mut self, input: Id, mut axes: Vec<usize>) -> Option<Id> {
        axes.retain(|&axis| self.shape(input)[axis] != Some(1));
        axes.sort_unstable();
        if axes.is_empty() { Some(input) } else { self.alike(Act::Flip(axes), &[input]) }
    }

    pub(super) fn concat(&mut self, pieces: &[Id], axis: usize) -> Option<Id> {
        if let [only] = pieces {
            return Some(*only);
        }
        let mut shape = self.shape(*pieces.first()?).to_vec();
        shape[axis] = pieces.iter().try_fold(0_i64, |total, &piece| total.checked_add(self.shape(piece)[axis]?));
        self.attempt(Act::Concat(axis), pieces, shape)
    }

    /// A subscript of one axis.
    pub(super) fn along(&mut self, input: Id, axis: usize, index: Index) -> Option<Id> {
        let mut subscript = vec![Index::ALL; axis];
        subscript.push(index);
        self.slice(input, &subscript)
    }

    /// Where the target has no such subscript: flip, take ranges that step forwards, and reshape.
    pub(super) fn slice(&mut self, input: Id, subscript: &[Index]) -> Option<Id> {
        let subscript = Index::expand(subscript, self.shape(input).len()).ok()?;
        if subscript.iter().all(|&index| index == Index::ALL) {
            return Some(input);
        }
        let shape = Index::shape(&subscript, self.shape(input)).ok()?;
        if let Some(sliced) = self.attempt(Act::Slice(subscript.clone()), &[input], shape.clone()) {
            return Some(sliced);
        }
        let (mut backwards, mut forwards) = (Vec::new(), Vec::new());
        for &index in subscript.iter().filter(|&&index| index != Index::NewAxis) {
            forwards.push(match index {
                Index::Range { start, end, step: step @ ..0 } => {
                    backwards.push(forwards.len());
                    Index::Range { start: start.map(|at| !at), end: end.map(|at| !at), step: step.checked_neg()? }
                }
                Index::At(at) => range(at, at.checked_add(1)?, 1),
                other => other,
            });
        }
        (forwards != subscript).then_some(())?;
        let flipped = self.flip(input, backwards)?;
        let picked = self.slice(flipped, &forwards)?;
        let reshapes = subscript.iter().any(|index| matches!(index, Index::At(_) | Index::NewAxis));
        if reshapes { self.reshape(picked, shape) } else { Some(picked) }
    }

    /// Where the target has no such pad: spread the cells, pad what is positive, and crop what is negative.
    pub(super) fn pad(&mut self, input: Id, edges: &[Edge], fill: Fill, value: f64) -> Option<Id> {
        if let Some(padded) = self.pad_at_once(input, edges, fill, value) {
            return Some(padded);
        }
        let (mut padded, mut outer, mut crop) = (input, Vec::new(), Vec::new());
        for (axis, edge) in edges.iter().enumerate() {
            let mut after = edge.after;
            if edge.interior > 0 && self.shape(padded)[axis] != Some(1) {
                padded = self.spread(padded, axis, edge.interior, value)?;
                after = after.checked_sub(edge.interior)?;
            }
            outer.push(Edge::new(edge.before.max(0), after.max(0)));
            crop.push(range(edge.before.min(0).checked_neg()?, after.min(0), 1));
        }
        padded = match self.pad_at_once(padded, &outer, fill, value) {
            Some(padded) => padded,
            None => {
                (0..outer.len()).try_fold(padded, |padded, axis| self.copy_edges(padded, axis, outer[axis], fill))?
            }
        };
        self.slice(padded, &crop)
    }

    fn pad_at_once(&mut self, input: Id, edges: &[Edge], fill: Fill, value: f64) -> Option<Id> {
        if edges.iter().all(|edge| *edge == Edge::default()) {
            return Some(input);
        }
        let shape = self.shape(input).iter().zip(edges).map(|(extent, edge)| extent.map(|n| edge.extent(n))).collect();
        self.attempt(Act::Pad(edges.to_vec(), fill, value), &[input], shape)
    }

    /// Puts `gap` cells after every cell of `axis`, by padding a new axis and merging the two.
    fn spread(&mut self, input: Id, axis: usize, gap: i64, value: f64) -> Option<Id> {
        let mut shape = self.shape(input).to_vec();
        shape[axis] = Some(shape[axis]?.checked_mul(gap.checked_add(1)?)?);
        let mut subscript = vec![Index::ALL; axis + 1];
        subscript.push(Index::NewAxis);
        let split = self.slice(input, &subscript)?;
        let mut edges = vec![Edge::default(); shape.len() + 1];
        edges[axis + 1].after = gap;
        let padded = self.pad_at_once(split, &edges, Fill::Constant, value)?;
        self.reshape(padded, shape)
    }

    /// Pads one axis with copies of the input's own cells, by joining runs of them.
    fn copy_edges(&mut self, input: Id, axis: usize, edge: Edge, fill: Fill) -> Option<Id> {
        if edge == Edge::default() {
            return Some(input);
        }
        let extent = self.shape(input)[axis]?;
        (edge.before.max(edge.after) <= RECIPE_PIECES as i64).then_some(())?;
        let mut pieces = Vec::new();
        for (side, cells) in [0..edge.before, edge.before + extent..edge.extent(extent)].into_iter().enumerate() {
            let sources: Vec<i64> = cells.map(|cell| edge.source(fill, extent, cell)).collect::<Option<_>>()?;
            let mut rest = &sources[..];
            while let [first, later @ ..] = rest {
                let step = later.first().map_or(1, |second| if *second == first - 1 { -1 } else { 1 });
                let count = (0..).zip(rest).take_while(|&(at, &source)| source == first + at * step).count();
                // Cells near the end are counted from it, so that the code holds for other sizes.
                let low = (*first).min(rest[count - 1]);
                let low = if (side == 1) == (fill == Fill::Wrap) { low } else { low - extent };
                let run = self.along(input, axis, range(low, low + count as i64, 1))?;
                pieces.push(if step < 0 { self.flip(run, vec![axis])? } else { run });
                rest = &rest[count..];
            }
            pieces.extend((side == 0).then_some(input));
        }
        self.concat(&pieces, axis)
    }
}
