// Convolution and pooling, cell by cell from their definitions in WebNN, and seeded operands for them.

/** @typedef {import("stridelab").Tensor} Tensor */

/** Whole numbers below a limit, the same for the same seed. @param {number} seed */
export function dice(seed) {
  return (/** @type {number} */ limit) => ((seed = (Math.imul(seed, 1_103_515_245) + 12_345) | 0) >>> 9) % limit;
}

/** @param {number[]} shape */
export const volume = (shape) => shape.reduce((a, b) => a * b, 1);

/** Every index of `shape`, in row-major order. @param {number[]} shape @returns {number[][]} */
function indices(shape) {
  const extend = (/** @type {number[][]} */ all, /** @type {number} */ extent) =>
    all.flatMap((index) => Array.from({ length: extent }, (_, at) => [...index, at]));
  return shape.reduce(extend, [[]]);
}

/** `values`, whose axes are named by the letters `from`, in the order `to`. @param {number[]} values @param {string} from @param {string} to */
export const reorder = (values, from, to) => [...to].map((letter) => values[from.indexOf(letter)]);

/** @param {Tensor} tensor @param {number[]} index */
function read({ data, shape, strides, offset = 0 }, index) {
  return data[index.reduce((sum, at, axis) => sum + at * (strides?.[axis] ?? volume(shape.slice(axis + 1))), offset)];
}

/**
 * For each spatial axis: the output's extent, and the input that a tap of an output lies on, or -1 for none.
 * @param {number[]} inputs @param {number[]} taps @param {any} options @param {boolean} transposed
 */
function axes(inputs, taps, options, transposed) {
  return inputs.map((input, axis) => {
    const [stride, dilation] = [options.strides?.[axis] ?? 1, options.dilations?.[axis] ?? 1];
    const span = (taps[axis] - 1) * dilation + 1;
    const total = Math.max(0, (Math.ceil(input / stride) - 1) * stride + span - input);
    const [less, more] = [Math.floor(total / 2), Math.ceil(total / 2)];
    const named = { "same-upper": [less, more], "same-lower": [more, less] }[String(options.padding)];
    const [before, after] = Array.isArray(options.padding) ? options.padding.slice(2 * axis) : (named ?? [0, 0]);
    const round = options.outputShapeRounding === "ceil" ? Math.ceil : Math.floor;
    const outputs = transposed
      ? (input - 1) * stride + span - before - after + (options.outputPadding?.[axis] ?? 0)
      : round((input + before + after - span) / stride) + 1;
    const under = (/** @type {number} */ output, /** @type {number} */ tap) => {
      const at = transposed ? (output + before - tap * dilation) / stride : output * stride + tap * dilation - before;
      return Number.isInteger(at) && at >= 0 && at < input ? at : -1;
    };
    return { outputs, under };
  });
}

/**
 * Gives each output the taps that lie on inputs, each with that input's spatial index.
 * @param {Tensor} input @param {string} layout @param {number[]} taps @param {any} options
 * @param {{ channels?: number, transposed?: boolean }} kind
 * @param {(channel: number, reads: number[][][], cell: (channel: number, at: number[]) => number) => number} compute
 */
function slide(input, layout, taps, options, { channels, transposed = false }, compute) {
  const order = `nc${"dhw".slice(-taps.length)}`;
  const [batch, own, ...extents] = reorder(input.shape, layout, order);
  const [along, window] = [axes(extents, taps, options, transposed), indices(taps)];
  const shape = reorder([batch, channels ?? own, ...along.map((axis) => axis.outputs)], order, layout);
  const data = indices(shape).map((index) => {
    const [n, c, ...output] = reorder(index, layout, order);
    const reads = window.map((tap) => [tap, along.map((axis, at) => axis.under(output[at], tap[at]))]);
    const cell = (/** @type {number} */ channel, /** @type {number[]} */ at) =>
      read(input, reorder([n, channel, ...at], order, layout));
    return compute(
      c,
      reads.filter(([, at]) => !at.includes(-1)),
      cell,
    );
  });
  return { shape, data };
}

/** Both layouts must be given. @param {Tensor} input @param {Tensor} filter @param {any} options @param {boolean} transposed */
export function plainConv(input, filter, options, transposed) {
  const { groups = 1, inputLayout, filterLayout, bias, activation } = options;
  const order = `oi${"dhw".slice(2 - input.shape.length)}`;
  const [o, i, ...taps] = reorder(filter.shape, filterLayout, order);
  const [writes, depth] = transposed ? [o, i / groups] : [o / groups, i];
  return slide(input, inputLayout, taps, options, { channels: writes * groups, transposed }, (c, reads, cell) => {
    let sum = bias ? read(bias, [c]) : 0;
    for (let within = 0, first = Math.floor(c / writes) * depth; within < depth; within++) {
      const pair = transposed ? [c % writes, first + within] : [c, within];
      for (const [tap, at] of reads)
        sum += cell(first + within, at) * read(filter, reorder([...pair, ...tap], order, filterLayout));
    }
    return activation ? Math.min(Math.max(sum, 0), activation === "relu6" ? 6 : Infinity) : sum;
  });
}

/** The layout and the window must be given. @param {Tensor} input @param {any} options @param {(values: number[]) => number} reduce */
export function plainPool(input, options, reduce) {
  return slide(input, options.layout, options.windowDimensions, options, {}, (c, reads, cell) =>
    reduce(reads.map(([, at]) => cell(c, at))),
  );
}
