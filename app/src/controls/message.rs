//! Errors and notes.

use leptos::prelude::*;
use stridelab_core::Error;
use stridelab_core::model::dialect::Others;

/// An error's message, while there is one. Waiting for a reader to arrive is no cause for alarm.
#[component]
pub fn Alert(
    /// The error.
    #[prop(into)]
    error: Signal<Option<Error>>,
) -> impl IntoView {
    let show = |error: Error| {
        let (class, role) = if Others::would_mend(&error) { ("soft", None) } else { ("alert", Some("alert")) };
        view! { <p class=class role=role>{error.message().to_owned()}</p> }
    };
    move || error.get().map(show)
}

/// Prose in which `backticks` mark code.
fn prose(text: &str) -> AnyView {
    let piece = |(index, piece): (usize, &str)| match (index % 2, piece.to_owned()) {
        (0, words) => words.into_any(),
        (_, code) => view! { <code>{code}</code> }.into_any(),
    };
    text.split('`').enumerate().map(piece).collect_view().into_any()
}

/// A note's message with its first sentence in bold, to go in an element of class `note`.
pub fn note(message: &str) -> AnyView {
    let (heading, rest) = message.split_at(message.find(". ").map_or(0, |stop| stop + 1));
    view! { <b>{prose(heading)}</b>{prose(rest)} }.into_any()
}
