//! The playground: a header over the chosen view, with the state kept in the address.

mod history;

use leptos::prelude::*;

use crate::controls::{Alert, CopyButton};
use crate::state::{Binding, State};
use crate::views::{VIEWS, View};

/// Puts the playground in the document's body.
pub fn start() {
    mount_to_body(Playground);
    if let Some(notice) = document().get_element_by_id("start") {
        notice.remove();
    }
}

#[component]
fn Playground() -> impl IntoView {
    let (state, link_error) = history::follow();
    let tab = state.key("tab", "");
    let chosen = move || VIEWS.iter().find(|view| tab.is(view.tab)).unwrap_or(&VIEWS[0]);
    Effect::new(move || document().set_title(&format!("{} · stridelab", chosen().title)));
    view! {
        <Masthead state tab />
        <main>
            <Alert error=link_error />
            {move || {
                let draw = chosen().draw;
                untrack(|| draw(state))
            }}
        </main>
    }
}

#[component]
fn Masthead(state: State, tab: Binding) -> impl IntoView {
    let link = move |view: &'static View| {
        let current = move || tab.is(view.tab).then_some("page");
        view! { <a href=move || state.link(&[("tab", view.tab)]) aria-current=current>{view.title}</a> }
    };
    view! {
        <header class="masthead">
            <h1>"stride"<span>"lab"</span></h1>
            <nav aria-label="Views">{VIEWS.iter().map(link).collect_view()}</nav>
            <div class="row end">
                <CopyButton label="Copy link" text=move |()| format!("{}{}", history::site(), state.address()) />
            </div>
        </header>
    }
}
