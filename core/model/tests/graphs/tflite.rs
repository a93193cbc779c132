use stridelab_model::program::{Element, Framework};

use crate::*;

const WINDOW: &str = r#"padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32"#;

#[test]
fn filters_have_their_outputs_first_unless_depthwise() {
    let conv = |op: &str, filter: &str, result: &str| {
        format!(
            "%0 = \"tfl.{op}\"(%x, %w, %none) {{{WINDOW}, fused_activation_function = \"RELU6\"}}
             : (tensor<1x1x1x2xf32>, tensor<{filter}xf32>, none) -> tensor<{result}xf32>"
        )
    };
    let x = || floats("1x1x1x2", &[1, -1]);
    assert_eq!(run(&conv("conv_2d", "2x1x1x2", "*"), [x(), floats("2x1x1x2", &[9, 1, 3, 1])]), "1x1x1x2: 6 2");
    assert_eq!(
        run(&conv("depthwise_conv_2d", "1x1x1x4", "*"), [x(), floats("1x1x1x4", &[1, 2, -3, 4])]),
        "1x1x1x4: 1 2 3 0"
    );
    assert_eq!(explain(&conv("conv_2d", "2x1x1x2", "*"), "").framework, Framework::TfLite);
    invalid(&conv("conv_2d", "2x1x1x2", "*").replace("RELU6", "GELU"), "", "'GELU' is not one of", "\"GELU\"");
}

#[test]
fn the_l2_pool_is_the_root_of_the_mean_square() {
    let pool = format!(
        "%0 = \"tfl.l2_pool_2d\"(%x) {{filter_height = 1 : i32, filter_width = 2 : i32, {WINDOW}}} : (tensor<1x1x2x1xf32>) -> tensor<*xf32>"
    );
    assert_eq!(run(&pool, [floats("1x1x2x1", &[1, 7])]), "1x1x2x1: 5 7");
}

#[test]
fn dilate_fills_between_cells() {
    let dilate = "%d = \"tfl.pseudo_const\"() {value = dense<3> : tensor<1xi32>} : () -> tensor<1xi32>
                  %0 = \"tfl.dilate\"(%x, %d, %v) : (tensor<2xf32>, tensor<1xi32>, tensor<f32>) -> tensor<4xf32>";
    assert_eq!(run(dilate, [counting("2"), floats("-", &[-1])]), "4: 1 -1 -1 2");
    invalid(&dilate.replace("4xf32", "6xf32"), "", "gives 4, but the text declares 6", "\"tfl.dilate\"");
}

#[test]
fn tensorflows_ops_are_found_under_their_tflite_names() {
    let reverse = "%a = arith.constant dense<0> : tensor<1xi32>
                   %0 = \"tfl.reverse_v2\"(%x, %a) : (tensor<2xf32>, tensor<1xi32>) -> tensor<2xf32>
                   %1 = tfl.sub %0, %x {fused_activation_function = \"RELU\"} : tensor<2xf32>";
    assert_eq!(run(reverse, [counting("2")]), "2: 1 0");
}

#[test]
fn a_quantised_convolution_pads_with_the_zero_point() {
    let (input, filter) = ("!quant.uniform<u8:f32, 0.5:100>", "!quant.uniform<i8<-127:127>:f32:0, {1.0, 4.0}>");
    let conv = format!(
        "%0 = \"tfl.conv_2d\"(%x, %w, %b) {{{WINDOW}}}
         : (tensor<1x1x2x1x{input}>, tensor<2x1x2x1x{filter}>, none) -> tensor<1x1x2x2x!quant.uniform<i8:f32, 0.25:-3>>"
    );
    let operands = [typed(Element::Uint8, "1x1x2x1", &[120, 102]), typed(Element::Int8, "2x1x2x1", &[1])];
    assert_eq!(run(&conv, operands), "1x1x2x2: 41 127 1 13");
    assert_eq!(explain(&conv, "").layers[0].parameters, Some(4.0));
}
