//! `F.pad` and the padding layers.

use stridelab_base::{Result, ensure};

use super::rank;
use crate::dialect::{Arguments, Context, Tensor};
use crate::program::{Edge, Fill, Op, Shown};
use crate::syntax::Value;

/// What a mode's name means, from its first letters.
pub fn fill(mode: &str) -> Fill {
    match mode.as_bytes() {
        [_, b'e', b'f', ..] => Fill::Reflect,
        [_, b'e', b'p', ..] => Fill::Edge,
        [_, b'i', ..] => Fill::Wrap,
        _ => Fill::Constant,
    }
}

/// Pads `input`, of which the text names the last `named` axes.
pub fn pad(
    cx: &mut Context,
    mut input: Tensor,
    mut edges: Vec<Edge>,
    named: usize,
    fill: Fill,
    value: Option<Tensor>,
) -> Result<Tensor> {
    let shape = cx.shape(input)?;
    let mut all_empty = named > 0;
    for (&Edge { before, after, .. }, cells) in edges.iter().zip(&shape).skip(shape.len() - named) {
        all_empty &= cells.is_some_and(|cells| Edge::new(before, after).extent(cells) == 0);
        let (&Some(cells), most) = (cells, before.max(after)) else { continue };
        let cropped = before.min(0).saturating_add(after.min(0)).saturating_neg();
        match fill {
            Fill::Reflect => {
                ensure!(most < cells, Invalid, "{cells} cells can be reflected by at most {}, not {most}", cells - 1)
            }
            Fill::Wrap => {
                let kept = cells.saturating_sub(cropped);
                ensure!(most <= kept, Invalid, "{kept} cells wrap round only once, so they cannot be padded by {most}");
            }
            Fill::Constant => ensure!(cropped <= cells, Invalid, "{cropped} cells cannot be cropped from {cells}"),
            _ => {}
        }
    }
    ensure!(
        !all_empty || matches!(fill, Fill::Constant | Fill::Wrap),
        Invalid,
        "the padding leaves nothing of {}",
        Shown(&shape)
    );
    // Wrapping takes its cells from what cropping leaves.
    if fill == Fill::Wrap && edges.iter().any(|edge| edge.before.min(edge.after) < 0) {
        let crops = edges.iter().map(|edge| Edge::new(edge.before.min(0), edge.after.min(0))).collect();
        input = cx.apply(Op::Pad(crops, Fill::Constant), &[input])?;
        edges.iter_mut().for_each(|edge| *edge = Edge::new(edge.before.max(0), edge.after.max(0)));
    }
    cx.apply(Op::Pad(edges, fill), &[input].into_iter().chain(value).collect::<Vec<_>>())
}

/// Pads by `amounts`, which run from the last axis to the first.
fn from_last(cx: &mut Context, args: &Arguments, amounts: &[i64], fill: Fill) -> Result<Value> {
    let (input, count, named) = (cx.input(args)?, amounts.len(), amounts.len() / 2);
    ensure!(count % 2 == 0, Invalid, "padding comes in pairs, but there are {count} numbers");
    let shape = cx.builder.shape_or_rank(input, named + 2);
    ensure!(named <= shape.len(), Invalid, "{count} numbers pad {named} axes, but the input is {}", Shown(&shape));
    let number = args.float("value", 0.0)?;
    if fill != Fill::Constant {
        ensure!(number == 0.0, Invalid, "only constant padding takes a `value`");
        let fits = (1..=3).contains(&named) && (1..=2).contains(&(shape.len() - named));
        ensure!(
            fits,
            Invalid,
            "this mode pads all but the first one or two axes, up to 3; these are {named} of {}",
            Shown(&shape)
        );
    }
    let element = cx.builder.element(input);
    let pads = amounts.iter().any(|&amount| amount > 0);
    ensure!(
        number.is_finite() || !element.is_integer() || !pads,
        Invalid,
        "{} cannot hold {}",
        element.name(),
        number as f32
    );
    let value = args
        .get("value")
        .filter(|_| number != 0.0 && pads)
        .map(|value| cx.constant(value, Some(element)))
        .transpose()?;
    let mut edges = vec![Edge::default(); shape.len() - named];
    edges.extend(amounts.chunks(2).rev().map(|pair| Edge::new(pair[0], pair[1])));
    pad(cx, input, edges, named, fill, value).map(Value::from)
}

/// `F.pad`
pub fn function(cx: &mut Context, args: &Arguments) -> Result<Value> {
    args.value("pad")?.list()?;
    from_last(cx, args, &args.ints("pad")?, fill(args.choice("mode", "constant reflect replicate circular")?))
}

/// `nn.ZeroPad2d` and its kin.
pub fn layer(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let amounts = match args.value("padding")?.list() {
        Ok(_) => args.ints("padding")?,
        Err(_) => args.per_axis("padding", 2 * rank(args), 0)?,
    };
    from_last(cx, args, &amounts, fill(args.short_name()))
}
