//! Frames from the camera, for as long as it is on.

use js_sys::Promise;
use leptos::prelude::*;
use leptos::task::spawn_local;
use stridelab_core::error;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{HtmlVideoElement, MediaStream, MediaStreamConstraints, MediaStreamTrack};

use super::darkroom::Darkroom;
use crate::browser::{object, property};

/// Turns the camera off when it is dropped.
struct Stream(MediaStream);

impl Drop for Stream {
    fn drop(&mut self) {
        self.0.get_tracks().iter().for_each(|track| track.unchecked_into::<MediaStreamTrack>().stop());
    }
}

#[derive(Clone, Copy)]
pub struct Camera {
    darkroom: Darkroom,
    /// Odd while it is on. A run ends when this moves on, or when the view goes.
    turn: RwSignal<u32>,
}

impl Camera {
    pub fn new(darkroom: Darkroom) -> Self {
        Self { darkroom, turn: RwSignal::new(0) }
    }

    pub fn is_on(self) -> bool {
        self.turn.get() % 2 == 1
    }

    /// Its last frame stays as the user's picture.
    pub fn stop(self) {
        self.turn.try_update(|turn| *turn += *turn % 2);
    }

    pub fn start(self) {
        let turn = self.turn.get_untracked() | 1;
        self.turn.set(turn);
        spawn_local(async move {
            let is_wanted = || self.turn.try_get_untracked() == Some(turn);
            let Some(cause) = self.run(&is_wanted).await.err().filter(|_| is_wanted()) else { return };
            let reason = match property(&cause, "name").as_string().as_deref() {
                Some("NotAllowedError") => "the camera was refused; allow it in the browser’s site settings",
                Some("NotFoundError") => "no camera was found",
                _ => "the camera could not be used; it needs https, and no other program may be holding it",
            };
            self.darkroom.mishap.set(Some(error!(Unsupported, "{reason}")));
            self.stop();
        });
    }

    async fn run(self, is_wanted: &dyn Fn() -> bool) -> Result<(), JsValue> {
        if !window().is_secure_context() {
            return Err(JsValue::UNDEFINED);
        }
        let wish = MediaStreamConstraints::new();
        wish.set_video(&object(&[("width", 1280.into()), ("height", 720.into())]));
        let asked = window().navigator().media_devices()?.get_user_media_with_constraints(&wish)?;
        let stream = Stream(JsFuture::from(asked).await?.unchecked_into());
        let video: HtmlVideoElement = document().create_element("video")?.unchecked_into();
        video.set_muted(true);
        video.set_attribute("playsinline", "")?;
        video.set_src_object(Some(&stream.0));
        JsFuture::from(video.play()?).await?;
        loop {
            let frame = JsFuture::from(window().create_image_bitmap_with_html_video_element(&video)?).await?;
            if !is_wanted() {
                return Ok(());
            }
            if !stream.0.active() {
                return Err(JsValue::UNDEFINED);
            }
            self.darkroom.show(frame);
            let pause = &mut |done, _| _ = window().set_timeout_with_callback_and_timeout_and_arguments_0(&done, 25);
            JsFuture::from(Promise::new(pause)).await?;
        }
    }
}
