// How to make Node load each wasm build.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "./shell.mjs";

/** The command that runs Node with the baseline build. */
export const NODE_BASELINE = [
  process.execPath,
  `--import=${pathToFileURL(join(ROOT, "tests/support/no-relaxed-simd.mjs"))}`,
];

/** The command that runs Node with the relaxed build. Node 20 needs a flag that later versions lack. */
export const NODE_RELAXED = [
  process.execPath,
  ...(process.version.startsWith("v20.") ? ["--experimental-wasm-relaxed-simd"] : []),
];
