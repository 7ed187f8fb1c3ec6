// One life cycle of a session, in each layout of repository-layouts.js.
import { existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { runCliJson } from "../support/cli.js";
import { expect, test } from "../support/index.js";
import {
  COMMIT,
  expectCliError,
  expectRemoveRestoreRoundTrip,
  listChangedFiles,
  readText,
  runScript,
} from "./helpers.js";
import { LAYOUTS } from "./repository-layouts.js";

const NOTES = "first\n-\n-\nmiddle\n-\n-\nlast\n";

function applyDefaults(layout) {
  const { checkout = "project", gitCwd = checkout } = layout;
  return {
    globalSetup: "",
    checkout,
    gitCwd,
    startDirectory: gitCwd,
    subdirectory: "",
    includeFrom: checkout,
    includedFile: ".env",
    branch: "main",
    remote: "origin",
    extraEdit: { script: "echo extra > extra.txt", files: [{ path: "extra.txt" }] },
    ...layout,
  };
}

/** Creates `remote.git`, a teammate's clone of it, and the layout. */
function createRepositories(grid, layout) {
  Object.assign(grid.env, layout.environment?.(grid.home));
  runScript(
    grid,
    grid.home,
    `${layout.globalSetup}
     git init -q --bare -b ${layout.branch} remote.git; git --git-dir remote.git config uploadpack.allowFilter true
     git init -q -b ${layout.branch} teammate; cd teammate; git remote add origin ~/remote.git
     echo readme > README.md; printf '.env\\n.worktreeinclude\\n' > .gitignore; ${COMMIT}
     mkdir app docs; echo app > app/main.txt; echo docs > docs/guide.txt; printf '${NOTES}' > notes.txt; ${COMMIT}
     git push -qu origin HEAD; cd
     ${layout.setup}`,
  );
  if (layout.includeFrom === null) return;
  grid.write(join(layout.includeFrom, ".worktreeinclude"), `${layout.includedFile}\n`);
  grid.write(join(layout.includeFrom, layout.includedFile), "KEY=1\n");
}

/** Keeps the line endings, which differ between layouts. */
function editNotes(directory, oldText, newText) {
  writeFileSync(join(directory, "notes.txt"), readText(directory, "notes.txt").replace(oldText, newText));
}

const listWords = (text) => text.match(/\w+/g);

class LifeCycle {
  constructor(grid, layout) {
    this.grid = grid;
    this.layout = layout;
    this.gitCwd = join(grid.home, layout.gitCwd);
    this.checkout = layout.checkout && join(grid.home, layout.checkout);
  }

  runGit(...args) {
    return this.grid.git(args, this.gitCwd);
  }

  runRemoteGit(...args) {
    return this.grid.git(["--git-dir", "remote.git", ...args], this.grid.home);
  }

  /** Reading a session refreshes nothing, so only a file event can satisfy this. */
  waitForWork(expectedWork) {
    return expect.poll(async () => (await this.grid.session(this.session)).work).toMatchObject(expectedWork);
  }

  commitOnRemote(oldText, newText) {
    const teammate = join(this.grid.home, "teammate");
    runScript(this.grid, teammate, "git pull -q --ff-only");
    editNotes(teammate, oldText, newText);
    runScript(this.grid, teammate, `${COMMIT}; git push -q`);
  }

  pullBase() {
    const { remote, branch } = this.layout;
    if (this.checkout) this.runGit("pull", "--quiet", "--ff-only");
    else this.runGit("fetch", "--quiet", "--update-head-ok", remote, `${branch}:${branch}`);
  }

  commitOnBase(oldText, newText) {
    if (this.checkout) {
      editNotes(this.checkout, oldText, newText);
      this.runGit("commit", "--quiet", "--all", "--message", "Edit the notes");
    } else {
      this.commitOnRemote(oldText, newText);
      this.pullBase();
    }
  }

  checkSession() {
    const { includeFrom, includedFile, checkSession } = this.layout;
    if (includeFrom !== null) expect(readText(this.worktree, includedFile)).toBe("KEY=1\n");
    checkSession?.(this.grid, this.session);
  }

  async start() {
    const { startDirectory, subdirectory, branch, base } = this.layout;
    this.session = await this.grid.start({ repo: `~/${startDirectory}`, base });
    this.worktree = this.grid.git(["rev-parse", "--show-toplevel"], this.session.cwd);
    expect(this.session).toMatchObject({ base: branch, cwd: resolve(this.worktree, subdirectory) });
    this.checkSession();
    expect(await listChangedFiles(this.grid, this.session)).toEqual([]);
  }

  async editAndDiff() {
    editNotes(this.worktree, "first", "session");
    runScript(this.grid, this.worktree, "git add notes.txt; echo new > new.txt");
    await this.waitForWork({ files: 2, added: 2, removed: 1, uncommitted: 2, ahead: 0, behind: 0 });
    expect(await listChangedFiles(this.grid, this.session)).toEqual(["added new.txt", "modified notes.txt"]);
    const { hunks } = await this.grid.api("GET", `/sessions/${this.session.id}/changes/diff?key=notes.txt`);
    expect(hunks[0].lines.slice(0, 2)).toEqual(["-first", "+session"]);
  }

  async forecastConflict() {
    const { id } = this.session;
    const conflicts = [{ sessions: [id], base: this.layout.branch, files: ["notes.txt"] }];
    this.commitOnBase("first", "conflicting");
    await this.waitForWork({ behind: 1, conflicts });
    expect(await runCliJson(this.grid, ["conflicts"])).toEqual(conflicts);
    await expectCliError(this.grid, ["update", id], /conflicts with .* in notes\.txt/);
    this.commitOnBase(/conflicting(.*)middle/s, "first$1base");
    await this.waitForWork({ behind: 2, conflicts: [] });
  }

  async updateFromBase() {
    await runCliJson(this.grid, ["update", this.session.id]);
    expect(listWords(readText(this.worktree, "notes.txt"))).toEqual(["session", "base", "last"]);
    await this.waitForWork({ files: 2, uncommitted: 0, behind: 0 });
  }

  /** Where the base is checked out it has an upstream, which `update` must fetch. */
  async updateFromRemote() {
    if (this.checkout) this.runGit("push", "--quiet");
    this.commitOnRemote("last", "remote");
    if (!this.checkout) this.pullBase();
    await runCliJson(this.grid, ["update", this.session.id]);
    expect(listWords(readText(this.worktree, "notes.txt"))).toEqual(["session", "base", "remote"]);
    expect(await listChangedFiles(this.grid, this.session)).toEqual(["added new.txt", "modified notes.txt"]);
  }

  async merge(expectedPaths) {
    const { branch } = this.layout;
    const oldTip = this.runGit("rev-parse", branch);
    const status = this.checkout && this.runGit("status", "--short");
    await runCliJson(this.grid, ["merge", this.session.id]);
    expect(this.runGit("diff", "--name-only", oldTip, branch).split("\n")).toEqual(expectedPaths);
    expect(this.runGit("rev-list", "--first-parent", branch)).toContain(oldTip);
    expect(listWords(this.runGit("show", `${branch}:notes.txt`))).toEqual(["session", "base", "remote"]);
    if (this.checkout) {
      expect(readText(this.checkout, "new.txt").trim()).toBe("new");
      expect(this.runGit("status", "--short")).toBe(status);
    }
    await this.waitForWork({ files: 0, merged: true });
  }

  async push() {
    const { script, files } = this.layout.extraEdit;
    runScript(this.grid, this.worktree, script);
    expect((await runCliJson(this.grid, ["diff", this.session.id])).files).toMatchObject(files);
    const listRemoteRefs = () => this.runRemoteGit("for-each-ref", "--format=%(objectname) %(refname)").split("\n");
    const oldRefs = listRemoteRefs();
    const { commit } = await runCliJson(this.grid, ["push", this.session.id]);
    expect(commit).toBe(this.grid.git(["rev-parse", "HEAD"], this.worktree));
    expect(listRemoteRefs()).toEqual([`${commit} refs/heads/${this.session.branch}`, ...oldRefs]);
    const pushedPaths = this.runRemoteGit("diff", "--name-only", this.layout.branch, commit).split("\n");
    expect(pushedPaths).toEqual([files[0].path, "new.txt", "notes.txt"]);
  }

  async removeAndRestore() {
    runScript(this.grid, this.worktree, "echo staged >> README.md; git add README.md; echo untracked > untracked.txt");
    await expectRemoveRestoreRoundTrip(this.grid, { ...this.session, repo: this.gitCwd }, this.worktree);
    this.checkSession();
  }

  async purge() {
    for (const command of ["rm", "purge"]) await runCliJson(this.grid, [command, this.session.id]);
    expect(await runCliJson(this.grid, ["removed"])).toEqual([]);
    expect(existsSync(this.worktree)).toBe(false);
    expect(this.runGit("worktree", "list")).not.toContain(this.grid.state);
    expect(this.runGit("for-each-ref", "refs/agentgrid", "refs/heads/agentgrid")).toBe("");
    this.runGit("fsck", "--no-dangling");
  }
}

for (const [title, row] of Object.entries(LAYOUTS)) {
  const layout = applyDefaults(row);
  test.describe(() => {
    test.use({ gridOptions: { serve: false, recentGit: layout.recentGit } });

    test(`a session's life cycle works with ${title}`, async ({ grid }) => {
      createRepositories(grid, layout);
      await grid.serve();
      const cycle = new LifeCycle(grid, layout);
      await cycle.start();
      await cycle.editAndDiff();
      await cycle.forecastConflict();
      await cycle.updateFromBase();
      await cycle.updateFromRemote();
      await cycle.merge(["new.txt", "notes.txt"]);
      await cycle.push();
      await cycle.removeAndRestore();
      await cycle.merge(["README.md", layout.extraEdit.files[0].path, "untracked.txt"]);
      layout.checkMerged?.(grid);
      await cycle.purge();
    });
  });
}

// git cannot fetch into such a repository, so it has no row in the table.
test("a session is merged and removed with extensions.compatObjectFormat", async ({ grid }) => {
  runScript(
    grid,
    grid.home,
    `git init -q project; cd project; git config core.repositoryFormatVersion 1
     git config extensions.compatObjectFormat sha256; touch first; ${COMMIT}`,
  );
  const session = await grid.start({ repo: "~/project" });
  runScript(grid, session.cwd, "echo merged > second");
  await runCliJson(grid, ["merge", session.id]);
  expect(readText(grid.home, "project/second")).toBe("merged\n");
  runScript(grid, session.cwd, "echo saved > third");
  await expectRemoveRestoreRoundTrip(grid, session, session.cwd);
});
