//! The Compare view: two sources on the same data, the cells that differ, why, and the code that would match.

mod outcome;
mod patch;

use leptos::prelude::*;
use stridelab_core::Result;
use stridelab_core::model::compare::{Comparison, PAIRS};

use crate::controls::{Card, Choice, CodeBox, CopyButton, Select, TextField, note};
use crate::on_demand::with_readers;
use crate::reading::{Reading, grouped, spaced};
use crate::shared::Shared;
use crate::state::{Binding, Change, State};
use outcome::{Outcome, default_port, read_other};

/// The address's keys for each side's source and shapes.
const KEYS: [(&str, &str); 2] = [("source", "shapes"), ("right", "rightShapes")];

/// What each side's card, source, shapes, output shape and table are called.
const NAMES: [[&str; 5]; 2] = [
    ["Left", "Code", "Shapes", "Output shape", "Left output"],
    ["Right", "Other source", "Other input", "Other output", "Right output"],
];

/// One of the two sources.
#[derive(Clone, Copy)]
struct Side {
    index: usize,
    source: Binding,
    shapes: Binding,
    reading: Shared<Result<Reading>>,
}

/// Makes the view.
pub fn draw(state: State) -> AnyView {
    let left = Side { index: 0, source: state.source, shapes: state.shapes, reading: Reading::follow(state) };
    // Until the user writes the right side, it follows the left.
    let source = Binding::new(
        move || match state.address().get(KEYS[1].0) {
            Some(text) => text.to_owned(),
            None => (*left.reading.get()).as_ref().ok().and_then(default_port).unwrap_or_default(),
        },
        move |text, change| state.update(change, &|address| address.set(KEYS[1].0, &text)),
    );
    let shapes = state.key(KEYS[1].1, "");
    let reading = Shared::new(with_readers(move || {
        read_other((*left.reading.get()).as_ref().ok(), &source.get(), &shapes.get())
    }));
    let right = Side { index: 1, source, shapes, reading };
    let outcome = Shared::new(move || {
        let readings = [left.reading.get(), right.reading.get()];
        Some(Outcome::of((*readings[0]).as_ref().ok()?, (*readings[1]).as_ref().ok()?))
    });
    view! {
        <div class="sheet compare">
            <section class="card compare-top" aria-label="Pair">
                {examples(state, [left, right])}
                {verdict(outcome)}
            </section>
            {side(left, outcome)}
            {side(right, outcome)}
            {move || match &*outcome.get() {
                Some(Ok(outcome)) => explanation(state, &outcome.comparison),
                _ => ().into_any(),
            }}
        </div>
    }
    .into_any()
}

fn examples(state: State, sides: [Side; 2]) -> AnyView {
    let chosen = move || {
        let shown = |pair: &&stridelab_core::model::compare::Pair| {
            sides.iter().zip(pair.sides).all(|(side, texts)| side.source.is(texts.0) && side.shapes.is(texts.1))
        };
        PAIRS.iter().find(shown).map_or("", |pair| pair.title).to_owned()
    };
    let choose = move |title: String, change| {
        let Some(pair) = PAIRS.iter().find(|pair| pair.title == title) else { return };
        state.update(change, &|address| {
            address.remove("layer");
            for (keys, texts) in KEYS.into_iter().zip(pair.sides) {
                address.set(keys.0, texts.0);
                address.set(keys.1, texts.1);
            }
        });
    };
    let choices: Vec<Choice> =
        PAIRS.iter().map(|it| Choice { group: it.group, ..Choice::new(it.title, it.title) }).collect();
    view! { <Select label="Examples" choices bind=Binding::new(chosen, choose) /> }.into_any()
}

fn verdict(outcome: Shared<Option<Result<Outcome>>>) -> AnyView {
    let line = move || {
        let (class, heading, detail) = match &*outcome.get() {
            None => ("", "Nothing to compare yet", "Both sides have to be read first.".to_owned()),
            Some(Err(error)) => ("", "Not compared", error.message().to_owned()),
            Some(Ok(Outcome { comparison, counts, .. })) => match (comparison.same, *counts) {
                (true, Some((_, all))) => {
                    ("same", "The same numbers", format!("All {} outputs agree.", grouped(all as f64)))
                }
                (true, None) => ("same", "The same numbers", "Their windows are the same.".to_owned()),
                (false, Some((count @ 1.., all))) => (
                    "different",
                    "Different numbers",
                    format!("{} of {} outputs differ.", grouped(count as f64), grouped(all as f64)),
                ),
                (false, _) => ("different", "Different results", String::new()),
            },
        };
        view! {
            <b class=class>{heading}</b>
            " "
            <span class="soft">{detail}</span>
        }
    };
    view! { <p class="compare-verdict" role="status" aria-label="Verdict">{line}</p> }.into_any()
}

fn side(side: Side, outcome: Shared<Option<Result<Outcome>>>) -> AnyView {
    let [title, code, shapes, output, table] = NAMES[side.index];
    let read = move |say: fn(&Reading) -> String| move || (*side.reading.get()).as_ref().map(say).unwrap_or_default();
    let error = Signal::derive(move || (*side.reading.get()).as_ref().err().cloned());
    let used = Signal::derive(read(|it| stridelab_core::scene::address::write_shapes(&it.shapes)));
    let cells = move || match &*outcome.get() {
        Some(Ok(Outcome { excerpt: Ok(excerpt), .. })) => patch::table(table, excerpt, side.index),
        Some(Ok(Outcome { excerpt: Err(reason), .. })) => view! { <p class="soft">{*reason}</p> }.into_any(),
        _ => ().into_any(),
    };
    view! {
        <section class="card compare-side" aria-label=title>
            <div class="compare-source">
                <div class="row">
                    <h2 class="caption">{title}</h2>
                    <span class="soft end">{read(|it| format!("read as {}", it.program.framework.title()))}</span>
                </div>
                <CodeBox label=code bind=side.source error />
            </div>
            <div class="row">
                <span class="soft" aria-hidden="true">"Shapes"</span>
                <TextField label=shapes bind=side.shapes placeholder=used />
                <span class="soft end" aria-hidden="true">"Output"</span>
                <span class="compare-shape mono" role="status" aria-label=output>
                    {read(|it| spaced(it.output_shape.as_deref()))}
                </span>
            </div>
            <div class="compare-cells">{cells}</div>
        </section>
    }
    .into_any()
}

/// The causes, and the code that would match.
fn explanation(state: State, comparison: &Comparison) -> AnyView {
    if comparison.same {
        return ().into_any();
    }
    let causes =
        comparison.differences.iter().map(|it| view! { <p class="note">{note(&it.message)}</p> }).collect_view();
    let matching = comparison.matching.clone().map(|code| {
        let (copied, used) = (code.clone(), code.clone());
        let adopt = move |_| {
            state.update(Change::Step, &|address| {
                address.set(KEYS[1].0, &used);
                address.remove(KEYS[1].1);
            });
        };
        view! {
            <Card title="The code that matches the left">
                <pre class="listing mono" tabindex="0">{code}</pre>
                <div class="row">
                    <button class="button primary" on:click=adopt>"Use it on the right"</button>
                    <CopyButton text=move |()| copied.clone() />
                </div>
            </Card>
        }
    });
    view! {
        <Card title="Why they differ">{causes}</Card>
        {matching}
    }
    .into_any()
}
