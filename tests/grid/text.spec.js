// Markup and escape sequences in names, branches, titles, diffs and transcripts stay text.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { chooseFromMenu, getButton, openInbox, pressShortcut, reportState } from "../page/helpers.js";
import { expect, getTile, openTerminal, startShell, test } from "../support/index.js";

const TAG = "<i>tag</i>";
/** Each would set a terminal's title, by ESC or by its one-character form. */
const ESCAPE_SEQUENCES = "\x1b]2;taken\x07\u009d2;taken\u009c";
const IMAGE = "<img src=x onerror=alert(1)>";
const HOSTILE = IMAGE + ESCAPE_SEQUENCES;

async function fillWithHostileText(grid) {
  const branch = `${TAG}\u009d2;taken\u009c`;
  grid.git(["branch", branch]);
  const agent = await grid.start({
    agent: "claude",
    name: TAG,
    branch,
    prompt: `needle ${TAG}`,
    script: [{ replyText: `needle ${HOSTILE}` }],
  });
  await grid.waitForState(agent, ({ state, activity }) => state === "done" && activity?.output_tokens);
  writeFileSync(join(agent.cwd, HOSTILE), `${HOSTILE}\n`);
  grid.git(["add", "."], agent.cwd);
  grid.git(["commit", "-m", HOSTILE], agent.cwd);

  const shell = await startShell(grid);
  await grid.type(shell, `printf '\\033]2;%s\\a' '${TAG}'\r`);
  await reportState(grid, shell, "waiting", IMAGE);
  return { agent, shell };
}

test("the CLI prints no control character of theirs, as text or as JSON", async ({ grid }) => {
  const { agent, shell } = await fillWithHostileText(grid);
  const commands = [
    ["ls"],
    ["explain", agent.id],
    ["explain", shell.id],
    ["screen", agent.id],
    ["diff", agent.id, "--stat"],
    ["search", "needle"],
    ["wait", agent.id, "--state=done"],
    ["screen", HOSTILE],
    ["new", "--agent=shell", `--base=${HOSTILE}`],
    ["disk"],
  ];
  let all = "";
  for (const command of commands.flatMap((command) => [command, ["--json", ...command]])) {
    const { stdout, stderr } = await grid.cli(command);
    expect(stdout + stderr, command[0]).toMatch(/^[\P{Cc}\n\t]+$/u);
    all += stdout + stderr;
  }
  for (const escaped of ["\\u{1b}]2;taken", "\\u{9d}2;taken", "\\u009d2;taken", TAG]) expect(all).toContain(escaped);
  expect(JSON.parse((await grid.cli(["ls", "--json"])).stdout)[0].branch).toBe(agent.branch);

  const terminal = await openTerminal(grid);
  terminal.type(`${grid.binary} diff ${agent.id}\r`);
  await terminal.waitForText("+<img src=x onerror=alert(1)>\\u{1b}]2;taken");
  expect(terminal.tmux("display-message", "-p", "#{pane_title}")).not.toContain("taken");
});

test("the page makes no element of theirs in any view", async ({ grid, page }) => {
  const { agent, shell } = await fillWithHostileText(grid);
  await grid.signIn(page);
  const expectText = async (view, text) => {
    await expect(view).toContainText(text);
    await expect(page.locator('img[src="x"], i:text-is("tag")')).toHaveCount(0);
  };

  await expectText(getTile(page, agent).locator("h2"), TAG);
  await expectText(getTile(page, agent), IMAGE);
  await expectText(await openInbox(page), IMAGE);
  await chooseFromMenu(page, shell, "Explain state");
  await expectText(page.getByRole("dialog"), TAG);
  await page.keyboard.press("Escape");
  await pressShortcut(page, "k");
  await page.keyboard.type("needle");
  await expectText(page.getByRole("dialog"), IMAGE);
  await page.keyboard.press("Escape");

  await getButton(getTile(page, agent), "Zoom").click();
  for (const [key, name, text] of [
    ["d", "Changes", IMAGE],
    ["a", "Activity", `needle ${IMAGE}`],
  ]) {
    await pressShortcut(page, key);
    await expectText(page.getByRole("complementary", { name }), text);
  }
});
