// Trunk's hook. It splits a release build's wasm, and adds the package to the site when Trunk is run directly.
// `trunk build --release` brings the
// package up to date. `trunk serve` builds it only if there is none, so that a change to the page shows in seconds.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE, addPackage, build, splitPage } from "./lib/parts.mjs";
import { ROOT, main } from "./lib/shell.mjs";
import { packageTools } from "./lib/tools.mjs";

await main(async () => {
  const { STRIDELAB_PAGE_ONLY, TRUNK_PROFILE, TRUNK_STAGING_DIR = "dist" } = process.env;
  if (TRUNK_PROFILE === "release") {
    packageTools();
    await splitPage(TRUNK_STAGING_DIR);
  }
  if (STRIDELAB_PAGE_ONLY) return;
  if (TRUNK_PROFILE === "release" || !existsSync(join(ROOT, "lib"))) await build(PACKAGE);
  addPackage(TRUNK_STAGING_DIR);
});
