//! A small trained network that reads a drawn digit. `scripts/train_digits.py` makes its weights.

use stridelab_base::tensor::Tensor;
use stridelab_base::{Result, ensure};
use stridelab_model::program::{Op, Program};
use stridelab_model::run::{evaluate, extents};
use stridelab_model::{Array, read};

/// The network, as the page shows it and as it is run.
pub const SOURCE: &str = include_str!("../../../../static/digits/model.txt");

/// The cells along each side of its input.
pub const SIDE: usize = 28;

/// The points of one line of a drawing, in any units, with y downwards.
pub type Stroke = Vec<(f32, f32)>;

/// Each digit as a person might draw it on a pad 100 units wide: strokes apart by `|`, and points by spaces.
const SAMPLES: [&str; 10] = [
    "52,16 38,22 30,42 30,66 40,83 55,83 67,66 70,40 64,21 50,16",
    "56,14 52,48 47,86",
    "30,32 38,19 54,16 67,25 66,42 50,62 28,82 50,80 76,81",
    "32,22 50,15 65,23 62,38 46,48 63,54 69,69 58,83 42,85 29,77",
    "38,16 32,38 26,56 50,57 76,54|64,18 63,52 61,87",
    "72,17 40,18 35,46 52,43 67,52 69,69 57,83 41,84 29,76",
    "62,14 45,28 34,52 34,73 46,85 62,81 68,66 60,54 46,55 35,66",
    "26,21 50,20 73,19 58,48 44,86",
    "62,20 48,15 35,25 40,40 58,54 66,71 56,85 40,84 33,70 45,53 62,36 63,21",
    "66,24 52,15 37,21 32,36 41,48 57,44 67,26 64,55 58,87",
];

/// A drawing of `digit`, for those who cannot draw one.
pub fn sample(digit: usize) -> Vec<Stroke> {
    let point = |text: &str| {
        text.split_once(',').and_then(|(x, y)| Some((x.parse::<u8>().ok()?.into(), y.parse::<u8>().ok()?.into())))
    };
    SAMPLES[digit % 10].split('|').map(|stroke| stroke.split(' ').filter_map(point).collect()).collect()
}

/// A drawing as MNIST has its digits: scaled to fit 20 cells, with its centre of mass in the middle of 28.
pub fn rasterise(strokes: &[Stroke]) -> Vec<f32> {
    const RADIUS: f32 = 1.25;
    let bound =
        |pick: fn(f32, f32) -> f32| strokes.iter().flatten().copied().reduce(|a, b| (pick(a.0, b.0), pick(a.1, b.1)));
    let (Some(low), Some(high)) = (bound(f32::min), bound(f32::max)) else { return vec![0.0; SIDE * SIDE] };
    let scale = (20.0 - 2.0 * RADIUS) / (high.0 - low.0).max(high.1 - low.1).max(f32::EPSILON);
    let middle = SIDE as f32 / 2.0;
    let draw = |shift: (f32, f32)| {
        let place = |(x, y): (f32, f32)| {
            (
                (x - (low.0 + high.0) / 2.0) * scale + middle + shift.0,
                (y - (low.1 + high.1) / 2.0) * scale + middle + shift.1,
            )
        };
        let mut ink = vec![0.0_f32; SIDE * SIDE];
        for stroke in strokes {
            for (&from, &to) in stroke.iter().zip(stroke.iter().skip(1).chain(stroke.last())) {
                let (from, to) = (place(from), place(to));
                let near = |a: f32, b: f32| (a.min(b) - 2.0) as usize..((a.max(b) + 3.0) as usize).min(SIDE);
                for (row, column) in
                    near(from.1, to.1).flat_map(|row| near(from.0, to.0).map(move |column| (row, column)))
                {
                    let cover = RADIUS + 0.5 - distance((column as f32, row as f32), from, to);
                    ink[row * SIDE + column] = ink[row * SIDE + column].max(cover.min(1.0));
                }
            }
        }
        ink
    };
    let ink = draw((0.0, 0.0));
    let centre = |of: fn(usize) -> usize| {
        ink.iter().enumerate().map(|(at, ink)| of(at) as f32 * ink).sum::<f32>() / ink.iter().sum::<f32>()
    };
    draw((middle - centre(|at| at % SIDE), middle - centre(|at| at / SIDE)))
}

/// From `point` to the nearest point of a line.
fn distance(point: (f32, f32), from: (f32, f32), to: (f32, f32)) -> f32 {
    let ((x, y), (dx, dy)) = ((point.0 - from.0, point.1 - from.1), (to.0 - from.0, to.1 - from.1));
    let along = ((x * dx + y * dy) / (dx * dx + dy * dy).max(f32::EPSILON)).clamp(0.0, 1.0);
    ((x - along * dx).powi(2) + (y - along * dy).powi(2)).sqrt()
}

/// The network with its weights.
#[derive(Clone, Debug)]
pub struct Reader {
    program: Program,
    weights: Vec<Array>,
}

/// What the network made of one picture.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// The input, then each convolution's activations and each pool's result: a title and the channels.
    pub maps: Vec<(String, Tensor<f32>)>,
    /// Every digit with its probability, the likeliest first.
    pub guesses: Vec<(usize, f32)>,
}

impl Reader {
    /// Takes the weights as little-endian float32, in the order of the source's operands.
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let program = read(SOURCE, &[[1, 1, SIDE as i64, SIDE as i64].map(Some).to_vec()])?;
        let mut numbers = bytes.as_chunks().0.iter().map(|&number| f32::from_le_bytes(number));
        let mut weights = Vec::new();
        for operand in &program.operands[1..] {
            let shape = extents(&program, operand.value)?;
            weights.push(Array::Float(Tensor::new(&shape, numbers.by_ref().take(shape.iter().product()).collect())?));
        }
        ensure!(numbers.next().is_none(), Invalid, "these are not the digit reader's weights");
        Ok(Self { program, weights })
    }

    /// Reads a picture of 28 × 28 cells, with ink from 0 to 1.
    pub fn read(&self, ink: Vec<f32>) -> Result<Verdict> {
        let program = &self.program;
        let (mut titles, mut wanted) = (vec!["Input".to_owned()], vec![program.operands[0].value]);
        for node in &program.nodes {
            let name = &program.layers[node.layer].name;
            match node.op {
                Op::Unary(_) => titles.push(format!("{} + {name}", program.layers[node.layer - 1].name)),
                Op::Pool(_) => titles.push(name.clone()),
                _ => continue,
            }
            wanted.push(node.outputs[0]);
        }
        wanted.push(program.results[0]);
        let operands = [Array::Float(Tensor::new(&[1, 1, SIDE, SIDE], ink)?)].into_iter().chain(self.weights.clone());
        let mut arrays = evaluate(program, operands.collect(), &wanted)?.into_iter().filter_map(Array::into_floats);
        let mut odds: Vec<_> =
            arrays.next_back().map(Tensor::into_data).unwrap_or_default().into_iter().enumerate().collect();
        let likeliest = || (0..odds.len()).max_by(|&a, &b| odds[a].1.total_cmp(&odds[b].1)).map(|at| odds.remove(at));
        Ok(Verdict { maps: titles.into_iter().zip(arrays).collect(), guesses: std::iter::from_fn(likeliest).collect() })
    }
}

/// The channels of a `[1, channels, side, side]` map as tiles, `columns` to a row and a cell apart: the width, and
/// for each pixel its strength from 0 to 1, or `None` between tiles.
pub fn tiles(map: &Tensor<f32>, columns: usize) -> (usize, Vec<Option<f32>>) {
    let (channels, side) = (map.shape()[1], map.shape()[2]);
    let (width, height) = (columns * (side + 1) - 1, channels.div_ceil(columns) * (side + 1) - 1);
    let largest = map.data().iter().copied().fold(f32::EPSILON, f32::max);
    let pixel = |at: usize| {
        let (x, y) = (at % width, at / width);
        let (channel, row, column) = (y / (side + 1) * columns + x / (side + 1), y % (side + 1), x % (side + 1));
        (row < side && column < side && channel < channels)
            .then(|| map.data()[(channel * side + row) * side + column] / largest)
    };
    (width, (0..width * height).map(pixel).collect())
}
