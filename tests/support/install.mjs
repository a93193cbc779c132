// Projects outside the checkout that have the package installed, as a user's would.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { ROOT, WINDOWS } from "../../scripts/lib/shell.mjs";

/** The environment without what `npm test` adds for this checkout. */
const CLEAN = Object.fromEntries(
  Object.entries(process.env).filter(
    ([key]) => !/^(npm_(package_|lifecycle_|command|config_local_prefix)|NODE_TEST_|GIT_)/.test(key),
  ),
);

/**
 * Runs a command that must succeed, and gives its standard output.
 * @param {string} cwd
 * @param {string[]} command
 * @param {Record<string, string>} [env]
 */
export function sh(cwd, [program, ...args], env) {
  const shell = WINDOWS && program.startsWith("np");
  const options = { cwd, shell, env: { ...CLEAN, ...env }, maxBuffer: 1 << 28 };
  const { status, stdout, stderr, error } = spawnSync(program, args, options);
  if (status !== 0) throw new Error(`${[program, ...args].join(" ")} failed:\n${error ?? `${stdout}${stderr}`}`);
  return String(stdout);
}

const scratch = mkdtempSync(join(tmpdir(), "stridelab-"));
after(() => rmSync(scratch, { recursive: true, force: true }));

/** An empty folder that is removed when the tests end. */
export function folder() {
  return mkdtempSync(join(scratch, "project-"));
}

/** The path of a tarball that `npm pack` has just made. */
export function pack() {
  const destination = folder();
  sh(ROOT, ["npm", "pack", "--pack-destination", destination]);
  return join(destination, readdirSync(destination)[0]);
}

/**
 * The address of a git repository that holds the working tree as it is now. The same tree gives the same commit at the
 * same address, so Cargo need not build it again.
 */
export function repository() {
  const path = join(ROOT, "target/snapshot.git");
  rmSync(path, { recursive: true, force: true });
  mkdirSync(path, { recursive: true });
  sh(path, ["git", "init", "--quiet", "--bare"]);
  const git = [
    "git",
    `--git-dir=${path}`,
    `--work-tree=${ROOT}`,
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@localhost",
  ];
  const date = "2020-01-01T00:00:00Z";
  sh(ROOT, [...git, "add", "--all"]);
  sh(ROOT, [...git, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message=Snapshot"], {
    GIT_AUTHOR_DATE: date,
    GIT_COMMITTER_DATE: date,
  });
  return pathToFileURL(path).href;
}

/** A new project with `spec` installed. @param {string} spec What `npm install` takes. */
export function install(spec) {
  const project = folder();
  writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
  sh(project, ["npm", "install", "--prefer-offline", "--no-audit", spec]);
  return project;
}

/** Copies one of tests/package/projects into `project`. @param {string} name @param {string} project */
export function addFiles(name, project) {
  cpSync(join(ROOT, "tests/package/projects", name), project, { recursive: true });
}
