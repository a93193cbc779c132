//! What a user chooses about a diagram, and the same as text, for addresses and attributes.

use stridelab_base::limits::EDITS;
use stridelab_base::{Result, bail, ensure, error};

/// Declares an enum whose variants each have an id and a title. The first is the default.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $id:literal, $title:literal;)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$about])* $variant,)+ }

        impl Default for $name {
            fn default() -> Self {
                Self::ALL[0]
            }
        }

        impl $name {
            /// Every choice, the default first.
            pub const ALL: [Self; [$($id),+].len()] = [$(Self::$variant),+];
            const IDS: &[&str] = &[$($id),+];

            /// Its name in addresses, attributes and the API.
            pub const fn id(self) -> &'static str {
                Self::IDS[self as usize]
            }

            /// Its name on a control.
            pub const fn title(self) -> &'static str {
                [$($title),+][self as usize]
            }

            /// The choice with this [`id`](Self::id).
            pub fn from_id(id: &str) -> Option<Self> {
                Self::parse("", id).ok()
            }

            /// As [`from_id`](Self::from_id), with an error that names the `option` and lists the choices.
            pub fn parse(option: &str, id: &str) -> stridelab_base::Result<Self> {
                $crate::options::position(option, Self::IDS, id).map(|at| Self::ALL[at])
            }
        }
    };
}
pub(crate) use choice;

pub(crate) fn position(option: &str, ids: &[&str], id: &str) -> Result<usize> {
    let found = ids.iter().position(|it| *it == id);
    found.ok_or_else(|| error!(Invalid, "{option} must be one of {}, not \"{id}\"", ids.join(", ")))
}

choice! {
    /// How the tensors are arranged.
    View {
        /// Grids side by side, or stacked where there is little width.
        Flat = "flat", "Flat";
        /// The output's plane above the input's, with lines from the window's corners.
        Tilted = "tilted", "Tilted";
        /// Stacks of channels, and which of them each filter reads.
        Channels = "channels", "Channels";
    }
}

choice! {
    /// What the cells hold.
    Cells {
        /// Their values.
        Numbers = "numbers", "Numbers";
        /// How many windows touch each.
        Coverage = "coverage", "Coverage";
        /// Nothing.
        Plain = "plain", "Plain";
    }
}

choice! {
    /// How a transposed convolution is shown.
    Way {
        /// Each input stamps the kernel on the output.
        Stamps = "stamps", "Stamps";
        /// A plain window slides over the input with zeros inserted.
        Zeros = "zeros", "Inserted zeros";
    }
}

choice! {
    /// The kernel's values.
    KernelPreset {
        /// Those in the source or the operands, or else small whole numbers.
        Mixed = "mixed", "Small numbers";
        /// Left minus right: Sobel's at 3 × 3.
        VerticalEdges = "vertical-edges", "Vertical edges";
        /// Top minus bottom.
        HorizontalEdges = "horizontal-edges", "Horizontal edges";
        /// The middle against its nearest neighbours.
        Sharpen = "sharpen", "Sharpen";
        /// The middle against all the rest.
        Outline = "outline", "Outline";
        /// The bottom right minus the top left, and 1 in the middle.
        Emboss = "emboss", "Emboss";
        /// Falling evenly from the middle along each axis: 1, 2, 1 at 3 taps.
        Blur = "blur", "Blur";
        /// A box blur, but for its divisor.
        Ones = "ones", "All ones";
        /// 1 in the middle.
        Identity = "identity", "Identity";
        /// 1, 2, 3 and so on.
        Counting = "counting", "Counting";
    }
}

choice! {
    /// The input's values.
    InputPreset {
        /// Those in the source or the operands, or else small whole numbers.
        Mixed = "mixed", "Small numbers";
        /// 1, 2, 3 and so on.
        Counting = "counting", "Counting";
        /// 1 everywhere.
        Ones = "ones", "All ones";
        /// Bright on the left and dark on the right.
        Edge = "edge", "An edge";
        /// 1 in the middle.
        Impulse = "impulse", "One bright cell";
    }
}

/// A value typed into a cell. [`Scene::edit`](crate::Scene::edit) makes one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edit {
    /// The filter, or −1 for the input; then the channel; then three spatial indices.
    pub(crate) cell: [i64; 5],
    pub(crate) value: f32,
}

impl Edit {
    /// Reads `i0.2.3.0:5` (input channel 0, at [2, 3]) or `k1.0.2.2.0:-1` (filter 1, its channel 0, at [2, 2]).
    fn parse(text: &str) -> Option<Self> {
        let (place, value) = text.split_once(':')?;
        let (indices, first) =
            place.strip_prefix('k').map(|it| (it, 0)).or(place.strip_prefix('i').map(|it| (it, 1)))?;
        let (mut cell, mut indices) = ([-1; 5], indices.split('.'));
        for index in &mut cell[first..] {
            *index = indices.next()?.parse().ok().filter(|&index| index >= 0)?;
        }
        let value = value.parse::<f64>().ok()? as f32;
        (indices.next().is_none() && value.is_finite()).then_some(Self { cell, value })
    }

    fn text(&self) -> String {
        let [filter, channel, a, b, c] = self.cell;
        let part = if filter < 0 { "i".into() } else { format!("k{filter}.") };
        format!("{part}{channel}.{a}.{b}.{c}:{}", self.value)
    }
}

/// Everything about a diagram but its layer's own settings.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The layer to draw. By default it is the first that can be drawn.
    pub layer: Option<usize>,
    /// How the tensors are arranged.
    pub view: View,
    /// What the cells hold.
    pub cells: Cells,
    /// How a transposed convolution is shown.
    pub way: Way,
    /// The output channel to show, or the last if there are fewer.
    pub output_channel: i64,
    /// Which of the input channels that its filter reads to show.
    pub input_channel: i64,
    /// The kernel's values.
    pub kernel: KernelPreset,
    /// The input's values.
    pub input: InputPreset,
    /// Typed values, which stand in place of any others.
    pub edits: Vec<Edit>,
    /// The room across, in CSS pixels. From 300 up, the picture is never wider.
    pub width: f32,
    /// The room down. The picture is taller only where its cells would otherwise be too few or too small to read.
    pub height: f32,
    /// Whether the picture ends with a sentence about the step.
    pub caption: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            layer: None,
            view: View::Flat,
            cells: Cells::Numbers,
            way: Way::Stamps,
            output_channel: 0,
            input_channel: 0,
            kernel: KernelPreset::Mixed,
            input: InputPreset::Mixed,
            edits: Vec::new(),
            width: 960.0,
            height: 560.0,
            caption: true,
        }
    }
}

impl Options {
    /// What [`set`](Self::set) takes and [`pairs`](Self::pairs) gives.
    pub const KEYS: [&str; 10] =
        ["layer", "view", "cells", "way", "outputChannel", "inputChannel", "kernel", "input", "edits", "caption"];

    /// The options among the keys of `address`.
    pub fn among(address: &crate::address::Address) -> Result<Self> {
        let mut options = Self::default();
        for (key, value) in address.pairs().filter(|(key, _)| Self::KEYS.contains(key)) {
            options.set(key, value)?;
        }
        Ok(options)
    }

    /// Adds a typed value, in place of any for the same cell. Past the limit, the oldest goes.
    pub fn record(&mut self, edit: Edit) {
        self.edits.retain(|other| other.cell != edit.cell);
        if self.edits.len() >= EDITS {
            self.edits.remove(0);
        }
        self.edits.push(edit);
    }

    /// Sets one option from its text.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let index = || {
            let index = value.parse::<i64>().ok().filter(|index| (0..=i64::from(i32::MAX)).contains(index));
            index.ok_or_else(|| error!(Invalid, "{key} must be a whole number from 0, not \"{value}\""))
        };
        match key {
            "layer" => self.layer = Some(index()? as usize),
            "view" => self.view = View::parse(key, value)?,
            "cells" => self.cells = Cells::parse(key, value)?,
            "way" => self.way = Way::parse(key, value)?,
            "outputChannel" => self.output_channel = index()?,
            "inputChannel" => self.input_channel = index()?,
            "kernel" => self.kernel = KernelPreset::parse(key, value)?,
            "input" => self.input = InputPreset::parse(key, value)?,
            "caption" => self.caption = position(key, &["false", "true"], value)? == 1,
            "edits" => {
                let mut edits = Vec::new();
                for text in value.split_terminator(',') {
                    ensure!(edits.len() < EDITS, Limit, "the typed values are past the limit of {EDITS}");
                    edits.push(Edit::parse(text).ok_or_else(|| error!(Invalid, "\"{text}\" is not a typed value"))?);
                }
                self.edits = edits;
            }
            _ => bail!(Invalid, "a diagram has no option \"{key}\"; it has {}", Self::KEYS.join(", ")),
        }
        Ok(())
    }

    /// The options that are not at their defaults, as text. The room is left out.
    pub fn pairs(&self) -> Vec<(&'static str, String)> {
        let changed = Self::KEYS.into_iter().zip(self.texts()).zip(Self::default().texts());
        changed.filter(|((_, text), default)| text != default).map(|(pair, _)| pair).collect()
    }

    fn texts(&self) -> [String; Self::KEYS.len()] {
        [
            self.layer.map(|layer| layer.to_string()).unwrap_or_default(),
            self.view.id().into(),
            self.cells.id().into(),
            self.way.id().into(),
            self.output_channel.to_string(),
            self.input_channel.to_string(),
            self.kernel.id().into(),
            self.input.id().into(),
            self.edits.iter().map(Edit::text).collect::<Vec<_>>().join(","),
            self.caption.to_string(),
        ]
    }
}
