import { join } from "node:path";
import { expect, getTile, openForm, submitForm, test, waitUntil } from "../support/index.js";
import { confirmWithIme, expectTerminalFocused, getButton, recordPosts } from "./helpers.js";

const getField = (form, label) => form.getByLabel(label, { exact: true });

test("every field reaches the agent, and the next form keeps the choices", async ({ grid, page }) => {
  grid.git(["branch", "release"]);
  grid.git(["commit", "--allow-empty", "-m", "Advance main"]);
  await grid.signIn(page);
  const sent = recordPosts(page, "/session-batches");
  const [name, prompt] = ["ログイン修正", "Fix the login.\nThen test it."];
  const choices = {
    Model: "claude-opus-4-6",
    "Permission mode": "plan",
    "Extra arguments": "--append-system-prompt 'Answer in haiku.'",
  };
  const form = await submitForm(page, "claude", {
    ...choices,
    Repository: "~/demo",
    Base: "release",
    Name: name,
    Prompt: prompt,
  });
  await expect(form).toBeHidden();

  const [session] = await grid.sessions();
  await expectTerminalFocused(page, session);
  for (const text of [name, session.branch]) await expect(getTile(page, session)).toContainText(text);
  expect(session).toMatchObject({ name, agent: "claude", base: "release", repo: grid.repo, worktree: true });
  expect(grid.git(["rev-parse", "HEAD"], session.cwd)).toBe(grid.git(["rev-parse", "release"]));
  const request = await waitUntil(() => grid.model.requests[0]);
  expect(request).toMatchObject({ prompt, body: { model: choices.Model } });
  expect(JSON.stringify(request.body)).toContain("Answer in haiku.");
  await grid.waitForText(session, "plan mode on");
  expect(sent[0].session.colors.background).toEqual([255, 255, 255]);
  const size = () =>
    getTile(page, session)
      .locator(".terminal-view")
      .evaluate(({ terminal: { cols, rows } }) => ({ cols, rows }));
  await expect.poll(size).toEqual(sent[0].session.size);

  await page.reload();
  await openForm(page);
  await expect(form.getByRole("radio", { name: "Claude Code" })).toBeChecked();
  for (const [label, value] of Object.entries({ ...choices, Base: "", Name: "", Prompt: "" })) {
    await expect(getField(form, label)).toHaveValue(value);
  }
});

test("what was typed survives an error, closing and a reload; the error is at its field", async ({ grid, page }) => {
  await grid.signIn(page);
  const form = await submitForm(page, "codex", { Prompt: "A long thought", Base: "no-such-ref" });
  await expect(getField(form, "Base")).toBeFocused();
  await expect(getField(form, "Base")).toHaveAccessibleDescription(/no-such-ref/);
  await page.keyboard.press("Escape");
  await expect(form).toBeHidden();
  await page.reload();
  await openForm(page);
  await expect(getField(form, "Prompt")).toHaveValue("A long thought");
  await expect(getField(form, "Base")).toHaveValue("no-such-ref");
  await form.getByRole("button", { name: "Start" }).click();
  await expect(form.getByRole("alert")).toBeVisible();
  await getField(form, "Base").fill("main");
  await expect(form.getByRole("alert")).toBeHidden();
});

test("paths complete, and a directory that is no repository runs without a worktree", async ({ grid, page }) => {
  grid.write("notes one/a.txt", "");
  grid.write("notes 二/a.txt", "");
  await grid.signIn(page);
  const form = await openForm(page);
  await form.getByRole("radio", { name: "Shell" }).check();
  const repository = getField(form, "Repository");
  await expect(repository).toHaveValue("~/demo");
  await repository.fill("~/not");
  await expect(form.getByRole("listbox").getByRole("option")).toHaveText([/notes one\/$/, /notes 二\/$/]);
  await repository.fill("~/notes o");
  await expect(form.getByRole("listbox").getByRole("option")).toHaveCount(1);
  await page.keyboard.press("Tab");
  await expect(repository).toHaveValue(/notes one\/$/);
  await expect(form).toContainText("runs in this directory");
  await page.keyboard.press("Enter");
  await expect(form).toBeHidden();
  expect(await grid.sessions()).toMatchObject([{ cwd: join(grid.home, "notes one"), worktree: false }]);
});

test("the Enter that confirms an IME's text does not start the session", async ({ grid, page }) => {
  await grid.signIn(page);
  const form = await openForm(page);
  await form.getByRole("radio", { name: "Shell" }).check();
  await getField(form, "Name").focus();
  await confirmWithIme(page, "調査");
  await page.keyboard.type("2");
  await getButton(form, "Start").click();
  await expect(form).toBeHidden();
  expect(await grid.sessions()).toMatchObject([{ name: "調査2" }]);
});

test.describe("with no agent installed", () => {
  test.use({ gridOptions: { agents: false } });

  test("the empty page leads to the install command", async ({ grid, page }) => {
    await grid.signIn(page);
    await page.getByRole("button", { name: "Codex not installed" }).click();
    await expect(page.getByRole("dialog").locator(".shell-command")).toContainText("@openai/codex");
  });
});

test("a retry after an added agent failed starts only that agent", async ({ grid, page }) => {
  await grid.signIn(page);
  const form = await openForm(page);
  await form.getByRole("radio", { name: "Codex" }).check();
  await getField(form, "Also start Claude Code").check();
  await getField(form, "Arguments for Claude Code").fill("'unclosed");
  await form.getByRole("button", { name: "Start" }).click();
  await expect(form.getByRole("radio", { name: "Claude Code" })).toBeChecked();
  await expect(getField(form, "Extra arguments")).toHaveAccessibleDescription(/unclosed quote/);

  await getField(form, "Extra arguments").fill("");
  await form.getByRole("button", { name: "Start" }).click();
  await expect(form).toBeHidden();
  expect(await grid.sessions()).toMatchObject([{ agent: "codex" }, { agent: "claude" }]);
});

test("the stored mode and arguments of an added agent are visible and editable", async ({ grid, page }) => {
  await grid.signIn(page);
  const requests = recordPosts(page, "/session-batches");
  const form = await openForm(page);
  await form.getByRole("radio", { name: "Claude Code" }).check();
  await getField(form, "Permission mode").selectOption("bypassPermissions");
  await getField(form, "Extra arguments").fill("--allowedTools=Bash");
  await form.getByRole("radio", { name: "Codex" }).check();
  await getField(form, "Also start Claude Code").check();
  const [modeField, argumentsField] = ["Mode", "Arguments"].map((label) => getField(form, `${label} for Claude Code`));
  await expect(modeField).toHaveValue("bypassPermissions");
  await expect(modeField).toBeInViewport();
  await expect(argumentsField).toHaveValue("--allowedTools=Bash");
  await expect(form.getByRole("list", { name: "Permissions at start" })).toHaveText(
    "Claude Code: bypassPermissions --allowedTools=Bash",
  );

  await modeField.selectOption("plan");
  await argumentsField.fill("--verbose");
  await form.getByRole("button", { name: "Start" }).click();
  await expect(form).toBeHidden();
  const selections = requests.flatMap(({ session, other_agents }) => [session, ...other_agents]);
  expect(selections.map(({ agent, permission_mode, args }) => [agent, permission_mode, args])).toEqual([
    ["codex", undefined, undefined],
    ["claude", "plan", "--verbose"],
  ]);
});
