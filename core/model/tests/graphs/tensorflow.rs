use stridelab_base::ErrorKind::Unsupported;
use stridelab_model::program::{Element, Framework};

use crate::*;

#[test]
fn same_puts_the_odd_cell_after() {
    let row = || [counting("1x4x1"), floats("3x1x1", &[1])];
    assert_eq!(run("tf.nn.conv1d(x, w, 2, 'SAME')", row()), "1x2x1: 6 7");
    let explained = explain("tf.nn.conv2d(x, w, 2, 'SAME')", "1x8x7x3 3x3x3x4");
    assert_eq!(explained.framework, Framework::TensorFlow);
    assert_eq!(explained.layers[0].padding, Some(vec![(Some(0), Some(1)), (Some(1), Some(1))]));
}

#[test]
fn strides_are_one_number_or_a_list_of_any_of_three_lengths() {
    for strides in ["2", "[2]", "(2, 2)", "[1, 2, 2, 1]"] {
        assert_eq!(shape(&format!("tf.nn.conv2d(x, w, {strides}, 'VALID')"), "1x9x7x2 3x3x2x5"), "1x4x3x5");
    }
    assert_eq!(shape("tf.nn.max_pool(x, 2, [1, 1, 2, 3], 'SAME', 'NCHW')", "1x3x8x8"), "1x3x4x3");
    invalid("tf.nn.conv2d(x, w, [1, 2, 2], 'SAME')", "", "1, 2 or 4", "[1, 2, 2]");
    invalid("tf.nn.conv2d(x, w, [2, 1, 1, 1], 'SAME')", "", "1 on the batch", "[2, 1");
    invalid("tf.raw_ops.Conv2D(input=x, filter=w, strides=[2, 2], padding='SAME')", "", "expected 4", "[2, 2]");
}

#[test]
fn padding_is_a_word_in_capitals_or_a_pair_for_every_axis() {
    assert_eq!(shape("tf.nn.conv2d(x, w, 1, [[0, 0], [2, 0], [0, 1], [0, 0]])", "1x4x4x1 3x3x1x1"), "1x4x3x1");
    invalid("tf.nn.conv2d(x, w, 1, 'same')", "", "'SAME'", "'same'");
    invalid("tf.nn.conv2d(x, w, 1, [[1, 1], [1, 1]])", "", "4 pairs", "[[1");
    invalid("tf.nn.conv2d(x, w, 1, [[0, 0], [-1, 0], [0, 0], [0, 0]])", "", "negative", "[[0");
    invalid(
        "tf.nn.max_pool2d(x, 2, 1, [[0, 0], [2, 0], [0, 0], [0, 0]])",
        "",
        "2 is not less than the window of 2",
        "[[",
    );
}

#[test]
fn a_window_that_falls_short_by_two_strides_is_refused_and_by_less_is_empty() {
    assert_eq!(shape("tf.nn.max_pool1d(x, 3, 1, 'VALID')", "1x2x1"), "1x0x1");
    assert_eq!(shape("tf.nn.max_pool1d(x, 5, 2, 'VALID')", "1x2x1"), "1x0x1");
    invalid("tf.nn.max_pool1d(x, 4, 1, 'VALID')", "1x2x1", "a window of 4 does not fit 2 padded cells", "tf.nn");
}

#[test]
fn groups_follow_from_the_filter() {
    assert_eq!(
        run("tf.nn.conv1d(x, w, 1, 'VALID')", [counting("1x1x2"), floats("1x1x2", &[10, 100])]),
        "1x1x2: 10 200"
    );
    invalid("tf.nn.conv2d(x, w, 1, 'SAME')", "1x4x4x3 1x1x2x2", "2 channels must divide the image's 3", "tf.nn");
}

#[test]
fn depthwise_outputs_run_channel_by_channel() {
    let source = "tf.nn.depthwise_conv2d(x, w, [1, 1, 1, 1], 'VALID')";
    assert_eq!(run(source, [floats("1x1x1x2", &[1, 10]), counting("1x1x2x2")]), "1x1x1x4: 1 2 30 40");
    assert_eq!(shape("tf.nn.separable_conv2d(x, d, p, [1, 2, 2, 1], 'SAME')", "1x8x8x3 3x3x3x2 1x1x6x5"), "1x4x4x5");
    invalid("tf.nn.convolution(x, w, 2, dilations=2)", "", "both a stride and", "tf.nn");
    refused(
        "tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], 'SAME', dilations=[2, 2])",
        "",
        Unsupported,
        "both a stride and",
        "tf.nn",
    );
}

#[test]
fn a_transposed_convolution_takes_any_size_that_maps_back() {
    let operands = || [floats("1x2x1", &[1, 10]), counting("3x1x1")];
    assert_eq!(run("tf.nn.conv1d_transpose(x, w, [1, 5, 1], 2, 'VALID')", operands()), "1x5x1: 1 2 13 20 30");
    assert_eq!(run("tf.nn.conv1d_transpose(x, w, [1, 6, 1], 2, 'VALID')", operands()), "1x6x1: 1 2 13 20 30 0");
    assert_eq!(run("tf.nn.conv1d_transpose(x, w, [1, 4, 1], 2)", operands()), "1x4x1: 1 2 13 20");
    assert_eq!(run("tf.nn.conv1d_transpose(x, w, [1, 3, 1], 2)", operands()), "1x3x1: 2 13 20");
    let source = "tf.nn.conv1d_transpose(x, w, [1, 7, 1], 2, 'VALID')";
    invalid(source, "1x2x1 3x1x1", "takes 7 cells to 3, but the input has 2; 5 would fit", "[1, 7, 1]");
}

#[test]
fn an_average_leaves_out_its_padding_and_needs_floats() {
    assert_eq!(run("tf.nn.avg_pool1d(x, 3, 1, 'SAME')", [counting("1x4x1")]), "1x4x1: 1.5 2 3 3.5");
    let whole = vec![typed(Element::Int32, "1x4x1", &[1])];
    assert!(stridelab_model::run("tf.nn.avg_pool1d(x, 3, 1, 'SAME')", whole).unwrap_err().message().contains("int32"));
}

#[test]
fn argmax_counts_over_height_width_and_channels() {
    let x = || [floats("2x1x2x2", &[0, 0, 7, 7])];
    assert_eq!(run("tf.nn.max_pool_with_argmax(x, [1, 2], 2, 'VALID')", x()), "2x1x1x2: 7 7 7 7 | 2x1x1x2: 2 3 2 3");
    let batched = "tf.nn.max_pool_with_argmax(x, [1, 2], 2, 'VALID', include_batch_in_index=True)[1]";
    assert_eq!(run(batched, x()), "2x1x1x2: 2 3 6 7");
}

#[test]
fn the_five_masks_spell_a_subscript() {
    let masked = "tf.strided_slice(x, [0, 0, 0, 1], [0, 0, 0, 2], [-2, 1, 1, 1], begin_mask=1, end_mask=1, \
                  new_axis_mask=2, ellipsis_mask=4, shrink_axis_mask=8)";
    assert_eq!(run(masked, [counting("3x2x2")]), "2x1x2: 10 12 2 4");
    invalid("tf.strided_slice(x, [0, 0], [1, 1], ellipsis_mask=3)", "2x2", "only one ellipsis", "ellipsis_mask");
    invalid("tf.strided_slice(x, [0], [1], [-1], shrink_axis_mask=1)", "2", "cannot step back", "[-1]");
    invalid("tf.strided_slice(x, [0], [1], [0])", "2", "cannot be 0", "[0]");
    let gradient = "tf.raw_ops.StridedSliceGrad(shape=[5], begin=[4], end=[0], strides=[-2], dy=dy)";
    assert_eq!(run(gradient, [counting("2")]), "5: 0 0 2 0 1");
    invalid(gradient, "3", "must have shape 2, not 3", "tf.raw_ops");
}

#[test]
fn pads_mirror_no_further_than_the_axis() {
    assert_eq!(run("tf.pad(x, [[2, 1]], 'reflect')", [counting("3")]), "6: 3 2 1 2 3 2");
    assert_eq!(run("tf.pad(x, tf.constant([[3, 0]]), 'SYMMETRIC')", [counting("3")]), "6: 3 2 1 1 2 3");
    assert_eq!(run("tf.pad(x, [[1, 0]], constant_values=9)", [counting("1")]), "2: 9 1");
    invalid("tf.pad(x, [[3, 0]], 'REFLECT')", "3", "at most 2 cells, not 3", "[[3");
}

#[test]
fn blocks_and_patches_run_row_column_channel() {
    assert_eq!(run("tf.nn.space_to_depth(x, 2)", [counting("1x2x2x2")]), "1x1x1x8: 1 2 3 4 5 6 7 8");
    invalid("tf.nn.space_to_depth(x, block_size=1)", "", "at least 2", "block_size");
    let patches = "tf.image.extract_patches(x, [1, 1, 2, 1], [1, 1, 1, 1], [1, 1, 1, 1], 'SAME')";
    assert_eq!(run(patches, [counting("1x1x2x2")]), "1x1x2x4: 1 2 3 4 3 4 0 0");
    assert_eq!(run("tf.space_to_batch(x, [2], [[1, 0]])", [counting("1x3x1")]), "2x2x1: 0 2 1 3");
    assert_eq!(run("tf.batch_to_space(x, [2], [[1, 0]])", [floats("2x2x1", &[0, 2, 1, 3])]), "1x3x1: 1 2 3");
}

#[test]
fn defaults_are_tensorflows_own() {
    assert_eq!(run("tf.nn.leaky_relu(x)", [floats("1", &[-10])]), "1: -2");
    assert_eq!(run("tf.argmax(x)", [floats("2x3", &[1, 5, 1, 2, 0, 2])]), "3: 1 0 1");
    assert_eq!(run("tf.image.resize(x, [1, 4])", [floats("1x2x1", &[0, 4])]), "1x4x1: 0 1 3 4");
    assert_eq!(
        run("tf.raw_ops.ResizeBilinear(images=x, size=[1, 4])", [floats("1x1x2x1", &[0, 4])]),
        "1x1x4x1: 0 2 4 4"
    );
    refused("tf.image.resize(x, [4, 4], 'lanczos3')", "1x2x2x1", Unsupported, "bilinear and nearest", "tf.image");
}

#[test]
fn a_script_keeps_an_open_batch() {
    let script = "import tensorflow as tf
x = tf.compat.v1.placeholder(tf.float32, [None, 28, 28, 1])
w = tf.Variable(tf.random.truncated_normal([5, 5, 1, 8], stddev=0.1))
y = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, w, 1, 'SAME'), tf.zeros([8])))
y = tf.nn.max_pool2d(y, 2, 2, 'VALID')
y = tf.reshape(y, [tf.shape(y)[0], -1])";
    assert_eq!(shape(script, ""), "?x1568");
    assert_eq!(layers(script, ""), "conv2d bias_add relu max_pool2d reshape");
}
