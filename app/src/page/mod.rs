//! The playground: a header over the chosen view, with the state kept in the address.

mod dialog;
mod embed;
mod export;
mod history;
mod later;

use leptos::prelude::*;

use self::dialog::DialogButton;
use self::later::{Later, Loader};
use crate::controls::{Alert, CopyButton};
use crate::diagram::{Embedded, Picture, theme_rule};
use crate::shared::effect;
use crate::state::Binding;
use crate::views::{TABS, window};

/// Puts the playground in the document's body.
pub fn start(views: Loader) {
    mount_to_body(move || view! { <Playground later=Later::new(views) /> });
    if let Some(notice) = document().get_element_by_id("start") {
        notice.remove();
    }
}

#[component]
fn Playground(later: Later) -> impl IntoView {
    let (state, link_error) = history::follow();
    let tab = state.key("tab", "");
    // The header's dialogs show the same picture as the Window view, whichever view is open.
    let picture = Picture::new(state);
    provide_context(picture);
    let is_embedded = Memo::new(move |_| tab.is("embed"));
    let chosen = move || TABS.iter().position(|(own, _)| tab.is(own)).unwrap_or(0);
    effect(move || document().set_title(&format!("{} · stridelab", TABS[chosen()].1)));
    let contents = move || match (is_embedded.get(), chosen()) {
        (true, _) => view! { <h1 class="spoken">"stridelab"</h1><Embedded picture /> }.into_any(),
        (false, 0) => untrack(|| window::draw(state)),
        (false, index) => later.draw(index, state),
    };
    view! {
        <style>{theme_rule()}</style>
        {move || (!is_embedded.get()).then(|| view! { <Masthead picture tab later /> })}
        <main class:alone=is_embedded>
            <Alert error=link_error />
            {contents}
        </main>
    }
}

#[component]
fn Masthead(picture: Picture, tab: Binding, later: Later) -> impl IntoView {
    let state = picture.state;
    let link = move |&(own, title): &(&'static str, &'static str)| {
        let current = move || tab.is(own).then_some("page");
        view! { <a href=move || state.link(&[("tab", own)]) aria-current=current>{title}</a> }
    };
    view! {
        <header class="masthead">
            <h1>"stride"<span>"lab"</span></h1>
            <nav aria-label="Views" on:pointerenter=move |_| later.fetch()>{TABS.iter().map(link).collect_view()}</nav>
            <div class="row end">
                <CopyButton label="Copy link" text=move |()| format!("{}{}", history::site(), state.address()) />
                <DialogButton label="Embed" class="button" title="Embed this diagram" picture contents=embed::contents />
                <DialogButton label="Export GIF" class="button primary" title="Export" picture contents=export::contents />
            </div>
        </header>
    }
}
