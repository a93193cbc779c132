// Runs the examples in the README and docs/, by the language of their code block:
//
//   js          a module, in Node; `console.log(x); // text` must print that text
//   js browser  the same, in a page
//   sh          the lines that call the command, or write a file for it with echo
//   console     each `$` line, which must print the lines after it
//   html        a page, whose elements must all show an output shape
//   rust        a program, with stridelab-core as a git dependency
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { ROOT, WINDOWS } from "../../scripts/lib/shell.mjs";
import { eventually, expectText, openHtml } from "../support/browser.mjs";
import { folder, sh } from "../support/install.mjs";

/** @typedef {import("node:test").TestContext} TestContext */

function examples() {
  const pages = readdirSync(join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));
  return ["README.md", ...pages].flatMap((page) => {
    const text = readFileSync(join(ROOT, page), "utf8").replaceAll("\r\n", "\n");
    return [...text.matchAll(/^```(.*)\n([^]*?)^```$/gm)].map(({ 1: language, 2: code, index }) => {
      return { place: `${page}:${text.slice(0, index).split("\n").length}`, language, code };
    });
  });
}

/** Checks that `printed` holds, in order, what the comments in `code` promise. @param {string} code @param {string} printed */
function expectPrinted(code, printed) {
  const squeeze = (/** @type {string} */ text) => text.replace(/[\s"']/g, "");
  let rest = squeeze(printed);
  for (const [, promised] of code.matchAll(/console\.log\(.*\); \/\/ (.+)$/gm)) {
    const at = rest.indexOf(squeeze(promised));
    assert.ok(at >= 0, `"${promised}" is not in:\n${printed}`);
    rest = rest.slice(at + squeeze(promised).length);
  }
}

/** Runs a line of shell, and gives its status and all that it printed. @param {string} project @param {string} line */
function shell(project, line) {
  const env = { ...process.env, PATH: join(project, "node_modules/.bin") + delimiter + process.env.PATH };
  const script = `exec 2>&1\n${line.replaceAll("npx stridelab", "stridelab")}`;
  return spawnSync("bash", ["-c", script], { cwd: project, env, encoding: "utf8" });
}

const IMPORTS = {
  stridelab: "/lib/index.js",
  "stridelab/kernels": "/lib/kernels.js",
  "stridelab/element": "/lib/element.js",
};

/** Opens `html`, with the package at any address that ends in lib/. @param {TestContext} t @param {string} html */
function openExample(t, html) {
  const local = html.replace(/"[^"\s]*\blib\/([\w-]+\.js)"/g, '"/lib/$1"');
  return openHtml(t, `<script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>${local}`);
}

const LOADS_ELEMENT = '<script type="module" src="/lib/element.js"></script>';
const CALLS_COMMAND = /(^|\| )(npx )?stridelab /;
const WRITES_FILE = /^echo /;

/** @type {Record<string, (code: string, project: string, t: TestContext) => unknown>} */
const RUNNERS = {
  js(code, project) {
    writeFileSync(join(project, "example.js"), code);
    expectPrinted(code, sh(project, [process.execPath, "example.js"]));
  },
  async "js browser"(code, _, t) {
    const record = "const printed = []; console.log = (...values) => printed.push(JSON.stringify(values));";
    const element = '<stride-lab source="nn.MaxPool2d(2)" shapes="1x1x4x4"></stride-lab>';
    const page = await openExample(
      t,
      `${element}<script>${record}</script><script type="module">${code}\nglobalThis.finished = true;</script>`,
    );
    await page.waitForFunction("globalThis.finished");
    await eventually(async () => expectPrinted(code, await page.evaluate("printed.join()")));
  },
  sh(code, project, t) {
    if (WINDOWS) return t.skip("the examples are for a POSIX shell");
    for (const line of code
      .replaceAll("\\\n", "")
      .split("\n")
      .filter((line) => CALLS_COMMAND.test(line) || WRITES_FILE.test(line))) {
      const { status, stdout } = shell(project, line);
      assert.equal(status, 0, `${line}\n${stdout}`);
    }
  },
  console(code, project, t) {
    if (WINDOWS) return t.skip("the examples are for a POSIX shell");
    for (const [, line, printed] of code.matchAll(/^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)/gm)) {
      assert.equal(shell(project, line).stdout.trimEnd(), printed.trimEnd());
    }
  },
  async html(code, _, t) {
    const page = await openExample(t, LOADS_ELEMENT + code);
    for (const element of await page.locator("stride-lab").all()) {
      await element.scrollIntoViewIfNeeded();
      await expectText(element.getByRole("status", { name: "Output shape" }), /\d/);
    }
  },
};

/** Runs `code` in a crate that depends on the repository. @param {string} code @param {string} gitAddress */
function runRust(code, gitAddress) {
  const crate = folder();
  mkdirSync(join(crate, "src"));
  writeFileSync(join(crate, "src/main.rs"), code);
  const manifest = `[package]\nname = "example"\nedition = "2024"\n[dependencies]\nstridelab-core.git = "${gitAddress}"\n`;
  writeFileSync(join(crate, "Cargo.toml"), `${manifest}[profile.dev]\ndebug = false\n`);
  copyFileSync(join(ROOT, "Cargo.lock"), join(crate, "Cargo.lock"));
  sh(crate, ["cargo", "run", "--quiet"], { CARGO_TARGET_DIR: join(ROOT, "target/examples") });
}

/** @param {{ language: string, code: string }} example */
function isRunnable({ language, code }) {
  if (language === "sh") return code.split("\n").some((line) => CALLS_COMMAND.test(line));
  return language === "html" ? code.includes("<stride-lab") : language in RUNNERS;
}

/** Adds a test for each example. @param {string} project With the package installed. @param {string} gitAddress */
export function testExamples(project, gitAddress) {
  const tour = "core/examples/tour.rs";
  for (const example of [
    ...examples(),
    { place: tour, language: "rust", code: readFileSync(join(ROOT, tour), "utf8") },
  ]) {
    const { place, language, code } = example;
    if (language === "rust") test(place, () => runRust(code, gitAddress));
    else if (isRunnable(example)) test(place, async (t) => void (await RUNNERS[language](code, project, t)));
  }
}
