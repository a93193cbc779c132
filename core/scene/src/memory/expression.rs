//! Reads an expression such as `x.permute(0, 2, 1)[::2]`, in PyTorch's and NumPy's words. Every step makes a view: it
//! changes the shape, the strides and the offset, and no element moves.

use stridelab_base::tensor::{Extents, Layout};
use stridelab_base::window::Window;
use stridelab_base::{Result, bail, ensure};
use stridelab_model::program::{Index, axis_index};
use stridelab_model::syntax::{Scanner, Source};

const METHODS: &str = "T, permute, transpose, flip, unsqueeze, expand or unfold";

/// The view that `text` makes of `x`, and its last subscript.
pub(super) fn evaluate(text: &str, mut layout: Layout) -> Result<(Layout, Option<Vec<Index>>)> {
    let source = Source::new(text)?;
    let scanner = &mut Scanner::new(&source, &["#"]);
    let mut last = None;
    scanner.expect("x")?;
    while scanner.peek().is_some() {
        let mark = scanner.mark();
        let next = if scanner.eat("[") {
            let mut items = Vec::new();
            scanner.separated("]", &mut |scanner| index(scanner).map(|item| items.push(item)))?;
            subscript(&layout, last.insert(items))
        } else if scanner.eat(".") {
            let name = scanner.word().ok_or_else(|| scanner.expected(METHODS))?;
            let mut arguments = Vec::new();
            if scanner.sees("(") {
                numbers(scanner, &mut arguments)?;
            }
            method(&layout, name, &arguments)
        } else {
            return Err(scanner.expected("`[` or `.`"));
        };
        layout = next.map_err(|error| error.at(scanner.since(mark)))?;
    }
    Ok((layout, last))
}

/// Whole numbers in brackets, with any tuples and lists among them spread out.
fn numbers(scanner: &mut Scanner<'_>, found: &mut Vec<i64>) -> Result<()> {
    match [("(", ")"), ("[", "]")].into_iter().find(|(open, _)| scanner.eat(open)) {
        Some((_, close)) => scanner.separated(close, &mut |scanner| numbers(scanner, found)),
        None => scanner.int().map(|number| found.push(number)),
    }
}

fn index(scanner: &mut Scanner<'_>) -> Result<Index> {
    if scanner.eat("...") {
        return Ok(Index::Ellipsis);
    }
    if ["None", "np.newaxis", "tf.newaxis"].into_iter().any(|word| scanner.eat(word)) {
        return Ok(Index::NewAxis);
    }
    let bound = |scanner: &mut Scanner<'_>| scanner.number()?.map(|number| number.int()).transpose();
    let start = bound(scanner)?;
    if !scanner.eat(":") {
        return start.map(Index::At).ok_or_else(|| scanner.expected("an index, a slice, `None` or `...`"));
    }
    let end = bound(scanner)?;
    let step = if scanner.eat(":") { bound(scanner)? } else { None };
    Ok(Index::Range { start, end, step: step.unwrap_or(1) })
}

/// Each axis's extent and stride.
fn axes(layout: &Layout) -> Vec<(usize, i64)> {
    layout.shape().iter().zip(layout.strides()).map(|(&extent, &stride)| (extent, stride as i64)).collect()
}

fn with_axes(layout: &Layout, axes: Vec<(usize, i64)>) -> Result<Layout> {
    let (shape, strides): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
    Layout::strided(&shape, &strides, layout.offset() as i64)
}

fn subscript(layout: &Layout, items: &[Index]) -> Result<Layout> {
    let (mut layout, mut axis) = (*layout, 0);
    for item in Index::expand(items, layout.shape().len())? {
        if item == Index::NewAxis {
            layout = layout.with_axis(axis)?;
        } else {
            let pick = item.pick(layout.shape()[axis] as i64)?;
            layout = layout.sliced(axis, pick.start as usize, pick.count as usize, pick.step as isize);
        }
        if let Index::At(_) = item {
            let mut axes = axes(&layout);
            axes.remove(axis);
            layout = with_axes(&layout, axes)?;
        } else {
            axis += 1;
        }
    }
    Ok(layout)
}

fn method(layout: &Layout, name: &str, arguments: &[i64]) -> Result<Layout> {
    let rank = layout.shape().len();
    let named = || arguments.iter().map(|&axis| axis_index(axis, rank)).collect::<Result<Vec<_>>>();
    let mut order: Vec<usize> = (0..rank).collect();
    match (name, arguments) {
        ("T" | "t" | "transpose", []) => order.reverse(),
        ("transpose" | "swapaxes", &[a, b]) => order.swap(axis_index(a, rank)?, axis_index(b, rank)?),
        ("transpose" | "permute", _) => {
            order = named()?;
            let is_whole = order.len() == rank && (0..rank).all(|axis| order.contains(&axis));
            ensure!(is_whole, Invalid, "{name} must name each of the {rank} axes once");
        }
        ("flip", [_, ..]) => return Ok(named()?.into_iter().fold(*layout, |layout, axis| layout.flipped(axis))),
        ("unsqueeze", &[axis]) => return layout.with_axis(axis_index(axis, rank + 1)?),
        ("expand", [_, ..]) => return expand(layout, arguments),
        ("unfold", &[axis, taps, stride]) => {
            let (axis, mut axes) = (axis_index(axis, rank)?, axes(layout));
            let (extent, step) = axes[axis];
            let windows = Window { stride, ..Window::new(taps) }.fit(extent as i64)?.output();
            axes[axis] = (windows as usize, step.saturating_mul(stride));
            axes.push((taps as usize, step));
            return with_axes(layout, axes);
        }
        ("unfold", _) => bail!(Invalid, "unfold takes an axis, a window's size and a step"),
        ("flip" | "unsqueeze" | "swapaxes" | "expand", _) => {
            bail!(Invalid, "{name} cannot take {} numbers", arguments.len())
        }
        _ => bail!(Unsupported, "`{name:.40}` is not a view that can be drawn here; use a subscript, {METHODS}"),
    }
    Ok(layout.permuted(&order))
}

/// An extent of -1 keeps the axis as it is.
fn expand(layout: &Layout, extents: &[i64]) -> Result<Layout> {
    let mut own = layout.shape().iter().rev();
    let extent = |&given: &i64| own.next().copied().filter(|_| given == -1).or(given.try_into().ok());
    let Some(mut shape) = extents.iter().rev().map(extent).collect::<Option<Vec<usize>>>() else {
        bail!(Invalid, "{} cannot expand to {}", Extents(layout.shape()), Extents(extents));
    };
    shape.reverse();
    layout.broadcast(&shape)
}
