// What the terminal's specs share.
import { readFileSync } from "node:fs";
import { test as base, getTile, startShell, waitForTileText, waitUntil } from "../support/index.js";

export const COMMAND_MODIFIER = process.platform === "darwin" ? "Meta" : "Control+Shift";

export const MODES = {
  bracketedPaste: "\x1b[?2004h",
  focus: "\x1b[?1004h",
  mouse: "\x1b[?1049h\x1b[?1003h\x1b[?1006h",
};

/** Calls `read` in the page with a tile's xterm.js terminal. */
export async function evaluateInTerminal(view, read, argument) {
  const terminal = await view.locator(".terminal-view").evaluateHandle((root) => root.terminal);
  return terminal.evaluate(read, argument);
}

export const getSize = (view) => evaluateInTerminal(view, ({ cols, rows }) => ({ cols, rows }));
export const getSelectedText = (view) => evaluateInTerminal(view, (terminal) => terminal.getSelection());
export const getTopLine = (view) =>
  evaluateInTerminal(view, ({ buffer: { active } }) => active.getLine(active.viewportY).translateToString(true));

/** The box on the page of the last `text` on a tile's screen, and whether the tile shows all of it. */
export async function locateText(view, text) {
  await waitForTileText(view, text);
  const find = (terminal, searchText) => {
    const buffer = terminal.buffer.active;
    const rows = Array.from({ length: terminal.rows }, (_, y) => buffer.getLine(buffer.viewportY + y));
    const row = rows.findLastIndex((line) => line.translateToString().includes(searchText));
    if (row < 0) return null;
    const screen = terminal.element.querySelector(".xterm-screen").getBoundingClientRect();
    const frame = terminal.element.closest(".terminal-view").getBoundingClientRect();
    const [width, height] = [screen.width / terminal.cols, screen.height / terminal.rows];
    const left = screen.left + rows[row].translateToString().indexOf(searchText) * width;
    const [right, y] = [left + searchText.length * width, screen.top + (row + 0.5) * height];
    const shown = left >= frame.left && right <= frame.right && y > frame.top && y < frame.bottom;
    return { left: left + 1, right: right - 1, y, shown };
  };
  // The text is briefly absent while a program redraws.
  return waitUntil(() => evaluateInTerminal(view, find, text), `${text} on the tile's screen`);
}

export async function dragOver(page, { left, right, y }) {
  await page.mouse.move(left, y);
  await page.mouse.down();
  await page.mouse.move(right, y, { steps: 3 });
  await page.mouse.up();
}

/** Signs the page in and focuses the session's terminal. */
export async function focusTerminal(grid, page, session) {
  await grid.signIn(page);
  const view = getTile(page, session);
  await view.getByRole("textbox", { name: /^Terminal of/ }).focus();
  return view;
}

/** Runs a program that prints `output`, then records every byte of its input. */
export async function recordInput(grid, session, output = "") {
  const file = grid.write(`${session.id}.keys`, "");
  const printed = grid.write(`${session.id}.output`, `\x1b[H\x1b[2J${output}\r\nrecording\r\n`);
  await grid.type(session, `stty raw -echo; cat ${printed}; cat >> ${file}\r`);
  await grid.waitForText(session, /^recording$/m);
  let consumedLength = 0;
  const fresh = () => readFileSync(file, "utf8").slice(consumedLength);
  return {
    fresh,
    /** Returns the input since the last call. A sentinel key from the page marks its end. */
    async received(page) {
      await page.keyboard.press("|");
      await waitUntil(() => fresh().endsWith("|"), `the last key, after ${JSON.stringify(fresh().slice(-200))}`);
      const text = fresh();
      consumedLength += text.length;
      return text.slice(0, -1);
    },
  };
}

/** The JSON messages that a page sends from now on. */
export function recordSentMessages(page) {
  const messages = [];
  page.on("websocket", (socket) =>
    socket.on("framesent", ({ payload }) => typeof payload === "string" && messages.push(JSON.parse(payload))),
  );
  return (type) => messages.filter((message) => message.type === type);
}

export const test = base.extend({
  /** A shell whose terminal has the focus. `record(output)` starts the recorder in it. */
  shell: async ({ grid, page }, use) => {
    const sent = recordSentMessages(page);
    const session = await startShell(grid);
    const view = await focusTerminal(grid, page, session);
    await waitForTileText(view, "$");
    await waitUntil(() => sent("size").length > 0, "the page's size");
    await waitUntil(async () => (await getSize(view)).cols === sent("size").at(-1).size.cols, "that size to apply");
    const startRecorder = async (output) => {
      const recorder = await recordInput(grid, session, output);
      await waitForTileText(view, /^recording$/m);
      return recorder;
    };
    await use({ session, view, sent, record: startRecorder });
  },
});
