//! The Export dialog. The worker draws the file, and the preview is that very file.

use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use leptos::task::spawn_local;
use stridelab_core::scene::Scene;
use stridelab_core::{Error, Result, error};
use wasm_bindgen::prelude::*;
use web_sys::Url;

use crate::browser::{media_matches, object, object_url, save};
use crate::controls::{Alert, Segmented};
use crate::diagram::Picture;
use crate::reading::grouped;
use crate::shared::effect;
use crate::state::Binding;
use crate::worker::Worker;

const FORMATS: &[(&str, &str)] = &[("gif", "GIF"), ("png", "PNG"), ("svg", "SVG")];
const WIDTHS: &[(&str, &str)] = &[("640", "640 px"), ("1280", "1280 px"), ("1920", "1920 px")];
/// Each step's time, as a percentage of the page's.
const SPEEDS: &[(&str, &str)] = &[("200", "Slow"), ("100", "Normal"), ("50", "Fast")];
const THEMES: &[(&str, &str)] = &[("light", "Light"), ("dark", "Dark")];

/// An option's text as the package takes it: a number, a flag or a word.
fn typed(text: &str) -> JsValue {
    let number = text.parse::<u32>().ok().map(JsValue::from);
    number.or_else(|| text.parse::<bool>().ok().map(JsValue::from)).unwrap_or_else(|| text.into())
}

/// A file that has been drawn.
struct File {
    bytes: JsValue,
    url: String,
}

impl Drop for File {
    fn drop(&mut self) {
        _ = Url::revoke_object_url(&self.url);
    }
}

enum Progress {
    Drawing { is_wanted: bool },
    Cancelled,
    Failed(Error),
    Done(File),
}

#[derive(Clone, Copy)]
struct Export {
    picture: Picture,
    format: Binding,
    width: Binding,
    speed: Binding,
    theme: Binding,
    worker: Worker,
    progress: RwSignal<Progress, LocalStorage>,
}

impl Export {
    fn media_type(self) -> String {
        format!("image/{}{}", self.format.peek(), if self.format.is("svg") { "+xml" } else { "" })
    }

    /// The arguments of the worker's `exportDiagram`.
    fn request(self) -> Result<[JsValue; 4]> {
        let Self { picture, .. } = self;
        let reading = picture.reading.get();
        let shapes = &(*reading).as_ref().map_err(Error::clone)?.shapes;
        let nothing =
            || picture.error().unwrap_or_else(|| error!(Invalid, "this code has no sliding window to export"));
        let delay = picture.with(Scene::delay_ms).ok_or_else(nothing)? as f64;
        let shown = picture.options();
        let mut options: Vec<_> = shown.pairs().into_iter().map(|(key, value)| (key, typed(&value))).collect();
        options.push(("room", Array::of2(&shown.width.into(), &shown.height.into()).into()));
        options.push(("theme", self.theme.peek().into()));
        options.push(("width", self.width.number().map(|width| width as f64).into()));
        options.push(match self.speed.number().filter(|_| self.format.is("gif")) {
            Some(percent) => ("delayMs", (delay * percent as f64 / 100.0).max(20.0).into()),
            None => ("step", (picture.moment().step as f64).into()),
        });
        Ok([
            self.format.peek().into(),
            picture.state.source.peek().into(),
            crate::browser::shapes(shapes),
            object(&options),
        ])
    }

    fn draw(self, is_wanted: bool) {
        if matches!(*self.progress.read_untracked(), Progress::Drawing { .. }) {
            self.worker.cancel();
        }
        self.progress.set(Progress::Drawing { is_wanted });
        let request = match self.request() {
            Ok(request) => request,
            Err(error) => return self.progress.set(Progress::Failed(error)),
        };
        spawn_local(async move {
            match self.worker.call("exportDiagram", &request, &[]).await {
                Some(Ok(bytes)) => untrack(|| self.finish(bytes)),
                Some(Err(error)) => self.progress.set(Progress::Failed(error)),
                None => {}
            }
        });
    }

    fn finish(self, bytes: JsValue) {
        let is_wanted = matches!(*self.progress.read(), Progress::Drawing { is_wanted: true });
        let url = object_url(&bytes, &self.media_type()).unwrap_or_default();
        self.progress.set(Progress::Done(File { bytes, url }));
        if is_wanted {
            self.download();
        }
    }

    /// Saves the file now, or as soon as it is drawn.
    fn download(self) {
        match &mut *self.progress.write() {
            Progress::Done(file) => {
                return save(&format!("stridelab.{}", self.format.peek()), &file.bytes, &self.media_type());
            }
            Progress::Drawing { is_wanted } => return *is_wanted = true,
            Progress::Cancelled | Progress::Failed(_) => {}
        }
        self.draw(true);
    }

    fn cancel(self) {
        self.worker.cancel();
        self.progress.set(Progress::Cancelled);
    }

    fn preview(self) -> AnyView {
        match &*self.progress.read() {
            Progress::Done(file) => view! { <img src=file.url.clone() alt="Preview of the file" /> }.into_any(),
            Progress::Failed(error) => view! { <Alert error=Some(error.clone()) /> }.into_any(),
            Progress::Cancelled => view! { <p class="soft">"Cancelled."</p> }.into_any(),
            Progress::Drawing { .. } => {
                let fraction = move || self.worker.progress.get();
                view! { <progress aria-label="Drawing" prop:value=fraction></progress> }.into_any()
            }
        }
    }

    fn status(self) -> String {
        match &*self.progress.read() {
            Progress::Done(file) => {
                format!(
                    "{} kB",
                    grouped((f64::from(file.bytes.unchecked_ref::<Uint8Array>().length()) / 1000.0).ceil())
                )
            }
            Progress::Drawing { is_wanted: true } => "Drawing… It will be saved when it is ready.".to_owned(),
            Progress::Drawing { .. } => "Drawing…".to_owned(),
            Progress::Cancelled | Progress::Failed(_) => String::new(),
        }
    }
}

pub fn contents(picture: Picture) -> AnyView {
    let theme = if media_matches("(prefers-color-scheme: dark)") { "dark" } else { "light" };
    let [format, width, speed, theme] = ["gif", "1280", "100", theme].map(Binding::local);
    let progress = RwSignal::new_local(Progress::Cancelled);
    let export = Export { picture, format, width, speed, theme, worker: Worker::default(), progress };
    effect(move || {
        _ = [format, width, speed, theme].map(Binding::get);
        untrack(|| export.draw(false));
    });
    let is_drawing = move || matches!(*progress.read(), Progress::Drawing { .. });
    view! {
        <div class="row">
            <Segmented label="Format" choices=FORMATS bind=format />
            <Segmented label="Width" choices=WIDTHS bind=width />
            <Segmented label="Theme" choices=THEMES bind=theme />
            <span hidden=move || !format.is("gif")><Segmented label="Speed" choices=SPEEDS bind=speed /></span>
        </div>
        <div class="file">{move || export.preview()}</div>
        <div class="row">
            <span class="soft" aria-live="polite">{move || export.status()}</span>
            <div class="row end">
                <button type="button" class="button" hidden=move || !is_drawing() on:click=move |_| export.cancel()>
                    "Cancel"
                </button>
                <button type="button" class="button primary" on:click=move |_| export.download()>
                    {move || format!("Download {}", format.get().to_uppercase())}
                </button>
            </div>
        </div>
    }
    .into_any()
}
