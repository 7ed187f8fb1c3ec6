// Repositories, remotes and hooks that the landing specs share.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { waitUntil } from "../support/index.js";
import { COMMIT, runScript } from "./helpers.js";

/** Adds the bare repository ~/NAME.git as a remote, and returns its path. `main` tracks the last one added. */
export function addRemote(grid, name = "origin") {
  const path = join(grid.home, `${name}.git`);
  runScript(
    grid,
    grid.repo,
    `git clone -q --bare . ${path}; git remote add ${name} ${path}; git push -qu ${name} main`,
  );
  return path;
}

/** Runs `script` in another clone of ~/origin.git, and pushes the resulting files to `branch`. */
export function pushFromOtherClone(grid, script, branch = "main") {
  const clone = `rm -rf other; git clone -q -b ${branch} origin.git other; cd other`;
  runScript(grid, grid.home, `${clone}; ${script}; ${COMMIT}; git push -q`);
}

export const writeHook = (grid, name, script) => grid.write(`demo/.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, 0o755);

/** Returns a shell script that prints a line, records its pid and then blocks until `gate` opens. */
export function createBlockingScript(grid) {
  const gate = grid.model.gate();
  const pidFile = join(grid.home, "blocked.pid");
  const script = `echo checking the files >&2; echo $$ > ${pidFile}.new; mv ${pidFile}.new ${pidFile}; ${gate.command}`;
  const waitForStart = async () => {
    await waitUntil(() => existsSync(pidFile), "the blocking script to start");
    return Number(runScript(grid, grid.home, `cat ${pidFile}`));
  };
  return { gate, script, waitForStart };
}

export const listTreeFiles = (grid, revision, cwd = grid.repo) =>
  grid.git(["ls-tree", "-r", "--name-only", revision], cwd).split("\n");

/** Returns every path that any commit of the repository has had. */
export const listCommittedFiles = (grid, cwd) => [
  ...new Set(grid.git(["log", "--all", "--format=", "--name-only"], cwd).split("\n").filter(Boolean).sort()),
];
