// Builds the package in lib/ and the site in dist/, or the parts that are named.
import { PACKAGE, build } from "./lib/parts.mjs";
import { Failure, main } from "./lib/shell.mjs";

const USAGE = `usage: npm run build -- [--dev] [PART...]
  PART   ${PACKAGE.join(", ")}, package (all of those) or site. Default: package site
  --dev  Cargo's dev profile and no wasm-opt: quick to build, slow to run`;

await main(async () => {
  const named = process.argv.slice(2).filter((word) => word !== "--dev");
  const parts = (named.length > 0 ? named : ["package", "site"]).flatMap((part) =>
    part === "package" ? PACKAGE : part,
  );
  if (!parts.every((part) => part === "site" || PACKAGE.includes(part))) throw new Failure(USAGE);
  await build(parts, { dev: process.argv.includes("--dev") });
});
