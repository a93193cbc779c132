//! The one table of colours. A drawing names only roles, and mixes each with the paper for its tints.

use crate::options::choice;

choice! {
    /// Light or dark.
    Theme {
        /// Dark on white.
        Light = "light", "Light";
        /// Light on near-black.
        Dark = "dark", "Dark";
    }
}

/// What a colour is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The background.
    Paper,
    /// Numbers.
    Ink,
    /// Sizes, indices and sentences.
    Muted,
    /// The outlines of padding, and hatching.
    Line,
    /// The input.
    Input,
    /// The kernel and its window.
    Kernel,
    /// The stride.
    Stride,
    /// The dilation.
    Dilation,
    /// The output.
    Output,
    /// The ring round the cells that a note points at.
    Note,
    /// The taps of a kernel's first row, and of every fifth after it.
    Tap1,
    /// Of its second row.
    Tap2,
    /// Of its third row.
    Tap3,
    /// Of its fourth row.
    Tap4,
    /// Of its fifth row.
    Tap5,
}

/// Each role's name and its light and dark colours, in the order of [`Role`].
const TABLE: [(&str, [u32; 2]); 15] = [
    ("paper", [0xffffff, 0x151922]),
    ("ink", [0x1a1f2b, 0xf1f4f9]),
    ("muted", [0x535d70, 0xa9b3c5]),
    ("line", [0x858fa2, 0x778297]),
    ("input", [0x2160d8, 0x74a7ff]),
    ("kernel", [0xb04a08, 0xffab5e]),
    ("stride", [0x8637d0, 0xc9a0ff]),
    ("dilation", [0xb81d72, 0xff8fc7]),
    ("output", [0x0b7856, 0x4fd1a1]),
    ("note", [0xc81e3a, 0xffd84d]),
    ("tap-1", [0xf5922f, 0xd9771c]),
    ("tap-2", [0xec6a78, 0xdb4f66]),
    ("tap-3", [0xa877e3, 0x9d64ea]),
    ("tap-4", [0xdcbb1e, 0xab9416]),
    ("tap-5", [0x2fb9cf, 0x1a9db3]),
];

impl Role {
    /// The CSS that gives this role's colour: `var(--stridelab-input)`.
    pub fn variable(self) -> String {
        format!("var(--stridelab-{})", TABLE[self as usize].0)
    }

    /// This colour, with `percent` of it left once it is mixed with the paper.
    pub const fn tint(self, percent: u8) -> Paint {
        Paint { role: self, percent, translucent: false }
    }

    /// This colour as it is.
    pub const fn solid(self) -> Paint {
        self.tint(100)
    }

    /// This colour, `percent` opaque.
    pub const fn veil(self, percent: u8) -> Paint {
        Paint { role: self, percent, translucent: true }
    }
}

/// A role at some strength.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Paint {
    /// The colour.
    pub role: Role,
    /// How much of it there is.
    pub percent: u8,
    /// Whether the rest is what lies beneath, and not the paper.
    pub translucent: bool,
}

impl Theme {
    /// The custom properties that [`Role::variable`] reads, as CSS declarations.
    pub fn css(self) -> String {
        TABLE.iter().map(|(name, colours)| format!("--stridelab-{name}:#{:06x};", colours[self as usize])).collect()
    }

    /// The sRGB colour and the alpha of `paint`.
    pub fn colour(self, paint: Paint) -> [u8; 4] {
        let [own, paper] = [paint.role, Role::Paper].map(|role| TABLE[role as usize].1[self as usize].to_be_bytes());
        let mix = |own: u8, other: u8, percent: u8| {
            let percent = u32::from(percent.min(100));
            ((u32::from(own) * percent + u32::from(other) * (100 - percent) + 50) / 100) as u8
        };
        let (share, opacity) = if paint.translucent { (100, paint.percent) } else { (paint.percent, 100) };
        let [red, green, blue] = [1, 2, 3].map(|at| mix(own[at], paper[at], share));
        [red, green, blue, mix(255, 0, opacity)]
    }
}
