// Finds the browsers and the driver that tests use, and installs those that are missing.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure, run, say, which } from "./shell.mjs";

const PROGRAM_FILES = process.env.ProgramFiles ?? "C:\\Program Files";

/** By the variable that names it: the names or paths that it goes by, and its Debian and Homebrew packages. */
const PROGRAMS = {
  CHROMIUM: {
    places: [
      "chromium",
      "google-chrome",
      "chromium-browser",
      "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
      "/Applications/Chromium.app/Contents/MacOS/Chromium",
      join(PROGRAM_FILES, "Google/Chrome/Application/chrome.exe"),
    ],
    debian: "chromium",
    homebrew: "google-chrome",
  },
  CHROMEDRIVER: { places: ["chromedriver"], debian: "chromium-driver", homebrew: "chromedriver" },
  FIREFOX: {
    places: [
      "firefox-esr",
      "firefox",
      "/Applications/Firefox.app/Contents/MacOS/firefox",
      join(PROGRAM_FILES, "Mozilla Firefox/firefox.exe"),
    ],
    debian: "firefox-esr",
    homebrew: "firefox",
  },
};

/** @typedef {keyof typeof PROGRAMS} Program */

/** @param {Program} program */
function find(program) {
  const found = PROGRAMS[program].places.map((place) =>
    /[/\\]/.test(place) ? existsSync(place) && place : which(place),
  );
  return process.env[program] || found.find(Boolean) || undefined;
}

/** The path of a browser or driver. @param {Program} program */
export function locate(program) {
  const path = find(program);
  if (path) return path;
  throw new Failure(`${PROGRAMS[program].places[0]} was not found. Install it, or set ${program} to its path.`);
}

/** Installs whichever of them is missing, where the system has a package manager that set-up knows. */
export function installBrowsers() {
  const all = /** @type {Program[]} */ (Object.keys(PROGRAMS));
  const missing = all.filter((program) => !find(program));
  if (missing.length === 0) return;
  const advice = `Install them yourself, and set ${missing.join(" and ")} to the path if it is not on PATH.`;
  const names = (/** @type {"debian" | "homebrew"} */ system) => missing.map((program) => PROGRAMS[program][system]);
  if (which("apt-get")) {
    say(`Installing ${names("debian").join(", ")} with apt-get`);
    const apt = process.getuid?.() === 0 ? ["apt-get"] : ["sudo", "apt-get"];
    const env = { DEBIAN_FRONTEND: "noninteractive" };
    run([...apt, "update", "-qq"], { advice });
    run([...apt, "install", "-y", "-qq", "--no-install-recommends", ...names("debian")], { advice, env });
  } else if (which("brew")) {
    say(`Installing ${names("homebrew").join(", ")} with Homebrew`);
    run(["brew", "install", "--cask", ...names("homebrew")], { advice });
  }
  all.forEach(locate);
}

/** Flags that keep a headless Chromium off the network and the GPU. */
export const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
];

/** Starts the system's Chromium under Playwright. */
export async function launchChromium() {
  const { chromium } = await import("playwright-core");
  return chromium.launch({ executablePath: locate("CHROMIUM"), args: CHROMIUM_FLAGS });
}
