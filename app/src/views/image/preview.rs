//! The current layer over a photograph, small enough for the Window view's controls.

use leptos::prelude::*;

use super::darkroom::Darkroom;
use super::print::print;
use crate::diagram::Picture;
use crate::shared::effect;

/// So few pixels that a small kernel's work shows.
const LONGEST: i64 = 120;

/// A link to the Image view. The worker is a large download, so it waits until the layer changes or this is pointed at.
#[component]
pub fn Preview(
    /// The layer to follow.
    picture: Picture,
) -> impl IntoView {
    let awake = RwSignal::new(false);
    let darkroom = Darkroom::new(picture, Signal::derive(move || awake.get().then_some(LONGEST)));
    let wake = move || _ = (!awake.get_untracked()).then(|| awake.set(true));
    let mut first = None;
    effect(move || {
        let filter = darkroom.filter.get();
        if *first.get_or_insert_with(|| filter.clone()) != filter {
            wake();
        }
    });
    let told = move || match (awake.get(), darkroom.input.read().is_some(), darkroom.frame(1)) {
        (.., Some(_)) => "",
        (false, ..) => "Change a setting to see it on a photo",
        (_, false, _) if darkroom.output.read().is_none() => "Loading…",
        _ => "Nothing to show",
    };
    view! {
        <a
            class="preview"
            title="Open the Image view"
            href=move || picture.state.link(&[("tab", "image")])
            on:pointerenter=move |_| wake()
            on:focus=move |_| wake()
        >
            <img src="photos/thumbnail.jpg" alt="A photograph" loading="lazy" hidden=move || darkroom.input.read().is_some() />
            {print(darkroom, 0)}
            {print(darkroom, 1)}
            <span hidden=move || told().is_empty()>{told}</span>
        </a>
    }
}
