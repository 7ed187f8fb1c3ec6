import { existsSync } from "node:fs";
import { join } from "node:path";
import { waitForRequest } from "../support/agents.js";
import { expect, submitForm, test, waitForTileText } from "../support/index.js";

const CODEX = { agent: "codex", dialog: "Would you like to run the following command?" };
const AGENTS = {
  "Claude Code": { agent: "claude", dialog: "Do you want to proceed?" },
  Codex: CODEX,
  // A tmux pane is only another viewer, so one agent covers it.
  "Codex 0.156.1": { ...CODEX, oldCodex: true, tmux: true },
};

for (const [title, { agent, dialog, oldCodex, tmux = false }] of Object.entries(AGENTS)) {
  test.describe(title, () => {
    test.use({ gridOptions: { oldCodex } });

    test(`an approval survives the browser and the server${tmux ? ", under tmux" : ""}`, async ({ grid, browser }) => {
      const [thinking, working] = [grid.model.gate(), grid.model.gate()];
      const prompt = grid.model.script([
        { command: `touch made.txt && ${working.command}`, after: thinking },
        { replyText: "The file is created." },
      ]);
      let page = await browser.newPage();
      await grid.signIn(page);
      await submitForm(page, agent, { Prompt: prompt, tmux });

      let tile = page.locator("[data-session][data-state]");
      await thinking.reached;
      await expect(tile).toHaveAttribute("data-state", "running");
      thinking.open();
      await expect(tile).toHaveAttribute("data-state", "waiting");
      await waitForTileText(tile, dialog);
      const [session] = await grid.sessions();
      const request = await waitForRequest(grid, session);
      const before = await grid.session(session);
      expect(Boolean(before.tmux_attach)).toBe(tmux);

      await page.context().close();
      await grid.restart();
      page = await browser.newPage();
      await grid.signIn(page);
      tile = page.locator("[data-session][data-state]");
      await expect(tile).toHaveAttribute("data-state", "waiting");
      expect(await waitForTileText(tile, dialog)).toContain("touch made.txt");
      expect(await grid.session(before)).toMatchObject({ since: before.since, request: { id: request.id } });

      await tile.locator(".terminal-view").click();
      await page.keyboard.press("Enter");
      await expect(tile).toHaveAttribute("data-state", "running");
      working.open();
      await expect(tile).toHaveAttribute("data-state", "done");
      await waitForTileText(tile, "The file is created.");
      expect(existsSync(join(before.cwd, "made.txt"))).toBe(true);
      expect(existsSync(join(grid.repo, "made.txt"))).toBe(false);
      await page.context().close();
    });
  });
}
