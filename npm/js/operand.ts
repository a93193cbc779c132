// A caller's tensor, and the array for its result, as the Rust side reads and writes them.
import { INT32_MAX, TENSOR_ARRAYS, refuse, tensor, typedArray } from "./check.js";
import { StridelabError } from "./error.js";
import type { Tensor } from "./tensor.js";

type Data = Tensor["data"];

const CONSTRUCTORS: { new (length: number): Data; new (values: Data): Data }[] = [
  Float32Array,
  Int32Array,
  Int8Array,
  Uint8Array,
];

function same(a: readonly number[] | undefined, b: readonly number[] | undefined): boolean {
  return a && b ? a.length === b.length && a.every((value, at) => value === b[at]) : a === b;
}

function overlap(a: Data, b: Data): boolean {
  return (
    a.buffer === b.buffer && a.byteOffset < b.byteOffset + b.byteLength && b.byteOffset < a.byteOffset + a.byteLength
  );
}

/** Where a tensor's elements lie. */
export interface Placing {
  shape: readonly number[];
  strides: readonly number[] | undefined;
  offset: number;
  length: number;
}

/** A tensor whose types are checked. */
export class Operand implements Placing {
  /** The element type, as an index into {@link TENSOR_ARRAYS}. */
  code: number;
  shape: readonly number[];
  strides: readonly number[] | undefined;
  offset: number;
  length: number;
  #data: Data;
  #result: Data;

  /** `name` is for messages. */
  constructor(value: Tensor, name: string) {
    this.code = tensor(value, name);
    this.#data = this.#result = value.data;
    this.shape = value.shape;
    this.strides = value.strides;
    this.offset = value.offset ?? 0;
    this.length = Math.min(this.#data.length, INT32_MAX);
  }

  /** Refuses it unless it and the filter, whose type is `code`, both hold floats or both hold integers. */
  match(name: string, code: number): this {
    if ((this.code === 0) === (code === 0)) return this;
    const types = `the ${name} is ${TENSOR_ARRAYS[this.code]} and the filter ${TENSOR_ARRAYS[code]}`;
    return refuse(`${types}; they must both hold floats, or both hold integers`);
  }

  /** Where its elements lie, as a record that keeps no array of the caller's. */
  placing(): Placing {
    return { shape: [...this.shape], strides: this.strides?.slice(), offset: this.offset, length: this.length };
  }

  /** Whether its elements lie as `other` says. */
  liesAs(other: Placing): boolean {
    const { shape, strides, offset, length } = other;
    return this.offset === offset && this.length === length && same(this.shape, shape) && same(this.strides, strides);
  }

  /** Gives it a result of `shape` and type `code`, in `into` or else in a new array. */
  result(shape: number[], code: number, into: Data | undefined): Tensor {
    const length = shape.reduce((product, extent) => product * extent, 1);
    if (into === undefined) {
      try {
        this.#result = new CONSTRUCTORS[code](length);
      } catch (cause) {
        throw new StridelabError("limit", `there is no memory for a result of ${length} elements`, { cause });
      }
    } else {
      this.#result = typedArray(into, "into", [TENSOR_ARRAYS[code]]);
      if (into.length !== length)
        refuse(`into has ${into.length} elements, but the ${shape.join("x")} result has ${length}`);
      // The result is written while the input is still being read.
      if (overlap(into, this.#data)) this.#data = new CONSTRUCTORS[this.code](this.#data);
    }
    return { data: this.#result, shape };
  }

  /** Fills `into` with the elements from `start` on. */
  read(into: Float32Array | Int32Array, start: number): void {
    const data = this.#data;
    into.set(into.length === data.length ? data : data.subarray(start, start + into.length));
  }

  /** Sets the result's elements from `start` on. */
  write(from: Float32Array | Int32Array, start: number): void {
    this.#result.set(from, start);
  }
}
