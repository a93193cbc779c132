// Trunk's hook. Puts the package in the site at lib/, where the page's worker and embedded elements load it from.
// A plain `trunk build --release` brings the package up to date. `trunk serve` builds it only if there is none, so that
// a change to the page shows in seconds.
import { cpSync, existsSync } from "node:fs";
import { basename, join } from "node:path";
import { ROOT, main, run } from "./lib/shell.mjs";

const NOT_FOR_BROWSERS = ["types", "cli.js"];

await main(() => {
  const lib = join(ROOT, "lib");
  const { STRIDELAB_PACKAGE_READY, TRUNK_PROFILE, TRUNK_STAGING_DIR = "dist" } = process.env;
  const isWanted = TRUNK_PROFILE === "release" || !existsSync(lib);
  if (isWanted && !STRIDELAB_PACKAGE_READY) run([process.execPath, "scripts/build.mjs", "package"]);
  if (!existsSync(lib)) return;
  const filter = (/** @type {string} */ path) => !NOT_FOR_BROWSERS.includes(basename(path));
  cpSync(lib, join(TRUNK_STAGING_DIR, "lib"), { recursive: true, filter });
});
