import assert from "node:assert/strict";
import { StridelabError } from "stridelab";

/**
 * The error that `call` throws, which must be a refusal whose message matches, and no bug.
 * @param {() => unknown} call
 * @param {RegExp} message
 */
export function refusal(call, message) {
  try {
    call();
  } catch (error) {
    if (!(error instanceof StridelabError) || error.kind === "internal") throw error;
    assert.match(error.message, message);
    return error;
  }
  return assert.fail(`nothing like ${message} was thrown by ${call}`);
}

/** Lets a test pass what the types forbid. @type {(value: unknown) => any} */
export const wrong = (value) => value;

/** `data`, with its buffer transferred away. @template {ArrayBufferView<ArrayBuffer>} T @param {T} data */
export function detached(data) {
  structuredClone(data.buffer, { transfer: [data.buffer] });
  return data;
}
