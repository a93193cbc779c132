//! The values that go into an op: typed, preset, given or made up, in that order of precedence.

use std::collections::BTreeMap;
use std::sync::Mutex;

use stridelab_base::Result;
use stridelab_base::limits::{DRAWN_WORK, RANK};
use stridelab_model::program::{Dims, Element, Op, Program, Value, Whole};

use super::data::{Data, Supply, flat, stored, unflat};
use super::finish::Finish;
use super::samples::scrambled;
use super::{Action, At, Subject, extent};
use crate::options::{Edit, InputPreset, KernelPreset, Options};

pub(crate) struct Values {
    input: Option<Data>,
    /// The op's second input: a filter, indices, or a gradient.
    pub(super) second: Option<Data>,
    /// The shown filter's weights as they are drawn, tap by tap and then channel by channel.
    pub(super) weights: Vec<f64>,
    pub bias: Option<f64>,
    /// What a padding op's cells hold.
    pub fill: f64,
    pub(super) finish: Finish,
    pub(super) element: Element,
    /// The item of the batch that the shown filter reads.
    batch: i64,
    /// The extents of the input's axes, in its own layout, and of its spatial ones.
    pub(super) shapes: (Vec<i64>, At),
    preset: InputPreset,
    edits: Vec<Edit>,
    /// Results that have been computed, by their row-major order among the spots, or in the field of an unpooling.
    pub(super) results: Mutex<BTreeMap<i64, f64>>,
}

impl Subject {
    /// The index of a cell in a tensor whose axes are `dims`. Axes without a role are at 0.
    pub(super) fn index(&self, dims: &Dims, batch: i64, channel: i64, at: &At) -> At {
        let mut index = [0; RANK];
        dims.batch.into_iter().for_each(|axis| index[axis] = batch);
        dims.channel.into_iter().for_each(|axis| index[axis] = channel);
        dims.spatial.iter().zip(&at[self.lifted..]).for_each(|(&axis, &at)| index[axis] = at);
        index
    }

    /// The shown channel's cell `at` in the op's result.
    pub(super) fn result_index(&self, at: &At) -> At {
        match &self.node.op {
            Op::Conv(conv) => self.index(&conv.output, 0, self.filter, at),
            op => op.dims().map_or(*at, |dims| self.index(dims, 0, self.filter, at)),
        }
    }

    /// The tap as the filter stores it.
    pub fn stored_tap(&self, tap: &At) -> At {
        self.each(&|track, axis| if track.flipped { track.taps() - 1 - tap[axis] } else { tap[axis] })
    }

    /// What an [`Edit`] calls the shown channel's input cell `at`, or its weight at that stored tap.
    pub fn edit_key(&self, kernel: bool, at: &At) -> [i64; 5] {
        let within = self.channel - self.channels.read_by(self.filter).start;
        if kernel { [self.filter, within, at[0], at[1], at[2]] } else { [-1, self.channel, at[0], at[1], at[2]] }
    }
}

impl Values {
    /// The values of `subject`, unless `cells` results would take too long to compute.
    pub fn new(
        program: &Program,
        subject: &Subject,
        options: &Options,
        supply: Supply<'_>,
        cells: i64,
    ) -> Result<Option<Self>> {
        let each = subject.product(&|track, _| track.taps()).saturating_mul(subject.channels.depth().max(1));
        let overlaps = if let Action::Gradient(_) = subject.action { each } else { 1 };
        if each.saturating_mul(cells.max(1)).saturating_mul(overlaps) > DRAWN_WORK {
            return Ok(None);
        }
        let node = &subject.node;
        let data = |value: Option<&Value>| value.map_or(Ok(None), |&value| supply(value));
        let bias = data(node.inputs.get(2))?.map(|bias| bias.at(&[subject.filter]));
        let shape = program.shape(subject.input).unwrap_or_default().iter().map(|it| it.unwrap_or(1)).collect();
        let spots = matches!(subject.action, Action::Stamp | Action::Unpool);
        let mut values = Self {
            input: data(Some(&subject.input))?.filter(|_| options.input == InputPreset::Mixed),
            second: data(node.inputs.get(1))?,
            weights: Vec::new(),
            bias: node.inputs.get(2).map(|_| bias.unwrap_or(1.0)),
            fill: data(subject.fill.as_ref())?.map_or(0.0, |fill| fill.at(&[0; RANK])),
            finish: Finish::after(program, node, supply)?,
            element: program.type_of(node.outputs[0]).element,
            batch: 0,
            shapes: (shape, subject.each(&|track, _| if spots { track.windows } else { track.cells })),
            preset: options.input,
            edits: if subject.rank() <= 3 { options.edits.clone() } else { Vec::new() },
            results: Mutex::default(),
        };
        if let Op::Conv(conv) = &node.op {
            let share = extent(program, subject.input, conv.input.batch).unwrap_or(0) / conv.batch_groups;
            values.batch = subject.filter / (subject.channels.outputs / conv.batch_groups).max(1) * share;
            values.weights = values.filter(subject, &conv.filter, conv.whole, options.kernel);
        }
        if subject.action == Action::Unpool {
            values.land(subject);
        }
        Ok(Some(values))
    }

    fn typed(&self, cell: [i64; 5]) -> Option<f64> {
        self.edits.iter().find(|edit| edit.cell == cell).map(|edit| edit.value.into())
    }

    fn filter(&self, subject: &Subject, dims: &Dims, whole: Whole, preset: KernelPreset) -> Vec<f64> {
        let (taps, rank, filter) = (subject.each(&|track, _| track.taps()), subject.rank(), subject.filter);
        let (reads, mut weights) = (subject.channels.read_by(filter), Vec::new());
        subject.walk(&taps, &mut |tap| {
            let tap = subject.stored_tap(tap);
            for (within, channel) in (0..).zip(reads.clone()) {
                let index = match whole {
                    Whole::Outputs => subject.index(dims, filter, within, &tap),
                    Whole::Inputs => subject.index(dims, filter % subject.channels.filters(), channel, &tap),
                };
                let given = self.second.as_ref().filter(|_| preset == KernelPreset::Mixed);
                let weight = self.typed([filter, within, tap[0], tap[1], tap[2]]);
                let weight = weight.or(given.map(|data| data.at(&index[..dims.rank()])));
                let seed = filter.wrapping_mul(4099) + within;
                weights.push(weight.unwrap_or_else(|| preset.value(seed, &taps[..rank], &tap[..rank])));
            }
        });
        weights
    }

    /// The element of the op's first input at spatial index `at`.
    pub fn input(&self, subject: &Subject, channel: i64, at: &At) -> f64 {
        let rank = subject.rank();
        self.typed([-1, channel, at[0], at[1], at[2]]).unwrap_or_else(|| match (&self.input, subject.node.op.dims()) {
            (Some(data), Some(dims)) => data.at(&subject.index(dims, self.batch, channel, at)[..data.shape.len()]),
            // A zero would scatter nothing to see.
            _ if self.preset == InputPreset::Mixed && subject.spreads() => {
                (1 + scrambled(channel, &at[..rank], 5)).into()
            }
            _ => self.preset.value(
                channel,
                &self.shapes.1[..rank],
                &at[..rank],
                if subject.has_kernel() { 6 } else { 10 },
            ),
        })
    }

    /// The element of the op's second input for `window`, in the shown channel, if it has data.
    pub(super) fn second(&self, subject: &Subject, window: &At) -> Option<f64> {
        self.second.as_ref().map(|data| data.at(&subject.result_index(window)[..data.shape.len()]))
    }

    /// The value that `window` scatters.
    pub fn spot(&self, subject: &Subject, window: &At) -> f64 {
        if let Action::Gradient(_) = subject.action {
            return self.second(subject, window).unwrap_or_else(|| (1 + scrambled(-1, window, 5)).into());
        }
        self.input(subject, subject.channel, window)
    }

    /// The weights that `tap` has for each channel that the filter reads.
    pub(super) fn weights(&self, subject: &Subject, tap: &At) -> &[f64] {
        let order = flat(&subject.each(&|track, _| track.taps())[..subject.rank()], tap) as usize;
        let depth = subject.channels.depth() as usize;
        self.weights.get(order * depth..(order + 1) * depth).unwrap_or_default()
    }

    /// The shown channel's weight at `tap`.
    pub fn weight(&self, subject: &Subject, tap: &At) -> f64 {
        let within = subject.channel - subject.channels.read_by(subject.filter).start;
        self.weights(subject, tap).get(within as usize).copied().unwrap_or(0.0)
    }

    /// The layer's result at `at`, given the window op's. The steps between are added to `tell`.
    pub(super) fn finished(&self, subject: &Subject, at: &At, value: f64, tell: Option<&mut Vec<String>>) -> f64 {
        self.finish.apply(stored(value, self.element), subject.result_index(at), tell)
    }

    /// The flat index of `index` over the `counted` axes of `shape`.
    pub(super) fn count_over(counted: &[usize], shape: &[i64], index: &At) -> i64 {
        let pick = |from: &[i64]| counted.iter().map(|&axis| from.get(axis).copied().unwrap_or(1)).collect::<Vec<_>>();
        flat(&pick(shape), &pick(index))
    }

    /// Puts every given input of an unpooling where its index says, since it may be far from its window.
    fn land(&mut self, subject: &Subject) {
        let (Some(indices), Op::Unpool(unpool)) = (&self.second, &subject.node.op) else { return };
        let (shape, origin) = (self.field_shape(subject), subject.result_index(&[0; RANK]));
        let (cells, mut landed) = (subject.each(&|track, _| track.cells), BTreeMap::new());
        for order in 0..indices.shape.iter().fold(1_i64, |count, &it| count.saturating_mul(it)).min(64 * DRAWN_WORK) {
            let source = unflat(&indices.shape, order);
            let target = Self::aimed(&unpool.indices, &shape, source, (indices.element)(order));
            let spatial = |index: &At| {
                subject.each(&|_, axis| {
                    axis.checked_sub(subject.lifted).map_or(0, |axis| index[unpool.dims.spatial[axis]])
                })
            };
            if (0..shape.len()).all(|axis| unpool.dims.spatial.contains(&axis) || target[axis] == origin[axis]) {
                let own = subject.result_index(&spatial(&source)) == source;
                let elsewhere = self.input.as_ref().filter(|_| !own).map(|data| (data.element)(order));
                let value = elsewhere.unwrap_or_else(|| self.spot(subject, &spatial(&source)));
                let key = flat(&cells[..subject.rank()], &spatial(&target));
                landed.insert(key, value + landed.get(&key).filter(|_| unpool.adds).unwrap_or(&0.0));
            }
        }
        self.results = Mutex::new(landed);
    }

    /// The shape of an unpooling's result, in its own layout.
    pub(super) fn field_shape(&self, subject: &Subject) -> Vec<i64> {
        let mut shape = self.shapes.0.clone();
        let spatial = subject.node.op.dims().map(|dims| &dims.spatial[..]).unwrap_or_default();
        for (&axis, track) in spatial.iter().zip(subject.own_tracks()) {
            shape.get_mut(axis).into_iter().for_each(|extent| *extent = track.cells);
        }
        shape
    }

    /// `source` with its `counted` axes moved to where the flat `index` over them points in `shape`.
    pub(super) fn aimed(counted: &[usize], shape: &[i64], mut source: At, index: f64) -> At {
        let extents: Vec<i64> = counted.iter().map(|&axis| shape[axis]).collect();
        counted.iter().zip(unflat(&extents, (index as i64).max(0))).for_each(|(&axis, at)| source[axis] = at);
        source
    }
}
