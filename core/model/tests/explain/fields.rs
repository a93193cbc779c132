//! Receptive fields and cones, against the inputs that really move an output.

use stridelab_model::explain::cone;
use stridelab_model::program::Element;
use stridelab_model::run::{evaluate, extents};
use stridelab_model::{Array, read};

use super::{explained, shape};

const CELLS: usize = 48;

const MODELS: [&str; 9] = [
    "nn.Sequential(nn.Conv1d(1, 1, 3, 2, 1), nn.AvgPool1d(2), nn.Conv1d(1, 1, 3, dilation=2))",
    "nn.Sequential(nn.ConvTranspose1d(1, 1, 3, 2), nn.Conv1d(1, 1, 2))",
    "nn.Sequential(nn.ConvTranspose1d(1, 1, 4, 2, 1), nn.ConvTranspose1d(1, 1, 4, 2, 1))",
    "nn.Sequential(nn.ConvTranspose1d(1, 1, 2, 3), nn.Conv1d(1, 1, 5, 2))",
    "nn.Sequential(nn.MaxPool1d(4), nn.Upsample(scale_factor=2), nn.Conv1d(1, 1, 3))",
    "nn.Sequential(nn.ConstantPad1d((2, 0), 0), nn.Conv1d(1, 1, 3), nn.AdaptiveAvgPool1d(20))",
    "nn.Conv1d(1, 1, 3)(x[:, :, 1::3].transpose(0, 1))",
    "a = nn.Conv1d(1, 1, 3, padding=1)(x)\nb = nn.Conv1d(1, 1, 3, padding=3, dilation=3)(a)\ny = a + b",
    "a = F.avg_pool1d(F.pad(x, (4, 0)), 5, 1)\nb = F.avg_pool1d(F.pad(x, (0, 2)), 3, 1)\ny = a + b",
];

/// For each output, the first and last input that move it.
fn spans(source: &str) -> Vec<Option<(i64, i64)>> {
    let program = read(source, &[shape(&[1, 1, CELLS as i64])]).unwrap();
    let respond = |lit: usize| {
        let operand = |(index, operand): (usize, &stridelab_model::program::Operand)| {
            let mut number = |at: usize| if index == 0 { f64::from(at == lit) } else { 1.0 };
            Array::from_fn(Element::Float32, &extents(&program, operand.value).unwrap(), &mut number).unwrap()
        };
        let operands = program.operands.iter().enumerate().map(operand).collect();
        evaluate(&program, operands, &program.results).unwrap()[0].numbers().collect::<Vec<_>>()
    };
    let (dark, responses) = (respond(CELLS), (0..CELLS).map(respond).collect::<Vec<_>>());
    let span = |output: usize| {
        let moves = |input: &usize| responses[*input][output] != dark[output];
        Some(((0..CELLS).find(moves)? as i64, (0..CELLS).rfind(moves)? as i64))
    };
    (0..dark.len()).map(span).collect()
}

#[test]
fn the_field_is_the_widest_span_that_moves_an_output() {
    for source in MODELS {
        let widest = spans(source).into_iter().flatten().map(|(first, last)| last - first + 1).max().unwrap();
        let layers = explained(source, &[1, 1, CELLS as i64]).layers;
        assert_eq!(layers.last().unwrap().receptive_field, Some(vec![widest as f64]), "{source}");
    }
}

#[test]
fn a_cone_ends_on_the_inputs_that_move_its_output() {
    for source in MODELS {
        let program = read(source, &[shape(&[1, 1, CELLS as i64])]).unwrap();
        for (output, span) in (0..).zip(spans(source)) {
            let cones = cone(&program, program.results[0], vec![Some((0, 0)), Some((0, 0)), Some((output, output))]);
            let seen = cones[program.operands[0].value.index()].as_ref().and_then(|cone| cone[2]);
            assert_eq!(seen, span, "output {output} of {source}");
        }
    }
}

#[test]
fn lenet_has_its_known_figures() {
    let source = "nn.Sequential(nn.Conv2d(1, 6, 5), nn.AvgPool2d(2), nn.Conv2d(6, 16, 5), nn.AvgPool2d(2), \
                  nn.Flatten(), nn.Linear(400, 120))";
    let layers = explained(source, &[1, 1, 32, 32]).layers;
    let column = |figure: fn(&stridelab_model::explain::Summary) -> f64| layers.iter().map(figure).collect::<Vec<_>>();
    assert_eq!(column(|it| it.parameters.unwrap()), [156.0, 0.0, 2416.0, 0.0, 0.0, 48120.0]);
    assert_eq!(column(|it| it.multiply_adds.unwrap()), [117_600.0, 0.0, 240_000.0, 0.0, 0.0, 48000.0]);
    assert_eq!(column(|it| it.receptive_field.as_ref().unwrap()[0]), [5.0, 6.0, 14.0, 16.0, 16.0, 32.0]);
    assert_eq!(column(|it| it.jump.as_ref().unwrap()[1])[..4], [1.0, 2.0, 2.0, 4.0]);
}

#[test]
fn upsampling_makes_the_jump_a_fraction() {
    let layer = &explained("nn.ConvTranspose2d(1, 1, 4, 2, 1)", &[1, 1, 8, 8]).layers[0];
    assert_eq!((layer.jump.as_deref(), layer.multiply_adds), (Some(&[0.5, 0.5][..]), Some(1024.0)));
    assert_eq!(layer.padding, Some(vec![(Some(1), Some(1)); 2]));
}

#[test]
fn unknown_extents_leave_the_field_known() {
    let layers =
        stridelab_model::explain("nn.Sequential(nn.Conv2d(3, 8, 7, 2), nn.MaxPool2d(3, 2))", &[]).unwrap().layers;
    assert_eq!((layers[1].receptive_field.as_deref(), layers[0].multiply_adds), (Some(&[11.0, 11.0][..]), None));
}
