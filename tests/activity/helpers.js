import { readdirSync } from "node:fs";
import { join } from "node:path";
import { waitUntil } from "../support/index.js";

/** Lets a script write files without a dialog. */
export const EDIT_PERMISSION_MODES = { claude: "acceptEdits", codex: "workspace-write" };

export const buildFailingSteps = (times, command = "ls missing") => Array(times).fill({ approvedCommand: command });

/** Opens `gate` once `count` sub-agents have ended, so that the parent's turn receives their reports. */
export async function finishAfterSubagents(grid, session, gate, count) {
  await waitUntil(async () => {
    const { delegations } = await getDelegations(grid, session);
    return delegations.length === count && delegations.every(({ status }) => status !== "running");
  });
  gate.open();
  return waitForCompletion(grid, session);
}

/** Returns the session once its state is done and its transcript records the end of the turn. */
export const waitForCompletion = (grid, session) =>
  grid.waitForState(session, ({ state, activity }) => state === "done" && activity?.finished);

export const getDelegations = (grid, { id }) => grid.api("GET", `/sessions/${id}/delegations`);

export const getTimeline = (grid, { id }, query = {}) =>
  grid.api("GET", `/sessions/${id}/timeline?${new URLSearchParams(query)}`);

export async function getEvidence(grid, session, flag) {
  const { entries } = await getTimeline(grid, session, flag.evidence);
  return entries.find(({ id }) => id === flag.evidence.entry);
}

export const getTranscriptDirectory = (grid, agent) =>
  join(grid.home, agent === "claude" ? ".claude/projects" : ".codex/sessions");

export const listTranscripts = (directory) =>
  readdirSync(directory, { recursive: true })
    .filter((name) => name.endsWith(".jsonl"))
    .sort()
    .map((name) => join(directory, name));
