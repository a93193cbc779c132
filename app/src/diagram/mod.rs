//! The live diagram: a [`Picture`] of the state, the [`Stage`] that draws it and the [`Player`] that moves it.
//!
//! The Window view and the element are both made of these. `static/styles/diagram.css` styles them.

mod cell_editor;
mod clock;
mod embedded;
mod motion;
mod picture;
mod player;
mod stage;
mod switches;

pub use embedded::Embedded;
pub use picture::Picture;
pub use player::Player;
pub use stage::Stage;
pub use switches::{OutputShape, Switches};

use stridelab_core::scene::Theme;

/// A style rule that gives each of the scene's colours its light and its dark value.
pub fn theme_rule() -> String {
    let [light, dark] = [Theme::Light, Theme::Dark].map(Theme::css);
    let mut rule = String::from(":root,:host{");
    for (light, dark) in light.split(';').zip(dark.split(';')) {
        if let (Some((name, light)), Some((_, dark))) = (light.split_once(':'), dark.split_once(':')) {
            rule += &format!("{name}:light-dark({light},{dark});");
        }
    }
    rule + "}"
}
