// Files that a worktree gets from the user's checkout are never committed for the session.

import { runCliJson } from "../support/cli.js";
import { expect, test, waitUntil } from "../support/index.js";
import { addRemote, listCommittedFiles, listTreeFiles, writeHook } from "./fixtures.js";
import {
  COMMIT,
  expectCliError,
  expectRemoveRestoreRoundTrip,
  listChangedFiles,
  readText,
  runScript,
} from "./helpers.js";

const INCLUDE_ENV = `echo .env | tee .gitignore > .worktreeinclude; ${COMMIT}; echo KEY=1 > .env`;

test.describe("a copied file", () => {
  test("is not pushed after the agent stops ignoring it, edits it and stages it", async ({ grid }) => {
    runScript(grid, grid.repo, INCLUDE_ENV);
    const remote = addRemote(grid);
    const session = await grid.start();
    runScript(grid, session.cwd, "echo dist > .gitignore; echo PORT=2 >> .env; git add -A");
    await expectRemoveRestoreRoundTrip(grid, session);
    expect(await listChangedFiles(grid, session)).toEqual(["modified .gitignore"]);
    expect((await runCliJson(grid, ["push", session.id])).plan.excluded_files).toEqual([".env"]);
    expect(listCommittedFiles(grid, remote)).not.toContain(".env");
    expect(readText(session.cwd, ".env")).toBe("KEY=1\nPORT=2\n");
  });

  test("that the agent committed is refused, even after a later commit deletes it", async ({ grid }) => {
    runScript(grid, grid.repo, INCLUDE_ENV);
    addRemote(grid);
    const session = await grid.start();
    runScript(
      grid,
      session.cwd,
      `touch mine; git add -f .env; ${COMMIT}; git rm -q --cached .env; git commit -qm Untrack`,
    );
    for (const command of ["push", "merge"]) {
      await expectCliError(grid, [command, session.id], /commits would contain \.env.*--accept-file \.env/);
    }
    await runCliJson(grid, ["merge", session.id, "--squash"]);
    expect(grid.git(["log", "--format=", "--name-only", "main"])).not.toContain(".env");
  });

  test("from a set-up script is refused once the agent stops ignoring it", async ({ grid }) => {
    runScript(grid, grid.repo, `echo .env > .gitignore; ${COMMIT}; echo KEY=1 > .env`);
    addRemote(grid);
    const session = await grid.start();
    runScript(grid, session.cwd, `cp ${grid.repo}/.env .; rm .gitignore`);
    await expectCliError(grid, ["push", session.id], /would contain \.env.*--accept-file \.env/);
  });

  test("is not committed by a hook that stages everything", async ({ grid }) => {
    runScript(grid, grid.repo, INCLUDE_ENV);
    writeHook(grid, "pre-commit", "git add -A");
    const session = await grid.start();
    runScript(grid, session.cwd, "rm .gitignore");
    await expectCliError(grid, ["commit", session.id], /a commit hook staged \.env/);
    expect(listCommittedFiles(grid)).not.toContain(".env");
  });

  test("that cannot be copied is named", async ({ grid }) => {
    runScript(
      grid,
      grid.repo,
      `${INCLUDE_ENV}; printf 'notes.txt\\n:odd\\n' >> .worktreeinclude; touch notes.txt :odd`,
    );
    const { stdout, stderr } = await grid.cli(["new", "--agent", "shell", "--json"]);
    expect(stderr).toContain("starts without your copy of :odd, notes.txt;");
    expect(runScript(grid, JSON.parse(stdout).cwd, "git ls-files --others")).toBe(".env");
  });
});

test("local instructions reach a session's model, and stay out of its commits", async ({ grid }) => {
  runScript(grid, grid.repo, `mkdir app; touch app/main.js; echo AGENTS.override.md > .gitignore; ${COMMIT}`);
  runScript(
    grid,
    grid.repo,
    "echo Use tabs. | tee CLAUDE.local.md > app/CLAUDE.local.md; echo Use spaces. > AGENTS.override.md",
  );
  for (const [agent, instruction] of [
    ["claude", "Use tabs."],
    ["codex", "Use spaces."],
  ]) {
    const session = await grid.start({ agent, script: [{ replyText: "Read." }] });
    await grid.waitForState(session, "done");
    expect(JSON.stringify(grid.model.requests)).toContain(instruction);
    expect(readText(session.cwd, "app/CLAUDE.local.md")).toBe("Use tabs.\n");
    expect(await listChangedFiles(grid, session)).toEqual([]);
  }
});

test.describe("a job", () => {
  const PARENT_CHANGES = `mkdir old; touch old/deleted replaced; seq 9 > edited; ${COMMIT}
    echo staged > README.md; git add .; echo unstaged >> README.md; echo 10 >> edited; rm -r old replaced
    mkdir replaced; touch replaced/file; echo secret > deploy_key; ln -s edited link; echo new > added; git add added`;

  test("sees its parent's changes as uncommitted, and reports only its own", async ({ grid }) => {
    runScript(grid, grid.repo, PARENT_CHANGES);
    const steps = [
      { approvedCommand: "git status --short > status.txt; echo job >> edited; git show HEAD:README.md > README.md" },
      { replyText: "Reviewed." },
    ];
    const options = ["--agent", "claude", "--wait", "--prompt", grid.model.script(steps)];
    const report = await runCliJson(grid, ["delegate", ...options]);
    const status = readText(report.cwd, "status.txt").replace("?? status.txt\n", "");
    expect(status.trim()).toBe(grid.git(["status", "--short"]));
    expect(report.files_changed).toEqual(["README.md", "edited", "status.txt"]);
  });

  test("pushes only the files that it touched, and stores none of the others", async ({ grid }) => {
    runScript(grid, grid.repo, PARENT_CHANGES);
    const remote = addRemote(grid);
    const keyId = grid.git(["hash-object", "deploy_key"]);
    const job = await grid.start({ snapshot: true });
    runScript(grid, job.cwd, "echo job >> edited; touch mine");
    await expectRemoveRestoreRoundTrip(grid, job);
    expect(await listChangedFiles(grid, job)).toEqual(["modified edited", "added mine"]);
    await runCliJson(grid, ["push", job.id]);
    expect(grid.git(["diff", "--name-only", "main", job.branch], remote)).toBe("edited\nmine");
    expect(listCommittedFiles(grid, remote)).not.toContain("deploy_key");
    expect(() => grid.git(["cat-file", "-e", keyId])).toThrow();
    expect(readText(job.cwd, "README.md")).toBe("staged\nunstaged\n");
  });

  test("is refused when it has committed an inherited untracked file itself", async ({ grid }) => {
    addRemote(grid);
    runScript(grid, grid.repo, "echo secret > deploy_key");
    const job = await grid.start({ snapshot: true });
    runScript(grid, job.cwd, `touch mine; ${COMMIT}`);
    await expectCliError(grid, ["push", job.id], /commits would contain deploy_key/);
  });

  for (const script of ["chmod 600 deploy_key", "mv deploy_key deploy_key.bak", "cp deploy_key copy"]) {
    test(`does not publish an inherited untracked file after ${script}`, async ({ grid }) => {
      const remote = addRemote(grid);
      runScript(grid, grid.repo, "echo secret > deploy_key");
      const job = await grid.start({ snapshot: true });
      runScript(grid, job.cwd, `touch mine; ${script}`);
      const { code, stderr } = await grid.cli(["push", job.id]);
      if (script.startsWith("chmod")) expect(code).toBe(0);
      else expect(stderr).toContain("--accept-file");
      expect(listCommittedFiles(grid, remote).join()).not.toMatch(/deploy_key|copy/);
    });
  }

  test("is refused when its own `git commit -a` took an inherited edit", async ({ grid }) => {
    addRemote(grid);
    runScript(grid, grid.repo, "echo password > README.md");
    const job = await grid.start({ snapshot: true });
    runScript(grid, job.cwd, "touch mine; git add mine; git commit -qam Job");
    await expectCliError(grid, ["push", job.id], /commits would contain README\.md/);
  });

  test("merges its edit of an inherited file once its parent has committed that file", async ({ grid }) => {
    runScript(grid, grid.repo, "echo parent | tee README.md > new");
    const job = await grid.start({ snapshot: true });
    runScript(grid, job.cwd, "echo job | tee -a README.md >> new");
    runScript(grid, grid.repo, COMMIT);
    await runCliJson(grid, ["merge", job.id]);
    expect(runScript(grid, grid.repo, "cat README.md new")).toBe("parent\njob\nparent\njob");
  });

  test("can undo its committed edit of an inherited file", async ({ grid }) => {
    runScript(grid, grid.repo, "echo parent > README.md");
    const job = await grid.start({ snapshot: true });
    runScript(grid, job.cwd, "echo job >> README.md");
    await runCliJson(grid, ["commit", job.id]);
    runScript(grid, job.cwd, "echo parent > README.md");
    await runCliJson(grid, ["commit", job.id]);
    expect(grid.git(["show", `${job.branch}:README.md`])).toBe("parent");
  });

  test("that sleeps is woken by a hand-over", async ({ grid }) => {
    const script = grid.model.script([{ approvedCommand: "echo job > README.md" }, { replyText: "Edited." }]);
    const job = await runCliJson(grid, ["delegate", "--agent", "claude", "--wait", "--prompt", script]);
    await grid.waitForState(job, ({ cause }) => cause === "asleep");
    runScript(grid, grid.repo, `echo main > README.md; ${COMMIT}`);
    expect(await runCliJson(grid, ["update", job.id, "--hand-over"])).toMatchObject({ is_prompt_sent: true });
    await waitUntil(() => JSON.stringify(grid.model.requests).includes("- README.md"));
  });

  test("can be updated and merged after its parent has committed the same changes", async ({ grid }) => {
    runScript(grid, grid.repo, "echo edited > README.md; echo new > new; echo draft > draft");
    const job = await grid.start({ snapshot: true });
    runScript(grid, job.cwd, "touch mine");
    runScript(grid, grid.repo, `echo final > draft; ${COMMIT}`);
    await expectCliError(grid, ["update", job.id], /would overwrite draft/);
    runScript(grid, job.cwd, "rm draft");
    await runCliJson(grid, ["update", job.id]);
    await runCliJson(grid, ["merge", job.id]);
    expect(listTreeFiles(grid, "main")).toEqual(["README.md", "draft", "mine", "new"]);
  });

  test("runs an inherited edit of a set-up file only once it is trusted", async ({ grid }) => {
    runScript(grid, grid.repo, `echo 'setup = "sh prepare.sh"' > .agentgrid.toml; echo true > prepare.sh; ${COMMIT}`);
    await grid.start({ setup: { type: "trust", digest: (await grid.api("GET", "/setup")).digest } });
    runScript(grid, grid.repo, "echo 'touch edited' > prepare.sh");
    const delegate = ["delegate", "--agent", "claude", "--prompt", "Review"];
    const { stderr } = await grid.cli(delegate);
    expect(stderr).toContain("touch edited");
    await runCliJson(grid, [...delegate, "--trust-setup", stderr.match(/--trust-setup (\w+)/)[1]]);
  });
});

test("a start commit that no branch has is pushed only once it is accepted", async ({ grid }) => {
  addRemote(grid);
  runScript(grid, grid.repo, `git switch -q --detach; touch deploy_key; git add .; git commit -qm 'Uncommitted work'`);
  const session = await grid.start();
  runScript(grid, session.cwd, "touch mine");
  await expectCliError(grid, ["push", session.id], /does not show: Uncommitted work.*--accept-commits/);
  await runCliJson(grid, ["push", session.id, "--accept-commits"]);
});

test("untracked bulk data hides no source edit and causes no false conflict", async ({ grid }) => {
  runScript(grid, grid.repo, `seq 100 > source; ${COMMIT}`);
  const [first, second] = [await grid.start(), await grid.start()];
  // Sparse files, so that the test writes nothing to the disk.
  runScript(grid, first.cwd, "truncate -s 1M $(seq -f data-%g 140); truncate -s 9M large; sed -i 1s/.*/first/ source");
  runScript(grid, second.cwd, "truncate -s 1M data-99; truncate -s 9M large; sed -i 99s/.*/second/ source");
  const { files } = await runCliJson(grid, ["diff", first.id]);
  expect(files.find(({ path }) => path === "source")).toMatchObject({ content: "text", added: 1 });
  expect(await runCliJson(grid, ["conflicts"])).toEqual([]);
});
