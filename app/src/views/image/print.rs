//! Puts pixels on the page.

use leptos::html::Canvas;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageData};

use super::darkroom::{Darkroom, Frame};
use crate::shared::effect;

/// Pictures up to this wide are enlarged, so their pixels are drawn as squares.
const BLOCKY_WIDTH: u32 = 400;

impl Darkroom {
    /// The input for `side` 0, and the output for 1.
    pub fn frame(self, side: usize) -> Option<Frame> {
        if side == 0 { self.input.get() } else { Some(self.output.read().as_ref()?.as_ref().ok()?.frame.clone()) }
    }
}

fn paint(canvas: &HtmlCanvasElement, Frame { data, width, height }: &Frame) -> Option<()> {
    if (canvas.width(), canvas.height()) != (*width, *height) {
        canvas.set_width(*width);
        canvas.set_height(*height);
    }
    let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
    context.put_image_data(&ImageData::new_with_js_u8_clamped_array(data, *width).ok()?, 0.0, 0.0).ok()
}

/// One side's canvas. It is hidden while there is nothing current to show.
pub fn print(darkroom: Darkroom, side: usize) -> AnyView {
    let canvas = NodeRef::<Canvas>::new();
    effect(move || _ = canvas.get().zip(darkroom.frame(side)).map(|(canvas, frame)| paint(&canvas, &frame)));
    view! {
        <canvas
            node_ref=canvas
            role="img"
            aria-label=["The photograph", "The photograph, filtered"][side]
            class:blocky=move || darkroom.frame(side).is_some_and(|frame| frame.width <= BLOCKY_WIDTH)
            hidden=move || darkroom.frame(side).is_none()
        ></canvas>
    }
    .into_any()
}
