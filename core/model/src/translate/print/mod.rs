//! Lays a plan's calls out as text: statements or a chain of layers in a script, or a graph.

pub(crate) mod graph;
pub(crate) mod script;

use super::plan::{Id, Plan};

/// Fills in a template: `$0`, `$1`... and `$*` from `inputs`, and `$r` with `result`.
pub(crate) fn fill(template: &str, inputs: &[String], result: &str) -> String {
    let mut pieces = template.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let input = piece.bytes().next().and_then(|digit| inputs.get(usize::from(digit.wrapping_sub(b'0'))));
        match piece.split_at_checked(1) {
            Some(("*", rest)) => text.extend([&inputs.join(", "), rest]),
            Some(("r", rest)) => text.extend([result, rest]),
            Some((digit, rest)) if digit <= "9" && input.is_some() => text.extend([input.map_or("", |it| it), rest]),
            _ => text.extend(["$", piece]),
        }
    }
    text
}

/// `y`, `y2`, `y3`...
pub(crate) fn numbered(stem: &str, index: usize) -> String {
    if index == 0 { stem.to_owned() } else { format!("{stem}{}", index + 1) }
}

/// A plan, with the tensors that its code takes and gives.
pub(crate) struct Listing<'a> {
    pub plan: &'a Plan,
    /// The steps that the code takes as given, and what it calls them.
    pub arguments: Vec<(Id, String)>,
    pub results: Vec<Id>,
}

impl Listing<'_> {
    /// The name of each step that is an argument, and nothing for the rest.
    fn names(&self) -> Vec<String> {
        let mut names = vec![String::new(); self.plan.steps.len()];
        self.arguments.iter().for_each(|(id, name)| names[*id].clone_from(name));
        names
    }

    /// The steps that the code must do, in order.
    pub fn steps(&self) -> Vec<Id> {
        let live = self.plan.live(&self.results);
        (0..live.len()).filter(|&id| live[id] && !self.plan.steps[id].offline).collect()
    }

    /// The whole text.
    pub fn text(&self) -> String {
        if self.plan.writer.syntax.states_types() {
            self.graph()
        } else {
            self.sequence().unwrap_or_else(|| self.statements())
        }
    }
}
