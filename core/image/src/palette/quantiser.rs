//! Stand-ins for the colours of a census. One palette lasts for as long as it suits the frames, which saves the time
//! to choose another and the flicker of changing to it.

use super::cluster::{self, Swatch};
use super::nearest::Nearest;
use super::{Colour, channels};

/// One index is left for transparency.
const COLOURS: usize = 255;

/// A palette is kept until the mean squared error is this many times what it first was: 0.8 dB.
pub(super) const MEAN_SLACK: f32 = 1.2;

/// It is also dropped if any one colour's squared error is this many times the first worst, as when something small
/// and new comes into view.
const WORST_SLACK: f32 = 2.0;

/// Colours further apart than this, squared, show as specks when they are mixed.
const WIDEST_MIX: f32 = 40.0 * 40.0;

/// Squared errors over a frame's colours.
#[derive(Clone, Copy, Default)]
struct Fit {
    mean: f32,
    worst: f32,
}

#[derive(Default)]
pub(crate) struct Quantiser {
    colours: Vec<Colour>,
    /// On the frame for which the colours were chosen.
    first_fit: Fit,
    /// For each id of the census but 0.
    swatches: Vec<Swatch>,
    /// For each swatch, the index of the nearest colour.
    nearest: Vec<u8>,
}

pub(super) fn point(colour: Colour) -> [f32; 3] {
    channels(colour).map(f32::from)
}

fn minus(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Squared.
pub(super) fn distance(a: [f32; 3], b: [f32; 3]) -> f32 {
    dot(minus(a, b), minus(a, b))
}

impl Quantiser {
    /// Has the next frame choose a new palette.
    pub fn forget(&mut self) {
        self.colours.clear();
    }

    pub(super) fn worst_limit(&self) -> f32 {
        WORST_SLACK * self.first_fit.worst
    }

    pub fn colours(&self) -> &[Colour] {
        &self.colours
    }

    /// For each id of the census but 0, an index into [`Self::colours`].
    pub fn nearest(&self) -> &[u8] {
        &self.nearest
    }

    /// Suits the palette to a census's colours, weighted by some `(ids, pixels)` rows of what it counted.
    pub fn adapt(&mut self, census: &[Colour], rows: &mut dyn Iterator<Item = (&[u16], &[Colour])>) {
        // Each colour counts once to begin with, so none is lost by sampling.
        let mut sums: Vec<[u32; 4]> = Vec::with_capacity(census.len());
        sums.extend(census.iter().map(|&colour| channels(colour)).map(|[r, g, b]| [r.into(), g.into(), b.into(), 1]));
        for (ids, pixels) in rows {
            for (&id, &pixel) in ids.iter().zip(pixels) {
                let ([red, green, blue], sum) = (channels(pixel).map(u32::from), &mut sums[usize::from(id)]);
                *sum = [sum[0] + red, sum[1] + green, sum[2] + blue, sum[3] + 1];
            }
        }
        self.swatches.clear();
        self.swatches.extend(sums[1..].iter().map(|&[red, green, blue, count]| {
            let weight = count as f32;
            Swatch { colour: [red as f32 / weight, green as f32 / weight, blue as f32 / weight], weight }
        }));

        if !self.colours.is_empty() {
            let (fit, first) = (self.assign(), self.first_fit);
            if fit.mean <= MEAN_SLACK * first.mean && fit.worst <= self.worst_limit() {
                return;
            }
        }
        self.colours = cluster::choose(&self.swatches, COLOURS);
        self.first_fit = self.assign();
    }

    fn assign(&mut self) -> Fit {
        self.nearest = Nearest::new(&self.colours).find_all(self.swatches.len(), |at| self.swatches[at].colour);
        let (mut total, mut weight, mut worst) = (0.0, 0.0, 0.0);
        for (swatch, &index) in self.swatches.iter().zip(&self.nearest) {
            let error = distance(swatch.colour, point(self.colours[usize::from(index)]));
            total += swatch.weight * error;
            weight += swatch.weight;
            worst = if error > worst { error } else { worst };
        }
        Fit { mean: total / weight, worst }
    }

    /// Prepares to dither the colours last given to [`Self::adapt`].
    pub fn dither(&self) -> Dither<'_> {
        let search = Nearest::new(&self.colours);
        let mut beyond = self.nearest.clone();
        // Look from the nearest colour through the wanted one, and keep the first other colour that comes up.
        for reach in [8.0, 3.0, 1.0] {
            let found = search.find_all(self.swatches.len(), |at| {
                let wanted = self.swatches[at].colour;
                let miss = minus(wanted, point(self.colours[usize::from(self.nearest[at])]));
                std::array::from_fn(|axis| wanted[axis] + reach * miss[axis])
            });
            for ((beyond, found), &nearest) in beyond.iter_mut().zip(found).zip(&self.nearest) {
                let [from, to] = [nearest, found].map(|index| point(self.colours[usize::from(index)]));
                if found != nearest && distance(from, to) <= WIDEST_MIX {
                    *beyond = found;
                }
            }
        }
        Dither { quantiser: self, beyond }
    }
}

/// Mixes the two colours either side of a pixel in an ordered pattern. A pixel's result depends only on its colour and
/// its place, so a change in one part of a frame cannot make another part shimmer, as diffusing the error would.
pub(crate) struct Dither<'a> {
    quantiser: &'a Quantiser,
    beyond: Vec<u8>,
}

impl Dither<'_> {
    /// The index for the pixel at `(x, y)`, whose id in the census is not 0.
    pub fn index(&self, id: u16, pixel: Colour, x: usize, y: usize) -> u8 {
        let (near, far) = (self.quantiser.nearest[usize::from(id) - 1], self.beyond[usize::from(id) - 1]);
        let [from, to] = [near, far].map(|index| point(self.quantiser.colours[usize::from(index)]));
        let step = minus(to, from);
        if dot(minus(point(pixel), from), step) > threshold(x, y) * dot(step, step) { far } else { near }
    }
}

/// Bayer's 8 by 8 matrix, between 0 and 1.
fn threshold(x: usize, y: usize) -> f32 {
    let rank = (0..3).fold(0, |rank, bit| rank << 2 | ((x ^ y) >> bit & 1) << 1 | y >> bit & 1);
    (rank as f32 + 0.5) / 64.0
}
