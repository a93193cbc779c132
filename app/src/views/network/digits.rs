//! The digit reader: a pad to draw on, each feature map, and the top three guesses.

use leptos::html::{Canvas, Div};
use leptos::prelude::*;
use stridelab_core::Result;
use stridelab_core::scene::network::digits::{Reader, SOURCE, Stroke, rasterise, sample, tiles};
use stridelab_core::tensor::Tensor;
use wasm_bindgen::{Clamped, JsCast};
use web_sys::{CanvasRenderingContext2d, ImageData, PointerEvent};

use crate::browser::{fetch, place_within};
use crate::controls::Alert;
use crate::shared::{Shared, effect};
use crate::state::State;

/// A blue that stands out on the light card and on the dark one.
const INK: [u8; 3] = [52, 120, 246];

fn feature_maps((title, map): &(String, Tensor<f32>)) -> AnyView {
    let (channels, side) = (map.shape()[1], map.shape()[2]);
    let (width, strengths) = tiles(map, if channels > 8 { 6 } else { channels.min(4) });
    let pixel = |strength: &Option<f32>| [INK[0], INK[1], INK[2], strength.map_or(0, |it| (22.0 + 233.0 * it) as u8)];
    let (pixels, canvas) = (strengths.iter().flat_map(pixel).collect::<Vec<u8>>(), NodeRef::<Canvas>::new());
    effect(move || {
        let context = canvas.get().and_then(|canvas| canvas.get_context("2d").ok()?);
        if let (Some(context), Ok(image)) =
            (context, ImageData::new_with_u8_clamped_array(Clamped(&pixels), width as u32))
        {
            _ = context.unchecked_ref::<CanvasRenderingContext2d>().put_image_data(&image, 0.0, 0.0);
        }
    });
    view! {
        <figure>
            <canvas node_ref=canvas width=width height=strengths.len() / width aria-hidden="true" />
            <figcaption>{title.clone()} " " <span class="soft">{format!("{channels} × {side} × {side}")}</span></figcaption>
        </figure>
    }
    .into_any()
}

pub(super) fn card(state: State, is_model: bool) -> AnyView {
    let (reader, strokes) = (RwSignal::new(None::<Result<Reader>>), RwSignal::new(sample(3)));
    leptos::task::spawn_local(async move {
        reader.try_set(Some(fetch("digits/weights.bin").await.and_then(|bytes| Reader::new(&bytes))));
    });
    let verdict = Shared::new(move || reader.read().as_ref()?.as_ref().ok()?.read(rasterise(&strokes.read())).ok());

    // The sample is there to be drawn over, so the first stroke clears it.
    let (pad, digit, is_drawing) = (NodeRef::<Div>::new(), StoredValue::new((3, true)), StoredValue::new(false));
    let extend = move |event: &PointerEvent| {
        if !is_drawing.get_value() {
            return;
        }
        let point = <[f64; 2]>::from(place_within(event)).map(|share| share.clamp(0.0, 1.0) as f32 * 100.0).into();
        strokes.write().last_mut().into_iter().for_each(|stroke| stroke.push(point));
    };
    let begin = move |event: PointerEvent| {
        if std::mem::take(&mut digit.write_value().1) {
            strokes.write().clear();
        }
        _ = pad.get().map(|pad| pad.set_pointer_capture(event.pointer_id()));
        is_drawing.set_value(true);
        strokes.write().push(Vec::new());
        extend(&event);
    };
    let next_sample = move |_| {
        digit.update_value(|digit| *digit = (digit.0 + 1, true));
        strokes.set(sample(digit.get_value().0));
    };
    let path = move || {
        let line = |stroke: &Stroke| {
            let points = stroke
                .first()
                .into_iter()
                .chain(stroke)
                .map(|(x, y)| format!(" {} {}", (x * 10.0) as i32, (y * 10.0) as i32));
            format!("M{}", points.collect::<String>())
        };
        strokes.read().iter().filter(|stroke| !stroke.is_empty()).map(line).collect::<String>()
    };
    let guesses = move || {
        let guess = |&(digit, odds): &(usize, f32)| {
            let percent = (odds * 100.0).round() as i32;
            view! { <li><b>{digit}</b> " " <i style=format!("--share:{percent}%") /> {format!("{percent}%")}</li> }
        };
        let verdict = verdict.get();
        (*verdict)
            .as_ref()
            .filter(|_| !strokes.read().is_empty())
            .map(|it| it.guesses.iter().take(3).map(guess).collect_view())
    };
    let source =
        move || state.link(&[("source", SOURCE.trim_end()), ("shapes", "1x1x28x28"), ("layer", ""), ("cell", "")]);
    view! {
        <section class="card" aria-label="Digit reader">
            <div class="row">
                <h2 class="caption">"Digit reader"</h2>
                <span class="soft">"draw a digit; a network trained on MNIST reads it here, on stridelab’s kernels"</span>
                {(!is_model).then(|| view! { <a class="end" href=source>"Show its code"</a> })}
            </div>
            <Alert error=Signal::derive(move || reader.read().as_ref()?.as_ref().err().cloned()) />
            <div class="network-digits">
                <div>
                    <div
                        class="network-pad"
                        node_ref=pad
                        role="img"
                        aria-label="Drawing pad"
                        on:pointerdown=begin
                        on:pointermove=move |event| extend(&event)
                        on:lostpointercapture=move |_| is_drawing.set_value(false)
                    >
                        <svg viewBox="0 0 1000 1000"><path d=path /></svg>
                    </div>
                    <div class="row">
                        <button class="button" on:click=move |_| strokes.write().clear()>"Clear"</button>
                        <button class="button" on:click=next_sample>"Sample"</button>
                    </div>
                </div>
                <ol aria-label="Top three guesses" aria-live="polite">{guesses}</ol>
                <div class="network-maps">{move || (*verdict.get()).as_ref().map(|it| it.maps.iter().map(feature_maps).collect_view())}</div>
            </div>
        </section>
    }
    .into_any()
}
