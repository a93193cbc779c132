// Builds the package's wasm files. Each is cached under a hash of its sources, so no clone builds one twice.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { CACHE, ROOT, output, run, say } from "./shell.mjs";
import { TARGET } from "./tools.mjs";

/** Cargo's arguments that turn relaxed SIMD on. */
export const RELAXED = ["--config", `target.${TARGET}.rustflags=['-Ctarget-feature=+relaxed-simd']`];

const KERNELS = {
  flavour: "kernels",
  crate: "stridelab-wasm",
  flags: ["--no-default-features"],
  sources: ["core/base", "core/image", "core/kernel", "npm/src", "npm/Cargo.toml"],
  optimise: "-O3",
};
const FULL = { ...KERNELS, flavour: "full", flags: [], sources: ["core", "npm/src", "npm/Cargo.toml", "static"] };

/** Each wasm file. Those of one `flavour` share their glue. @type {Record<string, typeof KERNELS>} */
export const WASM = {
  kernels: KERNELS,
  "kernels-relaxed": { ...KERNELS, flags: [...KERNELS.flags, ...RELAXED] },
  full: FULL,
  "full-relaxed": { ...FULL, flags: RELAXED },
  element: { flavour: "element", crate: "stridelab-element", flags: [], sources: ["core", "app", "static"], optimise: "-Oz" },
};

const BUILDS = join(CACHE, "builds");
const BUILDS_KEPT = 60;
const NOT_SOURCES = new Set(["tests", "examples", "benches", "target"]);

/** A hash of `facts` and of the files under `paths`. @param {string[]} paths @param {unknown} facts */
export function fingerprint(paths, facts) {
  const hash = createHash("sha256").update(JSON.stringify(facts));
  /** @param {string} path */
  const visit = (path) => {
    const file = join(ROOT, path);
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (stats?.isFile()) hash.update(`${path} ${stats.size} `).update(fs.readFileSync(file));
    if (!stats?.isDirectory()) return;
    for (const name of fs.readdirSync(file).toSorted()) if (!NOT_SOURCES.has(name)) visit(`${path}/${name}`);
  };
  paths.forEach(visit);
  return hash.digest("hex").slice(0, 20);
}

/** Shrinks a wasm file in place, with the features that it declares. @param {string} file @param {string} level */
export function optimise(file, level) {
  run(["wasm-opt", level, "--strip-debug", "--strip-producers", "--strip-target-features", file, "-o", file]);
}

/** @param {string} name @param {boolean} dev @param {string} folder */
function compile(name, dev, folder) {
  const { crate, flags, optimise: level } = WASM[name];
  say(`Building ${name}.wasm${dev ? " (dev profile)" : ""}`);
  const profile = dev ? [] : ["--release"];
  run(["cargo", "build", "-p", crate, "--lib", "--target", TARGET, ...profile, ...flags]);
  const targets = process.env.CARGO_TARGET_DIR ?? "target";
  const built = join(targets, TARGET, dev ? "debug" : "release", `${crate.replaceAll("-", "_")}.wasm`);
  run(["wasm-bindgen", built, "--target=web", "--omit-default-module-path", "--out-name=bindings", "--out-dir", folder]);
  if (!dev) optimise(join(folder, "bindings_bg.wasm"), level);
}

function prune() {
  const age = (/** @type {string} */ name) => fs.statSync(join(BUILDS, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const newestFirst = fs.readdirSync(BUILDS).toSorted((a, b) => age(b) - age(a));
  for (const name of newestFirst.slice(BUILDS_KEPT)) fs.rmSync(join(BUILDS, name), { recursive: true, force: true });
}

/**
 * The folder that `make` fills from `sources`, taken from the cache if they have not changed.
 * @param {string} name
 * @param {string[]} sources
 * @param {unknown} settings Whatever else the result depends on.
 * @param {(folder: string) => void} make
 */
export function cached(name, sources, settings, make) {
  const always = ["Cargo.toml", "Cargo.lock", ".cargo", "scripts/lib/wasm.mjs", "node_modules/binaryen/package.json"];
  const facts = [settings, output(["rustc", "--version"]), process.env.RUSTFLAGS];
  const folder = join(BUILDS, `${name}-${fingerprint([...always, ...sources], facts)}`);
  if (!fs.existsSync(folder)) {
    fs.mkdirSync(BUILDS, { recursive: true });
    const draft = fs.mkdtempSync(`${folder}-draft`);
    try {
      make(draft);
      if (!fs.existsSync(folder)) fs.renameSync(draft, folder);
    } finally {
      fs.rmSync(draft, { recursive: true, force: true });
    }
    prune();
  }
  fs.utimesSync(folder, new Date(), new Date());
  return folder;
}

/** Writes `lib/NAME.wasm`, and its bindings in `npm/generated`. @param {string} name @param {boolean} dev */
export function buildWasm(name, dev) {
  const { flavour, sources } = WASM[name];
  const folder = cached(name, sources, { dev }, (draft) => compile(name, dev, draft));
  const generated = join(ROOT, "npm/generated", flavour);
  fs.rmSync(generated, { recursive: true, force: true });
  fs.cpSync(folder, generated, { recursive: true });
  fs.mkdirSync(join(ROOT, "lib"), { recursive: true });
  fs.renameSync(join(generated, "bindings_bg.wasm"), join(ROOT, "lib", `${name}.wasm`));
}
