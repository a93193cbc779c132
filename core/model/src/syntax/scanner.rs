//! The cursor that all four grammars read with: words, numbers, strings, punctuation and bounded nesting.

use stridelab_base::{Error, Result, Span, error, limits};

use super::{Kind, Source, Value};

/// A position in a [`Source`]. Every method that reads first skips blanks and comments. Copy it to look ahead.
#[derive(Clone, Copy, Debug)]
pub struct Scanner<'a> {
    source: &'a Source,
    at: usize,
    /// Just past the last thing read.
    end: usize,
    comments: &'static [&'static str],
    depth: usize,
    /// Whether a line's end is a token, and not a blank.
    pub lines: bool,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

impl<'a> Scanner<'a> {
    /// Starts at the top. Each of `comments` opens one that runs to the line's end, except that `/*` runs to `*/`.
    pub fn new(source: &'a Source, comments: &'static [&'static str]) -> Self {
        Self { source, at: 0, end: 0, comments, depth: 0, lines: false }
    }

    /// The text from here on, with nothing skipped.
    pub fn raw(&self) -> &'a str {
        self.source.text().get(self.at..).unwrap_or_default()
    }

    /// The text from the next token on.
    pub fn rest(&mut self) -> &'a str {
        self.peek();
        self.raw()
    }

    /// The first byte of the next token, or `None` at the end.
    pub fn peek(&mut self) -> Option<u8> {
        let bytes = self.source.text().as_bytes();
        while self.at < bytes.len() {
            self.at += match bytes[self.at] {
                b' ' | b'\t' => 1,
                b'\n' if !self.lines => 1,
                b'\\' if bytes.get(self.at + 1) == Some(&b'\n') => 2,
                byte @ (b'#' | b'/') => match self.comment() {
                    Some(length) => length,
                    None => return Some(byte),
                },
                byte => return Some(byte),
            };
        }
        None
    }

    /// The length of the comment that starts here, if one does.
    fn comment(&self) -> Option<usize> {
        let rest = self.raw();
        Some(match *self.comments.iter().find(|&opening| rest.starts_with(opening))? {
            "/*" => rest.find("*/").map_or(rest.len(), |end| end + 2),
            _ => rest.find('\n').unwrap_or(rest.len()),
        })
    }

    /// Reads `bytes` bytes, with nothing skipped.
    pub fn advance(&mut self, bytes: usize) -> &'a str {
        let text = self.source.text().get(self.at..self.at.saturating_add(bytes)).unwrap_or_else(|| self.raw());
        self.at += text.len();
        self.end = self.at;
        text
    }

    /// Where the next token starts in the clean text, for [`since`](Self::since).
    pub fn mark(&mut self) -> usize {
        self.peek();
        self.at
    }

    /// The span, in the user's own text, of all that was read since `mark`.
    pub fn since(&self, mark: usize) -> Span {
        self.source.span(mark, self.end)
    }

    /// The clean text of all that was read since `mark`.
    pub fn text_since(&self, mark: usize) -> &'a str {
        self.source.text().get(mark..self.end).unwrap_or_default()
    }

    /// Whether `token` comes next. A token that ends in a letter or digit must end a word.
    pub fn sees(&mut self, token: &str) -> bool {
        let token = token.as_bytes();
        if self.peek() != token.first().copied() {
            return false;
        }
        let rest = &self.source.text().as_bytes()[self.at..];
        (token.len() == 1 || rest.starts_with(token))
            && !(token.last().is_some_and(|&last| is_word_byte(last))
                && rest.get(token.len()).is_some_and(|&next| is_word_byte(next)))
    }

    /// Reads `token` if it comes next.
    pub fn eat(&mut self, token: &str) -> bool {
        let seen = self.sees(token);
        if seen {
            self.advance(token.len());
        }
        seen
    }

    /// Reads `token`, which must come next.
    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// The syntax error that says `wanted` should come next, and points at what does.
    pub fn expected(&mut self, wanted: &str) -> Error {
        let (rest, mut ahead) = (self.rest(), *self);
        let found = ahead.word_with("").unwrap_or_else(|| ahead.advance(rest.len().min(1)));
        let last =
            || self.source.span(self.source.text()[..self.end].char_indices().last().map_or(0, |c| c.0), self.end);
        match found {
            "" => error!(Syntax, "expected {wanted}, but the text ends").at(last()),
            "\n" => error!(Syntax, "expected {wanted}, but the line ends").at(last()),
            _ => error!(Syntax, "expected {wanted}, but found `{found:.40}`").at(ahead.since(self.at)),
        }
    }

    /// Reads a name: letters, digits and `_`, not starting with a digit.
    pub fn word(&mut self) -> Option<&'a str> {
        if self.peek()?.is_ascii_digit() { None } else { self.word_with("") }
    }

    /// Reads a run of letters, digits, `_` and the ASCII characters of `more`.
    pub fn word_with(&mut self, more: &str) -> Option<&'a str> {
        let length = self.rest().bytes().take_while(|&b| is_word_byte(b) || more.as_bytes().contains(&b)).count();
        (length > 0).then(|| self.advance(length))
    }

    /// Reads a number if one comes next: signed, decimal, or with `0x`, `0o` or `0b`. Any suffix is left unread.
    pub fn number(&mut self) -> Result<Option<Value>> {
        if !matches!(self.peek(), Some(b'0'..=b'9' | b'+' | b'-' | b'.')) {
            return Ok(None);
        }
        let (mark, bytes) = (self.at, self.raw().as_bytes());
        // Most numbers are one digit.
        if let [digit @ b'0'..=b'9', b',' | b')' | b']' | b' ' | b'\n', ..] = *bytes {
            self.advance(1);
            return Ok(Some(Kind::Int((digit - b'0').into()).at(self.since(mark))));
        }
        let is = |at: usize, set: &[u8]| bytes.get(at).is_some_and(|byte| set.contains(byte));
        let is_digit = |at: usize, radix| bytes.get(at).is_some_and(|&byte| char::from(byte).is_digit(radix));
        let digits = |mut at: usize, radix| {
            while is_digit(at, radix) || (is(at, b"_") && is_digit(at + 1, radix)) {
                at += 1;
            }
            at
        };
        let sign = usize::from(is(0, b"+-"));
        if !is_digit(sign + usize::from(is(sign, b".")), 10) {
            return Ok(None);
        }
        let prefixed =
            |&(letters, radix): &(&[u8; 2], u32)| is(sign, b"0") && is(sign + 1, letters) && is_digit(sign + 2, radix);
        let radix = [(b"xX", 16), (b"oO", 8), (b"bB", 2)].into_iter().find(prefixed).map_or(10, |(_, radix)| radix);
        let first = if radix == 10 { sign } else { sign + 2 };
        let whole = digits(first, radix);
        let mut end = whole;
        if radix == 10 {
            if is(end, b".") {
                end = digits(end + 1, 10);
            }
            let exponent = end + 1 + usize::from(is(end + 1, b"+-"));
            if is(end, b"eE") && is_digit(exponent, 10) {
                end = digits(exponent, 10);
            }
        }
        let text = self.advance(end);
        let plain: String = text[..sign].chars().chain(text[first..].chars()).filter(|&c| c != '_').collect();
        let kind = if end == whole {
            i64::from_str_radix(&plain, radix).ok().map(Kind::Int)
        } else {
            plain.parse().ok().map(Kind::Float)
        };
        let span = self.since(mark);
        kind.map(|kind| Some(kind.at(span))).ok_or_else(|| error!(Limit, "{text:.40} does not fit in 64 bits").at(span))
    }

    /// Reads a whole number, which must come next.
    pub fn int(&mut self) -> Result<i64> {
        self.number()?.ok_or_else(|| self.expected("a whole number"))?.int()
    }

    /// Reads a string in single, double or triple quotes if one comes next. Escapes are left as they are written.
    pub fn string(&mut self) -> Result<Option<&'a str>> {
        let Some(quote @ (b'"' | b'\'' | b'`')) = self.peek() else { return Ok(None) };
        let (mark, bytes) = (self.at, self.raw().as_bytes());
        let width = if bytes.starts_with(&[quote; 3]) { 3 } else { 1 };
        let mut at = width;
        while let Some(&byte) = bytes.get(at).filter(|&&byte| byte != b'\n' || width == 3 || quote == b'`') {
            if byte == quote && bytes[at..].starts_with(&bytes[..width]) {
                return Ok(Some(&self.advance(at + width)[width..at]));
            }
            at += if byte == b'\\' { 2 } else { 1 };
        }
        Err(error!(Syntax, "this string is not closed").at(self.source.span(mark, mark + width)))
    }

    /// Goes one level deeper, unless that passes the limit. Pair it with [`leave`](Self::leave).
    pub fn enter(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth <= limits::NESTING {
            return Ok(());
        }
        let span = self.source.span(self.at, self.at + usize::from(self.raw().starts_with(|c: char| c.is_ascii())));
        Err(error!(Limit, "the text is nested more than {} deep", limits::NESTING).at(span))
    }

    /// Comes back up one level.
    pub fn leave(&mut self) {
        self.depth = self.depth.saturating_sub(1);
    }

    /// After an opening bracket, reads comma-separated items and `close`. It counts as one level of nesting.
    pub fn separated(&mut self, close: &str, item: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.enter()?;
        let lines = std::mem::replace(&mut self.lines, false);
        while !self.eat(close) {
            item(self)?;
            if !self.eat(",") && !self.sees(close) {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        self.lines = lines;
        self.leave();
        Ok(())
    }
}
