//! Shapes and tensors on their way in and out. `npm/js/operands.ts` is the other end.

use js_sys::{Array as JsArray, Float32Array, Int8Array, Int32Array, Uint8Array, Uint32Array};
use stridelab_base::tensor::{Layout, Tensor, View, filled, with_capacity};
use stridelab_base::{Error, Result};
use stridelab_model::Array;
use stridelab_model::program::{Element, Extent};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// A tensor whose parts are known to have the right JavaScript types.
    #[wasm_bindgen(typescript_type = "object")]
    pub type Operand;

    /// 0 for float32, 1 for int32, 2 for int8 and 3 for uint8.
    #[wasm_bindgen(method, getter)]
    fn element(this: &Operand) -> u32;
    #[wasm_bindgen(method, getter)]
    fn data(this: &Operand) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn shape(this: &Operand) -> Vec<usize>;
    #[wasm_bindgen(method, getter)]
    fn strides(this: &Operand) -> Option<Vec<i32>>;
    #[wasm_bindgen(method, getter)]
    fn offset(this: &Operand) -> i32;
}

/// Reads shapes that are each a rank and then the extents, with -1 for an unknown one.
pub fn shapes(mut packed: &[f64]) -> Vec<Vec<Extent>> {
    let mut shapes = Vec::new();
    while let Some((extents, rest)) =
        packed.split_first().and_then(|(&rank, rest)| rest.split_at_checked(rank as usize))
    {
        shapes.push(extents.iter().map(|&extent| (extent >= 0.0).then_some(extent as i64)).collect());
        packed = rest;
    }
    shapes
}

fn layout(operand: &Operand) -> Result<Layout> {
    let shape = operand.shape();
    let strides: Vec<i64> = match operand.strides() {
        Some(strides) => strides.into_iter().map(i64::from).collect(),
        None => Layout::contiguous(&shape)?.strides().iter().map(|&stride| stride as i64).collect(),
    };
    Layout::strided(&shape, &strides, operand.offset().into())
}

/// The elements that `layout` picks from a buffer of `length`. `copy` fetches a range of that buffer.
fn gather<T: Copy + Default>(layout: Layout, length: u32, copy: &dyn Fn(u32, u32, &mut [T])) -> Result<Tensor<T>> {
    layout.check_within(length as usize)?;
    let footprint = layout.footprint();
    let mut data = filled(footprint.len(), T::default())?;
    copy(footprint.start as u32, footprint.end as u32, &mut data);
    if layout.is_contiguous() {
        Tensor::new(layout.shape(), data)
    } else {
        View::new(&data, layout.rebased())?.to_tensor()
    }
}

fn array(operand: &Operand) -> Result<Array> {
    let layout = layout(operand)?;
    macro_rules! tensor {
        ($class:ty) => {{
            let data: $class = operand.data().unchecked_into();
            gather(layout, data.length(), &|start, end, copy| data.subarray(start, end).copy_to(copy))?
        }};
    }
    Ok(match operand.element() {
        0 => Array::Float(tensor!(Float32Array)),
        1 => Array::Int(Element::Int32, tensor!(Int32Array)),
        2 => Array::Int(Element::Int8, stridelab_kernel::widen(&tensor!(Int8Array).view())?),
        _ => Array::Int(Element::Uint8, stridelab_kernel::widen(&tensor!(Uint8Array).view())?),
    })
}

/// Copies the operands into wasm.
pub fn arrays(operands: &[Operand]) -> Result<Vec<Array>> {
    let named = |index, error: Error| Error::new(error.kind(), format_args!("operands[{index}]: {error}"));
    operands.iter().enumerate().map(|(index, operand)| array(operand).map_err(|error| named(index, error))).collect()
}

/// Copies a result out of wasm, as its data and its shape.
pub fn result(array: &Array) -> Result<JsValue> {
    let data: JsValue = match array {
        Array::Float(tensor) => Float32Array::from(tensor.data()).into(),
        Array::Int(element @ (Element::Int8 | Element::Uint8), tensor) => {
            let mut bytes = with_capacity(tensor.data().len())?;
            bytes.extend(tensor.data().iter().map(|&number| number as u8));
            let bytes = Uint8Array::from(bytes.as_slice());
            if *element == Element::Int8 { Int8Array::new(&bytes.buffer()).into() } else { bytes.into() }
        }
        Array::Int(_, tensor) => Int32Array::from(tensor.data()).into(),
    };
    let shape: Vec<u32> = array.shape().iter().map(|&extent| extent as u32).collect();
    Ok(JsArray::of2(&data, &Uint32Array::from(shape.as_slice())).into())
}
