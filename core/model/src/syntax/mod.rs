//! Text to spanned trees. Nothing here knows what an op means; that is for the dialects.
//!
//! [`Source`] cleans a pasted text, a [`Scanner`] reads it, and each grammar gives [`Value`]s whose spans point into
//! the text as the user gave it.

pub mod graph;
pub mod graphdef;
pub mod mlir;
pub mod onnx;
pub mod python;
mod scanner;
mod source;
mod value;

pub use scanner::Scanner;
pub use source::Source;
pub use value::{Field, Kind, Value};
