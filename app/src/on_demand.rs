//! Code that is downloaded when it is first needed. A release build cuts the wasm at each [`split_off!`](crate::split_off), and
//! whatever only that function reaches goes into a file of its own. A dev build is one file.

use leptos::prelude::*;
use leptos::task::spawn_local;
use stridelab_core::model::dialect::{OTHERS, Others};
use stridelab_core::{Error, Result, error};
use wasm_split_helpers::SplitLoaderError;

/// What a download came to.
pub type Loaded<T> = Result<T, SplitLoaderError>;

/// Defines `async fn $name() -> Loaded<$type>`, which gives `$value` once the file with its code has arrived.
#[macro_export]
macro_rules! split_off {
    ($name:ident: $type:ty = $value:expr) => {
        #[cfg(not(debug_assertions))]
        #[wasm_split_helpers::wasm_split($name, fallible)]
        fn $name() -> $crate::on_demand::Loaded<$type> {
            Ok($value)
        }

        #[cfg(debug_assertions)]
        async fn $name() -> $crate::on_demand::Loaded<$type> {
            Ok($value)
        }
    };
}

split_off!(readers: &'static Others = &OTHERS);

/// The error for a download that failed.
pub fn not_loaded() -> Error {
    error!(Unsupported, "part of stridelab could not be downloaded; check your connection, then try again")
}

/// Downloads the readers that the first load leaves out.
pub async fn load_readers() -> Result<()> {
    readers().await.map(Others::install).map_err(|_| not_loaded())
}

/// Wraps `read`, for use in a memo. Where the text needs more readers, they are downloaded and the memo runs again.
pub fn with_readers<T>(read: impl Fn() -> Result<T>) -> impl Fn() -> Result<T> {
    let (settled, failure) = (Trigger::new(), StoredValue::new(None));
    move || {
        read().map_err(|error| {
            if !Others::would_mend(&error) {
                return error;
            }
            settled.track();
            // A failure is shown once, so that the next change tries again.
            failure.write_value().take().unwrap_or_else(|| {
                spawn_local(async move {
                    if failure.try_set_value(load_readers().await.err()).is_none() {
                        settled.notify();
                    }
                });
                error
            })
        })
    }
}
