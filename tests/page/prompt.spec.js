import { sendPrompt } from "../support/agents.js";
import { expect, getTile, test } from "../support/index.js";
import { confirmWithIme, getButton, recordPosts } from "./helpers.js";

test("one prompt goes to several tiles, and waits for the one at a dialog if asked to", async ({ grid, page }) => {
  const free = await grid.start({ agent: "claude", name: "free", script: [{ replyText: "Ready." }] });
  const busy = await grid.start({
    agent: "codex",
    name: "busy",
    script: [{ command: "touch a.txt" }, { replyText: "Made it." }],
  });
  await grid.waitForState(free, "done");
  await grid.waitForState(busy, "waiting");
  await grid.signIn(page);
  const sent = recordPosts(page, "/prompt");
  const arrivals = () =>
    grid.model.requests.filter(({ prompt }) => /続けて\s+and test/.test(prompt)).map(({ agent }) => agent);

  await getButton(page, "Send a prompt").click();
  for (const name of ["free", "busy"]) await page.getByRole("checkbox", { name: `Select ${name}` }).check();
  const box = page.getByLabel("Prompt to send");
  const [field, first] = [await box.boundingBox(), await getTile(page, free).boundingBox()];
  expect(field.y + field.height).toBeLessThan(first.y);
  await box.focus();
  await confirmWithIme(page, "続けて");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("and test\n");

  await expect(page.getByRole("alert")).toHaveText(/^busy: /);
  await expect(box).toHaveValue("続けて\nand test");
  await expect.poll(arrivals).toEqual(["claude"]);
  await getButton(page, "Send when ready").click();
  await expect(box).toBeHidden();
  await expect(getTile(page, busy)).toContainText("Queued");
  expect(sent.map(({ when_ready }) => when_ready)).toEqual([false, false, true]);

  await getButton(getTile(page, busy), "Approve").click();
  await expect.poll(arrivals).toEqual(["claude", "codex"]);
  await expect(getTile(page, busy)).not.toContainText("Queued");
});

test("a queued prompt can be dropped", async ({ grid, page }) => {
  const session = await grid.start({ agent: "codex", script: [{ command: "touch a.txt" }] });
  await grid.waitForState(session, "waiting");
  await sendPrompt(grid, session, "Later", { when_ready: true });
  await grid.signIn(page);
  await getButton(page, "Drop the queued prompt").click();
  await expect(getTile(page, session)).not.toContainText("Queued");
  expect(await grid.session(session)).toMatchObject({ state: "waiting", queued_prompt: null });
});
