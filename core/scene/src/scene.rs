//! One layer, laid out in a room.

use stridelab_base::{Result, ensure};
use stridelab_model::program::Program;

use crate::drawing::{Point, point};
use crate::layout::grid::Part;
use crate::layout::{Layout, MARGIN};
use crate::options::{Cells, Options, View};
use crate::paint::looks::{self, Look};
use crate::paint::{CAPTION, channels};
use crate::subject::Subject;
use crate::subject::data::{Data, Supply};
use crate::subject::values::Values;

/// Multiply-adds that the numbers of one frame may take. Past it, only the cells of the shown window have numbers.
const FRAME_WORK: i64 = 12_000;

/// The width of a long caption on one line, with numbers and without.
const CAPTION_LENGTH: [f32; 2] = [800.0, 560.0];

/// The picture of one layer. The page, the element and every export draw it the same way: the [`still`](Self::still),
/// then a moment's [`overlay`](Self::overlay), then its [`slider`](Self::slider).
pub struct Scene {
    pub(crate) subject: Subject,
    pub(crate) values: Option<Values>,
    pub(crate) layout: Layout,
    pub(crate) view: View,
    pub(crate) cells: Cells,
    /// Whether every output that is drawn has its number.
    pub(crate) lavish: bool,
    pub(crate) most_coverage: i64,
    pub(crate) legend: Vec<(Look, Point)>,
    /// Where the legend starts, and the caption under it.
    pub(crate) footer: Point,
    pub(crate) caption_lines: usize,
    pub(crate) size: Point,
}

impl Scene {
    /// The scene of one of `program`'s layers. Tensors without data get small whole numbers.
    pub fn new(program: &Program, options: &Options) -> Result<Self> {
        Self::supplied(program, options, &|value| Ok(Data::stated(program, value)))
    }

    pub(crate) fn supplied(program: &Program, options: &Options, supply: Supply<'_>) -> Result<Self> {
        ensure!(options.width.is_finite() && options.height.is_finite(), Invalid, "a diagram's room must be finite");
        let subject = Subject::new(program, options)?;
        let width = options.width.clamp(280.0, 4096.0) - 2.0 * MARGIN;
        let legend = if options.view == View::Channels { Vec::new() } else { looks::arrange(&subject, width) };
        let legend_height = legend.last().map_or(0.0, |(_, at)| at.y + looks::LEGEND);
        let footer = |lines: usize| {
            Some(legend_height + lines as f32 * CAPTION[1]).filter(|&it| it > 0.0).map_or(0.0, |it| it + 10.0)
        };
        // A narrow screen scrolls anyway.
        let height = if width < 520.0 { options.height.max(560.0) } else { options.height.max(200.0) };
        let lay_above = |cells, lines| {
            let room = point(width, height - footer(lines) - 2.0 * MARGIN);
            match options.view {
                View::Channels => Layout { grids: Vec::new(), size: channels::size(&subject, room) },
                _ => Layout::new(&subject, options, cells, room),
            }
        };
        // The caption takes the picture's width, so a narrow picture has to leave it more lines.
        let caption_width = |layout: &Layout| if options.caption { layout.size.x.max(560.0).min(width) } else { 0.0 };
        let lay = |cells| {
            let layout = lay_above(cells, options.caption.into());
            let lines = if options.caption {
                (CAPTION_LENGTH[usize::from(cells == Cells::Plain)] / caption_width(&layout)).ceil() as usize
            } else {
                0
            };
            (if lines > 1 { lay_above(cells, lines) } else { layout }, lines)
        };
        let (mut cells, (mut layout, mut caption_lines)) = (options.cells, lay(options.cells));
        let taps = subject.product(&|track, _| track.taps());
        let shown = layout
            .grid(if subject.scatters() { Part::Field } else { Part::Spots })
            .map_or(0, |it| it.each_slot().count());
        let lavish = taps.saturating_mul(subject.channels.depth()).saturating_mul(shown as i64) <= FRAME_WORK;
        let values = Values::new(
            program,
            &subject,
            options,
            supply,
            if subject.scatters() { taps.min(shown as i64) } else { 4 },
        )?;
        if values.is_none() && cells == Cells::Numbers {
            (cells, (layout, caption_lines)) = (Cells::Plain, lay(Cells::Plain));
        }

        let legend_width = legend.iter().map(|(_, at)| at.x + 120.0).fold(0.0, f32::max).min(width);
        let full = layout.size.x.max(legend_width).max(caption_width(&layout));
        let corner = point(MARGIN + (full - layout.size.x) / 2.0, MARGIN);
        for grid in &mut layout.grids {
            (grid.origin, grid.title.0, grid.after) =
                (grid.origin + corner, grid.title.0 + corner, grid.after.map(|x| x + corner.x));
        }
        Ok(Self {
            most_coverage: subject.product(&|track, _| track.sample().map(|at| track.coverage(at)).max().unwrap_or(0)),
            footer: point(MARGIN, MARGIN + layout.size.y + 10.0),
            size: point((full + 2.0 * MARGIN).ceil(), (layout.size.y + footer(caption_lines) + 2.0 * MARGIN).ceil()),
            view: options.view,
            subject,
            values,
            layout,
            cells,
            lavish,
            legend,
            caption_lines,
        })
    }

    /// Its width and height, in CSS pixels.
    pub fn size(&self) -> (f32, f32) {
        (self.size.x, self.size.y)
    }

    /// The layer that it shows.
    pub fn layer(&self) -> usize {
        self.subject.layer
    }

    /// How many input channels a filter reads, and how many output channels there are.
    pub fn channels(&self) -> (i64, i64) {
        (self.subject.channels.depth(), self.subject.channels.outputs)
    }

    /// Whether it is a transposed convolution, which can be shown [two ways](crate::Way).
    pub fn is_transposed(&self) -> bool {
        self.subject.spreads() && self.subject.has_kernel()
    }

    /// Whether it has weights.
    pub fn has_kernel(&self) -> bool {
        self.subject.has_kernel()
    }
}
