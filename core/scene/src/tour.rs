//! Time: the steps, and the tour of them that an animation takes in about ten seconds at most.

use crate::{Scene, View};

/// The most steps in a tour. With more windows, it visits the first and last few along each axis.
const LONGEST: i64 = 100;

impl Scene {
    /// The extents that the steps count over.
    fn extents(&self) -> Vec<i64> {
        match self.view {
            View::Channels => vec![self.subject.channels.outputs],
            _ => self.subject.tracks.iter().map(|track| track.windows).collect(),
        }
    }

    /// How many steps there are: windows, or filters in the channel view. There is always one to show.
    pub fn steps(&self) -> i64 {
        self.extents().into_iter().fold(1, i64::saturating_mul).max(1)
    }

    /// The steps of one loop, in order.
    pub fn tour(&self) -> Vec<i64> {
        let extents = self.extents();
        let length = |most: i64| extents.iter().fold(1_i64, |length, &extent| length.saturating_mul(extent.min(most)));
        let most =
            if self.steps() <= LONGEST { LONGEST } else { (1..=40).rfind(|&most| length(most) <= 64).unwrap_or(1) };
        extents.iter().fold(vec![0], |tour, &extent| {
            let shown = extent.min(most).max(1);
            let index = move |nth: i64| if nth < (shown + 1) / 2 { nth } else { extent - shown + nth };
            tour.iter()
                .flat_map(|&step: &i64| {
                    (0..shown).map(move |nth| step.saturating_mul(extent).saturating_add(index(nth)))
                })
                .collect()
        })
    }

    /// The step of the tour that comes after `step`.
    pub fn next_in_tour(&self, step: i64) -> i64 {
        self.tour().into_iter().find(|&next| next > step).unwrap_or(0)
    }

    /// How long each step of the tour is shown.
    pub fn delay_ms(&self) -> u32 {
        (1000 / self.tour().len() as u32 * 10).clamp(100, 800)
    }

    /// "window 6 of 9".
    pub fn step_label(&self, step: i64) -> String {
        let noun = match self.view {
            View::Channels if self.subject.has_kernel() => "filter",
            View::Channels => "channel",
            _ if self.subject.windows() == 0 => return "no windows".into(),
            _ => "window",
        };
        format!("{noun} {} of {}", step.saturating_add(1), self.steps())
    }
}
