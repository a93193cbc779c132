//! What a cell sees: receptive fields for every layer, and the cone from one cell back to the input.

use stridelab_base::window::{Field, Run, union};

use super::link::{Link, Reading, links};
use crate::program::{Extent, Node, Op, Program, Value};

/// For each value, by its index, the axes that windows slide over, before or after it. Empty where there are none.
pub fn spatial_axes(program: &Program) -> Vec<Vec<usize>> {
    let mut spatial = vec![Vec::new(); program.value_count()];
    for node in program.nodes.iter().rev() {
        let own = match &node.op {
            Op::Resize(resize) if spatial[node.outputs[0].index()].is_empty() => {
                Some(resize.axes.iter().map(|&(axis, _)| axis).collect())
            }
            op => op.dims().map(|dims| dims.spatial.clone()),
        };
        if let Some(own) = own {
            spatial[node.inputs[0].index()] = own;
            continue;
        }
        for (position, input) in node.inputs.iter().enumerate() {
            let links = links(program, node, position);
            let from = |&to: &usize| links.iter().position(|link| link.is_some_and(|link| link.0 == to));
            let axes: Option<Vec<usize>> = spatial[node.outputs[0].index()].iter().map(from).collect();
            spatial[input.index()] = axes.filter(|axes| !axes.is_empty()).unwrap_or(spatial[input.index()].clone());
        }
    }
    for node in &program.nodes {
        let (Some(input), true) = (node.inputs.first(), spatial[node.outputs[0].index()].is_empty()) else { continue };
        let links = links(program, node, 0);
        let to = |&from: &usize| Some(links.get(from).copied()??.0);
        spatial[node.outputs[0].index()] =
            spatial[input.index()].iter().map(to).collect::<Option<_>>().unwrap_or_default();
    }
    spatial
}

/// One spatial axis of the model's input, as some later value has it.
#[derive(Clone)]
pub(super) struct Track {
    pub field: Field,
    /// Which axis of the value it is, until it is merged with others.
    axis: Option<usize>,
    /// The cells along it that a layer which mixes all its inputs would see.
    cells: Extent,
}

/// The tracks of each value, by its index. Empty where it does not come from a spatial input.
pub(super) fn fields(program: &Program, spatial: &[Vec<usize>]) -> Vec<Vec<Track>> {
    let mut fields: Vec<Option<Vec<Track>>> = vec![None; program.value_count()];
    let start = |value: Value| {
        let track =
            |&axis: &usize| Track { field: Field::input(), axis: Some(axis), cells: extent(program, value, axis) };
        Some(spatial[value.index()].iter().map(track).collect::<Vec<_>>()).filter(|tracks| !tracks.is_empty())
    };
    program.operands.iter().for_each(|operand| fields[operand.value.index()] = start(operand.value));
    for node in &program.nodes {
        let mut branches = node.inputs.iter().enumerate().filter_map(|(position, input)| {
            let (tracks, links) = (fields[input.index()].as_ref()?, links(program, node, position));
            let followed =
                || tracks.iter().map(|track| follow(program, node, track, &links)).collect::<Option<Vec<_>>>();
            (position == 0 || !links.is_empty()).then(|| followed().unwrap_or_default())
        });
        let joined = branches.next().map(|first| branches.fold(first, join));
        fields[node.outputs[0].index()] = joined.or_else(|| start(node.outputs[0]));
    }
    fields.into_iter().map(Option::unwrap_or_default).collect()
}

fn extent(program: &Program, value: Value, axis: usize) -> Extent {
    *program.shape(value)?.get(axis)?
}

fn follow(program: &Program, node: &Node, track: &Track, links: &[Link]) -> Option<Track> {
    match track.axis.map_or(Some(None), |axis| links.get(axis).copied())? {
        Some((to, reading)) => {
            let field = match reading {
                Reading::Same => track.field.clone(),
                _ => track.field.then(reading.rate()?, &|output| reading.reads(output))?,
            };
            Some(Track { field, axis: Some(to), cells: extent(program, node.outputs[0], to) })
        }
        None if matches!(node.op, Op::Dense { .. } | Op::Conv(_) | Op::TopK { .. }) => {
            let cells = track.cells?;
            Some(Track { field: track.field.then((1, cells), &|_| Run::of(0, cells))?, axis: None, cells: Some(1) })
        }
        None => Some(Track { axis: None, ..track.clone() }),
    }
}

fn join(a: Vec<Track>, b: Vec<Track>) -> Vec<Track> {
    let pair = |(a, b): (&Track, &Track)| {
        // A branch that is broadcast stands still, so the other one gives the jump.
        let (moving, other) = if a.field.jump() == 0.0 || a.axis.is_none() { (b, a) } else { (a, b) };
        Track { field: moving.field.join(&other.field), ..moving.clone() }
    };
    if a.len() == b.len() { a.iter().zip(&b).map(pair).collect() } else { Vec::new() }
}

/// The first and last cell along each axis of a value, where the extent is known. `None` on an axis that is not read.
pub type Cone = Vec<Option<(i64, i64)>>;

/// For each value, by its index, the box that holds every cell that `cells` of `value` depend on.
pub fn cone(program: &Program, value: Value, cells: Cone) -> Vec<Option<Cone>> {
    let mut cones: Vec<Option<Cone>> = vec![None; program.value_count()];
    cones[value.index()] = Some(cells);
    for node in program.nodes.iter().rev() {
        let Some(seen) = cones[node.outputs[0].index()].clone().filter(|seen| !seen.contains(&None)) else { continue };
        for (position, &input) in node.inputs.iter().enumerate() {
            let links = links(program, node, position);
            let back = |(axis, link): (usize, &Link)| {
                let cells = extent(program, input, axis)?;
                match link.filter(|(_, reading)| reading.rate().is_some()) {
                    Some((to, reading)) => read_by(reading, (*seen.get(to)?)?, cells),
                    None => Run::of(0, cells).ends_within(cells),
                }
            };
            let own: Cone = links.iter().enumerate().map(back).collect();
            if !links.is_empty() && !own.contains(&None) {
                let held = cones[input.index()].take().unwrap_or_else(|| own.clone());
                cones[input.index()] = Some(held.into_iter().zip(own).map(|(a, b)| union(a, b)).collect());
            }
        }
    }
    cones
}

/// The span of `cells` inputs that outputs `first..=last` read. Where those at the ends meet padding or inserted
/// zeros, their neighbours reach further, so several are tried.
fn read_by(reading: Reading, (first, last): (i64, i64), cells: i64) -> Option<(i64, i64)> {
    let outputs = (0..(last - first + 1).min(128)).flat_map(|step| [first + step, last - step]);
    outputs.map(|output| reading.reads(output).ends_within(cells)).fold(None, union)
}
