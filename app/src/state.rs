//! The one state: a source, its shapes and every view's options, all as the keys of an [`Address`].

use leptos::prelude::*;
use stridelab_core::scene::address::Address;

/// What the page opens on.
const OPENING_SOURCE: &str = r#"layers.Conv2D(1, 3, strides=2, padding="same")"#;
const OPENING_SHAPES: &str = "1x6x6x1";

/// How a change is remembered by Back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// On its own: a click or a paste.
    Step,
    /// With its neighbours: a keystroke, or part of a drag.
    Nudge,
    /// Not at all: the animation's place.
    Aside,
}

/// A piece of text that a control shows and changes.
#[derive(Clone, Copy)]
pub struct Binding {
    value: Memo<String>,
    write: Callback<(String, Change)>,
}

impl Binding {
    /// Binds to whatever `read` and `write` reach.
    pub fn new(
        read: impl Fn() -> String + Send + Sync + 'static,
        write: impl Fn(String, Change) + Send + Sync + 'static,
    ) -> Self {
        Self::boxed(Box::new(read), Box::new(write))
    }

    /// Boxed, so that the wasm holds one copy of the reactive code.
    #[inline(never)]
    fn boxed(read: Box<dyn Fn() -> String + Send + Sync>, write: Box<dyn Fn(String, Change) + Send + Sync>) -> Self {
        Self { value: Memo::new(move |_| read()), write: Callback::new(move |(text, change)| write(text, change)) }
    }

    /// Text that is no part of the address.
    pub fn local(initial: &str) -> Self {
        let text = RwSignal::new(initial.to_owned());
        Self::new(move || text.get(), move |new, _| text.set(new))
    }

    /// The text. A closure that calls this runs again when it changes.
    pub fn get(self) -> String {
        self.value.get()
    }

    /// The text, without following it.
    pub fn peek(self) -> String {
        self.value.get_untracked()
    }

    /// Whether the text is `text`.
    pub fn is(self, text: &str) -> bool {
        self.value.with(|value| value == text)
    }

    /// The text as a whole number, if it is one.
    pub fn number(self) -> Option<i64> {
        self.value.with(|value| value.parse().ok())
    }

    /// Changes the text, as one step for Back.
    pub fn set(self, text: &str) {
        self.change(text, Change::Step);
    }

    /// Changes the text.
    pub fn change(self, text: &str, change: Change) {
        self.write.run((text.to_owned(), change));
    }
}

/// The state of a page or of one element.
#[derive(Clone, Copy)]
pub struct State {
    address: RwSignal<Address>,
    on_change: Callback<Change>,
    /// The user's code.
    pub source: Binding,
    /// Its operands' shapes, as typed.
    pub shapes: Binding,
}

impl State {
    /// A state that starts at `address`. `on_change` hears of each change that a control makes.
    pub fn new(address: Address, on_change: impl Fn(&Address, Change) + Send + Sync + 'static) -> Self {
        let address = RwSignal::new(with_source(address));
        let on_change = Callback::new(move |change| on_change(&address.get_untracked(), change));
        let bind = |name| bind(address, on_change, name, "");
        Self { address, on_change, source: bind("source"), shapes: bind("shapes") }
    }

    /// One key of the address. It is left out while it has its `default`.
    pub fn key(self, name: &'static str, default: &'static str) -> Binding {
        bind(self.address, self.on_change, name, default)
    }

    /// Every key. A closure that calls this runs again when any of them changes.
    pub fn address(self) -> Address {
        self.address.get()
    }

    /// Changes several keys at once.
    pub fn update(self, change: Change, edit: &dyn Fn(&mut Address)) {
        update(self.address, self.on_change, change, edit);
    }

    /// The `href` of a link to this state with some keys changed. An empty value takes its key out.
    pub fn link(self, changes: &[(&str, &str)]) -> String {
        let mut address = self.address();
        for &(key, value) in changes {
            if value.is_empty() { address.remove(key) } else { address.set(key, value) }
        }
        address.to_string()
    }

    /// Whether the source and shapes are those that the page opens on.
    pub fn is_opening(self) -> bool {
        self.source.peek() == OPENING_SOURCE && self.shapes.peek() == OPENING_SHAPES
    }

    /// Follows a change that came from outside, such as Back.
    pub fn load(self, address: Address) {
        self.address.set(with_source(address));
    }
}

fn with_source(mut address: Address) -> Address {
    if address.get("source").is_none() {
        address.set("source", OPENING_SOURCE);
        if address.get("shapes").is_none() {
            address.set("shapes", OPENING_SHAPES);
        }
    }
    address
}

fn update(address: RwSignal<Address>, on_change: Callback<Change>, change: Change, edit: &dyn Fn(&mut Address)) {
    let mut edited = address.get_untracked();
    edit(&mut edited);
    if address.with_untracked(|address| *address != edited) {
        address.set(edited);
        on_change.run(change);
    }
}

fn bind(address: RwSignal<Address>, on_change: Callback<Change>, name: &'static str, default: &'static str) -> Binding {
    let read = move || address.with(|address| address.get(name).unwrap_or(default).to_owned());
    Binding::new(read, move |text, change| {
        // An address with no source means the opening one, so an empty source is written out.
        let is_implied = text == default && name != "source";
        update(address, on_change, change, &|it| if is_implied { it.remove(name) } else { it.set(name, &text) });
    })
}
