//! The formula with the user's numbers in it, the layer's costs, and the notes.

use leptos::prelude::*;
use stridelab_core::model::explain::Summary;
use stridelab_core::model::program::Note;
use stridelab_core::scene::{Formula, Role, Scene};

use super::editor::{Editor, Outcome};
use crate::controls::{Alert, note};
use crate::diagram::Picture;
use crate::reading::{grouped, spaced};
use crate::shared::Shared;

/// The notes about which another framework would choose differently.
const PORTING_NOTES: [&str; 4] = ["uneven-padding", "dropped-window", "overhang", "padding-counted"];

fn formula(Formula { label, parts }: Formula) -> impl IntoView {
    let parts = parts.into_iter().map(|(text, role)| {
        let is_number = text.contains(|it: char| it.is_ascii_digit()) && role != Role::Ink;
        let weight = if is_number { 600 } else { 400 };
        view! { <span style=format!("color:{};font-weight:{weight}", role.variable())>{text}</span> }
    });
    view! { <span class="soft">{label}</span><p>{parts.collect_view()}</p> }
}

fn costs(layer: &Summary) -> String {
    let count = |count: Option<f64>, noun: &str| {
        count
            .filter(|count| *count > 0.0)
            .map(|count| format!("{} {noun}{}", grouped(count), if count == 1.0 { "" } else { "s" }))
    };
    let field = layer.receptive_field.as_ref().map(|sizes| {
        format!("receptive field {}", sizes.iter().map(|size| grouped(*size)).collect::<Vec<_>>().join("\u{a0}×\u{a0}"))
    });
    let facts = [count(layer.parameters, "parameter"), count(layer.multiply_adds, "multiply-add"), field];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// A note that rings its cells while it is hovered, tapped or focused.
fn pointing_note(picture: Picture, Note { kind, message, .. }: &Note) -> AnyView {
    let kind = *kind;
    let points = move || picture.with(|scene| scene.points_at(kind)) == Some(true);
    let ring = move |is_on: bool| {
        let note = (is_on && points()).then_some(kind);
        picture.adjust(&|it| it.note = note);
    };
    let compare = PORTING_NOTES.contains(&kind).then(|| {
        view! { " "<a href=move || picture.state.link(&[("tab", "compare")])>"See what a port would change"</a> }
    });
    view! {
        <p
            class="note"
            tabindex=move || points().then_some("0")
            on:pointerenter=move |_| ring(true)
            on:pointerleave=move |_| ring(false)
            on:focus=move |_| ring(true)
            on:blur=move |_| ring(false)
        >
            {note(message)}
            {compare}
        </p>
    }
    .into_any()
}

#[component]
pub fn Why(editor: Editor) -> impl IntoView {
    let picture = editor.picture;
    let facts = Shared::distinct(move || {
        let (Ok(reading), layer) = (&*picture.reading.get(), picture.with(Scene::layer)) else {
            return Default::default();
        };
        let notes = reading.explanation.notes.iter().filter(|note| note.layer.is_none() || note.layer == layer);
        // The note that explains the shape comes first.
        let (mut notes, others): (Vec<_>, Vec<_>) = notes.cloned().partition(|note| note.kind == "output-padding");
        notes.extend(others);
        (layer.map(|layer| costs(&reading.explanation.layers[layer])), notes)
    });
    let whose = move || {
        let (Ok(reading), Some(layer)) = (&*picture.reading.get(), picture.with(Scene::layer)) else { return None };
        let own = &reading.explanation.layers[layer].output_shape;
        let words =
            format!("This layer gives {}. The output shape above is the whole model’s.", spaced(own.as_deref()));
        (*own != reading.explanation.output_shape).then(|| view! { <p class="soft">{words}</p> })
    };
    let outcome = move || {
        editor.outcome().map(|outcome| match outcome {
            Outcome::Remark(remark) => view! { <p class="note remark">{note(&remark)}</p> }.into_any(),
            Outcome::Refusal(error) => view! { <Alert error=Some(error) /> }.into_any(),
        })
    };
    view! {
        <section class="card why" aria-label="Why this shape">
            <div class="row">
                <h2 class="caption">"Why this shape"</h2>
                <p class="soft costs end">{move || facts.get().0.clone()}</p>
            </div>
            <div class="scrolls" tabindex="0" role="group" aria-label="Formula and notes">
                <div class="outcome" aria-live="polite">{outcome}</div>
                <div class="formula">
                    {move || picture.with(Scene::formula).unwrap_or_default().into_iter().map(formula).collect_view()}
                </div>
                {whose}
                {move || facts.get().1.iter().map(|note| pointing_note(picture, note)).collect_view()}
            </div>
        </section>
    }
}
