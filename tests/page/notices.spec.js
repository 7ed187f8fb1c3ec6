import { expect, getTile, openForm, submitForm, test } from "../support/index.js";
import { chooseFromMenu, getButton, startShells } from "./helpers.js";

test("an error is a sentence that says what to do, and slow work shows progress", async ({ grid, page }) => {
  const [shell] = await startShells(grid, "shell");
  await grid.signIn(page);
  const form = await submitForm(page, "shell", { Base: "nope" });
  await expect(form.getByRole("alert")).toHaveText(
    "~/demo has no branch, tag or commit nope. Choose one from the list, or leave it empty.",
  );
  await page.keyboard.press("Escape");
  grid.configure("max_running_agents = many\n");
  await openForm(page);
  await expect(form.getByRole("alert")).toHaveText(/column 22\n1 \| max_running_agents = many\n\w.*\nCorrect the file/);
  grid.configure("");
  await page.keyboard.press("Escape");

  const blockedRoute = new Promise((resolve) => page.route("**/diagnostics", resolve));
  await chooseFromMenu(page, shell, "Save diagnostics");
  const progress = page.getByText("Saving diagnostics…");
  await expect(progress).toBeVisible();
  await (await blockedRoute).continue();
  await getButton(page.getByRole("dialog", { name: "Diagnostics saved" }), "Close").click();
  await expect(progress).toBeHidden();

  await grid.kill();
  await expect(getTile(page, shell).locator(".tile-header")).toHaveCSS("filter", "grayscale(1)");
  await page.setViewportSize({ width: 900, height: 600 });
  await expect(page.getByRole("button", { name: /^Stopped/ })).toBeInViewport({ ratio: 0.99 });
  await chooseFromMenu(page, shell, "Open a shell here");
  await expect(page.getByRole("alert")).toContainText("If it has ended, run agentgrid serve.");
});

test("tiles name their repository once there are two", async ({ grid, page }) => {
  const [shell] = await startShells(grid, "shell");
  await grid.signIn(page);
  const facts = getTile(page, shell).locator(".tile-details");
  await expect(facts).toHaveText(/^Shell/);
  grid.git(["clone", "demo", "other"], grid.home);
  await grid.start({ repo: "~/other" });
  await expect(facts).toHaveText(/^demo/);
});
