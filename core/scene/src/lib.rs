//! Diagrams of sliding windows, as SVG, PNG and GIF.
//!
//! ```text
//! program -> subject -> layout -> Scene --moment--> paint -> Drawing -> SVG, or pixels for PNG and GIF
//! ```
//!
//! A [`Scene`] is one layer in a room. A [`Drawing`] names [`Role`]s in place of colours, so that the page, the element
//! and every [`export`] show the same thing in either [`Theme`]. Only the values that are drawn are computed.
//!
//! [`network`] and [`memory`] are the pictures of those two views, and [`address`] is the playground's state as text.
#![forbid(unsafe_code)]

pub mod address;
mod drawing;
pub mod embed;
pub mod export;
mod formula;
mod interaction;
mod layout;
pub mod lessons;
pub mod memory;
mod moment;
pub mod network;
mod options;
mod paint;
pub mod photo;
mod scene;
mod subject;
#[cfg(test)]
mod tests;
mod theme;
mod tour;
mod words;

pub use drawing::{Anchor, Drawing, Pen, Point, Run, Shape, Text};
pub use formula::Formula;
pub use interaction::{Field, Key};
pub use moment::{Focus, Moment};
pub use options::{Cells, Edit, InputPreset, KernelPreset, Options, View, Way};
pub use scene::Scene;
pub use subject::drawable_layers;
pub use theme::{Paint, Role, Theme};
