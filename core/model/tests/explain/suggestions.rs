//! Code without shapes gets an input that fits.

use stridelab_model::{read, suggest_shapes};

use super::shape;

#[test]
fn every_suggestion_fits() {
    for source in [
        "F.conv2d(x, w, b, stride=2, groups=2)",
        "F.conv_transpose1d(x, w, stride=3)",
        "nn.Conv3d(2, 4, 11, dilation=2)",
        "nn.Sequential(nn.ReflectionPad2d(3), nn.ReLU(), nn.Conv2d(3, 8, 7))",
        "layers.DepthwiseConv2D(3)",
        "nn.PixelShuffle(3)",
        "x[::-2, None, ..., 1]",
        "tf.nn.conv2d(x, w, strides=2, padding='SAME')",
        "F.max_unpool2d(x, indices, 2)",
        "nn.Linear(12, 3)",
    ] {
        let program = read(source, &suggest_shapes(source, &[]).unwrap()).unwrap_or_else(|it| panic!("{source}: {it}"));
        assert!(program.shape(program.results[0]).unwrap().iter().all(|&extent| extent > Some(0)), "{source}");
    }
}

#[test]
fn a_dense_layer_decides_the_size() {
    let model = |features| format!("nn.Sequential(nn.Conv2d(3, 4, 5), nn.Flatten(), nn.Linear({features}, 2))");
    assert_eq!(suggest_shapes(&model(4 * 28 * 28), &[]), Some(vec![shape(&[1, 3, 32, 32])]));
    assert_eq!(suggest_shapes(&model(4 * 71 * 71), &[]), Some(vec![shape(&[1, 3, 75, 75])]));
}

#[test]
fn what_is_given_is_kept() {
    assert_eq!(suggest_shapes("nn.Conv2d(1, 1, 3)", &[shape(&[1, 1, 9, 9])]), None);
    let suggested = suggest_shapes("F.conv2d(x, w)", &[shape(&[2, 5, 9, 9])]);
    assert_eq!(suggested, Some(vec![shape(&[2, 5, 9, 9]), shape(&[1, 5, 3, 3])]));
}

#[test]
fn a_laborious_script_is_not_read_over_and_over() {
    let model = "nn.Sequential(nn.Conv2d(3, 4, 5), nn.Flatten(), nn.Linear(4 * 71 * 71, 2))";
    let source = format!("n = 0\nfor i in range(20000):\n    n += i\n{model}");
    assert_eq!(suggest_shapes(&source, &[]), Some(vec![shape(&[1, 3, 32, 32])]));
}
