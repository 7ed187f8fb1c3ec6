import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getButton, openInbox } from "../page/helpers.js";
import { answerRequest, expectApiError, waitForRequest } from "../support/agents.js";
import { runCliJson } from "../support/cli.js";
import { formatHostEntry } from "../support/host.js";
import { expect, getTile, openForm, runInShell, startShell, waitForText, waitForTileText } from "../support/index.js";
import { expectCliError } from "../work/helpers.js";
import { connectHost, startRemoteShell, test } from "./helpers.js";

test("an approval on another machine survives a disconnect, and is answered after it", async ({ grid, host, page }) => {
  const alerts = grid.write("alerts", "");
  grid.configure(`${host.entry("build")}[alerts]\ncommand = ["sh", "-c", "cat >> ${alerts}"]`);
  const announced = () =>
    readFileSync(alerts, "utf8")
      .match(/(?<=^{"kind":")\w+/gm)
      ?.join() ?? "";
  const local = await startShell(grid);
  const stream = await grid.stream();
  await grid.signIn(page);
  const form = await openForm(page);
  await form.getByLabel("Host").selectOption("build");
  await expect(form.getByLabel("Repository")).toHaveValue("~");
  await form.getByLabel("Repository").fill("~/demo");
  await form.getByRole("radio", { name: "Codex" }).check();
  // A wait in the tile that has the focus raises no alert.
  const focusLost = host.account.model.gate();
  const script = [{ command: "touch made.txt", after: focusLost }, { replyText: "Made it." }];
  await form.getByLabel("Prompt").fill(host.account.model.script(script));
  await form.getByRole("button", { name: "Start" }).click();
  await expect(form).toBeHidden();
  await getTile(page, local).getByRole("heading").click();
  focusLost.open();

  const [, session] = await grid.sessions();
  expect(session).toMatchObject({ host: "build", cwd: expect.stringContaining(host.account.state) });
  const remote = getTile(page, session);
  await expect(remote.getByTitle("Runs on build")).toBeVisible();
  const request = await waitForRequest(grid, session);
  await waitForTileText(remote, "Would you like to run");
  await waitForText(announced, "waiting");

  host.network.disconnect();
  await expect(remote).toHaveAttribute("data-state", "unreachable");
  await expect(remote).toContainText("build is unreachable");
  await expect(getButton(remote, "Approve")).toHaveCount(0);
  await expectApiError(answerRequest(grid, session, request), "host_unreachable");
  await remote.locator(".xterm-screen").click();
  await page.keyboard.press("y");
  await expect(remote.getByRole("alert")).toContainText("Input not delivered");
  await getTile(page, local).locator(".xterm-screen").click();
  await page.keyboard.type("echo local $((6 * 7))\n");
  await waitForTileText(getTile(page, local), "local 42");

  host.network.restore();
  await expect(remote).toHaveAttribute("data-state", "waiting");
  expect((await grid.session(session)).request).toEqual(request);
  expect(existsSync(join(session.cwd, "made.txt"))).toBe(false);
  const card = (await openInbox(page)).getByRole("article");
  await expect(card).toContainText(/build.*touch made\.txt/);
  await getButton(card, "Approve").click();
  await waitForTileText(remote, "Made it.");
  await waitForText(announced, /^waiting,done$/);
  expect(existsSync(join(session.cwd, "made.txt"))).toBe(true);
  expect(stream.states(session).join()).toMatch(/waiting,unreachable,waiting,(running,)?done$/);

  await remote.locator(".xterm-screen").click();
  await grid.waitForState(session, ({ unread }) => !unread);
});

test("an unresponsive link is closed, and tiles survive a restart of either server and an edited command", async ({
  grid,
  clock,
  host,
}) => {
  await clock.serve();
  const session = await startRemoteShell(grid, host, { name: "far" });
  const local = await startShell(grid);
  const stream = await grid.stream();
  const view = stream.watch(session);
  await view.waitForText("$");

  host.network.blackhole();
  const inputResult = grid.type(session, "echo lost\r").catch((error) => error.message);
  await runInShell(grid, local, "true");
  expect((await grid.session(session)).state).toBe("idle");
  // The hub sends a ping after 3 s, and closes the link 7 s later.
  for (const seconds of [3, 7]) await clock.advance(seconds);
  expect(await grid.waitForState(session, "unreachable")).toMatchObject({ live: true, exit: null });
  expect(await inputResult).toMatch("may or may not");
  expect((await grid.cli(["search", "x"])).stderr).toContain("`build` did not respond");
  const remote = host.findServer();
  await runInShell(remote, (await remote.sessions())[0], "echo meanwhile $((6 * 7))");
  host.network.restore();
  await connectHost(grid);
  await view.waitForText("meanwhile 42");

  process.kill((await remote.api("GET", "/about")).pid, "SIGKILL");
  await waitForText(() => stream.states(session).join(), "idle,unreachable,idle,unreachable,idle");
  await runInShell(grid, session, "echo again $((6 * 7))");
  await view.waitForText("again 42");

  grid.configure(host.entry("build", { options: ["-o", "ConnectTimeout=9"] }));
  await connectHost(grid);
  await runInShell(grid, session, "echo edited $((6 * 7))");
  await view.waitForText("edited 42");

  host.network.disconnect();
  await grid.restart();
  expect(await grid.sessions()).toMatchObject([{ name: "far", state: "unreachable" }, { id: local.id }]);
  await expectCliError(grid, ["rm", "far"], "`build` is unreachable");
  const reconnected = runCliJson(grid, ["wait", "far", "--state", "idle"]);
  host.network.restore();
  expect(await reconnected).toMatchObject({ id: session.id });
});

test("each way in which a host fails is explained, and recovers without a restart", async ({ grid, host, page }) => {
  const broken = host.account.write("broken/config.toml", "history_lines = true");
  const commands = {
    absent: host.ssh(["/no/agentgrid", "bridge"]),
    broken: host.ssh([`AGENTGRID_HOME=${join(broken, "..")}`, "agentgrid", "bridge"]),
    locked: ["sh", "-c", "echo 'agentgrid: cannot read token: Permission denied (os error 13)' >&2"],
    newer: ["sh", "-c", "echo 'Welcome!'; echo 'agentgrid bridge is ready, version 99.0.0'; cat"],
    rejected_key: host.ssh(["agentgrid", "bridge"], { options: ["-o", "HostKeyAlias=unknown"] }),
    terminal: host.ssh(["agentgrid", "bridge"], { options: ["-tt"] }),
    typo: ["shh", "build"],
  };
  const entries = Object.entries(commands).map(([name, command]) => formatHostEntry(name, command));
  grid.configure(entries.join(""));
  const outage = (kind, detail) => ({ outage: { kind, detail: expect.stringMatching(detail) } });
  expect(await runCliJson(grid, ["hosts"])).toMatchObject([
    outage("not_installed", "/no/agentgrid"),
    outage("no_link", /does not start.*config\.toml.*usize/s),
    outage("no_link", "os error 13"),
    outage("version", /99\.0\.0 there, [\d.]+ here/),
    outage("sign_in", "Host key verification failed"),
    outage("no_link", "leave out the -t"),
    outage("no_link", "`shh` was not found"),
  ]);
  await expectCliError(grid, ["new", "--agent", "shell", "--host", "biuld"], /has no \[hosts\.biuld\]/);
  grid.configure(formatHostEntry("a@b", ["true"]));
  await expectCliError(grid, ["hosts"], "a host's name has");

  const key = readFileSync(host.authorizedKeys);
  writeFileSync(host.authorizedKeys, "");
  grid.configure(host.entry("ビルド"));
  await expectCliError(grid, ["new", "--agent", "shell", "--host", "ビルド"], /sign-in failed.*Permission denied/);
  await grid.signIn(page);
  await getButton(page, "ビルド is unreachable").click();
  await expect(page.getByRole("dialog")).toContainText(/The sign-in failed.*Permission denied/);
  writeFileSync(host.authorizedKeys, key);
  await getButton(page, "Retry now").click();
  await expect(page.getByRole("dialog")).toContainText("Connected");
  const session = await runCliJson(grid, ["new", "--agent", "shell", "--host", "ビルド"]);
  await waitForTileText(getTile(page, session), "$");

  grid.configure("");
  expect(await grid.sessions()).toEqual([]);
  await expect(getTile(page, session)).toHaveCount(0);
  expect(await host.findServer().sessions()).toMatchObject([{ live: true }]);
});

test("a host's damaged record is named on the hub's page, and a host that leaves the config leaves no file", async ({
  grid,
  host,
  page,
}) => {
  const record = host.account.write("../state/sessions/0badf00d/session.json", "{");
  await startRemoteShell(grid, host);
  await grid.signIn(page);
  await getButton(page, "1 session cannot be opened").click();
  await expect(page.getByRole("dialog")).toContainText(`build: cannot open ${record}`);

  const stored = join(grid.state, "hosts/build.json");
  await expect.poll(() => readFileSync(stored, "utf8")).toContain('"idle"');
  const tiles = readFileSync(stored);
  grid.configure("");
  await grid.api("GET", "/hosts");
  expect(existsSync(stored)).toBe(false);
  writeFileSync(stored, tiles);
  await grid.restart();
  expect(existsSync(stored)).toBe(false);
});
