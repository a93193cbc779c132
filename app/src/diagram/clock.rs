//! Timers and observers that own their callbacks, so that a diagram which goes away leaves nothing behind.

use std::cell::Cell;

use js_sys::Array;
use leptos::prelude::window;
use wasm_bindgen::prelude::*;
use web_sys::{Element, IntersectionObserver, ResizeObserver};

use crate::browser::property;

type Listener = Closure<dyn Fn(JsValue)>;

#[inline(never)]
fn listener(run: Box<dyn Fn(JsValue)>) -> Listener {
    Closure::wrap(run)
}

/// Calls back once, after a delay or before the next frame. Asking again replaces what was asked before.
pub struct Timer {
    listener: Listener,
    timeout: Cell<Option<i32>>,
    frame: Cell<Option<i32>>,
}

impl Timer {
    pub fn new(run: impl Fn() + 'static) -> Self {
        Self { listener: listener(Box::new(move |_| run())), timeout: Cell::new(None), frame: Cell::new(None) }
    }

    pub fn after(&self, milliseconds: i32) {
        self.stop();
        let callback = self.listener.as_ref().unchecked_ref();
        self.timeout.set(window().set_timeout_with_callback_and_timeout_and_arguments_0(callback, milliseconds).ok());
    }

    pub fn next_frame(&self) {
        self.stop();
        self.frame.set(window().request_animation_frame(self.listener.as_ref().unchecked_ref()).ok());
    }

    pub fn stop(&self) {
        if let Some(timeout) = self.timeout.take() {
            window().clear_timeout_with_handle(timeout);
        }
        if let Some(frame) = self.frame.take() {
            _ = window().cancel_animation_frame(frame);
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Watches an element's size, and whether it is on screen.
pub struct Watch {
    size: ResizeObserver,
    sight: IntersectionObserver,
    _listener: Listener,
}

/// What a [`Watch`] has seen.
pub enum Seen {
    /// The width and the height, in CSS pixels.
    Size(f32, f32),
    /// Whether any of it is on screen.
    Visible(bool),
}

impl Watch {
    pub fn new(measured: &Element, sighted: &Element, tell: impl Fn(Seen) + 'static) -> Option<Self> {
        let listener = listener(Box::new(move |entries| {
            let entry = entries.unchecked_into::<Array>().at(-1);
            let side = |name| property(&property(&entry, "contentRect"), name).as_f64().unwrap_or_default() as f32;
            tell(match property(&entry, "isIntersecting").as_bool() {
                Some(visible) => Seen::Visible(visible),
                None => Seen::Size(side("width"), side("height")),
            });
        }));
        let callback = listener.as_ref().unchecked_ref();
        let (size, sight) = (ResizeObserver::new(callback).ok()?, IntersectionObserver::new(callback).ok()?);
        size.observe(measured);
        sight.observe(sighted);
        Some(Self { size, sight, _listener: listener })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.size.disconnect();
        // Disconnecting leaves this kind of observer's queue as it is.
        self.sight.take_records();
        self.sight.disconnect();
    }
}
