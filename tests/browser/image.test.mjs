// The Image view, and its preview in the Window view.
import assert from "node:assert/strict";
import { test } from "node:test";
import { download, eventually, expectAccessible, expectText, link, open } from "../support/browser.mjs";
import { decodeInPage } from "../support/gif.mjs";

/** @typedef {import("playwright-core").Page} Page */

const LAYER = { source: "nn.Conv2d(1, 1, 3, padding=1)", shapes: "1x1x6x6", kernel: "identity" };
const VIEW = link({ tab: "image", ...LAYER });

/** @param {Page} page @param {string} side */
const size = (page, side) => page.getByRole("status", { name: `${side} size` });

/** The RGB of a canvas's pixel. @param {Page} page @param {string} name @param {number[]} at */
function colour(page, name, at) {
  const read = (/** @type {HTMLCanvasElement} */ canvas, /** @type {number[]} */ [x, y]) =>
    Array.from(canvas.getContext("2d")?.getImageData(x, y, 1, 1).data.slice(0, 3) ?? []);
  return page.getByRole("img", { name, exact: true }).evaluate(read, at);
}

/** @param {Page} page @param {Buffer} buffer */
const choose = (page, buffer) =>
  page.getByLabel("Open a picture").setInputFiles({ name: "photo.jpg", mimeType: "image/jpeg", buffer });

/**
 * A JPEG that is stored red on the left and blue on the right, with a note that it must be turned a quarter clockwise.
 * @param {Page} page @param {number} width @param {number} height
 */
async function sidewaysPhoto(page, width, height) {
  const address = await page.evaluate(
    (sides) => {
      const canvas = Object.assign(document.createElement("canvas"), sides);
      const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
      for (const [at, fillStyle] of ["red", "blue"].entries()) {
        Object.assign(context, { fillStyle }).fillRect((at * canvas.width) / 2, 0, canvas.width, canvas.height);
      }
      return canvas.toDataURL("image/jpeg");
    },
    { width, height },
  );
  const jpeg = Buffer.from(address.split(",")[1], "base64");
  const [marker, tiffHeader, orientation] = [
    "ffe10022457869660000",
    "4d4d002a000000080001",
    "011200030000000100060000",
  ];
  const exif = Buffer.from(`${marker}${tiffHeader}${orientation}00000000`, "hex");
  return Buffer.concat([jpeg.subarray(0, 2), exif, jpeg.subarray(2)]);
}

test("the photograph follows the controls and the kernel, and the loupe gives the sum", async (t) => {
  const page = await open(t, VIEW);
  await expectText(size(page, "Output"), /^600 × 400$/);
  const pixel = await colour(page, "The photograph", [300, 200]);
  assert.deepEqual(await colour(page, "The photograph, filtered", [300, 200]), pixel);
  await expectText(page.getByRole("timer", { name: "Time taken" }), /filtered in [\d.]+ ms/);

  await page.getByRole("spinbutton", { name: "Stride width" }).fill("2");
  await expectText(size(page, "Output"), /^300 × 400$/);
  await expectText(page.getByRole("textbox", { name: "Code" }), /stride=\(1, 2\)/);
  assert.deepEqual(await colour(page, "The photograph, filtered", [150, 200]), pixel);

  await page.getByLabel("Weight [1, 1]").fill("3");
  const told = page.getByRole("status", { name: "Window under the loupe" });
  const input = page.getByRole("application", { name: /^Input/ });
  await input.hover({ position: { x: 0.2, y: 0.2 } });
  await input.press("Shift+ArrowDown");
  const [red] = await colour(page, "The photograph", [0, 10]);
  await expectText(
    told,
    new RegExp(`^output\\[10, 0\\] reads rows 9 to 11 and columns −1 to 1.* ${3 * red} ÷ 3 gives ${red}\\.`),
  );
});

test("a window may outgrow the layer's own small input", async (t) => {
  const page = await open(t, `${VIEW}&size=80`);
  await page.getByRole("spinbutton", { name: "Dilation width" }).fill("10");
  await expectText(size(page, "Output"), /^62 × 53$/);
});

test("a 12-megapixel photograph keeps its orientation, at any size", async (t) => {
  const page = await open(t, VIEW);
  await choose(page, await sidewaysPhoto(page, 4000, 3000));
  await expectText(size(page, "Output"), /^960 × 1280$/);
  const [top, bottom] = await Promise.all([10, 1270].map((y) => colour(page, "The photograph, filtered", [480, y])));
  assert.ok(top[0] > 240 && bottom[2] > 240, `${top} above ${bottom}`);
  await page.getByLabel("Picture size").selectOption("full");
  await expectText(size(page, "Output"), /^3000 × 4000$/);
});

test("a file that is not a picture, or a refused camera, loses nothing", async (t) => {
  const refuse = () => {
    navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException("", "NotAllowedError"));
  };
  const page = await open(t, VIEW, { prepare: (it) => it.addInitScript(refuse) });
  await choose(page, await sidewaysPhoto(page, 40, 30));
  await expectText(size(page, "Output"), /^30 × 40$/);
  await choose(page, Buffer.from("shopping list"));
  await expectText(page.getByRole("alert"), /not a picture/);
  await page.getByRole("button", { name: "Camera" }).click();
  await expectText(page.getByRole("alert"), /camera was refused/);
  await page.getByRole("spinbutton", { name: "Stride height" }).fill("2");
  await expectText(size(page, "Output"), /^30 × 20$/);
});

test("a picture can be dropped or pasted", async (t) => {
  const page = await open(t, VIEW);
  await expectText(size(page, "Input"), /600/);
  for (const [kind, side] of /** @type {const} */ ([
    ["drop", 11],
    ["paste", 12],
  ])) {
    await page.evaluate(async ([type, width]) => {
      const { canvas } = /** @type {OffscreenCanvasRenderingContext2D} */ (
        new OffscreenCanvas(width, 9).getContext("2d")
      );
      const data = new DataTransfer();
      data.items.add(new File([await canvas.convertToBlob()], "picture.png"));
      dispatchEvent(
        type === "drop"
          ? new DragEvent(type, { dataTransfer: data })
          : new ClipboardEvent(type, { clipboardData: data }),
      );
    }, /** @type {const} */ ([kind, side]));
    await expectText(size(page, "Input"), new RegExp(`^${side} × 9$`));
  }
});

test("the camera runs until the view is left", async (t) => {
  const pretend = () => {
    const context = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
    setInterval(
      () => Object.assign(context, { fillStyle: document.body.dataset.scene ?? "red" }).fillRect(0, 0, 300, 150),
      30,
    );
    const stream = context.canvas.captureStream();
    navigator.mediaDevices.getUserMedia = async () => stream;
    Object.assign(window, { stream });
  };
  const page = await open(t, VIEW, { prepare: (it) => it.addInitScript(pretend) });
  await page.getByRole("button", { name: "Camera" }).click();
  await expectText(size(page, "Output"), /^300 × 150$/);
  await page.evaluate(() => (document.body.dataset.scene = "blue"));
  await eventually(async () => assert.ok((await colour(page, "The photograph, filtered", [9, 9]))[2] > 240));
  await page.getByRole("link", { name: "Memory" }).click();
  await page.waitForFunction("!stream.active");
});

test("it saves a PNG, and a GIF that sweeps a setting", async (t) => {
  const page = await open(t, `${VIEW}&size=160`);
  await expectText(size(page, "Output"), /^160 × 107$/);
  const saved = async (/** @type {string} */ name) =>
    decodeInPage(page, (await download(page, () => page.getByRole("button", { name, exact: true }).click())).bytes);
  const png = await saved("Save PNG");
  assert.deepEqual([png.width, png.height], [160, 107]);
  assert.deepEqual([...png.frames[0].subarray(0, 3)], await colour(page, "The photograph, filtered", [0, 0]));
  assert.equal((await saved("Save GIF")).frames.length, 8);
});

test("bad code leaves no old result, and too large a job is refused", async (t) => {
  const page = await open(t, VIEW);
  await expectText(size(page, "Output"), /600/);
  await page.getByRole("textbox", { name: "Code" }).fill("nn.Conv2d(1, 1,");
  await page.getByRole("img", { name: "The photograph, filtered" }).waitFor({ state: "hidden" });
  await page.getByRole("textbox", { name: "Code" }).fill("nn.ConvTranspose2d(1, 1, 3, stride=40)");
  await expectText(page.getByRole("alert"), /23963 × 15963, past the limit/);
});

test("the Window view's photograph is fetched when the layer first changes, and follows it", async (t) => {
  /** @type {string[]} */
  const asked = [];
  const page = await open(t, link(LAYER), {
    prepare: (it) => it.on("request", (request) => asked.push(request.url())),
  });
  await page.waitForLoadState("networkidle");
  assert.deepEqual(
    asked.filter((url) => /worker|coffee/.test(url)),
    [],
  );
  const filtered = page.getByRole("img", { name: "The photograph, filtered" });
  for (const stride of [2, 3]) {
    await page.getByRole("spinbutton", { name: "Stride width" }).fill(String(stride));
    await eventually(async () => assert.equal(await filtered.getAttribute("width"), String(120 / stride)));
  }
});

test("it is accessible, and fits a phone", async (t) => {
  for (const options of /** @type {const} */ ([{}, { colorScheme: "dark", viewport: { width: 390, height: 844 } }])) {
    const page = await open(t, VIEW, options);
    await expectText(size(page, "Output"), /600/);
    await expectAccessible(page);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  }
});
