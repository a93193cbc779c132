//! The question that ends a lesson: predict a number, then see the diagram that shows it.

use leptos::prelude::*;
use stridelab_core::scene::lessons::Question;

use super::figure::figure;
use crate::controls::Alert;
use crate::shared::Shared;

/// The question, with numbers that differ from visit to visit.
pub fn ask(question: &'static Question) -> AnyView {
    let turn = RwSignal::new((js_sys::Math::random() * question.variants() as f64) as usize);
    let attempt = Shared::new(move || question.attempt(turn.get()));
    let (typed, verdict) = (RwSignal::new(String::new()), RwSignal::new(("", String::new())));
    let is_answered = Memo::new(move |_| !verdict.read().0.is_empty());

    let check = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        verdict.set(match (*attempt.get()).as_ref().ok().and_then(|attempt| attempt.judge(&typed.get())) {
            Some((is_right, words)) => (if is_right { "right" } else { "wrong" }, words),
            None => ("", "Type a whole number first.".into()),
        });
    };
    let again = move |_| {
        verdict.set(("", String::new()));
        typed.set(String::new());
        turn.update(|turn| *turn += 1);
    };
    let shown = move || {
        let attempt = is_answered.get().then(|| attempt.get())?;
        Some(untrack(|| {
            (*attempt)
                .as_ref()
                .ok()
                .map(|attempt| figure(&attempt.example, ["The question’s model", "The question’s code"]))
        }))
    };
    view! {
        <section class="lesson-quiz" aria-label="Predict, then check">
            <h3 class="caption">"Predict, then check"</h3>
            <Alert error=Signal::derive(move || (*attempt.get()).clone().err()) />
            <p class="lesson-question" aria-live="polite">{move || (*attempt.get()).clone().ok().map(|it| it.words)}</p>
            <form class="row" on:submit=check>
                <input
                    class="field"
                    aria-label="Your answer"
                    inputmode="numeric"
                    autocomplete="off"
                    prop:value=move || typed.get()
                    on:input=move |event| typed.set(event_target_value(&event))
                />
                <button class="button primary">"Check"</button>
                <button class="button" type="button" on:click=again>"New numbers"</button>
            </form>
            <p class=move || verdict.read().0 role="status" aria-label="Verdict">{move || verdict.get().1}</p>
            {shown}
        </section>
    }
    .into_any()
}
