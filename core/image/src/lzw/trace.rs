//! The encoder, watched one pixel at a time. Nothing here compresses: it reads what [`Encoder`] did.

use stridelab_base::Result;

use super::{CODES, Encoder, width};

/// A code in the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    /// The code itself.
    pub value: u16,
    /// The bits that it takes.
    pub width: u32,
}

/// What one pixel made the encoder do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// The pixel.
    pub index: u8,
    /// The code of the string that is matched after it.
    pub matched: u16,
    /// The codes written so far.
    pub written: usize,
    /// The code given to a new string: the one just written, followed by this pixel.
    pub added: Option<u16>,
}

/// A whole run of the encoder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// The code that empties the dictionary. The end code is one more.
    pub clear_code: u16,
    /// One for each pixel.
    pub steps: Vec<Step>,
    /// Every code, from the first clear code to the end code.
    pub codes: Vec<Code>,
    /// The codes, packed.
    pub bytes: Vec<u8>,
}

/// Compresses the indices, and records each step.
pub fn trace(code_size: u8, indices: &[u8]) -> Result<Trace> {
    let mut encoder = Encoder::new(code_size)?;
    let clear_code = encoder.clear_code();
    let pending = |encoder: &Encoder, at: usize| Code { value: encoder.pending[at], width: width(at) };
    let mut codes = vec![Code { value: clear_code, width: width(encoder.next) }];
    let mut steps = Vec::with_capacity(indices.len());
    for &index in indices {
        let before = encoder.next;
        encoder.push_row(&[index])?;
        let cleared = encoder.next < before;
        codes.extend((before..if cleared { CODES + 2 } else { encoder.next }).map(|at| pending(&encoder, at)));
        steps.push(Step {
            index,
            matched: encoder.prefix.unwrap_or_default() as u16,
            written: codes.len(),
            added: (encoder.next > before).then_some(before as u16),
        });
    }
    encoder.end();
    let last = encoder.next + usize::from(!indices.is_empty());
    codes.extend((encoder.next..=last).map(|at| pending(&encoder, at)));
    Ok(Trace { clear_code, steps, codes, bytes: encoder.bits.bytes })
}
