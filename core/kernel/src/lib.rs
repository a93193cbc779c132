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
//!
//! [`Conv`] packs a filter once for many inputs, and like [`Pool`] it can take its operands through a [`Memory`].
//!
//! # How a job runs
//!
//! ```text
//! geometry -> slabs -> a task for each phase -> pieces -> dense: direct or Winograd, over one matrix product
//!                                                      -> channelwise: depthwise and pooling, over one sheet kernel
//! ```
//!
//! A slab is a stretch of the result. A transposed convolution splits into phases, which never read an inserted zero.
//! A piece fits the cache, and is rearranged on its way in or out if its layout does not suit the kernel. The
//! [`Plan`] follows from a cost rule, and [`mod@reference`] defines what every plan must give.

mod channelwise;
mod conv;
mod copy;
mod dense;
mod element;
mod entry;
mod filter;
mod geometry;
mod method;
mod options;
mod pool;
pub mod reference;
mod scratch;
mod simd;
mod slab;
mod spaced;
mod task;
mod terms;

pub use channelwise::Lanes;
pub use conv::Conv;
pub use element::{Element, widen};
pub use entry::{conv, max_pool_with_indices, pool};
pub use options::{ConvOptions, Divisor, Nan, Order, Plan, Reduce, Tuning};
pub use pool::Pool;
pub use scratch::{Buffer, Scratch};
pub use slab::{Memory, SLACK, Work};
