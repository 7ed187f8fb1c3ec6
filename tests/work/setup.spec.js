import { existsSync } from "node:fs";
import { join } from "node:path";
import { chooseFromMenu, getButton } from "../page/helpers.js";
import { runCliJson } from "../support/cli.js";
import { expect, getTile, runInShell, startShell, test } from "../support/index.js";
import { COMMIT, expectCliError, listChangedFiles, readText, runScript } from "./helpers.js";

const NEW_SHELL = ["new", "--agent", "shell"];
const getDigest = async (grid) => (await grid.api("GET", "/setup")).digest;

test("ignored files that .worktreeinclude lists are copied, and no others", async ({ grid }) => {
  runScript(
    grid,
    grid.repo,
    `printf '.env\\n*.key\\n' > .gitignore; printf '.env\\r\\nplain.txt\\r\\n' > .worktreeinclude; ${COMMIT}
     mkdir 'a b'; echo A=1 > .env; echo B=2 > 'a b/.env'; touch other.key plain.txt`,
  );
  const session = await grid.start();
  expect(runScript(grid, session.cwd, "git ls-files --others")).toBe(".env\na b/.env");
  expect(readText(session.cwd, "a b/.env")).toBe("B=2\n");
  // Where they are not ignored, the next commit would publish them.
  expect(await listChangedFiles(grid, await grid.start({ base: "main^" }))).toEqual([]);
});

test("a set-up script runs only once trusted, and again after it or a file that it names changes", async ({ grid }) => {
  runScript(
    grid,
    grid.repo,
    `echo 'setup = "sh ./prepare.sh"' > .agentgrid.toml; echo 'touch ready' > prepare.sh; ${COMMIT}`,
  );
  const digest = await getDigest(grid);
  await expectCliError(grid, NEW_SHELL, new RegExp(`sh ./prepare.sh[^]*touch ready[^]*--trust-setup ${digest}`));
  expect(grid.git(["branch", "--list"])).toBe("* main");
  const skipped = await runCliJson(grid, [...NEW_SHELL, "--no-setup"]);

  for (const more of [["--trust-setup", digest], []]) {
    const session = await runCliJson(grid, [...NEW_SHELL, ...more]);
    await grid.waitForState(session, "idle");
    expect(readText(session.cwd, "ready")).toBe("");
  }
  expect(existsSync(join(skipped.cwd, "ready"))).toBe(false);

  runScript(grid, grid.repo, `echo 'touch other' > prepare.sh; ${COMMIT}`);
  await expectCliError(grid, [...NEW_SHELL, "--trust-setup", digest], /touch other/);
  runScript(grid, grid.repo, "echo 'setup = ' > .agentgrid.toml");
  await expectCliError(grid, NEW_SHELL, /cannot use \.agentgrid\.toml/);
});

test("the script shows in the tile as starting, takes input, and holds the prompt back", async ({ grid }) => {
  grid.write("demo/.agentgrid.toml", `setup = 'echo "port $AGENTGRID_PORT?"; read answer; echo $answer > answer'`);
  const setup = { type: "trust", digest: await getDigest(grid) };
  const session = await grid.start({ setup, prompt: "cat answer" });
  await grid.waitForText(session, `port ${session.port}?`);
  await grid.restart();
  expect(await grid.session(session)).toMatchObject({ state: "starting", cause: "setting_up", live: true });
  await grid.type(session, "typed\r");
  await grid.waitForText(session, /\$ cat answer\ntyped/);
  expect(await grid.session(session)).toMatchObject({ state: "idle", port: session.port });
});

test("a failing script fails the session with the reason, and no agent starts", async ({ grid }) => {
  grid.write("demo/.agentgrid.toml", 'setup = """\necho no compiler\nsh -c "exit 3"\necho went on\n"""');
  const session = await grid.start({ agent: "claude", setup: { type: "trust", digest: await getDigest(grid) } });
  expect((await grid.waitForState(session, "failed")).reason).toBe("the set-up script exited with code 3");
  expect(await grid.screen(session)).toMatch(/no compiler$/);
});

const writeSetup = (grid, script) => grid.write("demo/.agentgrid.toml", `setup = '${script}'`);
const startTrusted = async (grid) => grid.start({ setup: { type: "trust", digest: await getDigest(grid) } });

/** Resumes a session, waits for its shell, and stops it. */
async function resumeAndStop(grid, session, ...options) {
  await runCliJson(grid, ["resume", session.id, ...options]);
  await grid.waitForState(session, "idle");
  await runCliJson(grid, ["stop", session.id]);
}

test("after a failure, resuming runs the current script once it is trusted, or skips it", async ({ grid }) => {
  writeSetup(grid, "tuoch ready");
  const sessions = [await startTrusted(grid), await startTrusted(grid)];
  for (const session of sessions) await grid.waitForState(session, "failed");
  writeSetup(grid, "touch ready");
  const digest = await getDigest(grid);
  await expectCliError(grid, ["resume", sessions[0].id], new RegExp(`touch ready[^]*--trust-setup ${digest}`));
  const fromTile = await grid.cli(["resume", sessions[0].id, "--trust-setup", digest], {
    env: {
      AGENTGRID_SESSION: (await grid.start({ agent: "codex", permission_mode: "full-access", worktree: false })).id,
    },
  });
  expect(fromTile).toMatchObject({ code: 1, stderr: expect.stringContaining("an agent cannot") });

  await resumeAndStop(grid, sessions[0], "--trust-setup", digest);
  await resumeAndStop(grid, sessions[1], "--no-setup");
  await resumeAndStop(grid, sessions[1]);
  expect(sessions.map(({ cwd }) => existsSync(join(cwd, "ready")))).toEqual([true, false]);
  await resumeAndStop(grid, sessions[1], "--setup");
  expect(readText(sessions[1].cwd, "ready")).toBe("");
});

test("a restore without its caches runs the script before the program, unless it is skipped", async ({ grid }) => {
  writeSetup(grid, "sh install.sh");
  runScript(
    grid,
    grid.repo,
    `echo 'mkdir node_modules' > install.sh; echo node_modules > .gitignore; touch package.json`,
  );
  runScript(grid, grid.repo, COMMIT);
  const session = await startTrusted(grid);
  await grid.waitForState(session, "idle");
  const isInstalled = () => existsSync(join(session.cwd, "node_modules"));
  async function removeAndRestore(...options) {
    await runCliJson(grid, ["rm", session.id]);
    return (await runCliJson(grid, ["restore", session.id, ...options])).setup;
  }
  expect(await removeAndRestore()).toBe("due");
  await grid.restart();
  await resumeAndStop(grid, session);
  expect(isInstalled()).toBe(true);
  // A second run would fail at mkdir.
  await resumeAndStop(grid, session);

  runScript(grid, session.cwd, "echo 'echo edited in the worktree' >> install.sh");
  await removeAndRestore();
  await expectCliError(grid, ["resume", session.id], /edited in the worktree/);
  const { digest } = await grid.api("GET", `/sessions/${session.id}/setup`);
  await removeAndRestore("--trust-setup", digest);
  await resumeAndStop(grid, session);
  expect(isInstalled()).toBe(true);

  expect(await removeAndRestore("--no-setup")).toBe("skipped");
  await resumeAndStop(grid, session);
  expect(isInstalled()).toBe(false);
});

test("the page skips a failed script, reruns it, and runs it on Undo", async ({ grid, page }) => {
  runScript(grid, grid.repo, `echo node_modules > .gitignore; touch package.json; ${COMMIT}`);
  writeSetup(grid, "exit 1");
  const session = await startTrusted(grid);
  const isInstalled = () => existsSync(join(session.cwd, "node_modules"));
  await grid.signIn(page);
  await grid.waitForState(session, "failed");
  writeSetup(grid, "mkdir node_modules");
  await getButton(getTile(page, session), "Start again").click();
  await expect(page.getByRole("dialog")).toContainText(/is new or has changed.*mkdir node_modules/);
  await getButton(page.getByRole("dialog"), "Close").click();
  await getButton(getTile(page, session), "Skip set-up").click();
  await grid.waitForState(session, "idle");
  expect(isInstalled()).toBe(false);

  await runCliJson(grid, ["stop", session.id]);
  await chooseFromMenu(page, session, "Start with set-up");
  await getButton(page, "Trust and start").click();
  await grid.waitForState(session, "idle");
  expect(isInstalled()).toBe(true);

  await expect(getTile(page, session)).toHaveAttribute("data-state", "idle");
  await chooseFromMenu(page, session, "Remove");
  await getButton(page.getByRole("dialog"), "Remove").click();
  await getButton(page, "Undo").click();
  await expect(getTile(page, session)).toHaveAttribute("data-state", "idle");
  expect(isInstalled()).toBe(true);
});

test("a session starts from any base or an existing branch, which it never deletes", async ({ grid }) => {
  runScript(grid, grid.repo, `git tag v1; git switch -qc fix; touch fixed; ${COMMIT}; git switch -q main`);
  runScript(grid, grid.repo, "git remote add origin .; git update-ref refs/remotes/origin/far fix");
  expect(await grid.start({ base: "v1" })).toMatchObject({ base: "v1" });
  const fromRemote = await grid.start({ base: "origin/far" });
  expect(runScript(grid, fromRemote.cwd, "git status -sb")).toBe(`## ${fromRemote.branch}`);
  expect(await grid.start({ branch: "origin/far" })).toMatchObject({ branch: "far" });

  const existing = await runCliJson(grid, [...NEW_SHELL, "--branch", "fix"]);
  expect(existing).toMatchObject({ branch: "fix", base: "main" });
  expect(await listChangedFiles(grid, existing)).toEqual(["added fixed"]);
  await expectCliError(grid, [...NEW_SHELL, "--branch", "main"], /already (used|checked out)/);
  await expectCliError(grid, [...NEW_SHELL, "--branch", "none"], /no branch `none`/);
  await runCliJson(grid, ["merge", existing.id]);
  await runCliJson(grid, ["rm", existing.id]);
  expect(grid.git(["branch", "--list", "fix", "main"])).toBe("fix\n* main");
});

test("a snapshot starts from the current files and leaves the index alone", async ({ grid }) => {
  runScript(grid, grid.repo, "echo staged > README.md; git add .; echo edited > README.md; echo new > new.txt");
  const index = readText(grid.repo, ".git/index");
  const session = await grid.start({ snapshot: true });
  expect(readText(grid.repo, ".git/index")).toBe(index);
  expect(runScript(grid, session.cwd, "cat README.md new.txt; touch mine")).toBe("edited\nnew");
  expect(await listChangedFiles(grid, session)).toEqual(["added mine"]);
});

test("a shell opens in a session's worktree, and one prompt starts several sessions", async ({ grid }) => {
  const owner = await startShell(grid);
  const attachedSession = await runCliJson(grid, [...NEW_SHELL, "--in", owner.name]);
  expect(attachedSession).toMatchObject({ cwd: owner.cwd, worktree: false, branch: owner.branch });
  await runInShell(grid, owner, `test "$AGENTGRID_PORT" = ${owner.port}`);

  const both = await runCliJson(grid, ["new", "--agent", "shell,shell", "--name", "try", "--prompt", "echo $((6*7))"]);
  expect(both.map(({ name }) => name)).toEqual(["try-shell", "try-shell-2"]);
  for (const session of both) await grid.waitForText(session, /^42/m);
});

test("a session starts from a remote branch as it is now, or says that the remote failed or hung", async ({
  grid,
  page,
}) => {
  const push = (file) =>
    runScript(
      grid,
      grid.home,
      `cd other; touch ${file}; git add .; git commit -qm ${file}; git push -q origin main main:fix`,
    );
  const filesOfNew = async (...args) => {
    const { stdout, stderr } = await grid.cli(["new", "--json", "--agent", "shell", ...args]);
    return [runScript(grid, JSON.parse(stdout).cwd, "git ls-files | xargs"), stderr];
  };
  runScript(grid, grid.repo, "git clone -q --bare . ../forge.git; git clone -q ../forge.git ../other");
  push("a");
  runScript(grid, grid.repo, "git remote add origin ../forge.git; git fetch -q");
  const fetchedCommit = grid.git(["rev-parse", "FETCH_HEAD"]);
  push("b");
  expect(await filesOfNew("--base", "origin/main")).toEqual(["README.md a b", ""]);
  expect(await filesOfNew("--branch", "fix")).toEqual(["README.md a b", ""]);
  expect(grid.git(["rev-parse", "FETCH_HEAD"])).toBe(fetchedCommit);

  push("c");
  const [hung, warning] = [grid.model.gate(), "origin/main could not be fetched"];
  for (const program of [grid.write("hang", `#!/bin/sh\n${hung.command}\n`, 0o755), "false"]) {
    grid.git(["config", "remote.origin.uploadpack", program]);
    expect(await filesOfNew("--base", "origin/main")).toEqual(["README.md a b", expect.stringContaining(warning)]);
  }
  await grid.signIn(page);
  await page.getByRole("button", { name: "New session" }).first().click();
  await page.getByLabel("Base").fill("origin/main");
  await page.keyboard.press("Control+Enter");
  await expect(page.getByText(warning)).toBeVisible();
});
