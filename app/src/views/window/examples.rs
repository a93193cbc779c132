//! The menu of examples.

use leptos::prelude::*;
use stridelab_core::scene::Options;

use super::lent::Lent;
use crate::controls::{Choice, Select};
use crate::state::{Binding, Change, State};

/// A title, a source and its shapes.
type Example = (&'static str, &'static str, &'static str);

/// Examples under one heading, and the options that they are drawn with.
struct Group {
    title: &'static str,
    options: &'static [(&'static str, &'static str)],
    examples: &'static [Example],
}

const CLASSIC: &[(&str, &str)] = &[("view", "tilted"), ("cells", "plain")];

/// The last two groups have the sizes of the 15 animations that go with Dumoulin and Visin's "A guide to convolution
/// arithmetic for deep learning".
#[rustfmt::skip]
const GROUPS: &[Group] = &[
    Group { title: "Well-known layers", options: &[], examples: &[
        ("Keras “same” at stride 2", r#"layers.Conv2D(1, 3, strides=2, padding="same")"#, "1x8x8x1"),
        ("ResNet stem", "nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False)", "1x3x224x224"),
        ("WaveNet causal convolution", r#"layers.Conv1D(1, 2, dilation_rate=4, padding="causal")"#, "1x12x1"),
        ("DCGAN upsampling", "nn.ConvTranspose2d(128, 64, 4, stride=2, padding=1, bias=False)", "1x128x4x4"),
        ("Why output_padding exists", "nn.ConvTranspose2d(1, 1, 3, stride=2, padding=1, output_padding=1)", "1x1x3x3"),
        ("Reflected padding", r#"nn.Conv2d(1, 1, 3, padding=1, padding_mode="reflect")"#, "1x1x5x5"),
        ("3-D convolution", "nn.Conv3d(1, 1, 2)", "1x1x3x4x4"),
    ] },
    Group { title: "Channels", options: &[("view", "channels")], examples: &[
        ("MobileNet depthwise", "nn.Conv2d(4, 4, 3, padding=1, groups=4, bias=False)", "1x4x5x5"),
        ("Grouped convolution", "nn.Conv2d(4, 6, 3, groups=2)", "1x4x5x5"),
        ("Pointwise, 1 × 1", "nn.Conv2d(4, 2, 1)", "1x4x4x4"),
    ] },
    Group { title: "Pooling", options: &[], examples: &[
        ("Max pooling", "nn.MaxPool2d(2)", "1x1x6x6"),
        ("Ceil-mode pooling", "nn.MaxPool2d(3, stride=2, ceil_mode=True)", "1x1x6x6"),
        ("Average pooling with padding", "nn.AvgPool2d(3, stride=2, padding=1)", "1x1x5x5"),
        ("Adaptive pooling", "nn.AdaptiveAvgPool2d(3)", "1x1x7x7"),
    ] },
    Group { title: "Coverage", options: &[("cells", "coverage")], examples: &[
        ("Checkerboard artefacts", "nn.ConvTranspose2d(1, 1, 3, stride=2)", "1x1x4x4"),
        ("Input that is never read", "nn.Conv2d(1, 1, 2, stride=3)", "1x1x7x7"),
    ] },
    Group { title: "The classic animations", options: CLASSIC, examples: &[
        ("No padding, no strides", "nn.Conv2d(1, 1, 3)", "1x1x4x4"),
        ("Arbitrary padding, no strides", "nn.Conv2d(1, 1, 4, padding=2)", "1x1x5x5"),
        ("Half padding, no strides", "nn.Conv2d(1, 1, 3, padding=1)", "1x1x5x5"),
        ("Full padding, no strides", "nn.Conv2d(1, 1, 3, padding=2)", "1x1x5x5"),
        ("No padding, strides", "nn.Conv2d(1, 1, 3, stride=2)", "1x1x5x5"),
        ("Padding, strides", "nn.Conv2d(1, 1, 3, stride=2, padding=1)", "1x1x5x5"),
        ("Padding, strides (odd)", "nn.Conv2d(1, 1, 3, stride=2, padding=1)", "1x1x6x6"),
        ("Dilation", "nn.Conv2d(1, 1, 3, dilation=2)", "1x1x7x7"),
    ] },
    Group { title: "The classics, transposed", options: &[CLASSIC[0], CLASSIC[1], ("way", "zeros")], examples: &[
        ("Transposed: no padding, no strides", "nn.ConvTranspose2d(1, 1, 3)", "1x1x2x2"),
        ("Transposed: arbitrary padding", "nn.ConvTranspose2d(1, 1, 4, padding=2)", "1x1x6x6"),
        ("Transposed: half padding", "nn.ConvTranspose2d(1, 1, 3, padding=1)", "1x1x5x5"),
        ("Transposed: full padding", "nn.ConvTranspose2d(1, 1, 3, padding=2)", "1x1x7x7"),
        ("Transposed: no padding, strides", "nn.ConvTranspose2d(1, 1, 3, stride=2)", "1x1x2x2"),
        ("Transposed: padding, strides", "nn.ConvTranspose2d(1, 1, 3, stride=2, padding=1)", "1x1x3x3"),
        ("Transposed: padding, strides (odd)", "nn.ConvTranspose2d(1, 1, 3, stride=2, padding=1, output_padding=1)", "1x1x3x3"),
    ] },
];

fn all() -> impl Iterator<Item = (&'static Group, &'static Example)> {
    GROUPS.iter().flat_map(|group| group.examples.iter().map(move |example| (group, example)))
}

fn open(state: State, title: &str) {
    let Some((group, &(_, source, shapes))) = all().find(|(_, example)| example.0 == title) else { return };
    state.update(Change::Step, &|address| {
        Options::KEYS.iter().chain(&["step"]).for_each(|key| address.remove(key));
        for (key, value) in [("source", source), ("shapes", shapes)].iter().chain(group.options) {
            address.set(key, value);
        }
    });
}

/// The menu. It names the example that was last chosen until the code is changed.
#[component]
pub fn Examples(state: State, lent: Lent) -> impl IntoView {
    let chosen = Binding::local("");
    let stands = move |&(title, source, shapes): &Example| {
        chosen.is(title) && state.source.is(source) && state.shapes.is(shapes)
    };
    let shown = move || if all().any(|(_, example)| stands(example)) { chosen.get() } else { String::new() };
    let bind = Binding::new(shown, move |title, _| {
        chosen.set(&title);
        open(state, &title);
        lent.mark();
    });
    let choices = all().map(|(group, &(title, ..))| Choice { group: group.title, ..Choice::new(title, title) });
    view! { <Select label="Examples" choices={choices.collect::<Vec<_>>()} bind /> }
}
