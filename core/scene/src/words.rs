//! The words of a picture: titles, signs, and a sentence for each moment.

use stridelab_model::program::{Divisor, Reduction};

use crate::drawing::text::{number, width};
use crate::layout::grid::{Part, Space};
use crate::moment::Frame;
use crate::paint::channels;
use crate::subject::track::{Kind, Track};
use crate::subject::{Action, At, Subject};
use crate::theme::Role;
use crate::{Focus, Moment, Scene, View};

/// The sizes of a title and of its details on a line of their own.
pub(crate) const TITLE: [f32; 2] = [13.5, 11.5];

pub(crate) struct Title {
    pub name: &'static str,
    pub role: Role,
    /// With a space before it.
    pub size: String,
    pub details: String,
    /// On one line, and on two.
    widths: [f32; 2],
}

impl Title {
    pub fn has_details(&self) -> bool {
        !self.details.is_empty()
    }

    pub fn width(&self, split: bool) -> f32 {
        self.widths[usize::from(split)]
    }
}

pub(crate) fn count(number: i64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn list(subject: &Subject, between: &str, item: &dyn Fn(&Track, usize) -> Option<String>) -> String {
    let items = subject.tracks.iter().enumerate().skip(subject.lifted).filter_map(|(axis, track)| item(track, axis));
    items.collect::<Vec<_>>().join(between)
}

fn sizes(subject: &Subject, size: fn(&Track) -> i64) -> String {
    list(subject, " × ", &|track, _| Some(if track.assumed { "?".into() } else { size(track).to_string() }))
}

pub(crate) fn window_size(subject: &Subject) -> String {
    list(subject, " × ", &|track, _| Some(track.taps().to_string()))
}

pub(crate) fn title(subject: &Subject, part: Part) -> Title {
    let (any, channels) = (|test: fn(&Track) -> bool| subject.tracks.iter().any(test), subject.channels);
    let is_input = part == Part::Source || (part == Part::Field) != subject.scatters();
    let (name, role) = match (part, subject.action) {
        (Part::Source, _) => ("Pool's input", Role::Input),
        (Part::Spots, Action::Gradient(_)) => ("Gradient", Role::Input),
        (Part::Field | Part::Spots, _) if is_input => ("Input", Role::Input),
        (Part::Field | Part::Spots, _) => ("Output", Role::Output),
        (Part::Indices, _) => ("Indices", Role::Muted),
        (Part::Kernel, _) => ("Kernel", Role::Kernel),
        (_, Action::Stamp) => ("Stamp", Role::Muted),
        (_, Action::Convolve) => ("Products", Role::Muted),
        _ => ("Window", Role::Kernel),
    };
    let mut details = Vec::new();
    let size = match part {
        Part::Field | Part::Source => sizes(subject, |track| track.cells),
        Part::Spots => sizes(subject, |track| track.windows),
        Part::Products if subject.has_kernel() => String::new(),
        Part::Indices => String::new(),
        _ => window_size(subject),
    };
    if part.space() == Space::Field && is_input && any(|track| track.axis.is_some_and(|it| it.padded() > track.cells)) {
        let how = if any(|track| track.axis.is_some_and(|it| it.input_dilation() > 1)) { "spread" } else { "padded" };
        details.push(format!("{how} to {}", sizes(subject, |track| track.axis.map_or(0, |it| it.padded()))));
    }
    if role == Role::Kernel && any(|track| track.spacing().is_some_and(|it| it.dilation() > 1)) {
        details.push(format!(
            "dilation {}",
            list(subject, " × ", &|track, _| Some(track.spacing()?.dilation().to_string()))
        ));
    }
    match part {
        Part::Kernel if any(|track| track.flipped && track.taps() > 1) => details.push("flipped".into()),
        Part::Field | Part::Spots if is_input && channels.inputs > 1 => {
            details.push(format!("channel {} of {}", subject.channel, channels.inputs))
        }
        Part::Field | Part::Spots if !is_input && channels.outputs > 1 => {
            details.push(format!("channel {} of {}", subject.filter, channels.outputs))
        }
        _ => {}
    }
    if (part == Part::Kernel && subject.shifted[1]) || (name == "Input" && subject.shifted[0]) {
        details.push("less its zero point".into());
    }
    let (size, details) = (if size.is_empty() { size } else { format!(" {size}") }, details.join(", "));
    let head = width(name, TITLE[0], true) + width(&size, TITLE[0], false);
    let tail = if details.is_empty() { 0.0 } else { width(", ", TITLE[0], false) + width(&details, TITLE[0], false) };
    Title { name, role, widths: [head + tail, head.max(width(&details, TITLE[1], false))], size, details }
}

/// What stands between two grids.
pub(crate) fn sign(subject: &Subject, from: Part, to: Part) -> &'static str {
    match (from, to, subject.action) {
        (_, Part::Kernel, _) => "×",
        (Part::Kernel, Part::Products, _) => "=",
        (Part::Products, _, Action::Convolve | Action::Pool(Reduction::Sum, _)) => "Σ",
        (Part::Products, _, Action::Stamp) => "+",
        (_, Part::Spots, Action::Pool(reduction, _)) => match reduction {
            Reduction::Max | Reduction::MaxOfNumbers => "max",
            Reduction::Min => "min",
            Reduction::Sum => "Σ",
            Reduction::Product => "Π",
            Reduction::Average(_) => "mean",
            Reduction::Norm(_) => "norm",
        },
        (_, Part::Indices, _) | (Part::Source, ..) => "",
        _ => "→",
    }
}

impl Subject {
    fn name(&self, tensor: &str, at: &At) -> String {
        format!("{tensor}[{}]", list(self, ", ", &|_, axis| Some(index(at[axis]))))
    }

    fn unit(&self, axis: usize) -> &'static str {
        match (self.rank() - axis, self.lifted) {
            (_, 1..) | (4.., _) => "cell",
            (back, _) => ["column", "row", "slice"][back - 1],
        }
    }

    /// "rows 2 to 4 and columns 0, 2 and 4", from the first, the step and the count along each axis.
    fn region(&self, run: &dyn Fn(&Track, usize) -> [i64; 3]) -> String {
        list(self, " and ", &|track, axis| {
            let ([first, step, count], unit) = (run(track, axis), self.unit(axis));
            let [first, second, last] = [first, first + step, first + (count - 1) * step].map(index);
            Some(match (count, step) {
                (1, _) => format!("{unit} {first}"),
                (_, 1) => format!("{unit}s {first} to {last}"),
                (2, _) => format!("{unit}s {first}, {last}"),
                (3, _) => format!("{unit}s {first}, {second}, {last}"),
                _ => format!("{unit}s {first}, {second} … {last}"),
            })
        })
    }

    /// Where a position lies, counted from the first cell of the field, as a padding op moves it.
    fn shown(&self, position: &At) -> At {
        self.each(&|track, axis| position[axis] - track.position_of(0))
    }
}

fn index(index: i64) -> String {
    index.to_string().replace('-', "−")
}

impl Frame<'_> {
    fn about_window(&self, window: &At) -> String {
        let (subject, values) =
            (self.subject, self.scene.values.as_ref().filter(|_| self.scene.cells == crate::Cells::Numbers));
        let first = subject.shown(&subject.position(window, &Default::default()));
        let region = subject.region(&|track, axis| {
            [first[axis], track.spacing().map_or(1, |it| it.dilation()), track.taps_of(window[axis])]
        });
        if subject.scatters() {
            let name =
                subject.name(if let Action::Gradient(_) = subject.action { "gradient" } else { "input" }, window);
            return match (subject.action, self.scene.values.as_ref().and_then(|it| it.target(subject, window))) {
                (Action::Stamp, _) => {
                    format!("{name} stamps the kernel on {region}. Stamps add up where they overlap.")
                }
                (Action::Unpool, Some(to)) => {
                    format!("{name} goes to {}, where its index points.", subject.name("output", &to))
                }
                (_, Some(to)) => format!("{name} goes to {}, which won {region}.", subject.name("output", &to)),
                _ => format!("{name} belongs to {region}."),
            };
        }
        let mut text = format!("{} reads {region}.", subject.name("output", window));
        if let Some(values) = values {
            let working = values.working(subject, window);
            if let Some((tap, value)) = values.winner(subject, window) {
                let (at, won) = (subject.shown(&subject.position(window, &tap)), number(value, 6));
                let flat = values
                    .winning_index(subject, window)
                    .filter(|_| subject.action != Action::Pool(Reduction::Min, false));
                text += &format!(
                    " The winner is {won} at {}{}.",
                    subject.name("", &at),
                    flat.map_or(String::new(), |it| format!(", index {it}"))
                );
            }
            if !working.steps.is_empty() {
                let steps = working.steps.iter().map(|step| {
                    if step.starts_with(char::is_alphabetic) { format!(", then {step}") } else { format!(" {step}") }
                });
                text += &format!(" That is{} → {}.", steps.collect::<String>(), number(working.result, 7));
            }
        }
        let taps = subject.product(&|track, axis| track.taps_of(window[axis]));
        let off = taps - subject.divisor(window, Divisor::Inputs);
        let spread = subject.tracks.iter().any(|track| track.axis.is_some_and(|it| it.input_dilation() > 1));
        if off > 0 && self.scene.cells != crate::Cells::Plain {
            let what = match subject.divisor(window, Divisor::Padded) < taps {
                true => "Nothing lies",
                false if spread => "Zeros lie",
                false => "Padding lies",
            };
            text += &format!(" {what} under {off} of its {taps} taps.");
        }
        text
    }

    fn about_cell(&self, position: &At) -> String {
        let (subject, (kind, at)) = (self.subject, self.subject.place(position));
        let (own, other) = if subject.scatters() { ("output", "input") } else { ("input", "output") };
        let name = match kind {
            Kind::Real => subject.name(own, &at),
            Kind::Copy => format!("This copy of {}", subject.name(own, &at)),
            Kind::Fill | Kind::Padding => "This padding".into(),
            Kind::Inserted => "This inserted zero".into(),
            Kind::Overhang => "This overhang".into(),
            Kind::Cropped => "This cropped cell".into(),
        };
        let verb = if subject.scatters() { "covered" } else { "read" };
        let direct = subject.product(&|track, axis| track.covering(position[axis]).count);
        let mut text = match direct {
            0 if subject.coverage(position) > 0 => format!("{name} is read only through its copies."),
            0 => format!("{name} is {verb} by no window."),
            1 => format!(
                "{name} is {verb} by {} alone.",
                subject.name(other, &subject.first_covering(position).unwrap_or_default())
            ),
            _ => {
                let run = |track: &Track, axis: usize| {
                    Some(track.covering(position[axis])).map_or([0; 3], |it| [it.first.0, it.step.0, it.count])
                };
                format!("{name} is {verb} by {}, in {}.", count(direct, other), subject.region(&run))
            }
        };
        if kind == Kind::Real && subject.scatters() && subject.is_output_padding(&at) {
            text += " Output padding adds this cell, and it is computed like any other.";
        }
        text
    }

    fn about_tap(&self, tap: &At) -> String {
        let (subject, name) = (
            self.subject,
            self.subject.name(if self.subject.has_kernel() { "kernel" } else { "tap" }, &self.subject.stored_tap(tap)),
        );
        let first = subject.shown(&subject.position(&Default::default(), tap));
        let region =
            subject.region(&|track, axis| [first[axis], track.spacing().map_or(1, |it| it.stride()), track.windows]);
        format!("{name} meets {region}: one cell in each window.")
    }
}

fn about_channel(subject: &Subject, moment: &Moment) -> String {
    let ([inputs, outputs], Focus { space, .. }) = channels::lit(subject, moment);
    let span = |noun: &str, range: &std::ops::Range<i64>| match range.end - range.start {
        ..=0 => format!("no {noun}"),
        1 => format!("{noun} {}", range.start),
        2 => format!("{noun}s {} and {}", range.start, range.end - 1),
        _ => format!("{noun}s {} to {}", range.start, range.end - 1),
    };
    let (channels, read) = (subject.channels, span("input channel", &inputs));
    let lead = match (space, subject.has_kernel()) {
        (_, false) => {
            return format!("Output channel {} comes from {read} alone. Pooling never mixes channels.", outputs.start);
        }
        (Space::Inputs, _) => format!("Input channel {} is read by {}.", inputs.start, span("filter", &outputs)),
        _ => format!("Filter {0} reads {read}, and makes output channel {0}.", outputs.start),
    };
    lead + match (channels.groups, channels.depth()) {
        (1, _) if subject.product(&|track, _| track.taps()) == 1 => {
            " With one tap, it mixes channels and no neighbours."
        }
        (1, _) => "",
        (_, 1) => " Depthwise: each filter sees one channel.",
        _ => " A filter sees only its own group.",
    }
}

impl Scene {
    /// What `moment` shows, in words.
    pub fn sentence(&self, moment: &Moment) -> String {
        if self.view == View::Channels {
            return about_channel(&self.subject, moment);
        }
        let frame = Frame::new(self, moment);
        match (frame.window, frame.focus) {
            (Some(window), _) => frame.about_window(&window),
            (_, Some(Focus { space: Space::Field, at })) => frame.about_cell(&at),
            (_, Some(Focus { at, .. })) if self.subject.windows() > 0 => frame.about_tap(&at),
            _ => "No window fits, so the output is empty.".into(),
        }
    }
}
