//! What a picture lights and writes, against what `run` does; and that every picture can be read.

use stridelab_model::program::{Element, Program};
use stridelab_model::run::{evaluate, extents};
use stridelab_model::{Array, read};

use crate::address::parse_shapes;
use crate::export::{Diagram, animate, draw_svg, supplied_scene};
use crate::layout::grid::{Part, Space};
use crate::moment::Frame;
use crate::subject::At;
use crate::{Cells, Focus, Key, Moment, Options, Scene, View, Way};

fn program(source: &str, shapes: &str) -> Program {
    read(source, &parse_shapes(shapes).unwrap()).unwrap_or_else(|error| panic!("{source}: {error}"))
}

/// Seeded layers on one channel, with their input's extents.
fn random_layers() -> Vec<(String, [i64; 2])> {
    let mut state = 7_u32;
    let mut below = |count: u32| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        i64::from((state >> 16) % count)
    };
    let layer = |index: usize| {
        let [k, s, d] = [3, 3, 2].map(|most| format!("({}, {})", 1 + below(most), 1 + below(most)));
        let [p, q] = [below(2), below(3)];
        let source = match index % 7 {
            0 => format!("nn.Conv2d(1, 1, {k}, {s}, ({p}, {q}), {d})"),
            1 => format!(
                "nn.Conv2d(1, 1, {k}, {s}, ({p}, {q}), {d}, padding_mode='{}')",
                ["reflect", "circular", "replicate"][q as usize]
            ),
            2 => format!("nn.ConvTranspose2d(1, 1, {k}, 2, {p}, {}, dilation={d})", q % 2),
            3 => format!("nn.MaxPool2d(3, {s}, {p}, {d}, ceil_mode=True)"),
            4 => format!(
                "nn.AvgPool2d(3, {s}, {p}, ceil_mode=True, count_include_pad={})",
                ["True", "False"][q as usize % 2]
            ),
            5 => format!("nn.AdaptiveAvgPool2d(({}, {}))", 2 + q, 3 + p),
            _ => format!("F.relu(F.conv2d(F.pad(x, ({q}, -1, 0, {p})), torch.rand(1, 1, 2, 2), stride={s}))"),
        };
        (source, [5 + below(3), 5 + below(2)])
    };
    (0..70).map(layer).collect()
}

/// Positive numbers, with one input raised above all the others.
fn operands(program: &Program, raised: Option<usize>) -> Vec<Array> {
    let array = |(index, operand): (usize, &stridelab_model::program::Operand)| {
        let mut number = |at: usize| if index == 0 && raised == Some(at) { 1000.0 } else { (1 + at * 7 % 11) as f64 };
        Array::from_fn(Element::Float32, &extents(program, operand.value).unwrap(), &mut number).unwrap()
    };
    program.operands.iter().enumerate().map(array).collect()
}

fn results(program: &Program, raised: Option<usize>) -> Array {
    evaluate(program, operands(program, raised), &program.results[..1]).unwrap().remove(0)
}

/// The part that shows the input or the output, and where it shows the cell with this row-major index.
fn place(scene: &Scene, is_input: bool, columns: usize, index: usize) -> (Part, At) {
    let index = [index / columns, index % columns].map(|it| it as i64);
    match is_input != scene.subject.scatters() {
        true => (Part::Field, scene.subject.each(&|track, axis| track.position_of(index[axis]))),
        false => (Part::Spots, scene.subject.each(&|_, axis| index[axis])),
    }
}

#[test]
fn pointing_at_an_input_lights_the_outputs_that_it_moves() {
    for (source, [rows, columns]) in random_layers() {
        let program = program(&source, &format!("1x1x{rows}x{columns}"));
        let before = results(&program, None);
        let scenes = Way::ALL.map(|way| Scene::new(&program, &Options { way, ..Options::default() }).unwrap());
        for input in 0..(rows * columns) as usize {
            let after = results(&program, Some(input));
            for scene in &scenes {
                let pointing = |(part, at): (Part, At)| {
                    Frame::new(scene, &Moment { focus: Some(Focus { space: part.space(), at }), ..Moment::at(0) })
                };
                let from = place(scene, true, columns as usize, input);
                let frame = pointing(from);
                for (output, (old, new)) in before.numbers().zip(after.numbers()).enumerate() {
                    let to = place(scene, false, before.shape()[3], output);
                    assert_eq!(
                        frame.cell(to.0, &to.1, None).lit,
                        old != new,
                        "{source}: input {input}, output {output}"
                    );
                    if input % 5 == 0 {
                        assert_eq!(
                            pointing(to).cell(from.0, &from.1, None).lit,
                            old != new,
                            "{source}: {output} back to {input}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn the_numbers_drawn_are_those_of_a_run() {
    let mut layers: Vec<_> = random_layers()
        .into_iter()
        .map(|(source, [rows, columns])| (source, format!("1x1x{rows}x{columns}")))
        .collect();
    layers.retain(|(source, _)| !source.contains("relu"));
    layers.extend([
        ("nn.Conv2d(4, 6, 2, groups=2)".into(), "1x4x3x4".into()),
        ("nn.ConvTranspose2d(4, 6, 2, 2, groups=2)".into(), "1x4x2x3".into()),
        (
            "layers.DepthwiseConv2D(2, depth_multiplier=2, activation='tanh', data_format='channels_first')".into(),
            "1x2x3x3".into(),
        ),
    ]);
    for (source, shapes) in layers {
        let program = program(&source, &shapes);
        let (expected, given) = (results(&program, None), operands(&program, None));
        let &[_, channels, rows, columns] = expected.shape() else { panic!("{source} is not 2-D") };
        for way in Way::ALL {
            let options = Options { way, output_channel: channels as i64 - 1, ..Options::default() };
            let scene = supplied_scene(&program, &options, &given).unwrap();
            let frame = Frame::new(&scene, &Moment::at(scene.steps() - 1));
            for output in 0..rows * columns {
                let (part, at) = place(&scene, false, columns, output);
                let (drawn, wanted) = (
                    frame.cell(part, &at, None).number.unwrap(),
                    expected.get((channels - 1) * rows * columns + output),
                );
                assert!((drawn - wanted).abs() <= 1e-5 * wanted.abs().max(1.0), "{source}: {drawn} is not {wanted}");
            }
        }
    }
}

const AWKWARD: [(&str, &str); 16] = [
    ("nn.Conv2d(1, 1, 5)", "1x1x5x5"),
    ("nn.Conv2d(1, 1, 2, 4)", "1x1x10x10"),
    ("nn.Conv2d(1, 1, 2, padding=4)", "1x1x3x3"),
    ("nn.Conv2d(8, 4, 1)", "1x8x4x4"),
    ("nn.Conv2d(3, 96, 11, 4, 2)", "1x3x224x224"),
    ("nn.Conv2d(64, 64, 3, padding=1, groups=64)", "1x64x224x224"),
    ("nn.Conv2d(1, 1, 3, dilation=(100, 2))", "1x1x100000x100000"),
    ("nn.Conv1d(1, 1, 2, dilation=4, padding=4, padding_mode='circular')", "1x1x1000"),
    ("nn.Conv3d(2, 2, 3, 2, 1)", "1x2x9x9x9"),
    ("nn.ConvTranspose2d(4, 2, 4, 2, 1)", "1x4x16x16"),
    ("nn.ConvTranspose1d(1, 1, 3, 3, 0, 2)", "1x1x1"),
    ("nn.MaxPool3d(2, ceil_mode=True, return_indices=True)", "1x1x3x5x5"),
    ("nn.AdaptiveAvgPool2d(1)", "1x512x7x7"),
    ("F.max_unpool2d(x, indices, 2)", "1x1x3x3,1x1x3x3"),
    ("lax.reduce_window(x, 0.0, lax.add, (5, 5), (1, 1), 'VALID')", "3x3"),
    ("lax.reduce_window(x, 1.0, lax.mul, (2, 2, 2, 3), (1, 1, 1, 1), 'SAME')", "3x3x3x4"),
];

#[test]
fn no_text_is_clipped_overlapping_or_tiny() {
    for (source, shapes) in AWKWARD {
        let program = program(source, shapes);
        for (view, cells) in View::ALL.into_iter().flat_map(|view| [(view, Cells::Numbers), (view, Cells::Coverage)]) {
            for (width, height) in [(1040.0, 370.0), (350.0, 500.0)] {
                let scene =
                    Scene::new(&program, &Options { view, cells, width, height, ..Options::default() }).unwrap();
                let case = format!("{source}, {view:?}, {cells:?}, {width}");
                assert!(scene.size.x <= width, "{case}: {} wide", scene.size.x);
                for step in [0, scene.steps() / 2, scene.steps() - 1] {
                    let texts = scene.drawing(&Moment::at(step)).texts;
                    let boxes: Vec<_> = texts.iter().map(|text| text.bounds()).collect();
                    for (index, [low, high]) in boxes.iter().enumerate() {
                        let inside = low.x >= 0.0 && low.y >= 0.0 && high.x <= scene.size.x && high.y <= scene.size.y;
                        assert!(inside && texts[index].size >= 7.5, "{case}: {:?}", texts[index]);
                        let met = boxes[..index]
                            .iter()
                            .position(|[a, b]| a.x < high.x && low.x < b.x && a.y < high.y && low.y < b.y);
                        assert_eq!(met.map(|other| &texts[other]), None, "{case}: {:?}", texts[index]);
                    }
                }
                assert!(scene.tour().len() as u32 * scene.delay_ms() <= 10_000, "{case}");
            }
        }
    }
}

#[test]
fn the_pointer_and_the_keys_reach_the_same_cells() {
    for view in [View::Flat, View::Tilted] {
        let mut options = Options { view, ..Options::default() };
        let program = program("nn.Conv2d(1, 1, 3, 2, bias=False)", "1x1x7x7");
        let scene = Scene::new(&program, &options).unwrap();
        let mut moment = Moment::at(0);
        for key in [Key::Right, Key::Right, Key::Down] {
            moment.focus = scene.nudge(&moment, key);
        }
        assert!(scene.sentence(&moment).starts_with("output[1, 1] reads rows 2 to 4 and columns 2 to 4."));
        moment.focus = scene.nudge(&moment, Key::NextPart);
        assert_eq!(scene.sentence(&moment), "input[2, 2] is read by 4 outputs, in rows 0 to 1 and columns 0 to 1.");
        let (field, focus) = (scene.field(&moment).unwrap(), moment.focus.unwrap());
        assert_eq!(scene.hit(&moment, field.x + field.width / 2.0, field.y + field.height / 2.0), Some(focus));
        assert_eq!(focus.space, Space::Field);
        options.record(scene.edit(focus, 42.0).unwrap());
        assert_eq!(Scene::new(&program, &options).unwrap().field(&moment).unwrap().value, 42.0);
    }
}

#[test]
fn the_formula_has_the_users_numbers() {
    for (source, shapes, expected) in [
        ("layers.Conv2D(1, 3, strides=2, padding='same')", "1x6x6x1", "⌊(6 + 0 + 1 − 3) / 2⌋ + 1 = 3"),
        ("nn.MaxPool1d(2, 2, 1, ceil_mode=True)", "1x1x5", "⌈(5 + 1 + 1 − 2) / 2⌉ + 1 − 1 dropped = 3"),
        ("nn.ConvTranspose1d(1, 1, 3, 2, 1, 1)", "1x1x4", "(4 − 1) × 2 + 3 − 1 − 1 + 1 = 8"),
    ] {
        let formulas = Scene::new(&program(source, shapes), &Options::default()).unwrap().formula();
        assert_eq!(
            formulas.iter().flat_map(|it| &it.parts).map(|(text, _)| text.as_str()).collect::<String>(),
            expected
        );
    }
}

#[test]
fn a_gif_has_a_frame_for_each_window() {
    let (source, shapes) = ("nn.Conv2d(1, 1, 3, 2, 1)", parse_shapes("1x1x5x5").unwrap());
    let options = Options { view: View::Tilted, cells: Cells::Plain, ..Options::default() };
    let diagram = Diagram { options, width: Some(395), ..Diagram::default() };
    let bytes = animate(source, &shapes, &diagram, &mut |_, _| {}).unwrap();
    let decoder = gif::DecodeOptions::new().read_info(&bytes[..]).unwrap();
    assert_eq!((decoder.width(), decoder.into_iter().map(Result::unwrap).count()), (395, 9));
    assert!(bytes.len() <= 59_000, "{} bytes", bytes.len());
    assert!(draw_svg(source, &shapes, &Diagram { step: 9, ..diagram }).is_err());
}
