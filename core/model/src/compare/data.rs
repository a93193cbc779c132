//! The same data for both sides. A cell's value depends on its operand's name and on its place by role, not by layout.

use stridelab_base::{Result, ensure};

use super::Outputs;
use super::roles::{Lined, Roles};
use crate::Array;
use crate::explain::work;
use crate::program::{Element, Operand, volume};
use crate::run::{evaluate, extents};

/// The share of the largest output by which floats that are summed in another order may differ.
const ROUNDING: f64 = 2e-5;

/// The place of element `flat` of a tensor of `shape`, in the order that both sides share.
fn lined_index(roles: &Roles, shape: &[usize], mut flat: usize) -> u64 {
    let mut index = [0_u64; stridelab_base::limits::RANK];
    for (at, &extent) in index.iter_mut().zip(shape).rev() {
        (*at, flat) = ((flat % extent) as u64, flat / extent);
    }
    let along = |axis: Option<usize>| axis.map_or((0, 1), |axis| (index[axis], shape[axis] as u64));
    let ((output, outputs), (input, inputs)) = (along(roles.dims.batch), along(roles.dims.channel));
    let each = (inputs / roles.groups.unwrap_or(1).max(1) as u64).max(1);
    let channels = (input / each * outputs + output) * each + input % each;
    roles.dims.spatial.iter().fold(channels, |at, &axis| at * shape[axis] as u64 + index[axis])
}

/// SplitMix64's finaliser.
fn mixed(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}

/// Seed 0 gives small whole numbers to show. Odd seeds have few ties, and seed 2 is all negative, to show up zeros.
fn operand(side: &Lined, index: usize, seed: u64) -> Result<Array> {
    let ((name, roles), value) = (&side.operands[index], side.program.operands[index].value);
    let (shape, element) = (extents(side.program, value)?, side.program.type_of(value).element);
    let salt = name.bytes().fold(seed + 1, |salt, byte| mixed(salt ^ u64::from(byte)));
    let weights = name.starts_with('w');
    // In a deep model, weights shrink with their number, so that the sums stay finite.
    let lined = side.operand_shape(index).unwrap_or_default();
    let terms: f64 = lined.iter().skip(1).flatten().map(|&extent| extent as f64).product();
    let scale =
        if weights && side.find("w3").is_some() && !element.is_integer() { 0.7 / terms.max(1.0).sqrt() } else { 1.0 };
    Array::from_fn(element, &shape, &mut |flat| {
        let place = roles.as_ref().map_or(flat as u64, |roles| lined_index(roles, &shape, flat));
        let bits = mixed(salt.wrapping_add(side.features[index].map_or(place, |it| it.lined(place))));
        let number = match (seed, weights) {
            (0, true) => (bits % 5) as f64 - 2.0,
            (0, false) => (bits % 10) as f64,
            _ if element.is_integer() => (bits % 19) as f64 - 9.0,
            (2, false) => -1.0 - (bits % 1024) as f64 / 128.0,
            _ => (bits % 4096) as f64 / 1024.0 - 2.0,
        };
        let positive = element == Element::Uint8 || name.starts_with("variance");
        if positive { number.abs() + 1.0 } else { number * scale }
    })
}

/// The work of making a side's data and running it. Making an element costs about a hundred multiply-adds.
pub(super) fn cost(side: &Lined) -> Option<f64> {
    let elements = |operand: &Operand| Some(volume(side.program.shape(operand.value)?)? as f64);
    Some(work(side.program)? + 100.0 * side.program.operands.iter().map(elements).sum::<Option<f64>>()?)
}

fn run(side: &Lined, seed: u64, budget: f64) -> Result<Array> {
    let program = side.program;
    let sized = program.operands.iter().all(|it| program.shape(it.value).is_some_and(|shape| !shape.contains(&None)));
    ensure!(sized, Invalid, "these have to be run to be compared; give the whole shape of every operand");
    let fits = cost(side).is_some_and(|cost| cost <= budget);
    ensure!(fits, Limit, "these have to be run to be compared, and are too large for that; give smaller shapes");
    let operands = (0..side.operands.len()).map(|index| operand(side, index, seed)).collect::<Result<_>>()?;
    let result = evaluate(program, operands, &[side.result])?.swap_remove(0);
    let Some(Roles { dims, .. }) = &side.result_roles else { return Ok(result) };
    let own = result.shape();
    let axes: Vec<Option<usize>> =
        [dims.batch, dims.channel].into_iter().chain(dims.spatial.iter().copied().map(Some)).collect();
    let shape: Vec<usize> = axes.iter().map(|axis| axis.map_or(1, |axis| own[axis])).collect();
    let stride = |axis: usize| own[axis + 1..].iter().fold(1_usize, |stride, &extent| stride.saturating_mul(extent));
    let strides: Vec<usize> = axes.iter().map(|axis| axis.map_or(0, stride)).collect();
    Array::from_fn(result.element(), &shape, &mut |flat| {
        let each = shape.iter().zip(&strides).rev();
        result.get(each.fold((0, flat), |(at, rest), (extent, stride)| (at + rest % extent * stride, rest / extent)).0)
    })
}

pub(super) fn run_both(sides: &[Lined; 2], seed: u64, budget: f64) -> Result<Outputs> {
    let arrays = [run(&sides[0], seed, budget)?, run(&sides[1], seed, budget)?];
    let largest = arrays[0].numbers().filter(|number| number.is_finite()).fold(0.0, |most: f64, it| most.max(it.abs()));
    let whole = arrays.iter().all(|array| array.element().is_integer());
    let spatial = sides[0].result_roles.as_ref().map_or(2, |roles| roles.dims.spatial.len());
    Ok(Outputs { arrays, spatial, tolerance: if whole { 0.0 } else { (ROUNDING * largest).max(1e-6) } })
}
