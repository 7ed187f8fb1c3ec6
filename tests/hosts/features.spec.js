import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { chooseFromMenu, getButton, pressShortcut } from "../page/helpers.js";
import { expectApiError, waitForRequest } from "../support/agents.js";
import { runCliJson } from "../support/cli.js";
import {
  expect,
  getTile,
  openForm,
  openTerminal,
  runInShell,
  startShell,
  waitForTileText,
  waitUntil,
} from "../support/index.js";
import { killProcesses } from "../support/processes.js";
import { expectCliError, readText } from "../work/helpers.js";
import { connectHost, startRemoteSession, startRemoteShell, test } from "./helpers.js";

test("the CLI takes an agent on a host from its prompt to a merge, a removal and back", async ({ grid, host }) => {
  const { model, repo } = host.account;
  const run = (...args) => runCliJson(grid, args);
  const delegationScript = [{ subagent: [{ replyText: "Surveyed." }], task: "Survey" }, { replyText: "Delegated." }];
  const prompt = model.script([{ command: "echo made > made.txt" }, { replyText: "Made the zeppelin." }]);
  const session = await run("new", "--host", "build", "--agent", "claude", "--name", "maker", "--prompt", prompt);
  expect(session).toMatchObject({ repo, host: "build", id: expect.stringMatching(/^\w+@build$/) });
  await waitForRequest(grid, session);
  await run("approve", "maker");
  await run("wait", session.id.slice(0, 4), "--state", "done");
  expect((await grid.cli(["ls"])).stdout).toMatch(/maker@build +claude +done/);
  await expect.poll(async () => (await grid.cli(["screen", "maker"])).stdout).toContain("Made the zeppelin.");
  expect(await run("explain", "maker")).toMatchObject({ state: "done" });

  await run("send", "maker", model.script(delegationScript));
  const { agent_id } = await waitUntil(async () =>
    (await run("delegations")).find(({ status }) => status === "completed"),
  );
  expect(await run("delegations", "maker")).toMatchObject([{ agent_id }]);
  expect(await run("delegations", "--show", agent_id)).toMatchObject({ reports: [expect.stringMatching("Surveyed")] });
  expect(existsSync((await run("diagnostics", "maker")).path)).toBe(true);

  const conflictingSession = await startRemoteShell(grid, host, { name: "conflicting" });
  await runInShell(grid, conflictingSession, "echo other > made.txt");
  const [conflict] = await waitUntil(async () => (await run("conflicts")).length > 0 && run("conflicts"));
  expect(conflict.sessions.toSorted()).toEqual([session.id, conflictingSession.id].toSorted());
  expect((await grid.cli(["diff", "conflicting"])).stdout).toContain("+other\n");
  await run("stop", "maker");
  await run("merge", "maker");
  expect(readText(repo, "made.txt")).toBe("made\n");
  expect(await run("tidy")).toMatchObject([{ id: session.id }]);
  expect(await run("search", "zeppelin")).toMatchObject([{ session: session.id, removed: true }]);

  expect((await grid.cli(["rm", "conflicting"])).stdout).toContain(`agentgrid restore ${conflictingSession.id}`);
  expect(await run("ls")).toEqual([]);
  expect(await run("removed")).toMatchObject([{ id: conflictingSession.id }, { id: session.id }]);
  await run("restore", "conflicting");
  expect(readText(conflictingSession.cwd, "made.txt")).toBe("other\n");
  await run("purge", session.id.slice(0, 6));
  expect(await run("disk")).toMatchObject([{ id: conflictingSession.id, removed: false }]);

  await startShell(grid, { name: "conflicting" });
  await expectCliError(grid, ["rm", "conflicting"], "matches several sessions");
  expect(await run("wait", "conflicting@build", "--state", "stopped")).toMatchObject({ id: conflictingSession.id });
});

test("a host that is down is reported as unreachable, and a purge never guesses the machine", async ({
  grid,
  host,
  page,
}) => {
  const sameNameSessions = [
    await startShell(grid, { name: "twin" }),
    await startRemoteShell(grid, host, { name: "twin" }),
  ];
  for (const { id } of sameNameSessions) await runCliJson(grid, ["rm", id]);
  await expectCliError(
    grid,
    ["purge", "twin"],
    `matches several sessions: ${sameNameSessions[0].id}, ${sameNameSessions[1].id}`,
  );
  await grid.signIn(page);
  host.network.disconnect();
  await getButton(page, "build is unreachable").waitFor();
  await expectCliError(grid, ["purge", "twin"], "`build` is unreachable and may have a session `twin`");
  await runCliJson(grid, ["purge", sameNameSessions[0].id]);

  await pressShortcut(page, "k");
  const palette = page.getByRole("dialog");
  await palette.getByRole("combobox").fill("disk");
  await expect(palette).toContainText("No answer from build");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toContainText(/No answer from build.*Nothing is on disk/);
  host.network.restore();
  await connectHost(grid);
  await page.keyboard.press("Escape");
  await pressShortcut(page, "k");
  await palette.getByRole("combobox").fill("disk");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toContainText("twin@build");
  await expect(page.getByRole("dialog")).not.toContainText("No answer");
  await runCliJson(grid, ["purge", "twin@build"]);
});

test("the page shows a host's changes and activity, and uploads to it", async ({ grid, host, page }) => {
  const script = [{ approvedCommand: "echo Usage >> README.md" }, { replyText: "Documented." }];
  const session = await startRemoteSession(grid, host, { agent: "codex", script });
  await grid.signIn(page);
  const remoteTile = getTile(page, session);
  await expect(remoteTile).toHaveAttribute("data-state", "done");
  await remoteTile.getByRole("button", { name: /^Changes/ }).click();
  await expect(page.getByRole("region", { name: "README.md" })).toContainText("Usage");
  await chooseFromMenu(page, session, "Activity");
  await expect(page.getByRole("complementary", { name: "Activity" })).toContainText("Documented.");

  await chooseFromMenu(page, session, "Open a shell here");
  const shell = await waitUntil(async () => (await grid.sessions())[1]);
  expect(shell).toMatchObject({ host: "build", cwd: session.cwd });
  await waitForTileText(getTile(page, shell), "$");
  await getTile(page, shell).locator(".xterm-screen").click();
  await page.keyboard.type("cat ");
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["dropped text\n"], "my メモ.txt"));
    return transfer;
  });
  await getTile(page, shell).locator(".xterm-screen").dispatchEvent("drop", { dataTransfer });
  await grid.waitForText(shell, host.account.state);
  await page.keyboard.press("Enter");
  await waitForTileText(getTile(page, shell), /^dropped text$/m);

  await chooseFromMenu(page, shell, "Remove");
  await getButton(page.getByRole("dialog"), "Remove").click();
  await expect(getTile(page, shell)).toHaveCount(0);
  await getButton(page, "Undo").click();
  await expect(getTile(page, shell)).toHaveAttribute("data-state", "idle");
});

test("a host's terminals have sizes, history, output bursts, large uploads and attach", async ({ grid, host }) => {
  appendFileSync(`${host.account.home}/.bash_profile`, "export FROM_PROFILE=yes\n");
  const first = await startShell(grid);
  const session = await startRemoteShell(grid, host, { worktree: false });
  const burstSession = await startRemoteShell(grid, host, { worktree: false });
  const serverPid = (await grid.api("GET", "/about?host=build")).pid;
  if (process.platform === "linux") expect(readText(`/proc/${serverPid}/environ`)).toContain("FROM_PROFILE=yes");
  const order = async () => (await grid.sessions()).map(({ id }) => id);
  await grid.api("PUT", "/order", [session.id, first.id]);
  expect(await order()).toEqual([session.id, first.id, burstSession.id]);
  await grid.api("DELETE", `/sessions/${first.id}`);
  await grid.api("POST", `/removed/${first.id}/restore`);
  expect(await order()).toEqual([session.id, first.id, burstSession.id]);

  await runInShell(grid, session, "seq 500");
  const stream = await grid.stream();
  stream.watch(burstSession, { ack: false });
  await grid.type(burstSession, "yes\r");
  const view = stream.watch(session, { size: { cols: 91, rows: 27 } });
  view.type("stty size\r");
  await view.waitForText("27 91");
  await grid.type(burstSession, "\x03");
  view.send({ type: "history" });
  await waitUntil(() => view.text({ history: true }).includes("\n1\n2\n3\n"));

  const upload = (bytes) => grid.api("POST", `/sessions/${session.id}/uploads?name=a.bin`, bytes);
  const content = randomBytes(10 << 20);
  expect(readFileSync((await upload(content)).path).equals(content)).toBe(true);
  await expectApiError(upload(Buffer.alloc(101 << 20)), "too_large");

  const terminal = await openTerminal(grid);
  terminal.type(`'${grid.binary}' attach ${session.id}\r`);
  await terminal.waitForText("27 91");
  terminal.type("stty size\r");
  await terminal.waitForText("30 100");
});

test("the wait for a job on a host survives a dropped link", async ({ grid, host }) => {
  const { model } = host.account;
  const gate = model.gate();
  const prompt = model.script([
    { approvedCommand: "echo fix > fix.txt" },
    { replyText: '{"session": "a b"}', after: gate },
  ]);
  const schema = grid.write("schema.json", '{"type": "object"}');
  const job = ["--host", "build", "--agent", "codex", "--prompt", prompt, "--schema", schema];
  const report = runCliJson(grid, ["delegate", ...job, "--wait"]);
  await gate.reached;
  const [session] = await waitUntil(async () => (await grid.sessions()).length > 0 && grid.sessions());
  host.network.disconnect();
  await grid.waitForState(session, "unreachable");
  gate.open();
  host.network.restore();
  expect(await report).toMatchObject({
    id: session.id,
    status: "success",
    files_changed: ["fix.txt"],
    output: { session: "a b" },
  });
});

test("a host's agent sleeps, wakes, and is resumed after a reboot there", async ({ grid, host, page }) => {
  const { account } = host;
  const session = await startRemoteSession(grid, host, {
    agent: "codex",
    worktree: false,
    script: [{ replyText: "First reply." }],
  });
  await grid.waitForState(session, ({ state, activity }) => state === "done" && activity?.finished);
  await grid.signIn(page);
  await runCliJson(grid, ["sleep", session.id]);
  await runCliJson(grid, ["send", session.id, account.model.script([{ replyText: "Second reply." }])]);
  await waitForTileText(getTile(page, session), /First reply.*Second reply/s);
  await grid.waitForState(session, "done");

  host.network.disconnect();
  killProcesses(account.root);
  await expect(getTile(page, session)).toHaveAttribute("data-state", "unreachable");
  host.network.restore();
  await page.getByRole("button", { name: /^Resume all/ }).click();
  await grid.waitForState(session, ({ live, state }) => live && state !== "starting");
  await runCliJson(grid, ["send", session.id, account.model.script([{ replyText: "Third reply." }]), "--when-ready"]);
  await waitForTileText(getTile(page, session), /First reply.*Third reply/s);

  await runCliJson(grid, ["rm", session.id]);
  const form = await openForm(page);
  await form.getByLabel("Host").selectOption("build");
  await expect(form.getByLabel("Repository")).toHaveValue("~/demo");
  await form.getByLabel("Conversation").selectOption({ index: 1 });
  await form.getByRole("button", { name: "Start" }).click();
  await expect(form).toBeHidden();
  await waitForTileText(getTile(page, (await grid.sessions())[0]), "First reply.");
});

test("a batch that fails on a host reports the error and keeps the sessions that started", async ({ grid, host }) => {
  const agents = "shell,no-such-agent,shell";
  const result = await grid.cli(["new", "--host", "build", "--agent", agents, "--name", "try", "--json"]);
  expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(/on build: .*`no-such-agent`/) });
  const expectedSessions = [{ name: "try-shell", id: expect.stringMatching(/@build$/), repo: host.account.repo }];
  expect(JSON.parse(result.stdout)).toMatchObject(expectedSessions);
  expect(await grid.sessions()).toMatchObject(expectedSessions);
});
