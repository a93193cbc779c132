//! Convolutions, plain and transposed.

use stridelab_base::window::{Padding, Window};
use stridelab_base::{Result, bail, ensure, error};

use super::{dims, each, expect, pad, rank};
use crate::dialect::{Arguments, Context, Tensor, compose};
use crate::program::{Conv, Dims, Edge, Extent, Fill, Groups, Op, Origin, Whole};
use crate::syntax::Value;

fn is_transposed(args: &Arguments) -> bool {
    args.name.contains("ranspose")
}

/// The convolution that the settings describe. `taps` are 0 where the filter has to say.
fn describe(args: &Arguments, input: Dims, taps: &[i64]) -> Result<Conv> {
    let (count, transposed) = (taps.len(), is_transposed(args));
    let (strides, dilations) = (each(args, "stride", count, 1, 1)?, each(args, "dilation", count, 1, 1)?);
    let word = args.get("padding").filter(|padding| padding.as_text().is_some() && !transposed);
    let paddings = match word.map(|word| word.choice("valid same")).transpose()? {
        Some("same") => vec![Padding::SameUpper; count],
        Some(_) => vec![Padding::VALID; count],
        None => {
            // The other modes pad first, and that can crop.
            let least = if args.choice("padding_mode", MODES)? == "zeros" { 0 } else { i64::MIN };
            each(args, "padding", count, 0, least)?.into_iter().map(|cells| Padding::Explicit(cells, cells)).collect()
        }
    };
    let windows = compose::windows(taps, &strides, &dilations, &paddings)?;
    if let Some(window) = windows.iter().find(|window| window.padding == Padding::SameUpper && window.stride > 1) {
        let refusal =
            error!(Invalid, "PyTorch takes padding='same' only with a stride of 1, and this is {}", window.stride);
        let refusal = match window.span() {
            span if span % 2 == 1 => {
                refusal.advise(format_args!("`padding={}` gives the size that \"same\" would", span / 2))
            }
            _ => refusal.advise("pad the input with `F.pad` first"),
        };
        return Err(args.blame("padding", refusal));
    }
    let mut conv = Conv::new(input, Dims::channels_first(count), windows);
    conv.groups = Groups::Count(each(args, "groups", 1, 1, 1)?[0]);
    if transposed {
        (conv.filter, conv.whole) = (conv.filter.swapped(), Whole::Inputs);
        let extra = each(args, "output_padding", count, 0, 0)?;
        for (extra, Window { stride, dilation, .. }) in extra.iter().zip(&conv.windows) {
            if extra >= stride.max(dilation) {
                let refusal = error!(
                    Invalid,
                    "an output padding of {extra} must be less than the stride, {stride}, or the dilation, {dilation}"
                );
                return Err(args.blame("output_padding", refusal));
            }
        }
        conv.transposed = Some(extra);
    }
    Ok(conv)
}

const MODES: &str = "zeros reflect replicate circular";

fn finish(cx: &mut Context, conv: Conv, input: Tensor, weight: Tensor, bias: Option<Tensor>) -> Result<Value> {
    let inputs: Vec<Tensor> = [input, weight].into_iter().chain(bias).collect();
    let program = cx.builder.program();
    // A name with no stated type may be of either.
    let is_open = |tensor| matches!(*program.origin(tensor), Origin::Operand(at) if !program.operands[at].stated);
    let [data, filter] = [input, weight].map(|tensor| (cx.builder.element(tensor), is_open(tensor)));
    if [(data, filter), (filter, data)]
        .iter()
        .any(|&((one, _), (other, open))| one.is_integer() && !other.is_integer() && !open)
    {
        bail!(
            Invalid,
            "the input is {}, but the weights are {}; convert with `.float()`",
            data.0.name(),
            filter.0.name()
        );
    }
    let output = cx.apply(Op::Conv(Box::new(conv)), &inputs)?;
    cx.builder.require_fit(output).map(|()| output.into())
}

/// `F.conv2d` and `F.conv_transpose2d`
pub fn function(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, weight, bias) = (cx.input(args)?, cx.tensor(args.value("weight")?)?, cx.optional(args, "bias")?);
    let taps = cx.builder.shape_or_rank(weight, rank(args) + 2).into_iter().skip(2).map(Option::unwrap_or_default);
    let taps: Vec<i64> = taps.chain(std::iter::repeat(0)).take(rank(args)).collect();
    let conv = describe(args, dims(cx, args, input)?, &taps)?;
    finish(cx, conv, input, weight, bias)
}

/// `nn.Conv2d` and `nn.ConvTranspose2d`
pub fn layer(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut input, count) = (cx.input(args)?, rank(args));
    args.per_axis("kernel_size", count, 1)?;
    let taps = each(args, "kernel_size", count, 1, 1)?;
    let mut conv = describe(args, dims(cx, args, input)?, &taps)?;
    let (groups, outputs) = (args.int("groups", 1)?, each(args, "out_channels", 1, 1, 1)?[0]);
    for name in ["in_channels", "out_channels"] {
        let channels = each(args, name, 1, groups, 1)?[0];
        if channels % groups != 0 {
            return Err(
                args.blame("groups", error!(Invalid, "`{name}`, {channels}, cannot be split into {groups} groups"))
            );
        }
    }
    let inputs = expect(cx, args, "in_channels", input, conv.input.channel.unwrap_or_default())?;
    let weight = cx.weight("weight", filter_shape(args, inputs)?)?;
    let bias = if has_bias(args)? { Some(cx.weight("bias", vec![Some(outputs)])?) } else { None };
    let fill = pad::fill(args.choice("padding_mode", MODES)?);
    if fill != Fill::Constant {
        if conv.transposed.is_some() {
            return Err(args.blame("padding_mode", error!(Invalid, "a transposed convolution pads only with zeros")));
        }
        let mut edges = vec![Edge::default(); conv.input.rank() - count];
        for window in &mut conv.windows {
            let (before, after) = window.padding_for(None).unwrap_or_default();
            edges.push(Edge::new(before, after));
            window.padding = Padding::VALID;
        }
        input = pad::pad(cx, input, edges, count, fill, None).map_err(|error| args.blame("padding", error))?;
    }
    if let Some(size) = args.get("output_size") {
        conv.transposed = Some(output_padding(cx, &conv, input, size).map_err(|error| error.at(size.span))?);
    }
    finish(cx, conv, input, weight, bias)
}

/// The shape of a layer's filter, for so many input channels.
pub fn filter_shape(args: &Arguments, inputs: Extent) -> Result<Vec<Extent>> {
    let (groups, outputs) = (each(args, "groups", 1, 1, 1)?[0], args.int("out_channels", 1)?);
    let channels = if is_transposed(args) {
        [inputs, Some(outputs / groups)]
    } else {
        [Some(outputs), inputs.map(|it| it / groups)]
    };
    Ok(channels.into_iter().chain(each(args, "kernel_size", rank(args), 1, 1)?.into_iter().map(Some)).collect())
}

/// Whether a layer has a bias. It has none for `bias=None`, as for `bias=False`.
pub fn has_bias(args: &Arguments) -> Result<bool> {
    args.flag("bias", args.bound.iter().all(|(name, _)| *name != "bias"))
}

/// The output padding that gives the size which a call asks for.
fn output_padding(cx: &Context, conv: &Conv, input: Tensor, size: &Value) -> Result<Vec<i64>> {
    let (sizes, count) = (size.extents()?, conv.windows.len());
    ensure!(
        [count, conv.input.rank()].contains(&sizes.len()),
        Invalid,
        "`output_size` must have {count} or {} extents",
        conv.input.rank()
    );
    let extents = conv.input.spatial_of(&cx.shape(input)?);
    let extra = |((window, cells), wanted): ((&Window, Option<i64>), &Option<i64>)| {
        let (Some(cells), Some(wanted)) = (cells, *wanted) else {
            bail!(Unsupported, "`output_size` needs extents that are known")
        };
        let least = window.stamped(cells).saturating_sub(2 * window.padding.share(0).0);
        let most = least.saturating_add(window.stride - 1);
        ensure!(
            (least..=most).contains(&wanted),
            Invalid,
            "{cells} cells give from {least} to {most} outputs, not {wanted}"
        );
        Ok(wanted - least)
    };
    conv.windows.iter().zip(extents).zip(&sizes[sizes.len() - count..]).map(extra).collect()
}
