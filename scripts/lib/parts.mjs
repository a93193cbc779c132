// The parts of the package and the site, and the order in which they are built.
import { cpSync, existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { artefact, split } from "./binary.mjs";
import { bundle, declareTypes } from "./bundle.mjs";
import { cached } from "./cache.mjs";
import { ROOT, output, run, say } from "./shell.mjs";
import { packageTools, siteTools } from "./tools.mjs";
import { WASM, buildWasm } from "./wasm.mjs";

/** The parts of the package. The only other part is "site". */
export const PACKAGE = [...Object.keys(WASM), "js", "types"];

const NOT_FOR_BROWSERS = ["types", "cli.js"];

/** Copies the package to `site`/lib, for the page's worker and for embedded elements. @param {string} site */
export function addPackage(site) {
  const lib = join(ROOT, "lib");
  const filter = (/** @type {string} */ path) => !NOT_FOR_BROWSERS.includes(basename(path));
  if (existsSync(lib)) cpSync(lib, join(site, "lib"), { recursive: true, filter });
}

/** Puts the page's wasm in parts, in place of the whole one that Trunk has left in `site`. @param {string} site */
export async function splitPage(site) {
  const script = readdirSync(site).find((file) => /^playground.*\.js$/.test(file)) ?? "playground.js";
  const parts = join(site, "parts");
  split(artefact("playground", false), "playground", parts);
  renameSync(join(parts, "bindings_bg.wasm"), join(site, script.replace(/\.js$/, "_bg.wasm")));
  cpSync(parts, site, { recursive: true, filter: (path) => path === parts || path.endsWith(".wasm") });
  const { build: link } = await import("esbuild");
  await link({
    entryPoints: [join(parts, "bindings.js")],
    outfile: join(site, script),
    bundle: true,
    format: "esm",
    minify: true,
    // wasm-bindgen lists the loader once for each part.
    logOverride: { "duplicate-object-key": "silent" },
  });
  rmSync(parts, { recursive: true });
}

/** @param {boolean} dev */
function buildSite(dev) {
  /** @param {string} folder */
  function trunk(folder) {
    say(`Building the page${dev ? " (dev profile)" : ""}`);
    const profile = dev ? [] : ["--release"];
    run(["trunk", "build", "--offline", "--dist", folder, ...profile], { env: { STRIDELAB_PAGE_ONLY: "1" } });
  }
  const sources = ["index.html", "Trunk.toml", "app", "core", "static", "scripts/lib/binary.mjs"];
  const page = cached("page", sources, { dev, trunk: output(["trunk", "--version"]) }, trunk);
  const dist = join(ROOT, "dist");
  rmSync(dist, { recursive: true, force: true });
  addPackage(dist);
  cpSync(page, dist, { recursive: true });
}

/** Installs the tools that `parts` need, and builds them. @param {string[]} parts */
export async function build(parts, { dev = false } = {}) {
  if (parts.includes("site")) siteTools();
  else packageTools();
  for (const part of parts) if (part in WASM) buildWasm(part, dev);
  if (parts.some((part) => part === "js" || part in WASM)) await bundle(dev);
  if (parts.includes("types")) declareTypes();
  if (parts.includes("site")) buildSite(dev);
}
