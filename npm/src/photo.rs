//! Filters photographs for the playground's worker. The package does not export this.

use stridelab_scene::photo::{self, Filter, Sweep};
use wasm_bindgen::{Clamped, prelude::*};

use crate::Thrown;
use crate::image::Rows;

/// A photograph, ready for any number of filters.
#[wasm_bindgen]
pub struct Photo(photo::Photo);

/// A filter's result.
#[wasm_bindgen]
pub struct Filtered {
    caption: String,
    result: photo::Filtered,
}

#[wasm_bindgen]
impl Photo {
    /// From RGBA.
    #[wasm_bindgen(constructor)]
    pub fn new(rgba: &Rows, width: usize, height: usize) -> Thrown<Photo> {
        Ok(Self(photo::Photo::new(rgba.pixels().data, width, height)?))
    }

    /// The result of the filter that `request` asks for.
    pub fn filter(&self, request: &str) -> Thrown<Filtered> {
        Ok(Filtered { caption: String::new(), result: Filter::requested(request)?.apply(&self.0)? })
    }

    /// A result for each value of a setting, until one no longer fits the photograph.
    pub fn sweep(&self, request: &str, setting: &str) -> Thrown<Vec<Filtered>> {
        let mut frames = Vec::new();
        for (caption, filter) in Filter::requested(request)?.sweep(Sweep::parse("the setting", setting)?) {
            match filter.apply(&self.0) {
                Ok(result) => frames.push(Filtered { caption, result }),
                Err(error) if frames.is_empty() => return Err(error.into()),
                Err(_) => break,
            }
        }
        Ok(frames)
    }
}

#[wasm_bindgen]
impl Filtered {
    /// What sets it apart in a sweep.
    pub fn caption(&self) -> String {
        self.caption.clone()
    }

    /// Pixels across.
    pub fn width(&self) -> usize {
        self.result.width
    }

    /// Its pixels. This frees it.
    pub fn into_rgba(self) -> Clamped<Vec<u8>> {
        Clamped(self.result.rgba)
    }
}
