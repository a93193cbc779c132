//! Share links: the decoder, and the diagram that the page draws from what it gives.
#![no_main]

use libfuzzer_sys::fuzz_target;
use stridelab_core::model::{read, suggest_shapes};
use stridelab_core::scene::address::{Address, parse_shapes, write_shapes};
use stridelab_core::scene::{Moment, Options, Scene};
use stridelab_fuzz::{judge, mutate_numbers};

mutate_numbers!();

fn check(fragment: &str) -> Option<()> {
    let address = judge(Address::parse(fragment), fragment)?;
    assert_eq!(Address::parse(&address.to_string()).as_ref(), Ok(&address));
    let shapes = judge(parse_shapes(address.get("shapes").unwrap_or_default()), fragment)?;
    assert_eq!(parse_shapes(&write_shapes(&shapes)).as_ref(), Ok(&shapes));

    let mut options = Options { width: [960.0, 340.0][fragment.len() % 2], ..Options::default() };
    for (key, value) in address.pairs() {
        judge(options.set(key, value), value);
    }
    let source = address.get("source")?;
    judge(read(source, &shapes), source)?;
    let shapes = suggest_shapes(source, &shapes).unwrap_or(shapes);
    let scene = judge(Scene::new(&judge(read(source, &shapes), source)?, &options), source)?;
    scene.still().markup();
    scene.formula();
    let (width, height) = scene.size();
    for step in [0, scene.steps() / 2, scene.steps() - 1] {
        let moment = Moment::at(step.max(0));
        let focus = scene.hit(&moment, width * (fragment.len() % 10) as f32 / 10.0, height / 2.0);
        let moment = Moment { focus, ..moment };
        scene.overlay(&moment).markup();
        scene.slider(&moment).markup();
        scene.sentence(&moment);
    }
    Some(())
}

fuzz_target!(|input: &[u8]| {
    str::from_utf8(input).ok().and_then(check);
});
