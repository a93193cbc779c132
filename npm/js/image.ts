// The image functions that only the full build has.
import { choice, fields, flag, integer, options } from "./check.js";
import { type Pixels, freeing, pixels, withRows } from "./pixels.js";
import { callFull } from "./runtime.js";

/** Encodes RGBA pixels without loss. An `ImageData` will do. */
export function encodePng(image: Pixels & { width: number; height: number }): Uint8Array {
  const checked = pixels(image, "image");
  const [width, height] = [integer(image.width, "image.width", 1), integer(image.height, "image.height", 1)];
  return callFull((wasm) =>
    withRows(wasm, checked, [width, height, 4], (rows) => wasm.encode_png(rows, width, height)),
  );
}

/** How to read the planes of a video frame. */
export interface YCbCrOptions {
  width: number;
  height: number;
  /** A chroma plane that is halved along an odd extent rounds up. */
  subsampling: "444" | "422" | "420" | "440";
  /** Default "bt601", as in JPEG. */
  matrix?: "bt601" | "bt709";
  /** Default true, as in JPEG. Most video is not. */
  fullRange?: boolean;
}

const YCBCR_OPTIONS = ["width", "height", "subsampling", "matrix", "fullRange"];

/** Converts 8-bit planes, as WebCodecs' `VideoFrame.copyTo` lays them out, to packed RGBA. */
export function yCbCrToRgba(planes: { y: Pixels; cb: Pixels; cr: Pixels }, settings: YCbCrOptions): Uint8ClampedArray {
  fields(planes, "planes", ["y", "cb", "cr"]);
  const [y, cb, cr] = [pixels(planes.y, "planes.y"), pixels(planes.cb, "planes.cb"), pixels(planes.cr, "planes.cr")];
  const { matrix = "bt601", ...given } = options(settings, "options", YCBCR_OPTIONS);
  const [width, height] = [integer(given.width, "width", 1), integer(given.height, "height", 1)];
  const subsampling = choice(given.subsampling, "subsampling", ["444", "422", "420", "440"]);
  const bt709 = choice(matrix, "matrix", ["bt601", "bt709"]) === 1;
  const fullRange = flag(given.fullRange, "fullRange", true);
  return callFull((wasm) =>
    freeing(new wasm.VideoFormat(width, height, subsampling, bt709, fullRange), (format) => {
      const [across, down] = format.chroma_size();
      return withRows(wasm, y, [width, height, 1], (luma) =>
        withRows(wasm, cb, [across, down, 1], (blue) =>
          withRows(wasm, cr, [across, down, 1], (red) => format.to_rgba(luma, blue, red)),
        ),
      );
    }),
  );
}
