//! The channel view: the input's channels, the filters and the output's channels, with a line wherever one is read.

use std::ops::Range;

use crate::drawing::{Anchor, Drawing, Pen, Point, Run, Text, point, rectangle};
use crate::layout::grid::Space;
use crate::layout::ruler::{Ruler, Wanted};
use crate::subject::Subject;
use crate::theme::Role;
use crate::words::{self, count};
use crate::{Focus, Moment, Scene};

const TOP: f32 = 46.0;
const HUES: [Role; 5] = [Role::Tap1, Role::Tap5, Role::Tap3, Role::Tap2, Role::Tap4];

/// Where the three stacks are.
struct Stacks {
    width: f32,
    /// From one channel to the next.
    pitch: f32,
    rows: usize,
    /// For the inputs and the outputs: those that are lit, and those that are drawn.
    lit: [Range<i64>; 2],
    rulers: [Ruler; 2],
}

/// The size of the view in `room`.
pub(crate) fn size(subject: &Subject, room: Point) -> Point {
    let wanted = subject.channels.inputs.max(subject.channels.outputs).clamp(2, 12) as f32;
    point(room.x.min(760.0), (TOP + wanted * 54.0).min(room.y.max(TOP + wanted.min(8.0) * 28.0)))
}

/// The input channels and the filters that `moment` lights, and the one that leads.
pub(crate) fn lit(subject: &Subject, moment: &Moment) -> ([Range<i64>; 2], Focus) {
    let channels = subject.channels;
    let mut stepped = Focus { space: Space::Outputs, at: Default::default() };
    stepped.at[0] = moment.step.min(channels.outputs - 1).max(0);
    let focus = moment.focus.filter(|&it| matches!(it.space, Space::Inputs | Space::Outputs) && subject.holds(it));
    let Focus { space, at: [index, ..] } = focus.unwrap_or(stepped);
    let lit = if space == Space::Inputs {
        [index..index + 1, channels.readers_of(index)]
    } else {
        [channels.read_by(index), index..index + 1]
    };
    (lit, focus.unwrap_or(stepped))
}

impl Stacks {
    fn new(scene: &Scene, moment: &Moment) -> Self {
        let (subject, size) = (&scene.subject, scene.layout.size);
        let counts = [subject.channels.inputs, subject.channels.outputs];
        let rows = (counts[0].max(counts[1]).min(((size.y - TOP) / 28.0) as i64) as usize).max(1);
        let (own, focus) = lit(subject, moment);
        let stepped = lit(subject, &Moment::at(moment.step)).0;
        let rulers = [Space::Inputs, Space::Outputs].map(|space| {
            let side = usize::from(space == Space::Outputs);
            let ruler = |lit: &Range<i64>| {
                Ruler::new(
                    0..counts[side],
                    rows,
                    Wanted { first: lit.start, step: 1, count: (lit.end - lit.start).max(1) },
                    true,
                )
            };
            // The stack under the pointer holds still.
            Some(ruler(&stepped[side]))
                .filter(|it| focus.space == space && it.slot_of(focus.at[0]).is_some())
                .unwrap_or_else(|| ruler(&own[side]))
        });
        Self { width: size.x, pitch: ((size.y - TOP) / rows as f32).min(54.0), rows, lit: own, rulers }
    }

    /// The middle of a slot in the stack of inputs (0), of filters (1) or of outputs (2).
    fn centre(&self, stack: usize, slot: usize) -> Point {
        let spare = (self.rows - self.rulers[stack.min(1)].len()) as f32 / 2.0;
        point(self.width * [0.16, 0.56, 0.87][stack], TOP + (slot as f32 + spare + 0.5) * self.pitch)
    }

    fn half_width(&self) -> f32 {
        (self.width * 0.085).min(56.0)
    }
}

/// The channel under a point.
pub(crate) fn hit(scene: &Scene, moment: &Moment, place: Point) -> Option<Focus> {
    let stacks = Stacks::new(scene, moment);
    let side = usize::from(place.x > stacks.width * 0.36);
    let slot = (0..stacks.rulers[side].len())
        .find(|&slot| (stacks.centre(side, slot).y - place.y).abs() <= stacks.pitch / 2.0)?;
    let mut focus = Focus { space: [Space::Inputs, Space::Outputs][side], at: Default::default() };
    focus.at[0] = stacks.rulers[side].0[slot]?;
    Some(focus)
}

/// A filter as a row of small kernels, one for each channel that it reads.
fn filter(subject: &Subject, centre: Point, [half, height]: [f32; 2], hue: Role, is_lit: bool, drawing: &mut Drawing) {
    let frame = rectangle(centre - point(half, height / 2.0), centre + point(half, height / 2.0));
    drawing.shape(&frame, 6.0, Pen::Fill, hue.tint(if is_lit { 24 } else { 9 }));
    drawing.shape(&frame, 6.0, Pen::Line(if is_lit { 2.0 } else { 1.0 }), hue.tint(if is_lit { 100 } else { 50 }));
    let (side, depth) = ((height - 9.0).min(24.0), subject.channels.depth());
    let room = ((2.0 * half - 8.0) / (side + 4.0)) as i64;
    let shown = depth.min(room);
    let [rows, columns] = [2, 1].map(|back| subject.tracks[subject.rank() - back].taps().min(4));
    let tap = side / rows.max(columns).max(2) as f32;
    for tile in 0..shown {
        let middle = centre + point((tile as f32 - (shown - 1) as f32 / 2.0) * (side + 4.0), 0.0);
        if tile == shown - 1 && depth > shown {
            [-4.0, 0.0, 4.0].into_iter().for_each(|by| drawing.dot(middle + point(by, 0.0), 1.1, Role::Muted.solid()));
            continue;
        }
        for at in 0..rows * columns {
            let low = middle
                + point((at % columns) as f32 - columns as f32 / 2.0, (at / columns) as f32 - rows as f32 / 2.0) * tap;
            drawing.shape(
                &rectangle(low, low + point(tap - 1.0, tap - 1.0)),
                0.0,
                Pen::Fill,
                hue.tint(if is_lit { 100 } else { 55 }),
            );
        }
    }
}

pub(super) fn paint(scene: &Scene, moment: &Moment, drawing: &mut Drawing) {
    let (subject, stacks) = (&scene.subject, Stacks::new(scene, moment));
    let (channels, half, height) = (subject.channels, stacks.half_width(), (stacks.pitch - 7.0).min(38.0));
    let slots =
        |side: usize| stacks.rulers[side].0.iter().enumerate().filter_map(|(slot, index)| Some((slot, (*index)?)));
    let hue = |filter: i64| HUES[(filter / channels.filters() % 5) as usize];
    let wide = half * 1.25;
    for on_top in [false, true] {
        for (to, output) in slots(1) {
            let is_lit = stacks.lit[1].contains(&output);
            let mut line = |from: Point, to: Point, is_lit: bool| {
                if is_lit == on_top {
                    drawing.line(
                        from,
                        to,
                        if is_lit { 2.25 } else { 1.0 },
                        hue(output).tint(if is_lit { 100 } else { 45 }),
                    );
                }
            };
            for (from, input) in slots(0).filter(|(_, input)| channels.read_by(output).contains(input)) {
                let ends = (stacks.centre(0, from) + point(half, 0.0), stacks.centre(1, to) - point(wide, 0.0));
                line(ends.0, ends.1, is_lit && stacks.lit[0].contains(&input));
            }
            line(stacks.centre(1, to) + point(wide, 0.0), stacks.centre(2, to) - point(half, 0.0), is_lit);
        }
    }
    let per_filter = if subject.has_kernel() {
        format!("{}, {} deep", words::window_size(subject), channels.depth())
    } else {
        words::window_size(subject)
    };
    let titles = [
        ("Input", Role::Input, count(channels.inputs, "channel")),
        (if subject.has_kernel() { "Filters" } else { "Windows" }, Role::Kernel, per_filter),
        ("Output", Role::Output, count(channels.outputs, "channel")),
    ];
    for (stack, (name, role, details)) in titles.into_iter().enumerate() {
        let (side, x) = (stack.min(1), stacks.centre(stack, 0).x);
        let mut runs = vec![Run::new(name, role, true)];
        if stack == 1 && subject.has_kernel() && channels.groups > 1 {
            runs.push(Run::new(&format!(" in {}", count(channels.groups, "group")), Role::Muted, false));
        }
        drawing.texts.push(Text { at: point(x, 12.0), anchor: Anchor::Middle, size: words::TITLE[0], runs });
        drawing.label(point(x, 29.0), Anchor::Middle, words::TITLE[1], Role::Muted, &details);
        for (slot, index) in stacks.rulers[side].0.iter().enumerate() {
            let centre = stacks.centre(stack, slot);
            let Some(index) = *index else {
                [-5.0, 0.0, 5.0]
                    .into_iter()
                    .for_each(|by| drawing.dot(centre + point(0.0, by), 1.3, Role::Line.solid()));
                continue;
            };
            let is_lit = stacks.lit[side].contains(&index);
            if stack == 1 {
                filter(subject, centre, [wide, height], hue(index), is_lit, drawing);
                continue;
            }
            let (lean, rise) = (height * 0.3, height / 2.0);
            let sheet = [(lean - half, -rise), (half + lean, -rise), (half - lean, rise), (-half - lean, rise)]
                .map(|(x, y)| centre + point(x, y));
            drawing.shape(&sheet, 4.0, Pen::Fill, role.tint(if is_lit { 100 } else { 16 }));
            let ink = if is_lit { Role::Paper } else { Role::Ink };
            let name = if half > 44.0 { format!("channel {index}") } else { index.to_string() };
            drawing.texts.push(Text {
                at: centre,
                anchor: Anchor::Middle,
                size: 12.5,
                runs: vec![Run::new(&name, ink, is_lit)],
            });
        }
    }
}
