//! HTML that shows a diagram on another site. It loads everything from the playground's own site.

use crate::Options;
use crate::address::Address;

/// The height of an iframe, in CSS pixels: room for a wide diagram and its controls.
const IFRAME_HEIGHT: u32 = 460;

/// The keys of `address` that say what the diagram shows.
pub fn diagram_keys(address: &Address) -> Address {
    let mut kept = Address::default();
    for (key, value) in address.pairs() {
        if ["source", "shapes", "step"].contains(&key) || Options::KEYS.contains(&key) {
            kept.set(key, value);
        }
    }
    kept
}

/// `text` in quotes, on one line, as the value of an attribute. The quotes are whichever need no escaping.
fn quoted(text: &str) -> String {
    let quote = if text.contains('"') && !text.contains('\'') { '\'' } else { '"' };
    let mut html = String::from(quote);
    for character in text.chars() {
        match character {
            '&' => html += "&amp;",
            '<' => html += "&lt;",
            '>' => html += "&gt;",
            '\n' => html += "&#10;",
            '\r' => html += "&#13;",
            '"' if quote == '"' => html += "&quot;",
            other => html.push(other),
        }
    }
    html.push(quote);
    html
}

/// Two lines: the element's script, and an element whose attributes are the keys of `address`. `page` is the
/// playground's address without its fragment.
pub fn script(page: &str, address: &Address) -> String {
    let path = page.split('?').next().unwrap_or_default();
    let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    let mut html =
        format!("<script type=\"module\" src={}></script>\n<stride-lab", quoted(&format!("{folder}lib/element.js")));
    let is_name = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphabetic());
    for (key, value) in address.pairs().filter(|(key, value)| is_name(key) && !value.is_empty()) {
        html += &format!(" {}={}", key.replace("Channel", "-channel"), quoted(value));
    }
    html + "></stride-lab>"
}

/// An iframe of the playground that shows the diagram alone.
pub fn iframe(page: &str, address: &Address) -> String {
    let mut address = address.clone();
    address.set("tab", "embed");
    let link = quoted(&format!("{page}{address}"));
    format!(
        "<iframe src={link} title=\"stridelab diagram\" width=\"100%\" height=\"{IFRAME_HEIGHT}\" style=\"border:0\" loading=\"lazy\"></iframe>"
    )
}
