#!/usr/bin/env node
// The `stridelab` command.
import { readFileSync } from "node:fs";
import init, { StridelabError } from "stridelab";
import { COMMANDS } from "./commands.js";
import { FileError, type Source, readFile, readSource, refuseOverwrite, writeFile } from "./files.js";
import { excerpt, position, printable } from "./report.js";
import { type Command, type Flags, UsageError, help, isCommand, parse } from "./usage.js";

const REFUSED = 1;
const MISUSED = 2;

const print = (contents: string | Uint8Array) => void process.stdout.write(contents);
const toJson = (value: object) => `${JSON.stringify(value, null, 2)}\n`;

/** Refuses what is wrong with the call before anything is read, since reading may wait for a user. */
function checkCall(command: Command, flags: Flags, words: string[], output: string | undefined): void {
  const given = words.length + Number(flags.file !== undefined);
  if (command === "compare" && given !== 2) throw new UsageError(`compare takes two sources, not ${given}`);
  if (command !== "compare" && given > 1)
    throw new UsageError(`${command} takes one source, not ${given}; put code in quotes`);
  if (command === "translate" && flags.to === undefined) throw new UsageError("name the target, as in --to pytorch");
  if (output !== undefined) return;
  const isBinary = command === "gif" || command === "png";
  if ((isBinary && process.stdout.isTTY) || (flags.json && (isBinary || command === "svg"))) {
    throw new UsageError(`name the file to write, as in -o diagram.${command}`);
  }
}

/** Runs a command. It adds each source to `sources`, for an error's excerpt. */
async function perform(command: Command, args: string[], sources: Source[]): Promise<void> {
  const { flags, sources: words } = parse(command, args);
  if (flags.help) return print(help(command));
  const output = flags.output === "-" ? undefined : flags.output;
  checkCall(command, flags, words, output);
  await init();
  if (flags.file !== undefined) sources.push(await readFile(flags.file));
  else for (const word of words.length > 0 ? words : [undefined]) sources.push(await readSource(word));
  if (output !== undefined) for (const source of sources) refuseOverwrite(output, source);

  const { contents, json, remarks, status } = COMMANDS[command](sources, flags);
  const result = flags.json && json ? toJson(json) : contents;
  if (output === undefined) print(result);
  else writeFile(output, result);
  if (flags.json && !json) print(toJson({ output, bytes: Buffer.byteLength(result) }));
  if (remarks && !flags.json) process.stderr.write(remarks);
  process.exitCode = status;
}

function fail(error: unknown, [command, ...args]: string[], sources: Source[]): void {
  if (!(error instanceof StridelabError || error instanceof UsageError || error instanceof FileError)) throw error;
  const refusal = error instanceof StridelabError ? error : undefined;
  const [span, source] = [refusal?.span, sources[refusal?.side === "right" ? 1 : 0]];
  process.exitCode = error instanceof UsageError ? MISUSED : REFUSED;

  process.stderr.write(`error: ${printable(error.message)}\n${span ? excerpt(source, span) : ""}`);
  if (error instanceof UsageError)
    process.stderr.write(`See \`stridelab ${isCommand(command) ? `${command} ` : ""}--help\`.\n`);
  if (!args.includes("--json")) return;
  const kind = refusal?.kind ?? (error instanceof UsageError ? "usage" : "file");
  const { line, column } = span ? position(source.text, span[0]) : {};
  print(toJson({ error: { kind, message: error.message, span, line, column, side: refusal?.side } }));
}

async function main(argv: string[]): Promise<void> {
  const [first, ...args] = argv;
  const sources: Source[] = [];
  try {
    if (first === undefined) {
      process.stderr.write(help());
      process.exitCode = MISUSED;
    } else if (["--help", "-h", "help"].includes(first)) {
      print(help(args.find(isCommand)));
    } else if (["--version", "-v", "-V"].includes(first)) {
      print(`${JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")).version}\n`);
    } else if (isCommand(first)) {
      await perform(first, args, sources);
    } else {
      throw new UsageError(`"${first}" is not a command; use ${Object.keys(COMMANDS).join(", ")}`);
    }
  } catch (error) {
    fail(error, argv, sources);
  }
}

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may have all that it wants.
  if (error.code !== "EPIPE") fail(new FileError("write", "standard output", error), [""], []);
});
await main(process.argv.slice(2));
