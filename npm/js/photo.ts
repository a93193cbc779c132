// The worker's jobs for the Image view. The browser decodes and resizes pictures, and Rust filters them.
import type { Filtered, Photo } from "../generated/full/bindings.js";
import { GifEncoder } from "./gif.js";
import { encodePng } from "./image.js";
import { pixels, withRows } from "./pixels.js";
import { type Full, Handle } from "./runtime.js";
import type { Job } from "./worker.js";

/** A picture as the page names it. */
interface Picture {
  /** Differs between pictures. */
  id: string;
  /** A sample's address, a file, or a frame from the camera. */
  source: string | Blob | ImageBitmap;
  /** The most pixels along its longer side. */
  longest: number;
}

/** Packed RGBA whose buffer can move to the page. */
interface Frame {
  data: Uint8ClampedArray<ArrayBuffer>;
  width: number;
  height: number;
}

const SWEEP = { longest: 480, delayMs: 700, captionHeight: 32 };
const QUICK_MS = 300;

let isCold = true;
let decoded: { id: string; bitmap: ImageBitmap } | undefined;
let prepared: { key: string; image: ImageData; photo: Handle<Photo> } | undefined;

function canvas(width: number, height: number): OffscreenCanvasRenderingContext2D {
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error(`this browser has no room for a picture of ${width} × ${height}`);
  // What is transparent lies on white paper.
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  return context;
}

async function download(address: string): Promise<Blob> {
  const response = await fetch(address).catch(() => undefined);
  if (!response?.ok) throw new Error("the photograph could not be downloaded; check your connection, then try again");
  return response.blob();
}

async function decode({ id, source }: Picture): Promise<ImageBitmap> {
  if (decoded?.id === id) {
    if (source instanceof ImageBitmap) source.close();
    return decoded.bitmap;
  }
  const file = typeof source === "string" ? await download(source) : source;
  // This turns a photograph upright, as its camera noted.
  const bitmap = file instanceof ImageBitmap ? file : await createImageBitmap(file).catch(() => undefined);
  if (!bitmap) throw new Error("that file is not a picture that this browser can open; try a JPEG, PNG or WebP");
  decoded?.bitmap.close();
  decoded = { id, bitmap };
  return bitmap;
}

async function prepare(picture: Picture): Promise<NonNullable<typeof prepared>> {
  const bitmap = await decode(picture);
  const scale = Math.min(1, picture.longest / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.max(1, Math.round(side * scale)));
  const key = `${picture.id} ${width}x${height}`;
  if (prepared?.key === key) return prepared;

  const context = canvas(width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  const image = context.getImageData(0, 0, width, height);
  const rgba = pixels(image, "the picture");
  prepared?.photo.dispose();
  prepared = undefined;
  const photo = new Handle("photograph", (wasm) =>
    withRows(wasm, rgba, [width, height, 4], (rows) => new (wasm as Full).Photo(rows, width, height)),
  );
  return (prepared = { key, image, photo });
}

function frame(filtered: Filtered): Frame {
  const width = filtered.width();
  const data = filtered.into_rgba() as Frame["data"];
  return { data, width, height: data.length / 4 / width };
}

/** Refuses a file that is not a picture. */
export async function checkPicture(picture: Picture): Promise<void> {
  await decode(picture);
}

/** A filter's result, and the milliseconds that it took. */
function filter(photo: Handle<Photo>, request: string): Frame & { ms: number } {
  const start = performance.now();
  const filtered = photo.use((it) => it.filter(request));
  return { ms: performance.now() - start, ...frame(filtered) };
}

/**
 * The picture at its chosen size, unless it is the one that the page says it `held`, and the result of the filter that
 * `request` asks for, if any. A filter that is refused still leaves the picture to show.
 */
export async function filterPicture(picture: Picture, request: string, held: string): Promise<object> {
  const { key, image, photo } = await prepare(picture);
  const input = key === held ? undefined : { key, data: image.data.slice(), width: image.width, height: image.height };
  try {
    let output = request ? filter(photo, request) : undefined;
    // The first run's time is mostly the browser compiling the code, so a quick one is run again.
    if (output && isCold && output.ms < QUICK_MS) output = filter(photo, request);
    isCold &&= !output;
    return { input, output };
  } catch (error) {
    return { input, refusal: (error as Error).message };
  }
}

/** The filter's result as a PNG. */
export async function pictureToPng(picture: Picture, request: string): Promise<Uint8Array> {
  return encodePng(filter((await prepare(picture)).photo, request));
}

/** A GIF with a frame for each value of a setting, stretched to one size over a caption. */
export async function sweepPicture(this: Job, picture: Picture, request: string, setting: string): Promise<Uint8Array> {
  const { image, photo } = await prepare({ ...picture, longest: Math.min(picture.longest, SWEEP.longest) });
  const frames = photo.use((it) => it.sweep(request, setting)).map((it) => ({ caption: it.caption(), ...frame(it) }));
  const zoom = SWEEP.longest / Math.max(image.width, image.height);
  const [width, height] = [image.width, image.height].map((side) => Math.ceil(side * zoom));
  const size = { width, height: height + SWEEP.captionHeight };
  const gif = new GifEncoder(size);
  for (const [at, result] of frames.entries()) {
    const context = canvas(size.width, size.height);
    const bitmap = await createImageBitmap(new ImageData(result.data, result.width));
    context.imageSmoothingEnabled = result.width > width;
    context.drawImage(bitmap, 0, 0, width, height);
    bitmap.close();
    Object.assign(context, { fillStyle: "#1a1f2b", font: "16px system-ui, sans-serif", textAlign: "center" });
    const caption = `${result.caption}: ${result.width} × ${result.height}`;
    context.fillText(caption, width / 2, size.height - 10, width);
    gif.addFrame(context.getImageData(0, 0, size.width, size.height), { delayMs: SWEEP.delayMs });
    this.progress((at + 1) / frames.length);
  }
  return gif.finish();
}
