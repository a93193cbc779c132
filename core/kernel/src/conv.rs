//! A convolution that keeps its packed filter, and its plan for the latest shape of input.

use std::borrow::Cow;

use stridelab_base::tensor::{Layout, Tensor, View, filled};
use stridelab_base::window::{Axis, Phase};
use stridelab_base::{Result, bail};

use crate::filter::Filter;
use crate::geometry::{Geometry, check_filter};
use crate::method::{Brief, Method, Packed};
use crate::slab::{Local, Slab};
use crate::task::{Task, is_walkable};
use crate::terms::Terms;
use crate::{ConvOptions, Element, Memory, Order, Plan, Scratch, Tuning, reference};

/// The most phases that a transposed convolution is split into: a stride of 64 each way.
const PHASES: usize = 4096;

/// How many packings of one phase's taps are kept. Inputs of different sizes may need different ones.
const PACKINGS: usize = 3;

/// Winograd's results stand if the largest is this many times the error to expect.
const MARGIN: f64 = 1e4;

/// A filter, `[o, c / groups, spatial...]`, and its settings, for any number of inputs of any size.
///
/// [`apply`](Self::apply) is the short way to use it; [`prepare`](Self::prepare) and [`run`](Self::run) are the long.
#[derive(Debug)]
pub struct Conv<'a, T: Clone> {
    weights: Cow<'a, [T]>,
    /// As the caller gave it, and with three spatial axes.
    layouts: (Layout, Layout),
    bias: Vec<T>,
    groups: usize,
    clamp: Option<(T, T)>,
    reused: bool,
    tuning: Tuning,
    values: Option<Values>,
    job: Option<Job<T>>,
    /// For each phase of the job, oldest first.
    packings: Vec<Vec<Packing<T>>>,
}

/// What a filter's values allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Values {
    /// Some are not finite, and would make a NaN of the zeros that kernels pad with.
    NotFinite,
    /// They are integers, or so large that a transform might overflow.
    Delicate,
    /// They are whole, so the sums of whole inputs should be exact.
    Whole,
    Ordinary,
}

#[derive(Debug)]
struct Job<T> {
    geometry: Geometry,
    slabs: Vec<Slab>,
    /// Each phase, and its method if it has taps. With none at all, the reference does the job.
    parts: Vec<([Phase; 3], Option<Method<T>>)>,
    /// The products of a job that has so few that a list of them is faster than any kernel.
    terms: Option<Terms<T>>,
}

#[derive(Debug)]
struct Packing<T> {
    /// For each axis: the first tap, the step between taps, and their count.
    taps: [(i64, i64, i64); 3],
    method: Method<T>,
    packed: Packed<T>,
}

impl<'a, T: Element> Conv<'a, T> {
    /// A convolution with its own copy of `filter`, planned for many runs.
    pub fn new(filter: &View<'_, T>, options: &ConvOptions<'_, T>) -> Result<Self> {
        let own = filter.to_tensor()?;
        let layout = *own.view().layout();
        Self::owning(own.into_data(), layout, options, true)
    }

    /// A convolution that borrows `filter`, planned for one run.
    pub fn borrowing(filter: &View<'a, T>, options: &ConvOptions<'_, T>) -> Result<Self> {
        Self::with(Cow::Borrowed(filter.data()), *filter.layout(), options, false)
    }

    /// A convolution that takes over the buffer that `layout` lies in, planned for many runs if `reused`.
    pub fn owning(weights: Vec<T>, layout: Layout, options: &ConvOptions<'_, T>, reused: bool) -> Result<Self> {
        layout.check_within(weights.len())?;
        Self::with(Cow::Owned(weights), layout, options, reused)
    }

    fn with(weights: Cow<'a, [T]>, layout: Layout, options: &ConvOptions<'_, T>, reused: bool) -> Result<Self> {
        let full = check_filter(&layout, options.groups, options.bias.map(<[T]>::len))?;
        let mut bias = filled(full.shape()[0], T::default())?;
        bias.iter_mut().zip(options.bias.unwrap_or_default()).for_each(|(own, given)| *own = *given);
        let ConvOptions { groups, clamp, .. } = *options;
        let (layouts, tuning) = ((layout, full), Tuning::default());
        Ok(Self {
            weights,
            layouts,
            bias,
            groups,
            clamp,
            reused,
            tuning,
            values: None,
            job: None,
            packings: Vec::new(),
        })
    }

    /// Overrides the planner from the next [`prepare`](Self::prepare) on.
    pub fn tune(&mut self, tuning: Tuning) {
        (self.tuning, self.job) = (tuning, None);
    }

    /// Plans for an input, `[n, c, spatial...]`, that lies in its buffer as `input` says. Gives the result's layout.
    pub fn prepare(&mut self, input: &Layout, axes: &[Axis], order: Order<'_>) -> Result<Layout> {
        let geometry = Geometry::conv(input, self.layouts.0.shape(), self.groups, axes, order)?;
        if self.job.as_ref().is_none_or(|job| job.geometry != geometry) {
            T::plan(self, geometry);
        }
        Ok(geometry.result)
    }

    /// The plan for the input that was prepared for; of its first phase, if it has several.
    pub fn plan(&self) -> Option<Plan> {
        let first = self.job.as_ref()?.parts.iter().find_map(|(_, method)| method.as_ref());
        Some(first.map_or(Plan::Reference, Method::plan))
    }

    /// Convolves an input that lies in `memory` as the one that was last prepared for.
    pub fn run(&mut self, memory: &mut dyn Memory<T>, scratch: &mut Scratch<T>) -> Result<()> {
        T::convolve(self, memory, scratch)
    }

    /// Convolves `input`, `[n, c, spatial...]`.
    pub fn apply(
        &mut self,
        input: &View<'_, T>,
        axes: &[Axis],
        order: Order<'_>,
        scratch: &mut Scratch<T>,
    ) -> Result<Tensor<T>> {
        let result = self.prepare(input.layout(), axes, order)?;
        let mut memory = Local::new(input.data(), result.shape())?;
        self.run(&mut memory, scratch)?;
        memory.finish(result.shape())
    }

    fn survey(&self) -> Values {
        let filter = Filter { data: &self.weights, layout: self.layouts.1, bias: &self.bias };
        let below = |bound: f64| (T::nearest(-bound), T::nearest(bound));
        let within = |(low, high): (T, T)| move |value: T| (low < value) & (value < high);
        if const { !T::FLOAT } {
            Values::Delicate
        } else if filter.all(within(below(1e12))) && self.bias.iter().copied().all(within(below(1e12))) {
            if filter.all(is_whole) { Values::Whole } else { Values::Ordinary }
        } else if filter.all(within(below(f64::INFINITY))) {
            Values::Delicate
        } else {
            Values::NotFinite
        }
    }

    pub(crate) fn make_job(&mut self, geometry: Geometry) {
        let values = self.values.unwrap_or_else(|| self.survey());
        let runs = if self.reused { 50.0 } else { 1.0 };
        let brief = Brief { groups: self.groups, runs, inexact: values != Values::Delicate, forced: self.tuning.plan };
        let whole = Slab::whole(&geometry);
        let filter = Filter { data: &self.weights, layout: self.layouts.1, bias: &self.bias };
        let terms = brief.forced.is_none().then(|| Terms::new(&geometry.rebased(), &filter, self.groups)).flatten();
        let plain = terms.is_some() || values == Values::NotFinite || brief.forced == Some(Plan::Reference);
        let (mut parts, mut cuts) = (Vec::new(), None);
        for phases in if plain { Vec::new() } else { phases(&geometry) } {
            let task = Task::new(&geometry, &whole, &phases);
            let method = (task.taps() > 0).then(|| Method::choose(&task, &brief));
            let periods = phases.map(|phase| phase.outputs.1 as usize);
            cuts = cuts.or_else(|| Some(method?.cuts(&task, self.groups, periods)));
            parts.push((phases, method));
        }
        let slabs = match cuts {
            Some(cuts) => Slab::cut(&geometry, &cuts.tuned(&self.tuning)),
            None => vec![whole],
        };
        self.packings.resize_with(parts.len().max(self.packings.len()), Vec::new);
        (self.values, self.job) = (Some(values), Some(Job { geometry, slabs, parts, terms }));
    }

    pub(crate) fn run_job(&mut self, memory: &mut dyn Memory<T>, scratch: &mut Scratch<T>) -> Result<()> {
        let Some(job) = &self.job else {
            bail!(Invalid, "a convolution must be prepared for its input before it is run")
        };
        let filter = Filter { data: &self.weights, layout: self.layouts.1, bias: &self.bias };
        let (groups, clamp, packings) = (self.groups, self.clamp, &mut self.packings);
        let whole = self.values == Some(Values::Whole);
        let transforms = job.parts.iter().any(|(_, method)| matches!(method, Some(Method::Winograd(_))));
        for slab in job.slabs.iter().filter(|slab| !slab.writes.is_empty()) {
            memory.exchange(slab.reads.clone(), slab.writes.clone(), &mut |input, output| {
                if let Some(terms) = &job.terms {
                    terms.sum(input, output);
                } else if job.parts.is_empty() {
                    reference::convolve(&job.geometry.rebased(), input, &filter, groups, output);
                }
                let exactly = || whole && input[..slab.reads.len()].iter().copied().all(is_whole);
                for directly in [transforms && exactly(), true] {
                    let mut error = 0.0_f64;
                    for ((phases, method), packings) in job.parts.iter().zip(packings.iter_mut()) {
                        let task = Task::new(&job.geometry, slab, phases);
                        let method = match method {
                            _ if task.pixels() == 0 => continue,
                            Some(Method::Winograd(_)) if directly => &Method::Direct,
                            Some(method) => method,
                            None => {
                                task.broadcast(&filter.bias[slab.outputs[1].clone()], output);
                                continue;
                            }
                        };
                        let packed = packing(packings, phases, method, &mut || {
                            method.pack(&task, &filter.with_taps(phases), groups, scratch)
                        })?;
                        error = error.max(method.run(
                            (&task, slab.channels.start),
                            (packed, groups),
                            input,
                            output,
                            scratch,
                        )?);
                    }
                    reference::clamp(output, clamp);
                    let least = MARGIN * error;
                    if error == 0.0 || error.is_finite() && output.iter().any(|value| value.exactly().abs() >= least) {
                        break;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

fn is_whole<T: Element>(value: T) -> bool {
    value.exactly().trunc() == value.exactly()
}

/// The phases of a job, or none if the reference should do it.
#[inline(never)]
fn phases(geometry: &Geometry) -> Vec<[Phase; 3]> {
    let [depth, rows, columns] = geometry.axes.map(|axis| axis.phases().take(PHASES + 1).collect::<Vec<_>>());
    let walkable = [&depth, &rows, &columns].into_iter().flatten().all(|phase| is_walkable(&phase.axis));
    let count = depth.len().saturating_mul(rows.len()).saturating_mul(columns.len());
    if !walkable || count > PHASES || geometry.input.is_empty() || geometry.output.is_empty() {
        return Vec::new();
    }
    let phase = |at: usize| {
        [depth[at / columns.len() / rows.len()], rows[at / columns.len() % rows.len()], columns[at % columns.len()]]
    };
    (0..count).map(phase).collect()
}

/// The weights for `phases` and `method`, from among `packings` or else packed now.
fn packing<'p, T: Element>(
    packings: &'p mut Vec<Packing<T>>,
    phases: &[Phase; 3],
    method: &Method<T>,
    pack: &mut dyn FnMut() -> Result<Packed<T>>,
) -> Result<&'p Packed<T>> {
    let taps = phases.each_ref().map(|phase| (phase.taps.0, phase.taps.1, phase.axis.taps()));
    if let Some(found) = packings.iter().position(|packing| packing.taps == taps && packing.method == *method) {
        return Ok(&packings[found].packed);
    }
    if packings.len() == PACKINGS {
        packings.remove(0);
    }
    packings.push(Packing { taps, method: *method, packed: pack()? });
    Ok(&packings[packings.len() - 1].packed)
}
