//! Animated GIFs.
//!
//! The `canvas` finds what a frame changes on screen, the `painter` turns that rectangle into a compressed image, and
//! `file` lays the images out. Only compressed images pile up, so memory grows with the output and nothing else.

mod canvas;
mod file;
mod indexed;
mod overlay;
mod painter;

use stridelab_base::{Result, ensure, limits};

use self::canvas::{Canvas, Decode, decode_rgba};
use self::file::Image;
use self::indexed::{Indexed, decode_indexed};
use self::painter::Painter;
use crate::lzw;
use crate::pixels::{Pixels, Rect, pixel_count, reserve};

/// Browsers play any shorter delay as 100 ms.
const SHORTEST_DELAY_MS: f64 = 20.0;

/// How often an animation plays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Plays {
    /// Without end.
    #[default]
    Forever,
    /// From 1 to 65,536 times in all.
    Times(u32),
}

/// Choices for a whole GIF.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GifOptions {
    /// How often it plays.
    pub plays: Plays,
    /// Whether frames with too many colours mix their stand-ins in a pattern, which trades bands for bytes.
    pub dither: bool,
}

/// Writes an animation, frame by frame.
///
/// A frame of up to 256 colours is kept exactly, where transparency counts as one. Frames that are the same are merged.
/// A delay under 20 ms is raised to 20. A refused frame changes nothing.
pub struct GifEncoder {
    plays: Plays,
    canvas: Canvas,
    painter: Painter,
    images: Vec<Image>,
    /// No less than the bytes that the images will take.
    bytes: u64,
    /// The indices of an indexed first frame. The canvas is not needed until a second frame comes, if one does.
    unloaded: Vec<u8>,
}

impl GifEncoder {
    /// An encoder for frames of this size, from 1 to 65,535 each way.
    pub fn new(width: usize, height: usize, options: GifOptions) -> Result<Self> {
        let fits = |extent| (1..=0xffff).contains(&extent);
        ensure!(fits(width) && fits(height), Invalid, "a GIF is 1 to 65535 pixels each way, not {width} x {height}");
        pixel_count(width, height)?;
        if let Plays::Times(times) = options.plays {
            ensure!((1..=0x1_0000).contains(&times), Invalid, "a GIF plays 1 to 65536 times or for ever, not {times}");
        }
        Ok(Self {
            plays: options.plays,
            canvas: Canvas::new(width, height),
            painter: Painter::new(options.dither),
            images: Vec::new(),
            bytes: 0,
            unloaded: Vec::new(),
        })
    }

    /// The width and height of each frame.
    pub fn size(&self) -> (usize, usize) {
        (self.canvas.width, self.canvas.height)
    }

    /// Adds a frame of RGBA pixels. Alpha under 128 is transparent, and any other is opaque.
    pub fn add_frame(&mut self, frame: Pixels<'_>, delay_ms: f64) -> Result<()> {
        let mut rows = frame.rows(4 * self.canvas.width, self.canvas.height)?;
        let microseconds = self.admit(delay_ms)?;
        self.add(&mut rows, &decode_rgba)?;
        self.hold(microseconds);
        Ok(())
    }

    /// Adds a frame of one byte a pixel. `palette` holds 1 to 256 RGB triples.
    pub fn add_indexed_frame(&mut self, frame: Pixels<'_>, palette: &[u8], delay_ms: f64) -> Result<()> {
        let mut frame = Indexed::check(frame, palette, self.canvas.whole())?;
        let microseconds = self.admit(delay_ms)?;
        if self.images.is_empty() {
            reserve(&mut self.unloaded, self.canvas.whole().area())?;
            let image = self.painter.paint_indexed(&frame)?;
            frame.rows.for_each(|row| self.unloaded.extend_from_slice(row));
            self.push(image);
        } else {
            self.add(&mut frame.rows, &decode_indexed(&frame.colours))?;
        }
        self.hold(microseconds);
        Ok(())
    }

    /// Refuses as [`Self::finish`] would if there are no frames yet, without giving up the encoder.
    pub fn check_frames(&self) -> Result<()> {
        ensure!(!self.images.is_empty(), Invalid, "a GIF needs at least one frame");
        Ok(())
    }

    /// The bytes of the file.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        self.check_frames()?;
        // Some viewers start the next play on what the last one left, which would show through the first frame.
        if self.plays != Plays::Times(1) && self.images.len() > 1 && self.images[0].transparent {
            self.dispose(self.canvas.covered());
        }
        // Pillow clears to transparency only if the first image and the one disposed of both declare it.
        let disposes = self.images.iter().any(|image| image.dispose);
        for (at, image) in self.images.iter_mut().enumerate() {
            image.transparent |= image.dispose || disposes && at == 0;
        }
        file::write(self.canvas.whole(), self.plays, self.painter.global.colours(), &self.images)
    }

    /// Checks a frame's delay, and that the file has room for the frame at its worst. Gives the delay in microseconds.
    fn admit(&self, delay_ms: f64) -> Result<u64> {
        let (longest, most) = (limits::GIF_DELAY_MS, limits::GIF_BYTES);
        ensure!(delay_ms >= 0.0 && delay_ms.is_finite(), Invalid, "a delay must be a finite, non-negative time");
        ensure!(delay_ms <= longest, Limit, "a delay is past the limit of {} ms", longest as u64);
        let worst = Image::bound(lzw::bound(self.canvas.whole().area())) as u64;
        ensure!(
            self.bytes + worst <= most as u64,
            Limit,
            "another frame could pass the limit of {most} bytes in a GIF"
        );
        Ok((delay_ms.max(SHORTEST_DELAY_MS) * 1000.0 + 0.5) as u64)
    }

    fn add(&mut self, rows: &mut dyn Iterator<Item = &[u8]>, decode: Decode<'_>) -> Result<()> {
        self.allocate()?;
        let whole = self.canvas.whole();
        let change = self.canvas.load(rows, decode);
        let mut rect = change.pixels;
        if self.images.is_empty() {
            rect = whole;
        } else if rect.is_empty() {
            return Ok(());
        } else {
            // Stand-ins stay while their source is still, unless the whole frame can now be exact.
            if !self.painter.exact && self.painter.source_fits(&self.canvas) {
                self.canvas.target_source(whole);
                (self.painter.exact, rect) = (true, whole);
            }
            if !change.holes.is_empty() {
                rect = rect.union(self.dispose(change.holes));
            }
            rect = self.canvas.stale(rect);
        }
        let image = self.painter.paint(&mut self.canvas, if rect.is_empty() { Rect::sized(1, 1) } else { rect });
        self.push(image);
        Ok(())
    }

    /// Takes all the working memory, and catches the canvas up with an indexed first frame.
    fn allocate(&mut self) -> Result<()> {
        let whole = self.canvas.whole();
        self.canvas.allocate()?;
        self.painter.allocate(whole.area())?;
        let indices = std::mem::take(&mut self.unloaded);
        if !indices.is_empty() {
            self.canvas.load(&mut indices.chunks(whole.width()), &decode_indexed(self.painter.global.colours()));
            self.canvas.show(whole);
        }
        Ok(())
    }

    /// Has the last image clear at least `rect` when its time is up, which is the only way to make an opaque pixel
    /// transparent. Gives all that it clears.
    fn dispose(&mut self, rect: Rect) -> Rect {
        let Some(last) = self.images.last_mut().filter(|_| !rect.is_empty()) else { return rect };
        self.bytes -= last.codes.len() as u64;
        self.painter.grow(last, &self.canvas, rect);
        self.bytes += last.codes.len() as u64;
        last.dispose = true;
        self.canvas.clear(last.rect);
        last.rect
    }

    fn push(&mut self, image: Image) {
        self.bytes += Image::bound(image.codes.len()) as u64;
        self.images.push(image);
    }

    /// Leaves the last image on screen for longer.
    fn hold(&mut self, microseconds: u64) {
        if let Some(last) = self.images.last_mut() {
            self.bytes -= Image::delay_bound(last.microseconds);
            last.microseconds += microseconds;
            self.bytes += Image::delay_bound(last.microseconds);
        }
    }
}

/// A GIF of one indexed frame, as [`GifEncoder`] writes it, for a program that has no use for the rest of the encoder.
pub fn encode_indexed_gif(frame: Pixels<'_>, palette: &[u8], width: usize, height: usize) -> Result<Vec<u8>> {
    let mut gif = GifEncoder::new(width, height, GifOptions::default())?;
    let frame = Indexed::check(frame, palette, gif.canvas.whole())?;
    let image = Image { microseconds: 100_000, ..gif.painter.paint_indexed(&frame)? };
    file::write(frame.rect, Plays::Times(1), &frame.colours, &[image])
}
