//! What the user wrote that no control sets, and that goes with a layer when it is written afresh.

use super::draft::Draft;
use super::place::TENSORS;
use crate::program::{Argument, Call};
use crate::translate::write::{Form, Syntax};

/// The keyword that names a layout in Keras and TensorFlow, whose writers know only channels last.
pub(super) const LAYOUT: &str = "data_format";
/// The keywords that fuse an activation into a layer.
pub(super) const ACTIVATIONS: [&str; 2] = ["activation", "fused_activation_function"];
/// Parts of the names of parameters that say where the windows are.
const WINDOW_WORDS: &str = "stride pad dilat group ceil ound size imension window divisor revers multiplier filter \
    channels _shape indices layout Layout transpose use_bias";

/// The keywords of `written` that are no setting of the windows, and that none of `drafts` has a value of its own for.
pub(super) fn others<'a>(written: &'a Call, drafts: &[&Draft]) -> Vec<&'a Argument> {
    let other = |argument: &&Argument| {
        let name = argument.parameter;
        let set = drafts.iter().any(|draft| draft.call().arguments.iter().any(|it| it.name == name))
            || TENSORS.iter().any(|names| names.contains(&name))
            || WINDOW_WORDS.split_whitespace().any(|word| name.contains(word));
        let inside = written.span.start <= argument.value.start && argument.value.end <= written.span.end;
        let always = [LAYOUT, "input_shape"].contains(&name) || ACTIVATIONS.contains(&name);
        argument.keyword.is_some() && inside && (always || !set)
    };
    written.arguments.iter().filter(other).collect()
}

impl Draft {
    /// Rewrites TensorFlow's lists of padding, which have a pair for every axis, with the channels first.
    pub fn pad_channels_first(&mut self) {
        for argument in self.plan.steps.iter_mut().flat_map(|step| &mut step.call.arguments) {
            if let Some(pairs) = argument.text.strip_prefix("[[0, 0], ").and_then(|it| it.strip_suffix(", [0, 0]]")) {
                argument.text = format!("[[0, 0], [0, 0], {pairs}]");
            }
        }
    }

    /// Gives the layer's call these arguments, as `text` has them. The layers that pad and crop for it get its layout.
    pub fn carry(&mut self, text: &str, arguments: &[&Argument]) {
        for (id, step) in self.plan.steps.iter_mut().enumerate() {
            let frames = step.call.layer && ["Padding", "Cropping"].iter().any(|it| step.call.callee.contains(it));
            let layout = arguments.iter().find(|it| it.parameter == LAYOUT).filter(|_| frames);
            if let Some((layout, open)) = layout.zip(step.call.callee.strip_suffix(')')) {
                step.call.callee = format!("{open}, {LAYOUT}={})", layout.value.text(text));
            }
            for argument in arguments.iter().filter(|_| id == self.main) {
                step.call.arguments.retain(|it| it.name != argument.parameter || it.form == Form::Positional);
                step.call = std::mem::take(&mut step.call).keyword(argument.parameter, argument.value.text(text));
            }
        }
    }
}

fn marker(syntax: Syntax) -> &'static str {
    if matches!(syntax, Syntax::Python | Syntax::Onnx) { "#" } else { "//" }
}

/// The comments of `text`, as lines of comment in another syntax.
pub(super) fn comments(text: &str, from: Syntax, to: Syntax) -> String {
    let (mut rest, mut made) = (text, String::new());
    while let Some(first) = rest.chars().next() {
        let marks = [(marker(from), "\n"), ("/*", "*/"), ("\"\"\"", "\"\"\"")];
        if let Some((inner, end)) = marks.iter().find_map(|(start, end)| Some((rest.strip_prefix(start)?, *end))) {
            let (comment, tail) = inner.split_once(end).unwrap_or((inner, ""));
            comment.trim().lines().for_each(|line| made.extend([marker(to), " ", line.trim(), "\n"]));
            rest = tail;
        } else {
            rest = &rest[first.len_utf8()..];
            if matches!(first, '"' | '\'') {
                rest = rest.split_once([first, '\n']).map_or("", |(_, tail)| tail);
            }
        }
    }
    made
}
