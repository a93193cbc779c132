//! Each framework's words and rules, read into a program.
//!
//! A dialect is a table of [`Function`]s. The [`binder`] matches a call's arguments to a function's signature, and the
//! function's reader checks the framework's own rules and adds ops through a [`Context`].

pub mod binder;
pub mod common;
mod context;
mod library;

pub use binder::Arguments;
pub use context::Context;
pub use library::{Function, Library, Reader, function, is_among};

/// A tensor of the program that is being built.
pub type Tensor = crate::program::Value;
