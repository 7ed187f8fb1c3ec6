// Each bad launch names its cause and leaves nothing behind, on the CLI and in the form.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, openForm, submitForm, test } from "../support/index.js";

async function captureSideEffects(grid) {
  const worktrees = join(grid.state, "worktrees");
  return {
    sessions: (await grid.sessions()).map(({ id }) => id),
    stored: grid.listStoredSessionIds(),
    directories: existsSync(worktrees) ? readdirSync(worktrees, { recursive: true }).sort() : [],
    branches: grid.git(["branch", "--list"]),
    worktrees: grid.git(["worktree", "list"]),
  };
}

/** Each case prepares its fault and returns the launch fields and the text that the error must contain. */
const CASES = {
  "a missing directory": (grid) => ({ repo: join(grid.home, "no where"), cause: /no where/ }),
  "a file instead of a directory": (grid) => ({ repo: join(grid.repo, "README.md"), cause: /README\.md.* directory/ }),
  "a repository with no commits": (grid) => {
    const repo = join(grid.home, "empty");
    mkdirSync(repo);
    grid.git(["init"], repo);
    return { repo, cause: /no commit/ };
  },
  "an unknown base": () => ({ base: "no-such-branch", cause: /no-such-branch/ }),
  "a name in use": async (grid) => {
    await grid.start({ name: "修正" });
    return { name: "修正", cause: /修正.*(in use|already)|already.*修正/ };
  },
  "a name with a control character": () => ({ name: "red\x1b[31m", cause: /control/ }),
  "a checkout that fails": (grid) => {
    grid.write("demo/.gitattributes", "README.md filter=broken\n");
    grid.git(["add", ".gitattributes"]);
    grid.git(["commit", "-m", "Filter the README"]);
    grid.git(["config", "filter.broken.smudge", "false"]);
    grid.git(["config", "filter.broken.required", "true"]);
    return { cause: /smudge filter broken failed/ };
  },
  "a command that is not installed": (grid) => {
    grid.configure('[agents.mine]\ncommand = ["no-such-program"]\n');
    return { agent: "mine", cause: /no-such-program.*PATH/ };
  },
};

for (const [title, prepare] of Object.entries(CASES)) {
  test(`the CLI refuses ${title}`, async ({ grid }) => {
    const { agent = "shell", cause, ...fields } = await prepare(grid);
    const before = await captureSideEffects(grid);

    const flags = Object.entries(fields).map(([name, value]) => `--${name}=${value}`);
    const result = await grid.cli(["new", "--agent", agent, ...flags]);
    expect(result).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(cause) });
    expect(await captureSideEffects(grid)).toEqual(before);
  });
}

test("the form refuses each bad launch, and keeps what was typed", async ({ grid, page }) => {
  await grid.signIn(page);
  for (const [title, prepare] of Object.entries(CASES)) {
    await test.step(title, async () => {
      const { agent = "shell", cause, repo = grid.repo, base = "", name = "" } = await prepare(grid);
      const before = await captureSideEffects(grid);
      const fields = { Base: base, Name: name, Repository: repo };
      const form = await submitForm(page, agent, fields);
      await expect(form.getByRole("alert")).toContainText(cause);
      for (const [label, value] of Object.entries(fields))
        await expect(form.getByLabel(label, { exact: true })).toHaveValue(value);
      await expect(page.locator("[data-session][data-state]")).toHaveCount(before.sessions.length);
      expect(await captureSideEffects(grid)).toEqual(before);
      await form.getByLabel("Repository", { exact: true }).fill(grid.repo);
      await form.getByRole("button", { name: "Cancel" }).click();
    });
  }
});

test("an unknown agent, a prompt past the limit and an unclosed quote", async ({ grid }) => {
  const before = await captureSideEffects(grid);
  expect((await grid.cli(["new", "--agent", "codx"])).stderr).toMatch(/codx.*codex/s);
  const long = await grid.cli(["new", "--agent", "codex", "--prompt", "-"], { input: "x".repeat(2 ** 20 + 1) });
  expect(long).toMatchObject({ code: 1, stderr: expect.stringContaining("1 MiB") });
  await expect(grid.start({ agent: "codex", args: "-c 'open" })).rejects.toMatchObject({ code: "bad_arguments" });
  expect(await captureSideEffects(grid)).toEqual(before);
});

test("a broken config is named with its line, is left alone, and works once corrected", async ({ grid, page }) => {
  const broken = '[agents.mine]\ncommand = ["cat",,]\n';
  grid.configure(broken);
  const before = await captureSideEffects(grid);
  const cause = /config\.toml.*line 2/s;
  expect(await grid.cli(["new", "--agent", "shell"])).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
  await grid.signIn(page);
  await expect((await openForm(page)).getByRole("alert")).toContainText(cause);
  expect(await captureSideEffects(grid)).toEqual(before);
  expect(readFileSync(join(grid.state, "config.toml"), "utf8")).toBe(broken);

  grid.configure('[agents.mine]\ncomand = ["cat"]\n');
  expect((await grid.cli(["new", "--agent", "mine"])).stderr).toContain("comand");
  grid.configure('\ufeff[agents.mine]\r\ncommand = ["cat"]\r\n');
  expect(await grid.cli(["new", "--agent", "mine"])).toMatchObject({ code: 0 });
});

test.describe("with no agent and no tmux installed", () => {
  test.use({ gridOptions: { agents: false, hasTmux: false } });

  test("the CLI says what is missing and which PATH it searched", async ({ grid }) => {
    const before = await captureSideEffects(grid);
    for (const agent of ["codex", "claude"]) {
      const { code, stderr } = await grid.cli(["new", "--agent", agent]);
      expect(code).toBe(1);
      expect(stderr).toContain(agent);
      expect(stderr).toContain(grid.env.PATH);
    }
    const expectedError = { code: 1, stderr: expect.stringContaining("tmux") };
    expect(await grid.cli(["new", "--agent", "shell", "--tmux"])).toMatchObject(expectedError);
    expect(await captureSideEffects(grid)).toEqual(before);
    await grid.kill();
    expect(await grid.cli(["serve", "--port", "0", "--no-open", "--tmux"])).toMatchObject(expectedError);
  });

  test("the form says how to get the agents, and starts a shell", async ({ grid, page }) => {
    await grid.signIn(page);
    const form = await openForm(page);
    for (const [name, npmPackage] of [
      ["Codex", "@openai/codex"],
      ["Claude Code", "@anthropic-ai/claude-code"],
    ]) {
      await form.getByRole("radio", { name }).check();
      await expect(form).toContainText(npmPackage);
      await expect(form).toContainText(grid.env.PATH);
    }
    await expect(form).toContainText("Install tmux 3.2");
    await form.getByRole("radio", { name: "Shell" }).check();
    await form.getByRole("button", { name: "Start" }).click();
    await expect(page.locator("[data-session][data-state]")).toHaveAttribute("data-state", "idle");
  });
});

test("a script whose interpreter is missing fails with a reason", async ({ grid }) => {
  const program = grid.write("orphan", "#!/no/such/interpreter\n", 0o755);
  grid.configure(`[agents.orphan]\ncommand = ["${program}"]\n`);
  const session = await grid.start({ agent: "orphan" });
  await grid.waitForState(session, "failed");
  expect(await grid.screen(session)).toMatch(/orphan.*interpreter/);
});

test("a tmux older than 3.2", async ({ grid }) => {
  grid.write("../bin/tmux", "#!/bin/sh\necho tmux 3.1c\n", 0o755);
  await grid.restart();
  await expect(grid.start({ tmux: true })).rejects.toThrow(/3\.2/);
  expect(grid.listStoredSessionIds()).toEqual([]);
});
