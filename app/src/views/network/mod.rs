//! The Network view: what shape comes out of a model, and what one output sees.

mod digits;
mod layers;
mod planes;

use leptos::prelude::*;
use stridelab_core::Error;
use stridelab_core::model::program::Program;
use stridelab_core::model::{Explanation, read_partly, suggest_shapes};
use stridelab_core::scene::address::{parse_shapes, write_shapes};
use stridelab_core::scene::network::{MODELS, Table, digits::SOURCE};

use crate::controls::{CodeBox, TextField};
use crate::shared::Shared;
use crate::state::{Change, State};

/// As much of the state's model as could be read.
struct Model {
    program: Program,
    explanation: Explanation,
    table: Table,
    /// What stopped it, after the layers in the table.
    error: Option<Error>,
    /// The shapes that were made up for it, if any were.
    guessed: Option<String>,
}

impl Model {
    fn of(source: &str, shapes: &str) -> Self {
        let (mut guessed, mut program) = (None, Program::default());
        let error = parse_shapes(shapes).map_or_else(Some, |given| {
            let suggested = suggest_shapes(source, &given);
            guessed = suggested.as_deref().map(write_shapes);
            let error;
            (program, error) = read_partly(source, &suggested.unwrap_or(given));
            error
        });
        let explanation = Explanation::of(&program);
        Self { table: Table::new(&program, &explanation), program, explanation, error, guessed }
    }
}

/// The picture of feature maps alone, under the name `label`, for another view to show, and what is wrong with the code.
pub fn figure(state: State, label: &'static str) -> (AnyView, Signal<Option<Error>>) {
    let model = Shared::new(move || Model::of(&state.source.get(), &state.shapes.get()));
    (planes::card(state, model, label), Signal::derive(move || model.get().error.clone()))
}

/// The view.
pub fn draw(state: State) -> AnyView {
    let model = Shared::new(move || Model::of(&state.source.get(), &state.shapes.get()));
    let example = |&(title, source, shapes): &(&'static str, &'static str, &'static str)| {
        let choose = move |_| {
            state.update(Change::Step, &|address| {
                address.set("source", source.trim_end());
                address.set("shapes", shapes);
                address.remove("layer");
                address.remove("cell");
            });
        };
        let is_chosen = move || state.source.is(source.trim_end()).to_string();
        view! { <button class="button" aria-pressed=is_chosen on:click=choose>{title}</button> }
    };
    let total = |(index, title): (usize, &'static str)| {
        let figure = move || {
            let model = model.get();
            Some(model.table.totals[index].clone())
                .filter(|it| model.error.is_none() && !it.is_empty())
                .unwrap_or("–".into())
        };
        view! { <div><span class="caption">{title}</span><output aria-label=title>{figure}</output></div> }
    };
    let guessed = move || model.get().guessed.clone();
    let is_reader = Memo::new(move |_| state.source.is(SOURCE.trim_end()));
    let reader = move || digits::card(state, is_reader.get());
    view! {
        <div class="split network">
            <div class="sidebar">
                <h2 class="caption">"Built in"</h2>
                <div class="row">{MODELS.iter().map(example).collect_view()}</div>
                <div class="row">
                    <h2 class="caption">"Code"</h2>
                    <span class="soft">"paste your model"</span>
                    <span class="soft end">
                        {move || model.get().table.rows.first().map(|_| format!("read as {}", model.get().program.framework.title()))}
                    </span>
                </div>
                <CodeBox label="Code" bind=state.source error=Signal::derive(move || model.get().error.clone()) />
                <div class="row">
                    <h2 class="caption">"Input shape"</h2>
                    <TextField label="Shapes" bind=state.shapes placeholder=Signal::derive(move || guessed().unwrap_or_default()) />
                </div>
                {move || guessed().map(|shapes| view! { <p class="soft">"The code gives no input size, so this uses " <code>{shapes}</code> "."</p> })}
            </div>
            <div class="sheet">
                {move || is_reader.get().then(reader)}
                <section class="card network-totals" aria-label="Totals">
                    {Table::COLUMNS.into_iter().enumerate().map(total).collect_view()}
                </section>
                {planes::card(state, model, "What one cell sees")}
                {layers::card(state, model)}
                {move || (!is_reader.get()).then(reader)}
            </div>
        </div>
    }
    .into_any()
}
