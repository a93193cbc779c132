// The kernels as JavaScript sees them: random problems against their definitions, and every kind of refusal.
import assert from "node:assert/strict";
import { test } from "node:test";
import init, { Conv, averagePool, conv, convTranspose, maxPool, memoryBytes } from "stridelab";
import { detached, refusal, wrong } from "../support/refusal.mjs";
import { dice, plainConv, plainPool, reorder, volume } from "../support/windows.mjs";

/** @typedef {import("stridelab").Tensor} Tensor */

const roll = dice(1);
/** @template T @param {T[]} choices */
const pick = (choices) => choices[roll(choices.length)];
/** @param {number} length @param {(axis: number) => number} each */
const list = (length, each) => Array.from({ length }, (_, axis) => each(axis));
/** @param {number[]} shape @returns {Tensor} */
const ones = (shape) => ({ data: new Float32Array(volume(shape)).fill(1), shape });

/** @param {string} letters */
function shuffled(letters) {
  const left = [...letters];
  return [...letters].map(() => left.splice(roll(left.length), 1)).join("");
}

/** Random values: contiguous, or a view with gaps and reversed axes. @param {number[]} shape @param {any} Type @returns {Tensor} */
function random(shape, Type = Float32Array) {
  const gap = roll(3) === 0 ? 1 : 0;
  const stored = shape.map((extent) => extent + gap);
  const value = () => (Type === Float32Array ? roll(2001) / 500 - 2 : roll(256) - 128);
  const data = Type.from({ length: volume(stored) + 3 }, value).subarray(3);
  if (!gap) return { data, shape };
  const strides = shape.map((_, axis) => volume(stored.slice(axis + 1)) * pick([1, 1, -1]));
  return {
    data,
    shape,
    strides,
    offset: strides.reduce((sum, step, axis) => sum - Math.min(step, 0) * shape[axis], 0),
  };
}

/** Windows that fit their input, with less padding than they span. */
function randomWindows() {
  const rank = pick([1, 2, 2, 3]);
  const [taps, dilations] = [list(rank, () => 1 + roll(rank < 3 ? 4 : 2)), list(rank, () => pick([1, 1, 2]))];
  const extents = taps.map((count, axis) => (count - 1) * dilations[axis] + 2 + roll([30, 7, 3][rank - 1]));
  const options = {
    strides: list(rank, () => pick([1, 1, 2, 3])),
    dilations,
    padding: list(2 * rank, (at) => roll(taps[at >> 1])),
  };
  const spatial = "dhw".slice(-rank);
  return { taps, extents, options, spatial, layout: pick([`nc${spatial}`, `n${spatial}c`, shuffled(`nc${spatial}`)]) };
}

/** @param {Tensor} actual @param {{ shape: number[], data: number[] }} expected @param {object} problem */
function assertClose(actual, expected, problem) {
  const tolerance = actual.data instanceof Float32Array ? 1e-3 : 0;
  assert.deepEqual(actual.shape, expected.shape, JSON.stringify(problem));
  const at = expected.data.findIndex(
    (value, i) => !(value === actual.data[i] || Math.abs(value - actual.data[i]) <= tolerance),
  );
  assert.equal(at, -1, `${actual.data[at]} is not ${expected.data[at]} in ${JSON.stringify(problem)}`);
}

const [x, w] = [ones([1, 2, 5, 5]), ones([3, 2, 3, 3])];

test("nothing works before init", async () => {
  for (const call of [() => conv(x, w), () => maxPool(x), () => new Conv(w)]) refusal(call, /init/);
  await init();
});

test("convolutions agree with their definition, in any layout, view and element type", () => {
  for (let round = 0; round < 160; round++) {
    const { taps, extents, options: windows, spatial, layout } = randomWindows();
    const [transpose, Type] = [round % 3 === 0, pick([Float32Array, Float32Array, Int8Array, Uint8Array])];
    const [groups, reads, writes] = pick([
      [1, 1 + roll(6), 1 + roll(9)],
      [2, 2, 3],
      [1 + roll(9), 1, 1],
      [3, 1, 2],
    ]);
    const filterLayout = shuffled(`oi${spatial}`);
    const channels = transpose ? [writes, reads * groups] : [writes * groups, reads];
    const input = random(reorder([1 + roll(2), reads * groups, ...extents], `nc${spatial}`, layout), Type);
    const filter = random(reorder([...channels, ...taps], `oi${spatial}`, filterLayout), Type);
    const options = wrong({ ...windows, groups, inputLayout: layout, filterLayout });
    if (transpose) options.outputPadding = windows.strides.map(roll);
    else options.padding = pick([options.padding, options.padding, "valid", "same-upper", "same-lower"]);
    if (roll(2)) options.bias = random([writes * groups], Type === Float32Array ? Type : Int32Array);
    if (roll(3) === 0) options.activation = pick(["relu", "relu6"]);

    const expected = plainConv(input, filter, options, transpose);
    const problem = { ...options, bias: undefined, transpose, input: input.shape, filter: filter.shape };
    const result = (transpose ? convTranspose : conv)(input, filter, options);
    assert.ok(result.data instanceof (Type === Float32Array ? Float32Array : Int32Array));
    assertClose(result, expected, problem);
    const packed = new Conv(filter, { ...options, transpose });
    assertClose(packed.run(input, result.data.fill(9)), expected, problem);
    packed.dispose();
  }
});

test("pools agree with their definition", () => {
  const sum = (/** @type {number[]} */ values) => values.reduce((a, b) => a + b, 0);
  for (let round = 0; round < 120; round++) {
    const { taps, extents, options: windows, spatial, layout } = randomWindows();
    const input = random(reorder([1 + roll(2), 1 + roll(18), ...extents], `nc${spatial}`, layout));
    const options = { ...windows, layout, windowDimensions: taps };
    const rounded = wrong({ ...options, outputShapeRounding: pick(["floor", "ceil"]) });
    assertClose(
      maxPool(input, rounded),
      plainPool(input, rounded, (values) => Math.max(...values)),
      rounded,
    );
    assertClose(
      averagePool(input, rounded),
      plainPool(input, rounded, (values) => sum(values) / (values.length || 1)),
      rounded,
    );
    assertClose(
      averagePool(input, { ...options, countPadding: true }),
      plainPool(input, options, (values) => sum(values) / volume(taps)),
      options,
    );
  }
});

test("a NaN reaches only the windows that hold it", () => {
  const input = ones([1, 32, 24, 24]);
  input.data[10 * 24 + 10] = NaN;
  const count = (/** @type {Tensor} */ { data }) => [...data].filter(Number.isNaN).length;
  assert.equal(count(maxPool(input, { windowDimensions: [3, 3] })), 9);
  assert.equal(count(conv(input, ones([32, 32, 3, 3]))), 9 * 32);
});

test("a result is the caller's own, unless it goes into the caller's array", () => {
  const first = conv(x, w);
  conv(ones([1, 2, 300, 300]), { ...w, data: new Float32Array(54) });
  assert.deepEqual(first, { data: new Float32Array(27).fill(18), shape: [1, 3, 3, 3] });
  const whole = new Float32Array(29);
  const into = whole.subarray(1, 28);
  assert.equal(conv(x, w, {}, into).data, into);
  assert.deepEqual([...whole], [0, ...first.data, 0]);
});

test("a Conv keeps its filter, and takes inputs of any size", () => {
  const filter = ones([3, 2, 3, 3]);
  const packed = new Conv(filter);
  filter.data.fill(0);
  for (const side of [5, 40, 3, 5]) {
    assert.deepEqual(packed.run(ones([1, 2, side, side])).data, new Float32Array(3 * (side - 2) ** 2).fill(18));
  }
  assert.deepEqual(packed.run(ones([0, 2, 5, 5])).shape, [0, 3, 3, 3]);
  packed.dispose();
  packed.dispose();
  refusal(() => packed.run(x), /disposed/);
});

test("bad tensors are refused, also just after a good one of the same shape", () => {
  const packed = new Conv(w);
  const calls = [
    (/** @type {Tensor} */ it) => conv(it, w),
    (/** @type {Tensor} */ it) => packed.run(it),
    maxPool,
    averagePool,
  ];
  /** @type {[unknown, RegExp][]} */
  const cases = [
    [undefined, /object/],
    [{ ...x, data: [...x.data] }, /data/],
    [{ ...x, data: new Float64Array(50) }, /data/],
    [{ ...x, data: detached(new Float32Array(50)) }, /detached/],
    [{ ...x, data: x.data.subarray(1) }, /50.*49/],
    [{ ...x, shape: [1, 2, 5, 4.5] }, /shape\[3\]/],
    [{ ...x, shape: [1, 2, 5, NaN] }, /shape\[3\]/],
    [{ ...x, shape: [1, 2, 5, "5"] }, /shape\[3\]/],
    [{ ...x, shape: [1, 2, 5, 2 ** 32 + 5] }, /shape\[3\]/],
    [{ ...x, shape: [1, 2, 2 ** 16, 2 ** 16], strides: [0, 0, 0, 0] }, /limit/],
    [{ ...x, strides: [50, 25, 5] }, /strides/],
    [{ ...x, strides: [50, 25, 5, -1] }, /-4/],
    [{ ...x, strides: [50, 25, 2 ** 30, 1] }, /\d{10}/],
    [{ ...x, offset: 1 }, /51.*50/],
    [{ ...x, offset: -1 }, /offset/],
    [{ ...x, stride: [50, 25, 5, 1] }, /did you mean "strides"/],
  ];
  for (const call of calls) {
    for (const [input, message] of cases) {
      call(x);
      refusal(() => call(wrong(input)), message);
    }
  }
});

test("bad options, shapes and destinations are refused", () => {
  /** @type {[unknown, RegExp][]} */
  const cases = [
    [{ stride: [2, 2] }, /did you mean "strides"/],
    [{ strides: 2 }, /strides/],
    [{ strides: [2] }, /strides/],
    [{ strides: [0, 1] }, /stride/],
    [{ strides: [1.5, 1] }, /strides\[0\]/],
    [{ dilations: [1, NaN] }, /dilations\[1\]/],
    [{ dilations: [3, 3] }, /7.*5/],
    [{ padding: "same" }, /same-upper/],
    [{ padding: [1, 1] }, /padding/],
    [{ padding: [0, 2 ** 31 - 1, 0, 2 ** 31 - 1] }, /limit/],
    [{ groups: 0 }, /groups/],
    [{ groups: 2 }, /2 groups/],
    [{ inputLayout: "nchh" }, /nchh/],
    [{ filterLayout: "nchw" }, /nchw/],
    [{ bias: ones([2]) }, /bias/],
    [{ activation: "gelu" }, /activation/],
    [{ outputPadding: [1, 1] }, /outputPadding/],
  ];
  for (const [options, message] of cases) {
    conv(x, w);
    refusal(() => conv(x, w, wrong(options)), message);
  }
  refusal(() => conv(ones([1, 4, 5, 5]), w), /4 channels/);
  refusal(() => conv(ones([2, 5, 5]), w), /axes|rank/);
  refusal(() => maxPool(x, { windowDimensions: [6, 6] }), /6.*5/);
  refusal(() => maxPool(x, wrong({ countPadding: true })), /countPadding/);
  for (const into of [new Float32Array(26), new Int32Array(27), Array(27), detached(new Float32Array(27))]) {
    refusal(() => conv(x, w, {}, wrong(into)), /into/);
  }
  assert.equal(conv(x, w).data[0], 18);
});

test("memory stays flat over many calls, shapes and refusals", () => {
  const work = (/** @type {number} */ rounds) => {
    for (let round = 0; round < rounds; round++) {
      conv(ones([1, 2, 3, 3 + (round % 300)]), w);
      maxPool(x);
      new Conv(w).dispose();
      refusal(() => conv(x, w, { groups: 2 }), /groups/);
    }
  };
  work(600);
  const before = memoryBytes();
  work(3000);
  assert.equal(memoryBytes(), before);
});
