//! Turns a rectangle of the canvas into an image: its colours, then its indices, then its codes.

use fearless_simd::{Level, dispatch, prelude::*, u32x4};
use stridelab_base::Result;

use super::canvas::Canvas;
use super::file::Image;
use super::overlay::{Overlay, Style};
use crate::lzw;
use crate::palette::{CLEAR, Census, Colour, Grain, Palette, Quantiser};
use crate::pixels::{Rect, reserve};
use crate::scan;

/// The censuses to try. A drawing fits the first, and a photograph the second. Everything fits the last.
const GRAINS: [Grain; 3] = [Grain::Exact { most: 4096 }, Grain::Cells { bits: 6 }, Grain::Cells { bits: 5 }];

/// About this many pixels weigh a frame's colours, or decide between the styles of overlay.
const SAMPLE: usize = 1 << 14;

pub(super) struct Painter {
    /// The global colour table. It grows as frames bring colours, until it is full.
    pub global: Palette,
    /// Whether the screen holds the source's own colours, with no stand-ins.
    pub exact: bool,
    dither: bool,
    census: Census,
    quantiser: Quantiser,
    lzw: lzw::Encoder,
    /// For each pixel of the last image, its id in the census and its index.
    ids: Vec<u16>,
    indices: Vec<u8>,
}

impl Painter {
    pub fn new(dither: bool) -> Self {
        Self {
            global: Palette::new(&[]),
            exact: true,
            dither,
            census: Census::new(),
            quantiser: Quantiser::default(),
            lzw: lzw::Encoder::idle(),
            ids: Vec::new(),
            indices: Vec::new(),
        }
    }

    /// Takes the memory for frames of this many pixels, so that painting one cannot fail halfway.
    pub fn allocate(&mut self, pixels: usize) -> Result<()> {
        reserve(&mut self.ids, pixels)?;
        self.ids.resize(pixels, 0);
        reserve(&mut self.indices, pixels)?;
        self.lzw.reserve(pixels)
    }

    /// Whether the whole source fits one colour table, where transparency takes an entry.
    pub fn source_fits(&mut self, canvas: &Canvas) -> bool {
        self.census.start(Grain::Exact { most: 256 });
        let (clear, ids) = (vec![CLEAR; canvas.width], &mut self.ids[..canvas.width]);
        canvas.source.chunks(canvas.width).all(|row| self.census.take_row(row, &clear, ids).is_ok())
            && (self.census.colours().len() <= 256 || !canvas.source.contains(&CLEAR))
    }

    /// The first image of a file, straight from the caller's indices.
    pub fn paint_indexed<'a>(
        &mut self,
        rect: Rect,
        mut rows: impl Iterator<Item = &'a [u8]>,
        colours: &[Colour],
        largest: u8,
    ) -> Result<Image> {
        self.lzw.reserve(rect.area())?;
        self.global = Palette::new(colours);
        let code_size = lzw::code_size_for(largest);
        let codes = self.lzw.compress(code_size, &mut rows).to_vec();
        Ok(Image { rect, spare: largest.checked_add(1), code_size, codes, ..Image::default() })
    }

    /// An image that brings the screen to the target within `rect`, or as near as one colour table can.
    pub fn paint(&mut self, canvas: &mut Canvas, rect: Rect) -> Image {
        self.take_census(canvas, rect);
        let count = self.census.colours().len() - 1;
        // With no index left for "unchanged", every pixel must be in the table.
        let exact = self.census.is_exact() && (count < 256 || count == 256 && self.fits_and_recount(canvas, rect));
        if !exact {
            self.exact = false;
            let step = (rect.area() / (4 * SAMPLE)).max(1);
            let pixels = rect.rows(canvas.width).map(|row| &canvas.target[row]);
            self.quantiser.adapt(self.census.colours(), &mut self.ids.chunks(rect.width()).zip(pixels).step_by(step));
        }
        let colours = if exact { &self.census.colours()[1..] } else { self.quantiser.colours() };
        let (local, places) = place(&mut self.global, colours);
        let spare = (0..=255).find(|index| !places.contains(index));
        let mut image = Image { rect, spare, ..Image::default() };

        self.indices.resize(rect.area(), 0);
        if exact {
            self.index(spare, places.into_iter());
        } else {
            self.index_stand_ins(canvas, &image, &places);
        }
        let palette = local.as_ref().unwrap_or(&self.global);
        let overlay = Overlay { canvas, rect, palette, spare };
        let style = choose_style(&overlay, &self.indices, &mut self.lzw);
        for (y, row) in self.indices.chunks_mut(rect.width()).enumerate() {
            overlay.restyle(style, y, row);
        }
        image.local = local.map(|palette| palette.colours().to_vec());
        self.compress(&mut image);
        canvas.show(rect);
        image
    }

    /// Grows the image last painted to cover `rect` too, without changing what it shows.
    pub fn grow(&mut self, image: &mut Image, canvas: &Canvas, rect: Rect) {
        let (old, new) = (image.rect, image.rect.union(rect));
        if new == old {
            return;
        }
        let mut indices = vec![image.spare.unwrap_or(0); new.area()];
        if image.spare.is_some() {
            let (left, top) = (old.left - new.left, old.top - new.top);
            let within = Rect { left, top, right: left + old.width(), bottom: top + old.height() };
            for (row, old) in within.rows(new.width()).zip(self.indices.chunks(old.width())) {
                indices[row].copy_from_slice(old);
            }
        } else {
            // An image has 256 colours only when they are all that the screen holds.
            let palette = Palette::new(image.local.as_deref().unwrap_or(self.global.colours()));
            for (index, &colour) in indices.iter_mut().zip(new.rows(canvas.width).flat_map(|row| &canvas.screen[row])) {
                *index = palette.find(colour).unwrap_or(0);
            }
        }
        self.indices.clone_from(&indices);
        image.rect = new;
        self.compress(image);
    }

    fn take_census(&mut self, canvas: &Canvas, rect: Rect) {
        for grain in GRAINS {
            self.census.start(grain);
            let mut rows = rect.rows(canvas.width).zip(self.ids.chunks_mut(rect.width()));
            if rows
                .all(|(row, ids)| self.census.take_row(&canvas.target[row.clone()], &canvas.screen[row], ids).is_ok())
            {
                return;
            }
        }
    }

    fn fits_and_recount(&mut self, canvas: &Canvas, rect: Rect) -> bool {
        let fits = self.source_fits(canvas);
        self.take_census(canvas, rect);
        fits
    }

    /// Gives each pixel the index for its id: the spare one for 0, and then `places`.
    fn index(&mut self, spare: Option<u8>, places: impl Iterator<Item = u8>) {
        let by_id: Vec<u8> = [spare.unwrap_or(0)].into_iter().chain(places).collect();
        let ((groups, rest), (ids, rest_ids)) =
            (self.indices.as_chunks_mut::<8>(), (self.ids.as_chunks::<8>().0, &self.ids));
        let done = 8 * groups.len();
        for (indices, ids) in groups.iter_mut().zip(ids) {
            *indices = if *ids == [0; 8] { [by_id[0]; 8] } else { ids.map(|id| by_id[usize::from(id)]) };
        }
        for (index, &id) in rest.iter_mut().zip(&rest_ids[done..]) {
            *index = by_id[usize::from(id)];
        }
    }

    /// Gives each changed pixel the index of a stand-in, and makes that its target.
    fn index_stand_ins(&mut self, canvas: &mut Canvas, image: &Image, places: &[u8]) {
        let rect = image.rect;
        let nearest: Vec<u8> = self.quantiser.nearest().iter().map(|&at| places[usize::from(at)]).collect();
        self.index(image.spare, nearest.into_iter());
        let mut by_index = [CLEAR; 256];
        places.iter().zip(self.quantiser.colours()).for_each(|(&index, &colour)| by_index[usize::from(index)] = colour);

        let dither = self.dither.then(|| self.quantiser.dither());
        let rows = self.indices.chunks_mut(rect.width()).zip(self.ids.chunks(rect.width()));
        for (((indices, ids), row), y) in rows.zip(rect.rows(canvas.width)).zip(rect.top..) {
            let pixels = &mut canvas.target[row];
            if let Some(dither) = &dither {
                for x in (0..rect.width()).filter(|&x| ids[x] != 0) {
                    indices[x] = places[usize::from(dither.index(ids[x], pixels[x], rect.left + x, y))];
                }
            }
            recolour(pixels, indices, &by_index);
        }
    }

    fn compress(&mut self, image: &mut Image) {
        image.transparent = image.spare.is_some_and(|spare| self.indices.contains(&spare));
        image.code_size = lzw::code_size_for(scan::largest(&self.indices));
        image.codes = self.lzw.compress(image.code_size, &mut [self.indices.as_slice()].into_iter()).to_vec();
    }
}

/// Gives each pixel its index's colour, unless that is clear.
fn recolour(pixels: &mut [Colour], indices: &[u8], by_index: &[Colour; 256]) {
    let ((vectors, rest), (fours, rest_indices)) = (pixels.as_chunks_mut::<4>(), indices.as_chunks::<4>());
    dispatch!(Level::new(), simd => {
        for (pixels, indices) in vectors.iter_mut().zip(fours) {
            let colours = u32x4::from_fn(simd, |lane| by_index[usize::from(indices[lane])]);
            colours.simd_eq(CLEAR).select(u32x4::load_array_ref(simd, pixels), colours).store_array(pixels);
        }
    });
    for (pixel, &index) in rest.iter_mut().zip(rest_indices) {
        *pixel = Some(by_index[usize::from(index)]).filter(|&colour| colour != CLEAR).unwrap_or(*pixel);
    }
}

/// Finds different colours a home: the global table if it has them or has room, and otherwise a local one. Gives the
/// index of each.
fn place(global: &mut Palette, colours: &[Colour]) -> (Option<Palette>, Vec<u8>) {
    let missing = colours.iter().filter(|&&colour| global.find(colour).is_none()).count();
    if global.colours().len() + missing <= 256 {
        (None, colours.iter().map(|&colour| global.find(colour).unwrap_or_else(|| global.push(colour))).collect())
    } else {
        (Some(Palette::new(colours)), (0..=255).take(colours.len()).collect())
    }
}

/// The style that compresses a sample of the rows better.
fn choose_style(overlay: &Overlay<'_>, indices: &[u8], lzw: &mut lzw::Encoder) -> Style {
    if overlay.spare.is_none() {
        return Style::Solid;
    }
    let step = (indices.len() / (SAMPLE / 2)).max(1);
    let [sparse, solid] = [Style::Sparse, Style::Solid].map(|style| {
        let mut sample = Vec::new();
        for (y, row) in indices.chunks(overlay.rect.width()).enumerate().step_by(step) {
            let start = sample.len();
            sample.extend_from_slice(row);
            overlay.restyle(style, y, &mut sample[start..]);
        }
        lzw.compress(lzw::code_size_for(scan::largest(&sample)), &mut [sample.as_slice()].into_iter()).len()
    });
    if sparse < solid { Style::Sparse } else { Style::Solid }
}
