//! Layouts. A tensor stays as the last step left it until another step needs it otherwise, so transposes cancel.

use crate::program::{Dims, Extent, Index, Whole};
use crate::translate::plan::{Id, Plan};

/// For each axis of a step's result, the source's axis that it holds. `None` is an added axis of extent 1.
pub(crate) type Order = Vec<Option<usize>>;

/// One of the source's tensors, as the target holds it.
#[derive(Clone, Debug)]
pub(crate) struct Held {
    pub id: Id,
    pub order: Order,
}

/// The source's own order.
pub(crate) fn unchanged(rank: usize) -> Order {
    (0..rank).map(Some).collect()
}

impl Held {
    /// Where the source's `axis` is.
    pub fn place(&self, axis: usize) -> usize {
        self.order.iter().position(|&held| held == Some(axis)).unwrap_or_default()
    }

    /// One item for each of the source's axes, put in the order in which they are held.
    pub fn arranged<T: Copy>(&self, items: &[T], added: T) -> Vec<T> {
        self.order.iter().map(|axis| axis.map_or(added, |axis| items[axis])).collect()
    }

    /// Another step, laid out in the same way.
    pub fn with(&self, id: Id) -> Self {
        Self { id, order: self.order.clone() }
    }
}

/// Reads a layout such as `n*c` or `Oi*`. A star is the spatial axes, and a capital the axis that counts every channel.
pub(crate) fn read_layout(letters: &str, spatial: usize) -> (Dims, Whole) {
    let (mut dims, mut next) = (Dims::default(), 0);
    for letter in letters.bytes() {
        match letter.to_ascii_lowercase() {
            b'*' => dims.spatial = (next..next + spatial).collect(),
            b'n' | b'o' => dims.batch = Some(next),
            _ => dims.channel = Some(next),
        }
        next = dims.rank();
    }
    (dims, if letters.contains('I') { Whole::Inputs } else { Whole::Outputs })
}

/// The order that gives the source's axes, whose roles are `from`, the roles `to`. Added spatial axes come first.
pub(crate) fn order_for(from: &Dims, to: &Dims) -> Order {
    let mut order = vec![None; to.rank()];
    let spatial = to.spatial.iter().rev().zip(from.spatial.iter().rev()).map(|(&to, &from)| (Some(to), Some(from)));
    for (to, from) in spatial.chain([(to.batch, from.batch), (to.channel, from.channel)]) {
        if let Some(to) = to {
            order[to] = from;
        }
    }
    order
}

/// The roles of a held tensor's axes, if it has all of them and no others.
pub(super) fn roles_held(held: &Held, dims: &Dims) -> Option<Dims> {
    let place = |axis| held.place(axis);
    let spatial = dims.spatial.iter().copied().map(place).collect();
    let roles = Dims { batch: Some(place(dims.batch?)), channel: Some(place(dims.channel?)), spatial };
    (roles.rank() == held.order.len()).then_some(roles)
}

impl Plan {
    /// Lays a tensor out in `order`. An axis that is left out must have extent 1.
    pub(crate) fn arrange(&mut self, held: &Held, order: &[Option<usize>]) -> Option<Id> {
        if held.order == order {
            return Some(held.id);
        }
        let added = |order: &[Option<usize>]| order.iter().filter(|axis| axis.is_none()).count();
        let kept = |axis: &Option<usize>| axis.is_some() && order.contains(axis);
        if held.order.len() == order.len()
            && added(&held.order) == added(order)
            && held.order.iter().flatten().all(|&axis| kept(&Some(axis)))
        {
            let mut spare = (0..order.len()).filter(|&at| held.order[at].is_none());
            let from: Option<Vec<usize>> =
                order.iter().map(|axis| axis.map(|it| held.place(it)).or_else(|| spare.next())).collect();
            return self.transpose(held.id, &from?);
        }
        let squeeze: Vec<Index> =
            held.order.iter().map(|axis| if kept(axis) { Index::ALL } else { Index::At(0) }).collect();
        let bare =
            Held { id: self.slice(held.id, &squeeze)?, order: held.order.iter().copied().filter(kept).collect() };
        let from: Vec<usize> = order.iter().flatten().map(|&axis| bare.place(axis)).collect();
        let transposed = self.transpose(bare.id, &from)?;
        let expand: Vec<Index> = order.iter().map(|axis| axis.map_or(Index::NewAxis, |_| Index::ALL)).collect();
        self.slice(transposed, &expand)
    }

    /// Lays a filter out as `to`. If its other channel axis is to count every channel, the groups move over to it.
    pub(super) fn lay_filter(
        &mut self,
        held: &Held,
        from: &(Dims, Whole),
        to: &(Dims, Whole),
        groups: Extent,
    ) -> Option<Id> {
        if from.1 == to.1 || groups == Some(1) {
            return self.arrange(held, &order_for(&from.0, &to.0));
        }
        // The two channel axes are put side by side, the whole one first, at the end where the target has them.
        let rank = from.0.spatial.len();
        let last = to.0.spatial.first() == Some(&0);
        let (dims, at) =
            if last { (Dims::spatial_first(rank), rank) } else { (Dims::channels_first(rank).swapped(), 0) };
        let dims = if from.1 == Whole::Inputs { dims } else { dims.swapped() };
        let mut filter = self.arrange(held, &order_for(&from.0, &dims))?;
        let mut shape = self.shape(filter).to_vec();
        let (groups, other) = (groups?, shape[at + 1]?);
        let each = shape[at]?.checked_div(groups)?;
        if each > 1 && other > 1 {
            let split = [&shape[..at], &[Some(groups), Some(each)], &shape[at + 1..]].concat();
            let mut order: Vec<usize> = (0..split.len()).collect();
            order.swap(at + 1, at + 2);
            filter = self.reshape(filter, split)?;
            filter = self.transpose(filter, &order)?;
        }
        (shape[at], shape[at + 1]) = (Some(groups.checked_mul(other)?), Some(each));
        let mut dims = dims.swapped();
        if each == 1 && (dims.batch < dims.channel) != (to.0.batch < to.0.channel) {
            shape.swap(at, at + 1);
            dims = dims.swapped();
        }
        let regrouped = Held { id: self.reshape(filter, shape)?, order: unchanged(rank + 2) };
        self.arrange(&regrouped, &order_for(&dims, &to.0))
    }
}
