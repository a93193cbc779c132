//! Text as Inter sets it: its widths, its wrapping, and numbers cut down to fit a cell.

use super::{Point, point};
use crate::theme::Role;

/// The font has printable ASCII and then these.
const SYMBOLS: &str = include_str!("../../font/symbols.txt");
/// In 200ths of an em, regular and then semibold. `scripts/bake_font.py` makes them.
const ADVANCES: &[u8] = include_bytes!("../../font/advances.bin");

/// The index of a character's glyph. One that the font lacks has a question mark's.
pub(crate) fn glyph(character: char, strong: bool) -> usize {
    let index = match character {
        ' '..='~' => character as usize - 32,
        _ => SYMBOLS.trim_end().chars().position(|it| it == character).map_or('?' as usize - 32, |at| 95 + at),
    };
    index + usize::from(strong) * ADVANCES.len() / 2
}

/// In ems.
pub(crate) fn advance(glyph: usize) -> f32 {
    f32::from(ADVANCES[glyph]) / 200.0
}

pub(crate) fn width(text: &str, size: f32, strong: bool) -> f32 {
    text.chars().map(|character| advance(glyph(character, strong))).sum::<f32>() * size
}

/// Breaks regular text at spaces into lines no wider than `room`. An index such as `[1, 2]` stays whole.
pub(crate) fn wrap(text: &str, size: f32, room: f32) -> Vec<&str> {
    let (mut lines, mut start, mut end, mut bracketed) = (Vec::new(), 0, 0, false);
    for (at, character) in text.char_indices().chain([(text.len(), ' ')]) {
        bracketed = character == '[' || (bracketed && character != ']');
        if character == ' ' && !bracketed {
            if end > start && width(&text[start..at], size, false) > room {
                lines.push(&text[start..end]);
                start = end + 1;
            }
            end = at;
        }
    }
    lines.extend(text.get(start..));
    lines
}

/// `value` in at most `room` characters where that can be done, and with at most three decimals.
pub(crate) fn number(value: f64, room: usize) -> String {
    let (sign, size) = (if value < 0.0 { "−" } else { "" }, value.abs());
    if !value.is_finite() {
        return format!("{sign}{}", if value.is_nan() { "NaN" } else { "∞" });
    }
    let room = room.saturating_sub(usize::from(value < 0.0));
    let whole = (size.round() as u64).to_string();
    if size == 0.0 || ((0.005..1e15).contains(&size) && whole.len() <= room.max(3)) {
        return format!(
            "{sign}{}",
            decimals(
                size,
                room.max(if size < 0.095 {
                    4
                } else if size < 1.0 {
                    3
                } else {
                    0
                })
            )
        );
    }
    let (mut scaled, mut exponent) = (size, 0);
    let fits_suffix = (whole.len() - 1) % 3 + 2 <= room.max(3);
    let step = if (1.0..999e9).contains(&size) && fits_suffix { (1000.0, 3) } else { (10.0, 1) };
    while scaled >= step.0 - 0.5 {
        (scaled, exponent) = (scaled / step.0, exponent + step.1);
    }
    while scaled < 0.95 {
        (scaled, exponent) = (scaled * 10.0, exponent - 1);
    }
    let suffix = match (step.1, exponent) {
        (3, 3) => "k".into(),
        (3, 6) => "M".into(),
        (3, 9) => "G".into(),
        _ => format!("e{exponent}"),
    };
    format!("{sign}{}{suffix}", decimals(scaled, room.saturating_sub(suffix.len())))
}

/// With as many decimals as fit `room`, up to three. Only an exact value loses its trailing zeros.
fn decimals(size: f64, room: usize) -> String {
    let most = room.saturating_sub((size as u64).to_string().len() + 1).min(3);
    let (mut places, mut scale) = (0, 1_u64);
    while places < most && (size * scale as f64 - (size * scale as f64).round()).abs() > size * 1e-7 * scale as f64 {
        (places, scale) = (places + 1, scale * 10);
    }
    let units = (size * scale as f64).round() as u64;
    if places == 0 { units.to_string() } else { format!("{}.{:0places$}", units / scale, units % scale) }
}

/// Which part of a text lies at its point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// Its left end.
    Start,
    /// Its middle.
    Middle,
    /// Its right end.
    End,
}

/// Words in one colour and weight.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// The words.
    pub text: String,
    /// Their colour.
    pub role: Role,
    /// Whether they are semibold.
    pub strong: bool,
}

impl Run {
    pub(crate) fn new(text: &str, role: Role, strong: bool) -> Self {
        Self { text: text.into(), role, strong }
    }
}

/// One line of text.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    /// Where its anchor is, half way up a digit.
    pub at: Point,
    /// Which part of it lies there.
    pub anchor: Anchor,
    /// The font's size.
    pub size: f32,
    /// Its words.
    pub runs: Vec<Run>,
}

impl Text {
    pub(crate) fn baseline(&self) -> f32 {
        self.at.y + self.size * 0.364
    }

    pub(crate) fn width(&self) -> f32 {
        self.runs.iter().map(|run| width(&run.text, self.size, run.strong)).sum()
    }

    /// Its top left and bottom right, from the tallest glyph to the deepest.
    pub fn bounds(&self) -> [Point; 2] {
        let width = self.width();
        let left = self.at.x - width * f32::from(self.anchor as u8) / 2.0;
        [point(left, self.baseline() - self.size * 0.8), point(left + width, self.baseline() + self.size * 0.22)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_shrink_to_their_room() {
        let cases = [
            (0.0, 3, "0"),
            (-17.0, 3, "−17"),
            (2.5, 4, "2.5"),
            (1.0 / 3.0, 4, "0.33"),
            (2.999, 3, "3.0"),
            (0.04, 3, "0.04"),
            (12345.0, 5, "12345"),
            (12345.0, 4, "12k"),
            (-1_250_000.0, 6, "−1.25M"),
            (999_999.0, 4, "1.0M"),
            (3.0e38, 4, "3e38"),
            (0.0002, 4, "2e-4"),
            (f64::NEG_INFINITY, 3, "−∞"),
        ];
        for (value, room, text) in cases {
            assert_eq!(number(value, room), text);
        }
    }

    #[test]
    fn wrapping_keeps_an_index_whole() {
        assert_eq!(wrap("output[1, 2] reads", 10.0, 1.0), ["output[1, 2]", "reads"]);
    }
}
