// Locates the programs that are often missing from a system, or too old. As a script, exits with 1 if one is not found.
import { spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";

/** Where tests/run installs them. */
const INSTALL_DIRECTORY = join(import.meta.dirname, "../../target/test-tools/bin");
/** git 2.54 added hooks that are set in the config. */
const MIN_VERSIONS = { git: "2.54", gh: "2.40" };

function isRecentEnough(path, minVersion) {
  const version = spawnSync(path, ["--version"], { encoding: "utf8" }).stdout?.match(/\d+\.\d+/)?.[0];
  return version !== undefined && version.localeCompare(minVersion, "en", { numeric: true }) >= 0;
}

/** Returns the path of `name`, a key of MIN_VERSIONS. The machine's own program comes first. */
export function findTool(name) {
  const candidates = [...process.env.PATH.split(delimiter), INSTALL_DIRECTORY].map((directory) =>
    join(directory, name),
  );
  const path = candidates.find((candidate) => isRecentEnough(candidate, MIN_VERSIONS[name]));
  if (!path)
    throw new Error(`The tests need ${name} ${MIN_VERSIONS[name]} or later, in PATH or installed by tests/run.`);
  return path;
}

if (import.meta.main) {
  try {
    for (const name of Object.keys(MIN_VERSIONS)) findTool(name);
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
