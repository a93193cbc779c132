//! The Memory view: what a stride is, for tensors and for pixels.

mod examples;
mod grid;
mod pixels;
mod stream;
mod tensors;

use leptos::prelude::*;

use self::pixels::Pixels;
use self::tensors::Tensors;
pub use self::tensors::figure;
use crate::controls::Segmented;
use crate::state::State;

/// Makes the view.
pub fn draw(state: State) -> AnyView {
    let subject = state.key("memory", "tensors");
    let (tensors, pixels) = (Tensors::new(state), Pixels::new(state));
    let either = move |of_tensors: fn(Tensors) -> AnyView, of_pixels: fn(Pixels) -> AnyView| {
        move || if subject.is("pixels") { untrack(|| of_pixels(pixels)) } else { untrack(|| of_tensors(tensors)) }
    };
    view! {
        <div class="split memory">
            <section class="sidebar" aria-label="Controls">
                <Segmented label="Strides of" choices=&[("tensors", "Tensors"), ("pixels", "Pixels")] bind=subject />
                {either(Tensors::controls, Pixels::controls)}
            </section>
            <div class="sheet">{either(Tensors::cards, Pixels::cards)}</div>
        </div>
    }
    .into_any()
}
