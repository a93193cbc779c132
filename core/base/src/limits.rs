//! How much stridelab takes on. Past any of these, the answer is a quick error of kind `Limit`.

/// Bytes of source text.
pub const SOURCE_BYTES: usize = 4 << 20;

/// Brackets, blocks and calls inside one another in a source text.
pub const NESTING: usize = 64;

/// Bytes of a name in a script.
pub const NAME_BYTES: usize = 256;

/// Names, numbers, strings and brackets in a script.
pub const TERMS: usize = 600_000;

/// Steps in reading a script: one for each expression that is worked out, and for each item or character that is copied.
pub const STEPS: usize = 4_000_000;

/// Layers in a model, once its blocks are expanded.
pub const LAYERS: usize = 20_000;

/// Elements of a tensor that serves as a setting, such as axes, paddings or sizes.
pub const SETTING_ELEMENTS: usize = 1024;

/// Axes of a tensor.
pub const RANK: usize = 8;

/// Cells along an axis that a window slides over, and any tap count, stride, dilation or padding.
pub const EXTENT: i64 = i32::MAX as i64;

/// Elements of a tensor that holds data: 1 GiB of floats.
pub const ELEMENTS: usize = 1 << 28;

/// Pixels in an image or in one frame of an animation: 8,192 by 8,192.
pub const IMAGE_PIXELS: usize = 1 << 26;

/// Bytes of a GIF: 1.5 GiB, which holds 1,000 frames of noise at 1280 by 720.
pub const GIF_BYTES: usize = 3 << 29;

/// Milliseconds for which one frame of a GIF is shown: a week.
pub const GIF_DELAY_MS: f64 = 7.0 * 24.0 * 3600.0 * 1000.0;

/// Bytes of a share link's fragment: the longest source, with every byte escaped, and its options.
pub const ADDRESS_BYTES: usize = 4 * SOURCE_BYTES;

/// Keys in a share link.
pub const ADDRESS_KEYS: usize = 256;

/// Multiply-adds, pooled cells and elements written in one run of a model: ResNet-50 on a batch of 250.
pub const WORK: f64 = 1e12;

/// Elements of a tensor, or of a view of it, that the Memory view draws.
pub const DRAWN_ELEMENTS: usize = 192;

/// Slices or calls that a translation writes out for one axis, where the target has no op for the whole.
pub const RECIPE_PIECES: usize = 256;

/// Calls in a translation.
pub const RECIPE_STEPS: usize = 200_000;

/// Values typed into a diagram's cells.
pub const EDITS: usize = 256;

/// Multiply-adds behind the numbers in one diagram. Past it, the diagram is drawn without numbers.
pub const DRAWN_WORK: i64 = 1 << 22;

/// Pixels across an exported diagram.
pub const DIAGRAM_WIDTH: std::ops::RangeInclusive<u32> = 64..=4096;

/// Pixels in an exported diagram.
pub const DIAGRAM_PIXELS: usize = 1 << 24;

/// Pixels of a photograph that the Image view filters, and of its result: 24 megapixels.
pub const PHOTO_PIXELS: i64 = 24 << 20;

/// Multiply-adds or pooled cells in filtering a photograph: a few seconds.
pub const PHOTO_WORK: f64 = 1e10;

/// Taps of a kernel that filters a photograph: 64 by 64.
pub const PHOTO_TAPS: i64 = 1 << 12;

/// Work that the Compare view spends on running one side, between keystrokes: the ResNet stem on a photograph, twice.
pub const COMPARED_WORK: f64 = 4e8;

/// Work that a comparison spends on running one side: ResNet-50 on two images.
pub const COMPARISON_WORK: f64 = 1e10;
