// The image functions as JavaScript sees them. What the bytes mean is tested in core/image, and in Chromium.
import assert from "node:assert/strict";
import { test } from "node:test";
import init, { GifEncoder, encodePng, memoryBytes, yCbCrToRgba } from "stridelab";
import { picture } from "../support/gif.mjs";
import { detached, refusal, wrong } from "../support/refusal.mjs";

/** @param {() => unknown} action @param {RegExp} message @param {string} [kind] */
function refused(action, message, kind = "invalid") {
  assert.equal(refusal(action, message).kind, kind);
}

const size = { width: 3, height: 2 };
const data = picture(3, 2, (x, y) => [80 * x, 200 * y, 7, 255]);
const indexed = { data: Uint8Array.of(0, 1, 0, 1, 1, 0), palette: Uint8Array.of(0, 0, 0, 255, 255, 255) };
const grey = { data: new Uint8Array(64).fill(128) };

/** @param {(gif: GifEncoder) => void} add @param {object} [options] */
function encode(add, options) {
  const gif = new GifEncoder({ ...size, ...options });
  add(gif);
  return gif.finish();
}

/** Pixels that every function refuses as 3 by 2 RGBA or bytes. @type {[unknown, RegExp][]} */
const BAD_PIXELS = [
  [undefined, /must be an object/],
  [data, /must be an object/],
  [{ data: [...data] }, /data must be Uint8Array/],
  [{ data: new Float32Array(24) }, /data must be Uint8Array/],
  [{ data: detached(new Uint8Array(64)) }, /detached/],
  [{ data: data.subarray(0, 5) }, /the buffer has 5/],
  [{ data, offset: 19 }, /offset 19.*the buffer has 24/],
  [{ data, offset: -1 }, /offset must be/],
  [{ data, offset: 2 ** 32 }, /offset must be/],
  [{ data, offset: NaN }, /offset must be/],
  [{ data, stride: 2 }, /stride of 2 bytes/],
  [{ data, stride: 12.5 }, /stride must be/],
  [{ data, stride: "12" }, /stride must be/],
  [{ data, stride: 2 ** 32 + 12 }, /stride must be/],
  [{ data, stride: 2 ** 31 - 1, offset: 2 ** 31 - 1 }, /the buffer has 24/],
  [{ data, strides: 12 }, /did you mean "stride"/],
];

/** @param {unknown} pixels @param {object} more */
const extended = (pixels, more) => wrong(pixels?.constructor === Object ? { ...pixels, ...more } : pixels);

test("nothing works before init", async () => {
  refused(() => new GifEncoder(size), /init/);
  refused(() => encodePng({ data, ...size }), /init/);
  refused(() => yCbCrToRgba({ y: grey, cb: grey, cr: grey }, { ...size, subsampling: "420" }), /init/);
  await init();
});

test("a view's byteOffset, offset and stride all count", () => {
  const buffer = new Uint8ClampedArray(100).fill(99);
  buffer.set(data.subarray(0, 12), 11 + 5);
  buffer.set(data.subarray(12), 11 + 5 + 30);
  const view = { data: buffer.subarray(11, 11 + 5 + 30 + 12), offset: 5, stride: 30 };
  assert.deepEqual(
    encode((gif) => gif.addFrame(view)),
    encode((gif) => gif.addFrame({ data })),
  );
  assert.deepEqual(encodePng({ ...view, ...size }), encodePng({ data, ...size }));
});

test("a frame is copied, so its buffer can be reused", () => {
  const reused = data.slice();
  const twice = (/** @type {Uint8Array} */ first) =>
    encode((gif) => {
      gif.addFrame({ data: first });
      gif.addFrame({ data: reused.fill(255) });
    });
  assert.deepEqual(twice(reused), twice(data));
});

test("loop is the number of plays", () => {
  const repeats = [undefined, true, false, 1, 3].map((loop) => {
    const file = Buffer.from(encode((gif) => gif.addFrame({ data }), { loop }));
    return file.includes("NETSCAPE2.0") ? file.readUInt16LE(file.indexOf("NETSCAPE2.0") + 13) : "none";
  });
  assert.deepEqual(repeats, [0, 0, "none", "none", 2]);
});

test("GifEncoder refuses bad options", () => {
  for (const width of [0, -1, 65_536, 1.5, NaN, "3", undefined, 2 ** 32 + 3]) {
    refused(() => new GifEncoder(wrong({ ...size, width })), /width must be a whole number from 1 to 65535/);
  }
  for (const loop of [0, -1, 1.5, NaN, Infinity, "yes", null])
    refused(() => new GifEncoder(wrong({ ...size, loop })), /loop/);
  refused(() => new GifEncoder({ ...size, loop: 65_537 }), /65536 times/);
  refused(() => new GifEncoder(wrong({ ...size, dither: 1 })), /dither/);
  refused(() => new GifEncoder(wrong({ ...size, loops: 2 })), /did you mean "loop"/);
  refused(() => new GifEncoder(wrong(undefined)), /width/);
  refused(() => new GifEncoder({ width: 65_535, height: 65_535 }), /65535 x 65535/, "limit");
});

test("a refused frame leaves the earlier ones intact", () => {
  const file = encode((gif) => {
    refused(() => gif.finish(), /at least one frame/);
    gif.addFrame({ data });
    for (const [pixels, message] of BAD_PIXELS) {
      refused(() => gif.addFrame(wrong(pixels)), message);
      refused(() => gif.addIndexedFrame(extended(pixels, { palette: new Uint8Array(768) })), message);
    }
    refused(() => gif.addFrame(wrong({ data: grey.data, width: 4, height: 4 })), /4 x 4, but the GIF is 3 x 2/);
    for (const delayMs of [-1, NaN, Infinity, "50", null])
      refused(() => gif.addFrame({ data }, wrong({ delayMs })), /delayMs/);
    refused(() => gif.addFrame({ data }, { delayMs: 1e15 }), /limit/, "limit");
    refused(() => gif.addFrame({ data }, wrong({ delay: 50 })), /"delay" is unknown/);
    refused(() => gif.addFrame({ data }, wrong(50)), /must be an object/);
    for (const palette of [
      undefined,
      [0, 0, 0],
      detached(new Uint8Array(64)),
      ...[0, 3, 7, 771].map((len) => new Uint8Array(len)),
    ]) {
      refused(() => gif.addIndexedFrame(wrong({ ...indexed, palette })), /palette/);
    }
    gif.addIndexedFrame(indexed);
  });
  const untroubled = encode((gif) => {
    gif.addFrame({ data });
    gif.addIndexedFrame(indexed);
  });
  assert.deepEqual(file, untroubled);
});

test("a finished or disposed encoder says so", () => {
  const gif = new GifEncoder(size);
  gif.addFrame({ data });
  gif.finish();
  refused(() => gif.addFrame({ data }), /has finished/);
  refused(() => gif.finish(), /has finished/);
  gif.dispose();
  gif.dispose();
  refused(() => gif.addIndexedFrame(indexed), /disposed/);
  refused(() => gif.finish(), /disposed/);
});

test("encodePng refuses bad images", () => {
  for (const [pixels, message] of BAD_PIXELS) refused(() => encodePng(extended(pixels, size)), message);
  for (const height of [0, 1.5, NaN, undefined, 2 ** 32 + 2])
    refused(() => encodePng(wrong({ data, width: 3, height })), /height/);
  refused(() => encodePng({ data, width: 2 ** 30, height: 4 }), /limit/, "limit");
});

test("yCbCrToRgba reads each plane through its own stride", () => {
  const y = { data: Uint8Array.of(76, 76, 29, 0, 76, 76, 29), stride: 4 };
  const chroma = Uint8Array.of(85, 255, 255, 107);
  const planes = { y, cb: { data: chroma }, cr: { data: chroma, offset: 2 } };
  const rgba = yCbCrToRgba(planes, { ...size, subsampling: "420" });
  assert.deepEqual(rgba, Uint8ClampedArray.from(picture(3, 2, (x) => (x < 2 ? [254, 0, 0, 255] : [0, 0, 254, 255]))));

  const red = { y: { data: Uint8Array.of(63) }, cb: { data: Uint8Array.of(102) }, cr: { data: Uint8Array.of(240) } };
  const video = yCbCrToRgba(red, { width: 1, height: 1, subsampling: "444", matrix: "bt709", fullRange: false });
  assert.deepEqual([...video], [255, 1, 0, 255]);
});

test("yCbCrToRgba refuses bad planes and options", () => {
  const convert = (/** @type {object} */ planes, /** @type {object} */ options) =>
    yCbCrToRgba({ y: grey, cb: grey, cr: grey, ...planes }, { ...size, subsampling: "444", ...options });
  for (const [pixels, message] of BAD_PIXELS) {
    for (const plane of ["y", "cb", "cr"]) refused(() => convert({ [plane]: pixels }, {}), message);
  }
  refused(() => convert({ cr: { data: Uint8Array.of(1) } }, {}), /planes\.cr/);
  refused(() => convert({}, { subsampling: 420 }), /subsampling must be one of/);
  refused(() => convert({}, { matrix: "bt2020" }), /matrix/);
  refused(() => convert({}, { fullRange: 0 }), /fullRange/);
  refused(() => convert({}, { fullrange: false }), /did you mean "fullRange"/);
  refused(() => convert({}, { width: 0.5 }), /width/);
  refused(() => convert({}, { width: 2 ** 16, height: 2 ** 16 }), /limit/, "limit");
});

test("memory grows with neither frames, encoders nor refusals", () => {
  const [width, height] = [320, 200];
  const frame = { data: new Uint8Array(4 * width * height).fill(255) };
  const work = (/** @type {number} */ count) => {
    const gif = new GifEncoder({ width, height });
    for (let at = 0; at < count; at++) {
      frame.data[4 * at] = 0;
      gif.addFrame(frame);
      refused(() => gif.addIndexedFrame({ ...frame, palette: indexed.palette }), /outside a palette/);
      refused(() => yCbCrToRgba({ y: frame, cb: frame, cr: grey }, { width, height, subsampling: "420" }), /cr/);
      if (at % 10 === 0) encode((other) => other.addFrame({ data }));
    }
    return gif.finish().length;
  };
  work(20);
  const before = memoryBytes();
  assert.ok(work(500) > 500 * 20);
  assert.ok(memoryBytes() - before < 1 << 20);
});
