// Preloaded with `--import`, this makes any Node look like a host without relaxed SIMD.
const { validate } = WebAssembly;
const F32X4_RELAXED_MADD = Buffer.from([0xfd, 0x85, 2]);

WebAssembly.validate = (bytes) =>
  !Buffer.from(/** @type {Uint8Array} */ (bytes)).includes(F32X4_RELAXED_MADD) && validate(bytes);
