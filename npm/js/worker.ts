// The playground's worker. It runs the package's functions, and the page's jobs, one call at a time.
// The other end is app/src/worker.rs.
import { exportDiagram } from "./export-job.js";
import * as stridelab from "./index.js";
import * as photo from "./photo.js";

/** What a job has as `this`. */
export interface Job {
  /** Tells the page how far the job has got, from 0 to 1. */
  progress(fraction: number): void;
}

/** What can be called. A job that takes several steps is a function in a module that is spread in here. */
const callable: Record<string, unknown> = { ...stridelab, ...photo, exportDiagram };

const job: Job = { progress: (progress) => postMessage({ progress }) };

/** The buffers and bitmaps in a result, which move to the page without a copy. */
function transferable(value: unknown): Transferable[] {
  if (ArrayBuffer.isView(value)) return [value.buffer];
  if (value instanceof ImageBitmap) return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(transferable) : [];
}

async function answer({ name, args }: { name: string; args: unknown[] }): Promise<void> {
  try {
    await stridelab.default();
    const result: unknown = await (callable[name] as (...args: unknown[]) => unknown).apply(job, args);
    postMessage({ result }, { transfer: [...new Set(transferable(result))] });
  } catch (error) {
    postMessage({ error: error instanceof Error ? error.message : String(error) });
  }
}

let queue = Promise.resolve();
addEventListener("message", ({ data }) => {
  queue = queue.then(() => answer(data));
});
