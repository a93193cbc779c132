// Running programs, and telling the user what is going on.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The checkout. */
export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export const WINDOWS = process.platform === "win32";

/** Where tools and finished wasm files are kept, so that a fresh clone does not pay for them again. */
export const CACHE =
  process.env.STRIDELAB_CACHE ??
  join(process.env.XDG_CACHE_HOME ?? process.env.LOCALAPPDATA ?? join(homedir(), ".cache"), "stridelab");

/** A failure whose message says all that the user needs. */
export class Failure extends Error {}

/** Announces a step, on standard error, since `npm pack --json` owns standard output. @param {string} message */
export function say(message) {
  console.error(`==> ${message}`);
}

/** The path of `program`, if it is on PATH. @param {string} program */
export function which(program) {
  const files = WINDOWS ? [`${program}.exe`, `${program}.cmd`] : [program];
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.flatMap((folder) => files.map((file) => join(folder, file))).find((path) => existsSync(path));
}

/** Puts `folder` first on PATH, for this process and all that it runs. @param {string} folder */
export function prependPath(folder) {
  process.env.PATH = folder + delimiter + process.env.PATH;
}

/** @typedef {{ advice?: string, env?: Record<string, string | undefined>, cwd?: string }} RunOptions */

/**
 * @param {string[]} command
 * @param {RunOptions} options
 * @param {import("node:child_process").StdioOptions} stdio
 */
function spawn([program, ...args], { env, cwd = ROOT }, stdio) {
  // On Windows, npm and the programs that it installs are batch files, which only a shell can run.
  const shell = WINDOWS && which(program)?.endsWith(".cmd");
  const quoted = shell ? args.map((argument) => `"${argument}"`) : args;
  return spawnSync(program, quoted, { cwd, env: { ...process.env, ...env }, stdio, shell, encoding: "utf8" });
}

/**
 * Runs a command with its output shown. If it fails, so does the script, with `advice` on what to do.
 * @param {string[]} command
 * @param {RunOptions & { stdout?: boolean }} [options] `stdout` keeps the output off standard error.
 */
export function run(command, options = {}) {
  const { status, error } = spawn(command, options, ["inherit", options.stdout ? 1 : 2, 2]);
  if (status === 0) return;
  const outcome = error ? `could not start (${error.message})` : "failed";
  throw new Failure([`\`${command.join(" ")}\` ${outcome}.`, options.advice].filter(Boolean).join("\n"));
}

/**
 * What a command prints, or undefined if it is missing or fails.
 * @param {string[]} command
 * @param {RunOptions} [options]
 */
export function output(command, options = {}) {
  const { status, stdout } = spawn(command, options, ["ignore", "pipe", "ignore"]);
  return status === 0 ? stdout.trim() : undefined;
}

/** Runs a script's body, and reports a {@link Failure} without a stack trace. @param {() => unknown} body */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(`\nerror: ${error.message}`);
    process.exitCode = 1;
  }
}
