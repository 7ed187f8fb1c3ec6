// Agents of one account share a daemon, and those of one repository a stash.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { AGENTS, answerRequest, forEachAgent, sendPrompt, waitForRequest } from "../support/agents.js";
import { expect, test, waitUntil } from "../support/index.js";

const DAEMONS = { claude: ["claude --bg Hello", "daemon run"], codex: ["codex app-server daemon start", "app-server"] };

// Claude's daemon keeps its sockets in /tmp, whatever TMPDIR says.
test.afterEach(({ grid }) => {
  const directories = grid.processes().flatMap(({ command }) => command.match(/\/tmp\/cc-daemon-\d+\/\w+/) ?? []);
  for (const directory of directories) rmSync(directory, { recursive: true, force: true });
});

forEachAgent(AGENTS, (agent) => {
  test("beside a daemon that another tile started, each agent reports to its own tile and runs in it", async ({
    grid,
  }) => {
    const [command, daemonMarker] = DAEMONS[agent];
    const shell = await grid.start({ worktree: false, prompt: `${command}; echo ended-$?` });
    await grid.waitForText(shell, "ended-0");
    await waitUntil(() => grid.processes().some((process) => process.command.includes(daemonMarker)), "the daemon");
    const sessions = await Promise.all([0, 1].map(() => grid.start({ agent, script: [{ replyText: "Ready." }] })));
    for (const session of sessions) {
      await grid.waitForState(session, "done");
      // In Claude Code this key would move the conversation to the daemon.
      if (agent === "claude") await grid.type(session, "\x1b[D");
      await sendPrompt(grid, session, grid.model.script([{ command: `touch ${session.id}-$AGENTGRID_SESSION` }]));
    }
    for (const session of sessions) {
      await answerRequest(grid, session, await waitForRequest(grid, session, `touch ${session.id}`));
      await waitUntil(() => existsSync(join(session.cwd, `${session.id}-${session.id}`)));
    }
    expect(grid.events(shell)).not.toContain('"hook"');
  });
});

forEachAgent(AGENTS, (agent) => {
  test("the model of an agent in a worktree is told that the stash is shared", async ({ grid }) => {
    const session = await grid.start({ agent, script: [{ replyText: "Ready." }] });
    await grid.waitForState(session, "done");
    expect(JSON.stringify(grid.model.requests)).toMatch(/share one git stash|git stash stack is shared/);
  });
});
