//! The playground's views. Each has a folder here and a stylesheet in `static/styles`.

pub mod compare;
pub mod image;
pub mod lessons;
pub mod memory;
pub mod network;
pub mod window;

use leptos::prelude::*;

use crate::state::State;

/// One link of the header.
pub struct View {
    /// Its value for the address's `tab` key.
    pub tab: &'static str,
    /// The link's text.
    pub title: &'static str,
    /// Makes what goes under the header. It runs once each time the view is opened.
    pub draw: fn(State) -> AnyView,
}

/// The views, in the header's order. The first is the one that the page opens on.
pub const VIEWS: &[View] = &[
    View { tab: "", title: "Window", draw: window::draw },
    View { tab: "network", title: "Network", draw: network::draw },
    View { tab: "compare", title: "Compare", draw: compare::draw },
    View { tab: "image", title: "Image", draw: image::draw },
    View { tab: "memory", title: "Memory", draw: memory::draw },
    View { tab: "lessons", title: "Lessons", draw: lessons::draw },
];

/// Each view's tab and title. Unlike [`VIEWS`], it links none of their code, so that all but the first can be
/// downloaded later.
pub const TABS: [(&str, &str); VIEWS.len()] = {
    let (mut tabs, mut at) = ([("", ""); VIEWS.len()], 0);
    while at < VIEWS.len() {
        tabs[at] = (VIEWS[at].tab, VIEWS[at].title);
        at += 1;
    }
    tabs
};
