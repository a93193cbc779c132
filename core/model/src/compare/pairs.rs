//! Ports that go wrong, and rewrites that do not. Their verdicts are worked out like any other's.

/// Two sources to compare, each with its shapes as a user would type them.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    /// Its name in a menu.
    pub title: &'static str,
    /// The heading that it stands under.
    pub group: &'static str,
    /// The left source and its shapes, then the right's.
    pub sides: [(&'static str, &'static str); 2],
}

const PORTS: &str = "Ports that go wrong";
const REWRITES: &str = "Rewrites that are equal";

/// The built-in pairs.
pub const PAIRS: [Pair; 8] = [
    Pair {
        title: "“same” at stride 2",
        group: PORTS,
        sides: [
            ("layers.Conv2D(1, 3, strides=2, padding=\"same\")", "1x8x8x1"),
            ("nn.Conv2d(1, 1, 3, stride=2, padding=1)", "1x1x8x8"),
        ],
    },
    Pair {
        title: "Ceil mode",
        group: PORTS,
        sides: [("nn.MaxPool2d(2, ceil_mode=True)", "1x1x7x7"), ("layers.MaxPooling2D(2)", "1x7x7x1")],
    },
    Pair {
        title: "The average’s divisor",
        group: PORTS,
        sides: [
            ("nn.AvgPool2d(3, stride=1, padding=1)", "1x1x5x5"),
            ("layers.AveragePooling2D(3, strides=1, padding=\"same\")", "1x5x5x1"),
        ],
    },
    Pair {
        title: "JAX’s flipped transposed kernel",
        group: PORTS,
        sides: [
            ("F.conv_transpose2d(x, w, stride=2)", "1x1x2x2,1x1x3x3"),
            ("lax.conv_transpose(x, w, (2, 2), \"VALID\")", "1x2x2x1,3x3x1x1"),
        ],
    },
    Pair {
        title: "7×7 at stride 2, as space to depth",
        group: REWRITES,
        sides: [
            ("tf.nn.conv2d(x, w, 2, [[0, 0], [3, 3], [3, 3], [0, 0]])", "1x224x224x3,7x7x3x4"),
            (
                "image = tf.pad(x, [[0, 0], [3, 3], [3, 3], [0, 0]])
image = tf.nn.space_to_depth(image, 2)  # 115x115x12
k = tf.pad(w, [[0, 1], [0, 1], [0, 0], [0, 0]])  # 8x8
k = tf.reshape(k, [4, 2, 4, 2, 3, 4])
k = tf.transpose(k, [0, 2, 1, 3, 4, 5])
k = tf.reshape(k, [4, 4, 12, 4])
y = tf.nn.conv2d(image, k, 1, \"VALID\")",
                "1x224x224x3,7x7x3x4",
            ),
        ],
    },
    Pair {
        title: "A multiply folded into the filter",
        group: REWRITES,
        sides: [
            ("tf.nn.conv2d(x, w, 1, \"VALID\") * scale", "1x6x6x2,3x3x2x4,4"),
            ("tf.nn.conv2d(x, w * scale, 1, \"VALID\")", "1x6x6x2,3x3x2x4,4"),
        ],
    },
    Pair {
        title: "NCHW against NHWC",
        group: REWRITES,
        sides: [
            ("F.conv2d(x, w, padding=1)", "1x2x5x5,4x2x3x3"),
            (
                "image = tf.transpose(x, [0, 2, 3, 1])
y = tf.nn.conv2d(image, tf.transpose(w, [2, 3, 1, 0]), 1, \"SAME\")
y = tf.transpose(y, [0, 3, 1, 2])",
                "1x2x5x5,4x2x3x3",
            ),
        ],
    },
    Pair {
        title: "int8, padded with its zero point",
        group: REWRITES,
        sides: [
            (
                "g (int8[1,1,4,4] x, int8[1,1,3,3] w) => (int32[1,1,4,4] y)
<int8 zero = {5}> {
  y = ConvInteger <pads = [1, 1, 1, 1]> (x, w, zero)
}",
                "",
            ),
            (
                "g (int8[1,1,4,4] x, int8[1,1,3,3] w) => (int32[1,1,4,4] y)
<int8 zero = {5}, int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}> {
  padded = Pad (x, pads, zero)
  y = ConvInteger (padded, w, zero)
}",
                "",
            ),
        ],
    },
];
