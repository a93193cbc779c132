// The Window view: its one state, its picture, bad input, layout and export.
import assert from "node:assert/strict";
import { test } from "node:test";
import { SITE, download, eventually, expectAccessible, expectText, link, open } from "../support/browser.mjs";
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

const CONV = link({ source: "F.conv2d(x, w, stride=2)  # mine", shapes: "1x1x7x7,1x1x3x3" });
const STILL = /** @type {const} */ ({ reducedMotion: "reduce" });

/** The middle of the one cell that shows `text`. @param {import("playwright-core").Page} page @param {string} text */
function cell(page, text) {
  return eventually(async () => {
    const box = await stage(page).locator("svg").getByText(text, { exact: true }).first().boundingBox();
    assert.ok(box);
    return /** @type {const} */ ([box.x + box.width / 2, box.y + box.height / 2]);
  });
}

test("it opens moving, unless the user has asked for less motion", async (t) => {
  const moving = await open(t);
  await moving.getByText("window 2 of 9").waitFor();
  const still = await open(t, "", STILL);
  await button(still, "Next step").click();
  await expectText(sentence(still), /^output\[0, 1\] reads/);
  await button(still, "Play").click();
  await still.getByText("window 3 of 9").waitFor();
});

test("controls rewrite the code, code moves the controls, and Back undoes both", async (t) => {
  const page = await open(t, CONV, STILL);
  await button(page, "Increase stride width").click();
  await expectText(code(page), /^F\.conv2d\(x, w, stride=\(2, 3\)\) {2}# mine$/);
  await expectShape(page, "1x1x3x2");
  await code(page).fill("F.conv2d(x, w, dilation=3)");
  await expectText(stepper(page, "Dilation width"), /^3$/);
  await code(page).pressSequentially(" # typed");
  await page.goBack();
  await expectText(code(page), /dilation=3\)$/);
  await page.goBack();
  await expectShape(page, "1x1x3x2");
  await page.goBack();
  await expectShape(page, "1x1x3x3");
});

test("a copied link holds the code, the view and the step", async (t) => {
  const page = await open(t, CONV, STILL);
  await radio(page, "Coverage").check();
  await scrubber(page).fill("4");
  await button(page, "Copy link").click();
  await page.getByText("Copied").waitFor();
  const address = await clipboard(page);
  assert.ok(address.startsWith(`${SITE}#source=`));
  await eventually(() => assert.equal(page.url(), address));

  const copy = await open(t, address);
  await copy.getByText("window 5 of 9").waitFor();
  await button(copy, "Play").waitFor();
  assert.ok(await radio(copy, "Coverage").isChecked());
});

test("hover and tap name a cell's readers, and a pinned cell takes a typed value", async (t) => {
  const address = link({ source: "F.conv2d(x, w)", shapes: "1x1x5x5,1x1x3x3", input: "counting", kernel: "ones" });
  const page = await open(t, address, { ...STILL, hasTouch: true });
  await page.mouse.move(...(await cell(page, "25")));
  await expectText(sentence(page), /^input\[4, 4\]/);
  await page.mouse.move(0, 0);
  await expectText(sentence(page), /^output\[0, 0\]/);

  await page.touchscreen.tap(...(await cell(page, "13")));
  await expectText(sentence(page), /^input\[2, 2\]/);
  await page.keyboard.type("113\n");
  await page.keyboard.press("Escape");
  await page.reload();
  // The first window held 1, 2, 3, 6, 7, 8, 11, 12 and 13, which make 63.
  await cell(page, "163");
  await button(page, "Reset typed values").click();
  await cell(page, "63");
});

test("bad input keeps its text, underlines its cause and shows no old answer", async (t) => {
  const page = await open(t, CONV, STILL);
  await code(page).fill("F.conv2d(x, w, strides=2)");
  await expectText(page.getByRole("alert"), /strides/);
  await expectText(page.locator("mark"), /^strides/);
  await expectText(code(page), /strides=2\)$/);
  await expectShape(page, "none");
  assert.ok(await stepper(page, "Stride width").isDisabled());
  await expectAccessible(page);

  await code(page).fill("F.conv2d(x, w)");
  await page.getByRole("textbox", { name: "Shapes" }).fill("1x1x2x2,1x1x3x3");
  await expectText(page.getByRole("alert"), /3.*2/);
  await button(page, "Use shapes that fit").click();
  await page.getByText("small one that fits").waitFor();
  await page.getByRole("textbox", { name: "Shapes" }).fill("seven");
  await expectText(page.getByRole("alert"), /“seven” is not a shape/);
});

test("code without shapes gets a small input, and a model gets a menu of layers", async (t) => {
  const page = await open(t, "", STILL);
  await code(page).fill("nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.MaxPool2d(2))");
  await page.getByText("small one that fits").waitFor();
  await menu(page, "Layer").selectOption("2");
  await expectText(stepper(page, "Kernel width"), /^2$/);
  assert.ok(await stepper(page, "Input width").isDisabled());
});

test("text from a link stays text, and no link hangs the page", async (t) => {
  const markup = '<img src=x onerror="throw 1">';
  const page = await open(t, link({ source: `nn.MaxPool2d(2) # ${markup}`, shapes: "1x1x4x4", view: markup }));
  await expectText(page.getByRole("alert"), /view must be one of .*<img src=x/);
  assert.equal(await page.locator("img[src=x]").count(), 0);

  await page.goto(SITE + link({ source: "nn.Conv2d(4096, 4096, 999)", shapes: "1x4096x1000000x1000000" }));
  await expectShape(page, "1x4096x999002x999002");
  await page.goto(SITE + link({ source: "nn.Sequential(*[nn.ReLU() for _ in range(10**9)])", shapes: "1" }));
  await expectText(page.getByRole("alert"), /more than \d+ steps/);
  await page.goto(`${SITE}#${"key&".repeat(1000)}`);
  await expectText(page.getByRole("alert"), /more than 256 keys/);
});

test("every example draws, and fits 1366 by 768 without scrolling", async (t) => {
  const page = await open(t, "", STILL);
  const titles = await menu(page, "Examples").locator("optgroup option").allTextContents();
  assert.ok(titles.length >= 20);
  for (const title of titles) {
    await menu(page, "Examples").selectOption(title);
    await expectText(sentence(page), /\w/);
    const [picture, room] = await Promise.all([stage(page).locator("svg").boundingBox(), stage(page).boundingBox()]);
    assert.ok(picture && room && picture.height <= room.height + 1, title);
    assert.equal(await page.getByRole("alert").count(), 0, title);
    assert.deepEqual(
      await page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]"),
      [1366, 768],
      title,
    );
  }
});

for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  test(`axe finds nothing in the ${colorScheme} theme, and a phone never scrolls sideways`, async (t) => {
    const page = await open(t, "", { ...STILL, colorScheme });
    await expectShape(page, "1x3x3x1");
    await expectAccessible(page);
    for (const name of ["Embed", "Export GIF"]) {
      await button(page, name).click();
      await page.getByRole("dialog").waitFor();
      await expectAccessible(page);
      await page.keyboard.press("Escape");
    }
    await page.setViewportSize({ width: 390, height: 844 });
    for (const title of ["3-D convolution", "DCGAN upsampling"]) {
      await menu(page, "Examples").selectOption(title);
      assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 390);
    }
    await expectAccessible(page);
  });
}

test("an export can be cancelled, and PNG and SVG hold the step that is shown", async (t) => {
  const page = await open(t, `${CONV}&step=5`);
  await button(page, "Export GIF").click();
  await button(page, "Cancel").click();
  await page.getByText("Cancelled.").waitFor();

  await radio(page, "SVG").check();
  const svg = await download(page, () => button(page, "Download SVG").click());
  assert.match(svg.bytes.toString(), /^<svg[^]*output\[1, 2\] reads/);
  await radio(page, "PNG").check();
  await radio(page, "640 px").check();
  const png = await download(page, () => button(page, "Download PNG").click());
  assert.deepEqual(
    [png.name, png.bytes.toString("latin1", 1, 4), png.bytes.readUInt32BE(16)],
    ["stridelab.png", "PNG", 640],
  );
  await page.getByRole("img", { name: "Preview" }).waitFor();
});

test("a failed download, or a browser that cannot run the wasm, gets a plain message", async (t) => {
  /** @param {string} files @param {(route: import("playwright-core").Route) => unknown} answer */
  const broken = (files, answer) => open(t, "", { allowErrors: true, prepare: (page) => page.route(files, answer) });
  for (const files of ["**/*.wasm", "**/*.js"]) {
    await expectText((await broken(files, (route) => route.abort())).getByRole("alert"), /could not be downloaded/);
  }
  // To a browser without SIMD, the page's wasm is a module that does not validate.
  const old = await broken("**/*.wasm", (route) => route.fulfill({ contentType: "application/wasm", body: "\0asm" }));
  await expectText(old.getByRole("alert"), /needs WebAssembly SIMD/);

  const page = await broken("**/worker.js", (route) => route.abort());
  await button(page, "Export GIF").click();
  await expectText(page.getByRole("dialog").getByRole("alert"), /could not be downloaded/);
});

test("a picture that is too tall for its card never covers the controls", async (t) => {
  const source = `nn.Sequential(\n${"nn.ConvTranspose2d(3, 3, 3, 1, 1),\n".repeat(8)})`;
  const page = await open(t, link({ source, shapes: "1x3x224x224", view: "tilted" }));
  const stage = page.getByRole("application", { name: "Diagram" });
  await stage.locator("text").first().waitFor();
  await eventually(async () => {
    const [outer, inner] = await Promise.all([stage, stage.locator("svg")].map((it) => it.boundingBox()));
    assert.ok(outer && inner && inner.y >= outer.y);
  });
});
