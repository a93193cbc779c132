//! The part of NumPy, and of `jax.numpy`, that stands between convolutions.

use stridelab_base::{Result, ensure, error};

use super::compose::{self, shaped};
use super::{Arguments, Context, Function, common, function};
use crate::program::{Edge, Fill, Op, Size, axis_index};
use crate::syntax::{Kind, Value};

/// The functions of `numpy` and `jax.numpy`.
#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    function("pad", "@array pad_width mode? * constant_values?", pad),
    function("transpose permute_dims", "@a axes?", common::transpose),
    function("moveaxis", "@a source destination", move_axes),
    function("swapaxes", "@a axis1 axis2", swap_axes),
    function("flip", "@m axis?", common::flip),
    function("reshape", "@a shape|newshape", common::reshape),
    function("ravel", "@a", flatten),
    function("squeeze", "@a axis?", common::squeeze),
    function("expand_dims", "@a axis", expand_dims),
    function("concatenate concat stack", "@arrays axis?", common::concat),
    function("split", "@ary indices_or_sections axis?", split),
    function("tile", "@A multiples|reps", compose::tile),
    function("repeat", "@a repeats axis?", compose::repeat_cells),
    function("broadcast_to", "@array shape", compose::broadcast_to),
    function("take", "@a indices axis", compose::gather),
    function("dot matmul", "@a @b * ~precision", matmul),
    function("add subtract multiply divide true_divide power maximum minimum", "@x @y", common::binary),
    function("less less_equal greater greater_equal equal not_equal", "@x @y", compose::elementwise),
    function("abs absolute negative exp expm1 log log1p tanh sqrt floor ceil round square reciprocal", "@x", compose::elementwise),
    function("where", "@condition @x @y", compose::select),
    function("clip", "@arr|a min|a_min? max|a_max?", common::clip),
    function("mean sum prod max min amax amin", "@a axis? * keepdims?", common::reduce),
    function("argmax argmin", "@a axis? * keepdims?", common::arg_extreme),
    function("array asarray", "@object|a dtype?", common::array),
    function("astype", "@x dtype", common::cast),
    function("zeros ones", "shape dtype?", common::filled),
    function("zeros_like ones_like", "@a dtype?", common::filled),
    function("full", "shape fill_value dtype?", common::filled),
    function("arange", "start stop? step? dtype?", common::arange),
];

/// An array's methods.
#[rustfmt::skip]
pub const METHODS: &[Function] = &[
    function("reshape", "@self *shape", common::reshape),
    function("transpose", "@self *axes", common::transpose),
    function("swapaxes", "@self axis1 axis2", swap_axes),
    function("flatten ravel", "@self", flatten),
    function("squeeze", "@self axis?", common::squeeze),
    function("repeat", "@self repeats axis?", compose::repeat_cells),
    function("dot", "@self @b", matmul),
    function("clip", "@self min? max?", common::clip),
    function("mean sum prod max min", "@self axis? * keepdims?", common::reduce),
    function("argmax argmin", "@self axis? * keepdims?", common::arg_extreme),
    function("astype", "@self dtype", common::cast),
    function("copy block_until_ready", "@self", common::unchanged),
];

/// The functions of `numpy.random`.
pub const RANDOM: &[Function] = &[
    function("rand randn", "*shape", common::random),
    function("random random_sample standard_normal", "size?", common::random),
    function("normal uniform randint", "~loc|low ~scale|high size? dtype?", common::random),
];

/// `dot` and `matmul`.
pub fn matmul(cx: &mut Context, args: &Arguments) -> Result<Value> {
    compose::matmul(cx, args, [false; 2]).map(Value::from)
}

fn pad(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, widths) = (cx.input(args)?, args.value("pad_width")?);
    let fill = match args.get("mode").map_or(Ok("constant"), Value::text)? {
        "constant" => Fill::Constant,
        "reflect" => Fill::Reflect,
        "symmetric" => Fill::Symmetric,
        "edge" => Fill::Edge,
        "wrap" => Fill::Wrap,
        _ => {
            return Err(
                args.blame("mode", error!(Unsupported, "only constant, reflect, symmetric, edge and wrap are read"))
            );
        }
    };
    // One number or one pair stands for every axis.
    let nested = matches!(widths.items(), [Value { kind: Kind::List(_), .. }, ..]);
    let pairs = if nested { widths.items() } else { std::slice::from_ref(widths) };
    let rank = if pairs.len() == 1 { cx.shape(input)? } else { shaped(cx, input, "array", pairs.len())? }.len();
    let mut edges = Vec::new();
    for pair in pairs.iter().cycle().take(rank) {
        let cells = if let [both] = pair.items() { both.per_axis(2)? } else { pair.per_axis(2)? };
        if cells[0].min(cells[1]) < 0 {
            return Err(error!(Invalid, "padding cannot be negative here; `lax.pad` can crop").at(pair.span));
        }
        edges.push(Edge::new(cells[0], cells[1]));
    }
    let value = args.get("constant_values");
    ensure!(value.is_none() || fill == Fill::Constant, Invalid, "`constant_values` needs the mode 'constant'");
    ensure!(value.is_none_or(|it| it.list().is_err()), Unsupported, "only one constant for every side is read");
    let inputs: Vec<_> = [input].into_iter().chain(cx.optional(args, "constant_values")?).collect();
    cx.give(Op::Pad(edges, fill), &inputs)
}

fn move_axes(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let (rank, from, to) =
        (cx.shape(input)?.len(), cx.axes(input, args.value("source")?)?, cx.axes(input, args.value("destination")?)?);
    ensure!(from.len() == to.len(), Invalid, "there are {} sources, but {} destinations", from.len(), to.len());
    let mut others = (0..rank).filter(|axis| !from.contains(axis));
    let source = |axis| to.iter().position(|&it| it == axis).map(|at| from[at]).or_else(|| others.next());
    cx.give(Op::Transpose((0..rank).filter_map(source).collect()), &[input])
}

fn swap_axes(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    let mut order: Vec<usize> = (0..cx.shape(input)?.len()).collect();
    order.swap(cx.axis(input, args.int("axis1", 0)?)?, cx.axis(input, args.int("axis2", 0)?)?);
    cx.give(Op::Transpose(order), &[input])
}

fn flatten(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let input = cx.input(args)?;
    compose::reshape(cx, input, &[None]).map(Value::from)
}

/// Gives the input new axes, at the places that `axis` names in the result.
pub fn expand_dims(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, axes) = (cx.input(args)?, args.ints("axis")?);
    let (rank, mut kept) = (cx.shape(input)?.len(), 0..);
    let mut sizes = vec![None; rank + axes.len()];
    for axis in axes {
        let axis = axis_index(axis, sizes.len())?;
        ensure!(sizes[axis].replace(Size::Is(Some(1))).is_none(), Invalid, "axis {axis} is named twice");
    }
    let sizes = sizes.into_iter().filter_map(|size| size.or_else(|| kept.next().map(Size::like)));
    cx.give(Op::Reshape(sizes.collect()), &[input])
}

/// `split`, into equal sections or at the listed indices.
fn split(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, cuts) = (cx.input(args)?, args.value("indices_or_sections")?);
    let axis = cx.axis(input, args.int("axis", 0)?)?;
    let Kind::List(_) = cuts.kind else { return compose::split_evenly(cx, input, axis, cuts.int()?, true) };
    let whole = cx.shape(input)?[axis].ok_or_else(|| Kind::Unknown.at(args.span).mismatch("an extent"))?;
    let (mut sizes, mut start) = (Vec::new(), 0);
    for cut in cuts.ints()?.into_iter().chain([whole]) {
        sizes.push(cut.saturating_sub(std::mem::replace(&mut start, cut)));
    }
    common::pieces(cx, input, axis, &sizes)
}
