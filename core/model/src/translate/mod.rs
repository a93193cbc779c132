//! Writes a program for another framework, with exactly the same numbers.
//!
//! ```text
//! program -> rewrite -> plan -> print -> text
//!               |  asks
//!             write: each framework's single calls
//! ```

pub(crate) mod plan;
pub(crate) mod print;
pub(crate) mod rewrite;
pub(crate) mod write;

use stridelab_base::Result;

use crate::program::{Extent, Framework, Note, Op, Program, Reduction, Shown};
use crate::slide::Graph;
use plan::{Act, Id, Plan, Style};
use print::{Listing, numbered};
use rewrite::layout::{Held, unchanged};
use rewrite::{kept_results, name_operands, rewrite};
use write::Writer;

/// A source, written for another framework.
#[derive(Clone, Debug, PartialEq)]
pub struct Translation {
    /// A drop-in: it takes the operands and gives `y` in the layouts of the source.
    pub code: String,
    /// What someone porting the model writes: the target's own layers, in the target's own layouts.
    pub native: String,
    /// What both forms call each of the source's operands: `x`, `w`, `b`, `w2`...
    pub operands: Vec<String>,
    /// How to convert the operands for `native`, and what the translation does not hold for.
    pub notes: Vec<Note>,
}

/// Writes `source` for `target`. Where no form gives exactly the same numbers, it refuses and says why.
pub fn translate(source: &str, target: Framework, shapes: &[Vec<Extent>]) -> Result<Translation> {
    Translation::of(&crate::read(source, shapes)?, target)
}

/// A plan and its results.
struct Version {
    plan: Plan,
    results: Vec<Held>,
}

impl Version {
    fn new(graph: &Graph, target: Framework, style: Style) -> Result<Self> {
        let mut plan = Plan::new(Writer::of(target), style);
        let results = rewrite(graph, &mut plan)?;
        Ok(Self { plan, results })
    }

    /// PyTorch's modules are written only where they make a chain.
    fn native(graph: &Graph, target: Framework, names: &[String]) -> Result<Self> {
        let style = Style { native: true, layers: true, literal: false };
        let layered = Self::new(graph, target, style)?;
        if target != Framework::PyTorch || layered.listing(names).chain().is_some() {
            return Ok(layered);
        }
        Self::new(graph, target, Style { layers: false, ..style })
    }

    /// The operand from which a step is converted.
    fn root(&self, mut id: Id) -> usize {
        loop {
            match &self.plan.steps[id] {
                plan::Step { act: Act::Operand(index), .. } => return *index,
                step => id = step.inputs[0],
            }
        }
    }

    /// The arguments are the operands, as converted. One that is converted in several ways gives several.
    fn listing(&self, names: &[String]) -> Listing<'_> {
        let results: Vec<Id> = self.results.iter().map(|held| held.id).collect();
        let mut listing = Listing { plan: &self.plan, arguments: Vec::new(), results };
        let mut taken = vec![false; self.plan.steps.len()];
        let inputs = listing.steps().into_iter().flat_map(|id| &self.plan.steps[id].inputs);
        inputs.chain(&listing.results).for_each(|&id: &Id| taken[id] = self.plan.steps[id].offline);
        let mut forms: Vec<Vec<Id>> = vec![Vec::new(); names.len()];
        (0..taken.len()).filter(|&id| taken[id]).for_each(|id| forms[self.root(id)].push(id));
        for (name, ids) in names.iter().zip(forms) {
            let name = |part: usize| if ids.len() == 1 { name.clone() } else { format!("{name}_{}", part + 1) };
            listing.arguments.extend(ids.iter().enumerate().map(|(part, &id)| (id, name(part))));
        }
        listing
    }

    fn is_sized(&self, names: &[String]) -> bool {
        self.listing(names).steps().into_iter().any(|id| self.plan.steps[id].call.sized)
    }

    /// How each argument is made from the source's operand, and how each result is put back.
    fn conversions(&mut self, names: &[String]) -> Vec<Note> {
        let note = |kind, message| Note { kind, message, layer: None };
        let mut notes = Vec::new();
        for (id, name) in self.listing(names).arguments {
            if matches!(self.plan.steps[id].act, Act::Operand(_)) {
                continue;
            }
            let given = |id: Id| {
                if let Act::Operand(index) = self.plan.steps[id].act { Some(names[index].clone()) } else { None }
            };
            let (formula, shape) = (self.plan.expression(id, &given), Shown(self.plan.shape(id)));
            let (kind, heading) = match () {
                () if name.starts_with('x') => ("layout", "The input is laid out differently"),
                () if formula.contains("np.flip") => ("weights", "Flip the kernel"),
                () => ("weights", "Rearrange the weights"),
            };
            notes.push(note(kind, format!("{heading}. The native form takes `{name} = {formula}`, of shape {shape}.")));
        }
        self.plan.offline = true;
        for (index, held) in self.results.iter().enumerate() {
            let (name, order) = (numbered("y", index), unchanged(held.order.iter().flatten().count()));
            if let Some(id) = self.plan.arrange(held, &order).filter(|&id| id != held.id) {
                let formula = self.plan.expression(id, &|id| (id == held.id).then(|| name.clone()));
                let message = format!("The result is laid out differently. The source's is `{name} = {formula}`.");
                notes.push(note("layout", message));
            }
        }
        notes
    }
}

impl Translation {
    /// Writes a program that has been read.
    pub fn of(program: &Program, target: Framework) -> Result<Self> {
        let graph = Graph::new(program);
        let operands = name_operands(&graph);
        let code = Version::new(&graph, target, Style::default())?;
        let mut native = Version::native(&graph, target, &operands)?;
        let sized = code.is_sized(&operands) || native.is_sized(&operands);
        let (code, text) = (code.listing(&operands).text(), native.listing(&operands).text());
        let mut notes = caveats(program, target, sized);
        notes.extend(native.conversions(&operands));
        Ok(Self { code, native: text, operands, notes })
    }
}

/// What a translation does not hold for.
fn caveats(program: &Program, target: Framework, sized: bool) -> Vec<Note> {
    let mut notes = Vec::new();
    let mut note = |kind, message: String| notes.push(Note { kind, message, layer: None });
    let input = program.nodes.iter().find(|node| node.op.dims().is_some()).or(program.nodes.first());
    if let Some(shape) =
        input.and_then(|node| program.shape(program.before(*node.inputs.first()?, |_| true))).filter(|_| sized)
    {
        let message = format!(
            "This holds only for this input size. Translate it again for an input other than {}.",
            Shown(shape)
        );
        note("input-size", message);
    }
    if kept_results(program).len() < program.results.len() {
        note(
            "index-base",
            "The indices are left out. Each framework counts them in its own way, so `y` holds the maxima alone."
                .into(),
        );
    }
    let keeps_nan = matches!(target, Framework::PyTorch | Framework::Jax | Framework::StableHlo | Framework::WebNn);
    let other = if keeps_nan { Reduction::MaxOfNumbers } else { Reduction::Max };
    if program.nodes.iter().any(|node| matches!(&node.op, Op::Pool(pool) if pool.reduction == other))
        && target != program.framework
    {
        let (keeps, skips) = if keeps_nan { (target, program.framework) } else { (program.framework, target) };
        note(
            "nan",
            format!("A NaN is pooled differently. {} passes it on, and {} skips it.", keeps.title(), skips.title()),
        );
    }
    notes
}
