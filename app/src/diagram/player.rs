//! Play, pause, step and scrub.

use leptos::prelude::*;
use stridelab_core::scene::Scene;

use super::Picture;
use crate::controls::Transport;

/// The controls under a stage.
#[component]
pub fn Player(
    /// What it moves.
    picture: Picture,
) -> impl IntoView {
    let steps = move || picture.with(Scene::steps).unwrap_or_default().max(1);
    let go = move |step: i64| {
        picture.pin(None);
        picture.pause_at(step);
    };
    // Hovering an output shows its window, so the label and the knob follow.
    let step = move || {
        let moment = picture.moment();
        moment.focus.and_then(|focus| picture.with(|scene| scene.step_of(focus))?).unwrap_or(moment.step)
    };
    let label = move || picture.with(|scene| scene.step_label(step())).unwrap_or_default();
    let place = Signal::derive(move || (step(), steps()));
    let playing = Signal::derive(move || picture.playback().is_running());
    view! { <Transport place label=Signal::derive(label) playing go toggle=move |()| picture.toggle() /> }
}
