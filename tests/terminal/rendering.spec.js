import { expect, getTile, waitForTileText, waitUntil } from "../support/index.js";
import { evaluateInTerminal, recordSentMessages, test } from "./helpers.js";

/** Reports software WebGL to the page as a hardware renderer, and records each context that it creates. */
function mockWebglRenderer() {
  window.contexts = new Set();
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (kind, options) {
    const context = getContext.call(this, kind, { ...options, failIfMajorPerformanceCaveat: false });
    if (kind === "webgl2") window.contexts.add(context);
    return context;
  };
  const { getParameter } = WebGL2RenderingContext.prototype;
  WebGL2RenderingContext.prototype.getParameter = function (name) {
    const value = getParameter.call(this, name);
    return typeof value === "string" ? value.replace(/swiftshader|llvmpipe/gi, "card") : value;
  };
}

// At this density even the smallest font's cells are whole pixels wide, as WebGL needs.
test.use({ viewport: { width: 900, height: 560 }, deviceScaleFactor: 2 });

const countLiveContexts = (page) =>
  page.evaluate(() => [...window.contexts].filter((gl) => !gl.isContextLost()).length);

test("of 100 tiles only those in view are watched, and at most 8 use WebGL", async ({ grid, page }) => {
  await Promise.all(Array.from({ length: 100 }, (_, index) => grid.start({ name: `tile ${index}`, worktree: false })));
  const sessions = await grid.sessions();
  const sent = recordSentMessages(page);
  await page.addInitScript(mockWebglRenderer);
  await grid.signIn(page);
  const [first, last] = [sessions[0], sessions[99]];
  const watched = () =>
    sent("watch").filter(({ channel }) => !sent("unwatch").some((message) => message.channel === channel));
  await waitForTileText(getTile(page, sessions[1]), "$");
  await expect.poll(() => countLiveContexts(page)).toBe(8);
  expect(watched().length).toBeLessThan(50);

  await grid.type(last, "out of view");
  await getTile(page, last).locator(".terminal-view").click();
  await waitForTileText(getTile(page, last), "$ out of view");
  await waitUntil(() => !watched().some(({ session }) => session === first.id), "the first tile to be unwatched");
  await getTile(page, last).locator("canvas").first().waitFor();
  expect(await countLiveContexts(page)).toBeLessThanOrEqual(8);

  await page.evaluate(() => {
    for (const context of window.contexts) context.getExtension("WEBGL_lose_context")?.loseContext();
  });
  await expect(getTile(page, last).locator(".xterm-rows")).toContainText("out of view");
});

test("no empty screen is painted between the snapshots of an output burst", async ({ grid, shell }) => {
  await grid.type(shell.session, "yes bursting\r");
  await waitForTileText(shell.view, /^bursting\nbursting/);
  const painted = await evaluateInTerminal(shell.view, async (terminal) => {
    const firstRows = new Set();
    let snapshots = 0;
    terminal.parser.registerEscHandler({ final: "c" }, () => ++snapshots < 0);
    while (snapshots < 10) {
      await new Promise((next) => setTimeout(next));
      // A new ResizeObserver reports after the next frame's callbacks, right before its paint.
      const observer = await new Promise((report) =>
        new ResizeObserver((_, self) => report(self)).observe(terminal.element),
      );
      observer.disconnect();
      if (snapshots > 1) firstRows.add(terminal.element.querySelector(".xterm-rows > div").textContent.trim());
    }
    return [...firstRows];
  });
  expect(painted).toEqual(["bursting"]);
});

test("the bars and text that Codex chose for one theme follow the page into the other", async ({ grid, page }) => {
  /** The brightness behind the text of Codex's input box, once that text has the theme's own colour. */
  const barOf = (session) =>
    evaluateInTerminal(getTile(page, session), ({ rows, buffer: { active } }) => {
      const lines = Array.from({ length: rows }, (_, row) => active.getLine(active.baseY + row));
      const cell = lines.findLast((line) => line.translateToString().includes("Ask Codex"))?.getCell(4);
      return cell?.isBgRGB() && cell.isFgDefault() ? cell.getBgColor() & 255 : undefined;
    });
  const sessions = [];
  for (const colors of [
    { foreground: [217, 220, 227], background: [17, 19, 23] },
    { foreground: [31, 35, 43], background: [255, 255, 255] },
  ]) {
    sessions.push(await grid.start({ agent: "codex", colors }));
    await grid.waitForText(sessions.at(-1), "Ask Codex");
  }
  await grid.signIn(page);
  for (const session of sessions) await expect.poll(() => barOf(session)).toBeGreaterThan(215);
  await page.emulateMedia({ colorScheme: "dark" });
  for (const session of sessions) await expect.poll(() => barOf(session)).toBeLessThan(80);
});

test("the built page gives marks and invisible characters no cell, and wide ones two", async ({ shell }) => {
  await shell.record("e\u0301\u2060\u{1d167}状|");
  const barColumn = ({ buffer: { active } }) =>
    [0, 1, 2, 3, 4, 5, 6].find((column) => active.getLine(active.baseY).getCell(column).getChars() === "|");
  expect(await evaluateInTerminal(shell.view, barColumn)).toBe(3);
});
