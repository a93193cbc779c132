//! A drawing as pixels.

use stridelab_base::tensor::filled;
use stridelab_base::{Result, error};
use tiny_skia::{Color, FillRule, IntSize, LineJoin, Path, PathBuilder, Pixmap, Stroke, StrokeDash, Transform};

use crate::drawing::text::{advance, glyph};
use crate::drawing::{Drawing, Shape, Text};
use crate::theme::{Paint, Role, Theme};

pub(super) struct Canvas {
    pixmap: Pixmap,
    scale: Transform,
    theme: Theme,
    glyphs: Vec<Option<Path>>,
}

impl Canvas {
    pub fn new((width, height): (u32, u32), scale: f32, theme: Theme) -> Result<Self> {
        let data = filled(width as usize * height as usize * 4, 0)?;
        let pixmap = IntSize::from_wh(width, height).and_then(|size| Pixmap::from_vec(data, size));
        let pixmap = pixmap.ok_or_else(|| error!(Internal, "a picture cannot be {width} by {height}"))?;
        Ok(Self { pixmap, scale: Transform::from_scale(scale, scale), theme, glyphs: super::glyphs::outlines() })
    }

    /// The RGBA pixels of `drawing` on the paper. They are opaque, so premultiplied and straight are the same.
    pub fn paint(&mut self, drawing: &Drawing) -> &mut [u8] {
        self.pixmap.fill(self.colour(Role::Paper.solid()));
        drawing.shapes.iter().for_each(|shape| self.shape(shape));
        drawing.texts.iter().for_each(|text| self.text(text));
        self.pixmap.data_mut()
    }

    fn colour(&self, paint: Paint) -> Color {
        let [red, green, blue, alpha] = self.theme.colour(paint);
        Color::from_rgba8(red, green, blue, alpha)
    }

    fn ink(&self, paint: Paint) -> tiny_skia::Paint<'static> {
        tiny_skia::Paint { shader: tiny_skia::Shader::SolidColor(self.colour(paint)), ..Default::default() }
    }

    fn shape(&mut self, shape: &Shape) {
        let mut path = PathBuilder::new();
        shape.trace(&mut |verb, points| match (verb, points) {
            ('M', [to]) => path.move_to(to.x, to.y),
            (_, [to]) => path.line_to(to.x, to.y),
            (_, [via, to]) => path.quad_to(via.x, via.y, to.x, to.y),
            _ => path.close(),
        });
        let (Some(path), ink) = (path.finish(), self.ink(shape.paint)) else { return };
        match shape.pen.stroke() {
            None => self.pixmap.fill_path(&path, &ink, FillRule::Winding, self.scale, None),
            Some((width, dashes)) => {
                let dash = dashes.and_then(|lengths| StrokeDash::new(lengths.to_vec(), 0.0));
                let stroke = Stroke { width, dash, line_join: LineJoin::Round, ..Stroke::default() };
                self.pixmap.stroke_path(&path, &ink, &stroke, self.scale, None);
            }
        }
    }

    fn text(&mut self, text: &Text) {
        let mut x = text.bounds()[0].x;
        for run in &text.runs {
            let ink = self.ink(run.role.solid());
            for glyph in run.text.chars().map(|character| glyph(character, run.strong)) {
                if let Some(outline) = &self.glyphs[glyph] {
                    let place = self.scale.pre_translate(x, text.baseline()).pre_scale(text.size, text.size);
                    self.pixmap.fill_path(outline, &ink, FillRule::Winding, place, None);
                }
                x += advance(glyph) * text.size;
            }
        }
    }
}
