//! Undoes what editors, terminals and web pages do to code, and remembers where each byte came from.
//!
//! Lines are dropped or shortened (margins, code fences, prompts and the output between them, notebook magics) and
//! characters are replaced (curly quotes, odd spaces, the Unicode minus, HTML entities, terminal colours). Indentation
//! is left for the grammars to judge.

use stridelab_base::{Result, Span, ensure, limits};

/// A text in its clean form.
#[derive(Debug)]
pub struct Source {
    text: String,
    /// Each stretch that was copied or replaced as a whole, in order.
    pieces: Vec<Piece>,
}

#[derive(Clone, Copy, Debug)]
struct Piece {
    /// Where it starts in the clean text.
    clean: usize,
    original: Span,
    /// Whether it is the original's own bytes. Neighbours that are make one piece, so plain text has only one.
    copied: bool,
}

/// What a character stands for, if it is not itself.
fn plain(character: char) -> Option<&'static str> {
    Some(match character {
        '\u{201c}'..='\u{201f}' | '\u{2033}' | '«' | '»' | '\u{ff02}' => "\"",
        '\u{2018}'..='\u{201b}' | '\u{2032}' | '\u{ff07}' => "'",
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' | '\u{b}' | '\u{c}' => " ",
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' => "",
        '\u{2010}'..='\u{2014}' | '\u{2212}' => "-",
        '…' => "...",
        '\u{ff08}' => "(",
        '\u{ff09}' => ")",
        '\u{ff0c}' => ",",
        '\u{ff1a}' => ":",
        '\u{ff1d}' => "=",
        _ => return None,
    })
}

/// The length of the character, HTML entity or colour code that `text` starts with, and what it stands for.
fn replaced(text: &str) -> Option<(usize, &'static str)> {
    const ENTITIES: [(&str, &str); 7] = [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&amp;", "&"),
        ("&quot;", "\""),
        ("&#39;", "'"),
        ("&#x27;", "'"),
        ("&nbsp;", " "),
    ];
    if let Some(code) = text.strip_prefix("\u{1b}[") {
        let settings = code.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b';').count();
        return code.as_bytes().get(settings).is_some_and(u8::is_ascii_alphabetic).then_some((settings + 3, ""));
    }
    match text.chars().next()? {
        '&' => {
            ENTITIES.iter().find(|(entity, _)| text.starts_with(entity)).map(|&(entity, plain)| (entity.len(), plain))
        }
        character => plain(character).map(|plain| (character.len_utf8(), plain)),
    }
}

fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t') || matches!(plain(character), Some("" | " "))
}

fn unindented(line: &str) -> &str {
    let rest = &line[line.bytes().take_while(|&byte| byte == b' ').count()..];
    if rest.as_bytes().first().is_some_and(u8::is_ascii_graphic) { rest } else { rest.trim_start_matches(is_blank) }
}

fn is_fence(line: &str) -> bool {
    let line = unindented(line);
    let info = line.strip_prefix("```").or_else(|| line.strip_prefix("~~~"));
    info.is_some_and(|info| !info.trim_start_matches('`').contains('`'))
}

/// The rest of a line after a prompt, and whether that prompt only continues a statement.
fn after_prompt(line: &str) -> Option<(&str, bool)> {
    let line = unindented(line);
    let numbered = || {
        let rest = unindented(line.strip_prefix("In")?).strip_prefix('[')?;
        rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '*' || is_blank(c)).strip_prefix("]:")
    };
    let (rest, continues) = match line.strip_prefix(">>>").or_else(numbered) {
        Some(rest) => (rest, false),
        None => (["...:", "...", "…"].iter().find_map(|prompt| line.strip_prefix(prompt))?, true),
    };
    let spaced = rest.strip_prefix(is_blank).or_else(|| (rest.is_empty() || !continues).then_some(rest))?;
    Some((spaced, continues))
}

/// Whether a line is for the notebook or its shell: `%matplotlib inline`, `%%time`, `!pip install torch`.
fn is_magic(line: &str) -> bool {
    let line = unindented(line);
    let Some(command) = line.strip_prefix(['%', '!']) else { return false };
    let command = command.trim_start_matches('%');
    if !command.starts_with(|c: char| c.is_ascii_lowercase()) {
        return false;
    }
    let rest = command.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '_' || c == '-');
    let name = &command[..command.len() - rest.len()];
    // MLIR's values and type aliases start with the same signs, so only well-known commands count.
    let known = "pip conda apt apt-get wget curl unzip tar git ls cd mkdir nvidia-smi matplotlib time timeit capture \
                 load_ext reload_ext autoreload config env tensorflow_version tensorboard writefile";
    known.split(' ').any(|word| word == name)
        && (rest.is_empty() || rest.starts_with(is_blank))
        && !unindented(rest).starts_with(['=', ':', ','])
}

/// Each line with its offset, whatever ends it.
fn lines(text: &str) -> Vec<(usize, &str)> {
    let mut lines = Vec::new();
    let (bytes, mut start, mut at) = (text.as_bytes(), 0, 0);
    while at < bytes.len() {
        let width = match bytes[at..] {
            [b' '..0x80, ..] => 0,
            [b'\r', b'\n', ..] | [0xc2, 0x85, ..] => 2,
            [b'\n' | b'\r', ..] => 1,
            // The line and paragraph separators.
            [0xe2, 0x80, 0xa8 | 0xa9, ..] => 3,
            _ => 0,
        };
        if width > 0 {
            lines.push((start, &text[start..at]));
            start = at + width;
        }
        at += width.max(1);
    }
    lines.push((start, &text[start..]));
    lines
}

/// Follows brackets and triple quotes from line to line, since a prompt's statement may go on without `...`.
#[derive(Default)]
struct Open {
    brackets: usize,
    in_docstring: bool,
}

impl Open {
    fn follow(&mut self, line: &str) {
        for byte in line.bytes().take_while(|&byte| byte != b'#') {
            match byte {
                b'(' | b'[' | b'{' => self.brackets += 1,
                b')' | b']' | b'}' => self.brackets = self.brackets.saturating_sub(1),
                _ => {}
            }
        }
    }

    /// Whether any of `line` lies in a docstring, where prompts and fences are only examples.
    fn documents(&mut self, line: &str) -> bool {
        let before = self.in_docstring;
        let mut rest = line.as_bytes();
        while let [first, after @ ..] = rest {
            self.in_docstring ^= matches!((first, after), (b'"', [b'"', b'"', ..]) | (b'\'', [b'\'', b'\'', ..]));
            rest = after;
        }
        before
    }
}

impl Source {
    /// Cleans `original`.
    pub fn new(original: &str) -> Result<Self> {
        let (bytes, most) = (original.len(), limits::SOURCE_BYTES);
        ensure!(bytes <= most, Limit, "the source has {bytes} bytes, past the limit of {most}");
        let mut lines = lines(original);
        drop_margin(&mut lines);
        // Most texts have no line that could open a fence or hold a prompt.
        if lines.iter().any(|(_, line)| unindented(line).starts_with(['`', '~', '>', 'I'])) {
            keep_fenced(&mut lines);
            keep_prompted(&mut lines);
        }
        let mut source = Self { text: String::with_capacity(bytes + 1), pieces: Vec::new() };
        // Backticks round the whole text are Markdown's inline code.
        if let [(start, line)] = &mut lines[..] {
            let bare = unindented(line).trim_start_matches('`');
            *start += line.len() - bare.len();
            *line = bare.trim_end_matches(is_blank).trim_end_matches('`');
        }
        for (start, line) in lines {
            if !is_magic(line) {
                source.push_line(start, line, original.as_bytes().get(start + line.len()) == Some(&b'\n'));
            }
        }
        Ok(source)
    }

    /// Adds `line`, which is `fed` if a line feed follows it in the original too.
    fn push_line(&mut self, start: usize, line: &str, fed: bool) {
        let mut copied = 0;
        let ordinary = line.as_bytes().iter().all(|byte| matches!(byte, b' '..0x80 | b'\t') && *byte != b'&');
        for (at, _) in if ordinary { "" } else { line }.char_indices() {
            if let Some((length, replacement)) = replaced(&line[at..]).filter(|_| at >= copied) {
                self.push(&line[copied..at], Span::new(start + copied, start + at), true);
                copied = at + length;
                self.push(replacement, Span::new(start + at, start + copied), false);
            }
        }
        let end = start + line.len();
        self.push(&line[copied..], Span::new(start + copied, end), true);
        self.push("\n", Span::new(end, end + usize::from(fed)), fed);
    }

    fn push(&mut self, text: &str, original: Span, copied: bool) {
        match self.pieces.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if copied && last.copied && last.original.end == original.start => {
                last.original.end = original.end
            }
            _ => self.pieces.push(Piece { clean: self.text.len(), original, copied }),
        }
        self.text.push_str(text);
    }

    /// The same source with another clean text, in which no byte has moved.
    pub(super) fn with_text(&self, text: String) -> Self {
        Self { text, pieces: self.pieces.clone() }
    }

    /// The clean text. Every line of it ends in a line feed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where the clean text's bytes from `start` up to `end` stand in the original.
    pub fn span(&self, start: usize, end: usize) -> Span {
        let first = self.locate(start, false);
        Span::new(first, if end > start { self.locate(end - 1, true) } else { first })
    }

    /// Where the clean byte `at` starts in the original, or where it ends.
    fn locate(&self, at: usize, end: bool) -> usize {
        let next = match self.pieces[..] {
            [_, second, ..] if at < second.clean => 1,
            _ => self.pieces.partition_point(|piece| piece.clean <= at),
        };
        let Some(&Piece { clean, original, copied }) = self.pieces.get(next.wrapping_sub(1)) else { return 0 };
        if copied {
            (original.start + at - clean + usize::from(end)).min(original.end)
        } else if end {
            original.end
        } else {
            original.start
        }
    }
}

/// A line's number, or 0 for the `>` that quotes it, and the rest of the line.
fn after_margin(line: &str) -> Option<(usize, &str)> {
    let line = unindented(line);
    let (margin, rest) = line.split_at(line.bytes().take_while(u8::is_ascii_digit).count());
    let (number, rest) = match margin {
        "" => (0, rest.strip_prefix('>')?),
        _ => (margin.parse().ok()?, rest.strip_prefix([':', '.', '|']).or(rest.strip_prefix(" |")).unwrap_or(rest)),
    };
    Some((number, rest.strip_prefix(is_blank).or(rest.is_empty().then_some(rest))?))
}

/// Takes off a margin that every line has: quoting, or numbers that count up.
fn drop_margin(lines: &mut [(usize, &str)]) {
    let (mut last, mut count) = (None, 0);
    for (_, line) in lines.iter().filter(|(_, line)| !unindented(line).is_empty()) {
        match after_margin(line) {
            Some((number, _)) if last.is_none_or(|last| number > last || number.max(last) == 0) => last = Some(number),
            _ => return,
        }
        count += 1;
    }
    // One line that starts with a number may be arithmetic.
    if count == 1 && last != Some(0) {
        return;
    }
    for (start, line) in lines {
        let rest = after_margin(line).map_or(*line, |(_, rest)| rest);
        (*start, *line) = (*start + line.len() - rest.len(), rest);
    }
}

/// Drops fences. Where they come in pairs, the prose outside them goes too.
fn keep_fenced(lines: &mut Vec<(usize, &str)>) {
    let mut open = Open::default();
    let fences: Vec<bool> = lines.iter().map(|(_, line)| !open.documents(line) && is_fence(line)).collect();
    let count = fences.iter().filter(|&&fence| fence).count();
    let (mut inside, mut fences) = (false, fences.into_iter());
    lines.retain(|_| {
        let fence = fences.next() == Some(true);
        inside ^= fence;
        !fence && (inside || count == 0 || count % 2 == 1)
    });
}

/// Takes prompts off, and drops the output that follows their statements.
fn keep_prompted(lines: &mut Vec<(usize, &str)>) {
    let mut open = Open::default();
    let (mut output, mut notebook) = (false, false);
    let mut prompted = false;
    lines.retain_mut(|(start, line)| {
        if !prompted && open.documents(line) {
            return true;
        }
        match after_prompt(line) {
            Some((code, continues)) if prompted || !continues => {
                if !continues {
                    // A notebook's cell goes on without prompts, up to its `Out[n]:`.
                    notebook = !unindented(line).starts_with('>') && unindented(code).is_empty();
                    open.brackets = 0;
                }
                *start += line.len() - code.len();
                (*line, prompted, output) = (code, true, false);
            }
            _ if notebook => output |= unindented(line).starts_with("Out["),
            _ => output = prompted && (output || open.brackets == 0),
        }
        if prompted && !output {
            open.follow(line);
        }
        !output
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clean(text: &str) -> String {
        Source::new(text).unwrap().text
    }

    #[test]
    fn drops_what_is_not_code() {
        assert_eq!(clean("Try this:\r\n```python\r\nf(1)\r\n```\r\nIt works."), "f(1)\n");
        assert_eq!(clean(">>> f(1,\n...   2)\ntensor([[1],\n  [2]])\n>>> g()"), "f(1,\n  2)\ng()\n");
        assert_eq!(clean("In [1]: f(\n   ...: 2)\nOut[1]: 3"), "f(\n2)\n");
        assert_eq!(clean("%matplotlib inline\n!pip install torch\n%time = f()"), "%time = f()\n");
        assert_eq!(clean("`f(1)`"), "f(1)\n");
    }

    #[test]
    fn leaves_examples_in_docstrings_alone() {
        let text = "def f():\n  \"\"\"\n  >>> f()\n  \"\"\"\n  return 1\n";
        assert_eq!(clean(text).trim_end(), text.trim_end());
    }

    #[test]
    fn spans_point_into_the_original() {
        let original = "\u{feff}>>> f(“sa\u{200b}me”,\u{a0}−1)";
        let source = Source::new(original).unwrap();
        assert_eq!(source.text(), "f(\"same\", -1)\n");
        assert_eq!(source.span(2, 8).text(original), "“sa\u{200b}me”");
        assert_eq!(source.span(10, 12).text(original), "−1");
        assert_eq!(source.span(14, 14), Span::new(original.len(), original.len()));
    }
}
