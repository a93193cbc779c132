// Checks on what callers pass. They settle JavaScript's side alone: types, whole numbers and option names, so that
// nothing is coerced or wrapped on its way into wasm. What the numbers mean is for the Rust side to judge.
//
// Each takes the value and its name for the message, and allocates nothing unless it refuses.
import { StridelabError } from "./error.js";
import type { Tensor } from "./tensor.js";

/** The largest number that crosses into wasm as an `i32`. */
export const INT32_MAX = 2 ** 31 - 1;

/** The typed arrays that stridelab takes, by name. */
export interface Arrays {
  Float32Array: Float32Array;
  Int32Array: Int32Array;
  Int8Array: Int8Array;
  Uint8Array: Uint8Array;
  Uint8ClampedArray: Uint8ClampedArray;
}

/** What a tensor's data may be. An index into this is the element type's code on the Rust side. */
export const TENSOR_ARRAYS = ["Float32Array", "Int32Array", "Int8Array", "Uint8Array"] as const;

/** What pixels may be. */
export const BYTE_ARRAYS = ["Uint8Array", "Uint8ClampedArray"] as const;

/** Throws an error of kind `invalid`. */
export function refuse(message: string): never {
  throw new StridelabError("invalid", message);
}

/** Refuses `value`, saying what was wanted in its place. */
export function mismatch(value: unknown, name: string, wanted: string): never {
  return refuse(`${name} must be ${wanted}, not ${describe(value)}`);
}

function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}...` : value);
  if (typeof value === "bigint") return `${value}n`;
  if (Object(value) !== value) return String(value);
  const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return `${/^[AEIO]/.test(tag) ? "an" : "a"} ${tag}`;
}

/** The one of `known` that `key` looks like a slip for. */
function resembling(key: string, known: readonly string[]): string | undefined {
  const letters = (word: string) => [...new Set(word.toLowerCase().replace(/[_-]|s$/g, ""))].toSorted().join("");
  return known.find((word) => letters(word) === letters(key));
}

/** An object that is neither an array nor a typed array. */
export function object<T>(value: T, name: string): T & object {
  const fits = typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
  return fits ? value : mismatch(value, name, "an object");
}

const NO_OPTIONS = Object.freeze({});

/** An object with no keys but `known`. `undefined` stands for an empty one. */
export function options<T extends object>(value: T | undefined, name: string, known: readonly string[]): Partial<T> {
  if (value === undefined) return NO_OPTIONS;
  if (Symbol.toStringTag in object(value, name)) mismatch(value, name, "a plain object");
  for (const key in value) {
    if (known.includes(key)) continue;
    const meant = resembling(key, known);
    refuse(`${describe(key)} is unknown in ${name}; ${meant ? `did you mean "${meant}"?` : `use ${known.join(", ")}`}`);
  }
  return value;
}

/** An object that may carry other keys, as an `ImageData` does, but no misspelling of those that are `known`. */
export function fields<T extends object>(value: T, name: string, known: readonly string[]): T {
  for (const key in object(value, name)) {
    const meant = !known.includes(key) && resembling(key, known);
    if (meant && !(meant in value)) refuse(`${describe(key)} is unknown in ${name}; did you mean "${meant}"?`);
  }
  return value;
}

function isWithin(value: unknown, least: number, most: number): value is number {
  return Number.isInteger(value) && (value as number) >= least && (value as number) <= most;
}

/** A whole number from `least` to `most`. */
export function integer(value: unknown, name: string, least = 0, most = INT32_MAX): number {
  return isWithin(value, least, most) ? value : mismatch(value, name, `a whole number from ${least} to ${most}`);
}

/** A finite number, fractions included. */
export function finite(value: unknown, name: string): number {
  return Number.isFinite(value) ? (value as number) : mismatch(value, name, "a finite number");
}

/** An array of anything. */
export function array<T>(value: readonly T[], name: string): readonly T[] {
  return Array.isArray(value) ? value : mismatch(value, name, "an array");
}

/** An array of whole numbers from `least` to `most`. */
export function integers(value: unknown, name: string, least = 0, most = INT32_MAX): readonly number[] {
  const numbers = array(value as number[], name);
  for (let at = 0; at < numbers.length; at++) {
    if (!isWithin(numbers[at], least, most)) integer(numbers[at], `${name}[${at}]`, least, most);
  }
  return numbers;
}

/** `true` or `false`; `fallback` for `undefined`. */
export function flag(value: unknown, name: string, fallback: boolean): boolean {
  if (value === undefined) return fallback;
  return typeof value === "boolean" ? value : mismatch(value, name, "true or false");
}

/** A string. */
export function text(value: unknown, name: string): string {
  return typeof value === "string" ? value : mismatch(value, name, "a string");
}

/** One of `choices`, as its index. */
export function choice(value: unknown, name: string, choices: readonly string[]): number {
  const index = choices.indexOf(value as string);
  return index >= 0 ? index : mismatch(value, name, `one of ${choices.map(describe).join(", ")}`);
}

/** The name of a typed array's class. Unlike `instanceof`, it knows arrays from other frames and test sandboxes. */
export function arrayName(value: unknown): string | undefined {
  return ArrayBuffer.isView(value) ? (value as Uint8Array)[Symbol.toStringTag] : undefined;
}

/** A typed array of one of `kinds`, whose buffer is not detached. */
export function typedArray<K extends keyof Arrays>(value: unknown, name: string, kinds: readonly K[]): Arrays[K] {
  if (!kinds.includes(arrayName(value) as K)) mismatch(value, name, kinds.join(" or "));
  const data = value as Arrays[K];
  if (data.length === 0) {
    try {
      data.at(0); // Node 20 has no `ArrayBuffer.detached`, but this throws for one that is.
    } catch {
      refuse(`${name} is detached: its buffer was transferred or shrunk`);
    }
  }
  return data;
}

const TENSOR_FIELDS = ["data", "shape", "strides", "offset"];

/**
 * A tensor whose parts have the right types, with every number inside an `i32`. Gives the code of its element type,
 * an index into {@link TENSOR_ARRAYS}. Whether the view stays inside its data is for `Layout` to say.
 */
export function tensor(value: Tensor, name: string): number {
  const { data, shape, strides, offset } = fields(value, name, TENSOR_FIELDS);
  try {
    typedArray(data, "data", TENSOR_ARRAYS);
    integers(shape, "shape");
    if (strides !== undefined) integers(strides, "strides", -INT32_MAX);
    if (offset !== undefined) integer(offset, "offset");
  } catch (error) {
    refuse(`${name}.${(error as Error).message}`);
  }
  return TENSOR_ARRAYS.indexOf(arrayName(data) as "Float32Array");
}
