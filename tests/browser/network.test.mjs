// The Network view, as a student uses it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { expectAccessible, expectText, link, open } from "../support/browser.mjs";

const module = (/** @type {number | string} */ features) => `class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(3, 6, 5)
        self.conv2 = nn.Conv2d(6, 16, 5)
        self.fc = nn.Linear(${features}, 10)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv1(x)), 2)
        x = F.max_pool2d(F.relu(self.conv2(x)), 2)
        return self.fc(torch.flatten(x, 1))`;

test("a student reads off the in_features that a Linear needs, and the receptive field", async (t) => {
  const page = await open(t);
  await page.getByRole("link", { name: "Network" }).click();
  await page.getByRole("textbox", { name: "Code" }).fill(module(120));
  await page.getByRole("textbox", { name: "Shapes" }).fill("1x3x32x32");
  await expectText(page.getByRole("alert"), /400/);
  await expectText(page.getByRole("row", { name: /flatten/ }), /1 × 400.*16 × 16/);
  await expectText(page.getByRole("status", { name: "Output shape" }), /^–$/);
  await expectAccessible(page);

  await page.getByRole("textbox", { name: "Code" }).fill(module(400));
  await expectText(page.getByRole("status", { name: "Output shape" }), /1 × 10/);
  await expectText(page.getByRole("status", { name: "Receptive field" }), /32 × 32/);
});

test("arrow keys move the cell, and a layer opens in Window", async (t) => {
  const page = await open(t, link({ source: module(400), tab: "network" }), { colorScheme: "dark" });
  await page.getByRole("group", { name: /Feature maps/ }).press("ArrowLeft");
  await page.getByText("sees rows 8 to 23 and columns 4 to 19 of the input").waitFor();
  await expectAccessible(page);
  await page.getByRole("link", { name: "Open layer 4 in Window" }).click();
  await page.getByRole("link", { name: "Window", exact: true }).and(page.locator("[aria-current]")).waitFor();
  assert.match(page.url(), /layer=3/);
});

test("the digit reader loads with its view, and reads a digit drawn with a mouse", async (t) => {
  /** @type {string[]} */
  const asked = [];
  const page = await open(t, "", { prepare: (page) => page.on("request", (request) => asked.push(request.url())) });
  await page.getByRole("status", { name: "Output shape" }).waitFor();
  assert.ok(!asked.some((url) => url.includes("weights")));
  await page.getByRole("link", { name: "Network" }).click();
  await page.getByRole("button", { name: "Digit reader" }).click();
  const best = page.getByRole("list", { name: "Top three guesses" }).locator("b").first();
  await expectText(best, /^3/);

  // A small 7 in a corner of the pad.
  const { x, y } = (await page.getByRole("img", { name: "Drawing pad" }).boundingBox()) ?? assert.fail("no pad");
  await page.mouse.move(x + 15, y + 15);
  await page.mouse.down();
  await page.mouse.move(x + 60, y + 14, { steps: 4 });
  await page.mouse.move(x + 33, y + 80, { steps: 4 });
  await page.mouse.up();
  await expectText(best, /^7/);
  assert.equal(await page.locator(".network-maps canvas").count(), 5);
});

test("fifty layers fit a phone", async (t) => {
  const source = `nn.Sequential(${"nn.Conv2d(3, 3, 3, padding=1), nn.ReLU(), ".repeat(25)})`;
  const page = await open(t, link({ source, tab: "network" }), { viewport: { width: 390, height: 844 } });
  await expectText(page.getByRole("status", { name: "Receptive field" }), /51 × 51/);
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 390);
});
