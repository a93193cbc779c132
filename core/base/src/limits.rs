//! How much stridelab takes on. Past any of these, the answer is a quick error of kind `Limit`.

/// Bytes of source text.
pub const SOURCE_BYTES: usize = 4 << 20;

/// Brackets, blocks and calls inside one another in a source text.
pub const NESTING: usize = 64;

/// Layers in a model, once its blocks are expanded.
pub const LAYERS: usize = 20_000;

/// Axes of a tensor.
pub const RANK: usize = 8;

/// Cells along an axis that a window slides over, and any tap count, stride, dilation or padding.
pub const EXTENT: i64 = i32::MAX as i64;

/// Elements of a tensor that holds data: 1 GiB of floats.
pub const ELEMENTS: usize = 1 << 28;
