// Builds the package's wasm files.
import * as fs from "node:fs";
import { join } from "node:path";
import { SMALL, artefact, bind, optimise, split } from "./binary.mjs";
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
    optimise: SMALL,
  },
};

/** @param {string} name @param {boolean} dev @param {string} folder */
function compile(name, dev, folder) {
  const { crate, flags, optimise: passes } = WASM[name];
  say(`Building ${name}.wasm${dev ? " (dev profile)" : ""}`);
  run(["cargo", "build", "-p", crate, "--lib", "--target", TARGET, ...(dev ? [] : ["--release"]), ...flags]);
  const built = artefact(crate.replaceAll("-", "_"), dev);
  if (name === "element" && !dev) return split(built, name, folder);
  bind(built, folder);
  if (!dev) optimise(join(folder, "bindings_bg.wasm"), passes);
}

/** Writes `lib/NAME.wasm`, and its bindings in `npm/generated`. @param {string} name @param {boolean} dev */
export function buildWasm(name, dev) {
  const { flavour, sources } = WASM[name];
  const folder = cached(name, [...sources, "scripts/lib/wasm.mjs", "scripts/lib/binary.mjs"], { dev }, (draft) =>
    compile(name, dev, draft),
  );
  const generated = join(ROOT, "npm/generated", flavour);
  fs.rmSync(generated, { recursive: true, force: true });
  fs.cpSync(folder, generated, { recursive: true });
  fs.mkdirSync(join(ROOT, "lib"), { recursive: true });
  fs.renameSync(join(generated, "bindings_bg.wasm"), join(ROOT, "lib", `${name}.wasm`));
  const isChunk = (/** @type {string} */ file) =>
    file.startsWith(`${name}.`) && file !== `${name}.wasm` && file.endsWith(".wasm");
  for (const old of fs.readdirSync(join(ROOT, "lib")).filter(isChunk)) fs.rmSync(join(ROOT, "lib", old));
  for (const chunk of fs.readdirSync(generated).filter(isChunk))
    fs.renameSync(join(generated, chunk), join(ROOT, "lib", chunk));
}
