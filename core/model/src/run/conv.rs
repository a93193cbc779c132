//! Brings any convolution or dense layer to the one form that the kernels take.

use stridelab_base::tensor::{Layout, Tensor, View};
use stridelab_base::window::Window;
use stridelab_base::{Result, error};
use stridelab_kernel::{ConvOptions, Order};

use super::array::Number;
use super::{axes, inverse, reshaped};
use crate::program::{Conv, Groups, Whole};

/// `view`, `[a, b, rest...]`, with its groups moved from one of the first two axes to the other.
fn regroup<T: Copy>(view: &View<'_, T>, groups: usize, from: usize) -> Result<Tensor<T>> {
    let layout = view.layout();
    let (mut shape, mut strides) =
        (layout.shape().to_vec(), Vec::from_iter(layout.strides().iter().map(|&it| it as i64)));
    let to = 1 - from;
    shape[from] /= groups;
    let mut merged = shape.clone();
    merged[to] = merged[to].saturating_mul(groups);
    strides.insert(to, strides[from] * shape[from] as i64);
    shape.insert(to, groups);
    reshaped(View::new(view.data(), Layout::strided(&shape, &strides, layout.offset() as i64)?)?.to_tensor()?, &merged)
}

pub(super) fn convolve<T: Number>(conv: &Conv, tensors: &[Tensor<T>], shape: &[usize]) -> Result<Tensor<T>> {
    if shape.contains(&0) {
        return Tensor::new(shape, Vec::new());
    }
    let windows = conv.plain_windows().ok_or_else(|| error!(Internal, "the kernel's size is unknown"))?;
    let axes = axes(&conv.input, &windows, tensors[0].shape())?;
    let mut input = tensors[0].view().permuted(&conv.input.order());
    let mut order = inverse(&conv.output.order());
    if conv.input.batch.is_none() {
        input = View::new(input.data(), input.layout().with_axis(0)?)?;
        order = [0].into_iter().chain(order.iter().map(|axis| axis + 1)).collect();
    }
    let mut groups = match conv.groups {
        Groups::Count(count) => count as usize,
        Groups::Depthwise => input.shape()[1],
    };
    let mut filter = tensors[1].view().permuted(&conv.filter.order());
    for axis in (0..axes.len()).filter(|&axis| conv.reads_backwards(axis)) {
        filter = filter.flipped(2 + axis);
    }
    let (regrouped_filter, regrouped_input);
    if conv.whole == Whole::Inputs && groups > 1 {
        regrouped_filter = regroup(&filter, groups, 1)?;
        filter = regrouped_filter.view();
    }
    if conv.batch_groups > 1 {
        groups = conv.batch_groups as usize;
        regrouped_input = regroup(&input, groups, 0)?;
        input = regrouped_input.view();
    }
    let options = ConvOptions { groups, bias: tensors.get(2).map(Tensor::data), clamp: None };
    reshaped(stridelab_kernel::conv(&input, &filter, &axes, &options, Order::Axes(&order))?, shape)
}

/// A dense layer is a convolution with one tap, over an axis that holds the rows.
pub(super) fn dense<T: Number>(transposed: bool, tensors: &[Tensor<T>], shape: &[usize]) -> Result<Tensor<T>> {
    let weights = tensors[1].view().permuted(if transposed { &[0, 1] } else { &[1, 0] });
    let (rows, features) = (shape[..shape.len() - 1].iter().product(), weights.shape()[1]);
    let input = View::contiguous(tensors[0].data(), &[1, rows, features])?.permuted(&[0, 2, 1]);
    let filter = View::new(weights.data(), weights.layout().with_axis(2)?)?;
    let options = ConvOptions { bias: tensors.get(2).map(Tensor::data), ..ConvOptions::default() };
    let axes = [Window::new(1).over(rows as i64)?];
    reshaped(stridelab_kernel::conv(&input, &filter, &axes, &options, Order::ChannelsLast)?, shape)
}
