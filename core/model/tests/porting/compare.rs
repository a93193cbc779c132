use stridelab_model::compare::{Comparison, Outputs, PAIRS, Side, compare, shapes_like};
use stridelab_model::edit::hasty_port;
use stridelab_model::program::Framework;
use stridelab_model::read;
use stridelab_model::translate::translate;

use crate::random::{Random, close, result};
use crate::shapes;

fn compared(left: (&str, &str), right: (&str, &str)) -> Comparison {
    compare(Side { source: left.0, shapes: &shapes(left.1) }, Side { source: right.0, shapes: &shapes(right.1) })
        .unwrap()
}

fn kinds(left: (&str, &str), right: (&str, &str)) -> Vec<&'static str> {
    compared(left, right).differences.iter().map(|note| note.kind).collect()
}

#[test]
fn the_verdict_agrees_with_running_both() {
    let (mut random, mut verdicts) = (Random(2), [0; 2]);
    for _ in 0..250 {
        let layers = random.layers(2);
        let [left, right] = [0, 1].map(|side| Side { source: &layers[side].source, shapes: &layers[side].shapes });
        // One set of data can hide a difference between maxima.
        let (same, ran) = (compare(left, right).unwrap().same, close(&result(&layers[0]), &result(&layers[1])));
        assert!(same == ran || (ran && left.source.to_lowercase().contains("max")), "{layers:?}");
        verdicts[usize::from(same)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count >= 4), "{verdicts:?}");
}

#[test]
fn a_layer_equals_its_translations() {
    let mut random = Random(3);
    for _ in 0..25 {
        let layer = random.layers(1).remove(0);
        for target in [Framework::Onnx, Framework::StableHlo, Framework::TfLite] {
            let code = translate(&layer.source, target, &layer.shapes).unwrap().code;
            match compare(Side { source: &layer.source, shapes: &layer.shapes }, Side { source: &code, shapes: &[] }) {
                Ok(comparison) => assert!(comparison.same, "{layer:?}\n{code}\n{comparison:?}"),
                Err(error) => assert!(error.message().contains("no layer"), "{code}\n{error}"),
            }
        }
    }
}

#[test]
fn each_cause_is_named_at_any_size() {
    let keras = "layers.Conv2D(1, 3, strides=2, padding='same')";
    let torch = "nn.Conv2d(1, 1, 3, stride=2, padding=1)";
    assert_eq!(kinds((keras, "1x800000x800000x1"), (torch, "1x1x800000x800000")), ["padding-side"]);
    assert!(compared((keras, "1x799999x799999x1"), (torch, "1x1x799999x799999")).same);
    assert_eq!(
        kinds(("nn.MaxPool2d(2, ceil_mode=True)", "1x1x5x5"), ("layers.MaxPooling2D(2)", "1x5x5x1")),
        ["dropped-window", "shape"]
    );
    assert_eq!(
        kinds(("nn.AvgPool2d(3, 1, 1)", "1x1x4x4"), ("layers.AveragePooling2D(3, 1, 'same')", "1x4x4x1")),
        ["divisor"]
    );
    let stamped = ("F.conv_transpose1d(x, w, stride=2)", "1x1x4,1x1x3");
    assert_eq!(kinds(stamped, ("lax.conv_transpose(x, w, (2,), 'VALID')", "1x4x1,3x1x1")), ["flipped-kernel"]);
    let argmax = ("tf.nn.max_pool_with_argmax(x, 2, 2, 'VALID')", "1x4x4x2");
    assert_eq!(kinds(("F.max_pool2d(x, 2, return_indices=True)", "1x2x4x4"), argmax), ["index-base"]);
    assert_eq!(kinds((torch, "1x1x8x8"), (torch, "1x1x9x9"))[0], "shape");
}

#[test]
fn equal_rewrites_come_out_equal() {
    let conv = ("F.conv2d(x, w, padding=1)", "1x2x5x4,3x2x3x3");
    let round = "tf.transpose(tf.nn.conv2d(tf.transpose(x, (0, 2, 3, 1)), w, 1, 'SAME'), (0, 3, 1, 2))";
    assert!(compared(conv, (round, "1x2x5x4,3x3x2x3")).same);
    assert!(compared(conv, ("F.conv2d(F.pad(x, (1, 1, 1, 1)), w)", conv.1)).same);
    assert!(compared(("torch.cat([x[1:3], x[3:6]])", "8x2"), ("x[1:6]", "8x2")).same);
    assert!(!compared(("torch.cat([x[3:6], x[1:3]])", "8x2"), ("x[1:6]", "8x2")).same);
    assert!(!compared(("F.max_pool2d(x, 2)", "1x1x4x4"), ("F.max_pool2d(x.transpose(2, 3), 2)", "1x1x4x4")).same);
}

#[test]
fn the_matching_line_matches() {
    let left = ("layers.Conv2D(1, 3, strides=2, padding='same')", "1x8x8x1");
    let matching = compared(left, ("nn.Conv2d(1, 1, 3, stride=2, padding=1)", "1x1x8x8")).matching.unwrap();
    assert!(compared(left, (&matching, "1x1x8x8")).same, "{matching}");
}

#[test]
fn each_built_in_pair_has_its_verdict() {
    let verdicts = ["padding-side", "dropped-window", "divisor", "flipped-kernel", "", "", "", ""];
    for (pair, verdict) in PAIRS.iter().zip(verdicts) {
        // The photograph is cut down, since tests are not optimised. The browser test runs it whole.
        let small = pair.sides.map(|side| side.1.replace("224", "12"));
        let [left, right] = [0, 1].map(|side| (pair.sides[side].0, small[side].as_str()));
        let comparison = compared(left, right);
        assert_eq!(comparison.differences.first().map_or("", |note| note.kind), verdict, "{}", pair.title);

        let programs = [left, right].map(|side| read(side.0, &shapes(side.1)).unwrap());
        let excerpt = Outputs::of(&programs[0], &programs[1], 1e9).unwrap().excerpt(8);
        assert_eq!(excerpt.rows.concat().concat().iter().any(|cell| cell.differs), !comparison.same, "{}", pair.title);
        if let Some(matching) = comparison.matching {
            let like = shapes_like(&programs[0], &matching).unwrap();
            assert!(Comparison::of(&programs[0], &read(&matching, &like).unwrap()).unwrap().same, "{matching}");
        }
    }
}

#[test]
fn a_hasty_port_has_the_usual_mistake() {
    let keras = read("layers.Conv2D(1, 3, strides=2, padding='same')", &shapes("1x6x6x1")).unwrap();
    let port = hasty_port(&keras).unwrap();
    assert_eq!(port, "nn.Conv2d(1, 1, 3, stride=2, padding=1)");
    assert_eq!(shapes_like(&keras, &port), Some(shapes("1x1x6x6")));
}

#[test]
fn weights_after_a_flatten_are_lined_up() {
    let keras = "keras.Sequential([layers.Conv2D(3, 3, activation='relu'), layers.MaxPooling2D(2), layers.Flatten(), \
        layers.Dropout(0.5), layers.Dense(5, activation='relu'), layers.Dense(2)])";
    let torch = "nn.Sequential(nn.Conv2d(2, 3, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Dropout(), \
        nn.Linear(18, 5), nn.ReLU(), nn.Linear(5, 2))";
    let same = |keras: &str, torch: &str| compared((keras, "2x6x8x2"), (torch, "2x2x6x8")).same;
    assert!(same(keras, torch));
    assert!(!same(keras, &torch.replace("Max", "Avg")));
    assert!(same(
        &keras.replace("Dropout(0.5)", "BatchNormalization()"),
        &torch.replace("Dropout()", "BatchNorm1d(18, eps=0.001)")
    ));
    assert!(same("layers.Dense(2)(layers.Flatten()(x))", "nn.Linear(96, 2)(x.flatten(1))"));

    let moved = |by: &str| format!("nn.Linear(24, 2)(F.max_pool2d(x, 2){by}.flatten(1))");
    let pooled = "layers.Dense(2)(layers.Flatten()(layers.MaxPooling2D(2)(x)))";
    assert!(same(pooled, &moved("")) && same(pooled, &moved(".permute(0, 2, 3, 1)")));
    assert!(!same(pooled, &moved(".transpose(2, 3)")));
    assert!(!compared((&moved(""), "2x2x6x8"), (&moved(".permute(0, 2, 3, 1)"), "2x2x6x8")).same);
}
