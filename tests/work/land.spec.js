import { existsSync } from "node:fs";
import { join } from "node:path";
import { runCliJson } from "../support/cli.js";
import { expect, test } from "../support/index.js";
import { writeHook } from "./fixtures.js";
import { COMMIT, expectCliError, getFingerprint, listChangedFiles, readText, runScript } from "./helpers.js";

test("a merge and a squash run the user's hooks, are signed, and keep uncommitted work", async ({ grid }) => {
  runScript(
    grid,
    grid.repo,
    `ssh-keygen -q -t ed25519 -N '' -f ~/key
     git config gpg.format ssh; git config user.signingKey ~/key; git config commit.gpgSign yes`,
  );
  writeHook(grid, "commit-msg", 'printf "\\nChecked: yes\\n" >> "$1"');
  const [merged, squashed] = [await grid.start({ name: "add-one" }), await grid.start()];
  runScript(grid, merged.cwd, "touch one");
  runScript(grid, squashed.cwd, `touch two; ${COMMIT}; touch three`);
  runScript(grid, grid.repo, `touch later; ${COMMIT}; echo mine >> README.md; touch staged untracked; git add staged`);
  const status = grid.git(["status", "--short"]);

  await runCliJson(grid, ["merge", merged.id]);
  await runCliJson(grid, ["merge", squashed.id, "--squash", "-m", "Add two and three"]);
  const commits = ["main", "main^", "main^^2"].map((name) => grid.git(["cat-file", "commit", name]));
  for (const commit of commits) expect(commit).toMatch(/SSH SIGNATURE[\s\S]*Checked: yes/);
  expect(commits[0]).toMatch(/^tree \w+\nparent \w+\nauthor[\s\S]*Add two and three/);
  expect(commits[2]).toContain("Add one");
  expect(runScript(grid, grid.repo, "ls one two three; git stash list")).toBe("one\nthree\ntwo");
  expect(grid.git(["status", "--short"])).toBe(status);
  for (const { id } of [merged, squashed]) expect((await runCliJson(grid, ["diff", id])).work.merged).toBe(true);
  await expectCliError(grid, ["merge", squashed.id], /has all of this work already/);
});

const BLOCKING_CASES = {
  "an uncommitted edit": ["git config merge.autoStash true; echo mine > README.md", /README\.md/],
  "an untracked file": ["echo mine > new.txt", /new\.txt/],
  "an ignored file": ["echo new.txt > .gitignore; echo mine > new.txt", /new\.txt/],
  "a rebase of the base": [
    `touch a; ${COMMIT}; git rebase -q --exec false HEAD^ || true`,
    /main is being rebased or bisected/,
  ],
  "a conflict": [`echo theirs > README.md; ${COMMIT}`, /conflicts with main in README\.md/],
  "a hook that says no": [`touch a; ${COMMIT}; touch ~/refuse`, /not today/],
  "a hook that guards the branch": ["touch mine ~/guard", /guarded/],
  "a filter that fails midway": [
    `echo 'new.txt filter=x' > .git/info/attributes; git config filter.x.clean cat; git config filter.x.smudge false
     git config filter.x.required true`,
    /filter x failed/,
  ],
};

for (const [title, [script, named]] of Object.entries(BLOCKING_CASES)) {
  test(`a merge that meets ${title} changes nothing in the main checkout`, async ({ grid }) => {
    writeHook(grid, "pre-merge-commit", 'if [ -e "$HOME/refuse" ]; then echo not today; exit 1; fi');
    writeHook(
      grid,
      "reference-transaction",
      'if grep -q heads/main && [ -e "$HOME/guard" ]; then echo guarded; exit 1; fi',
    );
    const session = await grid.start();
    runScript(grid, session.cwd, "echo ours > README.md; echo ours > new.txt; touch harmless");
    runScript(grid, grid.repo, script);
    const state = () => [getFingerprint(grid, grid.repo), grid.git(["rev-parse", "main"])];
    const before = state();
    await expectCliError(grid, ["merge", session.id], named);
    expect(state()).toEqual(before);
  });
}

test("a merge is finished even if the server is killed in it", async ({ grid }) => {
  const gate = grid.model.gate();
  writeHook(
    grid,
    "reference-transaction",
    `grep -q heads/main || exit 0; touch "$HOME/began"; ${gate.command}; echo late`,
  );
  const session = await grid.start();
  runScript(grid, session.cwd, "touch new");
  const merge = grid.cli(["merge", session.id]);
  await expect.poll(() => existsSync(join(grid.home, "began"))).toBe(true);
  await grid.kill();
  await merge;
  gate.open();
  await expect.poll(() => grid.git(["ls-tree", "--name-only", "main"])).toContain("new");
  expect(grid.git(["status", "--short"])).toBe("");
});

test("a conflict is handed over as a begun merge, which cannot be committed with its markers", async ({ grid }) => {
  const session = await grid.start();
  runScript(grid, session.cwd, "echo ours > README.md");
  runScript(grid, grid.repo, `echo theirs > README.md; touch later; ${COMMIT}`);
  const baseCommit = grid.git(["rev-parse", "main"]);
  await expectCliError(grid, ["update", session.id], /README\.md.*--hand-over/);
  expect(readText(session.cwd, "README.md")).toBe("ours\n");

  expect((await runCliJson(grid, ["update", session.id, "--hand-over"])).prompt).toContain("- README.md");
  expect(await listChangedFiles(grid, session)).toEqual(["modified README.md"]);
  await expectCliError(grid, ["merge", session.id], /markers are left in README\.md/);
  runScript(grid, session.cwd, "git add README.md");
  await expectCliError(grid, ["merge", session.id], /markers are left in README\.md/);
  runScript(grid, session.cwd, "echo both > README.md");
  await runCliJson(grid, ["merge", session.id]);
  expect(readText(grid.repo, "README.md")).toBe("both\n");
  expect(grid.git(["log", "-1", "--format=%s", "main^2"])).toBe(`Merge main into ${session.branch}`);
  expect(grid.git(["rev-parse", "main^1"]), "the base stays the first parent").toBe(baseCommit);
});

test("an update overwrites no ignored file", async ({ grid }) => {
  const session = await grid.start();
  runScript(grid, session.cwd, "printf '.env\\nout' > .gitignore; echo mine > .env; mkdir out; touch out/mine");
  runScript(grid, grid.repo, `echo theirs > .env; mkdir out; touch out/theirs; ${COMMIT}`);
  await expectCliError(grid, ["update", session.id], /ignored at \.env;/);
  expect(runScript(grid, session.cwd, "cat .env; rm .env")).toBe("mine");
  await runCliJson(grid, ["update", session.id]);
  expect(runScript(grid, session.cwd, "ls out")).toBe("mine\ntheirs");
});

test("a conflict that leaves no markers is not decided by a merge", async ({ grid }) => {
  const session = await grid.start();
  runScript(grid, session.cwd, "printf 'ours\\0' > logo; rm README.md");
  runScript(grid, grid.repo, `printf 'theirs\\0' > logo; echo more >> README.md; ${COMMIT}`);
  await runCliJson(grid, ["update", session.id, "--hand-over"]);
  await expectCliError(grid, ["merge", session.id], /nobody has resolved .*README\.md.*logo/);
  runScript(grid, session.cwd, "rm README.md");
  await expectCliError(grid, ["merge", session.id], /nobody has resolved the conflict in logo/);
  await runCliJson(grid, ["commit", session.id]);
  await runCliJson(grid, ["merge", session.id]);
  expect(runScript(grid, grid.repo, "ls; head -c 4 logo")).toBe("logo\nours");
});

test("work that a commit would leave out or get wrong is not landed", async ({ grid }) => {
  runScript(grid, grid.repo, `git -c protocol.file.allow=always submodule -q add "$PWD" lib; ${COMMIT}`);
  const session = await grid.start();
  runScript(grid, session.cwd, `touch mine; git init -q app; cd app; touch main.js; ${COMMIT}`);
  await expectCliError(grid, ["merge", session.id], /repository of its own in app/);
  runScript(grid, session.cwd, "rm -rf app/.git; echo more >> lib/README.md");
  await expectCliError(grid, ["merge", session.id], /uncommitted changes in the submodule lib/);
  runScript(grid, session.cwd, `(cd lib; ${COMMIT}); git bisect start`);
  await expectCliError(grid, ["merge", session.id], /a bisection is in progress/);
  runScript(grid, session.cwd, "git bisect reset");
  await runCliJson(grid, ["merge", session.id]);
  expect(grid.git(["show", "--format=", "--name-only"])).toBe("app/main.js\nlib\nmine");
});

test("squashed work stays merged as the base moves on, and can be built on", async ({ grid }) => {
  const [session, named] = [await grid.start(), await grid.start()];
  runScript(grid, session.cwd, `echo one > README.md; ${COMMIT}; echo one > notes`);
  runScript(grid, grid.repo, `touch later; ${COMMIT}`);
  await runCliJson(grid, ["merge", session.id, "--squash"]);
  runScript(grid, grid.repo, `echo two > notes; ${COMMIT}`);
  expect((await runCliJson(grid, ["diff", session.id])).work.merged).toBe(true);
  runScript(grid, session.cwd, "echo two > README.md");
  expect(await runCliJson(grid, ["conflicts"])).toEqual([]);
  await runCliJson(grid, ["merge", session.id, "--squash"]);
  expect(runScript(grid, grid.repo, "cat README.md notes; git rev-list --count main")).toBe("two\ntwo\n5");

  const pushed = runScript(
    grid,
    named.cwd,
    `touch a; ${COMMIT}; git update-ref refs/remotes/x/y HEAD; git rev-parse HEAD`,
  );
  runScript(grid, named.cwd, "touch b");
  await runCliJson(grid, ["merge", named.id, "--squash"]);
  expect(grid.git(["rev-parse", `${named.branch}^`])).toBe(pushed);
});

test("hooks that changed during the session run only once accepted", async ({ grid }) => {
  grid.write("demo/hooks/pre-commit", "#!/bin/sh\n", 0o755);
  runScript(grid, grid.repo, `git config core.hooksPath hooks; ${COMMIT}`);
  const session = await grid.start();
  runScript(grid, session.cwd, "touch one");
  await runCliJson(grid, ["commit", session.id]);
  await expectCliError(grid, ["commit", session.id], /nothing to commit/);

  runScript(grid, session.cwd, "echo 'touch ~/ran' >> hooks/pre-commit");
  await expectCliError(grid, ["merge", session.id], /hooks\/pre-commit.*--accept-hooks/);
  expect(existsSync(join(grid.home, "ran"))).toBe(false);
  await runCliJson(grid, ["commit", session.id, "--accept-hooks"]);
  expect(existsSync(join(grid.home, "ran"))).toBe(true);
  await runCliJson(grid, ["merge", session.id]);

  grid.git(["config", "--unset", "core.hooksPath"]);
  writeHook(grid, "pre-push", "");
  await expectCliError(grid, ["push", session.id], /\.git\/hooks\/pre-push/);
});

test("work that changed since the review is not landed, and an agent lands none", async ({ grid }) => {
  grid.configure('[agents.quiet]\ncommand = ["cat"]\n');
  const session = await grid.start({ agent: "quiet" });
  runScript(grid, session.cwd, "echo seen > a");
  const { revision } = (await runCliJson(grid, ["diff", session.id])).work;
  runScript(grid, session.cwd, "echo unseen > a");
  const landing = grid.api("POST", `/sessions/${session.id}/land`, { step: "merge", revision });
  await expect(landing).rejects.toMatchObject({ code: "work_changed" });
  const inside = await grid.cli(["merge", session.id], { env: { AGENTGRID_SESSION: session.id } });
  expect(inside.stderr).toContain("an agent cannot land");
});

test("a remote base is fetched, and a pull request falls back to a link without the password", async ({ grid }) => {
  runScript(
    grid,
    grid.repo,
    `git clone -q --bare . ~/forge.git; git remote add origin https://me:secret@forge.invalid/team/demo.git
     git config url.$HOME/forge.git.insteadOf https://me:secret@forge.invalid/team/demo.git; git fetch -q`,
  );
  const session = await grid.start({ base: "origin/main", name: "fix" });
  runScript(grid, grid.home, `git clone -q forge.git other; cd other; touch later; ${COMMIT}; git push -q`);
  runScript(grid, session.cwd, "touch mine");
  await runCliJson(grid, ["update", session.id]);
  expect(readText(session.cwd, "later")).toBe("");

  grid.write("../bin/gh", "#!/bin/sh\necho not signed in >&2; exit 4", 0o755);
  const linked = await runCliJson(grid, ["pr", session.id]);
  expect(linked.url).toBe("https://forge.invalid/team/demo/compare/main...agentgrid/fix?expand=1");
  expect(linked.note).toContain("not signed in");
  expect(grid.git(["rev-parse", session.branch], join(grid.home, "forge.git"))).toBe(linked.commit);
});
