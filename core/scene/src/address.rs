//! The playground's state as the fragment of an address: `#source=F.conv2d%28x,%20w%29&shapes=1x1x7x7,1x1x3x3`.
//!
//! People keep these in slides and posts, so the format only ever grows. `docs/playground.md` states it, and
//! `tests/address/links.txt` holds links that every version must read. What a key means is left to its reader.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use stridelab_base::{Result, ensure, error, limits};
use stridelab_model::program::{Extent, Shown};

/// Brackets and quotes are escaped too, so that a link survives Markdown and HTML.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b',');

/// The keys that are written before all others.
const LEADING: [&str; 2] = ["source", "shapes"];

/// Keys and their values, as text. Keys that nobody reads are kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Address(Vec<(String, String)>);

impl Address {
    /// Reads a fragment, with or without its `#`. A `+` is a plus, and so is a stray `%` a percent sign. Of a key that
    /// repeats, the last value counts.
    pub fn parse(fragment: &str) -> Result<Self> {
        let (bytes, most) = (fragment.len(), limits::ADDRESS_BYTES);
        ensure!(bytes <= most, Limit, "this link has {bytes} bytes, past the limit of {most}");
        let mut address = Self::default();
        let pairs = fragment.strip_prefix('#').unwrap_or(fragment).split('&').filter(|pair| !pair.is_empty());
        for (count, pair) in pairs.enumerate() {
            ensure!(count < limits::ADDRESS_KEYS, Limit, "this link has more than {count} keys");
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let [key, value] = [key, value].map(|text| percent_decode_str(text).decode_utf8_lossy());
            address.set(&key, &value);
        }
        Ok(address)
    }

    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.pairs().find(|pair| pair.0 == key).map(|pair| pair.1)
    }

    /// Gives `key` a value, which may be empty.
    pub fn set(&mut self, key: &str, value: &str) {
        if let Some(pair) = self.0.iter_mut().find(|pair| pair.0 == key) {
            return value.clone_into(&mut pair.1);
        }
        let rank = |key: &str| LEADING.iter().position(|leading| *leading == key).unwrap_or(LEADING.len());
        let place = self.0.iter().take_while(|pair| rank(&pair.0) <= rank(key)).count();
        self.0.insert(place, (key.to_owned(), value.to_owned()));
    }

    /// Takes `key` out.
    pub fn remove(&mut self, key: &str) {
        self.0.retain(|pair| pair.0 != key);
    }

    /// Every key with its value, in the order in which they are written.
    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }
}

/// Writes the fragment, with its `#`.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("#")?;
        for (index, (key, value)) in self.pairs().enumerate() {
            let [key, value] = [key, value].map(|text| utf8_percent_encode(text, ESCAPED));
            write!(f, "{}{key}={value}", if index == 0 { "" } else { "&" })?;
        }
        Ok(())
    }
}

/// Reads shapes: `1x3x?x?, 8x3x3x3, scalar`, or as frameworks print them, `(1, 3, None, None), [8, 3, 3, 3]`.
pub fn parse_shapes(text: &str) -> Result<Vec<Vec<Extent>>> {
    let text = text.replace("torch.Size(", "");
    if text.contains(['(', '[']) {
        let mut shapes = Vec::new();
        for piece in text.split([')', ']']) {
            let piece = piece.trim_start_matches([',', ';', ' ']);
            match piece.strip_prefix(['(', '[']) {
                Some(extents) => shapes.push(parse_shape(extents.trim_end_matches([',', ' ']), &[','])?),
                None if piece.is_empty() => {}
                None => return Err(not_a_shape(piece)),
            }
        }
        return Ok(shapes);
    }
    let shapes = text.split([',', ';']).map(str::trim).filter(|shape| !shape.is_empty());
    shapes.map(|shape| parse_shape(shape, &['x', 'X', '×'])).collect()
}

fn parse_shape(text: &str, separators: &[char]) -> Result<Vec<Extent>> {
    if matches!(text.trim(), "" | "scalar") {
        return Ok(Vec::new());
    }
    let extent = |extent: &str| match extent.trim() {
        "?" | "None" | "null" | "N" | "-1" => Ok(None),
        digits => digits.parse().ok().filter(|extent| *extent >= 0).map(Some).ok_or_else(|| not_a_shape(text)),
    };
    text.split(separators).map(extent).collect()
}

fn not_a_shape(text: &str) -> stridelab_base::Error {
    error!(Invalid, "“{text:.40}” is not a shape; write shapes like 1x3x8x8, 4x3x3x3, with ? for an unknown extent")
}

/// Writes shapes as an address has them: `1x3x?x?,8x3x3x3`.
pub fn write_shapes(shapes: &[Vec<Extent>]) -> String {
    shapes.iter().map(|shape| Shown(shape).to_string()).collect::<Vec<_>>().join(",")
}
