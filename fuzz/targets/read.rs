//! Every parser, and what is done with a program short of running it.
#![no_main]

use libfuzzer_sys::fuzz_target;
use stridelab_core::model::compare::{Side, compare};
use stridelab_core::model::program::Framework;
use stridelab_core::model::translate::translate;
use stridelab_core::model::{Explanation, edit, read_partly};
use stridelab_fuzz::{is_small, judge, mutate_numbers, shapes_and_source};

mutate_numbers!();

fuzz_target!(|input: &[u8]| {
    let Some((shapes, source)) = shapes_and_source(input) else { return };
    // The page shows the layers before an error.
    let (program, error) = read_partly(source, &shapes);
    Explanation::of(&program);
    for (index, layer) in program.layers.iter().enumerate().take(4) {
        assert!(source.get(layer.call.span.start..layer.call.span.end).is_some());
        edit::settings(&program, index);
    }
    if judge(error.map_or(Ok(()), Err), source).is_none() {
        return;
    }
    let target = Framework::ALL[input.iter().map(|&byte| usize::from(byte)).sum::<usize>() % Framework::ALL.len()];
    if let Some(translation) = judge(translate(source, target, &shapes), source).filter(|_| is_small(&program)) {
        let answer = compare(Side { source, shapes: &shapes }, Side { source: &translation.code, shapes: &shapes });
        assert!(answer.is_ok() || answer.is_err_and(|error| error.kind() != stridelab_core::ErrorKind::Internal));
    }
});
