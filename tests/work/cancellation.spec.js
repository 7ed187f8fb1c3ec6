// A hook, a filter or a remote that hangs delays nothing else, shows its output, and can be cancelled.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { runCliJson } from "../support/cli.js";
import { expect, runInShell, startShell, test, waitUntil } from "../support/index.js";
import { addRemote, createBlockingScript, listTreeFiles, writeHook } from "./fixtures.js";
import { COMMIT, expectCliError, getFingerprint, runScript } from "./helpers.js";

const waitForExit = (grid, pid) => waitUntil(() => grid.processes().every((process) => process.pid !== pid));

/** Starts a shell session with a new file, whose landing will block in `hook`. */
async function startWithBlockingHook(grid, hook) {
  const blocking = createBlockingScript(grid);
  writeHook(grid, hook, `[ -e blocked.txt ] || exit 0; ${blocking.script}`);
  const session = await startShell(grid);
  runScript(grid, session.cwd, "touch blocked.txt");
  return { session, ...blocking };
}

test("an approval and a prompt reach an agent whose commit hangs", async ({ grid }) => {
  const { gate, script, waitForStart } = createBlockingScript(grid);
  writeHook(grid, "pre-commit", script);
  const session = await grid.start({
    agent: "claude",
    script: [{ command: "touch approved" }, { replyText: "Done." }],
  });
  await grid.waitForState(session, ({ request }) => request?.choices.length > 0);
  runScript(grid, session.cwd, "touch shown");
  const merge = runCliJson(grid, ["merge", session.id]);
  await waitForStart();
  await runCliJson(grid, ["approve", session.id]);
  await grid.waitForState(session, "done");
  await runCliJson(grid, ["send", session.id, "A second prompt"]);
  gate.open();
  await merge;
  expect(listTreeFiles(grid, "main")).toEqual(["README.md", "shown"]);
});

for (const command of ["stop", "rm"]) {
  test(`${command} cancels a hanging hook with its process group`, async ({ grid }) => {
    const { session, waitForStart } = await startWithBlockingHook(grid, "pre-commit");
    const before = getFingerprint(grid, session.cwd);
    const merge = grid.cli(["merge", session.id]);
    const pid = await waitForStart();
    const { progress } = await grid.waitForState(session, ({ progress }) => progress?.output);
    expect(progress).toMatchObject({ description: "git commit", output: "checking the files" });
    await runCliJson(grid, [command, session.id]);
    expect(await merge).toMatchObject({ code: 1, stderr: expect.stringContaining("`git commit` was cancelled") });
    await waitForExit(grid, pid);
    if (command === "rm") await runCliJson(grid, ["restore", session.id]);
    expect(getFingerprint(grid, session.cwd)).toBe(before);
  });
}

test("the CLI prints the output of a hanging push, and Ctrl-C cancels it", async ({ grid }) => {
  const remote = addRemote(grid);
  const { session, waitForStart } = await startWithBlockingHook(grid, "pre-push");
  const cli = spawn(grid.binary, ["push", session.id], { env: grid.env });
  let stderr = "";
  cli.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  const pid = await waitForStart();
  await waitUntil(() => /git hook run pre-push.*\n {2}checking the files/.test(stderr));
  cli.kill("SIGINT");
  expect(await once(cli, "close")).toEqual([1, null]);
  await waitForExit(grid, pid);
  expect(grid.git(["branch"], remote)).toBe("* main");
  await runInShell(grid, session, "true");
});

for (const hook of ["pre-merge-commit", "post-merge"]) {
  test(`a hanging ${hook} hook delays no other session's merge`, async ({ grid }) => {
    const { gate, script, waitForStart } = createBlockingScript(grid);
    writeHook(grid, hook, `[ -e ~/blocked.pid ] || { ${script}; }`);
    const [blocked, other] = [await grid.start(), await grid.start()];
    runScript(grid, blocked.cwd, "touch blocked");
    runScript(grid, other.cwd, "touch other");
    runScript(grid, grid.repo, `touch later; ${COMMIT}`);
    const merge = runCliJson(grid, ["merge", blocked.id]);
    await waitForStart();
    await runCliJson(grid, ["merge", other.id]);
    gate.open();
    await merge;
    expect(runScript(grid, grid.repo, "git status --short; ls blocked other")).toBe("blocked\nother");
  });
}

test.describe("a merge that is stopped while git writes the checkout leaves it as it was", () => {
  async function startBlockedMerge(grid) {
    const { script, waitForStart } = createBlockingScript(grid);
    const session = await grid.start();
    runScript(grid, session.cwd, "echo ours | tee README.md added > slow");
    grid.git(["config", "filter.slow.smudge", grid.write("smudge", `#!/bin/sh\n${script}\n`, 0o755)]);
    runScript(grid, grid.repo, "echo 'slow filter=slow' > .git/info/attributes");
    const before = getFingerprint(grid, grid.repo);
    const merge = grid.cli(["merge", session.id]);
    await waitForStart();
    return { session, before, merge };
  }

  test("by a cancel", async ({ grid }) => {
    const { session, before, merge } = await startBlockedMerge(grid);
    await grid.api("POST", `/sessions/${session.id}/cancel`);
    expect((await merge).stderr).toContain("`git merge` was cancelled");
    expect(getFingerprint(grid, grid.repo)).toBe(before);
  });

  test("after a restart of the server", async ({ grid }) => {
    const { session, before, merge } = await startBlockedMerge(grid);
    await grid.restart();
    await merge;
    await grid.waitForState(session, ({ progress }) => progress?.description === "git merge");
    await grid.api("POST", `/sessions/${session.id}/cancel`);
    await waitUntil(() => grid.git(["--no-optional-locks", "status", "--short"]) === "", "the rollback");
    expect(getFingerprint(grid, grid.repo)).toBe(before);
  });
});

test("a merge that is cancelled in its post-merge hook is reported as done", async ({ grid }) => {
  const { session, waitForStart } = await startWithBlockingHook(grid, "post-merge");
  const merge = runCliJson(grid, ["merge", session.id]);
  await waitForStart();
  await grid.api("POST", `/sessions/${session.id}/cancel`);
  expect((await merge).warnings).toEqual([expect.stringContaining("after the merge was complete")]);
});

test("a command is terminated after git_timeout_seconds", async ({ grid }) => {
  const { session } = await startWithBlockingHook(grid, "pre-commit");
  grid.configure("git_timeout_seconds = 2\n");
  await expectCliError(grid, ["commit", session.id], /`git commit` did not finish within 2 s.*checking the files/);
});

test("a hook that outlives its server is shown and cancelled by the next one", async ({ grid }) => {
  const { session, waitForStart } = await startWithBlockingHook(grid, "pre-commit");
  const merge = grid.cli(["merge", session.id]);
  const pid = await waitForStart();
  await grid.restart();
  await merge;
  await grid.waitForState(session, ({ progress }) => progress?.description === "git commit");
  await runCliJson(grid, ["stop", session.id]);
  await waitForExit(grid, pid);
  runScript(grid, session.cwd, "mv blocked.txt free.txt");
  await runCliJson(grid, ["merge", session.id]);
});

test("a repository whose git status hangs does not delay the badges of another", async ({ grid }) => {
  const git = runScript(grid, grid.home, "git clone -q demo slow; command -v git");
  const { script, waitForStart } = createBlockingScript(grid);
  grid.write("../bin/git", `#!/bin/sh\ncase "$PWD $*" in *slow-*status*) ${script};; esac\nexec ${git} "$@"`, 0o755);
  await grid.start({ repo: "~/slow" });
  await waitForStart();
  const session = await grid.start();
  runScript(grid, session.cwd, "touch new");
  await grid.waitForState(session, ({ work }) => work?.files === 1);
});
