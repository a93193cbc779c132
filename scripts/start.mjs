// Installs what is missing, builds the playground, and serves it on loopback.
import { join } from "node:path";
import { build } from "./lib/parts.mjs";
import { serve } from "./lib/serve.mjs";
import { Failure, ROOT, main } from "./lib/shell.mjs";
import { setUp } from "./lib/tools.mjs";

const USUAL_PORT = 8080;

/** The port that the user asks for, if any. */
function chosenPort() {
  const words = process.argv.slice(2).join(" ") || (process.env.PORT && `--port ${process.env.PORT}`);
  if (!words) return undefined;
  const port = Number(/^--port[ =](\d+)$/.exec(words)?.[1]);
  if (!(port < 65536)) throw new Failure("usage: npm start -- [--port NUMBER]");
  return port;
}

await main(async () => {
  const port = chosenPort();
  setUp();
  await build(["full", "full-relaxed", "element", "site"]);
  const mounts = { "/": join(ROOT, "dist") };
  const { origin } = await serve(mounts, { port: port ?? USUAL_PORT }).catch((error) => {
    if (port === undefined) return serve(mounts);
    throw new Failure(`Port ${port} cannot be used (${error.code}). Choose another, or leave it out.`);
  });
  console.log(`\nThe playground is at ${origin}/\nPress Ctrl+C to stop.`);
});
