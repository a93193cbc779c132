use stridelab_base::ErrorKind::Unsupported;

use crate::*;

const INPUT: &str = r#"node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
  attr { key: "shape" value { shape { dim { size: -1 } dim { size: 1 } dim { size: 3 } dim { size: 1 } } } } }"#;

const CONV: &str = r#"node { name: "conv" op: "Conv2D" input: "x" input: "w:0" input: "^x"
  attr { key: "T" value { type: DT_FLOAT } }
  attr { key: "padding" value { s: "VALID" } }
  attr { key: "strides" value { list { i: [1, 1, 1, 1] } } } }"#;

fn filter(elements: &str) -> String {
    let shape = "tensor_shape { dim { size: 1 } dim { size: 3 } dim { size: 1 } dim { size: 1 } }";
    format!(
        r#"node {{ name: "w" op: "Const" attr {{ key: "value" value {{ tensor {{ dtype: DT_FLOAT {shape} {elements} }} }} }} }}"#
    )
}

#[test]
fn nodes_may_come_in_any_order_and_constants_in_any_form() {
    let conv = |elements| run(&format!("{CONV}\n{INPUT}\n{}", filter(elements)), [counting("1x1x3x1")]);
    assert_eq!(conv(r#"tensor_content: "\000\000\200?\x00\x00 A\000\000\310B""#), "1x1x1x1: 321");
    assert_eq!(conv("float_val: 1 float_val: 10"), "1x1x1x1: 51");
    assert_eq!(conv("float_val: 2"), "1x1x1x1: 12");
    assert_eq!(conv(""), "1x1x1x1: 0");
    assert_eq!(shape(&format!("{INPUT}{CONV}{}", filter(r#"tensor_content: "<stripped 12 bytes>""#)), ""), "?x1x1x1");
}

#[test]
fn a_node_on_its_own_reads_operands() {
    assert_eq!(shape(CONV, "1x5x5x2 3x3x2x4"), "1x3x3x4");
    assert_eq!(shape("name: \"r\"\nop: \"Relu\"\ninput: \"a\"", "2x3"), "2x3");
}

#[test]
fn mistakes_are_pointed_at() {
    invalid(&CONV.replace("VALID", "FULL"), "", "'FULL' is not one of", "\"FULL\"");
    refused(&CONV.replace("Conv2D", "Conv2d"), "", Unsupported, "did you mean `Conv2D`?", "\"Conv2d\"");
    refused(&CONV.replace("w:0", "conv"), "", Unsupported, "a loop", "\"conv\"");
    invalid(&format!("{CONV}{CONV}"), "", "another node has this name", "\"conv\"");
}
