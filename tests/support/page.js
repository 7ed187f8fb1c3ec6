// Reading and driving the page.
import { getTerminalText } from "./stream.js";
import { waitForText } from "./wait.js";

export const getTile = (page, { id }) => page.locator(`[data-session="${id}"][data-state]`);

/** The text in a tile's terminal, which is drawn on a canvas. */
export async function getTileText(tile, { history = false } = {}) {
  const terminal = await tile.locator(".terminal-view").evaluateHandle((view) => view.terminal);
  return (await terminal.evaluate((instance) => Boolean(instance))) ? terminal.evaluate(getTerminalText, history) : "";
}

export const waitForTileText = (tile, pattern) => waitForText(() => getTileText(tile), pattern);

const AGENT_LABELS = { codex: "Codex", claude: "Claude Code", shell: "Shell" };

export async function openForm(page) {
  await page.getByRole("button", { name: "New session" }).first().click();
  return page.getByRole("dialog");
}

/** Fills in and submits the launch form, which it returns. `fields` go by label. */
export async function submitForm(page, agent, fields = {}) {
  const form = await openForm(page);
  await form.getByRole("radio", { name: AGENT_LABELS[agent] ?? agent }).check();
  for (const [label, value] of Object.entries(fields)) {
    const field = form.getByLabel(label, { exact: true });
    if (typeof value === "boolean") await field.setChecked(value);
    else if (label === "Permission mode") await field.selectOption(value);
    else await field.fill(value);
  }
  await form.getByRole("button", { name: "Start" }).click();
  return form;
}
