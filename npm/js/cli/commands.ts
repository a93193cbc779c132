// What each command does.
import * as stridelab from "stridelab";
import type { Source } from "./files.js";
import * as report from "./report.js";
import { type Command, type Flags, UsageError, wholeNumber } from "./usage.js";

/** What a command gives. */
export interface Answer {
  /** What goes to the output. */
  contents: string | Uint8Array;
  /** What `--json` puts there in its place. Pictures have none. */
  json?: object;
  /** What goes to standard error, so that the output can be used as it is. */
  remarks?: string;
  /** The exit status, where it is not 0. */
  status?: number;
}

/** The exit status of a comparison that finds a difference. */
const DIFFERENT = 3;

function shapes(flags: Flags, name: "shapes" | "right-shapes" = "shapes"): stridelab.Shape[] | undefined {
  const text = flags[name];
  try {
    return text === undefined ? undefined : stridelab.parseShapes(text);
  } catch (error) {
    throw new UsageError(`--${name}: ${(error as Error).message}`);
  }
}

function diagram(flags: Flags): stridelab.DiagramOptions {
  return {
    view: flags.view as stridelab.DiagramOptions["view"],
    theme: flags.theme as stridelab.DiagramOptions["theme"],
    numbers: flags["no-numbers"] ? false : flags.numbers,
    width: wholeNumber(flags, "width"),
    layer: wholeNumber(flags, "layer"),
  };
}

const still = (flags: Flags) => ({ ...diagram(flags), step: wholeNumber(flags, "step") });
const endLine = (text: string) => `${text.trimEnd()}\n`;

/** Each command, given its sources and options. */
export const COMMANDS: Record<Command, (sources: Source[], flags: Flags) => Answer> = {
  explain([{ text }], flags) {
    const json = stridelab.explain(text, shapes(flags));
    return { json, contents: report.explanation(json) };
  },
  translate([{ text }], flags) {
    const json = stridelab.translate(text, flags.to as stridelab.Framework, shapes(flags));
    return { json, contents: endLine(flags.native ? json.native : json.code), remarks: report.notes(json.notes) };
  },
  compare([left, right], flags) {
    const json = stridelab.compare(
      { source: left.text, shapes: shapes(flags) },
      { source: right.text, shapes: shapes(flags, "right-shapes") },
    );
    if (json.same) return { json, contents: "same\n" };
    const matching = json.matching ? `\nThis matches the left:\n${report.printable(endLine(json.matching))}` : "";
    return { json, contents: `different\n${report.notes(json.differences, "- ")}${matching}`, status: DIFFERENT };
  },
  gif: ([{ text }], flags) => ({
    contents: stridelab.animate(text, shapes(flags), { ...diagram(flags), delayMs: wholeNumber(flags, "delay") }),
  }),
  svg: ([{ text }], flags) => ({ contents: endLine(stridelab.drawSvg(text, shapes(flags), still(flags))) }),
  png: ([{ text }], flags) => ({ contents: stridelab.drawPng(text, shapes(flags), still(flags)) }),
};
