// Usage: node tests/agents/record.js [AGENT-VERSION...]
// Records the screens, transcript and options of each agent that package.json pins, for server/agent/tests.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { EDIT_PERMISSION_MODES, getTranscriptDirectory, listTranscripts } from "../activity/helpers.js";
import manifest from "../package.json" with { type: "json" };
import { sendPrompt, startPlanning, typeAtDialog, waitForHooks, waitForRequest } from "../support/agents.js";
import { TestServer } from "../support/grid.js";
import { writeFileWithParents } from "../support/test-environment.js";

const versions = manifest.devDependencies;
const RELEASES = {
  [`claude-${versions["@anthropic-ai/claude-code"]}`]: { agent: "claude" },
  [`codex-${versions["@openai/codex"]}`]: { agent: "codex" },
  [`codex-${versions["codex-old"].split("@").at(-1)}`]: { agent: "codex", oldCodex: true },
};

const HELP_ARGUMENTS = { claude: ["--help"], codex: ["resume", "--help"] };
const SMALL_SIZE = { cols: 80, rows: 24 };
const PHONE_SIZE = { cols: 42, rows: 16 };
const WRAPPED_COMMAND = "touch a-long-name-of-a-file.txt another-long-name-of-a-file.txt";
const TALL_COMMAND = `touch ${Array.from({ length: 60 }, (_, index) => `file-${index}`).join(" \\\n  ")}`;
const QUESTION = { question: "Which?", options: ["This", "That"] };
/** A longer string in a transcript is one of the agent's own instructions, which no parser reads. */
const MAX_STRING_LENGTH = 400;

async function waitForDialog(grid, starting, text, subject) {
  const session = await starting;
  await grid.waitForText(session, text);
  await waitForRequest(grid, session, subject);
  return session;
}

/** Each function returns a session that shows the screen. */
const SCREENS = {
  "command-on-phone": (grid, agent) =>
    waitForDialog(grid, grid.start({ agent, size: PHONE_SIZE, script: [{ command: WRAPPED_COMMAND }] }), "1. Yes"),

  "command-taller-than-screen": (grid, agent) =>
    waitForDialog(grid, grid.start({ agent, size: SMALL_SIZE, script: [{ command: TALL_COMMAND }] }), "1. Yes"),

  async "command-before-another-request"(grid, agent) {
    const after = grid.model.gate();
    const otherStep =
      agent === "claude"
        ? { tool: "Read", input: { file_path: grid.write("notes.txt", "text") } }
        : { edit: join(grid.home, "notes.txt") };
    const script = [{ subagent: [{ command: WRAPPED_COMMAND }] }, { subagent: [{ ...otherStep, after }] }];
    const session = await waitForDialog(grid, grid.start({ agent, size: PHONE_SIZE, script }), "1. Yes");
    after.open();
    await waitForHooks(grid, session, "PermissionRequest", 2);
    return session;
  },

  edit: (grid, agent) =>
    waitForDialog(grid, grid.start({ agent, script: [{ edit: join(grid.home, "notes.txt") }] }), "1. Yes"),

  plan: (grid, agent) =>
    waitForDialog(grid, startPlanning(grid, agent, [{ plan: "# Use Postgres" }]), "1. Yes", "Postgres"),

  question: (grid, agent) => waitForDialog(grid, startPlanning(grid, agent, [QUESTION]), "2. That"),

  async "question-in-text-field"(grid, agent) {
    const session = await SCREENS.question(grid, agent);
    await typeAtDialog(grid, session, agent === "claude" ? "\x1b[A" : "\t");
    await grid.waitForText(session, /❯ 3\. Type|Add notes/);
    return session;
  },

  async "dialog-text-in-reply"(grid, agent) {
    const replyText =
      "```\nWould you like to run the following command?\nDo you want to proceed?\n❯ 1. Yes\n› 1. Yes, proceed (y)\n```";
    const session = await grid.start({ agent, script: [{ replyText }] });
    await grid.waitForText(session, "Yes, proceed");
    return grid.waitForState(session, "done");
  },
};

async function recordScreen(grid, session) {
  const [{ payload }] = await once((await grid.stream()).watch(session), "frame");
  const events = grid.events(session).trim().split("\n").map(JSON.parse);
  return {
    size: { cols: payload.readUInt16BE(0), rows: payload.readUInt16BE(2) },
    snapshot: String(payload.subarray(5)).split(/(?<=\n)/),
    events: events.filter(({ type }) => type === "hook" || type === "transcript"),
  };
}

/** Plays one turn for each case of `flags_each_recorded_turn` in server/agent/tests/transcripts.rs. */
async function recordTranscript(grid, agent) {
  grid.write("demo/check.sh", "#!/bin/sh\n[ -e fixed ] || ! echo 1 failed, 2 passed\n", 0o755);
  const [check, pipedCheck, failure] = ["./check.sh", "./check.sh | tail -1", "ls missing"].map((approvedCommand) => ({
    approvedCommand,
  }));
  const failedEdit =
    agent === "claude"
      ? { tool: "Edit", input: { file_path: join(grid.repo, "gone.txt"), old_string: "a", new_string: "b" } }
      : { tool: "apply_patch", input: "*** Begin Patch\n*** Update File: gone.txt\n@@\n-a\n+b\n*** End Patch\n" };
  const turns = [
    [check, { approvedCommand: "touch other" }],
    [pipedCheck],
    [check, { approvedCommand: "touch fixed" }, pipedCheck, { approvedCommand: "grep nothing README.md" }],
    [failedEdit, check],
    [failure, failure, { approvedCommand: "cat README.md" }, failure],
    [
      failure,
      failure,
      { edit: join(grid.repo, "a") },
      failure,
      failure,
      { approvedCommand: "touch b" },
      failure,
      failure,
    ],
  ];
  const session = await grid.start({ agent, worktree: false, permission_mode: EDIT_PERMISSION_MODES[agent] });
  let finishedAt = 0;
  for (const steps of turns) {
    await sendPrompt(grid, session, grid.model.script([...steps, { replyText: "Done." }]), { when_ready: true });
    const isFinished = ({ state, activity }) => state === "done" && activity?.finished > finishedAt;
    finishedAt = (await grid.waitForState(session, isFinished)).activity.finished;
  }
  const [path] = listTranscripts(getTranscriptDirectory(grid, agent));
  const omitLongString = (_key, value) => (typeof value === "string" && value.length > MAX_STRING_LENGTH ? "" : value);
  const records = readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line, omitLongString));
  // Claude Code's attachments are its instructions too.
  return records
    .filter(({ type }) => type !== "attachment")
    .map((record) => JSON.stringify(record))
    .join("\n");
}

/** Returns the names of the options that take no value, one value and several values. */
function readHelpOptions(grid, agent) {
  const help = execFileSync(agent, HELP_ARGUMENTS[agent], { env: grid.env, encoding: "utf8" });
  const options = [...help.matchAll(/^ {2,6}((?:-[\w-]+, )*-[\w-]+)(?: ([<[]\S+))?/gm)];
  const listNames = (predicate) => options.flatMap(([, names, value]) => (predicate(value) ? names.split(", ") : []));
  return {
    flags: listNames((value) => !value).filter((name) => !/^-+(h|help|v|version)$/i.test(name)),
    single_value_options: listNames((value) => value && !value.includes("...")),
    multi_value_options: listNames((value) => value?.includes("...")),
  };
}

const formatJson = (value) => JSON.stringify(value, null, 2);

for (const release of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(RELEASES)) {
  const { agent, oldCodex } = RELEASES[release];
  const recordFile = async (name, record) => {
    const grid = await TestServer.start({ oldCodex });
    writeFileWithParents(join(import.meta.dirname, "fixtures", release, name), `${await record(grid)}\n`);
    grid.close();
  };
  for (const [name, showScreen] of Object.entries(SCREENS)) {
    await recordFile(`screens/${name}.json`, async (grid) =>
      formatJson(await recordScreen(grid, await showScreen(grid, agent))),
    );
  }
  await recordFile("transcript.jsonl", (grid) => recordTranscript(grid, agent));
  await recordFile("options.json", (grid) => formatJson(readHelpOptions(grid, agent)));
}
