//! Which readers there are, and the seam at which a web page downloads the less usual ones only when a text needs them.

use std::cell::Cell;

use stridelab_base::{Error, Result, error};

use super::{Context, Library, is_among, jax, keras, mlir, onnx, pytorch, tensorflow, webnn};
use crate::syntax::{Source, Value};

/// Reads a whole text, and gives its results.
pub(super) type Grammar = fn(&Source, &mut Context) -> Result<Vec<Value>>;

/// The libraries that are always there.
const USUAL: [&[Library]; 2] = [pytorch::LIBRARIES, keras::LIBRARIES];

/// What tells each of [`Others::grammars`] from a script.
const RECOGNISERS: [fn(&str) -> bool; 3] = [tensorflow::raw::recognise, onnx::recognise, mlir::recognise];

/// Every reader but PyTorch's and Keras's.
#[derive(Debug)]
pub struct Others {
    libraries: [&'static [Library]; 3],
    grammars: [Grammar; 3],
}

/// The readers that a page can do without at first.
pub const OTHERS: Others = Others {
    libraries: [tensorflow::LIBRARIES, jax::LIBRARIES, webnn::LIBRARIES],
    grammars: [tensorflow::raw::read, onnx::read, mlir::read],
};

/// The modules that [`OTHERS`] hold, without their code.
const OTHER_MODULES: [&str; 32] = {
    let (mut modules, mut count, mut family) = ([""; 32], 0, 0);
    while family < OTHERS.libraries.len() {
        let mut at = 0;
        while at < OTHERS.libraries[family].len() {
            modules[count] = OTHERS.libraries[family][at].modules;
            (at, count) = (at + 1, count + 1);
        }
        family += 1;
    }
    modules
};

#[cfg(all(feature = "on-demand", target_arch = "wasm32"))]
const LINKED: Option<&Others> = None;
#[cfg(not(all(feature = "on-demand", target_arch = "wasm32")))]
const LINKED: Option<&Others> = Some(&OTHERS);

thread_local! {
    static INSTALLED: Cell<Option<&'static Others>> = const { Cell::new(LINKED) };
    static MISSED: Cell<bool> = const { Cell::new(false) };
}

const WAITING: &str = "Loading the reader for this code\u{2026}";

impl Others {
    /// Makes them available. Only a wasm build with the `on-demand` feature starts without them.
    pub fn install(&'static self) {
        INSTALLED.set(Some(self));
    }

    /// Whether `error` only says that the text needs them.
    pub fn would_mend(error: &Error) -> bool {
        error.message() == WAITING
    }

    fn get() -> Option<&'static Self> {
        MISSED.set(INSTALLED.get().is_none());
        INSTALLED.get()
    }
}

/// What `read` gives, unless it looked for a reader that is not there yet, and so may have gone wrong.
pub(super) fn unless_missed<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    MISSED.set(false);
    let result = read();
    if MISSED.get() { Err(error!(Unsupported, "{WAITING}")) } else { result }
}

/// The libraries of a Python module. The others are looked at only if the search gets as far as them.
pub(super) fn libraries(module: &str) -> impl Iterator<Item = &'static Library> {
    let others = std::iter::once_with(move || OTHER_MODULES.iter().any(|it| is_among(module, it)).then(Others::get)?);
    let others = others.flatten().flat_map(|others| others.libraries);
    USUAL.into_iter().chain(others).flatten().filter(move |library| is_among(module, library.modules))
}

/// The grammar of a GraphDef, of ONNX text or of MLIR, if `text` is one of those.
pub(super) fn grammar(text: &str) -> Option<Grammar> {
    let found = RECOGNISERS.iter().position(|recognise| recognise(text))?;
    Some(Others::get()?.grammars[found])
}
