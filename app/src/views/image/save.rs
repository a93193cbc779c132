//! Saves the result as a PNG, or as a GIF that sweeps a setting.

use leptos::prelude::*;
use leptos::task::spawn_local;
use stridelab_core::scene::photo::Sweep;

use super::darkroom::Darkroom;
use crate::browser::save;
use crate::controls::{Choice, Select};
use crate::shared::Shared;
use crate::state::Binding;
use crate::worker::Worker;

#[component]
pub fn Save(darkroom: Darkroom) -> impl IntoView {
    // Its own worker leaves the picture live meanwhile, and can be stopped.
    let (worker, busy, setting) = (Worker::default(), RwSignal::new(false), Binding::local(Sweep::default().id()));
    let start = move |job: &'static str, name: String, media_type: &'static str| {
        let [picture, request] = untrack(|| darkroom.arguments());
        let arguments = [picture, request, setting.peek().into()];
        busy.set(true);
        spawn_local(async move {
            let Some(outcome) = worker.call(job, &arguments, &[]).await else { return };
            darkroom.mishap.set(outcome.map(|bytes| save(&name, &bytes, media_type)).err());
            busy.set(false);
            worker.cancel();
        });
    };
    let cancel = move |_| {
        worker.cancel();
        busy.set(false);
    };
    let is_ready = move || !busy.get() && darkroom.frame(1).is_some();
    let slides = Shared::distinct(
        move || matches!(&*darkroom.filter.get(), Some(Ok(filter)) if !filter.sweep(Sweep::Stride).is_empty()),
    );
    let settings = Sweep::ALL.map(|it| Choice::new(it.id(), &format!("Sweep {}", it.title().to_lowercase()))).to_vec();
    view! {
        <div class="row end">
            <button type="button" class="button" hidden=move || !busy.get() on:click=cancel>
                {move || format!("Cancel ({}%)", (100.0 * worker.progress.get()) as u32)}
            </button>
            <button type="button" class="button" disabled=move || !is_ready() on:click=move |_| start("pictureToPng", "filtered.png".into(), "image/png")>
                "Save PNG"
            </button>
            <span class="joined">
                <Select label="Setting to sweep" choices=settings bind=setting />
                <button
                    type="button"
                    class="button"
                    disabled=move || !(is_ready() && *slides.get())
                    on:click=move |_| start("sweepPicture", format!("{}-sweep.gif", setting.peek()), "image/gif")
                >
                    "Save GIF"
                </button>
            </span>
        </div>
    }
}
