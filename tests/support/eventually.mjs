import { setTimeout as sleep } from "node:timers/promises";

/** How long a test waits for anything. It is far above the usual, for busy machines. */
export const TIMEOUT_MS = 30_000;

/** Repeats `check` until it stops throwing. @template T @param {() => T | Promise<T>} check @returns {Promise<T>} */
export async function eventually(check) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(25);
    }
  }
}
