//! Draws the scene, and turns the pointer and the keyboard into a focus.

use leptos::html::Div;
use leptos::prelude::*;
use stridelab_core::scene::{Focus, Key};
use web_sys::{Element, KeyboardEvent, MouseEvent};

use super::Picture;
use super::cell_editor::{CellEditor, Typing};
use super::clock::{Seen, Watch};
use super::motion;
use crate::browser::property;
use crate::shared::{effect, keep_until_cleanup};

/// The cell under a pointer. `frame` has the drawing's proportions, though CSS may have scaled it.
fn cell_at(picture: Picture, frame: &Element, event: &MouseEvent) -> Option<Focus> {
    let bounds = frame.get_bounding_client_rect();
    picture.with(|scene| {
        let scale = scene.size().0 / bounds.width() as f32;
        let place = |name, edge: f64| (property(event, name).as_f64().unwrap_or_default() - edge) as f32 * scale;
        scene.hit(&picture.moment(), place("clientX", bounds.left()), place("clientY", bounds.top()))
    })?
}

/// Acts on a key. `false` leaves it to the browser.
fn press(picture: Picture, typing: Typing, name: &str) -> bool {
    let key = match name {
        "ArrowLeft" => Key::Left,
        "ArrowRight" => Key::Right,
        "ArrowUp" => Key::Up,
        "ArrowDown" => Key::Down,
        "PageUp" => Key::Shallower,
        "PageDown" => Key::Deeper,
        "Enter" => Key::NextPart,
        "Escape" => {
            picture.pin(None);
            return false;
        }
        " " => {
            picture.toggle();
            return true;
        }
        _ => return matches!(name.as_bytes(), [b'0'..=b'9' | b'-' | b'.']) && typing.begin(Some(name)),
    };
    if let Some(Some(focus)) = picture.with(|scene| scene.nudge(&picture.moment(), key)) {
        picture.pin(Some(focus));
    }
    true
}

fn hint(picture: Picture) -> &'static str {
    let is_editable = || picture.with(|scene| scene.field(&picture.moment()).is_some()) == Some(true);
    match picture.playback().pinned {
        None => "",
        Some(_) if is_editable() => "Pinned. Type a number, or click again, to change it.",
        Some(_) => "Pinned. Click again to let go.",
    }
}

/// Keeps the three layers of the `<svg>` up to date. Without a scene they stay as they were, and CSS fades them.
fn paint(picture: Picture, svg: &Element) -> Option<()> {
    let still = svg.first_element_child()?;
    let overlay = still.next_element_sibling()?;
    motion::slide(picture, overlay.next_element_sibling()?);
    let svg = svg.clone();
    effect(move || {
        picture.with(|scene| {
            let (width, height) = scene.size();
            let (width, height) = (width.ceil() as i32, height.ceil() as i32);
            _ = svg.set_attribute("viewBox", &format!("0 0 {width} {height}"));
            _ = svg.set_attribute("width", &width.to_string());
            still.set_inner_html(&scene.still().markup());
        });
    });
    effect(move || _ = picture.with(|scene| overlay.set_inner_html(&scene.overlay(&picture.moment()).markup())));
    Some(())
}

/// Starts what needs the stage's own elements.
fn start(picture: Picture, frame: &Element) -> Option<()> {
    let stage = frame.parent_element()?;
    let seen = move |seen| match seen {
        Seen::Size(width, height) if width > 0.0 && height > 0.0 => picture.room.set((width.floor(), height.floor())),
        Seen::Size(..) => {}
        Seen::Visible(visible) => picture.adjust(&|it| it.visible = visible),
    };
    keep_until_cleanup(Watch::new(&stage.first_element_child()?, &stage, seen));
    motion::advance(picture);
    paint(picture, &frame.first_element_child()?)
}

/// The picture. The CSS variable `--room` is the height that it may take; by default it fills its box.
#[component]
pub fn Stage(
    /// What it draws.
    picture: Picture,
) -> impl IntoView {
    let frame = NodeRef::<Div>::new();
    effect(move || _ = untrack(|| start(picture, frame.get()?.as_ref())));
    let typing = Typing::new(picture);
    let under = move |event: &MouseEvent| cell_at(picture, frame.get_untracked()?.as_ref(), event);

    let hover = move |event: web_sys::PointerEvent| {
        let cell = (event.pointer_type() != "touch").then(|| under(&event)).flatten();
        picture.adjust(&|it| it.hovered = cell);
    };
    let click = move |event: MouseEvent| match under(&event) {
        cell if cell != picture.playback().pinned => picture.pin(cell),
        _ if typing.begin(None) => {}
        _ => picture.pin(None),
    };
    let key = move |event: KeyboardEvent| {
        if !(event.ctrl_key() || event.meta_key() || event.alt_key()) && press(picture, typing, &event.key()) {
            event.prevent_default();
        }
    };
    let class = move || match picture.with(|_| picture.playback().hovered.is_some()) {
        None => "stage stale",
        Some(true) => "stage pointing",
        Some(false) => "stage",
    };
    let sentence = move || picture.with(|scene| scene.sentence(&picture.moment())).unwrap_or_default();
    let politeness = move || if picture.is_moving() { "off" } else { "polite" };
    view! {
        <div
            class=class
            tabindex="0"
            role="application"
            aria-label="Diagram"
            aria-description="Arrow keys move among cells. Enter goes to the next grid, and Space plays or pauses."
            on:pointermove=hover
            on:pointerleave=move |_| picture.adjust(&|it| it.hovered = None)
            on:click=click
            on:keydown=key
        >
            <div class="room"></div>
            <div class="frame" node_ref=frame>
                <svg aria-hidden="true"><g></g><g></g><g></g></svg>
                <CellEditor typing />
            </div>
            <p class="hint">{move || hint(picture)}</p>
            <p class="hint keys" aria-hidden="true">"Arrows move · Enter: next grid · type to edit · Esc lets go"</p>
            <p class="spoken" aria-live=politeness>{sentence}</p>
        </div>
    }
}
