// Creations, removals and restores that fail or are cancelled.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { runCliJson } from "../support/cli.js";
import { expect, startShell, test, waitUntil } from "../support/index.js";
import { writeHook } from "./fixtures.js";
import { COMMIT, expectCliError, getFingerprint, readText, runScript } from "./helpers.js";

const NEW_SHELL = ["new", "--agent", "shell", "--name", "work"];

function expectNothingLeft(grid) {
  expect(runScript(grid, grid.state, "find sessions removed worktrees -mindepth 1")).toBe("");
  expect(runScript(grid, grid.repo, "git for-each-ref --format='%(refname)' refs/heads refs/agentgrid")).toBe(
    "refs/heads/main",
  );
  expect(existsSync(join(grid.repo, ".git/worktrees"))).toBe(false);
  expect(readText(grid.repo, ".git/config")).not.toContain("[branch");
}

/** Returns a command that blocks, and a function that waits until it runs. */
function createBlockingCommand(grid) {
  const gate = grid.model.gate();
  const marker = join(grid.home, `blocked-${crypto.randomUUID()}`);
  return {
    command: `touch ${marker}; ${gate.command}`,
    waitUntilRunning: () => waitUntil(() => existsSync(marker)),
    release: () => gate.open(),
  };
}

const FAILING_HOOKS = {
  "leaves read-only files and locks the worktree": "mkdir -p a/b; chmod -R a-w a; git worktree lock .; rm .git",
  "moves the branch and gives it settings": "git commit -q --allow-empty -m Hook; git branch -q -u main",
};

for (const [title, script] of Object.entries(FAILING_HOOKS)) {
  test(`a failed creation leaves nothing after a hook that ${title}`, async ({ grid }) => {
    writeHook(grid, "post-checkout", `${script}; echo refused; exit 1`);
    await expectCliError(grid, NEW_SHELL, /refused/);
    expectNothingLeft(grid);
  });
}

test("a failed creation deletes the local branch that it made from a remote one", async ({ grid }) => {
  runScript(grid, grid.repo, "git clone -q --bare . ../origin.git; git -C ../origin.git branch fix");
  runScript(grid, grid.repo, "git remote add origin ../origin.git; git fetch -q");
  writeHook(grid, "post-checkout", "echo refused; exit 1");
  await expectCliError(grid, [...NEW_SHELL, "--branch", "fix"], /refused/);
  expectNothingLeft(grid);
});

test("a creation that runs out of file descriptors leaves nothing", async ({ grid }) => {
  test.skip(process.platform !== "linux", "prlimit is for Linux");
  const { pid } = grid.server;
  await runCliJson(grid, ["purge", (await runCliJson(grid, ["rm", (await grid.start()).id])).id]);
  runScript(grid, grid.repo, "rmdir .git/worktrees");
  const setLimit = (limit) => execFileSync("prlimit", ["--pid", String(pid), `--nofile=${limit}:`]);
  const openCount = readdirSync(`/proc/${pid}/fd`).length;
  let failureCount = 0;
  for (let limit = openCount + 1; ; limit++) {
    setLimit(limit);
    const session = await grid.start().catch(() => null);
    setLimit(1024);
    if (session) break;
    failureCount++;
    expectNothingLeft(grid);
  }
  expect(failureCount).toBeGreaterThan(0);
});

test("a worktree that cannot be cleaned up keeps its session, which can be removed", async ({ grid }) => {
  const refLock = join(grid.repo, ".git/refs/heads/agentgrid/work.lock");
  writeHook(grid, "post-checkout", `touch ${refLock}; echo refused; exit 1`);
  await expectCliError(grid, NEW_SHELL, /refused.*could not be deleted.*agentgrid rm work/s);
  expect(await grid.sessions()).toMatchObject([{ name: "work", state: "failed" }]);
  await expectCliError(grid, ["resume", "work"], /did not finish/);
  runScript(grid, grid.repo, `rm ${refLock}`);
  await runCliJson(grid, ["rm", "work"]);
  await runCliJson(grid, ["purge", "work"]);
  runScript(grid, grid.repo, "rmdir .git/worktrees");
  expectNothingLeft(grid);
});

const BLOCKED_CHECKOUTS = {
  hook: (grid, command) => writeHook(grid, "post-checkout", command),
  filter: (grid, command) => {
    grid.git(["config", "filter.slow.smudge", `${command}; cat`]);
    grid.write("demo/.git/info/attributes", "* filter=slow\n");
  },
};

for (const command of ["stop", "rm"]) {
  for (const [cause, block] of Object.entries(BLOCKED_CHECKOUTS)) {
    test(`${command} cancels a creation that hangs in a ${cause}`, async ({ grid }) => {
      const blocker = createBlockingCommand(grid);
      block(grid, blocker.command);
      const creation = grid.cli(NEW_SHELL);
      await blocker.waitUntilRunning();
      expect(await grid.cli([command, "work"])).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/work is (stopped|removed)/),
      });
      expectNothingLeft(grid);
      expect(await creation).toMatchObject({ code: 1, stderr: expect.stringContaining("cancelled") });
    });
  }
}

test("a refused removal does not cancel a merge", async ({ grid }) => {
  const session = await startShell(grid);
  const blocker = createBlockingCommand(grid);
  writeHook(grid, "pre-commit", blocker.command);
  runScript(grid, session.cwd, "touch new.txt; git worktree lock .");
  const merge = grid.cli(["merge", session.id, "--accept-hooks"]);
  await blocker.waitUntilRunning();
  await expectCliError(grid, ["rm", session.id], /is locked/);
  blocker.release();
  expect(await merge).toMatchObject({ code: 0 });
});

/** Holds the lock on the repository's worktree list until the returned function is called. */
async function lockWorktreeList(grid) {
  const blocker = createBlockingCommand(grid);
  runScript(grid, grid.repo, `flock .git sh -c '${blocker.command}' >/dev/null 2>&1 &`);
  await blocker.waitUntilRunning();
  return blocker.release;
}

const waitUntilBlocked = (grid, session) =>
  waitUntil(async () => {
    const { progress } = await grid.session(session).catch(() => ({}));
    return progress?.description.includes("add or remove its worktree");
  });

test("a cancelled removal or restore changes nothing, and delays no other repository", async ({ grid }) => {
  test.skip(process.platform !== "linux", "flock is for Linux");
  runScript(grid, grid.home, "git clone -q demo other");
  const other = await grid.start({ repo: join(grid.home, "other") });
  const session = await grid.start();
  runScript(grid, session.cwd, `echo 1 > a; ${COMMIT}; echo 2 > a; git add a; touch b`);
  const expected = getFingerprint(grid, session.cwd);

  for (const command of ["rm", "restore"]) {
    const unlock = await lockWorktreeList(grid);
    const result = grid.cli([command, session.id]);
    await waitUntilBlocked(grid, session);
    await runCliJson(grid, [command, other.id]);
    await grid.api("POST", `/sessions/${session.id}/cancel`);
    expect(await result).toMatchObject({ code: 1, stderr: expect.stringContaining("cancelled") });
    expect(existsSync(session.cwd)).toBe(command === "rm");
    unlock();
    await runCliJson(grid, [command, session.id]);
  }
  expect(getFingerprint(grid, session.cwd)).toBe(expected);
});

test("a restore that is cancelled in a filter leaves no partial checkout", async ({ grid }) => {
  const session = await grid.start();
  runScript(grid, grid.repo, `rm -r ${session.cwd}`);
  await runCliJson(grid, ["rm", session.id]);
  const blocker = createBlockingCommand(grid);
  BLOCKED_CHECKOUTS.filter(grid, blocker.command);
  const restore = grid.cli(["restore", session.id]);
  await blocker.waitUntilRunning();
  await grid.waitForState(session, ({ progress }) => progress?.description === "git checkout-index");
  await runCliJson(grid, ["stop", session.id]);
  expect(await restore).toMatchObject({ code: 1 });
  blocker.release();
  await runCliJson(grid, ["restore", session.id]);
  expect(readText(session.cwd, "README.md")).toBe("# demo\n");
});
