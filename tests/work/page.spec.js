import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chooseFromMenu, getButton, pressShortcut } from "../page/helpers.js";
import { expect, getTile, submitForm, test, waitForTileText } from "../support/index.js";
import { COMMIT, readText, runScript } from "./helpers.js";

async function openChanges(page, session) {
  await getTile(page, session)
    .getByRole("button", { name: /^Changes/ })
    .click();
  return page.getByRole("complementary", { name: "Changes" });
}

test("two agents go from one prompt through a conflict, a review, a merge, a removal and an undo", async ({
  grid,
  page,
}) => {
  await grid.signIn(page);
  const writing = [{ approvedCommand: 'echo "# by $AGENTGRID_SESSION" > README.md' }, { replyText: "Retitled." }];
  await submitForm(page, "codex", {
    Name: "title",
    Prompt: grid.model.script(writing, "Give the README a title"),
    "Also start Claude Code": true,
  });
  await expect(page.getByRole("dialog")).toBeHidden();
  const [codex, claude] = await grid.sessions();
  expect([codex.name, claude.name]).toEqual(["title-codex", "title-claude"]);
  for (const session of [codex, claude]) {
    await grid.waitForState(session, "done");
    await expect(getTile(page, session).getByRole("button", { name: /^Changes/ })).toHaveText(/Conflict.*\+1 −1/);
  }

  const changes = await openChanges(page, codex);
  await expect(changes).toContainText("Will conflict with title-claude README.md");
  await expect(page.getByRole("navigation").getByRole("button", { name: /title-claude/ })).toContainText("Conflict");
  await getButton(changes, "Comment on removed line 1").click();
  await page.keyboard.type("Why did this go?");
  await page.keyboard.press("Escape");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.keyboard.insertText(
    grid.model.script([{ approvedCommand: "echo Usage >> README.md" }, { replyText: "Added." }], "Add usage"),
  );
  await page.reload();
  await getButton(changes, "Send to the agent").click();
  await expect(changes.getByRole("region", { name: "README.md" })).toContainText("Usage");
  await expect(changes.getByRole("textbox", { name: "Comment", exact: true })).toHaveCount(0);
  expect(grid.model.prompts.join()).toContain(
    `README.md:1 (a removed line)\n> # demo\n\nWhy did this go?\n\nREADME.md:1\n> # by ${codex.id}\n\nAdd usage`,
  );

  await changes.getByLabel("Commit message").fill("Retitle the README");
  await getButton(changes, "Merge into main").click();
  await expect(changes).toContainText("All of this work is in main.");
  expect(runScript(grid, grid.repo, "git log -1 --format=%s; cat README.md")).toBe(
    `Retitle the README\n# by ${codex.id}\nUsage`,
  );

  await pressShortcut(page, "2");
  await expect(changes).toContainText("Will conflict with main README.md");
  await expect(getButton(changes, "Hand the conflict to the agent")).toBeVisible();
  await getButton(changes, "Merge into main").click();
  await expect(changes.getByRole("alert")).toHaveText("The work conflicts with main in README.md. Nothing was merged.");
  await getButton(changes, "Hand the conflict to the agent").click();
  await expect.poll(() => grid.model.prompts.join()).toContain("these files conflict:\n\n- README.md");

  const unresolved = readText(claude.cwd, "README.md");
  expect(unresolved).toContain("<<<<<<<");
  await expect(getTile(page, claude).getByRole("button", { name: /^Changes/ })).toContainText("Merging");
  await expect(changes.locator('[data-merging="true"] .marker')).toHaveCount(3);
  await chooseFromMenu(page, claude, "Remove");
  await expect(page.getByRole("dialog")).toContainText("1 unmerged commit, 1 uncommitted file");
  await getButton(page.getByRole("dialog"), "Remove").click();
  await expect(getTile(page, claude)).toHaveCount(0);
  expect(existsSync(claude.cwd)).toBe(false);
  await getButton(page, "Undo").click();
  await expect(getTile(page, claude)).toHaveAttribute("data-state", "idle");
  await expect.poll(() => existsSync(claude.cwd) && readText(claude.cwd, "README.md")).toBe(unresolved);

  await pressShortcut(page, "d");
  await getButton(changes, "Merge into main").click();
  await expect(changes.getByRole("alert")).toContainText("Conflict markers are left");
  writeFileSync(join(claude.cwd, "README.md"), "# by both\n");
  await grid.type(claude, " ");
  await expect(changes).toContainText("# by both");
  await expect(changes.getByRole("alert")).toBeHidden();
});

test("the Changes view shows colours, both layouts, images, and of a huge diff only what is near", async ({
  grid,
  page,
}) => {
  const png = await page.screenshot({ clip: { x: 0, y: 0, width: 30, height: 20 } });
  runScript(grid, grid.repo, `echo 'const tag = "<b>old</b>";' > a.js; ${COMMIT}`);
  const session = await grid.start();
  runScript(grid, session.cwd, `echo 'const tag = "<b>new</b>";' > a.js; seq -f 'let v%g = 1;' 20000 > z.rs`);
  runScript(grid, session.cwd, `echo ${png.toString("base64")} | base64 -d > b.png`);
  await grid.signIn(page);
  const changes = await openChanges(page, session);
  const script = changes.getByRole("region", { name: "a.js" });
  await expect(script.locator(".hljs-string")).toHaveText(['"<b>old</b>"', '"<b>new</b>"']);
  await expect(script.locator("mark")).toHaveText(["old", "new"]);
  await getButton(changes, "Split").click();
  await expect(script.locator(".changes-pair")).toHaveText(/old.*new/);
  await expect(changes.getByRole("region", { name: "b.png" })).toContainText("After 30 × 20");

  await expect(changes).toContainText("let v1 = 1;");
  await expect(async () => {
    await changes.locator(".changes-scroll").evaluate((list) => list.scrollTo(0, list.scrollHeight));
    expect(await changes.textContent()).toContain("let v20000 = 1;");
  }).toPass();
  expect(await changes.locator(".changes-line").count()).toBeLessThan(1000);
});

test("the page asks before a set-up script runs, opens a shell, and tidies, restores and purges", async ({
  grid,
  page,
}) => {
  const settings = `setup = "mkdir node_modules; touch node_modules/a .env; echo prepared"`;
  runScript(
    grid,
    grid.repo,
    `echo '${settings}' > .agentgrid.toml; printf 'node_modules\\n.env' > .gitignore; touch package.json; ${COMMIT}`,
  );
  await grid.signIn(page);
  const dialog = await submitForm(page, "shell", { Name: "owner" });
  await expect(dialog).toContainText("mkdir node_modules");
  expect(await grid.sessions()).toEqual([]);
  await getButton(dialog, "Trust and start").click();
  await expect(dialog).toBeHidden();
  const [owner] = await grid.sessions();
  await waitForTileText(getTile(page, owner), "prepared");

  await chooseFromMenu(page, owner, "Open a shell here");
  await expect.poll(async () => (await grid.sessions())[1]).toMatchObject({ cwd: owner.cwd, live: true });
  await grid.cli(["stop", "shell"]);
  await chooseFromMenu(page, owner, "Remove");
  await expect(dialog).toContainText(/Saved\s*\.env\s*Not saved\s*node_modules\//);
  await getButton(dialog, "Cancel").click();

  runScript(grid, owner.cwd, "touch new");
  await grid.cli(["merge", owner.id]);
  await pressShortcut(page, "k");
  await page.keyboard.type("Disk use");
  await page.keyboard.press("Enter");
  await getButton(dialog, "Remove 1 merged session").click();
  await expect(dialog).toContainText(/demo · .* · without node_modules\//);
  await getButton(dialog, "Restore").click();
  await getButton(dialog, "Remove 1 merged session").click();
  await getButton(dialog, "Purge").click();
  await getButton(dialog, "Delete permanently").click();
  await expect(dialog.getByRole("listitem")).toHaveText([/^shell/]);
  expect(await grid.api("GET", "/removed")).toEqual([]);
});

test("a comment on the last line in view stays in view while it is typed", async ({ grid, page }) => {
  const session = await grid.start();
  runScript(grid, session.cwd, "seq 60 > numbers.txt");
  await grid.signIn(page);
  await chooseFromMenu(page, session, "Changes");
  await getButton(page, "Comment on line 60").click();
  await page.keyboard.type("Why?");
  await expect(getButton(page, "Send to the agent")).toBeVisible();
  await expect(page.getByRole("textbox", { name: "Comment", exact: true })).toBeInViewport({ ratio: 0.99 });
});

test("a commit that a hook refuses says so, although the hook has changed the files", async ({ grid, page }) => {
  grid.write(
    "demo/.git/hooks/pre-commit",
    "#!/bin/sh\necho tidied > notes.txt; echo 'A file was fixed'; exit 1\n",
    0o755,
  );
  const session = await grid.start();
  runScript(grid, session.cwd, "echo untidy > notes.txt");
  await grid.signIn(page);
  await chooseFromMenu(page, session, "Changes");
  await getButton(page, "Commit").click();
  await expect(page.locator(".changes-line", { hasText: "tidied" })).toBeVisible();
  await expect(page.getByRole("alert")).toContainText("A file was fixed");
});
