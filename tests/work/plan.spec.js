// What lands is exactly the plan that was shown.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { runCliJson } from "../support/cli.js";
import { expect, test } from "../support/index.js";
import { addRemote, createBlockingScript, listCommittedFiles, listTreeFiles, writeHook } from "./fixtures.js";
import { COMMIT, expectCliError, getFingerprint, listChangedFiles, readText, runScript } from "./helpers.js";

const MARKED_TEXT = "printf '<<<<<<< ours\\na\\n=======\\nb\\n>>>>>>> theirs\\n'";

test("a dry run names the tree that then lands, and writes nothing", async ({ grid }) => {
  const session = await grid.start();
  runScript(grid, session.cwd, `touch first; ${COMMIT}; echo second > second`);
  const listGitFiles = () => runScript(grid, grid.repo, "find .git -type f -exec cksum {} + | sort");
  const gitFiles = listGitFiles();
  const plan = await runCliJson(grid, ["merge", session.id, "--dry-run"]);
  expect(plan).toMatchObject({ branch: "main", files: ["first", "second"], uncommitted_count: 1 });
  expect(plan.commits.latest).toMatchObject([{ subject: "Do some work" }]);
  expect(listGitFiles()).toBe(gitFiles);

  const { stderr } = await grid.cli(["merge", session.id, "--plan", plan.digest]);
  expect(stderr).toMatch(/^Merge into main \(tree \w{12}\)\n {2}2 files: first, second\n[\s\S]*Do some work/);
  expect(grid.git(["rev-parse", "main^{tree}"])).toBe(plan.tree);
});

const PLAN_CHANGES = {
  "a file": "echo other > file",
  "a commit that leaves the files the same": `touch key; git add key; git commit -qm Add; git rm -q key; git commit -qm Drop`,
  "the remote": "git remote set-url origin ~/elsewhere.git",
};

for (const [subject, script] of Object.entries(PLAN_CHANGES)) {
  test(`a plan is refused once ${subject} differs`, async ({ grid }) => {
    const remote = addRemote(grid);
    const session = await grid.start();
    runScript(grid, session.cwd, "echo shown > file");
    const { digest } = await runCliJson(grid, ["push", session.id, "--dry-run"]);
    runScript(grid, session.cwd, script);
    await expectCliError(grid, ["push", session.id, "--plan", digest], /differ from the plan that was shown/);
    expect(grid.git(["branch"], remote)).toBe("* main");
  });
}

test("a file that the agent writes between the review and the staging is not landed", async ({ grid }) => {
  const git = runScript(grid, grid.repo, "command -v git");
  const session = await grid.start();
  runScript(grid, session.cwd, "echo reviewed > file");
  const { revision } = (await runCliJson(grid, ["diff", session.id])).work;
  const writeFirst = `case " $* " in *" add "*|*" update-index "*) echo unreviewed > ${session.cwd}/file;; esac`;
  grid.write("../bin/git", `#!/bin/sh\n${writeFirst}\nexec ${git} "$@"`, 0o755);
  const landing = grid.api("POST", `/sessions/${session.id}/land`, { step: "merge", revision });
  await expect(landing).rejects.toMatchObject({ code: "work_changed" });
  expect(listCommittedFiles(grid)).toEqual(["README.md"]);
});

test("what the agent stages or commits while hooks run is not landed", async ({ grid }) => {
  const remote = addRemote(grid);
  const agentGit = "env -u GIT_INDEX_FILE git -c core.hooksPath=/dev/null";
  writeHook(grid, "pre-commit", `touch staged; ${agentGit} add staged`);
  writeHook(grid, "pre-push", `${agentGit} commit -qm Later --allow-empty`);
  const session = await grid.start();
  runScript(grid, session.cwd, "touch shown");
  const { commit } = await runCliJson(grid, ["push", session.id]);
  expect(grid.git(["rev-parse", session.branch], remote)).toBe(commit);
  expect(listTreeFiles(grid, commit)).toEqual(["README.md", "shown"]);
  expect(grid.git(["log", "-1", "--format=%s", commit])).not.toBe("Later");
});

test("a failed hook leaves staged only what the agent has staged", async ({ grid }) => {
  writeHook(grid, "pre-commit", "touch during; env -u GIT_INDEX_FILE git add during; exit 1");
  const session = await grid.start();
  runScript(grid, session.cwd, "touch before intended untracked; git add before; git add -N intended; rm README.md");
  await expectCliError(grid, ["commit", session.id], /hooks failed/);
  expect(runScript(grid, session.cwd, "git status --short | tr ' ' .").split("\n")).toEqual([
    ".D.README.md",
    "A..before",
    "A..during",
    ".A.intended",
    "??.untracked",
  ]);
});

test("a hook's edits land only once they have been shown", async ({ grid }) => {
  writeHook(grid, "pre-commit", "echo formatted > file; git add file");
  const session = await grid.start();
  runScript(grid, session.cwd, "echo raw > file");
  await expectCliError(grid, ["merge", session.id], /a commit hook changed file, so nothing was committed/);
  expect(listCommittedFiles(grid)).toEqual(["README.md"]);
  await runCliJson(grid, ["merge", session.id]);
  expect(readText(grid.repo, "file")).toBe("formatted\n");
});

test("a plan names a deleted file that an earlier commit still holds", async ({ grid }) => {
  addRemote(grid);
  const session = await grid.start();
  runScript(grid, session.cwd, `touch key; ${COMMIT}; rm key README.md; ${COMMIT}; touch shown`);
  const { stdout } = await grid.cli(["push", session.id, "--dry-run"]);
  expect(stdout).toContain("Deleted, but still in earlier commits: key\n");
  expect((await runCliJson(grid, ["merge", session.id, "--squash", "--dry-run"])).history_files).toEqual([]);
});

test("a pre-push hook is told the branch's name", async ({ grid }) => {
  const remote = addRemote(grid);
  writeHook(grid, "pre-push", '{ echo "$@"; cat; } >> ~/hook-input');
  const session = await grid.start();
  runScript(grid, session.cwd, "touch file");
  const { commit } = await runCliJson(grid, ["push", session.id]);
  const reference = `refs/heads/${session.branch}`;
  expect(readText(grid.home, "hook-input")).toBe(
    `origin ${remote}\n${reference} ${commit} ${reference} ${"0".repeat(40)}\n`,
  );
});

test("a refused merge leaves a cherry-pick in progress", async ({ grid }) => {
  const session = await grid.start();
  runScript(
    grid,
    grid.repo,
    `git switch -qc other; echo other > README.md; ${COMMIT}; git switch -q -; echo dirty > README.md`,
  );
  runScript(grid, session.cwd, `echo ours > README.md; ${COMMIT}; git cherry-pick other || echo both > README.md`);
  await expectCliError(grid, ["merge", session.id], /would be overwritten/);
  expect(grid.git(["rev-parse", "CHERRY_PICK_HEAD"], session.cwd)).toBe(grid.git(["rev-parse", "other"]));
});

test("a push publishes no tag, whatever push.followTags says", async ({ grid }) => {
  const remote = addRemote(grid);
  runScript(grid, grid.repo, "git config push.followTags true; git tag -am Private private");
  const session = await grid.start();
  runScript(grid, session.cwd, "touch file");
  await runCliJson(grid, ["push", session.id]);
  expect(grid.git(["tag"], remote)).toBe("");
});

const REJECTION_CASES = {
  "a conflict": ["merge", `echo theirs > README.md; ${COMMIT}`, /conflicts with main/],
  "an uncommitted file in the checkout": ["merge", "echo mine > README.md", /would be overwritten/],
  "a merge hook": ["update", `touch later; ${COMMIT}; touch ~/pre-merge-commit`, /pre-merge-commit says no/],
  "a commit hook": ["merge", "touch ~/commit-msg", /commit-msg says no/],
  "a push hook": ["push", "touch ~/pre-push", /pre-push says no/],
};

for (const [cause, [command, script, expectedMessage]] of Object.entries(REJECTION_CASES)) {
  test(`${command} that is refused by ${cause} leaves the session as it was`, async ({ grid }) => {
    addRemote(grid);
    for (const hook of ["pre-merge-commit", "commit-msg", "pre-push"]) {
      writeHook(grid, hook, `if [ -e ~/${hook} ]; then echo ${hook} says no; exit 1; fi`);
    }
    const session = await grid.start();
    runScript(grid, session.cwd, "echo staged > README.md; git add .; echo ours > README.md; touch untracked");
    runScript(grid, grid.repo, script);
    const before = getFingerprint(grid, session.cwd);
    await expectCliError(grid, [command, session.id], expectedMessage);
    expect(getFingerprint(grid, session.cwd)).toBe(before);
    expect((await runCliJson(grid, ["diff", session.id])).work.merging).toBe(false);
  });
}

for (const command of ["merge", "push"]) {
  test(`${command} refuses committed conflict markers until the file is accepted`, async ({ grid }) => {
    addRemote(grid);
    const session = await grid.start();
    runScript(grid, session.cwd, `echo ours > README.md; ${COMMIT}`);
    runScript(grid, grid.repo, `echo theirs > README.md; ${COMMIT}`);
    runScript(grid, session.cwd, `git merge -q main || { ${COMMIT}; }`);
    await expectCliError(grid, [command, session.id], /markers are left in README\.md.*--accept-file README\.md/);
    await runCliJson(grid, [command, session.id, "--accept-file", "README.md"]);
  });
}

test("markers that the base already has do not stop an edit or a rename", async ({ grid }) => {
  runScript(grid, grid.repo, `${MARKED_TEXT} | tee edited > renamed; seq 20 >> renamed; ${COMMIT}`);
  const session = await grid.start();
  runScript(grid, session.cwd, "echo more >> edited; mv renamed moved; printf 'Title\\n=======\\n' > title.rst");
  await runCliJson(grid, ["merge", session.id]);
  runScript(grid, session.cwd, `${MARKED_TEXT} >> edited`);
  await expectCliError(grid, ["commit", session.id], /markers are left in edited/);
});

test.describe("hooks", () => {
  test("a hooks directory that git ignores, as husky's is, still runs", async ({ grid }) => {
    const dispatcher = '#!/bin/sh\nsh -e "$(dirname "$(dirname "$0")")/$(basename "$0")"\n';
    grid.write("demo/.husky/pre-commit", "if grep -r FORBIDDEN --include=*.txt .; then exit 1; fi\n");
    grid.write("demo/.husky/_/.gitignore", "*");
    runScript(grid, grid.repo, COMMIT);
    grid.write("demo/.husky/_/pre-commit", dispatcher, 0o755);
    grid.git(["config", "core.hooksPath", ".husky/_"]);
    const session = await grid.start();
    runScript(grid, session.cwd, "echo FORBIDDEN > notes.txt");
    await expectCliError(grid, ["merge", session.id], /notes\.txt:FORBIDDEN/);
    runScript(grid, session.cwd, "echo allowed > notes.txt");
    await runCliJson(grid, ["merge", session.id]);
  });

  test("a hook that a job inherits with uncommitted edits counts as changed", async ({ grid }) => {
    runScript(
      grid,
      grid.repo,
      `mkdir .husky; touch .husky/pre-commit; ${COMMIT}; echo 'touch ~/ran' > .husky/pre-commit`,
    );
    const session = await grid.start({ snapshot: true });
    runScript(grid, session.cwd, "touch file");
    await expectCliError(grid, ["commit", session.id], /\.husky\/pre-commit.*--accept-hooks/);
  });

  test("a slow hook gets no second run when the base moves during it", async ({ grid }) => {
    const { gate, script, waitForStart } = createBlockingScript(grid);
    writeHook(grid, "pre-merge-commit", `echo run >> ~/runs; ${script}`);
    const session = await grid.start();
    runScript(grid, session.cwd, "touch mine");
    runScript(grid, grid.repo, `touch first; ${COMMIT}`);
    const merge = runCliJson(grid, ["merge", session.id]);
    await waitForStart();
    runScript(grid, grid.repo, `touch second; ${COMMIT}`);
    gate.open();
    await merge;
    expect(listTreeFiles(grid, "main")).toEqual(["README.md", "first", "mine", "second"]);
    expect(readText(grid.home, "runs")).toBe("run\n");
  });
});

test.describe("with git 2.54 or later", () => {
  test.use({ gridOptions: { recentGit: true } });

  test("a hook that is added to the config during a session runs only once accepted", async ({ grid }) => {
    const session = await grid.start();
    for (const event of ["pre-commit", "post-index-change"]) grid.git(["config", "--add", "hook.lint.event", event]);
    grid.git(["config", "hook.lint.command", "touch ~/ran; true"]);
    runScript(grid, session.cwd, "touch file");
    await expectCliError(grid, ["merge", session.id], /hook\.lint.*--accept-hooks/);
    await runCliJson(grid, ["merge", session.id, "--accept-hooks", "--dry-run"]);
    expect(existsSync(join(grid.home, "ran"))).toBe(false);
    await runCliJson(grid, ["merge", session.id, "--accept-hooks"]);
    expect(existsSync(join(grid.home, "ran"))).toBe(true);
  });
});

test.describe("a submodule that the base moves", () => {
  const readPointer = (grid, revision) => grid.git(["rev-parse", `${revision}:lib`]);

  /** Starts a session at the submodule's first commit, and then moves main to a second one. */
  async function startAndBump(grid) {
    runScript(grid, grid.home, "git clone -q demo lib");
    runScript(grid, grid.repo, `git -c protocol.file.allow=always submodule -q add ../lib; ${COMMIT}`);
    const session = await grid.start();
    const oldPointer = readPointer(grid, "main");
    runScript(grid, grid.repo, `(cd lib; touch v2; ${COMMIT}); ${COMMIT}`);
    return { session, oldPointer, newPointer: readPointer(grid, "main") };
  }

  const UPDATES = {
    update: (grid, session) => runCliJson(grid, ["update", session.id]),
    "the agent's own merge": (grid, session) => runScript(grid, session.cwd, "git merge -q main"),
    "a hand-over": async (grid, session) => {
      runScript(grid, session.cwd, "echo ours > README.md");
      runScript(grid, grid.repo, `echo theirs > README.md; ${COMMIT}`);
      await runCliJson(grid, ["update", session.id, "--hand-over"]);
      runScript(grid, session.cwd, "echo theirs > README.md; git add README.md");
    },
  };

  for (const [method, updateSession] of Object.entries(UPDATES)) {
    test(`is not moved back after ${method}`, async ({ grid }) => {
      const { session, newPointer } = await startAndBump(grid);
      runScript(grid, session.cwd, "touch mine");
      await updateSession(grid, session);
      expect(await listChangedFiles(grid, session)).toEqual(["added mine"]);
      await runCliJson(grid, ["merge", session.id]);
      expect(readPointer(grid, "main")).toBe(newPointer);
      expect(await listChangedFiles(grid, session)).toEqual([]);
    });
  }

  test("follows an update, and can then be moved back on purpose", async ({ grid }) => {
    const { session, oldPointer } = await startAndBump(grid);
    await runCliJson(grid, ["update", session.id]);
    expect(runScript(grid, session.cwd, "git status --short; ls lib/v2")).toBe("lib/v2");
    runScript(grid, session.cwd, `git -C lib checkout -q ${oldPointer}`);
    await runCliJson(grid, ["merge", session.id]);
    expect(readPointer(grid, "main")).toBe(oldPointer);
  });

  test("is not replaced by a commit that was made on its outdated checkout", async ({ grid }) => {
    const { session } = await startAndBump(grid);
    runScript(grid, session.cwd, `git merge -q main; cd lib; touch patch; ${COMMIT}`);
    await expectCliError(grid, ["merge", session.id], /submodule lib was changed on top of an outdated commit/);
  });
});

test("a session starts when the remote and a submodule both have relative paths", async ({ grid }) => {
  runScript(grid, grid.home, "git clone -q demo lib; git clone -q --bare demo origin.git");
  runScript(grid, grid.repo, `git -c protocol.file.allow=always submodule -q add ../lib; ${COMMIT}`);
  runScript(grid, grid.repo, "git remote add origin ../origin.git; git submodule -q sync");
  const session = await grid.start();
  expect(runScript(grid, join(session.cwd, "lib"), "git ls-remote --heads origin; cat README.md")).toMatch(
    /main\n# demo$/,
  );
});

test("a branch switch during a commit hook fails the step", async ({ grid }) => {
  const { gate, script, waitForStart } = createBlockingScript(grid);
  writeHook(grid, "pre-commit", script);
  const session = await grid.start();
  const start = grid.git(["rev-parse", "main"]);
  runScript(grid, session.cwd, "touch file");
  const commit = grid.cli(["commit", session.id]);
  await waitForStart();
  runScript(grid, session.cwd, "git branch release; git symbolic-ref HEAD refs/heads/release");
  gate.open();
  expect((await commit).code).toBe(1);
  expect(grid.git(["rev-parse", "release", session.branch])).toBe(`${start}\n${start}`);
  expect(existsSync(join(session.cwd, "file"))).toBe(true);
});

test("a push that reached one of two URLs keeps its commit, and can be repeated", async ({ grid }) => {
  const remote = addRemote(grid);
  runScript(
    grid,
    grid.repo,
    `git config remote.origin.pushurl ${remote}; git config --add remote.origin.pushurl ~/none`,
  );
  const session = await grid.start();
  runScript(grid, session.cwd, "touch file");
  expect((await grid.cli(["push", session.id])).code).toBe(1);
  expect(grid.git(["rev-parse", session.branch], remote)).toBe(grid.git(["rev-parse", session.branch]));
  grid.git(["config", "--unset-all", "remote.origin.pushurl"]);
  await runCliJson(grid, ["push", session.id]);
});
