// Runs the fuzz targets in fuzz/, one at a time. What they learn stays in fuzz/corpus, and what they find in
// fuzz/artifacts. Arguments after the target and the time go to libFuzzer.
import { createHash } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Failure, ROOT, main, run, say } from "./lib/shell.mjs";
import { cargoTool, packageTools } from "./lib/tools.mjs";

const TARGETS = ["read", "run", "address", "gif"];
const OPTIONS = [
  "view=tilted",
  "view=channels",
  "cells=coverage",
  "way=zeros&layer=1",
  "edits=i0.1.1.0:5&kernel=sharpen",
];

/** The contents of the files under `folder` that end in `suffix`. @param {string} folder @param {string} suffix */
function contents(folder, suffix) {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  return names.filter((name) => name.endsWith(suffix)).map((name) => readFileSync(join(folder, name), "utf8"));
}

/** The string literals in the Rust files under `folder`. @param {string} folder */
function literals(folder) {
  const matches = contents(join(ROOT, folder), ".rs").flatMap((code) => [
    ...code.matchAll(/r#"([^]*?)"#|"((?:[^"\\]|\\[^])*)"/g),
  ]);
  const unescape = (/** @type {string} */ text) =>
    text.replace(/\\\n\s*/g, "").replace(/\\(.)/g, (_, letter) => (letter === "n" ? "\n" : letter));
  return matches.map(([, raw, plain]) => raw ?? unescape(plain));
}

/** Sources to start from, with their shapes: those in the tests, and the conformance cases where there are any. */
function seeds() {
  const lines = contents(join(ROOT, "../shared/conformance/cases"), ".jsonl").flatMap((file) =>
    file.trim().split("\n"),
  );
  /** @type {{ source: string, shapes?: number[][], operands?: { shape: number[] }[] }[]} */
  const cases = lines.map((line) => JSON.parse(line));
  cases.push(
    ...literals("core/model/tests")
      .filter((text) => /[([{]/.test(text))
      .map((source) => ({ source })),
  );
  return cases.map(({ source, operands = [], shapes = operands.map(({ shape }) => shape) }) => ({
    source,
    shapes: shapes.map((shape) => shape.map((extent) => extent ?? "?").join("x") || "scalar").join(),
  }));
}

/** Fills a target's corpus, and gives libFuzzer's flag for a dictionary of the readers' words. @param {string} target */
function sow(target) {
  const corpus = join(ROOT, "fuzz/corpus", target);
  mkdirSync(corpus, { recursive: true });
  for (const [index, { source, shapes }] of seeds().entries()) {
    const link = `#source=${source.replace(/[%&]/g, encodeURIComponent)}&shapes=${shapes}&${OPTIONS[index % 8] ?? ""}`;
    const input = target === "address" ? link : `${shapes}\n${source}`;
    writeFileSync(join(corpus, createHash("sha1").update(input).digest("hex")), input);
  }
  const words = new Set(literals("core/model/src/dialect").flatMap((text) => text.match(/[A-Za-z_]\w{2,40}/g) ?? []));
  const dictionary = join(ROOT, "fuzz/corpus/words.dict");
  writeFileSync(dictionary, [...words].map((word) => `"${word}"\n`).join(""));
  return `-dict=${dictionary}`;
}

await main(() => {
  const [named = "all", seconds = "600", ...flags] = process.argv.slice(2);
  if (!["all", ...TARGETS].includes(named) || !/^\d+$/.test(seconds)) {
    throw new Failure(`usage: npm run fuzz -- [all | ${TARGETS.join(" | ")}] [SECONDS] [LIBFUZZER_FLAG...]`);
  }
  packageTools();
  cargoTool("cargo-fuzz", "cargo-fuzz", "0.13");
  // The targets are a workspace of their own, which is to have the same versions.
  copyFileSync(join(ROOT, "Cargo.lock"), join(ROOT, "fuzz/Cargo.lock"));
  for (const target of named === "all" ? TARGETS : [named]) {
    say(`Fuzzing ${target} for ${seconds} s`);
    const limits = [`-max_total_time=${seconds}`, "-timeout=10", "-max_len=4096", "-len_control=0"];
    const dictionary = target === "gif" ? [] : [sow(target)];
    // With no sanitiser, stable Rust will do. There is no unsafe code for one to watch.
    const build = ["--sanitizer=none", "--debug-assertions", "--codegen-units=16"];
    run(["cargo", "fuzz", "run", target, ...build, "--", ...limits, ...dictionary, ...flags]);
  }
});
