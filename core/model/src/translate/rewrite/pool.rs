//! Pools: the target's own where it has one, with the padding and the divisor put right, or else slices.

use stridelab_base::limits::RECIPE_PIECES;
use stridelab_base::window::{Adaptive, Padding, Window};

use super::layout::{Held, order_for, roles_held};
use super::moves::range;
use super::padding::bare;
use crate::program::{Dims, Divisor, Edge, Extent, Fill, Function, Operator, Reduction, Whole};
use crate::slide::Slide;
use crate::translate::plan::{Act, Id, Plan};

const PADDED: Reduction = Reduction::Average(Divisor::Padded);

fn reducing(slide: &Slide, reduction: Reduction) -> Slide {
    Slide { reduction: Some(reduction), ..slide.clone() }
}

/// Whether some window of an average holds no input. Those at the ends tell, as far as a dilation's gaps reach.
fn has_empty_window(slide: &Slide) -> bool {
    (0..slide.rank()).filter_map(|axis| slide.axis(axis)).any(|axis| {
        let ends = (0..axis.output().min(RECIPE_PIECES as i64)).flat_map(|at| [at, axis.output() - 1 - at]);
        ends.into_iter().any(|output| axis.reads(output).count == 0)
    })
}

impl Plan {
    /// The layout in which the target pools a tensor that has `dims`, and the tensor in it.
    pub(crate) fn lay_for_pool(&mut self, dims: &Dims, input: &Held, rank: usize) -> Option<(Dims, Held)> {
        let rest = |axis: &usize| !dims.spatial.contains(axis) && ![dims.batch, dims.channel].contains(&Some(*axis));
        let mut others = (0..input.order.iter().flatten().count()).filter(rest);
        let (batch, channel) = (dims.batch.or_else(|| others.next()), dims.channel.or_else(|| others.next()));
        let roles = Dims { batch, channel, spatial: dims.spatial.clone() };
        let whole = batch.is_some() && channel.is_some();
        if others.next().is_some() || rank > 3 || (self.writer.inputs.contains('?') && !whole) {
            let spatial = dims.spatial.iter().map(|&axis| input.place(axis)).collect();
            return Some((Dims { spatial, ..Dims::default() }, input.clone()));
        }
        let held = roles_held(input, &roles).map(|dims| (dims, Whole::Outputs));
        let layout = self.choose_layout(self.writer.inputs, held, rank)?.0;
        let order = order_for(&roles, &layout);
        Some((layout, Held { id: self.arrange(input, &order)?, order }))
    }

    /// The slide and its input, both in the target's layout.
    pub(crate) fn lay_pool(&mut self, source: &Slide, input: &Held) -> Option<(Slide, Held)> {
        let lifted = self.lifted(source);
        let (dims, laid) = self.lay_for_pool(&source.form.input, input, lifted.rank())?;
        let windows = if dims.spatial.len() == lifted.rank() { lifted.form.windows } else { source.windows().to_vec() };
        Some((Slide::pool(&dims, windows, source.reduction?, self.shape(laid.id)), laid))
    }

    /// A sliding pool of any kind.
    pub(crate) fn pool(&mut self, source: &Slide, input: &Held) -> Option<Held> {
        let (slide, laid) = self.lay_pool(source, input)?;
        Some(laid.with(self.reduce(&slide, laid.id)?))
    }

    /// The shape that a pool leaves of `input`.
    pub(crate) fn pooled_shape(&self, slide: &Slide, input: Id) -> Vec<Extent> {
        let mut shape = self.shape(input).to_vec();
        slide.form.input.spatial.iter().zip(slide.output_extents()).for_each(|(&axis, extent)| shape[axis] = extent);
        shape
    }

    fn pool_call(&mut self, slide: &Slide, input: Id) -> Option<Id> {
        let placed = slide.form.input.batch.is_some() || self.writer.inputs.contains('?');
        placed.then(|| self.at_once(slide, &[input], &self.pooled_shape(slide, input)))?
    }

    fn reduce(&mut self, slide: &Slide, input: Id) -> Option<Id> {
        if let Some(call) = self.pool_call(slide, input) {
            return Some(call);
        }
        match slide.reduction? {
            Reduction::Max | Reduction::MaxOfNumbers => {
                self.over_padded(slide, input, f64::NEG_INFINITY, Operator::Maximum)
            }
            Reduction::Min => {
                let negated = self.unary(Function::Negate, input)?;
                let largest = self.reduce(&reducing(slide, Reduction::Max), negated)?;
                self.unary(Function::Negate, largest)
            }
            Reduction::Product => self.over_padded(slide, input, 1.0, Operator::Multiply),
            Reduction::Sum => self.sum_over(slide, input, 1.0),
            Reduction::Average(Divisor::Fixed(divisor)) => self.sum_over(slide, input, divisor as f64),
            Reduction::Average(_) => self.average(slide, input),
            Reduction::Norm(2.0) => {
                let squares = self.binary(Operator::Multiply, input, input)?;
                let sums = self.reduce(&reducing(slide, Reduction::Sum), squares)?;
                self.unary(Function::Sqrt, sums)
            }
            Reduction::Norm(_) => None,
        }
    }

    /// Pads with a value that changes nothing, then pools.
    fn over_padded(&mut self, slide: &Slide, input: Id, neutral: f64, operator: Operator) -> Option<Id> {
        let (padded, rest) = self.pad_first(slide, input, neutral)?;
        self.unpadded(&rest, padded).or_else(|| self.by_slices(&rest, padded, operator))
    }

    fn unpadded(&mut self, slide: &Slide, input: Id) -> Option<Id> {
        self.pool_call(slide, input).or_else(|| {
            let dense = self.pool_call(&slide.map(&|_, window| window.stride = 1), input)?;
            self.subsample(dense, &slide.form.input, &slide.each(|window| window.stride))
        })
    }

    /// Along one axis after another, combines a strided slice for each tap.
    fn by_slices(&mut self, slide: &Slide, mut input: Id, operator: Operator) -> Option<Id> {
        for (&axis, window) in slide.form.input.spatial.iter().zip(slide.windows()) {
            (window.taps <= RECIPE_PIECES as i64).then_some(())?;
            let mut total = None;
            for offset in (0..window.taps).map(|tap| tap * window.dilation) {
                let tap = self.along(input, axis, range(offset, offset + 1 - window.span(), window.stride))?;
                total = Some(total.map_or(Some(tap), |total| self.binary(operator, total, tap))?);
            }
            input = total?;
        }
        Some(input)
    }

    /// Each window's sum over a number that the target chooses, and that number.
    fn scaled_sum(&mut self, slide: &Slide, input: Id) -> Option<(Id, f64)> {
        let overhangs = slide.rounds_up() || slide.any(|window| window.input_dilation > 1);
        let mean = (!overhangs).then(|| self.pool_call(&reducing(slide, PADDED), input)).flatten();
        if let Some(mean) = mean {
            return Some((mean, slide.volume()));
        }
        if let Some(sum) = self.pool_call(&reducing(slide, Reduction::Sum), input) {
            return Some((sum, 1.0));
        }
        let (padded, rest) = self.pad_first(slide, input, 0.0)?;
        let mean = self.unpadded(&reducing(&rest, PADDED), padded).map(|mean| (mean, slide.volume()));
        mean.or_else(|| Some((self.by_slices(&rest, padded, Operator::Add)?, 1.0)))
    }

    fn sum_over(&mut self, slide: &Slide, input: Id, divisor: f64) -> Option<Id> {
        let (sum, scale) = self.scaled_sum(slide, input)?;
        if scale % divisor == 0.0 {
            return self.with_number(Operator::Multiply, sum, scale / divisor);
        }
        let sum = self.with_number(Operator::Multiply, sum, scale)?;
        self.with_number(Operator::Divide, sum, divisor)
    }

    /// Where the divisor changes from window to window, the same pool over ones gives it.
    fn average(&mut self, slide: &Slide, input: Id) -> Option<Id> {
        let whole = |axis: usize| {
            let axis = slide.axis(axis);
            axis.is_some_and(|it| {
                if slide.counts_padding() { it.overhang() == 0 } else { it.interior() == (0..it.output()) }
            })
        };
        let steady = !slide.rounds_up() && (slide.counts_padding() || slide.valid());
        if steady || (0..slide.rank()).all(whole) {
            let mean = self.sum_over(slide, input, slide.volume())?;
            self.steps[mean].call.sized |= !steady;
            return Some(mean);
        }
        if slide.counts_padding() {
            // The padding counts and the overhang does not, so the padding becomes input.
            let (pads, mut edges) = (slide.explicit()?, vec![Edge::default(); self.shape(input).len()]);
            let mut rest = reducing(&bare(slide), Reduction::Average(Divisor::Inputs));
            for (axis, &(before, after)) in pads.iter().enumerate() {
                edges[slide.form.input.spatial[axis]] = Edge::new(before, after);
                rest.extents[axis] = Some(slide.axis(axis)?.padded());
                rest.form.windows[axis].padding = Padding::Explicit(0, slide.axis(axis)?.overhang());
            }
            let padded = self.pad(input, &edges, Fill::Constant, 0.0)?;
            let mean = self.reduce(&rest, padded)?;
            self.steps[mean].call.sized = true;
            return Some(mean);
        }
        let (sums, scale) = self.scaled_sum(slide, input)?;
        let ones = self.alike(Act::Ones, &[input])?;
        let mut counts = self.scaled_sum(slide, ones)?.0;
        if has_empty_window(slide) {
            counts = self.unary(Function::Clamp((0.5 / scale) as f32, f32::INFINITY), counts)?;
        }
        self.binary(Operator::Divide, sums, counts)
    }

    /// An adaptive or global pool.
    pub(crate) fn adapt(
        &mut self,
        dims: &Dims,
        outputs: &[Extent],
        reduction: Reduction,
        input: &Held,
    ) -> Option<Held> {
        let global = outputs.iter().all(|&output| output == Some(1));
        let placed = |held: &Held| dims.spatial.iter().map(|&axis| held.place(axis)).collect::<Vec<usize>>();
        let adaptive = |plan: &mut Self, dims: Dims, held: &Held| {
            let mut shape = plan.shape(held.id).to_vec();
            dims.spatial.iter().zip(outputs).for_each(|(&axis, output)| shape[axis] = output.or(shape[axis]));
            Some(held.with(plan.attempt(Act::Adaptive(dims, outputs.to_vec(), reduction), &[held.id], shape)?))
        };
        if global
            && !(self.style.layers && dims.batch.is_some())
            && let Some(reduced) = adaptive(self, Dims { spatial: placed(input), ..Dims::default() }, input)
        {
            return Some(reduced);
        }
        let (layout, laid) = self.lay_for_pool(dims, input, outputs.len())?;
        if let Some(pooled) = adaptive(self, layout, &laid) {
            return Some(pooled);
        }

        let extents: Vec<i64> =
            placed(input).into_iter().map(|axis| self.shape(input.id)[axis]).collect::<Option<_>>()?;
        let shares =
            extents.iter().zip(outputs).map(|(&extent, output)| Adaptive::new(extent, output.unwrap_or(extent)).ok());
        let shares: Vec<Adaptive> = shares.collect::<Option<_>>()?;
        let slide = |plan: &mut Self, windows: Vec<Window>, held: &Held| {
            let shape: Vec<Extent> =
                (0..held.order.iter().flatten().count()).map(|axis| plan.shape(held.id)[held.place(axis)]).collect();
            plan.pool(&Slide::pool(dims, windows, reduction, &shape), held)
        };
        let even: Vec<Option<Window>> = shares.iter().map(|share| share.uniform().map(|axis| axis.window())).collect();
        let mut pooled = slide(self, even.iter().map(|window| window.unwrap_or(Window::new(1))).collect(), input)?;
        for (at, share) in shares.iter().enumerate().filter(|&(at, _)| even[at].is_none()) {
            (share.output() <= RECIPE_PIECES as i64 && !matches!(reduction, Reduction::Average(Divisor::Fixed(_))))
                .then_some(())?;
            let (axis, mut pieces) = (pooled.place(dims.spatial[at]), Vec::new());
            for cells in (0..share.output()).map(|output| share.reads(output)) {
                let piece = pooled.with(self.along(pooled.id, axis, range(cells.start, cells.end, 1))?);
                let mut windows = vec![Window::new(1); shares.len()];
                windows[at].taps = cells.end - cells.start;
                pieces.push(slide(self, windows, &piece)?.id);
            }
            pooled.id = self.concat(&pieces, axis)?;
        }
        self.steps[pooled.id].call.sized = true;
        Some(pooled)
    }
}
