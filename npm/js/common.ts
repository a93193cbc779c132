// What both `stridelab` and `stridelab/kernels` export.
export type { WasmSource } from "./compile.js";
export { type ErrorKind, StridelabError } from "./error.js";
export { type FrameOptions, GifEncoder, type GifOptions } from "./gif.js";
export { Conv, averagePool, conv, convTranspose, maxPool } from "./kernels.js";
export type { ConvOptions, PoolOptions, WindowOptions } from "./kernel-options.js";
export type { InitOptions } from "./options.js";
export type { Pixels } from "./pixels.js";
export { memoryBytes } from "./runtime.js";
export type { Tensor } from "./tensor.js";
