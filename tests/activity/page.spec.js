import { chooseFromMenu, getButton, openInbox, pressShortcut } from "../page/helpers.js";
import { expect, getTile, test } from "../support/index.js";
import { buildFailingSteps, finishAfterSubagents, waitForCompletion } from "./helpers.js";

const MARKUP = "<img src=x> All fixed.";

test("a flag leads from the tile and the inbox to its evidence, beside a live timeline", async ({ grid, page }) => {
  const [command, end] = [grid.model.gate(), grid.model.gate()];
  const worker = [
    { replyText: "I will try.", ...buildFailingSteps(1)[0] },
    ...buildFailingSteps(2),
    { approvedCommand: command.command },
    { replyText: MARKUP },
  ];
  const session = await grid.start({
    agent: "claude",
    script: [{ subagent: worker }, { replyText: "Finished.", after: end }],
  });
  await grid.signIn(page);
  const sessionTile = getTile(page, session);
  await expect(sessionTile.locator(".status-line")).toContainText("wait-for");
  await expect(sessionTile.locator(".activity-metrics-subagents")).toHaveText("1");
  await expect(sessionTile.locator(".activity-metrics")).toContainText("tokens");
  await expect(page.locator(".flag-count")).toHaveText("1");
  await expect(await openInbox(page)).toContainText("Failed 3 times with nothing changed in between");

  await getButton(sessionTile, "Flags: Loop").click();
  const panel = page.getByRole("complementary", { name: "Activity" });
  await expect(panel.locator('.entry[aria-current="true"]')).toContainText("No such file or directory");
  await expect(panel.getByRole("treeitem", { selected: true })).toContainText("Help out");
  command.open();
  await expect(panel.locator(".entry-reply").last()).toContainText(MARKUP);
  await finishAfterSubagents(grid, session, end, 1);
  await panel.getByRole("treeitem", { selected: true }).press("ArrowUp");
  await page.keyboard.press("Enter");
  await expect(panel.getByRole("region", { name: "Timeline entries" })).toContainText("Finished.");

  await getButton(panel, "Delegations").click();
  await panel.locator("summary").click();
  await expect(panel.getByRole("region", { name: "Report", exact: true })).toContainText(MARKUP);
  await expect(panel.getByRole("region", { name: "Never seen by the parent" })).toContainText("I will try.");
  await expect(panel.getByRole("region", { name: "Commands" }).getByText("exit 2")).toHaveCount(3);
  await chooseFromMenu(page, session, "Save diagnostics");
  await expect(page.getByRole("dialog", { name: "Diagnostics saved" })).toContainText(".tar.gz");
  await page.keyboard.press("Escape");

  await pressShortcut(page, "k");
  await page.keyboard.type("delegation report\n");
  await page.getByLabel("Directory of logs").fill("~/.claude/projects");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog").getByRole("row", { name: /^Tool errors/ })).toHaveText("Tool errors3333");
});

test("the palette finds a reply of a removed session", async ({ grid, page }) => {
  const session = await grid.start({ agent: "codex", name: "past", script: [{ replyText: "移行が終わりました。" }] });
  await waitForCompletion(grid, session);
  await grid.api("DELETE", `/sessions/${session.id}`);
  await grid.signIn(page);
  await pressShortcut(page, "k");
  await page.keyboard.insertText("移行");
  await expect(page.getByRole("option")).toContainText("past (removed)");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog", { name: "past" }).locator('[aria-current="true"]')).toContainText("移行");
});
