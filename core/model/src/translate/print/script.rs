//! Python and JavaScript.

use super::{Listing, fill, numbered};
use crate::translate::plan::{Act, Id, Plan};
use crate::translate::write::Syntax;

/// Steps that may stand inside one another in a statement.
const DEPTH: usize = 6;

impl Plan {
    /// The call of a step, given the text of each input. A layer is made, and then called on its input.
    pub(crate) fn applied(&self, id: Id, inputs: &[String]) -> String {
        let call = &self.steps[id].call;
        let script = self.writer.syntax == Syntax::JavaScript && !self.steps[id].offline;
        let template = if script { call.javascript() } else { call.python() };
        fill(&if call.layer { template + "($0)" } else { template }, inputs, "")
    }

    /// The expression for a step, with every step written inside it that `named` has no name for.
    pub(crate) fn expression(&self, id: Id, named: &dyn Fn(Id) -> Option<String>) -> String {
        let step = &self.steps[id];
        let tight = step.call.infix || step.call.callee.starts_with('$');
        let text = |&input: &Id| {
            named(input).unwrap_or_else(|| {
                let inner = self.expression(input, named);
                if tight && self.steps[input].call.infix { format!("({inner})") } else { inner }
            })
        };
        self.applied(id, &step.inputs.iter().map(text).collect::<Vec<_>>())
    }
}

impl Listing<'_> {
    /// The layers, if each step is one and takes what the one before gives.
    pub fn chain(&self) -> Option<Vec<String>> {
        let (steps, mut last) = (self.steps(), None);
        let layer = |&id: &Id| {
            let step = &self.plan.steps[id];
            let follows = last.replace(id).is_none_or(|last| step.inputs.first() == Some(&last));
            (step.call.layer && follows).then(|| step.call.python())
        };
        let layers: Option<Vec<String>> = steps.iter().map(layer).collect();
        layers.filter(|_| steps.last().is_some_and(|last| self.results == [*last]))
    }

    /// One layer, or a sequence of them.
    pub(super) fn sequence(&self) -> Option<String> {
        let (layers, (open, close)) = (self.chain()?, self.plan.writer.sequence);
        Some(if let [only] = &layers[..] {
            only.clone()
        } else {
            format!("{open}\n    {},\n{close}", layers.join(",\n    "))
        })
    }

    /// For each step, the step in whose statement it is written. Weights and constants are prepared in place.
    fn owners(&self, steps: &[Id]) -> Vec<Id> {
        let all = &self.plan.steps;
        let (mut uses, mut owners) = (vec![0; all.len()], (0..all.len()).collect::<Vec<Id>>());
        let mut depths = vec![0; all.len()];
        steps.iter().flat_map(|&id| &all[id].inputs).chain(&self.results).for_each(|&input| uses[input] += 1);
        for &id in steps.iter().rev() {
            for (place, &input) in all[id].inputs.iter().enumerate().filter(|&(_, &input)| uses[input] == 1) {
                let aside = place > 0 || owners[id] != id;
                let light = match all[input].act {
                    Act::Constant(_) | Act::Ones => true,
                    Act::Slice(_) => aside || !matches!(all[id].act, Act::Transpose(_) | Act::Slice(_)),
                    Act::Slide(_) | Act::Concat(_) => false,
                    _ => aside && !all[input].call.layer,
                };
                if light && depths[id] < DEPTH && !all[input].offline {
                    (owners[input], depths[input]) = (owners[id], depths[id] + 1);
                }
            }
        }
        owners
    }

    /// Statements that end by assigning `y`. Python uses a name again once its tensor is no longer needed.
    pub(super) fn statements(&self) -> String {
        let (all, steps, mut names) = (&self.plan.steps, self.steps(), self.names());
        let (owners, python) = (self.owners(&steps), self.plan.writer.syntax == Syntax::Python);
        let mut last_uses = vec![0; all.len()];
        for &id in &steps {
            all[id].inputs.iter().for_each(|&input| last_uses[input] = last_uses[input].max(owners[id]));
        }
        self.results.iter().for_each(|&result| last_uses[result] = usize::MAX);
        let assign = |name: &str, value: &str| {
            if python { format!("{name} = {value}") } else { format!("const {name} = {value};") }
        };
        // For each of Python's names, the last statement that needs what it holds.
        let (mut busy, mut lines): (Vec<Id>, Vec<String>) = (Vec::new(), Vec::new());
        for &id in steps.iter().filter(|&&id| owners[id] == id) {
            let value = self.plan.expression(id, &|input| Some(names[input].clone()).filter(|name| !name.is_empty()));
            let slot = busy.iter().position(|&until| python && until <= id).unwrap_or(busy.len());
            busy.resize(busy.len().max(slot + 1), 0);
            busy[slot] = last_uses[id];
            names[id] = match slot {
                _ if self.results == [id] => "y".to_owned(),
                0 if python && self.results.len() == 1 => "y".to_owned(),
                _ => format!("t{}", slot + usize::from(!python)),
            };
            lines.push(assign(&names[id], &value));
        }
        for (index, &result) in self.results.iter().enumerate() {
            let name = numbered("y", index);
            lines.extend((names[result] != name).then(|| assign(&name, &names[result])));
        }
        lines.join("\n")
    }
}
