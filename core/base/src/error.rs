//! The one error type. A message names the numbers, and a span points at the cause in a source text.

use std::fmt;

/// A result whose failure is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Byte offsets into the source text exactly as the user gave it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

impl Span {
    /// The bytes from `start` up to `end`.
    pub const fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The smallest span that holds both.
    #[must_use]
    pub fn to(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }

    /// The text that this covers.
    pub fn text(self, source: &str) -> &str {
        source.get(self.start..self.end).unwrap_or_default()
    }

    /// The same span in UTF-16 units, as JavaScript counts.
    pub fn utf16(self, source: &str) -> [usize; 2] {
        [self.start, self.end]
            .map(|byte| source.char_indices().take_while(|&(at, _)| at < byte).map(|(_, c)| c.len_utf16()).sum())
    }
}

/// Why something was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The text does not parse.
    Syntax,
    /// The request makes no sense, or the framework itself refuses it.
    Invalid,
    /// The request may be fine, but stridelab does not understand it.
    Unsupported,
    /// The request is past one of the [`limits`](crate::limits).
    Limit,
    /// A bug in stridelab.
    Internal,
}

impl ErrorKind {
    /// The name that JavaScript sees.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Syntax => "syntax",
            Self::Invalid => "invalid",
            Self::Unsupported => "unsupported",
            Self::Limit => "limit",
            Self::Internal => "internal",
        }
    }
}

/// A refusal. It is boxed, so that the many `Result`s which carry it stay small, and so does the wasm.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    span: Option<Span>,
}

impl Error {
    /// An error with no span. [`error!`](crate::error) is the short way to call this.
    #[cold]
    #[inline(never)]
    pub fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Details { kind, message: fmt::format(message), span: None }))
    }

    /// Points at `span`, unless the error already points at something.
    #[must_use]
    #[inline(never)]
    pub fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    /// Adds what to do about it.
    #[must_use]
    pub fn advise(mut self, advice: impl fmt::Display) -> Self {
        self.0.message = format!("{}; {advice}", self.0.message);
        self
    }

    /// Why it was refused.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, in words and numbers.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the cause is, if it is in a source text.
    pub fn span(&self) -> Option<Span> {
        self.0.span
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

/// Makes an [`Error`]: `error!(Invalid, "a stride of {stride} is not positive")`.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($message:tt)+) => { $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+)) };
}

/// Returns an [`Error`], given as for [`error!`].
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error!($($error)+)) };
}

/// Returns an [`Error`], given as for [`error!`], unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => { if !$condition { $crate::bail!($($error)+) } };
}
