// The kernels' options, and the checks on their types.
import { choice, flag, integer, integers, text } from "./check.js";
import type { Tensor } from "./tensor.js";

/** How a window slides. Each list has a number for each spatial axis. */
export interface WindowOptions {
  /** The step from one window to the next. Default: 1. */
  strides?: number[];
  /** The step from one tap to the next. Default: 1. */
  dilations?: number[];
  /**
   * [before, after] for each spatial axis, flattened: [top, bottom, left, right] in 2-D. "same-upper" puts an odd cell
   * after, and "same-lower" before. Default: none.
   */
  padding?: number[] | "valid" | "same-upper" | "same-lower";
}

/** The options of a convolution. */
export interface ConvOptions extends WindowOptions {
  /** Channels split into this many runs, each of which is convolved by itself. Default: 1. */
  groups?: number;
  /** Any order of the letters n, c and (d)(h)w. Default: channels first, "nchw". The result has the same. */
  inputLayout?: string;
  /** Any order of the letters o, i and (d)(h)w. Default: "oihw", or "iohw" when transposed. */
  filterLayout?: string;
  /** One value for each output channel. */
  bias?: Tensor;
  /** Clamps the results from 0 up, or from 0 to 6. */
  activation?: "relu" | "relu6";
}

/** The options of pooling. */
export interface PoolOptions extends WindowOptions {
  /** The window's extents. Default: the input's. */
  windowDimensions?: number[];
  /** Any order of the letters n, c and (d)(h)w. Default: channels first, "nchw". The result has the same. */
  layout?: string;
  /** "ceil" is WebNN's: it keeps a last window that PyTorch would drop. Default: "floor". */
  outputShapeRounding?: "floor" | "ceil";
}

const WINDOW_KEYS = ["strides", "dilations", "padding"];

/** The keys of {@link ConvOptions}. */
export const CONV_KEYS = [...WINDOW_KEYS, "groups", "inputLayout", "filterLayout", "bias", "activation"];

/** The keys of {@link PoolOptions}. */
export const POOL_KEYS = [...WINDOW_KEYS, "windowDimensions", "layout", "outputShapeRounding"];

/** Every option that the Rust side reads. */
export type Settings = ConvOptions & PoolOptions & { transpose?: boolean; outputPadding?: number[] };

/** Checks the types of options whose keys are known, and puts them as the Rust side reads them. */
export function settings(given: Settings): object {
  const { padding = "valid", groups = 1, activation, outputShapeRounding: rounding = "floor" } = given;
  const list = (key: "strides" | "dilations" | "windowDimensions" | "outputPadding", least: number) =>
    given[key] === undefined ? undefined : [...integers(given[key], key, least)];
  const letters = (key: "layout" | "inputLayout" | "filterLayout") =>
    given[key] === undefined ? undefined : text(given[key], key);
  const named = typeof padding === "string";
  return {
    strides: list("strides", 1),
    dilations: list("dilations", 1),
    windowDimensions: list("windowDimensions", 1),
    outputPadding: list("outputPadding", 0),
    padding: named ? undefined : [...integers(padding, "padding")],
    paddingRule: named ? choice(padding, "padding", ["valid", "same-upper", "same-lower"]) : 0,
    ceil: choice(rounding, "outputShapeRounding", ["floor", "ceil"]) === 1,
    transpose: flag(given.transpose, "transpose", false),
    groups: integer(groups, "groups", 1),
    layout: letters("layout") ?? letters("inputLayout"),
    filterLayout: letters("filterLayout"),
    ceiling: activation === undefined ? undefined : [Infinity, 6][choice(activation, "activation", ["relu", "relu6"])],
  };
}
