// The layouts that repository-layouts.spec.js covers. Paths are relative to the scratch home.
// A life cycle takes seconds, so settings that do not affect each other share a row.
//
// | Field            | Meaning                                                                     | Default          |
// | `globalSetup`    | Runs before any repository exists                                           |                  |
// | `environment`    | Given the home, returns more variables for the server and for git           |                  |
// | `setup`          | Creates the layout from `remote.git`                                        |                  |
// | `checkout`       | Where the base branch is checked out, or `null`                             | `project`        |
// | `gitCwd`         | Where git finds the repository                                              | `checkout`       |
// | `startDirectory` | The `repo` of the new session                                               | `gitCwd`         |
// | `subdirectory`   | The part of `startDirectory` that is inside the checkout                    |                  |
// | `includeFrom`    | The directory that has `.worktreeinclude` and `includedFile`, or `null`     | `checkout`       |
// | `includedFile`   | An ignored file that the session must receive                               | `.env`           |
// | `branch`         | The base branch                                                             | `main`           |
// | `base`           | The `base` of the new session                                               |                  |
// | `remote`         | The name of the remote                                                      | `origin`         |
// | `recentGit`      | The grid option                                                             |                  |
// | `extraEdit`      | `{ script, files }`: an edit in the session, and the diff that it causes    | One new file     |
// | `checkSession`   | Assertions on `(grid, session)`, after the start and after the restore      |                  |
// | `checkMerged`    | Assertions on `(grid)`, after the last merge                                |                  |
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "../support/index.js";
import { COMMIT, readText, runScript } from "./helpers.js";

/** With a path instead of a URL, git ignores `--depth` and `--filter`. */
const buildClone = (options = "", directory = "project") =>
  `git clone -q ${options} "file://$HOME/remote.git" '${directory}'`;
const CLONE = `${buildClone()}; cd project`;
const PUBLISH = `${COMMIT}; git push -q`;
const ALLOW_LOCAL_SUBMODULES = "git config --global protocol.file.allow always";
const UNUSUAL_PATH = "my\nprojects/プロジェクト é [1]";
const SHA_256 = "git config --global init.defaultObjectFormat sha256";
const REFTABLE = "git config --global init.defaultRefFormat reftable";
const EXPLICIT_BARE = "git config --global safe.bareRepository explicit";

/** The test runs git beside a gitfile, which safe.bareRepository allows. */
const buildBareLayout = (options) => ({
  setup: `${buildClone(options, "project.git")}; mkdir gitfile; echo "gitdir: $HOME/project.git" > gitfile/.git`,
  checkout: null,
  gitCwd: "gitfile",
  startDirectory: "project.git",
});

const DOT_BARE = {
  setup: `${buildClone("--bare", "project/.bare")}; cd project; echo 'gitdir: ./.bare' > .git
    git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'; git fetch -q
    git worktree add -q main; git branch -q --set-upstream-to origin/main main`,
  checkout: "project/main",
  startDirectory: "project",
};

const SUBMODULES = {
  globalSetup: ALLOW_LOCAL_SUBMODULES,
  setup: `git init -q library; (cd library; echo library > file.txt; ${COMMIT})
    (cd teammate; git submodule -q add ../library vendor/library; ${PUBLISH})
    ${buildClone("--recurse-submodules")}`,
  checkSession: (_grid, { cwd }) => expect(readText(cwd, "vendor/library/file.txt")).toBe("library\n"),
};

const expectSparse = (expectedEntries) => (grid, session) =>
  expect(runScript(grid, session.cwd, "ls -d */ 2>/dev/null || true")).toBe(expectedEntries);

export const LAYOUTS = {
  "a clone": { setup: CLONE },
  "git init --shared, a split index and a remote with a relative path": {
    setup: `git init -q --shared=group project; cd project; git remote add -f origin ../remote.git; git switch -q main
      git config core.splitIndex true; git update-index --split-index`,
  },

  // Storage formats and extensions
  "SHA-256 objects and a start from a subdirectory": {
    globalSetup: SHA_256,
    setup: CLONE,
    startDirectory: "project/app",
    subdirectory: "app",
    recentGit: true,
  },
  "reftable and --origin other": {
    globalSetup: REFTABLE,
    setup: buildClone("--origin other"),
    remote: "other",
    recentGit: true,
  },
  "refs outside the git directory": {
    setup: `mkdir references; GIT_REFERENCE_BACKEND=files://$HOME/references ${buildClone()}`,
    recentGit: true,
  },
  "the planned defaults of git 3.0": {
    globalSetup: `${SHA_256}; ${REFTABLE}; ${EXPLICIT_BARE}`,
    setup: CLONE,
    recentGit: true,
  },
  "the planned defaults of git 3.0, bare": {
    ...buildBareLayout("--bare"),
    globalSetup: `${SHA_256}; ${REFTABLE}; ${EXPLICIT_BARE}`,
    recentGit: true,
  },
  "extensions.preciousObjects, noop-v1 and an empty template": {
    setup: `${buildClone("--template=")}; cd project; git config core.repositoryFormatVersion 1
      git config extensions.preciousObjects true; git config extensions.noop-v1 true`,
  },
  "extensions.worktreeConfig, a path with spaces, a newline and other scripts, and a remote with a slash in its name": {
    setup: `${buildClone("--origin team/shared", UNUSUAL_PATH)}; cd '${UNUSUAL_PATH}'
      git config extensions.worktreeConfig true; git config --worktree core.worktree "$PWD"`,
    checkout: UNUSUAL_PATH,
    remote: "team/shared",
  },
  "feature.manyFiles, a commit graph, a multi-pack index and relative worktrees": {
    globalSetup: "git config --global worktree.useRelativePaths true",
    setup: `${buildClone("-c feature.manyFiles=true")}; cd project
      git switch -qc other; git worktree add -q ../linked main
      git pack-refs --all; git repack -qad --write-midx --write-bitmap-index
      git commit-graph write --reachable --split --changed-paths`,
    checkout: "linked",
    recentGit: true,
  },

  // Bare repositories
  "a bare repository with safe.bareRepository=explicit": { ...buildBareLayout("--bare"), globalSetup: EXPLICIT_BARE },
  "a mirror": buildBareLayout("--mirror"),
  "a .bare project root that has .worktreeinclude": { ...DOT_BARE, includeFrom: "project" },
  "a .bare project root whose main worktree has .worktreeinclude": DOT_BARE,
  "a worktree of a bare repository": { ...DOT_BARE, startDirectory: "project/main" },

  // The location of the git directory
  "--separate-git-dir and --reference": { setup: buildClone("--separate-git-dir store --reference teammate") },
  "core.worktree and --shared": {
    setup: `git clone -q --shared remote.git project
      mkdir store; mv project/.git store; git -C store config core.worktree ~/project`,
    gitCwd: "store",
  },
  "a .git that is a symbolic link, on a path through another": {
    setup: `${buildClone("", "volume/project")}; ln -s volume link
      cd volume/project; mv .git ../store; ln -s ../store .git`,
    checkout: "link/project",
  },
  "a submodule as the repository": {
    globalSetup: ALLOW_LOCAL_SUBMODULES,
    setup: `git init -q parent; cd parent; git submodule -q add ~/remote.git project; ${COMMIT}`,
    checkout: "parent/project",
  },
  "a locked linked worktree of a single-branch clone without tags": {
    branch: "release/1.x",
    setup: `${buildClone("--single-branch --no-tags")}; cd project
      git switch -qc other; git worktree add -q --lock ../linked release/1.x`,
    checkout: "linked",
    checkSession: (grid, session) => expect(session.repo).toBe(join(grid.home, "project")),
    checkMerged: (grid) => expect(existsSync(join(grid.home, "project/new.txt"))).toBe(false),
  },
  "a linked worktree of a blobless clone, beside an unborn branch": {
    setup: `${buildClone("--filter=blob:none")}; cd project
      git switch -q --orphan unborn; touch draft; git add draft; git worktree add -q ../linked main`,
    checkout: "linked",
  },

  // Incomplete clones and sparse checkouts
  "a shallow clone whose base is not checked out": {
    setup: `${buildClone("--depth 1")}; git -C project switch -qc other`,
    checkout: null,
    gitCwd: "project",
    base: "main",
  },
  "--no-checkout": { setup: buildClone("--no-checkout"), checkout: null, gitCwd: "project" },
  "--sparse": { setup: buildClone("--sparse --filter=blob:none"), checkSession: expectSparse("") },
  "extensions.partialClone and a sparse index": {
    setup: `${buildClone("--filter=blob:none")}; cd project; git sparse-checkout set --sparse-index app
      git config --unset remote.origin.promisor; git config extensions.partialClone origin`,
    checkSession: expectSparse("app/"),
  },
  "a treeless clone and sparse patterns without cone mode": {
    setup: `${buildClone("--filter=tree:0")}; cd project; git sparse-checkout set --no-cone '/*' '!/app/'`,
    checkSession: expectSparse("docs/"),
  },

  // Settings, filters and submodules
  "GIT_CONFIG_GLOBAL with ignore rules and core.autocrlf": {
    environment: (home) => ({ GIT_CONFIG_GLOBAL: join(home, "custom.gitconfig") }),
    // git does not read ~/.gitconfig here, so its rule for new.txt must have no effect.
    globalSetup: `cp .gitconfig custom.gitconfig; echo '*.local' > custom.ignore; echo new.txt > unused.ignore
      git config --global core.excludesFile ~/custom.ignore; git config --global core.autocrlf true
      git config -f .gitconfig core.excludesFile ~/unused.ignore`,
    setup: CLONE,
    includedFile: "settings.local",
    checkSession: (_grid, { cwd }) => expect(readText(cwd, "app/main.txt")).toBe("app\r\n"),
  },
  "an unlocked git-crypt repository": {
    setup: `${CLONE}; git-crypt init; echo '*.secret filter=git-crypt diff=git-crypt' > .gitattributes
      echo one > edited.secret; echo same > unchanged.secret; ${PUBLISH}`,
    checkSession: (_grid, { cwd }) => expect(readText(cwd, "unchanged.secret")).toBe("same\n"),
    extraEdit: { script: "echo two > edited.secret", files: [{ path: "edited.secret" }] },
    checkMerged: (grid) =>
      expect(runScript(grid, grid.home, "cd project; cat edited.secret; git cat-file blob main:edited.secret")).toMatch(
        /^two\n\0GITCRYPT/,
      ),
  },
  "LFS in a shallow clone": {
    setup: `${buildClone("--depth 1")}; cd project; git lfs install; git lfs track '*.bin'
      echo one > edited.bin; echo same > unchanged.bin; ${PUBLISH}`,
    checkSession: (_grid, { cwd }) => expect(readText(cwd, "unchanged.bin")).toBe("same\n"),
    extraEdit: {
      script: "echo two > edited.bin; touch unchanged.bin",
      files: [{ path: "edited.bin", content: "binary" }],
    },
    checkMerged: (grid) =>
      expect(runScript(grid, grid.home, "cd project; cat edited.bin; git show main:edited.bin")).toMatch(
        /^two\nversion https/,
      ),
  },
  submodules: SUBMODULES,
  "extensions.submodulePathConfig": {
    ...SUBMODULES,
    globalSetup: `${ALLOW_LOCAL_SUBMODULES}; git config --global init.defaultSubmodulePathConfig true`,
    recentGit: true,
  },
};
