//! What a program does, by arithmetic alone: shapes, padding, costs, receptive fields and notes.

mod cost;
mod link;
mod notes;
mod reach;
mod suggest;

pub use cost::work;
pub use reach::{Cone, cone, spatial_axes};
pub use suggest::suggest_shapes;

use stridelab_base::window::{Padding, Window};

use crate::program::{Extent, Framework, Layer, Node, Note, Op, Program, Value};

/// A program, layer by layer.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    /// Whose text it was.
    pub framework: Framework,
    /// Of the first result, in the framework's own layout, if its rank is known.
    pub output_shape: Option<Vec<Extent>>,
    /// One for each of the program's layers.
    pub layers: Vec<Summary>,
    /// What may surprise, in the order of the layers.
    pub notes: Vec<Note>,
}

/// What one layer does.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// The framework's name for it.
    pub op: String,
    /// Its first result.
    pub output: Value,
    /// That result's shape, if its rank is known.
    pub output_shape: Option<Vec<Extent>>,
    /// Before and after, for each spatial axis, as resolved for this input. For a transposed convolution it is what
    /// the framework crops, without the output padding.
    pub padding: Option<Vec<(Extent, Extent)>>,
    /// For each spatial axis, the cells of the model's input from the first that one output sees to the last.
    pub receptive_field: Option<Vec<f64>>,
    /// For each spatial axis, the step in the model's input between neighbouring outputs.
    pub jump: Option<Vec<f64>>,
    /// The elements of its weights, if that is known.
    pub parameters: Option<f64>,
    /// Those of its convolutions and dense layers, if that is known. Inserted zeros and biases are not counted.
    pub multiply_adds: Option<f64>,
}

impl Explanation {
    /// Explains `program`. The cost does not depend on its extents.
    pub fn of(program: &Program) -> Self {
        let (spatial, mut counted) = (spatial_axes(program), vec![false; program.value_count()]);
        let fields = reach::fields(program, &spatial);
        let mut summarise = |layer: &Layer| {
            let nodes = program.nodes_of(layer);
            let output = nodes[nodes.len() - 1].outputs[0];
            let tracks = Some(&fields[output.index()]).filter(|tracks| !tracks.is_empty());
            Summary {
                op: layer.name.clone(),
                output,
                output_shape: program.shape(output).map(<[_]>::to_vec),
                padding: padding(program, nodes, &spatial),
                receptive_field: tracks.map(|tracks| tracks.iter().map(|track| track.field.size()).collect()),
                jump: tracks.map(|tracks| tracks.iter().map(|track| track.field.jump()).collect()),
                parameters: cost::parameters(program, nodes, &mut counted),
                multiply_adds: nodes.iter().map(|node| cost::multiply_adds(program, node)).sum(),
            }
        };
        Self {
            framework: program.framework,
            output_shape: program.results.first().and_then(|&result| program.shape(result)).map(<[_]>::to_vec),
            layers: program.layers.iter().map(&mut summarise).collect(),
            notes: notes::notes(program),
        }
    }
}

/// The padding of a layer's first window op, with that of any pad before it; or of its pad alone.
fn padding(program: &Program, nodes: &[Node], spatial: &[Vec<usize>]) -> Option<Vec<(Extent, Extent)>> {
    let edges = nodes.iter().find_map(|node| if let Op::Pad(edges, _) = &node.op { Some((node, edges)) } else { None });
    let Some((node, own)) = nodes.iter().find_map(|node| Some((node, window_padding(program, node)?))) else {
        let (node, edges) = edges?;
        let mut axes = spatial[node.inputs[0].index()].clone();
        let padded = |axis: &usize| edges[*axis] != Default::default();
        if axes.is_empty() || (0..edges.len()).filter(padded).any(|axis| !axes.contains(&axis)) {
            axes = (0..edges.len()).collect();
        }
        return Some(axes.iter().map(|&axis| (Some(edges[axis].before), Some(edges[axis].after))).collect());
    };
    let edges = edges.filter(|(pad, _)| pad.outputs[0] == node.inputs[0]).map(|(_, edges)| edges);
    let total = |(&axis, own): (&usize, Option<(i64, i64)>)| {
        let edge = edges.map(|edges| edges[axis]).unwrap_or_default();
        own.map(|(before, after)| (before + edge.before, after + edge.after)).unzip()
    };
    Some(node.op.dims()?.spatial.iter().zip(own).map(total).collect())
}

fn window_padding(program: &Program, node: &Node) -> Option<Vec<Option<(i64, i64)>>> {
    let extents = node.op.dims()?.spatial_of(program.shape(node.inputs[0])?);
    let windows = match &node.op {
        Op::Conv(conv) if conv.transposed.is_some() => {
            let crop = |(axis, extra): (usize, &i64)| conv.crop(axis).map(|(before, after)| (before, after + extra));
            return Some(conv.transposed.iter().flatten().enumerate().map(crop).collect());
        }
        Op::Conv(conv) => conv.windows.clone(),
        Op::Unpool(unpool) => return Some(unpool.windows.iter().map(|it| it.padding_for(None)).collect()),
        op => op.windows()?,
    };
    let resolve = |(window, extent): (&Window, Extent)| match window.padding {
        Padding::Explicit(before, after) => Some((before, after)),
        _ => window.padding_for(extent).filter(|_| window.taps > 0),
    };
    Some(windows.iter().zip(extents).map(resolve).collect())
}
