//! Where the cells of one tensor lie.

use crate::drawing::{Point, point};

/// What a grid's cells are indexed by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// Positions in the tensor that windows lie on.
    Field,
    /// Windows.
    Spots,
    /// Taps.
    Taps,
    /// Input channels, in the channel view.
    Inputs,
    /// Filters and their output channels, in the channel view.
    Outputs,
}

/// What a grid shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// A gathering op's input, or a scattering op's output.
    Field,
    /// The input of the pool whose gradient this is.
    Source,
    /// A gathering op's output, or what a scattering op scatters.
    Spots,
    /// The indices that go with a max pool or an unpooling.
    Indices,
    Kernel,
    /// What one window holds or makes, tap by tap.
    Products,
}

impl Part {
    pub fn space(self) -> Space {
        match self {
            Self::Field | Self::Source => Space::Field,
            Self::Spots | Self::Indices => Space::Spots,
            Self::Kernel | Self::Products => Space::Taps,
        }
    }
}

/// A slice, a row and a column of a grid as it is drawn.
pub(crate) type Slot = [usize; 3];

#[derive(Clone, Debug)]
pub(crate) struct Grid {
    pub part: Part,
    pub slots: Slot,
    /// The top left of the first cell.
    pub origin: Point,
    /// A cell's width.
    pub cell: f32,
    /// From one row to the next, and from one slice to the next.
    pub down: Point,
    pub deeper: Point,
    /// Where its title starts, and whether the details go on a line of their own.
    pub title: (Point, bool),
    /// The left end of the room before it, if another grid stands there.
    pub after: Option<f32>,
}

impl Grid {
    pub fn at(&self, slice: usize, row: f32, column: f32) -> Point {
        self.origin + self.deeper * slice as f32 + self.down * row + point(self.cell * column, 0.0)
    }

    pub fn centre(&self, [slice, row, column]: Slot) -> Point {
        self.at(slice, row as f32 + 0.5, column as f32 + 0.5)
    }

    /// The corners of the cells from `first` to `last`, in `first`'s slice, `inset` pixels in from their edges.
    pub fn corners(&self, first: Slot, last: Slot, inset: f32) -> [Point; 4] {
        let (top, bottom) = (first[1] as f32 + inset / self.down.y, (last[1] + 1) as f32 - inset / self.down.y);
        let (left, right) = (first[2] as f32 + inset / self.cell, (last[2] + 1) as f32 - inset / self.cell);
        [(top, left), (top, right), (bottom, right), (bottom, left)].map(|(row, column)| self.at(first[0], row, column))
    }

    pub fn is_tilted(&self) -> bool {
        self.down.x != 0.0
    }

    /// How far a cell's corners are rounded.
    pub fn radius(&self) -> f32 {
        if self.is_tilted() { 0.0 } else { self.cell * 0.13 }
    }

    pub fn each_slot(&self) -> impl Iterator<Item = Slot> + use<> {
        let [slices, rows, columns] = self.slots;
        (0..slices * rows * columns).map(move |at| [at / (rows * columns), at / columns % rows, at % columns])
    }

    pub fn slot_under(&self, place: Point) -> Option<Slot> {
        (0..self.slots[0]).find_map(|slice| {
            let offset = place - self.at(slice, 0.0, 0.0);
            let row = offset.y / self.down.y;
            let column = (offset.x - row * self.down.x) / self.cell;
            let inside = (0.0..self.slots[1] as f32).contains(&row) && (0.0..self.slots[2] as f32).contains(&column);
            inside.then_some([slice, row as usize, column as usize])
        })
    }
}
