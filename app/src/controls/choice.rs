//! Controls that choose one of a few values.

use std::sync::atomic::{AtomicUsize, Ordering};

use leptos::prelude::*;

use crate::state::Binding;

/// One entry of a [`Select`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// What the binding holds.
    pub value: String,
    /// What the user reads.
    pub label: String,
    /// The heading over it and its neighbours, or nothing.
    pub group: &'static str,
}

impl Choice {
    /// A choice under no heading.
    pub fn new(value: &str, label: &str) -> Self {
        Self { value: value.to_owned(), label: label.to_owned(), group: "" }
    }
}

/// Choices from pairs of a value and a label.
pub fn choices(pairs: &[(&str, &str)]) -> Vec<Choice> {
    pairs.iter().map(|(value, label)| Choice::new(value, label)).collect()
}

/// A row of choices, all in sight. They are radio buttons, so arrow keys move among them.
#[component]
pub fn Segmented(
    /// The group's name.
    label: &'static str,
    /// Pairs of a value and a label.
    choices: &'static [(&'static str, &'static str)],
    /// The chosen value.
    bind: Binding,
) -> impl IntoView {
    static GROUPS: AtomicUsize = AtomicUsize::new(0);
    let group = format!("choice-{}", GROUPS.fetch_add(1, Ordering::Relaxed));
    // The browser has checked the button already. If the binding refuses the value, this puts the check back.
    let tried = Trigger::new();
    let radio = |&(value, label): &(&'static str, &'static str)| {
        let is_checked = move || {
            tried.track();
            bind.is(value)
        };
        let choose = move |_| {
            bind.set(value);
            tried.notify();
        };
        view! {
            <label>
                <input type="radio" name=group.clone() prop:checked=is_checked on:change=choose />
                {label}
            </label>
        }
    };
    view! { <div class="segmented" role="radiogroup" aria-label=label>{choices.iter().map(radio).collect_view()}</div> }
}

/// A menu of choices.
#[component]
pub fn Select(
    /// Its name.
    label: &'static str,
    /// What it offers.
    #[prop(into)]
    choices: Signal<Vec<Choice>>,
    /// The chosen value.
    bind: Binding,
    /// What it shows while the value is none of the choices. Default: its name.
    #[prop(optional)]
    placeholder: Option<&'static str>,
) -> impl IntoView {
    let tried = Trigger::new();
    let option = move |Choice { value, label, .. }: &Choice| {
        let own = value.clone();
        let is_chosen = move || {
            tried.track();
            bind.is(&own)
        };
        view! { <option value=value.clone() prop:selected=is_chosen>{label.clone()}</option> }
    };
    let group = move |choices: &[Choice]| {
        let options = choices.iter().map(option).collect_view();
        match choices[0].group {
            "" => options.into_any(),
            heading => view! { <optgroup label=heading>{options}</optgroup> }.into_any(),
        }
    };
    let groups = move || choices.read().chunk_by(|a, b| a.group == b.group).map(group).collect_view();
    let is_other = move || {
        tried.track();
        !choices.read().iter().any(|choice| bind.is(&choice.value))
    };
    let choose = move |event| {
        bind.set(&event_target_value(&event));
        tried.notify();
    };
    view! {
        <select class="select" aria-label=label on:change=choose>
            <option value="" disabled hidden prop:selected=is_other>{placeholder.unwrap_or(label)}</option>
            {groups}
        </select>
    }
}

/// A check box, whose binding is `true` or `false`.
#[component]
pub fn Check(
    /// The words beside it.
    label: &'static str,
    /// Its value.
    bind: Binding,
) -> impl IntoView {
    let toggle = move |event| bind.set(if event_target_checked(&event) { "true" } else { "false" });
    view! {
        <label class="check">
            <input type="checkbox" prop:checked=move || bind.is("true") on:change=toggle />
            {label}
        </label>
    }
}
