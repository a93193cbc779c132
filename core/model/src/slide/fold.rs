//! Gathers what stands round a window op into it: a pad before; a crop, a subsampling, a bias or a divisor after.

use stridelab_base::window::{Padding, Rounding, Window};

use super::{Kind, Slide};
use crate::program::{Divisor, Edge, Fill, Function, Index, Node, Op, Operator, Program, Reduction, Value};

/// A program, and who reads each of its values.
pub(crate) struct Graph<'a> {
    pub program: &'a Program,
    readers: Vec<Vec<usize>>,
}

/// A window op with its neighbours folded in.
#[derive(Clone, Debug)]
pub(crate) struct Folded {
    pub slide: Slide,
    /// The window op itself.
    pub node: usize,
    /// The neighbours that pad, crop, subsample or divide.
    pub around: Vec<usize>,
    /// The node that adds the bias, where the op does not.
    pub adds_bias: Option<usize>,
    pub input: Value,
    pub filter: Option<Value>,
    pub bias: Option<Value>,
    pub output: Value,
}

impl<'a> Graph<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut readers = vec![Vec::new(); program.value_count()];
        for (index, node) in program.nodes.iter().enumerate() {
            node.inputs.iter().for_each(|input| readers[input.index()].push(index));
        }
        Self { program, readers }
    }

    /// The nodes that read `value`.
    pub fn readers(&self, value: Value) -> &[usize] {
        &self.readers[value.index()]
    }

    /// The one node that reads `value`, where nothing else needs it.
    fn sole_reader(&self, value: Value) -> Option<(usize, &'a Node)> {
        let &[reader] = self.readers(value) else { return None };
        (!self.program.results.contains(&value)).then(|| (reader, &self.program.nodes[reader]))
    }

    /// The index of the node that makes `value`.
    pub fn maker(&self, value: Value) -> Option<usize> {
        if let crate::program::Origin::Node(node) = self.program.origin(value) { Some(*node) } else { None }
    }

    /// The window op at `index`, with all that can be folded into it.
    pub fn fold(&self, index: usize) -> Option<Folded> {
        let mut folded = self.padded(index)?;
        if self.program.nodes[index].outputs.len() == 1 {
            while self.fold_next(&mut folded).is_some() {}
        }
        Some(folded)
    }

    fn padded(&self, index: usize) -> Option<Folded> {
        let node = &self.program.nodes[index];
        let mut folded = Folded {
            slide: Slide::of(self.program, node)?,
            node: index,
            around: Vec::new(),
            adds_bias: None,
            input: node.inputs[0],
            filter: node.inputs.get(1).copied(),
            bias: node.inputs.get(2).copied(),
            output: node.outputs[0],
        };
        // Indices count cells of the padded input, so a pad cannot be taken into a pool whose indices are read.
        let indexed = node.outputs.get(1).is_some_and(|&indices| !self.readers(indices).is_empty());
        while !indexed && self.fold_pad(&mut folded).is_some() {}
        Some(folded)
    }

    fn fold_pad(&self, folded: &mut Folded) -> Option<()> {
        self.sole_reader(folded.input)?;
        let (index, slide) = (self.maker(folded.input)?, &folded.slide);
        let node = &self.program.nodes[index];
        let Op::Pad(edges, fill) = &node.op else { return None };
        let value = node.inputs.get(1).map_or(Some(0.0), |&value| self.program.uniform(value))?;
        let edges = spatial_only(edges, &slide.form.input.spatial, Edge::default())?;
        let neutral = match slide.reduction {
            None => value == 0.0 && (*fill == Fill::Constant || slide.valid()),
            Some(_) if *fill != Fill::Constant => false,
            Some(Reduction::Max | Reduction::MaxOfNumbers) => value == f64::NEG_INFINITY,
            Some(Reduction::Average(Divisor::Inputs)) => value == 0.0 && slide.valid(),
            Some(Reduction::Average(_) | Reduction::Sum) => value == 0.0,
            Some(_) => false,
        };
        (neutral && slide.fill == Fill::Constant && slide.kind() != Kind::Transposed).then_some(())?;

        let mut wider = Slide { fill: *fill, ..slide.clone() };
        wider.extents = slide.form.input.spatial_of(self.program.shape(node.inputs[0])?);
        if slide.reduction == Some(Reduction::Average(Divisor::Inputs)) {
            wider.reduction = Some(Reduction::Average(Divisor::Padded));
        }
        for (axis, (window, edge)) in wider.form.windows.iter_mut().zip(edges).enumerate() {
            (window.taps > 0 && window.input_dilation == 1).then_some(())?;
            let (before, after) = window.padding_for(slide.extents[axis])?;
            (edge.interior == 0 && before.min(after).min(edge.before).min(edge.after) >= 0).then_some(())?;
            window.padding = Padding::Explicit(before.checked_add(edge.before)?, after.checked_add(edge.after)?);
            window.check().ok()?;
            if window.rounding != Rounding::Floor {
                (window.over(wider.extents[axis]?).ok()?.output() == slide.axis(axis)?.output()).then_some(())?;
            }
        }
        (folded.slide, folded.input) = (wider, node.inputs[0]);
        folded.around.push(index);
        Some(())
    }

    fn fold_next(&self, folded: &mut Folded) -> Option<()> {
        let (index, node) = self.sole_reader(folded.output)?;
        (node.inputs[0] == folded.output && node.outputs.len() == 1).then_some(())?;
        match node.op {
            Op::Binary(Operator::Add) => {
                folded.bias = Some(self.bias(folded, node)?);
                folded.adds_bias = Some(index);
            }
            Op::Binary(Operator::Divide) => {
                self.fold_divisor(folded, node)?;
                folded.around.push(index);
            }
            _ => {
                folded.slide = trimmed(&folded.slide, &self.trims(&folded.slide, node)?)?;
                folded.around.push(index);
            }
        }
        folded.output = node.outputs[0];
        Some(())
    }

    /// The vector that `add` adds along the channels of a convolution that has no bias.
    fn bias(&self, folded: &Folded, add: &Node) -> Option<Value> {
        let added = self.program.before(add.inputs[1], |op| matches!(op, Op::Broadcast(_)));
        let (slide, shape) = (&folded.slide, self.program.shape(added)?);
        (slide.reduction.is_none() && folded.bias.is_none() && slide.outputs.is_some()).then_some(())?;
        let from_end = slide.form.output.rank() - slide.form.output.channel?;
        let channel = shape.len().checked_sub(from_end).filter(|_| shape.len() <= slide.form.output.rank())?;
        let vector = self.program.before(added, |op| match op {
            Op::Slice(subscript) => {
                subscript.iter().all(|&it| matches!(it, Index::ALL | Index::NewAxis | Index::Ellipsis))
            }
            _ => matches!(op, Op::Reshape(_)),
        });
        (shape[channel] == slide.outputs && self.program.shape(vector)? == [slide.outputs]).then_some(vector)
    }

    /// A sum over a number is an average, and so is a pool over the same pool of ones.
    fn fold_divisor(&self, folded: &mut Folded, divide: &Node) -> Option<()> {
        let (program, slide) = (self.program, &mut folded.slide);
        let alike = program.type_of(divide.outputs[0]) == program.type_of(folded.output);
        (alike && !program.type_of(folded.output).element.is_integer()).then_some(())?;
        let sums = slide.reduction == Some(Reduction::Sum);
        let divisor = if let Some(number) = program.uniform(divide.inputs[1]) {
            (sums && number >= 1.0 && number == number as i32 as f64).then_some(())?;
            let whole = number == slide.volume() && !slide.rounds_up() && !slide.any(|it| it.input_dilation > 1);
            if whole { Divisor::Padded } else { Divisor::Fixed(number as i64) }
        } else {
            self.sole_reader(divide.inputs[1])?;
            // A floor under the counts, below what one input gives, only keeps an empty window from dividing by 0.
            let node = self.maker(divide.inputs[1])?;
            let floor = match (&program.nodes[node].op, &program.nodes[node].inputs[..]) {
                (Op::Unary(Function::Clamp(low, f32::INFINITY)), _) => Some(f64::from(*low)),
                (Op::Binary(Operator::Maximum), &[_, low]) => program.uniform(low),
                _ => None,
            };
            let floored = floor.is_some_and(|low| low > 0.0 && low < if sums { 1.0 } else { 1.0 / slide.volume() });
            let counts = self.padded(if floored { self.maker(program.nodes[node].inputs[0])? } else { node })?;
            let ones = program.uniform(counts.input) == Some(1.0);
            (ones && counts.slide == *slide && (sums || slide.counts_padding())).then_some(())?;
            folded.around.extend(counts.around.into_iter().chain([counts.node]).chain(floored.then_some(node)));
            Divisor::Inputs
        };
        slide.reduction = Some(Reduction::Average(divisor));
        Some(())
    }

    /// What `node` takes off each end of each spatial axis, and its step, if it does nothing else.
    fn trims(&self, slide: &Slide, node: &Node) -> Option<Vec<(i64, i64, i64)>> {
        let (spatial, shape) = (&slide.form.output.spatial, self.program.shape(node.inputs[0])?);
        match &node.op {
            Op::Pad(edges, _) => {
                let trim = |edge: Edge| {
                    let crops = edge.interior == 0 && edge.before <= 0 && edge.after <= 0;
                    crops.then(|| (edge.before.saturating_neg(), edge.after.saturating_neg(), 1))
                };
                spatial_only(edges, spatial, Edge::default())?.into_iter().map(trim).collect()
            }
            Op::Slice(subscript) => {
                let subscript = Index::expand(subscript, shape.len()).ok()?;
                (subscript.len() == shape.len()).then_some(())?;
                let trims: Option<Vec<_>> =
                    subscript.iter().zip(shape).map(|(&index, &n)| index_trim(index, n)).collect();
                spatial_only(&trims?, spatial, (0, 0, 1))
            }
            _ => {
                let pool = Slide::of(self.program, node)?;
                let picks = pool.reduction?.is_max() && pool.valid() && !pool.rounds_up() && pool.volume() == 1.0;
                let steps = pool.windows().iter().map(|window| (0, 0, window.stride));
                (picks && pool.form.input == slide.form.output && !pool.any(|it| it.input_dilation > 1))
                    .then(|| steps.collect())
            }
        }
    }
}

/// The items on the `spatial` axes, if all the others are `idle`.
fn spatial_only<T: Copy + PartialEq>(items: &[T], spatial: &[usize], idle: T) -> Option<Vec<T>> {
    let rest_idle = items.iter().enumerate().all(|(axis, item)| spatial.contains(&axis) || *item == idle);
    spatial.iter().map(|&axis| items.get(axis).copied().filter(|_| rest_idle)).collect()
}

fn index_trim(index: Index, extent: Option<i64>) -> Option<(i64, i64, i64)> {
    let Index::Range { start, end, step: step @ 1.. } = index else { return None };
    let Some(extent) = extent else {
        let (start, end) = (start.unwrap_or(0), end.map_or(Some(0), |end| end.checked_neg().filter(|&end| end > 0))?);
        return (start >= 0).then_some((start, end, step));
    };
    let pick = index.pick(extent).ok().filter(|pick| pick.count > 0)?;
    let after = extent - pick.start - (pick.count - 1) * pick.step - 1;
    Some((pick.start, if after < step { 0 } else { after }, step))
}

/// A transposed convolution takes in a crop. A dilated window that steps by 1 takes in a step.
fn trimmed(slide: &Slide, trims: &[(i64, i64, i64)]) -> Option<Slide> {
    let mut trimmed = slide.clone();
    let stepless = slide.any(|window| window.dilation > 1) && !slide.any(|window| window.stride > 1);
    for (axis, (window, &(start, end, step))) in trimmed.form.windows.iter_mut().zip(trims).enumerate() {
        *window = if let Some((before, after)) = slide.form.crop(axis) {
            let after = (after + slide.extra(axis)).checked_add(end)?;
            (step == 1)
                .then_some(Window { padding: Padding::Explicit(before.checked_add(start)?, after), ..*window })?
        } else {
            let steps = stepless && (start, end) == (0, 0) && window.taps > 0 && slide.kind() != Kind::Transposed;
            let (before, after) = steps.then(|| window.padding_for(slide.extents[axis]))??;
            Window { stride: step, padding: Padding::Explicit(before, after), rounding: Rounding::Floor, ..*window }
        };
        window.check().ok()?;
    }
    Some(trimmed)
}
