//! The code box, and the same layer in the other frameworks.

use leptos::prelude::*;
use stridelab_core::model::program::Framework;
use stridelab_core::model::translate::{Translation, translate};
use stridelab_core::scene::address::write_shapes;

use super::lent::Lent;
use crate::controls::{Choice, CodeBox, CopyButton, Segmented, Select, TextField, choices, note};
use crate::diagram::Picture;
use crate::reading::Reading;
use crate::shared::Shared;
use crate::state::Binding;

/// The targets that are in sight. The rest are in a menu.
const TARGETS: &[(&str, &str)] = &[("pytorch", "PyTorch"), ("keras", "Keras"), ("jax", "JAX"), ("onnx", "ONNX")];
const FORMS: &[(&str, &str)] = &[("native", "Native"), ("drop-in", "Drop-in")];

/// A longer source is translated when asked, and not at every keystroke.
const EAGER_BYTES: usize = 20_000;

#[component]
pub fn Code(picture: Picture, lent: Lent) -> impl IntoView {
    let state = picture.state;
    let framework = Shared::distinct(move || (*picture.reading.get()).as_ref().ok().map(|it| it.program.framework));
    let guessed = Shared::distinct(move || {
        (*picture.reading.get()).as_ref().ok().filter(|it| it.is_guessed).map(|it| write_shapes(&it.shapes))
    });
    let is_blank = move || state.source.get().trim().is_empty();
    let error = Signal::derive(move || {
        (*picture.reading.get()).as_ref().err().filter(|_| !is_blank() && !picture.is_loading()).cloned()
    });
    let placeholder = Signal::derive(move || (*guessed.get()).clone().unwrap_or_else(|| "1x3x8x8".to_owned()));
    let guess = move || {
        let shapes = guessed.get().as_ref().as_ref()?.replace(',', ", ");
        Some(
            view! { <p class="soft guess">"A shape was left open, so the picture uses a small one that fits: "<code>{shapes}</code></p> },
        )
    };
    let rescue = move || {
        let is_shapes_fault =
            error.read().is_some() && !state.shapes.is("") && Reading::of(&state.source.get(), "").is_ok();
        let clear = move |_| state.shapes.set("");
        is_shapes_fault.then(
            || view! { <p><button type="button" class="button" on:click=clear>"Use shapes that fit"</button></p> },
        )
    };
    let caption = move || match *framework.get() {
        Some(framework) => format!("read as {} · paste any other", framework.title()),
        None => "paste any framework".to_owned(),
    };
    view! {
        <section class="card code" aria-label="Source">
            <div class="row">
                <h2 class="caption">"Code"</h2>
                <span class="soft">{caption}</span>
                <span class="shapes soft end">"Shapes"<TextField label="Shapes" bind=lent.shapes() placeholder /></span>
            </div>
            <div class="scrolls">
                <CodeBox label="Code" bind=lent.source() error />
                {rescue}
                {guess}
                <div class="translations" hidden=move || framework.get().is_none()>
                    <Translations picture framework />
                </div>
            </div>
        </section>
    }
}

#[component]
fn Translations(picture: Picture, framework: Shared<Option<Framework>>) -> impl IntoView {
    let state = picture.state;
    let (chosen, form) = (state.key("to", ""), state.key("form", FORMS[0].0));
    let target = move || {
        let other = if *framework.get() == Some(Framework::PyTorch) { Framework::Keras } else { Framework::PyTorch };
        Framework::from_id(&chosen.get()).unwrap_or(other)
    };
    let was_asked = RwSignal::new(false);
    let choose = move |id: String, _| {
        was_asked.set(true);
        chosen.set(&id);
    };
    let is_waiting = move || !was_asked.get() && state.source.get().len() > EAGER_BYTES;
    let bind = Binding::new(move || if is_waiting() { "" } else { target().id() }.to_owned(), choose);
    let translation = Shared::new(move || {
        let reading = picture.reading.get();
        let shapes = &(*reading).as_ref().ok().filter(|_| !is_waiting())?.shapes;
        Some(translate(&state.source.get(), target(), shapes))
    });
    let text = move || match &*translation.get() {
        Some(Ok(Translation { code, native, .. })) => {
            if form.is("drop-in") { code } else { native }.trim_end().to_owned()
        }
        _ => String::new(),
    };
    let remarks = move || {
        let say = |message: &str| view! { <p class="soft remark">{note(message)}</p> }.into_any();
        match &*translation.get() {
            Some(Ok(_)) if form.is("drop-in") => vec![say("It takes and gives tensors in the layouts of your code.")],
            Some(Ok(translation)) => translation.notes.iter().map(|it| say(&it.message)).collect(),
            Some(Err(error)) => vec![say(&format!("No translation to {}. {error}", target().title()))],
            None => vec![say("Choose a framework to translate this code to.")],
        }
    };
    let others = Framework::ALL.into_iter().filter(|it| TARGETS.iter().all(|(id, _)| *id != it.id()));
    let others: Vec<_> = others.map(|it| Choice::new(it.id(), it.title())).collect();
    view! {
        <div class="row">
            <div class="targets">
                <Segmented label="Translate to" choices=TARGETS bind />
                <Select label="Other frameworks" placeholder="More" choices=others bind />
            </div>
            <div class="row end" hidden=move || text().is_empty()>
                <Select label="Form of the translation" placeholder="Form" choices=choices(FORMS) bind=form />
                <CopyButton text=move |()| text() />
            </div>
        </div>
        <pre class="listing" role="group" aria-label="Translation" hidden=move || text().is_empty()>{text}</pre>
        {remarks}
    }
}
