//! A pixel that is already right on screen can be written as transparent or in its own colour. Both look the same, and
//! either can compress better.

use super::canvas::Canvas;
use crate::palette::{CLEAR, Colour, Palette};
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
        let mut last = (CLEAR, None);
        let mut look_up = |x: usize, indices: &mut [u8]| {
            if target[x] != last.0 {
                last = (target[x], self.palette.find(target[x]));
            }
            indices[x] = last.1.unwrap_or(indices[x]);
        };
        let Some(spare) = self.spare else { return (0..indices.len()).for_each(|x| look_up(x, indices)) };
        for start in (0..indices.len()).step_by(64) {
            bits(scan::positions(&indices[start..], spare)).for_each(|x| look_up(start + x, indices));
        }
    }
}

/// Works on 32 pixels at a time, with a bit for each. A pixel is painted if it has changed, or if it has the colour of a
/// painted one to its left. That is how an adder's carries spread, so one addition finds them all.
fn sparse(target: &[Colour], screen: &[Colour], spare: u8, indices: &mut [u8]) {
    let mut carry = u64::from(target[0] != screen[0]);
    if carry == 0 {
        indices[0] = spare;
    }
    for start in (1..target.len()).step_by(32) {
        let end = target.len().min(start + 32);
        let all = (1 << (end - start)) - 1;
        let changed = all & !scan::matches(&target[start..end], &screen[start..end]);
        if changed == 0 && carry == 0 {
            indices[start..end].fill(spare);
            continue;
        }
        let spreading = changed | scan::matches(&target[start..end], &target[start - 1..end - 1]);
        let painted = ((spreading + changed + carry) ^ spreading ^ changed) >> 1;
        let transparent = scan::positions(&indices[start..], spare);
        for x in bits(painted & transparent) {
            indices[start + x] = indices[start + x - 1];
        }
        for x in bits(all & !painted & !transparent) {
            indices[start + x] = spare;
        }
        carry = painted >> 31;
    }
}

/// The positions of the set bits, from the lowest.
fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}
