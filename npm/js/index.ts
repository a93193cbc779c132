/**
 * Explains, runs, translates, compares and draws the layers of nine frameworks, with the kernels and encoders.
 *
 * @module
 */
import glue from "../generated/full/glue.js";
import { load } from "./load.js";
import type { InitOptions } from "./options.js";

export type * from "./answers.js";
export * from "./common.js";
export * from "./diagram.js";
export * from "./model.js";
export * from "./port.js";
export { type YCbCrOptions, encodePng, yCbCrToRgba } from "./image.js";

// Bundlers find and copy a file only where its address is written out like this.
const address = (relaxed: boolean) =>
  relaxed ? new URL("./full-relaxed.wasm", import.meta.url) : new URL("./full.wasm", import.meta.url);

/** Loads the fastest wasm build that the host validates. Works in a page, a worker and Node. Safe to call again. */
export default function init(options?: InitOptions): Promise<void> {
  return load({ glue, address, full: true }, options);
}
