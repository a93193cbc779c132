//! The nodes that one set of controls stands for, read as settings, and settings written as a slide.

use stridelab_base::window::{Padding, Rounding, Window};

use super::{AxisSettings, Number, Operation, PaddingRule, Settings};
use crate::program::{Conv, Dims, Divisor, Extent, Framework, Groups, Op, Origin, Pool, Reduction, Spread, Value};
use crate::slide::{Folded, Graph, Kind, Slide};
use crate::translate::rewrite::conv::recast;

/// A layer's window op, with its neighbours folded in.
pub(super) struct Unit {
    pub folded: Folded,
    pub settings: Settings,
    /// A gradient's second operand.
    pub gradient: Option<Value>,
}

impl Unit {
    pub fn find(graph: &Graph, layer: usize) -> Option<Self> {
        let program = graph.program;
        let windowed = |&at: &usize| program.nodes[at].op.dims().is_some();
        let mut index = program.layers.get(layer)?.nodes.clone().find(windowed)?;
        if matches!(program.nodes[index].op, Op::Unpool(_)) {
            index = graph
                .maker(program.nodes[index].inputs[0])
                .filter(|&pool| program.nodes[pool].outputs.len() == 2)
                .unwrap_or(index);
        }
        let (node, mut outputs, mut gradient) = (&program.nodes[index], Vec::new(), None);
        let alone = |dims: &Dims, windows: Vec<Window>, reduction, like: Value| {
            let slide = Slide::pool(dims, windows, reduction, program.shape(like)?);
            let (input, output) = (node.inputs[0], node.outputs[0]);
            Some(Folded {
                slide,
                node: index,
                around: Vec::new(),
                adds_bias: None,
                input,
                filter: None,
                bias: None,
                output,
            })
        };
        let (operation, mut folded) = match &node.op {
            Op::Pool(Pool { dims, spread: Spread::Adaptive(_), reduction, .. }) => {
                outputs = dims.spatial_of(program.shape(node.outputs[0])?);
                let operation =
                    if reduction.is_max() { Operation::AdaptiveMaxPool } else { Operation::AdaptiveAveragePool };
                (operation, alone(dims, vec![Window::new(1); outputs.len()], *reduction, node.inputs[0])?)
            }
            Op::Unpool(unpool) => {
                (Operation::Unpool, alone(&unpool.dims, unpool.windows.clone(), Reduction::Max, node.outputs[0])?)
            }
            Op::SelectAndScatter(dims, windows, _) => {
                gradient = Some(node.inputs[1]);
                (Operation::MaxPoolGradient, alone(dims, windows.clone(), Reduction::Max, node.inputs[0])?)
            }
            _ => {
                let mut folded = graph.fold(index)?;
                let slide = &folded.slide;
                let inserts = slide.any(|window| window.input_dilation > 1) || !slide.form.flipped.contains(&false);
                let unpool = node.outputs.get(1).and_then(|&indices| graph.readers(indices).first().copied());
                let operation =
                    match (slide.reduction, unpool.filter(|&it| matches!(program.nodes[it].op, Op::Unpool(_)))) {
                        (_, Some(unpool)) => {
                            folded.around.push(unpool);
                            Operation::Unpool
                        }
                        (Some(Reduction::Max | Reduction::MaxOfNumbers), _) => Operation::MaxPool,
                        (Some(Reduction::Average(_) | Reduction::Sum), _) => Operation::AveragePool,
                        (Some(_), _) => return None,
                        _ if slide.kind() == Kind::Transposed || (inserts && !slide.any(|it| it.stride > 1)) => {
                            Operation::TransposedConvolution
                        }
                        _ => Operation::Convolution,
                    };
                (operation, folded)
            }
        };
        if operation == Operation::TransposedConvolution {
            folded.slide = recast(&folded.slide, Kind::Transposed)?.0;
        }
        let first = matches!(program.origin(folded.input), Origin::Operand(_));
        let mut settings = read(&folded.slide, operation, &outputs, first)?;
        if !folded.around.is_empty() && stands_for_same(&settings, program.framework) {
            settings.padding = PaddingRule::Same;
        }
        Some(Self { folded, settings, gradient })
    }

    /// The nodes, in no order.
    pub fn nodes(&self) -> impl Iterator<Item = usize> {
        self.folded.around.iter().copied().chain([self.folded.node])
    }
}

fn read(slide: &Slide, operation: Operation, outputs: &[Extent], first: bool) -> Option<Settings> {
    (1..=3).contains(&slide.rank()).then_some(())?;
    let mut axes = Vec::new();
    for (at, window) in slide.windows().iter().enumerate() {
        let (plain, mut extra) = (slide.axis(at)?, slide.extra(at));
        let (before, mut after) =
            slide.form.crop(at).map_or((plain.before(), plain.after()), |(before, after)| (before, after + extra));
        if after < 0 && slide.kind() == Kind::Transposed {
            (after, extra) = (0, extra - after);
        }
        let output = outputs.get(at).copied().unwrap_or(Some(1))?;
        axes.push(AxisSettings([
            plain.input(),
            window.taps,
            window.stride,
            window.dilation,
            before,
            after,
            extra,
            output,
        ]));
    }
    let none = axes.iter().all(|axis| (axis[Number::Before], axis[Number::After]) == (0, 0));
    Some(Settings {
        operation,
        axes,
        padding: slide
            .same()
            .map_or(if none { PaddingRule::Valid } else { PaddingRule::Custom }, |_| PaddingRule::Same),
        fill: slide.fill,
        ceil_mode: slide.rounds_up(),
        count_padding: slide.counts_padding(),
        channels_in: slide.inputs?,
        channels_out: slide.outputs?,
        groups: if operation.has_filter() { slide.groups()? } else { 1 },
        first,
    })
}

/// Whether a recipe's padding is what "same" comes to, in a framework that could not have said so.
fn stands_for_same(settings: &Settings, framework: Framework) -> bool {
    let any = |number| settings.axes.iter().any(|axis| axis[number] > 1);
    let unsayable = match framework {
        Framework::PyTorch => any(Number::Stride) || settings.operation != Operation::Convolution,
        Framework::Keras => any(Number::Stride) && any(Number::Dilation),
        _ => false,
    };
    let same = Settings { padding: PaddingRule::Same, ..settings.clone() };
    unsayable
        && settings.padding == PaddingRule::Custom
        && same.resolved().is_some_and(|same| same.axes == settings.axes)
}

impl Settings {
    /// The slide over one image with its channels first. `like` lends what no control sets.
    pub(super) fn slide(&self, like: Option<&Slide>) -> Slide {
        let same = like.and_then(Slide::same).unwrap_or(Padding::SameUpper);
        let window = |axis: &AxisSettings| Window {
            stride: axis[Number::Stride],
            dilation: axis[Number::Dilation],
            padding: if self.padding == PaddingRule::Same {
                same
            } else {
                Padding::Explicit(axis[Number::Before], axis[Number::After])
            },
            rounding: if self.ceil_mode { Rounding::CeilInside } else { Rounding::Floor },
            ..Window::new(axis[Number::Kernel])
        };
        let dims = Dims::channels_first(self.axes.len());
        let mut form = Conv::new(dims.clone(), dims, self.axes.iter().map(window).collect());
        let extra =
            |axis: &AxisSettings| if self.padding == PaddingRule::Same { 0 } else { axis[Number::OutputPadding] };
        form.transposed =
            (self.operation == Operation::TransposedConvolution).then(|| self.axes.iter().map(extra).collect());
        let depthwise = like.is_some_and(|like| like.kind() == Kind::Depthwise) && self.groups == self.channels_in;
        form.groups =
            if depthwise || !self.operation.has_filter() { Groups::Depthwise } else { Groups::Count(self.groups) };
        let reduction = match (self.operation, like.and_then(|like| like.reduction)) {
            (Operation::Convolution | Operation::TransposedConvolution, _) => None,
            (Operation::AveragePool, kept @ Some(Reduction::Sum | Reduction::Average(Divisor::Fixed(_))))
                if !self.count_padding =>
            {
                kept
            }
            (Operation::AveragePool, _) if self.count_padding => Some(Reduction::Average(Divisor::Padded)),
            (Operation::AveragePool | Operation::AdaptiveAveragePool, _) => Some(Reduction::Average(Divisor::Inputs)),
            _ => Some(Reduction::Max),
        };
        let extents = self.axes.iter().map(|axis| Some(axis[Number::Input])).collect();
        let (batch, inputs, outputs) =
            (like.map_or(Some(1), |like| like.batch), Some(self.channels_in), Some(self.channels_out));
        Slide { form, reduction, fill: self.fill, batch, inputs, outputs, extents }
    }

    /// The same, with the padding that its rule comes to.
    pub(super) fn resolved(&self) -> Option<Self> {
        let outputs: Vec<Extent> = self.axes.iter().map(|axis| Some(axis[Number::Output])).collect();
        read(&self.slide(None), self.operation, &outputs, self.first)
    }

    /// Whether both have the same windows, however their padding is said.
    pub(super) fn equivalent(&self, other: &Self) -> bool {
        let essence = |settings: &Self| {
            let counted = Self { padding: PaddingRule::Custom, ..settings.clone() }.slide(None);
            let numbers = [Number::Input, Number::Kernel, Number::Stride, Number::Dilation, Number::Output];
            let axis = |(at, axis): (usize, &AxisSettings)| {
                (numbers.map(|it| axis[it]), counted.axis(at).map(|it| counted.footprint(&it)))
            };
            let padded = settings.axes.iter().any(|axis| axis[Number::Before].max(axis[Number::After]) > 0);
            let channels = [settings.channels_in, settings.channels_out, settings.groups];
            (
                settings.operation,
                channels,
                padded.then_some(settings.fill),
                settings.axes.iter().enumerate().map(axis).collect::<Vec<_>>(),
            )
        };
        let (own, other) = (essence(self), essence(other));
        (own.0, own.1, &own.3) == (other.0, other.1, &other.3) && (own.2 == other.2 || own.2.and(other.2).is_none())
    }
}
