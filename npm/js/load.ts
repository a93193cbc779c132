// `init`: chooses a build, and installs it.
import * as check from "./check.js";
import { type WasmSource, compile, hasRelaxedSimd } from "./compile.js";
import { StridelabError } from "./error.js";
import type { InitOptions } from "./options.js";
import { type Build, install, installed } from "./runtime.js";

/** What an entry of the package loads. */
export interface Flavour extends Pick<Build, "glue" | "full"> {
  /** The address of its wasm file. */
  address(relaxed: boolean): URL;
}

/** Loads take turns, so that callers who ask at the same time share one download. */
let queue: Promise<unknown> = Promise.resolve();

/** The full build once it is loaded, since the small one must not take its place. */
let widest: Flavour | undefined;

async function loadNow(asked: Flavour, options: InitOptions | undefined): Promise<void> {
  const { relaxedSimd, wasm } = check.options(options, "the options of init", ["relaxedSimd", "wasm"]);
  const current = installed();
  const relaxed = check.flag(relaxedSimd, "relaxedSimd", current?.relaxed ?? true) && hasRelaxedSimd();
  if (current && (current.full || !asked.full) && current.relaxed === relaxed) return;

  const flavour = widest ?? asked;
  const given = flavour === asked ? wasm : undefined;
  const pick = async (): Promise<WasmSource> => {
    if (given === undefined) return flavour.address(relaxed);
    return typeof given === "function" ? given({ relaxedSimd: relaxed }) : given;
  };
  const module = await compile(pick());
  const names = WebAssembly.Module.exports(module).map(({ name }) => name);
  try {
    if (!names.includes("start") || names.includes("explain") !== flavour.full) throw new Error("its exports differ");
    await install({ module, glue: flavour.glue, full: flavour.full, relaxed });
  } catch (cause) {
    const file = `${flavour.full ? "full" : "kernels"}.wasm`;
    throw new StridelabError("invalid", `the wasm is not this version's ${file}: ${(cause as Error).message}`, {
      cause,
    });
  }
  if (flavour.full) widest = flavour;
}

/** Makes `flavour` ready for calls. After a failure, the next attempt starts afresh. */
export function load(flavour: Flavour, options: InitOptions | undefined): Promise<void> {
  const loaded = queue.then(() => loadNow(flavour, options));
  queue = loaded.catch(() => {});
  return loaded;
}
