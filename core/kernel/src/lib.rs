//! SIMD convolution and pooling.
//!
//! Operands are strided views in logical order: an input is `[n, c, spatial...]` and a filter `[o, i, spatial...]`,
//! so layouts and flips cost nothing. Each spatial axis comes with a checked [`Axis`](stridelab_base::window::Axis).
//! The caller chooses the result's [`Order`].
//!
//! ```
//! use stridelab_base::{tensor::View, window::Window};
//! use stridelab_kernel::{ConvOptions, Order, conv};
//!
//! let input = View::contiguous(&[1.0, 2.0, 3.0, 4.0], &[1, 1, 4])?;
//! let filter = View::contiguous(&[1.0, 10.0], &[1, 1, 2])?;
//! let axes = [Window::new(2).fit(4)?];
//! let result = conv(&input, &filter, &axes, &ConvOptions::default(), Order::ChannelsFirst)?;
//! assert_eq!(result.data(), [21.0, 32.0, 43.0]);
//! # Ok::<(), stridelab_base::Error>(())
//! ```
#![forbid(unsafe_code)]

mod element;
mod geometry;
mod options;
pub mod reference;

pub use element::{Element, widen};
pub use options::{ConvOptions, Divisor, Nan, Order, Reduce};
pub use reference::{conv, max_pool_with_indices, pool};
