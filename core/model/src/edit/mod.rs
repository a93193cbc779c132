//! Controls rewrite the code, and code moves the controls.
//!
//! A change is tried in the lightest way first: patch the arguments that differ, then rewrite the layer and the recipe
//! round it, then write a lone layer afresh. Each try is read back, and stands only if it has the new settings.

mod carry;
mod change;
mod draft;
mod place;
mod settings;
mod text;
mod unit;

pub use settings::{AxisSettings, Change, Number, Operation, PaddingRule, Settings};

use stridelab_base::{Result, error};

use crate::program::{Argument, Dims, Extent, Framework, Node, Op, Origin, Program, Role, Unpool, Whole};
use crate::read_partly;
use crate::slide::Graph;
use crate::translate::write::{Syntax, Writer};
use draft::{BIAS, Draft, INPUT, SECOND};
use unit::Unit;

type Shape = Vec<Extent>;

/// A source after a change.
#[derive(Clone, Debug, PartialEq)]
pub struct Edited {
    /// The new text.
    pub source: String,
    /// The shapes that go with it.
    pub shapes: Vec<Vec<Extent>>,
    /// The layer's index in the new text.
    pub layer: usize,
    /// What to tell the user, where the framework cannot say the new value or another setting gave way.
    pub remark: Option<String>,
}

impl Edited {
    /// Adds to the remark the arguments that the new call has no place for.
    fn without(mut self, lost: &[&Argument]) -> Self {
        if !lost.is_empty() {
            let names = lost.iter().map(|it| it.parameter).collect::<Vec<_>>().join(", ");
            let earlier = self.remark.map(|it| it + " ").unwrap_or_default();
            self.remark = Some(format!("{earlier}The new call leaves out {names}."));
        }
        self
    }
}

/// The settings of `layer`, if it has windows and its input's extents are known.
pub fn settings(program: &Program, layer: usize) -> Option<Settings> {
    Some(Unit::find(&Graph::new(program), layer)?.settings)
}

/// Rewrites `layer` of `source`. After an error, whose message says why, the old text stands.
pub fn apply(source: &str, shapes: &[Vec<Extent>], layer: usize, change: Change) -> Result<Edited> {
    let (mut program, failure) = read_partly(source, shapes);
    let (framework, mut text) = (program.framework, source.to_owned());
    let syntax = Writer::of(framework).syntax;
    let (loose, whole) = (text::has_loose_types(source, &program, syntax), failure.is_none());
    if syntax.states_types() && whole {
        // Without their extents, the types hold through any change. They are written out again at the end.
        text = text::retyped(source, &program, syntax, &|_| false);
        let shapes: Vec<Shape> =
            program.operands.iter().filter_map(|it| Some(program.shape(it.value)?.to_vec())).collect();
        program = read_partly(&text, &shapes).0;
    }
    let unit = Unit::find(&Graph::new(&program), layer);
    let unit =
        unit.ok_or_else(|| failure.unwrap_or_else(|| error!(Unsupported, "this layer has no windows to set")))?;
    let mut wanted = unit.settings.changed(change)?;
    // A new average has its framework's own divisor.
    wanted.count_padding |= change == Change::Operation(Operation::AveragePool) && framework == Framework::PyTorch;
    let edit = Edit { text: &text, program: &program, syntax, unit, wanted, change, loose };
    let elsewhere =
        [framework, Framework::PyTorch, Framework::TensorFlow, Framework::Jax, Framework::Onnx, Framework::StableHlo];
    let lone = whole && edit.is_lone();
    edit.in_place().or_else(|| elsewhere.into_iter().filter(|_| lone).find_map(|it| edit.afresh(it))).ok_or_else(|| {
        let asked = match change {
            Change::Operation(operation) if edit.activates() => operation.title().to_lowercase(),
            _ => edit.subject(),
        };
        let keeping = if edit.activates() { " and keep its activation" } else { "" };
        error!(Unsupported, "this {} code cannot be changed to {asked}{keeping}", framework.title())
    })
}

/// The port of a lone layer that people write by eye, from PyTorch to Keras or from anything else to PyTorch: "same"
/// for half a kernel of padding and the reverse, and the other framework's defaults. It need not give the same numbers.
pub fn hasty_port(program: &Program) -> Option<String> {
    let Unit { folded, mut settings, .. } =
        Unit::find(&Graph::new(program), 0).filter(|_| program.layers.len() == 1)?;
    let to_keras = program.framework == Framework::PyTorch;
    if settings.padding != PaddingRule::Valid {
        settings.padding = if to_keras { PaddingRule::Same } else { PaddingRule::Custom };
        for axis in &mut settings.axes {
            let half = (axis[Number::Kernel] - 1) * axis[Number::Dilation] / 2;
            (axis[Number::Before], axis[Number::After]) = (half, half);
        }
    }
    (settings.ceil_mode, settings.count_padding) = (false, !to_keras && settings.operation == Operation::AveragePool);
    let target = if to_keras { Framework::Keras } else { Framework::PyTorch };
    Some(Draft::new(&settings, &folded.slide, target, true, folded.bias.is_some())?.listing(["x", "w", "b"]).text())
}

/// The activation that is fused into the layer of `unit`.
fn activation<'a>(program: &'a Program, unit: &Unit) -> Vec<&'a Op> {
    let node = unit.folded.node;
    let later = &program.nodes[node..program.layers[program.nodes[node].layer].nodes.end];
    later.iter().map(|node| &node.op).filter(|op| matches!(op, Op::Unary(_) | Op::Softmax { .. })).collect()
}

/// A change that is being made.
struct Edit<'a> {
    text: &'a str,
    program: &'a Program,
    syntax: Syntax,
    unit: Unit,
    wanted: Settings,
    change: Change,
    /// Whether the text leaves its results' extents open.
    loose: bool,
}

impl Edit<'_> {
    /// Whether the text holds nothing but this layer.
    fn is_lone(&self) -> bool {
        let own = |layer: usize| {
            self.unit.nodes().chain(self.unit.folded.adds_bias).any(|node| self.program.nodes[node].layer == layer)
        };
        let aside = |node: &Node| {
            let made = node.outputs[0];
            self.program.uniform(made).is_some()
                || Some(self.program.before(made, Op::rearranges)) == self.unit.folded.bias
        };
        self.program.nodes.iter().all(|node| own(node.layer) || aside(node))
    }

    fn written(&self) -> &crate::program::Call {
        &self.program.layers[self.program.nodes[self.unit.folded.node].layer].call
    }

    /// Whether the layer has an argument that fuses an activation into it.
    fn activates(&self) -> bool {
        self.written().arguments.iter().any(|it| carry::ACTIVATIONS.contains(&it.parameter))
            && !activation(self.program, &self.unit).is_empty()
    }

    /// Whether the layer has an argument that puts its channels first.
    fn asks_channels_first(&self) -> bool {
        let slide = &self.unit.folded.slide;
        self.written().arguments.iter().any(|it| it.parameter == carry::LAYOUT)
            && slide.form.input == Dims::channels_first(slide.rank())
    }

    /// Whether the layer adds a bias that is not just zeros.
    fn is_biased(&self) -> bool {
        self.unit.folded.bias.is_some_and(|bias| self.program.uniform(bias) != Some(0.0))
    }

    /// The user's keywords that no control sets.
    fn others(&self, new: &Draft) -> Vec<&Argument> {
        let old = self.draft(&self.unit.settings, self.program.framework, self.is_layer());
        carry::others(self.written(), &old.iter().chain([new]).collect::<Vec<_>>())
    }

    /// Whether the layer holds its weights.
    fn is_layer(&self) -> bool {
        let layer = &self.program.layers[self.program.nodes[self.unit.folded.node].layer];
        matches!(self.program.framework, Framework::PyTorch | Framework::Keras)
            && layer.name.starts_with(char::is_uppercase)
    }

    fn draft(&self, settings: &Settings, framework: Framework, layers: bool) -> Option<Draft> {
        let folded = &self.unit.folded;
        let given = folded.bias.is_some_and(|it| !matches!(self.program.origin(it), Origin::Constant(_)))
            && folded.adds_bias.is_none();
        let bias = settings.operation.has_filter() && if folded.filter.is_some() { given } else { layers };
        Draft::new(settings, &folded.slide, framework, layers, bias)
    }

    fn in_place(&self) -> Option<Edited> {
        let (framework, layers) = (self.program.framework, self.is_layer());
        let written = self.written();
        let new = self.draft(&self.wanted, framework, layers)?;
        let family = |draft: &Draft| draft.call().callee.replace(['1', '2', '3'], "");
        let family =
            |draft: &Draft| if self.syntax.states_types() { draft.call().callee.clone() } else { family(draft) };
        let old = self.draft(&self.unit.settings, framework, layers).filter(|old| family(old) == family(&new));
        let patch = |old: &crate::translate::write::Call| text::patch(self.text, written, old, new.call(), self.syntax);
        let patched = old.as_ref().filter(|old| old.recipe() == new.recipe()).and_then(|old| patch(old.call()));
        if let Some(edited) = patched.and_then(|it| self.settle(text::spliced(self.text, it), &new, true)) {
            return Some(edited);
        }
        let rewritten = |own: Option<Vec<text::Splice>>, carried: &[&Argument]| {
            let (kept, mut draft) = (own.is_some(), self.draft(&self.wanted, framework, layers)?);
            draft.carry(self.text, carried);
            if self.asks_channels_first() {
                draft.pad_channels_first();
            }
            let text = if self.syntax.states_types() {
                place::in_graph(self.text, self.program, &self.unit, &draft)
            } else {
                place::in_script(self.text, self.program, &self.unit, &mut draft, own)
            };
            self.settle(text?, &new, kept)
        };
        let others = self.others(&new);
        // Against a call with no arguments, every setting is written.
        let scripted = old.iter().filter(|_| !self.syntax.states_types());
        let tries = scripted.flat_map(|old| [patch(old.call()), patch(&Default::default())]).filter(Option::is_some);
        if let Some(edited) = tries.chain([None]).find_map(|own| rewritten(own, &others)) {
            return Some(edited);
        }
        // The new call does not take them all: a pool has no initialisers.
        let needed = |it: &&Argument| match it.parameter {
            carry::LAYOUT => self.asks_channels_first(),
            name => carry::ACTIVATIONS.contains(&name) && self.activates(),
        };
        let (mut carried, rest): (Vec<_>, Vec<_>) = others.into_iter().partition(needed);
        let (mut edited, mut lost) = (rewritten(None, &carried)?, Vec::new());
        for argument in rest {
            carried.push(argument);
            match rewritten(None, &carried) {
                Some(fuller) => edited = fuller,
                None => lost.extend(carried.pop()),
            }
        }
        Some(edited.without(&lost))
    }

    /// The new shapes of the layer's operands. Where the user's call is `kept`, so are its layouts.
    fn operand_shapes(&self, draft: &Draft, kept: bool) -> [Option<Shape>; 3] {
        let (old, new) = (&self.unit.folded.slide, self.wanted.slide(Some(&self.unit.folded.slide)));
        let mut shapes = [INPUT, SECOND, BIAS].map(|operand| draft.shape(operand));
        if old.rank() == new.rank() && (kept || old.form.input.rank() != old.rank() + 2) {
            let mut shape = self.program.shape(self.unit.folded.input).unwrap_or_default().to_vec();
            let roles =
                old.form.input.spatial.iter().zip(&new.extents).chain(old.form.input.channel.iter().zip([&new.inputs]));
            roles.for_each(|(&axis, &extent)| shape[axis] = extent);
            shapes[INPUT] = Some(shape);
        }
        if self.asks_channels_first() {
            shapes[INPUT] = Some(Dims::channels_first(new.rank()).shape(new.batch, new.inputs, &new.extents));
        }
        if kept && self.wanted.operation.has_filter() && old.rank() == new.rank() {
            let Settings { channels_in, channels_out, groups, .. } = self.wanted;
            let channels = if old.form.whole == Whole::Inputs {
                (channels_out / groups, channels_in)
            } else {
                (channels_out, channels_in / groups)
            };
            let taps: Shape = new.windows().iter().map(|window| Some(window.taps)).collect();
            shapes[SECOND] = Some(old.form.filter.shape(Some(channels.0), Some(channels.1), &taps));
        }
        if self.unit.folded.adds_bias.is_some() {
            shapes[BIAS] = Some(vec![new.outputs]);
        }
        shapes
    }

    /// Gives `text` its shapes, stated or not, and reads it back.
    fn settle(&self, mut text: String, draft: &Draft, kept: bool) -> Option<Edited> {
        let (folded, mut fresh) = (&self.unit.folded, self.operand_shapes(draft, kept).map(Some));
        let values = [Some(folded.input), folded.filter.or(self.unit.gradient), folded.bias];
        let end = self.program.layers[self.program.nodes[folded.node].layer].call.span.end;
        let (mut shapes, mut place) = (Vec::new(), 0);
        for operand in self.program.operands.iter().filter(|operand| operand.role == Role::Named) {
            let old = self.program.shape(operand.value)?;
            let role = values.iter().position(|&value| value == Some(operand.value));
            let Some(new) = role.and_then(|role| fresh[role].take()).unwrap_or_else(|| Some(old.to_vec())) else {
                continue;
            };
            if !operand.stated {
                shapes.push(new);
            } else if new != old {
                text = text::restated(&text, operand.span.text(self.text), old, &new)?;
            }
            place = if operand.span.start < end { shapes.len() } else { place };
        }
        if let (Some(Some(shape)), None, false) = (fresh[SECOND].take(), values[SECOND], draft.call().layer) {
            shapes.insert(place, shape);
        }
        let from = self.unit.nodes().map(|node| self.program.nodes[node].layer).min()?;
        self.read_back(text, shapes, from, draft)
    }

    /// A lone layer, written from nothing.
    fn afresh(&self, framework: Framework) -> Option<Edited> {
        let layers = self.is_layer() || (framework != self.program.framework && framework == Framework::PyTorch);
        let folded = &self.unit.folded;
        let draft = if self.is_biased() && self.wanted.operation.has_filter() {
            Draft::new(&self.wanted, &folded.slide, framework, layers, true)
        } else {
            self.draft(&self.wanted, framework, layers)
        }?;
        let second = if self.wanted.operation.has_filter() { "w" } else { "gradient" };
        let operands = if draft.call().layer { &[INPUT][..] } else { &[INPUT, SECOND, BIAS] };
        let shapes = operands.iter().filter_map(|&operand| draft.shape(operand)).collect();
        let comments = carry::comments(self.text, self.syntax, Writer::of(framework).syntax);
        let edited = self.read_back(comments + &draft.listing(["x", second, "b"]).text(), shapes, 0, &draft)?;
        let moot = |it: &&Argument| it.parameter == carry::LAYOUT || carry::ACTIVATIONS.contains(&it.parameter);
        Some(edited.without(&self.others(&draft).into_iter().filter(|it| !moot(it)).collect::<Vec<_>>()))
    }

    fn read_back(&self, mut source: String, mut shapes: Vec<Shape>, from: usize, draft: &Draft) -> Option<Edited> {
        let (program, failure) = read_partly(&source, &shapes);
        // A later layer may no longer fit. The page says so, and the user can go on to fix it.
        (failure.is_none() || !(self.is_lone() || self.syntax.states_types())).then_some(())?;
        let graph = Graph::new(&program);
        let mut units = (from..program.layers.len()).filter_map(|layer| Some((layer, Unit::find(&graph, layer)?)));
        let (mut layer, unit) = units.next().filter(|(_, unit)| unit.settings.equivalent(&self.wanted))?;
        self.keeps_the_rest(&program, &unit).then_some(())?;
        if self.wanted.operation == Operation::Unpool {
            let unpool = &program.nodes[unit.nodes().max()?];
            let Op::Unpool(Unpool { windows, .. }) = &unpool.op else { return None };
            let mut pairs = windows.iter().zip(unit.folded.slide.windows());
            pairs.all(|(own, pool)| (own.taps, own.stride) == (pool.taps, pool.stride)).then_some(())?;
            layer = unpool.layer;
        }
        let syntax = Writer::of(program.framework).syntax;
        if syntax.states_types() && !program.types.is_empty() {
            source =
                text::retyped(&source, &program, syntax, &|origin| !self.loose || matches!(origin, Origin::Operand(_)));
            shapes.truncate(
                if failure.is_none() && crate::read(&source, &[]).is_ok_and(|it| it.operands.iter().all(|it| it.stated))
                {
                    0
                } else {
                    usize::MAX
                },
            );
        }
        Some(Edited { source, shapes, layer, remark: self.remark(program.framework, draft, &unit.settings) })
    }

    /// Whether the new layer has the old one's activation, bias and layout.
    fn keeps_the_rest(&self, program: &Program, unit: &Unit) -> bool {
        let slide = &unit.folded.slide;
        (!self.activates() || activation(program, unit) == activation(self.program, &self.unit))
            && (!self.is_biased() || !self.wanted.operation.has_filter() || unit.folded.bias.is_some())
            && (!self.asks_channels_first() || slide.form.input == Dims::channels_first(slide.rank()))
    }

    /// What was asked for, in the words that make it hard to say.
    fn subject(&self) -> String {
        let wanted = &self.wanted;
        let any = |test: fn(&AxisSettings) -> bool| wanted.axes.iter().any(test);
        let (strided, dilated) = (any(|axis| axis[Number::Stride] > 1), any(|axis| axis[Number::Dilation] > 1));
        let setting = match self.change {
            Change::Operation(_) if !wanted.operation.has_filter() && !wanted.operation.rounds() => "",
            Change::Rank(rank)
                if self.program.framework == Framework::WebNn
                    || rank < Writer::of(self.program.framework).least_axes =>
            {
                " over this many axes"
            }
            Change::Fill(_) => " with this kind of padding",
            Change::Groups(_) => " in groups",
            _ if dilated && wanted.operation.has_filter() && strided => " with both a stride and a dilation",
            _ if dilated && !wanted.operation.has_filter() => " with a dilation",
            _ if wanted.ceil_mode => " in ceil mode",
            Change::CountPadding(_) => " with this divisor",
            _ if wanted.padding == PaddingRule::Same => " with “same” padding at these settings",
            _ if any(|axis| axis[Number::Before] != axis[Number::After]) => " with uneven padding",
            _ => " with this padding",
        };
        format!("{}{setting}", wanted.operation.title().to_lowercase())
    }

    fn remark(&self, framework: Framework, draft: &Draft, got: &Settings) -> Option<String> {
        if got.fill != self.wanted.fill {
            return Some("There is no padding to fill. Add some first.".to_owned());
        }
        let outcome = if framework != self.program.framework {
            format!("the layer is now written in {}", framework.title())
        } else if !draft.recipe().is_empty() {
            "this is the exact recipe".to_owned()
        } else if (got.padding, got.ceil_mode, &got.axes)
            != (self.wanted.padding, self.wanted.ceil_mode, &self.wanted.axes)
        {
            "the same windows are written in another way".to_owned()
        } else {
            return None;
        };
        Some(format!("{} has no {}, so {outcome}.", self.program.framework.title(), self.subject()))
    }
}
