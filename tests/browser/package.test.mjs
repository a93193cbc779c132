// `init` in a browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { openHtml } from "../support/browser.mjs";

/** Calls `init` with `options`, which is code, and gives "ok" or the refusal. @param {string} [options] */
const tryInit = (options = "") =>
  `import("/lib/kernels.js").then((lib) => lib.default(${options}).then(() => "ok", (error) =>
    error instanceof lib.StridelabError ? error.kind + ": " + error.message : error))`;

/** The wasm files that a page asks for from now on. @param {import("playwright-core").Page} page */
function wasmRequests(page) {
  /** @type {string[]} */
  const files = [];
  page.on("request", (request) => request.url().endsWith(".wasm") && files.push(new URL(request.url()).pathname));
  return files;
}

test("init downloads the relaxed build once, and the baseline when asked", async (t) => {
  const page = await openHtml(t, "");
  const files = wasmRequests(page);
  assert.deepEqual(await page.evaluate(`Promise.all([${tryInit()}, ${tryInit()}])`), ["ok", "ok"]);
  assert.deepEqual(files, ["/lib/kernels-relaxed.wasm"]);
  assert.equal(await page.evaluate(tryInit("{ relaxedSimd: false }")), "ok");
  assert.equal(await page.evaluate(tryInit()), "ok");
  assert.deepEqual(files, ["/lib/kernels-relaxed.wasm", "/lib/kernels.wasm"]);
});

test("a failed download gets a plain message, and the next attempt works", async (t) => {
  const page = await openHtml(t, "", { allowErrors: true });
  await page.route("**/*.wasm", (route) => route.fulfill({ status: 503 }), { times: 1 });
  assert.match(await page.evaluate(tryInit()), /could not load its wasm from .*relaxed\.wasm: the server answered 503/);
  assert.equal(await page.evaluate(tryInit()), "ok");
});

test("a server that does not know the type of wasm will do", async (t) => {
  const page = await openHtml(t, "");
  await page.route("**/*.wasm", async (route) =>
    route.fulfill({ response: await route.fetch(), contentType: "text/plain" }),
  );
  assert.equal(await page.evaluate(tryInit()), "ok");
});

test("a browser without wasm SIMD gets a plain message, and downloads nothing", async (t) => {
  for (const cripple of ["WebAssembly.validate = () => false", "delete globalThis.WebAssembly"]) {
    const page = await openHtml(t, `<script>${cripple}</script>`);
    const files = wasmRequests(page);
    assert.match(await page.evaluate(tryInit()), /^unsupported: stridelab needs WebAssembly SIMD/);
    assert.deepEqual(files, []);
  }
});
