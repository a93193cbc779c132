//! A whole number that is typed or stepped.

use leptos::prelude::*;

use crate::state::{Binding, Change};

/// A whole number between a minus and a plus. The buttons are for pointers; arrow keys do the same in the box.
#[component]
pub fn Stepper(
    /// Its name.
    #[prop(into)]
    label: String,
    /// The number.
    bind: Binding,
    /// The least it may be.
    #[prop(default = 1)]
    min: i64,
    /// The most it may be.
    #[prop(default = 99_999)]
    max: i64,
) -> impl IntoView {
    let left = Trigger::new();
    let shown = move || {
        left.track();
        bind.get()
    };
    let type_in = move |event| {
        // Anything else may be a number on its way, so it stays in the box until the box is left.
        if let Some(number) = event_target_value(&event).parse().ok().filter(|number| (min..=max).contains(number)) {
            bind.change(&i64::to_string(&number), Change::Nudge);
        }
    };
    let button = |sign: &'static str, verb: &str, by: i64| {
        let next = move || bind.number().unwrap_or(min).saturating_add(by);
        view! {
            <button
                type="button"
                tabindex="-1"
                aria-label=format!("{verb} {}", label.to_lowercase())
                disabled=move || if by < 0 { next() < min } else { next() > max }
                on:click=move |_| bind.set(&untrack(next).clamp(min, max).to_string())
            >
                {sign}
            </button>
        }
    };
    view! {
        <span class="stepper">
            {button("−", "Decrease", -1)}
            <input
                type="number"
                aria-label=label.clone()
                min=min.to_string()
                max=max.to_string()
                prop:value=shown
                on:input=type_in
                on:blur=move |_| left.notify()
            />
            {button("+", "Increase", 1)}
        </span>
    }
}
