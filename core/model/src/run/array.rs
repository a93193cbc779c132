//! A tensor's data, of whichever element type.

use stridelab_base::tensor::{Tensor, element_count, with_capacity};
use stridelab_base::{Result, bail};

use crate::program::{Element, Given, Origin, Program, Value};

/// A row-major tensor. Whole numbers of every width are held as `i32`.
#[derive(Clone, Debug, PartialEq)]
pub enum Array {
    /// float32.
    Float(Tensor<f32>),
    /// Whole numbers, within the range of their element type.
    Int(Element, Tensor<i32>),
}

/// Evaluates `$body` with `$tensors` bound to the tensors in `$arrays`, which are all floats or all whole numbers.
macro_rules! each {
    ($arrays:expr, $tensors:ident => $body:expr) => {
        if $arrays[0].element().is_integer() {
            let $tensors: Vec<_> = $arrays.into_iter().filter_map(Array::into_ints).collect();
            Array::Int(Element::Int32, $body)
        } else {
            let $tensors: Vec<_> = $arrays.into_iter().filter_map(Array::into_floats).collect();
            Array::Float($body)
        }
    };
}
pub(super) use each;

/// What ops need of `f32` and `i32` alike.
pub(super) trait Number: stridelab_kernel::Element + Into<f64> {
    /// Truncates towards zero and saturates, for whole numbers.
    fn from_f64(number: f64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
}

impl Number for f32 {
    fn from_f64(number: f64) -> Self {
        number as Self
    }
    fn plus(self, other: Self) -> Self {
        self + other
    }
    fn times(self, other: Self) -> Self {
        self * other
    }
}

impl Number for i32 {
    fn from_f64(number: f64) -> Self {
        number as Self
    }
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }
    fn times(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }
}

/// A tensor of `shape` whose element at each row-major index is `element(index)`.
pub(super) fn tabulate<T: Copy>(shape: &[usize], element: impl FnMut(usize) -> T) -> Result<Tensor<T>> {
    let count = element_count(shape)?;
    let mut data = with_capacity(count)?;
    data.extend((0..count).map(element));
    Tensor::new(shape, data)
}

impl Array {
    /// An array of `shape` whose element at each row-major index is `number(index)`.
    pub fn from_fn(element: Element, shape: &[usize], number: &mut dyn FnMut(usize) -> f64) -> Result<Self> {
        match element {
            Element::Other => bail!(Unsupported, "only float32, int32, int8 and uint8 can be run"),
            Element::Float32 => Ok(Self::Float(tabulate(shape, |at| number(at) as f32)?)),
            _ => Ok(Self::Int(element, tabulate(shape, |at| element.convert(number(at)) as i32)?)),
        }
    }

    pub(super) fn constant(program: &Program, value: Value) -> Result<Self> {
        let shape = super::extents(program, value)?;
        match program.origin(value) {
            Origin::Constant(elements) if !elements.is_empty() || shape.contains(&0) => {
                Self::from_fn(program.type_of(value).element, &shape, &mut |at| elements[at % elements.len()])
            }
            _ => bail!(Unsupported, "a constant's elements are not in the text, so this cannot be run"),
        }
    }

    /// The extents.
    pub fn shape(&self) -> &[usize] {
        match self {
            Self::Float(tensor) => tensor.shape(),
            Self::Int(_, tensor) => tensor.shape(),
        }
    }

    /// The elements' type.
    pub fn element(&self) -> Element {
        match self {
            Self::Float(_) => Element::Float32,
            Self::Int(element, _) => *element,
        }
    }

    /// The element at a row-major index.
    pub fn get(&self, index: usize) -> f64 {
        match self {
            Self::Float(tensor) => tensor.data()[index].into(),
            Self::Int(_, tensor) => tensor.data()[index].into(),
        }
    }

    /// The elements in row-major order.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        (0..self.shape().iter().product()).map(|index| self.get(index))
    }

    /// The tensor, if it holds floats.
    pub fn into_floats(self) -> Option<Tensor<f32>> {
        if let Self::Float(tensor) = self { Some(tensor) } else { None }
    }

    /// The tensor, if it holds whole numbers.
    pub fn into_ints(self) -> Option<Tensor<i32>> {
        if let Self::Int(_, tensor) = self { Some(tensor) } else { None }
    }

    /// What a reader may know of this array as an operand.
    pub fn given(&self) -> Given {
        let shape = self.shape().iter().map(|&extent| Some(extent as i64)).collect();
        let few = self.shape().len() <= 2 && self.shape().iter().product::<usize>() <= 32;
        let settings = few.then(|| self.numbers().collect());
        Given { shape, element: Some(self.element()), settings }
    }

    /// Converts the elements. Floats are truncated, and whole numbers wrap.
    pub fn cast(self, element: Element) -> Result<Self> {
        match self {
            Self::Int(_, tensor) if element == Element::Int32 => Ok(Self::Int(element, tensor)),
            Self::Float(_) if element == Element::Float32 => Ok(self),
            other => Self::from_fn(element, other.shape(), &mut |at| other.get(at)),
        }
    }
}
