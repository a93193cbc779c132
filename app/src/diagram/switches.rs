//! What goes over a stage: the ways to draw the layer, and the shape that it gives.

use leptos::prelude::*;
use stridelab_core::scene::Scene;

use super::Picture;
use crate::controls::Segmented;
use crate::reading::spaced;

const VIEWS: &[(&str, &str)] = &[("flat", "Flat"), ("tilted", "Tilted"), ("channels", "Channels")];
const CELLS: &[(&str, &str)] = &[("numbers", "Numbers"), ("coverage", "Coverage"), ("plain", "Plain")];
const WAYS: &[(&str, &str)] = &[("stamps", "Stamps"), ("zeros", "Inserted zeros")];

/// Chooses the view, what the cells hold, and how a transposed convolution is told.
#[component]
pub fn Switches(
    /// What they change.
    picture: Picture,
) -> impl IntoView {
    let switch = |label, key, choices: &'static [(&'static str, &'static str)]| {
        view! { <Segmented label choices bind=picture.state.key(key, choices[0].0) /> }
    };
    view! {
        {switch("View", "view", VIEWS)}
        {switch("Cells", "cells", CELLS)}
        <span hidden=move || picture.with(Scene::is_transposed) != Some(true)>{switch("Told as", "way", WAYS)}</span>
    }
}

/// The shape of the source's first result.
#[component]
pub fn OutputShape(
    /// Whose source it is.
    picture: Picture,
) -> impl IntoView {
    let shape = move || match &*picture.reading.get() {
        Ok(reading) => spaced(reading.output_shape.as_deref()),
        Err(_) => "none".to_owned(),
    };
    view! {
        <p class="output-shape end">
            <span class="soft" aria-hidden="true">"Output shape"</span>
            <span role="status" aria-label="Output shape">{shape}</span>
        </p>
    }
}
