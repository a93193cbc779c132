// What the encoders write, as Chromium shows it.
import assert from "node:assert/strict";
import { test } from "node:test";
import init, { GifEncoder, encodePng } from "stridelab";
import { openHtml } from "../support/browser.mjs";
import { decodeInPage, picture } from "../support/gif.mjs";

await init();
const [width, height] = [200, 120];

/** @param {Uint8Array[]} frames @param {boolean | number} loop */
function encode(frames, loop) {
  const gif = new GifEncoder({ width, height, loop });
  for (const data of frames) gif.addFrame({ data }, { delayMs: 100 / 3 });
  return gif.finish();
}

test("Chromium plays exact frames exactly, with their transparency, delays and plays", async (t) => {
  const frames = [
    picture(width, height, (x, y) => (x + y < 90 ? [0, 0, 0, 255] : [0, 0, 0, 0])),
    picture(width, height, (x, y) => [(x * x + 7 * y * x) % 256, 9, 200, 255]),
    picture(width, height, (x, y) => (x > 150 && y > 50 ? [x, 0, 0, 255] : [0, 0, 0, 0])),
  ];
  const shown = await decodeInPage(await openHtml(t, ""), encode(frames, 3));
  assert.deepEqual([shown.plays, shown.delaysMs], [3, [30, 40, 30]]);
  frames.forEach((frame, at) => assert.ok(shown.frames[at].equals(frame), `frame ${at}`));
});

test("Chromium plays quantised frames closely", async (t) => {
  const shade = (/** @type {number} */ x, /** @type {number} */ y) => [x, 2 * y, 128 + 40 * Math.sin(x / 9), 255];
  const frames = [0, 3, 6].map((shift) => picture(width, height, (x, y) => shade(x + shift, y)));
  const shown = await decodeInPage(await openHtml(t, ""), encode(frames, true));
  assert.equal(shown.plays, Infinity);
  frames.forEach((frame, at) => assert.ok(frame.every((value, i) => Math.abs(value - shown.frames[at][i]) < 32)));
});

test("Chromium shows a PNG of a crop", async (t) => {
  const data = picture(width, height, (x, y) => [x, y, x ^ y, 255]);
  const png = encodePng({ data, width: 30, height: 20, stride: 4 * width, offset: 4 * (5 * width + 7) });
  const [shown] = (await decodeInPage(await openHtml(t, ""), png)).frames;
  assert.ok(shown.equals(picture(30, 20, (x, y) => [x + 7, y + 5, (x + 7) ^ (y + 5), 255])));
});
