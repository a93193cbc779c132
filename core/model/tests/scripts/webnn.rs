use crate::*;

#[test]
fn options_are_checked_like_arguments() {
    let conv = "builder.conv2d(input, filter, {padding: [1, 0, 0, 2], strides: [1, 2], inputLayout: 'nhwc', filterLayout: 'ohwi'})";
    assert_eq!(shape(conv, "1x5x5x2 4x3x3x2"), "1x4x3x4");
    invalid("builder.conv2d(x, w, {stride: [2, 2]})", "1x1x5x5 1x1x3x3", "did you mean `strides`?", "stride:");
    invalid("builder.conv2d(x, w, {padding: [1, 1]})", "1x1x5x5 1x1x3x3", "expected 4 numbers", "[1, 1]");
    invalid("builder.conv2d(x, w, {strides: 2})", "1x1x5x5 1x1x3x3", "expected a list", "2");
}

#[test]
fn rounding_up_keeps_the_last_window() {
    let pool = |options| {
        format!("builder.maxPool2d(x, {{windowDimensions: [2, 2], strides: [2, 2], padding: [1, 1, 1, 1], {options}}})")
    };
    assert_eq!(shape(&pool("outputShapeRounding: 'ceil'"), "1x1x5x5"), "1x1x4x4");
    assert_eq!(shape(&pool("outputSizes: [3, 3]"), "1x1x5x5"), "1x1x3x3");
    invalid(&pool("outputSizes: [5, 5]"), "1x1x5x5", "3x3 rounded down, or 4x4 rounded up", "outputSizes");
    assert_eq!(run("builder.l2Pool2d(x)", [floats("1x1x1x2", &[3, 4])]), "1x1x1x1: 5");
}

#[test]
fn output_sizes_choose_the_output_padding() {
    let conv = |sizes| format!("builder.convTranspose2d(x, w, {{strides: [2, 2], outputSizes: {sizes}}})");
    assert_eq!(shape(&conv("[7, 8]"), "1x1x3x3 1x2x3x3"), "1x2x7x8");
    invalid(&conv("[7, 9]"), "1x1x3x3 1x2x3x3", "from 7 to 8 outputs, not 9", "outputSizes");
}

#[test]
fn slices_and_pads_stay_inside() {
    assert_eq!(run("builder.slice(x, [1], [3], {strides: [2]})", [counting("5")]), "2: 2 4");
    invalid("builder.slice(x, [3], [3])", "5", "3 cells from 3 do not fit in 5", "builder.slice");
    assert_eq!(run("builder.pad(x, [1], [2], {mode: 'reflection'})", [counting("3")]), "6: 2 1 2 3 2 1");
}

#[test]
fn a_whole_script() {
    let source = "
'use strict';
const context = await navigator.ml.createContext({deviceType: 'gpu'});
const builder = new MLGraphBuilder(context);
/* One step
   down. */
const weights = (shape) => builder.constant({dataType: 'float32', shape}, new Float32Array(64).fill(0.5));
let x = builder.input('image', {dataType: 'float32', shape: [1, 2, 16, 16]})
function down(channels) {
  const options = {padding: [1, 1, 1, 1], strides: [2, 2]};
  x = builder.relu(builder.conv2d(x, weights([channels, x.shape[1], 3, 3]), {...options, bias: weights([channels])}));
}
for (let i = 0; i < 2; i++) down(8 / 2 * (i + 1)); // 4, then 8
for (const axes of [[2, 3]]) { x = builder.reduceMean(x, {axes}); }
const graph = await builder.build({output: x});
console.log(`built ${x.shape}`);";
    assert_eq!((layers(source, ""), shape(source, "")), ("conv2d relu conv2d relu reduceMean".into(), "1x8".into()));
    assert_eq!(explain(source, "").framework.id(), "webnn");
}
