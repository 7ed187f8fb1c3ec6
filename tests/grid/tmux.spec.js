import { execSync } from "node:child_process";
import { expect, openTerminal, runInShell, startShell, test, waitUntil } from "../support/index.js";

test.use({ gridOptions: { serveArgs: ["--tmux"] } });

/** Runs another tmux command on the server that a session's attach command names. */
const runPrivateTmux = (grid, session, command) =>
  execSync(session.tmux_attach.replace(/ attach.*/, ` ${command}`), { env: grid.env, encoding: "utf8" }).trim();

test("the attach command works with the server down, and an answer given there counts", async ({ grid }) => {
  const other = await startShell(grid);
  const session = await grid.start({
    agent: "codex",
    script: [{ command: "touch a.txt" }, { replyText: "Approved from afar." }],
  });
  await grid.waitForState(session, "waiting");
  expect(session.tmux_attach).not.toBe(other.tmux_attach);
  await grid.kill();

  const terminal = await openTerminal(grid);
  terminal.type(`${session.tmux_attach}\r`);
  await terminal.waitForText("Would you like to run the following command?");
  terminal.type("y");
  await terminal.waitForText("Approved from afar.");
  await grid.serve();
  await grid.waitForState(session, "done");
});

test("killing a tmux client, or the pane, ends no session", async ({ grid }) => {
  const session = await startShell(grid);
  const terminal = await openTerminal(grid);
  terminal.type(`${session.tmux_attach}\r`);
  await terminal.waitForText("Ctrl-b d: detach");
  for (const listing of ["list-clients -F '#{client_pid}'", "list-panes -a -F '#{pane_pid}'"]) {
    const killed = Number(await waitUntil(() => runPrivateTmux(grid, session, listing)));
    process.kill(killed, "SIGKILL");
    await waitUntil(() => !grid.processes().some(({ pid }) => pid === killed));
    await runInShell(grid, session, "true");
    expect(await grid.session(session)).toMatchObject({ live: true, state: "idle" });
  }
});

test("killing the tmux server ends no session, and the next session starts a new one", async ({ grid }) => {
  const session = await startShell(grid);
  const server = Number(runPrivateTmux(grid, session, "display-message -p '#{pid}'"));
  runPrivateTmux(grid, session, "kill-server");
  await waitUntil(() => !grid.processes().some(({ pid }) => pid === server));
  await runInShell(grid, session, "true");
  await grid.restart();
  await runInShell(grid, session, "true");
  expect(await grid.session(session)).toMatchObject({ live: true, state: "idle" });

  const next = await startShell(grid);
  expect(runPrivateTmux(grid, next, "list-sessions")).toMatch(/./);
});

test("the user's own tmux server and config are left out of it", async ({ grid }) => {
  grid.write(".tmux.conf", "set -g @mine yes\n");
  const session = await startShell(grid);
  expect(runPrivateTmux(grid, session, "show-options -gqv @mine")).toBe("");
  expect(() => execSync("tmux list-sessions", { env: grid.env, stdio: "pipe" })).toThrow();
  expect(await grid.start({ tmux: false })).toMatchObject({ tmux_attach: null });
});

test("a removed session takes its pane along", async ({ grid }) => {
  const [kept, removed] = [await startShell(grid), await startShell(grid)];
  await grid.api("DELETE", `/sessions/${removed.id}`);
  await expect.poll(() => runPrivateTmux(grid, kept, "list-panes -a").split("\n")).toHaveLength(1);
});
