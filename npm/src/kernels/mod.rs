//! Convolution and pooling. Each is prepared for an input, which gives the result's shape, and then run.

mod settings;
mod transfer;

use stridelab_base::tensor::{Extents, Layout, View};
use stridelab_base::{Result, ensure};
use stridelab_kernel::{Conv, ConvOptions, Divisor, Nan, Order, Pool, Reduce};
use wasm_bindgen::prelude::*;

use self::settings::{Letters, Settings, Windows};
use self::transfer::{Operand, Transferred, transfer};
use crate::Thrown;

enum Typed {
    Floats(Conv<'static, f32>),
    Integers(Conv<'static, i32>),
}

/// A filter and its options.
#[wasm_bindgen]
pub struct Convolution {
    conv: Typed,
    letters: Letters,
    windows: Windows,
}

#[wasm_bindgen]
impl Convolution {
    /// Takes its own copy of `filter` and `bias`, and plans for many runs if `reused`.
    #[wasm_bindgen(constructor)]
    pub fn new(filter: &Operand, bias: Option<Operand>, settings: &Settings, reused: bool) -> Thrown<Self> {
        let stored = filter.layout("filter")?;
        let leading = if settings.transpose() { "io" } else { "oi" };
        let axes = Letters::new(settings.filter_layout(), "filterLayout", leading, "filter", stored.shape())?;
        let letters = Letters::new(settings.layout(), "inputLayout", "nc", "filter", stored.shape())?;
        let windows = Windows::new(settings, &axes.logical(&stored)?.shape()[2..])?;
        let conv = match filter.code() {
            0 => Typed::Floats(typed(filter, &axes, bias.as_ref(), settings, reused)?),
            _ => Typed::Integers(typed(filter, &axes, bias.as_ref(), settings, reused)?),
        };
        Ok(Self { conv, letters, windows })
    }

    /// Plans for inputs that lie as `input` does, and gives the result's shape.
    pub fn prepare(&mut self, input: &Operand) -> Thrown<Vec<usize>> {
        let input = self.letters.logical(&input.layout("input")?)?;
        let (axes, order) = (self.windows.over(&input)?, Order::Axes(&self.letters.order));
        let result = match &mut self.conv {
            Typed::Floats(conv) => conv.prepare(&input, &axes, order)?,
            Typed::Integers(conv) => conv.prepare(&input, &axes, order)?,
        };
        Ok(result.shape().to_vec())
    }

    /// Writes the result for `input`, which lies as the one that was last prepared for.
    pub fn run(&mut self, input: &Operand) -> Thrown<()> {
        Ok(match &mut self.conv {
            Typed::Floats(conv) => transfer(input, None, |memory, scratch| conv.run(memory, scratch)),
            Typed::Integers(conv) => transfer(input, None, |memory, scratch| conv.run(memory, scratch)),
        }?)
    }
}

fn typed<T: Transferred>(
    filter: &Operand,
    axes: &Letters,
    bias: Option<&Operand>,
    settings: &Settings,
    reused: bool,
) -> Result<Conv<'static, T>> {
    let (mut weights, stored) = filter.fetch::<T>("filter")?;
    let (mut layout, groups) = (axes.logical(&stored)?, settings.groups());
    if settings.transpose() {
        layout = (2..layout.shape().len()).fold(layout, |layout, axis| layout.flipped(axis));
        (weights, layout) = swap_channels(weights, &layout, groups)?;
    }
    let bias = match bias.map(|bias| bias.fetch::<T>("bias")).transpose()? {
        Some((data, layout)) => {
            ensure!(
                layout.shape().len() == 1,
                Invalid,
                "the bias must have one axis, but is {}",
                Extents(layout.shape())
            );
            Some(View::new(&data, layout)?.to_tensor()?.into_data())
        }
        None => None,
    };
    let clamp = settings.ceiling().map(|ceiling| (T::default(), T::nearest(ceiling)));
    Conv::owning(weights, layout, &ConvOptions { groups, bias: bias.as_deref(), clamp }, reused)
}

/// Turns a transposed convolution's `[i, o / groups, spatial...]` into `[o, i / groups, spatial...]`.
fn swap_channels<T: Copy>(weights: Vec<T>, layout: &Layout, groups: usize) -> Result<(Vec<T>, Layout)> {
    let (shape, rank) = (layout.shape(), layout.shape().len());
    ensure!(shape[0] % groups == 0, Invalid, "{} input channels do not split into {groups} groups", shape[0]);
    let swapped = layout.permuted(&[1, 0, 2, 3, 4][..rank]);
    if groups == 1 {
        return Ok((weights, swapped));
    }
    let each = swapped.sliced(1, 0, shape[0] / groups, 1);
    let steps = layout.strides()[0] as i64 * (shape[0] / groups) as i64;
    let strides: Vec<i64> = [steps].into_iter().chain(each.strides().iter().map(|&stride| stride as i64)).collect();
    let grouped = Layout::strided(&[&[groups], each.shape()].concat(), &strides, each.offset() as i64)?;
    let weights = View::new(&weights, grouped)?.to_tensor()?.into_data();
    Ok((weights, Layout::contiguous(&[&[groups * shape[1]], &each.shape()[1..]].concat())?))
}

/// Pooling windows over one input.
#[wasm_bindgen]
pub struct Pooling(Pool);

#[wasm_bindgen]
impl Pooling {
    /// Without `windowDimensions`, one window covers the whole input.
    #[wasm_bindgen(constructor)]
    pub fn new(input: &Operand, settings: &Settings) -> Thrown<Self> {
        let stored = input.layout("input")?;
        let letters = Letters::new(settings.layout(), "layout", "nc", "input", stored.shape())?;
        let input = letters.logical(&stored)?;
        let axes = Windows::new(settings, &input.shape()[2..])?.over(&input)?;
        Ok(Self(Pool::new(&input, &axes, Order::Axes(&letters.order))?))
    }

    /// The result's shape.
    pub fn shape(&self) -> Vec<usize> {
        self.0.result().shape().to_vec()
    }

    /// Writes the result: for `kind` 0 the maximum, for 1 the average of the inputs, for 2 that with the padding too.
    pub fn run(&self, input: &Operand, kind: usize) -> Thrown<()> {
        let reduce =
            [Reduce::Max(Nan::Propagate), Reduce::Average(Divisor::Inputs), Reduce::Average(Divisor::Padded)][kind];
        // The maximum of padding alone is the least `i32`, which must become the least of a narrower type.
        let least = [None, None, Some(i8::MIN.into()), Some(0)][usize::from(input.code())];
        Ok(match input.code() {
            0 => transfer::<f32>(input, None, |memory, scratch| self.0.run(reduce, memory, scratch)),
            _ => transfer::<i32>(input, least, |memory, scratch| self.0.run(reduce, memory, scratch)),
        }?)
    }
}
