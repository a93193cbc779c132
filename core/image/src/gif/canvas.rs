//! What a viewer has on screen, and what the next frame should change.

use fearless_simd::{Level, dispatch, i32x4, prelude::*, u8x16, u32x4};
use stridelab_base::Result;

use crate::palette::{CLEAR, Colour, OPAQUE};
use crate::pixels::{Rect, reserve};
use crate::scan;

/// Three packed images. Between frames, `target` equals `screen`.
pub(super) struct Canvas {
    pub width: usize,
    pub height: usize,
    /// The last frame as it was given.
    pub source: Vec<Colour>,
    /// What should be on screen next. Where the source is still, that is what is there now, even if it is a stand-in.
    pub target: Vec<Colour>,
    /// What the frames written so far leave on screen.
    pub screen: Vec<Colour>,
}

/// Turns a row of a frame into colours.
pub(super) type Decode<'a> = &'a dyn Fn(&[u8], &mut [Colour]);

/// Bounds of what a frame changes.
#[derive(Default)]
pub(super) struct Change {
    pub pixels: Rect,
    /// Of the pixels that turn transparent.
    pub holes: Rect,
}

impl Canvas {
    /// A canvas that takes no memory until [`Self::allocate`].
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, height, source: Vec::new(), target: Vec::new(), screen: Vec::new() }
    }

    pub fn allocate(&mut self) -> Result<()> {
        let len = self.width * self.height;
        for image in [&mut self.source, &mut self.target, &mut self.screen] {
            reserve(image, len)?;
            image.resize(len, CLEAR);
        }
        Ok(())
    }

    pub fn whole(&self) -> Rect {
        Rect::sized(self.width, self.height)
    }

    /// Takes the next frame, and targets the pixels in which it differs from the last.
    pub fn load(&mut self, rows: &mut dyn Iterator<Item = &[u8]>, decode: Decode<'_>) -> Change {
        let (mut change, mut row) = (Change::default(), vec![CLEAR; self.width]);
        for (y, bytes) in rows.enumerate() {
            decode(bytes, &mut row);
            let start = y * self.width;
            let Some(columns) = scan::difference(&row, &self.source[start..][..self.width]) else { continue };
            let span = start + columns.start..start + columns.end;
            if merge(&row[columns.clone()], &mut self.source[span.clone()], &mut self.target[span]) {
                let mut holes = columns.clone().filter(|&x| row[x] == CLEAR && self.screen[start + x] != CLEAR);
                let first = holes.next().unwrap_or(columns.start);
                change.holes = change.holes.union(Rect::in_row(y, first..holes.next_back().unwrap_or(first) + 1));
            }
            change.pixels = change.pixels.union(Rect::in_row(y, columns));
        }
        change
    }

    /// Targets the source's own colours throughout `rect`, still or not.
    pub fn target_source(&mut self, rect: Rect) {
        rect.rows(self.width).for_each(|row| self.target[row.clone()].copy_from_slice(&self.source[row]));
    }

    /// Targets the source again wherever a stand-in is not yet on screen.
    pub fn drop_stand_ins(&mut self, rect: Rect) {
        for row in rect.rows(self.width) {
            let known = self.source[row.clone()].iter().zip(&self.screen[row.clone()]);
            for (target, (&source, &screen)) in self.target[row].iter_mut().zip(known) {
                *target = std::hint::select_unpredictable(*target == screen, screen, source);
            }
        }
    }

    /// Each row of `rect` in the target and on screen.
    pub fn rows(&self, rect: Rect) -> impl Iterator<Item = (&[Colour], &[Colour])> {
        rect.rows(self.width).map(|row| (&self.target[row.clone()], &self.screen[row]))
    }

    /// Clears `rect` from the screen, as disposing of a frame does.
    pub fn clear(&mut self, rect: Rect) {
        rect.rows(self.width).for_each(|row| self.screen[row].fill(CLEAR));
        self.target_source(rect);
    }

    /// Records that the target is now on screen throughout `rect`.
    pub fn show(&mut self, rect: Rect) {
        rect.rows(self.width).for_each(|row| self.screen[row.clone()].copy_from_slice(&self.target[row]));
    }

    /// Bounds of the pixels within `rect` where the screen is not yet the target.
    pub fn stale(&self, rect: Rect) -> Rect {
        bounds(rect, self.width, &|row| scan::difference(&self.target[row.clone()], &self.screen[row]))
    }

    /// Bounds of the opaque pixels on screen.
    pub fn covered(&self) -> Rect {
        let clear = vec![CLEAR; self.width];
        bounds(self.whole(), self.width, &|row| scan::difference(&self.screen[row], &clear))
    }
}

type Span = std::ops::Range<usize>;

/// Bounds of the columns that `find` gives for each row of `rect`.
fn bounds(rect: Rect, image_width: usize, find: &dyn Fn(Span) -> Option<Span>) -> Rect {
    let found = rect.rows(image_width).zip(rect.top..).filter_map(|(row, y)| {
        find(row).map(|columns| Rect::in_row(y, rect.left + columns.start..rect.left + columns.end))
    });
    found.fold(Rect::default(), Rect::union)
}

/// Copies the pixels of `row` that differ from `source` into it and into `target`. Says whether any turned clear.
fn merge(row: &[Colour], source: &mut [Colour], target: &mut [Colour]) -> bool {
    let (vectors, rest) = row.as_chunks::<4>();
    let ((sources, rest_source), (targets, rest_target)) = (source.as_chunks_mut(), target.as_chunks_mut());
    let mut holes = dispatch!(Level::new(), simd => {
        let mut uncovered = u32x4::splat(simd, 0);
        for ((new, source), target) in vectors.iter().zip(sources).zip(targets) {
            let (new, old) = (u32x4::load_array_ref(simd, new), u32x4::load_array_ref(simd, source));
            new.simd_eq(old).select(u32x4::load_array_ref(simd, target), new).store_array(target);
            new.store_array(source);
            uncovered |= old & !new;
        }
        uncovered.reduce_max() >= OPAQUE
    });
    for ((&new, source), target) in rest.iter().zip(rest_source).zip(rest_target) {
        if new != *source {
            (*source, *target) = (new, new);
            holes |= new == CLEAR;
        }
    }
    holes
}

/// Decodes RGBA. Alpha under 128 is clear, and any other is opaque.
pub(super) fn decode_rgba(bytes: &[u8], row: &mut [Colour]) {
    let ((vectors, rest), (colours, rest_colours)) = (bytes.as_chunks::<16>(), row.as_chunks_mut::<4>());
    dispatch!(Level::new(), simd => {
        for (vector, colours) in vectors.iter().zip(colours) {
            let pixels: i32x4<_> = u8x16::load_array_ref(simd, vector).bitcast();
            ((pixels | OPAQUE as i32) & (pixels >> 31)).cast_unsigned().store_array(colours);
        }
    });
    for (&pixel, colour) in rest.as_chunks::<4>().0.iter().zip(rest_colours) {
        *colour = if pixel[3] < 128 { CLEAR } else { u32::from_le_bytes(pixel) | OPAQUE };
    }
}
