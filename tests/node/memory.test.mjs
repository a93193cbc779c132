// Calls, failed or not, leave wasm memory as large as it was.
import assert from "node:assert/strict";
import { test } from "node:test";
import init, * as stridelab from "stridelab";
import { refusal } from "../support/refusal.mjs";

await init();

const ones = (/** @type {number[]} */ shape) => ({
  data: new Float32Array(shape.reduce((a, b) => a * b)).fill(1),
  shape,
});
const [input, filter] = [ones([1, 2, 6, 6]), ones([2, 2, 3, 3])];
const shapes = [input.shape, filter.shape];
const source = "F.conv2d(x, w, stride=2)";
const pixels = { data: Uint8Array.from({ length: 16 * 16 * 4 }, (_, at) => at * 7), width: 16, height: 16 };
const plane = { data: pixels.data };

/**
 * Memory grows in steps and keeps what was freed, which could hide a small leak. So the tests with the most calls come
 * first, while there is the least to spare, and those with few calls have large arguments.
 * @param {number} calls
 * @param {(index: number) => unknown} call
 */
function expectFlat(calls, call) {
  for (let index = 0; index < calls / 10; index++) call(index);
  const before = stridelab.memoryBytes();
  for (let index = 0; index < calls; index++) call(index);
  assert.equal(stridelab.memoryBytes(), before);
}

/** @param {(gif: stridelab.GifEncoder) => unknown} end */
function encodeGif(end) {
  const gif = new stridelab.GifEncoder({ width: 16, height: 16 });
  gif.addFrame(pixels);
  end(gif);
}

const packed = new stridelab.Conv(filter);
const side = { source, shapes };

/** @type {[calls: number, name: string, call: (index: number) => unknown][]} */
const WORKING = [
  [100_000, "explain", () => stridelab.explain(source, shapes)],
  [100_000, "run", () => stridelab.run(source, [input, filter])],
  [100_000, "conv", () => stridelab.conv(input, filter)],
  [
    100_000,
    "Conv.run on inputs of changing size",
    (index) => packed.run({ ...input, shape: [1, 2, 3 + (index % 4), 6] }),
  ],
  [100_000, "maxPool", () => stridelab.maxPool(input)],
  [10_000, "convTranspose", () => stridelab.convTranspose(input, filter)],
  [10_000, "averagePool", () => stridelab.averagePool(input)],
  [10_000, "new Conv and dispose", () => new stridelab.Conv(filter).dispose()],
  [10_000, "translate", () => stridelab.translate(source, "keras", shapes)],
  [10_000, "compare", () => stridelab.compare(side, side)],
  [
    10_000,
    "yCbCrToRgba",
    () => stridelab.yCbCrToRgba({ y: plane, cb: plane, cr: plane }, { width: 16, height: 16, subsampling: "420" }),
  ],
  [1000, "GifEncoder.finish", () => encodeGif((gif) => gif.finish())],
  [1000, "GifEncoder.dispose", () => encodeGif((gif) => gif.dispose())],
  [1000, "encodePng", () => stridelab.encodePng(pixels)],
  [1000, "drawSvg", () => stridelab.drawSvg(source, shapes)],
  [30, "animate", () => stridelab.animate(source, shapes, { width: 300 })],
];
for (const [calls, name, call] of WORKING) test(`${calls} calls of ${name}`, () => expectFlat(calls, call));

const large = ones([1, 3, 100, 100]);
const long = `# ${"-".repeat(20_000)}\n`;

/** @type {Record<string, () => unknown>} */
const FAILING = {
  "explain, on bad syntax": () => stridelab.explain(`${long}nn.Conv2d(3, 8,`),
  "run, on a bad second operand": () => stridelab.run(source, [large, { ...filter, offset: 1 }]),
  "run, on the wrong channels": () => stridelab.run(source, [large, filter]),
  translate: () => stridelab.translate(`${long}nn.Conv2d(k)`, "jax"),
  compare: () => stridelab.compare({ source: long + source, shapes }, { source: `${long}nn.Conv2d(k)` }),
  animate: () => stridelab.animate(long + source, undefined, { operands: [large, filter] }),
  drawSvg: () => stridelab.drawSvg(long + source, shapes, { layer: 5 }),
  conv: () => stridelab.conv(large, filter),
  "Conv.run": () => packed.run(large),
  "new Conv": () => new stridelab.Conv(large, { groups: 7 }),
};
for (const [name, call] of Object.entries(FAILING)) {
  test(`1000 failures of ${name}`, () => expectFlat(1000, () => refusal(call, /./)));
}
