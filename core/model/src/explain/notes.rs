//! What surprises people about a window.

use stridelab_base::window::{Axis, Cell, Padding, Rounding, Window};

use crate::program::{Conv, Divisor, Framework, Node, Note, Op, Pool, Program, Reduction};

/// The reader's notes and the windows' own, in the order of the layers. A layer has at most one of each kind.
pub(super) fn notes(program: &Program) -> Vec<Note> {
    let mut from_reader = program.notes.iter().cloned().peekable();
    let mut notes = Vec::new();
    for (index, layer) in program.layers.iter().enumerate() {
        notes.extend(std::iter::from_fn(|| from_reader.next_if(|note| note.layer <= Some(index))));
        let first = notes.len();
        for node in program.nodes_of(layer) {
            of_node(program, node, &mut |kind, message| {
                if notes[first..].iter().all(|note: &Note| note.kind != kind) {
                    notes.push(Note { kind, message, layer: Some(index) });
                }
            });
        }
    }
    notes.extend(from_reader);
    notes
}

type Say<'a> = &'a mut dyn FnMut(&'static str, String);

fn of_node(program: &Program, node: &Node, say: Say<'_>) {
    let (Some(dims), Some(windows)) = (node.op.dims(), node.op.windows()) else { return };
    let extents = program.shape(node.inputs[0]).map(|shape| dims.spatial_of(shape)).unwrap_or_default();
    for (index, (window, extent)) in windows.iter().zip(extents).enumerate() {
        let unit = match (windows.len(), windows.len() - index) {
            (2 | 3, 1) => "column",
            (2 | 3, 2) => "row",
            (3, 3) => "slice",
            _ => "cell",
        };
        let axis = extent.and_then(|extent| window.over(extent).ok());
        if let Some(axis) = axis.filter(|axis| axis.output() == 0) {
            let (span, padded) = (axis.span(), axis.padded());
            say(
                "empty-output",
                format!("The output is empty. A window of {span} does not fit {padded} padded {unit}s."),
            );
            continue;
        }
        if let Some(crop) = transposed(node).and_then(|conv| conv.crop(index)) {
            transposed(node).into_iter().for_each(|conv| stamps(conv, index, crop, axis, unit, say));
        } else if let Some(axis) = axis {
            padding(program.framework, window, &axis, unit, say);
            rounding(program.framework, window, &axis, unit, say);
            unread(&axis, unit, say);
            if let Op::Pool(Pool { reduction: Reduction::Average(Divisor::Padded), .. }) = node.op
                && axis.before() + axis.after() > 0
            {
                let message = "Padding counts in the average. Its zeros pull the outputs at the border down; \
                               TensorFlow and Keras leave them out.";
                say("padding-counted", message.into());
            }
        }
    }
}

fn transposed(node: &Node) -> Option<&Conv> {
    if let Op::Conv(conv) = &node.op { Some(&**conv).filter(|conv| conv.transposed.is_some()) } else { None }
}

fn count(number: i64, unit: &str) -> String {
    if number == 1 { format!("1 {unit}") } else { format!("{number} {unit}s") }
}

fn padding(framework: Framework, window: &Window, axis: &Axis, unit: &str, say: Say<'_>) {
    let (before, after) = (axis.before(), axis.after());
    if before != after && !matches!(window.padding, Padding::Explicit(..)) {
        let side = if after > before { "after" } else { "before" };
        let mut message = format!(
            "The padding is uneven. \u{201c}same\u{201d} needs {} here, and {} puts the odd one {side}.",
            count(before + after, unit),
            framework.title()
        );
        let even = before.max(after);
        let even_axis = Window { padding: Padding::Explicit(even, even), ..*window }.over(axis.input());
        if after > before && even_axis.is_ok_and(|even| even.output() == axis.output()) {
            message += &format!(" PyTorch\u{2019}s padding={even} gives this shape too, with other numbers.");
        }
        say("uneven-padding", message);
    }
    let only_padding =
        |output| axis.position(output, axis.taps() - 1) < 0 || axis.position(output, 0) >= axis.dilated_input();
    if only_padding(0) || only_padding(axis.output() - 1) {
        let message = "Some windows hold no input. Their outputs come from the padding alone.";
        say("padding-only-window", message.into());
    }
}

fn rounding(framework: Framework, window: &Window, axis: &Axis, unit: &str, say: Say<'_>) {
    let kept = Window { rounding: Rounding::Ceil, ..*window }.over(axis.input()).map_or(0, |kept| kept.output());
    if window.rounding == Rounding::CeilInside && kept > axis.output() {
        let (name, outputs) = (framework.title(), count(axis.output(), unit));
        let message = format!(
            "The last window is dropped. Rounding up gives {kept}, but that window would start past the input, so \
             {name} gives {outputs}."
        );
        say("dropped-window", message);
    }
    if axis.overhang() > 0 {
        let cells = count(axis.overhang(), unit);
        say(
            "overhang",
            format!(
                "The last window hangs over. Ceil mode lets it reach {cells} past the end, where it reads nothing."
            ),
        );
    }
}

fn unread(axis: &Axis, unit: &str, say: Say<'_>) {
    let step = axis.input_dilation();
    let last = axis.position(axis.output() - 1, axis.taps() - 1).div_euclid(step).clamp(-1, axis.input() - 1);
    let tail = axis.input() - 1 - last;
    // Past the first window, which inputs are read repeats with the stride. Looking at a few of them is enough.
    let skipped = (0..last.min(256)).take_while(|&input| input <= axis.span() + axis.stride()).find(|&input| {
        input * step >= -axis.before()
            && axis.cell(input * step) == Cell::Input(input)
            && axis.readers(input).count == 0
    });
    let message = match (skipped, tail) {
        (Some(first), _) => format!("The windows step over {unit} {first}, and others like it."),
        (None, 1..) if axis.after() < 0 => return,
        (None, 1) => format!("No window fits over the last {unit}, so it has no effect on the output."),
        (None, 2..) => format!("No window fits over the last {tail} {unit}s, so they have no effect on the output."),
        _ => return,
    };
    say("unread-input", format!("Some input is never read. {message}"));
}

fn stamps(conv: &Conv, index: usize, crop: (i64, i64), axis: Option<Axis>, unit: &str, say: Say<'_>) {
    let Window { taps, stride, dilation, .. } = conv.windows[index];
    let plain = conv.windows[index].transposed(crop);
    let met = |output| plain.reads_unbounded(0, output).count;
    if (1..stride.min(64)).any(|output| met(output) != met(0)) {
        let cause =
            if taps % stride == 0 { format!("a dilation of {dilation}") } else { format!("a kernel of {taps}") };
        let message = format!(
            "The stamps overlap unevenly. With {cause} and a stride of {stride}, some outputs get more terms than their \
             neighbours, which shows as a checkerboard."
        );
        say("uneven-overlap", message);
    }
    let extra = conv.transposed.iter().flatten().nth(index).copied().unwrap_or_default();
    let explicit = matches!(conv.windows[index].padding, Padding::Explicit(..));
    if let Some(axis) = axis.filter(|_| stride > 1 && explicit && (0..stride).contains(&extra)) {
        let (least, input) = (axis.output() - extra, count(axis.input(), unit));
        let (most, joint) = (least + stride - 1, if stride == 2 { "and" } else { "to" });
        let message = format!(
            "Several sizes would undo this stride. Inputs of {least} {joint} {most} both convolve to {input}, so the \
             output padding has to choose: {extra} gives {}.",
            axis.output()
        );
        say("output-padding", if stride == 2 { message } else { message.replacen("both", "all", 1) });
    }
}
