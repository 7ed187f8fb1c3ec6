// A server that no terminal started finds what the user's shell profile provides.
import { existsSync, mkdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { waitForRequest } from "../support/agents.js";
import { expect, test, waitUntil } from "../support/index.js";

test.use({ gridOptions: { serve: false } });

/** The environment of a service manager: no terminal, no keys, and a PATH without even git. */
const buildServiceEnvironment = (grid, shell) => ({
  TERM: undefined,
  SCRIPTED_MODEL_KEY: undefined,
  PATH: join(grid.root, "nothing"),
  SHELL: shell,
});
const buildExports = ({ env }) => `export PATH='${env.PATH}' SCRIPTED_MODEL_KEY=key\n`;

const PROFILES = {
  bash: (grid) =>
    grid.write(".bash_profile", `case $- in *i*) ;; *) return;; esac\nprintf hello\n${buildExports(grid)}`),
  zsh: (grid) => grid.write(".zshrc", `printf hello\n${buildExports(grid)}`),
  fish: (grid) =>
    grid.write(
      ".config/fish/config.fish",
      `printf hello\nset -x PATH ${grid.env.PATH.replaceAll(":", " ")}\nset -x SCRIPTED_MODEL_KEY key\n`,
    ),
};

async function expectCodexToWork(grid, starting = grid.start({ agent: "codex", script: [{ replyText: "Found." }] })) {
  const session = await starting;
  expect(session.worktree).toBe(true);
  await grid.waitForState(session, "done");
  await waitUntil(() => grid.events(session).includes("last_assistant_message"));
}

for (const [shell, writeProfile] of Object.entries(PROFILES)) {
  test(`${shell}'s profile gives the agent, git and the key, and the hooks run`, async ({ grid }) => {
    writeProfile(grid);
    const program = grid.env.PATH.split(":")
      .map((directory) => join(directory, shell))
      .find(existsSync);
    await grid.serve({ env: buildServiceEnvironment(grid, program) });
    await expectCodexToWork(grid);
  });
}

test("a slow profile delays the first agent but not the server, and a daemon of its holds nothing up", async ({
  grid,
}) => {
  const slow = grid.model.gate();
  grid.write(".bash_profile", `${buildExports(grid)}sleep 600 &\n${slow.command}\n`);
  await grid.serve({ env: buildServiceEnvironment(grid, "/bin/bash") });
  const starting = grid.start({ agent: "codex", script: [{ replyText: "Found." }] });
  await waitUntil(() => grid.processes().some(({ command }) => command.includes(slow.command)));
  expect(await grid.sessions()).toEqual([]);
  slow.open();
  await expectCodexToWork(grid, starting);
});

test("while a profile hangs, the usual directories serve; once it ends, it counts", async ({ grid, clock }) => {
  const hung = grid.model.gate();
  mkdirSync(join(grid.home, ".local/bin"), { recursive: true });
  symlinkSync("/usr/bin/printenv", join(grid.home, ".local/bin/mine"));
  grid.configure('[agents.mine]\ncommand = ["mine", "LATE"]\n');
  grid.write(".bash_profile", `${buildExports(grid)}PATH=$PATH:~/.local/bin\n${hung.command}\nexport LATE=arrived\n`);
  await clock.serve(buildServiceEnvironment(grid, "/bin/bash"));
  const starting = grid.start({ agent: "mine" });
  await waitUntil(() => grid.processes().some(({ command }) => command.includes(hung.command)));
  await clock.advance(10);
  await grid.waitForState(await starting, ({ exit }) => exit?.code === 1);

  hung.open();
  await waitUntil(() => !grid.processes().some(({ command }) => command.includes(" -l -i ")));
  await grid.waitForText(await grid.start({ agent: "mine" }), "arrived");
});

test("a broken profile is logged, and the usual directories serve", async ({ grid }) => {
  grid.write(".bash_profile", "exec false\n");
  mkdirSync(join(grid.home, ".local"));
  renameSync(grid.bin, join(grid.home, ".local/bin"));
  await grid.serve({ env: { ...buildServiceEnvironment(grid, "/bin/bash"), SCRIPTED_MODEL_KEY: "key" } });
  await expectCodexToWork(grid);
  expect(readFileSync(join(grid.state, "server.log"), "utf8")).toContain("the profile of /bin/bash is left out");
});

test("a server that a terminal started runs no profile", async ({ grid }) => {
  grid.write(".bash_profile", "touch ~/ran\n");
  grid.configure('[agents.cat]\ncommand = ["cat"]\n');
  await grid.serve();
  await grid.start({ agent: "cat" });
  expect(existsSync(join(grid.home, "ran"))).toBe(false);
});

test("Codex's hooks survive a shell that takes seconds to start", async ({ grid }) => {
  // The delay is the input under test: it exceeds the shortest hook timeout, which is 3 s.
  await grid.serve({ env: { BASH_ENV: grid.write("slow.sh", "sleep 3.5\n") } });
  const session = await grid.start({ agent: "codex", script: [{ command: "touch a.txt" }] });
  expect((await waitForRequest(grid, session)).choices).toContainEqual({ type: "approve" });
  expect(await grid.screen(session)).not.toContain("Hook failed");
});
