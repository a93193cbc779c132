// npm's hook for `npm pack` and for installs from git or a folder. npm also runs it after a bare `npm install` in the
// checkout, which wants only the dependencies.
import { relative } from "node:path";
import { PACKAGE, build } from "./lib/parts.mjs";
import { ROOT, main } from "./lib/shell.mjs";

const { INIT_CWD = "", npm_command: command = "" } = process.env;
const isBareInstall = ["install", "ci"].includes(command) && relative(ROOT, INIT_CWD) === "";
if (!isBareInstall) await main(() => build(PACKAGE));
