//! A pixel that is already right on screen can be written as transparent or in its own colour. Both look the same, and
//! either can compress better.

use fearless_simd::{Level, dispatch};

use super::canvas::Canvas;
use crate::palette::{Colour, Palette};
use crate::pixels::Rect;
use crate::scan;

#[derive(Clone, Copy)]
pub(super) enum Style {
    /// Transparent, unless its colour carries on a run. This suits a drawing in which a few things move.
    Sparse,
    /// Its own colour, if the palette has it. This suits video, where pixels match the screen by chance.
    Solid,
}

/// A rectangle of the canvas's target, to be drawn over its screen.
pub(super) struct Overlay<'a> {
    pub canvas: &'a Canvas,
    pub rect: Rect,
    pub palette: &'a Palette,
    pub spare: Option<u8>,
}

/// Neither clear nor opaque, so no pixel has it.
const NO_COLOUR: Colour = 1;

impl Overlay<'_> {
    /// Restyles row `y` of the rectangle. On entry, each pixel that differs from the screen has its index, and any
    /// other has its index or the spare one.
    pub fn restyle(&self, style: Style, y: usize, indices: &mut [u8]) {
        let start = (self.rect.top + y) * self.canvas.width + self.rect.left;
        let target = &self.canvas.target[start..][..indices.len()];
        match (style, self.spare) {
            (Style::Sparse, Some(spare)) => {
                sparse(target, &self.canvas.screen[start..][..indices.len()], spare, indices)
            }
            _ => self.solid(target, indices),
        }
    }

    fn solid(&self, target: &[Colour], indices: &mut [u8]) {
        let mut last = (NO_COLOUR, None);
        let mut look_up = |x: usize, indices: &mut [u8]| {
            if target[x] != last.0 {
                last = (target[x], self.palette.find(target[x]));
            }
            indices[x] = last.1.unwrap_or(indices[x]);
        };
        let Some(spare) = self.spare else { return (0..indices.len()).for_each(|x| look_up(x, indices)) };
        for start in (0..indices.len()).step_by(64) {
            let mut unchanged = scan::positions(&indices[start..], spare);
            while unchanged != 0 {
                look_up(start + unchanged.trailing_zeros() as usize, indices);
                unchanged &= unchanged - 1;
            }
        }
    }
}

fn sparse(target: &[Colour], screen: &[Colour], spare: u8, indices: &mut [u8]) {
    let mut run = (NO_COLOUR, spare);
    let each = |run: &mut (Colour, u8), target: &[Colour], screen: &[Colour], indices: &mut [u8]| {
        for ((&colour, &shown), index) in target.iter().zip(screen).zip(indices) {
            if colour != run.0 {
                *run = if colour == shown { (NO_COLOUR, spare) } else { (colour, *index) };
            }
            *index = run.1;
        }
    };
    let ((groups, rest), (groups_shown, rest_shown)) = (target.as_chunks::<8>(), screen.as_chunks::<8>());
    let (group_indices, rest_indices) = indices.as_chunks_mut::<8>();
    dispatch!(Level::new(), simd => {
        for ((group, shown), indices) in groups.iter().zip(groups_shown).zip(group_indices) {
            let carried = if run.0 == NO_COLOUR { scan::same(simd, group, shown) } else { scan::same(simd, group, &[run.0; 8]) };
            if carried {
                *indices = [run.1; 8];
            } else {
                each(&mut run, group, shown, indices);
            }
        }
    });
    each(&mut run, rest, rest_shown, rest_indices);
}
