//! Copying to the clipboard.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen_futures::JsFuture;

const CONFIRMATION: Duration = Duration::from_millis(1400);

/// A button that copies, and says that it has. Where the browser refuses, it offers the text to copy by hand.
#[component]
pub fn CopyButton(
    /// Its name.
    #[prop(default = "Copy")]
    label: &'static str,
    /// Gives what to copy.
    #[prop(into)]
    text: Callback<(), String>,
) -> impl IntoView {
    let said = RwSignal::new("");
    let copy = move |_| {
        let text = text.run(());
        // A page that is not served securely has no clipboard.
        let writing = window().is_secure_context().then(|| window().navigator().clipboard().write_text(&text));
        spawn_local(async move {
            if let Some(writing) = writing
                && JsFuture::from(writing).await.is_ok()
            {
                said.try_set("Copied");
                set_timeout(move || _ = said.try_set(""), CONFIRMATION);
            } else {
                _ = window().prompt_with_message_and_default("The browser keeps its clipboard shut. Copy this:", &text);
            }
        });
    };
    view! {
        <button type="button" class="button copy" aria-label=label on:click=copy>
            {label}
            <span aria-live="polite" prop:textContent=move || said.get()></span>
        </button>
    }
}
