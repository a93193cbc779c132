//! The two pictures with the window marked on them, and that window close up.

use leptos::prelude::*;
use stridelab_core::scene::photo::{Loupe, Raster, Tap, number};
use web_sys::PointerEvent;

use super::darkroom::{Darkroom, Frame};
use super::print::print;
use crate::browser::{arrow, place_within};
use crate::controls::{Alert, Segmented};
use crate::shared::Shared;
use crate::state::Binding;

/// The most taps each way that have room for their numbers.
const NUMBERED_TAPS: usize = 7;

#[derive(Clone, Copy)]
pub struct Lens {
    darkroom: Darkroom,
    /// How far down and across it is, as fractions of the picture.
    at: RwSignal<[f64; 2]>,
    channel: Binding,
    loupe: Shared<Option<Loupe>>,
}

fn reader(frame: &Frame) -> impl Fn(i64) -> [u8; 3] {
    |at| [0, 1, 2].map(|channel| frame.data.get_index(4 * at as u32 + channel))
}

/// A pixel's colour, under writing that can be read on it.
fn swatch([red, green, blue]: [u8; 3]) -> String {
    let light = 0.2126 * f32::from(red).powi(2) + 0.7152 * f32::from(green).powi(2) + 0.0722 * f32::from(blue).powi(2);
    format!("background:rgb({red} {green} {blue});color:{}", if light > 117.0 * 117.0 { "#000" } else { "#fff" })
}

impl Lens {
    pub fn new(darkroom: Darkroom) -> Self {
        let (at, channel) = (RwSignal::new([0.42, 0.36]), Binding::local("0"));
        let loupe = Shared::distinct(move || {
            let (input, print) = (darkroom.input.get()?, darkroom.output.get()?.ok()?);
            let size = |frame: &Frame| [frame.height.into(), frame.width.into()];
            let input = Raster { size: size(&input), pixel: &reader(&input) };
            let output = Raster { size: size(&print.frame), pixel: &reader(&print.frame) };
            print.filter.loupe(input, output, at.get(), channel.number()? as usize).ok()
        });
        Self { darkroom, at, channel, loupe }
    }

    /// The input for `side` 0, and the output for 1.
    pub fn figure(self, side: usize) -> AnyView {
        let Self { darkroom, at, loupe, .. } = self;
        let name = ["Input", "Output"][side];
        let size = Shared::distinct(move || darkroom.frame(side).map(|frame| (frame.width, frame.height)));
        let point = move |event: PointerEvent| {
            let (across, down) = place_within(&event);
            at.set([down, across]);
        };
        let press = move |event| {
            let (Some((across, down)), Some(loupe)) = (arrow(&event), &*loupe.get()) else { return };
            let (by, step) = (if event.shift_key() { 10 } else { 1 }, loupe.step);
            let moved = |axis: usize, way: i64| {
                let window = (at.get_untracked()[axis] / step[axis]).floor() + (by * way) as f64;
                ((window + 0.5) * step[axis]).clamp(0.0, 1.0 - step[axis] / 2.0)
            };
            at.set([moved(0, down), moved(1, across)]);
        };
        let mark = move || {
            let [top, left, height, width] = (*loupe.get()).as_ref()?.frames[side].map(|fraction| 100.0 * fraction);
            Some(format!("top:{top}%;left:{left}%;height:{height}%;width:{width}%"))
        };
        let time = move || {
            let milliseconds = darkroom.output.get()?.ok()?.milliseconds;
            Some(format!("filtered in {} ms", number(milliseconds as f32, if milliseconds < 1000.0 { 3 } else { 6 })))
        };
        view! {
            <figure>
                <figcaption>
                    <b class=["input", "output"][side]>{name}</b>
                    <span role="status" aria-label=format!("{name} size")>
                        {move || size.get().map(|(width, height)| format!("{width} × {height}"))}
                    </span>
                    {(side == 1).then(|| view! { <span class="end" role="timer" aria-label="Time taken">{time}</span> })}
                </figcaption>
                <div class="mount">
                    <div
                        class="print"
                        style=move || size.get().map(|(width, height)| format!("--ratio:{}", f64::from(width) / f64::from(height)))
                        hidden=move || size.get().is_none()
                        role="application"
                        aria-label=format!("{name}. Arrow keys move the loupe, and further with Shift.")
                        tabindex="0"
                        on:pointerdown=point
                        on:pointermove=point
                        on:keydown=press
                    >
                        {print(darkroom, side)}
                        <i style=mark hidden=move || loupe.get().is_none()></i>
                    </div>
                    {move || size.get().is_none().then(|| self.absence(side))}
                </div>
            </figure>
        }
        .into_any()
    }

    fn absence(self, side: usize) -> AnyView {
        let words = match (side, self.darkroom.output.get(), self.darkroom.input.read().is_some()) {
            (1, Some(Err(error)), _) => return view! { <Alert error=Some(error) /> }.into_any(),
            (_, Some(_), _) => "No picture.",
            (.., false) => "Loading…",
            _ if self.darkroom.picture.reading.get().is_err() => {
                "Nothing to run yet. The message under the code says why."
            }
            _ => "This code has no sliding window to run.",
        };
        view! { <p class="soft">{words}</p> }.into_any()
    }

    /// The card that shows the window close up.
    pub fn card(self) -> AnyView {
        let sentence = move || (*self.loupe.get()).as_ref().map(|loupe| loupe.sentence.clone());
        view! {
            <section class="card loupe" aria-label="Loupe">
                <div class="row">
                    <h2 class="caption">"Loupe"</h2>
                    <span class="soft">"point at either picture"</span>
                    <span class="end"><Segmented label="Channel" choices=&[("0", "Red"), ("1", "Green"), ("2", "Blue")] bind=self.channel /></span>
                </div>
                <div class="close-up" aria-hidden="true">
                    {move || (*self.loupe.get()).as_ref().map(|loupe| close_up(loupe, self.channel.number().unwrap_or(0) as usize))}
                </div>
                <p role="status" aria-label="Window under the loupe">{sentence}</p>
            </section>
        }
        .into_any()
    }
}

/// A cell's number and its colour.
type Look = (Option<f32>, Option<[u8; 3]>);

fn close_up(loupe: &Loupe, channel: usize) -> AnyView {
    let (columns, rows) = (loupe.columns, loupe.taps.len() / loupe.columns.max(1));
    let grid = |class: &'static str, sign: &'static str, read: fn(&Tap) -> Look| {
        let cell = |(value, pixel): Look| {
            let text = value.filter(|_| rows.max(columns) <= NUMBERED_TAPS).map(|value| number(value, 4));
            view! { <span style=pixel.map(swatch)>{text}</span> }
        };
        let cells = loupe.taps.iter().map(read).map(cell).collect_view();
        view! { <div class=class style=format!("--columns:{columns};--rows:{rows}")>{cells}</div>{sign} }
    };
    let is_weighted = loupe.taps.iter().any(|tap| tap.weight.is_some());
    view! {
        {(rows > 0).then(|| grid("under", if is_weighted { "×" } else { "→" }, |tap| (tap.value, tap.pixel)))}
        {is_weighted.then(|| grid("taps", "→", |tap| (tap.weight, None)))}
        <span class="result" style=swatch(loupe.result)>{loupe.result[channel].to_string()}</span>
    }
    .into_any()
}
