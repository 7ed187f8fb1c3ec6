import { expect, getTile, getTileText, waitForTileText } from "../support/index.js";
import { focusTerminal, test } from "./helpers.js";

test("without a server input is shown as undelivered, and the page comes back by itself", async ({
  grid,
  page,
  shell,
}) => {
  const recorder = await shell.record();
  await grid.kill();
  await expect(shell.view.getByText("Reconnecting")).toBeVisible();
  await page.keyboard.type("lost");
  await expect(shell.view.getByRole("alert")).toContainText("not delivered");
  expect(await getTileText(shell.view)).toContain("recording");

  await grid.serve();
  await expect(shell.view.getByText("Reconnecting")).toBeHidden();
  await shell.view.getByRole("button", { name: "Dismiss" }).click();
  await page.keyboard.type("kept");
  expect(await recorder.received(page)).toBe("kept");
});

test("without a server a prompt is shown as unsent, and stays in its box", async ({ grid, page, shell }) => {
  await page.getByRole("button", { name: "Send a prompt" }).click();
  await page.getByRole("checkbox", { name: `Select ${shell.session.name}` }).check();
  await grid.kill();
  const box = page.getByLabel("Prompt to send");
  await box.fill("unsent");
  await box.press("Enter");
  await expect(page.getByRole("alert")).toContainText("cannot be reached");
  await expect(box).toHaveValue("unsent");
});

test("a connection that died silently is noticed after input, and on waking", async ({ grid, page }) => {
  const session = await grid.start();
  const sockets = [];
  await page.routeWebSocket(/\/api\/stream/, (socket) => sockets.push({ socket, server: socket.connectToServer() }));
  const blackholeConnection = () => {
    for (const end of Object.values(sockets.at(-1))) end.onMessage(() => {});
  };
  await page.clock.install();
  const view = await focusTerminal(grid, page, session);
  await waitForTileText(view, "$");

  blackholeConnection();
  await page.keyboard.type("lost");
  await page.clock.runFor(5000);
  await expect(view.getByRole("alert")).toContainText("may not have been delivered");
  await grid.type(session, "first");
  await waitForTileText(view, "$ first");

  blackholeConnection();
  await grid.type(session, " second");
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await page.clock.runFor(5000);
  await waitForTileText(view, "$ first second");
  expect(sockets).toHaveLength(3);
});

test("the page connects before most of its code has loaded, and misses nothing", async ({ grid, page }) => {
  await grid.signIn(page);
  const session = await grid.start();
  const listed = page
    .waitForEvent("websocket", (socket) => socket.url().endsWith("/stream"))
    .then((socket) => socket.waitForEvent("framereceived", ({ payload }) => payload.includes(session.id)));
  await page.route(/assets\/page-.*\.js/, (route) => listed.then(() => route.continue()));
  await page.reload();
  await listed;
  await waitForTileText(getTile(page, session), "$");
});

test("a hidden page watches nothing, and catches up when it is shown", async ({ grid, page, shell }) => {
  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await setHidden(true);
  await expect.poll(() => shell.sent("unwatch")).toHaveLength(1);
  await grid.type(shell.session, "meanwhile");
  await setHidden(false);
  await waitForTileText(shell.view, "$ meanwhile");
});

test("typing into a program that has ended is shown as undelivered", async ({ grid, page, shell }) => {
  await page.keyboard.type("exit\n");
  await grid.waitForState(shell.session, ({ live }) => !live);
  await expect(shell.view).toHaveAttribute("data-state", "stopped");
  await page.keyboard.type("x");
  await expect(shell.view.getByRole("alert").filter({ hasText: "not delivered" })).toContainText("not running");
});

test("a stalled page neither holds the program up nor has to catch up", async ({ grid, page, shell }) => {
  const browser = await page.context().newCDPSession(page);
  let bytes = 0;
  await browser.send("Network.enable");
  browser.on("Network.webSocketFrameReceived", ({ response }) => {
    bytes += response.payloadData.length;
  });
  await browser.send("Debugger.enable");
  const stalled = new Promise((resolve) => browser.once("Debugger.paused", resolve));
  const running = browser.send("Runtime.evaluate", { expression: "debugger" });
  await stalled;
  await grid.type(shell.session, "seq 4000000; echo flood $((1 + 1)) over\r");
  await grid.waitForText(shell.session, /flood 2 over\n\$/);
  await browser.send("Debugger.resume");
  await running;
  expect(await waitForTileText(shell.view, /flood 2 over\n\$/)).toBe(await grid.screen(shell.session));
  expect(bytes).toBeLessThan(2_000_000);
});
