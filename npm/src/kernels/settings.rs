//! What the kernels' options mean. They follow WebNN's.

use stridelab_base::tensor::{Extents, Layout};
use stridelab_base::window::{Axis, Padding, Rounding, Window};
use stridelab_base::{Result, ensure};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Options whose types are checked: `Settings` in `npm/js/kernel-options.ts`.
    #[wasm_bindgen(typescript_type = "object")]
    pub type Settings;

    #[wasm_bindgen(method, getter)]
    fn strides(this: &Settings) -> Option<Vec<i32>>;
    #[wasm_bindgen(method, getter)]
    fn dilations(this: &Settings) -> Option<Vec<i32>>;
    #[wasm_bindgen(method, getter)]
    fn padding(this: &Settings) -> Option<Vec<i32>>;
    #[wasm_bindgen(method, getter, js_name = paddingRule)]
    fn padding_rule(this: &Settings) -> u8;
    #[wasm_bindgen(method, getter, js_name = outputPadding)]
    fn output_padding(this: &Settings) -> Option<Vec<i32>>;
    #[wasm_bindgen(method, getter, js_name = windowDimensions)]
    fn window_dimensions(this: &Settings) -> Option<Vec<i32>>;
    #[wasm_bindgen(method, getter)]
    fn ceil(this: &Settings) -> bool;
    #[wasm_bindgen(method, getter)]
    pub fn transpose(this: &Settings) -> bool;
    #[wasm_bindgen(method, getter)]
    pub fn groups(this: &Settings) -> usize;
    #[wasm_bindgen(method, getter)]
    pub fn layout(this: &Settings) -> Option<String>;
    #[wasm_bindgen(method, getter, js_name = filterLayout)]
    pub fn filter_layout(this: &Settings) -> Option<String>;
    /// The greatest result, if results are clamped from 0 up.
    #[wasm_bindgen(method, getter)]
    pub fn ceiling(this: &Settings) -> Option<f64>;
}

/// The axes of a tensor, as its layout's letters name them.
pub struct Letters {
    /// For each axis as it is stored, its place in logical order.
    pub order: Vec<usize>,
}

impl Letters {
    /// Reads the option `name` for `operand`, which has `shape`. `leading` are the two letters before the spatial ones.
    pub fn new(given: Option<String>, name: &str, leading: &str, operand: &str, shape: &[usize]) -> Result<Self> {
        let (rank, shape) = (shape.len(), Extents(shape));
        ensure!((3..=5).contains(&rank), Invalid, "the {operand} must have 3, 4 or 5 axes, but is {shape}");
        let logical = [leading, &"dhw"[5 - rank..]].concat();
        let given = given.unwrap_or_else(|| logical.clone());
        let place = |letter| logical.bytes().position(|known| known == letter);
        let complete = given.len() == rank && logical.bytes().all(|letter| given.as_bytes().contains(&letter));
        ensure!(
            complete,
            Invalid,
            "{name} \"{given}\" is not an order of the letters {logical}, as a {shape} {operand} needs"
        );
        Ok(Self { order: given.bytes().filter_map(place).collect() })
    }

    /// `stored`, with its axes in logical order.
    pub fn logical(&self, stored: &Layout) -> Result<Layout> {
        let (rank, shape) = (self.order.len(), Extents(stored.shape()));
        ensure!(
            stored.shape().len() == rank,
            Invalid,
            "the input must have {rank} axes, as the filter has, but is {shape}"
        );
        let mut inverse = [0; 5];
        self.order.iter().enumerate().for_each(|(stored, &logical)| inverse[logical] = stored);
        Ok(stored.permuted(&inverse[..rank]))
    }
}

/// A window for each spatial axis, before the input's extents are known.
pub struct Windows {
    /// Each with its output padding.
    windows: Vec<(Window, i64)>,
    transposed: bool,
}

impl Windows {
    /// The windows of `settings`, which have `taps` unless the settings give their own.
    pub fn new(settings: &Settings, taps: &[usize]) -> Result<Self> {
        let rank = taps.len();
        let list = |given: Option<Vec<i32>>, name: &str, each: usize, default: i32| {
            let (values, needed) = (given.unwrap_or_else(|| vec![default; each * rank]), each * rank);
            let count = values.len();
            ensure!(count == needed, Invalid, "{name} has {count} numbers, but {rank} spatial axes need {needed}");
            Ok(values)
        };
        let (strides, dilations) =
            (list(settings.strides(), "strides", 1, 1)?, list(settings.dilations(), "dilations", 1, 1)?);
        let (sides, extras) =
            (list(settings.padding(), "padding", 2, 0)?, list(settings.output_padding(), "outputPadding", 1, 0)?);
        let sizes =
            settings.window_dimensions().map(|sizes| list(Some(sizes), "windowDimensions", 1, 0)).transpose()?;
        let mut windows = Vec::new();
        for axis in 0..rank {
            let explicit = Padding::Explicit(sides[2 * axis].into(), sides[2 * axis + 1].into());
            let window = Window {
                stride: strides[axis].into(),
                dilation: dilations[axis].into(),
                padding: [explicit, Padding::SameUpper, Padding::SameLower][usize::from(settings.padding_rule())],
                rounding: if settings.ceil() { Rounding::Ceil } else { Rounding::Floor },
                ..Window::new(sizes.as_ref().map_or(taps[axis] as i64, |sizes| sizes[axis].into()))
            };
            window.check()?;
            let (extra, Window { stride, dilation, .. }) = (i64::from(extras[axis]), window);
            let small = extra < stride.max(dilation);
            ensure!(
                small,
                Invalid,
                "an outputPadding of {extra} must be less than the stride ({stride}) or the dilation ({dilation})"
            );
            windows.push((window, extra));
        }
        Ok(Self { windows, transposed: settings.transpose() })
    }

    /// Slides them over the spatial axes of `input`, which is in logical order.
    pub fn over(&self, input: &Layout) -> Result<Vec<Axis>> {
        let axis = |(&(window, extra), &extent): (&(Window, i64), &usize)| {
            let extent = extent as i64;
            if !self.transposed {
                return window.fit(extent);
            }
            // "Same" gives a stride of outputs for each input, and extends the end if the stamps fall short of that.
            let (stamped, same) = (window.stamped(extent), !matches!(window.padding, Padding::Explicit(..)));
            let total = stamped + extra - extent * window.stride;
            let (before, after) = window.padding.share(total.max(0));
            let after = after + if same { total.min(0) } else { 0 };
            let fits = extent > 0 && before + after < stamped + extra;
            ensure!(
                fits,
                Invalid,
                "padding of {before} and {after} leaves nothing of the {stamped} cells that {extent} inputs make"
            );
            window.transposed((before, after - extra)).fit(extent)
        };
        self.windows.iter().zip(&input.shape()[2..]).map(axis).collect()
    }
}
