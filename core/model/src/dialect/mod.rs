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
mod jax;
mod keras;
mod library;
mod mlir;
mod norm;
mod numpy;
mod onnx;
mod python;
mod pytorch;
mod quantised;
mod readers;
mod tensorflow;
mod webnn;
mod xla;

pub use binder::Arguments;
pub use context::Context;
pub use library::{Function, Library, Reader, function, is_among};
pub use readers::{OTHERS, Others};

use stridelab_base::Result;

use crate::program::Builder;
use crate::syntax::Source;

/// A tensor of the program that is being built.
pub type Tensor = crate::program::Value;

/// Reads a text in any framework into `builder`, and gives its results.
pub fn read(text: &str, builder: &mut Builder) -> Result<Vec<Tensor>> {
    let source = Source::new(text)?;
    readers::unless_missed(|| {
        let Some(grammar) = readers::grammar(source.text()) else { return python::read(text, &source, builder) };
        let mut cx = Context::new(builder);
        grammar(&source, &mut cx)?.iter().map(|result| cx.tensor(result)).collect()
    })
}
