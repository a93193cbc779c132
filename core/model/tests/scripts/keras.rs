use crate::*;

#[test]
fn same_padding_depends_on_the_input_and_causal_goes_before() {
    let conv = |settings| {
        run(&format!("Conv1D(1, 3, {settings}, use_bias=False)"), [counting("1x4x1"), floats("3x1x1", &[1])])
    };
    assert_eq!(conv("2, 'same'"), "1x2x1: 6 7");
    assert_eq!(conv("padding='SAME'"), "1x4x1: 3 6 9 7");
    assert_eq!(conv("padding='causal'"), "1x4x1: 1 3 6 9");
    invalid("Conv2D(1, 3, padding='causal')", "1x4x4x1", "'valid', 'same'", "'causal'");
    invalid("Conv2D(1, 3, padding=1)", "1x4x4x1", "ZeroPadding", "1");
}

#[test]
fn refuses_what_keras_refuses() {
    invalid(
        "Conv2D(1, 3, 2, dilation_rate=2)",
        "1x9x9x1",
        "stride of 2 together with a dilation of 2",
        "dilation_rate",
    );
    invalid("Conv2D(4, 3, groups=2)", "1x9x9x3", "3 input channels cannot be split into 2", "groups");
    invalid("Conv2D(4, 3)", "9x9x3", "takes 4 axes", "Conv2D");
    invalid("Conv2D(4, (3, 3, 3))", "1x9x9x3", "expected 2 numbers", "(3, 3, 3)");
    invalid("Conv2D(4, 3, activation='ReLU')", "1x9x9x3", "did you mean 'relu'?", "'ReLU'");
    invalid("ZeroPadding2D(((0, -1), 1))", "1x9x9x3", "at least 0", "((0, -1), 1)");
    invalid("Cropping1D((2, 2))", "1x4x1", "leaves nothing", "Cropping1D");
    invalid("Conv2D(4, 3, stride=2)", "1x9x9x3", "did you mean `strides`?", "stride=2");
}

#[test]
fn transposed_sizes() {
    let size = |settings| shape(&format!("layers.Conv1DTranspose(1, {settings})"), "1x2x1");
    assert_eq!([size("1, 3"), size("3, 2"), size("5, 2, 'same'")], ["1x6x1", "1x5x1", "1x4x1"]);
    assert_eq!([size("3, 2, 'same', 0"), size("3, 2, 'valid', 1")], ["1x3x1", "1x6x1"]);
    invalid("Conv1DTranspose(1, 2, 2, 'same', output_padding=0)", "1x2x1", "even kernel", "output_padding");
    invalid("Conv1DTranspose(1, 3, 2, output_padding=2)", "1x2x1", "less than the stride", "output_padding");
}

#[test]
fn weights_come_in_keras_order_and_layout() {
    let weights = |layer| {
        let program = program(layer, "1x8x8x3");
        let show = |it: &stridelab_model::program::Operand| Shown(program.shape(it.value).unwrap()).to_string();
        program.operands[1..].iter().map(show).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(weights("Conv2DTranspose(5, (2, 4))"), "2x4x5x3 5");
    assert_eq!(weights("DepthwiseConv2D(3, depth_multiplier=2)"), "3x3x3x2 6");
    assert_eq!(weights("SeparableConv2D(5, 3, depth_multiplier=2)"), "3x3x3x2 1x1x6x5 5");
    assert_eq!(weights("BatchNormalization(scale=False)"), "3 3 3");
}

#[test]
fn averages_leave_padding_out_and_channels_can_come_first() {
    assert_eq!(run("AveragePooling1D(3, 1, 'same')", [counting("1x4x1")]), "1x4x1: 1.5 2 3 3.5");
    assert_eq!(shape("MaxPool2D(data_format='channels_first')", "1x3x8x9"), "1x3x4x4");
    assert_eq!(run("layers.Flatten('channels_first')", [counting("1x2x2")]), "1x4: 1 3 2 4");
}

#[test]
fn merges_line_the_batches_up() {
    assert_eq!(run("layers.Multiply()([x, gate])", [counting("2x2x1"), floats("2x1", &[1, 10])]), "2x2x1: 1 2 30 40");
    assert_eq!(shape("layers.concatenate([a, b])", "1x4x2 1x4x3"), "1x4x5");
}

#[test]
fn a_model_states_its_input_in_several_ways() {
    for source in [
        "Sequential([Input((8, 8, 3)), Conv2D(4, 3)])",
        "model.add(Conv2D(4, 3, input_shape=(8, 8, 3)))",
        "model = models.Sequential([layers.Conv2D(4, 3)])\nmodel.build((None, 8, 8, 3))\nmodel.summary()",
        "image = keras.Input(shape=(8, 8, 3))\nmodel = keras.Model(image, layers.Conv2D(4, 3)(image))",
    ] {
        assert_eq!((shape(source, ""), shape(source, "2x8x8x3")), ("?x6x6x4".into(), "2x6x6x4".into()), "{source}");
    }
    invalid("Sequential([Input((8, 8, 3)), Conv2D(4, 3)])(x)", "1x9x9x3", "takes ?x8x8x3", "Input");
}

#[test]
fn training_lines_are_passed_over() {
    let source = "
import numpy as np
from tensorflow import keras
(images, labels), _ = keras.datasets.cifar10.load_data()
images = np.expand_dims(images / 255.0, -1)
model = keras.Sequential([keras.layers.Dense(2, activation=keras.layers.LeakyReLU(), input_dim=5)])
model.compile(keras.optimizers.Adam(), loss='mse')
history = model.fit(images, labels, epochs=3)
print(history.history['loss'], model.predict(images))";
    assert_eq!((layers(source, ""), shape(source, "")), ("Dense LeakyReLU".into(), "?x2".into()));
}

#[test]
fn a_functional_model_can_be_called_again_with_the_same_weights() {
    let source = "
inner = keras.Input((1,))
scale = keras.Model(inner, layers.Dense(1, use_bias=False)(inner))
outer = keras.Input((1,))
model = keras.Model(outer, scale(scale(outer)))";
    assert_eq!((layers(source, ""), operands(source, "")), ("Dense Dense".into(), "outer Dense.kernel".into()));
    assert_eq!(run(source, [counting("2x1"), floats("1x1", &[3])]), "2x1: 9 18");
}

#[test]
fn a_subclass_is_built_on_its_first_call() {
    let source = "
class Halve(layers.Layer):
    def build(self, input_shape):
        self.dense = layers.Dense(input_shape[-1] // 2)
    def call(self, inputs, training=False):
        return tf.nn.relu(self.dense(inputs))";
    assert_eq!((shape(source, "3x8"), explain(source, "3x8").framework.id()), ("3x4".into(), "keras"));
}
