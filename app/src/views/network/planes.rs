//! The picture of feature maps, in which a cell is chosen by pointer or by arrow keys.

use leptos::html::Div;
use leptos::prelude::*;
use stridelab_core::scene::network::{Picture, Plane};
use web_sys::{KeyboardEvent, MouseEvent};

use super::Model;
use crate::browser::arrow;
use crate::controls::{Choice, Select, note};
use crate::shared::{Shared, effect};
use crate::state::{Binding, Change, State};

type Spot = (usize, [i64; 2]);

fn plane(plane: &Plane, is_chosen: bool) -> AnyView {
    let path = |(path, class): (&String, &'static str)| view! { <path class=class d=path.clone() /> };
    let label = |(line, text): (usize, &String)| {
        let y = Picture::LABELS.0 + line as f32 * Picture::LABELS.1;
        view! { <text x=plane.centre as i32 y=y as i32>{text.clone()}</text> }
    };
    view! {
        <g class=if is_chosen { "chosen" } else if plane.layer.is_none() { "input" } else { "" }>
            {plane.paths.iter().zip(["stack", "face", "grid", "seen"]).map(path).collect_view()}
            {plane.labels.iter().enumerate().map(label).collect_view()}
        </g>
    }
    .into_any()
}

pub(super) fn card(state: State, model: Shared<Model>, label: &'static str) -> AnyView {
    let (layer, cell) = (state.key("layer", ""), state.key("cell", ""));
    let (stage, width, hovered) = (NodeRef::<Div>::new(), RwSignal::new(0), RwSignal::new(None::<Spot>));
    let measure = move || width.set(stage.get().map_or(0, |stage| stage.client_width()));
    effect(measure);
    let listener = window_event_listener(leptos::ev::resize, move |_| untrack(measure));
    on_cleanup(move || listener.remove());

    let at = move |layer: Option<usize>, cell| Picture::new(&model.get().program, width.get() as f32, layer, cell);
    let pinned = Shared::new(move || {
        let cell = cell.get().split_once(',').and_then(|(row, column)| Some([row.parse().ok()?, column.parse().ok()?]));
        at(layer.number().map(|layer| layer as usize), cell)
    });
    let shown =
        Shared::new(move || hovered.get().map_or_else(|| (*pinned.get()).clone(), |it| at(Some(it.0), Some(it.1))));
    let pin = move |layer: usize, cell: Option<[i64; 2]>| {
        hovered.set(None);
        state.update(Change::Nudge, &|address| {
            address.set("layer", &layer.to_string());
            match cell {
                Some([row, column]) => address.set("cell", &format!("{row},{column}")),
                None => address.remove("cell"),
            }
        });
    };
    let under = move |event: &MouseEvent| {
        let frame = stage.get()?.get_bounding_client_rect();
        let (x, y) = (f64::from(event.client_x()) - frame.left(), f64::from(event.client_y()) - frame.top());
        (*shown.get()).as_ref()?.hit(x as f32, y as f32)
    };
    let press = move |event: KeyboardEvent| {
        let Some(Picture { layer, cell: [row, column], .. }) = *pinned.get() else { return };
        let Some((across, down)) = arrow(&event) else { return };
        pin(layer, Some([row + down, column + across]));
    };
    let drawing = move || {
        let picture = shown.get();
        let picture = (*picture).as_ref()?;
        let ribbons = picture.ribbons.iter().map(|side| view! { <path class="ribbon" d=side.clone() /> });
        let planes = picture.planes.iter().map(|it| plane(it, it.layer == Some(picture.layer)));
        Some(
            view! { <svg height=Picture::HEIGHT as i32 aria-hidden="true">{planes.collect_view()}{ribbons.collect_view()}</svg> },
        )
    };
    let choices = Memo::new(move |_| {
        let model = model.get();
        let choice =
            |&layer: &usize| Choice::new(&layer.to_string(), &format!("{}. {}", layer + 1, model.table.rows[layer].op));
        (*pinned.get()).iter().flat_map(|picture| &picture.choices).take(1000).map(choice).collect::<Vec<_>>()
    });
    let chosen = Binding::new(
        move || (*pinned.get()).as_ref().map(|picture| picture.layer.to_string()).unwrap_or_default(),
        move |text, _| text.parse().into_iter().for_each(|layer| pin(layer, None)),
    );
    let notes = move || {
        let (model, layer) = (model.get(), chosen.number().map(|layer| layer as usize));
        let own = model.explanation.notes.iter().filter(|it| it.layer == layer || it.layer.is_none());
        own.map(|it| view! { <p class="note">{note(&it.message)}</p> }).collect_view()
    };
    view! {
        <section class="card" class:network-idle=move || pinned.get().is_none() aria-label=label>
            <div class="row">
                <h2 class="caption">"What one cell sees"</h2>
                <span class="soft">"point at any plane"</span>
                <span class="end"><Select label="Layer" choices bind=chosen /></span>
            </div>
            <div
                class="network-planes"
                node_ref=stage
                tabindex="0"
                role="group"
                aria-label="Feature maps. Arrow keys move the chosen cell."
                on:keydown=press
                on:click=move |event| under(&event).into_iter().for_each(|(layer, cell)| pin(layer, Some(cell)))
                on:mousemove=move |event| hovered.set(under(&event))
                on:mouseleave=move |_| hovered.set(None)
            >
                {drawing}
            </div>
            <p aria-live="polite">{move || (*shown.get()).as_ref().map(|picture| picture.sentence.clone())}</p>
            {notes}
        </section>
    }
    .into_any()
}
