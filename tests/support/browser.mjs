// The built site in Chromium, for tests. It is served from a sub-path, and may ask no other host for anything.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import axe from "axe-core";
import { launchChromium } from "../../scripts/lib/browsers.mjs";
import { serve } from "../../scripts/lib/serve.mjs";
import { ROOT } from "../../scripts/lib/shell.mjs";
import { TIMEOUT_MS, eventually } from "./eventually.mjs";

export { eventually };

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").Locator} Locator */
/** @typedef {import("node:test").TestContext} TestContext */
/**
 * Playwright's options for a context. `allowErrors` is for tests that break something on purpose, and `prepare` runs
 * before the page loads.
 * @typedef {import("playwright-core").BrowserContextOptions & { allowErrors?: boolean, prepare?: (page: Page) => unknown }} OpenOptions
 */

/** @type {Map<string, string>} */
const texts = new Map();
const server = await serve({ "/some/sub-path/": join(ROOT, "dist"), "/lib/": join(ROOT, "lib") }, { texts });
const browser = await launchChromium();
after(() => browser.close().finally(server.close));

/** The playground's address, ending in a slash. The package is at `/lib/` on the same origin. */
export const SITE = `${server.origin}/some/sub-path/`;

/**
 * Opens `address` in a fresh context that closes with the test. The test fails if the page throws, logs an error or
 * asks another host for anything.
 * @param {TestContext} t
 * @param {string} [address] Relative to the playground, such as `#source=...`.
 * @param {OpenOptions} [options]
 */
export async function open(t, address = "", { allowErrors = false, prepare, ...options } = {}) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const context = await browser.newContext({ viewport: { width: 1366, height: 768 }, permissions, ...options });
  context.setDefaultTimeout(TIMEOUT_MS);
  /** @type {string[]} */
  const problems = [];
  await context.route(
    (url) => url.hostname !== "127.0.0.1" && url.protocol.startsWith("http"),
    (route) => {
      problems.push(`asked for ${route.request().url()}`);
      return route.abort();
    },
  );
  const page = await context.newPage();
  if (!allowErrors) {
    page.on("pageerror", (error) => problems.push(String(error.stack)));
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  }
  t.after(async () => {
    await context.close();
    assert.deepEqual(problems, []);
  });
  await prepare?.(page);
  await page.goto(new URL(address, SITE).href);
  return page;
}

/**
 * As {@link open}, for a page of the test's own.
 * @param {TestContext} t
 * @param {string} html
 * @param {OpenOptions} [options]
 */
export function openHtml(t, html, options) {
  const path = `/host-${texts.size}.html`;
  texts.set(path, `<!doctype html><html lang="en"><title>Host</title>${html}`);
  return open(t, path, options);
}

/** The address of a state of the playground. @param {Record<string, string>} keys */
export function link(keys) {
  const pairs = Object.entries(keys).map(([key, value]) => `${key}=${encodeURIComponent(value)}`);
  return `#${pairs.join("&")}`;
}

/** Waits until an element's text, or a text box's value, matches. @param {Locator} locator @param {RegExp} pattern */
export function expectText(locator, pattern) {
  const read = () => locator.evaluate((node) => String("value" in node ? node.value : node.textContent));
  return eventually(async () => assert.match(await read(), pattern));
}

/** The file that `action` makes the page save. @param {Page} page @param {() => Promise<unknown>} action */
export async function download(page, action) {
  const [file] = await Promise.all([page.waitForEvent("download"), action()]);
  return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
}

/** Fails on anything that axe-core finds in the page as it stands. @param {Page} page */
export async function expectAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = /** @type {import("axe-core").AxeResults} */ (await page.evaluate("axe.run()"));
  const found = violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`),
  );
  assert.deepEqual(found, []);
}
