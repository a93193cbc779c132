//! A model's layers and totals, in words and figures.

use stridelab_model::Explanation;
use stridelab_model::explain::Summary;
use stridelab_model::program::{Extent, Layer, Op, Program};

use super::{by, grouped};

/// One layer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    /// The framework's name for it.
    pub op: String,
    /// What the text calls it, and its settings in a few words.
    pub detail: String,
    /// Output shape, parameters, multiply-adds, receptive field and jump. Those without a meaning here are empty.
    pub figures: [String; 5],
}

/// Every layer, and the model as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// One for each layer.
    pub rows: Vec<Row>,
    /// The first result's shape, receptive field and jump, with the sums of the costs.
    pub totals: [String; 5],
}

impl Table {
    /// The titles of a row's figures.
    pub const COLUMNS: [&str; 5] = ["Output shape", "Parameters", "Multiply-adds", "Receptive field", "Jump"];

    /// The table of a program.
    pub fn new(program: &Program, explanation: &Explanation) -> Self {
        let row = |(layer, summary): (&Layer, &Summary)| {
            let cost = |count: Option<f64>| if count == Some(0.0) { String::new() } else { grouped(count) };
            let detail = layer
                .label
                .iter()
                .filter(|label| label.parse::<u32>().is_err())
                .cloned()
                .chain(settings(program, layer, summary));
            Row {
                op: summary.op.clone(),
                detail: detail.collect::<Vec<_>>().join(" · "),
                figures: [
                    shape(summary.output_shape.as_deref()),
                    cost(summary.parameters),
                    cost(summary.multiply_adds),
                    cells(summary.receptive_field.as_deref()),
                    cells(summary.jump.as_deref()),
                ],
            }
        };
        let rows: Vec<Row> = program.layers.iter().zip(&explanation.layers).map(row).collect();
        let last = program.results.first().and_then(|&result| program.producer(result));
        let [.., field, jump] = last.map(|node| rows[node.layer].figures.clone()).unwrap_or_default();
        let sum = |cost: fn(&Summary) -> Option<f64>| grouped(explanation.layers.iter().map(cost).sum());
        let output = shape(explanation.output_shape.as_deref());
        Self { rows, totals: [output, sum(|it| it.parameters), sum(|it| it.multiply_adds), field, jump] }
    }
}

fn shape(extents: Option<&[Extent]>) -> String {
    match extents {
        None => "unknown".into(),
        Some([]) => "scalar".into(),
        Some(extents) => by(extents.iter().map(|extent| extent.map_or("?".into(), |extent| extent.to_string()))),
    }
}

/// Counts of input cells along each axis. After upsampling, a jump is a fraction.
fn cells(counts: Option<&[f64]>) -> String {
    let shown = |&count: &f64| {
        let denominator =
            (1..=1024_u32).find(|&by| (count * f64::from(by) - (count * f64::from(by)).round()).abs() < 1e-9);
        match denominator.unwrap_or(1) {
            1 => (count as u64).to_string(),
            by => format!("{}/{by}", (count * f64::from(by)).round() as u64),
        }
    };
    by(counts.unwrap_or_default().iter().map(shown))
}

fn settings(program: &Program, layer: &Layer, summary: &Summary) -> Option<String> {
    program.nodes_of(layer).iter().find_map(|node| {
        let windows = match &node.op {
            Op::Dense { .. } => return Some(format!("takes {} features", (*program.shape(node.inputs[0])?.last()?)?)),
            Op::Conv(conv) => conv.plain_windows().map(|_| conv.windows.clone())?,
            op => op.windows()?,
        };
        let mut words = by(windows.iter().map(|window| window.taps.to_string()));
        let padding = summary.padding.iter().flatten().flat_map(|&(before, after)| [before, after]).flatten();
        for (name, usual, mut values) in [
            ("stride", 1, windows.iter().map(|window| window.stride).collect::<Vec<_>>()),
            ("dilation", 1, windows.iter().map(|window| window.dilation).collect()),
            ("padding", 0, padding.collect()),
        ] {
            if values.iter().any(|&value| value != usual) {
                values.truncate(if values.iter().all(|&value| value == values[0]) { 1 } else { values.len() });
                words += &format!(", {name} {}", values.iter().map(i64::to_string).collect::<Vec<_>>().join("/"));
            }
        }
        Some(words)
    })
}
