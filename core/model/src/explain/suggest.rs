//! A small input that fits, for code that was pasted without shapes.

use stridelab_base::ErrorKind;

use super::link::{Reading, links};
use super::spatial_axes;
use crate::program::{Extent, Groups, Node, Op, Operand, Program, Value, known};
use crate::read_partly;

type Shape = Vec<Extent>;

/// Bytes of source and steps of script that the search may read in all, so that it stays quick whatever the text.
const BUDGET: usize = 2_000_000;

/// How many readings like the one that gave `program` the search can afford.
fn affordable(source: &str, program: &Program) -> usize {
    (BUDGET / (source.len() + program.effort + 20 * program.nodes.len() + 1)).clamp(2, 1500)
}

/// Shapes for every operand that `source` and `shapes` leave unknown, with those before them. `None` if there is no
/// such operand. If nothing fits, these are the shapes with which the most layers do.
pub fn suggest_shapes(source: &str, shapes: &[Shape]) -> Option<Vec<Shape>> {
    let (program, _) = read_partly(source, shapes);
    let mut search = Search { source, reads: affordable(source, &program) };
    let open = first_open(&program)?;
    let ranks = hint(&program, program.operands[open].value).map_or(vec![4, 2, 3, 1, 5], |shape| vec![shape.len()]);
    let mut best: Option<(Score, Vec<Shape>)> = None;
    for (turn, size) in sizes(&program).into_iter().enumerate() {
        for &rank in if turn < 12 { &ranks[..] } else { &ranks[..1] } {
            let (score, filled) = search.fill(&program, shapes, rank, size);
            if best.as_ref().is_none_or(|(best, _)| score > *best) {
                best = Some((score, filled));
            }
        }
        let good = best.as_ref().is_some_and(|(score, _)| score.fits && (score.roomy || turn >= 24));
        if good || search.reads == 0 {
            break;
        }
    }
    best.map(|(_, shapes)| shapes)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    fits: bool,
    /// Whether every window has somewhere to slide.
    roomy: bool,
    layers: usize,
}

struct Search<'a> {
    source: &'a str,
    reads: usize,
}

impl Search<'_> {
    /// Fills in one operand at a time, since each can settle those that follow.
    fn fill(&mut self, start: &Program, given: &[Shape], rank: usize, size: i64) -> (Score, Vec<Shape>) {
        let (mut shapes, mut read) = (given.to_vec(), None);
        loop {
            let (program, failed) = read.as_ref().map_or((start, false), |(program, failed)| (program, *failed));
            let open = first_open(program).filter(|_| !failed && self.reads > 0);
            let Some(open) = open else { return (score(program, failed), shapes) };
            let settled = |operand: &Operand| program.shape(operand.value).unwrap_or_default().to_vec();
            let later = shapes.get(open + 1..).unwrap_or_default().to_vec();
            shapes = program.operands[..open].iter().map(settled).collect();
            shapes.push(guess(program, program.operands[open].value, rank, size));
            shapes.extend(later);
            self.reads -= 1;
            let (program, error) = read_partly(self.source, &shapes);
            self.reads = self.reads.min(affordable(self.source, &program));
            // Other sizes will not mend what is not understood, though another rank may.
            if error.as_ref().is_some_and(|error| error.kind() != ErrorKind::Invalid) {
                self.reads = self.reads.min(12);
            }
            read = Some((program, error.is_some()));
        }
    }
}

fn first_open(program: &Program) -> Option<usize> {
    program.operands.iter().position(|operand| program.shape(operand.value).and_then(known).is_none())
}

fn score(program: &Program, failed: bool) -> Score {
    let least = |node: &Node| {
        let dims = if let Op::Conv(conv) = &node.op { &conv.output } else { node.op.dims()? };
        let slides = matches!(node.op, Op::Conv(_) | Op::Pool(_)) && node.op.windows().is_some();
        slides.then(|| dims.spatial_of(program.shape(node.outputs[0])?).into_iter().max()?)?
    };
    let empty = program.results.iter().any(|&result| program.shape(result).is_some_and(|it| it.contains(&Some(0))));
    let fits = !failed && !empty && first_open(program).is_none();
    let windows: Vec<i64> = program.nodes.iter().filter_map(least).collect();
    let roomy = fits && windows.iter().all(|&outputs| outputs >= if windows.len() == 1 { 3 } else { 2 });
    Score { fits, roomy, layers: program.layers.len() }
}

/// Spatial extents to try, the likeliest first.
fn sizes(program: &Program) -> Vec<i64> {
    let windows: Vec<_> = program.nodes.iter().filter_map(|node| node.op.windows()).collect();
    let first = windows.first().and_then(|windows| windows.first());
    let grey =
        program.operands.first().and_then(|input| hint(program, input.value)).is_some_and(|it| it.contains(&Some(1)));
    let grows = program.nodes.iter().find(|node| node.op.dims().is_some()).is_some_and(|node| match &node.op {
        Op::Conv(conv) => conv.transposed.is_some(),
        op => matches!(op, Op::Unpool(_)),
    });
    let model = windows.len() > 2 || program.nodes.iter().any(|node| matches!(node.op, Op::Dense { .. }));
    let likely: &[i64] = match (grows, model) {
        (true, true) if first.is_some_and(|window| window.input_dilation == 1) => &[1, 4],
        (true, _) => &[3, 4],
        (false, true) if grey => &[28, 32, 224, 64, 96, 128, 227, 256, 299, 512],
        (false, true) => &[32, 224, 28, 64, 96, 128, 227, 256, 299, 512],
        (false, false) => &[6, 7, 8, 9, 10, 12, 14, 16, 20, 24, 28, 32, 48, 64, 128, 256, 1024],
    };
    likely.iter().copied().chain((1..=320).filter(|size| !likely.contains(size))).collect()
}

/// The first node that reads `value`, and as which input.
fn reader(program: &Program, value: Value) -> Option<(&Node, usize)> {
    program.nodes.iter().find_map(|node| Some((node, node.inputs.iter().position(|&input| input == value)?)))
}

/// The shape of `value`, with what the first few layers after it require.
fn hint(program: &Program, value: Value) -> Option<Shape> {
    let mut chain = vec![value];
    while let Some((node, 0)) = reader(program, chain[chain.len() - 1]).filter(|_| chain.len() < 8) {
        chain.push(node.outputs[0]);
    }
    chain.iter().rev().fold(None, |later: Option<Shape>, &value| {
        let Some((node, position)) = reader(program, value) else { return program.shape(value).map(<[_]>::to_vec) };
        let Some(shape) = program.shape(value) else {
            let partner = node.inputs.iter().find_map(|&other| program.shape(other).filter(|it| !it.is_empty()));
            return match node.op {
                Op::Binary(_) | Op::Concat(_) => later.or(partner.map(<[_]>::to_vec)),
                Op::Unary(_) | Op::Identity | Op::Cast(_) | Op::BatchNorm { .. } | Op::Softmax { .. } => later,
                _ => None,
            };
        };
        let mut shape = shape.to_vec();
        for (extent, link) in shape.iter_mut().zip(links(program, node, position)) {
            if let (Some((to, Reading::Same)), Some(later)) = (link, &later) {
                *extent = extent.or(later.get(to).copied().flatten());
            }
        }
        Some(shape)
    })
}

fn guess(program: &Program, value: Value, rank: usize, size: i64) -> Shape {
    let mut shape = hint(program, value).unwrap_or_else(|| vec![None; rank]);
    let mut spatial = std::mem::take(&mut spatial_axes(program)[value.index()]);
    let mut set = |axis: Option<usize>, extent: i64| {
        axis.and_then(|axis| shape.get_mut(axis)).map(|cell| cell.get_or_insert(extent));
    };
    match reader(program, value) {
        Some((Node { op: Op::Conv(conv), .. }, position @ (0 | 1))) => {
            let groups = if let Groups::Count(groups) = conv.groups { groups } else { 2 };
            if position == 0 {
                set(conv.input.channel, groups);
                set(conv.input.batch, conv.batch_groups);
            } else {
                let split = conv.whole == crate::program::Whole::Outputs;
                set(conv.filter.batch, if split { groups * conv.batch_groups } else { 1 });
                conv.filter.spatial.iter().for_each(|&axis| set(Some(axis), 3));
            }
        }
        Some((Node { op: Op::Blocks(blocks), .. }, _)) if !blocks.to_depth => {
            set(blocks.dims.channel, blocks.size.saturating_pow(blocks.dims.spatial.len() as u32));
        }
        _ if spatial.is_empty() => spatial = (shape.len().saturating_sub(2)..shape.len()).collect(),
        _ => {}
    }
    shape
        .iter()
        .enumerate()
        .map(|(axis, extent)| extent.or(Some(if spatial.contains(&axis) { size } else { 1 })))
        .collect()
}
