import type { Gif } from "../generated/kernels/bindings.js";
import { BYTE_ARRAYS, finite, flag, integer, mismatch, options, refuse, typedArray } from "./check.js";
import { type CheckedPixels, type Pixels, pixels, withRows } from "./pixels.js";
import { Handle } from "./runtime.js";

/** Choices for a whole GIF. */
export interface GifOptions {
  /** From 1 to 65,535. */
  width: number;
  /** From 1 to 65,535. */
  height: number;
  /** `true` (default) plays for ever, `false` once, and a number from 1 to 65,536 that many times. */
  loop?: boolean | number;
  /** Whether frames of over 256 colours get an ordered dither, which trades bands for bytes. Default false. */
  dither?: boolean;
}

/** Choices for one frame. */
export interface FrameOptions {
  /** Default 100. Browsers play nothing faster than 20, so less is raised to that. Fractions add up over the frames. */
  delayMs?: number;
}

function plays(loop: unknown): number | undefined {
  if (loop === true) return undefined;
  if (loop === false) return 1;
  return typeof loop === "number" && loop >= 1
    ? integer(loop, "loop", 1)
    : mismatch(loop, "loop", "true, false or a number of plays from 1");
}

/**
 * Writes an animated GIF. Give it whole frames: it stores only what changes, merges frames that are the same, and keeps
 * up to 256 colours exactly. A refused frame changes nothing.
 */
export class GifEncoder {
  #handle: Handle<Gif>;
  #width: number;
  #height: number;

  constructor(settings: GifOptions) {
    const { width, height, loop = true, dither } = options(settings, "options", ["width", "height", "loop", "dither"]);
    [this.#width, this.#height] = [integer(width, "width", 1, 0xffff), integer(height, "height", 1, 0xffff)];
    const [times, dithers] = [plays(loop), flag(dither, "dither", false)];
    this.#handle = new Handle("GifEncoder", (wasm) => new wasm.Gif(this.#width, this.#height, times, dithers));
  }

  /** Adds RGBA pixels, so an `ImageData` will do. Alpha under 128 is transparent, and any other is opaque. */
  addFrame(frame: Pixels, settings?: FrameOptions): void {
    this.#add(this.#pixels(frame), undefined, settings);
  }

  /** Adds one byte a pixel. `palette` holds 1 to 256 RGB triples. */
  addIndexedFrame(frame: Pixels & { palette: Uint8Array }, settings?: FrameOptions): void {
    const image = this.#pixels(frame);
    const palette = typedArray(frame.palette, "frame.palette", BYTE_ARRAYS);
    if (palette.length > 3 * 256)
      refuse(`a palette has at most 256 RGB triples, which is 768 bytes, not ${palette.length}`);
    this.#add(image, Uint8Array.from(palette), settings);
  }

  /** The file. This frees the encoder's memory, and it takes no more frames. */
  finish(): Uint8Array {
    const file = this.#handle.use((gif) => gif.finish());
    this.#handle.dispose("finished");
    return file;
  }

  /** Gives up an unfinished GIF, and frees its memory. */
  dispose(): void {
    this.#handle.dispose();
  }

  #pixels(frame: Pixels & { width?: unknown; height?: unknown }): CheckedPixels {
    const image = pixels(frame, "frame");
    // A larger ImageData would fit, and come out sheared. With a stride, it is a crop.
    const { width = this.#width, height = this.#height } = frame;
    if (image.stride === undefined && (width !== this.#width || height !== this.#height)) {
      const size = `${finite(width, "frame.width")} x ${finite(height, "frame.height")}`;
      refuse(`the frame is ${size}, but the GIF is ${this.#width} x ${this.#height}; to crop, give its stride`);
    }
    return image;
  }

  #add(image: CheckedPixels, palette: Uint8Array | undefined, settings: FrameOptions | undefined): void {
    const { delayMs = 100 } = options(settings, "options", ["delayMs"]);
    if (finite(delayMs, "delayMs") < 0) mismatch(delayMs, "delayMs", "0 or more");
    this.#handle.use((gif, wasm) =>
      withRows(wasm, image, [this.#width, this.#height, palette ? 1 : 4], (rows) => gif.add(rows, palette, delayMs)),
    );
  }
}
