//! Pools, unpooling and unfolding.

use stridelab_base::window::{Padding, Rounding, Window};
use stridelab_base::{Result, bail, ensure, error};

use super::{dims, each, rank};
use crate::dialect::{Arguments, Context, Tensor, compose};
use crate::program::{Dims, Divisor, Extent, Op, Pool, Reduction, Shown, Size, Spread, Unpool};
use crate::syntax::Value;

/// The windows that the settings describe. Without a stride, they move by `step`, or else by their own size.
fn windows(args: &Arguments, step: Option<i64>) -> Result<Vec<Window>> {
    let count = rank(args);
    args.value("kernel_size")?;
    let taps = each(args, "kernel_size", count, 1, 1)?;
    let strides = match args.get("stride").filter(|stride| !stride.items().is_empty()) {
        Some(_) => each(args, "stride", count, 1, 1)?,
        None => step.map_or_else(|| taps.clone(), |step| vec![step; count]),
    };
    let (paddings, dilations) = (each(args, "padding", count, 0, 0)?, each(args, "dilation", count, 1, 1)?);
    let rounding = if args.flag("ceil_mode", false)? { Rounding::CeilInside } else { Rounding::Floor };
    let paddings: Vec<Padding> = paddings.into_iter().map(|cells| Padding::Explicit(cells, cells)).collect();
    let windows = compose::windows(&taps, &strides, &dilations, &paddings)?;
    Ok(windows.into_iter().map(|window| Window { rounding, ..window }).collect())
}

fn sliding(cx: &mut Context, args: &Arguments, reduction: Reduction) -> Result<(Tensor, Pool)> {
    let (input, windows) = (cx.input(args)?, windows(args, None)?);
    for Window { taps, padding, .. } in &windows {
        let padding = padding.share(0).0;
        if padding > taps / 2 {
            let refusal = error!(
                Invalid,
                "a pool's padding can be at most half of its kernel, so {} for {taps}, not {padding}",
                taps / 2
            );
            return Err(args.blame("padding", refusal.advise("for more, pad the input with `F.pad` first")));
        }
    }
    Ok((input, Pool::new(dims(cx, args, input)?, windows, reduction)))
}

fn finish(cx: &mut Context, args: &Arguments, input: Tensor, mut pool: Pool) -> Result<Value> {
    if args.flag("return_indices", false)? || args.name.ends_with("indices") {
        pool.indices = Some(pool.dims.spatial.clone());
    }
    let output = cx.apply(Op::Pool(pool), &[input])?;
    cx.builder.require_fit(output).map(|()| cx.with_indices(output))
}

/// `max_pool2d`
pub fn max(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, pool) = sliding(cx, args, Reduction::Max)?;
    finish(cx, args, input, pool)
}

/// `avg_pool2d`
pub fn average(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let divisor = match args.get("divisor_override") {
        Some(divisor) => Divisor::Fixed(divisor.int()?),
        None if args.flag("count_include_pad", true)? => Divisor::Padded,
        None => Divisor::Inputs,
    };
    let (input, pool) = sliding(cx, args, Reduction::Average(divisor))?;
    let (extents, windows) = (pool.dims.spatial_of(&cx.shape(input)?), windows(args, None)?);
    for (cells, Window { taps, .. }) in extents.iter().zip(&windows).filter(|_| windows.len() == 3) {
        let cells = cells.unwrap_or(*taps);
        ensure!(
            cells >= *taps,
            Invalid,
            "a 3-D average pool refuses {cells} cells for a kernel of {taps}, however they are padded"
        );
    }
    if cx.printed && args.bound.len() == 4 && args.get("padding").is_some() {
        note_hidden_options(cx, &extents, &windows);
    }
    finish(cx, args, input, pool)
}

/// `print` leaves out an average pool's ceil mode and its divisor's rule. Says so where either would matter.
fn note_hidden_options(cx: &mut Context, extents: &[Extent], windows: &[Window]) {
    let rounds = |(cells, window): (&Extent, &Window)| {
        let outputs = |rounding| Some(Window { rounding, ..*window }.over((*cells)?).ok()?.output());
        outputs(Rounding::Floor) != outputs(Rounding::CeilInside)
    };
    let hidden = if extents.iter().zip(windows).any(rounds) {
        "`ceil_mode=True` would give a larger output"
    } else if windows.iter().any(|window| window.padding != Padding::VALID) {
        "`count_include_pad=False` would change the averages at the edges"
    } else {
        return;
    };
    cx.builder.note(
        "hidden-option",
        format!("Printing an average pool hides some options. It is read with their defaults, but {hidden}."),
    );
}

/// `lp_pool2d`
pub fn norm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let power = args.float("norm_type", 2.0)?;
    // PyTorch takes no absolute values, and scales up a window that ceil mode cuts short.
    let reduction = match power {
        _ if args.flag("ceil_mode", false)? => {
            bail!(Unsupported, "a power-average pool is read only without ceil mode")
        }
        1.0 => Reduction::Sum,
        _ if power > 0.0 && power % 2.0 == 0.0 => Reduction::Norm(power as f32),
        _ => bail!(Unsupported, "a power-average pool is read only for 1 and for even powers"),
    };
    let (input, pool) = sliding(cx, args, reduction)?;
    finish(cx, args, input, pool)
}

/// `adaptive_avg_pool2d` and `adaptive_max_pool2d`
pub fn adaptive(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, size, count) = (cx.input(args)?, args.value("output_size")?, rank(args));
    let outputs = if size.list().is_ok() { size.extents()? } else { vec![Some(size.int()?); count] };
    if outputs.len() != count {
        return Err(size.mismatch(&format!("{count} extents")));
    }
    let reduction = if args.name.contains("ax") { Reduction::Max } else { Reduction::Average(Divisor::Inputs) };
    let pool = Pool { dims: dims(cx, args, input)?, spread: Spread::Adaptive(outputs), reduction, indices: None };
    finish(cx, args, input, pool)
}

/// `max_unpool2d`
pub fn unpool(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, indices) = (cx.input(args)?, cx.tensor(args.value("indices")?)?);
    let (dims, windows, count) = (dims(cx, args, input)?, windows(args, None)?, rank(args));
    let usual =
        |(cells, window): (Extent, &Window)| Some(window.stamped(cells?).saturating_sub(2 * window.padding.share(0).0));
    let mut output: Vec<Extent> = dims.spatial_of(&cx.shape(input)?).into_iter().zip(&windows).map(usual).collect();
    if let Some(size) = args.get("output_size") {
        let sizes = size.extents()?;
        if sizes.len() != count && sizes.len() != count + 2 {
            return Err(size.mismatch(&format!("{count} or {} extents", count + 2)));
        }
        for ((usual, &wanted), window) in output.iter_mut().zip(&sizes[sizes.len() - count..]).zip(&windows) {
            if let (Some(usual), Some(wanted)) = (*usual, wanted)
                && wanted.abs_diff(usual) >= window.stride.unsigned_abs()
            {
                let (least, most) = (usual - window.stride + 1, usual.saturating_add(window.stride - 1));
                return Err(error!(Invalid, "the output can have from {least} to {most} cells here, not {wanted}")
                    .at(size.span));
            }
            *usual = wanted;
        }
    }
    let unpool = Unpool { indices: dims.spatial.clone(), dims, windows, output, adds: false };
    cx.give(Op::Unpool(unpool), &[input, indices])
}

/// `F.unfold`
pub fn unfold(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let dims = dims(cx, args, input)?;
    let channel = dims.channel.unwrap_or_default();
    let patches = cx.apply(Op::Patches(dims, windows(args, Some(1))?), &[input])?;
    cx.builder.require_fit(patches)?;
    let columns = [Size::Axes(channel..channel + 3), Size::Axes(channel + 3..channel + 5)];
    cx.give(Op::Reshape((0..channel).map(Size::like).chain(columns).collect()), &[patches])
}

/// A tensor's `unfold`, which slides along one axis and puts each window on a new last one.
pub fn unfold_axis(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let (axis, shape) = (cx.axis(input, args.int("dimension", 0)?)?, cx.shape(input)?);
    ensure!(axis < shape.len(), Invalid, "{} has no axis {axis}", Shown(&shape));
    let window = Window { stride: args.int("step", 1)?, ..Window::new(args.int("size", 1)?) };
    let patches = cx.apply(Op::Patches(Dims { spatial: vec![axis], ..Dims::default() }, vec![window]), &[input])?;
    cx.builder.require_fit(patches)?;
    let mut order: Vec<usize> = (0..shape.len()).collect();
    order.insert(axis, shape.len());
    cx.give(Op::Transpose(order), &[patches])
}
