//! A diagram that stands by itself.

use leptos::prelude::*;

use super::{OutputShape, Picture, Player, Stage, Switches};
use crate::controls::Alert;

/// A whole diagram in a card, as the element shows it. The state's `controls` key is `all`, `player` or `none`, and its
/// `theme` is `light`, `dark` or `auto`.
#[component]
pub fn Embedded(
    /// What it shows.
    picture: Picture,
) -> impl IntoView {
    let (controls, theme) = (picture.state.key("controls", "all"), picture.state.key("theme", "auto"));
    let has_nothing = move || picture.with(|_| ()).is_none() && picture.error().is_none();
    view! {
        <div class="card embedded" data-controls=move || controls.get() data-theme=move || theme.get()>
            <div class="row">
                <div class="switches"><Switches picture /></div>
                <OutputShape picture />
            </div>
            <Alert error=Signal::derive(move || picture.error()) />
            <p class="soft" hidden=move || !has_nothing()>"This code has no sliding window to draw."</p>
            <Stage picture />
            <Player picture />
        </div>
    }
}
