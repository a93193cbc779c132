//! Short ways to state what a source gives, for the tests of every dialect.
#![allow(dead_code, reason = "each test binary uses its own share")]

pub use stridelab_base::ErrorKind;
pub use stridelab_model::program::{Element, Extent, Shown};
pub use stridelab_model::{Array, Explanation};

/// Reads `"1x?x3 4"` as two shapes. `-` is a scalar's.
pub fn shapes(text: &str) -> Vec<Vec<Extent>> {
    let shape = |shape: &str| shape.split('x').filter(|it| *it != "-").map(|extent| extent.parse().ok()).collect();
    text.split_whitespace().map(shape).collect()
}

/// An array that repeats `numbers` until it is full.
pub fn typed(element: Element, shape: &str, numbers: &[i32]) -> Array {
    let shape: Vec<usize> = shapes(shape)[0].iter().map(|extent| extent.unwrap() as usize).collect();
    Array::from_fn(element, &shape, &mut |at| numbers[at % numbers.len()].into()).unwrap()
}

pub fn floats(shape: &str, numbers: &[i32]) -> Array {
    typed(Element::Float32, shape, numbers)
}

/// Floats that count from 1.
pub fn counting(shape: &str) -> Array {
    floats(shape, &(1..1000).collect::<Vec<_>>())
}

/// The results, each as `2x2: 1 2 3 4`, with ` | ` between.
#[track_caller]
pub fn run<const N: usize>(source: &str, operands: [Array; N]) -> String {
    let show = |array: &Array| {
        let shape: Vec<Extent> = array.shape().iter().map(|&extent| Some(extent as i64)).collect();
        let numbers = array.numbers().map(|number| format!(" {}", (number * 1000.0).round() / 1000.0 + 0.0));
        format!("{}:{}", Shown(&shape), numbers.collect::<String>())
    };
    stridelab_model::run(source, operands.into()).unwrap().iter().map(show).collect::<Vec<_>>().join(" | ")
}

#[track_caller]
pub fn explain(source: &str, given: &str) -> Explanation {
    stridelab_model::explain(source, &shapes(given)).unwrap()
}

#[track_caller]
pub fn shape(source: &str, given: &str) -> String {
    Shown(&explain(source, given).output_shape.unwrap()).to_string()
}

#[track_caller]
pub fn layers(source: &str, given: &str) -> String {
    explain(source, given).layers.into_iter().map(|layer| layer.op).collect::<Vec<_>>().join(" ")
}

/// Asserts that `source` is refused as `kind`, with a message that has `words`, at a span that starts with `blamed`.
#[track_caller]
pub fn refused(source: &str, given: &str, kind: ErrorKind, words: &str, blamed: &str) {
    let error = stridelab_model::explain(source, &shapes(given)).unwrap_err();
    let text = error.span().map_or("", |span| span.text(source));
    assert!(error.kind() == kind && error.message().contains(words) && text.starts_with(blamed), "{error:?} at {text}");
}

#[track_caller]
pub fn invalid(source: &str, given: &str, words: &str, blamed: &str) {
    refused(source, given, ErrorKind::Invalid, words, blamed);
}
