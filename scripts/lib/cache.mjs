// Keeps what is slow to build under a hash of its sources, so that no clone on this machine builds it twice.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { CACHE, ROOT, output } from "./shell.mjs";

const BUILDS = join(CACHE, "builds");
const BUILDS_KEPT = 60;
const NOT_SOURCES = new Set(["tests", "examples", "benches", "target"]);
const SETTINGS = ["Cargo.toml", "Cargo.lock", ".cargo", "node_modules/binaryen/package.json"];

/** A hash of `facts` and of the files under `paths`. @param {string[]} paths @param {unknown} facts */
function fingerprint(paths, facts) {
  const hash = createHash("sha256").update(JSON.stringify(facts));
  /** @param {string} path */
  const visit = (path) => {
    const file = join(ROOT, path);
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (stats?.isFile()) hash.update(`${path} ${stats.size} `).update(fs.readFileSync(file));
    if (!stats?.isDirectory()) return;
    for (const name of fs.readdirSync(file).toSorted()) if (!NOT_SOURCES.has(name)) visit(`${path}/${name}`);
  };
  paths.forEach(visit);
  return hash.digest("hex").slice(0, 20);
}

function prune() {
  const used = (/** @type {string} */ name) => fs.statSync(join(BUILDS, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const newestFirst = fs.readdirSync(BUILDS).toSorted((a, b) => used(b) - used(a));
  for (const name of newestFirst.slice(BUILDS_KEPT)) fs.rmSync(join(BUILDS, name), { recursive: true, force: true });
}

/**
 * The folder that `make` fills from `sources`, taken from the cache if they have not changed.
 * @param {string} name
 * @param {string[]} sources Files and folders of the checkout.
 * @param {unknown} options Whatever else the result depends on.
 * @param {(folder: string) => void} make
 */
export function cached(name, sources, options, make) {
  const flags = Object.entries(process.env).filter(([key]) => /RUSTFLAGS$|^CARGO_PROFILE_/.test(key));
  const facts = [options, output(["rustc", "--version"]), flags, fingerprint(SETTINGS, null)];
  const place = () => join(BUILDS, `${name}-${fingerprint(sources, facts)}`);
  const folder = place();
  if (fs.existsSync(folder)) {
    fs.utimesSync(folder, new Date(), new Date());
    return folder;
  }
  fs.mkdirSync(BUILDS, { recursive: true });
  prune();
  const draft = fs.mkdtempSync(`${folder}-draft`);
  try {
    make(draft);
  } catch (error) {
    fs.rmSync(draft, { recursive: true, force: true });
    throw error;
  }
  // Sources that were edited meanwhile may be partly in the result, which must then not answer to their hash.
  if (place() !== folder || fs.existsSync(folder)) return draft;
  fs.renameSync(draft, folder);
  return folder;
}
