//! The output's size, worked with the user's own numbers.

use stridelab_base::window::{Axis, Rounding, Window, div_ceil};
use stridelab_model::program::{Op, Pool, Spread};

use crate::Scene;
use crate::subject::track::Track;
use crate::theme::Role;

/// The working for one or more axes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula {
    /// The axes that it holds for: "height, width".
    pub label: String,
    /// Its text, in the colours of the picture.
    pub parts: Vec<(String, Role)>,
}

/// A template in which each letter stands for the next of `numbers`, in its role's colour.
fn fill(template: &str, numbers: &[i64], unknown: bool) -> Vec<(String, Role)> {
    let (mut parts, mut numbers) = (Vec::<(String, Role)>::new(), numbers.iter());
    for character in template.chars() {
        let role = match character {
            'I' => Role::Input,
            'K' => Role::Kernel,
            'S' => Role::Stride,
            'D' => Role::Dilation,
            'P' => Role::Muted,
            'O' => Role::Output,
            _ => {
                match parts.last_mut() {
                    Some((text, Role::Ink)) => text.push(character),
                    _ => parts.push((character.into(), Role::Ink)),
                }
                continue;
            }
        };
        let text = match numbers.next().copied().unwrap_or_default() {
            _ if unknown && matches!(role, Role::Input | Role::Output) => "?".into(),
            number @ ..0 => format!("(−{})", -number),
            number => number.to_string(),
        };
        parts.push((text, role));
    }
    parts
}

/// The window's span, as a template and its numbers.
fn span(taps: i64, dilation: i64) -> (&'static str, Vec<i64>) {
    if dilation == 1 { ("K", vec![taps]) } else { ("(D × (K − 1) + 1)", vec![dilation, taps]) }
}

fn sliding(track: &Track, axis: &Axis, rounding: Rounding) -> (String, Vec<i64>) {
    let (edge, (span, kernel)) = (track.pad.0, span(axis.taps(), axis.dilation()));
    let plain = axis.input_dilation() == 1 && edge.interior == 0;
    let (input, mut numbers) = match plain {
        true => ("I", vec![track.cells, axis.before() + edge.before, axis.after() + edge.after]),
        false => ("(I − 1) × S + 1", vec![axis.input(), axis.input_dilation(), axis.before(), axis.after()]),
    };
    let [open, close] = if rounding == Rounding::Floor { ['⌊', '⌋'] } else { ['⌈', '⌉'] };
    let rounded_up = div_ceil(axis.padded() - axis.span(), axis.stride()) + 1;
    let end = match axis.output() {
        0 => " leaves no room: O",
        output if rounding == Rounding::CeilInside && output < rounded_up => " − 1 dropped = O",
        _ => " = O",
    };
    numbers.extend(kernel.into_iter().chain([axis.stride(), axis.output()]));
    (format!("{open}({input} + P + P − {span}) / S{close} + 1{end}"), numbers)
}

fn stamping(window: &Window, inputs: i64, before: i64, extra: i64, outputs: i64) -> (String, Vec<i64>) {
    let (span, kernel) = span(window.taps, window.dilation);
    let after = window.stamped(inputs) - before - outputs + extra;
    let (after, extra) = if after < 0 { (0, extra - after) } else { (after, extra) };
    let numbers = [inputs, window.stride].into_iter().chain(kernel).chain([before, after, extra, outputs]);
    (format!("(I − 1) × S + {span} − P − P + P = O"), numbers.collect())
}

impl Scene {
    /// The working for each spatial axis. Neighbours with the same numbers share one.
    pub fn formula(&self) -> Vec<Formula> {
        let (subject, mut formulas) = (&self.subject, Vec::<Formula>::new());
        let tracks = subject.own_tracks();
        for (index, track) in tracks.iter().enumerate() {
            let (inputs, outputs) =
                if subject.scatters() { (track.windows, track.cells) } else { (track.cells, track.windows) };
            let (template, numbers) = match (&subject.node.op, track.axis) {
                (Op::Conv(conv), _) if conv.transposed.is_some() => {
                    let window = Window { taps: track.taps(), ..conv.windows[index] };
                    stamping(&window, inputs, conv.crop(index).unwrap_or_default().0, track.output_padding, outputs)
                }
                (Op::Unpool(unpool), _) => stamping(&unpool.windows[index], inputs, -track.position(0, 0), 0, outputs),
                (Op::Pool(Pool { spread: Spread::Sliding(windows), .. }), Some(axis)) => {
                    sliding(track, &axis, windows[index].rounding)
                }
                (_, Some(axis)) => sliding(track, &axis, Rounding::Floor),
                _ => (
                    "window i runs from ⌊i × I / O⌋ up to ⌈(i + 1) × I / O⌉".into(),
                    vec![inputs, outputs, inputs, outputs],
                ),
            };
            let label = match (tracks.len(), tracks.len() - index) {
                (1, _) => "length".into(),
                (2 | 3, back) => ["width", "height", "depth"][back - 1].into(),
                _ => format!("axis {index}"),
            };
            let parts = fill(&template, &numbers, track.assumed);
            match formulas.last_mut() {
                Some(last) if last.parts == parts => last.label += &format!(", {label}"),
                _ => formulas.push(Formula { label, parts }),
            }
        }
        formulas
    }
}
