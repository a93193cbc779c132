//! The wasm side of the npm package. The TypeScript in `npm/js` checks JavaScript's types before it calls this.
//!
//! Without the `full` feature this is `stridelab/kernels`, which holds the kernels and the GIF encoder alone.

mod host;
mod image;
mod kernels;
#[cfg(feature = "full")]
mod model;
#[cfg(feature = "full")]
mod photo;

pub use host::{Refusal, Thrown};
