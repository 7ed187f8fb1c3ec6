// Damaged files in the state directory lose only their own data.
import { cpSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, runInShell, startShell, test } from "../support/index.js";
import { buildStatusCommand, getSessionFile } from "./helpers.js";

const truncateToHalf = (file) => truncateSync(file, Math.floor(readFileSync(file).length / 2));

const LOG_DAMAGE = {
  "cut in its first line": (file) => truncateSync(file, 20),
  "cut in its last line": (file) => truncateSync(file, readFileSync(file).length - 5),
  "zeroed, as by a power cut": (file) => writeFileSync(file, Buffer.alloc(4096)),
  deleted: rmSync,
  "cut after an earlier run": (file) => truncateSync(file, readFileSync(file).indexOf('"relaunched"')),
};

test("a session whose event log is damaged is still live and usable, and shows its state", async ({ grid }) => {
  const sessions = {};
  for (const name of Object.keys(LOG_DAMAGE)) {
    sessions[name] = await startShell(grid, { name });
    for (const step of ["stop", "resume"]) await grid.api("POST", `/sessions/${sessions[name].id}/${step}`, {});
    await runInShell(grid, sessions[name], buildStatusCommand("working"));
    await grid.waitForState(sessions[name], "running");
  }
  await grid.kill();
  for (const [name, damage] of Object.entries(LOG_DAMAGE)) damage(getSessionFile(grid, sessions[name], "events.jsonl"));
  // A different build from the one that the keepers run.
  cpSync(grid.binary, join(grid.root, "agentgrid"));
  await grid.serve({ command: [join(grid.root, "agentgrid")] });

  for (const session of Object.values(sessions)) {
    await grid.waitForState(session, ({ live }) => live);
    await runInShell(grid, session, `test -x "$AGENTGRID_BIN" && ${buildStatusCommand("done")}`);
    await grid.waitForState(session, "done");
    expect(await grid.api("POST", `/sessions/${session.id}/stop`)).toMatchObject({ state: "stopped" });
  }
});

test("a log that is emptied under a running server is read on from its start", async ({ grid }) => {
  const session = await startShell(grid);
  await runInShell(grid, session, buildStatusCommand("working"));
  await grid.waitForState(session, "running");
  truncateSync(getSessionFile(grid, session, "events.jsonl"));
  await runInShell(grid, session, buildStatusCommand("done"));
  await grid.waitForState(session, "done");
});

test("a damaged record is named on the page, and nothing of it is touched until it is repaired", async ({
  grid,
  page,
}) => {
  const [bad, good] = [await startShell(grid, { name: "bad" }), await startShell(grid)];
  await runInShell(grid, bad, "touch work.txt");
  await grid.kill();
  const record = getSessionFile(grid, bad, "session.json");
  const original = readFileSync(record);
  truncateToHalf(record);
  const truncated = readFileSync(record);
  grid.write("../state/sessions/.DS_Store", "");
  cpSync(getSessionFile(grid, good, ""), `${join(grid.state, "sessions", good.id)} copy`, {
    recursive: true,
    filter: (path) => !path.endsWith(".sock"),
  });

  await grid.serve();
  expect(await grid.sessions()).toMatchObject([{ id: good.id, live: true }]);
  expect(readFileSync(join(grid.state, "server.log"), "utf8")).toContain(record);
  await grid.signIn(page);
  const warning = page.getByRole("button", { name: "1 session cannot be opened" });
  await warning.click();
  await expect(page.getByRole("dialog")).toContainText(record);
  await grid.api("POST", "/tidy");
  expect((await grid.start({ name: "bad" })).cwd).not.toBe(bad.cwd);
  expect(readFileSync(record)).toEqual(truncated);

  rmSync(record);
  expect((await grid.cli(["doctor"])).stdout).toContain(`${record} is missing`);
  writeFileSync(record, original);
  await grid.restart();
  await expect(page.locator(`[data-session="${bad.id}"][data-state]`)).toBeAttached();
  await expect(warning).toHaveCount(0);
  await runInShell(grid, bad, "test -e work.txt");
});

test("a damaged grid.json or devices.json is backed up, and a damaged screen loses only the screen", async ({
  grid,
}) => {
  const sessions = [await startShell(grid), await startShell(grid)];
  await grid.api("POST", `/sessions/${sessions[0].id}/stop`);
  await grid.kill();
  writeFileSync(join(grid.state, "devices.json"), "{");
  truncateToHalf(join(grid.state, "grid.json"));
  const truncated = readFileSync(join(grid.state, "grid.json"));
  truncateSync(getSessionFile(grid, sessions[0], "screen"), 10);

  await grid.serve();
  expect(await grid.sessions()).toMatchObject(sessions.map(({ id }) => ({ id })));
  const backupName = readdirSync(grid.state).find((name) => name.startsWith("grid.damaged"));
  expect(readFileSync(join(grid.state, backupName))).toEqual(truncated);
  expect(readdirSync(grid.state)).toContainEqual(expect.stringContaining("devices.damaged"));
  expect(await grid.screen(sessions[0])).toBe("");
  await grid.api("POST", `/sessions/${sessions[0].id}/resume`, {});
  await runInShell(grid, sessions[0], "true");
});

test("a config that breaks harms no running session, and keeps the next server from guessing", async ({ grid }) => {
  const session = await startShell(grid);
  const broken = "history_lines = 5\n\n[alerts\n";
  grid.configure(broken);
  await runInShell(grid, session, "true");
  await expect(grid.api("DELETE", `/sessions/${session.id}`)).rejects.toThrow(/line 3/);
  await grid.kill();

  const errorMatcher = expect.stringMatching(/config\.toml.*line 3/s);
  expect(await grid.cli(["serve", "--port", "0", "--no-open"])).toMatchObject({ code: 1, stderr: errorMatcher });
  expect(readFileSync(join(grid.state, "server.log"), "utf8")).toEqual(errorMatcher);
  expect(readFileSync(join(grid.state, "config.toml"), "utf8")).toBe(broken);
  grid.configure("");
  await grid.serve();
  await runInShell(grid, session, "test -e README.md");
});
