//! A patch of one output as a table, with the cells that differ marked.

use leptos::prelude::*;
use stridelab_core::model::compare::{Cell, Excerpt};

/// To two decimal places, with a true minus sign.
fn shown(value: f64) -> String {
    let text =
        if value.abs() < 1e5 { ((value * 100.0).round() / 100.0 + 0.0).to_string() } else { format!("{value:.0e}") };
    text.replace('-', "−")
}

/// One side of `excerpt`.
pub fn table(name: &'static str, excerpt: &Excerpt, side: usize) -> AnyView {
    let (rows, (top, left)) = (&excerpt.rows[side], excerpt.corner);
    let cell = |cell: &Cell| {
        let spoken = cell.differs.then(|| view! { <span class="spoken">" differs"</span> });
        view! { <td class:differs=cell.differs>{shown(cell.value)}{spoken}</td> }
    };
    let row = |(at, cells): (usize, &Vec<Cell>)| view! { <tr><th scope="row">{top + at}</th>{cells.iter().map(cell).collect_view()}</tr> };
    let columns = (0..rows.first().map_or(0, Vec::len)).map(|at| view! { <th scope="col">{left + at}</th> });
    let plane: Vec<String> =
        ["image", "channel", "depth"].iter().zip(&excerpt.plane).map(|(axis, at)| format!("{axis} {at}")).collect();
    let part = (!excerpt.is_whole)
        .then(|| format!("Part of the output{}{}", if plane.is_empty() { "" } else { ": " }, plane.join(", ")));
    view! {
        <div class="compare-scroll" role="group" tabindex="0" aria-label=name>
            <table class="mono">
                <thead><tr><td class="corner"></td>{columns.collect_view()}</tr></thead>
                <tbody>{rows.iter().enumerate().map(row).collect_view()}</tbody>
            </table>
        </div>
        {part.map(|part| view! { <p class="soft">{part}</p> })}
    }
    .into_any()
}
