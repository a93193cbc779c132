//! What the encoder holds and has written, after a step.

use leptos::prelude::*;
use stridelab_core::scene::memory::{Encoding, Section};

fn entry(class: &'static str, code: u16, contents: AnyView) -> AnyView {
    view! { <li class=class><b>{code.to_string()}</b>{contents}</li> }.into_any()
}

/// Every code so far, with its string.
pub fn dictionary(encoding: &Encoding, step: usize) -> AnyView {
    let now = encoding.trace.steps.get(step);
    let known = encoding.strings[..encoding.known(step)].iter().zip(0..).map(|(string, code)| {
        let class = match now {
            Some(now) if now.added == Some(code) => "fresh",
            Some(now) if now.matched == code => "matched",
            _ => "",
        };
        let pixel = |index: &u8| view! { <span class=format!("pixel colour-{index}")>{index.to_string()}</span> };
        let contents = match string.as_slice() {
            [] => if code == encoding.trace.clear_code { "clear" } else { "end" }.into_any(),
            pixels => pixels.iter().map(pixel).collect_view().into_any(),
        };
        entry(class, code, contents)
    });
    view! { <ul class="chips">{known.collect_view()}</ul> }.into_any()
}

/// The codes written so far, with their bits.
pub fn codes(encoding: &Encoding, step: usize) -> AnyView {
    let fresh = encoding.written(step);
    let written = &encoding.trace.codes[..fresh.end];
    let chips = written.iter().enumerate().map(|(at, code)| {
        let bits: String =
            (0..code.width).rev().map(|bit| if code.value >> bit & 1 == 1 { '1' } else { '0' }).collect();
        entry(if fresh.contains(&at) { "fresh" } else { "" }, code.value, bits.into_any())
    });
    let (bits, pixels) =
        (written.iter().map(|code| code.width).sum::<u32>(), encoding.matched(step).start.min(encoding.steps() - 1));
    let all = encoding.steps() - 1;
    view! {
        <ul class="chips">{chips.collect_view()}</ul>
        <p class="soft">{format!("{bits} bits so far, for {pixels} of {all} pixels. Codes widen as the dictionary grows, and fill bytes from the low bit.")}</p>
    }
    .into_any()
}

/// The file's bytes, section by section. Those that are still to come are left open.
pub fn dump(encoding: &Encoding, step: usize) -> AnyView {
    let fresh = encoding.bytes(encoding.written(step));
    let end = if step + 1 == encoding.steps() { encoding.file.len() } else { fresh.end };
    let byte = |at: usize| {
        let text = if at < end { format!("{:02x}", encoding.file[at]) } else { "··".to_owned() };
        view! { <span class:fresh=fresh.contains(&at)>{text}</span> }
    };
    let section =
        |Section { name, bytes }| view! { <dt>{name}</dt><dd class="mono">{bytes.map(byte).collect_view()}</dd> };
    view! { <dl class="dump">{encoding.sections().into_iter().map(section).collect_view()}</dl> }.into_any()
}
