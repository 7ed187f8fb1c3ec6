import { sendPrompt } from "../support/agents.js";
import { expect, getTile, getTileText, startShell, waitForTileText, waitUntil } from "../support/index.js";
import {
  dragOver,
  evaluateInTerminal,
  focusTerminal,
  getSelectedText,
  getSize,
  locateText,
  recordInput,
  recordSentMessages,
  test,
} from "./helpers.js";

async function getProgramSize(grid, { id }) {
  const { cols, rows } = await grid.api("GET", `/sessions/${id}/screen`);
  return { cols, rows };
}

/** Waits until all that the page has sent so far has taken effect. */
async function waitForRoundTrip(page, view, word) {
  await page.keyboard.type(word);
  await waitForTileText(view, word);
}

test("the viewer who typed last owns the size, and the other draws it scaled", async ({
  grid,
  page,
  browser,
  shell,
}) => {
  const large = await getSize(shell.view);
  const other = await browser.newPage({ viewport: { width: 1000, height: 700 } });
  const sent = recordSentMessages(other);
  const otherView = await focusTerminal(grid, other, shell.session);
  await waitUntil(() => sent("size").length > 0, "the other page's size");
  await waitForRoundTrip(other, otherView, "one");
  const small = sent("size")[0].size;
  expect(small.cols).toBeLessThan(large.cols);
  await expect.poll(() => getSize(shell.view)).toEqual(small);

  await waitForRoundTrip(page, shell.view, "two");
  await expect.poll(() => getSize(otherView)).toEqual(large);
  const [screen, frame] = await Promise.all(
    [".xterm-screen", ".terminal-view"].map((part) => otherView.locator(part).boundingBox()),
  );
  expect(screen.width).toBeLessThanOrEqual(frame.width);

  await other.setViewportSize({ width: 900, height: 600 });
  await waitUntil(() => sent("size").length === 2, "the other page's new size");
  await grid.type(shell.session, "three");
  await waitForTileText(otherView, "three");
  expect(await getProgramSize(grid, shell.session)).toEqual(large);
  expect(shell.sent("size")).toHaveLength(1);

  await page.close();
  await expect.poll(() => getProgramSize(grid, shell.session)).toEqual(sent("size")[1].size);
  await other.close();
});

test("the sizes that a window passes through are not sent", async ({ page, shell }) => {
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  for (const width of [1100, 1000, 900]) {
    await page.setViewportSize({ width, height: 700 });
    await shell.view.evaluate((tile) => new Promise((measured) => new ResizeObserver(measured).observe(tile)));
    await page.clock.runFor(30);
  }
  await page.clock.resume();
  await waitUntil(() => shell.sent("size").length > 1, "the last size");
  await waitForRoundTrip(page, shell.view, "settled");
  expect(shell.sent("size")).toHaveLength(2);
});

test("a resize in the output reflows the page's history as it does the keeper's", async ({ grid, page, shell }) => {
  await grid.type(shell.session, "clear; for n in $(seq 80); do seq -s ' ' $n 90; done; echo printed $n\r");
  await waitForTileText(shell.view, /printed 80\n\$/);
  const before = await getSize(shell.view);
  await page.setViewportSize({ width: 900, height: 600 });
  await expect.poll(() => getSize(shell.view)).not.toEqual(before);
  await waitForRoundTrip(page, shell.view, "after");
  const trimmed = (text) => text.replaceAll(/ +$/gm, "");
  expect(trimmed(await getTileText(shell.view))).toBe(trimmed(await grid.screen(shell.session)));
  const [shown, kept] = [getTileText(shell.view, { history: true }), grid.screen(shell.session, { history: true })];
  // The keeper gives its history with wrapped lines joined.
  expect((await shown).replaceAll(/\s/g, "")).toBe((await kept).replaceAll(/\s/g, ""));
});

test("small tiles show both agents' dialogs, and clicking between them resizes nothing", async ({ grid, page }) => {
  const script = [{ command: "touch small.txt" }];
  const agents = await Promise.all(["codex", "claude"].map((agent) => grid.start({ agent, script })));
  await Promise.all(Array.from({ length: 14 }, () => grid.start({ worktree: false })));
  const sent = recordSentMessages(page);
  await grid.signIn(page);
  await waitUntil(() => sent("size").length === 16, "every tile's size");
  for (const { size } of sent("size")) {
    expect(size.cols).toBeGreaterThanOrEqual(80);
    expect(size.rows).toBeGreaterThanOrEqual(24);
  }
  for (const session of agents) {
    await grid.waitForState(session, "waiting");
    const view = getTile(page, session);
    for (const text of ["touch small.txt", "1. Yes", ". No"]) {
      await expect.poll(async () => (await locateText(view, text)).shown, `${session.agent}: ${text}`).toBe(true);
    }
    await view.locator(".terminal-view").click();
  }
  await page.keyboard.press("Escape");
  await grid.waitForState(agents[1], "idle");
  expect(sent("size")).toHaveLength(16);
});

test("twelve tiles on a laptop have legible text, and spend their rows on the conversation until they are entered", async ({
  grid,
  page,
}) => {
  const replyText = ["apricot", "banana", "cherry", "damson", "elder"].join("\n\n");
  const agents = await Promise.all(["codex", "claude"].map((agent) => grid.start({ agent, script: [{ replyText }] })));
  await Promise.all(Array.from({ length: 10 }, () => grid.start({ worktree: false })));
  for (const session of agents)
    await grid.waitForState(session, ({ state, last_reply }) => state === "done" && last_reply);
  const sent = recordSentMessages(page);
  await grid.signIn(page);
  for (const session of agents) {
    const view = getTile(page, session);
    const shows = async (text) => (await locateText(view, text)).shown;
    const footer = session.agent === "codex" ? "Ask Codex" : "❯";
    await waitForTileText(view, "elder");
    await expect.poll(() => getSize(view)).toEqual({ cols: 80, rows: 24 });
    await expect.poll(() => evaluateInTerminal(view, ({ options }) => options.fontSize)).toBeGreaterThanOrEqual(9);
    await expect(async () => {
      expect(await Promise.all(["banana", "elder", footer].map(shows))).toEqual([true, true, false]);
    }).toPass();

    // The agent may still redraw between finding the word and the drag.
    await expect(async () => {
      await evaluateInTerminal(view, (terminal) => terminal.blur());
      await dragOver(page, await locateText(view, "cherry"));
      expect(await getSelectedText(view)).toBe("cherry");
    }).toPass();
    await view.locator(".terminal-view").click();
    await expect.poll(() => shows(footer)).toBe(true);

    await sendPrompt(grid, session, grid.model.script([{ command: "touch small.txt" }]));
    await grid.waitForState(session, "waiting");
    await expect(async () => {
      expect(await Promise.all(["touch small.txt", "1. Yes", ". No"].map(shows))).toEqual([true, true, true]);
    }).toPass();
  }

  const rowsOfTiles = () =>
    page.locator("[data-session]").evaluateAll((tiles) => tiles.map((element) => element.offsetTop));
  const before = await rowsOfTiles();
  await page.getByRole("button", { name: /^Inbox/ }).click();
  await expect
    .poll(() => evaluateInTerminal(getTile(page, agents[0]), ({ options }) => options.fontSize))
    .toBeLessThan(9);
  expect(await rowsOfTiles()).toEqual(before);
  for (const { size } of sent("size")) expect(size).toEqual({ cols: 80, rows: 24 });
});

test("a low tile shows the change that it asks about, and the choices once it has the keys", async ({ grid, page }) => {
  await page.setViewportSize({ width: 1440, height: 261 });
  const script = [{ edit: "notes.txt", content: "apricot\nbanana\ncherry\ndamson\nelder\nfig\ngrape\n" }];
  const session = await grid.start({ agent: "claude", permission_mode: "manual", script });
  await grid.waitForState(session, ({ request }) => request?.kind === "edit");
  await grid.signIn(page);
  const view = getTile(page, session);
  await expect(async () => {
    expect((await getSize(view)).rows).toBe(24);
    expect(await evaluateInTerminal(view, ({ options }) => options.fontSize)).toBeGreaterThanOrEqual(9);
    for (const text of ["apricot", "grape", "Do you want"]) expect((await locateText(view, text)).shown).toBe(true);
  }).toPass();
  await view.getByRole("heading").click();
  await expect.poll(async () => (await locateText(view, ". No")).shown).toBe(true);
});

test("of a far taller screen a watched tile shows the text at the top, and the bottom once it waits", async ({
  grid,
  page,
  browser,
}) => {
  const session = await startShell(grid);
  const large = await browser.newPage({ viewport: { width: 1280, height: 2000 } });
  const largeView = await focusTerminal(grid, large, session);
  await expect.poll(async () => (await getProgramSize(grid, session)).rows).toBeGreaterThan(100);
  await waitForRoundTrip(large, largeView, "clear; echo con''versation; printf '\\033[999Hin''put'");
  await large.keyboard.press("Enter");
  await grid.waitForText(session, "input");
  await grid.signIn(page);
  const shows = async (text) => (await locateText(getTile(page, session), text)).shown;
  await expect.poll(() => shows("conversation")).toBe(true);
  expect(await shows("input")).toBe(false);
  await large.keyboard.type("printf '\\033]7501;state=blocked\\007'; read\n");
  await expect.poll(() => shows("input")).toBe(true);
  await large.close();
});

test("underscores show in the largest font and in a small one", async ({ grid, page }) => {
  const session = await startShell(grid);
  await recordInput(grid, session, "\x1b[?25l_____\r\n");
  await grid.signIn(page);
  const view = getTile(page, session);
  for (const height of [700, 350]) {
    await page.setViewportSize({ width: 1200, height });
    await expect.poll(() => evaluateInTerminal(view, ({ options }) => options.fontSize === 10)).toBe(height === 350);
    await locateText(view, "_____");
    const row = (index) => view.locator(".xterm-rows > div").nth(index).screenshot();
    await expect.poll(async () => (await row(0)).equals(await row(1))).toBe(false);
  }
});
