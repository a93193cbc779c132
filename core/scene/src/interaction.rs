//! From the pointer and the keyboard to a focus, and from a focus to a step or a typed value.

use crate::drawing::point;
use crate::layout::grid::{Part, Space};
use crate::moment::Frame;
use crate::paint::channels;
use crate::subject::At;
use crate::subject::track::Kind;
use crate::{Cells, Edit, Focus, Moment, Scene, View};

/// A key that moves the focus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the undocumented ones are their own names")]
pub enum Key {
    Left,
    Right,
    Up,
    Down,
    /// To the slice before.
    Shallower,
    /// To the next slice.
    Deeper,
    /// To the next grid.
    NextPart,
}

/// A cell whose value can be typed.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the undocumented ones are its box in the picture")]
pub struct Field {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
    /// What it holds now.
    pub value: f64,
    /// Its name, for screen readers.
    pub label: String,
}

impl Scene {
    /// The cell or the channel at a point of the picture.
    pub fn hit(&self, moment: &Moment, x: f32, y: f32) -> Option<Focus> {
        if self.view == View::Channels {
            return channels::hit(self, moment, point(x, y));
        }
        let (grid, slot) = self.layout.grids.iter().find_map(|grid| Some((grid, grid.slot_under(point(x, y))?)))?;
        let at = Frame::new(self, moment).index(grid, slot)?;
        (grid.part != Part::Products || self.subject.has_kernel()).then_some(Focus { space: grid.part.space(), at })
    }

    /// Where `key` takes the focus. With none yet, it goes to the shown window's own cell.
    pub fn nudge(&self, moment: &Moment, key: Key) -> Option<Focus> {
        let subject = &self.subject;
        if self.view == View::Channels {
            let (lit, mut focus) = channels::lit(subject, moment);
            match key {
                _ if moment.focus.is_none() => {}
                Key::Up | Key::Shallower => focus.at[0] -= 1,
                Key::Down | Key::Deeper => focus.at[0] += 1,
                _ if focus.space == Space::Inputs => (focus.space, focus.at[0]) = (Space::Outputs, lit[1].start),
                _ => (focus.space, focus.at[0]) = (Space::Inputs, lit[0].start),
            }
            return Some(focus).filter(|&focus| subject.holds(focus));
        }
        let frame = Frame::new(self, moment);
        let window = frame.window.unwrap_or_else(|| subject.window(moment.step.max(0)));
        let Some(mut focus) = frame.focus else { return frame.window.map(|at| Focus { space: Space::Spots, at }) };
        let (back, by) = match key {
            Key::Left => (1, -1),
            Key::Right => (1, 1),
            Key::Up => (2, -1),
            Key::Down => (2, 1),
            Key::Shallower => (3, -1),
            Key::Deeper => (3, 1),
            Key::NextPart => {
                let (space, at) = match focus.space {
                    Space::Spots => (Space::Field, subject.position(&window, &At::default())),
                    Space::Field if self.layout.grid(Part::Kernel).is_some() => (Space::Taps, At::default()),
                    _ => (Space::Spots, window),
                };
                return Some(Focus { space, at }).filter(|&focus| subject.holds(focus));
            }
        };
        focus.at[subject.rank().checked_sub(back)?] += by;
        Some(focus).filter(|&focus| subject.holds(focus))
    }

    /// The step that shows `focus`, if it stands for one.
    pub fn step_of(&self, focus: Focus) -> Option<i64> {
        match Some(focus).filter(|&focus| self.subject.holds(focus))?.space {
            Space::Spots => Some(self.subject.order(&focus.at)),
            Space::Outputs => Some(focus.at[0]),
            _ => None,
        }
    }

    /// Whether `focus` is on the kernel, and its index there or in the input, if its value can be typed.
    fn typable(&self, focus: Focus) -> Option<(bool, At)> {
        let subject = &self.subject;
        let shows_numbers = self.cells == Cells::Numbers && self.view != View::Channels;
        match Some(focus).filter(|&focus| shows_numbers && subject.rank() <= 3 && subject.holds(focus))?.space {
            Space::Taps if subject.has_kernel() => Some((true, subject.stored_tap(&focus.at))),
            Space::Spots if subject.scatters() && self.layout.grid(Part::Source).is_none() => Some((false, focus.at)),
            Space::Field if !subject.scatters() || self.layout.grid(Part::Source).is_some() => {
                Some(subject.place(&focus.at)).filter(|place| place.0 == Kind::Real).map(|place| (false, place.1))
            }
            _ => None,
        }
    }

    /// The cell in focus, if its value can be typed.
    pub fn field(&self, moment: &Moment) -> Option<Field> {
        let (focus, frame) = (moment.focus?, Frame::new(self, moment));
        let (is_kernel, _) = self.typable(focus)?;
        let grid = self.layout.grids.iter().find(|grid| grid.part.space() == focus.space)?;
        let (width, height) = (grid.cell, grid.down.y);
        let corner = grid.centre(frame.slot(focus.space, &focus.at)?) - point(width, height) * 0.5;
        let label = if is_kernel { "Kernel value" } else { "Input value" }.into();
        Some(Field {
            x: corner.x,
            y: corner.y,
            width,
            height,
            value: frame.cell(grid.part, &focus.at, None).number?,
            label,
        })
    }

    /// What gives the cell in `focus` this value. [`Options::record`](crate::Options::record) keeps it.
    pub fn edit(&self, focus: Focus, value: f64) -> Option<Edit> {
        let (is_kernel, at) = self.typable(focus)?;
        Some(Edit { cell: self.subject.edit_key(is_kernel, &at), value: value as f32 })
            .filter(|it| it.value.is_finite())
    }

    /// Whether a note of this kind has cells to point at.
    pub fn points_at(&self, kind: &str) -> bool {
        let kinds =
            "uneven-padding padding-counted unread-input overhang dropped-window padding-only-window output-padding";
        let overlap = kind == "uneven-overlap" && self.subject.scatters();
        self.view != View::Channels && (overlap || kinds.split(' ').any(|it| it == kind))
    }
}
