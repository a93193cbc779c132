//! The rules and messages of PyTorch, Keras and WebNN, and of the scripts that they come in.

mod keras;
mod language;
mod models;
mod pasted;
mod pytorch;
mod robustness;
#[path = "../support/mod.rs"]
mod support;
mod webnn;

use support::*;

#[track_caller]
fn unsupported(source: &str, given: &str, words: &str, blamed: &str) {
    refused(source, given, ErrorKind::Unsupported, words, blamed);
}

#[track_caller]
fn program(source: &str, given: &str) -> stridelab_model::program::Program {
    stridelab_model::read(source, &shapes(given)).unwrap()
}

/// The operands' names.
#[track_caller]
fn operands(source: &str, given: &str) -> String {
    program(source, given).operands.into_iter().map(|operand| operand.name).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn has_note(source: &str, given: &str, kind: &str) -> bool {
    explain(source, given).notes.iter().any(|note| note.kind == kind)
}
