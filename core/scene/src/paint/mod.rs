//! Turns a moment into shapes and text.

mod cells;
pub(crate) mod channels;
pub(crate) mod looks;
mod marks;

use crate::drawing::text::wrap;
use crate::drawing::{Anchor, Drawing, Run, Text, point};
use crate::layout::TITLE;
use crate::moment::Frame;
use crate::theme::Role;
use crate::{Moment, Scene, View, words};

/// The size of the caption, and the step from one of its lines to the next.
pub(crate) const CAPTION: [f32; 2] = [13.0, 18.0];

impl Scene {
    /// What stays the same from step to step.
    pub fn still(&self) -> Drawing {
        let mut drawing = Drawing::default();
        for grid in &self.layout.grids {
            let (title, (corner, split)) = (words::title(&self.subject, grid.part), grid.title);
            let mut runs = vec![Run::new(title.name, title.role, true), Run::new(&title.size, Role::Muted, false)];
            match split {
                true => drawing.label(
                    corner + point(0.0, TITLE[0] + 1.0),
                    Anchor::Start,
                    words::TITLE[1],
                    Role::Muted,
                    &title.details,
                ),
                false if title.has_details() => runs[1].text += &format!(", {}", title.details),
                false => {}
            }
            drawing.texts.push(Text {
                at: corner + point(0.0, 8.0),
                anchor: Anchor::Start,
                size: words::TITLE[0],
                runs,
            });
            if grid.slots.contains(&0) {
                drawing.label(
                    grid.centre([0; 3]) - point(grid.cell / 2.0, 0.0),
                    Anchor::Start,
                    13.0,
                    Role::Muted,
                    "empty",
                );
            }
        }
        looks::legend(&self.legend, self.footer, &mut drawing);
        drawing
    }

    /// The cells and the caption at `moment`. They go over the [`still`](Self::still).
    pub fn overlay(&self, moment: &Moment) -> Drawing {
        let mut drawing = Drawing::default();
        if self.view == View::Channels {
            channels::paint(self, moment, &mut drawing);
        } else {
            let frame = Frame::new(self, moment);
            marks::ribbons(&frame, &mut drawing);
            cells::paint(&frame, &mut drawing);
        }
        let (sentence, room) = (self.sentence(moment), self.size.x - 2.0 * self.footer.x);
        // Where the lines run out, the last sentences go.
        let ends = sentence.rmatch_indices(". ").map(|(at, _)| at + 1);
        let lines = [sentence.len()].into_iter().chain(ends).map(|end| wrap(&sentence[..end], CAPTION[0], room));
        let lines = lines.reduce(|kept, next| if kept.len() <= self.caption_lines { kept } else { next });
        for (line, text) in lines.unwrap_or_default().into_iter().take(self.caption_lines).enumerate() {
            let y = self.size.y - (self.caption_lines - line) as f32 * CAPTION[1] + 6.0;
            drawing.label(point(self.footer.x, y), Anchor::Start, CAPTION[0], Role::Muted, text);
        }
        drawing
    }

    /// The window at `moment`, which goes over the [`overlay`](Self::overlay). [`Drawing::towards`] slides it.
    pub fn slider(&self, moment: &Moment) -> Drawing {
        let mut drawing = Drawing::default();
        if self.view != View::Channels {
            marks::window(&Frame::new(self, moment), &mut drawing);
        }
        drawing
    }
}
