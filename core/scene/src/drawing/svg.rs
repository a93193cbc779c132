//! A drawing as SVG. Neighbouring shapes that are inked alike share one path, so a grid is a few nodes and its numbers.

use std::fmt::Write;

use super::{Anchor, Drawing, Run, Text};
use crate::theme::{Paint, Role, Theme};

struct Writer {
    out: String,
    /// Without one, colours are left to the page's custom properties.
    theme: Option<Theme>,
}

impl Writer {
    fn push(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    /// Writes to a hundredth, without the code that prints floats.
    fn number(&mut self, number: f32) -> &mut Self {
        let hundredths = (number * 100.0).round() as i32;
        let (whole, part) = (hundredths.unsigned_abs() / 100, hundredths.unsigned_abs() % 100);
        let sign = if hundredths < 0 { "-" } else { "" };
        let _ = match part {
            0 => write!(self.out, "{sign}{whole}"),
            _ if part % 10 == 0 => write!(self.out, "{sign}{whole}.{}", part / 10),
            _ => write!(self.out, "{sign}{whole}.{part:02}"),
        };
        self
    }

    fn attribute(&mut self, name: &str, number: f32) -> &mut Self {
        self.push(" ").push(name).push("=\"").number(number).push("\"")
    }

    fn paint(&mut self, property: &str, paint: Paint) {
        let Paint { role, percent, translucent } = paint;
        let colour = match self.theme.map(|theme| theme.colour(paint)) {
            Some([red, green, blue, _]) => format!("#{:06x}", u32::from_be_bytes([0, red, green, blue])),
            None if translucent || percent == 100 => role.variable(),
            None => format!("color-mix(in srgb,{} {percent}%,{})", role.variable(), Role::Paper.variable()),
        };
        self.push(" ").push(property).push("=\"").push(&colour).push("\"");
        if translucent {
            self.attribute("opacity", f32::from(percent) / 100.0);
        }
    }

    fn drawing(&mut self, drawing: &Drawing) {
        for alike in drawing.shapes.chunk_by(|a, b| (a.pen, a.paint) == (b.pen, b.paint)) {
            self.push("<path");
            if let Some((width, dashes)) = alike[0].pen.stroke() {
                self.push(" fill=\"none\" stroke-linejoin=\"round\"").attribute("stroke-width", width);
                if let Some([dash, gap]) = dashes {
                    self.push(" stroke-dasharray=\"").number(dash).push(" ").number(gap).push("\"");
                }
                self.paint("stroke", alike[0].paint);
            } else {
                self.paint("fill", alike[0].paint);
            }
            self.push(" d=\"");
            for shape in alike {
                shape.trace(&mut |verb, points| {
                    self.out.push(verb);
                    for (index, point) in points.iter().enumerate() {
                        self.push(if index == 0 { "" } else { " " }).number(point.x).push(" ").number(point.y);
                    }
                });
            }
            self.push("\"/>");
        }
        drawing.texts.iter().for_each(|text| self.text(text));
    }

    fn text(&mut self, text: &Text) {
        self.push("<text").attribute("x", text.at.x).attribute("y", text.baseline()).attribute("font-size", text.size);
        self.push(match text.anchor {
            Anchor::Start => "",
            Anchor::Middle => " text-anchor=\"middle\"",
            Anchor::End => " text-anchor=\"end\"",
        });
        if let [run] = &text.runs[..] {
            self.run(run);
        } else {
            self.push(">");
            for run in &text.runs {
                self.push("<tspan").run(run).push("</tspan>");
            }
        }
        self.push("</text>");
    }

    /// Ends an open tag with the run's style, and adds its words.
    fn run(&mut self, run: &Run) -> &mut Self {
        self.paint("fill", run.role.solid());
        self.push(if run.strong { " font-weight=\"600\">" } else { ">" }).words(&run.text)
    }

    fn words(&mut self, words: &str) -> &mut Self {
        for character in words.chars() {
            match character {
                '&' => self.out.push_str("&amp;"),
                '<' => self.out.push_str("&lt;"),
                '>' => self.out.push_str("&gt;"),
                other => self.out.push(other),
            }
        }
        self
    }
}

impl Drawing {
    /// SVG elements to put inside a page's own `<svg>`. Their colours are the custom properties of [`Theme::css`].
    pub fn markup(&self) -> String {
        let mut writer = Writer { out: String::new(), theme: None };
        writer.drawing(self);
        writer.out
    }

    /// A whole SVG file of this drawing, which has `size`, shown at `pixels` and described by `title`.
    pub(crate) fn document(&self, size: (f32, f32), pixels: (u32, u32), theme: Theme, title: &str) -> String {
        let mut writer = Writer { out: String::new(), theme: Some(theme) };
        writer.push("<svg xmlns=\"http://www.w3.org/2000/svg\"");
        writer.attribute("width", pixels.0 as f32).attribute("height", pixels.1 as f32);
        writer.push(" viewBox=\"0 0 ").number(size.0).push(" ").number(size.1).push("\" role=\"img\"");
        writer.push(" font-family=\"Inter,system-ui,Helvetica,Arial,sans-serif\"><title>").words(title);
        writer.push("</title><rect").attribute("width", size.0).attribute("height", size.1);
        writer.paint("fill", Role::Paper.solid());
        writer.push("/>").drawing(self);
        writer.push("</svg>\n");
        writer.out
    }
}
