//! Which positions of a long axis are drawn: its two ends and the part round the window, with gaps between.

use std::ops::Range;

/// The slots of one axis of a grid. `None` is a gap, which stands for two positions or more.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Ruler(pub Vec<Option<i64>>);

/// `count` positions, `step` apart.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wanted {
    pub first: i64,
    pub step: i64,
    pub count: i64,
}

impl Wanted {
    pub const fn one(first: i64) -> Self {
        Self { first, step: 1, count: 1 }
    }
}

fn slots(chosen: &[i64], range: &Range<i64>, gaps: bool) -> Vec<Option<i64>> {
    let (mut slots, mut next) = (Vec::new(), range.start);
    for &position in chosen.iter().chain([&range.end]) {
        if gaps && position > next {
            slots.push((position == next + 1).then_some(next));
        }
        slots.push(Some(position));
        next = position + 1;
    }
    slots.pop();
    slots
}

impl Ruler {
    /// Exactly `count` slots for `range`, whatever is `wanted`, so that a picture keeps its size from step to step.
    /// Without `gaps`, what is left out is not marked.
    pub fn new(range: Range<i64>, count: usize, wanted: Wanted, gaps: bool) -> Self {
        if range.end - range.start <= count as i64 {
            return Self(range.map(Some).collect());
        }
        let Wanted { first, step, count: taps } = wanted;
        let (last, reach) = (first + (taps - 1) * step, count as i64);
        let (start, end) = (range.start, range.end - 1);
        let mut candidates = vec![first];
        candidates.extend([last, start, end].into_iter().filter(|_| gaps));
        candidates.extend((1..taps.min(reach)).map(|tap| first + tap * step));
        candidates.extend((1..reach).map(|by| first + by).filter(|&position| position < last));
        for by in 1..=reach {
            candidates.extend([start + by, end - by].into_iter().filter(|_| gaps && by <= reach / 5));
            candidates.extend([last + by, first - by, first + by]);
        }
        let (mut chosen, mut best) = (Vec::new(), Vec::new());
        for position in candidates.into_iter().filter(|position| range.contains(position)) {
            let Err(at) = chosen.binary_search(&position) else { continue };
            chosen.insert(at, position);
            match slots(&chosen, &range, gaps) {
                slots if slots.len() <= count => best = slots,
                _ => drop(chosen.remove(at)),
            }
        }
        Self(best)
    }

    pub fn slot_of(&self, position: i64) -> Option<usize> {
        self.0.iter().position(|&slot| slot == Some(position))
    }

    /// The slot of `position`, or of the gap that hides it.
    pub fn nearest(&self, position: i64) -> usize {
        let after = self.0.iter().position(|slot| slot.is_some_and(|at| at > position));
        self.slot_of(position).unwrap_or(after.unwrap_or(self.0.len()).saturating_sub(1))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ruler_always_has_its_count_and_shows_the_first_tap() {
        for (length, count, step, taps) in [(224, 9, 1, 3), (12, 11, 2, 3), (40, 5, 7, 4), (40, 7, 1, 30), (9, 8, 1, 1)]
        {
            for first in -2..length - 2 - (taps - 1) * step {
                for gaps in [true, false] {
                    let ruler = Ruler::new(-2..length - 2, count, Wanted { first, step, count: taps }, gaps);
                    assert_eq!(ruler.len(), count);
                    assert!(ruler.slot_of(first).is_some());
                }
            }
        }
    }

    #[test]
    fn a_long_axis_shows_its_ends_and_the_window() {
        let ruler = Ruler::new(0..224, 9, Wanted { first: 100, step: 1, count: 3 }, true);
        let shown = [0, 1, -1, 100, 101, 102, -1, 222, 223].map(|it| (it >= 0).then_some(it));
        assert_eq!(ruler.0, shown);
    }
}
