//! A button that opens a modal dialog.

use leptos::html::Dialog;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, MouseEvent};

use crate::diagram::Picture;
use crate::shared::effect;

/// The dialog's contents exist only while it is open. Focus starts on its `.primary` button, if it has one.
#[component]
pub fn DialogButton(
    label: &'static str,
    class: &'static str,
    title: &'static str,
    picture: Picture,
    contents: fn(Picture) -> AnyView,
) -> impl IntoView {
    let (dialog, is_open) = (NodeRef::<Dialog>::new(), RwSignal::new(false));
    let show = move || {
        let dialog = dialog.get()?;
        dialog.show_modal().ok()?;
        dialog.query_selector(".primary").ok()??.unchecked_into::<HtmlElement>().focus().ok()
    };
    let close = move || _ = dialog.get_untracked().map(|dialog| dialog.close());
    // Only the backdrop is the dialog itself; its contents cover the rest.
    let dismiss = move |event: MouseEvent| _ = (event.target() == event.current_target()).then(close);
    let body = move || {
        effect(move || _ = show());
        view! {
            <div>
                <div class="row">
                    <h2>{title}</h2>
                    <button type="button" class="button end" on:click=move |_| close()>"Close"</button>
                </div>
                {contents(picture)}
            </div>
        }
    };
    view! {
        <button type="button" class=class aria-haspopup="dialog" on:click=move |_| is_open.set(true)>{label}</button>
        <dialog aria-label=title node_ref=dialog on:close=move |_| is_open.set(false) on:mousedown=dismiss>
            {move || is_open.get().then(|| untrack(body))}
        </dialog>
    }
}
