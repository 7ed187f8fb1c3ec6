import { existsSync } from "node:fs";
import { join } from "node:path";
import { runCliJson } from "../support/cli.js";
import { expect, test } from "../support/index.js";
import {
  COMMIT,
  expectCliError,
  expectRemoveRestoreRoundTrip,
  listChangedFiles,
  readText,
  runScript,
} from "./helpers.js";

const ADD_SUBMODULE = "git -c protocol.file.allow=always submodule -q add";

/** Takes a new session through a review, a removal, a restore and a merge. */
async function expectFullLifecycle(grid, session) {
  expect(await listChangedFiles(grid, session)).toEqual([]);
  runScript(grid, session.cwd, "echo more >> README.md; git add README.md; echo new > new.txt");
  expect(await listChangedFiles(grid, session)).toEqual(["modified README.md", "added new.txt"]);
  await expectRemoveRestoreRoundTrip(grid, session);
  await runCliJson(grid, ["merge", session.id, ...(session.base === "main" ? [] : ["--into", "main"])]);
  expect(grid.git(["show", "--format=", "--name-status", "main"], session.repo)).toBe("M\tREADME.md\nA\tnew.txt");
}

test("submodules, nested and with commits that were never pushed", async ({ grid }) => {
  runScript(
    grid,
    grid.home,
    `git clone -q demo inner; git clone -q demo lib; cd lib; ${ADD_SUBMODULE} ../inner; ${COMMIT}`,
  );
  runScript(
    grid,
    grid.repo,
    `${ADD_SUBMODULE} ../lib; git -c protocol.file.allow=always submodule -q update --init --recursive`,
  );
  runScript(grid, grid.repo, `(cd lib; touch unpushed; ${COMMIT}); ${COMMIT}`);
  const session = await grid.start();
  expect(runScript(grid, join(session.cwd, "lib"), "ls unpushed inner/README.md; git remote get-url origin")).toBe(
    `inner/README.md\nunpushed\n${grid.home}/lib`,
  );
  await expectFullLifecycle(grid, session);

  runScript(grid, join(session.cwd, "lib/inner"), `touch deep; ${COMMIT}`);
  const commit = runScript(
    grid,
    join(session.cwd, "lib"),
    `touch mine; ${COMMIT}; echo dirty > mine; git rev-parse HEAD`,
  );
  expect(await listChangedFiles(grid, session)).toEqual(["modified lib"]);
  await expectRemoveRestoreRoundTrip(grid, session);
  expect((await runCliJson(grid, ["diff", session.id])).edited_submodules).toEqual(["lib"]);
  runScript(grid, session.cwd, "git -C lib checkout -q mine");
  expect((await runCliJson(grid, ["diff", session.id])).edited_submodules).toEqual([]);
  await runCliJson(grid, ["merge", session.id]);
  await runCliJson(grid, ["rm", session.id]);
  await runCliJson(grid, ["purge", session.id]);
  expect(runScript(grid, grid.repo, "git submodule -q update --recursive; git -C lib rev-parse HEAD")).toBe(commit);
  expect(readText(grid.repo, "lib/inner/deep")).toBe("");
});

test("a submodule that the session added keeps its unpushed commits after a purge", async ({ grid }) => {
  runScript(
    grid,
    grid.home,
    `git clone -q demo inner; git clone -q demo lib; cd lib; ${ADD_SUBMODULE} ../inner; ${COMMIT}`,
  );
  const update = "git -c protocol.file.allow=always submodule -q update --init --recursive";
  const session = await grid.start();
  runScript(grid, session.cwd, `${ADD_SUBMODULE} ${grid.home}/lib vendor/lib; ${update}`);
  runScript(grid, join(session.cwd, "vendor/lib"), `(cd inner; touch deep; ${COMMIT}); touch mine; ${COMMIT}`);
  for (const step of ["merge", "rm", "purge"]) await runCliJson(grid, [step, session.id]);
  expect(
    runScript(
      grid,
      grid.repo,
      `${update}; git status -s; cd vendor/lib; ls mine inner/deep; git remote get-url origin`,
    ),
  ).toBe(`inner/deep\nmine\n${grid.home}/lib`);
});

test("a submodule that the base once had can be added again", async ({ grid }) => {
  runScript(
    grid,
    grid.home,
    `git clone -q demo inner; git clone -q demo lib; cd lib; ${ADD_SUBMODULE} ../inner; ${COMMIT}`,
  );
  const update = "git -c protocol.file.allow=always submodule -q update --init --recursive";
  const add = `${ADD_SUBMODULE} ${grid.home}/lib; ${update}`;
  // Its git directory stays, and names a directory that no longer exists.
  runScript(grid, grid.repo, `${add}; ${COMMIT}; git rm -q lib; ${COMMIT}`);
  const session = await grid.start();
  runScript(grid, session.cwd, `${add}; cd lib; (cd inner; touch deep; ${COMMIT}); touch mine; ${COMMIT}`);
  for (const step of ["merge", "rm", "purge"]) await runCliJson(grid, [step, session.id]);
  expect(runScript(grid, grid.repo, `${update}; git status -s; ls lib/mine lib/inner/deep`)).toBe(
    "lib/inner/deep\nlib/mine",
  );
});

test("a partial clone, which lacks the files of a base that was fetched", async ({ grid }) => {
  runScript(grid, grid.repo, `seq 50 > long; ${COMMIT}; git config uploadpack.allowFilter true`);
  runScript(grid, grid.repo, `git clone -q --filter=blob:none "file://$PWD" ../partial`);
  const session = await grid.start({ repo: "~/partial", base: "origin/main" });
  runScript(grid, grid.repo, `seq 51 > long; ${COMMIT}`);
  runScript(grid, session.cwd, "git fetch -q; seq 0 50 > long");
  expect(await listChangedFiles(grid, session)).toEqual(["modified long"]);
  await runCliJson(grid, ["update", session.id]);
  expect(readText(session.cwd, "long")).toMatch(/^0\n.*\n51\n$/s);

  runScript(grid, grid.repo, `git switch -qc fix; seq 52 > long; ${COMMIT}; git switch -q -; seq 53 > long; ${COMMIT}`);
  runScript(grid, grid.repo, `git clone -q --filter=blob:none "file://$PWD" ../fresh`);
  expect(await listChangedFiles(grid, await grid.start({ repo: "~/fresh", branch: "fix" }))).toEqual(["modified long"]);
});

test("a detached HEAD", async ({ grid }) => {
  grid.git(["switch", "--detach"]);
  const session = await grid.start();
  expect(grid.git(["rev-parse", "HEAD"])).toMatch(new RegExp(`^${session.base}`));
  await expectCliError(grid, ["merge", session.id], /name the branch/);
  await expectFullLifecycle(grid, session);
});

test("a slow hook holds up no other session, and a failing one leaves nothing behind", async ({ grid }) => {
  const gate = grid.model.gate();
  const hook = `#!/bin/sh
case "$PWD" in *slow) touch "$HOME/began"; ${gate.command};; *failing) echo no luck >&2; exit 1;; esac`;
  grid.write("demo/.git/hooks/post-checkout", hook, 0o755);
  const slow = grid.start({ name: "slow" });
  await expect.poll(() => existsSync(join(grid.home, "began"))).toBe(true);
  await expectFullLifecycle(grid, await grid.start({ name: "quick" }));
  await expect(grid.start({ name: "failing" })).rejects.toThrow("no luck");
  gate.open();
  expect(await slow).toMatchObject({ live: true });
  expect(runScript(grid, grid.repo, "git worktree list; git branch; ls $AGENTGRID_HOME/worktrees")).not.toContain(
    "failing",
  );
});

test("file names in other scripts, and ones that are not UTF-8", async ({ grid }) => {
  // macOS takes only UTF-8.
  const nonUtf8Name = process.platform === "linux" ? "$'caf\\xe9.txt'" : "caf\ufffd.txt";
  runScript(grid, grid.repo, `echo one > ${nonUtf8Name}; echo kept > old-${nonUtf8Name}; ${COMMIT}`);
  const session = await grid.start({ name: "メモを直す" });
  runScript(grid, session.cwd, `echo two > ${nonUtf8Name}; echo memo > 'メモ "1".txt'; echo x > $'line\\nbreak'`);
  const { files } = await runCliJson(grid, ["diff", session.id]);
  expect(files.map(({ path }) => path)).toEqual(["caf\ufffd.txt", "line\nbreak", 'メモ "1".txt']);
  const diff = await grid.api("GET", `/sessions/${session.id}/changes/diff?key=${encodeURIComponent(files[0].key)}`);
  expect(diff.hunks[0].lines).toEqual(["-one", "+two"]);
  await expectRemoveRestoreRoundTrip(grid, session);
  await runCliJson(grid, ["merge", session.id]);
  expect(runScript(grid, grid.repo, `cat ${nonUtf8Name}`)).toBe("two");
});

test("ten sessions created, merged and removed at once", async ({ grid }) => {
  const sessions = await Promise.all(Array.from({ length: 10 }, () => grid.start()));
  for (const field of ["name", "branch", "cwd", "port"]) {
    expect(new Set(sessions.map((session) => session[field])).size).toBe(10);
  }
  for (const { cwd, name } of sessions) runScript(grid, cwd, `cp README.md ${name}.md`);
  await Promise.all(sessions.map(({ id }) => runCliJson(grid, ["merge", id])));
  await Promise.all(sessions.map(({ id }) => runCliJson(grid, ["rm", id])));
  expect(runScript(grid, grid.repo, "git status --short; git branch; ls | grep -c md")).toBe("* main\n11");
});
