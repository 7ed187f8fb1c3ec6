// A throwaway user account: a home with both agents set up for the model server, and a repository.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findTool } from "./tools.js";

const SYSTEM_PATH = ["/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin"].filter(existsSync);
const DUMMY_KEY = "sk-ant-dummy-00000000000000000000";
/** Maintenance would run in the background after each commit, while a test lists or deletes the repository. */
const GIT_CONFIG = `[user]
name = dev
email = dev@example.com
[init]
defaultBranch = main
[maintenance]
auto = false
`;

const getPackagePath = (path) => join(import.meta.dirname, `../node_modules/${path}`);

/** Not in /tmp, where Codex makes no helper programs and its sandbox may write. Short, for socket paths. */
export const createTestRoot = () => realpathSync(mkdtempSync("/var/tmp/agentgrid-"));

export function writeFileWithParents(path, text, mode) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode });
  return path;
}

/** Links each of `toolNames` into a directory of its own, so that a test which writes to `bin` overwrites none. */
function linkTools(toolsDirectory, toolNames) {
  mkdirSync(toolsDirectory);
  for (const name of toolNames) symlinkSync(findTool(name), join(toolsDirectory, name));
  return toolsDirectory;
}

function createSearchPath(bin, { agents, oldCodex, hasTmux }) {
  writeFileWithParents(join(bin, "wait-for"), '#!/bin/sh\nuntil [ -e "$1" ]; do sleep 0.05; done\n', 0o755);
  symlinkSync(process.execPath, join(bin, "node"));
  if (agents) {
    const claude = `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`;
    symlinkSync(getPackagePath(claude), join(bin, "claude"));
    symlinkSync(getPackagePath(`${oldCodex ? "codex-old" : "@openai/codex"}/bin/codex.js`), join(bin, "codex"));
  }
  if (agents && hasTmux) return [bin, ...SYSTEM_PATH].join(":");
  // A program can only be hidden by linking all the others.
  const skipped = new Set(["node", "codex", "claude", ...(hasTmux ? [] : ["tmux"])]);
  for (const directory of SYSTEM_PATH) {
    for (const name of readdirSync(directory).filter((name) => !skipped.has(name))) {
      symlinkSync(join(directory, name), join(bin, name));
      skipped.add(name);
    }
  }
  return bin;
}

const buildCodexConfig = (modelUrl, trustedDirectories) => `model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[tui]
show_tooltips = false

[notice]
hide_rate_limit_model_nudge = true

[features]
plugins = false

# Each sandbox creates and removes entries such as .git in these, which fails the commands and turns of another Codex.
[sandbox_workspace_write]
exclude_slash_tmp = true
exclude_tmpdir_env_var = true

[model_providers.scripted]
name = "scripted"
base_url = "${modelUrl}/v1"
env_key = "SCRIPTED_MODEL_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
${trustedDirectories.map((directory) => `\n[projects.${JSON.stringify(directory)}]\ntrust_level = "trusted"\n`).join("")}`;

function configureAgents(home, modelUrl, trustedDirectories) {
  writeFileWithParents(join(home, ".codex/config.toml"), buildCodexConfig(modelUrl, trustedDirectories));
  const account = {
    hasCompletedOnboarding: true,
    hasSeenAutoDefaultNudge: true,
    hasSeenAutoDefaultNotice: true,
    customApiKeyResponses: { approved: [DUMMY_KEY.slice(-20)], rejected: [] },
    projects: Object.fromEntries(trustedDirectories.map((directory) => [directory, { hasTrustDialogAccepted: true }])),
  };
  writeFileWithParents(join(home, ".claude.json"), JSON.stringify(account));
  // The default mode, auto, needs a check that only the real service can do.
  const settings = { permissions: { defaultMode: "default", allow: ["Bash(sh -c *)"] } };
  writeFileWithParents(join(home, ".claude/settings.json"), JSON.stringify(settings));
}

export function createRepository(directory, env) {
  writeFileWithParents(join(directory, "README.md"), "# demo\n");
  execFileSync("sh", ["-c", "git init -q && git add . && git commit -qm 'Add a README'"], { cwd: directory, env });
  return directory;
}

/** Fills `root` and returns `{ home, repo, bin, env }`. Nothing of the caller's environment is in `env`. */
export function createTestHome(root, modelUrl, options) {
  const { agents = true, oldCodex = false, hasTmux = true, trusted = true, subscription = false } = options;
  const [home, bin, tmp] = ["home", "bin", "tmp"].map((name) => join(root, name));
  const repo = join(home, "demo");
  mkdirSync(tmp);
  const toolNames = [...(options.recentGit ? ["git"] : []), ...(options.gh ? ["gh"] : [])];
  const toolsPath = toolNames.length > 0 ? [linkTools(join(root, "tools"), toolNames)] : [];
  const env = {
    HOME: home,
    PATH: [...toolsPath, createSearchPath(bin, { agents, oldCodex, hasTmux })].join(":"),
    SHELL: "/bin/bash",
    TERM: "xterm-256color",
    LANG: "C.UTF-8",
    TMPDIR: tmp,
    TMUX_TMPDIR: tmp,
    AGENTGRID_HOME: join(root, "state"),
    HTTP_PROXY: modelUrl,
    HTTPS_PROXY: modelUrl,
    NO_PROXY: "127.0.0.1,localhost",
    SCRIPTED_MODEL_KEY: DUMMY_KEY,
    ANTHROPIC_BASE_URL: modelUrl,
    [subscription ? "CLAUDE_CODE_OAUTH_TOKEN" : "ANTHROPIC_API_KEY"]: DUMMY_KEY,
    CLAUDE_CODE_TMPDIR: tmp,
    CLAUDE_CODE_MAX_RETRIES: "0",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
  };
  // The system's profile resets PATH, which would bring back the machine's own agents.
  const profile = `PATH='${env.PATH}'\nPS1='$ '\n`;
  for (const name of [".bash_profile", ".bashrc"]) writeFileWithParents(join(home, name), profile);
  writeFileWithParents(join(home, ".gitconfig"), GIT_CONFIG);
  configureAgents(home, modelUrl, trusted ? [repo] : []);
  createRepository(repo, env);
  return { home, repo, bin, env: { ...env, ...options.env } };
}
