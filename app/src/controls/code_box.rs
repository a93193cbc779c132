//! Boxes for typing code and shapes.

use leptos::prelude::*;
use stridelab_core::{Error, Span};
use web_sys::Event;

use super::Alert;
use crate::browser::property;
use crate::state::{Binding, Change};

/// A longer text scrolls in its box with no copy under it, since laying it out twice would hold the page up.
const LONG_BYTES: usize = 20_000;
const EXCERPT_CHARS: usize = 60;

/// Passes on what a text box holds. Keystrokes are one step for Back, and a paste is its own.
fn type_in(bind: Binding, event: &Event) {
    let text = |name| property(event, name).as_string().unwrap_or_default();
    let is_keystroke = text("data").chars().nth(1).is_none() && !text("inputType").starts_with("insertFrom");
    bind.change(&event_target_value(event), if is_keystroke { Change::Nudge } else { Change::Step });
}

/// The text before, in and after `span`. An empty span takes the character before it, so that there is a mark to see.
fn split(text: &str, span: Span) -> Option<[&str; 3]> {
    let (before, after) = (text.get(..span.start)?, text.get(span.end..)?);
    let start = if span.start < span.end { span.start } else { before.trim_end().char_indices().last()?.0 };
    Some([&text[..start], text.get(start..span.end)?, after])
}

/// The line that holds a cause, cut to what fits under the box.
fn excerpt([before, cause, after]: [&str; 3]) -> [&str; 3] {
    fn head(text: &str) -> &str {
        let end = text.char_indices().enumerate().find(|(count, it)| *count == EXCERPT_CHARS || it.1 == '\n');
        &text[..end.map_or(text.len(), |(_, it)| it.0)]
    }
    let start = before.char_indices().rev().take(EXCERPT_CHARS).take_while(|it| it.1 != '\n').last();
    [&before[start.map_or(before.len(), |it| it.0)..], head(cause), if head(cause) == cause { head(after) } else { "" }]
}

/// A box of code that grows with its text, up to the CSS variable `--code-height`. It underlines an error's cause and
/// shows its message.
#[component]
pub fn CodeBox(
    /// Its name.
    label: &'static str,
    /// The code.
    bind: Binding,
    /// What is wrong with it.
    #[prop(into)]
    error: Signal<Option<Error>>,
    /// Leaves the message out, for a view that shows it elsewhere.
    #[prop(optional)]
    quiet: bool,
) -> impl IntoView {
    let is_long = move || bind.get().len() > LONG_BYTES;
    let marked = move |cut: fn([&str; 3]) -> [&str; 3]| {
        let text = bind.get();
        let parts = error.get().and_then(|error| split(&text, error.span()?));
        let [before, cause, after] = cut(parts.unwrap_or([&text, "", ""])).map(str::to_owned);
        // The last space keeps a final empty line open.
        view! { {before}<mark hidden=cause.is_empty()>{cause.clone()}</mark>{after + " "} }
    };
    // Where the cause may be out of sight, its line is repeated under the box.
    let quotation = move || {
        let text = bind.get();
        let start = error.get()?.span()?.start;
        let line = text.get(..start)?.matches('\n').count() + 1;
        (line > 3 || start > 300)
            .then(|| view! { <pre class="listing quotation">{format!("line {line}: ")}{marked(excerpt)}</pre> })
    };
    view! {
        <div class="code-box" class:long=is_long>
            <div>
                <pre aria-hidden="true">{move || (!is_long()).then(|| marked(|parts| parts))}</pre>
                <textarea
                    aria-label=label
                    aria-invalid=move || if error.read().is_some() { "true" } else { "false" }
                    spellcheck="false"
                    autocapitalize="off"
                    autocomplete="off"
                    prop:value=move || bind.get()
                    on:input=move |event| type_in(bind, &event)
                />
            </div>
        </div>
        {(!quiet).then(|| view! { <Alert error /> })}
        {quotation}
    }
}

/// One line of monospaced text, such as shapes.
#[component]
pub fn TextField(
    /// Its name.
    label: &'static str,
    /// The text.
    bind: Binding,
    /// What it shows while empty.
    #[prop(optional, into)]
    placeholder: Signal<String>,
) -> impl IntoView {
    view! {
        <input
            class="field mono"
            aria-label=label
            placeholder=move || placeholder.get()
            spellcheck="false"
            autocapitalize="off"
            autocomplete="off"
            prop:value=move || bind.get()
            on:input=move |event| type_in(bind, &event)
        />
    }
}
