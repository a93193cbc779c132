// Images as callers hold them, and their way into wasm memory.
import type { Rows } from "../generated/kernels/bindings.js";
import { BYTE_ARRAYS, INT32_MAX, fields, integer, typedArray } from "./check.js";
import { StridelabError } from "./error.js";
import type { Kernels } from "./runtime.js";

/** Rows of an image within a buffer, which may hold more than the image. */
export interface Pixels {
  data: Uint8Array | Uint8ClampedArray;
  /** Bytes from one row's start to the next. Default: rows are packed. */
  stride?: number;
  /** Bytes before the first row. Default 0. */
  offset?: number;
}

/** Pixels whose parts have the right types. */
export interface CheckedPixels extends Pixels {
  name: string;
  offset: number;
}

/** Checks the types. Whether the buffer holds the image is for {@link withRows} to say. */
export function pixels(value: Pixels, name: string): CheckedPixels {
  const { data, stride, offset = 0 } = fields(value, name, ["data", "stride", "offset"]);
  return {
    name,
    data: typedArray(data, `${name}.data`, BYTE_ARRAYS),
    stride: stride === undefined ? undefined : integer(stride, `${name}.stride`),
    offset: integer(offset, `${name}.offset`),
  };
}

/** Runs `job` on a wasm object, and frees it. One that has trapped is still borrowed, and goes with its instance. */
export function freeing<T extends { free(): void }, R>(object: T, job: (object: T) => R): R {
  let result: R;
  try {
    result = job(object);
  } catch (error) {
    if (error instanceof StridelabError) object.free();
    throw error;
  }
  object.free();
  return result;
}

/** @internal Copies an image's rows into wasm memory for as long as `job` runs. */
export function withRows<R>(
  wasm: Kernels,
  image: CheckedPixels,
  [width, height, pixelBytes]: [number, number, number],
  job: (rows: Rows) => R,
): R {
  const rowBytes = width * pixelBytes;
  const { name, data, stride = rowBytes, offset } = image;
  const len = Math.min(data.length, 2 * INT32_MAX + 1);
  return freeing(new wasm.Rows(name, width, height, pixelBytes, len, stride, offset), (rows) => {
    const room = new Uint8Array(wasm.memory.buffer, rows.address() >>> 0, rowBytes * height);
    if (stride === rowBytes) room.set(data.subarray(offset, offset + room.length));
    else
      for (let y = 0, at = offset; y < height; y++, at += stride)
        room.set(data.subarray(at, at + rowBytes), y * rowBytes);
    return job(rows);
  });
}
