//! What one window of a convolution or a pool comes to.

use stridelab_model::program::{Divisor, Element, Op, Pool, Reduction, Select};

use super::track::Kind;
use super::values::Values;
use super::{Action, At, Subject};
use crate::drawing::text::number;

/// A result, and the steps from the shown cells to it: "= 16", "+ bias 1", "ReLU".
pub(crate) struct Working {
    pub steps: Vec<String>,
    pub result: f64,
}

impl Subject {
    /// What an average divides `window` by.
    pub fn divisor(&self, window: &At, divisor: Divisor) -> i64 {
        let Divisor::Fixed(fixed) = divisor else {
            return self.product(&|track, axis| match &track.axis {
                Some(own) if divisor == Divisor::Padded => own.taps_within_padding(window[axis]),
                Some(own) => own.reads(window[axis]).count,
                None => track.taps_of(window[axis]),
            });
        };
        fixed
    }

    /// Whether a cell of this kind plays a part in a window's result, if only in its divisor.
    pub fn counts(&self, kind: Kind) -> bool {
        match self.action {
            Action::Pool(Reduction::Average(Divisor::Padded), _) | Action::Convolve => kind <= Kind::Padding,
            _ => kind <= Kind::Fill,
        }
    }
}

impl Values {
    /// What a window reads at `position`, unless it passes the cell over.
    pub fn read(&self, subject: &Subject, channel: i64, position: &At) -> Option<f64> {
        let (kind, index) = subject.place(position);
        subject.counts(kind).then(|| self.held(subject, channel, kind, &index))
    }

    fn held(&self, subject: &Subject, channel: i64, kind: Kind, index: &At) -> f64 {
        match kind {
            Kind::Real | Kind::Copy => self.input(subject, channel, index),
            Kind::Fill => self.fill,
            _ => 0.0,
        }
    }

    /// Calls `visit` with each tap of `window` that the op reads, and with what lies there.
    fn each_read(subject: &Subject, window: &At, visit: &mut dyn FnMut(&At, Kind, &At)) {
        subject.walk(&subject.each(&|track, axis| track.taps_of(window[axis])), &mut |tap| {
            let (kind, index) = subject.place(&subject.position(window, tap));
            if kind <= Kind::Fill {
                visit(tap, kind, &index);
            }
        });
    }

    /// The tap that a maximum, a minimum or a gradient picks in `window`, and its value.
    pub fn winner(&self, subject: &Subject, window: &At) -> Option<(At, f64)> {
        let displaces: fn(f64, Option<f64>) -> bool = match subject.action {
            Action::Pool(Reduction::Max, _) => |next, held| next.is_nan() || held.is_none_or(|held| next > held),
            Action::Pool(Reduction::MaxOfNumbers, _) => {
                |next, held| !next.is_nan() && held.is_none_or(|held| next > held)
            }
            Action::Pool(Reduction::Min, _) => |next, held| next.is_nan() || held.is_none_or(|held| next < held),
            Action::Gradient(Select::FirstMax) => |next, held| !held.is_some_and(|held| held >= next),
            Action::Gradient(Select::LastMax) => |next, held| !held.is_some_and(|held| held > next),
            Action::Gradient(Select::FirstMin) => |next, held| !held.is_some_and(|held| held <= next),
            Action::Gradient(Select::LastMin) => |next, held| !held.is_some_and(|held| held < next),
            _ => return None,
        };
        let mut winner: Option<(At, f64)> = None;
        Self::each_read(subject, window, &mut |tap, kind, index| {
            let value = self.held(subject, subject.channel, kind, index);
            if displaces(value, winner.map(|it| it.1)) {
                winner = Some((*tap, value));
            }
        });
        winner
    }

    /// The index that a max pool gives for the winner of `window`.
    pub fn winning_index(&self, subject: &Subject, window: &At) -> Option<i64> {
        let Op::Pool(Pool { dims, indices, .. }) = &subject.node.op else { return None };
        let position = subject.position(window, &self.winner(subject, window)?.0);
        // The op counts over what it is given, which includes any padding op's cells.
        let mut shape = self.shapes.0.clone();
        for (&axis, track) in dims.spatial.iter().zip(subject.own_tracks()) {
            *shape.get_mut(axis)? = track.axis.map_or(track.cells, |own| own.input());
        }
        let at = subject.each(&|track, axis| position[axis] / track.axis.map_or(1, |own| own.input_dilation()));
        Some(Self::count_over(indices.as_ref().unwrap_or(&dims.spatial), &shape, &subject.result_index(&at)))
    }

    /// The sums of the products in `window`: the shown channel's, and all the others'.
    fn convolve(&self, subject: &Subject, window: &At) -> [f64; 2] {
        let mut sums = [0.0; 2];
        Self::each_read(subject, window, &mut |tap, kind, index| {
            for (channel, weight) in subject.channels.read_by(subject.filter).zip(self.weights(subject, tap)) {
                sums[usize::from(channel != subject.channel)] += weight * self.held(subject, channel, kind, index);
            }
        });
        sums
    }

    fn pool(&self, subject: &Subject, window: &At, reduction: Reduction, steps: &mut Vec<String>) -> f64 {
        let mut total = f64::from(reduction == Reduction::Product);
        Self::each_read(subject, window, &mut |_, kind, index| {
            let value = self.held(subject, subject.channel, kind, index);
            match reduction {
                Reduction::Product => total = super::data::stored(total * value, self.element),
                Reduction::Norm(power) => total += f64::from((value.abs() as f32).powf(power)),
                _ => total += value,
            }
        });
        let (lowest, highest) = match self.element {
            Element::Int32 => (i32::MIN.into(), i32::MAX.into()),
            Element::Int8 => (-128.0, 127.0),
            Element::Uint8 => (0.0, 255.0),
            _ => (f64::NEG_INFINITY, f64::INFINITY),
        };
        match reduction {
            Reduction::Max | Reduction::MaxOfNumbers => self.winner(subject, window).map_or(lowest, |it| it.1),
            Reduction::Min => self.winner(subject, window).map_or(highest, |it| it.1),
            Reduction::Sum | Reduction::Product => total,
            Reduction::Norm(power) => (total as f32).powf(power.recip()).into(),
            Reduction::Average(divisor) => {
                let divisor = subject.divisor(window, divisor);
                steps.push(format!("{} ÷ {divisor}", number(total, 6)));
                let mean = if divisor == 0 { 0.0 } else { total / divisor as f64 };
                if self.element.is_integer() { mean.round() } else { mean }
            }
        }
    }

    /// How the output for `window` comes about.
    pub fn working(&self, subject: &Subject, window: &At) -> Working {
        let mut steps = Vec::new();
        let value = if let Action::Pool(reduction, _) = subject.action {
            self.pool(subject, window, reduction, &mut steps)
        } else {
            let [own, others] = self.convolve(subject, window);
            let rest = subject.channels.depth() - 1;
            if rest > 0 {
                let sign = if others < 0.0 { '−' } else { '+' };
                steps.push(format!(
                    "{sign} {} from {}",
                    number(others.abs(), 5),
                    if rest == 1 { "the other" } else { "the rest" }
                ));
            }
            steps.extend(self.bias.map(|bias| format!("+ bias {}", number(bias, 5))));
            if !steps.is_empty() {
                steps.insert(0, number(own, 6));
            }
            own + others + self.bias.unwrap_or(0.0)
        };
        let before = steps.is_empty();
        let result = self.finished(subject, window, value, Some(&mut steps));
        if before && !steps.is_empty() {
            steps.insert(0, number(value, 6));
        }
        Working { steps, result }
    }

    /// The output for `window`, computed once.
    pub fn output(&self, subject: &Subject, window: &At) -> f64 {
        let (order, mut results) = (subject.order(window), self.results.lock().unwrap_or_else(|it| it.into_inner()));
        // A step count that has saturated no longer tells windows apart.
        let known = results.get(&order).copied().filter(|_| order < i64::MAX);
        let result = known.unwrap_or_else(|| self.working(subject, window).result);
        if results.len() >= REMEMBERED {
            results.clear();
        }
        results.insert(order, result);
        result
    }
}

/// Outputs that are kept: many pictures' worth.
const REMEMBERED: usize = 8192;
