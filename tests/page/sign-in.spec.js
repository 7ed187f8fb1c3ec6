import { expect, test } from "../support/index.js";
import { getButton } from "./helpers.js";

test("a link signs in once, leaves the address, and a bookmark works after a restart", async ({
  grid,
  page,
  browser,
}) => {
  await page.goto(grid.url);
  await expect(page.getByText("agentgrid open", { exact: true })).toBeVisible();
  await expect(page.getByText("cargo run -- open")).toBeVisible();

  const { link } = grid;
  await page.goto(link);
  await expect(page.getByText("No sessions yet")).toBeVisible();
  expect(page.url()).toBe(`${grid.url}/`);
  expect(await page.context().cookies()).toEqual([]);

  const unauthenticatedPage = await browser.newPage();
  await unauthenticatedPage.goto(link);
  await expect(unauthenticatedPage.getByRole("alert")).toBeVisible();
  await expect(getButton(unauthenticatedPage, "New session")).toBeHidden();
  await unauthenticatedPage.close();

  await grid.kill();
  await expect(page.getByText("states may be out of date")).toBeVisible();
  await grid.serve();
  await page.goto(grid.url);
  await expect(page.getByText("No sessions yet")).toBeVisible();
});

test("a token that the server does not know leads to the sign-in view, and a new link out of it", async ({
  grid,
  page,
}) => {
  await page.goto(grid.url);
  await page.evaluate(() => localStorage.setItem("agentgrid.token", '"from-another-install"'));
  await page.reload();
  await expect(page.getByText("Sign in from your terminal")).toBeVisible();
  await page.goto(grid.link);
  await expect(page.getByText("No sessions yet")).toBeVisible();
});

test("all that the page loads is under 0.3 MB", async ({ grid, page }) => {
  const sizes = [];
  page.on("requestfinished", (request) => sizes.push(request.sizes()));
  await grid.start();
  await grid.signIn(page);
  await page.locator(".terminal-view .xterm").waitFor();
  const total = (await Promise.all(sizes)).reduce((sum, size) => sum + size.responseBodySize, 0);
  expect(total).toBeGreaterThan(50_000);
  expect(total).toBeLessThan(300_000);
});
