//! A subscript as TensorFlow's `strided_slice` takes it: three lists and five bit masks, an entry for each item.

use stridelab_model::program::Index;

/// A table with a column for each item of a subscript.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Masks {
    /// Each item, as Python writes it.
    pub items: Vec<String>,
    /// `begin`, `end` and `strides`. An entry that a mask overrides is `None`.
    pub lists: [(&'static str, Vec<Option<i64>>); 3],
    /// Each mask's name and value. Bit `i` is for item `i`.
    pub masks: [(&'static str, u32); 5],
}

impl Masks {
    /// A subscript that fits a tensor has too few items to overflow a mask.
    pub(super) fn of(subscript: &[Index]) -> Self {
        let mut lists = ["begin", "end", "strides"].map(|name| (name, Vec::new()));
        let mut masks =
            ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"].map(|name| (name, 0));
        let mut items = Vec::new();
        for (bit, &index) in subscript.iter().enumerate() {
            let (text, numbers, flags) = match index {
                Index::Range { start, end, step } => {
                    let [from, to] = [start, end].map(|bound| bound.map(|bound| bound.to_string()).unwrap_or_default());
                    let text = if step == 1 { format!("{from}:{to}") } else { format!("{from}:{to}:{step}") };
                    (text, [start, end, Some(step)], u8::from(start.is_none()) | u8::from(end.is_none()) << 1)
                }
                Index::Ellipsis => ("...".into(), [None; 3], 1 << 2),
                Index::NewAxis => ("None".into(), [None; 3], 1 << 3),
                Index::At(at) => (at.to_string(), [Some(at), Some(at + 1), Some(1)], 1 << 4),
            };
            items.push(text);
            lists.iter_mut().zip(numbers).for_each(|((_, list), number)| list.push(number));
            masks.iter_mut().enumerate().for_each(|(at, (_, mask))| *mask |= u32::from(flags >> at & 1) << bit);
        }
        Self { items, lists, masks }
    }
}
