//! Where the photograph comes from: a sample, a file, a drop, a paste or the camera.

use js_sys::Reflect;
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsValue;

use super::camera::Camera;
use super::darkroom::{Darkroom, OWN, SAMPLES};
use crate::browser::property;
use crate::controls::{Select, choices};
use crate::state::Binding;

const SIZES: &[(&str, &str)] = &[
    ("80", "Up to 80 px"),
    ("160", "Up to 160 px"),
    ("320", "Up to 320 px"),
    ("640", "Up to 640 px"),
    ("1280", "Up to 1280 px"),
    ("full", "Full size"),
];

#[component]
pub fn Picker(darkroom: Darkroom, size: Binding) -> impl IntoView {
    let camera = Camera::new(darkroom);
    // Takes the first file of an input or of a transfer, and says whether there was one.
    let open = move |holder: &JsValue| {
        let file = property(&property(holder, "files"), "0");
        let is_file = file.is_object();
        if is_file {
            camera.stop();
            darkroom.open(file);
        }
        is_file
    };
    let receive = move |event: &web_sys::Event, name| _ = open(&property(event, name)).then(|| event.prevent_default());
    let listeners = [
        window_event_listener(ev::dragover, |event| event.prevent_default()),
        window_event_listener(ev::drop, move |event| receive(&event, "dataTransfer")),
        window_event_listener(ev::paste, move |event| receive(&event, "clipboardData")),
    ];
    on_cleanup(|| listeners.into_iter().for_each(WindowListenerHandle::remove));
    let choose = move |event: web_sys::Event| {
        let input = property(&event, "target");
        open(&input);
        // Choosing the same file again is then a change too.
        _ = Reflect::set(&input, &"value".into(), &"".into());
    };

    let has_own = Memo::new(move |_| darkroom.owned.get() > 0);
    let offered =
        Signal::derive(move || choices(&[&SAMPLES[..], &[(OWN, "Your picture")][..has_own.get().into()]].concat()));
    let shown =
        move || if darkroom.choice.is(OWN) && !has_own.get() { SAMPLES[0].0.into() } else { darkroom.choice.get() };
    let bind = Binding::new(shown, move |name, _| {
        camera.stop();
        darkroom.mishap.set(None);
        darkroom.choice.set(&name);
    });
    view! {
        <Select label="Photograph" choices=offered bind />
        <Select label="Picture size" choices=choices(SIZES) bind=size />
        <label class="button file" title="Or drop or paste one anywhere">
            "Open a picture"<input type="file" accept="image/*" on:change=choose />
        </label>
        <button type="button" class="button" on:click=move |_| if untrack(|| camera.is_on()) { camera.stop() } else { camera.start() }>
            {move || if camera.is_on() { "Stop camera" } else { "Camera" }}
        </button>
    }
}
