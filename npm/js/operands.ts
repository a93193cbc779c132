// Shapes and tensors, checked and put in the form that `npm/src/operands.rs` reads.
import type { Shape } from "./answers.js";
import * as check from "./check.js";
import type { Tensor } from "./tensor.js";

/** Each shape as its rank and then its extents, with -1 for an unknown one. */
export function packShapes(shapes: Shape[] | undefined, name: string): Float64Array {
  const packed: number[] = [];
  for (const [index, shape] of check.array(shapes === undefined ? [] : shapes, name).entries()) {
    if (!Array.isArray(shape)) check.mismatch(shape, `${name}[${index}]`, `an array, as in [[1, 3, 8, 8]]`);
    packed.push(shape.length);
    for (const [axis, extent] of shape.entries()) {
      if (extent !== null && !(Number.isSafeInteger(extent) && extent >= 0)) {
        check.mismatch(extent, `${name}[${index}][${axis}]`, "a whole number from 0 to 2^53 - 1, or null");
      }
      packed.push(extent ?? -1);
    }
  }
  return new Float64Array(packed);
}

/** Each tensor with its element type's code, and a default for its offset. */
export function packOperands(operands: Tensor[], name: string): object[] {
  return Array.from(check.array(operands, name), (operand, index) => {
    const element = check.tensor(operand, `${name}[${index}]`);
    const { data, shape, strides, offset = 0 } = operand;
    return { element, data, shape, strides, offset };
  });
}
