//! The box in which a cell's value is typed.

use leptos::html::Input;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent};

use super::Picture;

/// Opens and closes the box. It is driven directly, since a phone shows its keyboard only for a focus within a tap.
#[derive(Clone, Copy)]
pub struct Typing {
    picture: Picture,
    input: NodeRef<Input>,
}

impl Typing {
    pub fn new(picture: Picture) -> Self {
        Self { picture, input: NodeRef::new() }
    }

    /// Opens the box over the pinned cell, holding the `first` key or else the cell's value. `false` if it has none.
    pub fn begin(self, first: Option<&str>) -> bool {
        let Self { picture, input } = self;
        let found = picture.with(|scene| Some((scene.field(&picture.moment())?, scene.size()))).flatten();
        let (Some((field, size)), Some(input), Some(_)) = (found, input.get_untracked(), picture.playback().pinned)
        else {
            return false;
        };
        let percent = |start: f32, length: f32, whole: f32| (start + length / 2.0) / whole * 100.0;
        let (left, top) = (percent(field.x, field.width, size.0), percent(field.y, field.height, size.1));
        _ = input.set_attribute("style", &format!("left:{left}%;top:{top}%;--cell:{}px", field.height));
        _ = input.set_attribute("aria-label", &field.label);
        input.set_hidden(false);
        input.set_value(&first.map_or_else(|| (field.value as f32).to_string(), str::to_owned));
        _ = input.focus();
        if first.is_none() {
            input.select();
        }
        true
    }

    fn finish(self) {
        let Some(input) = self.input.try_get_untracked().flatten() else { return };
        input.set_hidden(true);
        if let Some(value) = input.value().trim().replace('−', "-").parse().ok().filter(|it: &f64| it.is_finite()) {
            self.picture.set_pinned(value);
        }
    }

    fn press(self, event: &KeyboardEvent) -> Option<()> {
        let (input, key) = (self.input.get_untracked()?, event.key());
        // Up and down go on to the stage, which moves to the next cell.
        if !matches!(key.as_str(), "ArrowUp" | "ArrowDown") {
            event.stop_propagation();
        }
        match key.as_str() {
            "Escape" => input.set_value(""),
            "Enter" | "ArrowUp" | "ArrowDown" => {}
            _ => return None,
        }
        input.closest(".stage").ok()??.unchecked_into::<HtmlElement>().focus().ok()
    }
}

#[component]
pub fn CellEditor(typing: Typing) -> impl IntoView {
    view! {
        <input
            class="cell-editor"
            hidden
            autocomplete="off"
            node_ref=typing.input
            on:blur=move |_| typing.finish()
            on:keydown=move |event| _ = typing.press(&event)
            on:click=|event| event.stop_propagation()
        />
    }
}
