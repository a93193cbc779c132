// Runs every check, or the steps that are named. A step that fails does not stop the others.
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHROMIUM_FLAGS, installBrowsers, locate } from "./lib/browsers.mjs";
import { NODE_BASELINE, NODE_RELAXED } from "./lib/node.mjs";
import { PACKAGE, build } from "./lib/parts.mjs";
import { Failure, ROOT, main, output, run, say } from "./lib/shell.mjs";
import { TARGET, pythonTools, setUp } from "./lib/tools.mjs";
import { RELAXED } from "./lib/wasm.mjs";

const CONFORMANCE = join(ROOT, "../shared/conformance/check.mjs");

/** @param {string[]} command @param {Record<string, string>} [env] */
const check = (command, env) => run(command, { env, stdout: true });

/** @param {string[]} node @param {string} folder */
function nodeTests(node, folder) {
  const files = readdirSync(join(ROOT, folder)).filter((name) => name.endsWith(".test.mjs"));
  check([...node, "--test", "--test-reporter=spec", ...files.map((name) => `${folder}/${name}`)]);
}

/** The names of the workspace's crates that depend on `dependency`. @param {string} dependency */
function cratesUsing(dependency) {
  /** @type {{ packages: { name: string, dependencies: { name: string }[] }[] }} */
  const { packages } = JSON.parse(output(["cargo", "metadata", "--no-deps", "--format-version=1"]) ?? "");
  return packages.filter((crate) => crate.dependencies.some(({ name }) => name === dependency)).map(({ name }) => name);
}

function wasmTests() {
  const capabilities = join(ROOT, "target/webdriver.json");
  mkdirSync(join(ROOT, "target"), { recursive: true });
  writeFileSync(
    capabilities,
    JSON.stringify({ "goog:chromeOptions": { binary: locate("CHROMIUM"), args: CHROMIUM_FLAGS } }),
  );
  const env = {
    CHROMEDRIVER: locate("CHROMEDRIVER"),
    WASM_BINDGEN_USE_BROWSER: "1",
    WASM_BINDGEN_TEST_TIMEOUT: "300",
    WASM_BINDGEN_TEST_WEBDRIVER_JSON: capabilities,
  };
  /** @param {string[]} crates @param {string[]} flags */
  const test = (crates, flags) =>
    check(
      ["cargo", "test", "--tests", "--target", TARGET, ...crates.map((name) => `--package=${name}`), ...flags],
      env,
    );
  const [tested, vectorised] = [cratesUsing("wasm-bindgen-test"), cratesUsing("fearless_simd")];
  test(tested, []);
  test(
    tested.filter((name) => vectorised.includes(name)),
    RELAXED,
  );
}

function clippy() {
  const lint = (/** @type {string[]} */ ...flags) => check(["cargo", "clippy", ...flags, "--", "-D", "warnings"]);
  lint("--locked", "--workspace", "--all-targets");
  lint("--workspace", "--all-targets", "--target", TARGET);
  lint("--package=stridelab-wasm", "--no-default-features", "--target", TARGET);
}

function python() {
  const files = ["scripts", "tests", "bench", "static", "core"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".py"))
      .map((name) => join(folder, name)),
  );
  const { ruff, mypy } = pythonTools();
  check([ruff, "check", ...files]);
  check([ruff, "format", "--check", ...files]);
  // The frameworks that these scripts use are too large to install for their types.
  check([mypy, "--ignore-missing-imports", "--disallow-untyped-defs", "--scripts-are-modules", ...files]);
}

function conformance() {
  if (!existsSync(CONFORMANCE)) return say(`Skipped, since there is no ${CONFORMANCE}`);
  for (const node of [NODE_BASELINE, NODE_RELAXED]) check([...node, CONFORMANCE, "--package", ROOT]);
}

/** @typedef {{ run: () => unknown, needs?: "package" | "site", browsers?: boolean }} Step */

/** In order, the quick ones first. @type {Record<string, Step>} */
const STEPS = {
  rustfmt: {
    run: () =>
      ["Cargo.toml", "fuzz/Cargo.toml"].forEach((manifest) =>
        check(["cargo", "fmt", "--all", "--check", "--manifest-path", manifest]),
      ),
  },
  prettier: { run: () => check(["prettier", "--check", "**/*.{ts,mjs,js,jsx}"]) },
  oxlint: { run: () => check(["oxlint", "--deny-warnings"]) },
  python: { run: python },
  clippy: { run: clippy },
  cargo: { run: () => check(["cargo", "test", "--workspace", "--no-fail-fast"]) },
  wasm: { run: wasmTests, browsers: true },
  tsc: { run: () => check(["tsc", "-p", "."]), needs: "package" },
  node: { run: () => [NODE_BASELINE, NODE_RELAXED].forEach((node) => nodeTests(node, "tests/node")), needs: "package" },
  conformance: { run: conformance, needs: "package" },
  package: { run: () => nodeTests([process.execPath], "tests/package"), needs: "package", browsers: true },
  browser: { run: () => nodeTests([process.execPath], "tests/browser"), needs: "site", browsers: true },
};

/** Each build, made at most once, whether it works or not. @type {{ package?: Promise<void>, site?: Promise<void> }} */
const builds = {};

/** Runs a step, and gives its line of the summary. @param {string} name */
async function attempt(name) {
  const step = STEPS[name];
  const start = Date.now();
  say(name);
  try {
    if (step.browsers) installBrowsers();
    if (step.needs) await (builds.package ??= build(PACKAGE));
    if (step.needs === "site") await (builds.site ??= build(["site"]));
    step.run();
  } catch (error) {
    console.error(error instanceof Failure ? `error: ${error.message}` : error);
    process.exitCode = 1;
    return `FAILED  ${name}`;
  }
  return `ok      ${name} (${Math.round((Date.now() - start) / 1000)} s)`;
}

await main(async () => {
  const named = process.argv.slice(2);
  const all = Object.keys(STEPS);
  if (!named.every((name) => all.includes(name))) throw new Failure(`usage: npm test -- [${all.join(" | ")}]...`);
  setUp();
  const summary = [];
  for (const name of named.length > 0 ? named : all) summary.push(await attempt(name));
  console.log(`\n${summary.join("\n")}`);
  if (process.exitCode) console.log("\nRun one step again with `npm test -- STEP`.");
});
