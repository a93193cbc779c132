//! The general paths of `run` against the tuned ones, and its refusals.

use stridelab_base::ErrorKind;
use stridelab_model::program::Element;
use stridelab_model::{Array, run};

fn scrambled(shape: &[usize]) -> Array {
    Array::from_fn(Element::Float32, shape, &mut |at| (at * 7919 % 61) as f64 - 30.0).unwrap()
}

fn assert_same(left: &str, right: &str, shapes: &[&[usize]]) {
    let results = |source| run(source, shapes.iter().map(|shape| scrambled(shape)).collect()).unwrap();
    assert_eq!(results(left), results(right), "{left}");
}

#[test]
fn pooling_window_by_window_agrees_with_the_kernels() {
    let window = "(1, 2, 3, 1), (1, 2, 1, 1), 'SAME', window_dilation=(1, 1, 2, 1))";
    let (least, most) = (
        format!("lax.reduce_window(x, jnp.inf, lax.min, {window}"),
        format!("-lax.reduce_window(-x, -jnp.inf, lax.max, {window}"),
    );
    assert_same(&least, &most, &[&[2, 5, 6, 3]]);
    let sum =
        |input: &str, sizes: &str| format!("lax.reduce_window({input}, 0.0, lax.add, {sizes}, (1, 1, 1, 1), 'VALID')");
    assert_same(&sum("x", "(2, 2, 2, 2)"), &sum(&sum("x", "(2, 1, 1, 2)"), "(1, 2, 2, 1)"), &[&[3, 4, 3, 4]]);
}

#[test]
fn rearrangements_undo_each_other() {
    assert_same("F.pixel_shuffle(F.pixel_unshuffle(x, 2), 2)", "x[:]", &[&[2, 3, 4, 6]]);
    assert_same("F.pad(x, (2, 1, 0, 3), mode='reflect')[:, :, :-3, 2:-1]", "x[:]", &[&[1, 2, 4, 4]]);
    assert_same("torch.cat([x[:, :1], x[:, 1:]], 1)", "x[:]", &[&[2, 3, 2]]);
    assert_same("F.avg_pool2d(F.interpolate(x, scale_factor=2), 2)", "x[:]", &[&[1, 2, 3, 3]]);
}

#[test]
fn a_convolution_is_a_dense_layer_over_patches() {
    let patches = "F.linear(F.unfold(x, 3, padding=1, stride=2).transpose(1, 2), w.flatten(1)).transpose(1, 2)";
    assert_same(patches, "F.conv2d(x, w, padding=1, stride=2).flatten(2)", &[&[2, 3, 5, 6], &[4, 3, 3, 3]]);
}

#[test]
fn missing_operands_are_named() {
    let error = run("nn.Conv2d(1, 1, 3)", vec![scrambled(&[1, 1, 4, 4])]).unwrap_err();
    assert!(error.message().contains("3 operands") && error.message().contains("bias"), "{error}");
}

#[test]
fn too_much_is_refused_before_any_work() {
    let error = run("F.pad(x, (30000, 30000, 30000, 30000))", vec![scrambled(&[1, 1, 2, 2])]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
}
