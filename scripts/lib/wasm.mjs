// Builds the package's wasm files.
import * as fs from "node:fs";
import { join } from "node:path";
import { cached } from "./cache.mjs";
import { ROOT, run, say } from "./shell.mjs";
import { TARGET } from "./tools.mjs";

/** Cargo's arguments that turn relaxed SIMD on. */
export const RELAXED = ["--config", `target.${TARGET}.rustflags=['-Ctarget-feature=+relaxed-simd']`];

const KERNELS = {
  flavour: "kernels",
  crate: "stridelab-wasm",
  flags: ["--no-default-features"],
  sources: ["core/base", "core/image", "core/kernel", "npm/src", "npm/Cargo.toml"],
  optimise: ["-O3"],
};
// The readers are built small for the element and the page. Here, where no download budget binds, they are built fast.
const FAST = ["--config", "profile.release.package.stridelab-model.opt-level=3"];
const FULL = { ...KERNELS, flavour: "full", flags: FAST, sources: ["core", "npm/src", "npm/Cargo.toml", "static"] };

/** Each wasm file. Those of one `flavour` share their glue. @type {Record<string, typeof KERNELS>} */
export const WASM = {
  kernels: KERNELS,
  "kernels-relaxed": { ...KERNELS, flags: [...KERNELS.flags, ...RELAXED] },
  full: FULL,
  "full-relaxed": { ...FULL, flags: [...FAST, ...RELAXED] },
  element: {
    flavour: "element",
    crate: "stridelab-element",
    flags: [],
    sources: ["core", "app", "static"],
    // Inlining less leaves more that repeats, which gzip likes.
    optimise: ["-Oz", "--one-caller-inline-max-function-size=30"],
  },
};

/** Shrinks a wasm file in place, with the features that it declares. @param {string} file @param {string[]} passes */
function optimise(file, passes) {
  const strip = ["--strip-debug", "--strip-producers", "--strip-target-features"];
  // In order of their names, functions that are alike lie within gzip's window of one another.
  run(["wasm-opt", ...passes, "--reorder-functions-by-name", ...strip, file, "-o", file]);
}

/** @param {string} name @param {boolean} dev @param {string} folder */
function compile(name, dev, folder) {
  const { crate, flags, optimise: passes } = WASM[name];
  say(`Building ${name}.wasm${dev ? " (dev profile)" : ""}`);
  const profile = dev ? [] : ["--release"];
  run(["cargo", "build", "-p", crate, "--lib", "--target", TARGET, ...profile, ...flags]);
  const targets = process.env.CARGO_TARGET_DIR ?? "target";
  const built = join(targets, TARGET, dev ? "debug" : "release", `${crate.replaceAll("-", "_")}.wasm`);
  run([
    "wasm-bindgen",
    built,
    "--target=web",
    "--omit-default-module-path",
    "--out-name=bindings",
    "--out-dir",
    folder,
  ]);
  if (!dev) optimise(join(folder, "bindings_bg.wasm"), passes);
}

/** Writes `lib/NAME.wasm`, and its bindings in `npm/generated`. @param {string} name @param {boolean} dev */
export function buildWasm(name, dev) {
  const { flavour, sources } = WASM[name];
  const folder = cached(name, [...sources, "scripts/lib/wasm.mjs"], { dev }, (draft) => compile(name, dev, draft));
  const generated = join(ROOT, "npm/generated", flavour);
  fs.rmSync(generated, { recursive: true, force: true });
  fs.cpSync(folder, generated, { recursive: true });
  fs.mkdirSync(join(ROOT, "lib"), { recursive: true });
  fs.renameSync(join(generated, "bindings_bg.wasm"), join(ROOT, "lib", `${name}.wasm`));
}
