//! Each framework's words and rules, read into a program.
//!
//! A dialect is a table of [`Function`]s. The [`binder`] matches a call's arguments to a function's signature, and the
//! function's reader checks the framework's own rules and adds ops through a [`Context`].

pub mod binder;
pub mod common;
mod compose;
mod context;
mod flax;
pub mod graph;
pub mod jax;
mod library;
mod mlir;
mod numpy;
mod onnx;
mod quantised;
mod stablehlo;
pub mod tensorflow;
mod tflite;
mod xla;

pub use binder::Arguments;
pub use context::Context;
pub use library::{Function, Library, Reader, function, is_among};

/// A tensor of the program that is being built.
pub type Tensor = crate::program::Value;
