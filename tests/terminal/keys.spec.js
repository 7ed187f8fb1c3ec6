import { waitForInputBox } from "../support/agents.js";
import { expect, waitForTileText, waitUntil } from "../support/index.js";
import { focusTerminal, MODES, test } from "./helpers.js";

for (const [agent, tmux] of [
  ["codex", false],
  ["claude", false],
  ["claude", true],
]) {
  test(`Shift+Enter is a new line in ${agent}${tmux ? " under tmux" : ""}`, async ({ grid, page }) => {
    const session = await grid.start({ agent, tmux });
    const view = await focusTerminal(grid, page, session);
    await waitForInputBox(grid, session);
    await page.keyboard.type("first");
    await waitForTileText(view, "first");
    await page.keyboard.press("Shift+Enter");
    await page.keyboard.type("second");
    await waitForTileText(view, /first *\n +second/);
    // Codex takes an Enter that follows fast typing for part of a paste, unless another key ends that.
    await page.keyboard.press("End");
    await page.keyboard.press("Enter");
    await waitUntil(() => grid.model.prompts.length > 0, "the prompt");
    expect(grid.model.prompts).toEqual([expect.stringContaining("first\nsecond")]);
  });
}

test("the Enter that confirms Japanese text does not submit it", async ({ page, shell }) => {
  const recorder = await shell.record();
  const browser = await page.context().newCDPSession(page);
  const enterKey = { key: "Enter", code: "Enter", windowsVirtualKeyCode: 229 };
  await browser.send("Input.imeSetComposition", { text: "にほんご", selectionStart: 4, selectionEnd: 4 });
  await expect(shell.view.getByText("にほんご")).toBeVisible();
  await browser.send("Input.dispatchKeyEvent", { type: "rawKeyDown", ...enterKey });
  await browser.send("Input.insertText", { text: "日本語" });
  await browser.send("Input.dispatchKeyEvent", { type: "keyUp", ...enterKey });
  await waitUntil(recorder.fresh, "the text");
  await page.keyboard.press("Enter");
  expect(await recorder.received(page)).toBe("日本語\r");

  for (const keyCode of [229, 13]) {
    await test.step(`in Safari's order, with key code ${keyCode}`, async () => {
      await page.evaluate((keyCode) => {
        const field = document.activeElement;
        const events = [
          new CompositionEvent("compositionend", { data: "確定", bubbles: true }),
          new KeyboardEvent("keydown", { key: "Enter", code: "Enter", keyCode, bubbles: true, cancelable: true }),
        ];
        field.dispatchEvent(new CompositionEvent("compositionstart", { bubbles: true }));
        field.value += "確定";
        field.dispatchEvent(new CompositionEvent("compositionupdate", { data: "確定", bubbles: true }));
        for (const event of events) field.dispatchEvent(event);
      }, keyCode);
      await waitUntil(recorder.fresh, "the text");
      expect(await recorder.received(page)).toBe("確定");
    });
  }
});

test("each query is answered once with no, one and several viewers", async ({ grid, context }) => {
  const session = await grid.start();
  const queries = JSON.stringify("\x1b[c\x1b[>c\x1b[6n\x1b[?2004$p\x1b]11;?\x07\x1b[5nasked\r\n");
  // Asks at the key `a`, and prints the number of replies at the key `|`.
  const program = grid.write(
    "ask.js",
    `let replies = "";
     process.stdin.setRawMode(true).on("data", (keys) => {
       if (String(keys) === "a") process.stdout.write(${queries});
       else replies += keys;
       if (!replies.endsWith("|")) return;
       process.stdout.write("\\x1b[H\\x1b[2Jreplies " + (replies.match(/\\x1b[[\\]]/g) ?? []).length + "\\r\\n");
       replies = "";
     });
     console.log("ready to ask");`,
  );
  await grid.type(session, `node ${program}\r`);
  await grid.waitForText(session, "ready to ask");
  await grid.type(session, "a");
  await grid.waitForText(session, "asked");
  await grid.type(session, "|");
  expect(await grid.waitForText(session, /replies \d+/)).toContain("replies 6");

  const views = [];
  for (const _ of ["one", "two"]) {
    const page = await context.newPage();
    views.push(await focusTerminal(grid, page, session));
    await waitForTileText(views.at(-1), "replies 6");
    await grid.type(session, "a");
    for (const view of views) await waitForTileText(view, "asked");
    await page.keyboard.press("|");
    expect(await waitForTileText(views[0], /^replies \d+$/)).toBe("replies 6");
  }
});

test("reattaching types nothing, and focus is reported by the keeper alone", async ({ grid, page, shell }) => {
  const recorder = await shell.record("\x1b[c\x1b[6n");
  await recorder.received(page);
  await page.reload();
  await waitForTileText(shell.view, "recording");
  await grid.restart();
  await waitUntil(() => shell.sent("watch").length === 3, "the page to watch again");
  const field = shell.view.getByRole("textbox");
  await field.focus();
  expect(await recorder.received(page)).toBe("");

  // Only xterm.js sees these, so it alone could reply.
  await shell.view.locator(".terminal-view").evaluate(({ terminal }, mode) => {
    return new Promise((parsed) => terminal.write(`${mode}\x1b[c\x1b[6n\x1b]11;?\x07`, parsed));
  }, MODES.focus);
  await field.blur();
  await field.focus();
  expect(await recorder.received(page)).toBe("");
});

test("a screen reader is told the terminal's name and its lines", async ({ page, shell }) => {
  await expect(page.getByRole("textbox", { name: `Terminal of ${shell.session.name}` })).toBeFocused();
  await shell.view.getByRole("button", { name: "Screen reader mode" }).press("Enter");
  await shell.view.getByRole("textbox").focus();
  await page.keyboard.type("echo $((6 * 7))\n");
  await expect(shell.view.getByRole("listitem").filter({ hasText: /^42/ })).toHaveCount(1);
});
