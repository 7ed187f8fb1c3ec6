// An agent gets the user's variables, and none of whatever happened to start the server.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test, waitUntil } from "../support/index.js";

const config = `[agents.env]\ncommand = ["node", "-e", "fs.writeFileSync('env.json', JSON.stringify(process.env))"]\n`;
test.use({ gridOptions: { serve: false, config } });

async function readSessionEnvironment(grid, fields) {
  const session = await grid.start({ agent: "env", ...fields });
  await grid.waitForState(session, "stopped");
  return { session, env: JSON.parse(readFileSync(join(session.cwd, "env.json"), "utf8")) };
}

/** Returns the environment that a session should have, given `userVariables`. */
const buildExpectedEnvironment = (grid, session, userVariables) => ({
  ...grid.env,
  ...userVariables,
  TERM: "xterm-256color",
  COLORTERM: "truecolor",
  PWD: session.cwd,
  AGENTGRID_SESSION: session.id,
  AGENTGRID_PORT: String(session.port),
  AGENTGRID_REPO: grid.repo,
  AGENTGRID_BIN: expect.stringContaining(grid.state),
});

const OUTER_AGENT = {
  CLAUDECODE: "1",
  CLAUDE_PID: "1",
  CLAUDE_EFFORT: "high",
  CLAUDE_CODE_CHILD_SESSION: "1",
  CLAUDE_CODE_ENTRYPOINT: "cli",
  CLAUDE_CODE_SESSION_ID: "outer",
  CLAUDE_CODE_MESSAGING_SOCKET: "/outer/socket",
  CLAUDE_CODE_MESSAGING_TOKEN: "outer",
  GIT_EDITOR: "true",
  CODEX_THREAD_ID: "outer",
  CODEX_SANDBOX_NETWORK_DISABLED: "1",
  AGENTGRID_SESSION: "outer",
};
const OUTER_TERMINAL = {
  TERM: "dumb",
  TERM_PROGRAM: "iTerm.app",
  TMUX: "/outer/tmux,1,0",
  TMUX_PANE: "%1",
  COLUMNS: "7",
};

for (const tmux of [false, true]) {
  test(`an outer agent's and terminal's variables are dropped${tmux ? ", under tmux" : ""}`, async ({ grid }) => {
    const userVariables = {
      MY_SETTING: "日本語 'a b'\nc;",
      CODEX_HOME: join(grid.home, ".codex"),
      CLAUDE_CODE_USE_BEDROCK: "0",
    };
    await grid.serve({ env: { ...userVariables, ...OUTER_AGENT, ...OUTER_TERMINAL } });
    const { session, env } = await readSessionEnvironment(grid, { tmux });
    expect(env).toEqual(buildExpectedEnvironment(grid, session, userVariables));
  });
}

test("what cargo run adds is dropped, and the user's own cargo settings stay", async ({ grid }) => {
  // A crate that only hands over to the binary gets the same variables as the real one, without building it again.
  grid.write("crate/Cargo.toml", '[package]\nname = "agentgrid"\nedition = "2024"\n');
  grid.write("crate/build.rs", "fn main() {}");
  const served = join(grid.home, "crate/target/debug/served");
  cpSync(grid.binary, served);
  const handOver = `std::process::Command::new(r"${served}").args(std::env::args().skip(1)).status().unwrap()`;
  grid.write("crate/src/main.rs", `fn main() { ${handOver}; }`);
  cpSync(new URL("../../.cargo", import.meta.url), join(grid.home, "crate/.cargo"), { recursive: true });
  const cargo = execFileSync("sh", ["-c", "command -v cargo"], { encoding: "utf8" }).trim();
  const userVariables = {
    PATH: `${grid.env.PATH}:${join(cargo, "..")}`,
    CARGO_HOME: join(grid.home, ".cargo"),
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
    CARGO_BUILD_JOBS: "1",
    LD_LIBRARY_PATH: "/my/libraries",
  };
  const certificates = { SSL_CERT_FILE: "/etc/ssl/certs/ca-certificates.crt", SSL_CERT_DIR: grid.home };
  for (const given of [userVariables, { ...userVariables, ...certificates }]) {
    await grid.serve({ command: [cargo, "run", "--offline", "--"], cwd: join(grid.home, "crate"), env: given });
    const { session, env } = await readSessionEnvironment(grid, { repo: grid.repo });
    expect(env).toEqual(
      buildExpectedEnvironment(grid, session, { ...given, PATH: expect.stringContaining(userVariables.PATH) }),
    );
    await grid.kill();
    await waitUntil(() => grid.processes().length === 0);
  }
});

test("a locale that is not UTF-8 is replaced, and one that is stays", async ({ grid }) => {
  for (const env of [{ LANG: undefined }, { LC_ALL: "C" }, { LANG: "ja_JP.UTF-8" }]) {
    await grid.serve({ env });
    const { LC_ALL, LC_CTYPE, LANG } = (await readSessionEnvironment(grid)).env;
    expect(LC_ALL ?? LC_CTYPE ?? LANG).toMatch(env.LANG ?? /UTF-8$/);
    await grid.kill();
  }
});
