import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getButton, pressShortcut } from "../page/helpers.js";
import { runCliJson } from "../support/cli.js";
import { expect, openTerminal, test } from "../support/index.js";
import { COMMIT, runScript } from "./helpers.js";

const NO_LOSS = {
  uncommitted: [],
  filtered: [],
  untracked: [],
  ignored: [],
  repositories: [],
  commits: [],
  uploads: [],
  error: null,
};
const FILE_PROTOCOL = "git -c protocol.file.allow=always";

/** Starts a session, runs `script` in its worktree, and removes it. */
async function createRemovedSession(grid, name, script) {
  const session = await grid.start({ name });
  runScript(grid, session.cwd, script);
  await runCliJson(grid, ["rm", session.id]);
  return session;
}

/** Deletes the fields that version 0.1.0 did not store. */
function downgradeRecord(grid, { id }) {
  const path = join(grid.state, "removed", id, "session.json");
  const record = JSON.parse(readFileSync(path, "utf8"));
  delete record.removal.saved.merged_tip;
  delete record.removal.saved.branch_settings;
  writeFileSync(path, JSON.stringify(record));
}

const getLoss = async (grid, { id }) => (await grid.api("GET", `/removed/${id}`)).lost;

test("a purge names each kind of lost work, and no file or commit that git keeps", async ({ grid }) => {
  runScript(grid, grid.repo, `echo .env > .gitignore; touch staged hidden deleted unchanged; ${COMMIT}`);
  const session = await createRemovedSession(
    grid,
    "work",
    `touch kept; ${COMMIT}; git commit -q --amend -m Amended
     git switch -q --detach; git commit -q --allow-empty -m Experiment; git switch -q -
     echo 1 > staged; git add staged; echo 1 >> README.md; rm deleted
     git update-index --assume-unchanged hidden; echo 1 > hidden
     mkdir notes; touch notes/a .env; git init -q fork; git init -q --bare notes/mirror.git`,
  );
  const expected = {
    ...NO_LOSS,
    uncommitted: ["README.md", "deleted", "hidden", "staged"],
    untracked: ["notes/"],
    ignored: [".env"],
    repositories: ["fork/", "notes/mirror.git/"],
    commits: [expect.stringMatching(/^\w{7} Experiment$/)],
    error: null,
  };
  expect(await getLoss(grid, session)).toEqual(expected);
  downgradeRecord(grid, session);
  expect(await getLoss(grid, session)).toEqual(expected);

  grid.git(["branch", "-D", session.branch]);
  const { code, stdout } = await grid.cli(["purge", "work"]);
  expect(code).toBe(0);
  for (const name of ["README.md", "notes/", ".env", "fork/", "Experiment", "Amended"]) expect(stdout).toContain(name);
});

test("a session that was squashed into its base loses nothing", async ({ grid }) => {
  const session = await grid.start();
  runScript(grid, session.cwd, `echo 1 > a; ${COMMIT}; echo 1 > b; ${COMMIT}`);
  runScript(grid, grid.repo, `git merge -q --squash ${session.branch}; git commit -qm Squash`);
  await runCliJson(grid, ["rm", session.id]);
  expect(grid.git(["branch", "--list"])).toBe("* main");
  runScript(grid, grid.repo, `echo 2 > a; ${COMMIT}`);
  expect(await getLoss(grid, session)).toEqual(NO_LOSS);

  grid.git(["reset", "--hard", "HEAD^"]);
  downgradeRecord(grid, session);
  expect(await runCliJson(grid, ["purge", session.id])).toMatchObject({ id: session.id, lost: NO_LOSS });
});

test("without its repository, all of a session's files count as lost", async ({ grid }) => {
  const session = await grid.start();
  runScript(grid, grid.repo, "rm -rf .git");
  await runCliJson(grid, ["rm", session.id]);
  expect((await runCliJson(grid, ["purge", session.id])).lost).toEqual({ ...NO_LOSS, untracked: ["README.md"] });
});

test("a purge names uploads, and the edits that a filter keeps from git", async ({ grid }) => {
  runScript(
    grid,
    grid.repo,
    `git config filter.strip.clean 'sed /output/d'; echo '*.ipynb filter=strip' > .gitattributes
     echo code > edited.ipynb; echo code > unchanged.ipynb; ${COMMIT}`,
  );
  const session = await grid.start();
  runScript(grid, session.cwd, "echo output >> edited.ipynb; touch -t 202001010000 edited.ipynb; git add edited.ipynb");
  await grid.api("POST", `/sessions/${session.id}/uploads?name=design.png`, Buffer.alloc(9));
  await runCliJson(grid, ["rm", session.id]);
  expect(await getLoss(grid, session)).toEqual({ ...NO_LOSS, filtered: ["edited.ipynb"], uploads: ["design.png"] });
});

test("submodule commits stay with the branch, and the others are named", async ({ grid }) => {
  runScript(grid, grid.home, `git init -q library; cd library; touch a; ${COMMIT}`);
  runScript(grid, grid.repo, `${FILE_PROTOCOL} submodule -q add ../library vendor/library; ${COMMIT}`);
  const session = await createRemovedSession(
    grid,
    "work",
    `cd vendor/library; git commit -q --allow-empty -m First; (cd ../..; ${COMMIT})
     git reset -q --hard HEAD^; git commit -q --allow-empty -m Second; (cd ../..; ${COMMIT})
     git commit -q --allow-empty -m Unrecorded; echo 1 > a; touch b`,
  );
  expect((await runCliJson(grid, ["purge", session.id])).lost).toEqual({
    ...NO_LOSS,
    uncommitted: ["vendor/library/a"],
    untracked: ["vendor/library/b"],
    commits: [expect.stringMatching(/^vendor\/library: \w{7} Unrecorded$/)],
  });
  grid.git(["-C", "vendor/library", "gc", "-q", "--prune=now"]);
  const readSubject = (revision) =>
    runScript(
      grid,
      grid.repo,
      `git checkout -q ${revision}; git submodule -q update; git -C vendor/library log -1 --format=%s`,
    );
  expect([readSubject(`${session.branch}^`), readSubject(session.branch)]).toEqual(["First", "Second"]);
});

test("at a terminal, only a purge that loses something asks first", async ({ grid }) => {
  await createRemovedSession(grid, "clean", "true");
  await createRemovedSession(grid, "dirty", "touch draft.txt");
  const terminal = await openTerminal(grid);
  terminal.type(`${grid.binary} purge clean; ${grid.binary} purge dirty\r`);
  await terminal.waitForText(/clean is permanently deleted.*draft\.txt\nPurge it\? \[y\/N\]/s);
  terminal.type("\r");
  await terminal.waitForText("nothing was purged");
  expect(await runCliJson(grid, ["removed"])).toMatchObject([{ name: "dirty" }]);
  terminal.type(`${grid.binary} purge dirty\r`);
  await terminal.waitForText(/nothing was purged.*\[y\/N\]/s);
  terminal.type("y\r");
  await terminal.waitForText("dirty is permanently deleted");
});

test("Purge and Purge all name what each session would lose", async ({ grid, page }) => {
  await createRemovedSession(grid, "clean", "true");
  await createRemovedSession(grid, "dirty", "touch draft.txt; echo 1 >> README.md");
  await grid.signIn(page);
  await pressShortcut(page, "k");
  await page.keyboard.type("Disk use");
  await page.keyboard.press("Enter");
  const dialog = page.getByRole("dialog");
  await getButton(dialog.getByRole("listitem").filter({ hasText: "dirty" }), "Purge").click();
  await expect(dialog).toContainText(/Purge 1 session\?.*Uncommitted\s*README\.md\s*Untracked\s*draft\.txt/);
  await getButton(dialog, "Cancel").click();

  await getButton(dialog, "Purge all").click();
  await expect(dialog.getByRole("region", { name: "dirty" })).toContainText("draft.txt");
  await expect(dialog).toContainText(/1 session without files or commits to lose\s*clean/);
  expect(await grid.api("GET", "/removed")).toHaveLength(2);
  await getButton(dialog, "Delete permanently").click();
  await expect(dialog).toContainText("Nothing is on disk.");
});

test("the disk dialog purges and removes only what it has shown", async ({ grid, page }) => {
  const removed = await createRemovedSession(grid, "removed", "true");
  const mergedSessions = [await grid.start({ name: "shown" }), await grid.start({ name: "later" })];
  const merge = ({ id, cwd, name }) => {
    runScript(grid, cwd, `touch ${name}`);
    return runCliJson(grid, ["merge", id]);
  };
  await merge(mergedSessions[0]);
  await grid.signIn(page);
  await pressShortcut(page, "k");
  await page.keyboard.type("Disk use");
  await page.keyboard.press("Enter");
  const dialog = page.getByRole("dialog");
  await expect(getButton(dialog, "Remove 1 merged session")).toBeVisible();
  await merge(mergedSessions[1]);
  await getButton(dialog, "Remove 1 merged session").click();
  await expect(getButton(dialog, "Purge")).toHaveCount(2);
  expect(await grid.sessions()).toMatchObject([{ name: "later" }]);

  await getButton(dialog.getByRole("listitem").filter({ hasText: "removed" }), "Purge").click();
  await expect(dialog).toContainText("1 session without files or commits to lose");
  await runCliJson(grid, ["restore", removed.id]);
  runScript(grid, removed.cwd, "touch thesis.txt");
  await runCliJson(grid, ["rm", removed.id]);
  await getButton(dialog, "Delete permanently").click();
  await expect(dialog).toContainText("was restored and removed again");
  expect((await getLoss(grid, removed)).untracked).toEqual(["thesis.txt"]);
});
