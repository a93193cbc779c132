//! The numbers that a lesson can state of an example, taken from the same reading that draws it.

use stridelab_base::window::{Axis, Rounding, Window};
use stridelab_base::{Result, error};
use stridelab_model::Explanation;
use stridelab_model::program::{Op, Program, known};

use super::Example;
use crate::address::parse_shapes;
use crate::memory::{Part, Strided};

impl Example {
    /// Whether it shows a tensor in memory, and not a layer.
    pub fn is_memory(&self) -> bool {
        self.keys.get("tensor").is_some()
    }

    /// The number called `name`. A window's settings and extents are those along its last axis.
    pub fn measure(&self, name: &str) -> Result<i64> {
        let key = |key| self.keys.get(key).unwrap_or_default();
        let measured = if self.is_memory() {
            let strided = Strided::new(Strided::parse_shape(key("tensor"))?, false, key("slice"))?;
            let layout = strided.layout(Part::View);
            match (name, layout.strides()) {
                ("offset", _) => Some(layout.offset() as i64),
                ("row-step", &[step, _]) | ("column-step", &[_, step]) => Some(step as i64),
                _ => None,
            }
        } else {
            let program = stridelab_model::read(key("source"), &parse_shapes(key("shapes"))?)?;
            of_layer(&program, name)
        };
        measured.ok_or_else(|| error!(Invalid, "the example \"{}\" has no measure \"{name}\"", self.title))
    }
}

/// Measures the first window op.
fn of_layer(program: &Program, name: &str) -> Option<i64> {
    let (node, windows) = program.nodes.iter().find_map(|it| Some((it, it.op.windows()?)))?;
    let (dims, shape) = (node.op.dims()?, known(program.shape(node.inputs[0])?)?);
    let axes = windows.iter().zip(&dims.spatial).map(|(window, &axis)| window.over(shape[axis]).ok());
    let axes: Vec<Axis> = axes.collect::<Option<_>>()?;
    let (axis, window, layers) = (axes.last()?, windows.last()?, Explanation::of(program).layers);
    let conv = if let Op::Conv(conv) = &node.op { Some(conv) } else { None };
    let extra = conv.and_then(|conv| conv.transposed.as_ref()?.last().copied());
    let groups = || conv?.group_count(program.shape(node.inputs[0])?);
    // The greatest or the least of each axis's counts, multiplied over the axes.
    let extreme = |counts: &dyn Fn(&Axis) -> Vec<i64>| {
        let pick =
            |counts: Vec<i64>| counts.into_iter().reduce(if name.starts_with("most") { i64::max } else { i64::min });
        axes.iter().map(|axis| pick(counts(axis))).product::<Option<i64>>()
    };
    Some(match name {
        "input" => axis.input(),
        "output" => axis.output(),
        "taps" => axis.taps(),
        "cells" => axes.iter().map(Axis::taps).product(),
        "span" => axis.span(),
        "stride" if extra.is_some() => axis.input_dilation(),
        "stride" => axis.stride(),
        "dilation" => axis.dilation(),
        "before" if extra.is_some() => axis.crop().0,
        "before" => axis.before(),
        "after" => axis.after(),
        "output-padding" => extra.unwrap_or(0),
        "leftover" => axis.leftover(),
        "overhang" => axis.overhang(),
        "rounded-up" => Window { rounding: Rounding::Ceil, ..*window }.over(axis.input()).ok()?.output(),
        "first-inputs" => axes.iter().map(|axis| axis.reads(0).count).product(),
        "most-read" | "least-read" => extreme(&|axis| (0..axis.input()).map(|it| axis.readers(it).count).collect())?,
        "most-stamps" | "least-stamps" => extreme(&|axis| axis.interior().map(|it| axis.reads(it).count).collect())?,
        "inputs" => shape[dims.channel?],
        "outputs" => conv?.output.channels_of(program.shape(node.outputs[0])?)?,
        "groups" => groups()?,
        "depth" => shape[dims.channel?] / groups()?,
        "parameters" => layers[node.layer].parameters? as i64,
        "field" => *layers.last()?.receptive_field.as_ref()?.last()? as i64,
        _ => return None,
    })
}
