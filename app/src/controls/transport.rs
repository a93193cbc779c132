//! Play, pause, step and scrub, through anything that has steps.

use leptos::prelude::*;

/// A row of buttons and a slider. Stepping goes round from the last step to the first.
#[component]
pub fn Transport(
    /// The current step, and how many there are.
    place: Signal<(i64, i64)>,
    /// The current step in words.
    label: Signal<String>,
    /// Whether it offers to pause.
    #[prop(into)]
    playing: Signal<bool>,
    /// Stops at a step.
    #[prop(into)]
    go: Callback<i64>,
    /// Pauses or plays.
    #[prop(into)]
    toggle: Callback<()>,
) -> impl IntoView {
    let go = move |step: i64| go.run(step.rem_euclid(place.get().1.max(1)));
    let stepper = |label: &'static str, sign: &'static str, by: i64| {
        let click = move |_| go(place.get().0 + by);
        view! { <button type="button" class="button step" aria-label=label on:click=click>{sign}</button> }
    };
    view! {
        <fieldset class="player" aria-label="Player" disabled=move || place.get().1 < 2>
            {stepper("Previous step", "‹", -1)}
            <button type="button" class="button play" on:click=move |_| toggle.run(())>
                {move || if playing.get() { "Pause" } else { "Play" }}
            </button>
            {stepper("Next step", "›", 1)}
            <input
                type="range"
                aria-label="Step"
                aria-valuetext=move || label.get()
                max=move || (place.get().1 - 1).to_string()
                prop:value=move || place.get().0.to_string()
                on:input=move |event| go(event_target_value(&event).parse().unwrap_or_default())
            />
            <span class="soft">{move || label.get()}</span>
        </fieldset>
    }
}
