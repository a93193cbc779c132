//! The views after the first, which are downloaded when one of them is first wanted.

use std::pin::Pin;

use leptos::prelude::*;
use stridelab_core::Result;

use crate::controls::Alert;
use crate::on_demand::{Loaded, load_readers, not_loaded};
use crate::state::State;
use crate::views::View;

/// Downloads the views.
pub type Loader = fn() -> Pin<Box<dyn Future<Output = Loaded<&'static [View]>>>>;

#[derive(Clone, Copy)]
pub struct Later {
    loader: Loader,
    views: RwSignal<Option<Result<&'static [View]>>>,
}

impl Later {
    pub fn new(loader: Loader) -> Self {
        Self { loader, views: RwSignal::new(None) }
    }

    /// Starts the download, with every reader, unless it is done.
    pub fn fetch(self) {
        let is_done = move || matches!(*self.views.read_untracked(), Some(Ok(_)));
        if is_done() {
            return;
        }
        leptos::task::spawn_local(async { _ = load_readers().await });
        leptos::task::spawn_local(async move {
            let views = (self.loader)().await.map_err(|_| not_loaded());
            let views = load_readers().await.and(views);
            if !is_done() {
                self.views.set(Some(views));
            }
        });
    }

    /// The view with this index, or what stands in for it so far.
    pub fn draw(self, index: usize, state: State) -> AnyView {
        match self.views.get() {
            Some(Ok(views)) => untrack(|| (views[index].draw)(state)),
            Some(Err(error)) => view! {
                <Alert error=Some(error) />
                <p class="sheet"><button class="button" on:click=move |_| self.fetch()>"Try again"</button></p>
            }
            .into_any(),
            None => {
                self.fetch();
                view! { <p class="sheet soft">"Loading…"</p> }.into_any()
            }
        }
    }
}
