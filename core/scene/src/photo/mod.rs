//! One layer's window over a photograph.
//!
//! A photograph has its own size and three channels, so a [`Filter`] keeps only the layer's windows, its padding and the
//! kernel that the diagram shows, and runs them over red, green and blue alike. A 1-D layer slides along the rows, and a
//! 3-D one lends its last two axes.

mod apply;
mod loupe;
mod sweep;

use stridelab_base::limits::PHOTO_TAPS;
use stridelab_base::window::Window;
use stridelab_base::{Result, bail, ensure, error};
use stridelab_model::program::{Conv, Dims, Edge, Extent, Fill, Groups, Op, Pool, Program, Reduction, Spread, Unpool};

pub use self::apply::{Filtered, Photo};
pub use self::loupe::{Loupe, Raster, Tap, number};
pub use self::sweep::Sweep;
use crate::address::{Address, parse_shapes, write_shapes};
use crate::options::{Edit, KernelPreset, Options, Way};
use crate::subject::Subject;
use crate::subject::data::Data;
use crate::subject::values::Values;

/// What a layer does to each channel of a photograph.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    /// Over two spatial axes, channels first. A convolution is depthwise.
    op: Op,
    /// The padding op before it, down and across, and its constant.
    pads: [(Edge, Fill); 2],
    fill: f64,
    preset: KernelPreset,
    /// A convolution's weights as they are stored, row by row, each with the cell that typing over it edits.
    weights: Vec<Edit>,
}

/// The last two of a layer's axes. `unit` stands for one that it lacks.
fn plane<T: Clone>(axes: &[T], unit: T) -> Vec<T> {
    let padded = [&[unit.clone(), unit], axes].concat();
    padded[padded.len() - 2..].to_vec()
}

impl Filter {
    /// The layer and the kernel that `options` choose.
    pub fn new(program: &Program, options: &Options) -> Result<Self> {
        let subject = Subject::new(program, &Options { way: Way::Zeros, ..options.clone() })?;
        let (dims, rank) = (Dims::channels_first(2), subject.rank());
        let (tracks, windows) = (&subject.tracks[rank - 2..], |all: &[Window]| plane(all, Window::new(1)));
        let op = match &subject.node.op {
            Op::Conv(conv) => {
                let mut conv = Conv {
                    flipped: plane(&conv.flipped, false),
                    transposed: conv.transposed.as_deref().map(|extra| plane(extra, 0)),
                    groups: Groups::Depthwise,
                    ..Conv::new(dims.clone(), dims, windows(&conv.windows))
                };
                conv.windows.iter_mut().zip(tracks).for_each(|(window, track)| window.taps = track.taps());
                Op::Conv(Box::new(conv))
            }
            Op::Pool(pool) => {
                let spread = match &pool.spread {
                    Spread::Sliding(all) => Spread::Sliding(windows(all)),
                    Spread::Adaptive(outputs) => Spread::Adaptive(plane(outputs, None)),
                };
                Op::Pool(Pool { dims, spread, reduction: pool.reduction, indices: None })
            }
            Op::Unpool(it) => Op::Unpool(Unpool {
                dims,
                windows: windows(&it.windows),
                output: vec![],
                indices: vec![2, 3],
                adds: it.adds,
            }),
            Op::SelectAndScatter(_, all, select) => Op::SelectAndScatter(dims, windows(all), *select),
            _ => bail!(Internal, "this op has no window"),
        };

        let values = Values::new(program, &subject, options, &|value| Ok(Data::stated(program, value)), 1)?;
        let (rows, columns, mut weights) = (tracks[0].taps(), tracks[1].taps(), Vec::new());
        if subject.has_kernel() {
            let fits = rows * columns <= PHOTO_TAPS;
            ensure!(fits, Limit, "a {rows} × {columns} kernel is past a photograph's limit of {PHOTO_TAPS} taps");
            let values = values.as_ref().ok_or_else(|| error!(Limit, "this filter has too many weights to read"))?;
            let mut stored = subject.each(&|track, _| track.taps() / 2);
            for at in 0..rows * columns {
                (stored[rank - 2], stored[rank - 1]) = (at / columns, at % columns);
                let value = values.weight(&subject, &subject.stored_tap(&stored)) as f32;
                weights.push(Edit { cell: subject.edit_key(true, &stored), value });
            }
        }
        let fill = values.map_or(0.0, |values| values.fill);
        Ok(Self { op, pads: [tracks[0].pad, tracks[1].pad], fill, preset: options.kernel, weights })
    }

    /// The text from which [`Self::requested`] makes the same filter, in a worker.
    pub fn request(source: &str, shapes: &[Vec<Extent>], options: &Options) -> String {
        let mut address = Address::default();
        address.set("source", source);
        address.set("shapes", &write_shapes(shapes));
        options.pairs().iter().for_each(|(key, value)| address.set(key, value));
        address.to_string()
    }

    /// The filter that a [`Self::request`] asks for.
    pub fn requested(request: &str) -> Result<Self> {
        let address = Address::parse(request)?;
        let text = |key| address.get(key).unwrap_or_default();
        Self::new(&stridelab_model::read(text("source"), &parse_shapes(text("shapes"))?)?, &Options::among(&address)?)
    }

    /// The kernel's rows and columns, if it has a kernel.
    pub fn kernel_size(&self) -> Option<[usize; 2]> {
        let Op::Conv(conv) = &self.op else { return None };
        Some([0, 1].map(|axis| conv.windows[axis].taps as usize))
    }

    /// Weight `at` of the kernel, counted row by row.
    pub fn weight(&self, at: usize) -> Option<f32> {
        self.weights.get(at).map(|weight| weight.value)
    }

    /// The edit that gives weight `at` this value, here and in the diagram.
    pub fn edit(&self, at: usize, value: f32) -> Option<Edit> {
        self.weights.get(at).filter(|_| value.is_finite()).map(|&weight| Edit { value, ..weight })
    }

    /// What a result is divided by, and what is then added, to bring it to 0 to 255. A kernel keeps a flat area's
    /// brightness, or if its weights cancel out, shows 0 as mid-grey.
    fn scale(&self) -> (f32, f32) {
        match &self.op {
            Op::Conv(conv) => {
                let sum: f32 = self.weights.iter().map(|it| it.value).sum();
                let size: f32 = self.weights.iter().map(|it| it.value.abs()).sum();
                // Inserted zeros leave each output with only a share of the weights.
                let cells = |window: &Window| window.input_dilation as f32;
                let share: f32 = conv.plain_windows().iter().flatten().map(cells).product();
                match size {
                    0.0 => (1.0, 0.0),
                    _ if sum.abs() > size / 1000.0 => (sum / share, 0.0),
                    _ => (size / 4.0, 128.0),
                }
            }
            Op::Pool(Pool { reduction: Reduction::Sum, spread: Spread::Sliding(windows), .. }) => {
                (windows.iter().map(|window| window.taps as f32).product(), 0.0)
            }
            _ => (1.0, 0.0),
        }
    }
}
