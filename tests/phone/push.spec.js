import { reportState, startShells } from "../page/helpers.js";
import { expect, getTile } from "../support/index.js";
import { addDevice, test } from "./helpers.js";

async function subscribe(grid, name, inbox) {
  const device = await addDevice(grid, name);
  expect((await device.api("PUT", "/push", inbox.subscription)).status).toBe(204);
  return Object.assign(inbox, device);
}

const summarizeMessages = ({ received }) => received.map(({ name, kind }) => `${name} ${kind}`);

test("waits, ends and failures are pushed, whatever other services do", async ({ grid, nginx, pushService }) => {
  grid.configure("[alerts]\nremind_after_seconds = 1");
  const [session] = await startShells(grid, '"'.repeat(80));
  const slow = await subscribe(grid, "slow", pushService.subscribe("never"));
  const expired = await subscribe(grid, "expired", pushService.subscribe(410));
  const busy = await subscribe(grid, "busy", pushService.subscribe(503));
  const good = await subscribe(grid, "good", pushService.subscribe());
  await subscribe(grid, "untrusted", { subscription: { ...good.subscription, endpoint: `${nginx.url}/` } });
  for (const [wrong, cause] of [
    [{ endpoint: "ftp://localhost/" }, "https://"],
    [{ keys: { ...good.subscription.keys, p256dh: "AAAA" } }, "p256dh"],
  ]) {
    const errorResponse = await good.api("PUT", "/push", { ...good.subscription, ...wrong });
    expect((await errorResponse.json()).message).toContain(cause);
  }
  await grid.restart();

  const page = await grid.stream({ browser: "unattended" });
  await reportState(grid, session, "waiting", "続けますか？😀".repeat(60));
  const { key } = await grid.api("GET", "/push");
  expect(await good.message(0)).toMatchObject({ key, id: session.id, headers: { urgency: "high", ttl: "21600" } });
  expect(good.received[0].status.request.subject).toMatch(/^続けますか？😀/);
  await busy.message(1);
  await page.waitFor(({ alert }) => alert?.reminder);
  for (const [index, state] of ["done", "failed"].entries()) {
    await reportState(grid, session, "running");
    await reportState(grid, session, state);
    await good.message(index + 1);
  }
  expect(good.received.map(({ kind }) => kind)).toEqual(["waiting", "done", "failed"]);
  expect([slow.received.length, expired.received.length]).toEqual([1, 1]);
  expect((await grid.api("GET", "/devices")).map(({ push }) => push)).toEqual([true, false, true, true, true]);
  await expect.poll(async () => (await grid.cli(["devices"])).stdout).toMatch(/untrusted.*invalid peer certificate/);
});

test("nothing is pushed while the user is at the page, and what still waits follows them", async ({
  grid,
  page,
  pushService,
}) => {
  grid.configure("[alerts]\naway_after_seconds = 3600");
  const [answered, seen, left, later] = await startShells(grid, "answered", "seen", "left", "later");
  const inbox = await subscribe(grid, "phone", pushService.subscribe());
  let inputs = 0;
  page.on("websocket", (socket) => socket.on("framesent", ({ payload }) => (inputs += payload.includes("attendance"))));
  const moveMouse = async () => {
    const before = inputs;
    await expect.poll(() => page.mouse.wheel(0, 1).then(() => inputs)).toBeGreaterThan(before);
  };
  const announce = async (session, state) => {
    await reportState(grid, session, "running");
    await reportState(grid, session, state);
    await expect(page.locator("[aria-live=polite]").last()).toContainText(`${session.name}:`);
  };
  await grid.signIn(page);
  await getTile(page, left).waitFor();
  await moveMouse();
  await announce(answered, "waiting");
  await announce(seen, "done");
  await announce(left, "waiting");
  await reportState(grid, answered, "running");
  await moveMouse();
  expect(inbox.received).toEqual([]);

  await page.close();
  await inbox.message(0);
  await reportState(grid, later, "failed");
  await inbox.message(1);
  expect(summarizeMessages(inbox)).toEqual(["left waiting", "later failed"]);
});
