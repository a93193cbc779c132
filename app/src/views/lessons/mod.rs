//! The Lessons view: a short course, fetched when it is first opened.

mod figure;
mod quiz;

use std::sync::OnceLock;

use leptos::html::H2;
use leptos::prelude::*;
use stridelab_core::Result;
use stridelab_core::scene::lessons::{self, Block, Lesson, Phrase};

use crate::browser::fetch;
use crate::controls::Alert;
use crate::shared::effect;
use crate::state::State;

static COURSE: OnceLock<Vec<Lesson>> = OnceLock::new();

async fn load() -> Result<&'static [Lesson]> {
    if let Some(course) = COURSE.get() {
        return Ok(course);
    }
    let course = lessons::read(&String::from_utf8_lossy(&fetch("lessons/course.txt").await?))?;
    Ok(COURSE.get_or_init(|| course))
}

/// Makes the view.
pub fn draw(state: State) -> AnyView {
    let course = RwSignal::new(None::<Result<&'static [Lesson]>>);
    leptos::task::spawn_local(async move { _ = course.try_set(Some(load().await)) });
    let contents = move || match course.get() {
        None => view! { <p class="soft">"Loading the lessons…"</p> }.into_any(),
        Some(Err(error)) => view! { <Alert error=Signal::derive(move || Some(error.clone())) /> }.into_any(),
        Some(Ok(course)) => untrack(|| opened(state, course)),
    };
    view! { <div class="lessons">{contents}</div> }.into_any()
}

/// A lesson's address holds nothing else, so that it is fit to hand out.
fn address(lesson: &Lesson) -> String {
    format!("#tab=lessons&lesson={}", lesson.id)
}

fn opened(state: State, course: &'static [Lesson]) -> AnyView {
    let id = state.key("lesson", "");
    let chosen = Memo::new(move |_| course.iter().position(|lesson| id.is(&lesson.id)).unwrap_or(0));
    let entry = move |(index, lesson): (usize, &'static Lesson)| {
        let current = move || (chosen.get() == index).then_some("page");
        view! { <li><a href=address(lesson) aria-current=current>{lesson.title.as_str()}</a></li> }
    };
    let is_first = StoredValue::new(true);
    let shown = move || {
        let index = chosen.get();
        untrack(|| article(state, course, index, !std::mem::take(&mut *is_first.write_value())))
    };
    view! {
        <nav aria-label="Course"><ol>{course.iter().enumerate().map(entry).collect_view()}</ol></nav>
        {shown}
    }
    .into_any()
}

/// One lesson. If it `follows` another, the reader is taken to its heading.
fn article(state: State, course: &'static [Lesson], index: usize, follows: bool) -> AnyView {
    let (lesson, heading) = (&course[index], NodeRef::<H2>::new());
    effect(move || {
        if let Some(heading) = heading.get().filter(|_| follows) {
            window().scroll_to_with_x_and_y(0.0, 0.0);
            _ = heading.focus();
        }
    });
    let block = |block: &'static Block| match block {
        Block::Paragraph(phrases) => {
            view! { <p>{phrases.iter().map(|it| phrase(state, it)).collect_view()}</p> }.into_any()
        }
        Block::Formula(formula) => view! { <p class="lesson-formula">"output = "{formula.as_str()}</p> }.into_any(),
        Block::Diagram => figure::examples(state, &lesson.examples),
    };
    let neighbour = |index: usize, class: &'static str, word: &str| {
        course.get(index).map(|it| view! { <a class=class href=address(it)>{format!("{word}: {}", it.title)}</a> })
    };
    view! {
        <article>
            <p class="caption">{format!("Lesson {} of {}", index + 1, course.len())}</p>
            <h2 tabindex="-1" node_ref=heading>{lesson.title.as_str()}</h2>
            {lesson.blocks.iter().map(block).collect_view()}
            {quiz::ask(&lesson.question)}
            <div class="row">
                {neighbour(index.wrapping_sub(1), "button", "Back")}
                {neighbour(index + 1, "button end", "Next")}
            </div>
        </article>
    }
    .into_any()
}

fn phrase(state: State, phrase: &'static Phrase) -> AnyView {
    match phrase {
        Phrase::Words(words) | Phrase::Claim(words, ..) => words.as_str().into_any(),
        Phrase::Code(code) => view! { <code>{code.as_str()}</code> }.into_any(),
        Phrase::Term(term) => view! { <dfn>{term.as_str()}</dfn> }.into_any(),
        Phrase::Link(words, keys) => {
            let target = move || state.link(&keys.pairs().collect::<Vec<_>>());
            view! { <a href=target>{words.as_str()}</a> }.into_any()
        }
    }
}
