//! Shapes and text with roles in place of colours: all that SVG and the rasteriser have to know.

mod svg;
pub(crate) mod text;

use std::ops::{Add, Mul, Sub};

use crate::theme::{Paint, Role};
pub use text::{Anchor, Run, Text};

/// A place in a picture, in CSS pixels from its top left, or the step between two.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    /// To the right.
    pub x: f32,
    /// Down.
    pub y: f32,
}

pub(crate) const fn point(x: f32, y: f32) -> Point {
    Point { x, y }
}

impl Add for Point {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        point(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        point(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Point {
    type Output = Self;
    fn mul(self, by: f32) -> Self {
        point(self.x * by, self.y * by)
    }
}

impl Point {
    pub(crate) fn towards(self, other: Self, share: f32) -> Self {
        self + (other - self) * share
    }

    pub(crate) fn max(self, other: Self) -> Self {
        point(self.x.max(other.x), self.y.max(other.y))
    }

    fn length(self) -> f32 {
        (self.x * self.x + self.y * self.y).sqrt()
    }
}

/// The corners of an upright box, clockwise from the top left.
pub(crate) fn rectangle(low: Point, high: Point) -> [Point; 4] {
    [low, point(high.x, low.y), high, point(low.x, high.y)]
}

/// How a shape is inked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pen {
    /// Its inside.
    Fill,
    /// Its outline, this wide.
    Line(f32),
    /// Its outline, 1.25 wide, in dashes of this length.
    Dashes(f32),
}

impl Pen {
    /// The outline's width, and the lengths of its dashes and of the gaps between them.
    pub(crate) fn stroke(self) -> Option<(f32, Option<[f32; 2]>)> {
        match self {
            Self::Fill => None,
            Self::Line(width) => Some((width, None)),
            Self::Dashes(length) => Some((1.25, Some([length, 2.5]))),
        }
    }
}

/// A line between two points, or a polygon.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// Its corners.
    pub points: Vec<Point>,
    /// How far from each corner the rounding starts.
    pub radius: f32,
    /// How it is inked.
    pub pen: Pen,
    /// With what.
    pub paint: Paint,
}

impl Shape {
    /// Gives the outline as SVG's path commands `M`, `L`, `Q` and `Z`.
    pub(crate) fn trace(&self, visit: &mut dyn FnMut(char, &[Point])) {
        let count = self.points.len();
        for (index, &corner) in self.points.iter().enumerate() {
            let verb = if index == 0 { 'M' } else { 'L' };
            if self.radius > 0.0 {
                let [from, to] = [count - 1, 1].map(|step| {
                    let neighbour = self.points[(index + step) % count];
                    corner.towards(neighbour, (self.radius / (neighbour - corner).length()).min(0.5))
                });
                visit(verb, &[from]);
                visit('Q', &[corner, to]);
            } else {
                visit(verb, &[corner]);
            }
        }
        if count > 2 {
            visit('Z', &[]);
        }
    }
}

/// Shapes in the order in which they are painted, and text over them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Drawing {
    /// The shapes.
    pub shapes: Vec<Shape>,
    /// The text.
    pub texts: Vec<Text>,
}

impl Drawing {
    pub(crate) fn shape(&mut self, points: &[Point], radius: f32, pen: Pen, paint: Paint) {
        self.shapes.push(Shape { points: points.to_vec(), radius, pen, paint });
    }

    pub(crate) fn line(&mut self, from: Point, to: Point, width: f32, paint: Paint) {
        self.shape(&[from, to], 0.0, Pen::Line(width), paint);
    }

    pub(crate) fn dot(&mut self, centre: Point, radius: f32, paint: Paint) {
        // An octagon, because its rounded corners come closer to a circle than a square's.
        let (a, b) = (radius, radius * 0.414);
        let corners = [(a, b), (b, a), (-b, a), (-a, b), (-a, -b), (-b, -a), (b, -a), (a, -b)];
        self.shape(&corners.map(|(x, y)| centre + point(x, y)), radius, Pen::Fill, paint);
    }

    /// Adds regular text.
    pub(crate) fn label(&mut self, at: Point, anchor: Anchor, size: f32, role: Role, text: &str) {
        self.texts.push(Text { at, anchor, size, runs: vec![Run::new(text, role, false)] });
    }

    /// Adds semibold text.
    pub(crate) fn strong_label(&mut self, at: Point, anchor: Anchor, size: f32, role: Role, text: &str) {
        self.texts.push(Text { at, anchor, size, runs: vec![Run::new(text, role, true)] });
    }

    /// What lies between this and `next` at `time`, from 0 to 1, on an eased path. Parts that have no like in this
    /// drawing are at once where they end.
    #[must_use]
    pub fn towards(&self, next: &Self, time: f32) -> Self {
        let mut between = next.clone();
        if time.is_nan() || time >= 1.0 {
            return between;
        }
        let share = time.max(0.0) * time * (3.0 - 2.0 * time);
        for (shape, old) in between.shapes.iter_mut().zip(&self.shapes) {
            if (shape.points.len(), shape.pen, shape.paint) == (old.points.len(), old.pen, old.paint) {
                shape.points.iter_mut().zip(&old.points).for_each(|(new, old)| *new = old.towards(*new, share));
            }
        }
        for (text, old) in between.texts.iter_mut().zip(&self.texts).filter(|(text, old)| text.runs == old.runs) {
            text.at = old.at.towards(text.at, share);
        }
        between
    }
}
