use stridelab_base::ErrorKind::{Syntax, Unsupported};
use stridelab_model::program::Element;

use crate::*;

#[test]
fn pads_list_every_start_and_then_every_end() {
    assert_eq!(shape("Y = Conv <pads = [1, 2, 0, 0]> (X, W)", "1x1x4x4 1x1x3x3"), "1x1x3x4");
    let conv =
        |rule| run(&format!("Y = Conv <auto_pad = \"{rule}\"> (X, W)"), [counting("1x1x4"), floats("1x1x2", &[1])]);
    assert_eq!((&*conv("SAME_UPPER"), &*conv("SAME_LOWER")), ("1x1x4: 3 5 7 4", "1x1x4: 1 3 5 7"));
    invalid("Y = Conv <auto_pad = \"VALID\", pads = [1, 1]> (X, W)", "1x1x4 1x1x2", "leave one out", "pads");
    invalid("Y = Conv <kernel_shape = [3]> (X, W)", "1x1x4 1x1x2", "given as 3, but it is 2", "Conv");
    invalid("Y = Conv <group = 1> (X, W)", "1x1x2 1x1x3", "a window of 3 does not fit 2", "Conv");
    invalid("Y = Conv <stride = [2]> (X, W)", "", "did you mean `strides`?", "stride");
}

#[test]
fn ceil_mode_drops_a_window_that_starts_in_the_padding_at_every_opset() {
    for opset in [10, 19, 22] {
        let model = format!(
            "<ir_version: 10, opset_import: [\"\" : {opset}]>
             g (float[N,1,5] X) => (float[N,1,?] Y) {{
                Y = MaxPool <ceil_mode: int = 1, kernel_shape: ints = [2], pads: ints = [1, 1], strides: ints = [2]> (X)
             }}"
        );
        assert_eq!(shape(&model, ""), "?x1x3");
    }
}

#[test]
fn pools_step_by_one_and_may_be_empty() {
    assert_eq!(run("Y = AveragePool <kernel_shape = [3], pads = [1, 1]> (X)", [counting("1x1x3")]), "1x1x3: 1.5 2 2.5");
    let counted = "Y = AveragePool <kernel_shape = [3], pads = [1, 1], count_include_pad = 1> (X)";
    assert_eq!(run(counted, [counting("1x1x3")]), "1x1x3: 1 2 1.667");
    assert_eq!(shape("Y = MaxPool <kernel_shape = [3]> (X)", "1x1x2"), "1x1x0");
    invalid("Y = MaxPool <kernel_shape = [4]> (X)", "1x1x2", "a window of 4 does not fit 2", "MaxPool");
    invalid("Y = MaxPool <kernel_shape = [2], pads = [2, 0]> (X)", "1x1x2", "not less than the window", "pads");
    assert_eq!(
        run("g (float[1,1,2,2] X) => (float[] Y) { Y = GlobalAveragePool (X) }", [counting("1x1x2x2")]),
        "1x1x1x1: 2.5"
    );
}

#[test]
fn same_padding_goes_negative_only_where_both_implementations_agree() {
    let pool = "Y = MaxPool <auto_pad = \"SAME_UPPER\", kernel_shape = [1], strides = [3]> (X)";
    assert_eq!(run(pool, [counting("1x1x6")]), "1x1x2: 2 5");
    assert!(explain(pool, "1x1x6").notes.iter().any(|note| note.kind == "implementation-padding"));
    assert_eq!(run(pool, [counting("1x1x5")]), "1x1x2: 1 4");
    let dilated = "Y = MaxPool <auto_pad = \"SAME_UPPER\", kernel_shape = [3], dilations = [2]> (X)";
    assert_eq!(shape(dilated, "1x1x6"), "1x1x6");
}

#[test]
fn indices_count_over_the_whole_tensor_and_unpooling_takes_them() {
    let x = || [floats("1x2x2x2", &[0, 7, 0, 0])];
    assert_eq!(run("Y, I = MaxPool <kernel_shape = [2, 2]> (X)", x()), "1x2x1x1: 7 7 | 1x2x1x1: 1 5");
    assert_eq!(
        run("Y, I = MaxPool <kernel_shape = [2, 2], storage_order = 1> (X)", x()),
        "1x2x1x1: 7 7 | 1x2x1x1: 2 6"
    );
    let both = "Y, I = MaxPool <kernel_shape = [2, 2]> (X)\nZ = MaxUnpool <kernel_shape = [2, 2]> (Y, I)";
    assert_eq!(run(both, x()), "1x2x2x2: 0 7 0 0 0 7 0 0");
}

#[test]
fn a_stated_output_shape_crops_the_odd_cell_in_front_unless_same_upper() {
    let conv = |rest| {
        run(
            &format!("Y = ConvTranspose <strides = [2], {rest}> (X, W)"),
            [floats("1x1x2", &[1, 10]), counting("1x1x3")],
        )
    };
    assert_eq!(conv("output_shape = [4]"), "1x1x4: 2 13 20 30");
    assert_eq!(conv("output_shape = [4], auto_pad = \"SAME_UPPER\""), "1x1x4: 1 2 13 20");
    assert_eq!(conv("output_shape = [1, 1, 6]"), "1x1x6: 1 2 13 20 30 0");
    invalid("Y = ConvTranspose <output_padding = [1]> (X, W)", "1x1x2 1x1x3", "from 0 to 0", "output_padding");
}

#[test]
fn padding_is_the_zero_point() {
    let operands = [
        typed(Element::Uint8, "1x1x2", &[130, 200]),
        typed(Element::Int8, "2x1x2", &[3]),
        typed(Element::Uint8, "-", &[128]),
        typed(Element::Int8, "2", &[1, 2]),
    ];
    assert_eq!(run("Y = ConvInteger <pads = [1, 0]> (X, W, xz, wz)", operands), "1x2x2: 4 148 2 74");
    let round_trip = "g (float[3] x) => (float[3] y) <float s = {2}, int8 z = {120}> {
        q = QuantizeLinear (x, s, z)  y = DequantizeLinear (q, s, z) }";
    assert_eq!(run(round_trip, [floats("3", &[3, 5, 99])]), "3: 4 4 14");
}

#[test]
fn pad_crops_before_it_mirrors() {
    let pad = |pads: &str, mode: &str| format!("Y = Pad <pads = [{pads}], mode = \"{mode}\"> (X)");
    assert_eq!(run(&pad("-1, 3", "wrap"), [counting("3")]), "5: 2 3 2 3 2");
    invalid(&pad("-1, 2", "reflect"), "3", "2 cells cannot be reflected by 2", "[-1");
}

#[test]
fn a_setting_that_is_an_input_is_read_when_run_and_otherwise_declared() {
    let model =
        "g (float[4] x, int64[1] s) => (float[2] y) <int64[1] e = {9223372036854775807}> { y = Slice (x, s, e) }";
    assert_eq!(run(model, [counting("4"), typed(Element::Int32, "1", &[-2])]), "2: 3 4");
    assert_eq!(shape(model, ""), "2");
    refused(&model.replace("float[2]", "float[]"), "", Unsupported, "the values of `starts` decide", "s");
}

#[test]
fn shape_arithmetic_makes_no_layers() {
    let model = r#"main (float[batch,3,8,8] "in.1") => (float[batch,?] out) <float[4,3,3,3] w = ["location": "w.bin"]> {
        ["/c/Conv"] "/c/out" = Conv <strides: ints = [2, 2]> ("in.1", w)
        s = Shape ("/c/out")
        zero = Constant <value: tensor = int64 {0}> ()
        n = Gather (s, zero)
        axes = Constant <value_ints = [0]> ()
        first = Unsqueeze (n, axes)
        rest = Constant <value = int64[1] rest {-1}> ()
        sizes = Concat <axis = 0> (first, rest)
        out = Reshape ("/c/out", sizes)
    }"#;
    assert_eq!((&*shape(model, ""), &*layers(model, "")), ("?x36", "Conv Reshape"));
}

#[test]
fn softmax_before_opset_13_is_over_every_later_axis() {
    let model =
        |opset| format!("<opset_import: [\"\" : {opset}]> g (float[1,2,2] x) => (float[] y) {{ y = Softmax (x) }}");
    assert_eq!(run(&model(11), [floats("1x2x2", &[1])]), "1x2x2: 0.25 0.25 0.25 0.25");
    assert_eq!(run(&model(13), [floats("1x2x2", &[1])]), "1x2x2: 0.5 0.5 0.5 0.5");
}

#[test]
fn a_graph_is_held_to_its_names_and_types() {
    invalid("g (float[4] x) => (float[5] y) { y = Relu (x) }", "", "gives 4, but the text declares 5", "Relu");
    invalid(
        "g (float[4] x) => (int32[4] y) { y = Relu (x) }",
        "",
        "gives float32, but the text declares int32",
        "Relu",
    );
    invalid("g (float[4] x) => (float[4] y) { y = Relu (z) }", "", "`z` is not defined", "z");
    refused("g (float[4] x) => (float[4] y) { y = Rulu (x) }", "", Unsupported, "did you mean `Relu`?", "Rulu");
    refused("g (float[4] x) => (float[4] y) { y = Relu x }", "", Syntax, "expected `(`", "x");
}

#[test]
fn a_models_own_functions_are_called() {
    let model = "<opset_import: [\"\" : 18, \"local\" : 1]> g (float[2] x) => (float[2] y) { y = local.Twice (x) }
                 <domain: \"local\", opset_import: [\"\" : 18]> Twice (a) => (b) { b = Add (a, a) }";
    assert_eq!(run(model, [counting("2")]), "2: 2 4");
}
