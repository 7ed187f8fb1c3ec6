// The actions of model.spec.js. Each changes the real repositories and the model, and asserts on what agentgrid shows.

import { runCliJson } from "../support/cli.js";
import { expect } from "../support/index.js";
import { runScript } from "./helpers.js";
import { INITIAL_FILES, SUBMODULE } from "./model-repositories.js";
import { getContents, includesVersion, listChangedPaths, mergeStates, setContent } from "./model-state.js";

/** A small set, so that edits often conflict. */
const EDITED_PATHS = [...Object.keys(INITIAL_FILES), "d", "e", "f"];

/** An action takes a session, and returns a description, or nothing if it does not apply. */
export class Actions {
  #contentCount = 0;
  #deletedPaths = new Set();
  #latestSubmoduleCommit;
  /** The state of each commit that the remote's `main` has pointed to. */
  #remoteStates = new Map();

  constructor(repositories, random) {
    this.repositories = repositories;
    this.grid = repositories.grid;
    this.random = random;
    this.#latestSubmoduleCommit = repositories.local[SUBMODULE].content;
    this.#recordRemoteState(repositories.remote);
  }

  // Changes that agentgrid does not make

  edit(session) {
    return this.#changeSession(session, this.#editRandomPath(session.files));
  }

  bumpSubmoduleInSession(session) {
    return this.#changeSession(session, this.#bumpSubmodule(session.files));
  }

  commitInSession(session) {
    if (listChangedPaths(session.committed, session.files).length === 0) return;
    this.repositories.commitFiles(session.cwd, session.committed, session.files);
    session.committed = session.files;
    return "done";
  }

  moveLocalBase() {
    const { local } = this.repositories;
    return this.#commitOnLocalBase(this.#editRandomPath(local));
  }

  moveRemoteBase() {
    const { remote } = this.repositories;
    return this.#commitOnRemoteBase(this.#editRandomPath(remote));
  }

  bumpSubmoduleOnBase() {
    const { local, remote } = this.repositories;
    return this.random.pick([true, false])
      ? this.#commitOnLocalBase(this.#bumpSubmodule(local))
      : this.#commitOnRemoteBase(this.#bumpSubmodule(remote));
  }

  /** The user pulls and pushes `main`. The model decides the content of a merge. */
  synchronizeBase() {
    if (this.#getLocalTip() === this.#getRemoteTip()) return;
    const { repositories } = this;
    const { checkout, local, remote } = repositories;
    const { merged, conflicts } = mergeStates(local, remote);
    const resolved = this.#resolveConflicts(merged, conflicts, remote);
    repositories.runGit(checkout, "fetch", "--quiet");
    if (this.#isLocalBasePublished() || repositories.containsCommit("main", this.#getRemoteTip())) {
      repositories.runGit(checkout, "merge", "--quiet", "--ff-only", "origin/main");
    } else {
      repositories.runGit(checkout, "merge", "--quiet", "--no-commit", "--strategy=ours", "origin/main");
      repositories.writeFiles(checkout, local, resolved);
      repositories.commitFiles(checkout, local, resolved);
    }
    repositories.runGit(checkout, "push", "--quiet");
    repositories.local = resolved;
    this.#recordRemoteState(resolved);
    return "done";
  }

  commitOnPushedBranch(session) {
    if (!session.pushed) return;
    const oldState = session.pushed;
    session.pushed = this.#editRandomPath(oldState);
    session.isRemoteAhead = true;
    return this.#commitOnRemote(session.branch, oldState, session.pushed);
  }

  // Steps of agentgrid

  async commit(session) {
    const changedPaths = listChangedPaths(session.committed, session.files);
    if (changedPaths.length === 0) return this.#expectRejectedStep(session, { step: "commit" }, "cannot_land");
    const { plan } = await this.#land(session, { step: "commit" });
    expect(plan).toMatchObject({ branch: session.branch, files: changedPaths });
    return "done";
  }

  async forecast(session) {
    const conflicts = await runCliJson(this.grid, ["conflicts"]);
    const baseConflicts = conflicts.filter(({ sessions, base }) => base && sessions.includes(session.id));
    const paths = [...new Set(baseConflicts.flatMap(({ files }) => files))].sort();
    expect(paths, "the forecast").toEqual(this.#listBaseConflicts(session));
    return paths.join(" ") || "no conflict";
  }

  update(session) {
    return this.#updateFromBase(session, "update");
  }

  handOver(session) {
    return this.#updateFromBase(session, "hand_over");
  }

  async updateFromPushedBranch(session) {
    if (!session.isRemoteAhead) return;
    const into = `origin/${session.branch}`;
    const description = await this.#mergeIntoSession(session, { step: "hand_over", into }, into, session.pushed);
    session.isRemoteAhead = false;
    return description;
  }

  merge(session) {
    return this.#mergeIntoBase(session, "merge");
  }

  squash(session) {
    return this.#mergeIntoBase(session, "squash");
  }

  async push(session) {
    if (this.#shouldSkipNoOp(this.repositories.local, mergeStates(session.files, this.repositories.local).merged))
      return;
    if (session.isRemoteAhead) return this.#expectRejectedStep(session, { step: "push" }, "remote_ahead");
    await this.#pushBranch(session);
    return "done";
  }

  async pushAndSquashOnForge(session) {
    const { local, remote } = this.repositories;
    if (session.isRemoteAhead) return;
    const { merged, conflicts } = mergeStates(remote, session.files);
    const changedPaths = listChangedPaths(remote, merged);
    if (conflicts.length > 0 || changedPaths.length === 0) return;
    // The unpushed work of `main` would land twice.
    const isOnLocalBase = (path) =>
      !includesVersion(remote[path], local[path]) &&
      (includesVersion(local[path], merged[path]) || includesVersion(merged[path], local[path]));
    if (changedPaths.some(isOnLocalBase)) return;
    await this.#pushBranch(session);
    const description = this.#commitOnRemoteBase(merged);
    session.forgeSquashCommit = this.#getRemoteTip();
    return description;
  }

  /** An edit between the plan and its execution. */
  async landStalePlan(session) {
    this.edit(session);
    const { digest } = await this.#requestPlan(session, { step: "commit" });
    this.edit(session);
    return this.#expectRejectedStep(session, { step: "commit", plan: digest }, "work_changed");
  }

  async remove(session) {
    await runCliJson(this.grid, ["rm", session.id]);
    runScript(this.grid, this.repositories.checkout, "git worktree prune; git gc -q --prune=now");
    session.isRemoved = true;
    return "done";
  }

  async restore(session) {
    await runCliJson(this.grid, ["restore", session.id]);
    session.isRemoved = false;
    return "done";
  }

  /** Without this, most steps of a sequence would have nothing to do. */
  #shouldSkipNoOp(oldState, newState) {
    return listChangedPaths(oldState, newState).length === 0 && this.random.int(0, 5) > 0;
  }

  #createContent() {
    return `version ${++this.#contentCount}\n`;
  }

  /** Only an initial file is deleted, and only once, so that its absence is one version too. */
  #editRandomPath(state) {
    const path = this.random.pick(EDITED_PATHS);
    const isDeletion = path in INITIAL_FILES && !this.#deletedPaths.has(path) && this.random.int(0, 5) === 0;
    if (isDeletion) this.#deletedPaths.add(path);
    return setContent(state, path, isDeletion ? null : this.#createContent());
  }

  /** Only the latest pointer is bumped, since git merges concurrent bumps by the submodule's own history. */
  #bumpSubmodule(state) {
    if (state[SUBMODULE].content !== this.#latestSubmoduleCommit) return state;
    this.#latestSubmoduleCommit = this.repositories.createSubmoduleCommit(++this.#contentCount);
    return setContent(state, SUBMODULE, this.#latestSubmoduleCommit);
  }

  #resolveConflicts(merged, conflicts, theirs) {
    return conflicts.reduce((state, path) => setContent(state, path, this.#createContent(), [theirs]), merged);
  }

  #changeSession(session, newState) {
    const changedPaths = listChangedPaths(session.files, newState);
    this.repositories.writeFiles(session.cwd, session.files, newState);
    session.files = newState;
    return changedPaths.join(" ");
  }

  #commitOnLocalBase(newState) {
    const { checkout, local } = this.repositories;
    if (newState === local) return;
    this.repositories.writeFiles(checkout, local, newState);
    this.repositories.commitFiles(checkout, local, newState);
    this.repositories.local = newState;
    return `${listChangedPaths(local, newState).join(" ")} on main`;
  }

  #commitOnRemoteBase(newState) {
    const { remote } = this.repositories;
    if (newState === remote) return;
    const description = this.#commitOnRemote("main", remote, newState);
    this.#recordRemoteState(newState);
    return description;
  }

  #recordRemoteState(state) {
    this.repositories.remote = state;
    this.#remoteStates.set(this.#getRemoteTip(), state);
  }

  #commitOnRemote(branch, oldState, newState) {
    const { teammate } = this.repositories;
    runScript(this.grid, teammate, `git fetch -q; git checkout -q --detach origin/${branch}`);
    this.repositories.writeFiles(teammate, oldState, newState);
    this.repositories.commitFiles(teammate, oldState, newState);
    this.repositories.runGit(teammate, "push", "--quiet", "origin", `HEAD:${branch}`);
    return `${listChangedPaths(oldState, newState).join(" ")} on origin/${branch}`;
  }

  #getRemoteTip() {
    return this.repositories.runGit(this.repositories.remoteDirectory, "rev-parse", "main");
  }

  #getLocalTip() {
    return this.repositories.runGit(this.repositories.checkout, "rev-parse", "main");
  }

  #isLocalBasePublished() {
    return this.repositories.listCommits(this.repositories.remoteDirectory, "main").includes(this.#getLocalTip());
  }

  /** Returns the state of `main`, of `origin/main` as last fetched, or of both: those that the session must fit. */
  #listBaseBranches(session) {
    const { repositories } = this;
    const fetchedTip = repositories.runGit(repositories.checkout, "rev-parse", "origin/main");
    const local = { main: repositories.local };
    const upstream = { "origin/main": this.#remoteStates.get(fetchedTip) };
    if (repositories.containsCommit("main", fetchedTip)) return local;
    if (repositories.containsCommit(fetchedTip, this.#getLocalTip())) return upstream;
    return session.base === "main" ? local : { ...local, ...upstream };
  }

  #listBaseConflicts(session) {
    const states = Object.values(this.#listBaseBranches(session));
    return [...new Set(states.flatMap((state) => mergeStates(state, session.files).conflicts))].sort();
  }

  async #updateFromBase(session, step) {
    const { checkout, local, remote } = this.repositories;
    if ([local, remote].every((base) => this.#shouldSkipNoOp(session.files, mergeStates(base, session.files).merged)))
      return;
    // The plan of a hand-over names the source even if it conflicts.
    const { base } = await this.#requestPlan(session, { step: "hand_over" });
    expect(this.repositories.runGit(checkout, "rev-parse", "origin/main"), "the fetched tip").toBe(
      this.#getRemoteTip(),
    );
    const baseNames = Object.keys(this.#listBaseBranches(session));
    expect(session.base === "main" ? baseNames : [session.base, ...baseNames]).toContain(base);
    return this.#mergeIntoSession(session, { step }, base, base === "main" ? local : remote);
  }

  #requestPlan(session, request) {
    return this.grid.api("POST", `/sessions/${session.id}/land/plan`, request);
  }

  #requestLanding(session, request) {
    return this.grid.api("POST", `/sessions/${session.id}/land`, request);
  }

  async #expectRejectedStep(session, request, code) {
    const oldState = this.repositories.captureGitState(session);
    await expect(this.#requestLanding(session, request)).rejects.toMatchObject({ code });
    expect(this.repositories.captureGitState(session), "the state after a rejected step").toBe(oldState);
    return `refused with ${code}`;
  }

  /** Shows a plan and executes it. `revision` in `directory` must gain no existing commit that the plan omits. */
  async #land(session, request, directory = session.cwd, revision = "HEAD") {
    const { repositories } = this;
    const oldState = repositories.captureGitState(session);
    const plan = await this.#requestPlan(session, request);
    expect(repositories.captureGitState(session), "the state after a plan").toBe(oldState);
    const existingCommits = new Set(repositories.listCommits(session.cwd, "--all"));
    // The plan of a hand-over has shown the commits of a merge that is in progress.
    const mergeHead = revision === "HEAD" ? ["--ignore-missing", "MERGE_HEAD"] : [];
    const oldCommits = new Set(repositories.listCommits(directory, revision, ...mergeHead));

    const confirmation = { plan: plan.digest, accept_commits: plan.needs_commit_confirmation };
    const landed = await this.#requestLanding(session, { ...request, ...confirmation });
    expect(landed).toMatchObject({ plan: { digest: plan.digest }, warnings: [] });
    expect(repositories.readTree(session.cwd, plan.tree), "the plan's tree").toEqual(getContents(session.files));
    const gainedCommits = new Set(repositories.listCommits(directory, revision)).difference(oldCommits);
    const shownCommits = [...plan.commits.latest, ...plan.base_commits.latest];
    const isHidden = (commit) => existingCommits.has(commit) && !shownCommits.some(({ id }) => commit.startsWith(id));
    expect([...gainedCommits].filter(isHidden), "the commits that the plan omitted").toEqual([]);
    session.committed = session.files;
    return { ...landed, plan };
  }

  async #pushBranch(session) {
    const { plan, commit } = await this.#land(session, { step: "push" }, this.repositories.remoteDirectory, "--all");
    expect(plan).toMatchObject({ remote: "origin", branch: session.branch });
    expect(this.repositories.runGit(this.repositories.remoteDirectory, "rev-parse", session.branch)).toBe(commit);
    session.pushed = session.files;
  }

  async #mergeIntoSession(session, request, sourceName, sourceState) {
    const { merged, conflicts } = mergeStates(session.files, sourceState);
    if (conflicts.length > 0 && request.step === "update") {
      return this.#expectRejectedStep(session, request, "merge_conflict");
    }
    const { plan, prompt } = await this.#land(session, request);
    expect(plan).toMatchObject({ branch: session.branch, base: sourceName });
    expect(prompt?.match(/(?<=^- ).*/gm) ?? [], "the conflicting files").toEqual(conflicts);
    session.files = merged;
    if (conflicts.length === 0) {
      session.committed = merged;
      return `from ${sourceName}`;
    }
    // The files with markers may conflict with the base as well.
    await this.#expectRejectedStep(session, { step: "merge" }, expect.stringMatching(/^(cannot_land|merge_conflict)$/));
    // The merge stays in progress until a later action commits it.
    this.#changeSession(session, this.#resolveConflicts(merged, conflicts, sourceState));
    return `from ${sourceName}, resolving ${conflicts.join(" ")}`;
  }

  async #mergeIntoBase(session, step) {
    const { repositories } = this;
    const { checkout, local, remote } = repositories;
    const { forgeSquashCommit, files, branch } = session;
    // Without the forge's squash, its work would land twice.
    if (forgeSquashCommit && ![branch, "main"].some((name) => repositories.containsCommit(name, forgeSquashCommit))) {
      return;
    }
    if (this.#listBaseConflicts(session).length > 0)
      return this.#expectRejectedStep(session, { step }, "merge_conflict");
    const { merged, conflicts } = mergeStates(local, files);
    // The session fits the upstream, but does not contain the commits that lead there from `main`.
    if (conflicts.length > 0) return;
    const changedPaths = listChangedPaths(local, merged);
    if (this.#shouldSkipNoOp(local, merged)) return;
    if (changedPaths.length === 0) return this.#expectRejectedStep(session, { step }, "cannot_land");
    // A session that holds nothing but the upstream's work has nothing to land.
    if (changedPaths.every((path) => includesVersion(remote[path], files[path]))) return;

    const oldTip = this.#getLocalTip();
    const { plan, commit } = await this.#land(session, { step }, checkout, "main");
    expect(plan).toMatchObject({ branch: "main", remote: null, files: changedPaths });
    expect(this.#getLocalTip()).toBe(commit);
    expect(repositories.listCommits(checkout, "--first-parent", "main")).toContain(oldTip);
    repositories.local = merged;
    // A squash may move the session's branch to the new commit.
    if (repositories.runGit(session.cwd, "rev-parse", "HEAD") === commit) {
      Object.assign(session, { files: merged, committed: merged });
    }
    return changedPaths.join(" ");
  }
}
