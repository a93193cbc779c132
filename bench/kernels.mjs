// Times the kernels in Node on awkward layers, to find cliffs. `npm run bench -- kernels WORD` runs those with WORD in
// their names.
import init, { Conv, averagePool, conv, maxPool, run } from "stridelab";
import { dice, volume } from "../tests/support/windows.mjs";

/** @typedef {import("stridelab").Tensor} Tensor */
/** A call, and the multiply-adds or pooled cells behind each element of its result. @typedef {[() => Tensor, number]} Job */

const roll = dice(1);

// Floats get fractions, since whole numbers are kept exact and so never take Winograd's method.
/** @param {number[]} shape @param {any} Type @returns {Tensor} */
const random = (shape, Type = Float32Array) => ({ data: new Type(volume(shape)).map(() => roll(200) - 99.7), shape });

/** Channels last, over the same elements. @param {Tensor} tensor */
const last = ({ data, shape: [n, c, ...spatial] }) => ({ data, shape: [n, ...spatial, c] });

/**
 * A packed convolution into one array. Shapes are given channels first.
 * @param {number[]} shape @param {number[]} weights @param {any} [options] @param {any} [Type]
 * @returns {(isLast: boolean) => Job}
 */
const packed =
  (shape, weights, options = {}, Type = Float32Array) =>
  (isLast) => {
    const [spatial, input] = ["dhw".slice(2 - shape.length), random(shape, Type)];
    const layer = new Conv(random(weights, Type), {
      padding: "same-upper",
      ...options,
      inputLayout: isLast ? `n${spatial}c` : `nc${spatial}`,
    });
    const given = isLast ? last(input) : input;
    const { data } = layer.run(given);
    const each = options.transpose ? volume(weights) / weights[1] / volume(options.strides) : volume(weights.slice(1));
    return [() => layer.run(given, data), each];
  };

/** @param {typeof maxPool} pool @param {number[]} shape @param {number} taps @param {number} stride @returns {(isLast: boolean) => Job} */
const pooled = (pool, shape, taps, stride) => (isLast) => {
  const input = isLast ? last(random(shape)) : random(shape);
  const options = { windowDimensions: [taps, taps], strides: [stride, stride], layout: isLast ? "nhwc" : "nchw" };
  const { data } = pool(input, options);
  return [() => pool(input, options, data), taps * taps];
};

const by = (/** @type {number} */ step) => [step, step];

/** @type {Record<string, (isLast: boolean) => Job | undefined>} */
const LAYERS = {
  "dense 3x3, 37x53, 30 to 45": packed([1, 30, 37, 53], [45, 30, 3, 3]),
  "dense 3x3, 8 of 7x7, 250 to 250": packed([8, 250, 7, 7], [250, 250, 3, 3]),
  "dense 3x3, 200x11, 17 to 6": packed([1, 17, 200, 11], [6, 17, 3, 3]),
  ...Object.fromEntries(
    [8, 32, 128, 512].map((side) => [
      `dense 3x3, ${side}x${side}, 16 to 16`,
      packed([1, 16, side, side], [16, 16, 3, 3]),
    ]),
  ),
  "dense 5x5, 28x28, 32 to 48": packed([1, 32, 28, 28], [48, 32, 5, 5]),
  "dense 7x7 stride 2, 227x227, 3 to 63": packed([1, 3, 227, 227], [63, 3, 7, 7], { strides: by(2) }),
  "dense 1x7, 17x17, 160 to 160": packed([1, 160, 17, 17], [160, 160, 1, 7]),
  "dense 3x3 stride 3, 61x61, 50 to 50": packed([1, 50, 61, 61], [50, 50, 3, 3], { strides: by(3) }),
  "dense 3x3 dilation 12, 33x33, 96 to 96": packed([1, 96, 33, 33], [96, 96, 3, 3], { dilations: by(12) }),
  "patches 16x16, 224x224, 3 to 192": packed([1, 3, 224, 224], [192, 3, 16, 16], { strides: by(16) }),
  "pointwise, 19x19, 255 to 130": packed([1, 255, 19, 19], [130, 255, 1, 1]),
  "1-D 9 taps, 16000, 22 to 22": packed([1, 22, 16_000], [22, 22, 9]),
  "3-D 3x3x3, 12x20x20, 18 to 24": packed([1, 18, 12, 20, 20], [24, 18, 3, 3, 3]),
  "32 groups 3x3, 28x28, 128 to 128": packed([1, 128, 28, 28], [128, 4, 3, 3], { groups: 32 }),
  "depthwise 3x3, 57x57, 58": packed([1, 58, 57, 57], [58, 1, 3, 3], { groups: 58 }),
  "depthwise 7x7, 14x14, 384": packed([1, 384, 14, 14], [384, 1, 7, 7], { groups: 384 }),
  "depthwise x2 3x3, 56x56, 24": packed([1, 24, 56, 56], [48, 1, 3, 3], { groups: 24 }),
  "image 9x9, 719x1279, 1": packed([1, 1, 719, 1279], [1, 1, 9, 9]),
  "image 3x3, 720x1280, 3 to 3": packed([1, 3, 720, 1280], [3, 3, 3, 3]),
  "transposed 3x3 stride 2, 31x31, 42 to 21": packed([1, 42, 31, 31], [42, 21, 3, 3], {
    transpose: true,
    strides: by(2),
  }),
  "int8 3x3, 28x28, 64 to 64": packed([1, 64, 28, 28], [64, 64, 3, 3], {}, Int8Array),
  "max pool 3x3 stride 2, 111x111, 30": pooled(maxPool, [1, 30, 111, 111], 3, 2),
  "max pool 13x13, 40x40, 128": pooled(maxPool, [1, 128, 40, 40], 13, 1),
  "average pool 2x2, 4 of 55x55, 21": pooled(averagePool, [4, 21, 55, 55], 2, 2),
  "average pool 7x7, 7x7, 2048": pooled(averagePool, [1, 2048, 7, 7], 7, 1),
  "one call 3x3 on a mirrored view, 28x28, 64 to 64": (isLast) => {
    const [{ data }, filter] = [random([64, 28, 28]), random([64, 64, 3, 3])];
    const strides = isLast ? [0, 1, 28 * 64, -64] : [0, 28 * 28, 28, -1];
    return [() => conv({ data, shape: [1, 64, 28, 28], strides, offset: -27 * strides[3] }, filter), 64 * 9];
  },
  "run: max pool 2x2 with indices, 112x112, 32": (isLast) => {
    const input = random([1, 32, 112, 112]);
    return isLast ? undefined : [() => run("F.max_pool2d(x, 2, return_indices=True)", [input])[0], 4];
  },
};

/** The best of about a quarter of a second's calls. @param {Job} job */
function measure([call, each]) {
  let best = Infinity;
  const operations = call().data.length * each;
  for (const until = performance.now() + 250; performance.now() < until;) {
    const start = performance.now();
    call();
    best = Math.min(best, performance.now() - start);
  }
  return `${best.toFixed(3).padStart(9)} ms${(operations / best / 1e6).toFixed(1).padStart(6)} G/s`;
}

await init();
console.log(
  `${"G/s: billions of multiply-adds or cells a second".padEnd(50)}${"channels first".padStart(22)}${"channels last".padStart(22)}`,
);
for (const [name, make] of Object.entries(LAYERS).filter(([it]) => it.includes(process.argv[2] ?? ""))) {
  const results = [false, true].map(make).map((job) => (job ? measure(job) : ""));
  console.log(name.padEnd(50) + results.join(""));
}
