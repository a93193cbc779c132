use stridelab_base::ErrorKind;
use stridelab_model::program::Framework::{self, *};
use stridelab_model::translate::{Translation, translate};
use stridelab_model::{read, run};

use crate::random::{Layer, Random, close, operands, result};
use crate::shapes;

/// Reads the drop-in code back, with operands matched by name, and holds it to the source's numbers.
fn check_round_trip(layer: &Layer, target: Framework) {
    let translation = match translate(&layer.source, target, &layer.shapes) {
        Err(error) if error.message().contains("no convolution over three axes") && target == WebNn => return,
        other => other.unwrap_or_else(|error| panic!("{layer:?} to {target:?}: {error}")),
    };
    let Translation { code, operands: names, .. } = &translation;
    let data = operands(&read(&layer.source, &layer.shapes).unwrap());
    let words = code.split(|it: char| !it.is_alphanumeric() && it != '_');
    let mut order: Vec<usize> = Vec::new();
    for index in words.filter_map(|word| names.iter().position(|name| name == word)) {
        order.extend((!order.contains(&index)).then_some(index));
    }
    match run(code, order.iter().map(|&index| data[index].clone()).collect()) {
        Ok(results) => assert!(close(&result(layer), &results[0]), "{layer:?} gives other numbers as\n{code}"),
        // A layer that changes nothing comes out as `y = x`.
        Err(error) if error.message().contains("no layer") => assert!(close(&result(layer), &data[0]), "{code}"),
        Err(error) => panic!("{layer:?} as\n{code}\n{error}"),
    }
}

#[test]
fn random_layers_give_the_same_numbers_in_every_framework() {
    let mut random = Random(1);
    for _ in 0..100 {
        let layer = random.layers(1).remove(0);
        Framework::ALL.into_iter().for_each(|target| check_round_trip(&layer, target));
    }
}

#[test]
fn whole_models_give_the_same_numbers_in_every_framework() {
    let models = [
        (
            "nn.Sequential(nn.Conv2d(2, 4, 3, 2, 1), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(3, 2, 1), nn.Flatten(), nn.Linear(16, 3))",
            "1x2x8x8",
        ),
        (
            "keras.Sequential([layers.DepthwiseConv2D(3, padding='same', activation='relu6'), layers.GlobalAveragePooling2D(), layers.Dense(3)])",
            "2x5x5x2",
        ),
        ("F.pixel_shuffle(F.hardswish(F.conv2d(x, w, padding=1)) + x, 2)", "1x4x3x3,4x4x3x3"),
        ("F.mish(F.elu(F.leaky_relu(F.silu(F.softplus(x) - 1), 0.2)))", "2x3"),
    ];
    for (source, given) in models {
        let layer = Layer { source: source.into(), shapes: shapes(given) };
        Framework::ALL.into_iter().for_each(|target| check_round_trip(&layer, target));
    }
}

fn native(source: &str, given: &str, target: Framework) -> String {
    translate(source, target, &shapes(given)).unwrap().native
}

#[test]
fn one_native_call_is_written_where_there_is_one() {
    let cases = [
        ("nn.Conv2d(3, 8, 3, padding=1)", "", Keras, "keras.layers.Conv2D(8, 3, padding=\"same\")"),
        ("layers.Conv2D(8, 3, padding='same')", "", PyTorch, "nn.LazyConv2d(8, 3, padding=\"same\")"),
        ("layers.MaxPooling2D(2, padding='same')", "1x5x5x1", PyTorch, "nn.MaxPool2d(2, ceil_mode=True)"),
        ("nn.Conv2d(4, 8, 3, groups=4)", "", Keras, "keras.layers.DepthwiseConv2D(3, depth_multiplier=2)"),
        (
            "nn.ConvTranspose2d(1, 1, 4, 2, 1)",
            "",
            Keras,
            "keras.layers.Conv2DTranspose(1, 4, strides=2, padding=\"same\")",
        ),
        (
            "nn.Sequential(nn.ZeroPad2d((0, 1, 0, 1)), nn.Conv2d(1, 1, 3, 2))",
            "1x1x8x8",
            Keras,
            "keras.layers.Conv2D(1, 3, strides=2, padding=\"same\")",
        ),
    ];
    for (source, given, target, expected) in cases {
        assert_eq!(native(source, given, target), expected);
    }
}

#[test]
fn notes_give_the_conversion_and_the_size_that_the_code_holds_for() {
    let same = translate("layers.Conv2D(1, 3, strides=2, padding='same')", PyTorch, &shapes("1x8x8x1")).unwrap();
    assert_eq!(same.native, "nn.Sequential(\n    nn.ZeroPad2d((0, 1, 0, 1)),\n    nn.Conv2d(1, 1, 3, stride=2),\n)");
    assert!(same.notes.iter().any(|note| note.kind == "input-size"));
    assert!(same.notes.iter().any(|note| note.message.contains("w = np.transpose(w, (3, 2, 0, 1))")));

    let even = translate("nn.Conv2d(1, 1, 3, 2, 1)", Keras, &shapes("1x1x8x8")).unwrap();
    assert!(even.notes.iter().all(|note| note.kind != "input-size"));
    let flipped = translate("lax.conv_transpose(x, w, (2,), 'VALID')", PyTorch, &shapes("1x4x1,3x1x1")).unwrap();
    assert!(flipped.notes.iter().any(|note| note.message.starts_with("Flip the kernel")));
}

#[test]
fn what_has_no_exact_form_is_refused() {
    let refused = |source, given, target| translate(source, target, &shapes(given)).unwrap_err();
    assert_eq!(refused("nn.Conv3d(1, 1, 2)", "1x1x3x3x3", WebNn).kind(), ErrorKind::Unsupported);
    assert!(
        refused("layers.Conv2D(1, 3, strides=2, padding='same')", "", PyTorch).message().contains("give the shapes")
    );
}

#[test]
fn the_users_names_are_never_written() {
    let translation = translate("F.conv2d(secret, hidden)", Onnx, &shapes("1x1x3x3,1x1x2x2")).unwrap();
    assert_eq!(translation.operands, ["x", "w"]);
    assert!(!translation.code.contains("secret") && !translation.native.contains("hidden"));
}

#[test]
fn a_transposed_convolution_that_aborts_xla_is_cropped_afterwards() {
    let code = native("F.conv_transpose2d(x, w, stride=2, padding=(0, 1))", "1x1x3x3,1x1x5x2", Jax);
    assert!(code.contains("\"VALID\"") && code.contains("(-1, -1, 0)"), "{code}");
}
