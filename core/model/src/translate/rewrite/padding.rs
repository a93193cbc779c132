//! The ways to say one slide's padding: "valid", "same", explicit or ceil mode, for every input size or for this one.

use stridelab_base::window::{Padding, Rounding, Window};

use crate::program::{Divisor, Edge, Fill, Reduction};
use crate::slide::{Kind, Slide};
use crate::translate::plan::{Act, Id, Plan};

/// Padding repeats with the stride as the input grows. Beyond this stride, no claim is made about other sizes.
const PERIOD: i64 = 32;

/// Whether two slides that differ only in padding, rounding and divisor agree on this input, or on every input.
fn agree(a: &Slide, b: &Slide, everywhere: bool) -> bool {
    if a.kind() == Kind::Transposed {
        return a.form == b.form || a.crops().is_some_and(|crops| Some(crops) == b.crops());
    }
    a.windows().iter().zip(b.windows()).zip(&a.extents).all(|((left, right), &extent)| {
        let at = |input| {
            let axes = left.over(input).ok().zip(right.over(input).ok());
            axes.is_some_and(|(left, right)| a.footprint(&left) == b.footprint(&right))
        };
        let large = left.span() + left.stride;
        (left == right && a.reduction == b.reduction)
            || (extent.is_none_or(at)
                && ((extent.is_some() && !everywhere)
                    || (left.stride <= PERIOD && (large..large + left.stride).all(at))))
    })
}

/// The windows with their padding written out, and ceil mode's overhang as more of it.
fn written_out(slide: &Slide, everywhere: bool) -> Slide {
    slide.map(&|axis, window| {
        let extent = slide.extents[axis].unwrap_or(window.span() + window.stride);
        let (before, after) = window.padding.share(0);
        let most = after + window.stride - 1;
        *window = match window.rounding {
            _ if window.taps == 0 => *window,
            Rounding::Ceil if everywhere => Window { padding: Padding::Explicit(before, most), ..*window },
            Rounding::CeilInside if everywhere => {
                Window { padding: Padding::Explicit(before, most.min(window.span() - 1)), ..*window }
            }
            _ => window.over(extent).map_or(*window, |axis| axis.window()),
        };
        window.rounding = Rounding::Floor;
    })
}

fn padded(slide: &Slide, padding: &dyn Fn(usize) -> Padding, rounding: Rounding) -> Slide {
    slide.map(&|axis, window| (window.padding, window.rounding) = (padding(axis), rounding))
}

/// A transposed convolution with these crops, where output padding stands for a negative one at the end.
fn cropping(slide: &Slide, crop: &dyn Fn(usize) -> (i64, i64, i64)) -> Slide {
    let mut cropping = padded(slide, &|axis| Padding::Explicit(crop(axis).0, crop(axis).1), Rounding::Floor);
    cropping.form.transposed = Some((0..slide.rank()).map(|axis| crop(axis).2).collect());
    cropping
}

/// The slide without padding, as the plainest thing of its kind that a target might say.
pub(super) fn bare(slide: &Slide) -> Slide {
    let bare = match slide.kind() {
        Kind::Transposed => cropping(slide, &|_| (0, 0, 0)),
        _ => padded(slide, &|_| Padding::VALID, Rounding::Floor),
    };
    Slide { fill: Fill::Constant, ..bare }
}

impl Plan {
    /// Other spellings of the padding, the most welcome first. They are yet to be checked.
    fn spellings(&self, slide: &Slide) -> Vec<Slide> {
        let mut plain = vec![Slide { fill: Fill::Constant, ..bare(slide) }];
        let mut named = vec![Padding::SameUpper, Padding::SameLower];
        let mut explicit = vec![slide.clone()];
        if let Some(crops) = slide.crops() {
            explicit.push(cropping(slide, &|axis| (crops[axis].0, crops[axis].0, crops[axis].0 - crops[axis].1)));
            explicit.push(cropping(slide, &|axis| (crops[axis].0, crops[axis].1.max(0), (-crops[axis].1).max(0))));
        } else if slide.kind() != Kind::Transposed {
            let out = written_out(slide, false);
            let before = |axis: usize| out.windows()[axis].padding.share(0).0;
            let even = |rounding| padded(slide, &|axis| Padding::Explicit(before(axis), before(axis)), rounding);
            explicit.extend([even(Rounding::Floor), out.clone()]);
            if slide.kind() == Kind::Pool {
                for rounding in [Rounding::CeilInside, Rounding::Ceil] {
                    explicit.extend([slide.map(&|_, window| window.rounding = rounding), even(rounding)]);
                }
                explicit.retain(|it| it.explicit().is_some() || !it.rounds_up());
                explicit.push(written_out(slide, true));
            }
        }
        if self.style.literal {
            // Counts stay as they are. Only "same" and ceil mode may give way to what they come to.
            let gives_way = slide.same().is_some() || slide.rounds_up();
            explicit.retain(|it| gives_way || it == slide);
            (plain, named) = (Vec::new(), Vec::new());
        }
        let mut base = slide.clone();
        base.form.transposed.iter_mut().for_each(|extras| extras.fill(0));
        let named: Vec<Slide> = named.into_iter().map(|same| padded(&base, &|_| same, Rounding::Floor)).collect();
        let counts_first = self.writer.prefers_counts && slide.same().is_none();
        let mut all = if counts_first { [plain, explicit, named] } else { [plain, named, explicit] }.concat();
        if let Some(Reduction::Average(Divisor::Inputs | Divisor::Padded)) = slide.reduction {
            let other = if slide.counts_padding() { Divisor::Inputs } else { Divisor::Padded };
            let others: Vec<Slide> =
                all.iter().map(|it| Slide { reduction: Some(Reduction::Average(other)), ..it.clone() }).collect();
            all.extend(others.into_iter().filter(|it| !self.style.literal || it.valid()));
        }
        all
    }

    /// The slide in one call, if the target has one that gives the same numbers.
    pub(super) fn at_once(&mut self, slide: &Slide, inputs: &[Id], shape: &[Option<i64>]) -> Option<Id> {
        let spellings = self.spellings(slide);
        for everywhere in [true, false] {
            for spelling in spellings.iter().filter(|spelling| agree(slide, spelling, everywhere)) {
                if let Some(id) = self.attempt(Act::Slide(Box::new(spelling.clone())), inputs, shape.to_vec()) {
                    self.steps[id].call.sized |= !everywhere;
                    return Some(id);
                }
            }
        }
        None
    }

    /// A max pool and its unpooling, with the padding in whichever spelling the target has.
    pub(crate) fn unpooled(&mut self, slide: &Slide, input: Id) -> Option<Id> {
        let mut spellings = self.spellings(slide).into_iter().filter(|spelling| agree(slide, spelling, false));
        spellings.find_map(|spelling| self.alike(Act::Unpooled(Box::new(spelling)), &[input]))
    }

    /// Pads `input` with `value` as the slide would, and gives what is left of the slide.
    pub(super) fn pad_first(&mut self, slide: &Slide, input: Id, value: f64) -> Option<(Id, Slide)> {
        let windows = Slide { reduction: None, ..slide.clone() };
        let everywhere = !self.style.literal && agree(&windows, &written_out(&windows, true), true);
        let out = written_out(&windows, everywhere);
        agree(&windows, &out, false).then_some(())?;
        let (mut edges, mut rest) = (vec![Edge::default(); self.shape(input).len()], bare(slide));
        for (axis, (before, after)) in out.explicit()?.into_iter().enumerate() {
            let edge = Edge { before, after, interior: out.windows()[axis].input_dilation - 1 };
            edges[slide.form.input.spatial[axis]] = edge;
            rest.extents[axis] = slide.extents[axis].map(|extent| edge.extent(extent));
            rest.form.windows[axis].input_dilation = 1;
        }
        let padded = self.pad(input, &edges, slide.fill, value)?;
        self.steps[padded].call.sized |= !agree(&windows, &out, true);
        Some((padded, rest))
    }

    /// A transposed convolution that keeps all its stamps, then the crop.
    pub(super) fn crop_after(&mut self, slide: &Slide, inputs: &[Id]) -> Option<Id> {
        let crops = slide.crops()?;
        let extra = |axis: usize| (-crops[axis].1).max(if self.style.literal { slide.extra(axis) } else { 0 });
        let extended = cropping(slide, &|axis| (0, 0, extra(axis)));
        for whole in [extended, bare(slide)] {
            let mut edges = vec![Edge::default(); slide.form.output.rank()];
            for (axis, &(before, after)) in crops.iter().enumerate() {
                edges[slide.form.output.spatial[axis]] = Edge::new(-before, -after - whole.extra(axis));
            }
            // Cells that are added after the call would miss its bias.
            if inputs.len() > 2 && edges.iter().any(|edge| edge.before > 0 || edge.after > 0) {
                continue;
            }
            if let Some(stamps) = self.at_once(&whole, inputs, &whole.output_shape()) {
                return self.pad(stamps, &edges, Fill::Constant, 0.0);
            }
        }
        None
    }
}
