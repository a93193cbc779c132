//! FileCheck lines, turned into the code that they match. No byte moves, so spans still point at the user's text.
//!
//! ```text
//! // CHECK: %[[OUT:.+]] = mhlo.pad %{{.*}}, ... {{\[\[}}0, 1]]
//!           %OUT        = mhlo.pad %?     , ... [[      0, 1]]
//! ```

use crate::syntax::Source;
use crate::syntax::graph::Name;

/// The code that the FileCheck lines of `source` match, and whether a wildcard may hide some of it.
pub fn uncomment(source: &Source) -> (Source, bool) {
    let (mut code, mut wildcard, mut kept) = (String::with_capacity(source.text().len()), false, false);
    for line in source.text().split_inclusive('\n') {
        let end = code.len() + line.len();
        if let Some((directive, pattern)) = directive(line) {
            // A function's head is too often cut short to be read, and the ops state their own types.
            let heading = ["func", "module", "@"].iter().any(|start| pattern.trim_start().starts_with(start));
            let unread = heading || ["LABEL", "NOT", "EMPTY"].iter().any(|word| directive.contains(word));
            kept = if directive.contains("SAME") { kept } else { !unread };
            if kept {
                pad(&mut code, end - pattern.len());
                if directive.contains("LITERAL") {
                    code.push_str(pattern);
                } else {
                    wildcard |= unescape(pattern, &mut code);
                }
            }
        }
        pad(&mut code, end);
    }
    (source.with_text(code), wildcard)
}

/// Whether `line` is a FileCheck line that names a value or an op, as a comment in another language would not.
pub fn is_check(line: &str) -> bool {
    directive(line).is_some_and(|(_, pattern)| ["%", "tf.", "tfl.", "hlo."].iter().any(|sign| pattern.contains(sign)))
}

fn pad(code: &mut String, length: usize) {
    code.extend(std::iter::repeat_n(' ', length.saturating_sub(code.len())));
}

/// A line's directive, such as `CHECK-SAME`, and its pattern.
fn directive(line: &str) -> Option<(&str, &str)> {
    let (directive, pattern) = line.trim_start_matches([' ', '\t', '/']).split_once(':')?;
    (directive.contains("CHECK") && !directive.contains(' ')).then_some((directive, pattern))
}

/// Appends what `pattern` matches, in as many bytes, and tells whether a wildcard was left blank.
fn unescape(mut pattern: &str, code: &mut String) -> bool {
    let (mut wildcard, mut closes) = (false, [true; 2]);
    while let Some(first) = pattern.chars().next() {
        let start = code.len();
        let variable = matches!(pattern.as_bytes(), [b'[', b'[', b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$', ..]);
        let length = if variable || pattern.starts_with("{{") {
            // Once a closing pair is missing, it is not looked for again.
            let open = &mut closes[usize::from(variable)];
            let length = open.then(|| closing(pattern, if variable { "]]" } else { "}}" })).flatten();
            *open = length.is_some();
            length
        } else {
            None
        };
        let Some(length) = length else {
            code.push(first);
            pattern = &pattern[first.len_utf8()..];
            continue;
        };
        let (inside, rest) = (&pattern[2..length - 2], &pattern[length..]);
        let sigil = code.ends_with('%');
        let ends_value = rest.trim_start().starts_with([',', ')', '=']);
        if variable {
            code.push_str(if sigil || code.ends_with('@') { "" } else { "%" });
            code.push_str(inside.split(':').next().unwrap_or_default());
        } else if inside.bytes().all(|byte| b"\\[]{}() ".contains(&byte)) {
            literal(inside, code);
        } else if sigil || inside.starts_with('%') || (ends_value && !code.ends_with(char::is_alphanumeric)) {
            code.push_str(&Name::ANONYMOUS[usize::from(sigil)..]);
        } else {
            wildcard |= inside.contains('.');
        }
        pad(code, start + length);
        pattern = rest;
    }
    wildcard
}

/// The length of `pattern` up to the end of its closing pair, which a regular expression's own bracket may touch.
fn closing(pattern: &str, pair: &str) -> Option<usize> {
    let end = pattern.find(pair)? + 2;
    let unclosed = pattern[2..end - 2].matches(['[', '{']).count() > pattern[2..end - 2].matches([']', '}']).count();
    let escaped = pattern[..end - 2].ends_with('\\') || (unclosed && pair == "]]");
    Some(end + usize::from(escaped && pattern[end..].starts_with(&pair[..1])))
}

/// Appends the brackets that a regular expression such as `\[\[` or `[[][[]` stands for.
fn literal(expression: &str, code: &mut String) {
    let mut rest = expression.as_bytes();
    while let [b'\\', byte, after @ ..] | [b'[', byte, b']', after @ ..] | [byte, after @ ..] = rest {
        code.push(char::from(*byte));
        rest = after;
    }
}
