import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import manifest from "../package.json" with { type: "json" };
import { expect, test } from "../support/index.js";

const getPinnedVersion = (agent) => RegExp.escape(manifest.devDependencies[agent]);

/** Returns the exit code, and the last finding for each subject. */
async function runDoctor(grid, env) {
  const { code, stdout } = await grid.cli(["doctor", "--json"], { env });
  return {
    code,
    ...Object.fromEntries(JSON.parse(stdout).map((buildFinding) => [buildFinding.subject, buildFinding])),
  };
}

const buildFinding = (level, detail, advice) => ({
  level,
  detail: expect.stringMatching(detail),
  advice: advice ? expect.stringMatching(advice) : null,
});

test.describe(() => {
  test.use({ gridOptions: { serve: false } });

  test("a healthy machine passes, with versions and signals, and nothing is created", async ({ grid }) => {
    expect(await runDoctor(grid)).toMatchObject({
      code: 0,
      git: buildFinding("ok", /version 2\./),
      tmux: buildFinding("ok", /tmux 3\./),
      codex: buildFinding("ok", `${getPinnedVersion("@openai/codex")}; signals: OSC 7501, hooks, rollout`),
      claude: buildFinding(
        "ok",
        `${getPinnedVersion("@anthropic-ai/claude-code")}.*signals: OSC 7501, hooks, session registry`,
      ),
      server: buildFinding("ok", /not running/),
    });
    expect(existsSync(grid.state)).toBe(false);
  });

  test("settings that silence an agent are named", async ({ grid }) => {
    grid.write(".codex/config.toml", "[features]\nhooks = false\n");
    expect(await runDoctor(grid, { CLAUDE_CODE_DISABLE_TERMINAL_TITLE: "1" })).toMatchObject({
      code: 0,
      codex: buildFinding("warning", /signals: OSC 7501, title/, /features enable hooks/),
      claude: buildFinding("warning", /signals: hooks/, /Unset CLAUDE_CODE_DISABLE_TERMINAL_TITLE/),
    });
    grid.write(".claude/settings.json", '{"disableAllHooks": true}');
    expect((await runDoctor(grid)).claude).toMatchObject(
      buildFinding("warning", /OSC 7501, screen/, /disableAllHooks/),
    );
  });

  test("an old git, a broken agent, config and record each fail with advice", async ({ grid }) => {
    grid.write("../bin/git", "#!/bin/sh\necho 'git version 2.9.5 (Apple Git-99)'\n", 0o755);
    rmSync(join(grid.bin, "claude"));
    grid.write("../bin/claude", "#!/bin/sh\nprintf 'no \\033[31mlibrary' >&2; exit 1\n", 0o755);
    grid.configure("history_lines = 5\nhistory = 1\n");
    grid.write("../state/sessions/0badf00d/session.json", '{"version":1,"id');
    expect(await runDoctor(grid)).toMatchObject({
      code: 1,
      git: buildFinding("problem", /2\.9\.5.*too old/, /2\.38/),
      claude: buildFinding("problem", /--version.*library/, /npm install/),
      config: buildFinding("problem", /line 2/, /Fix the file/),
      state: buildFinding("problem", /0badf00d/, /left as it is/),
    });
    const { stdout, stderr } = await grid.cli(["doctor"]);
    expect(stdout).toMatch(/^PROBLEM +git .*\n +Install git/m);
    expect(stdout).not.toContain("\x1b");
    expect(stderr).toContain("state, config, git, claude");
  });

  test("an agent that only the server cannot find is a problem", async ({ grid }) => {
    grid.configure('[agents.mine]\ncommand = ["wait-for"]\n');
    await grid.serve({ env: { PATH: "/nowhere" } });
    expect((await runDoctor(grid)).server).toMatchObject(
      buildFinding("problem", /not found in PATH \(\/nowhere\)/, /Restart/),
    );
  });
});

test.describe(() => {
  test.use({ gridOptions: { oldCodex: true } });

  test("an old Codex has fewer signals", async ({ grid }) => {
    expect(await runDoctor(grid)).toMatchObject({
      code: 0,
      codex: buildFinding("warning", /0\.156\.1; signals: hooks, rollout/, /npm install -g @openai\/codex/),
      server: buildFinding("ok", grid.url),
    });
  });
});

test.describe(() => {
  test.use({ gridOptions: { agents: false, hasTmux: false } });

  test("what is optional and missing is a warning", async ({ grid }) => {
    grid.write(".gitconfig", "[user]\nuseConfigOnly = true\n");
    expect(await runDoctor(grid)).toMatchObject({
      code: 0,
      git: buildFinding("warning", /no committer identity/, /user\.email/),
      tmux: buildFinding("warning", /Install tmux/, /--tmux/),
      codex: buildFinding("warning", /not found in PATH/, /@openai\/codex/),
      claude: buildFinding("warning", /not found in PATH/, /@anthropic-ai\/claude-code/),
    });
  });
});
