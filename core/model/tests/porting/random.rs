//! Seeded random layers, and data to run them on.

use stridelab_model::program::{Element, Extent, Program, known};
use stridelab_model::{Array, read, run};

pub struct Random(pub u64);

/// A source with the shapes of `x`, `w` and `b`.
#[derive(Clone, Debug)]
pub struct Layer {
    pub source: String,
    pub shapes: Vec<Vec<Extent>>,
}

impl Random {
    /// From `low` to `high`, both included.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        low + (self.0 >> 33) as i64 % (high - low + 1)
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.between(0, items.len() as i64 - 1) as usize]
    }

    fn numbers(&mut self, count: usize, low: i64, high: i64) -> Vec<i64> {
        (0..count).map(|_| self.between(low, high)).collect()
    }

    fn pairs(&mut self, count: usize, low: i64, high: i64) -> Vec<(i64, i64)> {
        (0..count).map(|_| (self.between(low, high), self.between(low, high))).collect()
    }

    /// A layer of this `kind` on an input and a kernel of these extents. It may be one that its framework refuses.
    pub fn layer(&mut self, kind: i64, input: &[i64], kernel: &[i64], groups: i64) -> Layer {
        let (rank, flag) = (input.len(), ["False", "True"]);
        let (strides, dilations, pads) = (self.numbers(rank, 1, 3), self.numbers(rank, 1, 2), self.numbers(rank, 0, 2));
        let (first, last) = ([&[1, 2 * groups], input].concat(), [&[1], input, &[2 * groups]].concat());
        let filter = [&[2 * groups, 2], kernel].concat();
        let (ceil, counts, word) = (self.pick(&flag), self.pick(&flag), self.pick(&["same", "valid"]));
        let (source, shapes) = match kind {
            0 => (
                format!("F.conv{rank}d(x, w, b, {strides:?}, {pads:?}, {dilations:?}, {groups})"),
                vec![first, filter, vec![2 * groups]],
            ),
            1 => {
                let extras = self.numbers(rank, 0, 1);
                let source = format!(
                    "F.conv_transpose{rank}d(x, w, b, {strides:?}, {pads:?}, {extras:?}, {groups}, {dilations:?})"
                );
                (source, vec![first, filter, vec![2 * groups]])
            }
            2 => {
                let (pads, spread) = (self.pairs(rank, -1, 3), self.numbers(rank, 1, 2));
                let settings =
                    format!("{strides:?}, {pads:?}, {spread:?}, {dilations:?}, feature_group_count={groups}");
                (format!("lax.conv_general_dilated(x, w, {settings})"), vec![first, filter])
            }
            3 => (
                format!("F.max_pool{rank}d(x, {kernel:?}, {strides:?}, {pads:?}, {dilations:?}, ceil_mode={ceil})"),
                vec![first],
            ),
            4 => (format!("F.avg_pool{rank}d(x, {kernel:?}, {strides:?}, {pads:?}, {ceil}, {counts})"), vec![first]),
            5 => {
                let name = self.pick(&["Max", "Average"]);
                (format!("layers.{name}Pooling{rank}D({kernel:?}, {strides:?}, \"{word}\")"), vec![last])
            }
            6 => {
                let name = self.pick(&["", "Transpose"]);
                (format!("layers.Conv{rank}D{name}(2, {kernel:?}, {strides:?}, \"{word}\")"), vec![last])
            }
            7 => {
                let counts = self.numbers(2 * rank, 0, 2);
                let mode = self.pick(&["constant", "reflect", "replicate", "circular"]);
                (format!("F.pad(x, {counts:?}, mode=\"{mode}\")[..., 1::2]"), vec![first])
            }
            8 => (format!("jnp.tanh(x[:, ::-1, {}::-2])", self.between(-3, 3)), vec![first]),
            _ => (format!("F.adaptive_avg_pool{rank}d(x, {:?})", self.numbers(rank, 1, 3)), vec![first]),
        };
        Layer { source, shapes: shapes.into_iter().map(|shape| shape.into_iter().map(Some).collect()).collect() }
    }

    /// `count` layers of one kind on one input that read and give something.
    pub fn layers(&mut self, count: usize) -> Vec<Layer> {
        loop {
            let (kind, rank, groups) = (self.between(0, 9), self.pick(&[1, 2, 2, 3]), self.between(1, 2));
            let (input, kernel) = (self.numbers(rank, 3, 6), self.numbers(rank, 1, 3));
            let layers: Vec<Layer> = (0..count).map(|_| self.layer(kind, &input, &kernel, groups)).collect();
            let filled = |it: Program| it.shape(it.results[0]).is_some_and(|shape| !shape.contains(&Some(0)));
            if layers.iter().all(|layer| read(&layer.source, &layer.shapes).is_ok_and(filled)) {
                return layers;
            }
        }
    }
}

/// Data for each operand, which depends only on its place in the list and its shape.
pub fn operands(program: &Program) -> Vec<Array> {
    let array = |(index, operand): (usize, &stridelab_model::program::Operand)| {
        let shape: Vec<usize> =
            known(program.shape(operand.value).unwrap()).unwrap().iter().map(|&it| it as usize).collect();
        let mut random = Random(index as u64 + 7);
        let low = if operand.name.contains("var") { 1 } else { -999 };
        Array::from_fn(Element::Float32, &shape, &mut |_| random.between(low, 999) as f64 / 256.0).unwrap()
    };
    program.operands.iter().enumerate().map(array).collect()
}

pub fn result(layer: &Layer) -> Array {
    run(&layer.source, operands(&read(&layer.source, &layer.shapes).unwrap())).unwrap().remove(0)
}

pub fn close(a: &Array, b: &Array) -> bool {
    let largest = a.numbers().filter(|it| it.is_finite()).fold(1.0, |most: f64, it| most.max(it.abs()));
    a.shape() == b.shape() && a.numbers().zip(b.numbers()).all(|(a, b)| a == b || (a - b).abs() <= 1e-5 * largest)
}
