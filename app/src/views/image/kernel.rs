//! The kernel's weights, to type over. The Window view shows the same ones.

use leptos::prelude::*;

use super::darkroom::Darkroom;
use crate::shared::Shared;
use crate::state::Change;
use crate::views::window::KernelValues;

/// The most weights each way that have a box.
const TYPED_TAPS: usize = 7;

#[component]
pub fn Kernel(darkroom: Darkroom) -> impl IntoView {
    let size = Shared::distinct(move || (*darkroom.filter.get()).as_ref()?.as_ref().ok()?.kernel_size());
    let boxes = move || match (*size.get())? {
        [rows, columns] if rows.max(columns) > TYPED_TAPS => Some(
            view! { <p class="soft">{format!("Kernels up to {TYPED_TAPS} × {TYPED_TAPS} can be typed.")}</p> }
                .into_any(),
        ),
        [rows, columns] => {
            let boxes = (0..rows * columns).map(|at| weight(darkroom, at, columns)).collect_view();
            Some(view! { <div class="weights" style=format!("--columns:{columns}")>{boxes}</div> }.into_any())
        }
    };
    view! {
        <div class="kernel-values" hidden=move || size.get().is_none()>
            <h2 class="caption">"Values"</h2>
            <KernelValues picture=darkroom.picture />
            {boxes}
        </div>
    }
}

fn weight(darkroom: Darkroom, at: usize, columns: usize) -> AnyView {
    let filter = move || (*darkroom.filter.get()).clone()?.ok();
    // What is being typed stays as it is: "-" and "0." are numbers on their way.
    let draft = RwSignal::new(None);
    let shown = move || draft.get().or_else(|| Some(filter()?.weight(at)?.to_string())).unwrap_or_default();
    let type_in = move |event| {
        let text = event_target_value(&event);
        let value = text.trim().replace('−', "-").replace(',', ".").parse::<f64>();
        draft.set(Some(text));
        if let Some(edit) = value.ok().and_then(|value| untrack(filter)?.edit(at, value as f32)) {
            darkroom.picture.record(edit, Change::Nudge);
        }
    };
    view! {
        <input
            class="field"
            aria-label=format!("Weight [{}, {}]", at / columns, at % columns)
            autocomplete="off"
            prop:value=shown
            on:input=type_in
            on:blur=move |_| draft.set(None)
        />
    }
    .into_any()
}
