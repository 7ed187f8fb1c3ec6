// Keepers, tmux and servers that die, hang or race.
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { SIGN_IN_LINK } from "../support/grid.js";
import { expect, openTerminal, runInShell, startShell, test, waitForText, waitUntil } from "../support/index.js";
import { findKeeper, waitForProcessExit } from "./helpers.js";

test("a killed keeper stops its own tile at once, and stop ends what it left behind", async ({ grid }) => {
  const [session, other] = [await startShell(grid), await startShell(grid)];
  await runInShell(grid, session, "touch work.txt; (nohup sleep 654 >/dev/null 2>&1 &)");
  const leftover = () => grid.processes().filter(({ command }) => command === "sleep 654");
  await waitUntil(() => leftover().length > 0);
  const stream = await grid.stream();
  const view = stream.watch(session);
  await view.waitForText("work.txt");

  process.kill(findKeeper(grid, session).pid, "SIGKILL");
  expect(await grid.waitForState(session, "stopped")).toMatchObject({ cause: "lost", live: false });
  await waitUntil(() => stream.states(session).includes("stopped"));
  await expect(grid.type(session, "x")).rejects.toMatchObject({ code: "not_live" });
  await runInShell(grid, other, "true");

  expect(leftover()).toHaveLength(1);
  await grid.api("POST", `/sessions/${session.id}/stop`);
  expect(leftover()).toEqual([]);
  expect(grid.git(["status", "--short"], session.cwd)).toBe("?? work.txt");
});

test("a keeper that hangs is not taken for dead, and nothing is removed on a guess", async ({ grid, clock }) => {
  const [session, other] = [await startShell(grid), await startShell(grid)];
  const { pid } = findKeeper(grid, session);
  process.kill(pid, "SIGSTOP");
  await clock.serve();
  const removalError = grid.api("DELETE", `/sessions/${session.id}`).catch((error) => error);
  await runInShell(grid, other, "true");
  await clock.advance(10);
  expect((await removalError).message).toMatch(/keeper does not answer/);
  expect(await grid.session(session)).toMatchObject({ live: true });

  process.kill(pid, "SIGCONT");
  await runInShell(grid, session, "test -e README.md");
});

test("a keeper whose server died before it listened starts no program", async ({ grid }) => {
  const directory = join(grid.root, "session");
  mkdirSync(directory);
  const word = (text) => ({ Unix: [...Buffer.from(text)] });
  const command = ["/bin/sh", "-c", "touch ran"].map(word);
  const keeper = spawn(grid.binary, ["keeper", directory], { env: grid.env });
  keeper.stderr.destroy();
  await once(keeper.stderr, "close");
  const size = { cols: 80, rows: 24 };
  const launch = { command, cwd: directory, environment: [], size, history_lines: 0, earlier_output: "" };
  keeper.stdin.end(JSON.stringify(launch));
  await once(keeper, "exit");
  expect(["keeper.sock", "ran", "events.jsonl"].map((name) => existsSync(join(directory, name)))).toEqual([
    true,
    false,
    false,
  ]);
});

test.describe(() => {
  test.use({ gridOptions: { serve: false } });

  test("tmux works in a long state directory, and after kill -9 the next server brings the panes back", async ({
    grid,
  }) => {
    grid.state = join(grid.home, "it's 状態", "long ".repeat(25).trim());
    grid.env.AGENTGRID_HOME = grid.state;
    await grid.serve();
    const session = await startShell(grid, { tmux: true });
    const queryCommand = "tmux -S tmux.sock display-message -p '#{pid}'";
    const tmux = Number(execSync(queryCommand, { cwd: grid.state, env: grid.env }));
    process.kill(tmux, "SIGKILL");
    await waitForProcessExit(grid, tmux);
    await runInShell(grid, session, "echo outlived $((6 * 7))");

    await grid.restart();
    await waitUntil(() =>
      grid.processes().some(({ command }) => command.includes(" pane /") && !command.includes("tmux")),
    );
    const terminal = await openTerminal(grid);
    terminal.type(`${session.tmux_attach}\r`);
    await terminal.waitForText("outlived 42");
  });

  test("of servers that race to start, one serves and the others point to it", async ({ grid }) => {
    // First on a new state directory, then on what the killed winner left.
    for (const sessionsBefore of [0, 1]) {
      const competingServers = Array.from({ length: 6 }, () => {
        const child = spawn(grid.binary, ["serve", "--port", "0", "--no-open"], { cwd: grid.repo, env: grid.env });
        let printed = "";
        for (const output of [child.stdout, child.stderr]) output.on("data", (chunk) => (printed += chunk));
        return { child, link: waitForText(() => printed, SIGN_IN_LINK) };
      });
      const ports = await Promise.all(competingServers.map(async ({ link }) => (await link).match(SIGN_IN_LINK)[1]));
      expect(new Set(ports).size).toBe(1);
      const running = () => competingServers.map(({ child }) => child).filter(({ exitCode }) => exitCode !== 0);
      await waitUntil(() => running().length === 1);

      grid.url = `http://127.0.0.1:${ports[0]}`;
      expect(await grid.sessions()).toHaveLength(sessionsBefore);
      await grid.start();
      const [winner] = running();
      winner.kill("SIGKILL");
      await once(winner, "exit");
    }
  });
});
