// Times each function through the npm package, the command line and the crate, on small and large inputs.
// The command line's times include starting Node and compiling the wasm.
import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { join } from "node:path";
import init, * as stridelab from "stridelab";
import { ROOT } from "../scripts/lib/shell.mjs";
import { packageTools } from "../scripts/lib/tools.mjs";
import { MODELS } from "./interfaces/models.mjs";

/** @typedef {(typeof MODELS)[number]} Model */

/** The median milliseconds of a call, after as long again to warm up. @param {() => unknown} call */
function time(call) {
  const times = [0, 1].map(() => {
    const samples = [];
    for (const end = performance.now() + 300; samples.length < 2 || performance.now() < end;) {
      const start = performance.now();
      call();
      samples.push(performance.now() - start);
    }
    return samples;
  })[1];
  return times.toSorted((a, b) => a - b)[times.length >> 1];
}

/** @param {Model} model @returns {Record<string, () => unknown>} */
function packageCalls({ source, shape }) {
  const shapes = [shape];
  const operands = stridelab.explain(source, shapes).operands.map((operand) => {
    const extents = /** @type {number[]} */ (operand.shape);
    return { data: new Float32Array(extents.reduce((a, b) => a * b, 1)).fill(0.01), shape: extents };
  });
  return {
    explain: () => stridelab.explain(source, shapes),
    run: () => stridelab.run(source, operands),
    translate: () => stridelab.translate(source, "keras", shapes),
    compare: () => stridelab.compare({ source, shapes }, { source, shapes }),
    drawSvg: () => stridelab.drawSvg(source, shapes),
    animate: () => stridelab.animate(source, shapes),
  };
}

/** @param {string} call @param {Model} model */
function commandTime(call, { source, shape }) {
  const words = {
    explain: ["explain", source],
    translate: ["translate", source, "--to=keras"],
    compare: ["compare", source, source, `--right-shapes=${shape.join("x")}`],
    drawSvg: ["svg", source],
    animate: ["gif", source],
  }[call];
  if (!words) return undefined;
  const args = [join(ROOT, "lib/cli.js"), ...words, `--shapes=${shape.join("x")}`];
  return time(() => execFileSync(process.execPath, args, { stdio: "ignore" }));
}

/** @param {Model} model */
function crateTimes({ source, shape, calls }) {
  // The workspace builds for a small download. A crate that depends on this one would build it for speed.
  const fast = ["--config=profile.bench.opt-level=3", "--config=profile.bench.lto=false"];
  const args = [
    "bench",
    "--quiet",
    ...fast,
    "--package=stridelab-core",
    "--bench=calls",
    "--",
    shape.join("x"),
    ...calls,
  ];
  return String(execFileSync("cargo", args, { cwd: ROOT, input: source }))
    .trim()
    .split("\n")
    .map(Number);
}

packageTools();
await init();
const round = (/** @type {number | undefined} */ ms) => ms && Number(ms.toPrecision(3));
console.log(`Milliseconds a call, on ${cpus()[0].model} with Node ${process.version}`);
for (const model of MODELS) {
  const [native, calls] = [crateTimes(model), packageCalls(model)];
  const rows = model.calls.map((call, index) => {
    const command = round(commandTime(call, model));
    return [
      call,
      { npm: round(time(calls[call])), crate: round(native[index]), ...(command && { "command line": command }) },
    ];
  });
  console.log(`\n${model.name}`);
  console.table(Object.fromEntries(rows));
}
