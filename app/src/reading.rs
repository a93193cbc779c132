//! The state's source and shapes, read.

use stridelab_core::model::explain::{Explanation, suggest_shapes};
use stridelab_core::model::program::{Extent, Program, Shown};
use stridelab_core::scene::address::parse_shapes;
use stridelab_core::{Result, model};

use crate::on_demand::with_readers;
use crate::shared::Shared;
use crate::state::State;

/// A source that was understood.
pub struct Reading {
    /// The shapes in use: those given, with small ones that fit for whatever they leave open.
    pub shapes: Vec<Vec<Extent>>,
    /// Whether any of the shapes was made up.
    pub is_guessed: bool,
    /// The first result's shape. An extent that was given as unknown stays unknown here.
    pub output_shape: Option<Vec<Extent>>,
    /// What the source does.
    pub program: Program,
    /// Its shapes, costs and notes.
    pub explanation: Explanation,
}

impl Reading {
    /// Reads `source` with `shapes` as the user typed them.
    pub fn of(source: &str, shapes: &str) -> Result<Self> {
        let given = parse_shapes(shapes)?;
        let shapes = suggest_shapes(source, &given).unwrap_or_else(|| given.clone());
        let program = model::read(source, &shapes)?;
        let (is_guessed, explanation) = (shapes != given, Explanation::of(&program));
        let is_open = is_guessed && given.iter().flatten().any(Option::is_none);
        let open_shape = is_open.then(|| model::explain(source, &given).ok()?.output_shape).flatten();
        let output_shape = open_shape.or_else(|| explanation.output_shape.clone());
        Ok(Self { shapes, is_guessed, output_shape, program, explanation })
    }

    /// The reading of `state`, kept up to date.
    pub fn follow(state: State) -> Shared<Result<Self>> {
        Shared::new(with_readers(move || Self::of(&state.source.get(), &state.shapes.get())))
    }
}

/// A shape for people to read: `1 × 3 × 8 × 8`.
pub fn spaced(shape: Option<&[Extent]>) -> String {
    shape.map_or_else(|| "unknown".to_owned(), |shape| Shown(shape).to_string().replace('x', " × "))
}

/// A count for people to read: `118,013,952`.
pub fn grouped(count: f64) -> String {
    let digits = (count.round() as u64).to_string();
    let mut text = String::new();
    for (place, digit) in digits.chars().enumerate() {
        if place > 0 && (digits.len() - place).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}
