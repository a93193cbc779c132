//! Lines up the weights that follow a flatten. One side's features run (row, column, channel), and the other's
//! (channel, row, column).

use super::roles::{Lined, moved, source};
use crate::program::{Dims, Op, Origin, Value, volume};

/// How a feature map lies along the axis that it is flattened into.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Features {
    channels: u64,
    /// The cells of one channel.
    cells: u64,
    /// The step from one channel to the next.
    step: u64,
}

impl Features {
    /// The place of a weight, in rows of one weight for each feature, once each row has its channels first.
    pub fn lined(&self, place: u64) -> u64 {
        let feature = place % (self.channels * self.cells);
        let (outer, inner) = (feature / self.step, feature % self.step);
        place - feature + outer % self.channels * self.cells + outer / self.channels * self.step + inner
    }

    /// The map that `value` is a flatten of, through ops that leave each feature in its place.
    fn of(side: &Lined, mut value: Value) -> Option<Self> {
        let program = side.program;
        let count = (*program.shape(value)?.last()?)?;
        let map = loop {
            let node = program.producer(value)?;
            let input = *node.inputs.first()?;
            let kept = program.shape(input)?.last() == Some(&Some(count));
            match node.op {
                Op::Reshape(_) if !kept => break input,
                Op::Dense { .. } | Op::Conv(_) | Op::Transpose(_) => return None,
                _ if kept => value = input,
                _ => return None,
            }
        };
        let shape = program.shape(map)?;
        let dims = Lined::roles_of_result(program, map).map(|roles| roles.dims).or_else(|| {
            let mut origins = Dims { spatial: (0..shape.len()).collect(), ..Dims::default() };
            let Origin::Operand(index) = program.origin(source(program, map, &mut origins)) else { return None };
            let place = |axis| origins.spatial.iter().position(|&origin| origin == axis).unwrap_or_default();
            Some(moved(&side.operands[*index].1.as_ref()?.dims, &place))
        })?;
        let channel = dims.channel.filter(|_| dims.batch.is_none_or(|batch| batch == 0))?;
        let (channels, cells) = ((*shape.get(channel)?)?, volume(&dims.spatial_of(shape))?);
        let step = volume(&shape[channel + 1..])? as u64;
        (count > 0 && channels.checked_mul(cells) == Some(count)).then_some(Self {
            channels: channels as u64,
            cells: cells as u64,
            step,
        })
    }

    /// For each operand that has a weight for each feature of a flattened map, how that map lies.
    fn of_operands(side: &Lined) -> Vec<Option<Self>> {
        let (program, mut all) = (side.program, vec![None; side.operands.len()]);
        for node in &program.nodes {
            let weights = match node.op {
                Op::Dense { .. } => &node.inputs[1..2],
                Op::BatchNorm { .. } | Op::Binary(_) => &node.inputs[1..],
                _ => continue,
            };
            for &weights in weights {
                let given = program.before(weights, |op| matches!(op, Op::Transpose(_) | Op::Reshape(_) | Op::Cast(_)));
                let Origin::Operand(index) = *program.origin(given) else { continue };
                let count = side.operand_shape(index).and_then(|shape| *shape.last()?);
                let fits = |it: &Self| count == Some((it.channels * it.cells) as i64);
                all[index] = all[index].or_else(|| Self::of(side, node.inputs[0]).filter(fits));
            }
        }
        all
    }

    /// Marks the weights that both sides apply to like maps in unlike orders. Two models in one framework and one
    /// layout take the same weights, so there another order is a real difference.
    pub fn pair(left: &mut Lined, right: &mut Lined) {
        let layout = |side: &Lined| side.windows.first().map(|window| window.slide.form.input.clone());
        if left.program.framework == right.program.framework && layout(left) == layout(right) {
            return;
        }
        let others = Self::of_operands(right);
        for (index, own) in Self::of_operands(left).into_iter().enumerate() {
            if let Some(at) = right.find(&left.operands[index].0)
                && let Some((own, other)) = own.zip(others[at])
                && (own.channels, own.cells) == (other.channels, other.cells)
                && own != other
            {
                (left.features[index], right.features[at]) = (Some(own), Some(other));
            }
        }
    }
}
