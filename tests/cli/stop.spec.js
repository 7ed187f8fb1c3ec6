import { existsSync } from "node:fs";
import { join } from "node:path";
import { chooseFromMenu, getButton } from "../page/helpers.js";
import { expect, runInShell, startShell, test, waitUntil } from "../support/index.js";

const DETACH_METHODS = {
  background: "$hold &",
  nohup: "nohup $hold >/dev/null 2>&1 &",
  "double-fork": "($hold &)",
  setsid: "setsid -f $hold",
  "no-environment": "(cd / && env -i /usr/bin/setsid -f $hold </dev/null >/dev/null 2>&1)",
  "ignores-signals": "(trap '' HUP INT TERM QUIT; setsid -f $hold)",
};

for (const tmux of [false, true]) {
  test(`stop ends detached descendants and nothing else${tmux ? ", under tmux" : ""}`, async ({ grid }) => {
    const [session, otherSession] = [await startShell(grid, { tmux }), await startShell(grid, { tmux })];
    // The process restores the test HOME, so that the teardown finds it even when `stop` does not.
    const hold = grid.write("hold", `#!/bin/sh\nHOME=${grid.home} exec /bin/sh -c 'sleep 600; :' held "$1"\n`, 0o755);
    const listDetachedProcesses = () =>
      grid.processes().flatMap(({ command }) => command.match(/ held (.*)/)?.[1] ?? []);
    const lines = Object.entries(DETACH_METHODS).map(([name, line]) => line.replace("$hold", `${hold} ${name}`));
    await runInShell(grid, session, `touch work.txt; . ${grid.write("escape.sh", lines.join("\n"))}`);
    await runInShell(grid, otherSession, `setsid -f ${hold} neighbour`);
    await expect
      .poll(() => listDetachedProcesses().sort())
      .toEqual([...Object.keys(DETACH_METHODS), "neighbour"].sort());
    await grid.restart();

    const { stdout } = await grid.cli(["stop", session.id, "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({ state: "stopped", live: false, cause: "stopped_by_user" });
    expect(listDetachedProcesses()).toEqual(["neighbour"]);
    expect(existsSync(join(session.cwd, "work.txt"))).toBe(true);
    expect(await grid.cli(["stop", session.id])).toMatchObject({ code: 0 });
  });
}

for (const agent of ["codex", "claude"]) {
  test(`stop ends ${agent} with its background command, and rm then leaves nothing`, async ({ grid }) => {
    const server = grid.model.gate();
    const session = await grid.start({
      agent,
      script: [{ background: server.command }, { replyText: "It is running." }],
    });
    await grid.waitForText(session, "It is running.");
    await waitUntil(() => grid.processes().some(({ command }) => command.includes(server.command)));
    expect(await grid.cli(["stop", session.id])).toMatchObject({ code: 0 });
    await expect.poll(() => grid.processes().map(({ pid }) => pid)).toEqual([grid.server.pid]);
    expect(await grid.session(session)).toMatchObject({ state: "stopped" });
    expect(await grid.cli(["rm", session.id])).toMatchObject({ code: 0, stderr: "" });
    expect(existsSync(session.cwd)).toBe(false);
  });
}

test("Stop and Remove list the detached processes that they end", async ({ grid, page }) => {
  const sessions = { stop: await startShell(grid), rm: await startShell(grid) };
  await grid.signIn(page);
  for (const [command, session] of Object.entries(sessions)) {
    await runInShell(grid, session, "(sh -c 'sleep 600; :' editor &)");
    await chooseFromMenu(page, session, command === "stop" ? "Stop" : "Remove");
    await expect(page.getByRole("dialog").getByRole("row")).toHaveText([/^\d+sh -c sleep 600; : editor$/]);
    await getButton(page, "Cancel").click();
    expect((await grid.cli([command, session.id])).stderr).toMatch(/^.*:\n +\d+ +sh -c sleep 600; : editor\n$/);
  }
});

test("an agent with a detached process is not put to sleep", async ({ grid }) => {
  const script = [{ approvedCommand: "(sleep 600 >/dev/null 2>&1 &)" }, { replyText: "Started." }];
  const session = await grid.start({ agent: "claude", script });
  await grid.waitForState(session, "done");
  expect(await grid.api("GET", `/sessions/${session.id}/commands`)).toMatchObject([{ command: "sleep 600" }]);
  await expect(grid.api("POST", `/sessions/${session.id}/sleep`)).rejects.toThrow("background command");
});

const IGNORE_SIGNALS = "trap '' HUP TERM; echo ready; sleep 600";
const SURVIVING_PROCESSES = {
  "the program": [IGNORE_SIGNALS, ({ cause }) => cause === "stopped_by_user"],
  "a detached process": [`(${IGNORE_SIGNALS}) & wait`, ({ live }) => !live],
};

for (const [survivor, [script, isStopInProgress]] of Object.entries(SURVIVING_PROCESSES)) {
  test(`the next server finishes a stop that ${survivor} has survived`, async ({ grid }) => {
    grid.configure(`[agents.stubborn]\ncommand = ["sh", "-c", "${script}"]\n`);
    const session = await grid.start({ agent: "stubborn" });
    await grid.waitForText(session, "ready");
    const stop = grid.cli(["stop", session.id]);
    await grid.waitForState(session, isStopInProgress);
    await grid.restart();
    await stop;
    await expect.poll(() => grid.processes().map(({ pid }) => pid)).toEqual([grid.server.pid]);
    await grid.waitForState(session, "stopped");
  });
}
