//! The Embed dialog: HTML that shows the current diagram on another site.

use leptos::prelude::*;
use stridelab_core::scene::address::Address;
use stridelab_core::scene::embed;

use super::history::site;
use crate::controls::{CopyButton, Segmented};
use crate::diagram::{Embedded, Picture};
use crate::shared::effect;
use crate::state::{Binding, State};

const CONTROLS: &[(&str, &str)] = &[("all", "All controls"), ("player", "Player only"), ("none", "No controls")];
const THEMES: &[(&str, &str)] = &[("auto", "Reader’s theme"), ("light", "Light"), ("dark", "Dark")];

fn snippet(title: &'static str, advice: &'static str, label: &'static str, html: Signal<String>) -> AnyView {
    view! {
        <div class="snippet">
            <div class="row">
                <p><b>{title}</b>" "<span class="soft">{advice}</span></p>
                <CopyButton label text=move |()| html.get() />
            </div>
            <pre class="listing" tabindex="0" role="group" aria-label=title>{html}</pre>
        </div>
    }
    .into_any()
}

pub fn contents(picture: Picture) -> AnyView {
    let (controls, theme) = (Binding::local(CONTROLS[0].0), Binding::local(THEMES[0].0));
    let address = move || {
        let mut address = embed::diagram_keys(&picture.state.address());
        for (key, value, default) in [("controls", controls, CONTROLS[0].0), ("theme", theme, THEMES[0].0)] {
            if !value.is(default) {
                address.set(key, &value.get());
            }
        }
        address
    };
    let preview = State::new(Address::default(), |_, _| {});
    preview.load(address());
    effect(move || preview.load(address()));
    let script = Signal::derive(move || embed::script(&site(), &address()));
    let frame = Signal::derive(move || embed::iframe(&site(), &address()));
    let is_local = matches!(window().location().hostname().as_deref(), Ok("localhost" | "127.0.0.1" | "[::1]"));
    view! {
        <div class="row">
            <Segmented label="Controls" choices=CONTROLS bind=controls />
            <Segmented label="Theme" choices=THEMES bind=theme />
        </div>
        {snippet("Script", "Paste these two lines into any page.", "Copy script", script)}
        {snippet("Iframe", "For sites that allow no scripts.", "Copy iframe", frame)}
        <p class="note" hidden=!is_local>
            "Both load from this site, which only your computer can reach. To share them, publish the site first."
        </p>
        <Embedded picture=Picture::new(preview) />
    }
    .into_any()
}
