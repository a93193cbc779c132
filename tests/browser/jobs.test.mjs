// What people come to the playground to do, from the page as it opens.
import assert from "node:assert/strict";
import { test } from "node:test";
import { download, eventually, expectText, open, openHtml } from "../support/browser.mjs";
import {
  button,
  clipboard,
  code,
  expectShape,
  menu,
  radio,
  scrubber,
  sentence,
  stage,
  stepper,
} from "../support/window.mjs";

/** The size and the frames of a GIF, as the browser decodes it. @param {import("playwright-core").Page} page @param {Buffer} bytes */
function decode(page, bytes) {
  return page.evaluate(async (base64) => {
    const data = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const decoder = new ImageDecoder({ data, type: "image/gif" });
    await Promise.all([decoder.tracks.ready, decoder.completed]);
    const frames = decoder.tracks.selectedTrack?.frameCount ?? 0;
    const { image } = await decoder.decode({ frameIndex: frames - 1 });
    return { frames, width: image.displayWidth };
  }, bytes.toString("base64"));
}

test("a lecturer exports a GIF of a strided, dilated, unevenly padded convolution", async (t) => {
  const page = await open(t);
  const settings = { "Input height": 9, "Input width": 7, "Dilation height": 2, "Dilation width": 2 };
  const padding = { "before height": 1, "after height": 2, "before width": 0, "after width": 1 };
  for (const [name, value] of Object.entries(settings)) await stepper(page, name).fill(String(value));
  for (const [name, value] of Object.entries(padding)) await stepper(page, `Padding ${name}`).fill(String(value));
  await expectShape(page, "1x4x2x1");
  assert.ok(await radio(page, "Numbers").isChecked());

  await button(page, "Export GIF").click();
  const file = await download(page, () => button(page, "Download GIF").click());
  const { frames, width } = await decode(page, file.bytes);
  assert.deepEqual([file.name, width], ["stridelab.gif", 1280]);
  assert.ok(frames >= 8, `${frames} frames for 8 windows`);
});

test("a student sees why output_padding exists, by keyboard alone", async (t) => {
  const page = await open(t, "", { reducedMotion: "reduce" });
  /** @param {import("playwright-core").Locator} target @param {string} [key] */
  const tabTo = async (target, key = "Tab") => {
    for (let presses = 0; !(await target.evaluate((node) => node === document.activeElement)); presses++) {
      assert.ok(presses < 60, "Tab never gets there");
      await page.keyboard.press(key);
    }
  };
  await tabTo(menu(page, "Examples"));
  await page.keyboard.type("Why");
  await expectText(code(page), /ConvTranspose2d.*output_padding=1/);
  await expectShape(page, "1x1x6x6");
  await expectText(page.getByRole("region", { name: "Why this shape" }), /5.*6.*both.*3/);

  await tabTo(stepper(page, "Output padding height"));
  await page.keyboard.press("ArrowDown");
  await expectShape(page, "1x1x5x6");
  await page.keyboard.press("ArrowUp");
  await expectShape(page, "1x1x6x6");

  await tabTo(radio(page, "Stamps"));
  await page.keyboard.press("ArrowRight");
  await tabTo(stage(page));
  for (let presses = 0; presses < 7; presses++)
    for (const key of ["Right", "Down"]) await page.keyboard.press(`Arrow${key}`);
  await expectText(sentence(page), /^output\[5, 5\] reads/);
});

test("a student sees which input channels each filter reads", async (t) => {
  const page = await open(t, "", { reducedMotion: "reduce" });
  await menu(page, "Examples").selectOption("Grouped convolution");
  await expectText(sentence(page), /channels 0 (to|and) 1/);
  await scrubber(page).fill("5");
  await expectText(sentence(page), /channels 2 (to|and) 3/);
  await menu(page, "Examples").selectOption("MobileNet depthwise");
  await scrubber(page).fill("2");
  await expectText(sentence(page), /input channel 2\b/);
});

test("an engineer learns why Keras's same differs at stride 2, and copies the line that matches", async (t) => {
  const page = await open(t);
  const why = page.getByRole("region", { name: "Why this shape" });
  const shapes = page.getByRole("textbox", { name: "Shapes" });
  const translation = page.getByRole("group", { name: "Translation" });
  await code(page).fill('layers.Conv2D(8, 3, strides=2, padding="same")');

  await shapes.fill("1x7x7x3");
  await expectText(translation, /Conv2d\(3, 8, .*stride=2, padding=1\)/);
  assert.doesNotMatch(await why.innerText(), /uneven/);

  await shapes.fill("1x8x8x3");
  await expectText(why, /padding is uneven/);
  await button(page, "Copy").click();
  await eventually(async () => assert.match(await clipboard(page), /\(0, 1, 0, 1\)/));

  await code(page).fill(await clipboard(page));
  await shapes.fill("1x3x8x8");
  await expectShape(page, "1x8x4x4");
});

test("a blogger pastes two lines of HTML, or an iframe, and has a live diagram", async (t) => {
  const page = await open(t);
  await radio(page, "Tilted").check();
  await button(page, "Embed").click();
  await button(page, "Copy script").click();
  await page.getByText("Copied").waitFor();
  const script = await clipboard(page);
  assert.equal(script.split("\n").length, 2);
  await button(page, "Copy iframe").click();
  await eventually(async () => assert.match(await clipboard(page), /^<iframe/));

  const blog = await openHtml(t, script + (await clipboard(page)));
  for (const diagram of [blog.locator("stride-lab"), blog.frameLocator("iframe").getByRole("main")]) {
    await diagram.scrollIntoViewIfNeeded();
    await expectShape(diagram, "1x3x3x1");
    assert.ok(await radio(diagram, "Tilted").isChecked());
    await diagram.getByText("window 2 of 9").waitFor();
  }
});
