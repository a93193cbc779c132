//! What builds up in one output cell of a stamping, an unpooling or a gradient.

use stridelab_model::program::Op;

use super::data::flat;
use super::samples::scrambled;
use super::track::Kind;
use super::values::Values;
use super::{Action, At, Subject};

impl Subject {
    /// Calls `visit` with each window that covers `position`, and with its tap that lies there.
    pub fn each_covering(&self, position: &At, visit: &mut dyn FnMut(&At, &At)) {
        let pairs: Vec<_> = self.tracks.iter().zip(position).map(|(track, &at)| track.covering(at)).collect();
        self.walk(&self.each(&|_, axis| pairs[axis].count), &mut |nth| {
            let window = self.each(&|_, axis| pairs[axis].first.0 + nth[axis] * pairs[axis].step.0);
            visit(&window, &self.each(&|_, axis| pairs[axis].first.1 + nth[axis] * pairs[axis].step.1));
        });
    }

    /// The first window, in the order of the steps, that covers `position`.
    pub fn first_covering(&self, position: &At) -> Option<At> {
        let covered = self.product(&|track, axis| track.covering(position[axis]).count) > 0;
        covered.then(|| self.each(&|track, axis| track.covering(position[axis]).first.0))
    }
}

impl Values {
    /// The position that an unpooling or a gradient sends the value of `window` to.
    pub fn target(&self, subject: &Subject, window: &At) -> Option<At> {
        let Op::Unpool(unpool) = &subject.node.op else {
            return self.winner(subject, window).map(|(tap, _)| subject.position(window, &tap));
        };
        if let Some(index) = self.second(subject, window) {
            let source = subject.result_index(window);
            let target = Self::aimed(&unpool.indices, &self.field_shape(subject), source, index);
            let spatial =
                |axis: usize| axis.checked_sub(subject.lifted).map_or(0, |axis| target[unpool.dims.spatial[axis]]);
            let position = subject.each(&|_, axis| spatial(axis));
            return (subject.result_index(&position) == target).then_some(position);
        }
        let position = subject.each(&|track, axis| {
            let tap = scrambled(axis as i64 + 7, window, track.taps() as u32);
            track.position(window[axis], tap.into()).min(track.cells - 1).max(0)
        });
        (subject.place(&position).0 == Kind::Real).then_some(position)
    }

    /// The index that an unpooling has for `window`.
    pub fn unpooling_index(&self, subject: &Subject, window: &At) -> Option<f64> {
        let Op::Unpool(unpool) = &subject.node.op else { return None };
        self.second(subject, window).or_else(|| {
            let target = subject.result_index(&self.target(subject, window)?);
            Some(Self::count_over(&unpool.indices, &self.field_shape(subject), &target) as f64)
        })
    }

    /// The output at `position` once the windows up to order `last` have had their turn. When no more will come, it is
    /// the layer's result.
    pub fn built_up(&self, subject: &Subject, position: &At, last: i64) -> f64 {
        let (mut total, mut complete) = (self.bias.unwrap_or(0.0), true);
        subject.each_covering(position, &mut |window, tap| {
            if subject.action != Action::Stamp && self.target(subject, window) != Some(*position) {
                return;
            }
            match &subject.node.op {
                _ if subject.order(window) > last => complete = false,
                Op::Conv(_) => {
                    let reads = subject.channels.read_by(subject.filter).zip(self.weights(subject, tap));
                    reads.for_each(|(channel, weight)| total += weight * self.input(subject, channel, window));
                }
                Op::Unpool(unpool) if !unpool.adds => total = self.spot(subject, window),
                _ => total += self.spot(subject, window),
            }
        });
        let (kind, index) = subject.place(position);
        if !complete || kind != Kind::Real {
            return total;
        }
        if subject.action == Action::Unpool && self.second.is_some() {
            let key = flat(&subject.each(&|track, _| track.cells)[..subject.rank()], &index);
            total = self.results.lock().ok().and_then(|landed| landed.get(&key).copied()).unwrap_or(0.0);
        }
        self.finished(subject, &index, total, None)
    }
}
