import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { mergeTests } from "@playwright/test";
import { reportState } from "../page/helpers.js";
import { addDevice, attachFile, PHONE, test as phoneTest, tapButton } from "../phone/helpers.js";
import { expect, getTile, startShell } from "../support/index.js";
import { connectHost, test as hostTest, startRemoteSession, startRemoteShell } from "./helpers.js";

const test = mergeTests(hostTest, phoneTest);
test.use(PHONE);

async function subscribe(grid, pushService) {
  const inbox = pushService.subscribe();
  await (await addDevice(grid, "phone")).api("PUT", "/push", inbox.subscription);
  return inbox;
}

test("a host's agent is pushed to a phone, approved there and sent a file", async ({
  grid,
  host,
  page,
  pushService,
}) => {
  const inbox = await subscribe(grid, pushService);
  const script = [{ command: "touch a.txt" }, { replyText: "Made it." }];
  const session = await startRemoteSession(grid, host, { agent: "claude", name: "parser", script });
  expect(await inbox.message(0)).toMatchObject({ kind: "waiting", id: session.id, name: "parser@build" });

  await grid.signIn(page);
  await expect(page.getByRole("navigation").getByTitle("Runs on build")).toBeVisible();
  await page.goto("about:blank");
  await page.goto(`${grid.url}/#session=${encodeURIComponent(session.id)}`);
  const view = getTile(page, session);
  await tapButton(view, "Approve");
  await expect(view.getByLabel("The terminal's text")).toContainText("Made it.");
  expect(existsSync(join(session.cwd, "a.txt"))).toBe(true);
  const path = await attachFile(page, "メモ.txt", "from the phone");
  expect([path.startsWith(host.account.state), readFileSync(path, "utf8")]).toEqual([true, "from the phone"]);

  host.network.disconnect();
  await expect(view).toHaveAttribute("data-state", "unreachable");
  await expect(view.getByRole("button", { name: "build is unreachable" })).toBeVisible();
});

test("what an outage has hidden is announced after it, and nothing else", async ({ grid, host, pushService }) => {
  const inbox = await subscribe(grid, pushService);
  const local = await startShell(grid, { name: "local" });
  for (const [index, name] of ["still", "again"].entries()) {
    await reportState(grid, await startRemoteShell(grid, host, { name, worktree: false }), "done");
    await inbox.message(index);
  }

  host.network.disconnect();
  const remoteServer = host.findServer();
  const again = { ...(await remoteServer.sessions())[1], reporter: true };
  await grid.waitForState({ id: "again" }, "unreachable");
  await reportState(remoteServer, again, "running");
  await reportState(remoteServer, again, "done");
  await reportState(remoteServer, await startShell(remoteServer, { name: "new", worktree: false }), "waiting");
  await reportState(grid, local, "failed");
  await inbox.message(2);
  host.network.restore();
  await connectHost(grid);
  await inbox.message(4);
  await reportState(grid, local, "running");
  await reportState(grid, local, "done");
  await inbox.message(5);
  const [later, last] = [inbox.received.slice(3, 5), inbox.received[5]];
  expect(later.map(({ name, kind }) => `${name} ${kind}`).sort()).toEqual(["again@build done", "new@build waiting"]);
  expect(last.name).toBe("local");
});
