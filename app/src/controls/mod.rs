//! Controls that the views and the element share. Each shows and changes a [`Binding`](crate::state::Binding), and its
//! `label` is its accessible name. `static/styles/controls.css` styles them.

mod choice;
mod code_box;
mod copy;
mod message;
mod stepper;
mod transport;

pub use choice::{Check, Choice, Segmented, Select, choices};
pub use code_box::{CodeBox, TextField};
pub use copy::CopyButton;
pub use message::{Alert, note};
pub use stepper::Stepper;
pub use transport::Transport;

use leptos::prelude::*;

/// A panel under a small heading.
#[component]
pub fn Card(
    /// The heading, which also names the region.
    title: &'static str,
    /// Classes beside `card`.
    #[prop(optional)]
    class: &'static str,
    /// What it holds.
    children: Children,
) -> impl IntoView {
    view! {
        <section class=format!("card {class}") aria-label=title>
            <h2 class="caption">{title}</h2>
            {children()}
        </section>
    }
}
