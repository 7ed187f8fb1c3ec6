import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { runCliJson } from "../support/cli.js";
import { expect, runInShell, startShell, test } from "../support/index.js";
import {
  COMMIT,
  expectCliError,
  expectRemoveRestoreRoundTrip,
  getFingerprint,
  readText,
  runScript,
} from "./helpers.js";

const EDIT = "echo more >> README.md";

const WORK_CASES = {
  "commits, and staged, unstaged, untracked and ignored files": `${EDIT}; ${COMMIT}; ${EDIT}; git add .; ${EDIT}
    echo .env > .gitignore; echo KEY=1 > .env; mkdir empty; touch 'メモ 1.txt'; ln -s ../x link; git add -N link`,
  "edits that git is told not to see": `touch a; ${COMMIT}; git update-index --assume-unchanged a
    git update-index --skip-worktree README.md; ${EDIT}; echo hidden > a; git config status.showUntrackedFiles no`,
  "an edit that a filter hides": `git config filter.cut.clean 'head -n 1'; echo 'README.md filter=cut' > .gitattributes
    ${COMMIT}; ${EDIT}; git add .`,
  "a commit on a detached head": `git switch -q --detach; ${EDIT}; ${COMMIT}`,
  "a rebase that stopped at a conflict": `git switch -qc other; echo a > README.md; ${COMMIT}; git switch -q -
    echo b > README.md; ${COMMIT}; git rebase -q other || git branch -qD other`,
  "a nested repository": `git init -q nested; cd nested; touch a; ${COMMIT}; touch b`,
  "a merge that stopped at a conflict": `git switch -qc other; echo a > README.md; ${COMMIT}; git switch -q -
    echo b > README.md; ${COMMIT}; git merge -q other || git branch -qD other`,
};

for (const [title, script] of Object.entries(WORK_CASES)) {
  test(`a removal can be undone with ${title}`, async ({ grid }) => {
    const session = await grid.start();
    runScript(grid, session.cwd, script);
    await expectRemoveRestoreRoundTrip(grid, session);
  });
}

test("a worktree inside the worktree keeps its commits and its index", async ({ grid }) => {
  const session = await grid.start();
  const inner = join(session.cwd, "inner");
  runScript(grid, session.cwd, `git worktree add -q --detach inner; cd inner; ${EDIT}; ${COMMIT}; ${EDIT}; git add .`);
  const before = getFingerprint(grid, inner);
  await runCliJson(grid, ["rm", session.id]);
  runScript(grid, grid.repo, "git worktree prune; git gc -q --prune=now");
  await runCliJson(grid, ["restore", session.id]);
  expect(getFingerprint(grid, inner)).toBe(before);
  expect(grid.git(["worktree", "list"])).not.toContain("locked");
});

test("restoring runs no hook of the worktree, and waits for a repository that has moved", async ({ grid }) => {
  const session = await grid.start();
  grid.git(["config", "core.hooksPath", "hooks"]);
  runScript(grid, session.cwd, "mkdir hooks; echo 'touch ~/ran' > hooks/post-index-change; chmod +x hooks/*");
  await runCliJson(grid, ["rm", session.id]);
  runScript(grid, grid.repo, "mv .git ../away");
  await expectCliError(grid, ["restore", session.id], /demo\/\.git.*\.saved/);
  expect(await grid.sessions()).toEqual([]);
  runScript(grid, grid.repo, "mv ../away .git");
  await runCliJson(grid, ["restore", session.id]);
  expect(readText(session.cwd, "README.md")).toBe("# demo\n");
  expect(existsSync(join(grid.home, "ran"))).toBe(false);
});

test("what a program writes as it is stopped is saved, and the session is restored at its position", async ({
  grid,
}) => {
  const program = "trap 'echo final output > on-exit.txt; exit' HUP TERM; echo ready; sleep 600 & wait";
  grid.configure(`[agents.writer]\ncommand = ["sh", "-c", "${program}"]\n`);
  const [session, later] = [await grid.start({ agent: "writer" }), await grid.start()];
  await grid.waitForText(session, "ready");
  await runCliJson(grid, ["rm", "writer"]);
  await grid.restart();
  expect(await runCliJson(grid, ["removed"])).toMatchObject([{ id: session.id, name: "writer" }]);
  expect(await runCliJson(grid, ["restore", "writer"])).toMatchObject({
    state: "stopped",
    cause: "restored",
    port: session.port,
  });
  expect(readText(session.cwd, "on-exit.txt")).toBe("final output\n");
  expect(await grid.screen(session)).toContain("ready");
  expect((await grid.sessions()).map(({ id }) => id)).toEqual([session.id, later.id]);
  expect(await runCliJson(grid, ["removed"])).toEqual([]);
});

test("only ignored caches are dropped, they are named, and no link is followed", async ({ grid }) => {
  grid.configure('caches = ["node_modules", "target", "build"]\n');
  runScript(grid, grid.repo, `mkdir src build; touch src/a build/tracked; ${COMMIT}; mkdir ~/shared; touch ~/shared/a`);
  const session = await grid.start();
  runScript(
    grid,
    session.cwd,
    `printf 'node_modules\\nbuild\\n.env\\n' > .gitignore; mkdir -p web/node_modules target lib/node_modules
     touch web/node_modules/a target/notes build/out .env; git init -q lib/node_modules/patched
     ln -s ~/shared node_modules; ln -s ~/shared web/node_modules/link; rm -r src; ln -s ~/shared src`,
  );
  expect((await grid.api("GET", `/sessions/${session.id}/removal`)).caches).toEqual(["web/node_modules/"]);
  expect((await grid.cli(["rm", session.id])).stdout).toContain("except web/node_modules/");
  await runCliJson(grid, ["restore", session.id]);
  runScript(
    grid,
    session.cwd,
    "test ! -e web/node_modules; ls .env target/notes build/{out,tracked} lib/*/patched src/a",
  );
  await runCliJson(grid, ["rm", session.id]);
  await runCliJson(grid, ["purge", session.id]);
  expect(readdirSync(join(grid.home, "shared"))).toEqual(["a"]);
});

test("by default a directory is deleted only with proof that it is a cache", async ({ grid }) => {
  const session = await grid.start();
  runScript(
    grid,
    session.cwd,
    `printf 'data/*\\n.next\\n*.pyc\\n' > .gitignore; mkdir -p data/target .next .venv/bin src/__pycache__ tagged
     touch data/target/labels.csv package.json .next/a src/a.py src/__pycache__/a.pyc .venv/{pyvenv.cfg,bin/python}
     echo '*' > .venv/.gitignore; echo 'Signature: 8a477f597d28d172789f06886806bc55' > tagged/CACHEDIR.TAG
     touch tagged/a.pyc`,
  );
  expect(await grid.api("GET", `/sessions/${session.id}/removal`)).toMatchObject({
    caches: [".next/", ".venv/", "src/__pycache__/"],
    ignored: ["data/target/", "tagged/a.pyc"],
  });
  await runCliJson(grid, ["rm", session.id]);
  await runCliJson(grid, ["restore", session.id]);
  runScript(grid, session.cwd, "ls data/target/labels.csv tagged/a.pyc; test ! -e .next -a ! -e .venv");
});

test("branch settings are deleted and restored with the branch, and never inherited", async ({ grid }) => {
  const readSettings = () => runScript(grid, grid.repo, "git config --get-regexp '^branch' || true");
  runScript(
    grid,
    grid.repo,
    "git config branch.agentgrid/fix.remote stale; git config branch.agentgrid/fix.v2.remote other",
  );
  const unrelated = "branch.agentgrid/fix.v2.remote other";
  const session = await grid.start({ name: "fix" });
  expect(readSettings()).toBe(unrelated);

  runScript(grid, session.cwd, "git branch -q -u main; git config branch.agentgrid/fix.description $'-a\\nb'");
  const expected = readSettings();
  await runCliJson(grid, ["rm", session.id]);
  expect(readSettings()).toBe(unrelated);
  await runCliJson(grid, ["restore", session.id]);
  expect(readSettings()).toBe(expected);
});

test("tidying skips a session that runs a command, and takes idle shells and agents", async ({ grid }) => {
  grid.configure('[agents.build]\ncommand = ["sleep", "600"]\n');
  const sessions = { custom: await grid.start({ agent: "build" }) };
  for (const name of ["idle", "foreground", "detached"]) sessions[name] = await startShell(grid, { name });
  for (const agent of ["codex", "claude"]) {
    sessions[agent] = await grid.start({
      agent,
      name: agent,
      script: [{ approvedCommand: "true" }, { replyText: "Done." }],
    });
  }
  await grid.type(sessions.foreground, "sh -c 'echo $((6*7)); exec sleep 600'\r");
  await grid.waitForText(sessions.foreground, /^42/m);
  await runInShell(grid, sessions.detached, "(sleep 600 &)");
  for (const [name, session] of Object.entries(sessions)) {
    await grid.waitForState(session, ["codex", "claude"].includes(name) ? "done" : "idle");
    runScript(grid, session.cwd, `touch ${name}; ${COMMIT}`);
    grid.git(["merge", "-q", "--no-edit", session.branch]);
  }
  const expected = ["idle", "codex", "claude"];
  expect((await runCliJson(grid, ["disk"])).filter(({ tidy }) => tidy).map(({ name }) => name)).toEqual(expected);
  expect((await runCliJson(grid, ["tidy"])).map(({ name }) => name)).toEqual(expected);
  expect(await grid.sessions()).toMatchObject([{ live: true }, { live: true }, { live: true }]);
});

test("a server that is killed as it drops a cache leaves no half of it to restore", async ({ grid }) => {
  const session = await grid.start();
  runScript(
    grid,
    session.cwd,
    "echo node_modules > .gitignore; touch package.json; mkdir node_modules; cd node_modules; seq 10000 | xargs touch",
  );
  await grid.api("DELETE", `/sessions/${session.id}`);
  await grid.kill();
  await grid.serve();
  await runCliJson(grid, ["restore", session.id]);
  const cache = join(session.cwd, "node_modules");
  expect([0, 10000]).toContain(existsSync(cache) ? readdirSync(cache).length : 0);
  expect(readText(session.cwd, "README.md")).toBe("# demo\n");
});

test("the next server finishes pruning saved files, and still lists those already deleted", async ({ grid }) => {
  const session = await grid.start();
  runScript(grid, session.cwd, `echo target > .gitignore; touch Cargo.toml; echo 1 > a; ${COMMIT}; echo 2 > b`);
  const before = getFingerprint(grid, session.cwd);
  runScript(grid, session.cwd, "mkdir target; touch target/built");
  await runCliJson(grid, ["rm", session.id]);
  // This waits until the caches have been pruned.
  await runCliJson(grid, ["disk"]);
  await grid.kill();
  const saved = join(grid.state, "worktrees/.saved", session.id);
  runScript(
    grid,
    saved,
    "touch unthinned; mkdir cache files/target; touch cache/half files/target/built; echo 1 > files/a",
  );
  await grid.serve();
  await expect.poll(() => readdirSync(saved).sort()).toEqual(["files", "unchanged"]);
  expect(readdirSync(join(saved, "files")).sort()).toEqual([".git", "b"]);
  await runCliJson(grid, ["restore", session.id]);
  expect(getFingerprint(grid, session.cwd)).toBe(before);
});

test("tidying removes merged sessions, purging leaves nothing, and unmerged branches stay", async ({ grid }) => {
  const [merged, busy] = [await grid.start({ name: "fix" }), await grid.start({ name: "busy" })];
  runScript(grid, merged.cwd, "head -c 3000000 /dev/urandom > large");
  runScript(grid, busy.cwd, `touch mine; ${COMMIT}`);
  await runCliJson(grid, ["merge", merged.id, "--squash"]);
  const [before] = await runCliJson(grid, ["disk"]);
  expect(before).toMatchObject({ name: "fix", tidy: true });
  grid.git(["worktree", "lock", merged.cwd]);
  expect(await runCliJson(grid, ["tidy"])).toEqual([]);
  grid.git(["worktree", "unlock", merged.cwd]);
  expect(await runCliJson(grid, ["tidy"])).toMatchObject([{ name: "fix" }]);
  const after = (await runCliJson(grid, ["disk"])).find(({ removed }) => removed);
  expect(before.bytes - after.bytes).toBeGreaterThan(2_900_000);

  await runCliJson(grid, ["rm", busy.id]);
  for (const { id } of [merged, busy]) await runCliJson(grid, ["purge", id]);
  await expectCliError(grid, ["restore", busy.id], /no removed session/);
  expect(grid.git(["for-each-ref", "--format=%(refname:short)"])).toBe("agentgrid/busy\nmain");
  expect(runScript(grid, grid.state, "find sessions removed worktrees -mindepth 1")).toBe("");
  await expect.poll(() => grid.processes().map(({ pid }) => pid)).toEqual([grid.server.pid]);
});

test("a session whose name and branch were taken meanwhile comes back beside the new one", async ({ grid }) => {
  const first = await grid.start({ name: "fix" });
  runScript(grid, first.cwd, "touch first");
  await runCliJson(grid, ["rm", first.id]);
  expect(await grid.start({ name: "fix" })).toMatchObject({ branch: first.branch });
  expect(await runCliJson(grid, ["restore", first.id])).toMatchObject({ name: "fix-2", cwd: first.cwd });
  expect(runScript(grid, first.cwd, "git status -sb")).toBe("## agentgrid/fix-restored\n?? first");
  await runCliJson(grid, ["rm", first.id]);
  expect(grid.git(["branch", "--list", "*-restored"])).toBe("");
});

test("if saving fails, or the worktree is locked or in use, nothing is removed", async ({ grid }) => {
  const session = await startShell(grid);
  runScript(grid, session.cwd, `${EDIT}; git add .; touch new; git worktree lock .`);
  const before = getFingerprint(grid, session.cwd);
  await expectCliError(grid, ["rm", session.id], /is locked/);
  runScript(grid, session.cwd, "git worktree unlock .");
  const attachedSession = await startShell(grid, { repo: session.cwd, worktree: false, name: "attached" });
  await expectCliError(grid, ["rm", session.id], /`attached` runs in its worktree/);
  expect(await grid.session(session)).toMatchObject({ live: true });
  await runCliJson(grid, ["rm", attachedSession.id]);

  runScript(grid, grid.state, "rm -r removed; touch removed");
  await expectCliError(grid, ["rm", session.id], /nothing was removed/);
  expect(getFingerprint(grid, session.cwd)).toBe(before);
});

test("a restore that a crash interrupted is finished by the next server", async ({ grid }) => {
  const session = await grid.start();
  runScript(grid, session.cwd, "echo staged > new; git add new");
  const before = getFingerprint(grid, session.cwd);
  await runCliJson(grid, ["rm", session.id]);
  await grid.kill();
  runScript(grid, grid.state, `mv removed/${session.id} sessions/`);
  await grid.serve();
  await grid.waitForState(session, ({ work }) => work?.files === 1);
  expect(getFingerprint(grid, session.cwd)).toBe(before);
});

const WORKTREE_DELETION_CASES = {
  manually: (_, cwd) => rmSync(cwd, { recursive: true }),
  "with git": (grid, cwd) => grid.git(["worktree", "remove", cwd]),
};

for (const [method, deleteWorktree] of Object.entries(WORKTREE_DELETION_CASES)) {
  test(`a worktree that was deleted ${method} comes back from its commits`, async ({ grid }) => {
    const session = await grid.start();
    runScript(grid, session.cwd, `echo kept > mine; ${COMMIT}`);
    deleteWorktree(grid, session.cwd);
    await runCliJson(grid, ["rm", session.id]);
    await runCliJson(grid, ["restore", session.id]);
    expect(runScript(grid, session.cwd, "git status --short; cat mine")).toBe("kept");
  });
}

test("a session without a worktree leaves its directory alone, and one whose repository is gone keeps its files", async ({
  grid,
}) => {
  const [sessionWithoutWorktree, orphan] = [await grid.start({ worktree: false }), await grid.start()];
  runScript(grid, grid.repo, "touch mine.txt");
  await runCliJson(grid, ["rm", sessionWithoutWorktree.id]);
  await runCliJson(grid, ["purge", sessionWithoutWorktree.id]);
  expect(grid.git(["status", "--short"])).toBe("?? mine.txt");

  rmSync(join(grid.repo, ".git"), { recursive: true });
  await runCliJson(grid, ["rm", orphan.id]);
  expect(existsSync(orphan.cwd)).toBe(false);
  await runCliJson(grid, ["restore", orphan.id]);
  expect(readText(orphan.cwd, "README.md")).toBe("# demo\n");
});
