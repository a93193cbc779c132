//! The outlines of Inter's glyphs, which `scripts/bake_font.py` bakes.

use tiny_skia::{Path, PathBuilder};

const OUTLINES: &[u8] = include_bytes!("../../font/outlines.bin");

/// Every glyph, in ems with y downwards. A space has no outline.
pub(super) fn outlines() -> Vec<Option<Path>> {
    let (mut rest, mut glyphs) = (OUTLINES, Vec::new());
    while let Some((length, after)) = rest.split_first_chunk() {
        let (glyph, after) = after.split_at(u16::from_le_bytes(*length).into());
        glyphs.push(outline(glyph));
        rest = after;
    }
    glyphs
}

fn outline(mut bytes: &[u8]) -> Option<Path> {
    let mut path = PathBuilder::new();
    while let Some((&verb, rest)) = bytes.split_first() {
        let at = |index: usize| {
            f32::from(i16::from_le_bytes([rest[2 * index], rest[2 * index + 1]])) / [1000.0, -1000.0][index % 2]
        };
        match verb {
            b'M' => path.move_to(at(0), at(1)),
            b'L' => path.line_to(at(0), at(1)),
            b'C' => path.cubic_to(at(0), at(1), at(2), at(3), at(4), at(5)),
            _ => path.close(),
        }
        bytes = &rest[match verb {
            b'C' => 12,
            b'Z' => 0,
            _ => 4,
        }..];
    }
    path.finish()
}
