import { expect, getTileText, waitForTileText, waitUntil } from "../support/index.js";
import {
  COMMAND_MODIFIER,
  dragOver,
  evaluateInTerminal,
  focusTerminal,
  getSelectedText,
  getTopLine,
  locateText,
  test,
} from "./helpers.js";

const LINES = Array.from({ length: 10_000 }, (_, index) => `line ${index + 1}.`);
const countLoadedLines = (view) => evaluateInTerminal(view, (terminal) => terminal.buffer.active.baseY);

/** Prints the lines, and reloads so that the page has the screen alone. */
async function printAndReload({ grid, page, shell }) {
  await grid.type(shell.session, "clear; seq -f 'line %g.' 10000\r");
  await grid.waitForText(shell.session, /line 10000\.\n\$/);
  await page.reload();
  await waitForTileText(shell.view, "line 10000.");
  await shell.view.locator(".xterm-screen").click();
  expect(await countLoadedLines(shell.view)).toBe(0);
}

test("10,000 lines survive a reload and a restart, and load without moving the reader", async ({
  grid,
  page,
  shell,
}) => {
  await printAndReload({ grid, page, shell });
  await grid.restart();
  await waitUntil(() => shell.sent("watch").length === 3, "the page to watch again");
  await page.keyboard.type("again");
  await waitForTileText(shell.view, "$ again");

  const topNumber = async () => Number((await getTopLine(shell.view)).match(/\d+/));
  const before = await topNumber();
  await dragOver(page, await locateText(shell.view, "line 9990."));
  await page.mouse.wheel(0, -100);
  await expect.poll(topNumber).toBeLessThan(before);
  expect(await topNumber()).toBeGreaterThan(before - 10);
  expect(await getSelectedText(shell.view)).toBe("line 9990.");
  expect(await getTileText(shell.view, { history: true })).toBe(`${LINES.join("\n")}\n$ again`);

  await shell.view.getByRole("button", { name: "Jump to latest" }).click();
  await expect.poll(topNumber).toBe(before);
});

test("find, select all and a drag past the top reach into history", async ({ grid, page, shell }) => {
  await printAndReload({ grid, page, shell });
  await page.keyboard.press(`${COMMAND_MODIFIER}+f`);
  await shell.view.getByRole("textbox", { name: "Find in terminal" }).fill("LINE 42");
  await expect(shell.view.getByRole("status")).toHaveText("111/111");
  await page.keyboard.press("Shift+Enter");
  await expect(shell.view.getByRole("status")).toHaveText("1/111");
  expect(await evaluateInTerminal(shell.view, (terminal) => terminal.getSelectionPosition().start)).toEqual({
    x: 0,
    y: 41,
  });
  await shell.view.getByRole("button", { name: "Match case" }).click();
  await expect(shell.view.getByRole("status")).toHaveText("No match");
  await page.keyboard.press("Escape");
  await expect(shell.view.getByRole("textbox")).toBeFocused();

  await printAndReload({ grid, page, shell });
  await page.keyboard.press(`${COMMAND_MODIFIER}+a`);
  await expect.poll(async () => (await getSelectedText(shell.view)).includes(LINES.join("\n"))).toBe(true);

  await printAndReload({ grid, page, shell });
  const { right, y } = await locateText(shell.view, "line 9990.");
  await page.mouse.move(right, y);
  await page.mouse.down();
  await page.mouse.move(right, 1, { steps: 3 });
  await expect.poll(() => getSelectedText(shell.view)).toMatch(/line 9900\..*line 9990\.$/s);
});

test("a long answer of inline Codex stays in the page's history and the keeper's", async ({ grid, page }) => {
  const paragraphs = Array.from({ length: 70 }, (_, index) => `Paragraph ${index + 1} ends.`);
  const after = grid.model.gate();
  const script = [{ replyText: paragraphs.join("\n\n"), after }];
  const session = await grid.start({ agent: "codex", args: ["--no-alt-screen"], script });
  const view = await focusTerminal(grid, page, session);
  await after.reached;
  after.open();
  await grid.waitForState(session, "done");
  await page.keyboard.press("Shift+PageUp");
  for (const read of [() => getTileText(view, { history: true }), () => grid.screen(session, { history: true })]) {
    await expect.poll(async () => (await read()).match(/Paragraph \d+ ends\./g)).toEqual(paragraphs);
  }
  expect(await countLoadedLines(view)).toBeGreaterThan(70);
});

test.describe("on a touch screen", () => {
  test.use({ hasTouch: true });

  test("a finger scrolls into history", async ({ grid, page, shell }) => {
    await printAndReload({ grid, page, shell });
    const browser = await page.context().newCDPSession(page);
    const touch = (type, ...heights) =>
      browser.send("Input.dispatchTouchEvent", { type, touchPoints: heights.map((y) => ({ x: 300, y })) });
    await touch("touchStart", 200);
    for (const y of [250, 300, 350, 400]) await touch("touchMove", y);
    await touch("touchEnd");
    await expect
      .poll(() => evaluateInTerminal(shell.view, ({ buffer: { active } }) => active.baseY - active.viewportY))
      .toBeGreaterThan(10);
  });
});

test("an output burst does not move a reader who has scrolled back", async ({ grid, page, shell }) => {
  await printAndReload({ grid, page, shell });
  await page.keyboard.press("Shift+PageUp");
  await shell.view.getByRole("button", { name: "Jump to latest" }).waitFor();
  const reading = await getTopLine(shell.view);
  await grid.type(shell.session, `yes "$(seq -s ' ' 30)" | head -c 30000000; echo; echo burst $((1 + 1)) over\r`);
  await grid.waitForText(shell.session, "burst 2 over");
  const paused = shell.view.getByRole("button", { name: "Paused" });
  await paused.waitFor();
  expect(await getTopLine(shell.view)).toBe(reading);
  await paused.click();
  await waitForTileText(shell.view, "burst 2 over");
});
