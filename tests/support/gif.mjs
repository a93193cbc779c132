// Animations for tests, and Chromium's own reading of a GIF.

/**
 * An RGBA image.
 * @param {number} width
 * @param {number} height
 * @param {(x: number, y: number) => number[]} pixel
 */
export function picture(width, height, pixel) {
  const data = new Uint8Array(4 * width * height);
  for (let at = 0; at < width * height; at++) data.set(pixel(at % width, Math.floor(at / width)), 4 * at);
  return data;
}

/**
 * The screen after each frame of a GIF or PNG, as Chromium decodes it, and how long each lasts.
 * @param {import("playwright-core").Page} page
 * @param {Uint8Array} bytes
 */
export async function decodeInPage(page, bytes) {
  const [type, text] = [bytes[0] === 0x47 ? "image/gif" : "image/png", Buffer.from(bytes).toString("base64")];
  const { frames, ...rest } = await page.evaluate(
    async (file) => {
      const data = Uint8Array.from(atob(file.text), (letter) => letter.charCodeAt(0));
      const decoder = new ImageDecoder({ type: file.type, data });
      await decoder.tracks.ready;
      const { frameCount, repetitionCount } = /** @type {ImageTrack} */ (decoder.tracks.selectedTrack);
      const read = { width: 0, height: 0, plays: repetitionCount + 1, delaysMs: /** @type {number[]} */ ([]) };
      const screens = [];
      for (let frameIndex = 0; frameIndex < frameCount; frameIndex++) {
        const { image } = await decoder.decode({ frameIndex });
        [read.width, read.height] = [image.displayWidth, image.displayHeight];
        const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
          new OffscreenCanvas(read.width, read.height).getContext("2d")
        );
        context.drawImage(image, 0, 0);
        screens.push(new Uint8Array(context.getImageData(0, 0, read.width, read.height).data.buffer));
        read.delaysMs.push((image.duration ?? 0) / 1000);
        image.close();
      }
      return { ...read, frames: screens };
    },
    { type, text },
  );
  return { ...rest, frames: frames.map((frame) => Buffer.from(frame)) };
}
