import { expect, getTile, startShell, submitForm, test, waitForTileText, waitUntil } from "../support/index.js";

async function typeLine(page, session, line) {
  await getTile(page, session).locator(".terminal-view").click();
  await page.keyboard.type(`${line}\n`);
}

test("two browsers show the same grid, and both can type", async ({ grid, page, browser }) => {
  const pages = [page, await browser.newPage({ viewport: { width: 1000, height: 700 } })];
  for (const currentPage of pages) await grid.signIn(currentPage);
  await submitForm(page, "shell", { Name: "<b>shared</b>" });
  const session = await waitUntil(async () => (await grid.sessions())[0]);

  for (const [index, typingPage] of pages.entries()) {
    await expect(getTile(typingPage, session)).toContainText("<b>shared</b>");
    await waitForTileText(getTile(typingPage, session), "$");
    await typeLine(typingPage, session, `echo typed $((${index} + 10))`);
    for (const currentPage of pages) await waitForTileText(getTile(currentPage, session), `typed ${index + 10}`);
  }
  await grid.cli(["rm", session.id]);
  for (const currentPage of pages) await expect(getTile(currentPage, session)).toHaveCount(0);
  await pages[1].context().close();
});

test("a program that ends keeps its last screen and shows how it ended", async ({ grid, page }) => {
  const endings = [
    ["exit 0", "stopped", /\b0\b/],
    ["exit 37", "failed", /\b37\b/],
    ["kill -9 $$", "failed", /SIGKILL/],
  ];
  const sessions = [];
  for (const [command, state] of endings) {
    const session = await startShell(grid);
    await grid.type(session, `echo last $((6 * 7)); ${command}\r`);
    sessions.push(await grid.waitForState(session, state));
  }
  await grid.restart();
  await grid.signIn(page);
  for (const [index, [, state, shown]] of endings.entries()) {
    const ended = getTile(page, sessions[index]);
    await expect(ended).toHaveAttribute("data-state", state);
    await expect(ended.getByText(shown).first()).toBeVisible();
    await waitForTileText(ended, "last 42");
  }
});

test("the form starts a command from the config, without a worktree", async ({ grid, page }) => {
  grid.configure('[agents.greeter]\ncommand = ["sh", "-c", "echo $0 from $PWD; cat", "{prompt}"]\n');
  await grid.signIn(page);
  await submitForm(page, "greeter", { Prompt: "hello", Worktree: false });
  await waitForTileText(page.locator("[data-session][data-state]"), `hello from ${grid.repo}`);
});
