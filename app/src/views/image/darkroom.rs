//! Keeps a photograph and its filtered copy up to date, with one job at a time in a worker.

use std::cell::{Cell, RefCell};

use js_sys::Uint8ClampedArray;
use leptos::prelude::*;
use leptos::task::spawn_local;
use stridelab_core::scene::photo::Filter;
use stridelab_core::{Error, Result, bail};
use wasm_bindgen::prelude::*;
use web_sys::{ImageBitmap, Url};

use crate::browser::{object, property};
use crate::diagram::Picture;
use crate::shared::{Shared, effect};
use crate::state::Binding;
use crate::worker::Worker;

/// The photographs in `static/photos`, and their titles.
pub const SAMPLES: [(&str, &str); 4] =
    [("coffee", "Coffee"), ("astronaut", "Astronaut"), ("cat", "Cat"), ("rocket", "Rocket")];

/// What the address calls the user's own picture. Anyone else who opens it gets the first sample.
pub const OWN: &str = "own";

thread_local! {
    /// The user's own picture, a file or a camera's frame, and its number. It outlives the view.
    static KEPT: RefCell<(JsValue, u32)> = const { RefCell::new((JsValue::UNDEFINED, 0)) };
    /// The last number that a picture was given.
    static NUMBERED: Cell<u32> = const { Cell::new(0) };
}

fn next_number() -> u32 {
    NUMBERED.set(NUMBERED.get() + 1);
    NUMBERED.get()
}

/// Packed RGBA.
#[derive(Clone)]
pub struct Frame {
    pub data: Uint8ClampedArray,
    pub width: u32,
    pub height: u32,
}

impl Frame {
    fn of(reply: &JsValue) -> Self {
        let side = |name| property(reply, name).as_f64().unwrap_or_default() as u32;
        Self { data: property(reply, "data").unchecked_into(), width: side("width"), height: side("height") }
    }
}

/// A filter's result.
#[derive(Clone)]
pub struct Print {
    pub filter: Filter,
    pub frame: Frame,
    pub milliseconds: f64,
}

impl Print {
    fn of(filter: Filter, reply: &JsValue) -> Result<Self> {
        if let Some(refusal) = property(reply, "refusal").as_string() {
            bail!(Invalid, "{refusal}");
        }
        let output = property(reply, "output");
        Ok(Self {
            filter,
            frame: Frame::of(&output),
            milliseconds: property(&output, "ms").as_f64().unwrap_or_default(),
        })
    }
}

#[derive(Clone, Copy)]
pub struct Darkroom {
    pub picture: Picture,
    /// `None` while the code has no window.
    pub filter: Shared<Option<Result<Filter>>>,
    /// A sample's name, or [`OWN`].
    pub choice: Binding,
    /// The number of the user's own picture, or 0 while there is none.
    pub owned: RwSignal<u32>,
    longest: Signal<Option<i64>>,
    pub input: RwSignal<Option<Frame>, LocalStorage>,
    /// The last job's outcome, unless there was no filter for it.
    pub output: RwSignal<Option<Result<Print>>, LocalStorage>,
    /// Why the last file, the camera or saving failed. The picture stays as it was.
    pub mishap: RwSignal<Option<Error>>,
    worker: Worker,
}

impl Darkroom {
    /// `longest` is the most pixels along the picture's longer side. Nothing is downloaded while it is `None`.
    pub fn new(picture: Picture, longest: Signal<Option<i64>>) -> Self {
        let filter = Shared::distinct(move || {
            if let Some(error) = picture.error().filter(|_| picture.reading.get().is_ok()) {
                return Some(Err(error));
            }
            picture.with(|_| ())?;
            Some(Filter::new(&(*picture.reading.get()).as_ref().ok()?.program, &picture.options()))
        });
        let darkroom = Self {
            picture,
            filter,
            choice: picture.state.key("photo", SAMPLES[0].0),
            owned: RwSignal::new(KEPT.with_borrow(|kept| kept.1)),
            longest,
            input: RwSignal::new_local(None),
            output: RwSignal::new_local(None),
            mishap: RwSignal::new(None),
            worker: Worker::default(),
        };

        // Whatever changes while the worker is busy is taken up as one job when it is free.
        let (busy, held, mut last) = (RwSignal::new(false), StoredValue::new(String::new()), None);
        effect(move || {
            let wanted = Some((darkroom.id(), longest.get(), (*filter.get()).clone()));
            if busy.get() || wanted == last || longest.get().is_none() {
                return;
            }
            last = wanted;
            busy.set(true);
            let job = untrack(|| darkroom.develop(held));
            spawn_local(async move {
                job.await;
                busy.try_set(false);
            });
        });
        darkroom
    }

    /// The sample's name, or something that differs for each of the user's own pictures.
    fn id(self) -> String {
        match self.owned.get() {
            number @ 1.. if self.choice.is(OWN) => number.to_string(),
            _ => SAMPLES.iter().find(|sample| self.choice.is(sample.0)).unwrap_or(&SAMPLES[0]).0.to_owned(),
        }
    }

    /// The picture and the filter, as the worker's jobs take them.
    pub fn arguments(self) -> [JsValue; 2] {
        let id = self.id();
        let source = if id.starts_with(|first: char| first.is_ascii_digit()) {
            KEPT.with_borrow(|kept| kept.0.clone())
        } else {
            let base = document().base_uri().ok().flatten().unwrap_or_default();
            Url::new_with_base(&format!("photos/{id}.jpg"), &base).map(|url| url.href().into()).unwrap_or_default()
        };
        let longest = self.longest.get().unwrap_or_default() as f64;
        let request = (*self.picture.reading.get()).as_ref().map_or_else(
            |_| String::new(),
            |reading| Filter::request(&self.picture.state.source.get(), &reading.shapes, &self.picture.options()),
        );
        [object(&[("id", id.into()), ("source", source), ("longest", longest.into())]), request.into()]
    }

    /// `held` names the input that is on screen.
    fn develop(self, held: StoredValue<String>) -> impl Future<Output = Option<()>> {
        let ([picture, request], filter) = (self.arguments(), (*self.filter.get()).clone());
        async move {
            let request = if let Some(Ok(_)) = filter { request } else { "".into() };
            let reply =
                self.worker.call("filterPicture", &[picture, request, held.try_get_value()?.into()], &[]).await?;
            if let Some(input) = reply.as_ref().ok().map(|reply| property(reply, "input")).filter(JsValue::is_object) {
                held.try_set_value(property(&input, "key").as_string()?);
                self.input.try_set(Some(Frame::of(&input)));
            }
            self.output.try_set(match reply {
                Ok(reply) => filter.map(|filter| Print::of(filter?, &reply)),
                Err(error) => Some(Err(error)),
            });
            Some(())
        }
    }

    /// Shows a file, once the worker has found it to be a picture.
    pub fn open(self, file: JsValue) {
        let number = next_number();
        spawn_local(async move {
            let picture = object(&[("id", number.to_string().into()), ("source", file.clone())]);
            match self.worker.call("checkPicture", &[picture], &[]).await {
                Some(Ok(_)) => self.adopt(file, number),
                Some(Err(error)) => self.mishap.set(Some(error)),
                None => {}
            }
        });
    }

    /// Shows a frame from the camera.
    pub fn show(self, bitmap: JsValue) {
        self.adopt(bitmap, next_number());
    }

    fn adopt(self, source: JsValue, number: u32) {
        if let Ok(bitmap) = KEPT.replace((source, number)).0.dyn_into::<ImageBitmap>() {
            bitmap.close();
        }
        self.owned.set(number);
        self.mishap.set(None);
        self.choice.set(OWN);
    }
}
