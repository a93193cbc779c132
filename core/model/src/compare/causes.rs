//! Names what differs between two sides, from their shapes and windows alone.

use stridelab_base::window::Axis;

use super::note;
use super::roles::Lined;
use crate::program::{Divisor, Fill, Note, Op, Pool, Reduction, Shown};
use crate::slide::{Folded, Slide};

/// What to call the two sides: their frameworks, where those differ.
fn titles(sides: &[Lined; 2]) -> [&'static str; 2] {
    let [left, right] = [sides[0].program.framework, sides[1].program.framework];
    if left == right { ["The left", "the right"] } else { [left.title(), right.title()] }
}

/// Operands that only one side has, or whose shapes do not line up.
pub(super) fn operands(sides: &[Lined; 2]) -> Vec<Note> {
    let (mut notes, [left, right]) = (Vec::new(), titles(sides));
    let noun = |name: &str| match name.as_bytes()[0] {
        b'x' => "input",
        b'w' => "filter",
        b'b' => "bias",
        _ => "operand",
    };
    for (own, other) in [(0, 1), (1, 0)] {
        for (name, _) in sides[own].operands.iter().filter(|(name, _)| sides[other].find(name).is_none()).take(3) {
            let (kind, place) = (if noun(name) == "bias" { "bias" } else { "operands" }, ["left", "right"][own]);
            notes.push(note(kind, format!("Only the {place} side has the {} `{name}`.", noun(name))));
        }
    }
    for (index, (name, _)) in sides[0].operands.iter().enumerate() {
        let Some(other) = sides[1].find(name) else { continue };
        let (Some(a), Some(b)) = (sides[0].operand_shape(index), sides[1].operand_shape(other)) else { continue };
        if a.len() != b.len() || a.iter().zip(&b).any(|(a, b)| a.is_some() && b.is_some() && a != b) {
            let own = |side: &Lined<'_>, at: usize| {
                Shown(side.program.shape(side.program.operands[at].value).unwrap_or_default()).to_string()
            };
            let (a, b) = (own(&sides[0], index), own(&sides[1], other));
            let message =
                format!("They do not take the same {}. {left} takes {a} for `{name}`, and {right} {b}.", noun(name));
            notes.push(note("shape", message));
        }
    }
    notes
}

/// How the winners' indices are counted, where both sides give them.
pub(super) fn indices(sides: &[Lined; 2]) -> Option<Note> {
    let counted = |side: &Lined| {
        let node = side
            .program
            .results
            .iter()
            .find_map(|&it| side.program.producer(it).filter(|node| node.outputs.get(1) == Some(&it)))?;
        let (Op::Pool(Pool { dims, indices: Some(axes), .. }), shape) = (&node.op, side.program.shape(node.inputs[0])?)
        else {
            return None;
        };
        let name = |&axis: &usize| match dims.spatial.iter().position(|&spatial| spatial == axis) {
            Some(at) => axis_name(at, dims.spatial.len()),
            None if dims.batch == Some(axis) => "batch",
            None => "channels",
        };
        Some(axes.iter().filter(|&&axis| shape[axis] != Some(1)).map(name).collect::<Vec<_>>().join(", "))
    };
    let (a, b, [left, right]) = (counted(&sides[0])?, counted(&sides[1])?, titles(sides));
    (a != b).then(|| {
        note("index-base", format!("The indices count differently. {left} counts over {a}, and {right} over {b}."))
    })
}

fn axis_name(axis: usize, rank: usize) -> &'static str {
    if rank == 1 {
        "length"
    } else {
        ["depth", "height", "width"].get((axis + 3).wrapping_sub(rank)).unwrap_or(&"axis")
    }
}

/// The causes in each pair of window layers, where both sides have as many.
pub(super) fn layers(sides: &[Lined; 2]) -> Vec<Note> {
    let (left, right) = (&sides[0].windows, &sides[1].windows);
    let mut notes = Vec::new();
    for (a, b) in left.iter().zip(right).filter(|_| left.len() == right.len()) {
        let layer = Some(sides[0].program.nodes[a.node].layer);
        notes.extend(
            Layers { slides: [a, b].map(|it: &Folded| &it.slide), titles: titles(sides) }
                .causes()
                .into_iter()
                .map(|note| Note { layer, ..note }),
        );
    }
    notes
}

type Number = fn(&Axis) -> i64;

struct Layers<'a> {
    slides: [&'a Slide; 2],
    titles: [&'static str; 2],
}

fn operation(slide: &Slide) -> String {
    let name = match slide.reduction {
        None => "a convolution",
        Some(Reduction::Max | Reduction::MaxOfNumbers) => "a maximum",
        Some(Reduction::Min) => "a minimum",
        Some(Reduction::Product) => "a product",
        Some(Reduction::Sum | Reduction::Average(_)) => "a sum or average",
        Some(Reduction::Norm(power)) => return format!("an L{power} norm"),
    };
    format!("{name} in {}-D", slide.rank())
}

impl Layers<'_> {
    /// A note whose second sentence says what each side does.
    fn contrast(&self, kind: &'static str, heading: &str, does: &dyn Fn(usize) -> String) -> Note {
        note(kind, format!("{heading}. {} {}, and {} {}.", self.titles[0], does(0), self.titles[1], does(1)))
    }

    fn causes(&self) -> Vec<Note> {
        let slides = self.slides;
        if operation(slides[0]) != operation(slides[1]) {
            return vec![
                self.contrast("operation", "The operations differ", &|side| {
                    format!("takes {}", operation(slides[side]))
                }),
            ];
        }
        let axes = (0..slides[0].rank()).map(|axis| Some([slides[0].axis(axis)?, slides[1].axis(axis)?]));
        let Some(axes) = axes.collect::<Option<Vec<[Axis; 2]>>>() else { return Vec::new() };
        let mut notes = Vec::new();
        let mut check = |kind: &'static str,
                         heading: &str,
                         differs: &dyn Fn(usize, &[Axis; 2]) -> bool,
                         does: &dyn Fn(usize, &Axis, usize) -> String| {
            let found: Vec<usize> = (0..axes.len()).filter(|&at| differs(at, &axes[at])).collect();
            let Some(&first) = found.first() else { return };
            let names: Vec<&str> =
                found.iter().filter(|&&at| axes[at] == axes[first]).map(|&at| axis_name(at, axes.len())).collect();
            let heading = format!("{heading} along the {}", names.join(" and "));
            notes.push(self.contrast(kind, &heading, &|side| does(side, &axes[first][side], first)));
        };
        let numbers: [(&str, &str, Number, Number); 4] = [
            ("kernel", "The kernels differ", Axis::taps, |_| 2),
            ("stride", "The strides differ", Axis::stride, Axis::output),
            ("dilation", "The dilations differ", Axis::dilation, Axis::taps),
            ("stride", "The inputs are spread differently", Axis::input_dilation, Axis::input),
        ];
        for (kind, heading, number, count) in numbers {
            let differs = |_, [a, b]: &[Axis; 2]| number(a) != number(b) && count(a).max(count(b)) > 1;
            check(kind, heading, &differs, &|_, axis, _| format!("has {}", number(axis)));
        }
        let pads = |side: usize, axis: &Axis, _| {
            let stamps = slides[side].form.transposed.is_some();
            let (verb, (before, after)) =
                if stamps { ("crops", axis.crop()) } else { ("pads", (axis.before(), axis.after())) };
            format!("{verb} {before} before and {after} after")
        };
        check("padding-side", "The padding falls differently", &|_, [a, b]| a.before() != b.before(), &pads);
        let ends = |[a, b]: &[Axis; 2]| {
            a.output() != b.output() && (a.before(), a.span(), a.stride()) == (b.before(), b.span(), b.stride())
        };
        check("dropped-window", "One side drops a last window", &|_, pair| ends(pair), &|_, axis, _| match axis
            .overhang()
        {
            0 => format!("has {} windows, with {} of padding after the input", axis.output(), axis.after()),
            over => format!("has {} windows, the last hanging {over} over the end", axis.output()),
        });
        let backwards = |side: usize, axis: usize| slides[side].form.reads_backwards(axis);
        let flipped = |at, [a, _]: &[Axis; 2]| a.taps() > 1 && backwards(0, at) != backwards(1, at);
        check("flipped-kernel", "The kernel is flipped", &flipped, &|side, _, at| {
            // Of a stamp and a window over inserted zeros, the window reads the kernel backwards.
            let stamps = slides.iter().any(|slide| slide.form.transposed.is_some());
            if backwards(side, at) == stamps { "takes it as it is" } else { "reverses it" }.to_owned()
        });
        notes.extend(self.divisor(&axes));
        let padded = axes.iter().flatten().any(|axis| axis.interior() != (0..axis.output()));
        if slides[0].fill != slides[1].fill && padded {
            let holds =
                |fill: Fill| ["zeros", "a reflection", "a mirror image", "the edge", "the other end"][fill as usize];
            notes.push(self.contrast("padding-value", "The padding holds different things", &|side| {
                format!("pads with {}", holds(slides[side].fill))
            }));
        }
        let groups = slides.map(|slide| (slide.groups().unwrap_or(1), slide.form.batch_groups));
        if groups[0] != groups[1] && slides[0].reduction.is_none() {
            notes.push(self.contrast("groups", "The groups differ", &|side| {
                format!("has {}", groups[side].0.max(groups[side].1))
            }));
        }
        notes
    }

    fn divisor(&self, axes: &[[Axis; 2]]) -> Option<Note> {
        // One number where every window has the same divisor, and otherwise the padding that is counted.
        let rule = |side: usize| {
            let slide = self.slides[side];
            let counted = axes.iter().map(|pair| slide.footprint(&pair[side]).counted);
            let whole = |pair: &[Axis; 2]| match &pair[side] {
                axis if slide.counts_padding() => axis.overhang() == 0,
                axis => axis.interior() == (0..axis.output()),
            };
            match slide.reduction? {
                Reduction::Sum => Some(Ok(1.0)),
                Reduction::Average(Divisor::Fixed(divisor)) => Some(Ok(divisor as f64)),
                Reduction::Average(_) => {
                    Some(if axes.iter().all(whole) { Ok(slide.volume()) } else { Err(counted.collect::<Vec<_>>()) })
                }
                _ => None,
            }
        };
        let rules = [rule(0)?, rule(1)?];
        let does = |side: usize| match &rules[side] {
            Ok(divisor) if self.slides[side].counts_padding() => {
                format!("counts the padding, so it always divides by {divisor}")
            }
            Ok(divisor) => format!("divides by {divisor}"),
            Err(_) if self.slides[side].counts_padding() => {
                "counts the padding, but not what hangs beyond it".to_owned()
            }
            Err(_) => "counts only the inputs in each window".to_owned(),
        };
        let alike = self.slides[0].reduction == self.slides[1].reduction
            && axes.iter().any(|[a, b]| (a.before(), a.output(), a.taps()) != (b.before(), b.output(), b.taps()));
        (rules[0] != rules[1] && !alike).then(|| self.contrast("divisor", "The divisors differ", &does))
    }
}
