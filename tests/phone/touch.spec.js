import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { getButton } from "../page/helpers.js";
import { expect, getTile, startShell, waitForTileText, waitUntil } from "../support/index.js";
import { focusTerminal, locateText, recordInput, recordSentMessages } from "../terminal/helpers.js";
import { attachFile, openSession, PHONE, tapButton, test } from "./helpers.js";

test.use(PHONE);

async function getProgramSize(grid, { id }) {
  const { cols, rows } = await grid.api("GET", `/sessions/${id}/screen`);
  return { cols, rows };
}

test("starting, answering, prompting, approving and reading a diff work by touch", async ({ grid, page }) => {
  await grid.signIn(page);
  await tapButton(page, "New session");
  await page.getByRole("radio", { name: "Claude Code" }).tap();
  const questionScript = [{ question: "Which colour?", options: ["Red", "Blue"] }, { replyText: "Blue it is." }];
  await page.getByLabel("Prompt", { exact: true }).fill(grid.model.script(questionScript));
  await tapButton(page, "Start");
  const session = await waitUntil(async () => (await grid.sessions())[0]);
  const view = getTile(page, session);
  await view.waitFor();
  await page.goBack();
  await page.getByRole("complementary", { name: "Inbox" }).getByRole("button", { name: /Blue/ }).tap();
  await grid.waitForState(session, ({ unread }) => unread);

  await openSession(page, await grid.session(session));
  await expect(view.getByLabel("The terminal's text")).toContainText("Blue it is.");
  await grid.waitForState(session, ({ unread }) => !unread);
  await view
    .getByLabel("Prompt to send")
    .fill(grid.model.script([{ command: "echo blue > colour.txt" }, { replyText: "Done." }]));
  await page.reload();
  await tapButton(view, "Send");
  await tapButton(view, "Approve");
  await grid.waitForState(session, "done");
  await expect(view.getByLabel("Prompt to send")).toBeEmpty();

  await view.getByRole("tab", { name: "Changes +1" }).tap();
  await expect(view.locator(".changes-line.added")).toContainText("blue");
  await view.getByRole("tab", { name: "Activity" }).tap();
  await expect(view.getByText("Blue it is.")).toBeVisible();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});

for (const agent of ["codex", "claude"]) {
  test(`${agent} is scrolled, prompted, approved and sent a file at a phone's width`, async ({ grid, page }) => {
    const replyText = Array.from({ length: 40 }, (_, index) => `Point ${index}.`).join("\n\n");
    const session = await grid.start({ agent, script: [{ replyText }] });
    await grid.waitForState(session, "done");
    await grid.signIn(page);
    await openSession(page, session);
    const reader = page.getByLabel("The terminal's text");
    await expect(reader).toContainText("Point 39.");
    const firstPoint = async () => Number((await reader.textContent()).match(/Point (\d+)/)?.[1]);
    const before = await firstPoint();
    await tapButton(reader, "Earlier output");
    await expect.poll(firstPoint).toBeLessThan(before);

    await tapButton(page, "Type in the terminal");
    await expect.poll(async () => (await getProgramSize(grid, session)).cols).toBeLessThan(60);
    const file = "a-name-that-is-longer-than-one-row-of-a-phone.txt";
    await page
      .getByLabel("Prompt to send")
      .fill(grid.model.script([{ command: `touch ${file}` }, { replyText: "Made it." }]));
    await tapButton(page, "Send");
    await tapButton(getTile(page, session), "Approve");
    await waitForTileText(getTile(page, session), "Made it.");
    expect(existsSync(join(session.cwd, file))).toBe(true);

    await grid.waitForState(session, "done");
    await attachFile(page, "wrong.txt", "other notes");
    await tapButton(page, "Leave out wrong.txt");
    const path = await attachFile(page, "notes.txt", "some notes");
    expect(readFileSync(path, "utf8")).toBe("some notes");
    await page.getByLabel("Prompt to send").fill("Read");
    await tapButton(page, "Send");
    await expect.poll(() => grid.model.prompts.join()).toContain(`Read ${path}`);
    await expect(page.getByText("notes.txt", { exact: true })).toBeHidden();
  });
}

test("viewing resizes nothing, input takes the size temporarily, and the soft keyboard never changes it", async ({
  grid,
  page,
  browser,
}) => {
  const session = await startShell(grid);
  const desktopPage = await browser.newPage({
    viewport: { width: 1440, height: 900 },
    hasTouch: false,
    isMobile: false,
  });
  await focusTerminal(grid, desktopPage, session);
  await expect.poll(async () => (await getProgramSize(grid, session)).cols).toBeGreaterThan(150);
  const wide = await getProgramSize(grid, session);

  const sent = recordSentMessages(page);
  await grid.signIn(page);
  await openSession(page, session);
  const view = getTile(page, session);
  const reader = view.getByLabel("The terminal's text");
  await view.getByLabel("Command to run").fill("seq 500; echo $(seq 60) '<b>'end");
  await tapButton(view, "Send");
  await expect(reader.getByText(/^1 2 3 .* 60 <b>end$/)).toBeInViewport({ ratio: 1 });
  await tapButton(reader, "Earlier output");
  await expect(reader.getByText("7", { exact: true })).toBeAttached();
  expect([sent("size"), await getProgramSize(grid, session)]).toEqual([[], wide]);

  // Rows as an agent breaks them: between words, within a path, and within Japanese.
  const broken = [
    ["two", "words"],
    ["src/cart-", "rounding"],
    ["日本", "語"],
  ].map(([end, start]) => `  ${"a ".repeat(wide.cols / 2 - 3 - Math.floor(end.length / 2))}${end}\r\n  ${start}\r\n`);
  const recorder = await recordInput(grid, session, `${"\r\n".repeat(80)}${broken.join("\r\n")}\x1b[?1h`);
  await expect(reader.getByText(/a (two words|src\/cart-rounding|日本語)$/)).toHaveCount(3);
  await expect(reader).toContainText("recording");
  for (const key of ["Esc", "Tab", "Shift+Tab", "Up", "Left", "Enter", "Ctrl"]) await tapButton(view, key);
  await page.keyboard.type("cc");
  expect(await recorder.received(page)).toBe("\x1b\t\x1b[Z\x1bOA\x1bOD\r\x03c");
  await expect(reader).toBeHidden();
  await page.clock.install();
  await page.clock.runFor(1000);
  await recorder.received(page);
  const narrow = await getProgramSize(grid, session);
  expect(narrow.cols).toBeLessThan(60);

  await page.setViewportSize({ width: 390, height: 500 });
  await expect(getButton(view, "Esc")).toBeInViewport({ ratio: 1 });
  await page.clock.runFor(1000);
  await recorder.received(page);
  expect(await getProgramSize(grid, session)).toEqual(narrow);
  expect((await locateText(view, "recording")).shown).toBe(true);

  await tapButton(view, "Back to the list");
  await expect.poll(() => getProgramSize(grid, session)).toEqual(wide);
  await desktopPage.close();
});
