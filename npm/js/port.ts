// From one framework to another.
import type { Comparison, Framework, Shape, Translation } from "./answers.js";
import * as check from "./check.js";
import { packShapes } from "./operands.js";
import { callFull } from "./runtime.js";

/** Code in `target` that gives the same numbers. `source` and `shapes` are as for `explain`. */
export function translate(source: string, target: Framework, shapes?: Shape[]): Translation {
  check.text(source, "source");
  check.text(target, "target");
  const packed = packShapes(shapes, "shapes");
  return JSON.parse(callFull((wasm) => wasm.translate(source, target, packed)));
}

/** One side of a comparison. Its parts are as for `explain`. */
export interface Side {
  source: string;
  shapes?: Shape[];
}

function side(value: Side, name: string): [string, Float64Array] {
  const { source, shapes } = check.options(check.object(value, name), name, ["source", "shapes"]);
  return [check.text(source, `${name}.source`), packShapes(shapes, `${name}.shapes`)];
}

/**
 * Whether the two give the same numbers for the same data, each in its own layout; if not, why. An error in either
 * source has a `side`, which says which one its `span` points into.
 */
export function compare(left: Side, right: Side): Comparison {
  const sides = [...side(left, "left"), ...side(right, "right")] as const;
  return JSON.parse(callFull((wasm) => wasm.compare(...sides)));
}
