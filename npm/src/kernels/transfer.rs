//! Operands and results stay in JavaScript's arrays, and pass through wasm memory a slab at a time.

use std::cell::RefCell;
use std::ops::Range;
use std::thread::LocalKey;

use stridelab_base::Result;
use stridelab_base::tensor::{Layout, filled};
use stridelab_kernel::{Buffer, Element, Memory, SLACK, Scratch, Work};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// A tensor whose types are checked: `Operand` in `npm/js/operand.ts`.
    #[wasm_bindgen(typescript_type = "object")]
    pub type Operand;

    #[wasm_bindgen(method, getter)]
    fn shape(this: &Operand) -> Vec<usize>;
    #[wasm_bindgen(method, getter)]
    fn strides(this: &Operand) -> Option<Vec<i32>>;
    #[wasm_bindgen(method, getter)]
    fn offset(this: &Operand) -> u32;
    #[wasm_bindgen(method, getter)]
    fn length(this: &Operand) -> usize;
    /// 0 for floats, and otherwise the index of an integer type in `TENSOR_ARRAYS`.
    #[wasm_bindgen(method, getter)]
    pub fn code(this: &Operand) -> u8;

    #[wasm_bindgen(method, js_name = read)]
    fn read_floats(this: &Operand, into: &mut [f32], start: usize);
    #[wasm_bindgen(method, js_name = read)]
    fn read_integers(this: &Operand, into: &mut [i32], start: usize);
    #[wasm_bindgen(method, js_name = write)]
    fn write_floats(this: &Operand, from: &[f32], start: usize);
    #[wasm_bindgen(method, js_name = write)]
    fn write_integers(this: &Operand, from: &[i32], start: usize);
}

impl Operand {
    /// Where its elements lie in its array, which must hold them all. `name` is for messages.
    pub fn layout(&self, name: &str) -> Result<Layout> {
        let checked = || {
            let shape = self.shape();
            let strides: Vec<i64> = match self.strides() {
                Some(strides) => strides.into_iter().map(Into::into).collect(),
                None => Layout::contiguous(&shape)?.strides().iter().map(|&stride| stride as i64).collect(),
            };
            let layout = Layout::strided(&shape, &strides, self.offset().into())?;
            layout.check_within(self.length()).map(|()| layout)
        };
        checked().map_err(|cause| stridelab_base::Error::new(cause.kind(), format_args!("{name}: {cause}")))
    }

    /// A copy of the part of its array that it lies in, and where it lies in that.
    pub fn fetch<T: Transferred>(&self, name: &str) -> Result<(Vec<T>, Layout)> {
        let layout = self.layout(name)?;
        let mut data = filled(layout.footprint().len(), T::default())?;
        T::READ(self, &mut data, layout.footprint().start);
        Ok((data, layout.rebased()))
    }
}

/// The memory that every call shares.
#[derive(Default)]
pub struct Rooms<T> {
    input: Buffer<T>,
    result: Buffer<T>,
    scratch: Scratch<T>,
}

/// An element type that crosses between JavaScript and wasm. Narrower integers are converted on JavaScript's side.
pub trait Transferred: Element {
    const READ: fn(&Operand, &mut [Self], usize);
    const WRITE: fn(&Operand, &[Self], usize);
    const ROOMS: &'static LocalKey<RefCell<Rooms<Self>>>;
}

thread_local! {
    static FLOATS: RefCell<Rooms<f32>> = RefCell::default();
    static INTEGERS: RefCell<Rooms<i32>> = RefCell::default();
}

impl Transferred for f32 {
    const READ: fn(&Operand, &mut [Self], usize) = Operand::read_floats;
    const WRITE: fn(&Operand, &[Self], usize) = Operand::write_floats;
    const ROOMS: &'static LocalKey<RefCell<Rooms<Self>>> = &FLOATS;
}

impl Transferred for i32 {
    const READ: fn(&Operand, &mut [Self], usize) = Operand::read_integers;
    const WRITE: fn(&Operand, &[Self], usize) = Operand::write_integers;
    const ROOMS: &'static LocalKey<RefCell<Rooms<Self>>> = &INTEGERS;
}

/// The most elements of a slab that are kept for the next call. Larger ones are given back, for other uses.
const KEPT: usize = 2 << 20;

struct Transfer<'a, T> {
    operand: &'a Operand,
    input: &'a mut Buffer<T>,
    result: &'a mut Buffer<T>,
    least: Option<T>,
}

impl<T: Transferred> Memory<T> for Transfer<'_, T> {
    fn exchange(&mut self, reads: Range<usize>, writes: Range<usize>, work: &mut Work<'_, T>) -> Result<()> {
        let (input, result) = (self.input.room(reads.len() + SLACK)?, self.result.room(writes.len())?);
        T::READ(self.operand, &mut input[..reads.len()], reads.start);
        work(input, result)?;
        if let Some(least) = self.least {
            result.iter_mut().filter(|value| **value < least).for_each(|value| *value = least);
        }
        T::WRITE(self.operand, result, writes.start);
        if reads.len() + writes.len() > KEPT {
            (*self.input, *self.result) = Default::default();
        }
        Ok(())
    }
}

/// Runs `job` from `operand`'s array into its result, in which nothing is to be below `least`.
pub fn transfer<T: Transferred>(
    operand: &Operand,
    least: Option<T>,
    job: impl FnOnce(&mut dyn Memory<T>, &mut Scratch<T>) -> Result<()>,
) -> Result<()> {
    T::ROOMS.with_borrow_mut(|Rooms { input, result, scratch }| {
        job(&mut Transfer { operand, input, result, least }, scratch)
    })
}
