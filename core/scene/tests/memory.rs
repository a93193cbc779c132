//! What the Memory view shows. The strides and masks here are NumPy's, PyTorch's and TensorFlow's.

use stridelab_base::{ErrorKind, Result};
use stridelab_scene::memory::{Crop, Encoding, Part, Strided, image};

fn strided(shape: &str, expression: &str) -> Result<Strided> {
    Strided::new(Strided::parse_shape(shape)?, false, expression)
}

fn offsets(strided: &Strided, part: Part) -> Vec<usize> {
    strided.cells(part).iter().map(|cell| cell.offset).collect()
}

#[test]
fn views_have_the_frameworks_strides() {
    for (expression, layout) in [
        ("x", "shape (4, 3, 2), strides (6, 2, 1), offset 0"),
        ("x.T", "shape (2, 3, 4), strides (1, 2, 6), offset 0"),
        ("x.transpose(0, -1)[1]", "shape (3, 4), strides (2, 6), offset 1"),
        ("x.permute((1, 2, 0))", "shape (3, 2, 4), strides (2, 1, 6), offset 0"),
        ("x[::-2, None, ..., 1]", "shape (2, 1, 3), strides (-12, any, 2), offset 19"),
        ("x[1:, -1, :].flip([0, 1])", "shape (3, 2), strides (-6, -1), offset 23"),
        ("x[0, :, 0].unsqueeze(-1).expand(2, -1, 5)", "shape (2, 3, 5), strides (0, 2, 0), offset 0"),
        ("x[:, 0, 0].unfold(0, 3, 1)[:, ::2]  # dilation", "shape (2, 2), strides (6, 12), offset 0"),
        ("x[3, 2, 1]", "shape (), strides (), offset 23"),
    ] {
        assert_eq!(strided("4x3x2", expression).unwrap().describe(Part::View), layout, "{expression}");
    }
}

#[test]
fn channels_last_interleaves_the_channels() {
    let last = Strided::new(Strided::parse_shape("1x3x1x2").unwrap(), true, "x").unwrap();
    assert_eq!(offsets(&last, Part::Tensor), [0, 3, 1, 4, 2, 5]);
    let channels = |part| Vec::from_iter(last.cells(part).iter().map(|cell| cell.channel));
    assert_eq!([channels(Part::Buffer), channels(Part::Other)], [[0, 1, 2, 0, 1, 2], [0, 0, 1, 1, 2, 2]]);
}

#[test]
fn a_subscript_has_five_masks_and_a_formula() {
    let sliced = strided("4x3x2", "x[::-2, None, ..., 1]").unwrap();
    let masks = sliced.masks.as_ref().unwrap();
    assert_eq!(masks.items, ["::-2", "None", "...", "1"]);
    assert_eq!(masks.masks.map(|(_, mask)| mask), [1, 1, 4, 2, 8]);
    assert_eq!(masks.lists[1].1, [None, None, None, Some(2)]);
    assert_eq!(offsets(&sliced, Part::View), [19, 21, 23, 7, 9, 11]);
    assert_eq!(sliced.formulas(Part::View, 9, None), [("y[1, 0, 1]".into(), "19 + 1 × (−12) + 1 × 2 = 9".into())]);
}

#[test]
fn a_gradient_adds_up_where_cells_share_an_element() {
    let windows = strided("6", "x.unfold(0, 3, 2)").unwrap();
    assert_eq!(Vec::from_iter(windows.cells(Part::Tensor).iter().map(|cell| cell.gradient)), [1, 2, 3 + 4, 5, 6, 0]);
    assert!(windows.remark().contains("overlap"));
}

#[test]
fn bad_views_are_refused_at_their_cause() {
    for (expression, cause) in [
        ("x.T[2]", "[2]"),
        ("x[::0]", "[::0]"),
        ("x[0, 0, 0, 0]", "[0, 0, 0, 0]"),
        ("x.permute(0, 0, 1)", ".permute(0, 0, 1)"),
        ("x.unfold(0, 5, 1)", ".unfold(0, 5, 1)"),
        ("x.expand(-1, 4, 3, 2)", ".expand(-1, 4, 3, 2)"),
        ("x.reshape(24)", ".reshape(24)"),
        ("x[i]", "i"),
        ("y", "y"),
    ] {
        assert_eq!(strided("4x3x2", expression).unwrap_err().span().unwrap().text(expression), cause);
    }
    for (shape, expression) in [("224x224", "x"), ("3", "x.expand(999, 3)"), ("3", "x.expand(9999999999, 99999, 3)")] {
        assert_eq!(strided(shape, expression).unwrap_err().kind(), ErrorKind::Limit);
    }
    assert!(["", "0x3", "?x3", "2,2"].iter().all(|shape| Strided::parse_shape(shape).is_err()));
}

#[test]
fn no_chain_of_views_panics() {
    let steps = [
        "[0:0]",
        "[-1]",
        "[None]",
        "[..., ::-9223372036854775807]",
        ".T",
        ".flip(-1)",
        ".unfold(-1, 1, 2147483647)",
        ".expand(0, -1)",
        "[:, 5:]",
    ];
    for at in 0..steps.len().pow(3) {
        let [a, b, c] = [1, 9, 81].map(|place| steps[at / place % 9]);
        let Ok(view) = strided("2x3", &format!("x{a}{b}{c}")) else { continue };
        let drawn: usize = view.planes(Part::View).0.iter().map(|plane| plane.cells.len()).sum();
        assert_eq!(drawn, view.cells(Part::View).len(), "{}", view.remark());
    }
}

#[test]
fn the_steps_are_those_that_wrote_the_file() {
    for numbers in [[0, 0, 16, 10], [1, 1, 6, 4], [15, 9, 1, 1], [-5, 99, 99, 0]] {
        let encoding = Encoding::of(Crop::clamped(numbers)).unwrap();
        let Encoding { crop, trace, file, strings } = &encoding;
        let sections = encoding.sections();
        assert_eq!(file[sections[6].bytes.clone()], trace.bytes);
        assert_eq!([file[sections[4].bytes.start], file[sections[7].bytes.end - 1]], [0x2c, 0x3b]);
        assert_eq!(encoding.bytes(0..trace.codes.len()), sections[6].bytes);

        let codes = (0..encoding.steps()).flat_map(|step| &trace.codes[encoding.written(step)]);
        let spelt: Vec<u8> = codes.flat_map(|code| strings[usize::from(code.value)].clone()).collect();
        assert_eq!(spelt, Vec::from_iter((0..crop.width * crop.height).map(|at| image()[crop.offset(at)])));
        assert!((0..encoding.steps()).all(|step| encoding.sentence(step).ends_with('.')));
    }
}

#[test]
fn each_step_is_told() {
    let encoding = Encoding::of(Crop::between((3, 3), (2, 2))).unwrap();
    assert_eq!(encoding.sentence(1), "Byte 35 is a 1. “11” is new: write code 1 for “1”, and add it as code 6.");
    assert_eq!(
        encoding.sentence(2),
        "Row 1 starts one stride on, at 34 + 16 = 50, with a 1. “11” is code 6 already, so read on."
    );
    assert_eq!((encoding.matched(2), encoding.known(0), encoding.known(2)), (1..3, 6, 7));
}
