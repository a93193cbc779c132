// Builds everything, then runs each benchmark in bench/, or the one that is named with the arguments after it.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { NODE_RELAXED } from "./lib/node.mjs";
import { PACKAGE, build } from "./lib/parts.mjs";
import { Failure, ROOT, main, run, say } from "./lib/shell.mjs";

await main(async () => {
  const all = readdirSync(join(ROOT, "bench")).flatMap((file) => /^(.+)\.mjs$/.exec(file)?.[1] ?? []);
  const [named, ...args] = process.argv.slice(2);
  if (named && !all.includes(named)) throw new Failure(`usage: npm run bench -- [${all.join(" | ")}] [ARGUMENT...]`);
  await build([...PACKAGE, "site"]);
  for (const name of named ? [named] : all) {
    say(name);
    run([...NODE_RELAXED, `bench/${name}.mjs`, ...args], { stdout: true });
  }
});
