// The persisted launch form. Agent choices carry over to the next session; `PER_LAUNCH_DEFAULTS` reset after a start.

import { signal } from "@preact/signals";
import type { AgentInfo, AgentSelection, LaunchOptions, NewSessionBatch, SetupChoice } from "../api/types";
import { createStoredSignal } from "../browser/storedSignal";
import { abbreviateHome, launchHost } from "./options";

/** The fields that are stored per agent. */
interface AgentChoices {
  model: string;
  effort: string;
  permission_mode: string;
  args: string;
}

interface Draft {
  /** Undefined fields use the server's defaults. */
  agent?: string;
  tmux?: boolean;
  /** Keyed by the server's working directory, so that a server started in another repository defaults to that one. */
  repos: Record<string, string>;
  agents: Record<string, AgentChoices>;
  worktree: boolean;
  base: string;
  branch: string;
  /** Further agents that get the same prompt, each in a worktree of its own. */
  also: string[];
  name: string;
  prompt: string;
}

const PER_LAUNCH_DEFAULTS = { base: "", branch: "", also: [], name: "", prompt: "" };
const DEFAULT_CHOICES: AgentChoices = { model: "", effort: "", permission_mode: "", args: "" };

const draft = createStoredSignal<Draft>("launch", { repos: {}, agents: {}, worktree: true, ...PER_LAUNCH_DEFAULTS });

/** The id of the conversation to resume. Cleared when its field unmounts. */
export const conversationId = signal("");

export function updateDraft(change: Partial<Draft>) {
  draft.value = { ...draft.value, ...change };
}

/** Resets the per-launch fields. Returns false, and keeps them, if `name` or `prompt` has been edited since. */
export function clearAfterStart({ name, prompt }: LaunchForm): boolean {
  const isUnchanged = draft.value.name === name && draft.value.prompt === prompt;
  if (isUnchanged) updateDraft(PER_LAUNCH_DEFAULTS);
  return isUnchanged;
}

/** The draft with the server's defaults filled in, and setters for its nested parts. */
export function buildLaunchForm({ agents, folders: directories, home, tmux }: LaunchOptions) {
  const values = { ...PER_LAUNCH_DEFAULTS, ...draft.value };
  values.worktree &&= !conversationId.value;
  const [serverDirectory = home] = directories;
  const host = launchHost.value;
  const repoKey = host === null ? serverDirectory : `${host}:${serverDirectory}`;
  // A server started by the bridge runs in the home directory, so the most recent directory is the better default.
  const defaultDirectory = host !== null && serverDirectory === home ? (directories[1] ?? home) : serverDirectory;
  const agentInfo =
    agents.find(({ name }) => name === values.agent) ??
    agents.find(({ problem }) => !problem) ??
    (agents[0] as AgentInfo);
  const getChoices = (agent: string) => values.agents[agent] ?? DEFAULT_CHOICES;
  const otherAgents = agents.filter(
    ({ name, problem, capabilities }) => !problem && name !== agentInfo.name && capabilities.accepts_prompts,
  );
  // Whether further agents can get the same prompt, which needs a new worktree and branch for each.
  const canCompare = values.worktree && !values.branch.trim() && agentInfo.capabilities.accepts_prompts;
  return {
    ...values,
    ...getChoices(agentInfo.name),
    agentInfo,
    otherAgents,
    host,
    canCompare,
    also: canCompare ? values.also.filter((agent) => otherAgents.some(({ name }) => name === agent)) : [],
    repo: values.repos[repoKey] ?? abbreviateHome(defaultDirectory, home),
    tmux: values.tmux ?? tmux,
    setRepo: (repo: string) => updateDraft({ repos: { ...values.repos, [repoKey]: repo } }),
    getChoices,
    updateChoices: (change: Partial<AgentChoices>, agent = agentInfo.name) =>
      updateDraft({ agents: { ...values.agents, [agent]: { ...getChoices(agent), ...change } } }),
  };
}

export type LaunchForm = ReturnType<typeof buildLaunchForm>;

const trimToUndefined = (text: string) => text.trim() || undefined;

export function buildAgentSelection(form: LaunchForm, agent: string): AgentSelection {
  const choices = form.getChoices(agent);
  return {
    agent,
    model: trimToUndefined(choices.model),
    effort: trimToUndefined(choices.effort),
    permission_mode: trimToUndefined(choices.permission_mode),
    args: trimToUndefined(choices.args),
  };
}

export function buildLaunchRequest(form: LaunchForm, setup?: SetupChoice): NewSessionBatch {
  const session = {
    ...buildAgentSelection(form, form.agentInfo.name),
    repo: trimToUndefined(form.repo),
    conversation: trimToUndefined(conversationId.value),
    name: trimToUndefined(form.name),
    base: form.worktree ? trimToUndefined(form.base) : undefined,
    branch: form.worktree ? trimToUndefined(form.branch) : undefined,
    // If `worktree` is undefined, the server creates one only inside a repository.
    worktree: form.worktree ? undefined : false,
    tmux: form.tmux,
    prompt: trimToUndefined(form.prompt) && form.prompt,
    setup,
  };
  return { session, other_agents: form.also.map((agent) => buildAgentSelection(form, agent)) };
}
