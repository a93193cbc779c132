// The command line's words: its commands, their options and their help.
import { parseArgs } from "node:util";

/** A mistake in how the command was called, as opposed to a refusal of the source. */
export class UsageError extends Error {}

/** Each option: what its value is called (none for a switch), its letter, and its help. */
const OPTIONS = {
  file: { value: "PATH", short: "f", help: "Read the source from this file" },
  shapes: { value: "SHAPES", short: "s", help: "The operands' shapes, such as 1x1x7x7,1x1x3x3; ? is unknown" },
  "right-shapes": { value: "SHAPES", help: "The shapes for RIGHT, in its own layout" },
  to: {
    value: "FRAMEWORK",
    short: "t",
    help: "pytorch, keras, tensorflow, jax, onnx, webnn, stablehlo, tf-mlir or tflite",
  },
  native: { help: "Write the target's own layer in its own layout, in place of a drop-in" },
  view: { value: "VIEW", help: "flat (default), tilted or channels" },
  theme: { value: "THEME", help: "light (default) or dark" },
  width: { value: "PIXELS", help: "The picture's width" },
  layer: { value: "INDEX", help: "The layer to draw, from 0. Default: the first with a window" },
  numbers: { help: "Show the cells' values" },
  "no-numbers": { help: "Leave the cells' values out" },
  delay: { value: "MS", help: "How long each step shows" },
  step: { value: "INDEX", help: "The step to draw, from 0" },
  output: { value: "PATH", short: "o", help: "Write to this file, in place of standard output" },
  json: { help: "Print the answer, or the error, as JSON" },
  help: { short: "h", help: "Show this help" },
} as const;

type Name = keyof typeof OPTIONS;

/** The options that were given. */
export type Flags = { [N in Name]?: (typeof OPTIONS)[N] extends { value: string } ? string : boolean };

const PICTURE = ["file", "shapes", "view", "theme", "width", "layer", "numbers", "no-numbers"] as const;

const COMMANDS = {
  explain: {
    summary: "Each layer's shape, padding, parameters, multiply-adds and receptive field",
    options: ["file", "shapes"],
    example: '"nn.Conv2d(3, 64, 7, stride=2, padding=3)" --shapes 1x3x224x224',
  },
  translate: {
    summary: "Code for another framework that gives the same numbers",
    options: ["file", "shapes", "to", "native"],
    example: `"Conv2D(8, 3, strides=2, padding='same')" --shapes 1x8x8x3 --to pytorch`,
  },
  compare: {
    summary: "Whether two sources give the same numbers, and if not, why",
    options: ["shapes", "right-shapes"],
    example: '"nn.MaxPool2d(2, ceil_mode=True)" "MaxPooling2D(2)" --shapes 1x1x5x5 --right-shapes 1x5x5x1',
  },
  gif: {
    summary: "The sliding window as an animated GIF",
    options: [...PICTURE, "delay"],
    example: '"nn.MaxPool2d(2)" --shapes 1x1x4x4 -o pool.gif',
  },
  svg: {
    summary: "One step of it as SVG",
    options: [...PICTURE, "step"],
    example: '"nn.MaxPool2d(2)" --shapes 1x1x4x4 --step 1 -o pool.svg',
  },
  png: {
    summary: "One step of it as PNG",
    options: [...PICTURE, "step"],
    example: '"nn.MaxPool2d(2)" --shapes 1x1x4x4 --theme dark -o pool.png',
  },
} satisfies Record<string, { summary: string; options: Name[]; example: string }>;

/** The name of a command. */
export type Command = keyof typeof COMMANDS;

/** Whether `word` names a command. */
export function isCommand(word: string): word is Command {
  return Object.hasOwn(COMMANDS, word);
}

function optionsOf(command: Command): { name: Name; value?: string; short?: string; help: string }[] {
  return [...COMMANDS[command].options, ...(["output", "json", "help"] as const)].map((name) => ({
    name,
    ...OPTIONS[name],
  }));
}

function list(rows: string[][]): string {
  const width = Math.max(...rows.map(([term]) => term.length));
  return rows.map(([term, meaning]) => `  ${term.padEnd(width)}  ${meaning}`).join("\n");
}

const SOURCES = "A source is framework code or the path of a file. Without one, or with -, standard input is read.";

/** The help for one command, or for all. */
export function help(command?: Command): string {
  if (!command) {
    const commands = list(Object.entries(COMMANDS).map(([name, { summary }]) => [name, summary]));
    const example = `Example:\n  stridelab gif ${COMMANDS.gif.example}`;
    const more = "`stridelab COMMAND --help` lists a command's options. `stridelab --version` gives the version.";
    return `Usage: stridelab COMMAND [SOURCE] [OPTIONS]\n\nCommands:\n${commands}\n\n${SOURCES}\n${more}\n\n${example}\n`;
  }
  const { summary, example } = COMMANDS[command];
  const options = optionsOf(command).map(({ name, value, short, help }) => [
    `${short ? `-${short},` : "   "} --${name} ${value ?? ""}`,
    help,
  ]);
  const usage = `Usage: stridelab ${command} ${command === "compare" ? "LEFT RIGHT" : "[SOURCE]"} [OPTIONS]`;
  return `${usage}\n\n${summary}.\n${SOURCES}\n\nOptions:\n${list(options)}\n\nExample:\n  stridelab ${command} ${example}\n`;
}

/** Sorts a command's words into options and sources. */
export function parse(command: Command, args: string[]): { flags: Flags; sources: string[] } {
  const options = Object.fromEntries(
    optionsOf(command).map(({ name, value, short }) => [
      name,
      { type: value ? "string" : "boolean", ...(short && { short }) } as const,
    ]),
  );
  try {
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    return { flags: values, sources: positionals };
  } catch (error) {
    throw new UsageError((error as Error).message.replace(/\. To specify a positional.*/s, ""));
  }
}

/** The value of an option that takes a whole number. */
export function wholeNumber(flags: Flags, name: "width" | "layer" | "delay" | "step"): number | undefined {
  const word = flags[name];
  if (word === undefined) return undefined;
  if (!/^\d+$/.test(word)) throw new UsageError(`--${name} takes a whole number, not "${word}"`);
  return Number(word);
}
