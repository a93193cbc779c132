//! Element types, shapes with unknown extents, and the roles of axes.

use std::fmt;

use stridelab_base::{Result, bail, ensure, error};

/// The length of an axis. `None` is unknown.
pub type Extent = Option<i64>;

/// The largest extent: the last whole number that JavaScript holds exactly.
pub(super) const LARGEST: i64 = (1 << 53) - 1;

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Element {
    /// Unsigned, 8 bits.
    Uint8,
    /// Signed, 8 bits.
    Int8,
    /// Signed, 32 bits. It stands for a framework's int64 too.
    Int32,
    /// IEEE single precision.
    #[default]
    Float32,
    /// Any other, such as bf16 or a quantised type. Its shapes can be explained, but it cannot be run.
    Other,
}

impl Element {
    /// Its name, as NumPy has it.
    pub const fn name(self) -> &'static str {
        ["uint8", "int8", "int32", "float32", "another type"][self as usize]
    }

    /// What `number` becomes in this type. Floats are truncated, and whole numbers wrap.
    #[inline]
    pub fn convert(self, number: f64) -> f64 {
        match self {
            Self::Uint8 => (number as i32 as u8).into(),
            Self::Int8 => (number as i32 as i8).into(),
            Self::Int32 => (number as i32).into(),
            Self::Float32 | Self::Other => (number as f32).into(),
        }
    }

    /// Whether it holds whole numbers.
    pub const fn is_integer(self) -> bool {
        matches!(self, Self::Uint8 | Self::Int8 | Self::Int32)
    }
}

/// What is known of a tensor without its data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Type {
    /// Its elements' type.
    pub element: Element,
    /// Its extents, if its rank is known.
    pub shape: Option<Vec<Extent>>,
}

/// Shows a shape as `1x3x?x?`, and rank 0 as `scalar`.
pub struct Shown<'a>(pub &'a [Extent]);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (axis, extent) in self.0.iter().enumerate() {
            f.write_str(if axis == 0 { "" } else { "x" })?;
            match extent {
                Some(extent) => write!(f, "{extent}")?,
                None => f.write_str("?")?,
            }
        }
        f.write_str(if self.0.is_empty() { "scalar" } else { "" })
    }
}

/// The extents, if every one is known.
pub fn known(shape: &[Extent]) -> Option<Vec<i64>> {
    shape.iter().copied().collect()
}

/// The product of the extents, if it is known. It saturates.
pub fn volume(shape: &[Extent]) -> Extent {
    let empty = shape.contains(&Some(0)).then_some(0);
    empty.or_else(|| shape.iter().try_fold(1_i64, |product, extent| Some(product.saturating_mul((*extent)?))))
}

/// The axis that `axis` means in a tensor of `rank`, where -1 is the last.
pub fn axis_index(axis: i64, rank: usize) -> Result<usize> {
    let index = usize::try_from(if axis < 0 { axis + rank as i64 } else { axis }).ok();
    index.filter(|&index| index < rank).ok_or_else(|| error!(Invalid, "a tensor of rank {rank} has no axis {axis}"))
}

/// Refuses axes that repeat or that a tensor of `rank` does not have.
pub(super) fn check_axes(axes: &[usize], rank: usize) -> Result<()> {
    for (at, axis) in axes.iter().enumerate() {
        ensure!(*axis < rank, Invalid, "a tensor of rank {rank} has no axis {axis}");
        ensure!(!axes[..at].contains(axis), Invalid, "axis {axis} is named twice");
    }
    Ok(())
}

/// What two statements of one extent come to, or both where they disagree.
pub(super) fn agree(a: Extent, b: Extent) -> Result<Extent, (i64, i64)> {
    match (a, b) {
        (Some(a), Some(b)) if a != b => Err((a, b)),
        _ => Ok(a.or(b)),
    }
}

/// What two statements of one shape come to, unless they disagree.
pub(super) fn merge(a: &[Extent], b: &[Extent]) -> Option<Vec<Extent>> {
    (a.len() == b.len()).then(|| a.iter().zip(b).map(|(&a, &b)| agree(a, b).ok()).collect())?
}

/// The shape that NumPy's broadcasting gives.
pub(super) fn broadcast(a: &[Extent], b: &[Extent]) -> Result<Vec<Extent>> {
    let from_end = |shape: &[Extent], at: usize| shape.iter().rev().nth(at).copied().unwrap_or(Some(1));
    let extent = |at| match (from_end(a, at), from_end(b, at)) {
        (Some(1), other) | (other, Some(1)) => Ok(other),
        (left, right) => agree(left, right).map_err(|(left, right)| {
            error!(Invalid, "{} and {} do not broadcast together: {left} is not {right}", Shown(a), Shown(b))
        }),
    };
    (0..a.len().max(b.len())).rev().map(extent).collect()
}

/// Which axis of a tensor is which. In a filter, `batch` is the output channels and `channel` the input channels.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dims {
    /// The batch axis, unless the tensor is unbatched.
    pub batch: Option<usize>,
    /// The channel axis. Only a pool may do without.
    pub channel: Option<usize>,
    /// The axes that a window slides over, in the order of the op's windows.
    pub spatial: Vec<usize>,
}

impl Dims {
    /// Batch, channels, then `spatial` axes: NCHW, or OIHW for a filter.
    pub fn channels_first(spatial: usize) -> Self {
        Self { batch: Some(0), channel: Some(1), spatial: (2..spatial + 2).collect() }
    }

    /// Batch, `spatial` axes, then channels: NHWC, or OHWI for a filter.
    pub fn channels_last(spatial: usize) -> Self {
        Self { batch: Some(0), channel: Some(spatial + 1), spatial: (1..=spatial).collect() }
    }

    /// A filter with its `spatial` axes first, then input and output channels: HWIO.
    pub fn spatial_first(spatial: usize) -> Self {
        Self { batch: Some(spatial + 1), channel: Some(spatial), spatial: (0..spatial).collect() }
    }

    /// Reads letters such as `"nhwc"` or `"HWIO"`. The spatial axes are taken in the order d, h, w.
    pub fn from_letters(letters: &str) -> Result<Self> {
        let find = |any: &[u8]| letters.bytes().position(|letter| any.contains(&letter.to_ascii_lowercase()));
        let spatial = [b"d", b"h", b"w"].into_iter().filter_map(|letter| find(letter)).collect();
        let dims = Self { batch: find(b"no"), channel: find(b"ci"), spatial };
        if dims.rank() != letters.len() {
            bail!(Invalid, "\"{letters}\" is not a layout such as NCHW or HWIO");
        }
        Ok(dims)
    }

    /// The same with the batch axis taken out.
    #[must_use]
    pub fn unbatched(&self) -> Self {
        let close_up = |axis: usize| axis - usize::from(self.batch.is_some_and(|batch| batch < axis));
        let spatial = self.spatial.iter().copied().map(close_up).collect();
        Self { batch: None, channel: self.channel.map(close_up), spatial }
    }

    /// The same with `batch` and `channel` exchanged: OIHW becomes IOHW.
    #[must_use]
    pub fn swapped(&self) -> Self {
        Self { batch: self.channel, channel: self.batch, spatial: self.spatial.clone() }
    }

    /// The axes in the order batch, channel, spatial.
    pub fn order(&self) -> Vec<usize> {
        self.batch.iter().chain(&self.channel).chain(&self.spatial).copied().collect()
    }

    /// How many axes have a role.
    pub fn rank(&self) -> usize {
        usize::from(self.batch.is_some()) + usize::from(self.channel.is_some()) + self.spatial.len()
    }

    /// The batch's extent in `shape`: 1 if there is no such axis.
    pub fn batch_of(&self, shape: &[Extent]) -> Extent {
        self.batch.map_or(Some(1), |axis| shape[axis])
    }

    /// The channels' extent in `shape`: 1 if there is no such axis.
    pub fn channels_of(&self, shape: &[Extent]) -> Extent {
        self.channel.map_or(Some(1), |axis| shape[axis])
    }

    /// The spatial extents in `shape`.
    pub fn spatial_of(&self, shape: &[Extent]) -> Vec<Extent> {
        self.spatial.iter().map(|&axis| shape[axis]).collect()
    }

    /// The shape that has these extents in these roles. Every axis must have a role.
    pub fn shape(&self, batch: Extent, channels: Extent, spatial: &[Extent]) -> Vec<Extent> {
        let mut shape = vec![None; self.rank()];
        let roles = self.batch.map(|axis| (axis, batch)).into_iter().chain(self.channel.map(|axis| (axis, channels)));
        for (axis, extent) in roles.chain(self.spatial.iter().copied().zip(spatial.iter().copied())) {
            shape[axis] = extent;
        }
        shape
    }
}
