//! One axis of a picture: where each window lies, and what lies under it.
//!
//! The *field* is the tensor that the windows slide over: the input of a convolution or a pool, but the output of an op
//! that scatters. Positions are those of [`Axis`].

use std::ops::Range;

use stridelab_base::Result;
use stridelab_base::window::{Adaptive, Axis, Cell, Pairs, Window};
use stridelab_model::program::{Edge, Fill};

/// Padding further than this from the input is drawn, but an input is not traced through its copies there.
const TRACED_COPIES: i64 = 512;

/// What lies at a position. Where axes differ, a cell is the last of their kinds in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// A cell of the field itself.
    Real,
    /// Padding that repeats such a cell.
    Copy,
    /// The constant of a padding op.
    Fill,
    /// A zero between inputs.
    Inserted,
    /// The window's own padding.
    Padding,
    /// Past the padding, under a rounded-up window.
    Overhang,
    /// Part of a stamp that is cut from the output.
    Cropped,
}

#[derive(Clone, Copy, Debug)]
enum Slide {
    /// The windows, as an axis without padding whose first cell lies at this position.
    Even(Axis, i64),
    Adaptive(Adaptive),
}

#[derive(Clone, Debug)]
pub(crate) struct Track {
    slide: Slide,
    /// The op's own axis, where it slides a plain window.
    pub axis: Option<Axis>,
    /// A padding op that comes before the window.
    pub pad: (Edge, Fill),
    /// The positions of copies, each with the cell that it repeats.
    copies: Vec<(i64, i64)>,
    /// The field's extent.
    pub cells: i64,
    /// How many windows there are.
    pub windows: i64,
    /// The positions that are drawn.
    pub range: Range<i64>,
    /// How many of the output's last cells are there because of output padding.
    pub output_padding: i64,
    /// Whether the kernel is drawn, and read, backwards.
    pub flipped: bool,
    /// Whether the extent is a stand-in for an unknown one.
    pub assumed: bool,
}

impl Track {
    fn new(slide: Slide, cells: i64, windows: i64, range: Range<i64>) -> Self {
        let (pad, copies) = ((Edge::default(), Fill::Constant), Vec::new());
        Self {
            slide,
            axis: None,
            pad,
            copies,
            cells,
            windows,
            range,
            output_padding: 0,
            flipped: false,
            assumed: false,
        }
    }

    fn even(window: &Window, windows: i64, start: i64) -> Result<(Slide, i64)> {
        let reach = if windows == 0 { 0 } else { window.stamped(windows) };
        let bare = Window { stride: window.stride, dilation: window.dilation, ..Window::new(window.taps) };
        Ok((Slide::Even(bare.over(reach)?, start), start + reach))
    }

    /// `window` over `cells` that `pad` has padded.
    pub fn sliding(window: &Window, cells: i64, pad: (Edge, Fill)) -> Result<Self> {
        let (edge, fill) = pad;
        let axis = window.over(edge.extent(cells))?;
        let (slide, _) = Self::even(window, axis.output(), -axis.before())?;
        let mut range = (-axis.before()).min(0)..axis.dilated_input() + (axis.after() + axis.overhang()).max(0);
        // What a padding op crops is still drawn, unless the window's own padding takes its place.
        if axis.input_dilation() == 1 {
            range.start += if range.start == 0 { edge.before.min(0) } else { 0 };
            range.end -= if range.end == axis.input() { edge.after.min(0) } else { 0 };
        }
        let mut copies = Vec::new();
        if fill != Fill::Constant {
            let end = edge.before + cells;
            for at in (edge.before - TRACED_COPIES..edge.before).chain(end..end + TRACED_COPIES) {
                let source = edge.source(fill, cells, at).filter(|_| (0..axis.input()).contains(&at));
                copies.extend(source.map(|source| (at * axis.input_dilation(), source)));
            }
        }
        Ok(Self { axis: Some(axis), pad, copies, ..Self::new(slide, cells, axis.output(), range) })
    }

    /// `windows` stamps on an output of `cells`, with the first `crop` cells of the first stamp cut off.
    pub fn stamping(window: &Window, windows: i64, crop: i64, cells: i64) -> Result<Self> {
        let (slide, end) = Self::even(window, windows, -crop)?;
        Ok(Self::new(slide, cells, windows, (-crop).min(0)..end.max(cells)))
    }

    pub fn adaptive(cells: i64, windows: i64) -> Result<Self> {
        Ok(Self::new(Slide::Adaptive(Adaptive::new(cells, windows)?), cells, windows, 0..cells))
    }

    /// The settings of windows that are evenly spaced.
    pub fn spacing(&self) -> Option<&Axis> {
        if let Slide::Even(bare, _) = &self.slide { Some(bare) } else { None }
    }

    /// The taps of the largest window.
    pub fn taps(&self) -> i64 {
        match self.slide {
            Slide::Even(bare, _) => bare.taps(),
            Slide::Adaptive(adaptive) => adaptive.widest(),
        }
    }

    pub fn taps_of(&self, window: i64) -> i64 {
        match self.slide {
            Slide::Even(bare, _) => bare.taps(),
            Slide::Adaptive(adaptive) => adaptive.reads(window).end - adaptive.reads(window).start,
        }
    }

    pub fn position(&self, window: i64, tap: i64) -> i64 {
        match self.slide {
            Slide::Even(bare, start) => start + bare.position(window, tap),
            Slide::Adaptive(adaptive) => adaptive.reads(window).start + tap,
        }
    }

    /// The (window, tap) pairs that lie on `position`.
    pub fn covering(&self, position: i64) -> Pairs {
        match self.slide {
            Slide::Even(bare, start) if position >= start => bare.readers(position - start),
            Slide::Adaptive(adaptive) if self.windows > 0 => {
                let Range { start, end } = adaptive.readers(position);
                // Adaptive windows have no kernel, so nothing asks which tap it is.
                Pairs { first: (start, 0), step: (1, 0), count: end - start }
            }
            _ => Pairs { first: (0, 0), step: (1, 1), count: 0 },
        }
    }

    /// The tap of `window` that lies on `position`.
    pub fn tap_on(&self, window: i64, position: i64) -> Option<i64> {
        let (offset, dilation) = (position - self.position(window, 0), self.spacing().map_or(1, Axis::dilation));
        (offset >= 0 && offset % dilation == 0 && offset / dilation < self.taps_of(window)).then_some(offset / dilation)
    }

    /// Whether `tap` of any window lies on `position`.
    pub fn meets(&self, tap: i64, position: i64) -> bool {
        let (offset, stride) = (position - self.position(0, tap), self.spacing().map_or(1, Axis::stride));
        offset >= 0 && offset % stride == 0 && offset / stride < self.windows
    }

    /// What lies at `position`, and the index of the cell that it is or copies.
    pub fn place(&self, position: i64) -> (Kind, i64) {
        let Some(axis) = &self.axis else {
            return (if (0..self.cells).contains(&position) { Kind::Real } else { Kind::Cropped }, position);
        };
        let (edge, fill) = self.pad;
        let (end, step) = (axis.dilated_input(), axis.input_dilation());
        let at = match axis.cell(position) {
            Cell::Input(at) => at,
            Cell::Inserted => return (Kind::Inserted, 0),
            // Cells that negative padding crops are drawn as what they are. No window covers them.
            _ if position < -axis.before() || position >= axis.padded() + axis.overhang() - axis.before() => {
                if position % step != 0 {
                    return (Kind::Inserted, 0);
                }
                position / step
            }
            // Output padding lets in the zeros that follow the last input.
            Cell::Padding if (end..end + self.output_padding).contains(&position) => return (Kind::Inserted, 0),
            Cell::Padding => return (Kind::Padding, 0),
            Cell::Overhang => return (Kind::Overhang, 0),
        };
        match edge.source(fill, self.cells, at) {
            Some(source) if fill == Fill::Constant || source == at - edge.before => (Kind::Real, source),
            Some(source) => (Kind::Copy, source),
            None => (Kind::Fill, 0),
        }
    }

    /// Where the field's cell `index` is drawn.
    pub fn position_of(&self, index: i64) -> i64 {
        let edge = self.pad.0;
        (index * (edge.interior + 1) + edge.before) * self.axis.as_ref().map_or(1, Axis::input_dilation)
    }

    /// `position`, and if a real cell lies there, the positions of its copies.
    pub fn with_copies(&self, position: i64) -> impl Iterator<Item = i64> {
        let real = (!self.copies.is_empty()).then(|| self.place(position)).filter(|place| place.0 == Kind::Real);
        let copies = self.copies.iter().filter(move |copy| real.is_some_and(|real| real.1 == copy.1));
        [position].into_iter().chain(copies.map(|copy| copy.0))
    }

    /// How many times a window touches the cell at `position`, or a copy of it.
    pub fn coverage(&self, position: i64) -> i64 {
        self.with_copies(position).map(|position| self.covering(position).count).sum()
    }

    /// Positions that between them have every kind and coverage that the axis has, unless its windows are huge.
    pub fn sample(&self) -> impl Iterator<Item = i64> {
        let Range { start, end } = self.range;
        let middle = (start + end) / 2;
        let all = end - start <= 192;
        let parts =
            if all { [start..end, 0..0, 0..0] } else { [start..start + 64, middle..middle + 64, end - 64..end] };
        parts.into_iter().flatten()
    }
}
