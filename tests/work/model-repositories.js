// The real repositories of model.spec.js, each with the state that the model expects of it.
import { createHash } from "node:crypto";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "../support/index.js";
import { COMMIT, readText, runScript } from "./helpers.js";
import { getContents, listChangedPaths, setContent } from "./model-state.js";

/** The content of this path is the commit that the submodule points to. */
export const SUBMODULE = "library";
export const INITIAL_FILES = { ".gitignore": ".env\n", a: "a\n", b: "b\n", c: "c\n" };
const COPIED_FILES = { ".env": "KEY=1\n" };
const UNTRACKED_FILES = { ".worktreeinclude": ".env\n", deploy_key: "private\n" };
const LOCAL_FILES = { ...COPIED_FILES, ...UNTRACKED_FILES };

const hashBlob = (content) => createHash("sha1").update(`blob ${content.length}\0${content}`).digest("hex");

export class Repositories {
  /** `{ id, name, cwd, branch, files, committed, pushed, localFiles }`, where the middle three are states. */
  sessions = [];
  /** The state of `main` in the user's checkout. */
  local;
  /** The state of `main` on the remote. */
  remote;
  #contentsByBlob = new Map();

  constructor(grid) {
    this.grid = grid;
    this.checkout = join(grid.home, "project");
    this.remoteDirectory = join(grid.home, "remote.git");
    this.teammate = join(grid.home, "teammate");
    runScript(
      grid,
      grid.home,
      `git config --global protocol.file.allow always; git clone -q demo ${SUBMODULE}; git init -q --bare remote.git
       git clone -q remote.git project; cd project; git submodule -q add ~/${SUBMODULE}`,
    );
    const contents = {
      ...INITIAL_FILES,
      ".gitmodules": readText(this.checkout, ".gitmodules"),
      [SUBMODULE]: grid.git(["rev-parse", "HEAD"]),
    };
    this.local = Object.entries(contents).reduce((state, entry) => setContent(state, ...entry), {});
    this.remote = this.local;
    this.writeFiles(this.checkout, {}, this.local);
    runScript(
      grid,
      this.checkout,
      `${COMMIT}; git push -qu origin main; git clone -q --recursive ~/remote.git ~/teammate`,
    );
    for (const [path, content] of Object.entries(LOCAL_FILES)) writeFileSync(join(this.checkout, path), content);
  }

  async startSession(fields) {
    const { id, name, cwd, branch, base } = await this.grid.start({ repo: this.checkout, ...fields });
    const localFiles = fields.snapshot ? LOCAL_FILES : COPIED_FILES;
    this.sessions.push({ id, name, cwd, branch, base, files: this.local, committed: this.local, localFiles });
  }

  runGit(directory, ...args) {
    return this.grid.git(args, directory);
  }

  listCommits(directory, ...revisions) {
    return this.runGit(directory, "rev-list", ...revisions)
      .split("\n")
      .filter(Boolean);
  }

  /** Whether `revision` in the user's repository contains `commit`, which that repository may lack. */
  containsCommit(revision, commit) {
    return this.listCommits(this.checkout, revision).includes(commit);
  }

  /** Returns a new commit of the submodule's own remote. */
  createSubmoduleCommit(message) {
    return runScript(
      this.grid,
      join(this.grid.home, SUBMODULE),
      `echo ${message} > version; ${COMMIT}; git rev-parse HEAD`,
    );
  }

  /** Changes the files in `directory` from `oldState` to `newState`. */
  writeFiles(directory, oldState, newState) {
    for (const path of listChangedPaths(oldState, newState)) {
      const { content } = newState[path];
      if (path === SUBMODULE) {
        runScript(this.grid, join(directory, path), `git fetch -q origin; git checkout -q --detach ${content}`);
      } else if (content === null) {
        rmSync(join(directory, path));
      } else {
        writeFileSync(join(directory, path), content);
        this.#contentsByBlob.set(hashBlob(content), content);
      }
    }
  }

  /** Commits the paths that differ between the states, and no others. */
  commitFiles(directory, oldState, newState) {
    this.runGit(directory, "update-index", "--add", "--remove", "--", ...listChangedPaths(oldState, newState));
    this.runGit(directory, "commit", "--quiet", "--message", "Commit outside agentgrid");
  }

  readTree(directory, revision) {
    const lines = this.runGit(directory, "ls-tree", "-r", "--format=%(path) %(objectname)", revision).split("\n");
    const entries = lines.map((line) => line.split(" "));
    return Object.fromEntries(entries.map(([path, id]) => [path, this.#contentsByBlob.get(id) ?? id]));
  }

  readFiles(directory) {
    const readContent = (path) =>
      path === SUBMODULE ? this.runGit(join(directory, path), "rev-parse", "HEAD") : readText(directory, path);
    const paths = readdirSync(directory).filter((path) => path !== ".git");
    return Object.fromEntries(paths.map((path) => [path, readContent(path)]));
  }

  /** The state that neither a plan nor a rejected step may change, apart from the files, which `verify` compares. */
  captureGitState(session) {
    return runScript(
      this.grid,
      session.cwd,
      `git symbolic-ref HEAD; git rev-parse -q --verify MERGE_HEAD || true; git ls-files --stage
       git for-each-ref refs/heads refs/stash; git -C ~/project ls-files --stage; git -C ~/remote.git for-each-ref`,
    );
  }

  /** Compares every branch and every checkout with the model. */
  verify() {
    const expectTree = (directory, revision, state) =>
      expect(this.readTree(directory, revision), `${revision} in ${directory}`).toEqual(getContents(state));
    expectTree(this.checkout, "main", this.local);
    expectTree(this.remoteDirectory, "main", this.remote);
    // git leaves the submodule's checkout to the user.
    expect(this.readFiles(this.checkout), "the user's files").toEqual({
      ...getContents(this.local),
      ...LOCAL_FILES,
      [SUBMODULE]: expect.any(String),
    });

    const pushedSessions = this.sessions.filter(({ pushed }) => pushed);
    const remoteRefs = this.runGit(this.remoteDirectory, "for-each-ref", "--format=%(refname:short)").split("\n");
    expect(remoteRefs).toEqual([...pushedSessions.map(({ branch }) => branch), "main"].sort());
    for (const { branch, pushed } of pushedSessions) expectTree(this.remoteDirectory, branch, pushed);

    for (const { name, cwd, committed, files, localFiles } of this.sessions.filter(({ isRemoved }) => !isRemoved)) {
      expectTree(cwd, "HEAD", committed);
      expect(this.readFiles(cwd), `the files of ${name}`).toEqual({ ...getContents(files), ...localFiles });
    }

    for (const directory of [this.checkout, this.remoteDirectory]) {
      const commits = this.listCommits(
        directory,
        "--all",
        "--reflog",
        "--full-history",
        "--",
        ...Object.keys(LOCAL_FILES),
      );
      expect(commits, `the commits with a local file in ${directory}`).toEqual([]);
    }
  }
}
