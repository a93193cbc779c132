//! XLA's operations, which `jax.lax` and StableHLO both spell. A window that does not fit gives an empty result.

use stridelab_base::limits::RANK;
use stridelab_base::window::{Padding, Window};
use stridelab_base::{Result, bail, ensure, error};

use super::compose::{self, exactly, shaped, tensor};
use super::{Arguments, Context, Tensor, common, graph};
use crate::program::{Conv, Dims, Edge, Extent, Fill, Groups, Index, Op, Operator, Pool, Reduction};
use crate::program::{Select, Shown, Size, volume};
use crate::syntax::{Kind, Value};

/// Whichever of `names` is given. StableHLO writes an empty list for a default.
fn given<'a>(args: &'a Arguments, names: &[&str]) -> Option<&'a Value> {
    args.any(names).filter(|value| !value.items().is_empty())
}

fn numbers(args: &Arguments, names: &[&str], count: usize, default: i64) -> Result<Vec<i64>> {
    given(args, names).map_or_else(|| Ok(vec![default; count]), |list| exactly(list, count))
}

/// The windows along `count` axes. A convolution's have no taps yet.
pub fn windows(args: &Arguments, count: usize) -> Result<Vec<Window>> {
    let paddings = match given(args, &["padding"]) {
        None => vec![Padding::VALID; count],
        Some(value @ Value { kind: Kind::Str(text), .. }) => {
            let named = Kind::Str(text.to_ascii_uppercase().into()).at(value.span).choice("VALID SAME SAME_LOWER")?;
            let padding = match named {
                "SAME" => Padding::SameUpper,
                "SAME_LOWER" => Padding::SameLower,
                _ => Padding::VALID,
            };
            vec![padding; count]
        }
        Some(pairs) if pairs.list()?.len() != count => return Err(pairs.mismatch(&format!("{count} pairs"))),
        Some(pairs) => pairs.pairs()?.into_iter().map(|(before, after)| Padding::Explicit(before, after)).collect(),
    };
    let taps = args.get("window_dimensions").map_or_else(|| Ok(vec![0; count]), |list| exactly(list, count))?;
    let strides = numbers(args, &["window_strides", "strides"], count, 1)?;
    let dilations = numbers(args, &["rhs_dilation", "window_dilation", "window_dilations"], count, 1)?;
    let mut windows = compose::windows(&taps, &strides, &dilations, &paddings)?;
    let spread = numbers(args, &["lhs_dilation", "base_dilation", "base_dilations"], count, 1)?;
    windows.iter_mut().zip(spread).for_each(|(window, step)| window.input_dilation = step);
    Ok(windows)
}

/// Axes that are given by number: the batch's, the channels', then the spatial ones.
pub fn numbered(axes: &[i64]) -> Result<Dims> {
    ensure!(axes.len() <= RANK, Limit, "there are {} axes, past the limit of {RANK}", axes.len());
    let index = |&axis: &i64| usize::try_from(axis).map_err(|_| error!(Invalid, "there is no axis {axis}"));
    let axes: Vec<usize> = axes.iter().map(index).collect::<Result<_>>()?;
    let [batch, channel, spatial @ ..] = &axes[..] else { bail!(Invalid, "there must be a batch and a feature axis") };
    Ok(Dims { batch: Some(*batch), channel: Some(*channel), spatial: spatial.to_vec() })
}

/// The convolution with the axes `dims` for its input, filter and result, and the settings in `args`.
pub fn convolution(args: &Arguments, [input, filter, output]: [Dims; 3]) -> Result<Conv> {
    let count = input.spatial.len();
    let mut conv = Conv { output, ..Conv::new(input, filter, windows(args, count)?) };
    conv.groups = Groups::Count(args.int("feature_group_count", 1)?);
    conv.batch_groups = args.int("batch_group_count", 1)?;
    if let Some(flags) = given(args, &["window_reversal"]) {
        if flags.list()?.len() != count {
            return Err(flags.mismatch(&format!("{count} flags")));
        }
        conv.flipped = flags.items().iter().map(Value::flag).collect::<Result<_>>()?;
    }
    Ok(conv)
}

/// The function of two elements that a reduction's `computation` names.
fn reducer(computation: &Value) -> Result<(Operator, Reduction)> {
    let name = computation.as_text().and_then(|name| name.rsplit('.').next()).unwrap_or_default();
    Ok(match compose::operator(name) {
        Some(operator @ Operator::Add) => (operator, Reduction::Sum),
        Some(operator @ Operator::Multiply) => (operator, Reduction::Product),
        Some(operator @ Operator::Maximum) => (operator, Reduction::Max),
        Some(operator @ Operator::Minimum) => (operator, Reduction::Min),
        _ => {
            return Err(
                error!(Unsupported, "only a sum, a product, a maximum or a minimum is read here").at(computation.span)
            );
        }
    })
}

/// Whether `initial` is known to make no difference to a reduction of `input`. `None` if its value is not known.
fn is_neutral(cx: &Context, operator: Operator, input: Tensor, initial: Tensor) -> Option<bool> {
    let (lowest, highest) = compose::range_of(cx.builder.element(input));
    compose::uniform(cx, initial).map(|number| match operator {
        Operator::Maximum => number <= lowest,
        Operator::Minimum => number >= highest,
        Operator::Multiply => number == 1.0,
        _ => number == 0.0,
    })
}

/// Takes the initial value into each element of `output`, unless it makes no difference.
fn start_from(cx: &mut Context, operator: Operator, output: Tensor, initial: Tensor) -> Result<Value> {
    shaped(cx, initial, "initial value", 0)?;
    if is_neutral(cx, operator, output, initial) == Some(true) {
        return Ok(output.into());
    }
    let element = cx.builder.element(output);
    let result = cx.apply(Op::Binary(operator), &[output, initial])?;
    common::convert(cx, result, Some(element))
}

/// The inputs of a reduction, each with its initial value. A graph lists all the inputs, then all those values.
fn reduced(cx: &mut Context, args: &Arguments) -> Result<Vec<(Tensor, Tensor)>> {
    let mut tensors = Vec::new();
    for item in ["operand", "init_value"].into_iter().filter_map(|name| args.get(name)).flat_map(Value::items) {
        tensors.push(cx.tensor(item)?);
    }
    let (inputs, initials) = tensors.split_at(tensors.len() / 2);
    ensure!(inputs.len() == initials.len() && !inputs.is_empty(), Invalid, "each input needs one initial value");
    for &input in &inputs[1..] {
        let (shape, other) = (cx.shape(inputs[0])?, cx.shape(input)?);
        let differ = |_| error!(Invalid, "the inputs have shapes {} and {}", Shown(&shape), Shown(&other));
        cx.builder.declare(input, Some(&shape)).map_err(differ)?;
    }
    Ok(inputs.iter().copied().zip(initials.iter().copied()).collect())
}

/// The `at`th of a reduction's computations.
fn computation(args: &Arguments, at: usize) -> Result<(Operator, Reduction)> {
    let all = args.value("computation")?;
    reducer(all.items().get(at).unwrap_or(all))
}

fn all_or_one(mut results: Vec<Value>) -> Value {
    if results.len() == 1 { results.remove(0) } else { Kind::List(results).at(Default::default()) }
}

/// A window for each axis of `input`.
fn windows_over(cx: &mut Context, args: &Arguments, input: Tensor) -> Result<Vec<Window>> {
    let shape = cx.builder.shape_or_rank(input, args.value("window_dimensions")?.items().len());
    let mut windows = windows(args, shape.len())?;
    for (window, extent) in windows.iter_mut().zip(shape) {
        window.check()?;
        // JAX works out "same" before it dilates the input.
        if window.input_dilation > 1 {
            let padding = Window { input_dilation: 1, ..*window }.padding_for(extent);
            let (before, after) = padding.ok_or_else(|| Kind::Unknown.at(args.span).mismatch("a padding"))?;
            window.padding = Padding::Explicit(before, after);
        }
    }
    Ok(windows)
}

/// `reduce_window`.
pub fn reduce_window(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let mut results = Vec::new();
    for (at, (mut input, initial)) in reduced(cx, args)?.into_iter().enumerate() {
        let (mut windows, (operator, reduction)) = (windows_over(cx, args, input)?, computation(args, at)?);
        // StableHLO's specification also pads with the initial value, where XLA counts it once.
        let counts = matches!(reduction, Reduction::Sum | Reduction::Product) && args.name.contains("hlo.");
        let edge = |window: &Window| {
            let (before, after) = window.padding.share(0);
            Edge { before, after, interior: window.input_dilation - 1 }
        };
        let edges: Vec<Edge> = windows.iter().map(edge).collect();
        if counts
            && is_neutral(cx, operator, input, initial) == Some(false)
            && edges.iter().any(|it| *it != Edge::default())
        {
            input = cx.apply(Op::Pad(edges, Fill::Constant), &[input, initial])?;
            windows.iter_mut().for_each(|window| (window.padding, window.input_dilation) = (Padding::VALID, 1));
        }
        let (dims, windows) = Pool::roles(&windows);
        let output = cx.apply(Op::Pool(Pool::new(dims, windows, reduction)), &[input])?;
        results.push(start_from(cx, operator, output, initial)?);
    }
    Ok(all_or_one(results))
}

/// `reduce`, over the whole of its `dimensions`.
pub fn reduce(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut results, pairs) = (Vec::new(), reduced(cx, args)?);
    if let (Some(name @ ("argmax" | "argmin")), &[(input, _), (places, _)]) =
        (args.value("computation")?.as_text(), &pairs[..])
    {
        let (axis, counting) =
            (compose::one(args.value("dimensions")?)?, cx.builder.program().before(places, Op::rearranges));
        let (shape, along) = (cx.shape(counting)?, cx.axis(counting, axis)?);
        let (step, cells) = (volume(&shape[along + 1..]).unwrap_or(1).max(1), shape[along].unwrap_or(1).max(1));
        let (numbers, place) = (graph::elements(cx, counting), |at: i64| (at / step % cells) as f64);
        let counts = numbers.len() as i64 >= cells && numbers.iter().zip(0..).all(|(&number, at)| number == place(at));
        ensure!(counts, Unsupported, "an arg-maximum is read only of indices that count from 0");
        let named = Arguments::bind(name, "", Vec::new(), args.span)?;
        return common::extreme(cx, &named, input, Some(axis)).map(all_or_one);
    }
    for (at, (input, initial)) in pairs.into_iter().enumerate() {
        let ((operator, reduction), axes) = (computation(args, at)?, axes(cx, input, args.value("dimensions")?)?);
        let output = cx.builder.reduce(input, &axes, reduction, false)?;
        results.push(start_from(cx, operator, output, initial)?);
    }
    Ok(all_or_one(results))
}

/// `select_and_scatter`, which adds what it scatters.
pub fn select_and_scatter(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, source, initial) = (cx.input(args)?, tensor(cx, args, 1)?, tensor(cx, args, 2)?);
    let (dims, windows) = Pool::roles(&windows_over(cx, args, input)?);
    let select = match args.value("select")?.as_text().and_then(compose::comparison) {
        Some(Operator::Compare { less, equal, greater }) if less != greater => {
            [[Select::LastMax, Select::FirstMax], [Select::LastMin, Select::FirstMin]][usize::from(less)]
                [usize::from(equal)]
        }
        _ => bail!(Unsupported, "the selection is read only if it is one comparison: GE, GT, LE or LT"),
    };
    ensure!(reducer(args.value("scatter")?)?.0 == Operator::Add, Unsupported, "scattering is read only if it adds");
    let output = cx.apply(Op::SelectAndScatter(dims, windows, select), &[input, source])?;
    start_from(cx, Operator::Add, output, initial)
}

/// `pad`, with a (low, high, interior) for each axis or with a list of each.
pub fn pad(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (inputs, config) = ([cx.input(args)?, tensor(cx, args, 1)?], args.get("padding_config"));
    let count = config.map_or_else(|| args.value("low"), Ok)?.list()?.len();
    shaped(cx, inputs[0], "input", count)?;
    shaped(cx, inputs[1], "padding value", 0)?;
    let mut edges = Vec::new();
    for axis in 0..count {
        let listed = |name| Ok(exactly(args.value(name)?, count)?[axis]);
        let cells = match config {
            Some(config) => exactly(&config.items()[axis], 3)?,
            None => ["low", "high", "interior"].into_iter().map(listed).collect::<Result<_>>()?,
        };
        edges.push(Edge { before: cells[0], after: cells[1], interior: cells[2] });
    }
    cx.give(Op::Pad(edges, Fill::Constant), &inputs)
}

/// The cells from `start` up to `limit`, which must lie in an axis of `extent`.
pub fn range(start: i64, limit: i64, step: i64, extent: Extent) -> Result<Index> {
    ensure!(step > 0, Invalid, "a stride must be at least 1, but is {step}; reverse the axis to step backwards");
    let fits = 0 <= start && start <= limit && limit <= extent.unwrap_or(i64::MAX);
    ensure!(fits, Invalid, "{start}:{limit} does not lie in an axis of {}, and is not clamped", Shown(&[extent]));
    Ok(Index::Range { start: Some(start), end: Some(limit), step })
}

/// `slice`, which neither clamps nor steps backwards.
pub fn slice(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, starts) = (cx.input(args)?, args.value("start_indices")?);
    let shape = cx.builder.shape_or_rank(input, starts.items().len());
    let (mut starts, mut limits) = (exactly(starts, shape.len())?, exactly(args.value("limit_indices")?, shape.len())?);
    // Given no strides, JAX runs this as a dynamic slice unless it is compiling.
    for (axis, extent) in shape.iter().enumerate().filter(|_| args.get("strides").is_none()) {
        let (size, cells) = (limits[axis].saturating_sub(starts[axis]), extent.unwrap_or(i64::MAX));
        if (0..=cells).contains(&size) && !(0..=cells - size).contains(&starts[axis]) {
            let start = starts[axis].clamp(0, cells - size);
            let message = format!(
                "This slice is moved to fit. {}:{} does not lie in axis {axis}, so JAX takes {start}:{}. \
                 Under `jit` it refuses.",
                starts[axis],
                limits[axis],
                start + size
            );
            cx.builder.note("moved-slice", message);
            (starts[axis], limits[axis]) = (start, start + size);
        }
    }
    let strides = args.get("strides").map_or_else(|| Ok(vec![1; shape.len()]), |list| exactly(list, shape.len()))?;
    let subscript: Vec<Index> = (0..shape.len())
        .map(|axis| range(starts[axis], limits[axis], strides[axis], shape[axis]))
        .collect::<Result<_>>()?;
    let output = cx.apply(Op::Slice(subscript.clone()), &[input])?;
    // The bounds are not clamped, so they fix even an extent that was unknown.
    let whole: Vec<Extent> = limits.into_iter().map(Some).collect();
    cx.builder.declare(output, Some(&Index::shape(&subscript, &whole)?))?;
    Ok(output.into())
}

/// `dynamic_slice`, whose starts are moved so that the slice fits.
pub fn dynamic_slice(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, sizes) = (cx.input(args)?, args.ints("slice_sizes")?);
    let (shape, mut subscript) = (shaped(cx, input, "input", sizes.len())?, Vec::new());
    for ((start, size), extent) in exactly(args.value("start_indices")?, sizes.len())?.into_iter().zip(sizes).zip(shape)
    {
        let cells = extent.ok_or_else(|| Kind::Unknown.at(args.span).mismatch("an extent"))?;
        let start = if start < 0 && args.name.contains("lax") { start + cells } else { start };
        let start = start.min(cells.saturating_sub(size)).max(0);
        subscript.push(range(start, start.saturating_add(size), 1, extent)?);
    }
    cx.give(Op::Slice(subscript), &[input])
}

/// The axes that `list` names, which cannot count from the end.
pub fn axes(cx: &Context, tensor: Tensor, list: &Value) -> Result<Vec<usize>> {
    cx.shape(tensor)?;
    match list.ints()?.into_iter().find(|&axis| axis < 0) {
        Some(axis) => Err(error!(Invalid, "an axis cannot be {axis} here; count from 0").at(list.span)),
        None => cx.axes(tensor, list),
    }
}

/// `transpose` and `reverse`.
pub fn reorder(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, order) = (cx.input(args)?, args.get("permutation"));
    if let Some(order) = order {
        cx.builder.shape_or_rank(input, order.items().len());
        return cx.give(Op::Transpose(axes(cx, input, order)?), &[input]);
    }
    let reversed = axes(cx, input, args.value("dimensions")?)?;
    cx.give(Op::reverse(&reversed, cx.shape(input)?.len()), &[input])
}

/// `broadcast_in_dim`, which puts each axis of the input where `broadcast_dimensions` says.
pub fn broadcast_in_dim(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut input, shape, places) =
        (cx.input(args)?, args.value("shape")?.extents()?, args.ints("broadcast_dimensions")?);
    let (extents, mut order, mut sizes) = (shaped(cx, input, "input", places.len())?, Vec::new(), Vec::new());
    for axis in 0..shape.len() as i64 {
        let from = places.iter().position(|&place| place == axis);
        sizes.push(if from.is_some() { Size::like(order.len()) } else { Size::Is(Some(1)) });
        order.extend(from);
    }
    ensure!(
        order.len() == extents.len(),
        Invalid,
        "each axis needs a place of its own among the result's {}",
        shape.len()
    );
    input = compose::reorder(cx, input, order)?;
    if !extents.is_empty() && extents.len() < shape.len() {
        input = cx.apply(Op::Reshape(sizes), &[input])?;
    }
    if cx.builder.shape(input) == Some(&shape) { Ok(input.into()) } else { cx.give(Op::Broadcast(shape), &[input]) }
}

/// `dot_general`, with the two lists of axes that are `summed`, and no `batched` ones.
pub fn dot_general(cx: &mut Context, args: &Arguments, summed: [&Value; 2], batched: bool) -> Result<Value> {
    let tensors = [cx.input(args)?, tensor(cx, args, 1)?];
    ensure!(!batched, Unsupported, "a product with batch axes is not read");
    let summed = [axes(cx, tensors[0], summed[0])?, axes(cx, tensors[1], summed[1])?];
    compose::contract(cx, tensors, summed).map(Value::from)
}
