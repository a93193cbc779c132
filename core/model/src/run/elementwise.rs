//! Ops on single elements, and on lanes of them along one axis.

use std::cmp::Ordering;

use stridelab_base::tensor::Tensor;
use stridelab_base::{Result, bail};

use super::array::{Array, Number, each, tabulate};
use super::movement::broadcast;
use crate::program::{Element, Function, Op, Operator, axis_index};

impl Function {
    /// The function of `x`.
    pub fn of(self, x: f32) -> f32 {
        let sigmoid = |x: f32| 1.0 / (1.0 + (-x).exp());
        let softplus = |x: f32| x.max(0.0) + (-x.abs()).exp().ln_1p();
        let below = |otherwise: f32| if x > 0.0 { x } else { otherwise };
        match self {
            Self::Clamp(low, high) => clamp(x, low, high),
            Self::LeakyRelu(slope) => below(slope * x),
            Self::Elu(alpha) => below(alpha * x.exp_m1()),
            Self::Celu(alpha) => below(alpha * (x / alpha).exp_m1()),
            Self::Selu => 1.050_701 * below(1.673_263_2 * x.exp_m1()),
            Self::Threshold(threshold, otherwise) if x <= threshold => otherwise,
            Self::Threshold(..) => x,
            Self::HardSigmoid(slope, offset) => clamp(slope * x + offset, 0.0, 1.0),
            Self::HardSwish => x * clamp(x + 3.0, 0.0, 6.0) / 6.0,
            Self::Gelu => 0.5 * x * (1.0 + libm::erff(x * std::f32::consts::FRAC_1_SQRT_2)),
            Self::GeluTanh => 0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044_715 * x * x * x)).tanh()),
            Self::Round => x.round_ties_even(),
            Self::Sigmoid => sigmoid(x),
            Self::LogSigmoid => -softplus(-x),
            Self::Silu => x * sigmoid(x),
            Self::Mish => x * softplus(x).tanh(),
            Self::Softplus => softplus(x),
            Self::Softsign => x / (1.0 + x.abs()),
            Self::Tanh => x.tanh(),
            Self::Exp => x.exp(),
            Self::Log => x.ln(),
            Self::Erf => libm::erff(x),
            Self::Sqrt => x.sqrt(),
            Self::Rsqrt => x.sqrt().recip(),
            Self::Abs => x.abs(),
            Self::Negate => -x,
            Self::Floor => x.floor(),
            Self::Ceil => x.ceil(),
        }
    }

    fn of_whole(self, x: i32) -> i32 {
        match self {
            Self::Clamp(low, high) => clamp(x, low as i32, high as i32),
            Self::Abs => x.wrapping_abs(),
            Self::Negate => x.wrapping_neg(),
            _ => x,
        }
    }
}

/// Unlike the standard one, it takes bounds in any order, and then gives `high`, as the frameworks do.
#[inline(always)]
fn clamp<T: Number>(x: T, low: T, high: T) -> T {
    // With relaxed SIMD, the comparisons below become a maximum and a minimum that may lose a NaN.
    if x.is_nan() {
        return x;
    }
    let raised = if x < low { low } else { x };
    if raised > high { high } else { raised }
}

impl Operator {
    /// The function of `a` and `b`. Double precision holds every float32 and int32 exactly.
    pub fn of(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Prelu if a >= 0.0 => a,
            Self::Multiply | Self::Prelu => a * b,
            Self::Divide => a / b,
            Self::Power => a.powf(b),
            Self::Maximum | Self::Minimum if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Maximum => a.max(b),
            Self::Minimum => a.min(b),
            Self::Compare { less, equal, greater } => f64::from(match a.partial_cmp(&b) {
                Some(Ordering::Less) => less,
                Some(Ordering::Equal) => equal,
                Some(Ordering::Greater) => greater,
                None => less && greater,
            }),
        }
    }
}

pub(super) fn compute(op: &Op, mut inputs: Vec<Array>, shape: &[usize]) -> Result<Array> {
    if let Op::Binary(operator) = op {
        return Ok(each!(inputs, tensors => binary(*operator, tensors, shape)?));
    }
    let mut first = inputs.remove(0);
    match (op, &mut first) {
        (Op::Where, _) => {
            let test = broadcast(tabulate(first.shape(), |at| first.get(at) == 0.0)?, shape)?;
            return Ok(each!(inputs, tensors => {
                let choices = tensors.into_iter().map(|it| broadcast(it, shape)).collect::<Result<Vec<_>>>()?;
                tabulate(shape, |at| choices[usize::from(test.data()[at])].data()[at])?
            }));
        }
        (Op::Unary(function), Array::Int(_, tensor)) => {
            tensor.data_mut().iter_mut().for_each(|x| *x = function.of_whole(*x))
        }
        (&Op::Unary(Function::Clamp(low, high)), Array::Float(tensor)) => {
            tensor.data_mut().iter_mut().for_each(|x| *x = clamp(*x, low, high));
        }
        (Op::Unary(function), Array::Float(tensor)) => tensor.data_mut().iter_mut().for_each(|x| *x = function.of(*x)),
        (&Op::Softmax { axis, log }, Array::Float(tensor)) => softmax(tensor, axis_index(axis, shape.len())?, log),
        (&Op::BatchNorm { axis, epsilon }, Array::Float(tensor)) => {
            let axis = axis_index(axis, shape.len())?;
            let terms = (0..shape[axis]).map(|channel| {
                let [scale, bias, mean, variance] = [0, 1, 2, 3].map(|input| inputs[input].get(channel) as f32);
                (mean, scale / (variance + epsilon).sqrt(), bias)
            });
            let (terms, inner): (Vec<_>, usize) = (terms.collect(), shape[axis + 1..].iter().product());
            for (run, &(mean, scale, bias)) in tensor.data_mut().chunks_mut(inner.max(1)).zip(terms.iter().cycle()) {
                run.iter_mut().for_each(|x| *x = (*x - mean) * scale + bias);
            }
        }
        _ => bail!(Internal, "this is not an elementwise op"),
    }
    Ok(first)
}

fn binary<T: Number>(operator: Operator, tensors: Vec<Tensor<T>>, shape: &[usize]) -> Result<Tensor<T>> {
    let Ok([left, right]) = <[_; 2]>::try_from(tensors) else { bail!(Internal, "a binary op needs two tensors") };
    let (mut left, right) = (broadcast(left, shape)?, broadcast(right, shape)?);
    let (pairs, minus_one) = (left.data_mut().iter_mut().zip(right.data()), T::from_f64(-1.0));
    match operator {
        Operator::Add => pairs.for_each(|(a, &b)| *a = a.plus(b)),
        Operator::Subtract => pairs.for_each(|(a, &b)| *a = a.plus(b.times(minus_one))),
        Operator::Multiply => pairs.for_each(|(a, &b)| *a = a.times(b)),
        _ => pairs.for_each(|(a, &b)| *a = T::from_f64(operator.of((*a).into(), b.into()))),
    }
    Ok(left)
}

/// For each lane along `axis` of a row-major tensor, the offsets of its elements.
fn lanes(shape: &[usize], axis: usize) -> impl Iterator<Item = impl Iterator<Item = usize> + Clone + use<>> + use<> {
    let (outer, extent, inner) =
        (shape[..axis].iter().product::<usize>(), shape[axis], shape[axis + 1..].iter().product::<usize>());
    (0..outer * inner).map(move |lane| (0..extent).map(move |at| (lane / inner * extent + at) * inner + lane % inner))
}

fn softmax(tensor: &mut Tensor<f32>, axis: usize, log: bool) {
    for lane in lanes(tensor.shape(), axis) {
        let data = tensor.data_mut();
        let largest = lane.clone().map(|at| data[at]).fold(f32::NEG_INFINITY, f32::max);
        let total = lane.clone().map(|at| f64::from((data[at] - largest).exp())).sum::<f64>() as f32;
        lane.for_each(|at| {
            data[at] = if log { data[at] - largest - total.ln() } else { (data[at] - largest).exp() / total }
        });
    }
}

pub(super) fn top_k(input: &Array, axis: i64, largest: bool, shape: &[usize]) -> Result<Vec<Array>> {
    let axis = axis_index(axis, shape.len())?;
    let (mut sources, mut indices) = (Tensor::filled(shape, 0)?, Tensor::filled(shape, 0)?);
    // A NaN counts as the largest, and the two zeros as equal.
    let key = |offset| Some(input.get(offset) + 0.0).filter(|number| !number.is_nan()).unwrap_or(f64::NAN.abs());
    for (lane, targets) in lanes(input.shape(), axis).zip(lanes(shape, axis)) {
        let mut ranked: Vec<(i32, usize)> = (0..).zip(lane).collect();
        ranked.sort_unstable_by(|a, b| {
            let order = key(a.1).total_cmp(&key(b.1));
            (if largest { order.reverse() } else { order }).then(a.0.cmp(&b.0))
        });
        for (target, (index, source)) in targets.zip(ranked) {
            (indices.data_mut()[target], sources.data_mut()[target]) = (index, source);
        }
    }
    let values = Array::from_fn(input.element(), shape, &mut |at| input.get(sources.data()[at]))?;
    Ok(vec![values, Array::Int(Element::Int32, indices)])
}
