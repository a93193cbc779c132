//! A tensor and a view of it, above the flat buffer that they share.

use leptos::prelude::*;
use stridelab_core::scene::memory::{Masks, Part, Strided};
use stridelab_core::tensor::Layout;
use stridelab_core::{Error, Result};

use super::examples::{EXAMPLES, Examples};
use super::grid::grid;
use crate::controls::{Alert, Card, Check, CodeBox, Segmented, TextField, note};
use crate::shared::Shared;
use crate::state::{Binding, State};

/// The most cells of `y` whose sums are written out at once.
const FORMULAS: usize = 2;

#[derive(Clone, Copy)]
pub struct Tensors {
    pub state: State,
    pub shape: Binding,
    pub expression: Binding,
    pub gradient: Binding,
    storage: Binding,
    layout: Shared<Result<Layout>>,
    /// `None` while the shape is wrong.
    strided: Shared<Option<Result<Strided>>>,
    /// The cell that the pointer or the arrow keys were last on.
    pub pointed: RwSignal<(Part, usize)>,
    /// Where its element is in the buffer.
    pub offset: Shared<Option<usize>>,
}

impl Tensors {
    pub fn new(state: State) -> Self {
        let (shape, expression) = (state.key("tensor", EXAMPLES[0].1), state.key("slice", EXAMPLES[0].2));
        let (storage, gradient) = (state.key("storage", "nchw"), state.key("gradient", "false"));
        let layout = Shared::new(move || Strided::parse_shape(&shape.get()));
        let strided = Shared::new(move || {
            Some(Strided::new(*(*layout.get()).as_ref().ok()?, storage.is("nhwc"), &expression.get()))
        });
        let pointed = RwSignal::new((Part::View, 4));
        let offset = Shared::distinct(move || {
            let (part, at) = pointed.get();
            let cells = (*strided.get()).as_ref()?.as_ref().ok()?.cells(part);
            cells.get(at).or(cells.last()).map(|cell| cell.offset)
        });
        Self { state, shape, expression, gradient, storage, layout, strided, pointed, offset }
    }

    /// What `draw` makes of the tensor, while there is one.
    fn with(self, draw: fn(Self, &Strided) -> AnyView) -> impl IntoView {
        move || (*self.strided.get()).as_ref()?.as_ref().ok().map(|strided| draw(self, strided))
    }

    pub fn controls(self) -> AnyView {
        let shape_error = Signal::derive(move || (*self.layout.get()).clone().err());
        let error = Signal::derive(move || (*self.strided.get()).clone()?.err());
        let is_flat = move || (*self.layout.get()).as_ref().is_ok_and(|layout| layout.shape().len() < 3);
        view! {
            <Examples tensors=self />
            <h2 class="caption">"Tensor"</h2>
            <TextField label="Shape of x" bind=self.shape />
            <Alert error=shape_error />
            <div class="row" hidden=is_flat>
                "Stored as"
                <Segmented label="Stored as" choices=&[("nchw", "NCHW"), ("nhwc", "NHWC")] bind=self.storage />
            </div>
            <h2 class="caption">"View"</h2>
            <CodeBox label="View of x" bind=self.expression error />
            <p class="soft">"Any subscript, and T, permute, transpose, flip, unsqueeze, expand or unfold."</p>
            <Check label="Show the gradient" bind=self.gradient />
        }
        .into_any()
    }

    pub fn cards(self) -> AnyView {
        let is_drawn = move || matches!(*self.strided.get(), Some(Ok(_)));
        view! {
            <section class="card wide" aria-label="Tensor and buffer">
                {self.with(Self::picture)}
                <p class="absence" hidden=is_drawn>"Nothing to draw yet. The message among the controls says why."</p>
            </section>
            <Card title="Where an element is">
                <div class="sums" role="status" aria-label="Offset">{self.with(Self::formulas)}</div>
                {self.with(|_, strided| view! { <p class="note">{note(strided.remark())}</p> }.into_any())}
            </Card>
            <Card title="The subscript as TensorFlow’s five masks">
                {self.with(|_, strided| strided.masks.as_ref().map_or_else(no_masks, masks))}
            </Card>
        }
        .into_any()
    }

    fn picture(self, strided: &Strided) -> AnyView {
        let (gradient, channels_last) = (self.gradient.is("true"), self.storage.is("nhwc"));
        let figure = |part: Part, name: &'static str, about: String| {
            view! { <figure><figcaption><b>{name}</b>" "{about}</figcaption>{grid(self, strided, part, name)}</figure> }
        };
        let [own, other] = if channels_last { ["NHWC", "NCHW"] } else { ["NCHW", "NHWC"] };
        let [x, y] = if gradient { ["Gradient of x", "Gradient of y"] } else { ["Tensor x", "View y"] };
        let key = if gradient {
            "Each cell of y is given 1, 2, 3… and hands it back to the element that it came from."
        } else {
            "Each number is a place in the buffer. Dashed cells are those that y leaves out."
        };
        let stored = if strided.has_channels() { format!("in {own} order") } else { "in row-major order".to_owned() };
        let contrast = format!("the same x in {other} order: {}", strided.describe(Part::Other));
        view! {
            <div class="pair">
                {figure(Part::Tensor, x, strided.describe(Part::Tensor))}
                {figure(Part::View, y, strided.describe(Part::View))}
            </div>
            {figure(Part::Buffer, "Buffer", stored)}
            {strided.has_channels().then(|| figure(Part::Other, "For contrast", contrast))}
            <p class="soft">{key}</p>
        }
        .into_any()
    }

    fn formulas(self, strided: &Strided) -> AnyView {
        let (Some(offset), (part, at)) = (*self.offset.get(), self.pointed.get()) else { return ().into_any() };
        let readers = strided.formulas(Part::View, offset, (part == Part::View).then_some(at));
        let rest = match readers.len() {
            0 => "No cell of y is there.".to_owned(),
            count if count > FORMULAS => format!("{count} cells of y are there in all."),
            _ => String::new(),
        };
        let line =
            |(name, sum): (String, String)| view! { <p><b>{name}</b><span class="soft">" is at "</span>{sum}</p> };
        let own = strided.formulas(Part::Tensor, offset, None);
        view! {
            <p class="soft">"offset + each index × its stride"</p>
            {own.into_iter().chain(readers.into_iter().take(FORMULAS)).map(line).collect_view()}
            <p class="soft">{rest}</p>
        }
        .into_any()
    }
}

/// The picture and its sums alone, for another view to show, and what is wrong with the view of `x`.
pub fn figure(state: State) -> (AnyView, Signal<Option<Error>>) {
    let tensors = Tensors::new(state);
    tensors.pointed.set((Part::View, 0));
    let figure = view! {
        <div class="memory">
            <div class="card wide">
                {tensors.with(Tensors::picture)}
                <div class="sums" role="status" aria-label="Offset">{tensors.with(Tensors::formulas)}</div>
            </div>
        </div>
    };
    (figure.into_any(), Signal::derive(move || (*tensors.strided.get()).clone()?.err()))
}

fn no_masks() -> AnyView {
    view! { <p class="soft">"End the view with a subscript, such as "<code>"[::-2, None, ..., 1]"</code>", to see its five masks."</p> }.into_any()
}

fn masks(Masks { items, lists, masks }: &Masks) -> AnyView {
    let row = |name: String, cells: Vec<(String, bool)>| {
        let cell = |(text, is_set): (String, bool)| view! { <td class:set=is_set>{text}</td> };
        view! { <tr><th scope="row">{name}</th>{cells.into_iter().map(cell).collect_view()}</tr> }
    };
    let lists = lists.iter().map(|(name, list)| {
        row((*name).into(), list.iter().map(|it| (it.map_or("·".into(), |it| it.to_string()), false)).collect())
    });
    let masks = masks.iter().map(|(name, mask)| {
        let bit = |at| mask >> at & 1;
        row(format!("{name} = {mask}"), (0..items.len()).map(|at| (bit(at).to_string(), bit(at) == 1)).collect())
    });
    let heads = items.iter().map(|item| view! { <th scope="col">{item.clone()}</th> });
    view! {
        <table class="masks mono">
            <thead><tr><th scope="col">"tf.strided_slice"</th>{heads.collect_view()}</tr></thead>
            <tbody>{lists.chain(masks).collect_view()}</tbody>
        </table>
    }
    .into_any()
}
