//! An example's shapes are only lent: they go when its code is replaced. Shapes that the user gave always stay.

use leptos::prelude::*;

use crate::state::{Binding, Change, State};

/// Remembers which shapes came with an example.
#[derive(Clone, Copy)]
pub struct Lent {
    state: State,
    shapes: StoredValue<Option<String>>,
}

impl Lent {
    pub fn new(state: State) -> Self {
        Self { state, shapes: StoredValue::new(state.is_opening().then(|| state.shapes.peek())) }
    }

    /// Notes that the present shapes are an example's.
    pub fn mark(self) {
        self.shapes.set_value(Some(self.state.shapes.peek()));
    }

    /// The source, for the code box.
    pub fn source(self) -> Binding {
        let Self { state, shapes } = self;
        let write = move |source: String, change| {
            let is_replaced = change == Change::Step || source.chars().nth(1).is_none();
            let goes = is_replaced && shapes.get_value() == Some(state.shapes.peek());
            state.update(change, &|address| {
                address.set("source", &source);
                if goes {
                    address.remove("shapes");
                }
            });
        };
        Binding::new(move || state.source.get(), write)
    }

    /// The shapes, for their box.
    pub fn shapes(self) -> Binding {
        let Self { state, shapes } = self;
        let write = move |text: String, change| {
            shapes.set_value(None);
            state.shapes.change(&text, change);
        };
        Binding::new(move || state.shapes.get(), write)
    }
}
