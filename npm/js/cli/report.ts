// Answers and errors as text for a terminal.
import type { Explanation, Note, Shape } from "stridelab";
import type { Source } from "./files.js";

/** Control characters from a source could drive the terminal. Each becomes one visible character. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, (character) => (character === "\t" ? " " : "\ufffd"));
}

const shape = (extents: Shape) => extents.map((extent) => extent ?? "?").join("x") || "scalar";
const count = (value: number | null) => value?.toLocaleString("en-US") ?? "?";

/** One line for each note. */
export function notes(list: Note[], prefix = "note: "): string {
  const lines = list.map(
    ({ layer, message }) => `${prefix}${layer === undefined ? "" : `layer ${layer}: `}${message}\n`,
  );
  return printable(lines.join(""));
}

const HEADINGS = ["#", "layer", "output", "padding", "field", "jump", "parameters", "multiply-adds"];
const COUNTS_FROM = HEADINGS.indexOf("parameters");

/** The layers as a table, then the notes. */
export function explanation({
  framework,
  outputShape,
  layers,
  notes: found,
  parameters,
  multiplyAdds,
}: Explanation): string {
  const rows = layers.map((layer, index) => [
    String(index),
    layer.op,
    shape(layer.outputShape),
    layer.padding?.map(([before, after]) => `${before ?? "?"}+${after ?? "?"}`).join(", ") ?? "",
    layer.receptiveField?.join("x") ?? "",
    layer.jump?.map((jump) => Number(jump.toPrecision(4))).join("x") ?? "",
    count(layer.parameters),
    count(layer.multiplyAdds),
  ]);
  if (layers.length > 1) rows.push(["", "total", "", "", "", "", count(parameters), count(multiplyAdds)]);
  rows.unshift(HEADINGS);
  const widths = HEADINGS.map((_, column) => rows.reduce((most, row) => Math.max(most, row[column].length), 0));
  const pad = (cell: string, column: number) => cell[column < COUNTS_FROM ? "padEnd" : "padStart"](widths[column]);
  const table = rows.map((row) => `${row.map(pad).join("  ")}\n`).join("");
  return (
    printable(`${framework}, output shape ${shape(outputShape)}\n\n${table}`) +
    (found.length ? `\n${notes(found)}` : "")
  );
}

/** The most characters of a line that an excerpt shows before the cause, and of the cause with what follows it. */
const EXCERPT_WIDTH = 70;

const WIDE =
  /[\p{Script=Han}\p{Script=Hangul}\p{Script=Hiragana}\p{Script=Katakana}\p{Emoji_Presentation}\uff01-\uff60]/gu;

/** How many columns of a terminal `text` takes. */
function columns(text: string): number {
  return [...text.replace(/\p{M}/gu, "").replace(WIDE, "..")].length;
}

/** Where a span starts, counting lines and characters from 1. */
export function position(text: string, start: number): { line: number; column: number; before: string } {
  const lines = text.slice(0, start).split(/\r\n?|\n/);
  const before = lines.at(-1) ?? "";
  return { line: lines.length, column: [...before].length + 1, before };
}

/** The line on which a span starts, with the span underlined. */
export function excerpt({ name, text }: Source, [start, end]: [number, number]): string {
  const { line, column, before } = position(text, start);
  const rest = text.slice(start).split(/[\r\n]/, 1)[0];
  const head = printable(before.length > EXCERPT_WIDTH ? `...${before.slice(-EXCERPT_WIDTH)}` : before);
  const tail = printable(rest.length > EXCERPT_WIDTH ? `${rest.slice(0, EXCERPT_WIDTH)}...` : rest);
  const underline = " ".repeat(columns(head)) + "^".repeat(Math.max(1, columns(tail.slice(0, end - start))));
  const margin = " ".repeat(String(line).length);
  return `${margin}--> ${printable(name)}:${line}:${column}\n${line} | ${head}${tail}\n${margin} | ${underline}\n`;
}
