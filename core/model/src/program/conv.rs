//! Convolution in all its forms, and the shapes that it takes and gives.

use stridelab_base::window::{Padding, Window};
use stridelab_base::{Result, ensure, error};

use super::pool::output_extent;
use super::shape::{agree, check_axes};
use super::{Dims, Extent};

/// How the channels are split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Groups {
    /// Into this many groups.
    Count(i64),
    /// One group for each input channel.
    Depthwise,
}

/// Which of a filter's two channel axes counts all the channels. The other counts one group's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whole {
    /// The outputs, as in most filters.
    Outputs,
    /// The inputs, as in PyTorch's transposed filters and TensorFlow's depthwise ones.
    Inputs,
}

/// A convolution, as the deep-learning frameworks mean it: a cross-correlation. Whole numbers sum in int32.
#[derive(Clone, Debug, PartialEq)]
pub struct Conv {
    /// The input's axes.
    pub input: Dims,
    /// The filter's axes: `batch` goes with this op's output channels, and `channel` with its input channels.
    pub filter: Dims,
    /// The result's axes.
    pub output: Dims,
    /// One for each spatial axis. Leave `taps` 0 to take it from the filter; it stays 0 while that is unknown.
    pub windows: Vec<Window>,
    /// For each spatial axis, whether the kernel is read backwards.
    pub flipped: Vec<bool>,
    /// Set for a transposed convolution, to each axis's output padding. Each input then stamps the kernel, `stride`
    /// apart. Explicit padding is cropped from the stamps, and output padding is added after them. "Same" gives
    /// input × stride cells.
    pub transposed: Option<Vec<i64>>,
    /// How the channels are split.
    pub groups: Groups,
    /// Which channel axis of the filter is not divided by the groups.
    pub whole: Whole,
    /// StableHLO's batch groups: part g of the batch meets part g of the output channels.
    pub batch_groups: i64,
}

impl Conv {
    /// An ordinary convolution in one group, whose result is laid out as its input is.
    pub fn new(input: Dims, filter: Dims, windows: Vec<Window>) -> Self {
        Self {
            output: input.clone(),
            input,
            filter,
            flipped: vec![false; windows.len()],
            windows,
            transposed: None,
            groups: Groups::Count(1),
            whole: Whole::Outputs,
            batch_groups: 1,
        }
    }

    /// What a transposed convolution crops from the two ends of its stamps along `axis`, net of output padding.
    pub fn crop(&self, axis: usize) -> Option<(i64, i64)> {
        let (window, extra) = (self.windows[axis], self.transposed.as_ref()?[axis]);
        match window.padding {
            Padding::Explicit(before, after) => Some((before, after - extra)),
            _ if window.taps == 0 => None,
            same => {
                let surplus = window.span() - window.stride;
                let before = same.share((surplus + extra).max(0)).0;
                Some((before, surplus - before))
            }
        }
    }

    /// The plain window along each spatial axis, once the kernel's size is known.
    pub fn plain_windows(&self) -> Option<Vec<Window>> {
        (0..self.windows.len()).map(|axis| self.plain_window(axis)).collect()
    }

    fn plain_window(&self, axis: usize) -> Option<Window> {
        let window = Some(self.windows[axis]).filter(|window| window.taps > 0)?;
        Some(self.crop(axis).map_or(window, |crop| window.transposed(crop)))
    }

    /// Whether the plain window along `axis` reads the kernel backwards.
    pub fn reads_backwards(&self, axis: usize) -> bool {
        self.flipped[axis] != self.transposed.is_some()
    }

    /// How many groups there are, given the input's shape.
    pub fn group_count(&self, input: &[Extent]) -> Extent {
        match self.groups {
            Groups::Count(count) => Some(count),
            Groups::Depthwise => self.input.channels_of(input),
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        let count = self.windows.len();
        for (name, dims) in [("input", &self.input), ("filter", &self.filter), ("result", &self.output)] {
            let spatial = dims.spatial.len();
            ensure!(spatial == count, Invalid, "the {name} has {spatial} spatial axes, but the window has {count}");
            ensure!(dims.channel.is_some(), Invalid, "the {name} has no channel axis");
            check_axes(&dims.order(), dims.rank())?;
        }
        let extras = self.transposed.as_deref();
        let whole = self.filter.batch.is_some() && self.input.batch.is_some() == self.output.batch.is_some();
        let even = self.flipped.len() == count && extras.is_none_or(|extras| extras.len() == count);
        ensure!(whole && even, Invalid, "the convolution's settings do not all have {count} spatial axes");
        ensure!(count <= 3, Unsupported, "a convolution can have up to 3 spatial axes, not {count}");
        for &extra in extras.unwrap_or_default() {
            Window { padding: Padding::Explicit(0, extra), ..Window::new(1) }.check()?;
        }
        if let Groups::Count(groups) = self.groups {
            ensure!(groups > 0, Invalid, "there must be at least 1 group, not {groups}");
            ensure!(groups == 1 || self.batch_groups == 1, Invalid, "channels and batch cannot both be in groups");
        }
        ensure!(self.batch_groups > 0, Invalid, "there must be at least 1 batch group, not {}", self.batch_groups);
        Ok(())
    }

    /// The result's shape. It also fills in what the input, the filter and the windows imply about each other.
    pub(super) fn infer(&mut self, input: &mut [Extent], filter: &mut [Extent]) -> Result<Vec<Extent>> {
        let outputs = self.infer_channels(input, filter)?;
        let batch = self.input.batch_of(input);
        for (name, count) in [("the batch", batch), ("the output channels", outputs)] {
            divide(name, count, Some(self.batch_groups))?;
        }
        let mut spatial = Vec::new();
        for axis in 0..self.windows.len() {
            let (window, size) = (&mut self.windows[axis], &mut filter[self.filter.spatial[axis]]);
            *size = agree(*size, Some(window.taps).filter(|&taps| taps != 0))
                .map_err(|(has, said)| error!(Invalid, "the kernel's size is given as {said}, but it is {has}"))?;
            Window { taps: size.unwrap_or(1), ..*window }.check()?;
            window.taps = size.unwrap_or(0);
            let (window, cells) = (*window, input[self.input.spatial[axis]]);
            spatial.push(match self.plain_window(axis) {
                Some(plain) => output_extent(&plain, cells)?,
                None if matches!(window.padding, Padding::Explicit(..)) => None,
                None if self.transposed.is_some() => cells.map(|cells| cells.saturating_mul(window.stride)),
                None => output_extent(&Window { taps: 1, ..window }, cells)?,
            });
        }
        Ok(self.output.shape(batch.map(|batch| batch / self.batch_groups), outputs, &spatial))
    }

    fn infer_channels(&self, input: &mut [Extent], filter: &mut [Extent]) -> Result<Extent> {
        let (Some(channel), Some(reads), Some(writes)) = (self.input.channel, self.filter.channel, self.filter.batch)
        else {
            return Ok(None);
        };
        let times = |count: Extent, groups: Extent| Some(count?.saturating_mul(groups?));
        let expected = match self.whole {
            Whole::Inputs => filter[reads],
            Whole::Outputs => times(filter[reads], self.group_count(input)),
        };
        input[channel] = agree(input[channel], expected).map_err(|(has, expected)| {
            let groups = match (self.groups, filter[reads]) {
                (Groups::Count(groups @ 2..), Some(each)) if each != expected => {
                    format!(" ({groups} groups of {each})")
                }
                _ => String::new(),
            };
            error!(Invalid, "the input has {has} channels, but the filter reads {expected}{groups}")
        })?;
        let groups = self.group_count(input);
        let each = divide("the input channels", input[channel], groups)?;
        if self.whole == Whole::Inputs {
            filter[reads] = input[channel];
            return Ok(times(filter[writes], groups));
        }
        filter[reads] = filter[reads].or(each);
        divide("the output channels", filter[writes], groups)?;
        Ok(filter[writes])
    }
}

fn divide(name: &str, count: Extent, groups: Extent) -> Result<Extent> {
    let (Some(count), Some(groups)) = (count, groups) else { return Ok(None) };
    ensure!(groups > 0 && count % groups == 0, Invalid, "{name}, {count}, cannot be split into {groups} groups");
    Ok(Some(count / groups))
}
