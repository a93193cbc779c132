import type { WasmSource } from "./compile.js";

/** How `init` finds the wasm. */
export interface InitOptions {
  /**
   * `false` loads the build without relaxed SIMD, whose results are the same on every machine. Default: relaxed SIMD
   * where the host has it, or what an earlier `init` chose.
   */
  relaxedSimd?: boolean;
  /**
   * The wasm file, for hosts that move assets. Default: the one beside the package's scripts. Give the baseline build,
   * which runs everywhere, or a function that picks between the two.
   */
  wasm?: WasmSource | Promise<WasmSource> | ((build: { relaxedSimd: boolean }) => WasmSource | Promise<WasmSource>);
}
