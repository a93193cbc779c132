//! The part of both outputs that is worth showing: a patch of one plane, round the first difference.

use super::Outputs;
use crate::Array;

/// One output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    /// Its value.
    pub value: f64,
    /// Whether the other side has another value there, or no such cell.
    pub differs: bool,
}

/// The same patch of both outputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    /// The plane's index along each of the axes before its own.
    pub plane: Vec<usize>,
    /// The first row and the first column.
    pub corner: (usize, usize),
    /// Each side's rows.
    pub rows: [Vec<Vec<Cell>>; 2],
    /// Whether it is all that both outputs hold.
    pub is_whole: bool,
}

/// The element at `index`, if the array has one there.
fn at(array: &Array, index: &[usize]) -> Option<f64> {
    let within = index.len() == array.shape().len() && index.iter().zip(array.shape()).all(|(at, extent)| at < extent);
    within.then(|| array.get(index.iter().zip(array.shape()).fold(0, |flat, (at, extent)| flat * extent + at)))
}

impl Outputs {
    /// The index of the left side's first cell that the right side does not match.
    fn first_difference(&self) -> Option<Vec<usize>> {
        let [left, right] = &self.arrays;
        let mut index = vec![0; left.shape().len()];
        for value in left.numbers() {
            if at(right, &index).is_none_or(|other| self.differ(value, other)) {
                return Some(index);
            }
            for (at, &extent) in index.iter_mut().zip(left.shape()).rev() {
                *at = (*at + 1) % extent;
                if *at > 0 {
                    break;
                }
            }
        }
        None
    }

    /// At most `side` rows and columns.
    pub fn excerpt(&self, side: usize) -> Excerpt {
        let rank = self.arrays[0].shape().len();
        let shown = self.spatial.clamp(1, 2).min(rank);
        let mut plane = self.first_difference().unwrap_or_else(|| vec![0; rank]);
        let start = |at: Option<usize>| at.map_or(0, |at| (at + 1).saturating_sub(side));
        let column = start(plane.pop());
        let corner = (start((shown == 2).then(|| plane.pop()).flatten()), column);
        let rows = [0, 1].map(|own| {
            let cell = |row: usize, column: usize| {
                let index = [&plane[..], &[row, column][2 - shown..]].concat();
                let value = at(&self.arrays[own], &index)?;
                Some(Cell { value, differs: at(&self.arrays[1 - own], &index).is_none_or(|it| self.differ(value, it)) })
            };
            let counts = [if shown == 2 { side } else { 1 }, if shown == 0 { 1 } else { side }];
            let row = |row| (corner.1..corner.1 + counts[1]).map_while(|column| cell(row, column)).collect::<Vec<_>>();
            (corner.0..corner.0 + counts[0]).map(row).filter(|row| !row.is_empty()).collect::<Vec<_>>()
        });
        let is_whole = rows.iter().zip(&self.arrays).all(|(rows, all)| rows.concat().len() == all.numbers().count());
        Excerpt { plane, corner, rows, is_whole }
    }
}
