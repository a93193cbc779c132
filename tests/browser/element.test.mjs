// The <stride-lab> element on someone else's page.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, expectAccessible, expectText, openHtml } from "../support/browser.mjs";
import { button, expectShape, radio, scrubber, stage } from "../support/window.mjs";

const SCRIPT = '<script type="module" src="/lib/element.js"></script>';

/** @param {string} [attributes] */
const element = (attributes = "") =>
  `<stride-lab source="F.conv2d(x, w, stride=2)" shapes="1x1x7x7,1x1x3x3" ${attributes}></stride-lab>`;

/** Keeps each wasm instance's memory in `memories`, and counts timers and frames in `ticks`. */
const SPIES = `<script>
  window.memories = [];
  window.ticks = 0;
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = async (...args) => {
    const made = await instantiate(...args);
    memories.push((made.instance ?? made).exports.memory);
    return made;
  };
  window.sleep = ((wait) => (ms) => new Promise((done) => wait(done, ms)))(setTimeout.bind(window));
  for (const name of ["setTimeout", "requestAnimationFrame"]) {
    const real = window[name].bind(window);
    window[name] = (...args) => (ticks++, real(...args));
  }
</script>`;

test("attributes are live, and the reader's changes come back as attributes and an event", async (t) => {
  const listen = "<script>addEventListener('change', (event) => (window.last = event.detail))</script>";
  const page = await openHtml(t, listen + SCRIPT + element('autoplay="false" view="tilted" numbers="false"'));
  const host = page.locator("stride-lab");
  const set = (/** @type {object} */ properties) =>
    host.evaluate((node, them) => void Object.assign(node, them), properties);
  await expectShape(host, "1x1x3x3");
  await button(host, "Play").waitFor();
  assert.ok((await radio(host, "Tilted").isChecked()) && (await radio(host, "Plain").isChecked()));

  await host.evaluate((node) => node.setAttribute("shapes", "1x1x9x9,1x1x3x3"));
  await eventually(async () => assert.deepEqual(await page.evaluate("last.outputShape"), [1, 1, 4, 4]));
  await radio(host, "Numbers").check();
  await radio(host, "Channels").check();
  await eventually(async () => assert.equal(await page.evaluate("last.state.view"), "channels"));
  assert.deepEqual([await host.getAttribute("view"), await host.getAttribute("numbers")], ["channels", null]);

  await set({ view: null, step: 3 });
  await host.getByText("window 4 of 16").waitFor();
  await set({ step: null, autoplay: true });
  await button(host, "Pause").waitFor();
  await set({ controls: "none" });
  await scrubber(host).waitFor({ state: "hidden" });

  await set({ source: "F.conv2d(x, w, stride=0)" });
  await expectText(host.getByRole("alert"), /stride/);
  await eventually(async () => assert.match(await page.evaluate("last.error"), /stride/));
  await stage(host).waitFor({ state: "hidden" });
});

test("custom properties and the theme attribute colour it, and the host's styles do not", async (t) => {
  const hostile =
    "<style>* { font: italic 40px/3 serif; color: red; text-transform: uppercase } div, svg { display: none }</style>";
  const themed = element('style="--stridelab-paper: rgb(1, 2, 3)"');
  const page = await openHtml(t, hostile + SCRIPT + element() + element('theme="dark"') + themed);
  await expectShape(page.locator("stride-lab").last(), "1x1x3x3");
  const looks = await page
    .locator(".embedded")
    .evaluateAll((cards) =>
      cards
        .map((card) => getComputedStyle(card))
        .map((it) => `${it.backgroundColor} ${it.fontSize} ${it.fontStyle} ${it.textTransform}`),
    );
  const colours = ["rgb(255, 255, 255)", "rgb(21, 25, 34)", "rgb(1, 2, 3)"];
  assert.deepEqual(
    looks,
    colours.map((colour) => `${colour} 13.5px normal none`),
  );
});

test("axe finds nothing in either theme", async (t) => {
  const elements = element('theme="light"') + element('theme="dark"');
  const page = await openHtml(t, `${SCRIPT}<main><h1>Post</h1>${elements}</main>`, { reducedMotion: "reduce" });
  await expectShape(page.locator("stride-lab").last(), "1x1x3x3");
  await expectAccessible(page);
});

test("twenty share one wasm instance, and those off screen do no work", async (t) => {
  const page = await openHtml(t, `${SPIES}${SCRIPT}${element().repeat(20)}<p style="margin-top: 3000px">End</p>`);
  const [first, last] = [page.locator("stride-lab").first(), page.locator("stride-lab").last()];
  await first.getByText("window 2 of 9").waitFor();
  await expectText(scrubber(last), /^0$/);
  assert.equal(await page.evaluate("memories.length"), 1);

  await page.getByText("End", { exact: true }).scrollIntoViewIfNeeded();
  await eventually(async () => assert.equal(await page.evaluate("(ticks = 0, sleep(1500).then(() => ticks))"), 0));
  await last.scrollIntoViewIfNeeded();
  await last.getByText("window 2 of 9").waitFor();
});

test("moving one keeps its diagram, and 1,000 mounts leave wasm memory flat", async (t) => {
  const page = await openHtml(t, SPIES + SCRIPT + element('autoplay="false"'));
  await expectShape(page, "1x1x3x3");
  const outcome = await page.evaluate(async () => {
    const { memories } = /** @type {{ memories: WebAssembly.Memory[] }} */ (/** @type {unknown} */ (window));
    const first = /** @type {HTMLElement} */ (document.querySelector("stride-lab"));
    const picture = first.shadowRoot?.querySelector("svg");
    document.body.prepend(first);
    Object.assign(first, { source: "nn.MaxPool1d(2)", shapes: "1x1x4" });
    const mount = async (/** @type {number} */ times) => {
      for (let count = 0; count < times; count++) {
        const copy = document.body.appendChild(/** @type {HTMLElement} */ (first.cloneNode()));
        await new Promise((shown) => copy.addEventListener("change", shown));
        await scheduler.yield();
        copy.remove();
      }
      return memories[0].buffer.byteLength;
    };
    const [before, after] = [await mount(50), await mount(1000)];
    return { growth: after - before, isKept: picture === first.shadowRoot?.querySelector("svg") };
  });
  assert.deepEqual(outcome, { growth: 0, isKept: true });
});

test("a failed download gets a plain message", async (t) => {
  const prepare = (/** @type {import("playwright-core").Page} */ page) =>
    page.route("**/*.wasm", (route) => route.abort());
  const page = await openHtml(t, SCRIPT + element(), { allowErrors: true, prepare });
  await expectText(page.getByRole("alert"), /could not load/);
});

test("importing it where there is no DOM is harmless", async () => {
  assert.equal(typeof (await import("stridelab/element")).StrideLabElement, "function");
});
