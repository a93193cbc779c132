// Gets a wasm file and compiles it, in a page, a worker or Node.
import { mismatch } from "./check.js";
import { StridelabError } from "./error.js";

/** A wasm file: its address (in Node, also its path), its bytes, a response that holds it, or the compiled module. */
export type WasmSource = string | URL | ArrayBuffer | ArrayBufferView | Response | WebAssembly.Module;

/** Whether the host takes a module whose one function runs `instructions`, which must leave one vector. */
function validates(instructions: number[]): boolean {
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const takesAndGivesVector = [1, 6, 1, 0x60, 1, 0x7b, 1, 0x7b, 3, 2, 1, 0];
  const body = [0, ...instructions, 0x0b];
  const module = [...header, ...takesAndGivesVector, 10, body.length + 2, 1, body.length, ...body];
  return typeof WebAssembly === "object" && WebAssembly.validate(new Uint8Array(module));
}

const ARGUMENT = [0x20, 0];
const I8X16_POPCNT = [0xfd, 0x62];
const F32X4_RELAXED_MADD = [0xfd, 0x85, 2];

/** Whether the host has relaxed SIMD. Safari and Node 20 do not. */
export function hasRelaxedSimd(): boolean {
  return validates([...ARGUMENT, ...ARGUMENT, ...ARGUMENT, ...F32X4_RELAXED_MADD]);
}

async function fromResponse(response: Response): Promise<WebAssembly.Module> {
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response.headers.get("Content-Type") === "application/wasm"
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

async function fromAddress(address: string): Promise<WebAssembly.Module> {
  // Asked for at run time, so that bundlers see no import of Node's.
  const files = globalThis.process?.getBuiltinModule?.("node:fs/promises");
  if (!files || /^(https?|data|blob):/.test(address)) return fromResponse(await fetch(address));
  const { fileURLToPath } = process.getBuiltinModule("node:url");
  return WebAssembly.compile(await files.readFile(address.startsWith("file:") ? fileURLToPath(address) : address));
}

function start(source: WasmSource): WebAssembly.Module | Promise<WebAssembly.Module> {
  if (typeof source === "string" || source instanceof URL) return fromAddress(String(source));
  if (source instanceof WebAssembly.Module) return source;
  if (ArrayBuffer.isView(source) || source instanceof ArrayBuffer) return WebAssembly.compile(source as BufferSource);
  if ((source as unknown) instanceof Response) return fromResponse(source);
  return mismatch(source, "wasm", "an address, bytes, a Response or a WebAssembly.Module");
}

/** Compiles `source`. A host with no SIMD, or a file that cannot be had, is a `StridelabError` fit to show to users. */
export async function compile(source: WasmSource | Promise<WasmSource>): Promise<WebAssembly.Module> {
  if (!validates([...ARGUMENT, ...I8X16_POPCNT])) {
    const advice = "use a current Chrome, Edge, Firefox or Safari, with WebAssembly turned on";
    throw new StridelabError("unsupported", `stridelab needs WebAssembly SIMD, which this browser lacks; ${advice}`);
  }
  let from = "";
  try {
    const given = await source;
    if (typeof given === "string" || given instanceof URL) from = ` from ${String(given).slice(0, 200)}`;
    return await start(given);
  } catch (cause) {
    if (cause instanceof StridelabError) throw cause;
    const reason = cause instanceof Error ? cause.message : cause;
    throw new StridelabError("invalid", `stridelab could not load its wasm${from}: ${reason}`, { cause });
  }
}
