//! What the targets that read text share.

use std::ops::Range;

use stridelab_core::model::explain::work;
use stridelab_core::model::program::{Extent, Program, volume};
use stridelab_core::scene::address::parse_shapes;
use stridelab_core::{ErrorKind, Result};

/// Reads an input, which is a line of shapes and then the source.
pub fn shapes_and_source(input: &[u8]) -> Option<(Vec<Vec<Extent>>, &str)> {
    let (shapes, source) = str::from_utf8(input).ok()?.split_once('\n')?;
    Some((parse_shapes(shapes).ok()?, source))
}

/// The answer, if there is one. A refusal must not be a bug, and its span must be a piece of `source`.
#[track_caller]
pub fn judge<T>(result: Result<T>, source: &str) -> Option<T> {
    let error = match result {
        Ok(answer) => return Some(answer),
        Err(error) => error,
    };
    assert_ne!(error.kind(), ErrorKind::Internal, "{error}");
    assert!(error.span().is_none_or(|span| source.get(span.start..span.end).is_some()), "bad span: {error:?}");
    None
}

/// Whether `program` runs in milliseconds, if at all. A larger one would slow the search, and find nothing new.
pub fn is_small(program: &Program) -> bool {
    let elements = |value| program.shape(value).and_then(volume).unwrap_or(0);
    program.values().all(|value| elements(value) <= 20_000) && work(program).is_none_or(|work| work <= 2e6)
}

/// What stands in for a number: small ones, which keep a model valid, and those at the edges of the integer types.
const NUMBERS: &str = "0 0 0 1 1 1 2 2 3 3 4 5 7 8 9 -1 -1 -2 -3 -9 255 65536 268435456 2147483647 2147483648 \
    -2147483648 4294967296 9007199254740991 9223372036854775807 -9223372036854775808 0.5 1e30 1e999 None ?";

/// Replaces one number in `buffer[..size]`, as `seed` chooses, and gives the new size. Changes to single bytes mostly
/// break the syntax, and so seldom reach the arithmetic behind it.
pub fn replace_number(buffer: &mut [u8], size: usize, most: usize, seed: u32) -> Option<usize> {
    let digits = |start| buffer[start..size].iter().take_while(|byte: &&u8| byte.is_ascii_digit()).count();
    let is_start = |&at: &usize| at == 0 || !matches!(buffer[at - 1], b'0'..=b'9' | b'%' | b'A'..=b'Z' | b'a'..=b'w');
    let numbers: Vec<Range<usize>> =
        (0..size).filter(is_start).map(|at| at..at + digits(at)).filter(|range| !range.is_empty()).collect();
    let old = numbers.get((seed >> 12) as usize % numbers.len().max(1))?.clone();
    let new = NUMBERS.split(' ').cycle().nth((seed >> 2) as usize % 1024)?.as_bytes();
    let grown = Some(size - old.len() + new.len()).filter(|&grown| grown <= most.min(buffer.len()))?;
    buffer.copy_within(old.end..size, old.start + new.len());
    buffer[old.start..][..new.len()].copy_from_slice(new);
    Some(grown)
}

/// Makes half of a target's mutations with [`replace_number`].
#[macro_export]
macro_rules! mutate_numbers {
    () => {
        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
            let replaced = if seed & 1 == 0 { $crate::replace_number(buffer, size, most, seed) } else { None };
            replaced.unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(buffer, size, most))
        });
    };
}
