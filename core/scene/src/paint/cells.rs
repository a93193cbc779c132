//! What each cell holds at a moment, and how it is lit.

use stridelab_model::program::Reduction;

use super::looks::Look;
use crate::drawing::text::{number, width};
use crate::drawing::{Anchor, Drawing, Pen, Run, Text, point};
use crate::layout::grid::{Grid, Part, Slot, Space};
use crate::moment::{Focus, Frame};
use crate::options::Cells;
use crate::subject::track::Kind;
use crate::subject::values::Values;
use crate::subject::{Action, At};
use crate::theme::{Paint, Role};

/// A cell that has no part to play yet.
const IDLE: Paint = Role::Line.tint(14);

/// One cell, before it is drawn.
pub(crate) struct Cell {
    look: Look,
    fill: Option<Paint>,
    /// An outline that picks it out.
    ring: Option<Paint>,
    pub number: Option<f64>,
    ink: Role,
    /// Whether it takes part in what is shown now.
    pub lit: bool,
}

impl Cell {
    fn new(look: Look, fill: Option<Paint>) -> Self {
        let ink = if matches!(look, Look::Solid | Look::OutputPadding) { Role::Ink } else { Role::Muted };
        Self { look, fill: fill.or(look.fill()), ring: None, number: None, ink, lit: false }
    }

    fn light(&mut self, fill: Paint) {
        let is_solid = fill.percent == 100;
        (self.fill, self.lit, self.ink) = (Some(fill), true, if is_solid { Role::Paper } else { Role::Ink });
    }
}

impl Frame<'_> {
    fn values(&self) -> Option<&Values> {
        self.scene.values.as_ref().filter(|_| self.scene.cells == Cells::Numbers)
    }

    /// Each row of taps has a hue, which deepens from left to right.
    fn tap_paint(&self, tap: &At) -> Paint {
        let (rank, taps) = (self.subject.rank(), self.subject.tracks[self.subject.rank() - 1].taps());
        if !self.subject.has_kernel() {
            return Role::Tap1.tint(30);
        }
        let hue = [Role::Tap1, Role::Tap2, Role::Tap3, Role::Tap4, Role::Tap5][(tap[rank - 2] % 5) as usize];
        hue.tint((24 + tap[rank - 1] * 36 / (taps - 1).max(1)) as u8)
    }

    /// The position that the shown window picks: a maximum's, or where a value is sent.
    fn picked(&self) -> Option<At> {
        let (values, window) = (self.scene.values.as_ref()?, self.window?);
        match self.subject.action {
            Action::Unpool => values.target(self.subject, &window),
            _ => Some(self.subject.position(&window, &values.winner(self.subject, &window)?.0)),
        }
    }

    fn shade(&self, role: Role, count: i64, most: i64) -> Option<Paint> {
        (count > 0).then(|| role.tint((8.0 + 44.0 * count as f32 / most.max(count) as f32) as u8))
    }

    /// A cell of the tensor that windows read.
    fn read(&self, at: &At, picked: Option<At>) -> Cell {
        let (subject, (kind, index)) = (self.subject, self.subject.place(at));
        let coverage = subject.coverage(at);
        let look = if kind == Kind::Real && coverage == 0 { Look::Unread } else { Look::of(kind) };
        let mut cell = Cell::new(look, (look == Look::Solid).then_some(Role::Input.tint(14)));
        cell.number =
            self.values().and_then(|it| it.read(subject, subject.channel, at)).filter(|_| kind != Kind::Inserted);
        if self.scene.cells == Cells::Coverage {
            cell.number = (kind == Kind::Real).then_some(coverage as f64);
            cell.fill = self
                .shade(Role::Input, coverage, self.scene.most_coverage)
                .filter(|_| kind == Kind::Real)
                .or(cell.fill);
            cell.lit = self.tap_on(at).is_some();
            cell.ring = cell.lit.then_some(Role::Kernel.solid()).filter(|_| self.window.is_none());
        } else if let Some(tap) = self.tap_on(at).filter(|_| subject.counts(kind)) {
            cell.light(if picked == Some(*at) && self.values().is_some() {
                Role::Kernel.solid()
            } else {
                self.tap_paint(&tap)
            });
        }
        // A copy and the cell that it repeats point at each other.
        let through_copy = self.window.is_some_and(|window| !cell.lit && subject.tap_on(&window, at, true).is_some());
        let is_twin = |focus: Focus| {
            focus.space == Space::Field
                && matches!(subject.place(&focus.at), (Kind::Real | Kind::Copy, it) if it == index)
        };
        if (kind == Kind::Real && through_copy) || (kind <= Kind::Copy && self.focus.is_some_and(is_twin)) {
            (cell.ring, cell.lit) = (Some(Role::Input.solid()), true);
        }
        cell
    }

    /// A cell of the tensor that windows write to.
    fn written(&self, at: &At, picked: Option<At>) -> Cell {
        let (subject, (kind, index)) = (self.subject, self.subject.place(at));
        let last = self.window.map_or(i64::MAX, |window| subject.order(&window));
        let begun = subject.first_covering(at).is_none_or(|first| subject.order(&first) <= last);
        let look =
            if kind == Kind::Real && subject.is_output_padding(&index) { Look::OutputPadding } else { Look::of(kind) };
        let mut cell =
            Cell::new(look, (kind == Kind::Real).then_some(if begun { Role::Output.tint(18) } else { IDLE }));
        let tap = self.tap_on(at);
        let wanted = begun
            && kind == Kind::Real
            && (self.scene.lavish || tap.is_some() || self.focus.is_some_and(|it| it.at == *at));
        cell.number = self.values().filter(|_| wanted).map(|values| values.built_up(subject, at, last));
        if self.scene.cells == Cells::Coverage && kind == Kind::Real {
            cell.number = Some(subject.coverage(at) as f64);
            cell.fill = self.shade(Role::Output, subject.coverage(at), self.scene.most_coverage).or(Some(IDLE));
            cell.lit = tap.is_some();
        } else if picked == Some(*at) {
            cell.light(Role::Output.solid());
        } else if let Some(tap) = tap.filter(|_| subject.has_kernel()) {
            cell.light(self.tap_paint(&tap));
        }
        cell
    }

    fn spot(&self, part: Part, window: &At) -> Cell {
        let (subject, lit) = (self.subject, self.is_lit(window));
        let role = if subject.scatters() { Role::Input } else { Role::Output };
        let is_ahead = !subject.scatters() && self.focus.is_none() && self.window.is_some_and(|it| *window > it);
        let look =
            if !subject.scatters() && subject.is_output_padding(window) { Look::OutputPadding } else { Look::Solid };
        let mut cell =
            Cell::new(look, Some(if is_ahead { IDLE } else { role.tint(if subject.scatters() { 14 } else { 18 }) }));
        cell.ink = if is_ahead { Role::Muted } else { cell.ink };
        cell.number = self
            .values()
            .filter(|_| self.scene.lavish || subject.scatters() || self.window == Some(*window))
            .and_then(|it| match part {
                Part::Indices if subject.scatters() => it.unpooling_index(subject, window),
                Part::Indices => it.winning_index(subject, window).map(|index| index as f64),
                _ if subject.scatters() => Some(it.spot(subject, window)),
                _ => Some(it.output(subject, window)),
            });
        if self.scene.cells == Cells::Coverage && !subject.scatters() {
            let read = subject.divisor(window, stridelab_model::program::Divisor::Inputs);
            let most = subject.product(&|track, _| {
                track.axis.map_or(track.taps(), |it| (track.taps() - 1) / it.input_dilation() + 1)
            });
            (cell.number, cell.ink) = (Some(read as f64), Role::Ink);
            cell.fill = self.shade(role, read, most).or(Some(IDLE));
        }
        if lit {
            cell.light(role.solid());
        }
        cell
    }

    fn weight(&self, tap: &At) -> Cell {
        let mut cell = Cell::new(Look::Solid, Some(IDLE));
        cell.number = self.values().map(|values| values.weight(self.subject, tap));
        let lit = match self.focus {
            Some(Focus { space: Space::Taps, at }) => at == *tap,
            Some(Focus { space: Space::Field, at }) => {
                self.subject.tracks.iter().enumerate().all(|(axis, it)| it.meets(tap[axis], at[axis]))
            }
            _ => true,
        };
        if lit {
            cell.light(self.tap_paint(tap))
        } else {
            cell.ink = Role::Muted
        }
        cell
    }

    fn product(&self, tap: &At, picked: Option<At>) -> Cell {
        let (subject, mut cell) = (self.subject, Cell::new(Look::Solid, Some(IDLE)));
        let (Some(window), Some(values)) = (self.window, self.values()) else { return cell };
        if subject.tracks.iter().enumerate().any(|(axis, track)| tap[axis] >= track.taps_of(window[axis])) {
            return cell;
        }
        let position = subject.position(&window, tap);
        if !subject.has_kernel() {
            return Cell { ring: None, ..self.read(&position, picked) };
        }
        let factor = if subject.scatters() {
            Some(values.spot(subject, &window))
        } else {
            values.read(subject, subject.channel, &position)
        };
        cell.number = factor.map(|factor| factor * values.weight(subject, tap));
        Cell {
            fill: Some(Role::Paper.solid()),
            ring: Some(Paint { percent: self.tap_paint(tap).percent + 25, ..self.tap_paint(tap) }),
            ..cell
        }
    }

    /// Whether the note in hand is about this cell.
    fn is_noted(&self, part: Part, at: &At, cell: &Cell) -> bool {
        let subject = self.subject;
        let output = if subject.scatters() { Part::Field } else { Part::Spots };
        let any = |test: &dyn Fn(&crate::subject::track::Track, i64) -> bool| {
            subject.tracks.iter().zip(at).any(|(track, &at)| test(track, at))
        };
        match (self.note.unwrap_or_default(), part) {
            ("uneven-padding" | "padding-counted", Part::Field) => cell.look == Look::Padding,
            ("unread-input", _) => cell.look == Look::Unread,
            ("overhang", Part::Field) => cell.look == Look::Overhang,
            ("dropped-window", Part::Field) => any(&|track, at| at >= track.cells && track.covering(at).count == 0),
            ("padding-only-window", Part::Spots) => subject.divisor(at, stridelab_model::program::Divisor::Inputs) == 0,
            ("output-padding", _) if part == output => {
                any(&|track, at| at == if subject.scatters() { track.cells } else { track.windows } - 1)
            }
            ("uneven-overlap", Part::Field) => subject.scatters() && subject.coverage(at) == self.scene.most_coverage,
            _ => false,
        }
    }

    /// The cell of `part` at an index.
    pub(crate) fn cell(&self, part: Part, at: &At, picked: Option<At>) -> Cell {
        let mut cell = match part {
            Part::Field if self.subject.scatters() => self.written(at, picked),
            Part::Field | Part::Source => self.read(at, picked),
            Part::Spots | Part::Indices => self.spot(part, at),
            Part::Kernel => self.weight(at),
            Part::Products => self.product(at, picked),
        };
        if part == Part::Field && self.focus == Some(Focus { space: Space::Field, at: *at }) {
            cell.light(if self.subject.scatters() { Role::Output.solid() } else { Role::Input.solid() });
        }
        if self.is_noted(part, at, &cell) {
            cell.ring = Some(Role::Note.solid());
        }
        cell
    }
}

fn write(grid: &Grid, slot: Slot, cell: &Cell, drawing: &mut Drawing) {
    let Some(value) = cell.number else { return };
    let (room, size) = (
        grid.cell - if grid.is_tilted() { 7.0 } else { 5.0 },
        (grid.down.y * 0.52).clamp(10.5, 15.0).min(grid.cell * 0.42).max(10.0),
    );
    let text = number(value, if value.fract() == 0.0 { room / 5.9 } else { (room / 6.5).min(4.0) } as usize);
    let size = size.min(room / width(&text, 1.0, cell.lit));
    drawing.texts.push(Text {
        at: grid.centre(slot),
        anchor: Anchor::Middle,
        size,
        runs: vec![Run::new(&text, cell.ink, cell.lit)],
    });
}

/// Three dots in a slot that stands for cells which are left out.
fn gap(frame: &Frame<'_>, grid: &Grid, slot: Slot, drawing: &mut Drawing) {
    let is_gap = |along: usize| f32::from(frame.ruler(grid.part.space(), along).0.get(slot[along]) == Some(&None));
    let step = (grid.down * is_gap(1) + point(grid.cell * is_gap(2), 0.0)) * 0.2;
    [-1.0, 0.0, 1.0].into_iter().for_each(|by| drawing.dot(grid.centre(slot) + step * by, 1.1, Role::Line.solid()));
}

pub(super) fn paint(frame: &Frame<'_>, drawing: &mut Drawing) {
    let picks =
        !matches!(frame.subject.action, Action::Pool(Reduction::Average(_), _) | Action::Convolve | Action::Stamp);
    let picked = picks.then(|| frame.picked()).flatten();
    // Fills go first and outlines after, so that shapes which are inked alike follow one another.
    let mut marks = Drawing::default();
    for grid in &frame.scene.layout.grids {
        for slot in grid.each_slot() {
            let Some(at) = frame.index(grid, slot) else {
                gap(frame, grid, slot, &mut marks);
                continue;
            };
            let cell = frame.cell(grid.part, &at, picked);
            let [corners, inner] =
                [1.0, if grid.is_tilted() { 2.4 } else { 1.7 }].map(|by| grid.corners(slot, slot, by));
            cell.fill.into_iter().for_each(|fill| drawing.shape(&corners, grid.radius(), Pen::Fill, fill));
            cell.look.mark(&inner, grid.radius(), &mut marks);
            cell.ring.into_iter().for_each(|ring| marks.shape(&inner, grid.radius(), Pen::Line(2.0), ring));
            write(grid, slot, &cell, drawing);
        }
        for (slice, index) in
            frame.ruler(grid.part.space(), 0).0.iter().enumerate().filter(|_| frame.subject.rank() > 2)
        {
            let name = if grid.slots[2] as f32 * grid.cell > 46.0 { "slice " } else { "" };
            let label = format!("{name}{}", number(index.unwrap_or_default() as f64, 4));
            drawing.label(grid.at(slice, 0.0, 0.0) + point(1.0, -9.0), Anchor::Start, 10.5, Role::Muted, &label);
        }
    }
    drawing.shapes.append(&mut marks.shapes);
}
