import { computed, signal } from "@preact/signals";
import type { SessionId } from "../api/types";
import { sessions } from "../sessions/store";
import { restoreTerminalFocus } from "../view/tiles";

export const promptOpen = signal(false);

const selection = signal(new Set<SessionId>());

/** The selected tiles, in the grid's order. The prompt box sends to them. */
export const promptTargets = computed(() => sessions.value.map(({ id }) => id).filter((id) => selection.value.has(id)));

export function setPromptTargets(ids: SessionId[]) {
  selection.value = new Set(ids);
}

export function togglePromptTarget(id: SessionId) {
  const others = promptTargets.value.filter((other) => other !== id);
  setPromptTargets(selection.value.has(id) ? others : [...others, id]);
  promptOpen.value = true;
}

/** Opens the box for the selection, or for this session if nothing is selected. */
export function openPrompt(id: SessionId | undefined) {
  if (id && promptTargets.value.length === 0) setPromptTargets([id]);
  promptOpen.value = true;
  queueMicrotask(() => document.querySelector<HTMLElement>(".prompt-box textarea")?.focus());
}

export function closePrompt() {
  promptOpen.value = false;
  setPromptTargets([]);
  restoreTerminalFocus();
}
