// Worktrees and repositories that are moved or deleted outside agentgrid.
import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { runCliJson } from "../support/cli.js";
import { expect, runInShell, startShell, test } from "../support/index.js";
import { COMMIT, expectCliError, getFingerprint, listChangedFiles, readText, runScript } from "../work/helpers.js";

async function startWithWork(grid) {
  const session = await startShell(grid);
  runScript(grid, session.cwd, `echo committed > a.txt; ${COMMIT}; echo loose > b.txt`);
  return session;
}

for (const [method, move] of Object.entries({ "by git": "git worktree move", manually: "mv" })) {
  test(`a worktree that was moved ${method} is reported as missing, and is never followed or deleted`, async ({
    grid,
  }) => {
    const session = await startWithWork(grid);
    const moved = join(grid.home, "moved");
    runScript(grid, grid.repo, `${move} '${session.cwd}' '${moved}'`);
    await grid.restart();
    await runInShell(grid, session, "test -e b.txt");
    for (const command of ["diff", "merge"]) await expectCliError(grid, [command, session.id], /does not exist/);
    await runCliJson(grid, ["stop", session.id]);
    await expectCliError(grid, ["resume", session.id], session.cwd);
    expect(await runCliJson(grid, ["tidy"])).toEqual([]);

    await runCliJson(grid, ["rm", session.id]);
    await grid.api("DELETE", `/removed/${session.id}`);
    expect([readText(moved, "b.txt"), grid.git(["show", `${session.branch}:a.txt`])]).toEqual(["loose\n", "committed"]);
  });
}

test("while a repository is missing its sessions run and keep their work, and they recover when it returns", async ({
  grid,
}) => {
  const [session, removed] = [await startWithWork(grid), await startWithWork(grid)];
  const before = getFingerprint(grid, removed.cwd);
  await grid.kill();
  const movedPath = join(grid.home, "away");
  renameSync(grid.repo, movedPath);
  await grid.serve({ cwd: grid.home });

  await runInShell(grid, session, "echo more >> b.txt");
  await expect(grid.api("GET", `/sessions/${session.id}/changes`)).rejects.toThrow(grid.repo);
  await expect(grid.api("POST", `/sessions/${session.id}/land`, { step: "merge" })).rejects.toThrow(grid.repo);
  expect([await grid.api("POST", "/tidy"), await grid.api("GET", "/conflicts")]).toEqual([[], []]);
  await grid.api("DELETE", `/sessions/${removed.id}`);
  await startShell(grid, { repo: movedPath });
  expect(existsSync(grid.repo)).toBe(false);

  renameSync(movedPath, grid.repo);
  expect(await listChangedFiles(grid, session)).toEqual(["added a.txt", "added b.txt"]);
  await runCliJson(grid, ["restore", removed.id]);
  expect(getFingerprint(grid, removed.cwd)).toBe(before);
  await runCliJson(grid, ["merge", session.id]);
  expect(readText(grid.repo, "b.txt")).toBe("loose\nmore\n");
});

test("another repository at the same path is not modified, and the files are kept", async ({ grid }) => {
  const session = await startWithWork(grid);
  rmSync(join(grid.repo, ".git"), { recursive: true });
  runScript(grid, grid.repo, `git init -q; echo other > README.md; ${COMMIT}`);
  const other = getFingerprint(grid, grid.repo);

  expect((await grid.cli(["merge", session.id])).code).toBe(1);
  await runCliJson(grid, ["rm", session.id]);
  await runCliJson(grid, ["restore", session.id]);
  expect([readText(session.cwd, "a.txt"), readText(session.cwd, "b.txt")]).toEqual(["committed\n", "loose\n"]);
  expect(getFingerprint(grid, grid.repo)).toBe(other);
});

test("a server whose own directory was deleted still starts sessions elsewhere", async ({ grid }) => {
  await grid.kill();
  const directory = join(grid.write("passing/file", ""), "..");
  await grid.serve({ cwd: directory });
  rmSync(directory, { recursive: true });
  await expect(grid.start()).rejects.toThrow(/passing.* does not exist/);
  await runInShell(grid, await startShell(grid, { repo: grid.repo }), "test -e README.md");
});
