//! Turns what a control asks for into new code.

use leptos::prelude::*;
use leptos::task::spawn_local;
use stridelab_core::Error;
use stridelab_core::model::dialect::Others;
use stridelab_core::model::edit::{self, Edited, Settings};
use stridelab_core::scene::Scene;
use stridelab_core::scene::address::write_shapes;

use crate::diagram::Picture;
use crate::on_demand::load_readers;
use crate::shared::Shared;
use crate::state::{Binding, Change};

/// What a control's last change came to, where there is something to say.
#[derive(Clone)]
pub enum Outcome {
    /// It was made, and something else had to give way.
    Remark(String),
    /// It could not be made.
    Refusal(Error),
}

/// The shown layer's settings, and the way to change them.
#[derive(Clone, Copy)]
pub struct Editor {
    pub picture: Picture,
    /// `None` while the code has no layer that the controls can stand for.
    pub current: Shared<Option<Settings>>,
    /// The settings that there last were, so that the controls keep their place while the code is being typed.
    pub shown: Memo<Option<Settings>>,
    /// Extents for the input to take in turn, until a window that did not fit it does.
    roomier: &'static [i64],
    /// With the source and shapes that it is about.
    outcome: RwSignal<Option<(Outcome, [String; 2])>>,
}

impl Editor {
    pub fn new(picture: Picture) -> Self {
        let current = Shared::distinct(move || {
            edit::settings(&(*picture.reading.get()).as_ref().ok()?.program, picture.with(Scene::layer)?)
        });
        let shown =
            Memo::new(move |last: Option<&Option<Settings>>| (*current.get()).clone().or_else(|| last?.clone()));
        Self { picture, current, shown, roomier: &[], outcome: RwSignal::new(None) }
    }

    /// For a view that has an input of its own, and no control for the layer's: that grows to fit the window.
    pub fn growing(picture: Picture) -> Self {
        Self { roomier: &[12, 24, 64, 256], ..Self::new(picture) }
    }

    fn text(self) -> [String; 2] {
        [self.picture.state.source.get(), self.picture.state.shapes.get()]
    }

    /// What the last change came to, until the code is changed again.
    pub fn outcome(self) -> Option<Outcome> {
        self.outcome.get().filter(|(_, text)| *text == self.text()).map(|(outcome, _)| outcome)
    }

    /// Binds a control. `read` gives its text, and `ask` the change that a new text means.
    pub fn bind(
        self,
        read: impl Fn(&Settings) -> String + Send + Sync + 'static,
        ask: impl Fn(&str) -> Option<edit::Change> + Send + Sync + 'static,
    ) -> Binding {
        Binding::new(
            move || self.shown.read().as_ref().map(&read).unwrap_or_default(),
            move |text, change| _ = ask(&text).map(|asked| self.apply(asked, change)),
        )
    }

    /// Tries again once the other frameworks' readers have arrived, unless the code has changed meanwhile.
    fn apply_with_readers(self, asked: edit::Change, change: Change) {
        let text = self.text();
        spawn_local(async move {
            let loaded = load_readers().await;
            untrack(|| match loaded {
                _ if self.outcome.is_disposed() || self.text() != text => {}
                Ok(()) => self.apply(asked, change),
                Err(error) => self.outcome.set(Some((Outcome::Refusal(error), text))),
            });
        });
    }

    fn apply(self, asked: edit::Change, change: Change) {
        let Self { picture, .. } = self;
        let (Ok(reading), Some(layer)) = (&*picture.reading.get(), picture.with(Scene::layer)) else { return };
        let source = picture.state.source.peek();
        let with_room = |&extent: &i64| {
            let grow = edit::Change::Number(edit::Number::Input, None, extent);
            let grown = edit::apply(&source, &reading.shapes, layer, grow).ok()?;
            edit::apply(&grown.source, &grown.shapes, grown.layer, asked).ok()
        };
        let edited = edit::apply(&source, &reading.shapes, layer, asked);
        let outcome = match edited.or_else(|error| self.roomier.iter().find_map(with_room).ok_or(error)) {
            Ok(Edited { source, shapes, layer, remark }) => {
                picture.state.update(change, &|address| {
                    address.set("source", &source);
                    address.set("shapes", &write_shapes(&shapes));
                    if address.get("layer").is_some() {
                        address.set("layer", &layer.to_string());
                    }
                });
                remark.map(Outcome::Remark)
            }
            Err(error) if Others::would_mend(&error) => return self.apply_with_readers(asked, change),
            Err(error) => Some(Outcome::Refusal(error)),
        };
        self.outcome.set(outcome.map(|outcome| (outcome, self.text())));
    }
}
