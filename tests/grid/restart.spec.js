// Agents and their hooks keep running whatever happens to the server.
import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, runInShell, startShell, test, waitUntil } from "../support/index.js";

const TERMINATION_CASES = {
  "Ctrl-C": (grid) => grid.kill("SIGINT"),
  "its terminal closing": (grid) => grid.kill("SIGHUP"),
  "kill -9 and the deletion of its binary": async (grid) => {
    await grid.kill("SIGKILL");
    rmSync(join(grid.root, "agentgrid"));
  },
};

/** Serves from a copy of the binary, which the test can then overwrite. */
async function serveCopy(grid) {
  const copy = join(grid.root, "agentgrid");
  copyFileSync(grid.binary, copy);
  await grid.serve({ command: [copy] });
  return copy;
}

test.describe(() => {
  test.use({ gridOptions: { serve: false } });

  for (const [ending, end] of Object.entries(TERMINATION_CASES)) {
    test(`what both agents do after ${ending} is there when the server returns`, async ({ grid }) => {
      await serveCopy(grid);
      const down = grid.model.gate();
      const waitingSession = await grid.start({ agent: "codex", script: [{ command: "touch late.txt", after: down }] });
      const ends = await grid.start({ agent: "claude", script: [{ replyText: "Finished meanwhile.", after: down }] });
      await waitUntil(() => grid.model.prompts.length === 2);

      await end(grid);
      down.open();
      await waitUntil(() => grid.events(waitingSession).includes("PermissionRequest"));
      await waitUntil(() => grid.events(ends).includes("last_assistant_message"));
      // On another port.
      grid.port = 0;
      await grid.serve();

      expect((await grid.waitForState(waitingSession, "waiting")).request.subject).toContain("touch late.txt");
      expect(await grid.waitForState(ends, "done")).toMatchObject({ unread: true, last_reply: "Finished meanwhile." });
      await grid.waitForText(waitingSession, "touch late.txt");
      await grid.waitForText(ends, "Finished meanwhile.");
    });
  }

  test("a server whose binary was replaced still starts sessions, and their hooks work", async ({ grid }) => {
    const copy = await serveCopy(grid);
    rmSync(copy);
    grid.write("../agentgrid", "#!/bin/sh\nexit 1\n", 0o755);
    const session = await grid.start({ agent: "codex", script: [{ replyText: "Still here." }] });
    await grid.waitForState(session, "done");
    await waitUntil(() => grid.events(session).includes("last_assistant_message"));
  });
});

test("names, order and an exit while the server was down are all kept", async ({ grid }) => {
  const [first, second] = [await startShell(grid), await startShell(grid)];
  await grid.api("PATCH", `/sessions/${first.id}`, { name: "新しい名前" });
  await grid.api("PUT", "/order", [second.id, first.id]);
  const down = grid.model.gate();
  await grid.type(second, `${down.command}; echo last $((6 * 7)); exit 7\r`);
  await waitUntil(() => grid.processes().some(({ command }) => command.includes(down.command)));

  await grid.kill();
  down.open();
  await waitUntil(() => grid.processes().filter(({ command }) => command.includes("bash")).length === 1);
  await grid.serve();

  await grid.waitForState(second, "failed");
  expect(await grid.sessions()).toMatchObject([
    { id: second.id, live: false, exit: { code: 7 } },
    { id: first.id, live: true, name: "新しい名前" },
  ]);
  expect(await grid.screen(second)).toContain("last 42");
  await runInShell(grid, first, "true");
});

test("after its keeper is lost, as in a reboot, the session is stopped and its work is kept", async ({ grid }) => {
  const session = await startShell(grid);
  await runInShell(grid, session, "touch work.txt");
  await grid.kill();
  process.kill(grid.processes().find(({ command }) => command.includes(" keeper ")).pid, "SIGKILL");
  await waitUntil(() => grid.processes().length === 0);
  await grid.serve();
  expect(await grid.waitForState(session, "stopped")).toMatchObject({ live: false, cause: "lost" });
  expect(grid.git(["status", "--short"], session.cwd)).toBe("?? work.txt");
});
