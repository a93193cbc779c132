//! The playground: a header over the chosen view, with the state kept in the address.

mod dialog;
mod embed;
mod export;
mod history;

use leptos::prelude::*;

use self::dialog::DialogButton;
use crate::controls::{Alert, CopyButton};
use crate::diagram::{Embedded, Picture, theme_rule};
use crate::shared::effect;
use crate::state::Binding;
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
    // The header's dialogs show the same picture as the Window view, whichever view is open.
    let picture = Picture::new(state);
    provide_context(picture);
    let is_embedded = Memo::new(move |_| tab.is("embed"));
    let chosen = move || VIEWS.iter().find(|view| tab.is(view.tab)).unwrap_or(&VIEWS[0]);
    effect(move || document().set_title(&format!("{} · stridelab", chosen().title)));
    let contents = move || match (is_embedded.get(), chosen().draw) {
        (true, _) => view! { <h1 class="spoken">"stridelab"</h1><Embedded picture /> }.into_any(),
        (false, draw) => untrack(|| draw(state)),
    };
    view! {
        <style>{theme_rule()}</style>
        {move || (!is_embedded.get()).then(|| view! { <Masthead picture tab /> })}
        <main class:alone=is_embedded>
            <Alert error=link_error />
            {contents}
        </main>
    }
}

#[component]
fn Masthead(picture: Picture, tab: Binding) -> impl IntoView {
    let state = picture.state;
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
                <DialogButton label="Embed" class="button" title="Embed this diagram" picture contents=embed::contents />
                <DialogButton label="Export GIF" class="button primary" title="Export" picture contents=export::contents />
            </div>
        </header>
    }
}
