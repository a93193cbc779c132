//! What ties the grids together: ribbons and signs between them, and the window with its lines and its stride.

use crate::drawing::text::width;
use crate::drawing::{Anchor, Drawing, Pen, point};
use crate::layout::grid::{Grid, Part, Slot, Space};
use crate::moment::Frame;
use crate::theme::Role;
use crate::words;

/// The slots of `grid` that the shown window takes part in.
fn active(frame: &Frame<'_>, grid: &Grid) -> Option<[Slot; 2]> {
    let window = frame.window?;
    Some(match grid.part.space() {
        Space::Field => frame.footprint(&window),
        Space::Spots => [frame.nearest(Space::Spots, &window); 2],
        _ => [[0; 3], grid.slots.map(|count| count.saturating_sub(1))],
    })
}

pub(super) fn ribbons(frame: &Frame<'_>, drawing: &mut Drawing) {
    for pair in frame.scene.layout.grids.windows(2) {
        let ([from, to], Some(left)) = ([&pair[0], &pair[1]], pair[1].after) else { continue };
        let span = |grid: &Grid| {
            let all = [[0; 3], grid.slots.map(|count| count.saturating_sub(1))];
            let [first, last] = active(frame, grid).filter(|_| frame.subject.rank() == 2).unwrap_or(all);
            (grid.corners(first, first, 1.0)[0].y, grid.corners(last, last, 1.0)[2].y)
        };
        let ((top, bottom), (high, low), right) = (span(from), span(to), to.origin.x);
        let sign = words::sign(frame.subject, from.part, to.part);
        let is_result = to.part == if frame.subject.scatters() { Part::Field } else { Part::Spots };
        if frame.window.is_some() && frame.subject.rank() == 2 && !matches!(sign, "=" | "") {
            let corners = [point(left, top), point(right, high), point(right, low), point(left, bottom)];
            drawing.shape(
                &corners,
                0.0,
                Pen::Fill,
                if is_result { Role::Output.tint(10) } else { Role::Kernel.tint(7) },
            );
        }
        let size = if sign.chars().count() > 1 { 12.0 } else { 18.0 };
        let middle = (top + bottom + high + low) / 4.0;
        // A title may reach over the room between two small grids.
        let clear = middle.max(from.origin.y + 6.0).max(to.origin.y + 6.0);
        drawing.label(point((left + right) / 2.0, clear), Anchor::Middle, size, Role::Muted, sign);
    }
}

pub(super) fn window(frame: &Frame<'_>, drawing: &mut Drawing) {
    let (layout, subject) = (&frame.scene.layout, frame.subject);
    let (Some(window), Some(field), Some(spots)) = (frame.window, layout.grid(Part::Field), layout.grid(Part::Spots))
    else {
        return;
    };
    let [first, last] = frame.footprint(&window);
    if field.is_tilted() {
        let spot = frame.nearest(Space::Spots, &window);
        let (near, far) = (field.corners(first, last, 0.0), field.corners([last[0], first[1], first[2]], last, 0.0));
        let corners = spots.corners(spot, spot, 0.0);
        for (at, from) in [near[0], far[1], far[2], near[3]].into_iter().enumerate() {
            drawing.line(from, corners[at], 1.0, Role::Kernel.veil(70));
        }
        drawing.shape(&corners, 0.0, Pen::Line(2.0), Role::Kernel.solid());
    }
    for grid in layout.grids.iter().filter(|grid| grid.part.space() == Space::Field) {
        for slice in first[0]..=last[0] {
            let corners = grid.corners([slice, first[1], first[2]], last, -0.5);
            drawing.shape(&corners, grid.radius() * 1.4, Pen::Line(2.5), Role::Kernel.solid());
        }
    }
    let across = subject.rank() - 1;
    let track = &subject.tracks[across];
    if let Some(spacing) = track.spacing().filter(|_| track.windows > 1 && subject.rank() == 2 && !field.is_tilted()) {
        let earlier = (window[across] - 1).max(0);
        let ends = [earlier, earlier + 1].map(|it| frame.ruler(Space::Field, 2).nearest(track.position(it, 0)));
        let [from, to] = ends.map(|column| field.at(0, 0.0, column as f32) + point(1.0, -10.0));
        for (a, b) in [(from, to), (from, from + point(0.0, 5.0)), (to, to + point(0.0, 5.0))] {
            drawing.line(a, b, 1.5, Role::Stride.solid());
        }
        let label = format!("stride {}", spacing.stride());
        let (needed, right) = (width(&label, 12.0, true) + 7.0, field.at(0, 0.0, field.slots[2] as f32).x);
        if to.x + needed <= right {
            drawing.strong_label(to + point(7.0, 1.0), Anchor::Start, 12.0, Role::Stride, &label);
        } else if from.x - needed >= field.origin.x {
            drawing.strong_label(from + point(-7.0, 1.0), Anchor::End, 12.0, Role::Stride, &label);
        }
    }
}
