// The diff, the forecast, update, merge and tidy agree on a session's base.

import { runCliJson } from "../support/cli.js";
import { expect, test } from "../support/index.js";
import { addRemote, listTreeFiles, pushFromOtherClone } from "./fixtures.js";
import { COMMIT, expectCliError, listChangedFiles, readText, runScript } from "./helpers.js";

const getWork = async (grid, session) => (await runCliJson(grid, ["diff", session.id])).work;
const listFirstParents = (grid) => grid.git(["rev-list", "--first-parent", "main"]).split("\n");

test.describe("a local base whose upstream has moved", () => {
  test("is fetched by update, which then says that it is up to date", async ({ grid }) => {
    addRemote(grid);
    const session = await grid.start();
    runScript(grid, session.cwd, "touch mine");
    pushFromOtherClone(grid, "touch theirs");
    expect((await grid.cli(["update", session.id])).stdout).toContain("is updated from origin/main");
    expect(readText(session.cwd, "theirs")).toBe("");
    expect(await listChangedFiles(grid, session)).toEqual(["added mine"]);
    expect((await grid.cli(["update", session.id])).stdout).toContain("already up to date with origin/main");
  });

  test("keeps the upstream's commits out of a squash and on the first-parent history", async ({ grid }) => {
    addRemote(grid);
    const session = await grid.start();
    runScript(grid, session.cwd, "touch mine");
    pushFromOtherClone(grid, "touch theirs");
    await runCliJson(grid, ["update", session.id, "--into", "origin/main"]);
    const { plan } = await runCliJson(grid, ["merge", session.id, "--squash"]);
    expect(plan).toMatchObject({ files: ["mine", "theirs"], base_commits: { count: 1 } });
    expect(listFirstParents(grid)[1]).toBe(grid.git(["rev-parse", "origin/main"]));
    expect(grid.git(["show", "--format=", "--name-only", "main"])).toBe("mine");
  });

  test("gets no upstream commit from a merge of a session that lacks it", async ({ grid }) => {
    addRemote(grid);
    const session = await grid.start();
    runScript(grid, session.cwd, "touch mine");
    pushFromOtherClone(grid, "touch theirs");
    grid.git(["fetch", "-q"]);
    await runCliJson(grid, ["merge", session.id]);
    expect(listTreeFiles(grid, "main")).toEqual(["README.md", "mine"]);
  });

  test("shows the same conflict in the forecast, the merge and the hand-over", async ({ grid }) => {
    addRemote(grid);
    const session = await grid.start();
    runScript(grid, session.cwd, "echo ours > README.md");
    await grid.waitForState(session, ({ work }) => work?.files === 1);
    pushFromOtherClone(grid, "echo theirs > README.md");
    grid.git(["fetch", "-q"]);
    await grid.waitForState(session, ({ work }) => work?.conflicts[0]?.base === "origin/main");
    await expectCliError(grid, ["merge", session.id], /conflicts with origin\/main in README\.md/);
    expect((await runCliJson(grid, ["update", session.id, "--hand-over"])).prompt).toContain("merging origin/main");
  });

  test("offers an upstream that has diverged, and does not merge it unasked", async ({ grid }) => {
    addRemote(grid);
    const session = await grid.start();
    runScript(grid, grid.repo, `touch local; ${COMMIT}`);
    pushFromOtherClone(grid, "touch theirs");
    const { stdout } = await grid.cli(["update", session.id]);
    expect(stdout).toMatch(/updated from main.*\norigin\/main has 1 other commit; .*--into origin\/main/);
    expect(listTreeFiles(grid, session.branch)).toEqual(["README.md", "local"]);
  });

  test("is still updated from when the remote is unreachable", async ({ grid }) => {
    addRemote(grid);
    const session = await grid.start();
    runScript(grid, grid.repo, `touch local; ${COMMIT}; rm -rf ~/origin.git`);
    const { code, stderr } = await grid.cli(["update", session.id]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining("origin/main could not be fetched") });
    expect(readText(session.cwd, "local")).toBe("");
  });
});

test.describe("a remote base", () => {
  test("counts the local branch once a session has been merged there", async ({ grid }) => {
    addRemote(grid);
    const [first, second, third] = await Promise.all([1, 2, 3].map(() => grid.start({ base: "origin/main" })));
    runScript(grid, first.cwd, "echo first > README.md");
    runScript(grid, second.cwd, "echo second > README.md");
    await runCliJson(grid, ["merge", first.id]);
    expect(await getWork(grid, first)).toMatchObject({ merged: true, files: 0 });
    expect(await runCliJson(grid, ["conflicts"])).toMatchObject([{ sessions: [second.id], base: "main" }]);
    await runCliJson(grid, ["update", third.id]);
    expect(readText(third.cwd, "README.md")).toBe("first\n");

    const firstLanding = grid.git(["rev-parse", "main"]);
    await expectCliError(grid, ["merge", second.id], /conflicts with main/);
    await runCliJson(grid, ["update", second.id, "--hand-over"]);
    runScript(grid, second.cwd, "grep -q '^<<<<<<<' README.md; echo both > README.md");
    await runCliJson(grid, ["merge", second.id]);
    expect(listFirstParents(grid)[1]).toBe(firstLanding);
    for (const { id } of [first, second]) await runCliJson(grid, ["stop", id]);
    expect((await runCliJson(grid, ["tidy"])).map(({ id }) => id).sort()).toEqual([first.id, second.id].sort());
  });

  test("does not take the user's unpushed commits into the session", async ({ grid }) => {
    addRemote(grid);
    runScript(grid, grid.repo, `touch private; ${COMMIT}`);
    const session = await grid.start({ base: "origin/main" });
    pushFromOtherClone(grid, "touch theirs");
    await runCliJson(grid, ["update", session.id]);
    expect(listTreeFiles(grid, session.branch)).toEqual(["README.md", "theirs"]);
    expect(await getWork(grid, session)).toMatchObject({ files: 0, behind: 0 });
  });
});

test.describe("squashed work counts as landed", () => {
  test("when a pushed session is squashed twice", async ({ grid }) => {
    addRemote(grid);
    const session = await grid.start();
    runScript(grid, session.cwd, "echo one > README.md; touch reverted");
    await runCliJson(grid, ["push", session.id, "-m", "First"]);
    await runCliJson(grid, ["merge", session.id, "--squash"]);
    runScript(grid, grid.repo, `touch later; ${COMMIT}`);
    expect(await getWork(grid, session)).toMatchObject({ merged: true, files: 0, ahead: 0 });

    runScript(grid, session.cwd, "echo two > README.md; rm reverted; git commit -qam Second");
    expect(await listChangedFiles(grid, session)).toEqual(["modified README.md", "deleted reverted"]);
    expect(await runCliJson(grid, ["conflicts"])).toEqual([]);
    await runCliJson(grid, ["merge", session.id, "--squash"]);
    expect(runScript(grid, grid.repo, "cat README.md; ls; git log -1 --format=%B")).toBe(
      "two\nREADME.md\nlater\nSecond",
    );
    await runCliJson(grid, ["push", session.id]);
  });

  test("when the forge squashes it, and the base then edits the same line", async ({ grid }) => {
    addRemote(grid);
    const session = await grid.start();
    runScript(grid, session.cwd, `echo draft > notes; ${COMMIT}; echo one | tee notes > README.md`);
    await runCliJson(grid, ["push", session.id]);
    pushFromOtherClone(grid, `git merge -q --squash origin/${session.branch}`);
    pushFromOtherClone(grid, "echo theirs > notes");
    grid.git(["fetch", "-q"]);
    expect(await getWork(grid, session)).toMatchObject({ merged: true, files: 0 });

    runScript(grid, session.cwd, "echo two > README.md; echo ours > notes");
    expect((await runCliJson(grid, ["update", session.id, "--hand-over"])).prompt).toMatch(/conflict:\n\n- notes\n\n/);
    runScript(grid, session.cwd, "echo both > notes");
    await runCliJson(grid, ["commit", session.id]);
    expect(grid.git(["rev-parse", `${session.branch}^2`])).toBe(grid.git(["rev-parse", "origin/main"]));
    expect(await listChangedFiles(grid, session)).toEqual(["modified README.md", "modified notes"]);
  });
});

test("a rejected push names a recovery command, which works", async ({ grid }) => {
  const remote = addRemote(grid);
  const session = await grid.start({ name: "fix" });
  runScript(grid, session.cwd, "touch first");
  expect((await grid.cli(["push", "fix"])).stdout).toContain("agentgrid/fix is pushed to origin");
  expect((await grid.cli(["push", "fix"])).stdout).toContain("already up to date on origin");
  pushFromOtherClone(grid, "touch theirs", session.branch);
  runScript(grid, session.cwd, "touch second");
  await expectCliError(grid, ["push", "fix"], /`agentgrid update fix --into origin\/agentgrid\/fix`/);
  await runCliJson(grid, ["update", "fix", "--into", "origin/agentgrid/fix"]);
  await runCliJson(grid, ["push", "fix"]);
  expect(listTreeFiles(grid, session.branch, remote)).toEqual(["README.md", "first", "second", "theirs"]);
});

test("a push from a fork goes to origin although the base tracks upstream", async ({ grid }) => {
  const [fork, upstream] = [addRemote(grid), addRemote(grid, "upstream")];
  const session = await grid.start();
  runScript(grid, session.cwd, "touch mine");
  expect((await runCliJson(grid, ["push", session.id])).plan.remote).toBe("origin");
  expect(grid.git(["branch"], fork)).toContain(session.branch);
  expect(grid.git(["branch"], upstream)).toBe("* main");
});

test("a session that starts from another's branch is told of the uncommitted work that it lacks", async ({ grid }) => {
  const first = await grid.start({ name: "first" });
  runScript(grid, first.cwd, "touch uncommitted");
  const { stderr } = await grid.cli(["new", "--agent", "shell", "--base", first.branch]);
  expect(stderr).toContain("starts without the uncommitted changes to 1 file(s) in `first`");
});

test.describe("a push after history has changed", () => {
  test("plans again when the remote branch was deleted", async ({ grid }) => {
    const remote = addRemote(grid);
    const session = await grid.start();
    runScript(grid, session.cwd, "touch key");
    await runCliJson(grid, ["push", session.id]);
    grid.git(["branch", "-D", session.branch], remote);
    runScript(grid, session.cwd, "touch later");
    await expectCliError(grid, ["push", session.id], /was deleted since the last fetch/);
    expect((await runCliJson(grid, ["push", session.id])).plan.files).toEqual(["key", "later"]);
  });

  test("does not advise merging back what the session has amended away", async ({ grid }) => {
    addRemote(grid);
    const session = await grid.start();
    runScript(grid, session.cwd, "touch key mine");
    await runCliJson(grid, ["push", session.id]);
    runScript(grid, session.cwd, "git rm -q key; git commit -q --amend --no-edit");
    await expectCliError(grid, ["push", session.id], /amended or rebased.*--force-with-lease/);
  });

  test("republishes a commit that the upstream has dropped only once it is accepted", async ({ grid }) => {
    const remote = addRemote(grid);
    runScript(grid, grid.repo, "touch key; git add .; git commit -qm 'Add a key'; git push -q");
    const session = await grid.start();
    runScript(grid, session.cwd, "touch mine");
    grid.git(["update-ref", "refs/heads/main", "main^"], remote);
    grid.git(["fetch", "-q"]);
    await expectCliError(grid, ["push", session.id], /does not show: Add a key.*--accept-commits/);
  });
});

test("a squash that the base has reverted can land again", async ({ grid }) => {
  addRemote(grid);
  const session = await grid.start({ base: "origin/main" });
  runScript(grid, session.cwd, `echo draft > feature; ${COMMIT}; echo feature > feature`);
  await runCliJson(grid, ["merge", session.id, "--squash"]);
  runScript(grid, grid.repo, "git revert --no-edit HEAD; git push -q");
  expect(await listChangedFiles(grid, session)).toEqual(["added feature"]);
  await runCliJson(grid, ["merge", session.id, "--squash"]);
  expect(readText(grid.repo, "feature")).toBe("feature\n");
});

test("an update from a base that was renamed says so", async ({ grid }) => {
  const session = await grid.start();
  grid.git(["branch", "-m", "trunk"]);
  await expectCliError(grid, ["update", session.id], /the base main no longer exists/);
});

test("a change that the session tried and undid is not taken for a squash in the base", async ({ grid }) => {
  runScript(grid, grid.repo, `echo 1 > version; ${COMMIT}`);
  const session = await grid.start();
  runScript(grid, session.cwd, `echo 2 > version; ${COMMIT}; git revert --no-edit HEAD; touch mine`);
  runScript(grid, grid.repo, "echo 2 > version; git commit -qam 'Raise the version'");
  expect(await listChangedFiles(grid, session)).toEqual(["added mine"]);
  await runCliJson(grid, ["merge", session.id]);
  expect(readText(grid.repo, "version")).toBe("2\n");
});

test("a forge's squash is recognized after the session has merged its base", async ({ grid }) => {
  addRemote(grid);
  const session = await grid.start();
  runScript(grid, session.cwd, `echo mine > notes; ${COMMIT}`);
  pushFromOtherClone(grid, "touch theirs");
  await runCliJson(grid, ["update", session.id]);
  await runCliJson(grid, ["push", session.id]);
  pushFromOtherClone(grid, `git merge -q --squash origin/${session.branch}`);
  pushFromOtherClone(grid, "echo later > notes");
  grid.git(["fetch", "-q"]);
  expect(await getWork(grid, session)).toMatchObject({ merged: true, files: 0 });
});

test("a purge names a merged commit that the base has since dropped", async ({ grid }) => {
  const session = await grid.start();
  runScript(grid, session.cwd, "touch mine; git add .; git commit -qm 'Add a file'");
  await runCliJson(grid, ["merge", session.id]);
  await runCliJson(grid, ["rm", session.id]);
  grid.git(["reset", "-q", "--hard", "HEAD^"]);
  expect(JSON.stringify(await grid.api("GET", `/removed/${session.id}`))).toContain("Add a file");
});
