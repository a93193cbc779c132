// Convolution and pooling, over 1, 2 or 3 spatial axes.
//
// A result is the caller's own: no later call changes it. Given `into`, of the result's type and length, the result is
// written there.
import type { Convolution, Pooling } from "../generated/kernels/bindings.js";
import { flag, options as known, refuse } from "./check.js";
import { CONV_KEYS, type ConvOptions, POOL_KEYS, type PoolOptions, type Settings, settings } from "./kernel-options.js";
import { Operand, type Placing } from "./operand.js";
import { Handle, type Kernels, call } from "./runtime.js";
import type { Tensor } from "./tensor.js";

const TRANSPOSED_KEYS = [...CONV_KEYS, "outputPadding"];
const CLASS_KEYS = [...TRANSPOSED_KEYS, "transpose"];
const AVERAGE_KEYS = [...POOL_KEYS, "countPadding"];

/** Checks a filter and its options, and gives what makes their wasm side. */
function convolution(filter: Operand, given: Settings, reused: boolean): (wasm: Kernels) => Convolution {
  const checked = settings(given);
  if (given.outputPadding !== undefined && !given.transpose) refuse("outputPadding needs `transpose: true`");
  const bias = given.bias === undefined ? undefined : new Operand(given.bias, "bias").match("bias", filter.code);
  return (wasm) => new wasm.Convolution(filter, bias, checked, reused);
}

/** Integer convolutions sum in, and return, int32. */
const sumCode = (input: Operand) => Math.min(input.code, 1);

function convolve(input: Tensor, filter: Tensor, given: Settings, into: Tensor["data"] | undefined): Tensor {
  const [operand, weights] = [new Operand(input, "input"), new Operand(filter, "filter")];
  operand.match("input", weights.code);
  const handle = new Handle("Conv", convolution(weights, given, false));
  try {
    return handle.use((object) => {
      const result = operand.result([...object.prepare(operand)], sumCode(operand), into);
      object.run(operand);
      return result;
    });
  } finally {
    handle.dispose();
  }
}

/** Slides `filter` over `input`, without flipping it. Integers are summed in, and returned as, int32. */
export function conv(input: Tensor, filter: Tensor, options?: ConvOptions, into?: Tensor["data"]): Tensor {
  return convolve(input, filter, known(options, "options", CONV_KEYS), into);
}

/** Stamps `filter` once for each input, `strides` apart. `padding` crops the result; `outputPadding` extends its end. */
export function convTranspose(
  input: Tensor,
  filter: Tensor,
  options?: ConvOptions & { outputPadding?: number[] },
  into?: Tensor["data"],
): Tensor {
  return convolve(input, filter, { ...known(options, "options", TRANSPOSED_KEYS), transpose: true }, into);
}

/** The latest pooling's windows, which the next call uses again if its options and its input's layout are the same. */
let latest: { wasm: Kernels; key: string; placing: Placing; windows: Pooling; shape: number[] } | undefined;

function pool(input: Tensor, given: Settings, kind: number, into: Tensor["data"] | undefined): Tensor {
  const [operand, checked] = [new Operand(input, "input"), settings(given)];
  const key = JSON.stringify(Object.values(checked));
  return call((wasm) => {
    if (latest?.wasm !== wasm || latest.key !== key || !operand.liesAs(latest.placing)) {
      const windows = new wasm.Pooling(operand, checked);
      if (latest?.wasm === wasm) latest.windows.free();
      latest = { wasm, key, placing: operand.placing(), windows, shape: [...windows.shape()] };
    }
    const result = operand.result(latest.shape.slice(), operand.code, into);
    latest.windows.run(operand, kind);
    return result;
  });
}

/** The greatest input in each window. A NaN in a window gives NaN. */
export function maxPool(input: Tensor, options?: PoolOptions, into?: Tensor["data"]): Tensor {
  return pool(input, known(options, "options", POOL_KEYS), 0, into);
}

/** The mean of each window, which counts padding only with `countPadding`. Integers round to the nearest. */
export function averagePool(
  input: Tensor,
  options?: PoolOptions & { countPadding?: boolean },
  into?: Tensor["data"],
): Tensor {
  const given = known(options, "options", AVERAGE_KEYS);
  return pool(input, given, flag(given.countPadding, "countPadding", false) ? 2 : 1, into);
}

/** Packs the filter once, for many inputs of any size. */
export class Conv {
  #handle: Handle<Convolution>;
  #code: number;
  /** What the wasm side has planned for, and the shape of its result. */
  #planned: { placing: Placing; shape: number[] } | undefined;

  /** Copies `filter` and the bias, so later changes to them have no effect. */
  constructor(filter: Tensor, options?: ConvOptions & { transpose?: boolean; outputPadding?: number[] }) {
    const weights = new Operand(filter, "filter");
    this.#handle = new Handle("Conv", convolution(weights, known(options, "options", CLASS_KEYS), true));
    this.#code = weights.code;
  }

  /** As {@link conv}, or as {@link convTranspose} if the options said `transpose`. */
  run(input: Tensor, into?: Tensor["data"]): Tensor {
    const operand = new Operand(input, "input").match("input", this.#code);
    return this.#handle.use((object) => {
      if (!this.#planned || !operand.liesAs(this.#planned.placing)) {
        this.#planned = { shape: [...object.prepare(operand)], placing: operand.placing() };
      }
      const result = operand.result(this.#planned.shape.slice(), sumCode(operand), into);
      object.run(operand);
      return result;
    });
  }

  /** Frees the packed filter. Doing so again is harmless. */
  dispose(): void {
    this.#handle.dispose();
  }
}
