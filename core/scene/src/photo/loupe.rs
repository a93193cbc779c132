//! One window of a filtered photograph, close up.

use stridelab_base::window::div_ceil;
use stridelab_base::{Result, bail};
use stridelab_model::program::{Op, Pool, Reduction, Spread};

use super::Filter;
use crate::drawing::text;
use crate::subject::track::{Kind, Track};

/// The most taps each way that are listed.
const LISTED_TAPS: i64 = 15;

/// A picture that can be read pixel by pixel.
#[derive(Clone, Copy)]
pub struct Raster<'a> {
    /// Pixels down and across.
    pub size: [i64; 2],
    /// The pixel at a row-major index.
    pub pixel: &'a dyn Fn(i64) -> [u8; 3],
}

/// What lies under one tap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tap {
    /// The pixel, unless it is padding or an inserted zero.
    pub pixel: Option<[u8; 3]>,
    /// Its value in the chosen channel. A pool passes over padding.
    pub value: Option<f32>,
    /// The weight that it meets.
    pub weight: Option<f32>,
}

/// A window, and what is made of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Loupe {
    /// In the input and in the output: the top, left, height and width, as fractions of the picture's.
    pub frames: [[f64; 4]; 2],
    /// From one window to the next, down and across, as fractions too.
    pub step: [f64; 2],
    /// Row by row. There are none for a window too large to list.
    pub taps: Vec<Tap>,
    /// Taps in a row.
    pub columns: usize,
    /// The pixel that is shown for it.
    pub result: [u8; 3],
    /// The arithmetic, in words.
    pub sentence: String,
}

/// A number as the diagram writes it, in about `room` characters.
pub fn number(value: f32, room: usize) -> String {
    text::number(value.into(), room)
}

/// The rectangle from `first` to `last`, as fractions of `whole`.
fn frame(first: [i64; 2], last: [i64; 2], whole: [i64; 2]) -> [f64; 4] {
    let numbers = [first[0], first[1], last[0] - first[0] + 1, last[1] - first[1] + 1];
    [0, 1, 2, 3].map(|at| numbers[at] as f64 / whole[at % 2] as f64)
}

impl Filter {
    fn track(&self, axis: usize, cells: i64) -> Result<Track> {
        let windows = match &self.op {
            Op::Pool(Pool { spread: Spread::Adaptive(outputs), .. }) => {
                return Track::adaptive(cells, outputs[axis].unwrap_or(cells));
            }
            Op::Unpool(unpool) => Some(unpool.windows.clone()),
            op => op.windows(),
        };
        let Some(windows) = windows else { bail!(Internal, "a filter has no windows") };
        Track::sliding(&windows[axis], cells, self.pads[axis])
    }

    /// The weight that a tap of the plain window meets.
    fn weight_on(&self, tap: [i64; 2]) -> Option<f32> {
        let Op::Conv(conv) = &self.op else { return None };
        let stored =
            |axis: usize| if conv.reads_backwards(axis) { conv.windows[axis].taps - 1 - tap[axis] } else { tap[axis] };
        self.weight((stored(0) * conv.windows[1].taps + stored(1)) as usize)
    }

    /// The window that is at fractions `at` of the way down and across, in one `channel` of the filter's `input`.
    pub fn loupe(&self, input: Raster<'_>, output: Raster<'_>, at: [f64; 2], channel: usize) -> Result<Loupe> {
        let tracks = [self.track(0, input.size[0])?, self.track(1, input.size[1])?];
        let each = |number: &dyn Fn(&Track, usize) -> i64| [0, 1].map(|axis| number(&tracks[axis], axis));
        let window = each(&|track, axis| ((at[axis] * track.windows as f64) as i64).min(track.windows - 1).max(0));
        let size = each(&|track, axis| track.taps_of(window[axis]));
        let position = |tap: [i64; 2]| each(&|track, axis| track.position(window[axis], tap[axis]));

        let tap = |order: i64| {
            let tap = [order / size[1], order % size[1]];
            let [(down, row), (across, column)] = [0, 1].map(|axis| tracks[axis].place(position(tap)[axis]));
            let (kind, weight) = (down.max(across), self.weight_on(tap));
            let pixel = (kind <= Kind::Copy).then(|| (input.pixel)(row * input.size[1] + column));
            let padding = if kind == Kind::Fill { Some(self.fill as f32) } else { weight.map(|_| 0.0) };
            Tap { pixel, value: pixel.map(|pixel| pixel[channel].into()).or(padding), weight }
        };
        let listed = size[0].max(size[1]) <= LISTED_TAPS;
        let count = if listed || !self.weights.is_empty() { size[0] * size[1] } else { 0 };
        let mut taps: Vec<Tap> = (0..count).map(tap).collect();

        // The input's rows and columns from the first tap to the last. Padding has numbers outside the picture.
        let spacing = each(&|track, _| track.position_of(1) - track.position_of(0));
        let from_start = |tap: [i64; 2]| each(&|track, axis| position(tap)[axis] - track.position_of(0));
        let first = each(&|_, axis| div_ceil(from_start([0, 0])[axis], spacing[axis]));
        let last =
            each(&|_, axis| from_start(size.map(|taps| taps - 1))[axis].div_euclid(spacing[axis]).max(first[axis]));
        let read = frame(first, last, input.size);

        let (name, result, written) = if let Op::Unpool(_) | Op::SelectAndScatter(..) = self.op {
            let largest = |channel| taps.iter().filter_map(|tap| tap.pixel).map(|pixel: [u8; 3]| pixel[channel]).max();
            ("window", [0, 1, 2].map(|channel: usize| largest(channel).unwrap_or(0)), read)
        } else {
            ("output", (output.pixel)(window[0] * output.size[1] + window[1]), frame(window, window, output.size))
        };
        let ([y, x], [top, left], [bottom, right]) = (window, first, last);
        let place = format!("{name}[{y}, {x}] reads rows {top} to {bottom} and columns {left} to {right}.");
        let sentence = format!("{} {}", place.replace('-', "−"), self.arithmetic(&taps, result[channel]));
        taps.retain(|_| listed);
        let step = tracks.map(|track| 1.0 / track.windows.max(1) as f64);
        Ok(Loupe { frames: [read, written], step, taps, columns: size[1] as usize, result, sentence })
    }

    fn arithmetic(&self, taps: &[Tap], shown: u8) -> String {
        match &self.op {
            Op::Conv(_) => {
                let (divisor, bias) = self.scale();
                let sum: f32 = taps.iter().filter_map(|tap| Some(tap.value? * tap.weight?)).sum();
                let division = if divisor == 1.0 { String::new() } else { format!(" ÷ {}", number(divisor, 6)) };
                let grey = if bias == 0.0 { "" } else { " + 128" };
                let verb = if (0.0..=255.0).contains(&(sum / divisor + bias)) { "gives" } else { "is clipped to" };
                let sum = number(sum, 9);
                format!("The products sum to {sum}. For the screen, {sum}{division}{grey} {verb} {shown}.")
            }
            Op::Pool(pool) => {
                let name = match pool.reduction {
                    Reduction::Max | Reduction::MaxOfNumbers => "largest",
                    Reduction::Min => "smallest",
                    Reduction::Average(_) => "average",
                    _ => "result, scaled for the screen,",
                };
                format!("The {name} is {shown}.")
            }
            _ => "A max pool takes its largest value, which goes back where it came from. The rest stay 0.".into(),
        }
    }
}
