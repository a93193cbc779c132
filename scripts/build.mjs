// Builds the package in lib/ and the site in dist/, or the parts that are named.
import { parseArgs } from "node:util";
import { bundle, declareTypes } from "./lib/bundle.mjs";
import { Failure, main, run } from "./lib/shell.mjs";
import { packageTools, siteTools } from "./lib/tools.mjs";
import { WASM, buildWasm } from "./lib/wasm.mjs";

const PACKAGE = [...Object.keys(WASM), "js", "types"];
const USAGE = `usage: npm run build -- [--dev] [PART...]
  PART   ${PACKAGE.join(", ")}, package (all of those) or site. Default: package site
  --dev  Cargo's dev profile and no wasm-opt: quick to build, slow to run`;

await main(async () => {
  const { values, positionals } = parseArgs({ strict: false });
  const named = positionals.length > 0 ? positionals : ["package", "site"];
  const parts = named.flatMap((part) => (part === "package" ? PACKAGE : [part]));
  const isKnown = (/** @type {string} */ part) => part === "site" || PACKAGE.includes(part);
  if (!parts.every(isKnown) || Object.keys(values).some((flag) => flag !== "dev")) throw new Failure(USAGE);
  const dev = values.dev === true;

  if (parts.includes("site")) siteTools();
  else packageTools();
  for (const part of parts) if (part in WASM) buildWasm(part, dev);
  if (parts.some((part) => part === "js" || part in WASM)) await bundle(dev);
  if (parts.includes("types")) declareTypes();
  if (parts.includes("site")) run(["trunk", "build", "--offline", ...(dev ? [] : ["--release"])], { env: { STRIDELAB_PACKAGE_READY: "1" } });
});
