import { expect, getTile, getTileText, waitForTileText, waitUntil } from "../support/index.js";
import {
  dragOver,
  evaluateInTerminal,
  focusTerminal,
  getSelectedText,
  getSize,
  locateText,
  MODES,
  test,
} from "./helpers.js";

const MOTION = 35;
/** Returns the button event of each mouse report, excluding plain motion. */
const parseButtons = (reports) =>
  [...reports.matchAll(/\[<(\d+);\d+;\d+([Mm])/g)]
    .filter(([, button]) => Number(button) !== MOTION)
    .map(([, button, end]) => `${end === "M" ? "press" : "release"} ${button}`);

test("while the mouse is tracked a drag selects, and clicks and the wheel arrive", async ({ page, shell }) => {
  const recorder = await shell.record(`${MODES.mouse}select these words`);
  const words = await locateText(shell.view, "these words");
  await dragOver(page, words);
  await page.mouse.move(words.right + 50, words.y + 50);
  expect(await getSelectedText(shell.view)).toBe("these words");
  expect(parseButtons(await recorder.received(page))).toEqual([]);

  await page.mouse.click(words.left, words.y);
  await page.mouse.wheel(0, -120);
  await waitUntil(() => recorder.fresh().includes("<64;"), "the wheel");
  const reports = await recorder.received(page);
  expect(parseButtons(reports)).toEqual(["press 0", "release 0", "press 64"]);
  expect(reports).toContain("\x1b[<0;8;1M");

  await shell.view.getByRole("textbox").blur();
  await page.mouse.click(words.left, words.y);
  expect(parseButtons(await recorder.received(page)), "the click that takes the focus").toEqual([]);
});

test("a selection that was cleared is not drawn again by a resize", async ({ page, shell }) => {
  await shell.record("select these words");
  const drawn = shell.view.locator(".xterm-selection > div");
  await dragOver(page, await locateText(shell.view, "these words"));
  await expect(drawn.first()).toBeVisible();
  await evaluateInTerminal(shell.view, (terminal) => terminal.clearSelection());
  await expect(drawn).toHaveCount(0);
  const { cols } = await getSize(shell.view);
  await page.setViewportSize({ width: 1200, height: 900 });
  await expect.poll(async () => (await getSize(shell.view)).cols).toBeLessThan(cols);
  await expect(drawn).toHaveCount(0);
});

test("early paint and the wheel survive much output and a reload, but tracking ends with the program", async ({
  grid,
  page,
  shell,
}) => {
  const recorder = await shell.record(`${MODES.mouse}early paint${"\x1b[3Hspinner".repeat(300_000)}`);
  await page.reload();
  const { left, y } = await locateText(shell.view, "early paint");
  await page.mouse.click(left, y);
  await page.mouse.wheel(0, -120);
  await waitUntil(() => recorder.fresh().includes("<64;"), "the wheel");

  await grid.api("POST", `/sessions/${shell.session.id}/stop`);
  await expect.poll(() => evaluateInTerminal(shell.view, ({ modes }) => modes.mouseTrackingMode)).toBe("none");
  await expect(shell.view).toHaveAttribute("data-state", "stopped");
  const sentForWheel = await evaluateInTerminal(shell.view, ({ element }) => {
    const sent = [];
    WebSocket.prototype.send = (data) => sent.push(data);
    element.dispatchEvent(new WheelEvent("wheel", { deltaY: -3, deltaMode: WheelEvent.DOM_DELTA_LINE }));
    return sent.length;
  });
  expect(sentForWheel, "scrolling a stopped tile is not typing").toBe(0);
});

for (const agent of ["codex", "claude"]) {
  test(`${agent}'s reply is selected by a drag and scrolled by the wheel`, async ({ grid, page }) => {
    const replyText = Array.from({ length: 70 }, (_, index) => `Paragraph ${index + 1} ends.`).join("\n\n");
    const session = await grid.start({ agent, script: [{ replyText }] });
    const view = await focusTerminal(grid, page, session);
    await grid.waitForState(session, "done");
    await expect(async () => {
      await dragOver(page, await locateText(view, "Paragraph 70"));
      expect(await getSelectedText(view)).toBe("Paragraph 70");
    }).toPass();
    expect(await getTileText(view)).not.toContain("Paragraph 40 ");
    await waitUntil(async () => {
      await page.mouse.wheel(0, -120);
      return (await getTileText(view)).includes("Paragraph 40 ");
    }, "the wheel to scroll the reply");
    await page.keyboard.type("typed");
    await waitForTileText(view, /^\S\styped\s*$/m);
  });
}

test("in a grid that scrolls, the wheel is the grid's unless the tile has the focus", async ({ grid, page, shell }) => {
  const recorder = await shell.record(MODES.mouse);
  const others = await Promise.all([1, 2, 3].map(() => grid.start({ worktree: false })));
  await page.setViewportSize({ width: 650, height: 220 });
  const top = async () => (await shell.view.boundingBox()).y;
  await expect(getTile(page, others[2])).toBeAttached();
  await shell.view.locator(".terminal-view").hover();
  const before = await top();
  await shell.view.getByRole("textbox").blur();
  await page.mouse.wheel(0, 60);
  await expect.poll(top).toBeLessThan(before);
  await shell.view.getByRole("textbox").focus();
  expect(parseButtons(await recorder.received(page))).toEqual([]);
});

test("only http and https links open", async ({ grid, page, shell }) => {
  const link = (address, text) => `\x1b]8;;${address}\x1b\\${text}\x1b]8;;\x1b\\\r\n`;
  const plain = `${grid.url}/plain`;
  const refused = link("javascript:alert(1)", "script") + link(`file://${grid.repo}`, "directory");
  await shell.record(`${refused}${link(`${grid.url}/hidden`, "labelled")}${plain}`);
  await page.evaluate(() => {
    window.opened = [];
    window.open = (...call) => window.opened.push(call);
  });
  for (const text of ["script", "directory", "labelled", plain]) {
    const { left, y } = await locateText(shell.view, text);
    await page.mouse.move(left + 10, y);
    if (text === "labelled") await shell.view.getByTitle(`${grid.url}/hidden`).waitFor();
    await page.mouse.click(left + 10, y);
  }
  expect(await page.evaluate(() => window.opened)).toEqual(
    [`${grid.url}/hidden`, plain].map((address) => [address, "_blank", "noopener,noreferrer"]),
  );
});
