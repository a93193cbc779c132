//! Reads, explains, runs, translates and compares layers of nine frameworks.
//!
//! ```text
//! text -> syntax -> dialect -> program -> run                      numbers
//!                                      -> explain                  shapes, receptive fields, notes
//!                                      -> translate, edit, compare text again, and differences
//! ```
//!
//! Operands are the tensors that a source uses and does not define, in the order in which they first appear.
#![forbid(unsafe_code)]

pub mod compare;
pub mod dialect;
pub mod edit;
pub mod explain;
pub mod program;
pub mod run;
mod slide;
pub mod syntax;
pub mod translate;

pub use explain::{Explanation, suggest_shapes};
pub use run::Array;

use stridelab_base::{Error, Result};

use program::{Builder, Extent, Given, Program};

fn build(source: &str, given: &[Given]) -> (Program, Option<Error>) {
    let mut builder = Builder::new(given);
    let results = dialect::read(source, &mut builder);
    builder.finish(results)
}

fn whole((program, error): (Program, Option<Error>)) -> Result<Program> {
    error.map_or(Ok(program), Err)
}

/// As [`read`], but an error comes with the layers before it.
pub fn read_partly(source: &str, shapes: &[Vec<Extent>]) -> (Program, Option<Error>) {
    let given = |shape: &Vec<Extent>| Given { shape: shape.clone(), element: None, settings: None };
    build(source, &shapes.iter().map(given).collect::<Vec<_>>())
}

/// Reads `source`, given the shapes of its operands. Those that it states or implies may be left out.
pub fn read(source: &str, shapes: &[Vec<Extent>]) -> Result<Program> {
    whole(read_partly(source, shapes))
}

/// Reads `source`, given its operands.
pub fn read_for(source: &str, operands: &[Array]) -> Result<Program> {
    whole(build(source, &operands.iter().map(Array::given).collect::<Vec<_>>()))
}

/// Every layer's shape, padding, costs and receptive field, and the notes.
pub fn explain(source: &str, shapes: &[Vec<Extent>]) -> Result<Explanation> {
    Ok(Explanation::of(&read(source, shapes)?))
}

/// The results that the framework itself gives in inference mode, in its order.
pub fn run(source: &str, operands: Vec<Array>) -> Result<Vec<Array>> {
    let program = read_for(source, &operands)?;
    run::evaluate(&program, operands, &program.results)
}
