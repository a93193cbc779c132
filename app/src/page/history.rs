//! Keeps the state in the address, so that links and Back work.

use std::time::Duration;

use leptos::ev;
use leptos::prelude::*;
use stridelab_core::Error;
use stridelab_core::scene::address::Address;
use wasm_bindgen::JsValue;

use crate::state::{Change, State};

/// Nudges less than this far apart are one step for Back.
const PAUSE_MS: f64 = 1000.0;

/// How long a nudge waits to be written. Safari refuses more than 100 writes in ten seconds.
const SETTLE: Duration = Duration::from_millis(120);

/// The page's address, without its fragment.
pub fn site() -> String {
    let href = window().location().href().unwrap_or_default();
    href.split('#').next().unwrap_or_default().to_owned()
}

#[derive(Default)]
struct Writer {
    /// When the last change was made, if it was a nudge.
    nudged_at: Option<f64>,
    /// What the current entry of the history has yet to be told.
    unwritten: Option<String>,
}

impl Writer {
    fn flush(&mut self) {
        if let (Some(fragment), Ok(history)) = (self.unwritten.take(), window().history()) {
            _ = history.replace_state_with_url(&JsValue::NULL, "", Some(&fragment));
        }
    }
}

fn write(writer: StoredValue<Writer>, fragment: String, change: Change) {
    let mut this = writer.write_value();
    let now = (change == Change::Nudge).then(js_sys::Date::now);
    let before = std::mem::replace(&mut this.nudged_at, now);
    if change == Change::Aside || now.zip(before).is_some_and(|(now, before)| now - before < PAUSE_MS) {
        if this.unwritten.replace(fragment).is_none() {
            set_timeout(move || writer.write_value().flush(), SETTLE);
        }
    } else if let Ok(history) = window().history() {
        this.flush();
        _ = history.push_state_with_url(&JsValue::NULL, "", Some(&fragment));
    }
}

/// The state that the address holds, now and from now on, and why the address was refused, if it was.
pub fn follow() -> (State, RwSignal<Option<Error>>) {
    let error = RwSignal::new(None);
    let read = move || {
        let parsed = Address::parse(&window().location().hash().unwrap_or_default());
        error.set(parsed.as_ref().err().cloned());
        // A refused link shows no code, rather than the opening example in its place.
        parsed.or_else(|_| Address::parse("source=")).unwrap_or_default()
    };
    let writer = StoredValue::new(Writer::default());
    let state = State::new(read(), move |address, change| {
        error.set(None);
        // An iframe shares its host's history, and should not fill it.
        write(writer, address.to_string(), if address.get("tab") == Some("embed") { Change::Aside } else { change });
    });
    window_event_listener(ev::popstate, move |_| {
        writer.set_value(Writer::default());
        state.load(read());
    });
    (state, error)
}
