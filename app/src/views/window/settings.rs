//! The controls for a layer's settings.

use leptos::prelude::*;
use stridelab_core::model::edit::{Change, Number, Operation, PaddingRule, Settings};
use stridelab_core::model::program::Fill;

use super::editor::Editor;
use crate::controls::{Check, Choice, Segmented, Select, Stepper, choices};
use crate::shared::Shared;
use crate::state::Binding;

const AXES: [&str; 3] = ["depth", "height", "width"];
const RANKS: &[(&str, &str)] = &[("1", "1-D"), ("2", "2-D"), ("3", "3-D")];
const RULES: &[(&str, &str)] = &[("0", "valid"), ("1", "same"), ("2", "custom")];
const RULE_VALUES: [PaddingRule; 3] = [PaddingRule::Valid, PaddingRule::Same, PaddingRule::Custom];
const FILLS: &[(&str, &str)] =
    &[("0", "zeros"), ("1", "reflect"), ("2", "symmetric"), ("3", "replicate"), ("4", "circular")];
const FILL_VALUES: [Fill; 5] = [Fill::Constant, Fill::Reflect, Fill::Symmetric, Fill::Edge, Fill::Wrap];

/// Each number with its label, its name for screen readers, and the class that colours it as in the picture.
type Row = (Number, &'static str, &'static str, &'static str);

const SIZES: &[Row] = &[
    (Number::Input, "Input", "Input", "input"),
    (Number::Output, "Output", "Output", "output"),
    (Number::Kernel, "Kernel", "Kernel", "kernel"),
    (Number::Stride, "Stride", "Stride", "stride"),
    (Number::Dilation, "Dilation", "Dilation", "dilation"),
];
const PADDINGS: &[Row] = &[
    (Number::Before, "Before", "Padding before", "padding"),
    (Number::After, "After", "Padding after", "padding"),
    (Number::OutputPadding, "Output", "Output padding", "stride"),
];

/// What decides which controls there are. They are made again only when it changes, so they keep the keyboard's focus.
#[derive(Clone, Copy, PartialEq)]
struct Form {
    operation: Operation,
    rank: usize,
    first: bool,
    windows_only: bool,
}

fn number(editor: Editor, read: fn(&Settings) -> i64, ask: fn(i64) -> Option<Change>) -> Binding {
    editor.bind(move |settings| read(settings).to_string(), move |text| ask(text.parse().ok()?))
}

fn flag(editor: Editor, label: &'static str, read: fn(&Settings) -> bool, ask: fn(bool) -> Change) -> AnyView {
    let bind = editor.bind(move |settings| read(settings).to_string(), move |text| Some(ask(text == "true")));
    view! { <Check label bind /> }.into_any()
}

/// The place of `value` in `values`, which is what a menu of them holds.
fn place<T: PartialEq>(values: &[T], value: T) -> i64 {
    values.iter().position(|other| *other == value).map_or(-1, |place| place as i64)
}

fn line(label: &'static str, class: &'static str, is_fixed: bool, controls: Vec<AnyView>) -> AnyView {
    let title = is_fixed.then_some("The layers before this one set it");
    view! { <fieldset class="line" disabled=is_fixed title=title><span class=class>{label}</span>{controls}</fieldset> }
        .into_any()
}

fn heading(title: &'static str, columns: &[&'static str]) -> AnyView {
    let columns = columns.iter().map(|name| view! { <span>{*name}</span> }).collect_view();
    view! { <div class="line caption" aria-hidden="true"><span>{title}</span>{columns}</div> }.into_any()
}

fn axis_lines(editor: Editor, form: Form, rows: &[Row]) -> Vec<AnyView> {
    let row = |&(number, label, name, class): &Row| {
        let stepper = |(axis, along): (usize, &&str)| {
            let bind = editor.bind(
                move |settings| settings.axes.get(axis).map(|axis| axis[number].to_string()).unwrap_or_default(),
                move |text| Some(Change::Number(number, Some(axis), text.parse().ok()?)),
            );
            view! { <Stepper label=format!("{name} {along}") bind min=number.least() /> }.into_any()
        };
        let steppers = axis_names(form).iter().enumerate().map(stepper).collect();
        line(label, class, number == Number::Input && !form.first, steppers)
    };
    let is_shown = |row: &&Row| form.operation.has(row.0) && !(form.windows_only && row.0 == Number::Input);
    rows.iter().filter(is_shown).map(row).collect()
}

fn axis_names(form: Form) -> &'static [&'static str] {
    &AXES[AXES.len().saturating_sub(form.rank)..]
}

fn padding(editor: Editor, form: Form) -> Vec<AnyView> {
    let rule = number(
        editor,
        |it| place(&RULE_VALUES, it.padding),
        |at| RULE_VALUES.get(at as usize).copied().map(Change::Padding),
    );
    let rule = view! { <Segmented label="Padding" choices=RULES bind=rule /> }.into_any();
    let mut lines = vec![line("Padding", "caption", false, vec![rule])];
    lines.extend(axis_lines(editor, form, PADDINGS));
    if form.operation == Operation::Convolution {
        let bind = number(
            editor,
            |it| place(&FILL_VALUES, it.fill),
            |at| FILL_VALUES.get(at as usize).copied().map(Change::Fill),
        );
        let fill = view! { <Select label="Padding holds" choices=choices(FILLS) bind /> }.into_any();
        lines.push(line("Holds", "", false, vec![fill]));
    }
    if form.operation.rounds() {
        lines.push(flag(editor, "Ceil mode: keep a partial window", |it| it.ceil_mode, Change::CeilMode));
    }
    if form.operation == Operation::AveragePool {
        lines.push(flag(editor, "Count padding in the divisor", |it| it.count_padding, Change::CountPadding));
    }
    lines
}

fn channels(editor: Editor, form: Form) -> Vec<AnyView> {
    let stepper = |label: &str, is_fixed: bool, read, ask| {
        view! { <fieldset disabled=is_fixed><Stepper label bind=number(editor, read, ask) /></fieldset> }.into_any()
    };
    let mut steppers =
        vec![stepper("Channels in", !form.first, |it| it.channels_in, |it| Some(Change::ChannelsIn(it)))];
    if !form.operation.has_filter() {
        return vec![line("Channels", "", false, steppers)];
    }
    steppers.push(stepper("Channels out", false, |it| it.channels_out, |it| Some(Change::ChannelsOut(it))));
    let groups = stepper("Groups", false, |it| it.groups, |it| Some(Change::Groups(it)));
    vec![
        heading("Channels", &["in", "out"]),
        line("Count", "", false, steppers),
        line("Groups", "", false, vec![groups]),
    ]
}

fn lines(editor: Editor, form: Form) -> AnyView {
    let mut lines = vec![heading("Size", axis_names(form))];
    lines.extend(axis_lines(editor, form, SIZES));
    if form.operation.slides() {
        lines.extend(padding(editor, form));
    }
    if !form.windows_only {
        lines.extend(channels(editor, form));
    }
    lines.into_any()
}

/// Every control that rewrites the code. They are disabled while they stand for no layer.
#[component]
pub fn LayerSettings(
    editor: Editor,
    /// Leaves out the input's size and the channels, for a view that has its own.
    #[prop(optional)]
    windows_only: bool,
) -> impl IntoView {
    let form = Shared::distinct(move || {
        editor.shown.read().as_ref().map(|it| Form {
            operation: it.operation,
            rank: it.axes.len(),
            first: it.first,
            windows_only,
        })
    });
    let operations = Operation::ALL.iter().enumerate().map(|(at, it)| Choice::new(&at.to_string(), it.title()));
    let operation = number(
        editor,
        |it| place(&Operation::ALL, it.operation),
        |at| Operation::ALL.get(at as usize).copied().map(Change::Operation),
    );
    let rank = number(editor, |it| it.axes.len() as i64, |rank| Some(Change::Rank(rank as usize)));
    view! {
        <fieldset
            class="settings"
            aria-label="Layer settings"
            data-rank=move || form.get().map(|form| form.rank.to_string())
            disabled=move || editor.current.get().is_none()
        >
            <Select label="Operation" choices={operations.collect::<Vec<_>>()} bind=operation />
            <fieldset hidden=windows_only disabled=move || form.get().is_some_and(|form| !form.first)>
                <Segmented label="Spatial axes" choices=RANKS bind=rank />
            </fieldset>
            {move || form.get().map(|form| untrack(|| lines(editor, form)))}
        </fieldset>
    }
}
