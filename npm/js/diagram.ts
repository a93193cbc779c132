// Pictures of a layer's sliding window.
import type { Shape } from "./answers.js";
import * as check from "./check.js";
import { packOperands, packShapes } from "./operands.js";
import { type Full, callFull } from "./runtime.js";
import type { Tensor } from "./tensor.js";

/** What to draw, and how. */
export interface DiagramOptions {
  /** Grids side by side (default), planes in perspective, or stacks of channels. */
  view?: "flat" | "tilted" | "channels";
  /** Whether cells show their values. `false` is short for `cells: "plain"`. Default: true. */
  numbers?: boolean;
  /** What cells hold: their values (default), how many windows touch each, or nothing. */
  cells?: "numbers" | "coverage" | "plain";
  /** The values to show, as `run` takes them. Default: small whole numbers. */
  operands?: Tensor[];
  /** Default: `"light"`. */
  theme?: "light" | "dark";
  /** The picture's width in pixels. The height follows. Default: as laid out. */
  width?: number;
  /** The [width, height] in CSS pixels that the picture is laid out for, before it is scaled to `width`. */
  room?: [number, number];
  /** The index of the layer, as `explain` lists them. Default: the first that can be drawn. */
  layer?: number;
  /** For a transposed convolution: each input stamping the kernel (default), or a window over inserted zeros. */
  way?: "stamps" | "zeros";
  /** The output channel to show. Default: 0. */
  outputChannel?: number;
  /** Which of the input channels that its filter reads to show. Default: 0. */
  inputChannel?: number;
  /** Values for the kernel. */
  kernel?:
    | "mixed"
    | "vertical-edges"
    | "horizontal-edges"
    | "sharpen"
    | "outline"
    | "emboss"
    | "blur"
    | "ones"
    | "identity"
    | "counting";
  /** Values for the input. */
  input?: "mixed" | "counting" | "ones" | "edge" | "impulse";
  /** Values typed into cells, as a share link's `edits` has them. */
  edits?: string;
  /** Whether the picture ends with a sentence about the step. */
  caption?: boolean;
}

/** Options for one step. */
export interface StillOptions extends DiagramOptions {
  /** Which position of the window, from 0. Default: 0. */
  step?: number;
}

/** Options for an animation. */
export interface AnimationOptions extends DiagramOptions {
  /** How long each step shows. Default: so that a loop takes about ten seconds at most. */
  delayMs?: number;
  /** Called after each frame. If it throws, it is not called again, and `animate` ends by throwing the same. */
  onProgress?: (done: number, total: number) => void;
}

const WORDS = ["view", "cells", "theme", "way", "kernel", "input", "edits"] as const;
const COUNTS = ["width", "layer", "outputChannel", "inputChannel"] as const;
const SHARED = [...WORDS, ...COUNTS, "numbers", "caption", "room", "operands"];

type Request = Parameters<Full["drawSvg"]>;

/** Checks the types of everything, and gives the options as keys and values in turn. Rust judges the values. */
function request(source: string, shapes: Shape[] | undefined, options: StillOptions & AnimationOptions): Request {
  const { numbers, cells, caption, room, operands, step, delayMs } = options;
  const pairs: unknown[] = [];
  for (const key of WORDS) if (options[key] !== undefined) pairs.push(key, check.text(options[key], key));
  for (const key of COUNTS) if (options[key] !== undefined) pairs.push(key, check.integer(options[key], key));
  if (numbers !== undefined) {
    const implied = check.flag(numbers, "numbers", true) ? "numbers" : "plain";
    if (cells === undefined) pairs.push("cells", implied);
    else if ((cells === "numbers") !== numbers) check.refuse(`numbers: ${numbers} contradicts cells: "${cells}"`);
  }
  if (caption !== undefined) pairs.push("caption", check.flag(caption, "caption", true));
  if (step !== undefined) pairs.push("step", check.integer(step, "step", 0, Number.MAX_SAFE_INTEGER));
  if (delayMs !== undefined) pairs.push("delayMs", check.finite(delayMs, "delayMs"));
  if (delayMs !== undefined && delayMs < 0) check.mismatch(delayMs, "delayMs", "0 or more");
  if (room !== undefined) {
    if (check.array(room, "room").length !== 2)
      check.refuse(`room must be [width, height], not ${room.length} numbers`);
    pairs.push("roomWidth", check.finite(room[0], "room[0]"), "roomHeight", check.finite(room[1], "room[1]"));
  }
  const values = operands === undefined ? undefined : packOperands(operands, "operands");
  return [check.text(source, "source"), packShapes(shapes, "shapes"), pairs.map(String), values];
}

/**
 * The sliding-window diagram as an animated GIF. `source` and `shapes` are as for `explain`, but a source without
 * shapes gets a small input that fits.
 */
export function animate(source: string, shapes?: Shape[], options?: AnimationOptions): Uint8Array {
  const checked = check.options(options, "options", [...SHARED, "delayMs", "onProgress"]);
  const { onProgress } = checked;
  if (onProgress !== undefined && typeof onProgress !== "function")
    check.mismatch(onProgress, "onProgress", "a function");
  const args = request(source, shapes, checked);
  const thrown: unknown[] = [];
  const progress = (done: number, total: number) => {
    try {
      if (thrown.length === 0) onProgress?.(done, total);
    } catch (error) {
      thrown.push(error);
    }
  };
  const gif = callFull((wasm) => wasm.animate(...args, progress));
  if (thrown.length > 0) throw thrown[0];
  return gif;
}

function still(source: string, shapes: Shape[] | undefined, options: StillOptions | undefined): Request {
  return request(source, shapes, check.options(options, "options", [...SHARED, "step"]));
}

/** One step of the diagram as the text of an SVG. The arguments are as for {@link animate}. */
export function drawSvg(source: string, shapes?: Shape[], options?: StillOptions): string {
  const args = still(source, shapes, options);
  return callFull((wasm) => wasm.drawSvg(...args));
}

/** One step of the diagram as the bytes of a PNG. The arguments are as for {@link animate}. */
export function drawPng(source: string, shapes?: Shape[], options?: StillOptions): Uint8Array {
  const args = still(source, shapes, options);
  return callFull((wasm) => wasm.drawPng(...args));
}
