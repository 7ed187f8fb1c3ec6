// `pr` with the real gh, against a mock of GitHub's API.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { runCliJson } from "../support/cli.js";
import { MockGitHub } from "../support/github.js";
import { test as base, expect } from "../support/index.js";
import { COMMIT, expectCliError, getFingerprint, runScript } from "./helpers.js";

const BRANCH = "agentgrid/fix";
const COMPARE_URL = "http://github.localhost/team/demo/compare/main";

const test = base.extend({
  github: async ({ grid }, use) => {
    const github = await MockGitHub.start(grid);
    try {
      await grid.serve();
      await use(github);
      expect(github.unexpectedRequests).toEqual([]);
    } finally {
      github.close();
    }
  },
});
test.use({ gridOptions: { gh: true, serve: false } });

/** Makes `main` track team/demo through the remote `name`. */
function addUpstream(grid, github, name = "origin") {
  grid.git(["remote", "add", "--fetch", name, github.createRepository("team/demo")]);
  grid.git(["branch", "--set-upstream-to", `${name}/main`]);
}

function addFork(grid, github) {
  addUpstream(grid, github, "upstream");
  grid.git(["remote", "add", "--fetch", "origin", github.createRepository("me/demo")]);
}

async function startEditedSession(grid, fields) {
  const session = await grid.start({ name: "fix", ...fields });
  runScript(grid, session.cwd, "echo fixed > fix.txt");
  return session;
}

for (const sessionBase of ["main", "origin/main"]) {
  test(`a pull request opens in the same repository from the base ${sessionBase}`, async ({ grid, github }) => {
    addUpstream(grid, github);
    const oldRefs = github.listRefs("team/demo");
    const session = await startEditedSession(grid, { base: sessionBase });

    const plan = await runCliJson(grid, ["pr", session.id, "--dry-run"]);
    expect(plan).toMatchObject({ remote: "origin", branch: BRANCH, base: "origin/main", files: ["fix.txt"] });
    expect([github.listRefs("team/demo"), github.pullRequests]).toEqual([oldRefs, []]);

    const landed = await runCliJson(grid, ["pr", session.id, "--plan", plan.digest, "--message=--Title\n\nThe `body`"]);
    expect(github.pullRequests).toMatchObject([
      { repository: "team/demo", base: "main", headOwner: "team", head: BRANCH, title: "--Title", body: "The `body`" },
    ]);
    expect(landed).toMatchObject({ url: github.pullRequests[0].url, note: null, is_up_to_date: false });
    expect(github.listRefs("team/demo")).toEqual({ ...oldRefs, [BRANCH]: landed.commit });
  });
}

test("a pull request for another base is not mistaken for the open one", async ({ grid, github }) => {
  addUpstream(grid, github);
  grid.git(["push", "--quiet", "origin", "main:release"]);
  const session = await startEditedSession(grid);
  await runCliJson(grid, ["pr", session.id]);
  expect(await runCliJson(grid, ["pr", session.id, "--into", "origin/release"])).toMatchObject({
    is_up_to_date: false,
  });
  expect(github.pullRequests.map(({ base }) => base)).toEqual(["main", "release"]);
});

test("a pull request that could not be opened is refused before the push", async ({ grid, github }) => {
  addUpstream(grid, github);
  const oldRefs = github.listRefs("team/demo");
  grid.git(["switch", "--quiet", "--create", "unpushed"]);
  const stacked = await startEditedSession(grid);
  await expectCliError(grid, ["pr", stacked.id], /origin\/unpushed does not exist on the remote/);
  const onMain = await startEditedSession(grid, { name: "on-main", branch: "main" });
  await expectCliError(grid, ["pr", onMain.id, "--into", "origin/main"], /cannot propose origin\/main for itself/);
  expect(github.listRefs("team/demo")).toEqual(oldRefs);
});

test("work that the forge has squashed is not proposed again, and needs no consent", async ({ grid, github }) => {
  addUpstream(grid, github);
  const session = await startEditedSession(grid);
  await runCliJson(grid, ["pr", session.id]);
  runScript(grid, grid.repo, `git merge -q --squash ${BRANCH}; git commit -qm Squashed; git push -q`);
  await expectCliError(grid, ["pr", session.id], /no changes to propose/);
  runScript(grid, session.cwd, "echo more > more.txt");
  expect((await runCliJson(grid, ["pr", session.id])).plan.base_commits.count).toBe(0);
});

test("a fork's branch is pushed to the fork and proposed to its upstream", async ({ grid, github }) => {
  addFork(grid, github);
  const upstreamRefs = github.listRefs("team/demo");
  const session = await startEditedSession(grid);

  const { code, stdout, stderr } = await grid.cli(["pr", session.id]);
  expect(code, stderr).toBe(0);
  expect(github.listRefs("team/demo")).toEqual(upstreamRefs);
  expect(github.listRefs("me/demo")[BRANCH]).toBe(grid.git(["rev-parse", BRANCH]));
  expect(github.pullRequests).toMatchObject([{ repository: "team/demo", base: "main", headOwner: "me", head: BRANCH }]);
  expect(stdout).toContain(github.pullRequests[0].url);
  expect(stderr).toMatch(/\borigin\b/);
  expect(stderr).toContain("upstream/main");
});

for (const [title, addRemotes, pushRepository] of [
  ["the same repository", addUpstream, "team/demo"],
  ["a fork", addFork, "me/demo"],
]) {
  test(`a second pr from ${title} pushes to the existing pull request`, async ({ grid, github }) => {
    addRemotes(grid, github);
    const session = await startEditedSession(grid);
    const { url } = await runCliJson(grid, ["pr", session.id]);
    expect(await runCliJson(grid, ["pr", session.id])).toMatchObject({ url, note: null, is_up_to_date: true });

    runScript(grid, session.cwd, "echo more >> fix.txt");
    const landed = await runCliJson(grid, ["pr", session.id]);
    expect(landed).toMatchObject({ url, note: null, is_up_to_date: true });
    expect(github.listRefs(pushRepository)[BRANCH]).toBe(landed.commit);
    expect(grid.git(["show", `${landed.commit}:fix.txt`])).toBe("fixed\nmore");
    expect(github.pullRequests).toMatchObject([{ url }]);
  });
}

test("another fork's pull request or a closed one with the same branch name is not reused", async ({
  grid,
  github,
}) => {
  addFork(grid, github);
  const sameBranch = { repository: "team/demo", base: "main", head: BRANCH };
  github.addPullRequest({ ...sameBranch, headOwner: "me", state: "CLOSED" });
  github.addPullRequest({ ...sameBranch, headOwner: "stranger" });
  const session = await startEditedSession(grid);

  const landed = await runCliJson(grid, ["pr", session.id]);
  expect(github.pullRequests[2]).toMatchObject({ ...sameBranch, headOwner: "me", url: landed.url });
  expect(landed.is_up_to_date).toBe(false);

  github.addPullRequest({ ...sameBranch, headOwner: "contributor" });
  expect(await runCliJson(grid, ["pr", session.id])).toMatchObject({ url: landed.url, is_up_to_date: true });
});

test("an expired sign-in gives the compare link of the fork and says to sign in", async ({ grid, github }) => {
  addFork(grid, github);
  github.isTokenExpired = true;
  const session = await startEditedSession(grid);

  const landed = await runCliJson(grid, ["pr", session.id]);
  // GitHub accepts the fork with or without its repository name.
  expect(["me", "me:demo"].map((fork) => `${COMPARE_URL}...${fork}:${BRANCH}?expand=1`)).toContain(landed.url);
  expect(landed.note).toContain("gh auth login");
  expect(github.listRefs("me/demo")[BRANCH]).toBe(landed.commit);

  github.isTokenExpired = false;
  expect(await runCliJson(grid, ["pr", session.id])).toMatchObject({ url: github.pullRequests[0].url, note: null });
});

test.describe(() => {
  // Without agents, PATH consists of links, so the machine's own gh can be removed from it.
  test.use({ gridOptions: { agents: false, serve: false } });

  test("without gh, the compare link is given without the remote's password", async ({ grid, github }) => {
    rmSync(join(grid.bin, "gh"), { force: true });
    addUpstream(grid, github);
    const url = "http://me:secret@github.localhost/team/demo.git";
    grid.git(["remote", "set-url", "origin", url]);
    grid.git(["config", `url.${github.getGitDirectory("team/demo")}.insteadOf`, url]);
    const session = await startEditedSession(grid);

    const landed = await runCliJson(grid, ["pr", session.id]);
    expect(landed.url).toBe(`${COMPARE_URL}...${BRANCH}?expand=1`);
    expect(landed.note).toMatch(/gh is not installed/);
    expect(JSON.stringify(landed)).not.toContain("secret");
    expect(github.listRefs("team/demo")[BRANCH]).toBe(landed.commit);
  });
});

test("stop cancels a pr whose API request hangs", async ({ grid, github }) => {
  addUpstream(grid, github);
  github.isHanging = true;
  const session = await startEditedSession(grid);
  const pendingCommand = grid.cli(["pr", session.id]);
  await expect.poll(() => github.hangingResponses.length).toBe(1);

  await runCliJson(grid, ["stop", session.id]);
  expect(await pendingCommand).toMatchObject({ code: 1, stderr: expect.stringMatching(/cancel/) });
  await expect.poll(() => github.hangingResponses.map((response) => response.destroyed)).toEqual([true]);

  github.isHanging = false;
  expect((await runCliJson(grid, ["pr", session.id])).url).toBe(github.pullRequests[0].url);
});

test("commits of main that its upstream lacks are named, and proposed only once accepted", async ({ grid, github }) => {
  addUpstream(grid, github);
  runScript(
    grid,
    grid.repo,
    'for name in one two; do touch $name; git add $name; git commit -qm "Private $name"; done',
  );
  const session = await startEditedSession(grid);
  const captureState = () => [
    getFingerprint(grid, session.cwd),
    github.listRefs("team/demo"),
    github.pullRequests.length,
  ];
  const oldState = captureState();

  await expectCliError(grid, ["pr", session.id], /Private two.*Private one.*--accept-commits/s);
  const request = grid.api("POST", `/sessions/${session.id}/land`, { step: "pull_request" });
  await expect(request).rejects.toMatchObject({ code: "unreviewed_commits" });
  expect(captureState()).toEqual(oldState);

  const { plan, url } = await runCliJson(grid, ["pr", session.id, "--accept-commits"]);
  expect(plan).toMatchObject({
    needs_commit_confirmation: true,
    base_commits: { count: 2, latest: [{ subject: "Private two" }, { subject: "Private one" }] },
  });
  expect(github.pullRequests).toMatchObject([{ url }]);
  expect(github.listRefs("team/demo").main).toBe(oldState[1].main);
});

const NO_CHANGES = {
  "is untouched": "",
  "reverted its commit": `touch a; ${COMMIT}; rm a`,
};

for (const [title, script] of Object.entries(NO_CHANGES)) {
  test(`a session that ${title} is not proposed, although main is ahead of its upstream`, async ({ grid, github }) => {
    addUpstream(grid, github);
    runScript(grid, grid.repo, `touch private; ${COMMIT}`);
    const oldRefs = github.listRefs("team/demo");
    const session = await grid.start();
    runScript(grid, session.cwd, script);
    const request = grid.api("POST", `/sessions/${session.id}/land`, { step: "pull_request", accept_commits: true });
    await expect(request).rejects.toMatchObject({ code: "cannot_land" });
    expect([github.listRefs("team/demo"), github.pullRequests]).toEqual([oldRefs, []]);
  });
}
