//! Play, pause, step and scrub.

use leptos::prelude::*;
use stridelab_core::scene::Scene;

use super::Picture;

/// The controls under a stage.
#[component]
pub fn Player(
    /// What it moves.
    picture: Picture,
) -> impl IntoView {
    let steps = move || picture.with(Scene::steps).unwrap_or_default().max(1);
    let go = move |step: i64| {
        picture.pin(None);
        picture.pause_at(step.rem_euclid(steps()));
    };
    let stepper = |label: &'static str, sign: &'static str, by: i64| {
        let click = move |_| go(picture.moment().step + by);
        view! { <button type="button" class="button step" aria-label=label on:click=click>{sign}</button> }
    };
    // Hovering an output shows its window, so the label and the knob follow.
    let step = move || {
        let moment = picture.moment();
        moment.focus.and_then(|focus| picture.with(|scene| scene.step_of(focus))?).unwrap_or(moment.step)
    };
    let label = move || picture.with(|scene| scene.step_label(step())).unwrap_or_default();
    view! {
        <fieldset class="player" aria-label="Player" disabled=move || steps() < 2>
            {stepper("Previous step", "‹", -1)}
            <button type="button" class="button play" on:click=move |_| picture.toggle()>
                {move || if picture.playback().is_running() { "Pause" } else { "Play" }}
            </button>
            {stepper("Next step", "›", 1)}
            <input
                type="range"
                aria-label="Step"
                aria-valuetext=label
                max=move || (steps() - 1).to_string()
                prop:value=move || step().to_string()
                on:input=move |event| go(event_target_value(&event).parse().unwrap_or_default())
            />
            <span class="soft">{label}</span>
        </fieldset>
    }
}
