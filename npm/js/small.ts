/**
 * Convolution, pooling and GIF encoding: the small download.
 *
 * @module
 */
import glue from "../generated/kernels/glue.js";
import { load } from "./load.js";
import type { InitOptions } from "./options.js";

export * from "./common.js";

// Bundlers find and copy a file only where its address is written out like this.
const address = (relaxed: boolean) =>
  relaxed ? new URL("./kernels-relaxed.wasm", import.meta.url) : new URL("./kernels.wasm", import.meta.url);

/** Loads the fastest wasm build that the host validates. Works in a page, a worker and Node. Safe to call again. */
export default function init(options?: InitOptions): Promise<void> {
  return load({ glue, address, full: false }, options);
}
