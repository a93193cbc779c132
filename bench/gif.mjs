// Times the image encoders in Node, from pixels in JavaScript to the finished file.
import init, { GifEncoder, encodePng, yCbCrToRgba } from "stridelab";

const [WIDTH, HEIGHT, FRAMES] = [1280, 720, 20];
const SIZE = { width: WIDTH, height: HEIGHT };

/** A frame with `margin` more columns, so that a pan is a strided view. @param {(x: number, y: number) => number} pixel */
function draw(pixel, margin = 0) {
  const width = WIDTH + margin;
  const words = Uint32Array.from(
    { length: width * HEIGHT },
    (_, at) => 0xff000000 | pixel(at % width, Math.floor(at / width)),
  );
  return new Uint8Array(words.buffer);
}

/** From 0 to 255, with no pattern. @param {number} x @param {number} y */
const noise = (x, y) => Math.imul(Math.imul(x, 0x9e3779b1) ^ (x >> 3) ^ Math.imul(y, 0x85ebca6b), 0xc2b2ae35) >>> 24;

/** A window of 3 by 3 cells steps over a ruled grid. @param {number} step */
function diagram(step) {
  return draw((x, y) => {
    const [column, row] = [Math.floor(x / 60), Math.floor(y / 60)];
    const inside = column >= step && column < step + 3 && row >= 4 && row < 7;
    return x % 60 < 2 || y % 60 < 2 ? 0x302820 : (inside ? 0x60a0f0 : 0xf0d0b0) - 0x080808 * (noise(column, row) & 3);
  });
}

const landscape = draw((x, y) => {
  const light = 110 + 50 * Math.sin(x / 97) * Math.cos(y / 61) + 25 * Math.sin((x + 2 * y) / 13) + (noise(x, y) & 7);
  return (light + 30 * Math.sin(y / 150)) | (light << 8) | ((light + 30 * Math.cos(x / 210)) << 16);
}, 4 * FRAMES);
const pan = Array.from({ length: FRAMES }, (_, at) => ({
  data: landscape,
  stride: landscape.length / HEIGHT,
  offset: 16 * at,
}));
const slides = Array.from({ length: FRAMES }, (_, step) => ({ data: diagram(step) }));
const firstChannel = (/** @type {Uint8Array} */ rgba) => ({ data: rgba.filter((_, at) => at % 4 === 0) });
const [flat, noisy] = [firstChannel(slides[0].data), firstChannel(draw((x, y) => noise(x, y) & 31))];
const palette = Uint8Array.from({ length: 768 }, (_, at) => at / 3);

/** @param {(gif: GifEncoder) => void} add */
function animate(add, dither = false) {
  const gif = new GifEncoder({ ...SIZE, dither });
  add(gif);
  return gif.finish();
}

/** Each job's frames, and the job. @type {Record<string, [number, () => { length: number }]>} */
const JOBS = {
  "GIF, diagram": [FRAMES, () => animate((gif) => slides.forEach((frame) => gif.addFrame(frame)))],
  "GIF, pan": [FRAMES, () => animate((gif) => pan.forEach((frame) => gif.addFrame(frame)))],
  "GIF, pan, dithered": [FRAMES, () => animate((gif) => pan.forEach((frame) => gif.addFrame(frame)), true)],
  "GIF, indexed, flat": [1, () => animate((gif) => gif.addIndexedFrame({ ...flat, palette }))],
  "GIF, indexed, noisy": [1, () => animate((gif) => gif.addIndexedFrame({ ...noisy, palette }))],
  "PNG, diagram": [1, () => encodePng({ ...slides[0], ...SIZE })],
  "PNG, pan": [1, () => encodePng({ ...pan[0], ...SIZE })],
  "YCbCr 4:2:0": [1, () => yCbCrToRgba({ y: noisy, cb: flat, cr: flat }, { ...SIZE, subsampling: "420" })],
};

await init();
console.log(`${WIDTH} x ${HEIGHT}, the median of 7 runs`);
for (const [name, [frames, job]] of Object.entries(JOBS)) {
  const { length } = job();
  const times = Array.from({ length: 7 }, () => {
    const start = performance.now();
    job();
    return performance.now() - start;
  });
  const each = times.toSorted((a, b) => a - b)[3] / frames;
  console.log(`${name.padEnd(20)}${each.toFixed(2).padStart(8)} ms a frame${String(length).padStart(10)} bytes`);
}
