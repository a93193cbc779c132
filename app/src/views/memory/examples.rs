//! The menu of views.

use leptos::prelude::*;

use super::tensors::Tensors;
use crate::controls::{Choice, Select};
use crate::state::{Binding, Change};

/// A title, the shape of `x`, a view of it, and whether to show the gradient. The first is what the view opens on.
pub const EXAMPLES: [(&str, &str, &str, bool); 10] = [
    ("A crop of every other row", "1x3x4x4", "x[0, :, ::2, 1:]", false),
    ("One pixel’s channels", "1x3x4x4", "x[0, :, 1, 2]", false),
    ("NCHW to NHWC", "1x3x3x4", "x.permute(0, 2, 3, 1)", false),
    ("A transpose", "4x6", "x.T", false),
    ("A slice with all five masks", "4x3x3", "x[::-2, None, ..., 1]", false),
    ("That slice’s gradient", "4x3x3", "x[::-2, None, ..., 1]", true),
    ("Broadcasting", "6", "x[None].expand(4, 6)", false),
    ("Sliding windows", "11", "x.unfold(0, 3, 2)", false),
    ("Dilation", "11", "x.unfold(0, 5, 1)[:, ::2]", false),
    ("Dilation in 2-D", "6x7", "x.unfold(0, 5, 1).unfold(1, 5, 1)[..., ::2, ::2]", false),
];

/// The menu. It names an example for as long as the controls match it.
#[component]
pub fn Examples(tensors: Tensors) -> impl IntoView {
    let Tensors { state, shape, expression, gradient, .. } = tensors;
    let shown = move || {
        let found = EXAMPLES.iter().find(|it| shape.is(it.1) && expression.is(it.2) && gradient.is("true") == it.3);
        found.map_or("", |it| it.0).to_owned()
    };
    let open = move |title: String, _| {
        let Some(&(_, shape, expression, gradient)) = EXAMPLES.iter().find(|it| it.0 == title) else { return };
        state.update(Change::Step, &|address| {
            address.set("tensor", shape);
            address.set("slice", expression);
            if gradient { address.set("gradient", "true") } else { address.remove("gradient") }
        });
    };
    let choices = EXAMPLES.map(|it| Choice::new(it.0, it.0)).to_vec();
    view! { <Select label="Examples" choices bind=Binding::new(shown, open) /> }
}
