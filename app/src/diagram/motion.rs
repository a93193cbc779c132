//! Time: the steps of the animation, and the window's slide from one to the next.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use leptos::prelude::*;
use stridelab_core::scene::Drawing;
use web_sys::Element;

use super::Picture;
use super::clock::Timer;
use crate::browser::prefers_stillness;
use crate::shared::{Shared, effect};

/// The longest slide. A quick animation slides for half of each step.
const SLIDE_MS: f64 = 220.0;

/// Takes the next step whenever the picture has been moving for one step's time.
pub fn advance(picture: Picture) {
    let timer = Timer::new(move || {
        let next = untrack(|| picture.with(|scene| scene.next_in_tour(picture.moment().step)));
        picture.adjust(&|it| it.step = next.unwrap_or_default());
    });
    let wait = Shared::distinct(move || {
        picture.with(|scene| (picture.playback().step, scene.delay_ms() as i32)).filter(|_| picture.is_moving())
    });
    effect(move || match *wait.get() {
        Some((_, delay)) => timer.after(delay),
        None => timer.stop(),
    });
}

/// A slide under way, or the last one.
struct Path {
    from: Drawing,
    to: Drawing,
    start: f64,
    duration: f64,
}

impl Path {
    fn progress(&self) -> f32 {
        if self.duration > 0.0 {
            ((js_sys::Date::now() - self.start) / self.duration).clamp(0.0, 1.0) as f32
        } else {
            1.0
        }
    }

    fn drawing(&self, progress: f32) -> Drawing {
        if progress < 1.0 { self.from.towards(&self.to, progress) } else { self.to.clone() }
    }
}

struct Slider {
    group: Element,
    path: RefCell<Option<Path>>,
    timer: Timer,
}

impl Slider {
    fn draw(&self) {
        let Some(path) = &*self.path.borrow() else { return };
        let progress = path.progress();
        self.group.set_inner_html(&path.drawing(progress).markup());
        if progress < 1.0 { self.timer.next_frame() } else { self.timer.stop() }
    }
}

/// Keeps the window in `group`. It slides from step to step, and jumps to a hovered cell or into a new scene.
pub fn slide(picture: Picture, group: Element) {
    let slider = Rc::new_cyclic(|slider: &Weak<Slider>| {
        let slider = slider.clone();
        let timer = Timer::new(move || _ = slider.upgrade().map(|slider| slider.draw()));
        Slider { group, path: RefCell::new(None), timer }
    });
    let mut last_step = 0;
    effect(move || {
        let moment = picture.moment();
        let Some((to, delay)) = picture.with(|scene| (scene.slider(&moment), scene.delay_ms() as f64)) else { return };
        let has_stepped = std::mem::replace(&mut last_step, moment.step) != moment.step;
        let from = slider.path.take().map_or_else(|| to.clone(), |path| path.drawing(path.progress()));
        let duration = if has_stepped && !prefers_stillness() { SLIDE_MS.min(delay / 2.0) } else { 0.0 };
        slider.path.replace(Some(Path { from, to, start: js_sys::Date::now(), duration }));
        slider.draw();
    });
}
