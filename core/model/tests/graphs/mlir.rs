use stridelab_base::ErrorKind::{Limit, Syntax, Unsupported};
use stridelab_model::program::{Element, Framework};

use crate::*;

const POOL: &str =
    r#""tf.MaxPool"(%x) {T = f32, device = "", ksize = [1, 2, 2, 1], padding = "SAME", strides = [1, 2, 2, 1]}"#;

#[test]
fn the_arithmetic_and_the_declared_type_fill_each_other_in() {
    let pool = |types: &str| format!("%0 = {POOL} : {types}");
    assert_eq!(shape(&pool("(tensor<?x5x6x3xf32>) -> tensor<*xf32>"), ""), "?x3x3x3");
    assert_eq!(shape(&pool("(tensor<?x5x6x3xbf16>) -> tensor<8x?x?x?xbf16>"), ""), "8x3x3x3");
    assert_eq!(shape(&pool("(tensor<*xf32>) -> tensor<*xf32>"), "1x7x7x2"), "1x4x4x2");
    let wrong = pool("(tensor<1x5x6x3xf32>) -> tensor<1x2x3x3xf32>");
    invalid(&wrong, "", "gives 1x3x3x3, but the text declares 1x2x3x3", "\"tf.MaxPool\"");
    invalid(&pool("(tensor<1x2x2x1xf32>, tensor<f32>) -> tensor<*xf32>"), "", "1 operands, but types for 2", "(tensor");
}

#[test]
fn islands_and_control_tokens_are_seen_through() {
    let graph = format!(
        "%r = tf_executor.graph {{
           %a, %first = tf_executor.island wraps {POOL} : (tensor<1x2x2x1xf32>) -> tensor<1x1x1x1xf32> loc(#loc1)
           %b:2 = tf_executor.island(%first) {{
             %0 = \"tf.Neg\"(%a) : (tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
             tf_executor.yield %0 : tensor<1x1x1x1xf32>
           }}
           tf_executor.fetch %b#0, %a, %b#1 : tensor<1x1x1x1xf32>, tensor<1x1x1x1xf32>, !tf_executor.control
         }}
         #loc1 = loc(\"model.py\":3:1)"
    );
    assert_eq!(run(&graph, [counting("1x2x2x1")]), "1x1x1x1: -4 | 1x1x1x1: 4");
    assert_eq!(explain(&graph, "").framework, Framework::TfMlir);
}

#[test]
fn constants_are_decimal_hexadecimal_splat_or_elided() {
    let add = |data: &str| {
        format!("%c = stablehlo.constant {data} : tensor<2xf32>\n%0 = stablehlo.add %x, %c : tensor<2xf32>")
    };
    assert_eq!(run(&add("dense<[1.5e1, 0xFF800000]>"), [counting("2")]), "2: 16 -inf");
    assert_eq!(run(&add("dense<\"0x0000803F00002041\">"), [counting("2")]), "2: 2 12");
    assert_eq!(run(&add("dense<-1.0>"), [counting("2")]), "2: 0 1");
    assert_eq!(shape(&add("dense_resource<__elided__>"), ""), "2");
    assert!(stridelab_model::run(&add("dense_resource<__elided__>"), vec![counting("2")]).is_err());
    invalid(&add("dense<[1.0]>"), "", "shape 2 cannot hold 1", "dense<[1.0]>");
}

#[test]
fn where_a_setting_is_not_in_the_text_the_declared_type_stands() {
    let transpose = r#"%1 = "tf.Transpose"(%x, %perm) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>"#;
    assert_eq!(shape(transpose, ""), "3x2");
    assert_eq!(run(transpose, [counting("2x3"), typed(Element::Int32, "2", &[1, 0])]), "3x2: 1 4 2 5 3 6");
    refused(&transpose.replace("3x2x", "*x"), "", Unsupported, "paste its constant", "%perm");
    let transposed = r#"%0 = "tf.Conv2DBackpropInput"(%sizes, %w, %x) {padding = "SAME", strides = [1, 2, 2, 1]}
                        : (tensor<4xi32>, tensor<3x3x1x2xf32>, tensor<1x4x4x2xf32>) -> tensor<1x8x7x1xf32>"#;
    assert!(explain(transposed, "").layers[0].padding.is_some());
    assert_eq!(shape(&transposed.replace("8x7", "3x3"), ""), "1x3x3x1");
    let shown = format!("%perm = arith.constant dense<[0, 1]> : tensor<2xi32>\n{transpose}");
    invalid(&shown, "", "gives 2x3, but the text declares 3x2", "\"tf.Transpose\"");
}

#[test]
fn functions_call_each_other() {
    let module = "module @m attributes {mhlo.num_replicas = 1 : i32} {
      func.func private @twice(%a: tensor<2xf32>) -> tensor<2xf32> {
        %0 = stablehlo.add %a, %a : tensor<2xf32>
        return %0 : tensor<2xf32>
      }
      func.func public @main(%arg0: tensor<2xf32> {jax.arg_info = \"x\"}) -> (tensor<2xf32> {jax.result_info = \"\"}) {
        %0 = call @twice(%arg0) : (tensor<2xf32>) -> tensor<2xf32>
        %1 = func.call @twice(%0) : (tensor<2xf32>) -> tensor<2xf32>
        return %1 : tensor<2xf32>
      }
    }";
    assert_eq!(run(module, [counting("2")]), "2: 4 8");
    refused(
        &module.replace("call @twice(%0)", "call @other(%0)"),
        "",
        Unsupported,
        "`other` is not in the text",
        "func.call",
    );
    refused(&module.replace("call @twice(%arg0)", "call @main(%arg0)"), "", Limit, "64 deep", "call");
}

#[test]
fn a_function_is_held_to_its_results_unless_it_is_cut_off() {
    let start = "func.func @f(%x: tensor<2xf32>) -> tensor<5xf32> {\n %0 = stablehlo.abs %x : tensor<2xf32>\n";
    assert_eq!(shape(start, ""), "2");
    invalid(&format!("{start} return %0 : tensor<2xf32> }}"), "", "gives 2, but the text declares 5", "stablehlo.abs");
    invalid(&format!("{start} return %0, %0 }}"), "", "declares 1 results, but gives 2", "tensor<5xf32>");
}

#[test]
fn a_module_may_be_all_in_the_generic_form() {
    let module = r#""builtin.module"() ({
      "func.func"() <{function_type = (tensor<2xf32>) -> tensor<2xf32>, sym_name = "main"}> ({
      ^bb0(%arg0: tensor<2xf32>):
        %0 = "stablehlo.reverse"(%arg0) <{dimensions = array<i64: 0>}> : (tensor<2xf32>) -> tensor<2xf32>
        "func.return"(%0) : (tensor<2xf32>) -> ()
      }) : () -> ()
    }) : () -> ()"#;
    assert_eq!(run(module, [counting("2")]), "2: 2 1");
}

#[test]
fn filecheck_lines_are_code_only_when_nothing_else_is() {
    let checks = r#"// CHECK-LABEL: func @padded(
// CHECK-SAME: %[[IN:[a-z0-9]*]]: tensor<2xf32>
// CHECK-NOT: tf.Conv2D
// CHECK-DAG: %[[P:.*]] = "tf.Const"() <{value = dense<{{\[\[}}1, 2]]> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
// CHECK: [[OUT:%.+]] = "tf.Pad"(%{{.*}}, %[[P]])
// CHECK-SAME: (tensor<2xf32>, tensor<1x2xi32>) -> tensor<5xf32>
// CHECK: return [[OUT]]
"#;
    assert_eq!(run(checks, [counting("2")]), "5: 0 1 2 0 0");
    invalid(&checks.replace("5xf32", "6xf32"), "", "gives 5", "\"tf.Pad\"(%{{.*}}");
    assert_eq!(layers(&format!("{checks}%0 = \"tf.Relu\"(%x) : (tensor<9xf32>) -> tensor<9xf32>"), ""), "Relu");
    let vague = explain("// CHECK: \"tf.Relu\"({{.*}}) {{.*}} : (tensor<9xf32>) -> tensor<9xf32>", "");
    assert_eq!(vague.notes.iter().map(|note| note.kind).collect::<Vec<_>>(), ["wildcard"]);
}

#[test]
fn a_function_that_implements_unpooling_is_that_op() {
    let function = r#"func.func private @f(tensor<1x1x2x1xf32>, tensor<1x1x2x1xi32>) -> tensor<1x2x4x1xf32> attributes
      {tf._implements = #tf_type.func<@"addons:MaxUnpooling2D", {padding = "SAME", pool_size = [2, 2], strides = [2, 2]}>}"#;
    assert_eq!(
        run(function, [counting("1x1x2x1"), typed(Element::Int32, "1x1x2x1", &[5, 2])]),
        "1x2x4x1: 0 0 2 0 0 1 0 0"
    );
    invalid(&function.replace("strides = [2, 2]", "strides = [2]"), "", "expected 2", "[2]");
}

#[test]
fn what_is_not_understood_is_refused_where_it_stands() {
    refused(
        "%0 = \"tf.Rulu\"(%x) : (tensor<2xf32>) -> tensor<2xf32>",
        "",
        Unsupported,
        "did you mean `Relu`?",
        "\"tf.Rulu\"",
    );
    refused("%0 = tosa.abs %x : tensor<2xf32>", "", Unsupported, "stablehlo, mhlo, tf and tfl", "tosa.abs");
    invalid(&format!("%0 = {}", POOL.replace("strides", "stride")), "", "did you mean `strides`?", "stride =");
    refused("%0 = stablehlo.abs %x : tensor<2x3>", "", Syntax, "`x` and an element type", ">");
}
