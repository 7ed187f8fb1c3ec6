// A file operation that blocks must not delay other terminals.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { open, rm } from "node:fs/promises";
import { join } from "node:path";
import { expect, startShell, test } from "../support/index.js";

async function expectEcho(view, text) {
  view.type(`: ${text}\r`);
  await view.waitForText(text);
}

test("a session works while another process holds the lock on its event log", async ({ grid }) => {
  const lockedSession = await startShell(grid);
  const stream = await grid.stream();
  const [lockedView, otherView] = [stream.watch(lockedSession), stream.watch(await startShell(grid))];
  const logPath = join(grid.state, "sessions", lockedSession.id, "events.jsonl");
  const lockHolder = spawn("flock", [logPath, "cat"]);
  try {
    lockHolder.stdin.write("locked\n");
    await once(lockHolder.stdout, "data");
    // The keeper logs a title, and the server logs a stop.
    lockedView.type("printf '\\e]0;title\\a'; echo $((6 * 7))\r");
    await lockedView.waitForText(/^42$/m);
    await expectEcho(lockedView, "after-title");
    const stopRequest = grid.api("POST", `/sessions/${lockedSession.id}/stop`);
    await expect.poll(() => grid.events(lockedSession)).toContain("stop_requested");
    await expectEcho(otherView, "during-stop");
    lockHolder.stdin.end();
    expect(await stopRequest).toMatchObject({ state: "stopped" });
  } finally {
    lockHolder.stdin.end();
  }
});

test("a config that is a FIFO is an error, and terminals still echo", async ({ grid }) => {
  const session = await startShell(grid);
  const configPath = join(grid.state, "config.toml");
  execFileSync("mkfifo", [configPath]);
  await expect(grid.start()).rejects.toMatchObject({ code: "bad_config", message: expect.stringContaining("FIFO") });
  await expectEcho((await grid.stream()).watch(session), "with-fifo");
  await rm(configPath);
  await startShell(grid);
});

test("a read that blocks in one session delays no other session", async ({ grid }) => {
  const [blockedSession, otherSession] = [await startShell(grid), await startShell(grid)];
  const view = (await grid.stream()).watch(otherSession);
  const directory = join(grid.state, "sessions", blockedSession.id);
  const script = `mkdir -p payloads; mkfifo payloads/slow; echo '{"at":1,"type":"stored","file":"slow"}' >> events.jsonl`;
  execFileSync("sh", ["-c", script], { cwd: directory });
  // This returns once the server has opened the payload, and its read blocks until the close.
  const payload = await open(join(directory, "payloads/slow"), "w");
  try {
    await expectEcho(view, "during-read");
    expect(await grid.api("POST", `/sessions/${otherSession.id}/stop`)).toMatchObject({ state: "stopped" });
  } finally {
    await payload.close();
  }
});
