import { existsSync } from "node:fs";
import { join } from "node:path";
import { answerRequest, waitForRequest } from "../support/agents.js";
import { expect, getTile, test, waitForTileText } from "../support/index.js";
import {
  expectTerminalFocused,
  getButton,
  openInbox,
  pressShortcut,
  recordPosts,
  reportState,
  startShells,
} from "./helpers.js";

async function startWaitingSession(grid, agent, name, step) {
  const session = await grid.start({
    agent,
    name,
    script: [step, { replyText: `Finished ${name}.` }],
    prompt: `Work on ${name}`,
  });
  return { ...session, request: await waitForRequest(grid, session) };
}

const hasFile = (session, file) => existsSync(join(session.cwd, file));

test("a waiting tile asks its question beside an untouched terminal, and answers", async ({ grid, page }) => {
  const gate = grid.model.gate();
  const script = [{ command: "touch a.txt", after: gate }, { replyText: "Made it." }];
  const session = await grid.start({ agent: "codex", name: "maker", script, prompt: "Make a file" });
  const [shell] = await startShells(grid, "shell");
  await grid.signIn(page);
  const requester = getTile(page, session);
  await expect(requester).toHaveAttribute("data-state", "running");
  const before = await requester.locator(".terminal-view").boundingBox();
  gate.open();

  const question = requester.getByRole("button", { name: /^Run .*touch a\.txt.*\?$/ });
  await expect(question).toHaveCSS("font-size", "13px");
  await expect(requester.locator("time")).toHaveText(/^\d+s$/);
  await waitForTileText(requester, "Would you like to run");
  expect(await requester.locator(".terminal-view").boundingBox()).toEqual(before);
  expect((await question.boundingBox()).y).toBeGreaterThanOrEqual(before.y + before.height);

  await getButton(requester, "Approve").click();
  await expect(requester).toHaveAttribute("data-state", "done");
  expect(hasFile(session, "a.txt")).toBe(true);
  await getButton(getTile(page, shell), "Zoom").click();
  await expect(page.getByRole("navigation").getByRole("button").first()).toHaveText(
    /maker.*Done.*Make a file.*Made it\./,
  );
});

test("the inbox shows whole requests, oldest first, and answers each kind", async ({ grid, page }) => {
  const [shell] = await startShells(grid, "shell");
  const command = `touch denied.txt # ${"and a long tail ".repeat(20)}END`;
  const requester = await startWaitingSession(grid, "claude", "requester", {
    question: "Which store?",
    options: ["SQLite", "Postgres"],
  });
  const runner = await startWaitingSession(grid, "codex", "runner", { command });
  const editor = await startWaitingSession(grid, "claude", "editor", {
    edit: "page.html",
    content: "<b>bold</b>\u202e\n",
  });
  await reportState(grid, shell, "waiting", "Which port?");
  await grid.signIn(page);
  const cards = (await openInbox(page)).getByRole("article");
  await expect(cards).toHaveText([
    /requester.*Which store\?SQLiteUse SQLitePostgresUse PostgresChoose$/,
    /runner.*tail END/,
    /editor.*\+<b>bold<\/b><U\+202E>/s,
    /shell.*Which port\?/,
  ]);
  const card = (name) => cards.filter({ has: getButton(page, name) });

  await getButton(getTile(page, requester), "Choose").click();
  await expect(page.getByRole("menuitem")).toHaveText(["SQLite", "Postgres"]);
  await page.keyboard.press("Escape");
  await getButton(card("requester"), "Postgres").click();
  await getButton(card("runner"), "Deny").click();
  await getButton(card("editor"), "Approve").click();
  await getButton(card("shell"), "Open terminal").click();
  await expectTerminalFocused(page, shell);

  await grid.waitForText(requester, /Which store\?.*Postgres/);
  await grid.waitForState(runner, "idle");
  await grid.waitForState(editor, "done");
  expect([hasFile(runner, "denied.txt"), hasFile(editor, "page.html")]).toEqual([false, true]);
});

test("no second, stale or shifted click approves anything", async ({ grid, page }) => {
  const sessions = [];
  for (const name of ["a", "b", "c", "d"])
    sessions.push(await startWaitingSession(grid, "codex", name, { command: `touch ${name}.txt` }));
  const [a, b, c, d] = sessions;
  await grid.signIn(page);
  const answers = recordPosts(page, "/answer");
  const cards = (await openInbox(page)).getByRole("article");

  await getButton(cards.nth(0), "Approve").dblclick();
  await expect(page.getByRole("alert")).toContainText("second click was ignored");
  await grid.waitForState(a, "done");

  // Answered elsewhere while the pointer rests on its button.
  await getButton(cards.nth(1), "Approve").hover();
  await answerRequest(grid, b, b.request, "deny");
  await expect(cards.nth(1)).toContainText("Answered");
  await page.mouse.down();
  await page.mouse.up();
  await expect(page.getByRole("alert")).toContainText("already answered");

  // The list closes up once the pointer leaves, and a click in that instant finds another request.
  await cards.first().evaluate(async ({ parentElement: list }) => {
    list.dispatchEvent(new PointerEvent("pointerleave"));
    await new Promise(requestAnimationFrame);
    list.querySelector(".answer-approve").click();
  });
  await expect(page.getByRole("alert")).toContainText("only just appeared");
  await page.mouse.move(0, 0);

  await pressShortcut(page, "i");
  await pressShortcut(page, "i");
  await expect(getButton(cards.first(), "Approve")).toBeEnabled();
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await grid.waitForState(c, "done");
  await expect(cards).toHaveCount(1);
  await expect(cards).toBeFocused();
  await page.keyboard.press("Enter");

  expect(answers.map(({ request }) => request)).toEqual([a.request.id, c.request.id]);
  expect((await grid.session(d)).state).toBe("waiting");
});

test("a plan is shown without Markdown's marks, and globs and code keep their stars", async ({ grid, page }) => {
  const rest = "src/**/a and lib/**/b, f(**x, **y)";
  const plan = `# Wishlist\nAdd a **heart** to \`**all**\` of ${rest}`;
  await grid.start({ agent: "claude", permission_mode: "plan", script: [{ plan }] });
  await grid.signIn(page);
  const body = (await openInbox(page)).locator(".request-body");
  await expect(body).toHaveText(`Wishlist Add a heart to **all** of ${rest}`);
  await expect(body.locator("strong")).toHaveText(["Wishlist", "heart"]);
});
