//! How each kind of cell looks. No two differ by colour alone.

use crate::drawing::text::width;
use crate::drawing::{Anchor, Drawing, Pen, Point, point, rectangle};
use crate::subject::track::Kind;
use crate::subject::{Action, Subject};
use crate::theme::{Paint, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Look {
    /// A fill alone.
    Solid,
    /// Dashed.
    Padding,
    /// Dashed, in the input's colour.
    Copy,
    /// A dot.
    Inserted,
    /// Dotted and crossed.
    Overhang,
    /// Outlined, with a stroke across a corner.
    Unread,
    /// Dashed, with a stroke across a corner.
    Cropped,
    /// A heavy outline.
    OutputPadding,
}

impl Look {
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Real => Self::Solid,
            Kind::Copy => Self::Copy,
            Kind::Fill | Kind::Padding => Self::Padding,
            Kind::Inserted => Self::Inserted,
            Kind::Overhang => Self::Overhang,
            Kind::Cropped => Self::Cropped,
        }
    }

    fn name(self) -> &'static str {
        let names =
            ["", "padding", "copy of an input", "inserted zero", "overhang", "never read", "cropped", "output padding"];
        names[self as usize]
    }

    /// What lies under it when no window does.
    pub fn fill(self) -> Option<Paint> {
        match self {
            Self::Copy => Some(Role::Input.tint(7)),
            Self::Inserted => Some(Role::Line.tint(13)),
            Self::OutputPadding => Some(Role::Output.tint(18)),
            _ => None,
        }
    }

    /// Adds its outline and its marks.
    pub fn mark(self, corners: &[Point; 4], radius: f32, drawing: &mut Drawing) {
        let line = Role::Line.solid();
        let centre = corners[0].towards(corners[2], 0.5);
        match self {
            Self::Solid => {}
            Self::Padding | Self::Cropped => drawing.shape(corners, radius, Pen::Dashes(3.0), line),
            Self::Copy => drawing.shape(corners, radius, Pen::Dashes(3.0), Role::Input.solid()),
            Self::Inserted => drawing.dot(centre, 2.0, line),
            Self::Overhang => {
                drawing.shape(corners, radius, Pen::Dashes(1.0), line);
                (0..2).for_each(|at| {
                    drawing.line(corners[at].towards(centre, 0.62), corners[at + 2].towards(centre, 0.62), 1.25, line)
                });
            }
            Self::Unread => drawing.shape(corners, radius, Pen::Line(1.0), line),
            Self::OutputPadding => drawing.shape(corners, radius, Pen::Line(2.0), Role::Stride.solid()),
        }
        for share in [0.24, 0.42].into_iter().filter(|_| matches!(self, Self::Unread | Self::Cropped)) {
            for (corner, sides) in [(0, [1, 3]), (2, [3, 1])] {
                let [from, to] = sides.map(|side| corners[corner].towards(corners[side], share));
                drawing.line(from, to, 1.0, line);
            }
        }
    }
}

/// The looks that `subject` has, each with its place in a legend `room` wide.
pub(crate) fn arrange(subject: &Subject, room: f32) -> Vec<(Look, Point)> {
    let has = |look: Look| {
        subject.tracks.iter().any(|track| match look {
            Look::OutputPadding => track.output_padding > 0,
            Look::Unread if matches!(subject.action, Action::Stamp | Action::Unpool) => false,
            Look::Unread => track.sample().any(|at| track.place(at).0 == Kind::Real && track.coverage(at) == 0),
            _ => track.sample().any(|at| Look::of(track.place(at).0) == look),
        })
    };
    let looks =
        [Look::Padding, Look::Copy, Look::Inserted, Look::Overhang, Look::Unread, Look::Cropped, Look::OutputPadding];
    let mut next = Point::default();
    let place = |look: Look| {
        let width = 21.0 + width(look.name(), 12.0, false);
        let at = if next.x + width > room { point(0.0, next.y + LEGEND) } else { next };
        next = at + point(width + 16.0, 0.0);
        (look, at)
    };
    looks.into_iter().filter(|&look| has(look)).map(place).collect()
}

/// The height of a line of the legend.
pub(crate) const LEGEND: f32 = 21.0;

pub(crate) fn legend(entries: &[(Look, Point)], corner: Point, drawing: &mut Drawing) {
    for &(look, at) in entries {
        let corners = rectangle(corner + at, corner + at + point(15.0, 15.0));
        look.fill().into_iter().for_each(|fill| drawing.shape(&corners, 3.0, Pen::Fill, fill));
        look.mark(&corners, 3.0, drawing);
        drawing.label(corner + at + point(21.0, 7.5), Anchor::Start, 12.0, Role::Muted, look.name());
    }
}
