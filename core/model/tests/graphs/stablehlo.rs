use stridelab_base::ErrorKind::Unsupported;
use stridelab_model::program::Element;

use crate::*;

const TYPES: &str = ": (tensor<1x1x3xf32>, tensor<1x1x2xf32>) -> tensor<1x1x?xf32>";

fn pretty(window: &str) -> String {
    format!(
        "%0 = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {{{window}}} {TYPES}"
    )
}

fn region(op: &str, result: &str) -> String {
    format!(
        "{{ ^bb0(%a: tensor<f32>, %b: tensor<f32>): %r = {op} : (tensor<f32>, tensor<f32>) -> {result}\n stablehlo.return %r : {result} }}"
    )
}

#[test]
fn the_custom_and_generic_forms_agree() {
    let operands = || [counting("1x1x3"), floats("1x1x2", &[1, 10])];
    let generic = format!(
        "%0 = \"mhlo.convolution\"(%x, %w) {{dimension_numbers = #mhlo.conv<raw input_feature_dimension = 1,
           input_spatial_dimensions = [2], kernel_input_feature_dimension = 1, kernel_spatial_dimensions = [2],
           output_feature_dimension = 1, output_spatial_dimensions = [2]>, lhs_dilation = dense<2> : tensor<1xi64>,
           padding = dense<[[-1, 0]]> : tensor<1x2xi64>, window_reversal = array<i1: true>}} {TYPES}"
    );
    assert_eq!(run(&generic, operands()), "1x1x3: 2 20 3");
    assert_eq!(run(&pretty("lhs_dilate = [2], pad = [[-1, 0]], reverse = [true]"), operands()), "1x1x3: 2 20 3");
}

#[test]
fn a_convolution_is_held_to_the_specification() {
    invalid(&pretty("stride = [1, 1]"), "", "expected 1 numbers", "[1, 1]");
    invalid(&pretty("rhs_dilate = [0]"), "", "dilation must be at least 1", "stablehlo.convolution");
    invalid(&pretty("pad = [[1, 1, 1]]"), "", "a pair", "[1, 1, 1]");
    invalid(&pretty("").replace("[o, i, 0]", "[o, o, 0]"), "", "once each", "[o, o, 0]");
    assert_eq!(shape(&pretty("rhs_dilate = [5]"), ""), "1x1x0");
}

#[test]
fn the_declared_type_says_how_wide_the_sums_are() {
    let conv = |result| pretty("").replace("?xf32", result).replace("f32", "i8");
    let operands = || [typed(Element::Int8, "1x1x3", &[100]), typed(Element::Int8, "1x1x2", &[1])];
    assert_eq!(run(&conv("2xi32"), operands()), "1x1x2: 200 200");
    assert_eq!(run(&conv("2xi8"), operands()), "1x1x2: -56 -56");
}

#[test]
fn reduce_window_pads_with_its_initial_value() {
    let reduce = |op| {
        let attributes = "{window_dimensions = array<i64: 2>, padding = dense<[[1, 0]]> : tensor<1x2xi64>}";
        let body = region(op, "tensor<f32>");
        format!(
            "%0 = \"stablehlo.reduce_window\"(%x, %i) ({body}) {attributes} : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>"
        )
    };
    assert_eq!(run(&reduce("stablehlo.add %b, %a"), [counting("3"), floats("-", &[10])]), "3: 21 13 15");
    assert_eq!(run(&reduce("stablehlo.maximum %a, %b"), [counting("3"), floats("-", &[2])]), "3: 2 2 3");
    refused(&reduce("stablehlo.add %a, %a"), "", Unsupported, "only a sum", "\"stablehlo.reduce_window\"");
}

#[test]
fn the_comparison_decides_a_tie() {
    let scatter = |select| {
        let regions = [region(select, "tensor<i1>"), region("stablehlo.add %a, %b", "tensor<f32>")].join(", ");
        let source = format!(
            "%0 = \"stablehlo.select_and_scatter\"(%x, %s, %i) <{{window_dimensions = array<i64: 3>}}> ({regions})
             : (tensor<3xf32>, tensor<1xf32>, tensor<f32>) -> tensor<3xf32>"
        );
        run(&source, [floats("3", &[7, 0, 7]), floats("1", &[5]), floats("-", &[1])])
    };
    assert_eq!(scatter("stablehlo.compare GE, %a, %b, FLOAT"), "3: 6 1 1");
    assert_eq!(scatter("stablehlo.compare GT, %a, %b"), "3: 1 1 6");
    assert_eq!(scatter("stablehlo.compare GE, %b, %a"), "3: 1 6 1");
}

#[test]
fn slices_and_pads_have_custom_forms() {
    assert_eq!(run("%0 = stablehlo.slice %x [1:5:2] : (tensor<5xf32>) -> tensor<2xf32>", [counting("5")]), "2: 2 4");
    invalid(
        "%0 = stablehlo.slice %x [1:6] : (tensor<5xf32>) -> tensor<5xf32>",
        "",
        "1:6 does not lie",
        "stablehlo.slice",
    );
    let pad = "%0 = stablehlo.pad %x, %v, low = [1], high = [-1], interior = [1] : (tensor<2xf32>, tensor<f32>) -> tensor<3xf32>";
    assert_eq!(run(pad, [counting("2"), floats("-", &[9])]), "3: 9 1 9");
}

#[test]
fn a_lowered_head_has_no_layers_for_its_scalars() {
    let head = "%zero = stablehlo.constant dense<0.0> : tensor<f32>
      %0 = stablehlo.broadcast_in_dim %zero, dims = [] : (tensor<f32>) -> tensor<1x2x2xf32>
      %1 = stablehlo.maximum %x, %0 : tensor<1x2x2xf32>
      %2 = stablehlo.reduce(%1 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<1x2x2xf32>, tensor<f32>) -> tensor<1x2xf32>
      %3 = stablehlo.dot_general %2, %w, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<1x2xf32>, tensor<3x2xf32>) -> tensor<1x3xf32>
      %v, %i = chlo.top_k(%3, k = 1) : tensor<1x3xf32> -> (tensor<1x1xf32>, tensor<1x1xi32>)";
    assert_eq!(layers(head, ""), "maximum reduce dot_general top_k");
    assert_eq!(run(head, [floats("1x2x2", &[1, -5, 2, 4]), counting("3x2")]), "1x1: 39 | 1x1: 2");
}
