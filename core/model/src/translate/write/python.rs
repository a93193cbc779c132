//! What the four Python frameworks write alike.

use super::{Call, Site, float, joined, list, operator_name, reshaped, signed};
use crate::program::{Edge, Function, Index, Operator, Reduction, known};
use crate::translate::plan::Act;

/// `(1, 2)`, or `(1,)`.
pub(super) fn tuple(numbers: &[i64]) -> String {
    format!("({}{})", joined(numbers), if numbers.len() == 1 { "," } else { "" })
}

/// One number where all are the same, and otherwise a tuple.
pub(super) fn compact(numbers: &[i64]) -> String {
    match numbers {
        [first, rest @ ..] if rest.iter().all(|number| number == first) => first.to_string(),
        _ => tuple(numbers),
    }
}

/// `(0, 1), (2, 3)`, with each pair printed by `pair`.
pub(super) fn pairs(pairs: &[(i64, i64)], pair: fn(&[i64]) -> String) -> String {
    joined(pairs.iter().map(|&(before, after)| pair(&[before, after])))
}

pub(super) fn number(number: f64) -> String {
    float(number, "float(\"inf\")", "float(\"nan\")").replace("-float(\"", "float(\"-")
}

pub(super) fn flag(value: bool) -> &'static str {
    if value { "True" } else { "False" }
}

/// The counts before and after, where a pad has no others and none is negative.
pub(super) fn outer(edges: &[Edge]) -> Option<Vec<(i64, i64)>> {
    edges
        .iter()
        .map(|it| (it.interior == 0 && it.before >= 0 && it.after >= 0).then_some((it.before, it.after)))
        .collect()
}

/// Whether no axis is padded by more than its extent, less `margin`: frameworks mirror or wrap only once.
pub(super) fn within(site: &Site, pads: &[(i64, i64)], margin: i64) -> bool {
    let fits = |(&(before, after), extent): (&(i64, i64), &Option<i64>)| {
        before.max(after) == 0 || extent.is_none_or(|extent| before.max(after) <= extent - margin)
    };
    pads.iter().zip(site.inputs[0]).all(fits)
}

fn subscript(indices: &[Index]) -> String {
    let text = |index: &Index| match *index {
        Index::Range { start, end, step } => {
            let [start, end] = [start, end].map(|bound| bound.map(|bound| bound.to_string()).unwrap_or_default());
            if step == 1 { format!("{start}:{end}") } else { format!("{start}:{end}:{step}") }
        }
        Index::At(at) => at.to_string(),
        Index::NewAxis => "None".to_owned(),
        Index::Ellipsis => "...".to_owned(),
    };
    let used = indices.iter().rposition(|&index| index != Index::ALL).map_or(0, |last| last + 1);
    joined(indices[..used].iter().map(text))
}

/// Nested lists of the `elements`, in `shape`.
fn nested(elements: &[f64], shape: &[i64]) -> String {
    let Some((&count, inner)) = shape.split_first() else { return number(elements[0]) };
    let rows = elements.chunks((elements.len() / count.max(1) as usize).max(1));
    format!("[{}]", joined(rows.map(|row| nested(row, inner))))
}

/// A library's names for what every array library has.
pub(super) struct Library {
    /// What its functions' names begin with.
    pub module: &'static str,
    /// Those of the array from lists, the array of one number, flip, concatenate, mean and max.
    pub names: [&'static str; 6],
    /// Its keywords for an axis and for keeping it.
    pub keywords: [&'static str; 2],
}

impl Library {
    /// The call for a step that every library says in much the same way.
    pub fn call(&self, site: &Site) -> Option<Call> {
        let (module, [array, full, flip, concat, mean, max], [axis, keep]) = (self.module, self.names, self.keywords);
        Some(Call::new(match site.act {
            Act::Constant(elements) if site.shape.is_empty() => number(*elements.first()?),
            Act::Constant(elements) => match (&elements[..], known(site.shape)?) {
                (&[each], shape) => format!("{module}.{full}({}, {})", tuple(&shape), number(each)),
                (_, shape) => format!("{module}.{array}({})", nested(elements, &shape)),
            },
            Act::Ones => format!("{module}.ones_like($0)"),
            Act::Slice(indices) => format!("$0[{}]", subscript(indices)),
            Act::Flip(axes) => format!("{module}.{flip}($0, {})", tuple(&signed(axes))),
            Act::Transpose(order) => format!("{module}.transpose($0, {})", tuple(&signed(order))),
            Act::Reshape => match reshaped(site.shape) {
                Some(shape) => format!("{module}.reshape($0, {})", tuple(&shape)),
                None => format!("{module}.reshape($0, ($0.shape[0], -1))"),
            },
            Act::Concat(along) => format!("{module}.{concat}([$*], {axis}={along})"),
            Act::Adaptive(dims, outputs, reduction) if outputs.iter().all(|&output| output == Some(1)) => {
                let name = match reduction {
                    Reduction::Average(crate::program::Divisor::Fixed(_)) => return None,
                    Reduction::Average(_) => mean,
                    _ => reduction.is_max().then_some(max)?,
                };
                format!("{module}.{name}($0, {axis}={}, {keep}=True)", list(&signed(&dims.spatial)))
            }
            Act::Unary(Function::Negate) => return Some(Call { infix: true, ..Call::new("-$0") }),
            Act::Binary(Operator::Maximum) => format!("{module}.maximum($0, $1)"),
            Act::Binary(Operator::Minimum) => format!("{module}.minimum($0, $1)"),
            Act::Binary(operator) => {
                return Some(Call {
                    infix: true,
                    ..Call::new(format!("$0 {} $1", operator_name("+ - * / **", *operator)?))
                });
            }
            Act::Dense(false) if site.inputs.len() == 2 => format!("{module}.matmul($0, $1)"),
            _ => return None,
        }))
    }
}
