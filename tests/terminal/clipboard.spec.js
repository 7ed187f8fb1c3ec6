import { readFileSync } from "node:fs";
import { waitForInputBox } from "../support/agents.js";
import { expect, waitForTileText } from "../support/index.js";
import { dragOver, evaluateInTerminal, focusTerminal, locateText, MODES, test } from "./helpers.js";

test.use({ permissions: ["clipboard-read", "clipboard-write"] });

const readClipboard = (page) => page.evaluate(() => navigator.clipboard.readText());
const wrapInPasteBrackets = (text) => `\x1b[200~${text}\x1b[201~`;

async function pasteText(page, text) {
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press("ControlOrMeta+v");
}

test("a paste of 1 MiB arrives whole, and no paste leaves its brackets", async ({ page, shell }) => {
  const recorder = await shell.record(MODES.bracketedPaste);
  const large = "日本語 text..\n".repeat(2 ** 20 / 16);
  await pasteText(page, large);
  expect((await recorder.received(page)) === wrapInPasteBrackets(large.replaceAll("\n", "\r"))).toBe(true);

  await pasteText(page, "a\x1b[201~\x03\x9b201~\tb\r\nc");
  expect(await recorder.received(page)).toBe(wrapInPasteBrackets("a[201~201~\tb\rc"));

  await pasteText(page, "x".repeat(8 * 2 ** 20 + 1));
  await expect(shell.view.getByRole("alert")).toContainText("8 MiB at most");
  expect(await recorder.received(page)).toBe("");

  await evaluateInTerminal(shell.view, (terminal) => terminal.write("\x1b]52;c;YQ==\x07"));
  await expect(shell.view.locator(".terminal-notices")).toHaveText(/8 MiB at most\.Copied$/);
});

test("a selection is copied, and Ctrl+C without one interrupts", async ({ page, shell }) => {
  const recorder = await shell.record("copy these words");
  await dragOver(page, await locateText(shell.view, "these words"));
  await page.keyboard.press("ControlOrMeta+c");
  expect(await readClipboard(page)).toBe("these words");
  await page.keyboard.press("Control+c");
  expect(await recorder.received(page)).toBe("\x03");

  await test.step("on a Cyrillic keyboard", async () => {
    await dragOver(page, await locateText(shell.view, "copy"));
    const browser = await page.context().newCDPSession(page);
    const key = { key: "с", code: "KeyC", windowsVirtualKeyCode: 67, modifiers: 2 };
    for (const type of ["rawKeyDown", "keyUp"]) await browser.send("Input.dispatchKeyEvent", { type, ...key });
    expect(await recorder.received(page)).toBe(process.platform === "darwin" ? "\x03" : "");
  });
});

test("a program can write the clipboard but never read it", async ({ grid, page, shell }) => {
  const copy = (text) => `printf '\\033]52;c;${Buffer.from(text).toString("base64")}\\a'\r`;
  await grid.type(shell.session, copy("コピー"));
  await expect.poll(() => readClipboard(page)).toBe("コピー");

  const large = "long copy ".repeat(50_000);
  await grid.type(shell.session, `cat ${grid.write("large", `\x1b]52;c;${btoa(large)}\x07`)}\r`);
  await expect
    .poll(async () => (await readClipboard(page)) === large, "a copy larger than a viewer's window")
    .toBe(true);
  await grid.type(shell.session, copy("コピー"));
  await expect.poll(() => readClipboard(page)).toBe("コピー");

  await shell.view.getByRole("textbox").blur();
  await grid.type(shell.session, copy("from the background"));
  const copyButton = shell.view.getByRole("button", { name: "Copy", exact: true });
  await copyButton.waitFor();
  expect(await readClipboard(page)).toBe("コピー");
  await copyButton.click();
  await expect.poll(() => readClipboard(page)).toBe("from the background");

  const recorder = await shell.record("\x1b]52;c;?\x07");
  await shell.view.getByRole("textbox").focus();
  expect(await recorder.received(page)).toBe("");
  expect(await readClipboard(page)).toBe("from the background");
});

test("a dropped file is uploaded and its path pasted, unless it is too large", async ({ page, shell }) => {
  const drop = async (file) => {
    const dataTransfer = await page.evaluateHandle(({ name, text, times = 1 }) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File(Array(times).fill(text), name));
      return transfer;
    }, file);
    await shell.view.locator(".xterm-screen").dispatchEvent("drop", { dataTransfer });
  };
  await drop({ name: "huge.bin", text: "x".repeat(2 ** 20), times: 101 });
  await expect(shell.view.getByRole("alert")).toContainText(/huge\.bin.*100 MiB/);

  await page.keyboard.type("cat ");
  await drop({ name: "my メモ (1).txt", text: "file content\n" });
  await waitForTileText(shell.view, ".txt");
  await page.keyboard.press("Enter");
  await waitForTileText(shell.view, /^file content$/m);
});

for (const agent of ["codex", "claude"]) {
  test(`a pasted image is attached in ${agent}`, async ({ grid, page }) => {
    const session = await grid.start({ agent });
    const view = await focusTerminal(grid, page, session);
    await waitForInputBox(grid, session);
    await page.evaluate(async () => {
      const canvas = new OffscreenCanvas(40, 40);
      canvas.getContext("2d").fillRect(0, 0, 20, 20);
      await navigator.clipboard.write([new ClipboardItem({ "image/png": canvas.convertToBlob() })]);
    });
    const upload = page.waitForResponse(/\/uploads/);
    await page.keyboard.press("ControlOrMeta+v");
    expect(readFileSync((await (await upload).json()).path).toString("latin1", 1, 4)).toBe("PNG");
    await waitForTileText(view, "[Image #1]");
  });
}
