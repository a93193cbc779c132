//! How a dialect lists its functions and layers.

use stridelab_base::Result;

use super::{Arguments, Context};
use crate::program::Framework;
use crate::syntax::Value;

/// Adds a function's ops to the open layer, and gives its result.
pub type Reader = fn(&mut Context<'_, '_>, &Arguments) -> Result<Value>;

/// A function, op or layer of a framework.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// Its names, with spaces between. `#` stands for 1, 2 or 3.
    pub names: &'static str,
    /// Its [signature](super::binder). A layer has two, `"settings : tensors"`, and its reader gets both together.
    pub signature: &'static str,
    /// What reads it.
    pub read: Reader,
}

/// A row of a dialect's table.
pub const fn function(names: &'static str, signature: &'static str, read: Reader) -> Function {
    Function { names, signature, read }
}

/// The functions of some Python modules.
#[derive(Clone, Copy, Debug)]
pub struct Library {
    /// Whose they are.
    pub framework: Framework,
    /// The modules' short names, with spaces between. `.` stands for a tensor's methods.
    pub modules: &'static str,
    /// Their functions.
    pub functions: &'static [Function],
}

/// Whether `name` is one of the space-separated `names`, in which `#` stands for 1, 2 or 3.
pub fn is_among(name: &str, names: &str) -> bool {
    let (name, mut matched) = (name.as_bytes(), 0);
    for byte in names.bytes() {
        match (byte, name.get(matched)) {
            (b' ', None) if matched == name.len() => return true,
            (b' ', _) => matched = 0,
            (b'#', Some(b'1'..=b'3')) => matched += 1,
            (_, Some(&wanted)) if wanted == byte => matched += 1,
            _ => matched = usize::MAX,
        }
    }
    matched == name.len()
}

impl Function {
    /// The one of `functions` that is called `name`.
    pub fn find<'f>(functions: &'f [Self], name: &str) -> Option<&'f Self> {
        functions.iter().find(|function| is_among(name, function.names))
    }

    /// The signatures of a layer's constructor and of its call, or of a plain function alone.
    pub fn signatures(&self) -> (&'static str, Option<&'static str>) {
        match self.signature.bytes().position(|byte| byte == b':') {
            Some(colon) => (&self.signature[..colon], Some(&self.signature[colon + 1..])),
            None => (self.signature, None),
        }
    }
}
