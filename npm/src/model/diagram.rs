//! Pictures. Options arrive as text, keys and values in turn, from `npm/js/diagram.ts`.

use js_sys::{Function, JsString};
use stridelab_base::{Result, ensure, error};
use stridelab_model::program::Extent;
use stridelab_scene::Theme;
use stridelab_scene::export::{self, Diagram};
use wasm_bindgen::prelude::*;

use super::operands::{self, Operand};
use super::reading;
use crate::Thrown;

/// The least and the most room, in CSS pixels, along either side.
const ROOM: (f64, f64) = (1.0, 100_000.0);

fn set(diagram: &mut Diagram, key: &str, value: &str) -> Result<()> {
    let number = || value.parse::<f64>().map_err(|_| error!(Invalid, "{key} must be a number, not {value}"));
    match key {
        "theme" => diagram.theme = Theme::parse(key, value)?,
        "width" => diagram.width = Some(number()? as u32),
        "step" => diagram.step = number()? as i64,
        "delayMs" => diagram.delay_ms = Some(number()?),
        "roomWidth" | "roomHeight" => {
            let (room, (least, most)) = (number()?, ROOM);
            ensure!((least..=most).contains(&room), Invalid, "room must be from {least} to {most} pixels, not {room}");
            let options = &mut diagram.options;
            *(if key == "roomWidth" { &mut options.width } else { &mut options.height }) = room as f32;
            diagram.keeps_room = true;
        }
        _ => diagram.options.set(key, value)?,
    }
    Ok(())
}

fn draw<T>(
    source: &JsString,
    shapes: &[f64],
    options: &[String],
    given: Option<&[Operand]>,
    job: impl FnOnce(&str, &[Vec<Extent>], &Diagram) -> Result<T>,
) -> Thrown<T> {
    let mut diagram = Diagram { operands: given.map(operands::arrays).transpose()?, ..Diagram::default() };
    for [key, value] in options.as_chunks().0 {
        set(&mut diagram, key, value)?;
    }
    reading(source, |source| job(source, &operands::shapes(shapes), &diagram))
}

/// One step, as SVG.
#[wasm_bindgen(js_name = drawSvg)]
pub fn draw_svg(
    source: &JsString,
    shapes: &[f64],
    options: Vec<String>,
    given: Option<Vec<Operand>>,
) -> Thrown<String> {
    draw(source, shapes, &options, given.as_deref(), export::draw_svg)
}

/// One step, as PNG.
#[wasm_bindgen(js_name = drawPng)]
pub fn draw_png(
    source: &JsString,
    shapes: &[f64],
    options: Vec<String>,
    given: Option<Vec<Operand>>,
) -> Thrown<Vec<u8>> {
    draw(source, shapes, &options, given.as_deref(), export::draw_png)
}

/// Every step, as a GIF. What `progress` throws is dropped.
#[wasm_bindgen]
pub fn animate(
    source: &JsString,
    shapes: &[f64],
    options: Vec<String>,
    given: Option<Vec<Operand>>,
    progress: &Function,
) -> Thrown<Vec<u8>> {
    let mut report = |done: usize, total: usize| drop(progress.call2(&JsValue::UNDEFINED, &done.into(), &total.into()));
    draw(source, shapes, &options, given.as_deref(), |source, shapes, diagram| {
        export::animate(source, shapes, diagram, &mut report)
    })
}
