// The Memory view.
import assert from "node:assert/strict";
import { test } from "node:test";
import { download, expectAccessible, expectText, link, open } from "../support/browser.mjs";
import { decodeInPage } from "../support/gif.mjs";

/** @typedef {import("playwright-core").Page} Page */

/** @param {Page} page @param {string} name */
const part = (page, name) => page.getByRole("application", { name: new RegExp(`^${name}\\.`) });

test("a cell of a view is linked to its place in the buffer, by pointer and by keyboard", async (t) => {
  const page = await open(t, link({ tab: "memory" }));
  await page.getByLabel("Examples").selectOption("A slice with all five masks");
  await page.getByRole("rowheader", { name: "shrink_axis_mask = 8" }).waitFor();
  const formula = page.getByRole("status", { name: "Offset" });

  await part(page, "View y").getByText("13", { exact: true }).hover();
  await expectText(formula, /x\[1, 1, 1\] is at .* = 13y\[1, 0, 1\] is at 28 \+ 1 × \(−18\) \+ 1 × 3 = 13/);
  assert.equal(await part(page, "Buffer").locator(".linked").textContent(), "13");

  await part(page, "View y").press("ArrowRight");
  await expectText(formula, /y\[1, 0, 2\] .* = 16/);
  await page.getByRole("radio", { name: "NHWC" }).check();
  await expectText(formula, /x\[1, 2, 1\] is at 0 \+ 1 × 1 \+ 2 × 12 \+ 1 × 4 = 29/);
});

test("overlapping windows add up in the gradient", async (t) => {
  const page = await open(t, link({ tab: "memory", tensor: "6", slice: "x.unfold(0, 3, 2)" }));
  await page.getByLabel("Show the gradient").check();
  await expectText(part(page, "Gradient of x"), /^127560$/);
});

test("a bad view is explained, and what was typed stays", async (t) => {
  const page = await open(t, link({ tab: "memory" }));
  await page.getByLabel("View of x").fill("x[0, 7]");
  await expectText(page.getByRole("alert"), /index 7 is outside an axis of 3/);
  assert.equal(await part(page, "View y").count(), 0);
  await page.getByLabel("Shape of x").fill("224x224");
  await expectText(page.getByRole("alert"), /50176 elements/);
  await expectText(page.getByLabel("View of x"), /^x\[0, 7\]$/);
});

test("a dragged crop steps through the encoder, and its GIF holds the crop", async (t) => {
  const page = await open(t, link({ tab: "memory", memory: "pixels" }), { reducedMotion: "reduce" });
  const box = await part(page, "Image").boundingBox();
  assert.ok(box);
  const moveTo = (/** @type {number} */ x, /** @type {number} */ y) =>
    page.mouse.move(box.x + ((x + 0.5) * box.width) / 16, box.y + ((y + 0.5) * box.height) / 10);
  await moveTo(4, 2);
  await page.mouse.down();
  await moveTo(2, 1);
  await page.mouse.up();
  await page.getByText("2 rows of 3 bytes, from offset 18, with a stride of 16").waitFor();

  const told = page.getByRole("status", { name: "What this step does" });
  await page.getByRole("button", { name: "Next step" }).click();
  await expectText(told, /“11” is new: write code 1 for “1”, and add it as code 6/);
  await page.getByRole("slider", { name: "Step" }).fill("3");
  await expectText(told, /Row 1 starts one stride on, at 18 \+ 16 = 34/);

  await page.getByRole("slider", { name: "Step" }).fill("6");
  await expectText(told, /end code/);
  const { bytes } = await download(page, () => page.getByRole("link", { name: "Save GIF" }).click());
  const dump = await page.getByRole("region", { name: "The GIF, in hex" }).getByRole("definition").allTextContents();
  assert.equal(dump.join(""), bytes.toString("hex"));
  const [sky, sun] = ["bfdeffff", "ffcd46ff"];
  assert.equal((await decodeInPage(page, bytes)).frames[0].toString("hex"), sun + sun + sky + sun.repeat(3));
});

test("both halves are accessible, and fit a phone", async (t) => {
  for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
    const viewport = colorScheme === "dark" ? { width: 390, height: 844 } : undefined;
    const page = await open(t, link({ tab: "memory" }), {
      colorScheme,
      reducedMotion: "reduce",
      ...(viewport && { viewport }),
    });
    for (const [half, name] of [
      ["Tensors", "Buffer"],
      ["Pixels", "Image"],
    ]) {
      await page.getByRole("radio", { name: half }).check();
      await part(page, name).waitFor();
      await expectAccessible(page);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    }
  }
});
