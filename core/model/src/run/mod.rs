//! Computes a program's results, on the tuned kernels wherever they apply.

mod array;
mod conv;
mod elementwise;
mod movement;
mod pool;

pub use array::Array;

use stridelab_base::limits::WORK;
use stridelab_base::tensor::{Extents, Tensor, element_count};
use stridelab_base::window::{Axis, Window};
use stridelab_base::{Result, bail, ensure, error};

use crate::explain;
use crate::program::{Dims, Element, Node, Op, Origin, Program, Shown, Value, known};
use array::each;

/// The extents of `value`, which must be known and few enough to hold.
pub fn extents(program: &Program, value: Value) -> Result<Vec<usize>> {
    let shape = program.shape(value).and_then(known);
    let shape = shape.ok_or_else(|| error!(Unsupported, "a shape is not known, so this cannot be run"))?;
    let shape: Vec<usize> = shape.iter().map(|&extent| extent.try_into().unwrap_or(usize::MAX)).collect();
    element_count(&shape)?;
    Ok(shape)
}

/// The values in `wanted`, given an array for each operand. Other values are dropped as soon as they have been read.
pub fn evaluate(program: &Program, operands: Vec<Array>, wanted: &[Value]) -> Result<Vec<Array>> {
    check(program, &operands)?;
    let mut reads = vec![0_usize; program.value_count()];
    wanted.iter().for_each(|value| reads[value.index()] += 1);
    let mut needed = Vec::new();
    for node in program.nodes.iter().rev() {
        if node.outputs.iter().any(|output| reads[output.index()] > 0) {
            node.inputs.iter().for_each(|input| reads[input.index()] += 1);
            needed.push(node);
        }
    }
    let mut store = Store { program, arrays: vec![None; reads.len()], reads };
    for (operand, array) in program.operands.iter().zip(operands) {
        store.arrays[operand.value.index()] = Some(array);
    }
    for node in needed.into_iter().rev() {
        let results = store.compute(node).map_err(|error| error.at(program.layers[node.layer].call.span))?;
        node.outputs.iter().zip(results).for_each(|(output, array)| store.arrays[output.index()] = Some(array));
    }
    wanted.iter().map(|&value| store.take(value)).collect()
}

fn check(program: &Program, operands: &[Array]) -> Result<()> {
    let (needed, given) = (program.operands.len(), operands.len());
    if needed != given {
        let names: Vec<&str> = program.operands.iter().take(8).map(|operand| operand.name.as_str()).collect();
        let more = if needed > names.len() { "..." } else { "" };
        bail!(Invalid, "the source has {needed} operands ({}{more}), but {given} were given", names.join(", "));
    }
    for (operand, array) in program.operands.iter().zip(operands) {
        let (name, shape) = (&operand.name, Shown(program.shape(operand.value).unwrap_or_default()));
        let fits = extents(program, operand.value)? == array.shape();
        ensure!(fits, Invalid, "{name} must have shape {shape}, not {}", Extents(array.shape()));
    }
    for node in &program.nodes {
        extents(program, node.outputs[0]).map_err(|error| error.at(program.layers[node.layer].call.span))?;
    }
    let work = explain::work(program).unwrap_or_default();
    ensure!(work <= WORK, Limit, "this takes {} operations, past the limit of {}", work as u64, WORK as u64);
    Ok(())
}

struct Store<'a> {
    program: &'a Program,
    arrays: Vec<Option<Array>>,
    /// How many more times each value will be read.
    reads: Vec<usize>,
}

impl Store<'_> {
    /// The array for `value`: the stored one itself on its last read, so that ops can work in place.
    fn take(&mut self, value: Value) -> Result<Array> {
        self.reads[value.index()] -= 1;
        let slot = &mut self.arrays[value.index()];
        match (if self.reads[value.index()] == 0 { slot.take() } else { slot.clone() }, self.program.origin(value)) {
            (Some(array), _) => Ok(array),
            (None, Origin::Constant(_)) => Array::constant(self.program, value),
            (None, _) => bail!(Internal, "a value was read before it was computed"),
        }
    }

    fn compute(&mut self, node: &Node) -> Result<Vec<Array>> {
        let (shape, element) = (extents(self.program, node.outputs[0])?, self.program.type_of(node.outputs[0]).element);
        ensure!(element != Element::Other, Unsupported, "only float32, int32, int8 and uint8 can be run");
        let inputs = node.inputs.iter().map(|&input| self.take(input)).collect::<Result<Vec<_>>>()?;
        let results = compute(&node.op, inputs, &shape, element)?;
        results.into_iter().zip([element, Element::Int32]).map(|(array, element)| array.cast(element)).collect()
    }
}

/// The results of `op`, the first of which has `shape`.
fn compute(op: &Op, inputs: Vec<Array>, shape: &[usize], element: Element) -> Result<Vec<Array>> {
    // Ops compute in the result's own kind of number, except where an input is an index, a test or a thing compared.
    let (data, element) = match op {
        Op::Declared(_) => bail!(Unsupported, "this op's settings are not in the text, so it cannot be run"),
        Op::Unpool(_) => (0..1, element),
        Op::Where => (1..3, element),
        Op::Binary(_) => (0..2, inputs[0].element().max(inputs[1].element())),
        _ => (0..inputs.len(), element),
    };
    let convert = |(at, input): (usize, Array)| {
        let other_kind = input.element().is_integer() != element.is_integer();
        if other_kind && data.contains(&at) { input.cast(element) } else { Ok(input) }
    };
    let mut inputs = inputs.into_iter().enumerate().map(convert).collect::<Result<Vec<_>>>()?;
    Ok(vec![match op {
        Op::Conv(conv) => each!(inputs, tensors => conv::convolve(conv, &tensors, shape)?),
        Op::Dense { transposed } => each!(inputs, tensors => conv::dense(*transposed, &tensors, shape)?),
        Op::Pool(settings) => return pool::pool(settings, inputs.swap_remove(0), shape),
        Op::TopK { axis, largest, .. } => return elementwise::top_k(&inputs[0], *axis, *largest, shape),
        Op::Unpool(unpool) => {
            let Some(Array::Int(_, indices)) = inputs.pop() else { bail!(Invalid, "indices must be whole numbers") };
            each!(inputs, tensors => pool::unpool(unpool, &tensors[0], &indices, shape)?)
        }
        Op::SelectAndScatter(dims, windows, select) => {
            each!(inputs, tensors => pool::select_and_scatter(dims, windows, *select, &tensors[0], &tensors[1])?)
        }
        Op::Unary(_) | Op::Binary(_) | Op::Where | Op::Softmax { .. } | Op::BatchNorm { .. } => {
            elementwise::compute(op, inputs, shape)?
        }
        _ => each!(inputs, tensors => movement::compute(op, tensors, shape)?),
    }])
}

/// Each window over its axis of `shape`.
fn axes(dims: &Dims, windows: &[Window], shape: &[usize]) -> Result<Vec<Axis>> {
    dims.spatial.iter().zip(windows).map(|(&axis, window)| window.over(shape[axis] as i64)).collect()
}

/// The permutation that undoes `order`.
fn inverse(order: &[usize]) -> Vec<usize> {
    let mut inverse = vec![0; order.len()];
    order.iter().enumerate().for_each(|(to, &from)| inverse[from] = to);
    inverse
}

/// The same elements with other extents.
fn reshaped<T: Copy>(tensor: Tensor<T>, shape: &[usize]) -> Result<Tensor<T>> {
    Tensor::new(shape, tensor.into_data())
}
