// The running wasm instance, and the one way into it. Both entries share it: the full build has all that the small one
// has, and takes its place once it is loaded.
import type * as FullGlue from "../generated/full/bindings.js";
import type * as KernelsGlue from "../generated/kernels/bindings.js";
import { refuse } from "./check.js";
import { type ErrorKind, StridelabError } from "./error.js";

/** @internal What the small build exports. Any call may grow `memory` and so detach views of it: never hand one out. */
export type Kernels = typeof KernelsGlue & { memory: WebAssembly.Memory };

/** @internal What the full build exports. */
export type Full = typeof FullGlue & Kernels;

/** @internal A compiled build. */
export interface Build {
  module: WebAssembly.Module;
  /** Makes a fresh copy of wasm-bindgen's glue, which can serve one instance. */
  glue: (host: object) => typeof KernelsGlue;
  full: boolean;
  relaxed: boolean;
}

let build: Build | undefined;
let instance: Kernels | undefined;
let panic: string | undefined;

/** What the Rust side imports. */
const host = {
  refusal: (kind: ErrorKind, message: string, start?: number, end?: number) =>
    new StridelabError(kind, message, start === undefined || end === undefined ? undefined : { span: [start, end] }),
  panicked: (message: string) => (panic = message),
};

function instantiate({ module, glue }: Build): Kernels {
  const bindings = glue(host);
  return { ...bindings, memory: bindings.initSync({ module }).memory };
}

/** @internal Makes `next` the build that calls go to. Objects made before keep the instance that they live in. */
export async function install(next: Build): Promise<void> {
  // Unlike `initSync`, this does not hold up the page, and browsers allow it at any size.
  const bindings = next.glue(host);
  const { memory } = await bindings.default({ module_or_path: next.module });
  instance = { ...bindings, memory };
  build = next;
}

/** @internal The build that calls go to. */
export function installed(): Build | undefined {
  return build;
}

/** The size of the wasm memory in bytes, or 0 before `init`. It grows to fit the largest job, and is then reused. */
export function memoryBytes(): number {
  return instance?.memory.buffer.byteLength ?? 0;
}

/**
 * Turns whatever a call into wasm threw into a refusal. A trap runs no destructors and leaves the stack where it was,
 * so later calls get a new instance.
 */
function failure(error: unknown): StridelabError {
  if (error instanceof StridelabError) return error;
  const message = panic ?? String(error);
  instance = panic = undefined;
  return error instanceof RangeError && /alloc|memory/i.test(message)
    ? new StridelabError("limit", "there is no memory for the result", { cause: error })
    : new StridelabError("internal", `this is a bug in stridelab: ${message}`, { cause: error });
}

/** @internal Runs `job` on the instance. Whatever goes wrong in it comes out as a `StridelabError`. */
export function call<T>(job: (wasm: Kernels) => T): T {
  if (!build) refuse("stridelab is not loaded yet; call `await init()` first");
  try {
    return job((instance ??= instantiate(build)));
  } catch (error) {
    throw failure(error);
  }
}

/** @internal As {@link call}, for what only the full build has. */
export function callFull<T>(job: (wasm: Full) => T): T {
  if (build?.full === false) refuse('only the kernels are loaded; call `await init()` from "stridelab" first');
  return call(job as (wasm: Kernels) => T);
}

/** @internal Owns an object in wasm memory. One that is never disposed is freed when it is garbage-collected. */
export class Handle<T extends { free(): void }> {
  #name: string;
  #fate = "";
  #held: { object: T; wasm: Kernels } | undefined;

  /** `name` is the class's, for messages. */
  constructor(name: string, make: (wasm: Kernels) => T) {
    this.#name = name;
    this.#held = call((wasm) => ({ object: make(wasm), wasm }));
  }

  /** As {@link call}, with the object and the instance that it lives in. */
  use<R>(job: (object: T, wasm: Kernels) => R): R {
    const held = this.#held ?? refuse(`this ${this.#name} has ${this.#fate}; make a new one`);
    try {
      return job(held.object, held.wasm);
    } catch (error) {
      // An object that trapped is half changed, and still counts as borrowed.
      if (!(error instanceof StridelabError)) [this.#held, this.#fate] = [undefined, "failed"];
      throw failure(error);
    }
  }

  /** Frees the object. Doing so again is harmless. Later calls are refused, since it has `fate`. */
  dispose(fate = "been disposed"): void {
    if (this.#held) this.use((object) => object.free());
    [this.#held, this.#fate] = [undefined, fate];
  }
}
