//! Controls rewrite the code, and code moves the controls.

mod settings;

pub use settings::{AxisSettings, Change, Number, Operation, PaddingRule, Settings};

use stridelab_base::{Result, bail};

use crate::program::{Extent, Program};

/// A source after a change.
#[derive(Clone, Debug, PartialEq)]
pub struct Edited {
    /// The new text.
    pub source: String,
    /// The shapes that go with it.
    pub shapes: Vec<Vec<Extent>>,
    /// The layer's index in the new text.
    pub layer: usize,
    /// What to tell the user, where the framework cannot say the new value or another setting gave way.
    pub remark: Option<String>,
}

/// The settings of `layer`, if it has windows and its input's extents are known.
pub fn settings(_program: &Program, _layer: usize) -> Option<Settings> {
    None
}

/// Rewrites `layer` of `source`. After an error, whose message says why, the old text stands.
pub fn apply(_source: &str, _shapes: &[Vec<Extent>], _layer: usize, _change: Change) -> Result<Edited> {
    bail!(Unsupported, "this layer cannot be edited")
}
