// Extra arguments that apply only to the first launch are not repeated on resume.
import { readFileSync } from "node:fs";
import { AGENTS, forEachAgent, sendPrompt } from "../support/agents.js";
import { expect, test } from "../support/index.js";
import { getNextTurnContext, isDone, waitForTranscript } from "./helpers.js";

async function stopAndResume(grid, { id }, whileStopped) {
  await grid.cli(["stop", id]);
  await whileStopped?.();
  expect(await grid.cli(["resume", id])).toMatchObject({ code: 0 });
}

forEachAgent(AGENTS, (agent) => {
  test("a prompt after other options is sent once, and the options stay", async ({ grid }) => {
    const options = {
      claude: ["--append-system-prompt", "Be very brief", "--allowedTools", "Read", "Grep", "--verbose"],
      codex: ["-c", 'developer_instructions="Be very brief"', "--no-alt-screen"],
    };
    const session = await grid.start({
      agent,
      args: [...options[agent], grid.model.script([{ replyText: "Apricot." }], "MARK-first")],
    });
    await grid.waitForState(session, isDone("Apricot."));
    await waitForTranscript(grid, session, "Apricot");
    await stopAndResume(grid, session);
    const context = await getNextTurnContext(grid, session);
    expect(context.match(/MARK-first/g)).toHaveLength(1);
    expect(context).toContain("Be very brief");
  });

  test("a prompt after a switch of a newer agent is sent once, and its options stay", async ({ grid }) => {
    const launches = grid.write("launches", "");
    const newer = `#!/bin/sh
      for word; do
        shift
        case $word in --novel | --fruit | plum) printf '%s ' "$word" >> ${launches} ;; *) set -- "$@" "$word" ;; esac
      done
      exec ${agent} "$@"`;
    grid.configure(`[agents.${agent}]\ncommand = ["${grid.write("newer", newer, 0o755)}"]\n`);
    const prompt = grid.model.script([{ replyText: "Apricot." }], "Say MARK-first");
    const session = await grid.start({ agent, args: ["--fruit", "plum", "--novel", prompt] });
    await grid.waitForState(session, (snapshot) => isDone("Apricot.")(snapshot) && snapshot.last_prompt);
    await sendPrompt(grid, session, "plum");
    await grid.waitForState(session, (snapshot) => isDone("OK.")(snapshot) && snapshot.last_prompt === "plum");
    await waitForTranscript(grid, session, "Apricot");
    await stopAndResume(grid, session);
    expect((await getNextTurnContext(grid, session)).match(/MARK-first/g)).toHaveLength(1);
    expect(readFileSync(launches, "utf8")).toBe("--fruit plum --novel ".repeat(2));
  });
});

test("Codex's `resume --last` keeps its conversation, although it had no prompt and another is later", async ({
  grid,
}) => {
  const start = (fields) => grid.start({ agent: "codex", worktree: false, ...fields });
  const runTurn = async (replyText) => {
    const session = await start({ script: [{ replyText }] });
    await grid.waitForState(session, isDone(replyText));
    await grid.cli(["stop", session.id]);
  };
  const empty = await start({ args: ["resume", "--last"] });
  await runTurn("Apricot.");
  const session = await start({ args: ["resume", "--last"] });
  await grid.waitForText(session, "Apricot.");
  await stopAndResume(grid, session, () => runTurn("Banana."));
  await stopAndResume(grid, empty);
  expect((await getNextTurnContext(grid, session)).match(/Apricot|Banana/g)).toEqual(["Apricot"]);
  expect(await getNextTurnContext(grid, empty)).not.toMatch(/Apricot|Banana/);
});
