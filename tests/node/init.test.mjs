// Loading, and recovery from a trap. Each test has a worker of its own, in which nothing is loaded yet.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Worker } from "node:worker_threads";

const PRELUDE = `
  const assert = require("node:assert/strict"), fs = require("node:fs"), { fileURLToPath } = require("node:url");
  const entries = ${JSON.stringify([import.meta.resolve("stridelab"), import.meta.resolve("stridelab/kernels")])};
  const wasmFile = (name) => new URL(name + ".wasm", entries[0]);
  const index = require("node:worker_threads").workerData;
  process.exitCode = 1;
  Promise.all(entries.map((entry) => import(entry)))
    .then(([full, kernels]) => body({ assert, full, kernels, wasmFile, readFile: fs.readFileSync, fileURLToPath, index }))
    .then(() => (process.exitCode = 0));
`;

/**
 * @typedef {object} Scope
 * @property {Record<keyof typeof assert, (...args: unknown[]) => unknown>} assert
 * @property {typeof import("stridelab")} full
 * @property {typeof import("stridelab/kernels")} kernels
 * @property {(name: string) => URL} wasmFile
 * @property {(file: URL) => Buffer<ArrayBuffer>} readFile
 * @property {(file: URL) => string} fileURLToPath
 * @property {number} index Which of the test's runs this is.
 */

/**
 * A test whose `body` can see only its parameter.
 * @param {string} name
 * @param {(scope: Scope) => Promise<void>} body
 */
function isolated(name, body, runs = 1) {
  test(name, async () => {
    for (let index = 0; index < runs; index++) {
      const worker = new Worker(`const body = ${body};${PRELUDE}`, { eval: true, workerData: index });
      assert.deepEqual(await once(worker, "exit"), [0]);
    }
  });
}

isolated("every function refuses to run before init, and works after it", async ({ assert, full }) => {
  const one = { data: new Float32Array([2]), shape: [1, 1, 1, 1] };
  const side = { source: "nn.MaxPool2d(1)", shapes: [one.shape] };
  const plane = { data: new Uint8Array(4) };
  const calls = [
    () => full.conv(one, one),
    () => full.convTranspose(one, one),
    () => full.maxPool(one),
    () => full.averagePool(one),
    () => new full.Conv(one),
    () => new full.GifEncoder({ width: 1, height: 1 }),
    () => full.encodePng({ ...plane, width: 1, height: 1 }),
    () => full.yCbCrToRgba({ y: plane, cb: plane, cr: plane }, { width: 1, height: 1, subsampling: "444" }),
    () => full.explain(side.source),
    () => full.run(side.source, [one]),
    () => full.translate(side.source, "keras", side.shapes),
    () => full.compare(side, side),
    () => full.animate(side.source, side.shapes),
    () => full.drawSvg(side.source, side.shapes),
    () => full.drawPng(side.source, side.shapes),
    () => full.parseShapes("1"),
  ];
  for (const call of calls) assert.throws(call, { name: "StridelabError", kind: "invalid", message: /await init\(\)/ });
  await full.default();
  for (const call of calls) call();
});

isolated("both entries can be used together", async ({ assert, full, kernels }) => {
  const one = { data: new Float32Array([3]), shape: [1, 1, 1, 1] };
  assert.equal(full.StridelabError, kernels.StridelabError);
  await kernels.default();
  const packed = new kernels.Conv(one);
  assert.throws(() => full.explain("nn.ReLU()"), /only the kernels are loaded/);
  await full.default();
  await kernels.default({ relaxedSimd: false });
  assert.equal(full.explain("nn.ReLU()", [[2]]).framework, "pytorch");
  assert.deepEqual([packed.run(one).data[0], kernels.conv(one, one).data[0], packed.run(one).data[0]], [9, 9, 9]);
});

isolated(
  "init takes the wasm in every form",
  async ({ assert, kernels, wasmFile, readFile, fileURLToPath, index }) => {
    const file = wasmFile("kernels");
    const bytes = readFile(file);
    const forms = [
      file,
      file.href,
      fileURLToPath(file),
      bytes,
      new Uint8Array(bytes).buffer,
      new WebAssembly.Module(bytes),
      Promise.resolve(new Response(bytes)),
      (/** @type {{ relaxedSimd: boolean }} */ build) => wasmFile(build.relaxedSimd ? "kernels-relaxed" : "kernels"),
    ];
    await kernels.default({ wasm: forms[index] });
    const one = { data: new Float32Array([3]), shape: [1, 1, 1, 1] };
    assert.equal(kernels.conv(one, one).data[0], 9);
  },
  8,
);

isolated("init refuses bad options and bad wasm, and then works", async ({ assert, full, wasmFile }) => {
  /** @type {[unknown, RegExp][]} */
  const refusals = [
    [{ relaxed_simd: false }, /did you mean "relaxedSimd"/],
    [{ relaxedSimd: "no" }, /relaxedSimd must be true or false/],
    [wasmFile("full"), /must be a plain object, not a URL/],
    [{ wasm: 5 }, /wasm must be an address/],
    [{ wasm: wasmFile("missing") }, /could not load its wasm from .*missing\.wasm/],
    [{ wasm: Promise.resolve(new Response("", { status: 404 })) }, /the server answered 404/],
    [{ wasm: () => Promise.reject(new Error("offline")) }, /could not load its wasm: offline/],
    [{ wasm: new TextEncoder().encode("<!doctype html>") }, /could not load its wasm/],
    [{ wasm: wasmFile("kernels") }, /not this version's full\.wasm/],
  ];
  for (const [options, message] of refusals) {
    await assert.rejects(full.default(/** @type {object} */ (options)), { name: "StridelabError", message });
  }
  await full.default();
  assert.deepEqual(full.explain("nn.ReLU()", [[2]]).outputShape, [2]);
});

isolated("a trap is an internal error, after which old and new objects work", async ({ assert, full }) => {
  await full.default();
  const one = { data: new Float32Array([3]), shape: [1, 1, 1, 1] };
  const packed = new full.Conv(one);
  // No input is known to trap. This throws inside a call back from wasm, which likewise skips Rust's destructors.
  const { decode } = TextDecoder.prototype;
  for (let round = 0; round < 200; round++) {
    TextDecoder.prototype.decode = () => {
      throw new WebAssembly.RuntimeError("unreachable");
    };
    assert.throws(() => full.explain("nn.Conv2d("), { name: "StridelabError", kind: "internal" });
    TextDecoder.prototype.decode = decode;
    assert.deepEqual(full.explain("nn.ReLU()", [[2]]).outputShape, [2]);
  }
  assert.deepEqual([packed.run(one).data[0], full.conv(one, one).data[0]], [9, 9]);
});
