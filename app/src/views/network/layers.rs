//! The table of layers.

use leptos::prelude::*;
use stridelab_core::scene::drawable_layers;
use stridelab_core::scene::network::{Row, Table};

use super::Model;
use crate::controls::{Card, note};
use crate::shared::Shared;
use crate::state::State;

/// Rows shown at first, and added by each press of "Show more".
const PAGE: usize = 300;

pub(super) fn card(state: State, model: Shared<Model>) -> AnyView {
    let (shown, chosen) = (RwSignal::new(PAGE), state.key("layer", ""));
    // The part of a link that every row shares. The cell and the layer change often, and it does not depend on them.
    let base = Memo::new(move |_| state.link(&[("tab", ""), ("layer", ""), ("cell", "")]));
    let row = move |index: usize, row: &Row, is_drawable: bool| {
        let open = is_drawable.then(|| {
            let label = format!("Open layer {} in Window", index + 1);
            view! { <a href=move || format!("{}&layer={index}", base.read()) aria-label=label>"Open"</a> }
        });
        let figure = |(figure, title): (&String, &'static str)| view! { <td data-title=title>{figure.clone()}</td> };
        view! {
            <tr class:chosen=move || chosen.number() == Some(index as i64) class:minor=!is_drawable>
                <td>{index + 1}</td>
                <th scope="row">{row.op.clone()} " " <span class="soft">{row.detail.clone()}</span></th>
                {row.figures.iter().zip(Table::COLUMNS).map(figure).collect_view()}
                <td>{open}</td>
            </tr>
        }
    };
    let rows = move || {
        let model = model.get();
        let drawable = drawable_layers(&model.program);
        let rows = model.table.rows.iter().take(shown.get()).enumerate();
        rows.map(|(index, it)| row(index, it, drawable.binary_search(&index).is_ok())).collect_view()
    };
    let failed = move || {
        let (model, source) = (model.get(), state.source.get());
        let error = model.error.as_ref()?;
        let cause: String = error.span().map_or("", |span| span.text(&source)).chars().take(120).collect();
        Some(view! {
            <tr class="failed">
                <td>"✕"</td>
                <td colspan="7"><b>"Stops here. "</b> <code>{cause}</code> <p>{note(error.message())}</p></td>
            </tr>
        })
    };
    let hidden = move || model.get().table.rows.len().saturating_sub(shown.get());
    view! {
        <Card title="Layers">
            <table class="network-layers">
                <thead>
                    <tr>
                        <th><span class="spoken">"Number"</span></th>
                        <th>"Layer"</th>
                        {Table::COLUMNS.map(|title| view! { <th>{title}</th> }).collect_view()}
                        <th><span class="spoken">"Window"</span></th>
                    </tr>
                </thead>
                <tbody>{rows}{failed}</tbody>
            </table>
            <button class="button" hidden=move || hidden() == 0 on:click=move |_| *shown.write() += PAGE>
                {move || format!("Show more ({} left)", hidden())}
            </button>
        </Card>
    }
    .into_any()
}
