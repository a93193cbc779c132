use stridelab_base::ErrorKind::Unsupported;
use stridelab_model::program::Element;

use crate::*;

#[test]
fn same_has_two_sides_and_explicit_padding_may_crop() {
    let conv = |padding| {
        run(&format!("lax.conv_general_dilated(x, w, (1,), {padding})"), [counting("1x1x4"), floats("1x1x2", &[1])])
    };
    assert_eq!(conv("'SAME'"), "1x1x4: 3 5 7 4");
    assert_eq!(conv("'same_lower'"), "1x1x4: 1 3 5 7");
    assert_eq!(conv("[(-1, 1)]"), "1x1x3: 5 7 4");
    assert_eq!(conv("[(-2, -2)]"), "1x1x0:");
    invalid("lax.conv_general_dilated(x, w, (1,), [(-3, -2)])", "1x1x4 1x1x2", "negative padding cannot", "lax.");
    invalid("lax.conv_general_dilated(x, w, (1,), 'SAME', (2,))", "1x1x4 1x1x2", "lax.conv_transpose", "'SAME'");
}

#[test]
fn strides_follow_the_order_of_the_kernels_letters() {
    let source = "lax.conv_general_dilated(x, w, (1, 2), 'VALID', dimension_numbers=('NHWC', 'WHIO', 'CNHW'))";
    assert_eq!(shape(source, "1x8x6x3 1x1x3x5"), "5x1x4x6");
    let numbered = "dn = lax.ConvDimensionNumbers((0, 3, 1, 2), (3, 2, 0, 1), (0, 3, 1, 2))\n\
                    lax.conv_general_dilated(x, w, (1, 2), 'VALID', dimension_numbers=dn)";
    assert_eq!(shape(numbered, "1x8x6x3 1x1x3x5"), "1x8x3x5");
    invalid(&source.replace("NHWC", "NHHC"), "", "once each", "'NHHC'");
}

#[test]
fn batch_groups_meet_their_own_filters() {
    let source = "lax.conv_general_dilated(x, w, (1,), 'VALID', batch_group_count=2)";
    assert_eq!(run(source, [counting("2x1x1"), floats("2x1x1", &[10, 100])]), "1x2x1: 10 200");
}

#[test]
fn whole_numbers_keep_their_type_unless_another_is_preferred() {
    let operands = || [typed(Element::Int8, "1x1x1", &[100]), typed(Element::Int8, "1x1x1", &[2])];
    assert_eq!(run("lax.conv(x, w, (1,), 'VALID')", operands()), "1x1x1: -56");
    assert_eq!(run("lax.conv(x, w, (1,), 'VALID', preferred_element_type=jnp.int32)", operands()), "1x1x1: 200");
}

#[test]
fn a_transposed_convolution_does_not_flip_and_pads_the_dilated_input() {
    let conv = |rest| run(&format!("lax.conv_transpose(x, w, {rest})"), [floats("1x2x1", &[1, 10]), counting("3x1x1")]);
    assert_eq!(conv("(2,), 'VALID'"), "1x5x1: 3 2 31 20 10");
    assert_eq!(conv("(2,), 'VALID', transpose_kernel=True"), "1x5x1: 1 2 13 20 30");
    assert_eq!(conv("(2,), [(0, 0)]"), "1x1x1: 31");
    assert_eq!(conv("(2,), [(1, 0)], use_consistent_padding=True"), "1x4x1: 2 31 20 10");
    assert_eq!(shape("lax.conv_transpose(x, w, (3,), 'VALID')", "1x2x1 1x1x1"), "1x6x1");
}

#[test]
fn reduce_window_counts_its_initial_value_once() {
    let reduce = |rest| run(&format!("lax.reduce_window(x, {rest})"), [counting("3")]);
    assert_eq!(reduce("10.0, lax.add, (2,), (1,), [(1, 0)]"), "3: 11 13 15");
    assert_eq!(reduce("-jnp.inf, lax.max, (1,), (2,), [(1, 0)]"), "2: -inf 2");
    assert_eq!(reduce("jnp.inf, jnp.minimum, (2,)"), "2: 1 2");
    // "Same" is worked out before the input is dilated.
    assert_eq!(reduce("0.0, lax.add, (2,), (2,), 'SAME', (2,)"), "3: 1 2 3");
    invalid("lax.reduce_window(x, 0.0, lax.add, (2, 2), (1, 1), 'SAME')", "1x4x4x1", "expected 4", "(2, 2)");
    refused("lax.reduce_window(x, 0.0, lax.sub, (2,))", "4", Unsupported, "only a sum", "lax.sub");
}

#[test]
fn pad_crops_and_dilates_and_slice_does_not_clamp() {
    assert_eq!(run("lax.pad(x, 9.0, [(-1, 1, 1)])", [counting("3")]), "5: 9 2 9 3 9");
    assert_eq!(run("lax.slice(x, (1,), (5,), (2,))", [counting("5")]), "2: 2 4");
    assert_eq!(run("lax.dynamic_slice(x, (4,), (2,))", [counting("5")]), "2: 4 5");
    assert_eq!(run("lax.slice(x, (4,), (6,))", [counting("5")]), "2: 4 5");
    assert_eq!(explain("lax.slice(x, (4,), (6,))", "5").notes[0].kind, "moved-slice");
    invalid("lax.slice(x, (4,), (6,), (1,))", "5", "4:6 does not lie", "lax.slice");
    invalid("lax.slice(x, (1,), (9,))", "4", "1:9 does not lie in an axis of 4", "lax.slice");
    invalid("lax.slice(x, (0,), (4,), (-1,))", "4", "reverse the axis", "lax.slice");
}

#[test]
fn numpy_pads_any_distance_and_moves_axes() {
    assert_eq!(run("jnp.pad(x, (4, 0), mode='reflect')", [counting("3")]), "7: 1 2 3 2 1 2 3");
    assert_eq!(shape("np.pad(x, 1)", "2x3"), "4x5");
    invalid("jnp.pad(x, ((0, -1),))", "3", "`lax.pad` can crop", "(0, -1)");
    assert_eq!(shape("jnp.moveaxis(x, -1, 1)", "1x2x3x4"), "1x4x2x3");
    assert_eq!(shape("jnp.expand_dims(x, (0, -1))", "2x3"), "1x2x3x1");
    assert_eq!(run("jnp.repeat(x, 2)", [counting("2")]), "4: 1 1 2 2");
    assert_eq!(run("jnp.tile(x, 2)", [counting("2")]), "4: 1 2 1 2");
}

#[test]
fn defaults_are_jaxs_own() {
    assert_eq!(run("jax.nn.leaky_relu(x)", [floats("1", &[-100])]), "1: -1");
    assert_eq!(run("jax.nn.gelu(x) * 1000", [floats("1", &[1])]), "1: 841.192");
    refused("jax.image.resize(x, (2,), 'linear')", "4", Unsupported, "antialias=False", "jax.image");
}

#[test]
fn flax_pools_step_by_one_and_count_their_padding() {
    let pool = "import flax.linen as nn\nnn.avg_pool(x, (3,), padding='SAME')";
    assert_eq!(run(pool, [counting("1x4x1")]), "1x4x1: 1 2 3 2.333");
    let conv = "import flax.linen as nn\nnn.Conv(1, (2,), padding='CIRCULAR', use_bias=False)(x)";
    assert_eq!(run(conv, [counting("1x3x1"), floats("2x1x1", &[1])]), "1x3x1: 3 5 4");
    let explained =
        explain("import flax.linen as nn\nnn.Conv(features=8, kernel_size=(3, 3), strides=2)(x)", "1x9x9x3");
    assert_eq!((explained.output_shape, explained.layers[0].parameters), (shapes("1x5x5x8").pop(), Some(224.0)));
}
