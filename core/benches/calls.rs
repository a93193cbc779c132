//! The crate's column of `bench/interfaces.mjs`. Takes a shape and names of functions as arguments, and a source on
//! standard input. Prints the median milliseconds of each function.

use std::hint::black_box;
use std::time::{Duration, Instant};

use stridelab_core::model::compare::{Side, compare};
use stridelab_core::model::program::{Element, Framework};
use stridelab_core::model::translate::translate;
use stridelab_core::model::{self, Array};
use stridelab_core::scene::address::parse_shapes;
use stridelab_core::scene::export::{Diagram, animate, draw_svg};
use stridelab_core::{Result, bail};

fn time<T>(call: impl Fn() -> Result<T>) -> Result<Duration> {
    let (begun, mut samples) = (Instant::now(), Vec::new());
    while samples.len() < 3 || begun.elapsed() < Duration::from_millis(300) {
        let start = Instant::now();
        black_box(call()?);
        samples.push(start.elapsed());
    }
    samples.sort();
    Ok(samples[samples.len() / 2])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let Some(shapes) = arguments.next() else {
        eprintln!("Run this through `npm run bench -- interfaces`.");
        return Ok(());
    };
    let (source, shapes) = (&std::io::read_to_string(std::io::stdin())?, &parse_shapes(&shapes)?);
    let program = model::read(source, shapes)?;
    let filled = |value| Array::from_fn(Element::Float32, &model::run::extents(&program, value)?, &mut |_| 0.01);
    let operands = program.operands.iter().map(|operand| filled(operand.value)).collect::<Result<Vec<_>>>()?;
    let measure = |name: &str| match name {
        "explain" => time(|| model::explain(source, shapes)),
        "run" => time(|| model::run(source, operands.clone())),
        "translate" => time(|| translate(source, Framework::Keras, shapes)),
        "compare" => time(|| compare(Side { source, shapes }, Side { source, shapes })),
        "drawSvg" => time(|| draw_svg(source, shapes, &Diagram::default())),
        "animate" => time(|| animate(source, shapes, &Diagram::default(), &mut |_, _| ())),
        _ => bail!(Invalid, "there is no function {name}"),
    };
    for name in arguments {
        println!("{}", measure(&name)?.as_secs_f64() * 1e3);
    }
    Ok(())
}
