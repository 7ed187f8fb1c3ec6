// kill -9 at seeded points of create, merge and remove. A point is a count of changes on disk, so that
// the kills fall among the steps on a slow machine and a fast one alike.
import { existsSync, readdirSync, watch } from "node:fs";
import { join } from "node:path";
import { Random } from "../emulator/streams.js";
import { expect, test } from "../support/index.js";
import { COMMIT, expectCliError, getFingerprint, runScript } from "../work/helpers.js";
import { findKeeper, waitForChildProcesses } from "./helpers.js";

const ROUNDS = Number(process.env.AGENTGRID_TEST_CRASHES ?? 8);
test.describe.configure({ timeout: 60_000 + ROUNDS * 5000 });

/** Runs `operation`, and counts the changes that it makes. Kills the server at change number `killAtChange`. */
async function countChanges(grid, operation, killAtChange) {
  const roots = [grid.state, join(grid.repo, ".git")];
  const isShallow = (path) => path.split("/").length <= 3 && !path.startsWith("objects/");
  const inside = (root) =>
    readdirSync(root, { recursive: true })
      .filter(isShallow)
      .map((path) => join(root, path));
  let [count, killed] = [0, undefined];
  const recordChange = () => {
    if (++count === killAtChange) killed = grid.kill();
  };
  const paths = [...roots, grid.repo, ...roots.flatMap(inside)].filter((path) => !path.endsWith(".sock"));
  const watchers = paths.filter(existsSync).map((path) => watch(path, recordChange));
  await operation().catch((error) => {
    if (!killed) throw error;
  });
  for (const watcher of watchers) watcher.close();
  if (killAtChange) await (killed ?? grid.kill());
  return count;
}

/** `prepare` makes a round's `operation`, and the `check` that runs once the next server is up. */
async function crashRepeatedly(grid, seed, prepare) {
  const random = new Random(seed);
  const uninterruptedRound = await prepare("whole");
  const changes = await countChanges(grid, uninterruptedRound.operation);
  await uninterruptedRound.check();
  for (let round = 0; round < ROUNDS; round++) {
    const { operation, check } = await prepare(`round-${round}`);
    const killAtChange = Math.ceil((changes * (round + random.int(1, 100) / 100)) / ROUNDS);
    await test.step(`killed at change ${killAtChange} of ${changes}`, async () => {
      await countChanges(grid, operation, killAtChange);
      await grid.serve();
      await waitForChildProcesses(grid);
      await check();
    });
  }
  grid.git(["fsck", "--no-dangling"]);
}

const findSessionByName = async (grid, name) => (await grid.sessions()).find((session) => session.name === name);

async function removeAndPurge(grid, { id }) {
  await grid.api("DELETE", `/sessions/${id}`);
  await grid.api("DELETE", `/removed/${id}`);
}

test("a create that is interrupted leaves nothing, or a session that works or can be removed", async ({ grid }) => {
  runScript(grid, grid.repo, `for n in $(seq 40); do echo $n > file-$n; done; ${COMMIT}`);
  const main = getFingerprint(grid, grid.repo);
  await crashRepeatedly(grid, 1, (name) => ({
    operation: () => grid.start({ name }),
    async check() {
      const foundSession = await findSessionByName(grid, name);
      if (foundSession) {
        const session = await grid.waitForState(foundSession, ({ state }) => state !== "starting");
        expect(session.live).toBe(Boolean(findKeeper(grid, session)));
        const resumed = session.live || (await grid.cli(["resume", session.id])).code === 0;
        if (resumed) expect(runScript(grid, session.cwd, "git status --short; ls | wc -l")).toBe("41");
        else await expectCliError(grid, ["merge", session.id], /creation of the worktree did not finish/);
        await removeAndPurge(grid, session);
      }
      expect(grid.listStoredSessionIds()).toEqual([]);
      expect(readdirSync(join(grid.state, "worktrees"))).toEqual([]);
      expect(runScript(grid, grid.repo, "git for-each-ref --format='%(refname)'; git worktree list | wc -l")).toBe(
        "refs/heads/main\n1",
      );
      expect(getFingerprint(grid, grid.repo)).toBe(main);
    },
  }));
});

test("a merge that is interrupted happened wholly or not at all, and can be repeated", async ({ grid }) => {
  grid.write("demo/README.md", "the user's uncommitted work\n");
  await crashRepeatedly(grid, 2, async (name) => {
    const session = await grid.start({ name });
    runScript(grid, session.cwd, `echo 1 > ${name}-a; ${COMMIT}; echo 2 > ${name}-b`);
    runScript(grid, grid.repo, `echo 3 > ${name}-main; git add ${name}-main; git commit -qm 'Move on'`);
    const tip = grid.git(["rev-parse", "main"]);
    const merge = () => grid.api("POST", `/sessions/${session.id}/land`, { step: "merge" });
    return {
      operation: merge,
      async check() {
        expect(grid.git(["status", "--short"])).toBe("M README.md");
        if (grid.git(["rev-parse", "main"]) === tip) await merge();
        expect(
          runScript(grid, grid.repo, `cat ${name}-{a,b,main} README.md; git status --short; git rev-parse main^`),
        ).toBe(`1\n2\n3\nthe user's uncommitted work\n M README.md\n${tip}`);
        await removeAndPurge(grid, session);
      },
    };
  });
});

test("a removal that is interrupted is undone, or can be restored, to the byte", async ({ grid }) => {
  runScript(grid, grid.repo, `echo .env > .gitignore; for n in 1 2 3; do echo $n > file-$n; done; ${COMMIT}`);
  await crashRepeatedly(grid, 3, async (name) => {
    const session = await grid.start({ name });
    const work = `echo a > new; ${COMMIT}; echo b > file-1; git add file-1; echo c > file-1; echo d > .env; touch e`;
    runScript(grid, session.cwd, work);
    const before = getFingerprint(grid, session.cwd);
    return {
      operation: () => grid.api("DELETE", `/sessions/${session.id}`),
      async check() {
        if (!(await findSessionByName(grid, name))) await grid.api("POST", `/removed/${session.id}/restore`);
        // The server undoes it in the background, and a stop waits for that.
        await grid.api("POST", `/sessions/${session.id}/stop`);
        expect(getFingerprint(grid, session.cwd)).toBe(before);
        await removeAndPurge(grid, session);
      },
    };
  });
});
