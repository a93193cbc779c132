//! A moment of a scene: its step and what the user points at, worked out into cells.

use stridelab_base::limits::RANK;

use crate::Scene;
use crate::layout::grid::{Grid, Slot, Space};
use crate::layout::ruler::{Ruler, Wanted};
use crate::subject::track::Kind;
use crate::subject::{At, Subject};

/// A cell or a channel that the user points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Focus {
    pub(crate) space: Space,
    pub(crate) at: At,
}

/// What is shown at one time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    /// The window, in row-major order; in the channel view, the filter.
    pub step: i64,
    /// What the user points at. It takes the place of the step.
    pub focus: Option<Focus>,
    /// The kind of note whose cells are ringed.
    pub note: Option<&'static str>,
}

impl Moment {
    /// A step, with nothing pointed at.
    pub const fn at(step: i64) -> Self {
        Self { step, focus: None, note: None }
    }
}

/// Which indices of one space are drawn.
#[derive(Default)]
struct Rulers {
    along: [Ruler; 3],
    /// The indices along any axes before the last three.
    base: At,
}

/// A moment of the flat or the tilted view.
pub(crate) struct Frame<'a> {
    pub scene: &'a Scene,
    pub subject: &'a Subject,
    pub focus: Option<Focus>,
    pub note: Option<&'static str>,
    /// The window that is shown, unless the focus is on a cell of the field or on a tap.
    pub window: Option<At>,
    rulers: [Rulers; 3],
}

impl Subject {
    /// Whether `at` is one of the indices of `space`.
    pub(crate) fn holds(&self, Focus { space, at }: Focus) -> bool {
        let within = |(axis, track): (usize, &crate::subject::track::Track)| match space {
            Space::Field => track.range.contains(&at[axis]),
            Space::Spots => (0..track.windows).contains(&at[axis]),
            Space::Taps => (0..track.taps()).contains(&at[axis]),
            Space::Inputs => (0..self.channels.inputs).contains(&at[0]),
            Space::Outputs => (0..self.channels.outputs).contains(&at[0]),
        };
        self.tracks.iter().enumerate().all(within)
    }
}

impl<'a> Frame<'a> {
    pub fn new(scene: &'a Scene, moment: &Moment) -> Self {
        let subject = &scene.subject;
        let focus = moment.focus.filter(|&focus| subject.holds(focus) && (focus.space as usize) < 3);
        let stepped = subject.window(moment.step.min(subject.windows() - 1).max(0));
        let window = match focus {
            Some(Focus { space: Space::Spots, at }) => Some(at),
            Some(_) => None,
            None => (subject.windows() > 0).then_some(stepped),
        };
        let first_reader = focus.filter(|it| it.space == Space::Field).and_then(|it| subject.first_covering(&it.at));
        let followed = window.or(first_reader).unwrap_or(stepped);
        let mut frame = Self { scene, subject, focus, note: moment.note, window, rulers: Default::default() };
        for space in [Space::Field, Space::Spots, Space::Taps] {
            // The grid under the pointer holds still, as long as it shows the focus. The others follow the focus.
            let own = focus.filter(|focus| focus.space == space).map(|focus| focus.at);
            frame.rulers[space as usize] = frame.measure(space, if own.is_some() { &stepped } else { &followed }, None);
            if let Some(at) = own.filter(|at| frame.slot(space, at).is_none()) {
                frame.rulers[space as usize] = frame.measure(space, &followed, Some(&at));
            }
        }
        frame
    }

    fn measure(&self, space: Space, window: &At, only: Option<&At>) -> Rulers {
        let subject = self.subject;
        let Some(grid) = self.scene.layout.grids.iter().find(|grid| grid.part.space() == space) else {
            return Rulers::default();
        };
        let base = match (only, space) {
            (Some(at), _) => *at,
            (_, Space::Field) => subject.each(&|track, axis| {
                if track.windows == 0 { track.range.start } else { track.position(window[axis], 0) }
            }),
            (_, Space::Spots) => *window,
            _ => [0; RANK],
        };
        let along = [0, 1, 2].map(|along| {
            let axis = (subject.rank() + along).checked_sub(3);
            let mut wanted = Wanted::one(axis.map_or(0, |axis| base[axis]));
            if let Some(axis) =
                axis.filter(|&axis| space == Space::Field && only.is_none() && subject.tracks[axis].windows > 0)
            {
                let track = &subject.tracks[axis];
                (wanted.step, wanted.count) =
                    (track.spacing().map_or(1, |it| it.dilation()), track.taps_of(window[axis]));
            }
            Ruler::new(subject.range(space, along), grid.slots[along], wanted, along > 0)
        });
        Rulers { along, base }
    }

    pub fn ruler(&self, space: Space, along: usize) -> &Ruler {
        &self.rulers[space as usize].along[along]
    }

    /// The index that a slot shows, unless it is a gap.
    pub fn index(&self, grid: &Grid, slot: Slot) -> Option<At> {
        let Rulers { along, base } = &self.rulers[grid.part.space() as usize];
        let mut at = *base;
        for (along, (ruler, slot)) in along.iter().zip(slot).enumerate() {
            let index = (*ruler.0.get(slot)?)?;
            (self.subject.rank() + along).checked_sub(3).into_iter().for_each(|axis| at[axis] = index);
        }
        Some(at)
    }

    fn last_three(&self, at: &At) -> [i64; 3] {
        [0, 1, 2].map(|along| (self.subject.rank() + along).checked_sub(3).map_or(0, |axis| at[axis]))
    }

    /// The slot that shows an index, if one does.
    pub fn slot(&self, space: Space, at: &At) -> Option<Slot> {
        let [slice, row, column] = [0, 1, 2].map(|along| self.ruler(space, along).slot_of(self.last_three(at)[along]));
        Some([slice?, row?, column?])
    }

    /// The slot of an index, or of the gap that hides it.
    pub fn nearest(&self, space: Space, at: &At) -> Slot {
        [0, 1, 2].map(|along| self.ruler(space, along).nearest(self.last_three(at)[along]))
    }

    /// The first and last slots of the field under `window`.
    pub fn footprint(&self, window: &At) -> [Slot; 2] {
        let last = self.subject.each(&|track, axis| track.taps_of(window[axis]) - 1);
        [[0; RANK], last].map(|tap| self.nearest(Space::Field, &self.subject.position(window, &tap)))
    }

    /// The tap that a cell of the field is lit by: the shown window's, or the one in focus.
    pub fn tap_on(&self, position: &At) -> Option<At> {
        match (self.window, self.focus) {
            (Some(window), _) => self.subject.tap_on(&window, position, false),
            (_, Some(Focus { space: Space::Taps, at })) => {
                let mut axes = self.subject.tracks.iter().enumerate();
                axes.all(|(axis, track)| track.meets(at[axis], position[axis])).then_some(at)
            }
            _ => None,
        }
    }

    /// Whether a window is lit: it is the shown one, or it covers the cell in focus.
    pub fn is_lit(&self, window: &At) -> bool {
        match self.focus {
            Some(Focus { space: Space::Field, at }) => {
                self.subject.tap_on(window, &at, self.subject.place(&at).0 == Kind::Real).is_some()
            }
            _ => self.window == Some(*window),
        }
    }
}
