import { chooseFromMenu, getButton } from "../page/helpers.js";
import { expect, getTile, test } from "../support/index.js";
import { addRemote, createBlockingScript, listTreeFiles, pushFromOtherClone, writeHook } from "./fixtures.js";
import { COMMIT, runScript } from "./helpers.js";

/** Starts a session that has run `script`, and opens its Changes view. */
async function openChanges(grid, page, script) {
  const session = await grid.start({ name: "fix" });
  runScript(grid, session.cwd, script);
  await grid.signIn(page);
  await chooseFromMenu(page, session, "Changes");
  return { session, changes: page.getByRole("complementary", { name: "Changes" }) };
}

async function chooseStep(page, name) {
  await getButton(page, "More ways to land").click();
  await page.getByRole("menuitem", { name, exact: true }).click();
}

test("a push shows its remote and the commits that the diff lacks, and executes only that plan", async ({
  grid,
  page,
}) => {
  const remote = addRemote(grid);
  runScript(grid, grid.repo, "touch private; git add .; git commit -qm 'A private commit'");
  const { session, changes } = await openChanges(grid, page, "touch mine");
  await chooseStep(page, "Push to origin");
  const dialog = page.getByRole("dialog", { name: "Push to origin" });
  await expect(dialog).toContainText("agentgrid/fix → origin");
  await expect(dialog).toContainText(/1 commit from the base that the diff does not show.*A private commit/);
  runScript(grid, session.cwd, "touch unseen");
  await getButton(dialog, "Push").click();
  await expect(changes.getByRole("alert")).toContainText("The files have changed");
  expect(grid.git(["branch"], remote)).toBe("* main");

  await expect(changes).toContainText("2 files");
  await chooseStep(page, "Push to origin");
  await getButton(dialog, "Push").click();
  await expect(changes).toContainText("Pushed to origin");
});

test("a rejected push offers to merge the remote branch in", async ({ grid, page }) => {
  addRemote(grid);
  const { session, changes } = await openChanges(grid, page, `touch mine; ${COMMIT}; git push -qu origin HEAD`);
  pushFromOtherClone(grid, "touch theirs", session.branch);
  await chooseStep(page, "Push to origin");
  await getButton(page.getByRole("dialog"), "Push").click();
  await getButton(changes, "Update from origin/agentgrid/fix").click();
  await expect(changes).toContainText("Updated from origin/agentgrid/fix");
  await chooseStep(page, "Update from main");
  await expect(changes).toContainText("Already up to date with main");
});

test("a file with conflict markers can be accepted by name", async ({ grid, page }) => {
  const { changes } = await openChanges(grid, page, "echo '<<<<<<< example' > guide.md");
  await getButton(changes, "Merge into main").click();
  await getButton(changes, "Land guide.md as it is").click();
  await expect(changes).toContainText("All of this work is in main.");
  expect(listTreeFiles(grid, "main")).toContain("guide.md");
});

test("a hanging hook shows its output, and can be cancelled from the tile", async ({ grid, page }) => {
  writeHook(grid, "pre-commit", createBlockingScript(grid).script);
  const { session, changes } = await openChanges(grid, page, "touch mine");
  await getButton(changes, "Commit").click();
  await expect(changes.getByRole("log")).toHaveText("checking the files");
  await getButton(getTile(page, session), "Cancel git commit").click();
  await expect(changes.getByRole("alert")).toContainText("git commit was cancelled");
  await expect(getButton(page, "Cancel git commit")).toHaveCount(0);
});

test("a second Enter does not confirm a plan that has just appeared", async ({ grid, page }) => {
  addRemote(grid);
  await page.clock.install();
  await openChanges(grid, page, "touch mine");
  await getButton(page, "More ways to land").click();
  await page.clock.pauseAt(Date.now() + 5000);
  await page.getByRole("menuitem", { name: "Push to origin" }).press("Enter");
  const confirmButton = getButton(page.getByRole("dialog"), "Push");
  await expect(confirmButton).toBeFocused();
  await page.keyboard.press("Enter");
  await page.clock.resume();
  await expect(confirmButton).toBeEnabled();
});

test("no step starts while the view shows an earlier diff", async ({ grid, page }) => {
  const { session, changes } = await openChanges(grid, page, "echo reviewed > mine");
  await expect(changes).toContainText("reviewed");
  const diffGate = Promise.withResolvers();
  await page.route("**/changes/diff?*", (route) => diffGate.promise.then(() => route.continue()));
  runScript(grid, session.cwd, "echo unseen > mine");
  await expect(getButton(changes, "Merge into main")).toBeDisabled();
  diffGate.resolve();
  await expect(changes).toContainText("unseen");
  await expect(getButton(changes, "Merge into main")).toBeEnabled();
});

test("a step that fails after the view was closed shows its error", async ({ grid, page }) => {
  const { gate, script, waitForStart } = createBlockingScript(grid);
  writeHook(grid, "pre-commit", `${script}; echo the tests failed >&2; exit 1`);
  const { changes } = await openChanges(grid, page, "touch mine");
  await getButton(changes, "Commit").click();
  await waitForStart();
  await getButton(changes, "Close").click();
  await expect(changes).toBeHidden();
  gate.open();
  await expect(page.getByText("the tests failed")).toBeVisible();
});
