//! A scene as a file: an animated GIF, or one step as PNG or SVG.

mod glyphs;
mod palette;
mod raster;

use stridelab_base::limits::{DIAGRAM_PIXELS, DIAGRAM_WIDTH};
use stridelab_base::{Result, ensure, error};
use stridelab_image::{GifEncoder, GifOptions, Pixels, encode_png};
use stridelab_model::program::{Extent, Program, Value};
use stridelab_model::run::evaluate;
use stridelab_model::{Array, read, read_for, suggest_shapes};

use crate::drawing::{Drawing, point};
use crate::subject::data::Data;
use crate::{Moment, Options, Scene, Theme};
use palette::Palette;
use raster::Canvas;

/// Round the scene, in its own pixels.
const BORDER: f32 = 12.0;

/// What to export.
#[derive(Clone, Debug, Default)]
pub struct Diagram {
    /// What is shown. Its room counts only if `keeps_room` is set.
    pub options: Options,
    /// Whether to lay it out in the room of `options`. Otherwise the room follows `width`, so that text stays legible.
    pub keeps_room: bool,
    /// The values to show, one array for each operand. Default: small whole numbers.
    pub operands: Option<Vec<Array>>,
    /// Light or dark.
    pub theme: Theme,
    /// The file's width in pixels. Default: the scene's own.
    pub width: Option<u32>,
    /// The step that a PNG or an SVG shows.
    pub step: i64,
    /// How long a GIF shows each step. Default: a loop of ten seconds at most.
    pub delay_ms: Option<f64>,
}

/// The scene of `program` with the values of a run on `operands`.
pub(crate) fn supplied_scene(program: &Program, options: &Options, operands: &[Array]) -> Result<Scene> {
    let supply = |value: Value| {
        let array = evaluate(program, operands.to_vec(), &[value])?.swap_remove(0);
        let shape = array.shape().iter().map(|&extent| extent as i64).collect();
        Ok(Some(Data { shape, element: Box::new(move |at| array.get(at as usize)) }))
    };
    Scene::supplied(program, options, &supply)
}

struct Sheet {
    scene: Scene,
    /// With the border, and in the file's pixels.
    size: (f32, f32),
    pixels: (u32, u32),
}

impl Sheet {
    fn new(source: &str, shapes: &[Vec<Extent>], diagram: &Diagram) -> Result<Self> {
        let (least, most) = DIAGRAM_WIDTH.into_inner();
        let mut options = diagram.options.clone();
        if let Some(width) = diagram.width {
            ensure!(width >= least, Invalid, "a diagram must be at least {least} pixels wide, not {width}");
            ensure!(width <= most, Limit, "a width of {width} pixels is past the limit of {most}");
            options.width =
                if diagram.keeps_room { options.width } else { options.width.min(width as f32 - 2.0 * BORDER) };
        }
        let scene = match &diagram.operands {
            None => Scene::new(&read(source, suggest_shapes(source, shapes).as_deref().unwrap_or(shapes))?, &options)?,
            Some(operands) => {
                for (shape, given) in shapes.iter().zip(operands.iter().map(Array::given)) {
                    let agree = shape.len() == given.shape.len()
                        && shape.iter().zip(&given.shape).all(|(a, b)| a.is_none() || a == b);
                    ensure!(agree, Invalid, "the shapes and the operands disagree");
                }
                supplied_scene(&read_for(source, operands)?, &options, operands)?
            }
        };
        let size = (scene.size.x + 2.0 * BORDER, scene.size.y + 2.0 * BORDER);
        let width = diagram.width.unwrap_or(size.0 as u32);
        let height = ((size.1 * width as f32 / size.0).round() as u32).max(1);
        let fits = u64::from(width) * u64::from(height) <= DIAGRAM_PIXELS as u64;
        ensure!(fits, Limit, "a diagram of {width} by {height} is past the limit of {DIAGRAM_PIXELS} pixels");
        Ok(Self { scene, size, pixels: (width, height) })
    }

    fn moment(&self, step: i64) -> Result<Moment> {
        let last = self.scene.steps() - 1;
        (0..=last)
            .contains(&step)
            .then_some(Moment::at(step))
            .ok_or_else(|| error!(Invalid, "there is no step {step}: they run from 0 to {last}"))
    }

    /// The whole picture at `moment`, inside its border.
    fn drawing(&self, moment: &Moment) -> Drawing {
        let mut drawing = self.scene.drawing(moment);
        let points = drawing.shapes.iter_mut().flat_map(|shape| &mut shape.points);
        points
            .chain(drawing.texts.iter_mut().map(|text| &mut text.at))
            .for_each(|at| *at = *at + point(BORDER, BORDER));
        drawing
    }

    fn canvas(&self, theme: Theme) -> Result<Canvas> {
        Canvas::new(self.pixels, self.pixels.0 as f32 / self.size.0, theme)
    }
}

impl Scene {
    /// The still, the overlay and the slider as one drawing.
    pub fn drawing(&self, moment: &Moment) -> Drawing {
        let mut drawing = self.still();
        for mut layer in [self.overlay(moment), self.slider(moment)] {
            drawing.shapes.append(&mut layer.shapes);
            drawing.texts.append(&mut layer.texts);
        }
        drawing
    }
}

/// One step of the diagram of `source`, as an SVG file. Operands without shapes get small ones that fit.
pub fn draw_svg(source: &str, shapes: &[Vec<Extent>], diagram: &Diagram) -> Result<String> {
    let sheet = Sheet::new(source, shapes, diagram)?;
    let moment = sheet.moment(diagram.step)?;
    Ok(sheet.drawing(&moment).document(sheet.size, sheet.pixels, diagram.theme, &sheet.scene.sentence(&moment)))
}

/// One step of the diagram of `source`, as a PNG file.
pub fn draw_png(source: &str, shapes: &[Vec<Extent>], diagram: &Diagram) -> Result<Vec<u8>> {
    let sheet = Sheet::new(source, shapes, diagram)?;
    let mut canvas = sheet.canvas(diagram.theme)?;
    let pixels = canvas.paint(&sheet.drawing(&sheet.moment(diagram.step)?));
    encode_png(Pixels::packed(pixels), sheet.pixels.0 as usize, sheet.pixels.1 as usize)
}

/// The diagram of `source`, as a GIF that loops. After each frame, `progress` hears how many are done, and of how many.
pub fn animate(
    source: &str,
    shapes: &[Vec<Extent>],
    diagram: &Diagram,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Vec<u8>> {
    let sheet = Sheet::new(source, shapes, diagram)?;
    let (mut canvas, tour) = (sheet.canvas(diagram.theme)?, sheet.scene.tour());
    let mut gif = GifEncoder::new(sheet.pixels.0 as usize, sheet.pixels.1 as usize, GifOptions::default())?;
    let delay = diagram.delay_ms.unwrap_or(sheet.scene.delay_ms().into());
    let mut palette = Palette::of(tour.iter().map(|&step| sheet.scene.drawing(&Moment::at(step))), diagram.theme);
    for (done, &step) in (1..).zip(&tour) {
        let pixels = canvas.paint(&sheet.drawing(&Moment::at(step)));
        palette.snap(pixels);
        gif.add_frame(Pixels::packed(pixels), delay)?;
        progress(done, tour.len());
    }
    gif.finish()
}
