// Finds the build tools, installs those that are missing, and puts them on PATH.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { CACHE, Failure, ROOT, WINDOWS, output, prependPath, run, say, which } from "./shell.mjs";

export const TARGET = "wasm32-unknown-unknown";

const CONDA_RUST = "1.96";
const TRUNK = "0.21";

/** What `pattern` captures in a file of the checkout. @param {string} file @param {RegExp} pattern */
function stated(file, pattern) {
  const found = pattern.exec(readFileSync(join(ROOT, file), "utf8"));
  if (!found) throw new Failure(`${file} has nothing like ${pattern}.`);
  return found[1];
}

/**
 * Installs conda-forge packages in the cache, unless `program` is there already, and gives their folder of programs.
 * @param {string} name
 * @param {string} program
 * @param {string[]} packages
 */
function conda(name, program, packages) {
  const prefix = join(CACHE, name);
  if (!existsSync(join(prefix, "bin", program))) {
    say(`Installing ${packages.join(", ")} from conda-forge in ${prefix}`);
    const advice = `Check your connection, delete ${prefix} if it is there, and try again.`;
    run(["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", ...packages], { advice });
  }
  return join(prefix, "bin");
}

/**
 * Puts a crate's program on PATH, building it in the cache unless that version is at hand.
 * @param {string} crate
 * @param {string} program
 * @param {string} version In full, or its first two numbers.
 * @param {string[]} flags For `cargo install`.
 */
export function cargoTool(crate, program, version, flags = []) {
  const prefix = join(CACHE, `${program}-${version}`);
  if (!existsSync(join(prefix, "bin", WINDOWS ? `${program}.exe` : program))) {
    if (output([program, "--version"])?.includes(` ${version}`)) return;
    say(`Building ${crate} ${version} in ${prefix} (a few minutes, once)`);
    const requirement = version.split(".").length < 3 ? `~${version}` : version;
    const advice = "Check your connection, and that a C compiler and linker are installed. Then try again.";
    run(["cargo", "install", crate, "--version", requirement, "--locked", "--root", prefix, ...flags], { advice });
  }
  prependPath(join(prefix, "bin"));
}

function hasTarget() {
  const folder = output(["rustc", "--print", "target-libdir", "--target", TARGET]);
  return folder !== undefined && existsSync(folder);
}

/** An installed wasm32 target first, then conda-forge's where micromamba exists, then rustup's. */
function rust() {
  const least = stated("Cargo.toml", /^rust-version = "(.+)"/m);
  const isRecent = () => Number(output(["rustc", "--version"])?.split(".")[1]) >= Number(least.split(".")[1]);
  if (isRecent() && hasTarget()) return;
  if (!WINDOWS && (which("micromamba") || existsSync(join(CACHE, `rust-${CONDA_RUST}`)))) {
    return prependPath(
      conda(`rust-${CONDA_RUST}`, "rustc", [`rust=${CONDA_RUST}`, `rust-std-${TARGET}=${CONDA_RUST}`, "trunk"]),
    );
  }
  if (!which("rustup"))
    throw new Failure(`Rust ${least} or later with the ${TARGET} target is needed. Get it from https://rustup.rs.`);
  if (!isRecent()) throw new Failure(`Rust ${least} or later is needed. Run \`rustup update\`.`);
  say(`Adding the ${TARGET} target`);
  run(["rustup", "target", "add", TARGET], { advice: "Check your connection and try again." });
}

function nodeModules() {
  const { devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  if (!Object.keys(devDependencies).every((name) => existsSync(join(ROOT, "node_modules", name)))) {
    say("Installing npm packages");
    const advice = "Check your connection and try again.";
    // Inside `npm pack --dry-run` or `npm install -g`, those flags would reach this npm through the environment.
    run(["npm", "ci", "--ignore-scripts", "--include=dev", "--no-dry-run", "--no-global"], { advice });
  }
  prependPath(join(ROOT, "node_modules", ".bin"));
}

/** Everything that building the package needs. */
export function packageTools() {
  nodeModules();
  rust();
  cargoTool("wasm-bindgen-cli", "wasm-bindgen", stated("Cargo.lock", /name = "wasm-bindgen"\s+version = "(.+)"/));
}

/** The tool that cuts a release build's wasm into parts. Its version goes with `wasm_split_helpers` in app/. */
export function splitter() {
  cargoTool("wasm_split_cli_support", "wasm-split-cli", "0.2.4", ["--features", "build-binary"]);
}

const LAUNCHER_MARK = "Written by stridelab's set-up";

/** Lets plain `trunk` work in a new shell: where the user has none, a launcher beside cargo runs the cached one. */
function trunkLauncher() {
  const folder = join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "bin");
  const file = join(folder, WINDOWS ? "trunk.cmd" : "trunk");
  const cached = [...new Set(process.env.PATH?.split(delimiter))]
    .filter((path) => path.startsWith(CACHE))
    .join(delimiter);
  const trunk = which("trunk");
  if (!trunk?.startsWith(CACHE) || !existsSync(folder)) return;
  const note = `${LAUNCHER_MARK}: runs Trunk with the tools in its cache. Safe to delete.`;
  const script = WINDOWS
    ? `@rem ${note}\r\n@setlocal\r\n@set "PATH=${cached};%PATH%"\r\n@"${trunk}" %*\r\n`
    : `#!/bin/sh\n# ${note}\nPATH=${quote(cached)}:$PATH exec ${quote(trunk)} "$@"\n`;
  const existing = existsSync(file) ? readFileSync(file, "utf8") : undefined;
  if (existing === script || (existing !== undefined && !existing.includes(LAUNCHER_MARK))) return;
  say(`Writing ${file}, so that plain \`trunk serve\` works`);
  writeFileSync(file, script, { mode: 0o755 });
}

/** @param {string} word */
function quote(word) {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** Everything that building the site needs. */
export function siteTools() {
  packageTools();
  cargoTool("trunk", "trunk", TRUNK);
}

/** {@link siteTools}, for the user's own shell too. */
export function setUp() {
  siteTools();
  trunkLauncher();
}

const PYTHON_LINTERS = ["ruff==0.17.8", "mypy==2.5.0"];

/** Ruff and mypy, in a virtual environment of their own. */
export function pythonTools() {
  const prefix = join(CACHE, PYTHON_LINTERS.join("-").replaceAll("==", "-"));
  const programs = join(prefix, WINDOWS ? "Scripts" : "bin");
  if (!existsSync(join(programs, WINDOWS ? "mypy.exe" : "mypy"))) {
    say(`Installing ${PYTHON_LINTERS.join(" and ")} in ${prefix}`);
    const advice = "Python 3.10 or later is needed, with its venv module (on Debian, python3-venv).";
    run([WINDOWS ? "python" : "python3", "-m", "venv", prefix], { advice });
    run([join(programs, "python"), "-m", "pip", "install", "-q", "--disable-pip-version-check", ...PYTHON_LINTERS]);
  }
  return { ruff: join(programs, "ruff"), mypy: join(programs, "mypy") };
}
