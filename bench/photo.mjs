// Times the Image view in Chromium: how fast a 3x3 filter follows a control, and how long a large photograph holds the
// page up.
import { join } from "node:path";
import { launchChromium } from "../scripts/lib/browsers.mjs";
import { serve } from "../scripts/lib/serve.mjs";
import { ROOT } from "../scripts/lib/shell.mjs";

const server = await serve({ "/": join(ROOT, "dist") });
const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
await page.goto(`${server.origin}/#tab=image&source=nn.Conv2d(1,1,3,padding=1)&shapes=1x1x6x6`);

/** @param {string} size */
const shown = (size) => page.getByRole("status", { name: "Output size" }).getByText(size).waitFor();

/** The photograph on screen, stretched to a JPEG of this size. @param {number} width @param {number} height */
function stretched(width, height) {
  return page.evaluateHandle(
    async (size) => {
      const canvas = new OffscreenCanvas(size.width, size.height);
      const photo = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
      canvas.getContext("2d")?.drawImage(photo, 0, 0, size.width, size.height);
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([await canvas.convertToBlob({ type: "image/jpeg" })], "photo.jpg"));
      return dataTransfer;
    },
    { width, height },
  );
}

/** The longest wait for an animation frame while `action` runs. @param {() => Promise<unknown>} action */
async function longestPause(action) {
  const watch = await page.evaluateHandle(() => {
    const seen = { last: performance.now(), longest: 0 };
    const tick = () => {
      [seen.longest, seen.last] = [Math.max(seen.longest, performance.now() - seen.last), performance.now()];
      requestAnimationFrame(tick);
    };
    tick();
    return seen;
  });
  await action();
  await page.waitForTimeout(300);
  return Math.round(await watch.evaluate((seen) => seen.longest));
}

await shown("600 × 400");
await page.dispatchEvent("body", "drop", { dataTransfer: await stretched(1280, 720) });
await shown("1280 × 720");
const rate = await page.getByLabel("Weight [1, 1]").evaluate(async (/** @type {HTMLInputElement} */ box) => {
  const context = /** @type {CanvasRenderingContext2D} */ (document.querySelectorAll("canvas")[1].getContext("2d"));
  const put = context.putImageData.bind(context);
  let [frames, weight] = [0, 1];
  context.putImageData = (/** @type {ImageData} */ image) => put(image, 0, 0) ?? frames++;
  const start = performance.now();
  while (performance.now() - start < 3000) {
    box.value = String((weight += 0.25));
    box.dispatchEvent(new InputEvent("input", { bubbles: true }));
    await new Promise(requestAnimationFrame);
  }
  return frames / 3;
});
const time = await page.getByRole("timer", { name: "Time taken" }).textContent();
console.log(`3x3 on 1280x720, a weight changing at every frame: ${rate.toFixed(0)} frames a second, ${time}`);

const dataTransfer = await stretched(4000, 3000);
const opening = await longestPause(() =>
  page.dispatchEvent("body", "drop", { dataTransfer }).then(() => shown("1280 × 960")),
);
const full = await longestPause(() =>
  page
    .getByLabel("Picture size")
    .selectOption("full")
    .then(() => shown("4000 × 3000")),
);
console.log(`12 megapixels, the page's longest pause: ${opening} ms to open, ${full} ms at full size`);
await browser.close();
server.close();
