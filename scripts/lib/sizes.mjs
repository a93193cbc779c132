// What each way of using stridelab downloads, and what it may.
import { readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { ROOT } from "./shell.mjs";

/** @param {string} folder */
function filesIn(folder) {
  const paths = readdirSync(join(ROOT, folder)).map((name) => `${folder}/${name}`);
  return paths.filter((path) => statSync(join(ROOT, path)).isFile());
}

/** @param {string} file */
const gzippedKb = (file) => gzipSync(readFileSync(join(ROOT, file)), { level: 9 }).length / 1000;

/** Each download of the built package and site, in kB after gzip. */
export function downloads() {
  /** @param {string} entry @param {string} wasm */
  const scripts = (entry, wasm) => [`lib/${entry}.js`, "lib/shared.js", `lib/${wasm}.wasm`];
  const fonts = filesIn("dist/fonts").filter((file) => file.endsWith(".woff2"));
  // The parts that are split off, `NAME.PART.HASH.wasm`, are fetched when a view or a framework first needs them.
  const isPart = (/** @type {string} */ file) => /\.\w+\.wasm$/.test(file);
  const page = [...filesIn("dist"), ...fonts];
  const element = filesIn("lib").filter((file) => file.startsWith("lib/element."));
  return [
    { name: "stridelab/kernels", budget: 120, files: scripts("kernels", "kernels") },
    { name: "stridelab/kernels, relaxed SIMD", budget: 120, files: scripts("kernels", "kernels-relaxed") },
    { name: "stridelab/element", budget: 250, files: element.filter((file) => !isPart(file)) },
    { name: "stridelab/element, with every framework", files: element },
    { name: "the page, with its styles and fonts", budget: 500, files: page.filter((file) => !isPart(file)) },
    { name: "the page, with every view and framework", files: page },
    { name: "stridelab", files: scripts("index", "full") },
    { name: "stridelab, relaxed SIMD", files: scripts("index", "full-relaxed") },
  ].map(({ name, budget, files }) => ({ name, budget, kb: files.map(gzippedKb).reduce((a, b) => a + b) }));
}
