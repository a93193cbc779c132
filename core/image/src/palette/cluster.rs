//! Chooses a few colours to stand for many, with little squared error.
//!
//! The group with the most error is cut in two until there are enough groups. A round of k-means then lets colours
//! cross the cuts. The work is on a census's colours, not on a fixed grid, so a drawing's flat fills come out exact.

use std::ops::Range;

use super::{Colour, nearest::Nearest, opaque};

/// A colour and how many pixels have it.
#[derive(Clone, Copy)]
pub(super) struct Swatch {
    pub colour: [f32; 3],
    pub weight: f32,
}

/// Weighted sums over some swatches.
#[derive(Clone, Copy, Default)]
struct Moments {
    weight: f64,
    sums: [f64; 3],
    squares: [f64; 3],
}

impl Moments {
    #[inline(always)]
    fn add(&mut self, swatch: &Swatch) {
        let weight = f64::from(swatch.weight);
        self.weight += weight;
        for axis in 0..3 {
            let value = f64::from(swatch.colour[axis]);
            self.sums[axis] += weight * value;
            self.squares[axis] += weight * value * value;
        }
    }

    fn without(mut self, part: &Self) -> Self {
        self.weight -= part.weight;
        for axis in 0..3 {
            self.sums[axis] -= part.sums[axis];
            self.squares[axis] -= part.squares[axis];
        }
        self
    }

    fn mean(&self) -> [f32; 3] {
        self.sums.map(|sum| (sum / self.weight) as f32)
    }
}

/// A stretch of the swatches, and the axis along which it has the most error.
struct Group {
    range: Range<usize>,
    moments: Moments,
    axis: usize,
    error: f64,
}

impl Group {
    fn new(range: Range<usize>, moments: Moments) -> Self {
        let mut group = Self { range, moments, axis: 0, error: 0.0 };
        for axis in 0..3 {
            let error = moments.squares[axis] - moments.sums[axis].powi(2) / moments.weight;
            if group.range.len() > 1 && error > group.error {
                (group.axis, group.error) = (axis, error);
            }
        }
        group
    }

    fn of(swatches: &[Swatch], range: Range<usize>) -> Self {
        let mut moments = Moments::default();
        swatches[range.clone()].iter().for_each(|swatch| moments.add(swatch));
        Self::new(range, moments)
    }

    /// Cuts at the mean, keeping the upper part and giving the lower.
    fn cut(&mut self, swatches: &mut [Swatch]) -> Option<Self> {
        let Range { start, end } = self.range;
        let mean = self.moments.mean()[self.axis];
        let mut middle = start;
        for at in start..end {
            let below = swatches[at].colour[self.axis] < mean;
            swatches.swap(at, middle);
            middle += usize::from(below);
        }
        if middle == start || middle == end {
            self.error = 0.0;
            return None;
        }
        let lower = Self::of(swatches, start..middle);
        *self = Self::new(middle..end, self.moments.without(&lower.moments));
        Some(lower)
    }
}

fn rounded(colour: [f32; 3]) -> Colour {
    opaque(colour.map(|channel| (channel + 0.5) as u8))
}

/// From 1 to `most` different colours for at least one swatch.
pub(super) fn choose(swatches: &[Swatch], most: usize) -> Vec<Colour> {
    let mut sorted = swatches.to_vec();
    let mut groups = vec![Group::of(&sorted, 0..sorted.len())];
    while groups.len() < most {
        let worst = groups.iter_mut().reduce(|worst, group| if group.error > worst.error { group } else { worst });
        let Some(worst) = worst.filter(|group| group.error > 0.0) else { break };
        let lower = worst.cut(&mut sorted);
        groups.extend(lower);
    }
    let colours: Vec<_> = groups.iter().map(|group| rounded(group.moments.mean())).collect();
    recentre(swatches, &colours)
}

/// Moves each colour to the mean of the swatches nearest to it. One that has most of its weight in a single swatch
/// moves there instead, so that a white page does not turn grey for the sake of the edges drawn on it.
fn recentre(swatches: &[Swatch], colours: &[Colour]) -> Vec<Colour> {
    let nearest = Nearest::new(colours).find_all(swatches.len(), |at| swatches[at].colour);
    let mut groups = vec![(Moments::default(), Swatch { colour: [0.0; 3], weight: 0.0 }); colours.len()];
    for (swatch, index) in swatches.iter().zip(nearest) {
        let (moments, heaviest) = &mut groups[usize::from(index)];
        moments.add(swatch);
        if swatch.weight > heaviest.weight {
            *heaviest = *swatch;
        }
    }
    let mut moved = Vec::new();
    for (moments, heaviest) in groups.iter().filter(|(moments, _)| moments.weight > 0.0) {
        let dominant = 2.0 * f64::from(heaviest.weight) > moments.weight;
        let colour = rounded(if dominant { heaviest.colour } else { moments.mean() });
        if !moved.contains(&colour) {
            moved.push(colour);
        }
    }
    moved
}
