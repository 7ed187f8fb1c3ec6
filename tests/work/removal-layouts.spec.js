import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runCliJson } from "../support/cli.js";
import { expect, test } from "../support/index.js";
import { COMMIT, expectRemoveRestoreRoundTrip, readText, runScript } from "./helpers.js";

test.use({ gridOptions: { recentGit: true } });

const createRepository = (options) => `git init -q ${options} project; cd project; echo 1 > README.md; ${COMMIT}`;

const LAYOUTS = {
  reftable: createRepository("--ref-format=reftable"),
  "a reftable outside the git directory": `mkdir references; GIT_REFERENCE_BACKEND=reftable://$HOME/references ${createRepository("")}`,
  "SHA-256": createRepository("--object-format=sha256"),
  "a bare repository that must be named explicitly":
    "git clone -q --bare demo project; git config --global safe.bareRepository explicit",
  "relative worktree paths": `git config --global worktree.useRelativePaths true; ${createRepository("")}`,
  "a separate git directory": createRepository("--separate-git-dir project.git"),
};

for (const [title, script] of Object.entries(LAYOUTS)) {
  test(`removal, restore and purge work with ${title}`, async ({ grid }) => {
    runScript(grid, grid.home, script);
    const session = await grid.start({ repo: join(grid.home, "project") });
    const gitDirectory = runScript(grid, session.cwd, "git rev-parse --path-format=absolute --git-common-dir");
    const runGit = (command) => runScript(grid, grid.home, `git --git-dir=${gitDirectory} ${command}`);
    runScript(
      grid,
      session.cwd,
      `git switch -q --detach; git commit -q --allow-empty -m Detached; git switch -q -
       git update-ref refs/worktree/mark $(git commit-tree -m Marked HEAD^{tree})
       git update-ref ORIG_HEAD $(git commit-tree -m Original HEAD^{tree})
       git worktree add -q --detach inner; echo 2 >> README.md; git add README.md; touch new.txt`,
    );
    const readState = () =>
      runScript(
        grid,
        session.cwd,
        `git status --short --branch; git diff --cached; git -C inner status --short --branch
         git show --no-patch --format=%s refs/worktree/mark ORIG_HEAD; git log -g --format=%s | grep Detached`,
      );
    const expected = readState();
    await runCliJson(grid, ["rm", session.id]);
    expect(runGit("branch --list agentgrid/*")).toBe("");
    for (const command of ["worktree prune", "gc -q --prune=now"]) runGit(command);
    await runCliJson(grid, ["restore", session.id]);
    expect(readState()).toBe(expected);
    runGit("fsck --no-dangling");

    await runCliJson(grid, ["rm", session.id]);
    const { lost } = await runCliJson(grid, ["purge", session.id]);
    expect({ ...lost, commits: lost.commits.map((line) => line.split(" ")[1]).sort() }).toEqual({
      uncommitted: ["README.md"],
      filtered: [],
      untracked: ["new.txt"],
      ignored: [],
      uploads: [],
      repositories: ["inner/"],
      commits: ["Detached", "Marked"],
      error: null,
    });
    expect(runGit("for-each-ref --format='%(refname)'")).toBe("refs/heads/main");

    const deleted = await grid.start({ repo: join(grid.home, "project") });
    runScript(grid, deleted.cwd, `echo staged > a; git add a; rm -r ${deleted.cwd}`);
    await runCliJson(grid, ["rm", deleted.id]);
    await runCliJson(grid, ["restore", deleted.id]);
    expect(readText(deleted.cwd, "a")).toBe("staged\n");
  });
}

test("a rebase and a SHA-256 submodule survive a removal under reftable", async ({ grid }) => {
  const formats = "--ref-format=reftable --object-format=sha256";
  runScript(
    grid,
    grid.home,
    `git init -q ${formats} library; cd library; touch a; ${COMMIT}; cd; ${createRepository(formats)}`,
  );
  const session = await grid.start({ repo: join(grid.home, "project") });
  runScript(
    grid,
    session.cwd,
    `git -c protocol.file.allow=always submodule -q add ~/library; git -C library commit -q --allow-empty -m Unpushed
     ${COMMIT}; git switch -qc other; echo a > README.md; ${COMMIT}; git switch -q -
     echo b > README.md; ${COMMIT}; git rebase -q other || git branch -qD other`,
  );
  await expectRemoveRestoreRoundTrip(grid, session);
  await runCliJson(grid, ["rm", session.id]);
  await runCliJson(grid, ["purge", session.id]);
  const checkout = `git switch -q ${session.branch}; git submodule -q update --init; git -C library log -1 --format=%s`;
  expect(runScript(grid, session.repo, checkout)).toBe("Unpushed");
});

test("a reftable session that version 0.1.0 removed comes back on its own branch", async ({ grid }) => {
  runScript(grid, grid.home, LAYOUTS.reftable);
  const session = await grid.start({ repo: join(grid.home, "project") });
  runScript(grid, session.cwd, `touch a; ${COMMIT}`);
  await runCliJson(grid, ["rm", session.id]);
  const path = join(grid.state, "removed", session.id, "session.json");
  const record = JSON.parse(readText(path));
  record.removal.saved.branch = ["main", grid.git(["rev-parse", "main"], session.repo)];
  delete record.removal.saved.branch_settings;
  writeFileSync(path, JSON.stringify(record));
  await runCliJson(grid, ["restore", session.id]);
  expect(runScript(grid, session.cwd, "git status --short --branch")).toBe(`## ${session.branch}`);
});
