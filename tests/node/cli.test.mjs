// The `stridelab` command. docs/command-line.md shows its usual output, which the package tests check.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import init, { animate, drawPng, drawSvg, explain, limits, translate } from "stridelab";
import { ROOT, WINDOWS } from "../../scripts/lib/shell.mjs";
import { folder } from "../support/install.mjs";

await init();

const POOL = "nn.MaxPool2d(2)";
const SHAPES = ["--shapes", "1x1x4x4"];
const shapes = [[1, 1, 4, 4]];
const cwd = folder();
const at = (/** @type {string} */ name) => join(cwd, name);

/** @param {string[]} args @param {string | Uint8Array} [input] */
function stridelab(args, input = "") {
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [...process.execArgv, join(ROOT, "lib/cli.js"), ...args],
    { cwd, input },
  );
  return { status, bytes: new Uint8Array(stdout), out: String(stdout), error: String(stderr) };
}

test("the source may be an argument, a file or standard input", () => {
  fs.writeFileSync(at("pool (1).py"), POOL);
  fs.writeFileSync(at("wide.py"), `\ufeff${POOL}\r\n`, "utf16le");
  for (const source of [[POOL], ["pool (1).py"], ["--file", "pool (1).py"], ["wide.py"], ["-"], []]) {
    const { status, out } = stridelab(
      ["explain", ...source, ...SHAPES, "--json"],
      source.length && source[0] !== "-" ? "" : POOL,
    );
    assert.deepEqual([status, JSON.parse(out)], [0, explain(POOL, shapes)]);
  }
});

test("each command writes what the package gives", () => {
  const { code, native } = translate(POOL, "keras", shapes);
  const options = /** @type {const} */ ({ theme: "dark", numbers: false, width: 320, view: "tilted" });
  const flags = [POOL, ...SHAPES, "--theme=dark", "--no-numbers", "--width=320", "--view=tilted"];
  assert.equal(stridelab(["translate", POOL, ...SHAPES, "--to", "keras"]).out.trim(), code.trim());
  assert.equal(stridelab(["translate", POOL, ...SHAPES, "--to", "keras", "--native"]).out.trim(), native.trim());
  assert.equal(
    stridelab(["svg", ...flags, "--step=2"]).out.trim(),
    drawSvg(POOL, shapes, { ...options, step: 2 }).trim(),
  );
  assert.deepEqual(stridelab(["png", ...flags]).bytes, drawPng(POOL, shapes, options));
  const report = JSON.parse(stridelab(["gif", ...flags, "--delay=250", "-o", "pool.gif", "--json"]).out);
  const gif = animate(POOL, shapes, { ...options, delayMs: 250 });
  assert.deepEqual(
    [report, new Uint8Array(fs.readFileSync(at("pool.gif")))],
    [{ output: "pool.gif", bytes: gif.length }, gif],
  );
});

test("compare's status says whether the two are the same", () => {
  const status = (/** @type {string} */ right) =>
    stridelab(["compare", POOL, right, ...SHAPES, "--right-shapes=1x4x4x1"]).status;
  assert.deepEqual(["MaxPooling2D(2)", "AveragePooling2D(2)", "MaxPooling2D(k)"].map(status), [0, 3, 1]);
});

test("an error underlines its cause, and leaves the output as it was", () => {
  fs.writeFileSync(at("kept.gif"), "kept");
  const before = fs.readdirSync(cwd);
  const { status, out, error } = stridelab(["gif", "-o", "kept.gif"], "import torch\r\n层 = nn.MaxPool2d(size)\r\n");
  assert.deepEqual([status, out], [1, ""]);
  assert.match(
    error,
    /^error: .*`size`.*\n --> standard input:2:18\n2 \| 层 = nn.MaxPool2d\(size\)\n {2}\| {19}\^{4}\n$/,
  );
  assert.deepEqual([fs.readFileSync(at("kept.gif"), "utf8"), fs.readdirSync(cwd)], ["kept", before]);
});

test("with --json an error is JSON too", () => {
  const { status, out } = stridelab(["explain", "\nnn.MaxPool2d(k)", "--json"]);
  const { span, line, column } = JSON.parse(out).error;
  assert.deepEqual([status, span, line, column], [1, [14, 15], 2, 14]);
});

test("a source cannot send control codes to the terminal, nor fill it", () => {
  const { status, error } = stridelab(["explain"], `nn.MaxPool2d(${" ".repeat(9000)}k) # \x1b[2J${"-".repeat(9000)}`);
  assert.deepEqual([status, error.includes("\x1b"), error.length < 600], [1, false, true]);
});

test("mistakes get a message and no stack trace", () => {
  fs.writeFileSync(at("model.py"), POOL);
  /** @type {[args: string[], status: number, message: RegExp, input?: string][]} */
  const cases = [
    [[], 2, /Usage/],
    [["toString"], 2, /"toString" is not a command/],
    [["explain", POOL, "--shape", "1"], 2, /Unknown option '--shape'/],
    [["explain", POOL, "--shapes"], 2, /--shapes/],
    [["explain", POOL, "--shapes", "1xx4"], 2, /--shapes: /],
    [["explain", "nn.MaxPool2d(2,", "2)"], 2, /put code in quotes/],
    [["translate", POOL], 2, /--to/],
    [["compare", POOL], 2, /two sources, not 1/],
    [["gif", POOL, "--width", "1.5"], 2, /--width takes a whole number/],
    [["gif", POOL, "--json"], 2, /-o diagram.gif/],
    [["svg", "model.py", "-o", "./model.py"], 2, /is the source/],
    [["translate", POOL, "--to", "caffe"], 1, /pytorch, keras/],
    [["svg", POOL, "--view", "round"], 1, /tilted/],
    [["explain", "missing.py"], 1, /cannot read missing.py: no such file/],
    [["explain", "."], 1, /cannot read \./],
    [["explain", POOL, "-o", "missing/out.txt"], 1, /cannot write missing\/out.txt/],
    [["explain"], 1, /is not text/, "\x08\x07\0\0"],
    [["explain"], 1, /past the limit/, " ".repeat(limits().sourceBytes + 1)],
    [["explain"], 1, /^error: /],
  ];
  for (const [args, expected, message, input] of cases) {
    const { status, out, error } = stridelab(args, input);
    assert.match(error, message);
    assert.deepEqual([status, out !== "", /\n +at /.test(error)], [expected, args.includes("--json"), false], error);
  }
});

test("writing through a link keeps the link and the file's mode", { skip: WINDOWS }, () => {
  fs.writeFileSync(at("real.svg"), "", { mode: 0o600 });
  fs.symlinkSync("real.svg", at("link.svg"));
  assert.equal(stridelab(["svg", POOL, ...SHAPES, "-o", "link.svg"]).status, 0);
  assert.match(fs.readFileSync(at("real.svg"), "utf8"), /<svg/);
  assert.deepEqual([fs.readlinkSync(at("link.svg")), fs.statSync(at("real.svg")).mode & 0o777], ["real.svg", 0o600]);
});

test("every command has help, whose example works", { skip: WINDOWS }, () => {
  assert.match(stridelab(["--version"]).out, /^\d+\.\d+\.\d+\n$/);
  const commands = [...stridelab(["--help"]).out.matchAll(/^ {2}(\w+) {2}/gm)].map((match) => match[1]);
  assert.equal(commands.length, 6);
  for (const command of commands) {
    const example = stridelab([command, "--help"]).out.split("  stridelab ")[1];
    const args = [...example.matchAll(/"(.*?)"|\S+/g)].map(([word, quoted]) => quoted ?? word);
    assert.equal(stridelab(args).status, command === "compare" ? 3 : 0, example);
  }
});
