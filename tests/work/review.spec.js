import { existsSync } from "node:fs";
import { join } from "node:path";
import { runCliJson } from "../support/cli.js";
import { expect, runInShell, startShell, test } from "../support/index.js";
import { COMMIT, expectCliError, listChangedFiles, readText, runScript } from "./helpers.js";

const LONG_FILE = `seq 100 > long.txt; ${COMMIT}`;
const buildEditCommand = (line, text) => `sed -i.bak '${line}s/.*/${text}/' long.txt; rm long.txt.bak`;
const waitForWork = (grid, session, expected) =>
  expect.poll(async () => (await grid.session(session)).work).toMatchObject(expected);

test("the changes are those since the merge base, whether committed, staged or new", async ({ grid }) => {
  runScript(grid, grid.repo, `echo '*.log' > .gitignore; touch gone; ${LONG_FILE}`);
  const session = await grid.start();
  runScript(grid, grid.repo, `touch only-in-base; ${COMMIT}`);
  runScript(
    grid,
    session.cwd,
    `echo first > committed; git rm -q gone; ${COMMIT}; echo staged >> README.md; git add README.md
     mv long.txt moved.txt; echo 101 >> moved.txt; printf 'a\\0b' > data; ln -s /nowhere link; touch out.log`,
  );
  const patch = await grid.cli(["diff", session.id]);
  runScript(grid, session.cwd, "head -c 9000000 /dev/zero > huge");
  const { files, work } = await runCliJson(grid, ["diff", session.id]);
  expect(files).toMatchObject([
    { path: "README.md", status: "modified", added: 1, uncommitted: true },
    { path: "committed", status: "added", uncommitted: false },
    { path: "data", content: "binary" },
    { path: "gone", status: "deleted" },
    { path: "huge", content: "too_large" },
    { path: "link", added: 1 },
    { path: "moved.txt", old_path: "long.txt", status: "renamed", added: 1, removed: 0 },
  ]);
  expect(work).toMatchObject({ added: 4, removed: 0, ahead: 1, behind: 1 });
  grid.write("patch", patch.stdout);
  expect(runScript(grid, grid.repo, "git apply --exclude=data ~/patch; tail -n 1 moved.txt")).toBe("101");
});

test("line ends that git converts are no change", async ({ grid }) => {
  runScript(grid, grid.repo, `printf 'a\\r\\nb\\r\\n' > kept.txt; ${COMMIT}`);
  runScript(
    grid,
    grid.repo,
    `printf '* text=auto\\n*.bat eol=crlf\\n' > .gitattributes; printf 'a\\nb\\n' > run.bat; ${COMMIT}`,
  );
  const session = await grid.start();
  runScript(grid, session.cwd, "printf 'c\\r\\n' | tee -a kept.txt >> run.bat");
  expect((await runCliJson(grid, ["diff", session.id])).work).toMatchObject({ files: 2, added: 2, removed: 0 });
});

test("the badge and the branch follow the worktree, with no git call while it is idle", async ({ grid }) => {
  const git = runScript(grid, grid.repo, "command -v git");
  runScript(grid, grid.repo, `echo '*.log' > .gitignore; ${COMMIT}`);
  const [idle, busy] = [await grid.start(), await grid.start()];
  // A change during the first scan would be included in it, and trigger another.
  for (const session of [idle, busy]) await waitForWork(grid, session, { files: 0 });
  runScript(grid, idle.cwd, "echo one > new.txt");
  await waitForWork(grid, idle, { added: 1 });
  grid.write("../bin/git", `#!/bin/sh\necho "$PWD" >> "$HOME/calls"; exec ${git} "$@"`, 0o755);
  runScript(grid, idle.cwd, "echo noise > dev.log");

  runScript(grid, busy.cwd, "mkdir -p a/b; echo one > a/b/first");
  await waitForWork(grid, busy, { added: 1, uncommitted: 1 });
  runScript(grid, busy.cwd, "echo two >> a/b/first");
  await waitForWork(grid, busy, { added: 2 });
  runScript(grid, busy.cwd, `${COMMIT}; git switch -qc renamed`);
  await waitForWork(grid, busy, { added: 2, uncommitted: 0, ahead: 1 });
  await grid.waitForState(busy, ({ branch }) => branch === "renamed");
  runScript(grid, grid.repo, "git merge -q renamed");
  await waitForWork(grid, busy, { files: 0, merged: true });
  await waitForWork(grid, idle, { behind: 1 });
  expect(readText(grid.home, "calls")).toContain(busy.cwd);
  expect(readText(grid.home, "calls").split("\n")).not.toContain(idle.cwd);
});

test("in a tree with more directories than are watched, terminal output triggers a scan", async ({ grid }) => {
  runScript(grid, grid.repo, `mkdir -p $(seq 1000) z/deep; touch $(seq -f %g/f 1000) z/deep/f; ${COMMIT}`);
  const session = await startShell(grid);
  await waitForWork(grid, session, { files: 0 });
  await runInShell(grid, session, "echo one > z/deep/f");
  await waitForWork(grid, session, { added: 1 });
});

test("a scan runs no program that the worktree chooses, and writes nothing", async ({ grid }) => {
  const [first, second] = [await grid.start(), await grid.start()];
  const keys = "filter.x=y.clean filter.x=y.process diff.x.textconv diff.external merge.x.driver core.fsmonitor";
  runScript(
    grid,
    grid.repo,
    `for key in ${keys}; do git config $key ./trap; done; git config filter.x=y.required true`,
  );
  for (const { cwd, name } of [first, second]) {
    runScript(
      grid,
      cwd,
      `printf '#!/bin/sh\\ntouch "$HOME/ran"' > trap; chmod +x trap; echo '* filter=x=y diff=x merge=x' > .gitattributes
       echo ${name.padEnd(6, "!").slice(-6)} > README.md; echo 'gitdir: /nowhere' > .git`,
    );
  }
  const stored = () => runScript(grid, grid.repo, "find .git -type f -exec cksum {} + | sort");
  const before = stored();
  expect(await listChangedFiles(grid, first)).toContain("modified README.md");
  expect((await grid.cli(["diff", first.id])).stdout).toContain("+shell!");
  expect(await runCliJson(grid, ["conflicts"])).toMatchObject([{ files: ["README.md"] }]);
  await grid.api("GET", `/sessions/${first.id}/removal`);
  expect(stored()).toBe(before);
  expect(existsSync(join(grid.home, "ran"))).toBe(false);
});

test("the forecast flags real conflicts only, between sessions and with the base", async ({ grid }) => {
  runScript(grid, grid.repo, LONG_FILE);
  const [top, bottom, conflicting] = [await grid.start(), await grid.start(), await grid.start()];
  runScript(grid, top.cwd, `${buildEditCommand(5, "top")}; echo same > both; ${COMMIT}`);
  runScript(grid, bottom.cwd, `${buildEditCommand(95, "bottom")}; echo same > both`);
  expect(await runCliJson(grid, ["conflicts"])).toEqual([]);

  runScript(grid, conflicting.cwd, `${buildEditCommand(5, "conflicting")}; mv long.txt renamed.txt`);
  const pair = { sessions: [top.id, conflicting.id], base: null, files: expect.arrayContaining(["long.txt"]) };
  await waitForWork(grid, top, { conflicts: [pair] });
  expect(await runCliJson(grid, ["conflicts"])).toEqual([pair]);
  expect((await grid.sessions()).map(({ flags }) => flags)).toEqual([["conflict"], [], ["conflict"]]);

  runScript(grid, conflicting.cwd, "rm renamed.txt; git checkout -q .");
  runScript(grid, grid.repo, `${buildEditCommand(95, "base")}; ${COMMIT}`);
  await waitForWork(grid, bottom, { conflicts: [{ sessions: [bottom.id], base: "main", files: ["long.txt"] }] });
  await waitForWork(grid, top, { conflicts: [] });
});

test("sessions that began at different times conflict only over their own edits", async ({ grid }) => {
  runScript(grid, grid.repo, LONG_FILE);
  const early = await grid.start();
  runScript(grid, early.cwd, `${buildEditCommand(5, "early")}; ${buildEditCommand(50, "early")}`);
  runScript(grid, grid.repo, `${buildEditCommand(5, "base")}; ${buildEditCommand(95, "base")}; ${COMMIT}`);
  const late = await grid.start();
  runScript(grid, late.cwd, buildEditCommand(95, "late"));
  expect(await runCliJson(grid, ["conflicts"])).toMatchObject([{ sessions: [early.id], base: "main" }]);

  await runCliJson(grid, ["update", early.id, "--hand-over"]);
  runScript(grid, early.cwd, `git show main:long.txt > long.txt; ${buildEditCommand(50, "early")}`);
  expect(await runCliJson(grid, ["conflicts"])).toEqual([]);
  runScript(grid, early.cwd, "git reset -q --hard");
  runScript(grid, late.cwd, buildEditCommand(50, "late"));
  expect(await runCliJson(grid, ["conflicts"])).toMatchObject([{ base: "main" }, { sessions: [early.id, late.id] }]);
});

test("sessions conflict over a file that the base renamed between their starts", async ({ grid }) => {
  runScript(grid, grid.repo, LONG_FILE);
  const early = await grid.start();
  runScript(grid, grid.repo, `git mv long.txt moved.txt; ${COMMIT}`);
  const late = await grid.start();
  runScript(grid, early.cwd, buildEditCommand(5, "early"));
  runScript(grid, late.cwd, "sed -i 95s/.*/late/ moved.txt");
  expect(await runCliJson(grid, ["conflicts"])).toEqual([]);
  runScript(grid, late.cwd, "sed -i 5s/.*/late/ moved.txt");
  expect(await runCliJson(grid, ["conflicts"])).toEqual([
    { sessions: [early.id, late.id], base: null, files: ["moved.txt"] },
  ]);
});

test("a new file in a directory that was renamed conflicts, as it does for git", async ({ grid }) => {
  runScript(grid, grid.repo, `mkdir old dead; seq 50 > old/a; seq 50 99 > dead/a; ${COMMIT}`);
  const [adder, mover] = [await grid.start(), await grid.start()];
  runScript(grid, adder.cwd, "echo new | tee old/b > dead/b");
  runScript(grid, mover.cwd, "mv old new; rm -r dead");
  expect(await runCliJson(grid, ["conflicts"])).toMatchObject([{ base: null, files: ["old/b"] }]);
  await runCliJson(grid, ["merge", mover.id]);
  expect(await runCliJson(grid, ["conflicts"])).toMatchObject([{ base: "main", files: ["old/b"] }]);
  await expectCliError(grid, ["merge", adder.id], /conflicts with main in new\/b\./);
});

test("work that was only left behind is not called merged, and a base that no longer exists is no target", async ({
  grid,
}) => {
  grid.git(["branch", "topic"]);
  const session = await grid.start({ base: "topic" });
  runScript(grid, grid.repo, `touch later; ${COMMIT}; git branch -f topic`);
  runScript(grid, session.cwd, `touch mine; ${COMMIT}; git switch -q --detach topic`);
  expect(await runCliJson(grid, ["diff", session.id])).toMatchObject({ work: { merged: false }, target: "topic" });
  grid.git(["branch", "-D", "topic"]);
  expect((await runCliJson(grid, ["diff", session.id])).target).toBe(null);
});

test("a file where another session has a directory conflicts", async ({ grid }) => {
  const [file, directory] = [await grid.start(), await grid.start()];
  runScript(grid, file.cwd, "echo text > notes");
  runScript(grid, directory.cwd, "mkdir notes; echo other > notes/a");
  expect(await runCliJson(grid, ["conflicts"])).toMatchObject([{ files: expect.arrayContaining(["notes"]) }]);
});

test("entries in the shared stash are warned of", async ({ grid }) => {
  const session = await grid.start({ name: "hoarder" });
  runScript(grid, session.cwd, "echo more >> README.md; git stash -q");
  await grid.waitForState(session, ({ flags }) => flags.includes("stash"));
  expect((await grid.cli(["conflicts"])).stderr).toContain("the stash has entries of hoarder");
  const second = await grid.start({ name: "other" });
  runScript(grid, second.cwd, "echo else >> README.md; git stash -q");
  await waitForWork(grid, second, { stashed: 1 });
  expect((await grid.cli(["conflicts"])).stderr).toContain("the stash has entries of hoarder, other");
  grid.git(["stash", "drop", "stash@{1}"]);
  await waitForWork(grid, session, { stashed: 0 });
});
