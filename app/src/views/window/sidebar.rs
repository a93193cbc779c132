//! The column of controls.

use leptos::prelude::*;
use stridelab_core::scene::{InputPreset, KernelPreset, Options, Scene, drawable_layers};

use super::editor::Editor;
use super::examples::Examples;
use super::lent::Lent;
use super::settings::LayerSettings;
use crate::controls::{Choice, Select};
use crate::diagram::Picture;
use crate::reading::spaced;
use crate::shared::Shared;
use crate::state::{Binding, Change, State};
use crate::views::image::Preview;

/// The most layers in the menu. The Network view opens any of them.
const LISTED_LAYERS: usize = 500;

#[component]
pub fn Sidebar(editor: Editor, lent: Lent) -> impl IntoView {
    let picture = editor.picture;
    view! {
        <section class="sidebar" aria-label="Controls">
            <Examples state=picture.state lent />
            <Layers picture />
            <LayerSettings editor />
            <Values picture />
            <Preview picture />
        </section>
    }
}

/// Chooses among a model's layers that have windows.
#[component]
pub fn Layers(picture: Picture) -> impl IntoView {
    let layers = Shared::distinct(move || {
        let Ok(reading) = &*picture.reading.get() else { return Vec::new() };
        let choice = |index: usize| {
            let layer = &reading.program.layers[index];
            let shape = spaced(reading.explanation.layers[index].output_shape.as_deref()).replace(' ', "");
            let label = layer.label.as_ref().map_or(String::new(), |label| format!("{label}: "));
            Choice::new(&index.to_string(), &format!("{}. {label}{} → {shape}", index + 1, layer.name))
        };
        drawable_layers(&reading.program).into_iter().take(LISTED_LAYERS).map(choice).collect()
    });
    let key = picture.state.key("layer", "");
    let shown = move || picture.with(|scene| scene.layer().to_string()).unwrap_or_default();
    let bind = Binding::new(shown, move |layer, _| key.set(&layer));
    view! {
        <div class="layers" hidden=move || layers.get().len().lt(&2)>
            <Select label="Layer" choices=Signal::derive(move || layers.get().to_vec()) bind />
        </div>
    }
}

/// Chooses the numbers in the cells.
#[component]
fn Values(picture: Picture) -> impl IntoView {
    let state = picture.state;
    let defaults = Options::default();
    let inputs = InputPreset::ALL.map(|it| Choice::new(it.id(), it.title())).to_vec();
    let edits = state.key("edits", "");
    view! {
        <div class="line caption values">
            <span>"Values"</span>
            <small hidden=move || !edits.is("")>"click a cell to type one"</small>
            <button type="button" hidden=move || edits.is("") on:click=move |_| edits.set("")>"Reset typed values"</button>
        </div>
        <div class="line">
            <span class="input">"Input"</span>
            <Select label="Input values" choices=inputs bind=preset(state, "input", defaults.input.id()) />
        </div>
        <KernelValues picture />
    }
}

/// Chooses the kernel's weights.
#[component]
pub fn KernelValues(picture: Picture) -> impl IntoView {
    let choices = KernelPreset::ALL.map(|it| Choice::new(it.id(), it.title())).to_vec();
    let bind = preset(picture.state, "kernel", KernelPreset::default().id());
    view! {
        <div class="line" hidden=move || picture.with(Scene::has_kernel) == Some(false)>
            <span class="kernel">"Kernel"</span>
            <Select label="Kernel values" choices bind />
        </div>
    }
}

/// A preset takes the place of whatever was typed.
fn preset(state: State, key: &'static str, default: &'static str) -> Binding {
    let chosen = state.key(key, default);
    let choose = move |id: String, _| {
        state.update(Change::Step, &|address| {
            address.set(key, &id);
            address.remove("edits");
        });
    };
    Binding::new(move || chosen.get(), choose)
}
