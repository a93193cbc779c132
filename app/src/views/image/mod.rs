//! The Image view: the current layer over a photograph, filtered in a worker.

mod camera;
mod darkroom;
mod kernel;
mod loupe;
mod picker;
mod preview;
mod print;
mod save;

use leptos::prelude::*;

pub use self::preview::Preview;
use self::{darkroom::Darkroom, kernel::Kernel, loupe::Lens, picker::Picker, save::Save};
use super::window::{Editor, LayerSettings, Layers, Outcome};
use crate::controls::{Alert, Card, CodeBox, note};
use crate::diagram::Picture;
use crate::state::State;

/// Makes the view.
pub fn draw(state: State) -> AnyView {
    let picture = expect_context::<Picture>();
    let (editor, size) = (Editor::growing(picture), state.key("size", "1280"));
    let darkroom = Darkroom::new(picture, Signal::derive(move || size.number().or(Some(i64::from(i32::MAX)))));
    let lens = Lens::new(darkroom);
    let unread = Signal::derive(move || (*picture.reading.get()).as_ref().err().cloned());
    let outcome = move || match editor.outcome()? {
        Outcome::Remark(remark) => Some(view! { <p class="note">{note(&remark)}</p> }.into_any()),
        Outcome::Refusal(error) => Some(view! { <Alert error=Some(error) /> }.into_any()),
    };
    view! {
        <div class="split window photo">
            <section class="sidebar" aria-label="Controls">
                <Layers picture />
                <LayerSettings editor windows_only=true />
                <Kernel darkroom />
            </section>
            <div class="sheet">
                <section class="card picture" aria-label="Photograph">
                    <div class="row"><Picker darkroom size /><Save darkroom /></div>
                    <Alert error=darkroom.mishap />
                    <div class="prints">{lens.figure(0)}{lens.figure(1)}</div>
                </section>
                {lens.card()}
                <Card title="Code" class="source">
                    <CodeBox label="Code" bind=state.source error=unread />
                    {outcome}
                    <p class="soft">
                        "The layer’s window runs over red, green and blue alike, whatever its own sizes and channels. \
                         Your pictures never leave this machine."
                    </p>
                </Card>
            </div>
        </div>
    }
    .into_any()
}
