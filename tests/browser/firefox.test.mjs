// The page, the element and the package in Firefox. Playwright drives only its own build of it, so this uses Puppeteer.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch } from "puppeteer-core";
import { locate } from "../../scripts/lib/browsers.mjs";
import { serve } from "../../scripts/lib/serve.mjs";
import { ROOT } from "../../scripts/lib/shell.mjs";
import { ANSWER } from "../package/projects/plain/use.js";
import { eventually } from "../support/eventually.mjs";

/** @typedef {import("puppeteer-core").Page} Page */

const texts = new Map([
  ["/blank.html", "<!doctype html><title>Blank</title>"],
  [
    "/element.html",
    `<!doctype html><title>Element</title><script type="module" src="site/lib/element.js"></script>
    <stride-lab source="F.conv2d(x, w, stride=2)" shapes="1x1x7x7,1x1x3x3"></stride-lab>`,
  ],
]);
const server = await serve(
  { "/site/": join(ROOT, "dist"), "/use/": join(ROOT, "tests/package/projects/plain") },
  { texts },
);
const browser = await launch({ browser: "firefox", executablePath: locate("FIREFOX"), timeout: 120_000 });
after(() => browser.close().finally(server.close));

/** Opens a page. The test fails if it throws. @param {import("node:test").TestContext} t @param {string} path */
async function open(t, path) {
  const page = await browser.newPage();
  /** @type {unknown[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  t.after(() => page.close().then(() => assert.deepEqual(errors, [])));
  await page.setViewport({ width: 1366, height: 768 });
  await page.goto(server.origin + path);
  return page;
}

/** @param {Page} page @param {RegExp} pattern @param {string} [root] Code for the node to look in. */
function expectOutputShape(page, pattern, root = "document") {
  const read = `${root}.querySelector('[aria-label="Output shape"]').textContent`;
  return eventually(async () => assert.match(String(await page.evaluate(read)), pattern));
}

test("the page follows typed code, and every view opens", async (t) => {
  const page = await open(t, "/site/#source=nn.MaxPool2d(2)&shapes=1x1x12x12");
  await expectOutputShape(page, /6\D+6/);
  await page.$eval("textarea", (box) => (box.focus(), box.select()));
  await page.keyboard.type("nn.MaxPool2d(3)");
  await expectOutputShape(page, /4\D+4/);
  for (const view of ["Network", "Compare", "Image", "Memory", "Lessons"]) {
    await page.locator(`nav a::-p-text(${view})`).click();
    await page.waitForSelector(`nav a[aria-current]::-p-text(${view})`);
    await page.waitForNetworkIdle({ idleTime: 200 });
    assert.deepEqual(
      await page.$$eval("[role=alert]", (all) => all.map((node) => node.textContent).filter(Boolean)),
      [],
      view,
    );
  }
});

test("the page's worker makes a GIF that Firefox decodes", async (t) => {
  const page = await open(t, "/site/");
  const width = await page.evaluate(`new Promise((resolve, reject) => {
    const worker = new Worker("lib/worker.js", { type: "module" });
    worker.onmessage = ({ data }) => {
      if (data.error) reject(new Error(data.error));
      if (data.result) resolve(createImageBitmap(new Blob([data.result])).then((image) => image.width));
    };
    worker.postMessage({ name: "animate", args: ["nn.MaxPool2d(2)", [[1, 1, 4, 4]], { width: 400 }] });
  })`);
  assert.equal(width, 400);
});

test("the element draws, and follows its attributes", async (t) => {
  const page = await open(t, "/element.html");
  const root = 'document.querySelector("stride-lab").shadowRoot';
  await expectOutputShape(page, /3\D+3/, root);
  await page.$eval("stride-lab", (element) => element.setAttribute("shapes", "1x1x11x9,1x1x3x3"));
  await expectOutputShape(page, /5\D+4/, root);
});

for (const relaxedSimd of [true, false]) {
  test(`the package works with relaxedSimd: ${relaxedSimd}`, async (t) => {
    const page = await open(t, "/blank.html");
    const answer = await page.evaluate(`(async () => {
      const [full, kernels] = [await import("/site/lib/index.js"), await import("/site/lib/kernels.js")];
      await kernels.default({ relaxedSimd: ${relaxedSimd} });
      return (await import("/use/use.js")).use(full, kernels);
    })()`);
    assert.equal(answer, ANSWER);
  });
}
