//! The Window view: one layer's window sliding over its input, with the controls and the code that set it.

use leptos::prelude::*;

use crate::controls::{Card, CodeBox, TextField};
use crate::state::State;

/// Makes the view.
pub fn draw(state: State) -> AnyView {
    view! {
        <div class="sheet">
            <Card title="Source">
                <CodeBox label="Code" bind=state.source error=None />
                <TextField label="Shapes" bind=state.shapes />
            </Card>
        </div>
    }
    .into_any()
}
