//! A lesson's live diagram. It has a state of its own, so that playing with it leaves the reader's code alone.

use leptos::prelude::*;
use stridelab_core::scene::lessons::Example;

use crate::controls::CodeBox;
use crate::diagram::{Embedded, Picture};
use crate::state::State;
use crate::views::{memory, network};

/// The diagram of `example`, over its code, which can be changed. `name` and `label` are their accessible names.
pub fn figure(example: &Example, [name, label]: [&'static str; 2]) -> AnyView {
    let state = State::new(example.keys.clone(), |_, _| {});
    let (diagram, code, tab, link) = if example.is_memory() {
        let (diagram, error) = memory::figure(state);
        (diagram, view! { <CodeBox label bind=state.key("slice", "") error /> }, "memory", "Open in Memory")
    } else if example.keys.get("tab") == Some("network") {
        let (diagram, error) = network::figure(state, name);
        (diagram, view! { <CodeBox label bind=state.source error /> }, "network", "Open in Network")
    } else {
        let picture = Picture::new(state);
        let error = Signal::derive(move || picture.error());
        let code = view! { <CodeBox label bind=state.source error quiet=true /> };
        (view! { <Embedded picture /> }.into_any(), code, "", "Open in Window")
    };
    view! {
        {diagram}
        <div class="lesson-code"><div>{code}</div><a href=move || state.link(&[("tab", tab)])>{link}</a></div>
    }
    .into_any()
}

/// A button for each example, over the diagram of the one that the address names.
pub fn examples(state: State, examples: &'static [Example]) -> AnyView {
    let key = state.key("example", "0");
    let chosen = Memo::new(move |_| key.get().parse().ok().filter(|&index| index < examples.len()).unwrap_or(0));
    let button = move |(index, example): (usize, &'static Example)| {
        let pressed = move || if chosen.get() == index { "true" } else { "false" };
        view! {
            <button class="button" aria-pressed=pressed on:click=move |_| key.set(&index.to_string())>
                {example.title.as_str()}
            </button>
        }
    };
    let shown = move || {
        let example = &examples[chosen.get()];
        untrack(|| figure(example, ["What one cell sees", "Code"]))
    };
    view! {
        <div class="lesson-figure">
            <div class="row" role="group" aria-label="Examples">{examples.iter().enumerate().map(button).collect_view()}</div>
            {shown}
        </div>
    }
    .into_any()
}
