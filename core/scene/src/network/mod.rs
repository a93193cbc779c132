//! A whole model: its layers as a table, its feature maps as planes with ribbons between them, and a digit reader.

pub mod digits;
mod picture;
mod table;

pub use picture::{Picture, Plane};
pub use table::{Row, Table};

/// The built-in models: a title, the source and its input's shape.
pub const MODELS: [(&str, &str, &str); 4] = [
    ("ResNet stem", include_str!("../../../../static/models/resnet-stem.txt"), "1x3x224x224"),
    ("LeNet", include_str!("../../../../static/models/lenet.txt"), "1x1x32x32"),
    ("DCGAN generator", include_str!("../../../../static/models/dcgan.txt"), "1x100x1x1"),
    ("Digit reader", digits::SOURCE, "1x1x28x28"),
];

/// Numbers with a multiplication sign between them.
fn by(numbers: impl Iterator<Item = String>) -> String {
    numbers.collect::<Vec<_>>().join(" × ")
}

/// A whole number with its thousands set apart, or `?`.
fn grouped(number: Option<f64>) -> String {
    let Some(number) = number else { return "?".into() };
    let mut digits = (number as u128).to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}
