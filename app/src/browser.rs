//! Small things that only the browser can do.

use js_sys::{Array, Object, Reflect};
use leptos::prelude::*;
use std::time::Duration;
use stridelab_core::model::program::Extent;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, BlobPropertyBag, HtmlElement, Url};

/// A JavaScript object with these properties.
pub fn object(properties: &[(&str, JsValue)]) -> JsValue {
    let object = Object::new();
    for (name, value) in properties {
        _ = Reflect::set(&object, &(*name).into(), value);
    }
    object.into()
}

/// A property of a JavaScript value, or `undefined`.
pub fn property(value: &JsValue, name: &str) -> JsValue {
    Reflect::get(value, &name.into()).unwrap_or_default()
}

/// Whether a media query holds now.
pub fn media_matches(query: &str) -> bool {
    window().match_media(query).ok().flatten().is_some_and(|list| list.matches())
}

/// Whether the user has asked for less motion.
pub fn prefers_stillness() -> bool {
    media_matches("(prefers-reduced-motion: reduce)")
}

/// An address for `contents`, a typed array or a string. It lasts until [`Url::revoke_object_url`].
pub fn object_url(contents: &JsValue, media_type: &str) -> Option<String> {
    let options = BlobPropertyBag::new();
    options.set_type(media_type);
    let blob = Blob::new_with_u8_array_sequence_and_options(&Array::of1(contents), &options).ok()?;
    Url::create_object_url_with_blob(&blob).ok()
}

/// Saves `contents`, a typed array or a string, among the user's downloads.
pub fn save(name: &str, contents: &JsValue, media_type: &str) {
    let (Some(url), Ok(link)) = (object_url(contents, media_type), document().create_element("a")) else { return };
    _ = link.set_attribute("href", &url);
    _ = link.set_attribute("download", name);
    link.unchecked_ref::<HtmlElement>().click();
    // Safari reads the address after the click has returned.
    set_timeout(move || _ = Url::revoke_object_url(&url), Duration::from_secs(60));
}

/// A shape as the package has it: an array of numbers, with `null` for an unknown extent.
pub fn shape(extents: &[Extent]) -> JsValue {
    extents.iter().map(|extent| extent.map_or(JsValue::NULL, |extent| (extent as f64).into())).collect::<Array>().into()
}

/// Shapes as the package has them.
pub fn shapes(shapes: &[Vec<Extent>]) -> JsValue {
    shapes.iter().map(|extents| shape(extents)).collect::<Array>().into()
}

/// The step across and down that an arrow key asks for. The key then does not scroll the page.
pub fn arrow(event: &web_sys::KeyboardEvent) -> Option<(i64, i64)> {
    let step = match event.key().as_str() {
        _ if event.alt_key() || event.meta_key() => return None,
        "ArrowLeft" => (-1, 0),
        "ArrowRight" => (1, 0),
        "ArrowUp" => (0, -1),
        "ArrowDown" => (0, 1),
        _ => return None,
    };
    event.prevent_default();
    Some(step)
}

/// How far across and down the pointer is in the element that listens for `event`, as fractions of its size.
pub fn place_within(event: &web_sys::PointerEvent) -> (f64, f64) {
    let frame = property(event, "currentTarget").unchecked_into::<HtmlElement>().get_bounding_client_rect();
    let client = |name| property(event, name).as_f64().unwrap_or_default();
    ((client("clientX") - frame.left()) / frame.width(), (client("clientY") - frame.top()) / frame.height())
}

/// The bytes of one of the site's files.
pub async fn fetch(path: &str) -> stridelab_core::Result<Vec<u8>> {
    let download = async {
        let response: web_sys::Response = JsFuture::from(window().fetch_with_str(path)).await.ok()?.unchecked_into();
        let body = JsFuture::from(response.ok().then(|| response.array_buffer().ok())??).await.ok()?;
        Some(js_sys::Uint8Array::new(&body).to_vec())
    };
    download.await.ok_or_else(crate::on_demand::not_loaded)
}
