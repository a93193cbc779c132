/** What {@link use} gives on any host. */
export const ANSWER = "5,7,13,15 | 72 | 2.5,4.5,10.5,12.5 | GIF89a";

/** Uses both entries. @param {typeof import("stridelab")} full @param {typeof import("stridelab/kernels")} kernels */
export async function use(full, kernels) {
  await kernels.default();
  const input = { data: Float32Array.from({ length: 16 }, (_, at) => at), shape: [1, 1, 4, 4] };
  const pooled = kernels.maxPool(input, { windowDimensions: [2, 2], strides: [2, 2] });
  const ones = (/** @type {number[]} */ shape) => ({ data: Float32Array.of(1), shape, strides: [0, 0, 0, 0] });
  const sums = new Set(kernels.conv(ones([1, 8, 9, 9]), ones([16, 8, 3, 3])).data.map(Math.round));
  await full.default();
  const [averaged] = full.run("nn.AvgPool2d(2)", [input]);
  const gif = full.animate("nn.MaxPool2d(2)", [input.shape]);
  return [pooled.data, [...sums], averaged.data, String.fromCharCode(...gif.subarray(0, 6))].join(" | ");
}
