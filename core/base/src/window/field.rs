//! Windows composed: which cells of a model's input one cell of a later layer sees.

use super::pairs::gcd;

/// The longest pattern that is followed. It is the product of a model's upsamplings.
const LONGEST: i64 = 1024;

/// The receptive field of a layer's cells along one axis, away from the borders.
///
/// After upsampling, neighbours see different spans, but the pattern repeats: cell `i + period` sees what cell `i` does,
/// `shift` inputs further on. One period is kept, so the answer is exact and its cost does not depend on the extents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// The first and last input that each cell of a period sees, if it sees any.
    spans: Vec<Option<(i64, i64)>>,
    shift: i64,
}

/// The smallest span that holds both.
pub fn union(a: Option<(i64, i64)>, b: Option<(i64, i64)>) -> Option<(i64, i64)> {
    a.zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))).or(a).or(b)
}

/// Cells that an output reads: `count` of them, from `first` on and `step` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// The first.
    pub first: i64,
    /// From one to the next.
    pub step: i64,
    /// How many.
    pub count: i64,
}

impl Run {
    /// `count` cells side by side.
    pub const fn of(first: i64, count: i64) -> Self {
        Self { first, step: 1, count }
    }

    /// The lowest and the highest of those that lie on an axis of `extent` cells, if any do. The step is positive.
    pub fn ends_within(&self, extent: i64) -> Option<(i64, i64)> {
        let low = super::div_ceil(-self.first, self.step).max(0);
        let high = (extent - 1).saturating_sub(self.first).div_euclid(self.step).min(self.count - 1);
        (low <= high).then(|| (self.first + low * self.step, self.first + high * self.step))
    }
}

impl Field {
    /// The input's own: each cell sees itself.
    pub fn input() -> Self {
        Self { spans: vec![Some((0, 0))], shift: 1 }
    }

    fn period(&self) -> i64 {
        self.spans.len() as i64
    }

    fn at(&self, cell: i64) -> Option<(i64, i64)> {
        let moved = cell.div_euclid(self.period()).saturating_mul(self.shift);
        let (first, last) = self.spans[cell.rem_euclid(self.period()) as usize]?;
        Some((first.saturating_add(moved), last.saturating_add(moved)))
    }

    /// Input cells from the first to the last that a cell sees, for the cells that see most.
    pub fn size(&self) -> f64 {
        self.spans.iter().flatten().map(|&(first, last)| last as f64 - first as f64 + 1.0).fold(0.0, f64::max)
    }

    /// The step between the fields of neighbouring cells. It is a fraction after upsampling.
    pub fn jump(&self) -> f64 {
        (self.shift as f64 / self.period() as f64).abs()
    }

    /// The field of a layer whose cell `o` reads `reads(o)`, and moves on by `inputs` cells every `outputs` cells.
    /// `None` if the pattern is too long to follow.
    pub fn then(&self, (outputs, inputs): (i64, i64), reads: &dyn Fn(i64) -> Run) -> Option<Self> {
        let lowest = gcd(outputs, inputs).max(1);
        let (outputs, inputs) = (outputs / lowest, inputs / lowest);
        let common = gcd(self.period(), inputs);
        let period = outputs.checked_mul(self.period() / common).filter(|period| (1..=LONGEST).contains(period))?;
        let span = |output| {
            let Run { first, step, count } = reads(output);
            let seen = |tap: i64| self.at(first + tap * step);
            let few = 0..count.min(self.period());
            union(few.clone().find_map(seen), few.into_iter().find_map(|back| seen(count - 1 - back)))
        };
        Some(Self { spans: (0..period).map(span).collect(), shift: self.shift.checked_mul(inputs / common)? })
    }

    /// The field where two branches join. If they move at different rates, it is this one, as wide as the wider.
    #[must_use]
    pub fn join(&self, other: &Self) -> Self {
        let repeats = other.period() / gcd(self.period(), other.period());
        let in_step = self.shift.checked_mul(other.period()) == other.shift.checked_mul(self.period());
        if in_step && repeats * self.period() <= LONGEST {
            let spans = (0..repeats * self.period()).map(|cell| union(self.at(cell), other.at(cell))).collect();
            return Self { spans, shift: self.shift.saturating_mul(repeats) };
        }
        let widen = |(first, last): (i64, i64)| (first, last.max(first.saturating_add(other.size() as i64 - 1)));
        Self { spans: self.spans.iter().map(|span| span.map(widen)).collect(), shift: self.shift }
    }
}
