//! Sliding windows and strided views: the arithmetic under the rest of stridelab.
//!
//! [`window`] is the only home of the formulas for a window sliding along an axis. [`tensor`] is a checked strided
//! view. [`limits`] states how much any part of stridelab takes on, and [`Error`] is every refusal.
#![forbid(unsafe_code)]

mod error;
pub mod limits;
pub mod tensor;
pub mod window;

pub use error::{Error, ErrorKind, Result, Span};
