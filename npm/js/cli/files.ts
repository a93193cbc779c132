// Reading sources, and writing results without harming what is there.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { getSystemErrorMap } from "node:util";
import { StridelabError, limits } from "stridelab";
import { UsageError } from "./usage.js";

/** A file that cannot be read or written. */
export class FileError extends Error {
  constructor(verb: "read" | "write", path: string, cause: unknown) {
    const reason = getSystemErrorMap().get((cause as NodeJS.ErrnoException).errno ?? 0)?.[1];
    super(`cannot ${verb} ${path}: ${reason ?? (cause as Error).message}`, { cause });
  }
}

/** A source text, and what to call it in messages. */
export interface Source {
  name: string;
  text: string;
}

async function readAll(name: string, stream: Readable): Promise<Source> {
  const { sourceBytes } = limits();
  const chunks: Buffer[] = [];
  let length = 0;
  try {
    for await (const chunk of stream) {
      chunks.push(chunk);
      if ((length += chunk.length) > sourceBytes) break;
    }
  } catch (error) {
    throw new FileError("read", name, error);
  }
  if (length > sourceBytes) throw new StridelabError("limit", `${name} is past the limit of ${sourceBytes} bytes`);
  const bytes = Buffer.concat(chunks);
  // Windows PowerShell's `>` writes UTF-16.
  const text = new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
  if (!text.includes("\0")) return { name, text };
  const advice = "give the model's code, or for an .onnx file the text that onnx.printer.to_text makes of it";
  throw new StridelabError("unsupported", `${name} is not text; ${advice}`);
}

/** Reads the file at `path`, or standard input for `-`. */
export function readFile(path: string): Promise<Source> {
  return path === "-" ? readAll("standard input", process.stdin) : readAll(path, fs.createReadStream(path));
}

/** Code has brackets or several lines, so a word with neither can only be meant as a path. */
const LIKE_A_PATH = /^[^()[\]{}\n]+$/;

/** What an argument stands for: a file if there is one, and otherwise itself. */
export async function readSource(argument: string | undefined): Promise<Source> {
  if (argument === undefined && process.stdin.isTTY) {
    throw new UsageError("give a source: framework code, the path of a file, or - to type it");
  }
  if (argument === undefined) return readFile("-");
  const isPath = fs.existsSync(argument) || (LIKE_A_PATH.test(argument) && !argument.includes("="));
  return isPath ? readFile(argument) : { name: "source", text: argument };
}

function replace(path: string, contents: string | Uint8Array): void {
  const existing = fs.statSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) return fs.writeFileSync(path, contents);
  if (existing) fs.accessSync(path, fs.constants.W_OK);
  const target = existing ? fs.realpathSync(path) : path;
  const draft = join(dirname(target), `.stridelab-${randomUUID()}`);
  try {
    fs.writeFileSync(draft, contents, { flag: "wx" });
    if (existing) fs.chmodSync(draft, existing.mode);
    fs.renameSync(draft, target);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Writes a file whole or not at all. A link stays a link, and a device or a pipe is written to as it is. */
export function writeFile(path: string, contents: string | Uint8Array): void {
  try {
    replace(path, contents);
  } catch (error) {
    throw new FileError("write", path, error);
  }
}

/** Refuses an output that is the very file that a source came from. */
export function refuseOverwrite(output: string, { name }: Source): void {
  if (
    fs.existsSync(output) &&
    fs.existsSync(name) &&
    fs.statSync(name).isFile() &&
    fs.realpathSync(output) === fs.realpathSync(name)
  ) {
    throw new UsageError(`${output} is the source; write to another file`);
  }
}
