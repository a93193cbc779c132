//! The scene that the state asks for, and the moment of it that is shown.

use leptos::prelude::*;
use stridelab_core::model::dialect::Others;
use stridelab_core::scene::{Edit, Focus, Moment, Options, Scene, drawable_layers};
use stridelab_core::{Error, Result};

use crate::browser::prefers_stillness;
use crate::reading::Reading;
use crate::shared::{Shared, effect};
use crate::state::{Change, State};

/// The room that is assumed until the stage has been measured, in CSS pixels.
const FIRST_ROOM: (f32, f32) = (1040.0, 370.0);

/// Where the animation is, and what the user is pointing at.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Playback {
    /// The window's place.
    pub step: i64,
    /// Whether it moves on by itself.
    pub playing: bool,
    /// Whether any of the stage is on screen.
    pub visible: bool,
    /// The cell under the pointer.
    pub hovered: Option<Focus>,
    /// The cell that a click or the arrow keys chose.
    pub pinned: Option<Focus>,
    /// The kind of note whose cells are ringed.
    pub note: Option<&'static str>,
}

impl Playback {
    /// Whether the player offers to pause it.
    pub fn is_running(self) -> bool {
        self.playing && self.pinned.is_none()
    }
}

/// One diagram's reactive parts.
#[derive(Clone, Copy)]
pub struct Picture {
    /// What it shows.
    pub state: State,
    /// The source, read.
    pub reading: Shared<Result<Reading>>,
    /// `None` if the source is fine but has no window to draw.
    scene: Shared<Result<Option<Scene>>>,
    /// The stage's width and height.
    pub(super) room: RwSignal<(f32, f32)>,
    playback: RwSignal<Playback>,
}

fn draw(reading: &Reading, mut options: Options, (width, height): (f32, f32)) -> Result<Option<Scene>> {
    let layers = drawable_layers(&reading.program);
    if layers.is_empty() {
        return Ok(None);
    }
    // The chosen layer may have been typed away.
    options.layer = options.layer.filter(|layer| layers.contains(layer));
    Scene::new(&reading.program, &Options { width, height, ..options }).map(Some)
}

impl Picture {
    /// The picture of `state`. It plays unless the state names a step or the user has asked for less motion.
    pub fn new(state: State) -> Self {
        let reading = Reading::follow(state);
        let options = Shared::distinct(move || Options::among(&state.address()));
        let room = RwSignal::new(FIRST_ROOM);
        let scene = Shared::new(move || {
            draw((*reading.get()).as_ref().map_err(Error::clone)?, (*options.get()).clone()?, room.get())
        });
        let picture = Self { state, reading, scene, room, playback: RwSignal::default() };

        let (step, autoplay) = (state.key("step", ""), state.key("autoplay", "true"));
        let obey = move || {
            let (step, moves) = (step.number(), !autoplay.is("false") && !prefers_stillness());
            picture.adjust(&|it| {
                it.step = step.unwrap_or(it.step);
                it.playing = step.is_none() && (moves || it.playing && autoplay.is("true"));
            });
        };
        untrack(obey);
        effect(obey);

        // A cell of one picture is not a cell of the next.
        let layout = ["view", "way", "layer"].map(|key| state.key(key, ""));
        effect(move || {
            _ = (reading.get(), layout.map(|key| key.get()));
            picture.adjust(&|it| (it.hovered, it.pinned, it.note) = (None, None, None));
        });
        picture
    }

    /// What `read` finds in the scene, if there is one.
    pub fn with<T>(self, read: impl FnOnce(&Scene) -> T) -> Option<T> {
        (*self.scene.get()).as_ref().ok()?.as_ref().map(read)
    }

    /// Why there is no scene, where that is a refusal.
    pub fn error(self) -> Option<Error> {
        (*self.scene.get()).as_ref().err().cloned()
    }

    /// Whether the source is only waiting for its framework's reader to be downloaded.
    pub fn is_loading(self) -> bool {
        (*self.reading.get()).as_ref().is_err_and(Others::would_mend)
    }

    /// The options of the scene as it is shown, with the room that it has.
    pub fn options(self) -> Options {
        let ((width, height), layer) = (self.room.get(), self.with(Scene::layer));
        Options { width, height, layer, ..Options::among(&self.state.address()).unwrap_or_default() }
    }

    /// Where the animation is.
    pub fn playback(self) -> Playback {
        self.playback.get()
    }

    /// Changes the playback.
    pub fn adjust(self, edit: &dyn Fn(&mut Playback)) {
        self.playback.maybe_update(|playback| {
            let before = *playback;
            edit(playback);
            *playback != before
        });
    }

    /// What is shown now.
    pub fn moment(self) -> Moment {
        let Playback { step, hovered, pinned, note, .. } = self.playback();
        let step = step.min(self.with(Scene::steps).unwrap_or_default() - 1).max(0);
        Moment { step, focus: pinned.or(hovered), note }
    }

    /// Stops at `step`, which the address then holds.
    pub fn pause_at(self, step: i64) {
        self.adjust(&|it| (it.step, it.playing) = (step, false));
        self.state.update(Change::Aside, &|address| address.set("step", &step.to_string()));
    }

    /// Whether the animation is going on. It holds while the user points at something, and off screen.
    pub fn is_moving(self) -> bool {
        let Playback { playing, visible, hovered, pinned, note, .. } = self.playback();
        playing && visible && hovered.or(pinned).is_none() && note.is_none()
    }

    /// Pauses, or plays on from where it is.
    pub fn toggle(self) {
        if self.playback().is_running() {
            return self.pause_at(self.moment().step);
        }
        self.adjust(&|it| (it.playing, it.pinned) = (true, None));
        self.state.update(Change::Aside, &|address| {
            address.remove("step");
            address.remove("autoplay");
        });
    }

    /// Holds the picture on a cell, or lets go.
    pub fn pin(self, focus: Option<Focus>) {
        let step = focus.and_then(|focus| self.with(|scene| scene.step_of(focus))?);
        self.adjust(&|it| (it.pinned, it.hovered, it.step) = (focus, None, step.unwrap_or(it.step)));
        if let Some(step) = step.filter(|_| !self.playback().playing) {
            self.pause_at(step);
        }
    }

    /// Gives the pinned cell a value.
    pub(super) fn set_pinned(self, value: f64) {
        let Some(edit) = self.playback().pinned.and_then(|focus| self.with(|it| it.edit(focus, value))?) else {
            return;
        };
        self.record(edit, Change::Step);
    }

    /// Adds a typed value to the address.
    pub fn record(self, edit: Edit, change: Change) {
        let mut options = self.options();
        options.record(edit);
        let edits = options.pairs().into_iter().find(|(key, _)| *key == "edits").unwrap_or_default().1;
        self.state.update(change, &|address| address.set("edits", &edits));
    }
}
