//! A convolution or a sliding pool, whole: what translating, comparing and editing all reason about.
//!
//! One framework's layer is another's pad, call and crop. [`fold`] gathers those into one [`Slide`], and a
//! [`Footprint`] says whether two ways of padding come to the same windows.

mod fold;

pub(crate) use fold::{Folded, Graph};

use stridelab_base::window::{Axis, Padding, Rounding, Window};

use crate::program::{Conv, Dims, Divisor, Extent, Fill, Groups, Node, Op, Pool, Program, Reduction, Spread};

/// The calls that frameworks tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Conv,
    Depthwise,
    Transposed,
    Pool,
}

/// Windows that slide over an input.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Slide {
    /// The windows and layouts. A pool is described as a depthwise convolution whose filter is not used.
    pub form: Conv,
    /// What a pool makes of a window.
    pub reduction: Option<Reduction>,
    /// What a convolution's padding holds.
    pub fill: Fill,
    pub batch: Extent,
    /// Input channels.
    pub inputs: Extent,
    /// Output channels.
    pub outputs: Extent,
    /// The input's spatial extents.
    pub extents: Vec<Extent>,
}

/// What padding and rounding decide along one axis. Where these agree, so do the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// How far before the input the first window starts.
    pub before: i64,
    /// How many windows there are.
    pub output: i64,
    /// The cells before and after the input that an average's divisor counts.
    pub counted: (i64, i64),
}

impl Slide {
    /// The op of `node` on its own, if it is a convolution or a sliding pool.
    pub fn of(program: &Program, node: &Node) -> Option<Self> {
        let (input, output) = (program.shape(*node.inputs.first()?)?, program.shape(node.outputs[0])?);
        let (form, reduction) = match &node.op {
            Op::Conv(conv) => ((**conv).clone(), None),
            Op::Pool(Pool { dims, spread: Spread::Sliding(windows), reduction, .. }) => {
                return Some(Self::pool(dims, windows.clone(), *reduction, input));
            }
            _ => return None,
        };
        Some(Self { outputs: form.output.channels_of(output), ..Self::over(form, reduction, input) })
    }

    /// A pool over an input of this shape.
    pub fn pool(dims: &Dims, windows: Vec<Window>, reduction: Reduction, input: &[Extent]) -> Self {
        let form = Conv { groups: Groups::Depthwise, ..Conv::new(dims.clone(), dims.clone(), windows) };
        Self::over(form, Some(reduction), input)
    }

    fn over(form: Conv, reduction: Option<Reduction>, input: &[Extent]) -> Self {
        let (batch, inputs) = (form.input.batch_of(input), form.input.channels_of(input));
        let extents = form.input.spatial_of(input);
        Self { form, reduction, fill: Fill::Constant, batch, inputs, outputs: inputs, extents }
    }

    pub fn kind(&self) -> Kind {
        match self.form.groups {
            _ if self.reduction.is_some() => Kind::Pool,
            _ if self.form.transposed.is_some() => Kind::Transposed,
            Groups::Depthwise => Kind::Depthwise,
            Groups::Count(_) => Kind::Conv,
        }
    }

    /// How many spatial axes there are.
    pub fn rank(&self) -> usize {
        self.form.windows.len()
    }

    pub fn windows(&self) -> &[Window] {
        &self.form.windows
    }

    /// One number of each window.
    pub fn each(&self, number: fn(&Window) -> i64) -> Vec<i64> {
        self.windows().iter().map(number).collect()
    }

    /// Whether any window passes `test`.
    pub fn any(&self, test: fn(&Window) -> bool) -> bool {
        self.windows().iter().any(test)
    }

    /// The same with every window changed.
    pub fn map(&self, change: &dyn Fn(usize, &mut Window)) -> Self {
        let mut changed = self.clone();
        changed.form.windows.iter_mut().enumerate().for_each(|(axis, window)| change(axis, window));
        changed
    }

    pub fn groups(&self) -> Extent {
        if let Groups::Count(count) = self.form.groups { Some(count) } else { self.inputs }
    }

    /// The taps of one window over all its axes.
    pub fn volume(&self) -> f64 {
        self.windows().iter().map(|window| window.taps as f64).product()
    }

    /// Whether an average's divisor counts padding.
    pub fn counts_padding(&self) -> bool {
        self.reduction == Some(Reduction::Average(Divisor::Padded))
    }

    /// Whether some window rounds up.
    pub fn rounds_up(&self) -> bool {
        self.any(|window| window.rounding != Rounding::Floor)
    }

    /// The kind of "same" that every axis has, if they all have one.
    pub fn same(&self) -> Option<Padding> {
        let first = self.windows().first()?.padding;
        let shared = self.windows().iter().all(|window| window.padding == first);
        (shared && !matches!(first, Padding::Explicit(..))).then_some(first)
    }

    /// The padding of each axis, if all of it is explicit.
    pub fn explicit(&self) -> Option<Vec<(i64, i64)>> {
        let pair = |window: &Window| matches!(window.padding, Padding::Explicit(..)).then(|| window.padding.share(0));
        self.windows().iter().map(pair).collect()
    }

    /// Whether there is no padding.
    pub fn valid(&self) -> bool {
        !self.any(|window| window.padding != Padding::VALID)
    }

    /// A transposed convolution's output padding along `axis`.
    pub fn extra(&self, axis: usize) -> i64 {
        self.form.transposed.as_ref().map_or(0, |extras| extras[axis])
    }

    /// What a transposed convolution crops along each axis, net of output padding.
    pub fn crops(&self) -> Option<Vec<(i64, i64)>> {
        (0..self.rank()).map(|axis| self.form.crop(axis)).collect()
    }

    /// The same numbers, said as a plain convolution over inserted zeros.
    pub fn plain(&self) -> Option<Self> {
        let mut plain = self.clone();
        if plain.form.transposed.take().is_some() {
            plain.form.windows = self.form.plain_windows()?;
            plain.form.flipped.iter_mut().for_each(|flipped| *flipped ^= true);
        }
        Some(plain)
    }

    /// The plain window along `axis`, over the input.
    pub fn axis(&self, axis: usize) -> Option<Axis> {
        self.form.plain_windows()?[axis].over(self.extents[axis]?).ok()
    }

    /// The result's spatial extents.
    pub fn output_extents(&self) -> Vec<Extent> {
        (0..self.rank()).map(|axis| self.axis(axis).map(|axis| axis.output())).collect()
    }

    /// The result's shape, where every axis has a role.
    pub fn output_shape(&self) -> Vec<Extent> {
        let batch = self.batch.map(|batch| batch / self.form.batch_groups);
        self.form.output.shape(batch, self.outputs, &self.output_extents())
    }

    /// Where the windows lie along an axis.
    pub fn footprint(&self, axis: &Axis) -> Footprint {
        let reached = axis.reach() - axis.before() - axis.dilated_input();
        let counted = (axis.before().max(0), axis.after().min(reached).max(0));
        let counted = if self.counts_padding() { counted } else { (0, 0) };
        Footprint { before: axis.before(), output: axis.output(), counted }
    }
}
