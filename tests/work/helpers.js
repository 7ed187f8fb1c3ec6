import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runCliJson } from "../support/cli.js";
import { expect } from "../support/index.js";

/** Runs a shell script in a directory, as the scratch user, and returns what it prints. */
export const runScript = (grid, cwd, script) =>
  execFileSync("bash", ["-ec", script], { cwd, env: grid.env, encoding: "utf8", stdio: "pipe" }).trim();

export const readText = (...path) => readFileSync(join(...path), "utf8");

/** A command that commits all files. */
export const COMMIT = "git add -A; git commit -qm 'Do some work'";

export async function expectCliError(grid, args, stderrPattern) {
  expect(await grid.cli(args)).toMatchObject({ code: 1, stderr: expect.stringMatching(stderrPattern) });
}

/** Each changed file as `status path`. */
export async function listChangedFiles(grid, { id }) {
  return (await runCliJson(grid, ["diff", id])).files.map(({ status, path }) => `${status} ${path}`);
}

/** Returns the state of a checkout: each file's mode and checksum, the index, the status and HEAD. */
export const getFingerprint = (grid, directory) =>
  runScript(
    grid,
    directory,
    `find . -name .git -prune -o -type f -perm -100 -print -o -type d -print -o -type l -print | LC_ALL=C sort
     find . -name .git -prune -o -type f -exec cksum {} + | LC_ALL=C sort
     git ls-files --stage -v; git status --short --branch --ignored; git rev-parse HEAD`,
  );

/** Removes a session, runs `git gc`, restores it, and asserts that its fingerprint is unchanged. */
export async function expectRemoveRestoreRoundTrip(grid, session, top = session.cwd) {
  const before = getFingerprint(grid, top);
  await runCliJson(grid, ["rm", session.id]);
  expect(runScript(grid, session.repo, `test ! -e '${top}'; git worktree list`)).not.toContain(top);
  runScript(grid, session.repo, "git worktree prune; git reflog expire --expire=now --all; git gc -q --prune=now");
  await runCliJson(grid, ["restore", session.id]);
  expect(getFingerprint(grid, top)).toBe(before);
  runScript(grid, top, "git fsck --no-dangling");
}
