//! Working memory that outlives a call, so that the next one neither allocates nor clears it.

use stridelab_base::Result;
use stridelab_base::tensor::filled;

/// Elements in a cache line.
pub const LINE: usize = 16;

/// Elements that start on a cache line, so that no aligned vector straddles two.
#[derive(Debug, Default)]
pub struct Buffer<T>(Vec<T>);

impl<T: Copy + Default> Buffer<T> {
    /// `len` elements, which hold zeros or whatever was written before.
    #[inline(never)]
    pub fn room(&mut self, len: usize) -> Result<&mut [T]> {
        let needed = len.saturating_add(LINE);
        if self.0.len() < needed {
            self.0 = Vec::new();
            self.0 = filled(needed, T::default())?;
        }
        let skipped = self.skipped();
        Ok(&mut self.0[skipped..][..len])
    }

    /// The elements that [`room`](Self::room) gave, and perhaps some after them.
    pub fn data(&self) -> &[T] {
        &self.0[self.skipped()..]
    }

    fn skipped(&self) -> usize {
        self.0.as_ptr().align_offset(LINE * size_of::<T>()).min(LINE).min(self.0.len())
    }
}

/// Working memory for the kernels: a few megabytes at most, however large the input. One serves any number of them.
#[derive(Debug, Default)]
pub struct Scratch<T> {
    /// A piece of the input, rearranged and padded.
    pub(crate) staged: Buffer<T>,
    /// A piece of the output, before it is rearranged.
    pub(crate) results: Buffer<T>,
    /// What lies between the two passes of a transform, or of separable pooling.
    pub(crate) between: Buffer<T>,
    /// A block of tiles in the Winograd domain.
    pub(crate) domain: Buffer<T>,
}
