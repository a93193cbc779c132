//! Rows of bytes, one stride apart in a buffer. What the bytes mean is left to the encoders.
//!
//! ```text
//! offset   row bytes
//! |-----|#########|.......|#########|.......|#########|
//!       |------stride-----|
//! ```

use std::ops::Range;

use stridelab_base::{Result, ensure, error, limits};

/// Where an image's rows lie in a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// Bytes from one row's start to the next. `None` means that rows are packed.
    pub stride: Option<usize>,
    /// Bytes before the first row.
    pub offset: usize,
}

impl Placement {
    /// The bytes from the start of the first row to the end of the last, if a buffer of `len` bytes holds them.
    pub fn span(self, len: usize, row_bytes: usize, height: usize) -> Result<Range<usize>> {
        let (stride, offset) = (self.stride.unwrap_or(row_bytes), self.offset);
        ensure!(stride >= row_bytes, Invalid, "a stride of {stride} bytes is less than a row of {row_bytes} bytes");
        let last_row = (stride as u64).saturating_mul(height.saturating_sub(1) as u64).saturating_add(offset as u64);
        let end = last_row.saturating_add(row_bytes as u64);
        ensure!(
            end <= len as u64,
            Invalid,
            "{height} rows of {row_bytes} bytes, {stride} apart from offset {offset}, need {end} bytes, \
             but the buffer has {len}"
        );
        Ok(offset..end as usize)
    }
}

/// A view of an image. Whatever takes one knows the image's size, and checks that the buffer holds it.
#[derive(Clone, Copy, Debug)]
pub struct Pixels<'a> {
    /// The buffer, which may hold more than the image.
    pub data: &'a [u8],
    /// Where the rows are.
    pub placement: Placement,
}

impl<'a> Pixels<'a> {
    /// Rows that follow one another from the start of `data`.
    pub fn packed(data: &'a [u8]) -> Self {
        Self { data, placement: Placement::default() }
    }

    /// Rows that start `stride` bytes apart, the first at `offset`.
    pub fn strided(data: &'a [u8], stride: usize, offset: usize) -> Self {
        Self { data, placement: Placement { stride: Some(stride), offset } }
    }

    /// The rows, from the top.
    pub fn rows(self, row_bytes: usize, height: usize) -> Result<Rows<'a>> {
        let data = &self.data[self.placement.span(self.data.len(), row_bytes, height)?];
        let stride = self.placement.stride.unwrap_or(row_bytes);
        Ok(Rows { data, stride, row_bytes, left: 0..height })
    }
}

/// The rows of an image, which its buffer is known to hold.
#[derive(Clone, Debug)]
pub struct Rows<'a> {
    data: &'a [u8],
    stride: usize,
    row_bytes: usize,
    left: Range<usize>,
}

impl<'a> Iterator for Rows<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        self.left.next().map(|y| &self.data[y * self.stride..][..self.row_bytes])
    }
}

/// The pixels in an image of this size, which must be neither empty nor past the limit.
pub fn pixel_count(width: usize, height: usize) -> Result<usize> {
    ensure!(width > 0 && height > 0, Invalid, "an image of {width} x {height} has no pixels");
    let most = limits::IMAGE_PIXELS;
    let count = width.checked_mul(height).filter(|&count| count <= most);
    count.ok_or_else(|| error!(Limit, "an image of {width} x {height} is past the limit of {most} pixels"))
}

/// A buffer for pixels, if there is memory for it.
// Inlined into a crate that is built for size, this would fill a byte at a time.
#[inline(never)]
pub fn zeroed_bytes(len: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reserve(&mut bytes, len)?;
    bytes.resize(len, 0);
    Ok(bytes)
}

/// Makes room for `len` items in all. Running out of memory is a refusal, where growing a `Vec` would trap.
pub(crate) fn reserve<T>(buffer: &mut Vec<T>, len: usize) -> Result<()> {
    let reserved = buffer.try_reserve_exact(len.saturating_sub(buffer.len()));
    reserved.map_err(|_| error!(Limit, "there is no memory left for {} bytes", len.saturating_mul(size_of::<T>())))
}

/// Pixels from `left` up to `right`, in the rows from `top` up to `bottom`. The default is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rect {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

impl Rect {
    pub const fn sized(width: usize, height: usize) -> Self {
        Self { left: 0, top: 0, right: width, bottom: height }
    }

    pub fn in_row(y: usize, columns: Range<usize>) -> Self {
        Self { left: columns.start, top: y, right: columns.end, bottom: y + 1 }
    }

    pub fn width(self) -> usize {
        self.right - self.left
    }

    pub fn height(self) -> usize {
        self.bottom - self.top
    }

    pub fn area(self) -> usize {
        self.width() * self.height()
    }

    pub fn is_empty(self) -> bool {
        self.area() == 0
    }

    /// The smallest rectangle that holds both.
    pub fn union(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self {
                left: self.left.min(other.left),
                top: self.top.min(other.top),
                right: self.right.max(other.right),
                bottom: self.bottom.max(other.bottom),
            },
        }
    }

    /// Where each row lies in a packed image of this width.
    pub fn rows(self, image_width: usize) -> impl Iterator<Item = Range<usize>> + Clone {
        (self.top..self.bottom).map(move |y| y * image_width + self.left..y * image_width + self.right)
    }
}

/// A table of zeros, made on the heap: wasm's stack is small.
pub(crate) fn zeroed<T: Clone + Default, const N: usize>() -> Box<[T; N]> {
    vec![T::default(); N].try_into().unwrap_or_else(|_| unreachable!("the vector has N items"))
}
