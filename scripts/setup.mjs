// Installs the build tools, and builds nothing.
import { main, say } from "./lib/shell.mjs";
import { setUp } from "./lib/tools.mjs";

await main(() => {
  setUp();
  say("The tools are ready");
});
