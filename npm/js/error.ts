/**
 * Why a call was refused.
 *
 * - `syntax`: the source text does not parse.
 * - `invalid`: the request makes no sense, or the framework itself refuses it.
 * - `unsupported`: the request may be fine, but stridelab or this host cannot do it.
 * - `limit`: the request is past a stated limit, or there is no memory for it.
 * - `internal`: a bug in stridelab.
 */
export type ErrorKind = "syntax" | "invalid" | "unsupported" | "limit" | "internal";

/** Every refusal is one of these, and the module stays usable after it. */
export class StridelabError extends Error {
  override name = "StridelabError";
  /** Why the call was refused. */
  kind: ErrorKind;
  /** UTF-16 offsets into the source text, where the cause is in a source text. */
  declare span?: [number, number];
  /** Which of `compare`'s two sources the cause is in. */
  declare side?: "left" | "right";

  constructor(kind: ErrorKind, message: string, options?: { span?: [number, number]; cause?: unknown }) {
    super(message, options);
    this.kind = kind;
    if (options?.span) this.span = options.span;
  }
}
