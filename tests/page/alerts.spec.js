import { launchOptions } from "../support/browser.js";
import { expect, getTile, test } from "../support/index.js";
import { expectTerminalFocused, expectTiles, getButton, reportState, startShells } from "./helpers.js";

// The headless shell denies notifications.
test.use({ launchOptions });

/** Records the page's sounds and notifications without suppressing them. */
function recordAlerts() {
  Object.assign(window, { notes: [], notifications: [] });
  const { start } = OscillatorNode.prototype;
  OscillatorNode.prototype.start = function (when) {
    window.notes.push(`${this.type} ${this.frequency.value}`);
    start.call(this, when);
  };
  window.Notification = class extends Notification {
    constructor(title, options) {
      super(title, options);
      window.notifications.push(this);
    }
  };
}

const drainPlayedTones = (page) => page.evaluate(() => window.notes.splice(0).join());
const listNotifications = (page) => page.evaluate(() => window.notifications.map(({ title }) => title));

test("each kind of alert has its own sound, a notification and a count", async ({ grid, page, context }) => {
  const [watched, a, b, c] = await startShells(grid, "watched", "a", "b", "c");
  await context.grantPermissions(["notifications"]);
  await context.addInitScript(recordAlerts);
  await grid.signIn(page);
  await getTile(page, watched).getByRole("heading").click();
  await getButton(page, "Settings").click();
  for (const name of ["Sound", "Desktop notifications"])
    await expect(page.getByRole("menuitemcheckbox", { name })).toBeChecked();
  await page.keyboard.press("Escape");
  await reportState(grid, watched, "running");
  await reportState(grid, watched, "done");

  const toneSequences = new Set();
  for (const [session, state] of [
    [a, "done"],
    [b, "failed"],
    [c, "waiting"],
  ]) {
    await reportState(grid, session, "running");
    await reportState(grid, session, state);
    await page.waitForFunction(() => window.notes.length > 0);
    toneSequences.add(await drainPlayedTones(page));
  }
  expect(toneSequences.size).toBe(3);
  expect(await listNotifications(page)).toEqual(["a: Done", "b: Failed", "c: Waiting"]);
  await expect(page).toHaveTitle("1 waiting · 1 failed · 1 done · agentgrid");
  await expect(getButton(page, "Inbox 1")).toBeVisible();
  expect(decodeURIComponent(await page.locator("link[rel=icon]").getAttribute("href"))).toContain(">1</text>");

  await page.evaluate(() => window.notifications[0].dispatchEvent(new Event("click")));
  await expectTerminalFocused(page, a);
  await expect(page).toHaveTitle("1 waiting · 1 failed · agentgrid");
});

test("two tabs raise one alert between them", async ({ grid, page, context }) => {
  const [a] = await startShells(grid, "a");
  await context.grantPermissions(["notifications"]);
  await context.addInitScript(recordAlerts);
  const tabs = [page, await context.newPage()];
  for (const tab of tabs) {
    await grid.signIn(tab);
    await expectTiles(tab, ["a"]);
  }
  const all = async () => (await Promise.all(tabs.map(listNotifications))).flat();
  await reportState(grid, a, "waiting");
  await expect.poll(all).toEqual(["a: Waiting"]);
  await reportState(grid, a, "running");
  for (const tab of tabs) await expect(getTile(tab, a)).toHaveAttribute("data-state", "running");
  expect(await all()).toEqual(["a: Waiting"]);
});

test("blocked sound is shown, and what it missed is never played", async ({ grid, page }) => {
  const [a, b] = await startShells(grid, "a", "b");
  await page.addInitScript(recordAlerts);
  // Playwright's own ways of reading a page count as a user's gesture.
  const devtools = await page.context().newCDPSession(page);
  const text = async () =>
    (await devtools.send("Runtime.evaluate", { expression: "document.body?.textContent" })).result.value;
  await devtools.send("Page.navigate", { url: grid.link });
  await expect.poll(text).toContain("Sound is blocked");
  await reportState(grid, a, "waiting");
  await expect.poll(text).toContain("a: Waiting");

  const blockedButton = page.getByRole("button", { name: "Sound is blocked" });
  await blockedButton.click();
  await expect(blockedButton).toBeHidden();
  await reportState(grid, b, "running");
  await reportState(grid, b, "failed");
  await page.waitForFunction(() => window.notes.length > 0);
  expect(await drainPlayedTones(page)).toMatch(/^(sawtooth \d+,?)+$/);
});
