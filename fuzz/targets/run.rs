//! `run`, on whatever reads as a small model. Its results must have the shapes that `explain` gives.
#![no_main]

use libfuzzer_sys::fuzz_target;
use stridelab_core::model::program::Element;
use stridelab_core::model::{Array, read, read_for, run, suggest_shapes};
use stridelab_fuzz::{is_small, judge, mutate_numbers, shapes_and_source};

const VALUES: [f64; 13] = [0.0, 1.0, 2.0, 3.0, 1.0, 0.0, 2.0, -1.0, 0.5, -128.0, 2147483647.0, f64::INFINITY, f64::NAN];

mutate_numbers!();

fn check(input: &[u8]) -> Option<()> {
    let (shapes, source) = shapes_and_source(input)?;
    judge(read(source, &shapes), source)?;
    let shapes = suggest_shapes(source, &shapes).unwrap_or(shapes);
    let program = judge(read(source, &shapes), source).filter(is_small)?;
    let salt: usize = input.iter().map(|&byte| usize::from(byte)).sum();
    let mut operands = Vec::new();
    for operand in &program.operands {
        let shape = run::extents(&program, operand.value).ok()?;
        let others = [Element::Int32, Element::Int8, Element::Uint8];
        let element = others.get(salt % 11).copied().unwrap_or(program.type_of(operand.value).element);
        let value = &mut |at| VALUES[(at * 5 + salt) % (1 + salt % VALUES.len())];
        operands.push(Array::from_fn(element, &shape, value).ok()?);
    }
    let program = judge(read_for(source, &operands), source).filter(is_small)?;
    let results = judge(run(source, operands), source)?;
    assert_eq!(results.len(), program.results.len());
    for (result, &value) in results.iter().zip(&program.results) {
        assert_eq!(result.shape(), run::extents(&program, value).ok()?);
    }
    Some(())
}

fuzz_target!(|input: &[u8]| {
    check(input);
});
