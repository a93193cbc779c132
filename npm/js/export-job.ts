// The worker's job for the Export dialog.
import { type AnimationOptions, type StillOptions, type Shape, animate, drawPng, drawSvg } from "./index.js";
import type { Job } from "./worker.js";

/** A diagram as the bytes of a file. */
export function exportDiagram(
  this: Job,
  format: "gif" | "png" | "svg",
  source: string,
  shapes: Shape[],
  options: AnimationOptions & StillOptions,
): Uint8Array {
  if (format === "svg") return new TextEncoder().encode(drawSvg(source, shapes, options));
  if (format === "png") return drawPng(source, shapes, options);
  return animate(source, shapes, { ...options, onProgress: (done, total) => this.progress(done / total) });
}
