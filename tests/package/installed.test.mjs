// The package as users get it: installed outside the checkout, from its tarball and from git.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import { createServer } from "vite";
import { serve } from "../../scripts/lib/serve.mjs";
import { ROOT } from "../../scripts/lib/shell.mjs";
import { eventually, expectText, open } from "../support/browser.mjs";
import { addFiles, install, pack, repository, sh } from "../support/install.mjs";
import { testExamples } from "./examples.mjs";
import { ANSWER } from "./projects/plain/use.js";

/** @typedef {import("node:test").TestContext} TestContext */

/** Runs a tool of the checkout's in `project`. @param {string} project @param {string[]} command */
const tool = (project, command) => sh(project, ["npx", "--prefix", ROOT, "--no", "--", ...command]);

/** @param {import("playwright-core").Page} page */
async function expectWorking(page) {
  for (const id of ["#page", "#worker"]) await eventually(async () => assert.equal(await page.textContent(id), ANSWER));
  await expectText(page.getByRole("status", { name: "Output shape" }), /3\D+3/);
}

/** @param {TestContext} t @param {string} folder */
async function expectWorkingSite(t, folder) {
  const server = await serve({ "/": folder });
  t.after(server.close);
  await expectWorking(await open(t, server.origin));
}

/** @param {string} project */
function testPlainUse(project) {
  addFiles("plain", project);
  test("works in Node", () => assert.equal(sh(project, [process.execPath, "node.js"]).trim(), ANSWER));
  test("works in a page and a worker with no bundler", (t) => expectWorkingSite(t, project));
  test("has its command", () => {
    const answer = sh(project, [
      "npx",
      "--no",
      "stridelab",
      "explain",
      "nn.MaxPool2d(2)",
      "--shapes=1x1x4x4",
      "--json",
    ]);
    assert.deepEqual(JSON.parse(answer).outputShape, [1, 1, 2, 2]);
  });
}

const tarball = pack();
const gitAddress = repository();

describe("from the tarball", () => {
  const project = install(tarball);
  testPlainUse(project);
  test("holds nothing but the build, the README and the licences", () => {
    const files = readdirSync(join(project, "node_modules/stridelab")).filter((name) => !name.startsWith("LICENSE-"));
    assert.deepEqual(files.toSorted(), ["README.md", "lib", "package.json"]);
  });
  test("passes publint", () => void tool(project, ["publint", "run", "--strict", tarball]));
  test("has the right types", () =>
    void tool(project, ["attw", "--profile=esm-only", "--no-definitely-typed", tarball]));
  test("type-checks in a strict project", () => {
    addFiles("typed", project);
    for (const resolution of [
      ["--module", "nodenext"],
      ["--module", "esnext", "--moduleResolution", "bundler"],
    ]) {
      tool(project, ["tsc", "--noEmit", "--strict", "--target", "es2022", ...resolution, "use.ts"]);
    }
  });
});

describe("from git", () => testPlainUse(install(`git+${gitAddress}`)));

describe("with Vite and React", () => {
  const project = install(tarball);
  for (const name of ["plain", "react"]) addFiles(name, project);
  for (const name of ["vite", "react", "react-dom", "@vitejs/plugin-react"]) {
    const link = join(project, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), link, "junction");
  }
  test("works when built", async (t) => {
    tool(project, ["vite", "build"]);
    await expectWorkingSite(t, join(project, "dist"));
  });
  test("works in the development server", async (t) => {
    const server = await createServer({ root: project, logLevel: "error", server: { host: "127.0.0.1" } });
    t.after(() => server.close());
    await server.listen();
    await expectWorking(await open(t, server.resolvedUrls?.local[0]));
  });
});

describe("the examples in the docs", () => testExamples(install(tarball), gitAddress));
