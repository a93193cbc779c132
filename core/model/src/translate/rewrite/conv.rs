//! Convolutions: which of the target's calls comes nearest, and the recipe for what that call lacks.

use stridelab_base::limits::RECIPE_PIECES;
use stridelab_base::window::{Padding, Window};

use super::layout::{Held, order_for, read_layout, roles_held};
use super::moves::range;
use super::padding::bare;
use crate::program::{Dims, Edge, Extent, Fill, Groups, Index, Operator, Whole};
use crate::slide::{Kind, Slide};
use crate::translate::plan::{Act, Id, Plan};

// What can be done outside the call, as bits. A smaller sum is the better recipe.
/// Step by 1, then keep every nth output.
const SUBSAMPLE: u8 = 1;
/// Convolve each group apart, and join the results.
const SPLIT: u8 = 2;
/// Put zeros between the kernel's taps.
const SPREAD_KERNEL: u8 = 4;
/// Put zeros between the input's cells.
const SPREAD_INPUT: u8 = 8;

/// With more groups than this, any other recipe is shorter than a call for each.
const FEW_GROUPS: i64 = 4;

/// The slide as the target's call of one kind would have it.
struct Route {
    slide: Slide,
    /// The steps of a subsampling that this kind of call needs in any case.
    steps: Vec<i64>,
    outside: u8,
}

/// What is left for the call once `outside` is done outside it.
fn relaxed(slide: &Slide, outside: u8) -> Slide {
    let mut inner = slide.map(&|_, window| {
        if outside & SUBSAMPLE != 0 && slide.kind() != Kind::Transposed {
            window.stride = 1;
        }
        if outside & SPREAD_KERNEL != 0 {
            (window.taps, window.dilation) = (window.span(), 1);
        }
        if outside & SPREAD_INPUT != 0 {
            window.input_dilation = 1;
        }
    });
    if let (Groups::Count(groups), true) = (slide.form.groups, outside & SPLIT != 0) {
        let part = |extent: Extent, parts: i64| extent.map(|extent| extent / parts);
        (inner.inputs, inner.batch) = (part(slide.inputs, groups), part(slide.batch, slide.form.batch_groups));
        inner.outputs = part(slide.outputs, groups * slide.form.batch_groups);
        (inner.form.groups, inner.form.batch_groups) = (Groups::Count(1), 1);
    }
    inner
}

/// The same numbers from a call of `kind`, and the steps of the subsampling that must follow it.
pub(crate) fn recast(slide: &Slide, kind: Kind) -> Option<(Slide, Vec<i64>)> {
    let (mut steps, inserts) = (vec![1; slide.rank()], slide.any(|window| window.input_dilation > 1));
    let mut recast = if kind == Kind::Transposed { slide.clone() } else { slide.plain()? };
    if kind == Kind::Transposed && slide.kind() != kind {
        ((inserts || !slide.form.flipped.contains(&false))
            && slide.fill == Fill::Constant
            && !slide.any(|window| window.taps == 0))
        .then_some(())?;
        steps = slide.each(|window| window.stride);
        let pads = slide.explicit()?;
        recast = slide.map(&|axis, window| {
            let full = window.span() - 1;
            let padding = Padding::Explicit(full - pads[axis].0, full - pads[axis].1);
            *window = Window { stride: window.input_dilation, input_dilation: 1, padding, ..*window };
        });
        recast.form.transposed = Some(vec![0; slide.rank()]);
        recast.form.flipped.iter_mut().for_each(|flipped| *flipped ^= true);
    }
    recast.form.groups = if kind == Kind::Depthwise {
        let each_alone = slide.groups() == slide.inputs && slide.groups() != Some(1) && slide.form.batch_groups == 1;
        (slide.kind() == kind || each_alone).then_some(Groups::Depthwise)?
    } else {
        Groups::Count(slide.groups()?)
    };
    Some((recast, steps))
}

impl Plan {
    /// The slide with as many spatial axes as the target needs: it adds axes of one cell in front.
    pub(super) fn lifted(&self, slide: &Slide) -> Slide {
        let mut lifted = slide.map(&|_, window| {
            if window.taps == 1 && !self.style.literal {
                window.dilation = 1;
            }
        });
        while lifted.rank() < self.writer.least_axes {
            let padding = slide.same().unwrap_or(Padding::VALID);
            let rounding = slide.windows().first().map(|window| window.rounding).unwrap_or_default();
            lifted.form.windows.insert(0, Window { padding, rounding, ..Window::new(1) });
            lifted.form.flipped.insert(0, false);
            lifted.form.transposed.iter_mut().for_each(|extras| extras.insert(0, 0));
            lifted.extents.insert(0, Some(1));
        }
        lifted
    }

    /// Of the layouts that the target takes, the one in which a tensor is held, or else the target's own.
    pub(crate) fn choose_layout(&self, taken: &str, held: Option<(Dims, Whole)>, rank: usize) -> Option<(Dims, Whole)> {
        let mut layouts = taken.split_whitespace().filter(|&it| it != "?").map(|it| read_layout(it, rank));
        let own = layouts.clone().next()?;
        let held = held.filter(|held| held.0.spatial.len() == rank && (self.style.literal || !self.style.native));
        Some(match held {
            Some((dims, _)) if taken.contains('?') => (dims, own.1),
            Some((dims, _)) => layouts.find(|layout| layout.0 == dims).unwrap_or(own),
            None => own,
        })
    }

    /// Whether the target has a call for the slide, padding aside.
    pub(super) fn takes(&self, slide: &Slide, inputs: usize) -> bool {
        let bare = bare(slide);
        let shape = bare.output_shape();
        let input = slide.form.input.shape(slide.batch, slide.inputs, &slide.extents);
        self.say(&Act::Slide(Box::new(bare)), &vec![&input[..]; inputs], &shape, self.style.layers).is_some()
    }

    fn route(&self, source: &Slide, kind: Kind, input: &Held, filter: &Held) -> Option<Route> {
        let (mut slide, steps) = recast(&self.lifted(source), kind)?;
        let (form, rank) = (&source.form, slide.rank());
        let held = roles_held(input, &form.input).map(|dims| (dims, Whole::Outputs));
        slide.form.input = self.choose_layout(self.writer.inputs, held, rank)?.0;
        let kept = self.writer.inputs.contains('?') && slide.form.input == form.input;
        slide.form.output = if kept { form.output.clone() } else { slide.form.input.clone() };
        let held = roles_held(filter, &form.filter).map(|dims| (dims, form.whole));
        (slide.form.filter, slide.form.whole) = self.choose_layout((self.writer.filters)(kind, rank), held, rank)?;
        let mut unflipped = slide.clone();
        unflipped.form.flipped.fill(false);
        let outside = (0..2 * SPREAD_INPUT).find(|&outside| self.takes(&relaxed(&unflipped, outside), 2))?;
        Some(Route { slide, steps, outside })
    }

    /// A convolution of any kind.
    pub(crate) fn convolve(&mut self, source: &Slide, input: &Held, filter: &Held, bias: Option<Id>) -> Option<Held> {
        let kinds: &[Kind] = match source.kind() {
            Kind::Transposed if self.style.literal && self.writer.inputs.contains('?') => {
                &[Kind::Transposed, Kind::Conv]
            }
            Kind::Transposed if self.style.literal => &[Kind::Transposed],
            Kind::Transposed => &[Kind::Transposed, Kind::Depthwise, Kind::Conv],
            Kind::Conv if self.style.literal => &[Kind::Conv, Kind::Depthwise],
            _ => &[Kind::Depthwise, Kind::Conv, Kind::Transposed],
        };
        let many = source.groups().is_none_or(|groups| groups > FEW_GROUPS);
        let routes = kinds.iter().filter_map(|&kind| self.route(source, kind, input, filter));
        let Route { mut slide, steps, outside } =
            routes.min_by_key(|route| (many && route.outside & SPLIT != 0, route.outside))?;

        let layout = (slide.form.filter.clone(), slide.form.whole);
        let mut flips: Vec<usize> = (0..slide.rank()).filter(|&axis| slide.form.flipped[axis]).collect();
        if self.takes(&relaxed(&slide, outside), 2) && (self.style.literal || !self.style.native) {
            flips.clear();
        }
        flips.iter().for_each(|&axis| slide.form.flipped[axis] = false);
        let filter = self.converting(filter.id, |plan| {
            let laid =
                plan.lay_filter(filter, &(source.form.filter.clone(), source.form.whole), &layout, source.groups())?;
            let flipped = plan.flip(laid, flips.iter().map(|&axis| layout.0.spatial[axis]).collect())?;
            let mut edges = vec![Edge::default(); layout.0.rank()];
            for (&axis, window) in layout.0.spatial.iter().zip(slide.windows()).filter(|_| outside & SPREAD_KERNEL != 0)
            {
                edges[axis].interior = window.dilation - 1;
            }
            plan.pad(flipped, &edges, Fill::Constant, 0.0)
        })?;
        slide = relaxed(&slide, outside & SPREAD_KERNEL);

        let arranged = self.arrange(input, &order_for(&source.form.input, &slide.form.input))?;
        let inputs: Vec<Id> = [arranged, filter].into_iter().chain(bias).collect();
        let convolved = self.apply(&slide, outside, &inputs)?;
        let id = self.subsample(convolved, &slide.form.output, &steps)?;
        Some(Held { id, order: order_for(&source.form.output, &slide.form.output) })
    }

    /// Keeps every nth cell of each spatial axis.
    pub(super) fn subsample(&mut self, input: Id, dims: &Dims, steps: &[i64]) -> Option<Id> {
        let mut subscript = vec![Index::ALL; self.shape(input).len()];
        dims.spatial.iter().zip(steps).for_each(|(&axis, &step)| subscript[axis] = range(0, 0, step));
        self.slice(input, &subscript)
    }

    /// The call and all that is done outside it, on tensors that are in its layouts.
    fn apply(&mut self, slide: &Slide, outside: u8, inputs: &[Id]) -> Option<Id> {
        if outside & (SUBSAMPLE | SPREAD_INPUT) != 0 {
            let (input, rest) = self.pad_first(slide, inputs[0], 0.0)?;
            let inputs = [&[input], &inputs[1..]].concat();
            let dense = self.apply(&relaxed(&rest, outside & SUBSAMPLE), outside & SPLIT, &inputs)?;
            let steps = if outside & SUBSAMPLE != 0 { slide.each(|window| window.stride) } else { Vec::new() };
            return self.subsample(dense, &slide.form.output, &steps);
        }
        let splits = outside & SPLIT != 0;
        if !splits
            && self.takes(slide, inputs.len())
            && let Some(whole) = self.padded_call(slide, inputs)
        {
            return Some(whole);
        }
        let sums =
            if splits { self.split(slide, inputs[0], inputs[1]) } else { self.padded_call(slide, &inputs[..2]) }?;
        let Some(&bias) = inputs.get(2) else { return Some(sums) };
        let trailing = slide.form.output.rank() - 1 - slide.form.output.channel?;
        let subscript = [vec![Index::ALL], vec![Index::NewAxis; trailing]].concat();
        let bias = self.slice(bias, &subscript)?;
        self.binary(Operator::Add, sums, bias)
    }

    fn padded_call(&mut self, slide: &Slide, inputs: &[Id]) -> Option<Id> {
        if let Some(call) = self.at_once(slide, inputs, &slide.output_shape()) {
            return Some(call);
        }
        if slide.kind() == Kind::Transposed {
            return self.crop_after(slide, inputs);
        }
        let (padded, rest) = self.pad_first(slide, inputs[0], 0.0)?;
        self.at_once(&rest, &[&[padded], &inputs[1..]].concat(), &slide.output_shape())
    }

    /// A call for each group of channels, or of the batch.
    fn split(&mut self, slide: &Slide, input: Id, filter: Id) -> Option<Id> {
        let (form, part) = (&slide.form, relaxed(slide, SPLIT));
        let by_batch = form.batch_groups > 1;
        let count = if by_batch { form.batch_groups } else { slide.groups()? };
        (count <= RECIPE_PIECES as i64).then_some(())?;
        let input_axis = if by_batch { form.input.batch } else { form.input.channel }?;
        let filter_axis =
            if form.whole == Whole::Inputs && !by_batch { form.filter.channel } else { form.filter.batch }?;
        let share = |plan: &mut Self, tensor: Id, axis: usize, at: i64| {
            let each = plan.shape(tensor)[axis]? / count;
            plan.along(tensor, axis, range(at * each, (at + 1) * each, 1))
        };
        let mut results = Vec::new();
        for at in 0..count {
            let input = share(self, input, input_axis, at)?;
            let filter = self.converting(filter, |plan| share(plan, filter, filter_axis, at))?;
            results.push(self.padded_call(&part, &[input, filter])?);
        }
        self.concat(&results, form.output.channel?)
    }
}
