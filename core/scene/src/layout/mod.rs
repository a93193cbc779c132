//! Fits the grids into the room: which go side by side, how many cells each shows, and how large the cells are.

pub(crate) mod grid;
pub(crate) mod ruler;

use std::ops::Range;

use crate::drawing::{Point, point};
use crate::options::{Cells, Options, View};
use crate::subject::{Action, Subject};
use crate::words::{self, Title};
use grid::{Grid, Part, Slot, Space};

pub(crate) const MARGIN: f32 = 4.0;
/// The heights of a title's line and of its details.
pub(crate) const TITLE: [f32; 2] = [23.0, 15.0];
/// Above the field, for the stride's bracket; and above each slice, for its index.
const BRACKET: f32 = 17.0;
const SLICE_LABEL: f32 = 15.0;
/// The least room for the sign between two grids.
const SIGN: f32 = 40.0;
/// The most cells that an axis shows.
const MOST: usize = 32;
/// From one row of a tilted plane to the next, for cells 1 wide.
const TILT: Point = point(-0.42, 0.6);

impl Subject {
    /// The indices of `space` along one of the last three axes. Where there is no such axis, there is one index.
    pub(crate) fn range(&self, space: Space, axis: usize) -> Range<i64> {
        match ((self.rank() + axis).checked_sub(3).map(|axis| &self.tracks[axis]), space) {
            (None, _) => 0..1,
            (Some(track), Space::Field) => track.range.clone(),
            (Some(track), Space::Spots) => 0..track.windows,
            (Some(track), _) => 0..track.taps(),
        }
    }
}

/// One way to set the grids out.
#[derive(Clone, Copy)]
struct Plan<'a> {
    parts: &'a [(Part, Title)],
    /// Bit `i` is set where part `i` starts a new row.
    breaks: u32,
    tilted: bool,
    /// Whether slices go down, and not across.
    piled: bool,
    /// The most cells along an axis.
    cap: usize,
}

#[derive(Default)]
pub(crate) struct Layout {
    pub grids: Vec<Grid>,
    pub size: Point,
}

impl Plan<'_> {
    fn slots(&self, subject: &Subject, part: Part) -> Slot {
        let caps = [(self.cap * 2 / 3).clamp(2, 6), self.cap, self.cap];
        [0, 1, 2].map(|axis| {
            let range = subject.range(part.space(), axis);
            (range.end - range.start).clamp(0, caps[axis] as i64) as usize
        })
    }

    /// The grids with cells of this width. Signs take up some of any `room` that is left across.
    fn lay(&self, subject: &Subject, cell: f32, room: f32) -> Layout {
        let down = if self.tilted { TILT * cell } else { point(0.0, cell) };
        let label = if subject.rank() > 2 { SLICE_LABEL } else { 0.0 };
        let (mut layout, mut planes, mut start) = (Layout::default(), Vec::new(), 0);
        for end in (1..=self.parts.len()).filter(|&end| end == self.parts.len() || self.breaks >> end & 1 == 1) {
            let mut blocks = Vec::new();
            for (part, title) in &self.parts[start..end] {
                let slots = self.slots(subject, *part);
                let [slices, height, width] = slots.map(|count| count.max(1) as f32);
                let slice = point(width * cell - down.x * height, height * down.y);
                let deeper =
                    if self.piled { point(0.0, slice.y + label + 6.0) } else { point((width + 0.45) * cell, 0.0) };
                let size = slice + deeper * (slices - 1.0);
                let split =
                    title.has_details() && title.width(false) > if end - start == 1 { room } else { size.x.max(150.0) };
                let bracket = if *part == Part::Field && !self.tilted && label == 0.0 { BRACKET } else { 0.0 };
                let above = TITLE[0] + if split { TITLE[1] } else { 0.0 } + bracket + label;
                let origin = point(-down.x * height, 0.0);
                let grid = Grid {
                    part: *part,
                    slots,
                    origin,
                    cell,
                    down,
                    deeper,
                    title: (point(0.0, -above), split),
                    after: None,
                };
                blocks.push((grid, size, size.x.max(title.width(split))));
            }
            let (signs, taken) = (blocks.len() as f32 - 1.0, blocks.iter().map(|block| block.2).sum::<f32>());
            let sign = ((room - taken) / signs.max(1.0)).clamp(SIGN, 2.0 * cell.max(SIGN / 2.0));
            let rise = blocks.iter().map(|(grid, size, _)| size.y / 2.0 - grid.title.0.y).fold(0.0, f32::max);
            let gap = if start == 0 {
                0.0
            } else if self.tilted {
                0.7 * cell
            } else {
                12.0
            };
            let (middle, mut x, mut edge) = (layout.size.y + gap + rise, 0.0, None);
            for (mut grid, size, width) in blocks {
                let corner = point(x, middle - size.y / 2.0);
                (grid.origin, grid.title.0, grid.after) = (grid.origin + corner, grid.title.0 + corner, edge);
                (edge, x) = (Some(x + size.x), x + width + sign);
                layout.size = layout.size.max(point(x - sign, corner.y + size.y));
                planes.extend(self.tilted.then_some(size));
                layout.grids.push(grid);
            }
            start = end;
        }
        // Planes are centred, one over the other. The lower one's title goes under it, clear of the lines between them.
        for (index, (grid, size)) in layout.grids.iter_mut().zip(planes).enumerate() {
            let title = TITLE[0] + if grid.title.1 { TITLE[1] } else { 0.0 };
            grid.origin.x += (layout.size.x - size.x) / 2.0;
            if index == 1 {
                grid.origin.y -= title;
                grid.title.0.y = grid.origin.y + size.y + 7.0;
            }
        }
        layout
    }
}

fn parts(subject: &Subject, numbers: bool, tilted: bool) -> Vec<Part> {
    use Part::*;
    match subject.action {
        _ if tilted && subject.scatters() => vec![Field, Spots],
        _ if tilted => vec![Spots, Field],
        Action::Convolve if numbers => vec![Field, Kernel, Products, Spots],
        Action::Convolve => vec![Field, Kernel, Spots],
        Action::Stamp if numbers => vec![Spots, Kernel, Products, Field],
        Action::Stamp => vec![Spots, Kernel, Field],
        Action::Pool(_, true) if numbers => vec![Field, Products, Spots, Indices],
        Action::Pool(..) if numbers => vec![Field, Products, Spots],
        Action::Pool(..) => vec![Field, Spots],
        Action::Unpool if numbers => vec![Spots, Indices, Field],
        Action::Unpool => vec![Spots, Field],
        Action::Gradient(_) => vec![Source, Spots, Field],
    }
}

impl Layout {
    /// The layout that shows the most cells at a size that can be read, and of those, the one with the largest cells.
    pub fn new(subject: &Subject, options: &Options, cells: Cells, room: Point) -> Self {
        let tilted = options.view == View::Tilted;
        let titled = |part| (part, words::title(subject, part));
        let parts: Vec<_> = parts(subject, cells == Cells::Numbers, tilted).into_iter().map(titled).collect();
        let beside = [titled(Part::Kernel)];
        let side =
            (tilted && cells == Cells::Numbers && subject.has_kernel() && subject.rank() == 2 && room.x >= 640.0).then(
                || Plan { parts: &beside, breaks: 0, tilted: false, piled: false, cap: 7 }.lay(subject, 30.0, 150.0),
            );
        let room = point(room.x - side.as_ref().map_or(0.0, |side| side.size.x + SIGN), room.y);
        let mut layout = Self::fit(subject, &parts, tilted, cells, room);
        for mut grid in side.iter().flat_map(|side| side.grids.clone()) {
            let size = side.as_ref().map(|side| side.size).unwrap_or_default();
            let corner = point(layout.size.x + SIGN, ((layout.size.y - size.y) / 2.0).max(0.0));
            (grid.origin, grid.title.0) = (grid.origin + corner, grid.title.0 + corner);
            layout.size = layout.size.max(corner + size);
            layout.grids.push(grid);
        }
        layout
    }

    fn fit(subject: &Subject, parts: &[(Part, Title)], tilted: bool, cells: Cells, room: Point) -> Self {
        let lengths = parts.iter().flat_map(|(part, _)| [0, 1, 2].map(|axis| subject.range(part.space(), axis)));
        let longest = lengths.map(|range| range.end - range.start).max().unwrap_or(1);
        let whole = (longest.min(MOST as i64) as usize).max(if subject.rank() > 2 {
            (longest.min(6) as usize * 3).div_ceil(2)
        } else {
            1
        });
        let scale = if tilted { 1.15 } else { 1.0 };
        let (tight, easy) = if cells == Cells::Plain { (13.0, 22.0) } else { (21.0 * scale, 27.0 * scale) };
        let one_row = subject.lifted > 0;
        // A row along one axis is easiest to follow under the row that it comes from.
        let breaks: &[u32] = match (tilted, one_row) {
            (true, _) => &[0b10],
            (_, true) => &[0b1010, 0b1110],
            _ => &[0, 0b10, 0b1000, 0b100, 0b1010, 0b1110],
        };
        let piles: &[bool] = if subject.rank() > 2 { &[false, true] } else { &[false] };
        let best = |cap: usize, least: f32, most: f32, height: f32| {
            let mut best: Option<(f32, Self)> = None;
            for (&breaks, &piled) in breaks.iter().flat_map(|breaks| piles.iter().map(move |piled| (breaks, piled))) {
                let plan = Plan { parts, breaks, tilted, piled, cap };
                let fitting = |cell: f32| {
                    Some((cell, plan.lay(subject, cell, room.x)))
                        .filter(|(_, it)| it.size.x <= room.x && it.size.y <= height)
                };
                // A later plan has to be clearly better.
                let mut cell = best.as_ref().map_or(least, |(cell, _)| (cell * 1.25).ceil());
                while let Some(found) = fitting(cell.floor()).filter(|_| cell <= most) {
                    (best, cell) = (Some(found), cell + 1.0);
                }
            }
            best.map(|(_, layout)| layout)
        };
        let largest = if tilted { 60.0 } else { 46.0 };
        let fewer = |least| (least..whole.min(MOST)).rev();
        let within = (longest <= MOST as i64).then(|| best(whole, tight, largest, room.y)).flatten();
        let within = within.or_else(|| fewer(7).find_map(|cap| best(cap, easy, largest, room.y)));
        // Otherwise it grows downwards, by as little as will do.
        // Where the room is wide and low, fewer cells are better than a picture that does not fit.
        let fewest = if room.x > 2.0 * room.y { 5 } else { 7 };
        let taller = |by: f32| (fewest..=whole.clamp(7, 9)).rev().find_map(|cap| best(cap, tight, 32.0, room.y * by));
        let within = within.or_else(|| [1.0, 1.3, 1.7, 2.5, 4.0].into_iter().find_map(taller));
        let within = within.or_else(|| (3..=5).rev().find_map(|cap| best(cap, tight, tight, f32::MAX)));
        within.unwrap_or_else(|| Plan { parts, breaks: !1, tilted, piled: true, cap: 5 }.lay(subject, tight, room.x))
    }

    pub fn grid(&self, part: Part) -> Option<&Grid> {
        self.grids.iter().find(|grid| grid.part == part)
    }
}
