// What is done to a wasm file after Cargo: splitting, binding and shrinking.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join, resolve } from "node:path";
import { ROOT, run } from "./shell.mjs";
import { TARGET, splitter } from "./tools.mjs";

/** wasm-opt's passes for size. Inlining less leaves more that repeats, which gzip likes. */
export const SMALL = ["-Oz", "--one-caller-inline-max-function-size=30"];

/** What Rust's wasm32 target uses. A file that was split off does not declare them. */
const FEATURES = "simd bulk-memory nontrapping-float-to-int sign-ext mutable-globals reference-types multivalue";

/** Where Cargo put a wasm file. @param {string} stem @param {boolean} dev */
export function artefact(stem, dev) {
  return resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", TARGET, dev ? "debug" : "release", `${stem}.wasm`);
}

/** Writes `bindings.js` and `bindings_bg.wasm`. @param {string} file @param {string} folder @param {string[]} flags */
export function bind(file, folder, ...flags) {
  run([
    "wasm-bindgen",
    file,
    "--target=web",
    "--omit-default-module-path",
    "--out-name=bindings",
    "--out-dir",
    folder,
    ...flags,
  ]);
}

/** Shrinks a wasm file in place. @param {string} file @param {string[]} passes */
export function optimise(file, passes) {
  const features = FEATURES.split(" ").map((feature) => `--enable-${feature}`);
  const strip = ["--strip-debug", "--strip-producers", "--strip-target-features"];
  // In order of their names, functions that are alike lie within gzip's window of one another.
  run(["wasm-opt", ...features, ...passes, "--reorder-functions-by-name", ...strip, file, "-o", file]);
}

/**
 * As {@link bind}, with the code behind each split point in a file `NAME.PART.HASH.wasm`. Parts fit only the build
 * that they were cut from, so the hash keeps a browser's cache from mixing two.
 * @param {string} file
 * @param {string} name
 * @param {string} folder
 */
export function split(file, name, folder) {
  splitter();
  run(["wasm-split-cli", file, folder, "--out-name=bindings"]);
  const [main, loader] = [join(folder, "bindings.wasm"), join(folder, "__wasm_split.js")];
  const hash = createHash("sha256").update(fs.readFileSync(file)).digest("hex").slice(0, 8);
  let script = fs.readFileSync(loader, "utf8");
  for (const part of fs.readdirSync(folder).filter((it) => it.endsWith(".wasm") && it !== "bindings.wasm")) {
    const renamed = `${name}.${part.replace(/^split_|\.wasm$/g, "")}.${hash}.wasm`;
    fs.renameSync(join(folder, part), join(folder, renamed));
    optimise(join(folder, renamed), SMALL);
    script = script.replaceAll(`./${part}`, `./${renamed}`);
  }
  fs.writeFileSync(loader, script);
  bind(main, folder, "--keep-lld-exports");
  fs.rmSync(main);
  optimise(join(folder, "bindings_bg.wasm"), SMALL);
}
