import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, runInShell, test, waitUntil } from "../support/index.js";
import { createRepository } from "../support/test-environment.js";

async function startSession(grid, args, options) {
  const { code, stdout, stderr } = await grid.cli(["new", "--json", ...args], options);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

test("a session gets its own worktree and branch, from the base and with no upstream", async ({ grid }) => {
  grid.git(["remote", "add", "origin", grid.repo]);
  grid.git(["fetch", "origin"]);
  grid.git(["commit", "--allow-empty", "-m", "Move on"]);
  const session = await startSession(grid, ["--agent", "shell", "--name", "fix", "--base", "origin/main"]);

  expect(session).toMatchObject({ name: "fix", agent: "shell", host: null, flags: [], unread: false, reason: null });
  expect(relative(grid.state, session.cwd)).toMatch(/^worktrees\//);
  expect(grid.git(["branch", "--show-current"], session.cwd)).toBe(session.branch);
  expect(grid.git(["rev-parse", "HEAD"], session.cwd)).toBe(grid.git(["rev-parse", "origin/main"]));
  expect(grid.git(["branch", "--format=%(upstream)", "--list", session.branch])).toBe("");
  expect(grid.git(["status", "--short", "--branch"])).toBe("## main");
  await runInShell(grid, session, "touch here");
  expect(existsSync(join(session.cwd, "here"))).toBe(true);
});

test("a checkout on an old tag is shown as the base, and no pull request opens against a guess", async ({ grid }) => {
  grid.git(["tag", "old"]);
  grid.git(["commit", "--allow-empty", "-m", "Move on"]);
  grid.git(["switch", "--detach", "old"]);
  const session = await startSession(grid, ["--agent", "shell"]);
  expect(session.base).toBe(grid.git(["rev-parse", `--short=${session.base.length}`, "old"]));
  await runInShell(grid, session, "touch mine");
  expect(await grid.cli(["pr", session.id])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("name the branch"),
  });
  const fresh = await startSession(grid, ["--agent", "shell", "--base", "main"]);
  expect(grid.git(["log", "-1", "--format=%s"], fresh.cwd)).toBe("Move on");
});

test("--no-worktree, and a directory that is no repository, run without a worktree", async ({ grid }) => {
  const directory = join(grid.home, "メモ 帳");
  mkdirSync(directory);
  const inRepository = await startSession(grid, ["--agent", "shell", "--no-worktree"]);
  const inDirectory = await startSession(grid, ["--agent", "shell", "--repo", "../メモ 帳"]);
  expect(inRepository).toMatchObject({ cwd: grid.repo, worktree: false, branch: "main" });
  expect(inDirectory).toMatchObject({ cwd: directory, worktree: false, branch: null });
  await runInShell(grid, inDirectory, "touch here");
  expect(existsSync(join(directory, "here"))).toBe(true);
  expect(grid.git(["branch", "--list"])).toBe("* main");
});

test("the repository is that of the CLI's directory, not the server's", async ({ grid }) => {
  const repo = createRepository(join(grid.home, "別の repo"), grid.env);
  const session = await startSession(grid, ["--agent", "shell"], { cwd: repo });
  expect(session).toMatchObject({ repo, worktree: true });
  expect((await grid.api("GET", "/launch-options")).folders).toEqual([grid.repo, repo]);
});

test("odd names are kept as typed, and each gets a branch and a directory of its own", async ({ grid }) => {
  const names = [
    "ログイン修正",
    "a b",
    "a/b",
    "A-B",
    "../../up",
    "-rf",
    "x.lock",
    "$(touch hit)`;'\"",
    "🙂",
    "HEAD",
    "main",
  ];
  const sessions = [];
  for (const name of names) sessions.push(await startSession(grid, ["--agent", "shell", `--name=${name}`]));
  expect(sessions.map(({ name }) => name)).toEqual(names);
  expect(new Set(sessions.map(({ branch }) => branch.toLowerCase())).size).toBe(names.length);
  for (const { cwd, branch } of sessions) {
    expect(relative(grid.state, cwd)).toMatch(/^worktrees\//);
    expect(grid.git(["branch", "--show-current"], cwd)).toBe(branch);
  }
});

test("of simultaneous launches, all unnamed ones start and only one gets a name", async ({ grid }) => {
  const launches = [{}, {}, {}, {}, { name: "same" }, { name: "same" }];
  const results = await Promise.allSettled(launches.map((fields) => grid.start(fields)));
  expect(results.flatMap(({ reason }) => reason?.code ?? [])).toEqual(["name_in_use"]);
  expect(new Set((await grid.sessions()).map(({ name }) => name)).size).toBe(5);
});

test("a command from the config gets the prompt last, or at {prompt}", async ({ grid }) => {
  const program = grid.write("show args", '#!/bin/sh\nprintf "<%s>" "$@" > args; echo shown\n', 0o755);
  grid.configure(`[agents.last]\ncommand = ["${program}", "a b"]
[agents.inline]\ncommand = ["${program}", "{prompt}", "z"]\n`);
  const prompt = "直して $HOME 'now'\nplease";
  const argumentsOf = async (args) => {
    const session = await startSession(grid, args);
    await grid.waitForText(session, "shown");
    return readFileSync(join(session.cwd, "args"), "utf8");
  };
  expect(await argumentsOf(["--agent", "last", "--prompt", prompt, "--", "--more"])).toBe(`<a b><--more><${prompt}>`);
  expect(await argumentsOf(["--agent", "inline", "--prompt", prompt])).toBe(`<${prompt}><z>`);
  expect(await argumentsOf(["--agent", "inline"])).toBe("<z>");
});

for (const agent of ["codex", "claude"]) {
  test(`${agent} gets the model, the effort and a prompt that starts with --`, async ({ grid }) => {
    const prompt = '--help me with 日本語,\n"quotes" and $HOME';
    const model = agent === "codex" ? "gpt-6-luna" : "claude-opus-4-6";
    await startSession(grid, ["--agent", agent, "--model", model, "--effort", "low", "--prompt", "-"], {
      input: prompt,
    });
    const request = await waitUntil(() => grid.model.requests[0]);
    expect(request.prompt).toBe(prompt);
    expect(request.body.model).toBe(model);
    expect((request.body.reasoning ?? request.body.output_config).effort).toBe("low");
  });
}
