// What the functions that read framework code give back.

/** A framework whose code stridelab reads and writes. */
export type Framework =
  "pytorch" | "keras" | "tensorflow" | "jax" | "onnx" | "webnn" | "stablehlo" | "tf-mlir" | "tflite";

/** The extent of each axis. `null` is an unknown one. */
export type Shape = (number | null)[];

/** Something that surprises people, or a way in which two sources differ. */
export interface Note {
  /** A fixed name, such as `"unread-input"`, `"uneven-padding"`, `"uneven-overlap"` or `"dropped-window"`. */
  kind: string;
  /** Whole sentences, with the numbers. */
  message: string;
  /** The index of the layer that it is about. */
  layer?: number;
}

/** One call in a source. */
export interface LayerExplanation {
  /** The framework's name for it, without its module: `Conv2d`, `max_pool`. */
  op: string;
  /** What the source calls it, if anything: `layer1.0.conv1`. */
  label?: string;
  /** UTF-16 offsets of the text that holds its settings. */
  span: [number, number];
  /** In the framework's own layout. */
  outputShape: Shape;
  /** Set where not even the number of the output's axes is known. `outputShape` is then empty. */
  unknownRank?: true;
  /** [before, after] for each spatial axis, as resolved for this input. Absent where it has no meaning. */
  padding?: [number | null, number | null][];
  /** How many cells of the model's input one output cell depends on, along each spatial axis. */
  receptiveField?: number[];
  /** The step between neighbouring output cells, in cells of the model's input. */
  jump?: number[];
  /** How many weights and biases it has. `null` where that depends on an unknown extent. */
  parameters: number | null;
  /** How many multiply-adds it takes. `null` where that depends on an unknown extent. */
  multiplyAdds: number | null;
}

/** What `explain` finds. */
export interface Explanation {
  /** Whose code it is. */
  framework: Framework;
  /** Of the first result, in the framework's own layout. */
  outputShape: Shape;
  /** The tensors that `run` needs, in its order. A shape is `null` where even its rank is unknown. */
  operands: { name: string; shape: Shape | null }[];
  /** In the order in which they run. */
  layers: LayerExplanation[];
  /** Of all the layers. */
  parameters: number | null;
  /** Of all the layers. */
  multiplyAdds: number | null;
  /** What may surprise. */
  notes: Note[];
}

/** What `translate` writes. */
export interface Translation {
  /**
   * A drop-in, with the operands and the result in the layouts of the *source*. For a Python target it is statements
   * that read the target's own tensors `x`, `w`, `b` (then `w2`, `b2`... in a chain) and assign `y`, with `torch`, `nn`,
   * `F`, `tf`, `keras`, `jax`, `jnp`, `lax` and `np` in scope. For WebNN it is the same on `builder`; for ONNX and MLIR,
   * a graph or function with those arguments.
   */
  code: string;
  /** What someone porting the model writes: the target's own layer, in the target's own layout. */
  native: string;
  /** What both forms call each of the source's operands, in order. */
  operands: string[];
  /** How to convert the weights, and whatever else the port needs. */
  notes: Note[];
}

/** What `compare` finds. */
export interface Comparison {
  /** Whether the two give the same numbers for the same data, each in its own layout. */
  same: boolean;
  /** Why not. */
  differences: Note[];
  /** Where they differ, code in the right's framework that gives the left's numbers, if there is any. */
  matching?: string;
}
