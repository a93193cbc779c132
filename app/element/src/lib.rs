//! Mounts a diagram for the `<stride-lab>` element. The element's class is `npm/js/element.ts`.
//!
//! Keys and values cross as one flat list of strings: key, value, key, value.

use std::any::Any;

use js_sys::{Array, Function};
use leptos::prelude::*;
use leptos::web_sys::HtmlElement;
use stridelab_app::browser;
use stridelab_app::diagram::{Embedded, Picture};
use stridelab_app::shared::effect;
use stridelab_app::state::State;
use stridelab_core::scene::address::Address;
use wasm_bindgen::prelude::*;

/// A style rule that defines the scene's colours.
#[wasm_bindgen(js_name = themeRule)]
pub fn theme_rule() -> String {
    stridelab_app::diagram::theme_rule()
}

fn address_of(pairs: &Array) -> Address {
    let mut address = Address::default();
    let text = |index| pairs.get(index).as_string().unwrap_or_default();
    for index in (0..pairs.length()).step_by(2) {
        address.set(&text(index), &text(index + 1));
    }
    address
}

fn announce(picture: Picture, listener: &Function) {
    if picture.is_loading() {
        return;
    }
    let address = picture.state.address();
    let pairs: Array = address.pairs().flat_map(|(key, value)| [key, value]).map(JsValue::from).collect();
    let reading = picture.reading.get();
    let extents = (*reading).as_ref().ok().and_then(|it| it.output_shape.as_ref());
    let shape = extents.map_or(JsValue::NULL, |extents| browser::shape(extents));
    let error = untrack(|| picture.error()).map_or(JsValue::NULL, |error| error.message().into());
    _ = listener.call3(&JsValue::NULL, &pairs, &shape, &error);
}

/// A mounted diagram. Freeing it takes the diagram away.
#[wasm_bindgen]
pub struct Diagram {
    state: Option<State>,
    _mounted: Box<dyn Any>,
}

#[wasm_bindgen]
impl Diagram {
    /// Mounts in `parent`. `listener` gets the pairs, the output's shape and any error, now and after each change.
    #[wasm_bindgen(constructor)]
    pub fn new(parent: HtmlElement, pairs: &Array, listener: Function) -> Self {
        let address = address_of(pairs);
        let made = std::rc::Rc::new(std::cell::Cell::new(None));
        let slot = made.clone();
        let mounted = mount_to(parent, move || {
            let picture = Picture::new(State::new(address, |_, _| {}));
            slot.set(Some(picture.state));
            effect(move || announce(picture, &listener));
            view! { <Embedded picture /> }
        });
        Self { state: made.get(), _mounted: Box::new(mounted) }
    }

    /// Shows other keys and values.
    pub fn load(&self, pairs: &Array) {
        if let Some(state) = self.state {
            state.load(address_of(pairs));
        }
    }
}
