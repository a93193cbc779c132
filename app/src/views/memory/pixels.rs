//! A crop of a small image, and its rows going one stride apart into the LZW encoder.

use std::time::Duration;

use leptos::prelude::*;
use stridelab_core::scene::memory::{Crop, Encoding, HEIGHT, PALETTE, WIDTH, image};
use web_sys::{Element, PointerEvent};

use super::stream;
use crate::browser::{arrow, place_within, prefers_stillness};
use crate::controls::{Card, Stepper, Transport};
use crate::shared::{Shared, effect};
use crate::state::{Binding, Change, State};

const STEP: Duration = Duration::from_millis(900);

#[derive(Clone, Copy)]
pub struct Pixels {
    /// Left, top, width and height.
    crop: Binding,
    pub encoding: Shared<Option<Encoding>>,
    step: RwSignal<usize>,
}

fn numbers(crop: Crop) -> [i64; 4] {
    [crop.left, crop.top, crop.width, crop.height].map(|number| number as i64)
}

impl Pixels {
    pub fn new(state: State) -> Self {
        let crop = state.key("crop", "7,2,8,6");
        let encoding = Shared::new(move || {
            let text = crop.get();
            let mut given = text.split(',').map(|number| number.parse().ok());
            Encoding::of(Crop::clamped([0, 0, 99, 99].map(|whole| given.next().flatten().unwrap_or(whole)))).ok()
        });
        Self { crop, encoding, step: RwSignal::new(0) }
    }

    /// What `read` finds in the encoding at the current step.
    pub fn with<T: Default>(self, read: impl FnOnce(&Encoding, usize) -> T) -> T {
        (*self.encoding.get()).as_ref().map(|it| read(it, self.step.get().min(it.steps() - 1))).unwrap_or_default()
    }

    fn numbers(self) -> [i64; 4] {
        (*self.encoding.get()).as_ref().map(|it| numbers(it.crop)).unwrap_or_default()
    }

    fn set(self, crop: Crop, change: Change) {
        self.crop.change(&numbers(crop).map(|number| number.to_string()).join(","), change);
        self.step.set(0);
    }

    pub fn controls(self) -> AnyView {
        let stepper = |(at, label): (usize, &'static str)| {
            let write = move |text: String, change| {
                let mut numbers = self.numbers();
                numbers[at] = text.parse().unwrap_or_default();
                self.set(Crop::clamped(numbers), change);
            };
            let bind = Binding::new(move || self.numbers()[at].to_string(), write);
            let (min, extent) = (at as i64 / 2, [WIDTH, HEIGHT][at % 2] as i64);
            view! { <div><span>{label}</span><Stepper label bind min max=extent - 1 + min /></div> }
        };
        let address = move || {
            let bytes = (*self.encoding.get())
                .iter()
                .flat_map(|it| &it.file)
                .map(|byte| format!("%{byte:02x}"))
                .collect::<String>();
            format!("data:image/gif,{bytes}")
        };
        view! {
            <h2 class="caption">"Crop"</h2>
            <div class="crop">{["Left", "Top", "Width", "Height"].into_iter().enumerate().map(stepper).collect_view()}</div>
            <p class="soft">
                "Or drag across the image. A crop copies nothing: the encoder is told where its first row starts, and \
                 how far it is from one row to the next."
            </p>
            <h2 class="caption">"The file, decoded"</h2>
            <img class="result" alt="The crop, decoded from the GIF" src=address width=move || (14 * self.numbers()[2]).to_string() />
            <a class="button" download="crop.gif" href=address>"Save GIF"</a>
        }
        .into_any()
    }

    pub fn cards(self) -> AnyView {
        let colours = PALETTE.iter().enumerate().map(|(at, [r, g, b])| format!("--colour-{at}:rgb({r} {g} {b});"));
        let view = move || {
            let [_, _, width, height] = self.numbers();
            let offset = self.with(|it, _| it.crop.offset(0));
            format!("{height} rows of {width} bytes, from offset {offset}, with a stride of {WIDTH}")
        };
        let playing = RwSignal::new(!prefers_stillness());
        let spoken = move || if playing.get() { "off" } else { "polite" };
        view! {
            <section class="card wide" aria-label="Image and encoder" style=String::from_iter(colours)>
                <div class="pair encoder">
                    <figure><figcaption><b>"Image"</b>{format!(" {WIDTH} × {HEIGHT} palette indices")}</figcaption>{self.image()}</figure>
                    <figure>
                        <figcaption><b>"Dictionary"</b>" each code, and the pixels that it stands for"</figcaption>
                        {move || self.with(|it, step| Some(stream::dictionary(it, step)))}
                    </figure>
                </div>
                <figure>
                    <figcaption><b>"Buffer"</b>" "{view}</figcaption>
                    <div class="bytes" aria-hidden="true">{self.cells(false)}</div>
                </figure>
                <p class="told" role="status" aria-label="What this step does" aria-live=spoken>{move || self.with(Encoding::sentence)}</p>
                {self.player(playing)}
            </section>
            <Card title="Codes written">{move || self.with(|it, step| Some(stream::codes(it, step)))}</Card>
            <Card title="The GIF, in hex">{move || self.with(|it, step| Some(stream::dump(it, step)))}</Card>
        }
        .into_any()
    }

    fn cells(self, numbered: bool) -> AnyView {
        let cell = |(offset, index): (usize, u8)| {
            let class = move || {
                let role = self.with(|it, step| match it.crop.place(offset) {
                    None => "outside",
                    Some(at) if at == step => "now",
                    Some(at) if it.matched(step).contains(&at) => "matched",
                    Some(_) => "",
                });
                format!("pixel colour-{index} {role}")
            };
            view! { <span class=class>{numbered.then(|| index.to_string())}</span> }
        };
        image().into_iter().enumerate().map(cell).collect_view().into_any()
    }

    fn image(self) -> AnyView {
        let anchor = RwSignal::new(None);
        let pixel = |event: &PointerEvent| {
            let (across, down) = place_within(event);
            ((across * WIDTH as f64) as i64, (down * HEIGHT as f64) as i64)
        };
        let start = move |event: PointerEvent| {
            _ = event_target::<Element>(&event).set_pointer_capture(event.pointer_id());
            anchor.set(Some(pixel(&event)));
        };
        let drag = move |event: PointerEvent| {
            // A click alone leaves the crop as it is.
            if let Some(anchor) = anchor.get_untracked().filter(|&anchor| anchor != pixel(&event)) {
                self.set(Crop::between(anchor, pixel(&event)), Change::Nudge);
            }
        };
        let press = move |event| {
            let (Some((across, down)), mut numbers) = (arrow(&event), self.numbers()) else { return };
            let at = if event.shift_key() { 2 } else { 0 };
            (numbers[at], numbers[at + 1]) = (numbers[at] + across, numbers[at + 1] + down);
            self.set(Crop::clamped(numbers), Change::Nudge);
        };
        let frame = move || {
            let [left, top, width, height] = self.numbers();
            format!("grid-area:{} / {} / span {height} / span {width}", top + 1, left + 1)
        };
        view! {
            <div
                class="image"
                style=format!("--columns:{WIDTH}")
                role="application"
                aria-label="Image. Arrow keys move the crop, and resize it with Shift."
                tabindex="0"
                on:pointerdown=start
                on:pointermove=drag
                on:lostpointercapture=move |_| anchor.set(None)
                on:keydown=press
            >
                {self.cells(true)}
                <div class="frame" style=frame></div>
            </div>
        }
        .into_any()
    }

    fn player(self, playing: RwSignal<bool>) -> AnyView {
        let place = move || self.with(|it, step| (step as i64, it.steps() as i64));
        effect(move || {
            let (step, steps) = place();
            let advance = move || self.step.set(((step + 1) % steps.max(1)) as usize);
            if let Some(Ok(timeout)) = playing.get().then(|| set_timeout_with_handle(advance, STEP)) {
                on_cleanup(move || timeout.clear());
            }
        });
        let label = move || match place() {
            (step, steps) if step + 1 == steps => "the end".to_owned(),
            (step, steps) => format!("pixel {} of {}", step + 1, steps - 1),
        };
        let go = move |step: i64| {
            playing.set(false);
            self.step.set(step as usize);
        };
        let toggle = move |()| playing.update(|playing| *playing = !*playing);
        view! { <Transport place=Signal::derive(place) label=Signal::derive(label) playing go toggle /> }.into_any()
    }
}
