//! What is drawn: one layer's window op, with the padding before it, as tracks and values.
//!
//! Every op relates a *field*, which windows slide over, to *spots*, one for each window. A convolution or a pool
//! gathers from its input, the field, into its output. A stamping, an unpooling or a gradient scatters the other way.

pub(crate) mod data;
mod finish;
mod gather;
mod samples;
mod scatter;
pub(crate) mod track;
pub(crate) mod values;

use stridelab_base::limits::RANK;
use stridelab_base::window::{Padding, Window};
use stridelab_base::{Result, bail, ensure, error};
use stridelab_model::program::{Conv, Dims, Edge, Extent, Fill, Groups, Node, Op, Operator, Pool, Program};
use stridelab_model::program::{Reduction, Select, Spread, Value};

use crate::options::{Options, Way};
use track::{Kind, Track};

/// An index, or a position, with one entry for each track and zeros after them.
pub(crate) type At = [i64; RANK];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
    Convolve,
    Stamp,
    /// With whether the winners' indices are a result.
    Pool(Reduction, bool),
    Unpool,
    Gradient(Select),
}

/// How many channels there are on each side, and in how many groups. Only a convolution mixes them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Channels {
    pub inputs: i64,
    pub outputs: i64,
    pub groups: i64,
}

impl Channels {
    /// The input channels that one filter reads.
    pub fn depth(&self) -> i64 {
        self.inputs / self.groups
    }

    /// The filters in one group.
    pub fn filters(&self) -> i64 {
        (self.outputs / self.groups).max(1)
    }

    pub fn read_by(&self, filter: i64) -> std::ops::Range<i64> {
        let first = filter / self.filters() * self.depth();
        first..first + self.depth()
    }

    pub fn readers_of(&self, input: i64) -> std::ops::Range<i64> {
        let first = input / self.depth().max(1) * self.filters();
        first..first + self.filters()
    }
}

pub(crate) struct Subject {
    pub layer: usize,
    /// The window op.
    pub node: Node,
    /// The tensor that is drawn as the input: the op's own, or the one before its padding.
    input: Value,
    /// The constant of that padding.
    fill: Option<Value>,
    pub action: Action,
    /// At least two: rows and columns are the last.
    pub tracks: Vec<Track>,
    /// How many of the first tracks stand in for axes that the op does not have.
    pub lifted: usize,
    pub channels: Channels,
    /// The output channel that is shown.
    pub filter: i64,
    /// The input channel that is shown.
    pub channel: i64,
    /// Whether the input and the kernel are drawn with their zero points taken off.
    pub shifted: [bool; 2],
}

fn window_op(program: &Program, layer: usize) -> Option<&Node> {
    let drawable =
        |node: &&Node| matches!(node.op, Op::Conv(_) | Op::Pool(_) | Op::Unpool(_) | Op::SelectAndScatter(..));
    program.nodes_of(program.layers.get(layer)?).iter().find(drawable)
}

/// The layers that have a window to draw: convolutions, pools, unpoolings and max pooling's gradient.
pub fn drawable_layers(program: &Program) -> Vec<usize> {
    (0..program.layers.len()).filter(|&layer| window_op(program, layer).is_some()).collect()
}

/// The padding op that feeds `node`, if it pads only spatial axes.
fn padding_before<'a>(program: &'a Program, node: &Node, dims: &Dims) -> Option<(&'a Node, &'a [Edge], Fill)> {
    let pad = program.producer(program.before(node.inputs[0], |op| *op == Op::Identity))?;
    let Op::Pad(edges, fill) = &pad.op else { return None };
    let spatial = edges.iter().enumerate().all(|(axis, edge)| dims.spatial.contains(&axis) || *edge == Edge::default());
    spatial.then_some((pad, edges, *fill))
}

fn extent(program: &Program, value: Value, axis: Option<usize>) -> Extent {
    axis.map_or(Some(1), |axis| *program.shape(value)?.get(axis)?)
}

/// An extent to draw where the real one is unknown: room for three windows.
fn stand_in(window: &Window) -> i64 {
    (window.span() + 2 * window.stride).clamp(5, 1 << 20)
}

impl Subject {
    pub fn new(program: &Program, options: &Options) -> Result<Self> {
        let count = program.layers.len();
        let layer = options.layer.or_else(|| (0..count).find(|&layer| window_op(program, layer).is_some()));
        let layer = layer.ok_or_else(|| error!(Unsupported, "there is no convolution or pooling to draw"))?;
        ensure!(layer < count, Invalid, "there is no layer {layer}: the source has {count}, counted from 0");
        let (name, span) = (&program.layers[layer].name, program.layers[layer].call.span);
        let node = window_op(program, layer);
        let node = node.ok_or_else(|| error!(Unsupported, "layer {layer}, {name}, has no window to draw").at(span))?;
        Self::of(program, node, options).map_err(|error| error.at(span))
    }

    fn of(program: &Program, node: &Node, options: &Options) -> Result<Self> {
        let dims = node.op.dims().ok_or_else(|| error!(Internal, "a window op has no axes"))?;
        let action = match &node.op {
            Op::Conv(conv) if conv.transposed.is_some() && options.way == Way::Stamps => Action::Stamp,
            Op::Pool(pool) => Action::Pool(pool.reduction, pool.indices.is_some()),
            Op::Unpool(_) => Action::Unpool,
            Op::SelectAndScatter(.., select) => Action::Gradient(*select),
            _ => Action::Convolve,
        };
        let slides = matches!(&node.op, Op::Conv(conv) if conv.transposed.is_none())
            || matches!(node.op, Op::Pool(Pool { spread: Spread::Sliding(_), .. }));
        let pad = padding_before(program, node, dims).filter(|_| slides);
        let input = pad.map_or(node.inputs[0], |(pad, ..)| pad.inputs[0]);
        let lifted = 2_usize.saturating_sub(dims.spatial.len());
        let mut tracks = vec![Track::sliding(&Window::new(1), 1, (Edge::default(), Fill::Constant))?; lifted];
        for (index, &axis) in dims.spatial.iter().enumerate() {
            let pad = pad.map_or((Edge::default(), Fill::Constant), |(_, edges, fill)| (edges[axis], fill));
            let cells = extent(program, input, Some(axis));
            let mut track = track(&node.op, action, index, cells, pad)?;
            track.assumed = cells.is_none();
            tracks.push(track);
        }
        let inputs = extent(program, input, dims.channel);
        let channels = match &node.op {
            Op::Conv(conv) => channels(conv, inputs, extent(program, node.outputs[0], conv.output.channel)),
            _ => Channels {
                inputs: inputs.unwrap_or(1),
                outputs: inputs.unwrap_or(1),
                groups: inputs.unwrap_or(1).max(1),
            },
        };
        let filter = options.output_channel.min(channels.outputs - 1).max(0);
        let shifted = |value: Option<&Value>| {
            let maker = value.and_then(|&value| program.producer(value));
            maker.is_some_and(|it| it.layer == node.layer && it.op == Op::Binary(Operator::Subtract))
        };
        Ok(Self {
            layer: node.layer,
            node: node.clone(),
            input,
            fill: pad.and_then(|(pad, ..)| pad.inputs.get(1).copied()),
            action,
            tracks,
            lifted,
            channels,
            filter,
            channel: channels.read_by(filter).start + options.input_channel.min(channels.depth() - 1).max(0),
            shifted: [shifted(Some(&input)), shifted(node.inputs.get(1))],
        })
    }

    pub fn rank(&self) -> usize {
        self.tracks.len()
    }

    /// The tracks of the op's own axes.
    pub fn own_tracks(&self) -> &[Track] {
        &self.tracks[self.lifted..]
    }

    pub fn scatters(&self) -> bool {
        matches!(self.action, Action::Stamp | Action::Unpool | Action::Gradient(_))
    }

    /// Whether it is a transposed convolution, shown either way, or an unpooling.
    pub fn spreads(&self) -> bool {
        self.action == Action::Unpool || matches!(&self.node.op, Op::Conv(conv) if conv.transposed.is_some())
    }

    pub fn has_kernel(&self) -> bool {
        matches!(self.action, Action::Convolve | Action::Stamp)
    }

    /// One number from each track.
    pub fn each(&self, number: &dyn Fn(&Track, usize) -> i64) -> At {
        let mut at = [0; RANK];
        self.tracks.iter().enumerate().for_each(|(axis, track)| at[axis] = number(track, axis));
        at
    }

    /// The product of one number from each track.
    pub fn product(&self, number: &dyn Fn(&Track, usize) -> i64) -> i64 {
        self.each(number)[..self.rank()].iter().fold(1, |product, &it| product.saturating_mul(it))
    }

    pub fn windows(&self) -> i64 {
        self.product(&|track, _| track.windows)
    }

    /// The window that is `order` from the first, in row-major order.
    pub fn window(&self, order: i64) -> At {
        data::unflat(&self.each(&|track, _| track.windows)[..self.rank()], order)
    }

    pub fn order(&self, window: &At) -> i64 {
        data::flat(&self.each(&|track, _| track.windows)[..self.rank()], window)
    }

    pub fn position(&self, window: &At, tap: &At) -> At {
        self.each(&|track, axis| track.position(window[axis], tap[axis]))
    }

    /// What lies at `position` in the field, and the index of the cell that it is or copies.
    pub fn place(&self, position: &At) -> (Kind, At) {
        let (mut kind, mut index) = (Kind::Real, [0; RANK]);
        for (axis, track) in self.tracks.iter().enumerate() {
            let place = track.place(position[axis]);
            (kind, index[axis]) = (kind.max(place.0), place.1);
        }
        (kind, index)
    }

    /// The tap of `window` that lies on `position`, or with `copies`, on a copy of the cell there.
    pub fn tap_on(&self, window: &At, position: &At, copies: bool) -> Option<At> {
        let mut tap = [0; RANK];
        for (axis, track) in self.tracks.iter().enumerate() {
            let mut positions = track.with_copies(position[axis]).take(if copies { usize::MAX } else { 1 });
            tap[axis] = positions.find_map(|position| track.tap_on(window[axis], position))?;
        }
        Some(tap)
    }

    /// How many times a window touches the cell at `position`; for a real cell, through its copies too.
    pub fn coverage(&self, position: &At) -> i64 {
        let real = self.place(position).0 == Kind::Real;
        self.product(&|track, axis| {
            if real { track.coverage(position[axis]) } else { track.covering(position[axis]).count }
        })
    }

    /// Whether an output cell is there only because of output padding.
    pub fn is_output_padding(&self, index: &At) -> bool {
        let extent = |track: &Track| if self.scatters() { track.cells } else { track.windows };
        self.tracks.iter().zip(index).any(|(track, &index)| index >= extent(track) - track.output_padding)
    }

    /// Calls `visit` with every index below `extents`, in row-major order.
    pub fn walk(&self, extents: &At, visit: &mut dyn FnMut(&At)) {
        let (extents, mut at) = (&extents[..self.rank()], [0; RANK]);
        while !extents.contains(&0) {
            visit(&at);
            let Some(axis) = (0..extents.len()).rfind(|&axis| at[axis] + 1 < extents[axis]) else { return };
            at[axis] += 1;
            at[axis + 1..].fill(0);
        }
    }
}

fn channels(conv: &Conv, inputs: Extent, outputs: Extent) -> Channels {
    let groups = match conv.groups {
        Groups::Count(groups) => groups,
        Groups::Depthwise => inputs.unwrap_or(1).max(1),
    };
    Channels { inputs: inputs.unwrap_or(groups), outputs: outputs.unwrap_or(groups), groups }
}

/// The track for spatial axis `axis` of `op`, whose first input has `cells` before `pad`.
fn track(op: &Op, action: Action, axis: usize, cells: Extent, pad: (Edge, Fill)) -> Result<Track> {
    let sliding = |window: &Window| Track::sliding(window, cells.unwrap_or_else(|| stand_in(window)), pad);
    match op {
        Op::Conv(conv) => {
            let mut conv = conv.clone();
            conv.windows.iter_mut().filter(|window| window.taps == 0).for_each(|window| window.taps = 3);
            let window = conv.windows[axis];
            let mut track = match conv.crop(axis) {
                None => sliding(&window)?,
                Some(crop) => {
                    let inputs = cells.unwrap_or(3);
                    let plain = Track::sliding(&window.transposed(crop), inputs, pad)?;
                    if action == Action::Stamp {
                        Track::stamping(&window, inputs, crop.0, plain.windows)?
                    } else {
                        plain
                    }
                }
            };
            track.flipped = if action == Action::Stamp { conv.flipped[axis] } else { conv.reads_backwards(axis) };
            let extra = conv.transposed.as_ref().filter(|_| matches!(window.padding, Padding::Explicit(..)));
            track.output_padding = extra.map_or(0, |extra| extra[axis].max(0));
            Ok(track)
        }
        Op::Pool(Pool { spread: Spread::Sliding(windows), .. }) | Op::SelectAndScatter(_, windows, _) => {
            sliding(&windows[axis])
        }
        Op::Pool(Pool { spread: Spread::Adaptive(outputs), .. }) => {
            let cells = cells.unwrap_or(outputs[axis].unwrap_or(2).saturating_mul(2).clamp(5, 1 << 20));
            Track::adaptive(cells, outputs[axis].unwrap_or(cells))
        }
        Op::Unpool(unpool) => {
            let (window, inputs) = (&unpool.windows[axis], cells.unwrap_or(3));
            let (before, after) = window.padding_for(unpool.output[axis]).unwrap_or_default();
            let cells = unpool.output[axis].unwrap_or((window.stamped(inputs) - before - after).max(0));
            Track::stamping(window, inputs, before, cells)
        }
        _ => bail!(Internal, "this op has no window"),
    }
}
