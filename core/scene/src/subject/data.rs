//! Tensors whose elements are known, read one element at a time.

use stridelab_base::Result;
use stridelab_base::limits::RANK;
use stridelab_model::program::{Element, Op, Origin, Program, Value, known};

use super::At;

/// How many ops a constant is followed through.
const DEPTH: usize = 6;

/// Gives the elements of a value, if they are known.
pub(crate) type Supply<'a> = &'a dyn Fn(Value) -> Result<Option<Data>>;

pub(crate) struct Data {
    pub shape: Vec<i64>,
    /// The element at a row-major index.
    pub element: Box<dyn Fn(i64) -> f64 + Send + Sync>,
}

/// The row-major index of `at` in `shape`. An axis of extent 1 is broadcast.
pub(crate) fn flat(shape: &[i64], at: &[i64]) -> i64 {
    let step = |flat: i64, (&extent, &at): (&i64, &i64)| flat.saturating_mul(extent).saturating_add(at.min(extent - 1));
    shape.iter().zip(at).fold(0, step)
}

/// The index in `shape` that is `flat` from the start in row-major order.
pub(crate) fn unflat(shape: &[i64], mut flat: i64) -> At {
    let mut at = [0; RANK];
    for (at, &extent) in at.iter_mut().zip(shape).rev() {
        (*at, flat) = (flat % extent.max(1), flat / extent.max(1));
    }
    at
}

/// `number` as an element of this type holds it.
pub(crate) fn stored(number: f64, element: Element) -> f64 {
    match element {
        Element::Int32 => (number as i64 as i32).into(),
        Element::Int8 => (number as i64 as i8).into(),
        Element::Uint8 => (number as i64 as u8).into(),
        Element::Float32 | Element::Other => (number as f32).into(),
    }
}

impl Data {
    /// The elements of `value`, where they follow from constants in the text.
    pub fn stated(program: &Program, value: Value) -> Option<Self> {
        Self::constant(program, value, DEPTH)
    }

    pub fn scalar(number: f64) -> Self {
        Self { shape: Vec::new(), element: Box::new(move |_| number) }
    }

    /// The element at an index of this rank or a greater one, by the rules of broadcasting.
    pub fn at(&self, at: &[i64]) -> f64 {
        if self.shape.contains(&0) {
            return 0.0;
        }
        (self.element)(flat(&self.shape, &at[at.len().saturating_sub(self.shape.len())..]))
    }

    fn constant(program: &Program, value: Value, depth: usize) -> Option<Self> {
        let shape = program.shape(value).and_then(known)?;
        let (own, element) = (shape.clone(), program.type_of(value).element);
        let Some(node) = program.producer(value) else {
            let Origin::Constant(elements) = program.origin(value) else { return None };
            let (elements, last) = (elements.clone(), elements.len().checked_sub(1)? as i64);
            return Some(Self { shape, element: Box::new(move |at| stored(elements[at.min(last) as usize], element)) });
        };
        let input = |at: usize| Self::constant(program, *node.inputs.get(at)?, depth.checked_sub(1)?);
        let first = input(0)?;
        let element: Box<dyn Fn(i64) -> f64 + Send + Sync> = match node.op.clone() {
            Op::Identity | Op::Reshape(_) | Op::Cast(_) => Box::new(move |at| stored((first.element)(at), element)),
            Op::Broadcast(_) => Box::new(move |at| first.at(&unflat(&own, at)[..own.len()])),
            Op::Transpose(order) => Box::new(move |at| {
                let mut source = [0; RANK];
                order.iter().zip(unflat(&own, at)).for_each(|(&axis, index)| source[axis] = index);
                first.at(&source[..own.len()])
            }),
            Op::Binary(operator) => {
                let second = input(1)?;
                Box::new(move |at| {
                    let at = &unflat(&own, at)[..own.len()];
                    stored(operator.of(first.at(at), second.at(at)), element)
                })
            }
            _ => return None,
        };
        Some(Self { shape, element })
    }
}
