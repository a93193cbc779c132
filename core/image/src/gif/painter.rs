//! Turns a rectangle of the canvas into an image: its colours, then its indices, then its codes.

use fearless_simd::{Level, dispatch, prelude::*, u32x4};
use stridelab_base::Result;

use super::canvas::Canvas;
use super::file::Image;
use super::indexed::Indexed;
use super::overlay::{Overlay, Style};
use crate::lzw;
use crate::palette::{CLEAR, Census, Colour, Grain, Lookup, Palette, Quantiser};
use crate::pixels::{Rect, reserve};
use crate::scan;

const ONE_TABLE: Grain = Grain::Exact { most: 256 };

/// The censuses to try past 256 colours. A drawing fits the first, and a photograph the second. Everything fits the last.
const GRAINS: [Grain; 3] = [Grain::Exact { most: 4096 }, Grain::Cells { bits: 6 }, Grain::Cells { bits: 5 }];

/// About this many pixels weigh a frame's colours, or decide between the styles of overlay.
const SAMPLE: usize = 1 << 14;

/// Frames of video are alike, so one trial of the styles stands for this many.
const STYLE_FRAMES: u8 = 6;

pub(super) struct Painter {
    /// The global colour table. It grows as frames bring colours, until it is full.
    pub global: Palette,
    /// Whether the screen holds the source's own colours, with no stand-ins.
    pub exact: bool,
    dither: bool,
    census: Census,
    quantiser: Quantiser,
    /// The quantiser's colours by cell, while they are a photograph's.
    lookup: Option<Lookup>,
    /// The last style, while the frames are video, and for how many of them it has stood.
    style: Option<(Style, u8)>,
    lzw: lzw::Encoder,
    /// For the lower half of a photograph.
    second_lzw: Option<lzw::Encoder>,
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
            lookup: None,
            style: None,
            lzw: lzw::Encoder::idle(),
            second_lzw: None,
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
        self.census.start(ONE_TABLE);
        let (clear, ids) = (vec![CLEAR; canvas.width], &mut self.ids[..canvas.width]);
        canvas.source.chunks(canvas.width).all(|row| self.census.take_row(row, &clear, ids).is_ok())
            && (self.census.colours().len() <= 256 || !canvas.source.contains(&CLEAR))
    }

    /// The first image of a file, straight from the caller's indices.
    pub fn paint_indexed(&mut self, frame: &Indexed<'_>) -> Result<Image> {
        let Indexed { rect, largest, .. } = *frame;
        self.lzw.reserve(rect.area())?;
        self.global = Palette::new(&frame.colours);
        let code_size = lzw::code_size_for(largest);
        let codes = self.lzw.compress(code_size, &mut frame.rows.clone()).to_vec();
        Ok(Image { rect, spare: largest.checked_add(1), code_size, codes, ..Image::default() })
    }

    /// An image that brings the screen to the target within `rect`, or as near as one colour table can.
    pub fn paint(&mut self, canvas: &mut Canvas, rect: Rect) -> Image {
        self.indices.resize(rect.area(), 0);
        let (table, photograph) = match self.index_exactly(canvas, rect) {
            Some(table) => (table, false),
            None => {
                self.exact = false;
                let table = self.index_by_lookup(canvas, rect).unwrap_or_else(|| self.index_by_census(canvas, rect));
                (table, self.lookup.is_some())
            }
        };
        let Table { local, spare, .. } = table;
        let mut image = Image { rect, spare, ..Image::default() };
        let palette = local.as_ref().unwrap_or(&self.global);
        let overlay = Overlay { canvas, rect, palette, spare };
        // A first frame has nothing under it, so its trial says nothing about the next.
        let is_video = photograph && 2 * rect.area() > canvas.whole().area() && canvas.screen[0] != CLEAR;
        let (style, age) = match self.style {
            Some((style, age)) if is_video && age < STYLE_FRAMES => (style, age + 1),
            _ => (choose_style(&overlay, &self.indices, &mut self.lzw), 1),
        };
        self.style = is_video.then_some((style, age));
        for (y, row) in self.indices.chunks_mut(rect.width()).enumerate() {
            overlay.restyle(style, y, row);
        }
        image.local = local.map(|palette| palette.colours().to_vec());
        self.compress(&mut image, photograph);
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
        self.compress(image, false);
    }

    /// Numbers the pixels that differ from the screen, if the grain allows as many colours as they have.
    fn take_census(&mut self, canvas: &Canvas, rect: Rect, grain: Grain) -> bool {
        self.census.start(grain);
        let mut rows = canvas.rows(rect).zip(self.ids.chunks_mut(rect.width()));
        rows.all(|((target, screen), ids)| self.census.take_row(target, screen, ids).is_ok())
    }

    /// Indexes the changed pixels in their own colours, if one table holds them.
    fn index_exactly(&mut self, canvas: &Canvas, rect: Rect) -> Option<Table> {
        // With no index left for "unchanged", every pixel must be in the table.
        let fits = self.take_census(canvas, rect, ONE_TABLE)
            && (self.census.colours().len() <= 256
                || self.source_fits(canvas) && self.take_census(canvas, rect, ONE_TABLE));
        let table = fits.then(|| Table::place(&mut self.global, &self.census.colours()[1..]))?;
        self.index(table.spare, &table.places);
        Some(table)
    }

    /// Gives the changed pixels stand-ins from the last photograph's palette, if it suits them.
    fn index_by_lookup(&mut self, canvas: &mut Canvas, rect: Rect) -> Option<Table> {
        let mut lookup = self.lookup.take()?;
        let suits = lookup.suits(&mut sample(canvas, rect))
            && rect.rows(canvas.width).zip(self.indices.chunks_mut(rect.width())).all(|(row, indices)| {
                lookup.map_row(&mut canvas.target[row.clone()], &canvas.screen[row], indices).is_ok()
            });
        if !suits {
            canvas.drop_stand_ins(rect);
            self.quantiser.forget();
            return None;
        }
        self.lookup = Some(lookup);
        Some(Table::place(&mut self.global, self.quantiser.colours()))
    }

    /// Gives the changed pixels stand-ins, from a new palette if the last does not suit them.
    fn index_by_census(&mut self, canvas: &mut Canvas, rect: Rect) -> Table {
        GRAINS.into_iter().any(|grain| self.take_census(canvas, rect, grain));
        let rows = self.ids.chunks(rect.width()).zip(canvas.rows(rect).map(|(target, _)| target));
        self.quantiser.adapt(self.census.colours(), &mut rows.step_by((rect.area() / (4 * SAMPLE)).max(1)));
        let table = Table::place(&mut self.global, self.quantiser.colours());
        if let Some(spare) = table.spare.filter(|_| !self.census.is_exact() && !self.dither) {
            let census = self.census.colours();
            self.lookup = Some(Lookup::new(&self.quantiser, census, &table.places, spare, &mut sample(canvas, rect)));
        }
        self.index_stand_ins(canvas, rect, &table);
        table
    }

    /// Gives each pixel the index for its id: the spare one for 0, and then `places`.
    fn index(&mut self, spare: Option<u8>, places: &[u8]) {
        let by_id: Vec<u8> = [&[spare.unwrap_or(0)], places].concat();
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
    fn index_stand_ins(&mut self, canvas: &mut Canvas, rect: Rect, table: &Table) {
        let places = &table.places;
        let nearest: Vec<u8> = self.quantiser.nearest().iter().map(|&at| places[usize::from(at)]).collect();
        self.index(table.spare, &nearest);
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

    fn compress(&mut self, image: &mut Image, photograph: bool) {
        let indices = self.indices.as_slice();
        image.transparent =
            image.spare.is_some_and(|spare| indices.chunks(64).any(|part| scan::positions(part, spare) != 0));
        image.code_size = lzw::code_size_for(scan::largest(indices));
        image.codes = if photograph && indices.len() >= SAMPLE {
            let second = self.second_lzw.get_or_insert_with(lzw::Encoder::idle);
            self.lzw.compress_photograph(second, image.code_size, indices).to_vec()
        } else {
            self.lzw.compress(image.code_size, &mut [indices].into_iter()).to_vec()
        };
    }
}

/// Some of the rows of the target, with those of the screen.
fn sample(canvas: &Canvas, rect: Rect) -> impl Iterator<Item = (&[Colour], &[Colour])> {
    canvas.rows(rect).step_by((rect.area() / SAMPLE).max(1))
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

/// Where an image's colours are.
struct Table {
    /// `None` for the global table.
    local: Option<Palette>,
    /// Each colour's index.
    places: Vec<u8>,
    /// The lowest index that none of them has.
    spare: Option<u8>,
}

impl Table {
    /// Finds different colours a home: the global table if it has them or has room, and otherwise a local one.
    fn place(global: &mut Palette, colours: &[Colour]) -> Self {
        let missing = colours.iter().filter(|&&colour| global.find(colour).is_none()).count();
        let mut local = (global.colours().len() + missing > 256).then(|| Palette::new(&[]));
        let palette = local.as_mut().unwrap_or(global);
        let places: Vec<_> =
            colours.iter().map(|&colour| palette.find(colour).unwrap_or_else(|| palette.push(colour))).collect();
        let spare = (0..=255).find(|index| !places.contains(index));
        Self { local, places, spare }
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
