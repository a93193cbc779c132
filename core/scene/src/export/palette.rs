//! The few colours of an animation. Smooth edges have thousands, which a GIF could neither hold nor compress.

use crate::drawing::{Drawing, Pen};
use crate::theme::{Paint, Role, Theme};

/// One is left for the encoder, to mark pixels that have not changed.
const MOST: usize = 255;
const PALE: u8 = 25;
const CACHED: usize = 1 << 12;

pub(super) struct Palette {
    colours: Vec<[u8; 4]>,
    /// Recent pixels, by a hash, each with its nearest colour.
    cache: Vec<[[u8; 4]; 2]>,
}

impl Palette {
    /// Every paint of `drawings` exactly, and then a few steps from the paper to each, for its edges.
    pub fn of(drawings: impl Iterator<Item = Drawing>, theme: Theme) -> Self {
        let mut paints = vec![(Role::Paper.solid(), true)];
        for drawing in drawings {
            let inks = drawing.texts.iter().flat_map(|text| &text.runs).map(|run| (run.role.solid(), false));
            for paint in drawing.shapes.iter().map(|shape| (shape.paint, shape.pen == Pen::Fill)).chain(inks) {
                paints.extend((!paints.contains(&paint)).then_some(paint));
            }
        }
        let mut colours = Vec::new();
        // Thin lines and text have two steps, and a fill's edge has one unless the fill is too pale for it to show.
        for (sixths, of_fills) in [(6, true), (6, false), (3, true), (2, false), (4, false)] {
            let shows = |paint: &Paint| sixths == 6 || paint.percent > PALE;
            for (paint, _) in paints.iter().filter(|(paint, is_fill)| *is_fill == of_fills && shows(paint)) {
                let percent = (u32::from(paint.percent) * sixths / 6) as u8;
                let colour = theme.colour(Paint { percent, translucent: false, ..*paint });
                colours.extend((colours.len() < MOST && !colours.contains(&colour)).then_some(colour));
            }
        }
        Self { cache: vec![[colours[0]; 2]; CACHED], colours }
    }

    /// Moves each RGBA pixel to its nearest colour.
    pub fn snap(&mut self, pixels: &mut [u8]) {
        let mut last = self.cache[0];
        for pixel in pixels.as_chunks_mut().0 {
            if u32::from_ne_bytes(*pixel) != u32::from_ne_bytes(last[0]) {
                let entry = &mut self.cache[(u32::from_le_bytes(*pixel).wrapping_mul(0x9e37_79b1) >> 20) as usize];
                if entry[0] != *pixel {
                    let distance = |colour: &&[u8; 4]| {
                        (0..3).map(|at| u32::from(colour[at].abs_diff(pixel[at])).pow(2)).sum::<u32>()
                    };
                    *entry = [*pixel, *self.colours.iter().min_by_key(distance).unwrap_or(pixel)];
                }
                last = *entry;
            }
            *pixel = last[1];
        }
    }
}
