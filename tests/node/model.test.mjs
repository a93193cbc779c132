// The bindings of explain, run, translate and compare. Each framework's own rules are tested in core/model.
import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import init, { StridelabError, compare, explain, limits, parseShapes, run, translate } from "stridelab";
import { refusal } from "../support/refusal.mjs";

await init();

const POOL = "nn.MaxPool2d(2)";
const ramp = (/** @type {number} */ length) => Float32Array.from({ length }, (_, at) => at);
const image = () => ({ data: ramp(16), shape: [1, 1, 4, 4] });

test("explain gives plain data", () => {
  const source = "nn.Conv2d(3, 64, 7, stride=2, padding=3)";
  const { framework, outputShape, layers, operands, parameters } = explain(source, [[1, 3, 224, 224]]);
  assert.deepEqual([framework, outputShape, parameters], ["pytorch", [1, 64, 112, 112], 64 * 3 * 49 + 64]);
  assert.deepEqual(
    operands.map(({ shape }) => shape),
    [[1, 3, 224, 224], [64, 3, 7, 7], [64]],
  );
  assert.deepEqual(layers, [
    {
      op: "Conv2d",
      span: [0, source.length],
      outputShape,
      padding: [
        [3, 3],
        [3, 3],
      ],
      receptiveField: [7, 7],
      jump: [2, 2],
      parameters,
      multiplyAdds: 112 * 112 * 64 * 3 * 49,
    },
  ]);
});

test("unknown extents stay unknown, and known ones may pass 32 bits", () => {
  assert.deepEqual(explain(POOL, [[null, 3, null, 8]]).outputShape, [null, 3, null, 4]);
  assert.deepEqual(explain(POOL, [[2 ** 40, 3, 8, 8]]).outputShape, [2 ** 40, 3, 4, 4]);
});

test("spans count UTF-16 units", () => {
  const preamble = "# é 日本語 😀 \ud800\r\n";
  const source = `${preamble}nn.MaxPool2d(2, strid=2)`;
  const { span = [0, 0] } = refusal(() => explain(source), /stride/);
  assert.match(source.slice(...span), /^strid(=2)?$/);
  assert.deepEqual(explain(preamble + POOL).layers[0].span, [preamble.length, preamble.length + POOL.length]);
});

test("run takes views, and gives results that are the caller's own", () => {
  const flipped = { data: ramp(40).subarray(4), shape: [1, 1, 4, 4], strides: [0, 0, -8, 2], offset: 24 };
  const [first] = run(POOL, [flipped]);
  const [values, indices] = run("nn.MaxPool2d(2, return_indices=True)", [image()]);
  assert.deepEqual(first, { data: Float32Array.of(30, 34, 14, 18), shape: [1, 1, 2, 2] });
  assert.deepEqual([values.data, indices.data], [Float32Array.of(5, 7, 13, 15), Int32Array.of(5, 7, 13, 15)]);
  assert.equal(first.data.buffer.byteLength, 16);
});

test("run keeps each element type, and takes arrays from another realm", () => {
  for (const Kind of [Float32Array, Int32Array, Int8Array, Uint8Array]) {
    const data = runInNewContext(`${Kind.name}.of(1, 2, 3)`);
    assert.deepEqual(run("x[::-1]", [{ data, shape: [3] }]), [{ data: Kind.of(3, 2, 1), shape: [3] }]);
  }
  assert.deepEqual(run("x[::-1]", [{ data: ramp(0), shape: [0, 5] }])[0].shape, [0, 5]);
  assert.deepEqual(run("F.relu(x)", [{ data: Float32Array.of(-1), shape: [] }]), [{ data: ramp(1), shape: [] }]);
});

test("translate gives code that runs to the same numbers", () => {
  const { code, native, notes } = translate(POOL, "stablehlo", [[1, 1, 4, 4]]);
  assert.deepEqual(run(code, [image()]), run(POOL, [image()]));
  assert.match(native, /reduce_window/);
  assert.ok(Array.isArray(notes));
});

test("compare says why two differ, and which side an error is in", () => {
  /** @param {number} size */
  const at = (size) =>
    compare(
      { source: "Conv2D(4, 3, strides=2, padding='same')", shapes: [[1, size, size, 3]] },
      { source: "nn.Conv2d(3, 4, 3, stride=2, padding=1)", shapes: [[1, 3, size, size]] },
    );
  assert.deepEqual(at(7), { same: true, differences: [] });
  assert.equal(at(8).same, false);
  assert.match(at(8).differences[0].message, /pad/i);
  const [good, bad] = [{ source: POOL, shapes: [[1, 1, 4, 4]] }, { source: "\n\nnn.MaxPool2d(k)" }];
  for (const [side, call] of Object.entries({ left: () => compare(bad, good), right: () => compare(good, bad) })) {
    const error = refusal(call, /`k`/);
    assert.deepEqual([error.side, bad.source.slice(...(error.span ?? []))], [side, "k"]);
  }
});

test("parseShapes reads what links and the command line write", () => {
  assert.deepEqual(parseShapes("1x3x?x8, 5"), [[1, 3, null, 8], [5]]);
  refusal(() => parseShapes("1xx3"), /./);
});

test("what is past a limit is refused as such", () => {
  const { sourceBytes, rank, elements } = limits();
  const tooMuch = [
    () => explain(" ".repeat(sourceBytes) + POOL),
    () => explain("é".repeat(sourceBytes * 50)),
    () => explain("F.relu(".repeat(100_000)),
    () => explain("F.relu(x)", [Array(rank + 1).fill(1)]),
    () => run("F.relu(x)", [{ data: ramp(1), shape: [elements + 1], strides: [0] }]),
    () => run("F.relu(x)", [{ data: ramp(1), shape: [65536, 65536], strides: [0, 0] }]),
    () => run("F.pad(x, (0, 1000000, 0, 1000000))", [image()]),
  ];
  for (const call of tooMuch) assert.equal(refusal(call, /\d/).kind, "limit", String(call));
});

test("wrong arguments are refused by name, and the next call works", () => {
  const detached = ramp(16);
  structuredClone(detached, { transfer: [detached.buffer] });
  /** @type {[Function, unknown[], RegExp][]} */
  const cases = [
    [explain, [], /source must be a string, not undefined/],
    [explain, [Buffer.from(POOL)], /source must be a string, not a Uint8Array/],
    [explain, [POOL, "1x1x4x4"], /shapes must be an array, not "1x1x4x4"/],
    [explain, [POOL, null], /shapes must be an array, not null/],
    [explain, [POOL, [1, 1, 4, 4]], /shapes\[0\] must be an array/],
    ...[1.5, NaN, Infinity, -1, "4", 4n, undefined, 2 ** 53].map(
      (extent) =>
        /** @type {[Function, unknown[], RegExp]} */ ([explain, [POOL, [[1, 1, 4, extent]]], /shapes\[0\]\[3\]/]),
    ),
    [run, [POOL], /operands must be an array/],
    [run, [POOL, image()], /operands must be an array, not an Object/],
    [run, [POOL, []], /operand/],
    [run, [POOL, [image(), image()]], /operand/],
    [run, [POOL, [ramp(16)]], /operands\[0\] must be an object, not a Float32Array/],
    [run, [POOL, [{ ...image(), data: [1, 2] }]], /operands\[0\]\.data must be Float32Array/],
    [run, [POOL, [{ ...image(), data: new Float64Array(16) }]], /not a Float64Array/],
    [run, [POOL, [{ ...image(), data: detached }]], /detached/],
    [run, [POOL, [{ ...image(), data: ramp(15) }]], /needs 16 elements, but its data has 15/],
    [run, [POOL, [{ ...image(), offset: 1 }]], /needs 17 elements/],
    [run, [POOL, [{ ...image(), offset: 2 ** 32 }]], /offset must be a whole number/],
    [run, [POOL, [{ ...image(), shape: [1, 1, 4, 2 ** 32 + 4] }]], /shape\[3\]/],
    [run, [POOL, [{ ...image(), strides: [0, 0, -4, 1] }]], /from element -12/],
    [run, [POOL, [{ ...image(), strides: [0, 0, 2 ** 31 - 1, 1] }]], /reaches/],
    [run, [POOL, [{ ...image(), strides: [4, 1] }]], /needs 4 strides, not 2/],
    [run, [POOL, [{ ...image(), stride: [0, 0, 1, 4] }]], /did you mean "strides"/],
    [translate, [POOL], /target must be a string/],
    [translate, [POOL, "torch"], /pytorch, keras/],
    [compare, [POOL, POOL], /left must be an object/],
    [compare, [{ source: POOL }], /right must be an object/],
    [compare, [{ source: POOL, shape: [] }, { source: POOL }], /did you mean "shapes"/],
  ];
  for (const [call, args, message] of cases) {
    const error = refusal(() => call(...args), message);
    assert.ok(error instanceof StridelabError && error.kind === "invalid", error.message);
    assert.deepEqual(run(POOL, [image()])[0].shape, [1, 1, 2, 2]);
  }
});

test("a NaN comes through the activations that compare it", () => {
  const data = Float32Array.from({ length: 64 }, (_, at) => (at % 5 === 0 ? NaN : at - 30));
  for (const source of ["F.relu(x)", "F.relu6(x)", "F.hardswish(x)", "F.leaky_relu(x)", "torch.maximum(x, x * 0)"]) {
    const [result] = run(source, [{ data, shape: [64] }]);
    assert.deepEqual(Array.from(result.data, Number.isNaN), Array.from(data, Number.isNaN), source);
  }
});
