use stridelab_model::edit::{Change, Edited, Number, Operation, PaddingRule, Settings, apply, settings};
use stridelab_model::program::{Fill, Framework};
use stridelab_model::read;
use stridelab_model::translate::translate;

use crate::random::Random;
use crate::shapes;

fn start(source: &str, given: &str, layer: usize) -> Edited {
    Edited { source: source.into(), shapes: shapes(given), layer, remark: None }
}

fn changed(from: &Edited, change: Change) -> Edited {
    apply(&from.source, &from.shapes, from.layer, change)
        .unwrap_or_else(|error| panic!("{change:?} on {from:?}: {error}"))
}

fn shown(edited: &Edited) -> Settings {
    settings(&read(&edited.source, &edited.shapes).unwrap_or_else(|error| panic!("{edited:?}: {error}")), edited.layer)
        .unwrap()
}

fn all(number: Number, value: i64) -> Change {
    Change::Number(number, None, value)
}

fn any_change(random: &mut Random, rank: usize) -> Change {
    let axis = Some(random.between(0, rank as i64 - 1) as usize);
    let (on, small) = (random.between(0, 1) == 1, random.between(1, 3));
    match random.between(0, 15) {
        0 => Change::Operation(random.pick(&Operation::ALL)),
        1 => Change::Rank(small as usize),
        2 => Change::Padding(random.pick(&[PaddingRule::Valid, PaddingRule::Same, PaddingRule::Custom])),
        3 => Change::Fill(random.pick(&[Fill::Constant, Fill::Reflect])),
        4 => random.pick(&[Change::CeilMode(on), Change::CountPadding(on)]),
        5 => random.pick(&[Change::ChannelsIn(small), Change::ChannelsOut(small), Change::Groups(small)]),
        6 => Change::Number(Number::Input, axis, 5 + small),
        7..=10 => Change::Number(random.pick(&[Number::Before, Number::After, Number::OutputPadding]), axis, small - 1),
        _ => Change::Number(
            random.pick(&[Number::Kernel, Number::Stride, Number::Dilation, Number::Output]),
            axis,
            small,
        ),
    }
}

#[test]
fn after_any_change_the_settings_read_back_are_those_asked_for() {
    let (mut random, mut refused, mut made) = (Random(4), Vec::new(), 0);
    let starts =
        ["nn.Conv2d(2, 2, 3)", "nn.MaxPool2d(2)", "nn.AvgPool2d(2)", "nn.ConvTranspose2d(2, 2, 3, 2, bias=False)"];
    for (framework, source) in
        Framework::ALL.into_iter().flat_map(|it| starts.repeat(3).into_iter().map(move |source| (it, source)))
    {
        let native = translate(source, framework, &shapes("1x2x7x7")).unwrap().native;
        let like = stridelab_model::compare::shapes_like(&read(source, &shapes("1x2x7x7")).unwrap(), &native).unwrap();
        let mut edited = Edited { source: native, shapes: like, layer: 0, remark: None };
        let program = read(&edited.source, &edited.shapes).unwrap();
        edited.layer = (0..program.layers.len()).find(|&layer| settings(&program, layer).is_some()).unwrap();
        for _ in 0..8 {
            let before = shown(&edited);
            let change = any_change(&mut random, before.axes.len());
            let Ok(wanted) = before.changed(change) else { continue };
            let Ok(next) = apply(&edited.source, &edited.shapes, edited.layer, change) else {
                refused.push(format!("{change:?} on {edited:?}"));
                continue;
            };
            let got = shown(&next);
            let fixed = |it: &Settings| {
                let axes = it
                    .axes
                    .iter()
                    .map(|axis| [Number::Input, Number::Kernel, Number::Stride, Number::Dilation].map(|it| axis[it]));
                (it.operation, it.channels_in, it.channels_out, it.groups, axes.collect::<Vec<_>>())
            };
            assert_eq!(fixed(&got), fixed(&wanted), "{change:?} on {edited:?} gives {next:?}");
            assert!(got.axes == wanted.axes || next.remark.is_some(), "{change:?} on {edited:?} gives {next:?}");
            (edited, made) = (next, made + 1);
        }
    }
    assert!(made > 500 && refused.len() * 50 < made, "{made} made, and refused:\n{}", refused.join("\n"));
}

#[test]
fn only_the_layers_own_arguments_change() {
    let source = "self_conv = nn.Conv2d(3, 8,  3, bias=False)  # stem\ny = F.relu(self_conv(x))";
    let strided = changed(&start(source, "1x3x9x9", 0), all(Number::Stride, 2));
    assert_eq!(strided.source, source.replace("False)", "False, stride=2)"));
    assert_eq!(changed(&strided, all(Number::Stride, 1)).source, source);
}

#[test]
fn a_recipe_comes_and_goes() {
    let cases = [
        ("layers.Conv2D(1, 3, strides=2, padding=\"same\")", "1x6x6x1", Number::Dilation, 2, 1),
        ("nn.Conv2d(1, 1, 3, padding=1)  # keep", "1x1x6x6", Number::After, 2, 1),
        ("y = F.conv2d(x, w, padding=1)", "1x1x6x6,1x1x3x3", Number::After, 0, 1),
        ("y = layers.Conv2D(1, 3, name=\"a\")(x)", "1x6x6x1", Number::Before, 1, 0),
        ("F.conv_transpose2d(x, w, stride=2)", "1x1x3x3,1x1x3x3", Number::Before, 1, 0),
        ("tf.nn.avg_pool2d(x, 3, 1, \"VALID\")", "1x6x6x1", Number::Before, 1, 0),
    ];
    for (source, given, number, there, back) in cases {
        let recipe = changed(&start(source, given, 0), all(number, there));
        assert!(recipe.remark.as_ref().is_some_and(|remark| remark.contains("exact recipe")), "{recipe:?}");
        assert_eq!(shown(&recipe).axes[0][number], there);
        let plain = changed(&recipe, all(number, back));
        let sorted = |text: &str| {
            let mut words: Vec<String> = text.split([',', '(', ')', ' ']).map(str::to_owned).collect();
            words.sort();
            words
        };
        assert_eq!((sorted(&plain.source), plain.remark), (sorted(source), None), "from {}", recipe.source);
    }
}

#[test]
fn stated_shapes_and_declared_types_follow() {
    let script =
        changed(&start("x = torch.randn(1, 1, 8, 8)\ny = nn.Conv2d(1, 4, 3)(x)", "", 0), Change::ChannelsIn(2));
    assert_eq!(script.source, "x = torch.randn(1, 2, 8, 8)\ny = nn.Conv2d(2, 4, 3)(x)");

    let graph = "g (float[1,1,8,8] X) => (float[1,1,7,7] Y) {\n  # pool\n  P = MaxPool <kernel_shape = [2, 2]> (X)\n  Y = Relu (P)\n}";
    let strided = changed(&start(graph, "", 0), all(Number::Stride, 2));
    assert_eq!(strided.source, graph.replace("7,7", "4,4").replace("2]>", "2], strides = [2, 2]>"));
}

#[test]
fn a_layer_in_a_model_is_edited_where_it_stands() {
    let model = "nn.Sequential(\n    nn.Conv2d(1, 2, 3),\n    nn.ReLU(),\n    nn.MaxPool2d(2),\n)";
    let edited = changed(&start(model, "1x1x9x9", 2), Change::Operation(Operation::AveragePool));
    assert_eq!((edited.source.as_str(), edited.layer), (model.replace("Max", "Avg").as_str(), 2));
    assert!(apply(model, &edited.shapes, 2, all(Number::Input, 4)).is_err());
    assert!(apply(model, &edited.shapes, 2, all(Number::Kernel, 9)).unwrap_err().message().contains("does not fit"));
}

#[test]
fn a_call_that_is_written_afresh_keeps_the_users_other_keywords() {
    let (transposed, pool) =
        (Change::Operation(Operation::TransposedConvolution), Change::Operation(Operation::MaxPool));
    let keras = "layers.Conv2D(2, 3, data_format='channels_first', activation='relu', use_bias=False, \
        kernel_initializer='he_normal', name='stem')";
    for change in [transposed, all(Number::Before, 1)] {
        let edited = changed(&start(keras, "1x2x7x7", 0), change);
        assert!(keras.trim_end_matches(')').split(", ").skip(2).all(|it| edited.source.contains(it)), "{edited:?}");
        assert_eq!(edited.shapes, shapes("1x2x7x7"));
    }
    assert!(apply(keras, &shapes("1x2x7x7"), 0, pool).unwrap_err().message().contains("keep its activation"));
    let pooled = changed(&start(&keras.replace("activation='relu', ", ""), "1x2x7x7", 0), pool);
    assert!(pooled.source.ends_with("data_format='channels_first', name='stem')"), "{pooled:?}");
    assert_eq!(pooled.remark.unwrap(), "The new call leaves out kernel_initializer.");

    let nchw = start("tf.nn.conv2d(x, w, 1, 'VALID', data_format='NCHW')", "1x2x7x7,3x3x2x2", 0);
    let padded = changed(&nchw, all(Number::Before, 1));
    assert!(padded.source.contains("[[0, 0], [0, 0], [1, 0], [1, 0]], data_format='NCHW'"), "{padded:?}");

    let torch = changed(&start("nn.Conv2d(2, 2, 3, bias=False, device='cpu')", "1x2x7x7", 0), transposed);
    assert_eq!(torch.source, "nn.ConvTranspose2d(2, 2, 3, bias=False, device='cpu')");
}

#[test]
fn an_op_that_is_written_afresh_keeps_its_other_attributes() {
    let precision = "precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]";
    let hlo = format!(
        "%0 = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {{}} \
        {{batch_group_count = 1 : i64, feature_group_count = 1 : i64, {precision}}} \
        : (tensor<1x7x7x1xf32>, tensor<3x3x1x1xf32>) -> tensor<1x5x5x1xf32>"
    );
    let strided = changed(&start(&hlo, "", 0), all(Number::Stride, 2));
    assert!(strided.source.contains(precision) && strided.source.contains("stride = [2, 2]"), "{strided:?}");

    let lite = translate("nn.Conv2d(2, 2, 3)", Framework::TfLite, &shapes("1x2x7x7")).unwrap().native;
    let padded = changed(&start(&lite.replace("\"NONE\"", "\"RELU6\""), "", 0), all(Number::Before, 1));
    assert!(padded.source.contains("\"RELU6\"") && padded.source.contains("tfl.pad"), "{padded:?}");
}

#[test]
fn a_layer_that_moves_to_another_framework_takes_its_comments() {
    let source = "# The stem's pool\nlayers.MaxPooling2D(2, name='a#b')  # halves";
    let moved = changed(&start(source, "1x8x8x1", 0), Change::Operation(Operation::Unpool));
    assert!(moved.source.starts_with("# The stem's pool\n# halves\n"), "{moved:?}");
    assert!(moved.remark.unwrap().ends_with("written in PyTorch. The new call leaves out name."));
}

#[test]
fn a_printed_model_takes_uneven_padding() {
    let printed = "Sequential(\n  (0): Conv2d(1, 2, kernel_size=(3, 3), stride=(1, 1))\n  (1): ReLU()\n)";
    let padded = changed(&start(printed, "1x1x7x7", 0), all(Number::After, 1));
    assert_eq!([Number::Before, Number::After].map(|it| shown(&padded).axes[0][it]), [0, 1]);
    assert_eq!(changed(&padded, all(Number::After, 0)).source, printed);
}
