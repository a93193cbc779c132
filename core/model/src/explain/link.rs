//! How each axis of an op's input carries over to its result. Receptive fields follow these links forwards, and
//! cones follow them back.

use stridelab_base::window::{Adaptive, Padding, Run, Window};

use crate::program::{Extent, Index, Interpolation, Node, Op, Pool, Program, Scale, Size, Spread, volume};

/// Which cells along an input's axis each cell along the result's axis reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reading {
    /// The one with the same index.
    Same,
    /// A window's, with so much padding before.
    Window(Window, i64),
    /// One, from a start and in steps.
    Strided(i64, i64),
    Adaptive(Adaptive),
    /// So many `taps` round its place, where `outputs` cells take the place of `inputs`.
    Resized {
        outputs: i64,
        inputs: i64,
        taps: i64,
    },
    /// Not known.
    Unknown,
}

impl Reading {
    /// Every so many outputs, the cells read move on by so many.
    pub(super) fn rate(self) -> Option<(i64, i64)> {
        match self {
            Self::Same => Some((1, 1)),
            Self::Window(window, _) => Some((window.input_dilation, window.stride)),
            Self::Strided(_, step) => Some((1, step)),
            Self::Adaptive(axis) => Some((axis.output(), axis.input())).filter(|_| axis.output() > 0),
            Self::Resized { outputs, inputs, .. } => Some((outputs, inputs)),
            Self::Unknown => None,
        }
    }

    /// The cells that `output` reads, borders ignored.
    pub(super) fn reads(self, output: i64) -> Run {
        match self {
            Self::Same | Self::Unknown => Run::of(output, 1),
            Self::Window(window, before) => window.reads_unbounded(before, output),
            Self::Strided(start, step) => Run::of(start.saturating_add(output.saturating_mul(step)), 1),
            Self::Adaptive(axis) => {
                Run::of(axis.reads(output).start, axis.reads(output).end - axis.reads(output).start)
            }
            Self::Resized { outputs, inputs, taps } => {
                let centre =
                    if taps == 1 { output as f64 } else { output as f64 + 0.5 } * inputs as f64 / outputs as f64;
                Run::of((centre - (taps - 1) as f64 / 2.0).floor() as i64, taps)
            }
        }
    }

    fn window(window: Window, extent: Extent) -> Self {
        // Where the padding depends on an unknown extent, it only moves the field, so any likely one will do.
        let padding = window.check().ok().and_then(|()| window.padding_for(extent.or(Some(window.stride))));
        padding.map_or(Self::Unknown, |(before, _)| Self::Window(window, before))
    }
}

/// The axis of the result that an input's axis becomes, unless it is merged with others or taken away.
pub(super) type Link = Option<(usize, Reading)>;

/// A link for each axis of the input at `position`. It is empty where that input is a weight, or its rank is unknown.
pub(super) fn links(program: &Program, node: &Node, position: usize) -> Vec<Link> {
    let (Some(input), Some(output)) = (program.shape(node.inputs[position]), program.shape(node.outputs[0])) else {
        return Vec::new();
    };
    let cellwise = matches!(
        node.op,
        Op::Unary(_) | Op::Binary(_) | Op::Softmax { .. } | Op::BatchNorm { .. } | Op::Cast(_) | Op::Identity
    );
    if !(node.ranked || (cellwise && input.len() == output.len())) {
        return Vec::new();
    }
    let mut links: Vec<Link> = (0..input.len()).map(|axis| Some((axis, Reading::Same))).collect();
    let mut read = |axis: usize, reading| links[axis] = Some((axis, reading));
    let sliding = |window: Window, axis: usize| Reading::window(window, input[axis]);
    let stamping = |window: &Window, before| Reading::window(window.transposed((before, 0)), None);
    match &node.op {
        Op::Binary(_) | Op::Where => {
            let link = |(axis, &extent): (usize, &Extent)| {
                let to = axis + output.len() - input.len();
                Some((
                    to,
                    if extent == Some(1) && output[to] != extent { Reading::Strided(0, 0) } else { Reading::Same },
                ))
            };
            return input.iter().enumerate().map(link).collect();
        }
        Op::Concat(axis) => {
            let before = node.inputs[..position].iter().map(|&earlier| program.shape(earlier)?[*axis]);
            let start =
                before.take(64).try_fold(0_i64, |start, extent| Some(start - extent?)).filter(|_| position <= 64);
            read(*axis, start.map_or(Reading::Unknown, |start| Reading::Strided(start, 1)));
        }
        _ if position > 0 => return Vec::new(),
        Op::Conv(conv) => {
            let windows = conv.plain_windows();
            links.fill(None);
            for (at, (&from, &to)) in conv.input.spatial.iter().zip(&conv.output.spatial).enumerate() {
                links[from] = Some((to, windows.as_ref().map_or(Reading::Unknown, |all| sliding(all[at], from))));
            }
        }
        Op::Pool(Pool { dims, spread: Spread::Sliding(windows), .. }) => {
            dims.spatial.iter().zip(windows).for_each(|(&axis, &window)| read(axis, sliding(window, axis)));
        }
        Op::Pool(Pool { dims, .. }) => {
            for &axis in &dims.spatial {
                let adaptive = input[axis].zip(output[axis]).and_then(|(from, to)| Adaptive::new(from, to).ok());
                read(axis, adaptive.map_or(Reading::Unknown, Reading::Adaptive));
            }
        }
        Op::Unpool(unpool) => {
            for (&axis, window) in unpool.dims.spatial.iter().zip(&unpool.windows) {
                read(
                    axis,
                    stamping(window, window.padding_for(output[axis].filter(|&it| it < 1 << 31)).unwrap_or_default().0),
                );
            }
        }
        Op::Blocks(blocks) => {
            let window = Window { stride: blocks.size, ..Window::new(blocks.size) };
            let reading = Reading::window(window, None);
            let reading = if blocks.to_depth || reading == Reading::Unknown { reading } else { stamping(&window, 0) };
            blocks.dims.spatial.iter().for_each(|&axis| read(axis, reading));
            blocks.dims.channel.into_iter().for_each(|axis| read(axis, Reading::Unknown));
        }
        Op::Pad(edges, _) => {
            for (axis, edge) in edges.iter().enumerate().filter(|(_, edge)| **edge != Default::default()) {
                let padding = Padding::Explicit(edge.before, edge.after);
                read(
                    axis,
                    Reading::window(Window { input_dilation: edge.interior + 1, padding, ..Window::new(1) }, None),
                );
            }
        }
        Op::Resize(resize) => {
            let taps = match resize.interpolation {
                Interpolation::Nearest(_) => 1,
                Interpolation::Linear => 2,
                Interpolation::Cubic { .. } => 4,
            };
            for &(axis, scale) in &resize.axes {
                let inputs = if let Scale::By(_) = scale { input[axis].or(Some(120)) } else { input[axis] };
                let sizes = inputs.zip(scale.extent(inputs)).filter(|&(_, outputs)| outputs > 0);
                read(
                    axis,
                    sizes.map_or(Reading::Unknown, |(inputs, outputs)| Reading::Resized { outputs, inputs, taps }),
                );
            }
        }
        Op::Transpose(order) => {
            order.iter().enumerate().for_each(|(to, &from)| links[from] = Some((to, Reading::Same)))
        }
        Op::Slice(subscript) => return slice(subscript, input),
        Op::Reshape(sizes) => return (0..input.len()).map(|axis| reshape(sizes, input, output, axis)).collect(),
        Op::Dense { .. } => links[input.len() - 1] = None,
        Op::Unary(_) | Op::Softmax { .. } | Op::BatchNorm { .. } | Op::Cast(_) | Op::Identity => {}
        Op::Broadcast(_) | Op::TopK { .. } | Op::Declared(_) => links.fill(None),
        Op::SelectAndScatter(..) | Op::Patches(..) | Op::SliceGradient(..) => return Vec::new(),
    }
    links
}

fn slice(subscript: &[Index], input: &[Extent]) -> Vec<Link> {
    let (mut links, mut to) = (Vec::new(), 0);
    for index in Index::expand(subscript, input.len()).unwrap_or_default() {
        if index != Index::NewAxis {
            let pick = index.pick(input[links.len()].unwrap_or(1 << 31)).ok();
            let reading = pick
                .map(|pick| if index == Index::ALL { Reading::Same } else { Reading::Strided(pick.start, pick.step) });
            links.push(reading.filter(|_| !matches!(index, Index::At(_))).map(|reading| (to, reading)));
        }
        to += usize::from(!matches!(index, Index::At(_)));
    }
    links
}

/// An axis comes through a reshape if the result has one as long, with as many elements after it.
fn reshape(sizes: &[Size], input: &[Extent], output: &[Extent], axis: usize) -> Link {
    let after = volume(&input[axis + 1..]);
    let alike = |&to: &usize| {
        input[axis] > Some(1) && output[to] == input[axis] && after.is_some() && volume(&output[to + 1..]) == after
    };
    let named = sizes.iter().position(|size| *size == Size::like(axis));
    named.or_else(|| (0..output.len()).find(alike)).map(|to| (to, Reading::Same))
}
