//! The playground's views. Each has a folder here and a stylesheet in `static/styles`.

pub mod memory;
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
    // Network

    // Compare

    // Image
    View { tab: "memory", title: "Memory", draw: memory::draw },
    // Lessons
];
