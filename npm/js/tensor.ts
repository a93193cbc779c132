/** A view of numbers. Rank 0 and zero extents are allowed. An `Int32Array` also stands for a framework's int64. */
export interface Tensor {
  /** The elements. */
  data: Float32Array | Int32Array | Int8Array | Uint8Array;
  /** The extent of each axis. */
  shape: number[];
  /** In elements; may be zero or negative. Default: contiguous, row-major. Results are contiguous. */
  strides?: number[];
  /** Where in `data` the element with every index 0 lies. Default: 0. */
  offset?: number;
}
