//! The planner: picks a method for a convolution's task, and packs and runs by it.

use stridelab_base::Result;

use crate::channelwise::{Lanes, Scheme};
use crate::dense::direct;
use crate::dense::winograd::Winograd;
use crate::filter::Filter;
use crate::scratch::{Buffer, Scratch};
use crate::slab::Cuts;
use crate::task::Task;
use crate::{Element, Plan};

/// What the planner knows of a convolution besides its task.
pub struct Brief {
    pub groups: usize,
    /// How many runs are expected to share one packing of the filter.
    pub runs: f32,
    /// Whether more than the direct sum's rounding is acceptable.
    pub inexact: bool,
    pub forced: Option<Plan>,
}

/// A [`Plan`] that is worked out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method<T> {
    Direct,
    Winograd(Winograd),
    Channelwise(Scheme<T>),
}

/// Weights, as a method reads them.
#[derive(Debug, Default)]
pub struct Packed<T> {
    weights: Buffer<T>,
    /// Elements for each group, or for each of a depthwise convolution's outputs to an input.
    each: usize,
    /// The rounding error to expect of Winograd's method, for inputs with a root mean square of 1.
    error: f64,
}

/// Multiply-adds below which a convolution is always summed directly.
const SMALL: f32 = 1e6;

/// One of `groups` groups of `task`.
fn group(task: &Task, groups: usize, index: usize) -> Task {
    let (inputs, outputs) = (task.channels.count / groups, task.filters / groups);
    task.with_channels(index * inputs..(index + 1) * inputs, index * outputs..(index + 1) * outputs)
}

/// Of a depthwise task, output `index` of the `multiplier` that each input channel has.
fn copy_of(task: &Task, multiplier: usize, index: usize) -> Task {
    let mut one = task.with_channels(0..task.channels.count, index..index + task.channels.count);
    one.channels.to = one.channels.to.wrapping_mul(multiplier as isize);
    one
}

impl<T: Element> Method<T> {
    /// The method with the least cost for `task`, which has outputs and taps.
    pub fn choose(task: &Task, brief: &Brief) -> Self {
        let one = group(task, brief.groups, 0);
        if one.channels.count == 1 {
            let copy = copy_of(task, one.filters, 0);
            let planar = task.tracks[2].to == 1 && task.tracks[2].outputs >= 16;
            match brief.forced {
                Some(Plan::Channelwise(lanes)) => return Self::Channelwise(Scheme::weighted(&copy, lanes)),
                None if one.filters < 4 || one.filters <= 8 && planar => {
                    return Self::Channelwise(Scheme::weighted(&copy, Lanes::choose(&copy)));
                }
                _ => {}
            }
        }
        let work = (one.batch.count * one.pixels() * one.filters) as f32 * (one.taps() * one.channels.count) as f32;
        match brief.forced {
            Some(Plan::Winograd(points)) if T::FLOAT => {
                Winograd::new(points, &one).map_or(Self::Direct, Self::Winograd)
            }
            None if T::FLOAT && brief.inexact && work >= SMALL => {
                let direct = (Self::Direct, direct::cycles(&one) + 0.5 * direct::packed_len(&one) as f32 / brief.runs);
                let choices =
                    Winograd::choices(&one, brief.runs).map(|(choice, cycles)| (Self::Winograd(choice), cycles));
                choices.fold(direct, |best, next| if next.1 < best.1 { next } else { best }).0
            }
            _ => Self::Direct,
        }
    }

    pub fn plan(&self) -> Plan {
        match self {
            Self::Direct => Plan::Direct,
            Self::Winograd(winograd) => Plan::Winograd(winograd.counts()),
            Self::Channelwise(scheme) => Plan::Channelwise(scheme.lanes),
        }
    }

    /// How to cut a job of which `task` is one phase. The phases repeat every `periods` outputs.
    pub fn cuts(&self, task: &Task, groups: usize, periods: [usize; 3]) -> Cuts {
        let (mut cuts, weights) = match self {
            Self::Channelwise(scheme) => (scheme.cuts(), 0),
            Self::Direct => {
                (Cuts { size: 0, multiples: [1, 0, 1, 1, 12] }, direct::packed_len(&group(task, groups, 0)))
            }
            Self::Winograd(winograd) => {
                let [rows, columns] = [0, 1].map(|at| winograd.tile()[at].saturating_mul(task.tracks[1 + at].dilation));
                (Cuts { size: 0, multiples: [1, 0, 1, rows, columns] }, winograd.packed_len(&group(task, groups, 0)))
            }
        };
        if weights > 0 {
            // A slab reads all the weights, and ends with a block that is not full.
            cuts.size = weights.saturating_mul(4).clamp(96 << 10, 1 << 20);
        } else if task.filters != task.channels.count {
            cuts.multiples[1] = 0;
        }
        for (multiple, period) in cuts.multiples[2..].iter_mut().zip(periods) {
            *multiple = multiple.saturating_mul(period);
        }
        cuts
    }

    /// Packs `filter`, which has the taps of `task`.
    pub fn pack(
        &self,
        task: &Task,
        filter: &Filter<'_, T>,
        groups: usize,
        scratch: &mut Scratch<T>,
    ) -> Result<Packed<T>> {
        let (mut packed, outputs) = (Packed::default(), filter.outputs() / groups);
        if let Self::Channelwise(scheme) = self {
            let (table, tables) = scheme.tables(task.taps(), groups);
            packed.each = table.saturating_mul(tables);
            let weights = packed.weights.room(packed.each.saturating_mul(outputs))?;
            let rows = scratch.staged.room((task.taps() + 1) * groups)?;
            for (index, tables) in weights.chunks_exact_mut(packed.each).enumerate() {
                let bias: Vec<T> = filter.bias.iter().skip(index).step_by(outputs).copied().collect();
                let layout = filter.layout.sliced(0, index, groups, outputs as isize);
                Filter { data: filter.data, layout, bias: &bias }.pack(0, groups, rows);
                scheme.pack(rows, groups, task.tracks[2].taps, tables);
            }
            return Ok(packed);
        }
        let one = group(task, groups, 0);
        packed.each = match self {
            Self::Winograd(winograd) => winograd.packed_len(&one),
            _ => direct::packed_len(&one),
        };
        let weights = packed.weights.room(packed.each.saturating_mul(groups))?;
        for (index, weights) in weights.chunks_exact_mut(packed.each).enumerate() {
            let filter = filter.with_outputs(index * outputs..(index + 1) * outputs);
            match self {
                Self::Winograd(winograd) if T::FLOAT => {
                    packed.error =
                        packed.error.max(winograd.pack(&filter, weights, scratch)?.sqrt() * winograd.error(&one));
                }
                _ => direct::pack(&filter, weights),
            }
        }
        Ok(packed)
    }

    /// Computes `task`, whose input channels start at `first`. Gives the rounding error to expect beyond the direct sum's.
    pub fn run(
        &self,
        (task, first): (&Task, usize),
        (packed, groups): (&Packed<T>, usize),
        input: &[T],
        output: &mut [T],
        scratch: &mut Scratch<T>,
    ) -> Result<f64> {
        let weights = |index: usize| &packed.weights.data()[index * packed.each..][..packed.each];
        let mut energy = 0.0_f64;
        match self {
            Self::Channelwise(scheme) => {
                let (multiplier, (table, skipped)) =
                    (task.filters / task.channels.count, scheme.tables(task.taps(), first));
                for index in 0..multiplier {
                    let rooms = [&mut scratch.staged, &mut scratch.results];
                    scheme.run(
                        &copy_of(task, multiplier, index),
                        &weights(index)[table * skipped..],
                        input,
                        output,
                        rooms,
                    )?;
                }
            }
            Self::Winograd(winograd) if T::FLOAT => {
                for index in 0..groups {
                    energy = energy.max(winograd.run(
                        &group(task, groups, index),
                        weights(index),
                        input,
                        output,
                        scratch,
                    )?);
                }
            }
            _ => {
                for index in 0..groups {
                    direct::run(&group(task, groups, index), weights(index), input, output, scratch)?;
                }
            }
        }
        Ok(if energy.is_finite() { energy.sqrt() * packed.error } else { energy })
    }
}
