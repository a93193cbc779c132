// The playground against its budgets: what it downloads, how soon a control is redrawn, and whether an export blocks it.
// It measures dist/, so run `npm run build` first.
import { cpus } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { launchChromium } from "../scripts/lib/browsers.mjs";
import { serve } from "../scripts/lib/serve.mjs";
import { ROOT } from "../scripts/lib/shell.mjs";

/** @typedef {import("playwright-core").Page} Page */

const LAYERS = {
  "7x7": ["nn.Conv2d(1, 1, 3, padding=1)", "1x1x7x7"],
  "224x224x64": ["nn.Conv2d(64, 64, 3, padding=1)", "1x64x224x224"],
};
const ROUNDS = 10;

const texts = new Map([
  [
    "/blog.html",
    '<script type="module" src="lib/element.js"></script><stride-lab source="nn.MaxPool2d(2)"></stride-lab>',
  ],
]);
const server = await serve({ "/": join(ROOT, "dist") }, { texts });
const browser = await launchChromium();

/** @type {object[]} */
const rows = [];

/** @param {string} what @param {number} measured @param {number} budget @param {string} unit */
function report(what, measured, budget, unit) {
  rows.push({ what, measured: Number(measured.toFixed(1)), budget, unit, within: measured <= budget });
}

/** @param {string} path @param {(page: Page) => unknown} [prepare] */
async function open(path, prepare) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  prepare?.(page);
  await page.goto(server.origin + path, { waitUntil: "networkidle" });
  await page.getByRole("status", { name: "Output shape" }).waitFor();
  return page;
}

/** Kilobytes, gzipped, of all that a page asks for before it is touched. @param {string} path */
async function weigh(path) {
  /** @type {Set<string>} */
  const addresses = new Set();
  const page = await open(path, (it) => it.on("request", (request) => addresses.add(request.url())));
  await page.close();
  const files = [...addresses].filter((address) => address.startsWith("http"));
  const sizes = files.map(async (address) => gzipSync(await (await fetch(address)).arrayBuffer(), { level: 9 }).length);
  return (await Promise.all(sizes)).reduce((sum, size) => sum + size) / 1000;
}

/** For each control, the median time from its click until the page is laid out again. It runs in the page. @param {number} rounds */
async function timeControls(rounds) {
  const labelled = (/** @type {string} */ name) =>
    document.querySelector(`[aria-label="${name}"]`) ??
    [...document.querySelectorAll("label")].find((it) => it.textContent === name);
  const numbers = [
    "input width",
    "kernel width",
    "stride width",
    "dilation width",
    "padding after width",
    "channels out",
  ];
  const pairs = [
    ...numbers.map((name) => [`Increase ${name}`, `Decrease ${name}`]),
    ["Tilted", "Flat"],
    ["Channels", "Flat"],
    ["Coverage", "Numbers"],
    ["valid", "same"],
    ["Next step", "Previous step"],
  ];
  const svg = /** @type {Element} */ (document.querySelector(".stage svg"));
  const medians = [];
  for (const pair of pairs) {
    const times = [];
    for (let round = 0; round < rounds * 2; round++) {
      const [control, before] = [/** @type {HTMLElement} */ (labelled(pair[round % 2])), svg.innerHTML];
      await new Promise((idle) => requestAnimationFrame(() => setTimeout(idle, 20)));
      const start = performance.now();
      control.click();
      // The page answers in microtasks, which all run before the next task.
      await scheduler.postTask(() => svg.getBoundingClientRect(), { priority: "user-blocking" });
      if (round % 2 === 0) times.push(performance.now() - start);
      if (svg.innerHTML === before) throw new Error(`${pair[round % 2]} redrew nothing`);
    }
    medians.push({ name: pair[0], ms: times.toSorted((a, b) => a - b)[rounds >> 1] });
  }
  return { ...medians.toSorted((a, b) => b.ms - a.ms)[0], clicks: pairs.length * rounds * 2 };
}

/** The longest that the main thread goes without answering, from "Export GIF" to the saved file. @param {Page} page */
async function longestPause(page) {
  const pauses = await page.evaluateHandle(() => {
    const seen = { longest: 0, last: performance.now() };
    setInterval(() => {
      const now = performance.now();
      Object.assign(seen, { longest: Math.max(seen.longest, now - seen.last), last: now });
    }, 4);
    return seen;
  });
  // Plain clicks, since a locator's search is itself a long task.
  await page.evaluate('document.querySelector("header .primary").click()');
  await Promise.all([
    page.waitForEvent("download", { timeout: 120_000 }),
    page.evaluate('document.querySelector("dialog .primary").click()'),
  ]);
  return pauses.evaluate((seen) => seen.longest);
}

/** Milliseconds of the main thread's own time in script, style and layout. Other programs add little to it. @param {Page} page */
async function workClock(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  return async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    const parts = metrics.filter(({ name }) => /^(Script|RecalcStyle|Layout)Duration$/.test(name));
    return parts.reduce((sum, { value }) => sum + value * 1000, 0);
  };
}

try {
  report("first load, gzipped", await weigh("/"), 500, "kB");
  report("the element, gzipped", await weigh("/blog.html"), 250, "kB");
  for (const [name, [source, shapes]] of Object.entries(LAYERS)) {
    const page = await open(`/#source=${encodeURIComponent(source)}&shapes=${shapes}&step=0`);
    const worked = await workClock(page);
    const before = await worked();
    const { clicks, ...slowest } = await page.evaluate(timeControls, ROUNDS);
    report(`${name}: mean CPU time of a change`, ((await worked()) - before) / clicks, 16, "ms");
    report(`${name}: slowest control (${slowest.name})`, slowest.ms, 16, "ms");
    report(`${name}: longest pause in an export`, await longestPause(page), 50, "ms");
    await page.close();
  }
  console.log(`Chromium ${browser.version()} on ${cpus()[0].model}, ${cpus().length} cores`);
  console.table(rows);
} finally {
  await browser.close();
  server.close();
}
