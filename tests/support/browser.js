// Locates Chromium. As a script, exits with 1 if it is not found.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const MACOS_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

const listCandidatePaths = (programNames) =>
  process.env.PATH.split(delimiter).flatMap((directory) => programNames.map((name) => join(directory, name)));

const chosenPath = process.env.AGENTGRID_TEST_CHROMIUM;
const browserPaths = [...listCandidatePaths(["chromium", "chromium-browser", "google-chrome"]), MACOS_CHROME];

/** Options of Playwright's `chromium.launch` for the full browser, which notifications and the benchmarks need. */
export const launchOptions = {
  executablePath: chosenPath ?? browserPaths.find(existsSync),
  args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"],
};

/** Prefers the headless shell. It has no toolbar to render for each context, which more than halves a page's CPU time. */
export const headlessShellOptions = {
  ...launchOptions,
  executablePath: chosenPath ?? [...listCandidatePaths(["chromium-headless-shell"]), ...browserPaths].find(existsSync),
};

if (import.meta.main && !launchOptions.executablePath) process.exitCode = 1;
