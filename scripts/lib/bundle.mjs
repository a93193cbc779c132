// Turns the TypeScript in npm/js and wasm-bindgen's glue into the scripts and types in lib/.
import * as fs from "node:fs";
import { join } from "node:path";
import { ROOT, run, say } from "./shell.mjs";

const LIB = join(ROOT, "lib");

/** @param {string} flavour @param {string} file */
const generated = (flavour, file) => join(ROOT, "npm/generated", flavour, file);

/** @param {string} flavour */
const isBuilt = (flavour) => fs.existsSync(generated(flavour, "bindings.js"));

/**
 * wasm-bindgen's glue keeps one instance in module variables. Inside a function, it can serve a new instance after a
 * trap while older objects keep theirs. The parameter is what `npm/src/host.rs` imports.
 * @param {typeof import("esbuild")} esbuild
 * @param {string} flavour
 */
async function wrapGlue(esbuild, flavour) {
  const source = fs.readFileSync(generated(flavour, "bindings.js"), "utf8");
  const { code } = await esbuild.transform(source, { format: "iife", globalName: "bindings" });
  fs.writeFileSync(generated(flavour, "glue.js"), `export default function glue(host) {\n${code}return bindings;\n}\n`);
  const declaration = 'export default function glue(host: object): typeof import("./bindings.js");\n';
  fs.writeFileSync(generated(flavour, "glue.d.ts"), declaration);
}

/** Bundles each entry whose wasm has been built. @param {boolean} dev */
export async function bundle(dev) {
  const esbuild = await import("esbuild");
  for (const flavour of ["kernels", "full"].filter(isBuilt)) await wrapGlue(esbuild, flavour);
  for (const file of fs.readdirSync(LIB)) if (file.endsWith(".js")) fs.rmSync(join(LIB, file));

  /** @param {[name: string, source: string, flavour: string][]} entries @param {import("esbuild").BuildOptions} options */
  const build = (entries, options) =>
    esbuild.build({
      entryPoints: entries
        .map(([name, source, flavour]) => ({ out: name, in: join(ROOT, "npm/js", source), flavour }))
        .filter((entry) => isBuilt(entry.flavour) && fs.existsSync(entry.in))
        .map((entry) => ({ in: entry.in, out: entry.out })),
      outdir: LIB,
      bundle: true,
      format: "esm",
      target: "es2022",
      minifySyntax: !dev,
      minifyWhitespace: !dev,
      loader: { ".css": "text" },
      logLevel: "warning",
      ...options,
    });
  // These two share a chunk, so that a program which uses both has one StridelabError and one instance.
  await build(
    [
      ["index", "index.ts", "full"],
      ["kernels", "small.ts", "kernels"],
    ],
    { splitting: true, chunkNames: "shared" },
  );
  await build([["element", "element.ts", "element"]], { minify: !dev });
  await build([["worker", "worker.ts", "full"]], {});
  await build([["cli", "cli/main.ts", "full"]], { platform: "node", external: ["stridelab"], minifyWhitespace: false });
}

/** Writes the declarations. */
export function declareTypes() {
  say("Writing the types");
  fs.rmSync(join(LIB, "types"), { recursive: true, force: true });
  run(["tsc", "-p", "npm"]);
}
