//! What a stride is: a view of a small tensor over its flat buffer, and a crop of a small image on its way into a GIF.

mod crop;
mod expression;
mod masks;
mod strided;

pub use crop::{Crop, Encoding, HEIGHT, PALETTE, Section, WIDTH, image};
pub use masks::Masks;
pub use strided::{Cell, Part, Plane, Strided};

/// `a, b, c`.
fn list(items: &mut dyn Iterator<Item = i64>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
