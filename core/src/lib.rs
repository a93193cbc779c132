//! Convolution arithmetic, SIMD kernels, framework readers and GIF encoding.

pub use stridelab_base::{Error, ErrorKind, Result, Span, bail, ensure, error, limits, tensor, window};
pub use {stridelab_image as image, stridelab_kernel as kernel, stridelab_model as model, stridelab_scene as scene};
