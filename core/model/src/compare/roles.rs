//! Lines two programs up: which operand is which, and what each axis of it means.

use super::features::Features;
use crate::program::{Dims, Extent, Framework, Op, Origin, Program, Value, Whole};
use crate::slide::{Folded, Graph};
use crate::translate::rewrite::name_operands;

/// What the axes of an operand or a result mean.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Roles {
    pub dims: Dims,
    /// For a filter whose input axis counts all the channels, the groups that they are in. Otherwise 1.
    pub groups: Extent,
}

impl Roles {
    /// The shape in the order batch, channels, space. A filter's is outputs, one group's inputs, space.
    pub fn shape(&self, own: &[Extent]) -> Vec<Extent> {
        let outputs = self.dims.batch_of(own).zip(self.groups).map(|(each, groups)| each.saturating_mul(groups));
        let inputs = self.dims.channels_of(own).zip(self.groups).and_then(|(all, groups)| all.checked_div(groups));
        [vec![outputs, inputs], self.dims.spatial_of(own)].concat()
    }
}

/// One side, ready to be compared.
pub(super) struct Lined<'a> {
    pub program: &'a Program,
    /// For each operand, its name by its use, and its axes' roles.
    pub operands: Vec<(String, Option<Roles>)>,
    /// For each operand that follows a flatten which the other side does in another order, this side's order.
    pub features: Vec<Option<Features>>,
    pub result: Value,
    pub result_roles: Option<Roles>,
    /// The window layers, in order.
    pub windows: Vec<Folded>,
}

/// Follows `value` back through ops that keep its axes, to where they come from. `dims` follows the transposes.
pub(super) fn source(program: &Program, mut value: Value, dims: &mut Dims) -> Value {
    while let Some(node) = program.producer(value) {
        match &node.op {
            Op::Transpose(order) => *dims = moved(dims, &|axis| order[axis]),
            Op::Reshape(_) | Op::Blocks(_) | Op::Conv(_) | Op::Pool(_) | Op::Dense { .. } => break,
            _ if node.inputs.first().and_then(|&it| program.shape(it)).map(<[_]>::len) == Some(dims.rank()) => {}
            _ => break,
        }
        value = node.inputs[0];
    }
    value
}

pub(super) fn moved(dims: &Dims, to: &dyn Fn(usize) -> usize) -> Dims {
    Dims {
        batch: dims.batch.map(to),
        channel: dims.channel.map(to),
        spatial: dims.spatial.iter().map(|&it| to(it)).collect(),
    }
}

/// The layout that a framework's layers take, for a program that has no window to say.
fn customary(program: &Program, value: Value) -> Option<Roles> {
    let spatial = program.shape(value)?.len().checked_sub(2).filter(|spatial| (1..=3).contains(spatial))?;
    let first = matches!(program.framework, Framework::PyTorch | Framework::Onnx | Framework::WebNn);
    Some(Roles {
        dims: if first { Dims::channels_first(spatial) } else { Dims::channels_last(spatial) },
        groups: Some(1),
    })
}

impl<'a> Lined<'a> {
    fn new(graph: &Graph<'a>) -> Self {
        let program = graph.program;
        let mut operands: Vec<(String, Option<Roles>)> =
            name_operands(graph).into_iter().map(|name| (name, None)).collect();
        let mut assign = |value: Value, mut dims: Dims, groups: Extent| {
            if program.shape(value).is_some_and(|shape| shape.len() == dims.rank())
                && let Origin::Operand(index) = program.origin(source(program, value, &mut dims))
            {
                operands[*index].1.get_or_insert(Roles { dims, groups });
            }
        };
        let (mut windows, mut taken): (Vec<Folded>, _) = (Vec::new(), vec![false; program.nodes.len()]);
        for (index, node) in program.nodes.iter().enumerate() {
            node.op.dims().into_iter().for_each(|dims| assign(node.inputs[0], dims.clone(), Some(1)));
            if let Op::Dense { transposed } = node.op {
                let dims = Dims::channels_first(0);
                assign(node.inputs[1], if transposed { dims } else { dims.swapped() }, Some(1));
            }
            let Some(folded) = graph.fold(index) else { continue };
            if let Some(filter) = folded.filter {
                let groups = if folded.slide.form.whole == Whole::Inputs { folded.slide.groups() } else { Some(1) };
                assign(filter, folded.slide.form.filter.clone(), groups);
            }
            folded.around.iter().for_each(|&node| taken[node] = true);
            windows.push(folded);
        }
        windows.retain(|folded| !taken[folded.node]);
        let result = program.results[0];
        let features = vec![None; operands.len()];
        Self { program, operands, features, result, result_roles: Self::roles_of_result(program, result), windows }
    }

    pub fn roles_of_result(program: &Program, result: Value) -> Option<Roles> {
        let rank = program.shape(result)?.len();
        let mut origins = Dims { spatial: (0..rank).collect(), ..Dims::default() };
        let op = &program.producer(source(program, result, &mut origins))?.op;
        let dims = if let Op::Conv(conv) = op { &conv.output } else { op.dims()? };
        let place = |axis| origins.spatial.iter().position(|&origin| origin == axis).unwrap_or_default();
        (dims.rank() == rank).then(|| Roles { dims: moved(dims, &place), groups: Some(1) })
    }

    /// Both sides. Roles stand only where both have them, and where they are not just a swap of spatial axes.
    pub fn pair(graphs: &[Graph<'a>; 2]) -> [Self; 2] {
        let [mut left, mut right] = [Self::new(&graphs[0]), Self::new(&graphs[1])];
        let programs = [left.program, right.program];
        let settle = |roles: [&mut Option<Roles>; 2], values: [Value; 2]| {
            let shapes = [0, 1].map(|side| programs[side].shape(values[side]));
            let lined = |a: &Roles, b: &Roles| shapes[0].map(|it| a.shape(it)) == shapes[1].map(|it| b.shape(it));
            let [a, b] = roles;
            if shapes[0] != shapes[1] {
                let customs = [0, 1].map(|side| customary(programs[side], values[side]));
                (*a, *b) = (a.take().or(customs[0].clone()), b.take().or(customs[1].clone()));
            }
            let stand = a.as_ref().zip(b.as_ref()).is_some_and(|(a, b)| {
                let swapped = (a.dims.batch, a.dims.channel) == (b.dims.batch, b.dims.channel) && a.dims != b.dims;
                shapes[0] != shapes[1] || (lined(a, b) && !swapped)
            });
            if !stand {
                (*a, *b) = (None, None);
            }
        };
        for ((name, roles), operand) in left.operands.iter_mut().zip(&programs[0].operands) {
            if let Some(other) = right.find(name) {
                settle([roles, &mut right.operands[other].1], [operand.value, programs[1].operands[other].value]);
            }
        }
        settle([&mut left.result_roles, &mut right.result_roles], [left.result, right.result]);
        Features::pair(&mut left, &mut right);
        [left, right]
    }

    /// The operand with this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.operands.iter().position(|operand| operand.0 == name)
    }

    fn lined_shape(&self, value: Value, roles: Option<&Roles>) -> Option<Vec<Extent>> {
        self.program.shape(value).map(|own| roles.map_or_else(|| own.to_vec(), |roles| roles.shape(own)))
    }

    /// An operand's shape, in the order that both sides share.
    pub fn operand_shape(&self, index: usize) -> Option<Vec<Extent>> {
        self.lined_shape(self.program.operands[index].value, self.operands[index].1.as_ref())
    }

    pub fn result_shape(&self) -> Option<Vec<Extent>> {
        self.lined_shape(self.result, self.result_roles.as_ref())
    }

    /// Whether the other side's operands are laid out as this side's are.
    pub fn laid_out_like(&self, other: &Self) -> bool {
        self.features.iter().all(Option::is_none)
            && self
                .operands
                .iter()
                .all(|(name, roles)| other.find(name).is_none_or(|it| other.operands[it].1 == *roles))
    }

    /// Whether it is one window layer straight from its operands to its result, transposes aside.
    pub fn is_single_layer(&self) -> bool {
        let [only] = &self.windows[..] else { return false };
        let plain = |value| self.program.before(value, |op| matches!(op, Op::Transpose(_) | Op::Identity));
        let given = |value| matches!(self.program.origin(plain(value)), Origin::Operand(_));
        let direct = |value| plain(value) == value;
        let lined = |value| {
            direct(value)
                || (self.result_roles.is_some() && self.operands.iter().all(|it| it.1.is_some() || it.0 == "b"))
        };
        let tensors = || [only.input].into_iter().chain(only.filter).chain(only.bias);
        tensors().all(given) && tensors().chain([self.result]).all(lined) && plain(self.result) == only.output
    }

    /// For each operand that the text leaves open, the shape of the other side's, in this side's layout.
    pub fn shapes_from(&self, other: &Self) -> Option<Vec<Vec<Extent>>> {
        let open = self.program.operands.iter().zip(&self.operands).filter(|(operand, _)| !operand.stated);
        let shape = |(name, roles): &(String, Option<Roles>)| {
            let lined = other.operand_shape(other.find(name)?)?;
            let Some(Roles { dims, groups }) = roles else { return Some(lined) };
            let ([outputs, inputs, spatial @ ..], groups) = (&lined[..], groups.unwrap_or(1)) else { return None };
            let outputs = outputs.and_then(|all| all.checked_div(groups));
            (spatial.len() == dims.spatial.len())
                .then(|| dims.shape(outputs, inputs.map(|it| it.saturating_mul(groups)), spatial))
        };
        open.filter(|(operand, _)| operand.role == crate::program::Role::Named).map(|(_, it)| shape(it)).collect()
    }
}
