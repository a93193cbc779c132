//! Windows that read one channel each: depthwise convolution and pooling. This picks their lanes and tile.

pub mod fold;
mod sheet;
mod walk;

use stridelab_base::Result;

use self::fold::{Fold, Weighted};
pub use self::sheet::Kernel;
use self::sheet::Tile;
use self::walk::Walk;
use crate::Element;
use crate::scratch::Buffer;
use crate::slab::Cuts;
use crate::task::{Task, Track};

/// What lies in the lanes of a vector when each channel is computed by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// Channels of one pixel. Windows slide along the row.
    Channels,
    /// The channels of neighbouring pixels, as they lie in a channels-last row. Windows slide down the columns.
    Pixels,
    /// Neighbouring cells of one channel's row. Windows slide down the columns.
    Plane,
}

impl Lanes {
    /// Those that move the least data for `task`.
    pub(crate) fn choose(task: &Task) -> Self {
        let (channels, width) = (task.channels.count, &task.tracks[2]);
        let interleaved = task.channels.from == 1 && channels > 1;
        let short = width.outputs < 48 || width.stride > 1;
        if channels >= 4 && (short || interleaved && (channels.is_multiple_of(4) || channels > 32)) {
            Self::Channels
        } else if interleaved && width.stride == 1 {
            Self::Pixels
        } else if interleaved && channels >= 3 {
            Self::Channels
        } else {
            Self::Plane
        }
    }

    /// The axis along which windows slide.
    fn axis(self) -> usize {
        if self == Self::Channels { 2 } else { 1 }
    }
}

/// How a job's channels are computed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scheme<T> {
    pub lanes: Lanes,
    pub kernel: Kernel<T>,
}

/// Elements in a slab. With what is staged from it, it fits a second-level cache of 512 kB.
const SLAB: usize = 64 << 10;

impl<T: Element> Scheme<T> {
    /// The scheme for a fold that takes one tap at a time.
    pub fn new<F: Fold<T>>(task: &Task, lanes: Lanes) -> Self {
        let channels = task.channels.count;
        let wide = match lanes {
            Lanes::Channels => {
                channels.is_multiple_of(16) || channels >= 12 && task.tracks[2].outputs <= 2 || channels > 48
            }
            _ => task.tracks[2].outputs > 8,
        };
        Self { lanes, kernel: if wide { Kernel::new::<F, 2, 4, 1, 1>() } else { Kernel::new::<F, 8, 1, 1, 1>() } }
    }

    /// The scheme for pooling floats, in which the commonest windows take a row of taps at once.
    pub fn pooling<F: Fold<T>>(task: &Task, lanes: Lanes) -> Self {
        let Track { outputs, taps, stride, dilation, .. } = task.tracks[lanes.axis()];
        let wide = lanes != Lanes::Channels || task.channels.count.is_multiple_of(8) || task.channels.count > 12;
        let kernel = match (taps, stride) {
            _ if const { !T::FLOAT } => return Self::new::<F>(task, lanes),
            _ if !wide || outputs <= 2 || dilation > 1 => return Self::new::<F>(task, lanes),
            (3, 1) => Kernel::new::<F, 4, 2, 3, 1>(),
            (3, 2) => Kernel::new::<F, 4, 2, 3, 2>(),
            (2, 2) => Kernel::new::<F, 4, 2, 2, 2>(),
            _ => return Self::new::<F>(task, lanes),
        };
        Self { lanes, kernel }
    }

    /// The scheme for a depthwise convolution, in which neighbouring taps share their loads where they can.
    pub fn weighted(task: &Task, lanes: Lanes) -> Self {
        let Track { outputs, taps, stride, dilation, .. } = task.tracks[lanes.axis()];
        let each = outputs.div_ceil(dilation);
        let shared = [7, 5, 3].into_iter().find(|shared| taps % shared == 0 && (dilation == 1 || each >= 5));
        let kernel = match (shared, stride) {
            _ if outputs <= 2 => return Self::new::<Weighted>(task, lanes),
            _ if const { !T::FLOAT } => Kernel::new::<Weighted, 8, 1, 1, 1>(),
            (Some(7), 1) => Kernel::new::<Weighted, 7, 1, 7, 1>(),
            (Some(5), 1) => Kernel::new::<Weighted, 7, 1, 5, 1>(),
            (Some(3), 1) if each.div_ceil(7) == each.div_ceil(8) => Kernel::new::<Weighted, 7, 1, 3, 1>(),
            (Some(3), 1) => Kernel::new::<Weighted, 8, 1, 3, 1>(),
            (Some(5), 2) => Kernel::new::<Weighted, 7, 1, 5, 2>(),
            (Some(3), 2) => Kernel::new::<Weighted, 7, 1, 3, 2>(),
            _ => Kernel::new::<Weighted, 8, 1, 1, 1>(),
        };
        Self { lanes, kernel }
    }

    pub fn cuts(&self) -> Cuts {
        let rows = self.kernel.tile.outputs;
        let multiples = match self.lanes {
            Lanes::Channels => [1, 16, 1, 1, rows],
            Lanes::Pixels => [1, 0, 1, rows, 16],
            Lanes::Plane => [1, 1, 1, rows, 16],
        };
        Cuts { size: SLAB, multiples }
    }

    /// Elements of one table, and how many tables `channels` channels have.
    pub fn tables(&self, taps: usize, channels: usize) -> (usize, usize) {
        let width = self.kernel.tile.width;
        (
            (1 + taps).saturating_mul(width),
            if self.lanes == Lanes::Channels { channels.div_ceil(width) } else { channels },
        )
    }

    /// Fills the tables from `rows`, which is `[first entry, then d, h, w][channel]` with `width` taps along `w`.
    pub fn pack(&self, rows: &[T], channels: usize, width: usize, tables: &mut [T]) {
        let Tile { width: lanes, taps: shared, .. } = self.kernel.tile;
        let entries = rows.len() / channels;
        for (tap, row) in rows.chunks_exact(channels).enumerate() {
            // Taps that are taken at once lie together.
            let entry = match tap.checked_sub(1).map(|tap| (tap / width, tap % width)) {
                Some((y, x)) if self.lanes != Lanes::Channels => 1 + (y / shared * width + x) * shared + y % shared,
                _ => tap,
            };
            let mut channel = 0;
            for (index, table) in tables.chunks_exact_mut(entries * lanes).enumerate() {
                for lane in &mut table[entry * lanes..][..lanes] {
                    *lane = row[if self.lanes == Lanes::Plane { index } else { channel }];
                    channel = if channel + 1 == channels { 0 } else { channel + 1 };
                }
            }
        }
    }

    /// Computes `task`, whose first channel's table is the first of `tables`. One table alone serves every channel.
    pub fn run(
        &self,
        task: &Task,
        tables: &[T],
        input: &[T],
        output: &mut [T],
        rooms: [&mut Buffer<T>; 2],
    ) -> Result<()> {
        let (channels, width) = (task.channels.count, self.kernel.tile.width);
        let (table, _) = self.tables(task.taps(), channels);
        let tables_of = |first: usize, count: usize| match tables.len() > table {
            true => &tables[first * table..][..count * table],
            false => tables,
        };
        let [staged, results] = rooms;
        let mut walk = Walk { kernel: &self.kernel, input, output, staged, results };
        match self.lanes {
            Lanes::Pixels => walk.down(task, &|_| tables_of(0, channels), channels),
            Lanes::Plane => walk.down(task, &|channel| tables_of(channel, 1), 1),
            Lanes::Channels => walk.along(task, &|first, count| tables_of(first / width, count.div_ceil(width))),
        }
    }
}
