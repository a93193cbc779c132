//! The Window view: one layer's window sliding over its input, with the controls and the code that set it.

mod code;
mod editor;
mod examples;
mod lent;
mod settings;
mod sidebar;
mod why;

use leptos::prelude::*;
use stridelab_core::scene::Scene;

pub(super) use self::editor::{Editor, Outcome};
pub(super) use self::settings::LayerSettings;
pub(super) use self::sidebar::{KernelValues, Layers};
use crate::controls::{Alert, Stepper};
use crate::diagram::{OutputShape, Picture, Player, Stage, Switches};
use crate::shared::Shared;
use crate::state::{Binding, State};

/// A source of more lines than this gets a taller code box, and the picture gives way.
const SHORT_LINES: usize = 4;

/// Makes the view.
pub fn draw(state: State) -> AnyView {
    let picture = expect_context::<Picture>();
    let editor = Editor::new(picture);
    let lent = lent::Lent::new(state);
    let is_long = move || state.source.get().lines().nth(SHORT_LINES).is_some();
    view! {
        <div class="split window" class:long=is_long>
            <sidebar::Sidebar editor lent />
            <div class="sheet">
                <section class="card picture" aria-label="Picture">
                    <div class="row"><Switches picture /><OutputShape picture /></div>
                    <Stage picture />
                    <Absence picture />
                    <div class="row"><Player picture /><Channels picture /></div>
                </section>
                <why::Why editor />
                <code::Code picture lent />
            </div>
        </div>
    }
    .into_any()
}

/// Why there is no picture, while there is none.
#[component]
fn Absence(picture: Picture) -> impl IntoView {
    let state = picture.state;
    move || {
        let reason = match (picture.with(|_| ()), picture.reading.get().is_ok(), picture.error()) {
            (Some(()), ..) => return None,
            _ if picture.is_loading() => "Loading…".into_any(),
            (_, false, _) if state.source.get().trim().is_empty() => {
                "Paste a layer below, or choose an example.".into_any()
            }
            (_, false, _) => "Nothing to draw yet. The message under the code says why.".into_any(),
            (_, _, Some(error)) => view! { <Alert error=Some(error) /> }.into_any(),
            (_, _, None) => {
                let network = move || state.link(&[("tab", "network")]);
                view! { "This code has no sliding window. "<a href=network>"See its layers"</a> }.into_any()
            }
        };
        Some(view! { <div class="absence">{reason}</div> })
    }
}

/// Chooses which filter, and which of the channels that it reads, the flat and tilted views show.
#[component]
fn Channels(picture: Picture) -> impl IntoView {
    let view = picture.state.key("view", "");
    let chooser = move |label: &'static str, key: &'static str, count: fn((i64, i64)) -> i64| {
        let count =
            Shared::distinct(move || picture.with(Scene::channels).filter(|_| !view.is("channels")).map_or(1, count));
        let key = picture.state.key(key, "0");
        let shown = move || key.number().unwrap_or_default().min(*count.get() - 1).to_string();
        let bind = Binding::new(shown, move |text, change| key.change(&text, change));
        move || {
            let max = *count.get() - 1;
            (max > 0).then(|| view! { <span class="channel soft">{label}<Stepper label bind min=0 max /></span> })
        }
    };
    (chooser("Input channel", "inputChannel", |it| it.0), chooser("Output channel", "outputChannel", |it| it.1))
}
