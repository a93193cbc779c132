// The bindings of animate, drawSvg and drawPng. What the pictures show is tested in core/scene.
import assert from "node:assert/strict";
import { test } from "node:test";
import init, { animate, drawPng, drawSvg } from "stridelab";
import { refusal } from "../support/refusal.mjs";

await init();

const SOURCE = "nn.Conv2d(2, 2, 2, stride=2)";
const SHAPES = [[1, 2, 4, 4]];
const view = (/** @type {Uint8Array} */ bytes) => new DataView(bytes.buffer);

test("each format has the width that was asked for", () => {
  assert.equal(view(animate(SOURCE, SHAPES, { width: 395 })).getUint16(6, true), 395);
  assert.equal(view(drawPng(SOURCE, SHAPES, { width: 395 })).getUint32(16), 395);
  assert.match(drawSvg(SOURCE, SHAPES, { width: 395 }), /<svg [^>]*width="395"/);
});

test("every option changes the picture", () => {
  /** @type {import("stridelab").StillOptions[]} */
  const choices = [
    {},
    { view: "tilted" },
    { view: "channels" },
    { numbers: false },
    { cells: "coverage" },
    { theme: "dark" },
    { room: [340, 500] },
    { outputChannel: 1 },
    { inputChannel: 1 },
    { kernel: "ones" },
    { input: "counting" },
    { caption: false },
    { step: 3 },
  ];
  assert.equal(new Set(choices.map((options) => drawSvg(SOURCE, SHAPES, options))).size, choices.length);
  assert.notDeepEqual(animate(SOURCE, SHAPES, { delayMs: 70 }), animate(SOURCE, SHAPES, { delayMs: 80 }));
});

test("operands give the values and the shapes", () => {
  const svg = drawSvg("nn.AvgPool1d(2)", undefined, {
    operands: [{ data: Float32Array.of(71, 93), shape: [1, 1, 2] }],
  });
  for (const value of [71, 93, 82]) assert.match(svg, new RegExp(`>${value}<`));
});

test("animate reports each frame, and passes on what the listener throws", () => {
  /** @type {string[]} */
  const heard = [];
  animate(SOURCE, SHAPES, { onProgress: (done, total) => heard.push(`${done}/${total}`) });
  assert.deepEqual(heard, ["1/4", "2/4", "3/4", "4/4"]);
  assert.throws(() => animate(SOURCE, SHAPES, { onProgress: () => assert.fail("mine") }), { message: "mine" });
});

test("wrong options are refused", () => {
  /** @type {[object, RegExp][]} */
  const cases = [
    [{ view: "round" }, /flat, tilted, channels/],
    [{ theme: "sepia" }, /light, dark/],
    [{ theme: 1 }, /theme must be a string/],
    [{ number: true }, /did you mean "numbers"/],
    [{ numbers: "false" }, /true or false/],
    [{ numbers: false, cells: "numbers" }, /contradicts/],
    [{ width: 400.5 }, /whole number/],
    [{ width: 0 }, /at least/],
    [{ width: 2 ** 31 - 1 }, /limit/],
    [{ width: 2 ** 32 + 400 }, /whole number/],
    [{ room: [400] }, /\[width, height\]/],
    [{ room: [400, -1] }, /room must be from/],
    [{ room: [NaN, 400] }, /finite/],
    [{ layer: 1 }, /layer/],
    [{ operands: [] }, /operand/],
  ];
  for (const draw of [animate, drawSvg, drawPng]) {
    for (const [options, message] of cases) refusal(() => draw(SOURCE, SHAPES, options), message);
  }
  refusal(() => drawSvg(SOURCE, SHAPES, { step: 4 }), /0 to 3/);
  refusal(() => drawSvg(SOURCE, SHAPES, /** @type {object} */ ({ delayMs: 100 })), /"delayMs" is unknown/);
  for (const delayMs of [-1, NaN, 1e300]) refusal(() => animate(SOURCE, SHAPES, { delayMs }), /delay/i);
  assert.deepEqual(refusal(() => animate("# é\nnn.MaxPool2d(k)"), /`k`/).span, [17, 18]);
});
