use stridelab_base::ErrorKind::Limit;

use crate::*;

#[test]
fn nesting_is_bounded_in_every_grammar() {
    let openings = [
        ("%0 = \"tf.Relu\"(%x) {a = ", "["),
        ("%0 = ", "\"a.b\"() ({"),
        ("%0 = stablehlo.abs %x : ", "tensor<!tf_type.resource<"),
        ("Y = Relu <a = > ", "["),
        ("node {", "a {"),
    ];
    for (start, opening) in openings {
        let (start, end) = start.split_once("> ").map_or((start, ""), |(start, _)| (start, ">"));
        let closing = if opening.ends_with('<') { ">>".repeat(5000) } else { String::new() };
        let source = format!("{start}{}{closing}{end}", opening.repeat(5000));
        assert_eq!(stridelab_model::read(&source, &[]).unwrap_err().kind(), Limit, "{start}");
    }
}

#[test]
fn calls_that_double_at_each_level_are_stopped() {
    let function = |level| {
        let call = format!("call @f{}() : () -> ()", level + 1);
        format!("func.func @f{level}() {{\n func.{call}\n func.{call}\n return\n}}\n")
    };
    let module: String = (0..40).map(function).collect();
    let error = stridelab_model::read(&(module + "func.func @f40() { return }"), &[]).unwrap_err();
    assert_eq!(error.kind(), Limit);
}

#[test]
fn huge_extents_cost_nothing() {
    let source = "%c = stablehlo.constant dense<1.0> : tensor<1000000x1000000xf32>
                  %0 = stablehlo.add %c, %x : tensor<1000000x1000000xf32>";
    assert_eq!(shape(source, ""), "1000000x1000000");
}

#[test]
fn a_rank_that_is_assumed_later_need_not_fit_an_earlier_op() {
    assert_eq!(shape("tf.raw_ops.ResizeBilinear(images=a - b, size=[9, 7])", "2x6x4x4x1"), "?x9x7x?");
}
