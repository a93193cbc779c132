// The Compare view.
import assert from "node:assert/strict";
import { test } from "node:test";
import { expectAccessible, expectText, link, open } from "../support/browser.mjs";

/** @param {import("playwright-core").Page} page */
const verdict = (page) => page.getByRole("status", { name: "Verdict" });

test("an engineer learns why same at stride 2 differs on 8x8 but not on 7x7, and takes the code that matches", async (t) => {
  const source = 'layers.Conv2D(1, 3, strides=2, padding="same")';
  const page = await open(t, link({ tab: "compare", source, shapes: "1x8x8x1" }));
  const other = page.getByRole("textbox", { name: "Other source" });
  assert.equal(await other.inputValue(), "nn.Conv2d(1, 1, 3, stride=2, padding=1)");
  await expectText(verdict(page), /Different numbers \d+ of 16 outputs differ/);
  const why = page.getByRole("region", { name: "Why they differ" });
  await expectText(why, /Keras pads 0 before and 1 after, and PyTorch pads 1 before and 1 after/);
  assert.ok((await page.getByRole("cell", { name: /differs/ }).count()) > 0);
  await expectAccessible(page);

  await page.getByRole("textbox", { name: "Shapes" }).fill("1x7x7x1");
  await expectText(verdict(page), /The same numbers All 16 outputs agree/);

  await page.getByRole("textbox", { name: "Shapes" }).fill("1x8x8x1");
  await page.getByRole("button", { name: "Use it on the right" }).click();
  await expectText(verdict(page), /The same numbers/);
  await page.reload();
  assert.match(await other.inputValue(), /nn\.ZeroPad2d\(\(0, 1, 0, 1\)\)/);
});

test("every built-in pair is worked out in the page", async (t) => {
  const page = await open(t, link({ tab: "compare" }), { colorScheme: "dark" });
  const examples = page.getByLabel("Examples");
  for (const [group, expected] of /** @type {const} */ ([
    ["Ports that go wrong", /^Different/],
    ["Rewrites that are equal", /^The same numbers All [\d,]+ outputs agree/],
  ])) {
    await examples.waitFor();
    const titles = await examples.locator(`optgroup[label="${group}"] option`).allTextContents();
    assert.equal(titles.length, 4);
    for (const title of titles) {
      await examples.selectOption(title);
      await expectText(verdict(page), expected);
    }
    await expectAccessible(page);
  }
});

test("a side that cannot be read takes the old answer away, and a huge one is not run", async (t) => {
  const shapes = "1x1x90000x90000";
  const page = await open(t, link({ tab: "compare", source: "nn.AvgPool2d(3, 1, 1)", shapes }));
  await expectText(page.getByRole("region", { name: "Why they differ" }), /The divisors differ/);
  await page.getByRole("textbox", { name: "Other source" }).fill("layers.AveragePooling2D(3, ");
  await page.getByRole("alert").waitFor();
  await expectText(verdict(page), /Nothing to compare yet/);
});
