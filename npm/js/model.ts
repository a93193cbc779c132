// Framework code in, answers out.
import type { Explanation, Shape } from "./answers.js";
import * as check from "./check.js";
import { packOperands, packShapes } from "./operands.js";
import { callFull } from "./runtime.js";
import type { Tensor } from "./tensor.js";

/**
 * Each layer's shape, padding, parameters, multiply-adds and receptive field. It is arithmetic only, so its cost does
 * not depend on the extents.
 *
 * @param source A call, a layer, an op, a model or a few statements, as the framework's users write them. The framework
 * is recognised from the text, and nothing in it is executed.
 * @param shapes Of the operands, in the order that {@link run} takes them. Those that the source states or implies may
 * be left out.
 * @example explain("nn.Conv2d(3, 64, 7, stride=2, padding=3)", [[1, 3, 224, 224]]).outputShape // [1, 64, 112, 112]
 */
export function explain(source: string, shapes?: Shape[]): Explanation {
  check.text(source, "source");
  const packed = packShapes(shapes, "shapes");
  return JSON.parse(callFull((wasm) => wasm.explain(source, packed)));
}

/**
 * The results that the framework itself gives in inference mode, in its order (values, then indices).
 *
 * @param source As for {@link explain}.
 * @param operands The tensors that the source uses and does not define, in the order in which they first appear (input,
 * weights, bias for a layer, layer by layer), each in the framework's own layout. Batch norm's are scale, bias, mean,
 * variance. A random tensor such as `torch.randn(1, 3, 8, 8)` is an operand too. {@link explain} lists them.
 */
export function run(source: string, operands: Tensor[]): Tensor[] {
  check.text(source, "source");
  const packed = packOperands(operands, "operands");
  const results = callFull((wasm) => wasm.run(source, packed)) as [Tensor["data"], Uint32Array][];
  return results.map(([data, shape]) => ({ data, shape: [...shape] }));
}

/**
 * Reads shapes as the command line, the element and share links write them.
 *
 * @example parseShapes("1x3x?x?,8") // [[1, 3, null, null], [8]]
 */
export function parseShapes(text: string): Shape[] {
  check.text(text, "text");
  return JSON.parse(callFull((wasm) => wasm.parseShapes(text)));
}

/** How much stridelab takes on. Past any of these, the answer is a quick error of kind `limit`. */
export interface Limits {
  /** Bytes of source text, as UTF-8. */
  sourceBytes: number;
  /** Brackets, blocks and calls inside one another. */
  nesting: number;
  /** Layers in a model, once its blocks are expanded. */
  layers: number;
  /** Axes of a tensor. */
  rank: number;
  /** Elements of a tensor that holds data. */
  elements: number;
}

/** The main limits. */
export function limits(): Limits {
  return JSON.parse(callFull((wasm) => wasm.limits()));
}
