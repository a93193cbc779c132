//! The cells of a tensor or of a buffer, linked to the others by the element that they stand for.

use leptos::prelude::*;
use stridelab_core::scene::memory::{Part, Plane, Strided};

use super::tensors::Tensors;
use crate::browser::{arrow, property};

/// One part's cells. Each shows its element's place in the buffer, or its gradient.
pub fn grid(tensors: Tensors, strided: &Strided, part: Part, label: &'static str) -> AnyView {
    let (cells, (planes, columns)) = (strided.cells(part), strided.planes(part));
    let (count, gradient) = (cells.len(), tensors.gradient.is("true"));
    let cell = |at: usize| {
        let cell = cells[at];
        let class = move || {
            let linked = if *tensors.offset.get() == Some(cell.offset) { " linked" } else { "" };
            format!("cell hue-{}{}{linked}", cell.channel % 4, if cell.read { "" } else { " unread" })
        };
        let number = match part {
            _ if gradient => cell.gradient,
            Part::Other => at,
            _ => cell.offset,
        };
        view! { <span class=class data-at=at.to_string()>{number.to_string()}</span> }
    };
    let plane = |Plane { label, cells }| {
        view! { <div class="plane"><small>{label}</small><div>{cells.map(cell).collect_view()}</div></div> }
    };
    let point = move |event: web_sys::PointerEvent| {
        let at = property(&property(&property(&event, "target"), "dataset"), "at").as_string();
        if let Some(at) = at.and_then(|at| at.parse().ok()) {
            tensors.pointed.set((part, at));
        }
    };
    let press = move |event| {
        let Some((across, down)) = arrow(&event) else { return };
        let (current, at) = tensors.pointed.get_untracked();
        let next = at.checked_add_signed(across as isize + down as isize * columns as isize).filter(|&it| it < count);
        tensors.pointed.set((part, if current == part { next.unwrap_or(at) } else { 0 }));
    };
    view! {
        <div
            class="planes"
            class:flat=matches!(part, Part::Buffer | Part::Other)
            style=format!("--columns:{columns}")
            role="application"
            aria-label=format!("{label}. Arrow keys move among its cells.")
            tabindex="0"
            on:pointerover=point
            on:keydown=press
        >
            {planes.into_iter().map(plane).collect_view()}
        </div>
    }
    .into_any()
}
