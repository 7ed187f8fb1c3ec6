import { join } from "node:path";
import { expect, getTile, startShell, test } from "../support/index.js";
import { createRepository } from "../support/test-environment.js";
import {
  chooseFromMenu,
  confirmWithIme,
  expectTerminalFocused,
  expectTiles,
  getButton,
  pressShortcut,
  reportState,
  startShells,
} from "./helpers.js";

const listSessionNames = async (grid) => (await grid.sessions()).map(({ name }) => name);

test("1 to 30 tiles fill the window; more scroll", async ({ grid, page }) => {
  await grid.signIn(page);
  const overflow = () => page.locator(".grid").evaluate((element) => element.scrollHeight - element.clientHeight);
  let count = 0;
  for (const tileCount of [1, 2, 5, 9, 14, 30, 31]) {
    for (; count < tileCount; count++) await grid.start({ worktree: false });
    await expect(page.locator("[data-session]")).toHaveCount(tileCount);
    expect((await overflow()) > 0).toBe(tileCount > 30);
    const { width, height } = await page.locator("[data-session]").first().boundingBox();
    expect(width * height * tileCount).toBeGreaterThan(1440 * 900 * 0.7);
    // Enough for 80 columns in the smallest font.
    if (tileCount <= 16) expect(width).toBeGreaterThan(350);
  }
  const last = page.locator("[data-session]").last();
  await expect(last.getByText("Idle")).toBeVisible();
});

test("tiles are reordered, zoomed and filtered without remounting a terminal", async ({ grid, page }) => {
  const [a, b, c] = await startShells(grid, "a", "b", "c");
  await grid.signIn(page);
  await expectTiles(page, ["a", "b", "c"]);
  const terminals = await page.locator(".terminal-view").evaluateAll((views) => {
    window.firstTerminals = views.map((view) => view.terminal);
    return views.length;
  });

  await getTile(page, a).getByRole("heading").dragTo(getTile(page, c));
  await expectTiles(page, ["b", "c", "a"]);
  await getTile(page, b).getByRole("heading").click();
  await pressShortcut(page, "Shift+ArrowRight");
  await expect.poll(() => listSessionNames(grid)).toEqual(["c", "b", "a"]);
  await expectTerminalFocused(page, b);
  for (const order of [
    [a, c, b],
    [b, a, c],
  ]) {
    await grid.api(
      "PUT",
      "/order",
      order.map(({ id }) => id),
    );
    await expectTiles(
      page,
      order.map(({ name }) => name),
    );
    await expectTerminalFocused(page, b);
  }

  await getTile(page, c).getByRole("heading").dblclick();
  await expectTiles(page, ["c"]);
  await page.getByRole("navigation").getByRole("button", { name: /^a / }).click();
  await expectTiles(page, ["a"]);
  await expectTerminalFocused(page, a);
  await getButton(page, "Back to the grid").click();
  await page.getByRole("button", { name: "Failed 0" }).click();
  await getButton(page, "Show all").click();
  await expectTiles(page, ["b", "a", "c"]);

  const filterOriginalTerminals = (views) =>
    views.filter((view) => window.firstTerminals.includes(view.terminal)).length;
  expect(await page.locator(".terminal-view").evaluateAll(filterOriginalTerminals)).toBe(terminals);
});

test("filters go by state and repository, and never hide the tile being typed in", async ({ grid, page }) => {
  const [a] = await startShells(grid, "a", "b");
  const c = await startShell(grid, { name: "c", repo: createRepository(join(grid.home, "other"), grid.env) });
  await reportState(grid, a, "waiting");
  await reportState(grid, c, "waiting");
  await grid.signIn(page);
  await page.getByRole("button", { name: "Waiting 2" }).click();
  await expectTiles(page, ["a", "c"]);
  await getButton(page, "Filter by repository").click();
  await page.getByRole("menuitemcheckbox", { name: "other" }).click();
  await expectTiles(page, ["c"]);
  await getTile(page, c).getByRole("heading").click();
  await reportState(grid, c, "running");
  await expect(getTile(page, c)).toHaveAttribute("data-state", "running");
  await expectTerminalFocused(page, c);
});

test("a tile is renamed inline, and a refused name stays in the field", async ({ grid, page }) => {
  const [a] = await startShells(grid, "a", "b");
  await grid.signIn(page);
  await chooseFromMenu(page, a, "Rename");
  await page.keyboard.type("b\n");
  await expect(page.getByRole("alert")).toContainText("b");
  await expect(page.getByLabel("Session name")).toHaveValue("b");
  await confirmWithIme(page, "調査");
  await page.keyboard.type("2\n");
  await expectTiles(page, ["b調査2", "b"]);
  await expectTerminalFocused(page, a);
});

test("an exit code shows, and stop and remove work or say why not", async ({ grid, page }) => {
  const [exitingSession] = await startShells(grid, "quitter");
  const worker = await startShell(grid, { name: "worker" });
  grid.git(["worktree", "lock", worker.cwd]);
  await grid.signIn(page);
  await grid.type(exitingSession, "exit 3\r");
  await expect(getTile(page, exitingSession)).toContainText("Exit code 3");
  await expect(getTile(page, exitingSession)).toContainText("Failed");

  const dialog = page.getByRole("dialog");
  await chooseFromMenu(page, worker, "Stop");
  await getButton(dialog, "Stop").click();
  await expect(getTile(page, worker)).toContainText("Stopped by you");
  await chooseFromMenu(page, worker, "Remove");
  await getButton(dialog, "Remove").click();
  await expect(dialog.getByRole("alert")).toContainText("is locked");
  await getButton(dialog, "Cancel").click();
  await chooseFromMenu(page, exitingSession, "Remove");
  await getButton(dialog, "Remove").click();
  await expectTiles(page, ["worker"]);
});

test("the tmux attach command can be copied", async ({ grid, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const session = await grid.start({ tmux: true });
  await grid.signIn(page);
  await getButton(getTile(page, session), "tmux").click();
  await getButton(page, "Copy").click();
  await getButton(page, "Copied").waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(session.tmux_attach);
});

test("the theme follows the system until one is chosen", async ({ grid, page }) => {
  await grid.signIn(page);
  const root = page.locator("html");
  await expect(root).toHaveCSS("color-scheme", "light");
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(root).toHaveCSS("color-scheme", "dark");
  await getButton(page, "Settings").click();
  await page.getByRole("menuitemcheckbox", { name: "Light theme" }).click();
  await page.reload();
  await getButton(page, "Settings").waitFor();
  await expect(root).toHaveCSS("color-scheme", "light");
});

test("the state color is applied in the first frame after its message, and nothing animates", async ({
  grid,
  page,
}) => {
  const [a] = await startShells(grid, "a");
  await page.addInitScript(() => {
    window.WebSocket = class extends WebSocket {
      constructor(url) {
        super(url);
        this.addEventListener("message", ({ data }) => {
          if (!String(data).includes('"state":"waiting"')) return;
          requestAnimationFrame(() => {
            window.firstStateColor ??= getComputedStyle(document.querySelector(".tile-header")).backgroundColor;
          });
        });
      }
    };
  });
  await grid.signIn(page);
  await expectTiles(page, ["a"]);
  await reportState(grid, a, "waiting");
  await expect.poll(() => page.evaluate(() => window.firstStateColor)).toBe("rgb(255, 187, 51)");
  expect(await page.evaluate(() => document.getAnimations().length)).toBe(0);
});

test("Explain shows the server's rule and signals", async ({ grid, page }) => {
  const [a] = await startShells(grid, "a");
  await reportState(grid, a, "running");
  await grid.signIn(page);
  await chooseFromMenu(page, a, "Explain state");
  const { rule } = await grid.api("GET", `/sessions/${a.id}/explain`);
  await expect(page.getByRole("dialog")).toContainText(rule);
  await expect(page.getByRole("row", { name: /OSC 7501.*working/ })).toBeVisible();
});
